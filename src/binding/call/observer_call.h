/* Running Lua from an observer of the engine. */
#ifndef LODE_BINDING_CALL_OBSERVER_CALL_H
#define LODE_BINDING_CALL_OBSERVER_CALL_H

#include "protected_call.h"

/* Runs the job for an engine callback that has that `context`. An error of the job is reported as
 * an observer's, about the agent, which may be zeroed. */
BINDING lode_answer call_as_observer(void *context, const lode_world *world, lode_agent about,
                                     protected_job job, const void *subject);

/* A world's lode_error_listener. Its `user` is the world_box. */
BINDING void on_engine_error(void *user, lode_agent about, const char *message, void *context);

#endif
