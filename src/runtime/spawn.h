/* Spawning and removing agents. */
#ifndef LODE_RUNTIME_SPAWN_H
#define LODE_RUNTIME_SPAWN_H

#include "records.h"

/* Refuses a spawn of that machine if the world or the machine does not allow one. */
INTERNAL lode_status check_spawn(lode_world *world, const lode_machine *machine);
/* Admits an agent that has its state, and runs or defers its `enter`. If that fails for lack of
 * memory, the agent is discarded. */
INTERNAL lode_status finish_spawn(lode_world *world, agent *a, const lode_spawn_def *def,
                                  lode_agent *spawned, void *context);
/* lode_world_spawn, for a `def` that has no `saved`. */
INTERNAL lode_status spawn_fresh(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                                 void *context);
INTERNAL void enter_spawned(lode_world *world, agent *a);
INTERNAL void leave_world(lode_world *world, agent *a, bool skips_exit);
INTERNAL void destroy_agent(lode_world *world, agent *a);

#endif
