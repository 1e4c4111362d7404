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

/* ---- Opening the module ---- */

/* Pushes the whole module, with its Lua inside:
 * luaL_requiref(L, "lodestate", luaopen_lodestate, 0). */
LODE_LUA_API int luaopen_lodestate(struct lua_State *L);

/* Pushes the C half alone, for a host that ships the library's Lua as files. */
LODE_LUA_API int luaopen_lodestate_core(struct lua_State *L);

/* Replaces the reader behind lode.load in this Lua state. NULL lets scripts read no file. By
 * default it is lode_file_reader() where scripts have Lua's own `io.open`, and none elsewhere. */
LODE_LUA_API void lode_lua_set_reader(struct lua_State *L, const lode_reader *reader);

/* ---- From Lua values to the engine's handles ----
 *
 * A handle is valid while Lua keeps the value alive, and only Lua destroys what it stands for.
 * Calls on it take the running lua_State as their `context`. */

/* The machine at `index`, or NULL for any other value. */
LODE_LUA_API const lode_machine *lode_lua_machine(struct lua_State *L, int index);

/* The world at `index`, or NULL for a closed world or any other value. If a script closes the world
 * later, the pointer stays valid, and calls on it give LODE_STALE. */
LODE_LUA_API lode_world *lode_lua_world(struct lua_State *L, int index);

/* The agent or layer at `index`, or a zeroed handle for any other value. */
LODE_LUA_API lode_agent lode_lua_agent(struct lua_State *L, int index);

/* ---- Working with a script's world. These may raise a Lua error. ---- */

/* Pushes the agent or layer as scripts know it. It pushes nil if the handle is stale, or if its
 * machine was built in C. The owner of an agent that C spawned is a light userdata. */
LODE_LUA_API void lode_lua_push_agent(struct lua_State *L, lode_agent handle);

/* Pops a value and returns it as data. Pass that to calls on the world before its next
 * lode_lua_flush, lode_lua_tick or tick from Lua. */
LODE_LUA_API lode_data lode_lua_data(struct lua_State *L, lode_world *world);

/* Pushes the value that the data stands for. A plain number or a pointer of the host's becomes a
 * number, here and in handlers. 0 becomes nil. */
LODE_LUA_API void lode_lua_push_data(struct lua_State *L, lode_world *world, lode_data data);

/* Call it after driving a script's world from C. It hands the handlers' errors to `on_error`, and
 * lets go of removed agents. Without `on_error`, it pushes the first error and returns false. */
LODE_LUA_API bool lode_lua_flush(struct lua_State *L, lode_world *world);

/* Does what lode_world_tick and lode_lua_flush do, like a script's `world:tick(dt)`. Where
 * that would raise an error, as on a closed world, this pushes the error and returns false. */
LODE_LUA_API bool lode_lua_tick(struct lua_State *L, lode_world *world, double dt);

#ifdef __cplusplus
}
#endif

#endif
