/* On LuaJIT, a tick whose `update`, `exit` and `enter` are called by a loop in Lua. */
#ifndef LODE_BINDING_CALL_LUA_LOOP_H
#define LODE_BINDING_CALL_LUA_LOOP_H

#include "../refs/world_box.h"
#include "frame.h"

/* Makes the loop, if this Lua has an FFI and a compiler. */
BINDING void open_lua_loop(lua_State *L);

/* Whether this tick of the world should use it. */
BINDING bool can_use_lua_loop(lua_State *L, const world_box *box);

/* Makes the calls that the engine hands out, after lode_world_begin_tick. It must run in the
 * protected tick. If it returns with the session's `pulled` set, that call has failed. */
BINDING void run_lua_loop(session *s);

#endif
