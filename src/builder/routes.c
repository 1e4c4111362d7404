/* What routes are made of: the requests, and the edges between leaves. */
#include "assembly.h"

#include <stdlib.h>

/* ---- Requests and their exits ---- */

static site request_site(const assembly *work, lode_id id, const lode_place *place,
                         const char *field)
{
    return site_of(place, "request", name_of(work->machine, LODE_REQUESTS, id), field);
}

static void fill_request(assembly *work, lode_id id)
{
    const draft_request *draft = &work->builder->requests.items[id];
    const lode_request_def *def = &draft->def;
    site at = request_site(work, id, draft->place, NULL);
    request *made = &work->requests[id];
    made->tag = assembly_fixed_tag(work, at, def->name);
    made->kind = def->kind;
    made->priority = def->priority;
    made->interrupt = def->interrupt;
    made->resume = def->kind == LODE_STATE && def->resume;
    made->duration = def->kind == LODE_JOB && def->duration > 0 ? def->duration : 1;
    made->exit = LODE_NONE;
    made->place = assembly_place(work, draft->place);
    if (def->kind == LODE_SWITCH)
        made->timeout = assemble_time(work, at, "timeout", def->timeout, NULL, NULL);
    work->machine->timed |= made->timeout > 0;

    if ((unsigned)def->kind > LODE_STATE)
        problem_invalid(work->builder, at, "there is no kind %d", (int)def->kind);
    if (def->priority == LODE_DECLARED)
        problem_invalid(work->builder, at, "the priority must be above %ld", (long)LODE_DECLARED);
    if (def->amends && lode_machine_find(work->machine, LODE_TAGS, def->name) == LODE_NONE)
        problem_unknown(work->builder, site_of(draft->place, NULL, NULL, "requests"),
                        WANTED_REQUEST, def->name);
}

/* The tag of that name; failing that, a hidden one for the state of that name. */
static lode_id tag_for_exit(assembly *work, site at, const char *name)
{
    lode_id tag = assembly_fixed_tag(work, at, name);
    lode_id target = lode_machine_find(work->machine, LODE_STATES, name);
    if (tag != LODE_NONE || target == LODE_NONE)
        return tag;
    return work->hidden_tags[target] = work->machine->tag_count + work->hidden_tag_count++;
}

static void resolve_exit(assembly *work, lode_id id)
{
    const draft_request *draft = &work->builder->requests.items[id];
    const char *name = draft->def.exit;
    request *job = &work->requests[id];
    if (job->kind != LODE_JOB || !name)
        return;
    site at = request_site(work, id, draft->exit_place, "exit");
    job->exit = lode_machine_find(work->machine, LODE_REQUESTS, name);
    if (job->exit != LODE_NONE)
        return;
    lode_id tag = tag_for_exit(work, at, name);
    if (tag == LODE_NONE) {
        if (lode_machine_find(work->machine, LODE_TAGS, name) == LODE_NONE)
            problem_unknown(work->builder, at, WANTED_EXIT, name);
        else
            problem_naming(work->builder, at, "no state has the tag ", name, "");
        return;
    }
    job->exit = names_intern(&work->machine->names[LODE_REQUESTS], work->storage, name);
    if (job->exit == LODE_NONE)
        return;
    request *made = &work->requests[job->exit];
    made->tag = tag;
    made->kind = LODE_SWITCH;
    made->priority = job->priority;
    made->interrupt = job->interrupt;
    made->duration = 1;
    made->exit = LODE_NONE;
    made->place = assembly_place(work, draft->exit_place);
}

/* ---- Twins ---- */

static lode_id resolve_twin(assembly *work, site at, const char *name)
{
    lode_id id = assembly_state(work, at, name);
    if (id == LODE_NONE || is_leaf(&work->states[id]))
        return id;
    problem_naming(work->builder, at, "", name, " holds states, so it cannot be a twin");
    return LODE_NONE;
}

static void add_twins(assembly *work, const listing *pairs, lode_id *twins)
{
    site at = request_site(work, pairs->owner, pairs->place, "twins");
    request *owner = &work->requests[pairs->owner];
    for (size_t i = 0; i + 1 < pairs->count; i += 2) {
        lode_id *pair = twins + (size_t)owner->twin_count * 2;
        pair[0] = resolve_twin(work, at, pairs->names[i]);
        pair[1] = resolve_twin(work, at, pairs->names[i + 1]);
        owner->twin_count += pair[0] != LODE_NONE && pair[1] != LODE_NONE;
    }
    if (pairs->count % 2 != 0)
        problem_naming(work->builder, at, "", pairs->names[pairs->count - 1], " has no twin");
}

/* Where a state is in several pairs, the first counts. */
static void settle_twins(assembly *work, request *owner, lode_id *twins)
{
    size_t kept = 0;
    work->mark++;
    for (size_t i = 0; i < owner->twin_count; i++) {
        if (work->marks[twins[i * 2]] == work->mark)
            continue;
        work->marks[twins[i * 2]] = work->mark;
        memmove(twins + kept++ * 2, twins + i * 2, 2 * sizeof *twins);
    }
    qsort(twins, kept, 2 * sizeof *twins, compare_lode_ids);
    owner->twins = twins;
    owner->twin_count = (uint32_t)kept;
}

static bool assemble_twins(assembly *work)
{
    size_t count = work->builder->requests.count;
    const listing *listings = work->builder->listings.items;
    size_t *sizes = ARENA_NEW(&work->scratch, size_t, count);
    lode_id **twins = ARENA_NEW(&work->scratch, lode_id *, count);
    if (!sizes || !twins)
        return false;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_TWINS)
            sizes[listings[i].owner] += listings[i].count;
    for (size_t id = 0; id < count; id++) {
        twins[id] = ARENA_NEW(work->storage, lode_id, sizes[id]);
        if (!twins[id])
            return false;
    }
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_TWINS)
            add_twins(work, &listings[i], twins[listings[i].owner]);
    for (size_t id = 0; id < count; id++)
        settle_twins(work, &work->requests[id], twins[id]);
    return true;
}

bool assemble_requests(assembly *work)
{
    lode_machine *machine = work->machine;
    size_t room = (size_t)machine->request_count;
    for (lode_id id = 0; id < machine->request_count; id++)
        room += work->builder->requests.items[id].def.exit != NULL;
    machine->requests = work->requests = ARENA_NEW(work->storage, request, room);
    work->hidden_tags = ARENA_NEW(&work->scratch, lode_id, (size_t)machine->state_count);
    if (!work->requests || !work->hidden_tags)
        return false;
    for (lode_id id = 0; id < machine->state_count; id++)
        work->hidden_tags[id] = LODE_NONE;
    for (lode_id id = 0; id < machine->request_count; id++) {
        fill_request(work, id);
        resolve_exit(work, id);
    }
    return assemble_twins(work);
}

/* ---- Edges, from `to`, `transit`, `from` and `from_tagged` ---- */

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
