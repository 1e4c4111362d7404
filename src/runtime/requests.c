/* An agent's requests, from the call to the ending. */
#include "runtime.h"

void classify_request(const lode_machine *machine, pending_request *r)
{
    const request *declared = &machine->requests[r->id];
    bool is_declared = r->id < machine->request_count;
    r->kind = (uint8_t)(r->exit_of == NO_JOB ? declared->kind : LODE_SWITCH);
    r->interrupt = (is_declared ? declared : &machine->requests[r->exit_of])->interrupt;
}

void insert_request(agent *a, pending_request *r)
{
    pending_request **link = &a->requests;
    while (*link && ((*link)->priority > r->priority ||
                     ((*link)->priority == r->priority && (*link)->arrival < r->arrival)))
        link = &(*link)->next;
    r->next = *link;
    *link = r;
}

static pending_request **request_link(agent *a, lode_id id)
{
    pending_request **link = &a->requests;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

void renew_request(const lode_world *world, const agent *a, pending_request *r)
{
    r->called = true;
    r->limit = 0;
    if (r->kind == LODE_SWITCH) {
        flicks timeout = machine_of(a)->requests[r->id].timeout;
        r->limit = timeout > 0 ? clock_of(world, a) + timeout : LODE_NEVER;
    }
}

void init_request(lode_world *world, agent *a, pending_request *r, lode_id id, int32_t priority,
                  lode_id exit_of)
{
    memset(r, 0, sizeof *r);
    r->id = id;
    r->priority = priority;
    r->arrival = ++world->serial;
    r->exit_of = (uint16_t)exit_of;
    r->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    classify_request(machine_of(a), r);
    renew_request(world, a, r);
    insert_request(a, r);
}

/* There must be a spare node. */
static pending_request *add_request(lode_world *world, agent *a, lode_id id, int32_t priority,
                                    lode_id exit_of)
{
    pending_request *r = (pending_request *)pool_take(&world->nodes);
    init_request(world, a, r, id, priority, exit_of);
    mark_dirty(world, a);
    return r;
}

static NEVER_INLINE lode_status request_anew(lode_world *world, agent *a, lode_id id,
                                             lode_data data, int32_t priority, void *context)
{
    if (a->flags & GONE)
        return LODE_OK;
    bool announces = is_observed(world, LODE_EVENT_REQUESTED);
    if (!pool_reserve(&world->nodes, announces ? 2 : 1))
        return refuse_memory(world);

    outer_call outer = begin_call(world, context);
    pending_request **queued_exit = request_link(a, machine_of(a)->requests[id].exit);
    if (*queued_exit && (*queued_exit)->exit_of == id)
        end_request(world, a, queued_exit, LODE_CANCELLED);
    replace_data(world, &add_request(world, a, id, priority, NO_JOB)->data, data);
    if (announces) {
        deferred_work *announcement = defer(world, pool_take(&world->nodes), DEFERRED_REQUESTED, a);
        announcement->request = id;
        announcement->priority = priority;
    }
    return end_call(world, outer);
}

/* The call raises the request's priority, or makes a queued exit an ordinary request. */
static NEVER_INLINE void promote_request(lode_world *world, agent *a, pending_request *r,
                                         int32_t priority)
{
    *request_link(a, r->id) = r->next;
    r->exit_of = NO_JOB;
    if (priority > r->priority)
        r->priority = priority;
    classify_request(machine_of(a), r);
    insert_request(a, r);
    mark_dirty(world, a);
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
    wake(world, a);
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
    pending_request **link = request_link(a, id);
    if (!*link)
        return LODE_OK;
    outer_call outer = begin_call(handle.world, context);
    end_request(handle.world, a, link, LODE_CANCELLED);
    return end_call(handle.world, outer);
}

/* The request's node becomes the errand, so ending needs no memory. */
NEVER_INLINE void end_request(lode_world *world, agent *a, pending_request **link,
                              lode_ending ending)
{
    pending_request ended = **link;
    deferred_work *telling = defer(world, *link, DEFERRED_ENDED, a);
    *link = ended.next;
    bool is_reached = serves(machine_of(a), leaf_of(a), ended.id);
    telling->request = ended.id;
    telling->priority = ended.priority;
    telling->data = ended.data;
    telling->ending = ending;
    telling->queues_exit = ended.kind == LODE_JOB && is_reached;
    if (ending == LODE_EXPIRED)
        note_lost(world, a, LODE_BY_REQUEST, ended.id, ended.priority,
                  is_reached ? ruled(LODE_REACHED, NO_OBSTACLE, 0) : ended.last);
    mark_dirty(world, a);
}

void emit_requested(lode_world *world, agent *a, lode_id id, int32_t priority)
{
    lode_event event = event_of(LODE_EVENT_REQUESTED);
    event.name = id;
    event.priority = priority;
    emit_event(world, a, &event);
}

/* A move or a handler may have come since the job ended, so the exit may have lost its point. */
static const pending_request *queue_exit(lode_world *world, const deferred_work *job)
{
    agent *a = job->a;
    const lode_machine *machine = machine_of(a);
    lode_id id = machine->requests[job->request].exit;
    if (id == LODE_NONE || a->flags & LEAVING || !serves(machine, leaf_of(a), job->request) ||
        find_request(a, job->request) || find_request(a, id))
        return NULL;
    int32_t priority = id < machine->request_count ? machine->requests[id].priority : job->priority;
    return add_request(world, a, id, priority, job->request);
}

void report_ending(lode_world *world, const deferred_work *ended)
{
    agent *a = ended->a;
    const pending_request *queued = ended->queues_exit ? queue_exit(world, ended) : NULL;
    lode_id exit_id = queued ? queued->id : LODE_NONE;
    int32_t exit_priority = queued ? queued->priority : 0;

    if (machine_of(a)->ended.fn) {
        frame f;
        prepare_frame(&f, world, a, LODE_ENDED, LODE_NONE);
        f.call.name = ended->request;
        f.call.ending = ended->ending;
        f.call.data = ended->data;
        invoke(world, &f, &machine_of(a)->ended);
    }
    release_data(world, ended->data);
    if (!world->observed)
        return;
    lode_event event = event_of(LODE_EVENT_ENDED);
    event.name = ended->request;
    event.priority = ended->priority;
    event.ending = ended->ending;
    emit_event(world, a, &event);
    if (exit_id != LODE_NONE)
        emit_requested(world, a, exit_id, exit_priority);
}

/* Counts a tick without a call. */
static bool expires_uncalled(const lode_world *world, const agent *a, pending_request *r)
{
    if (r->kind == LODE_JOB)
        return ++r->limit >= machine_of(a)->requests[r->id].duration;
    return r->kind == LODE_ACTION || (r->kind == LODE_SWITCH && clock_of(world, a) >= r->limit);
}

void age_requests(lode_world *world, agent *a)
{
    for (pending_request **link = &a->requests; *link;) {
        pending_request *r = *link;
        if (!r->called && expires_uncalled(world, a, r)) {
            end_request(world, a, link, LODE_EXPIRED);
            continue;
        }
        r->called = false;
        link = &r->next;
    }
}

flicks next_ageing(const agent *a)
{
    flicks next = LODE_NEVER;
    for (const pending_request *r = a->requests; r; r = r->next) {
        if (r->called || r->kind == LODE_JOB || r->kind == LODE_ACTION)
            return 0;
        if (r->kind == LODE_SWITCH)
            next = earlier(next, r->limit);
    }
    return next;
}

NEVER_INLINE void end_reached_requests(lode_world *world, agent *a)
{
    for (pending_request **link = &a->requests; *link;)
        if (!is_lasting(*link) && serves(machine_of(a), leaf_of(a), (*link)->id))
            end_request(world, a, link, LODE_DONE);
        else
            link = &(*link)->next;
}

static bool leaves_tag(const agent *a, const state *to, lode_id request_id)
{
    return serves(machine_of(a), leaf_of(a), request_id) && !serves(machine_of(a), to, request_id);
}

NEVER_INLINE void end_displaced_requests(lode_world *world, agent *a, const state *to,
                                         lode_id mover)
{
    for (pending_request **link = &a->requests; *link;) {
        pending_request *r = *link;
        bool resumes = r->kind == LODE_STATE && machine_of(a)->requests[r->id].resume;
        r->brought = r->id == mover;
        if (is_lasting(r) && !resumes && leaves_tag(a, to, r->id))
            end_request(world, a, link, LODE_OVERRIDDEN);
        else if (r->exit_of != NO_JOB && !r->brought && leaves_tag(a, to, r->exit_of))
            end_request(world, a, link, LODE_CANCELLED);
        else
            link = &r->next;
    }
}
