/* A debugger's hook inside `run`. */
#ifndef LODE_BINDING_CALL_HOOKS_H
#define LODE_BINDING_CALL_HOOKS_H

#include "../util/common.h"

/* Pushes a new thread that has no hook of its own. */
BINDING lua_State *push_unhooked_thread(lua_State *L);

/* Gives the hook of L to the thread at `index`, unless that has one. If the result is true, call
 * take_back_hook once the thread has run. It may raise, and run finalisers. */
BINDING bool lend_hook(lua_State *L, int index);
BINDING void take_back_hook(lua_State *thread);

#endif
