/* One decision in a turn: which `when` functions it asks, and whether its winner moves now. */
#include "decide.h"

/* A switch can time out only after a decision in which it was free to move the machine. */
static void note_switches_seen(const agent *a)
{
    for (pending_request *r = a->requests; r; r = r->next)
        r->called = r->called && r->kind != LODE_SWITCH;
}

NEVER_INLINE bool is_passing_point(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    flicks clock = clock_of(world, a);
    if (!is_looping(a))
        return false;
    for (uint32_t i = 0; i < leaf->rule_count; i++)
        if (leaf->rules[i]->at && is_at_point(a, leaf->rules[i], clock))
            return true;
    return clock >= end_of_seconds(a, leaf);
}

static bool asks_in_any_case(const lode_world *world, const agent *a, const frame_timing *timing)
{
    return !timing || timing->asks_functions || world->turn.is_settling || is_exact(a) ||
           has_offered_triggers(world, a) || (uses_playback(a) && is_passing_point(world, a));
}

/* With default timing, functions are asked at the end of the tick and after a move. At other times
 * they are asked only if the machine would move without them, since they might win. */
static NEVER_INLINE bool arbitrate_with_functions(lode_world *world, agent *a, bool is_held)
{
    frame_timing *timing = timing_of(a);
    candidate *winner = &world->move;
    bool asks_all = a->changes || (!is_held && asks_in_any_case(world, a, timing));
    bool asks_for_death = timing && timing->asks_for_death;
    if (asks_all || asks_for_death)
        forget_answers(a);
    if (!asks_all) {
        bool moves = arbitrate(world, a, asks_for_death ? ASKS_FOR_DEATH : ASKS_NONE, winner);
        if (a->flags & REMOVAL_PENDING ||
            (!a->changes && (!moves || holding_back(world, a, winner) != NOT_WAITING)))
            return false;
        if (!asks_for_death)
            forget_answers(a);
    }
    if (timing)
        timing->asks_functions = false;
    return arbitrate(world, a, ASKS_ALL, winner);
}

ALWAYS_INLINE bool find_winner(lode_world *world, agent *a, bool is_held)
{
    bool has_offers = has_offered_triggers(world, a);
    if (has_offers)
        show_offered_triggers(a, true);
    bool moves = UNLIKELY(machine_of(a)->function_count > 0)
                     ? arbitrate_with_functions(world, a, is_held)
                     : arbitrate(world, a, ASKS_ALL, &world->move);
    if (has_offers)
        show_offered_triggers(a, false);
    return moves;
}

/* A decision with a pending change never waits. */
static outcome judge_winner(lode_world *world, agent *a)
{
    frame_timing *timing = timing_of(a);
    bool is_held = timing && is_held_back(world, a);
    if (!is_held && !a->changes && machine_of(a)->timed)
        note_switches_seen(a);
    bool moves = find_winner(world, a, is_held);
    if (timing) {
        timing->asks_for_death = false;
        if (!moves && !is_held)
            timing->catches_up_to = NO_STATE;
    }
    if (!moves || a->changes)
        return moves ? MOVES : STAYS;
    if (holding_back(world, a, &world->move) != NOT_WAITING ||
        begin_waiting(world, a, &world->move))
        return STAYS;
    return needs_early_update(world, a) ? NEEDS_UPDATE : MOVES;
}

/* An observer that alters the agent has it decide again, as a `when` function would. */
static NEVER_INLINE outcome emit_decision(lode_world *world, agent *a, outcome result)
{
    candidate *winner = &world->move;
    lode_event event = event_of(LODE_EVENT_DECIDED);
    event.from = a->state;
    if (result == MOVES) {
        event.to = winner->leaf->id;
        event.cause = winner->cause;
        event.name = winner->id;
        event.priority = winner->priority;
    }
    uint16_t dirty = a->flags & NEEDS_DECISION;
    a->flags &= (uint16_t)~NEEDS_DECISION;
    emit_event(world, a, &event);
    if (a->flags & NEEDS_DECISION) {
        result = a->flags & REMOVAL_PENDING ? STAYS : judge_winner(world, a);
        dirty = NEEDS_DECISION;
    } else if (result == MOVES && winner->cause == LODE_BY_REQUEST) {
        winner->data = find_request(a, winner->id)->data; /* A renewal marks nothing dirty. */
    }
    a->flags |= dirty;
    return result;
}

static inline void spend_winner(lode_world *world, agent *a, const candidate *winner)
{
    retain_data(world, winner->data);
    if (a->changes)
        spend_changes(world, a, winner);
    if (winner->cause == LODE_BY_RULE && machine_of(a)->rules[winner->id].steady_slot != LODE_NONE)
        steady_of(a)[machine_of(a)->rules[winner->id].steady_slot] = LODE_NEVER;
    if (a->flags & ANSWERED)
        forget_answers(a);
}

static NEVER_INLINE outcome decide_in_full(lode_world *world, agent *a)
{
    outcome result = judge_winner(world, a);
    if (result != NEEDS_UPDATE && is_observed(world, LODE_EVENT_DECIDED))
        result = emit_decision(world, a, result);
    if (result == NEEDS_UPDATE) {
        a->flags |= NEEDS_DECISION;
    } else if (result == MOVES) {
        spend_winner(world, a, &world->move);
    } else {
        bool had_offers = has_offered_triggers(world, a);
        scratch_of(a)->offered_at = 0;
        if (!a->changes && !had_offers)
            return STAYS;
        /* A rule may hold without the offered triggers. And a switch needs a decision with no
         * pending change, before it can time out. */
        a->flags |= had_offers || a->requests ? NEEDS_DECISION : 0;
        if (a->changes)
            spend_changes(world, a, NULL);
        return DROPS_CHANGES;
    }
    return result;
}

/* ---- The two commonest decisions, for which a walk can be skipped ---- */

/* There is one change, which nothing outranks or bars. */
static inline bool is_uncontested(const lode_world *world, const agent *a, const state *target)
{
    const state *leaf = leaf_of(a);
    return !a->changes->next && !a->requests && !(a->flags & ANSWERED) && !world->observed &&
           (leaf->rule_count == 0 ||
            (!leaf->has_steady && leaf->rules[0]->priority <= a->changes->priority)) &&
           target->is_open && !machine_of(a)->has_priority;
}

/* Only rules and a transit are candidates, and its time or a plain expression keeps each back. */
ALWAYS_INLINE bool is_sure_to_stay(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    const frame_timing *timing = timing_of(a);
    if (a->requests || leaf->has_steady || a->flags & ANSWERED ||
        is_observed(world, LODE_EVENT_DECIDED) || has_offered_triggers(world, a) ||
        (timing &&
         (timing->catches_up_to != NO_STATE || timing->asks_functions || timing->asks_for_death)))
        return false;
    flicks clock = clock_of(world, a);
    if (leaf->transit != LODE_NONE && finish_time(a, leaf) <= clock)
        return false;
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->after > 0 && end_of_after(a, r) > clock)
            continue;
        if (!r->when.test || expression_holds(r->when.test, params_of(a)) || r->when.test->extended)
            return false;
    }
    return true;
}

INLINED_IN_TURN outcome decide(lode_world *world, agent *a)
{
    ASSERT(world->turn.a == outer_of(a));
    pending_change *only = a->changes;
    if (only ? !is_uncontested(world, a, &a->population->states[only->target])
             : !is_sure_to_stay(world, a))
        return decide_in_full(world, a);
    a->flags &= (uint16_t)~NEEDS_DECISION;
    if (!only)
        return STAYS;
    present_change(a, only, &world->move);
    a->changes = NULL;
    pool_free(&world->nodes, only);
    return MOVES;
}
