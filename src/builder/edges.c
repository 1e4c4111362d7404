/* Expands `to`, `transit`, `from` and `from_tagged` into each leaf's edges, earliest first. */
#include "assembly.h"

#include <stdlib.h>

/* The edges that one name or one `from_tagged` list stands for. All lead to the same leaf. */
typedef struct edge_fan {
    edge made;
    const subset_term *sources; /* a leaf must match them all */
    size_t source_count;
    const listing *origin;
    uint64_t rank;
    size_t sequence;
} edge_fan;

typedef struct edge_plan {
    edge_fan *fans;
    size_t fan_count;
    subset_term *next_term;
    size_t *ends; /* for each state, where its next edge goes */
    edge *edges;
} edge_plan;

STATIC_ASSERT(LISTED_FROM_TAGGED - LISTED_TO == LODE_EDGE_FROM_TAGGED - LODE_EDGE_TO,
              "the listings of edges are in the order of lode_edge_kind");
STATIC_ASSERT(LODE_MAX_STATES <= UINT16_MAX, "an edge holds its target in 16 bits");

static lode_edge_kind edge_kind_of(const listing *names)
{
    return (lode_edge_kind)(LODE_EDGE_TO + (names->role - LISTED_TO));
}

static site edge_site(const assembly *work, const listing *names)
{
    return assembly_site(work, names->owner, names->place,
                         lode_edge_kind_name(edge_kind_of(names)));
}

/* A leaf's own `to`, its transit, its ancestors' `to` from the inside out, then what the other
 * states declare, in their order. */
static uint64_t edge_rank(const assembly *work, const listing *names)
{
    const state *owner = &work->states[names->owner];
    if (names->role == LISTED_TRANSIT)
        return 1;
    if (names->role == LISTED_TO)
        return is_leaf(owner) ? 0 : 1U + LODE_MAX_NESTING - owner->depth;
    return 2 + LODE_MAX_NESTING + 2 * (uint64_t)owner->id + (names->role == LISTED_FROM_TAGGED);
}

/* The fan's sources are the `count` terms at `next_term`. */
static void add_edge_fan(assembly *work, edge_plan *plan, const listing *names, lode_id target,
                         size_t count)
{
    bool last_first = work->builder->machine.last_edge_first;
    edge_fan *fan = &plan->fans[plan->fan_count++];
    fan->made.to = (uint16_t)work->states[target].start_leaf;
    fan->made.kind = (uint8_t)edge_kind_of(names);
    fan->made.tag = names->role == LISTED_FROM_TAGGED ? plan->next_term->id : LODE_NONE;
    fan->sources = plan->next_term;
    fan->source_count = count;
    fan->origin = names;
    fan->rank = last_first ? 0 : edge_rank(work, names);
    fan->sequence = last_first ? SIZE_MAX - plan->fan_count : plan->fan_count;
    plan->next_term += count;
}

static void plan_one_edge(assembly *work, edge_plan *plan, const listing *names, lode_id source,
                          lode_id target)
{
    if (source == LODE_NONE || target == LODE_NONE)
        return;
    plan->next_term->is_tag = false;
    plan->next_term->id = source;
    add_edge_fan(work, plan, names, target, 1);
}

static void plan_tagged_edges(assembly *work, edge_plan *plan, const listing *names)
{
    bool known = true;
    for (size_t i = 0; i < names->count; i++) {
        subset_term term = {true, lode_machine_find(work->machine, LODE_TAGS, names->names[i])};
        plan->next_term[i] = term;
        if (term.id == LODE_NONE) {
            problem_unknown(work->builder, edge_site(work, names), WANTED_TAG, names->names[i]);
            known = false;
        } else if (assembly_fixed_tag(work, edge_site(work, names), names->names[i]) == LODE_NONE) {
            known = false;
        }
    }
    if (known)
        add_edge_fan(work, plan, names, names->owner, names->count);
}

static void plan_edges(assembly *work, edge_plan *plan, const listing *names)
{
    lode_id owner = names->owner;
    if (names->role == LISTED_FROM_TAGGED) {
        plan_tagged_edges(work, plan, names);
    } else if (names->role == LISTED_TRANSIT) {
        /* Only the last transit given counts. */
        if (strcmp(names->names[0], work->builder->states.items[owner].transit.name) == 0)
            plan_one_edge(work, plan, names, owner, work->states[owner].transit);
    } else {
        for (size_t i = 0; i < names->count; i++) {
            lode_id other = assembly_state(work, edge_site(work, names), names->names[i]);
            bool leaves = names->role == LISTED_TO;
            plan_one_edge(work, plan, names, leaves ? owner : other, leaves ? other : owner);
        }
    }
}

static int compare_edge_fans(const void *a, const void *b)
{
    const edge_fan *left = (const edge_fan *)a, *right = (const edge_fan *)b;
    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return (left->sequence > right->sequence) - (left->sequence < right->sequence);
}

/* Returns how many edges the fan has. They are written once the plan has room for them. */
static size_t spread_edge_fan(const assembly *work, edge_plan *plan, const edge_fan *fan)
{
    size_t count = 0;
    const state *declarer = &work->states[fan->origin->owner];
    leaf_span span = terms_candidates(work, fan->sources, fan->source_count);
    for (size_t i = 0; i < span.count; i++) {
        lode_id source = span.leaves[i];
        if (fan->made.kind == LODE_EDGE_FROM_TAGGED && encloses(declarer, &work->states[source]))
            continue;
        if (fan->source_count > 1 &&
            !terms_match(work->machine, fan->sources, fan->source_count, &work->states[source]))
            continue;
        if (plan->edges)
            plan->edges[plan->ends[source]] = fan->made;
        plan->ends[source]++;
        count++;
    }
    return count;
}

/* Counts before anything is allocated, so that too many edges cost no memory. */
static bool make_room_for_edges(assembly *work, edge_plan *plan)
{
    size_t total = 0;
    for (const edge_fan *fan = plan->fans; fan < plan->fans + plan->fan_count; fan++) {
        site at = edge_site(work, fan->origin);
        uint64_t candidates = terms_candidates(work, fan->sources, fan->source_count).count;
        if (fan->source_count > 1 && !assembly_inherit(work, at, candidates * fan->source_count))
            return false;
        total += spread_edge_fan(work, plan, fan);
        if (total > LODE_MAX_EDGES) {
            problem_limit(work->builder, at, LODE_MAX_EDGES, "edges");
            return false;
        }
    }
    for (size_t id = 0, first = 0; id < (size_t)work->machine->state_count; id++) {
        size_t count = plan->ends[id];
        plan->ends[id] = first;
        first += count;
    }
    plan->edges = ARENA_NEW(work->storage, edge, total);
    return plan->edges != NULL;
}

static void keep_earliest_edges(assembly *work, state *s, edge *edges, size_t count)
{
    work->mark++;
    for (size_t i = 0; i < count; i++) {
        if (work->marks[edges[i].to] != work->mark)
            edges[s->edge_count++] = edges[i];
        work->marks[edges[i].to] = work->mark;
    }
    s->edges = edges;
    work->machine->edge_count += s->edge_count;
}

static bool lists_edges(const listing *names)
{
    return names->role >= LISTED_TO && names->role <= LISTED_FROM_TAGGED;
}

bool assemble_edges(assembly *work)
{
    const listing *listings = work->builder->listings.items;
    size_t name_count = 0;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        name_count += lists_edges(&listings[i]) ? listings[i].count : 0;
    edge_plan plan = ZEROED;
    plan.fans = ARENA_NEW(&work->scratch, edge_fan, name_count);
    plan.next_term = ARENA_NEW(&work->scratch, subset_term, name_count);
    plan.ends = ARENA_NEW(&work->scratch, size_t, (size_t)work->machine->state_count);
    if (work->scratch.failed)
        return false;

    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (lists_edges(&listings[i]))
            plan_edges(work, &plan, &listings[i]);
    if (!make_room_for_edges(work, &plan))
        return false;
    qsort(plan.fans, plan.fan_count, sizeof *plan.fans, compare_edge_fans);
    for (size_t i = 0; i < plan.fan_count; i++)
        spread_edge_fan(work, &plan, &plan.fans[i]);
    for (size_t id = 0, first = 0; id < (size_t)work->machine->state_count; id++) {
        keep_earliest_edges(work, &work->states[id], plan.edges + first, plan.ends[id] - first);
        first = plan.ends[id];
    }
    return true;
}
