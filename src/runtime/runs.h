/* A state's `run`: when it is resumed. The coroutine itself is the host's. */
#ifndef LODE_RUNTIME_RUNS_H
#define LODE_RUNTIME_RUNS_H

#include "world.h"

/* Starts `run`, or resumes it if its wait is over, or polls it. `ends_tick_wait` says whether a
 * wait for the next tick is over. True unless the `run` still waits for the same thing. */
INTERNAL bool resume_run(lode_world *world, agent *a, bool ends_tick_wait);
INTERNAL void close_run(lode_world *world, agent *a);
/* Closes the runs of this record and of those after it in the turn, from the last one back. */
INTERNAL void close_runs_from(lode_world *world, agent *a);
/* When the pending `run` next needs resuming, messages aside. */
INTERNAL flicks next_resume(const agent *a);

#endif
