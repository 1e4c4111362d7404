/* The commonest turn with exact timing: the agent is at rest, and it meets no stop before the tick
 * is over. Such a turn is called calm. It is one call of `update`, with the world's `dt`. */
#ifndef LODE_RUNTIME_CALM_TURN_H
#define LODE_RUNTIME_CALM_TURN_H

#include "stops.h"

/* Whether nothing has happened that the agent would have to come to rest after. */
static inline bool is_undisturbed(const lode_world *world, const agent *a)
{
    return (a->flags & (EXTENDED | PAUSED | JOINING | RUN_RESTARTS | LEAVING | NEEDS_DECISION)) ==
               EXTENDED &&
           !a->requests && !a->messages && !world->deferred.first;
}

static inline bool keeps_pace_with_world(const lode_world *world, const agent_details *details)
{
    return details->speed == 1 && details->since <= world->tick_start && details->pause_due == 0;
}

/* If the agent's turn in the world's tick is calm, this leaves the world's `turn` as exact_turn.c
 * has it at the call of `update`. So resume_turn can take over after that call. */
static inline bool begin_calm_turn(lode_world *world, agent *a)
{
    if (!is_undisturbed(world, a) || !leaf_of(a)->sole_update.fn || !a->details->is_exact ||
        !keeps_pace_with_world(world, a->details) || machine_of(a)->layer_count > 0 ||
        machine_of(a)->trigger_count > 0)
        return false;
    flicks end = a->epoch + (world->now - a->details->since);
    flicks start = end - (world->now - world->tick_start);
    if (end > LATEST_CLOCK || meets_stop(a, start, end))
        return false;

    turn_state *turn = &world->turn;
    ASSERT(!turn->a && !turn->awaited && world->outermost.call.may_unwind);
    turn->a = a;
    turn->number++;
    turn->clock = end;
    turn->time = world->now;
    turn->end = LODE_NEVER;
    turn->own_from = world->serial;
    turn->steps = turn->last_move = 0;
    turn->may_unwind = turn->has_advanced = turn->is_at_end = true;
    turn->is_stuck = false;
    turn->moves.count = 0;
    return true;
}

/* False if the `update` has left more to do. Then the turn goes on with resume_turn. */
static inline bool end_calm_turn(lode_world *world, const agent *a)
{
    if (!is_undisturbed(world, a))
        return false;
    world->turn.a = NULL;
    return true;
}

#endif
