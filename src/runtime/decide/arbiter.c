/* The one arbiter: it tries the candidates in rank order, and the first that can move wins. */
#include "decide.h"

#include <math.h>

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
    d.answers = a->machine_data ? answers_of(a) : NULL;
    d.assumed = LODE_NONE;
    d.transit_judged = d.may_ask = d.asks_for_death = d.records = false;
    d.has_assumed = d.invalidated = false;
    d.assumes_true = true;
    d.summary.is_known = false;
    return d;
}

static inline bool is_finished(const decision *d)
{
    bool waits_for_more = (d->leaf->path_has & (PATH_HAS_CUES | PATH_HAS_LAYERS)) != 0;
    return d->clock >=
           (UNLIKELY(waits_for_more) ? finished_at(d->world, d->a) : finish_time(d->a, d->leaf));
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

static ruling judge_request(decision *d, const pending_request *r, candidate *c)
{
    if (serves(d->machine, d->leaf, r->id))
        return ruled(LODE_REACHED, NO_OBSTACLE, 0);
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

static NEVER_INLINE ruling judge_amounts(const decision *d, const rule *r)
{
    if (r->weight && weight_of(d->a, r) == 0)
        return ruled(LODE_OFF, NO_OBSTACLE, 0);
    if (r->live_after && d->clock < end_of_after(d->a, r))
        return waits_for(TOO_EARLY);
    if (r->at && !is_at_point(d->a, r, d->clock))
        return ruled(LODE_WAITS, TOO_EARLY, 1);
    return ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

/* The tests that cost little and call nothing come first. */
ALWAYS_INLINE ruling judge_rule(decision *d, const rule *r, candidate *c)
{
    ruling off = judge_rule_unless(d, r);
    if (off.verdict != LODE_MOVES)
        return off;
    if (r->skips_active && encloses(c->target, d->leaf))
        return ruled(LODE_OFF, ALREADY_ACTIVE, 0);
    if (r->finished && lacks_final_child(d, r))
        return ruled(LODE_WAITS, NO_FINAL_CHILD, r->state);
    if (r->finished && !is_finished(d))
        return waits_for(UNFINISHED);
    if (r->after > 0 && d->clock < end_of_after(d->a, r))
        return waits_for(TOO_EARLY);
    if (UNLIKELY(r->has_amounts) && (off = judge_amounts(d, r)).verdict != LODE_MOVES)
        return off;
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
        d->clock < earlier(steady_of(d->a)[r->steady_slot], d->clock) + steady_time(d->a, r))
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

INLINED_IN_TURN void present_change(const agent *a, const pending_change *change, candidate *c)
{
    init_candidate(c, change->message == LODE_NONE ? LODE_BY_CHANGE : LODE_BY_MESSAGE,
                   change->message, change->priority, &a->population->states[change->target],
                   change->data);
    c->traits = change->traits;
    c->source = change->source;
}

ALWAYS_INLINE void try_request(decision *d, pending_request *r, candidate *c)
{
    d->request = r->next;
    init_candidate(c, LODE_BY_REQUEST, r->id, r->priority, NULL, r->data);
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
    init_candidate(c, LODE_BY_RULE, (lode_id)(r - d->machine->rules), priority,
                   &d->machine->states[r->to], 0);
    c->traits = traits;
    if (UNLIKELY(d->asks_for_death))
        d->may_ask = is_death(d->a, c);
    c->ruling = judge_rule(d, r, c);
    d->may_ask &= !d->asks_for_death;
}

ALWAYS_INLINE void try_transit(decision *d, candidate *c)
{
    d->transit_judged = true;
    init_candidate(c, LODE_BY_TRANSIT, LODE_NONE, 0, &d->machine->states[d->leaf->transit], 0);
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

/* Only the request that brought the agent here can block a change or a rule. */
static void find_blocker(decision *d, int64_t rank)
{
    candidate c;
    for (pending_request *r = d->a->requests; r && rank_from(r->priority, 0) >= rank; r = r->next) {
        if (r->brought) {
            try_request(d, r, &c);
            return;
        }
    }
}

/* Sums the weights of the rules in the draw, from `first` on in rank order, until the sum is above
 * `limit`. It leaves the last of them in `drawn`. The walk stands just after `first`. */
static double sum_weights(decision *d, const candidate *first, double limit, candidate *drawn)
{
    const rule *winner = &d->machine->rules[first->id];
    double sum = weight_of(d->a, winner);
    decision walk = *d;
    *drawn = *first;
    while (sum <= limit && !walk.invalidated && walk.rule_index < walk.leaf->rule_count) {
        const rule *r = walk.rules[walk.rule_index];
        if (!r->weight || r->state != winner->state) {
            walk.rule_index++;
            continue;
        }
        candidate c;
        raised_priority raised = raise_rule(&walk, r);
        find_blocker(&walk, rank_from(raised.priority, raised.traits));
        if (walk.invalidated)
            break;
        try_rule(&walk, r, raised.priority, raised.traits, &c);
        if (c.ruling.verdict == LODE_MOVES) {
            sum += weight_of(d->a, r);
            *drawn = c;
        }
    }
    d->invalidated = walk.invalidated;
    d->has_assumed = walk.has_assumed;
    return sum;
}

NEVER_INLINE double draw_rule(decision *d, candidate *winner)
{
    candidate first = *winner;
    double total = sum_weights(d, &first, HUGE_VAL, winner);
    if (!d->invalidated)
        (void)sum_weights(d, &first, next_random(d->a) * total, winner);
    return total;
}

/* A count stays as it is if its function is not asked. */
static NEVER_INLINE void time_steady_rules(decision *d)
{
    for (uint32_t i = 0; i < d->leaf->rule_count; i++) {
        const rule *r = d->rules[i];
        if (r->steady_slot == LODE_NONE)
            continue;
        if (d->asks_for_death) {
            candidate c;
            init_candidate(&c, LODE_BY_RULE, LODE_NONE, 0, &d->machine->states[r->to], 0);
            c.traits = raise_rule(d, r).traits;
            d->may_ask = is_death(d->a, &c);
        }
        bool had_assumed = d->has_assumed;
        d->has_assumed = false;
        bool holds = judge_rule_unless(d, r).verdict == LODE_MOVES && when_holds(d, &r->when);
        d->may_ask &= !d->asks_for_death;
        if (d->invalidated)
            return;
        flicks *since = &steady_of(d->a)[r->steady_slot];
        if (!d->has_assumed)
            *since = holds ? earlier(*since, d->clock) : LODE_NEVER;
        d->has_assumed |= had_assumed;
    }
}

void forget_answers(agent *a)
{
    if (a->machine_data)
        memset(answers_of(a), UNANSWERED, (size_t)machine_of(a)->function_count);
    a->flags &= (uint16_t)~ANSWERED;
}

/* A function that alters the agent invalidates the walk. Each answers once, so the walks come to
 * an end. A walk that asks nothing leaves the last answers as they are, for `why`. */
FLATTEN NEVER_INLINE bool arbitrate(lode_world *world, agent *a, asking asks, candidate *winner)
{
    for (;;) {
        a->flags &= (uint16_t)~NEEDS_DECISION;
        decision d = begin_decision(world, a);
        d.records = true;
        d.may_ask = d.assumes_true = asks == ASKS_ALL;
        d.asks_for_death = asks == ASKS_FOR_DEATH;
        d.answers = asks == ASKS_NONE ? NULL : d.answers;
        if (d.leaf->has_steady)
            time_steady_rules(&d);
        bool moves = false;
        while (!moves && !d.invalidated && try_next_in_rank(&d, winner))
            moves = winner->ruling.verdict == LODE_MOVES;
        if (moves && UNLIKELY(d.machine->has_weights) && is_weighted(a, winner) && !d.invalidated)
            (void)draw_rule(&d, winner);
        if (a->flags & REMOVAL_PENDING)
            return false;
        if (d.invalidated)
            continue;

        for (pending_request *unjudged = d.request; unjudged; unjudged = unjudged->next)
            unjudged->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
        a->flags |= d.has_assumed ? ANSWERED : 0;
        return moves;
    }
}

/* ---- The tables of `on` entries ---- */

pending_change change_for_item(const agent *a, const on_item *item, lode_id holder,
                               const pending_message *message)
{
    pending_change wanted = change_to(item->to, message->data, item->priority);
    wanted.message = message->id;
    if (UNLIKELY(machine_of(a)->has_priority))
        wanted.asked_in = (uint16_t)holder;
    wanted.traits =
        (uint8_t)((item->is_table ? CHANGE_BY_TABLE : 0) | (item->force ? CHANGE_FORCED : 0) |
                  (item->effects ? CHANGE_HAS_EFFECTS : 0));
    return wanted;
}

typedef struct table_test {
    const on_item *item;
    lode_id holder;
    const pending_message *message;
    uint8_t answer; /* of the table's own function, which is called once at most */
} table_test;

static bool table_function_holds(decision *d, table_test *test)
{
    if (!test->item->when_fn.fn)
        return true;
    if (test->answer == UNANSWERED) {
        frame f;
        prepare_frame(&f, d->world, d->a, LODE_ON_WHEN, test->holder);
        f.call.name = test->message->id;
        f.call.data = test->message->data;
        bool holds = ask_guard(d, &f, d->machine->function_count, &test->item->when_fn);
        test->answer = holds ? ANSWERED_YES : ANSWERED_NO;
    }
    return test->answer == ANSWERED_YES;
}

/* The tests come in the order of a rule's. */
static ruling judge_table(decision *d, table_test *test, candidate *c)
{
    const on_item *item = test->item;
    ruling off = judge_unless(d, item->unless, item->unless_count, item->unless_dotted,
                              item->unless_dotted_count);
    if (off.verdict != LODE_MOVES)
        return off;
    if (item->test && !test_holds(d, item->test))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);
    if (item->to == LODE_NONE)
        return ruled(table_function_holds(d, test) ? LODE_MOVES : LODE_FALSE, NO_OBSTACLE, 0);

    pending_change wanted = change_for_item(d->a, item, test->holder, test->message);
    c->target = &d->machine->states[item->to];
    c->leaf = resolve_leaf(d->a, c->target);
    wanted.traits |= raise_priority(d->machine, (d->a->flags & IS_LAYER) != 0, d->leaf, c->target,
                                    &wanted.priority);
    c->priority = wanted.priority;
    c->traits = wanted.traits;
    const state *against = state_against(d->a, d->leaf, &wanted);
    if (against)
        return ruled(LODE_PROTECTED, PROTECTED_STATE, against->id);
    find_blocker(d, change_rank(&wanted));
    ruling direct = d->invalidated ? ruled(LODE_UNASKED, NO_OBSTACLE, 0) : judge_direct(d, c);
    if (direct.verdict != LODE_MOVES)
        return direct;
    if (!table_function_holds(d, test))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);
    return d->invalidated ? direct : judge_target_when(d, c);
}

/* A parameter that only a table reads marks nothing dirty when a function sets it. */
static bool has_lost_guard(const decision *d, const on_item *item, const candidate *judged)
{
    return d->a->flags & ANSWERED && judged->ruling.verdict == LODE_MOVES && item->test &&
           !test_holds(d, item->test);
}

/* A function that alters the agent makes the tests begin again, as in a decision. */
NEVER_INLINE bool table_takes(lode_world *world, agent *a, const on_item *item, lode_id holder,
                              const pending_message *message, candidate *judged)
{
    table_test test = {item, holder, message, UNANSWERED};
    uint16_t had_answers = a->flags & ANSWERED;
    if (had_answers)
        forget_answers(a);
    for (bool is_invalidated = true; is_invalidated && !(a->flags & REMOVAL_PENDING);) {
        decision d = begin_decision(world, a);
        d.may_ask = true;
        judged->ruling = judge_table(&d, &test, judged);
        is_invalidated = d.invalidated || has_lost_guard(&d, item, judged);
    }
    a->flags |= had_answers;
    return !(a->flags & REMOVAL_PENDING) && judged->ruling.verdict == LODE_MOVES;
}
