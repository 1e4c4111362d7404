/* The moments at which an EXTENDED agent has something to do. */
#ifndef LODE_RUNTIME_STOPS_H
#define LODE_RUNTIME_STOPS_H

#include "world.h"

/* The first stop of the agent or a running layer after that time of its clock, or LODE_NEVER. */
INTERNAL flicks next_stop(const agent *outer, flicks after);
/* Whether a timeout or a trigger's expiry is due already, which makes a stop of no length. */
INTERNAL bool has_overdue_stop(const agent *outer, flicks clock);
/* Puts the agent to sleep until its next stop, unless the next tick has work for it. */
INTERNAL void sleep_until_stop(lode_world *world, agent *outer);

/* Whether an agent that has no layers and no messages has a stop after `start`, up to `end`. */
static inline bool meets_stop(const agent *a, flicks start, flicks end)
{
    if (machine_of(a)->timed)
        return next_stop(a, start) <= end;
    return a->busy_until > start && a->busy_until <= end;
}

#endif
