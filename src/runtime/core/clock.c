/* Reading an agent's clock. It is always worked out from its last change, and never summed, so that
 * time passes without touching an agent that sleeps. */
#include "core.h"

NEVER_INLINE agent_rare_data *need_rare_data(lode_world *world, agent *a)
{
    if (a->flags & HAS_RARE_DATA)
        return a->rare_data;
    agent_rare_data *rare_data = (agent_rare_data *)pool_alloc(&world->rare_data);
    if (!rare_data)
        return NULL;
    *rare_data = *rare_data_of(a);
    rare_data->lost = a->lost;
    a->rare_data = rare_data;
    a->flags |= HAS_RARE_DATA;
    return rare_data;
}

/* It rounds in integers, so that a fused multiply-add cannot change the result. */
flicks scale_time(flicks time, double speed)
{
    double scaled = (double)time * speed;
    if (speed == 1 || scaled >= (double)LATEST_CLOCK)
        return speed == 1 ? time : LATEST_CLOCK;
    return ((flicks)(scaled * 2) + 1) / 2;
}

flicks unscale_time(flicks time, double speed)
{
    if (speed == 1 || time == 0)
        return time > LATEST_CLOCK ? LODE_NEVER : time;
    if (scale_time(LATEST_CLOCK, speed) < time)
        return LODE_NEVER;
    /* Division comes within a few parts in 2^52 of the answer, and halving finds it exactly. */
    flicks guess = (flicks)(((double)time - 0.5) / speed);
    flicks margin = (guess >> 48) + 2;
    flicks low = later(guess - margin, 0);
    flicks high = guess + margin;
    while (low < high) {
        flicks middle = low + (high - low) / 2;
        if (scale_time(middle, speed) >= time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

INLINED_IN_TURN flicks clock_at(const lode_world *world, const agent *outer, flicks time)
{
    ASSERT(!(outer->flags & IS_LAYER));
    if (has_no_turns(world, outer))
        return outer->epoch;
    if (!(outer->flags & OWN_CLOCK))
        return time - outer->epoch;
    flicks passed = later(time - outer->rare_data->since, 0);
    if (outer->rare_data->speed != 1)
        passed = scale_time(passed, outer->rare_data->speed);
    return earlier(outer->epoch + passed, LATEST_CLOCK);
}

NEVER_INLINE flicks read_own_clock(const lode_world *world, const agent *outer)
{
    return earlier(clock_at(world, outer, moment_of(world, outer)), rare_data_of(outer)->next_stop);
}

/* An agent that was spawned in this tick has no earlier reading than 0. */
INLINED_IN_TURN flicks clock_at_tick_start(const lode_world *world, const agent *outer)
{
    ASSERT(is_ticking(world));
    if (outer->flags & OWN_CLOCK && outer->rare_data->changed_in == world->tick.number)
        return outer->rare_data->at_tick_start;
    return later(clock_at(world, outer, world->tick.start), 0);
}

flicks time_of_clock(const agent *outer, flicks clock)
{
    if (!(outer->flags & OWN_CLOCK))
        return clock + outer->epoch;
    flicks needed = clock > LATEST_CLOCK
                        ? LODE_NEVER
                        : unscale_time(later(clock - outer->epoch, 0), outer->rare_data->speed);
    return needed == LODE_NEVER ? LODE_NEVER : outer->rare_data->since + needed;
}

void set_clock(const lode_world *world, agent *outer, flicks clock)
{
    ASSERT(!(outer->flags & (IS_LAYER | OWN_CLOCK)));
    outer->epoch = outer->flags & PAUSED ? clock : world->moment - clock;
}

void rebase_clock(const lode_world *world, agent *outer)
{
    ASSERT(outer->flags & HAS_RARE_DATA && !(outer->flags & IS_LAYER));
    agent_rare_data *rare_data = outer->rare_data;
    flicks clock = clock_of(world, outer);
    flicks moment = moment_of(world, outer);
    if (is_ticking(world)) {
        rare_data->at_tick_start = clock_at_tick_start(world, outer);
        rare_data->changed_in = world->tick.number;
    }
    if (!(outer->flags & OWN_CLOCK))
        rare_data->since = rare_data->runs_from = outer->flags & PAUSED ? moment : outer->epoch;
    outer->flags |= OWN_CLOCK;
    outer->epoch = clock;
    rare_data->since = later(rare_data->since, moment);
    rare_data->next_stop = LODE_NEVER;
}

INLINED_IN_TURN bool has_run_in_tick(const lode_world *world, const agent *outer)
{
    bool has_own_clock = UNLIKELY(outer->flags & OWN_CLOCK);
    flicks runs_from = has_own_clock ? outer->rare_data->runs_from : outer->epoch;
    return runs_from <= world->tick.start || runs_from < world->tick.moment ||
           (has_own_clock && clock_of(world, outer) > clock_at_tick_start(world, outer));
}
