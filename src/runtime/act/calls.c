/* The host's calls that can run handlers outside a turn: spawning, removing and requesting. */
#include "act.h"

lode_status finish_spawn(lode_world *world, agent *a, const lode_spawn_def *def,
                         lode_agent *spawned, void *context)
{
    if ((def->has_seed && !set_generator(world, a, def->seed)) || !schedule_reserve(world) ||
        !pool_reserve(&world->nodes, 1)) {
        discard_agent(world, a);
        return refuse_memory(world);
    }
    admit_agent(world, a, def->owner);
    if (def->paused && !(a->flags & PAUSED)) {
        flicks clock = clock_of(world, a);
        if (a->flags & OWN_CLOCK)
            restart_clock(world, a);
        a->flags |= PAUSED;
        a->epoch = clock;
    }
    if (spawned)
        *spawned = handle_of(world, a);
    saved_call_state outer = begin_call(world, context);
    defer(world, pool_alloc(&world->nodes), DEFERRED_ENTER, a);
    return end_call(world, outer);
}

lode_status lode_agent_remove(lode_agent handle, bool run_exit, void *context)
{
    agent *a;
    lode_status status = whole_agent_of(handle, "remove", &a);
    if (status != LODE_OK || a->flags & REMOVAL_PENDING)
        return status;
    void *node = pool_alloc(&handle.world->nodes);
    if (!node)
        return refuse_memory(handle.world);
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++)
        layer_at(a, index)->flags |= REMOVAL_PENDING | NEEDS_DECISION;
    wake(handle.world, a);
    saved_call_state outer = begin_call(handle.world, context);
    defer(handle.world, node, DEFERRED_REMOVE, a)->skips_exit = !run_exit;
    return end_call(handle.world, outer);
}

static bool has_most_requests(const agent *a)
{
    size_t count = 0;
    for (const pending_request *r = a->requests; r; r = r->next)
        count++;
    return count >= LODE_MAX_REQUESTS;
}

static NEVER_INLINE lode_status request_anew(lode_world *world, agent *a, lode_id id,
                                             lode_data data, int32_t priority, void *context)
{
    if (a->flags & STOPPED)
        note_stopped(world, a, LODE_BY_REQUEST, id, priority);
    if (a->flags & EXITED)
        return LODE_OK;
    if (world->refuses_deferred)
        return refuse_deferred(world, "request");
    if (machine_of(a)->request_count >= LODE_MAX_REQUESTS / 2 && has_most_requests(a)) {
        agent_label label;
        return set_error(world, LODE_LIMIT, "%s: at most %d requests can be active at once",
                         label_agent(&label, a), LODE_MAX_REQUESTS);
    }
    bool announces = is_observed(world, LODE_EVENT_REQUESTED);
    if (!pool_reserve(&world->nodes, announces ? 2 : 1))
        return refuse_memory(world);

    saved_call_state outer = begin_call(world, context);
    lode_id exit_id = machine_of(a)->requests[id].exit;
    const pending_request *queued = exit_id == LODE_NONE ? NULL : find_request(a, exit_id);
    if (queued && queued->exit_of == id)
        end_request(world, a, link_to_request(a, queued), LODE_CANCELLED);
    replace_data(world, &add_request(world, a, id, priority, NO_JOB)->data, data);
    if (announces) {
        deferred_work *announcement =
            defer(world, pool_alloc(&world->nodes), DEFERRED_REQUESTED, a);
        announcement->id = id;
        announcement->priority = priority;
    }
    return end_call(world, outer);
}

lode_status lode_agent_request(lode_agent handle, lode_id id, lode_data data, int32_t priority,
                               void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (!is_id(id, machine_of(a)->request_count))
        return refuse_id(world, a, LODE_REQUESTS, id);
    if (priority == LODE_DECLARED)
        priority = machine_of(a)->requests[id].priority;

    prefetch_requests(world, a);
    pending_request *r = find_request(a, id);
    if (!r)
        return request_anew(world, a, id, data, priority, context);
    bool was_exit = r->exit_of != NO_JOB;
    if (priority > r->priority || was_exit)
        promote_request(world, a, r, priority);
    if (priority == r->priority)
        replace_data(world, &r->data, data);
    renew_request(world, a, r);
    /* A job that was only another's exit until now may have an exit of its own still queued. */
    const pending_request *own =
        was_exit ? find_request(a, machine_of(a)->requests[id].exit) : NULL;
    return own && own->exit_of == id ? lode_agent_cancel(handle, own->id, context) : LODE_OK;
}

lode_status lode_agent_cancel(lode_agent handle, lode_id id, void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (!is_id(id, (lode_id)machine_of(a)->names[LODE_REQUESTS].names.count))
        return refuse_id(handle.world, a, LODE_REQUESTS, id);
    const pending_request *r = find_request(a, id);
    if (!r)
        return LODE_OK;
    saved_call_state outer = begin_call(handle.world, context);
    end_request(handle.world, a, link_to_request(a, r), LODE_CANCELLED);
    return end_call(handle.world, outer);
}
