/* The moments at which an EXTENDED agent has something to do. */
#ifndef LODE_RUNTIME_STOPS_H
#define LODE_RUNTIME_STOPS_H

#include "world.h"

/* The first stop of the agent or a running layer after that time of its clock, or LODE_NEVER. */
INTERNAL flicks next_stop(const agent *outer, flicks after);
/* Whether a timeout or a trigger's expiry is due already, which makes a stop of no length. */
INTERNAL bool has_overdue_stop(const agent *outer, flicks clock);
/* Puts the agent to sleep until its next stop, unless the next tick has work for it. With default
 * timing an agent that stays awake has that alarm too, which only a decision can have outdated. */
INTERNAL void await_next_stop(lode_world *world, agent *outer, bool has_decided);

/* Whether a rule or a window has a stop after `start` and up to `end`, or a cue is due by `end`. */
INTERNAL bool meets_stop_in_full(const agent *a, flicks start, flicks end);

/* The same for any stop of one machine, which has no request and no `run`. */
static inline bool meets_stop(const agent *a, const state *leaf, flicks start, flicks end)
{
    flicks over = a->entered + leaf->seconds;
    if ((over > start && over <= end) || (a->busy_until > start && a->busy_until <= end))
        return true;
    return (leaf->rule_count > 0 || leaf->path_has & (PATH_HAS_CUES | PATH_HAS_WINDOWS)) &&
           machine_of(a)->timed && meets_stop_in_full(a, start, end);
}

#endif
