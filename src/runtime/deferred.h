/* Work that waits until the handler, the move or the tick in progress is over. */
#ifndef LODE_RUNTIME_DEFERRED_H
#define LODE_RUNTIME_DEFERRED_H

#include "world.h"

/* `node` is a block of the world's `nodes`, and becomes the work. */
INTERNAL deferred_work *defer(lode_world *world, void *node, deferred_kind kind, agent *a);
INTERNAL void run_deferred(lode_world *world);
INTERNAL void run_after_tick(lode_world *world);
/* For a call that would add deferred work while the world `refuses_deferred`. */
INTERNAL lode_status refuse_deferred(lode_world *world, const char *call);

/* Does what the last handler left to do. False if that was to remove this agent. */
static inline bool flush_deferred(lode_world *world, const agent *a)
{
    if (UNLIKELY(world->deferred.first))
        run_deferred(world);
    return !(a->flags & LEAVING);
}

#endif
