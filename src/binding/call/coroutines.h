/* `run` as a Lua coroutine. */
#ifndef LODE_BINDING_CALL_COROUTINES_H
#define LODE_BINDING_CALL_COROUTINES_H

#include "../refs/world_box.h"

/* Starts, resumes or closes the run of the lode_call. It is a protected_job. */
BINDING lode_answer drive_run(lua_State *L, world_box *box, const void *subject);

/* Pops a value into the agent's place in one of the anchors. The world or agent is at 1. */
BINDING void set_by_slot(lua_State *L, int anchor, uint32_t slot);
BINDING void push_owner_and_agent(lua_State *L, uint32_t slot);

#endif
