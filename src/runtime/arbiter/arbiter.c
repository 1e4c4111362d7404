/* The one arbiter: it hears the candidates in rank order, and the first that can move does. */
#include "arbiter.h"

decision begin_decision(lode_world *world, agent *a)
{
    decision d = ZEROED;
    d.world = world;
    d.a = a;
    d.machine = machine_of(a);
    d.leaf = leaf_of(a);
    d.clock = clock_of(world, a);
    d.request = a->requests;
    d.change = best_change(a);
    d.answers = a->extras ? answers_of(a) : NULL;
    d.assumed = LODE_NONE;
    d.next_time = LODE_NEVER;
    return d;
}

/* Whether the clock has reached that time. If not, the agent must decide again when it does. */
static inline bool has_come(decision *d, flicks time)
{
    if (d->clock >= time)
        return true;
    d->next_time = earlier(d->next_time, time);
    return false;
}

static inline bool is_finished(decision *d)
{
    return has_come(d, finish_time(d->a, d->leaf));
}

static inline ruling waits_for(obstacle cause)
{
    return ruled(LODE_WAITS, cause, 0);
}

static ruling judge_request(decision *d, const pending_request *r, candidate *c)
{
    if (serves(d->machine, d->leaf, r->id)) {
        if (!is_lasting(r))
            d->next_time = d->clock; /* it came too late to end in this turn */
        return ruled(LODE_REACHED, NO_OBSTACLE, 0);
    }
    /* The request that brought the agent here may have more to block, even if blocked itself. */
    const pending_request *blocker = d->blocker;
    if (blocker && !r->brought)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, blocker->id);

    route_query query = {d->leaf, r->id, holds_end(d, r->priority), FILTER_ALL};
    first_step step = plan_step(d, &query);
    if (d->invalidated)
        return ruled(LODE_UNASKED, NO_OBSTACLE, 0);
    if (step.length == NO_ROUTE_LENGTH)
        return judge_no_route(d, &query);

    c->target = c->leaf = &d->machine->states[step.next];
    c->is_twin = step.is_twin;
    bool waits = !step.is_twin && (!r->interrupt || step.is_transit) && !is_finished(d);
    if (waits)
        d->blocker = r;
    if (blocker)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, blocker->id);
    return waits ? waits_for(UNFINISHED) : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

/* What binds changes and rules alike, short of any `when`. */
ALWAYS_INLINE ruling judge_direct(const decision *d, const candidate *c)
{
    if (d->blocker && d->blocker->brought)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, d->blocker->id);
    if (!d->a->requests && c->leaf->is_open)
        return ruled(LODE_MOVES, NO_OBSTACLE, 0);
    return judge_entry(d, c->leaf, kept_levels(d->leaf, c->target), holds_end(d, c->priority));
}

ALWAYS_INLINE ruling judge_target_when(decision *d, const candidate *c)
{
    const state *closed =
        c->leaf->gated ? false_when(d, c->leaf, kept_levels(d->leaf, c->target)) : NULL;
    return closed ? ruled(LODE_INADMISSIBLE, WHEN_FALSE, closed->id)
                  : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

ALWAYS_INLINE ruling judge_change(decision *d, const candidate *c)
{
    ruling direct = judge_direct(d, c);
    return direct.verdict == LODE_MOVES ? judge_target_when(d, c) : direct;
}

static inline lode_id unless_tag(const decision *d, const rule *r)
{
    for (uint32_t i = 0; i < r->unless_count; i++)
        if (has_tag(d->machine, d->leaf, r->unless[i]))
            return r->unless[i];
    return LODE_NONE;
}

flicks rule_entered(const decision *d, const rule *r)
{
    if (r->state == LODE_NONE || r->state == d->leaf->id)
        return d->a->entered;
    return entries_of(d->a)[d->machine->states[r->state].depth];
}

/* The tests that cost little and call nothing come first. */
ALWAYS_INLINE ruling judge_rule(decision *d, const rule *r, candidate *c)
{
    lode_id off_by = unless_tag(d, r);
    if (off_by != LODE_NONE)
        return ruled(LODE_OFF, UNLESS_TAG, off_by);
    if (r->skips_active && encloses(c->target, d->leaf))
        return ruled(LODE_OFF, ALREADY_ACTIVE, 0);
    if (r->finished && !is_finished(d))
        return waits_for(UNFINISHED);
    if (r->after > 0 && !has_come(d, rule_entered(d, r) + r->after))
        return waits_for(TOO_EARLY);
    if (r->when.test && !expression_holds(r->when.test, params_of(d->a)))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);

    c->leaf = resolve_leaf(d->a, c->target);
    ruling direct = judge_direct(d, c);
    if (direct.verdict != LODE_MOVES)
        return direct;
    if (!r->when.test && !when_holds(d, &r->when))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);
    if (r->steady_slot != LODE_NONE &&
        !has_come(d, earlier(steady_of(d->a)[r->steady_slot], d->clock) + r->steady))
        return waits_for(UNSTEADY);
    return judge_target_when(d, c);
}

static ruling judge_transit(decision *d, const candidate *c)
{
    if (!is_finished(d))
        return waits_for(UNFINISHED);
    const pending_request *hold = broken_hold(d, c->leaf, NULL);
    return hold ? ruled(LODE_HELD, OTHER_REQUEST, hold->id) : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

ALWAYS_INLINE void present(candidate *c, lode_cause cause, lode_id id, int32_t priority,
                           const state *target, lode_data data)
{
    c->cause = cause;
    c->id = id;
    c->priority = priority;
    c->target = c->leaf = target;
    c->is_twin = false;
    c->data = data;
}

ALWAYS_INLINE void present_change(const agent *a, const pending_change *change, candidate *c)
{
    present(c, change->message == LODE_NONE ? LODE_BY_CHANGE : LODE_BY_MESSAGE, change->message,
            change->priority, &a->population->states[change->target], change->data);
}

ALWAYS_INLINE void try_request(decision *d, pending_request *r, candidate *c)
{
    d->request = r->next;
    present(c, LODE_BY_REQUEST, r->id, r->priority, NULL, r->data);
    c->ruling = judge_request(d, r, c);
    if (!d->invalidated)
        c->data = r->data; /* a `when` function may have renewed it */
    if (d->records && !d->invalidated)
        r->last = c->ruling;
}

ALWAYS_INLINE void try_change(decision *d, pending_change *change, candidate *c)
{
    d->change = NULL;
    present_change(d->a, change, c);
    c->leaf = resolve_leaf(d->a, c->target);
    c->ruling = judge_change(d, c);
    if (d->records && !d->invalidated)
        change->last = c->ruling;
}

ALWAYS_INLINE void try_rule(decision *d, const rule *r, candidate *c)
{
    d->rule_index++;
    present(c, LODE_BY_RULE, (lode_id)(r - d->machine->rules), r->priority,
            &d->machine->states[r->to], 0);
    c->ruling = judge_rule(d, r, c);
}

ALWAYS_INLINE void try_transit(decision *d, candidate *c)
{
    d->transit_judged = true;
    present(c, LODE_BY_TRANSIT, LODE_NONE, 0, &d->machine->states[d->leaf->transit], 0);
    c->leaf = resolve_leaf(d->a, c->target);
    c->ruling = judge_transit(d, c);
}

/* At equal priority: requests, then the change, then rules. The transit comes last. */
ALWAYS_INLINE bool try_next_in_rank(decision *d, candidate *c)
{
    const rule *r = d->rule_index < d->leaf->rule_count ? d->leaf->rules[d->rule_index] : NULL;
    int32_t rule_priority = r ? r->priority : INT32_MIN;
    if (d->request && d->request->priority >= rule_priority &&
        (!d->change || d->request->priority >= d->change->priority))
        try_request(d, d->request, c);
    else if (d->change && d->change->priority >= rule_priority)
        try_change(d, d->change, c);
    else if (r)
        try_rule(d, r, c);
    else if (d->leaf->transit != LODE_NONE && !d->transit_judged)
        try_transit(d, c);
    else
        return false;
    return true;
}

bool next_candidate(decision *d, candidate *c)
{
    return try_next_in_rank(d, c);
}

static NEVER_INLINE void time_steady_rules(decision *d)
{
    for (uint32_t i = 0; i < d->leaf->rule_count; i++) {
        const rule *r = d->leaf->rules[i];
        if (r->steady_slot == LODE_NONE)
            continue;
        bool holds = unless_tag(d, r) == LODE_NONE && when_holds(d, &r->when);
        if (d->invalidated)
            return;
        flicks *since = &steady_of(d->a)[r->steady_slot];
        *since = holds ? earlier(*since, d->clock) : LODE_NEVER;
    }
}

static void forget_answers(agent *a)
{
    if (a->extras)
        memset(answers_of(a), UNANSWERED, (size_t)machine_of(a)->function_count);
    a->flags &= (uint16_t)~ANSWERED;
}

/* A function that alters the agent spoils the walk. Each answers once, so the walks come to an
 * end. It leaves the agent stirred, or with an alarm, if time alone can change the outcome. */
ALWAYS_INLINE bool arbitrate(lode_world *world, agent *a, candidate *winner)
{
    for (;;) {
        a->flags &= (uint16_t)~NEEDS_DECISION;
        decision d = begin_decision(world, a);
        d.may_ask = d.records = true;
        if (d.leaf->has_steady)
            time_steady_rules(&d);
        bool moves = false;
        while (!moves && !d.invalidated && try_next_in_rank(&d, winner))
            moves = winner->ruling.verdict == LODE_MOVES;
        if (a->flags & LEAVING)
            return false;
        if (d.invalidated)
            continue;

        for (pending_request *unjudged = d.request; unjudged; unjudged = unjudged->next)
            unjudged->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
        if (a->flags & ANSWERED)
            a->flags |= NEEDS_DECISION;
        else if (!moves && d.next_time != LODE_NEVER)
            set_alarm(world, a, d.next_time);
        return moves;
    }
}

/* An observer that alters the agent has it decide again, as a `when` function would. */
static NEVER_INLINE bool emit_decision(lode_world *world, agent *a, candidate *winner, bool moves)
{
    lode_event event = event_of(LODE_EVENT_DECIDED);
    event.from = a->state;
    if (moves) {
        event.to = winner->leaf->id;
        event.cause = winner->cause;
        event.name = winner->id;
        event.priority = winner->priority;
    }
    uint16_t dirty = a->flags & NEEDS_DECISION;
    a->flags &= (uint16_t)~NEEDS_DECISION;
    emit_event(world, a, &event);
    if (a->flags & NEEDS_DECISION) {
        moves = !(a->flags & LEAVING) && arbitrate(world, a, winner);
        dirty = NEEDS_DECISION;
    } else if (moves && winner->cause == LODE_BY_REQUEST) {
        winner->data = find_request(a, winner->id)->data; /* a renewal stirs nothing */
    }
    a->flags |= dirty;
    return moves;
}

static inline void spend_winner(lode_world *world, agent *a, const candidate *winner)
{
    retain_data(world, winner->data);
    if (a->changes) {
        bool is_change = winner->cause == LODE_BY_CHANGE || winner->cause == LODE_BY_MESSAGE;
        spend_changes(world, a, is_change ? best_change(a) : NULL);
    }
    if (winner->cause == LODE_BY_RULE && machine_of(a)->rules[winner->id].steady_slot != LODE_NONE)
        steady_of(a)[machine_of(a)->rules[winner->id].steady_slot] = LODE_NEVER;
    if (a->flags & ANSWERED)
        forget_answers(a);
}

static FLATTEN NEVER_INLINE bool decide_in_full(lode_world *world, agent *a)
{
    if (a->requests) {
        end_reached_requests(world, a);
        if (!flush_deferred(world, a))
            return false;
    }
    if (a->flags & ANSWERED)
        forget_answers(a);

    candidate *winner = &world->move;
    bool moves = arbitrate(world, a, winner);
    if (is_observed(world, LODE_EVENT_DECIDED))
        moves = emit_decision(world, a, winner, moves);
    if (moves) {
        spend_winner(world, a, winner);
        apply_move(world, a);
    } else if (a->changes) {
        spend_changes(world, a, NULL);
    }
    return moves;
}

/* The commonest decision: one say, which nothing outranks or bars, so a walk would stop at it. */
static inline bool is_uncontested(const lode_world *world, const agent *a, const state *target)
{
    const state *leaf = leaf_of(a);
    return !a->changes->next && !a->requests && !(a->flags & ANSWERED) && !world->observed &&
           (leaf->rule_count == 0 ||
            (!leaf->has_steady && leaf->rules[0]->priority <= a->changes->priority)) &&
           target->is_open;
}

bool decide_and_move(lode_world *world, agent *a)
{
    pending_change *only = a->changes;
    if (!only || !is_uncontested(world, a, &a->population->states[only->target]))
        return decide_in_full(world, a);
    present_change(a, only, &world->move);
    a->changes = NULL;
    a->flags &= (uint16_t)~NEEDS_DECISION;
    pool_give(&world->nodes, only);
    apply_move(world, a);
    return true;
}
