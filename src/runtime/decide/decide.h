/* Deciding: the arbiter, the routes that it asks for, and the rules for waiting. They find the next
 * move, and make none. */
#ifndef LODE_RUNTIME_DECIDE_H
#define LODE_RUNTIME_DECIDE_H

#include "../state/state.h"

/* What the active requests mean for routes. A decision works it out at first need, so that it
 * does not walk the requests again for each of them. */
typedef struct request_summary {
    bool is_known;
    bool has_key; /* every condition among them has a bit in the route cache's keys */
    const pending_request *first_hold, *last_hold;
    uint64_t conditions;
    /* The last answer of holds_end, and the level that it was for. */
    const pending_request *end;
    priority_level level;
} request_summary;

/* One walk over an agent's candidates. A decision and `why` make the same walk. */
typedef struct decision {
    lode_world *world;
    agent *a;
    const lode_machine *machine;
    const state *leaf;
    flicks clock;

    /* The candidates still to come. */
    pending_request *request;
    pending_change *change;
    const rule *const *rules; /* the leaf's, in rank order */
    uint32_t rule_index;
    bool transit_judged;

    const pending_request *blocker; /* the first request that waits */
    uint8_t *answers;               /* of the `when` functions, or NULL to ignore those */
    lode_id assumed;                /* a request that counts as active, or LODE_NONE */
    bool may_ask;                   /* It may call a function that has not answered yet. */
    bool asks_for_death; /* It may do so for the rules that end the machine, and no others. */
    bool assumes_true;   /* A function that it may not call counts as true, or else as false. */
    bool has_assumed;    /* It has met such a function. */
    bool records;        /* Each ruling is kept with its request or change. */
    bool invalidated;    /* A function has altered the agent, so the walk must start again. */
    request_summary summary;
} decision;

/* ---- decisions.c ---- */

typedef enum outcome {
    STAYS,
    DROPS_CHANGES, /* It stays, but has used up its changes or the triggers that it was offered. */
    NEEDS_UPDATE,  /* It would move, but its `update` must run first. */
    MOVES          /* The world's `move` says how, and its data has been retained. */
} outcome;

/* In a loop, an `at` or the end of a pass is true for one moment. `when` functions cannot wait for
 * the end of the tick then, so each turn at that moment asks them. */
INTERNAL bool is_passing_point(const lode_world *world, const agent *a);
/* Makes one decision for the agent or layer, in its turn. */
INTERNAL outcome decide(lode_world *world, agent *a);

/* ---- waiting.c ---- */

/* Whether a wait or a pause holds back the machine's ordinary moves. */
INTERNAL bool is_held_back(const lode_world *world, const agent *a);
/* The wait or the pause that holds back this winner, if any does. */
INTERNAL wait_reason holding_back(const lode_world *world, const agent *a, const candidate *winner);
/* Makes the machine wait, if the winner of its decision has to. True if so. */
INTERNAL bool begin_waiting(lode_world *world, agent *a, const candidate *winner);
/* Whether the leaf must have an `update` before a rule, request or transit may leave it. */
INTERNAL bool needs_early_update(const lode_world *world, const agent *a);
/* Notes the world's `move`, just before it is made. Only for a machine that has timing. */
INTERNAL void note_departure(lode_world *world, agent *a);
/* Ends the machine's wait, unless that began in this tick. */
INTERNAL void release_wait(const lode_world *world, agent *a);
INTERNAL void note_update(const lode_world *world, const agent *a);
/* Notes that the agent and its layers have had their `update` in this turn. */
INTERNAL void note_all_updates(const lode_world *world, agent *outer);
/* Does so for an agent that has had its place in the end of the tick without a whole turn. */
INTERNAL void note_skipped_end(const lode_world *world, agent *outer);
/* False if out of memory. */
INTERNAL bool cycle_finder_create(population *group);

/* Whether the candidate is a rule that ends the outer machine. */
static inline bool is_death(const agent *a, const candidate *c)
{
    return c->cause == LODE_BY_RULE && c->traits & CHANGE_TO_FINAL &&
           c->target->path[0] != leaf_of(a)->path[0];
}

static inline bool is_weighted(const agent *a, const candidate *c)
{
    return c->cause == LODE_BY_RULE && machine_of(a)->rules[c->id].weight;
}

static inline double weight_of(const agent *a, const rule *r)
{
    return amount_value(r->weight, params_of(a), 0);
}

/* ---- arbiter.c ---- */

/* It begins as the walk of `why`, which calls no function and records nothing. */
INTERNAL decision begin_decision(lode_world *world, agent *a);
/* Rules on the next candidate in rank order. False after the last. */
INTERNAL bool next_candidate(decision *d, candidate *c);
/* For a walk whose last candidate is a weighted rule that can move. It replaces that by the rule
 * which the agent's next random number picks, and gives the sum of the weights in the draw. */
INTERNAL double draw_rule(decision *d, candidate *winner);
/* Which `when` functions a decision calls. The others count as false. */
typedef enum asking { ASKS_NONE, ASKS_FOR_DEATH, ASKS_ALL } asking;
/* Finds the first candidate that can move the agent. False if there is none. */
INTERNAL bool arbitrate(lode_world *world, agent *a, asking asks, candidate *winner);
INTERNAL void present_change(const agent *a, const pending_change *change, candidate *c);
INTERNAL void forget_answers(agent *a);
/* The change that an item with a `to` asks for, before its priority is raised. */
INTERNAL pending_change change_for_item(const agent *a, const on_item *item, lode_id holder,
                                        const pending_message *message);
/* Whether a table of an `on` entry takes the message, which it does only if it could move the agent
 * now. If it does not, `judged` says why. */
INTERNAL bool table_takes(lode_world *world, agent *a, const on_item *item, lode_id holder,
                          const pending_message *message, candidate *judged);

/* Fills in a candidate that has not been judged yet. */
ALWAYS_INLINE void init_candidate(candidate *c, lode_cause cause, lode_id id, int32_t priority,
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

/* Whether nothing could contest a change to an open state. Then the pending change and the decision
 * can be skipped. */
static inline bool takes_any_change(const lode_world *world, const agent *outer)
{
    return outer->population->is_simple && !outer->changes && !world->observed &&
           !machine_of(outer)->has_priority;
}

/* ---- admission.c ---- */

/* Calls a `when` function, and notes whether it altered the agent. */
INTERNAL bool ask_guard(decision *d, frame *f, lode_id function, const lode_handler *handler);
INTERNAL bool extended_test_holds(const decision *d, const expression *test);
/* LODE_OFF, or LODE_MOVES if the agent has none of the tags. */
INTERNAL ruling judge_unless(const decision *d, const lode_id *tags, uint32_t count,
                             const lode_id *dotted, uint32_t dotted_count);
INTERNAL void summarise_requests(decision *d);
INTERNAL bool when_holds(decision *d, const guard *when);
/* Each looks at the states that a move to `leaf` enters, and gives the first that fails. */
INTERNAL const state *unmet_condition(const decision *d, const state *leaf, unsigned kept);
INTERNAL const state *false_when(decision *d, const state *leaf, unsigned kept);
/* The first request that holds a tag which the leaf lacks, among those before `end`. */
INTERNAL const pending_request *broken_hold(decision *d, const state *leaf,
                                            const pending_request *end);
/* The first request that is too low to bind that level, or NULL. */
INTERNAL const pending_request *holds_end(decision *d, priority_level level);
/* Whether holds, the subset and conditions let a move end in that leaf. */
INTERNAL ruling judge_entry(decision *d, const state *leaf, unsigned kept,
                            const pending_request *end);

static inline bool test_holds(const decision *d, const expression *test)
{
    return expression_holds(test, params_of(d->a)) ||
           (UNLIKELY(test->extended) && extended_test_holds(d, test));
}

static inline bool is_holding(const decision *d, const pending_request *r)
{
    return is_lasting(r) && serves(d->machine, d->leaf, r->id);
}

/* Once a function has altered the agent, the requests that a summary points to may be gone. */
static inline const request_summary *summary_of(decision *d)
{
    if (UNLIKELY(!d->summary.is_known || d->invalidated))
        summarise_requests(d);
    return &d->summary;
}

/* The hold after `last`, or with NULL the first, among the requests before `end`. */
static inline const pending_request *next_hold(decision *d, const pending_request *last,
                                               const pending_request *end)
{
    const request_summary *summary = summary_of(d);
    if (last == summary->last_hold)
        return NULL;
    const pending_request *r = last ? last->next : summary->first_hold;
    while (last && r && !is_holding(d, r))
        r = r->next;
    return r && (!end || ranks_before(r, end)) ? r : NULL;
}

static inline bool subset_allows(const decision *d, const state *s)
{
    return bits_has(d->machine->subsets[d->a->subset].allowed, (size_t)s->id);
}

/* ---- routes.c ---- */

/* What can bar a search: subsets and conditions, only conditions, or nothing. If there is no route,
 * the weaker filters find what is to blame. */
typedef enum route_filter { FILTER_ALL, FILTER_CONDITIONS, FILTER_NONE } route_filter;

typedef struct route_query {
    const state *from;
    lode_id request;
    const pending_request *holds_end;
    route_filter filter;
} route_query;

#define NO_ROUTE_LENGTH UINT16_MAX

typedef struct first_step {
    uint16_t next, length;
    bool is_transit, is_twin;
} first_step;

INTERNAL bool finder_create(population *group);
/* Sizes the cache for the population. Without memory it stays as it is. */
INTERNAL void finder_grow(population *group);
INTERNAL void finder_free(population *group);
/* Gives the states crossed, which last until the next search; NULL if there is no route. */
INTERNAL const uint16_t *search_route(decision *d, const route_query *query, size_t *length);
/* The next move of the request: to a twin, or along its route. */
INTERNAL first_step plan_step(decision *d, const route_query *query);
INTERNAL const state *twin_of(const lode_machine *machine, lode_id request_id, const state *from);
/* Tells a hold from other reasons for which there is no route. It calls no function. */
INTERNAL ruling judge_no_route(decision *d, const route_query *query);

#endif
