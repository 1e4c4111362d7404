/* The fewest moves to a tag: a search, a cache of its first steps, and twins. */
#include "decide.h"

enum { FEWEST_CACHED = 64, MOST_CACHED = 1 << 15 };

/* Everything that a route depends on, unless it passes a `when`. */
typedef struct route_key {
    uint64_t holds, conditions; /* of route_bit */
    lode_id request;            /* plus 1, so that a zeroed entry matches nothing */
    uint16_t from, subset;
} route_key;

typedef struct cached_step {
    route_key key;
    first_step step;
} cached_step;

typedef struct route_finder {
    uint64_t searches;
    uint64_t *seen_in; /* the last search that reached each state */
    uint16_t *came_from, *queue;
    bool met_when; /* the last search depended on one */
    cached_step *cache;
    size_t cache_size;
} route_finder;

static bool resize_cache(population *group, size_t size)
{
    const lode_allocator *allocator = &group->storage.allocator;
    cached_step *cache = (cached_step *)allocate_zeroed(allocator, size * sizeof *cache);
    if (!cache)
        return false;
    finder_free(group);
    group->finder->cache = cache;
    group->finder->cache_size = size;
    return true;
}

bool finder_create(population *group)
{
    if (group->machine->request_count == 0)
        return true;
    size_t count = (size_t)group->machine->state_count;
    route_finder *finder = group->finder = ARENA_NEW(&group->storage, route_finder, 1);
    if (!finder)
        return false;
    finder->seen_in = ARENA_NEW(&group->storage, uint64_t, count);
    finder->came_from = ARENA_NEW(&group->storage, uint16_t, count);
    finder->queue = ARENA_NEW(&group->storage, uint16_t, count);
    return !group->storage.failed && resize_cache(group, FEWEST_CACHED);
}

void finder_grow(population *group)
{
    if (!group->finder)
        return;
    size_t size = group->finder->cache_size;
    while (size < 2 * group->members && size < MOST_CACHED)
        size *= 2;
    if (size > group->finder->cache_size)
        (void)resize_cache(group, size);
}

void finder_free(population *group)
{
    if (group->finder)
        deallocate(&group->storage.allocator, group->finder->cache,
                   group->finder->cache_size * sizeof(cached_step));
}

static bool has_when(const decision *d, const state *leaf)
{
    for (unsigned depth = 0; depth <= leaf->depth; depth++)
        if (guard_exists(&level_of(d->a, leaf, depth)->when))
            return true;
    return false;
}

static bool may_cross(decision *d, const route_query *query, const state *from, const state *to,
                      bool has_holds)
{
    bool is_forbidden = !subset_allows(d, to) && subset_allows(d, from);
    if (query->filter == FILTER_ALL &&
        (is_forbidden || (has_holds && broken_hold(d, to, query->holds_end))))
        return false;
    if (!to->gated || query->filter == FILTER_NONE)
        return true;
    unsigned kept = kept_levels(from, to);
    d->a->population->finder->met_when |= has_when(d, to);
    return !unmet_condition(d, to, kept) && !false_when(d, to, kept);
}

/* Breadth first and earliest edge first, so the first end found is the one that the ties give. */
static const state *search_end(decision *d, const route_query *query)
{
    route_finder *finder = d->a->population->finder;
    const state *states = d->machine->states;
    uint64_t search = ++finder->searches;
    bool has_holds = next_hold(d, NULL, query->holds_end) != NULL;
    size_t queued = 1;
    finder->queue[0] = (uint16_t)query->from->id;
    finder->seen_in[query->from->id] = search;
    for (size_t next = 0; next < queued; next++) {
        const state *from = &states[finder->queue[next]];
        for (uint32_t i = 0; i < from->edge_count; i++) {
            uint16_t id = from->edges[i].to;
            const state *to = &states[id];
            if (finder->seen_in[id] == search || !may_cross(d, query, from, to, has_holds))
                continue;
            finder->seen_in[id] = search;
            finder->came_from[id] = (uint16_t)from->id;
            finder->queue[queued++] = id;
            if (serves(d->machine, to, query->request) &&
                (query->filter != FILTER_ALL || subset_allows(d, to)))
                return to;
        }
    }
    return NULL;
}

/* The route is written over the end of the queue. */
static const uint16_t *trace_route(const decision *d, const route_query *query, const state *end,
                                   size_t *length)
{
    const route_finder *finder = d->a->population->finder;
    uint16_t *route = finder->queue + d->machine->state_count;
    *length = 0;
    for (lode_id id = end->id; id != query->from->id; id = finder->came_from[id], ++*length)
        *--route = (uint16_t)id;
    return route;
}

/* Asks the functions on the way. False if one says no, or has searched over this route. */
static bool confirm_route(decision *d, const state *from, const uint16_t *route, size_t length)
{
    const route_finder *finder = d->a->population->finder;
    uint64_t search = finder->searches;
    for (size_t i = 0; i < length; i++) {
        const state *to = &d->machine->states[route[i]];
        if (false_when(d, to, kept_levels(from, to)) || finder->searches != search)
            return false;
        from = to;
    }
    return true;
}

/* The search takes every function for true, so that only those on the best route are called. */
const uint16_t *search_route(decision *d, const route_query *query, size_t *length)
{
    route_finder *finder = d->a->population->finder;
    bool may_ask = d->may_ask;
    bool has_assumed = d->has_assumed;
    finder->met_when = false;
    while (!d->invalidated) {
        d->may_ask = false;
        const state *end = search_end(d, query);
        d->may_ask = may_ask;
        /* Where functions count as false, one that the search met may have cut the route. */
        d->has_assumed = has_assumed || (d->has_assumed && !d->assumes_true);
        if (!end)
            break;
        const uint16_t *route = trace_route(d, query, end, length);
        if (query->filter != FILTER_ALL || !finder->met_when)
            return route;
        bool is_open = confirm_route(d, query->from, route, *length);
        finder->met_when = true;
        if (is_open)
            return route;
    }
    return NULL;
}

static NEVER_INLINE first_step search_step(decision *d, const route_query *query)
{
    first_step step = {0, NO_ROUTE_LENGTH, false, false};
    size_t length = 0;
    const uint16_t *route = search_route(d, query, &length);
    if (!route)
        return step;
    const edge *taken = query->from->edges;
    while (taken->to != route[0])
        taken++;
    step.next = route[0];
    step.length = (uint16_t)length;
    step.is_transit = taken->kind == LODE_EDGE_TRANSIT;
    return step;
}

/* False if a request that shapes the route has no bit. */
static bool make_key(decision *d, const route_query *query, route_key *key)
{
    memset(key, 0, sizeof *key);
    key->request = query->request + 1;
    key->from = (uint16_t)query->from->id;
    key->subset = d->a->subset;
    key->conditions = summary_of(d)->conditions;
    for (const pending_request *r = next_hold(d, NULL, query->holds_end); r;
         r = next_hold(d, r, query->holds_end)) {
        if (!d->machine->requests[r->id].route_bit)
            return false;
        key->holds |= d->machine->requests[r->id].route_bit;
    }
    return summary_of(d)->has_key && d->assumed == LODE_NONE;
}

static cached_step *cache_entry(const route_finder *finder, const route_key *key)
{
    const uint64_t spread = 0x9e3779b97f4a7c15U;
    uint64_t hash = (uint64_t)key->request << 32 | (uint64_t)key->from << 16 | key->subset;
    hash = (hash * spread ^ key->holds) * spread;
    hash = (hash ^ hash >> 29 ^ key->conditions) * spread;
    return &finder->cache[(hash >> 40) & (finder->cache_size - 1)];
}

static first_step route_step(decision *d, const route_query *query)
{
    route_finder *finder = d->a->population->finder;
    route_key key;
    if (!make_key(d, query, &key))
        return search_step(d, query);
    const cached_step *known = cache_entry(finder, &key);
    if (memcmp(&known->key, &key, sizeof key) == 0)
        return known->step;
    cached_step found = {key, search_step(d, query)};
    if (!finder->met_when && !d->invalidated)
        *cache_entry(finder, &key) = found;
    return found.step;
}

const state *twin_of(const lode_machine *machine, lode_id request_id, const state *from)
{
    const request *declared = &machine->requests[request_id];
    const lode_id *pair = search_ids(declared->twins, declared->twin_count, 2, from->id);
    return pair ? &machine->states[pair[1]] : NULL;
}

static bool twin_is_nearer(decision *d, const route_query *query, const state *twin,
                           unsigned length)
{
    unsigned kept = kept_levels(query->from, twin);
    if (judge_entry(d, twin, kept, query->holds_end).verdict != LODE_MOVES)
        return false;
    route_query onward = *query;
    onward.from = twin;
    return (serves(d->machine, twin, query->request) || route_step(d, &onward).length < length) &&
           !false_when(d, twin, kept);
}

NEVER_INLINE first_step plan_step(decision *d, const route_query *query)
{
    first_step step = route_step(d, query);
    const state *twin = twin_of(d->machine, query->request, query->from);
    if (twin && !d->invalidated && twin_is_nearer(d, query, twin, step.length)) {
        first_step across = {(uint16_t)twin->id, 1, false, true};
        return across;
    }
    return step;
}

NEVER_INLINE ruling judge_no_route(decision *d, const route_query *query)
{
    decision quiet = *d;
    quiet.may_ask = false;
    route_query freer = *query;
    ruling why = ruled(LODE_NO_ROUTE, NO_OBSTACLE, 0);
    /* The hold to blame is the last one without which, and those after it, there is a route. */
    for (const pending_request *r = next_hold(d, NULL, query->holds_end); r;
         r = next_hold(d, r, query->holds_end)) {
        freer.holds_end = r;
        if (plan_step(&quiet, &freer).length == NO_ROUTE_LENGTH)
            break;
        why = ruled(LODE_HELD, OTHER_REQUEST, r->id);
    }
    return why;
}
