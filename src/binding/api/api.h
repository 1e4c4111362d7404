/* The methods of worlds and agents. The world or agent is at 1. */
#ifndef LODE_BINDING_API_H
#define LODE_BINDING_API_H

#include "../call/call.h"

/* Adds to the module's table at the top. */
BINDING void open_worlds(lua_State *L);

/* These add to the table of methods at the top. */
BINDING void put_world_methods(lua_State *L);
BINDING void put_request_methods(lua_State *L);
BINDING void put_send_methods(lua_State *L);
BINDING void put_layer_methods(lua_State *L);
BINDING void put_param_methods(lua_State *L);
BINDING void put_tick_methods(lua_State *L);
BINDING void put_reading_methods(lua_State *L);
BINDING void put_waiting_methods(lua_State *L);

/* Methods that another file lists or calls. */
BINDING int l_world_tick(lua_State *L);
BINDING int l_world_spawn(lua_State *L);
BINDING int l_world_observe(lua_State *L);
BINDING int l_agent_tostring(lua_State *L);

/* Calls each observer's `closed`. If one fails, it pushes the first error and is false. */
BINDING bool tell_of_closing(lua_State *L, world_box *box);

/* Replaces the hot methods of the table at the top, if this Lua has an FFI and a compiler. */
BINDING bool put_ffi_methods(lua_State *L);

/* The engine's events as tables. The world is at 1. */

/* Pushes a table with the fields that every event has. */
BINDING void push_bare_event(lua_State *L, const world_box *box, const char *kind);

/* The engine's recorder, for lua/lodestate/record.lua. */

/* Puts `start_recording` in the table at the top. */
BINDING void put_recording_functions(lua_State *L);

#endif
