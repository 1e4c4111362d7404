/* The one arbiter: it hears the candidates in rank order, and the first that can move does. */
#include "arbiter.h"

hearing open_hearing(lode_world *world, agent *a)
{
    hearing h = ZEROED;
    h.world = world;
    h.a = a;
    h.machine = machine_of(a);
    h.leaf = leaf_of(a);
    h.clock = clock_of(world, a);
    h.request = a->requests;
    h.change = standing_say(a);
    h.answers = a->extras ? answers_of(a) : NULL;
    h.assumed = LODE_NONE;
    h.next_time = LODE_NEVER;
    return h;
}

/* Whether the clock has reached that time. If not, the agent must decide again when it does. */
static inline bool has_come(hearing *h, flicks time)
{
    if (h->clock >= time)
        return true;
    h->next_time = earlier(h->next_time, time);
    return false;
}

static inline bool is_finished(hearing *h)
{
    return has_come(h, finish_time(h->a, h->leaf));
}

static inline ruling waits_for(obstacle cause)
{
    return ruled(LODE_WAITS, cause, 0);
}

static ruling judge_request(hearing *h, const pending_request *r, candidate *heard)
{
    if (serves(h->machine, h->leaf, r->id)) {
        if (!is_lasting(r))
            h->next_time = h->clock; /* it came too late to end in this turn */
        return ruled(LODE_REACHED, NO_OBSTACLE, 0);
    }
    /* The request that brought the agent here may have more to block, even if blocked itself. */
    const pending_request *blocker = h->blocker;
    if (blocker && !r->brought)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, blocker->id);

    trip wanted = {h->leaf, r->id, holds_end(h, r->priority), HEED_ALL};
    first_step step = plan_step(h, &wanted);
    if (h->spoilt)
        return ruled(LODE_UNASKED, NO_OBSTACLE, 0);
    if (step.length == NO_ROUTE_LENGTH)
        return judge_no_route(h, &wanted);

    heard->target = heard->leaf = &h->machine->states[step.next];
    heard->is_twin = step.is_twin;
    bool waits = !step.is_twin && (!r->interrupt || step.is_transit) && !is_finished(h);
    if (waits)
        h->blocker = r;
    if (blocker)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, blocker->id);
    return waits ? waits_for(UNFINISHED) : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

/* What binds changes and rules alike, short of any `when`. */
ALWAYS_INLINE ruling judge_direct(const hearing *h, const candidate *heard)
{
    if (h->blocker && h->blocker->brought)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, h->blocker->id);
    if (!h->a->requests && heard->leaf->is_open)
        return ruled(LODE_MOVES, NO_OBSTACLE, 0);
    return judge_entry(h, heard->leaf, kept_levels(h->leaf, heard->target),
                       holds_end(h, heard->priority));
}

ALWAYS_INLINE ruling judge_target_when(hearing *h, const candidate *heard)
{
    const state *closed =
        heard->leaf->gated ? false_when(h, heard->leaf, kept_levels(h->leaf, heard->target)) : NULL;
    return closed ? ruled(LODE_INADMISSIBLE, WHEN_FALSE, closed->id)
                  : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

ALWAYS_INLINE ruling judge_change(hearing *h, const candidate *heard)
{
    ruling direct = judge_direct(h, heard);
    return direct.verdict == LODE_MOVES ? judge_target_when(h, heard) : direct;
}

static inline lode_id unless_tag(const hearing *h, const rule *r)
{
    for (uint32_t i = 0; i < r->unless_count; i++)
        if (has_tag(h->machine, h->leaf, r->unless[i]))
            return r->unless[i];
    return LODE_NONE;
}

flicks rule_entered(const hearing *h, const rule *r)
{
    if (r->state == LODE_NONE || r->state == h->leaf->id)
        return h->a->entered;
    return entries_of(h->a)[h->machine->states[r->state].depth];
}

/* The tests that cost little and call nothing come first. */
ALWAYS_INLINE ruling judge_rule(hearing *h, const rule *r, candidate *heard)
{
    lode_id off_by = unless_tag(h, r);
    if (off_by != LODE_NONE)
        return ruled(LODE_OFF, UNLESS_TAG, off_by);
    if (r->skips_active && encloses(heard->target, h->leaf))
        return ruled(LODE_OFF, ALREADY_ACTIVE, 0);
    if (r->finished && !is_finished(h))
        return waits_for(UNFINISHED);
    if (r->after > 0 && !has_come(h, rule_entered(h, r) + r->after))
        return waits_for(TOO_EARLY);
    if (r->when.test && !expression_holds(r->when.test, params_of(h->a)))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);

    heard->leaf = resolve_leaf(h->a, heard->target);
    ruling direct = judge_direct(h, heard);
    if (direct.verdict != LODE_MOVES)
        return direct;
    if (!r->when.test && !when_holds(h, &r->when))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);
    if (r->steady_slot != LODE_NONE &&
        !has_come(h, earlier(steady_of(h->a)[r->steady_slot], h->clock) + r->steady))
        return waits_for(UNSTEADY);
    return judge_target_when(h, heard);
}

static ruling judge_transit(hearing *h, const candidate *heard)
{
    if (!is_finished(h))
        return waits_for(UNFINISHED);
    const pending_request *hold = broken_hold(h, heard->leaf, NULL);
    return hold ? ruled(LODE_HELD, OTHER_REQUEST, hold->id) : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

ALWAYS_INLINE void present(candidate *heard, lode_cause cause, lode_id id, int32_t priority,
                           const state *target, lode_data data)
{
    heard->cause = cause;
    heard->id = id;
    heard->priority = priority;
    heard->target = heard->leaf = target;
    heard->is_twin = false;
    heard->data = data;
}

ALWAYS_INLINE void present_say(const agent *a, const say *change, candidate *heard)
{
    present(heard, change->message == LODE_NONE ? LODE_BY_CHANGE : LODE_BY_MESSAGE, change->message,
            change->priority, &a->kin->states[change->target], change->data);
}

ALWAYS_INLINE void hear_request(hearing *h, pending_request *r, candidate *heard)
{
    h->request = r->next;
    present(heard, LODE_BY_REQUEST, r->id, r->priority, NULL, r->data);
    heard->ruling = judge_request(h, r, heard);
    if (!h->spoilt)
        heard->data = r->data; /* a `when` function may have renewed it */
    if (h->records && !h->spoilt)
        r->last = heard->ruling;
}

ALWAYS_INLINE void hear_change(hearing *h, say *change, candidate *heard)
{
    h->change = NULL;
    present_say(h->a, change, heard);
    heard->leaf = resolve_leaf(h->a, heard->target);
    heard->ruling = judge_change(h, heard);
    if (h->records && !h->spoilt)
        change->last = heard->ruling;
}

ALWAYS_INLINE void hear_rule(hearing *h, const rule *r, candidate *heard)
{
    h->rule_index++;
    present(heard, LODE_BY_RULE, (lode_id)(r - h->machine->rules), r->priority,
            &h->machine->states[r->to], 0);
    heard->ruling = judge_rule(h, r, heard);
}

ALWAYS_INLINE void hear_transit(hearing *h, candidate *heard)
{
    h->transit_heard = true;
    present(heard, LODE_BY_TRANSIT, LODE_NONE, 0, &h->machine->states[h->leaf->transit], 0);
    heard->leaf = resolve_leaf(h->a, heard->target);
    heard->ruling = judge_transit(h, heard);
}

/* At equal priority: requests, then the change, then rules. The transit comes last. */
ALWAYS_INLINE bool hear_in_rank(hearing *h, candidate *heard)
{
    const rule *r = h->rule_index < h->leaf->rule_count ? h->leaf->rules[h->rule_index] : NULL;
    int32_t rule_priority = r ? r->priority : INT32_MIN;
    if (h->request && h->request->priority >= rule_priority &&
        (!h->change || h->request->priority >= h->change->priority))
        hear_request(h, h->request, heard);
    else if (h->change && h->change->priority >= rule_priority)
        hear_change(h, h->change, heard);
    else if (r)
        hear_rule(h, r, heard);
    else if (h->leaf->transit != LODE_NONE && !h->transit_heard)
        hear_transit(h, heard);
    else
        return false;
    return true;
}

bool hear_next(hearing *h, candidate *heard)
{
    return hear_in_rank(h, heard);
}

static NEVER_INLINE void time_steady_rules(hearing *h)
{
    for (uint32_t i = 0; i < h->leaf->rule_count; i++) {
        const rule *r = h->leaf->rules[i];
        if (r->steady_slot == LODE_NONE)
            continue;
        bool holds = unless_tag(h, r) == LODE_NONE && when_holds(h, &r->when);
        if (h->spoilt)
            return;
        flicks *since = &steady_of(h->a)[r->steady_slot];
        *since = holds ? earlier(*since, h->clock) : LODE_NEVER;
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
        a->flags &= (uint16_t)~STIRRED;
        hearing h = open_hearing(world, a);
        h.may_ask = h.records = true;
        if (h.leaf->has_steady)
            time_steady_rules(&h);
        bool moves = false;
        while (!moves && !h.spoilt && hear_in_rank(&h, winner))
            moves = winner->ruling.verdict == LODE_MOVES;
        if (a->flags & LEAVING)
            return false;
        if (h.spoilt)
            continue;

        for (pending_request *unheard = h.request; unheard; unheard = unheard->next)
            unheard->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
        if (a->flags & ANSWERED)
            a->flags |= STIRRED;
        else if (!moves && h.next_time != LODE_NEVER)
            set_alarm(world, a, h.next_time);
        return moves;
    }
}

/* An observer that alters the agent has it decide again, as a `when` function would. */
static NEVER_INLINE bool tell_decision(lode_world *world, agent *a, candidate *winner, bool moves)
{
    lode_event event = event_of(LODE_EVENT_DECIDED);
    event.from = a->state;
    if (moves) {
        event.to = winner->leaf->id;
        event.cause = winner->cause;
        event.name = winner->id;
        event.priority = winner->priority;
    }
    uint16_t stirred = a->flags & STIRRED;
    a->flags &= (uint16_t)~STIRRED;
    tell_watchers(world, a, &event);
    if (a->flags & STIRRED) {
        moves = !(a->flags & LEAVING) && arbitrate(world, a, winner);
        stirred = STIRRED;
    } else if (moves && winner->cause == LODE_BY_REQUEST) {
        winner->data = find_request(a, winner->id)->data; /* a renewal stirs nothing */
    }
    a->flags |= stirred;
    return moves;
}

static inline void spend_winner(lode_world *world, agent *a, const candidate *winner)
{
    retain_data(world, winner->data);
    if (a->says) {
        bool is_change = winner->cause == LODE_BY_CHANGE || winner->cause == LODE_BY_MESSAGE;
        spend_says(world, a, is_change ? standing_say(a) : NULL);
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
        if (!carry_on(world, a))
            return false;
    }
    if (a->flags & ANSWERED)
        forget_answers(a);

    candidate *winner = &world->move;
    bool moves = arbitrate(world, a, winner);
    if (is_observed(world, LODE_EVENT_DECIDED))
        moves = tell_decision(world, a, winner, moves);
    if (moves) {
        spend_winner(world, a, winner);
        apply_move(world, a);
    } else if (a->says) {
        spend_says(world, a, NULL);
    }
    return moves;
}

/* The commonest decision: one say, which nothing outranks or bars, so a walk would stop at it. */
static inline bool is_uncontested(const lode_world *world, const agent *a, const state *target)
{
    const state *leaf = leaf_of(a);
    return !a->says->next && !a->requests && !(a->flags & ANSWERED) && !world->observed &&
           (leaf->rule_count == 0 ||
            (!leaf->has_steady && leaf->rules[0]->priority <= a->says->priority)) &&
           target->is_open;
}

bool decide_and_move(lode_world *world, agent *a)
{
    say *only = a->says;
    if (!only || !is_uncontested(world, a, &a->kin->states[only->target]))
        return decide_in_full(world, a);
    present_say(a, only, &world->move);
    a->says = NULL;
    a->flags &= (uint16_t)~STIRRED;
    pool_give(&world->nodes, only);
    apply_move(world, a);
    return true;
}
