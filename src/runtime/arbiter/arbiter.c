/* The one arbiter: it tries the candidates in rank order, and the first that can move does. */
#include "arbiter.h"

#include "../deferred.h"
#include "../observers.h"
#include "../schedule.h"

/* The summary is left as it is, since most decisions never read it. */
decision begin_decision(lode_world *world, agent *a)
{
    decision d;
    d.world = world;
    d.a = a;
    d.machine = machine_of(a);
    d.leaf = leaf_of(a);
    d.clock = clock_of(world, a);
    d.request = a->requests;
    d.change = best_change(a);
    d.rules = UNLIKELY(d.machine->has_priority)
                  ? a->population->ranked_rules[(a->flags & IS_LAYER) != 0][a->state]
                  : d.leaf->rules;
    d.rule_index = 0;
    d.blocker = NULL;
    d.answers = a->extras ? answers_of(a) : NULL;
    d.assumed = LODE_NONE;
    d.transit_judged = d.may_ask = d.records = d.assumed_true = d.invalidated = false;
    d.next_time = LODE_NEVER;
    d.fired_in = NULL;
    d.summary.is_known = false;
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
    bool waits_for_more = (d->leaf->path_has & (PATH_HAS_CUES | PATH_HAS_LAYERS)) != 0;
    return has_come(d, UNLIKELY(waits_for_more) ? finished_at(d->world, d->a)
                                                : finish_time(d->a, d->leaf));
}

static inline ruling waits_for(obstacle cause)
{
    return ruled(LODE_WAITS, cause, 0);
}

/* For a request or a rule. `lapses` means that protection ends for it once the leaf finishes. */
static NEVER_INLINE ruling judge_protection(decision *d, const candidate *c, lode_id own_state,
                                            bool lapses)
{
    departure leaving = {d->leaf, c->target, level_from(c->priority, c->traits), own_state,
                         lapses && is_finished(d)};
    const state *against = protecting_state(d->a, &leaving);
    return against ? ruled(LODE_PROTECTED, PROTECTED_STATE, against->id)
                   : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

static inline bool may_be_protected(const decision *d)
{
    return UNLIKELY(d->leaf->path_has & PATH_HAS_PRIORITY);
}

/* With exact timing a rule or transit fires once between two messages, and then waits. */
static inline bool has_fired(decision *d, lode_id index)
{
    if (!UNLIKELY(d->fired_in) || d->fired_in[index] != d->world->turn.span)
        return false;
    d->next_time = d->clock;
    return true;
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
    if (may_be_protected(d)) {
        ruling protection = judge_protection(d, c, LODE_NONE, true);
        if (protection.verdict != LODE_MOVES)
            return protection;
    }
    bool waits = !step.is_twin && (!r->interrupt || step.is_transit) && !is_finished(d);
    if (waits)
        d->blocker = r;
    if (blocker)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, blocker->id);
    return waits ? waits_for(UNFINISHED) : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

/* What binds changes and rules alike, short of any `when`. */
ALWAYS_INLINE ruling judge_direct(decision *d, const candidate *c)
{
    if (d->blocker && d->blocker->brought)
        return ruled(LODE_BLOCKED, OTHER_REQUEST, d->blocker->id);
    if (!d->a->requests && c->leaf->is_open)
        return ruled(LODE_MOVES, NO_OBSTACLE, 0);
    return judge_entry(d, c->leaf, kept_levels(d->leaf, c->target),
                       holds_end(d, level_from(c->priority, c->traits)));
}

ALWAYS_INLINE ruling judge_target_when(decision *d, const candidate *c)
{
    const state *closed =
        c->leaf->gated ? false_when(d, c->leaf, kept_levels(d->leaf, c->target)) : NULL;
    return closed ? ruled(LODE_INADMISSIBLE, WHEN_FALSE, closed->id)
                  : ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

ruling judge_unguarded(decision *d, const candidate *c)
{
    return judge_direct(d, c);
}

ruling judge_guards_of_target(decision *d, const candidate *c)
{
    return judge_target_when(d, c);
}

ALWAYS_INLINE ruling judge_change(decision *d, const pending_change *change, const candidate *c)
{
    const state *against = may_be_protected(d) ? state_against(d->a, d->leaf, change) : NULL;
    if (against)
        return ruled(LODE_PROTECTED, PROTECTED_STATE, against->id);
    ruling direct = judge_direct(d, c);
    return direct.verdict == LODE_MOVES ? judge_target_when(d, c) : direct;
}

static inline ruling judge_rule_unless(const decision *d, const rule *r)
{
    if (r->unless_count == 0 && r->unless_dotted_count == 0)
        return ruled(LODE_MOVES, NO_OBSTACLE, 0);
    return judge_unless(d, r->unless, r->unless_count, r->unless_dotted, r->unless_dotted_count);
}

/* A parent that has final children is finished only in one of those. */
static inline bool lacks_final_child(const decision *d, const rule *r)
{
    return UNLIKELY(d->leaf->path_has & PATH_HAS_FINAL_CHILD) && r->state != LODE_NONE &&
           d->machine->states[r->state].has_final_child &&
           !(d->leaf->final && d->leaf->parent == r->state);
}

static inline flicks rule_start(const agent *a, const rule *r)
{
    if (r->state == LODE_NONE || r->state == a->state)
        return a->entered;
    return entries_of(a)[a->population->states[r->state].depth];
}

flicks rule_entered(const decision *d, const rule *r)
{
    return rule_start(d->a, r);
}

/* The tests that cost little and call nothing come first. */
ALWAYS_INLINE ruling judge_rule(decision *d, const rule *r, candidate *c)
{
    if (has_fired(d, c->id))
        return waits_for(ALREADY_FIRED);
    ruling off = judge_rule_unless(d, r);
    if (off.verdict != LODE_MOVES)
        return off;
    if (r->skips_active && encloses(c->target, d->leaf))
        return ruled(LODE_OFF, ALREADY_ACTIVE, 0);
    if (r->finished && lacks_final_child(d, r))
        return ruled(LODE_WAITS, NO_FINAL_CHILD, r->state);
    if (r->finished && !is_finished(d))
        return waits_for(UNFINISHED);
    if (r->after > 0 && !has_come(d, rule_entered(d, r) + r->after))
        return waits_for(TOO_EARLY);
    if (r->when.test && !test_holds(d, r->when.test))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);

    c->leaf = resolve_leaf(d->a, c->target);
    ruling direct = may_be_protected(d) ? judge_protection(d, c, r->state, r->finished) : off;
    if (direct.verdict == LODE_MOVES)
        direct = judge_direct(d, c);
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
    if (has_fired(d, d->machine->rule_count + d->leaf->id))
        return waits_for(ALREADY_FIRED);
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
    c->traits = 0;
    c->data = data;
}

ALWAYS_INLINE void present_change(const agent *a, const pending_change *change, candidate *c)
{
    present(c, change->message == LODE_NONE ? LODE_BY_CHANGE : LODE_BY_MESSAGE, change->message,
            change->priority, &a->population->states[change->target], change->data);
    c->traits = change->traits;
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
    c->ruling = judge_change(d, change, c);
    if (d->records && !d->invalidated)
        change->last = c->ruling;
}

/* `priority` and `traits` are those that follow from the states that the rule enters. */
ALWAYS_INLINE void try_rule(decision *d, const rule *r, int32_t priority, uint8_t traits,
                            candidate *c)
{
    d->rule_index++;
    present(c, LODE_BY_RULE, (lode_id)(r - d->machine->rules), priority, &d->machine->states[r->to],
            0);
    c->traits = traits;
    c->ruling = judge_rule(d, r, c);
}

ALWAYS_INLINE void try_transit(decision *d, candidate *c)
{
    d->transit_judged = true;
    present(c, LODE_BY_TRANSIT, LODE_NONE, 0, &d->machine->states[d->leaf->transit], 0);
    c->leaf = resolve_leaf(d->a, c->target);
    c->ruling = judge_transit(d, c);
}

typedef struct raised_priority {
    int32_t priority;
    uint8_t traits;
} raised_priority;

static NEVER_INLINE raised_priority raise_rule(const decision *d, const rule *r)
{
    raised_priority raised = {r->priority, 0};
    raised.traits = raise_priority(d->machine, (d->a->flags & IS_LAYER) != 0, d->leaf,
                                   &d->machine->states[r->to], &raised.priority);
    return raised;
}

/* At equal rank: requests, then the change, then rules. The transit comes last. */
ALWAYS_INLINE bool try_next_in_rank(decision *d, candidate *c)
{
    const rule *r = d->rule_index < d->leaf->rule_count ? d->rules[d->rule_index] : NULL;
    raised_priority of_rule = {r ? r->priority : INT32_MIN, 0};
    if (r && UNLIKELY(d->machine->has_priority))
        of_rule = raise_rule(d, r);
    if (d->request &&
        rank_from(d->request->priority, 0) >= rank_from(of_rule.priority, of_rule.traits) &&
        (!d->change || rank_from(d->request->priority, 0) >= change_rank(d->change)))
        try_request(d, d->request, c);
    else if (d->change && change_rank(d->change) >= rank_from(of_rule.priority, of_rule.traits))
        try_change(d, d->change, c);
    else if (r)
        try_rule(d, r, of_rule.priority, of_rule.traits, c);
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

/* Only the request that brought the agent here can block a change. */
void find_blocker(decision *d, int64_t rank)
{
    candidate c;
    for (pending_request *r = d->a->requests; r && rank_from(r->priority, 0) >= rank; r = r->next) {
        if (r->brought) {
            try_request(d, r, &c);
            return;
        }
    }
}

static NEVER_INLINE void time_steady_rules(decision *d)
{
    for (uint32_t i = 0; i < d->leaf->rule_count; i++) {
        const rule *r = d->rules[i];
        if (r->steady_slot == LODE_NONE)
            continue;
        bool holds = judge_rule_unless(d, r).verdict == LODE_MOVES && when_holds(d, &r->when);
        if (d->invalidated)
            return;
        flicks *since = &steady_of(d->a)[r->steady_slot];
        *since = holds ? earlier(*since, d->clock) : LODE_NEVER;
    }
}

void forget_answers(agent *a)
{
    if (a->extras)
        memset(answers_of(a), UNANSWERED, (size_t)machine_of(a)->function_count);
    a->flags &= (uint16_t)~ANSWERED;
}

/* An extended turn finds its own next stop, and only needs to hear of what is ready now. */
static inline void decide_again_at(lode_world *world, agent *a, flicks time, flicks clock)
{
    if (!UNLIKELY(a->flags & EXTENDED))
        set_alarm(world, a, time);
    else if (time <= clock || !world->turn.a)
        a->flags |= NEEDS_DECISION;
}

/* A function that alters the agent invalidates the walk. Each answers once, so the walks come to
 * an end. If time alone can change the outcome, the agent is left dirty or with an alarm. */
ALWAYS_INLINE bool arbitrate(lode_world *world, agent *a, candidate *winner)
{
    for (;;) {
        a->flags &= (uint16_t)~NEEDS_DECISION;
        decision d = begin_decision(world, a);
        d.may_ask = d.records = true;
        if (UNLIKELY(is_exact(a)))
            d.fired_in = notes_of(a)->fired_in;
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
            decide_again_at(world, a, d.next_time, d.clock);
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
        winner->data = find_request(a, winner->id)->data; /* a renewal marks nothing dirty */
    }
    a->flags |= dirty;
    return moves;
}

/* For the error that names a cycle, and so that a rule or transit does not fire twice. */
static void log_move(lode_world *world, const agent *a)
{
    const candidate *move = &world->move;
    move_log *log = &world->turn.moves;
    log->movers[log->count % REMEMBERED_MOVES] = a;
    log->states[log->count++ % REMEMBERED_MOVES] = (uint16_t)move->leaf->id;
    if (is_exact(a) && (move->cause == LODE_BY_RULE || move->cause == LODE_BY_TRANSIT)) {
        lode_id index =
            move->cause == LODE_BY_RULE ? move->id : machine_of(a)->rule_count + a->state;
        notes_of(a)->fired_in[index] = world->turn.span;
    }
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
    } else if (a->changes) {
        spend_changes(world, a, NULL);
    }
    return moves;
}

/* The commonest decision: one change, which nothing outranks or bars, so a walk would stop at it.
 */
static inline bool is_uncontested(const lode_world *world, const agent *a, const state *target)
{
    const state *leaf = leaf_of(a);
    return !a->changes->next && !a->requests && !(a->flags & ANSWERED) && !world->observed &&
           (leaf->rule_count == 0 ||
            (!leaf->has_steady && leaf->rules[0]->priority <= a->changes->priority)) &&
           target->is_open && !machine_of(a)->has_priority;
}

/* With default timing, a turn in progress holds no rule back, and finds its own next stop. */
static inline bool is_plain_in_turn(const lode_world *world, const agent *a)
{
    return !(a->flags & (ANSWERED | PAUSED)) && world->turn.a && !is_exact(a);
}

/* The commonest decision that makes no move: only rules and a transit are candidates, and each is
 * kept back by its time or by a plain expression. It sets the alarm that a walk would set. */
ALWAYS_INLINE bool stays_without_walk(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    if (a->requests || leaf->has_steady || is_observed(world, LODE_EVENT_DECIDED) ||
        (a->flags & (ANSWERED | PAUSED | EXTENDED) && !is_plain_in_turn(world, a)))
        return false;
    flicks clock = clock_of(world, a);
    flicks next = leaf->transit == LODE_NONE ? LODE_NEVER : finish_time(a, leaf);
    if (next <= clock)
        return false;
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        flicks ready = r->after > 0 ? rule_start(a, r) + r->after : 0;
        if (ready > clock)
            next = earlier(next, ready);
        else if (!r->when.test || expression_holds(r->when.test, params_of(a)) ||
                 r->when.test->extended)
            return false;
    }
    a->flags &= (uint16_t)~NEEDS_DECISION;
    if (next != LODE_NEVER && !(a->flags & EXTENDED))
        set_alarm(world, a, next);
    return true;
}

IN_PLAIN_TURN bool decide(lode_world *world, agent *a)
{
    pending_change *only = a->changes;
    if (!only)
        return !stays_without_walk(world, a) && decide_in_full(world, a);
    if (!is_uncontested(world, a, &a->population->states[only->target]))
        return decide_in_full(world, a);
    present_change(a, only, &world->move);
    a->changes = NULL;
    a->flags &= (uint16_t)~NEEDS_DECISION;
    pool_give(&world->nodes, only);
    return true;
}

IN_PLAIN_TURN bool decide_and_move(lode_world *world, agent *a)
{
    if (!decide(world, a))
        return false;
    apply_move(world, a);
    return true;
}

FLATTEN NEVER_INLINE bool decide_in_turn(lode_world *world, agent *a)
{
    if (!decide(world, a))
        return false;
    log_move(world, a);
    apply_move(world, a);
    return true;
}
