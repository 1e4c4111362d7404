/* What a handler's results ask for. */
#ifndef LODE_BINDING_CALL_RESULTS_H
#define LODE_BINDING_CALL_RESULTS_H

#include "../refs/world_box.h"

static inline bool is_pass(lua_State *L, int index, const world_box *box)
{
    return lua_touserdata(L, index) == box->module->pass;
}

/* Asks for the change that a handler's results name, from index 2 on. A protected_job. */
BINDING lode_answer take_results(lua_State *L, world_box *box, const void *subject);

#endif
