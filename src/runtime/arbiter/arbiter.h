/* The arbiter and the routes that it asks for. They decide, and apply nothing. */
#ifndef LODE_ARBITER_H
#define LODE_ARBITER_H

#include "../changes.h"
#include "../clock.h"
#include "../handlers.h"
#include "../layers.h"
#include "../moves.h"
#include "../requests.h"
#include "../timeline.h"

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
    uint8_t *answers;               /* of the `when` functions */
    lode_id assumed;                /* a request that counts as active, or LODE_NONE */
    bool may_ask;                   /* else a function that has not answered counts as true */
    bool records;                   /* each ruling is kept with its request or change */
    bool assumed_true;              /* such a function was met */
    bool invalidated;               /* that function altered the agent: start again */
    flicks next_time;               /* when a candidate that waits may be ready */
    /* In a rest with exact timing, the `fired_in` of the record's notes. Otherwise NULL. */
    uint64_t *fired_in;
    request_summary summary;
} decision;

/* ---- arbiter.c ---- */

INTERNAL decision begin_decision(lode_world *world, agent *a);
/* Rules on the next candidate in rank order. False after the last. */
INTERNAL bool next_candidate(decision *d, candidate *c);
/* Step 4 of the tick. True if the agent moved. */
INTERNAL bool decide_and_move(lode_world *world, agent *a);
/* The same in the world's `turn`, which keeps a log of its moves. */
INTERNAL bool decide_in_turn(lode_world *world, agent *a);
/* Its first half, which leaves the move to make in the world's `move`. True if there is one. */
INTERNAL bool decide(lode_world *world, agent *a);
INTERNAL void forget_answers(agent *a);
/* Sets the decision's `blocker`, if a request blocks a change of that rank. */
INTERNAL void find_blocker(decision *d, int64_t rank);
/* Blocking, holds, the subset and conditions: what binds a change or a rule, short of `when`. */
INTERNAL ruling judge_unguarded(decision *d, const candidate *c);
INTERNAL ruling judge_guards_of_target(decision *d, const candidate *c);
/* When the rule's state was entered. */
INTERNAL flicks rule_entered(const decision *d, const rule *r);

/* ---- on_tables.c ---- */

/* The change that an item with a `to` asks for, before its priority is raised. */
INTERNAL pending_change change_for_item(const on_item *item, lode_id holder,
                                        const pending_message *message);
/* If the table does not take the message, `judged` says why. */
INTERNAL bool table_takes(lode_world *world, agent *a, const on_item *item, lode_id holder,
                          const pending_message *message, candidate *judged);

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

/* What can bar a search. It filters less only to find what is to blame if there is no route. */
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

/* ---- why/explain.c ---- */

/* What cuts the route, without the verdict's own words. */
INTERNAL void explain_no_route(decision *d, const route_query *query, ruling why, text *out);
INTERNAL void add_seconds(text *out, flicks time);

#endif
