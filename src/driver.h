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
/* Tells the engine that the last call has returned a state. False if out of memory. */
LODE_API bool lode_world_take_result(lode_world *world, lode_id state);
/* Ends the last call as if it had answered LODE_ERROR. */
LODE_API void lode_world_fail_call(lode_world *world);

/* ---- Looking ahead ----
 *
 * At the end of a tick, most calls are an `update` that changes nothing in the engine. A driver can
 * list a run of those, and make them without asking for each. Before a handler calls the engine,
 * the driver must say how far it has come. */

typedef struct lode_update {
    const void *of; /* It stands for the agent or layer. */
    lode_handler handler;
    uint32_t slot;
    /* These cannot change during the call: lode_agent_has for the first 32 tags, as bits, and
     * lode_agent_time. */
    uint32_t tags;
    double time;
} lode_update;

/* Whether you can look ahead from the last call. */
LODE_API bool lode_world_can_peek(const lode_world *world);
/* Describes the last call, which must be an `update`. */
LODE_API void lode_world_last_update(const lode_world *world, lode_update *update);
/* Overwrites `update` with the next one, which has the same `dt`. It assumes that the given one
 * changes nothing in the engine. False if another kind of call may come next. */
LODE_API bool lode_world_peek_update(const lode_world *world, lode_update *update);
/* Makes an update that was listed the last call, as if those before it had been handed out. */
LODE_API void lode_world_skip_to_update(lode_world *world, const void *of);
/* The updates that were listed stay right, after any other calls, for as long as this is the same.
 */
LODE_API uint64_t lode_world_lookahead_version(const lode_world *world);

#ifdef __cplusplus
}
#endif

#endif
