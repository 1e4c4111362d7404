/* An agent's clock: its speed and its pauses. */
#ifndef LODE_RUNTIME_CLOCK_H
#define LODE_RUNTIME_CLOCK_H

#include "world.h"

/* The clock of an agent that is PAUSED or EXTENDED, and is not the one in the world's `turn`. */
INTERNAL flicks clock_outside_turn(const lode_world *world, const agent *a);
/* What passes on a clock of that speed in so much of the world's time. */
INTERNAL flicks scale_time(flicks time, double speed);
/* The least of the world's time in which so much passes at that speed, or LODE_NEVER. */
INTERNAL flicks unscale_time(flicks time, double speed);
/* Sets where the turn ends, if so much time is left to pass at that speed. */
INTERNAL void plan_turn_by_hand(turn_state *turn, flicks length, double speed);
/* The earliest time of the world at which the agent's clock reads that much, or LODE_NEVER. */
INTERNAL flicks time_of_clock(const agent *a, flicks clock);
/* Makes the clock read that much now. The speed stays, and a timed pause ends. */
INTERNAL void set_clock(const lode_world *world, agent *a, flicks clock);
/* Begins the timed pause that was asked for from outside before this tick. */
INTERNAL void begin_due_pause(lode_world *world, agent *a);
/* At the end of a tick, applies the speed and the pause that other agents asked for during it. */
INTERNAL void apply_asked_clock(lode_world *world, agent *a);

static inline flicks clock_of(const lode_world *world, const agent *a)
{
    if (!UNLIKELY(a->flags & (PAUSED | EXTENDED)))
        return world->now - a->epoch;
    a = outer_of(a);
    ASSERT(world->turn.a != a || is_exact(a) || world->turn.clock == clock_outside_turn(world, a));
    return world->turn.a == a ? world->turn.clock : clock_outside_turn(world, a);
}

/* What the clock of an EXTENDED agent that is not PAUSED reads at that time of the world. */
static inline flicks clock_at(const agent *a, flicks time)
{
    if (!(a->flags & HAS_DETAILS))
        return earlier(a->epoch + time, LATEST_CLOCK);
    flicks passed = later(time - a->details->since, 0);
    if (a->details->speed != 1)
        passed = scale_time(passed, a->details->speed);
    return earlier(a->epoch + passed, LATEST_CLOCK);
}

static inline bool is_in_exact_turn(const lode_world *world, const agent *a)
{
    return world->turn.a == a && is_exact(a);
}

/* The world's time as this agent sees it. */
static inline flicks moment_of(const lode_world *world, const agent *a)
{
    return is_in_exact_turn(world, a) ? world->turn.time : world->now;
}

/* How much of the world's time is left of the agent's timed pause. */
static inline flicks pause_left(const lode_world *world, const agent *a)
{
    return a->flags & EXTENDED ? later(details_of(a)->since - moment_of(world, a), 0) : 0;
}

#endif
