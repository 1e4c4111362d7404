/* Running C code that may raise, from inside the engine. */
#ifndef LODE_BINDING_CALL_PROTECTED_CALL_H
#define LODE_BINDING_CALL_PROTECTED_CALL_H

#include "../refs/world_box.h"
#include "frame.h"

/* It gets the world's userdata at 1, and the values after that. It may raise. */
typedef lode_answer (*protected_job)(lua_State *L, world_box *box, const void *subject);

/* Pops `count` values for the job. After LODE_ERROR, the error is on the stack. */
BINDING lode_answer call_protected(session *s, protected_job job, const void *subject, int count);
BINDING int run_protected_job(lua_State *L);

#endif
