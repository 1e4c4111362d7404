/* The commonest turn of an EXTENDED agent: it has nothing to decide, and it meets no stop before
 * the tick is over. Such a turn is called calm. With either timing, it is one call of `update` for
 * the agent and for each layer that has one, with the world's `dt`. A full turn with default timing
 * is as quick, so only a tick that hands out its calls looks for calm turns with that timing. */
#ifndef LODE_RUNTIME_CALM_TURN_H
#define LODE_RUNTIME_CALM_TURN_H

#include "layers.h"
#include "params.h"
#include "stops.h"
#include "tick.h"

/* For the agent's own machine, or for one layer. */
static inline bool is_machine_calm(const agent *a)
{
    return !(a->flags & (NEEDS_DECISION | RUN_RESTARTS | LEAVING)) && !a->requests;
}

/* For the messages and the clock, which an agent shares with its layers. */
static inline bool is_agent_calm(const agent *outer)
{
    return (outer->flags & (EXTENDED | PAUSED | JOINING)) == EXTENDED && !outer->messages &&
           details_of(outer)->pause_due == 0;
}

static inline bool has_set_trigger(const agent *outer)
{
    if (!UNLIKELY(outer->population->has_triggers))
        return false;
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++)
        if (is_triggered(outer, slot))
            return true;
    return false;
}

static inline bool stays_calm(const agent *a, flicks start, flicks end)
{
    const state *leaf = leaf_of(a);
    return is_machine_calm(a) && (leaf->sole_update.fn || (!leaf->updates && !leaf->run.fn)) &&
           !meets_stop(a, leaf, start, end);
}

/* It leaves the world's `turn` as a full turn has it at the first call of `update`. */
static inline void open_calm_turn(lode_world *world, agent *outer, flicks end)
{
    turn_state *turn = &world->turn;
    ASSERT(world->outermost.call.may_unwind);
    begin_turn(world, outer, end);
    turn->own_from = world->serial;
    turn->steps = turn->last_move = 0;
    turn->has_advanced = turn->is_at_end = true;
    turn->moves.count = 0;
}

/* Gives the agent or layer whose sole `update` comes first, or NULL if the turn is not calm. */
static inline agent *begin_calm_turn(lode_world *world, agent *outer)
{
    if (!is_agent_calm(outer) || details_of(outer)->speed != 1 ||
        details_of(outer)->since > world->tick_start || has_set_trigger(outer) ||
        world->deferred.first)
        return NULL;
    flicks end = outer->epoch + (world->now - details_of(outer)->since);
    flicks start = end - (world->now - world->tick_start);
    if (end > LATEST_CLOCK || !stays_calm(outer, start, end))
        return NULL;
    agent *first = leaf_of(outer)->sole_update.fn ? outer : NULL;
    for (agent *layer = first_layer(outer); layer; layer = layer->next_layer) {
        if (!stays_calm(layer, start, end))
            return NULL;
        if (!first && leaf_of(layer)->sole_update.fn)
            first = layer;
    }
    if (first)
        open_calm_turn(world, outer, end);
    return first;
}

/* Whether that `update` has left the full turn nothing to do before the next layer's. */
static inline bool was_update_calm(const lode_world *world, const agent *outer, const agent *a)
{
    return !world->deferred.first && is_machine_calm(a) && !has_set_trigger(outer);
}

/* After a call of `update`, gives the layer whose `update` comes next. Otherwise it gives NULL, and
 * ends the turn if that is still calm. If the turn has not ended, it goes on with resume_turn. */
static inline agent *continue_calm_turn(lode_world *world)
{
    turn_state *turn = &world->turn;
    const agent *outer = turn->a;
    const agent *last = world->outermost.a;
    if (!was_update_calm(world, outer, last))
        return NULL;
    for (agent *layer = next_running(last); layer; layer = layer->next_layer) {
        if (leaf_of(layer)->sole_update.fn)
            return layer;
        if (!is_machine_calm(layer))
            return NULL;
    }
    for (const agent *a = outer; a != last; a = next_running(a))
        if (!is_machine_calm(a))
            return NULL;
    if (is_agent_calm(outer))
        turn->a = NULL;
    return NULL;
}

/* ---- A shorter way, for an agent that keeps pace and has no cue and no `run`. Its alarm tells it
 * of each stop, so no layer is looked at before its place in the turn. ---- */

/* The first from `a` on that has anything to do in this turn, or NULL. */
static inline agent *first_with_work(agent *a)
{
    while (a && !leaf_of(a)->updates && is_machine_calm(a))
        a = next_running(a);
    return a;
}

/* As begin_calm_turn. */
static inline agent *begin_paced_turn(lode_world *world, agent *outer)
{
    if (!keeps_pace(world, outer) || outer->flags & LEAVING || outer->messages ||
        outer->population->has_runs || outer->population->has_cues || has_set_trigger(outer) ||
        world->deferred.first)
        return NULL;
    agent *first = first_with_work(outer);
    if (!first || !leaf_of(first)->sole_update.fn)
        return NULL;
    begin_default_turn(world, outer, outer->epoch + world->now);
    return first;
}

/* As continue_calm_turn. */
static inline agent *continue_paced_turn(lode_world *world)
{
    const agent *outer = world->turn.a;
    if (!was_update_calm(world, outer, world->outermost.a))
        return NULL;
    agent *next = first_with_work(next_running(world->outermost.a));
    ASSERT(details_of(outer)->pause_due == 0); /* one that its own turn asks for begins at once */
    if (!next)
        world->turn.a = NULL;
    return next && leaf_of(next)->sole_update.fn ? next : NULL;
}

#endif
