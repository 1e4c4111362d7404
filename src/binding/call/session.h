/* A call from Lua into the engine, and the way back into Lua from the handlers that it runs. */
#ifndef LODE_BINDING_CALL_SESSION_H
#define LODE_BINDING_CALL_SESSION_H

#include "../refs/world_box.h"
#include "frame.h"

typedef lode_answer (*session_job)(session *s, const void *subject);

/* Returns the context for the engine's call. The world or agent is at 1. */
BINDING void *open_session(session *s, lua_State *L, world_box *box);

/* Reports the handlers' errors, and raises if the call failed. */
BINDING void close_session(session *s, lode_status status);

/* The session that a context stands for, or NULL for a C host's lua_State. */
BINDING session *session_in(void *context);

/* Does a job for a C host, whose context is its lua_State. */
BINDING lode_answer work_for_host(void *context, const lode_world *world, session_job job,
                                  const void *subject);

/* Does a job for any context. */
BINDING lode_answer work_in_session(void *context, const lode_world *world, session_job job,
                                    const void *subject);

#endif
