/* How a script language makes the calls of a tick itself. It is for the Lua binding, and is not
 * installed.
 *
 * The place in a tick is kept in the world, so the tick can hand out each `update`, `exit`, `enter`
 * and cue, and go on afterwards. A driver can then make all those calls under one protected call,
 * or from a loop that the language compiles, and no error ever unwinds the engine. */
#ifndef LODE_DRIVER_H
#define LODE_DRIVER_H

#include "lodestate.h"

#ifdef __cplusplus
extern "C" {
#endif

/* lode_world_tick calls it once, with its own `context`. The engine makes whatever calls the driver
 * has not asked for. */
typedef struct lode_driver {
    void (*fn)(void *user, void *context);
    void *user;
} lode_driver;

/* Both are NULL if there is no call. */
typedef struct lode_due_call {
    const lode_call *call;
    lode_answer (*fn)(const lode_call *call);
} lode_due_call;

LODE_API void lode_world_set_driver(lode_world *world, lode_driver driver);
/* Ends the last call, and goes on to the next one. With `may_run_handlers`, the engine runs all
 * other handlers itself, and gives no call only when the tick has none left. Without it, the engine
 * runs no handler or observer, and gives no call when it would have to. */
LODE_API lode_due_call lode_world_next_call(lode_world *world, bool may_run_handlers);
/* What cannot change during the last call, so that a driver can answer for the engine:
 * lode_agent_time, and lode_agent_has for the first 32 tags, as bits. */
LODE_API double lode_world_time_in_call(const lode_world *world);
LODE_API uint32_t lode_world_tags_in_call(const lode_world *world);
/* Ends the last call as if it had answered LODE_ERROR. */
LODE_API void lode_world_fail_call(lode_world *world);

#ifdef __cplusplus
}
#endif

#endif
