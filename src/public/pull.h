#ifndef LODE_PULL_H
#define LODE_PULL_H
/* ---- A tick that hands out its calls --------------------------------------------------- */

/* These three do what lode_world_tick does, in the same order. But where the engine can, it hands
 * an `update`, `exit` or `enter` to the host instead of calling it. That suits a script language
 * whose compiler cannot follow a call from C. */

/* Begins such a tick. If the status is LODE_OK, finish with lode_world_end_tick. */
LODE_API lode_status lode_world_begin_tick(lode_world *world, double dt, void *context);
/* Goes on to the next call that the host must make. It lasts until the next of these functions.
 * With `may_run_handlers`, the engine makes the other calls itself, and NULL means that no more
 * will be handed out. If one of those unwinds, lode_world_recover ends the tick.
 * Without it, the engine calls no handler or observer, and gives NULL when it would have to. */
LODE_API const lode_call *lode_world_next_call(lode_world *world, bool may_run_handlers);
/* Does whatever is left of the tick. `last` is the answer to a call that is still in progress. */
LODE_API lode_status lode_world_end_tick(lode_world *world, lode_answer last);
#endif
