/* lode_agent_route: the whole way that a request would take. */
#include "why.h"

typedef ARRAY(lode_id) id_list;

/* Adds the route's states as far as the first that has a twin, where the plan is made anew. */
static bool add_stretch(decision *d, route_query *query, id_list *crossed)
{
    size_t length = 0;
    const uint16_t *route = search_route(d, query, &length);
    for (size_t i = 0; route && i < length; i++) {
        if (!ARRAY_PUSH(&d->world->allocator, *crossed, route[i]))
            return false;
        query->from = &d->machine->states[route[i]];
        if (serves(d->machine, query->from, query->request) ||
            twin_of(d->machine, query->request, query->from))
            break;
    }
    return true;
}

/* False if out of memory. */
static bool plan_route(decision *d, lode_id id, id_list *crossed, text *obstacle_words)
{
    const pending_request *active = find_request(d->a, id);
    int32_t priority = d->machine->requests[id].priority;
    if (active && active->priority > priority)
        priority = active->priority;
    route_query query = {d->leaf, id, holds_end(d, priority), FILTER_ALL};
    while (!serves(d->machine, query.from, id) && !d->invalidated) {
        first_step step = plan_step(d, &query);
        if (d->invalidated)
            break;
        if (step.length == NO_ROUTE_LENGTH) {
            explain_no_route(d, &query, judge_no_route(d, &query), obstacle_words);
            return !obstacle_words->failed;
        }
        if (step.is_twin)
            query.from = &d->machine->states[step.next];
        if (step.is_twin ? !ARRAY_PUSH(&d->world->allocator, *crossed, step.next)
                         : !add_stretch(d, &query, crossed))
            return false;
    }
    return true;
}

static void fill_route(lode_world *world, agent *a, lode_id id, lode_route *route)
{
    arena *storage = result_arena(route);
    /* Its own answers, so that those of the last decision stay for `why`. */
    uint8_t *answers = ARENA_NEW(storage, uint8_t, (size_t)machine_of(a)->function_count);
    uint16_t had_answers = a->flags & ANSWERED;
    id_list crossed = ZEROED;
    text obstacle_words = text_make(&world->allocator);
    for (bool is_invalidated = true; is_invalidated && !storage->failed;) {
        decision d = begin_decision(world, a);
        d.answers = answers;
        d.assumed = id;
        d.may_ask = true;
        crossed.count = 0;
        storage->failed = !plan_route(&d, id, &crossed, &obstacle_words);
        is_invalidated = d.invalidated;
    }
    a->flags = (uint16_t)((a->flags & ~ANSWERED) | had_answers);

    route->exists = obstacle_words.bytes.count == 0;
    lode_id *states = ARENA_NEW(storage, lode_id, crossed.count);
    if (states && crossed.count > 0)
        memcpy(states, crossed.items, crossed.count * sizeof *states);
    route->states = states;
    route->count = crossed.count;
    route->obstacle = route->exists ? NULL : text_keep(&obstacle_words, storage);
    text_free(&obstacle_words);
    ARRAY_FREE(&world->allocator, crossed);
}

lode_status lode_agent_route(lode_agent handle, lode_id id, const lode_route **result,
                             void *context)
{
    *result = NULL;
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (!is_id(id, machine_of(a)->request_count))
        return refuse_id(world, a, LODE_REQUESTS, id);
    for (const frame *f = world->running; f; f = f->outer)
        if (f->call.hook == LODE_WHEN)
            return set_error(world, LODE_BUSY, "cannot plan a route from inside a `when` function");
    lode_route *route = (lode_route *)result_create(&world->allocator, sizeof *route);
    if (!route)
        return refuse_memory(world);

    saved_call_state outer = begin_call(world, context);
    fill_route(world, a, id, route);
    lode_status handlers = end_call(world, outer);
    lode_status status = return_result(world, route, (void *)result);
    return status != LODE_OK ? status : handlers;
}
