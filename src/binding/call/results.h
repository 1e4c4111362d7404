/* What a handler's results ask for. */
#ifndef LODE_BINDING_CALL_RESULTS_H
#define LODE_BINDING_CALL_RESULTS_H

#include "../refs/world_box.h"

/* Asks for the change that a handler's results name, from index 2 on. A protected_job. */
BINDING lode_answer take_results(lua_State *L, world_box *box, const void *subject);

#endif
