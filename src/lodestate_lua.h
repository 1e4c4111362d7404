/* Lodestate for a C host that embeds Lua: opening the module, and reaching what scripts made. */
#ifndef LODESTATE_LUA_H
#define LODESTATE_LUA_H

#include "lodestate.h"

#ifndef LODE_LUA_API
#define LODE_LUA_API LODE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

/* The whole module, with its Lua inside: luaL_requiref(L, "lodestate", luaopen_lodestate, 0). */
LODE_LUA_API int luaopen_lodestate(struct lua_State *L);

/* The C half alone, for a host that ships the library's Lua as files. */
LODE_LUA_API int luaopen_lodestate_core(struct lua_State *L);

/* Replaces the reader behind lode.load in this Lua state. NULL lets scripts read no file. */
LODE_LUA_API void lode_lua_set_reader(struct lua_State *L, const lode_reader *reader);

/* What the value at `index` stands for, while Lua keeps it alive; NULL or a zeroed agent if it is
 * something else. Calls on them take the running lua_State as their `context`, and only Lua
 * destroys them. The owner of an agent that C spawns reaches scripts as a light userdata. */
LODE_LUA_API const lode_machine *lode_lua_machine(struct lua_State *L, int index);
LODE_LUA_API lode_world *lode_lua_world(struct lua_State *L, int index);
LODE_LUA_API lode_agent lode_lua_agent(struct lua_State *L, int index);

/* Pushes the agent as scripts know it; nil if it is stale, or its machine was built in C. It may
 * raise a Lua error. */
LODE_LUA_API void lode_lua_push_agent(struct lua_State *L, lode_agent handle);

/* Pops a value and returns it as data, for calls on the world until its next lode_lua_flush or
 * tick from Lua. lode_lua_push_data is the reverse. They may raise a Lua error. */
LODE_LUA_API lode_data lode_lua_data(struct lua_State *L, lode_world *world);
LODE_LUA_API void lode_lua_push_data(struct lua_State *L, lode_world *world, lode_data data);

/* Call it after driving a script's world from C. It hands the handlers' errors to `on_error`, and
 * lets go of removed agents. Without `on_error`, it pushes the first error and returns false. */
LODE_LUA_API bool lode_lua_flush(struct lua_State *L, lode_world *world);

#ifdef __cplusplus
}
#endif

#endif
