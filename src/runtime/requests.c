/* An agent's requests, from the call to the ending. */
#include "requests.h"

#include "changes.h"
#include "clock.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "observers.h"
#include "schedule.h"

void classify_request(const lode_machine *machine, pending_request *r)
{
    const request *declared = &machine->requests[r->id];
    bool is_declared = r->id < machine->request_count;
    r->kind = (uint8_t)(r->exit_of == NO_JOB ? declared->kind : LODE_SWITCH);
    r->interrupt = (is_declared ? declared : &machine->requests[r->exit_of])->interrupt;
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
    if (a->flags & STOPPED)
        note_stopped(world, a, LODE_BY_REQUEST, id, priority);
    if (a->flags & GONE)
        return LODE_OK;
    if (world->refuses_deferred)
        return refuse_deferred(world, "request");
    bool announces = is_observed(world, LODE_EVENT_REQUESTED);
    if (!pool_reserve(&world->nodes, announces ? 2 : 1))
        return refuse_memory(world);

    outer_call outer = begin_call(world, context);
    lode_id exit_id = machine_of(a)->requests[id].exit;
    const pending_request *queued = exit_id == LODE_NONE ? NULL : find_request(a, exit_id);
    if (queued && queued->exit_of == id)
        end_request(world, a, link_to_request(a, queued), LODE_CANCELLED);
    replace_data(world, &add_request(world, a, id, priority, NO_JOB)->data, data);
    if (announces) {
        deferred_work *announcement = defer(world, pool_take(&world->nodes), DEFERRED_REQUESTED, a);
        announcement->id = id;
        announcement->priority = priority;
    }
    return end_call(world, outer);
}

/* The call raises the request's priority, or makes a queued exit an ordinary request. */
static NEVER_INLINE void promote_request(lode_world *world, agent *a, pending_request *r,
                                         int32_t priority)
{
    unlink_request(a, link_to_request(a, r));
    r->exit_of = NO_JOB;
    if (priority > r->priority)
        r->priority = priority;
    classify_request(machine_of(a), r);
    insert_request(a, r);
    mark_dirty(world, a);
}

/* A walk that turns out to be long makes the index, so that it is the last. */
static inline pending_request *find_and_index(lode_world *world, agent *a, lode_id id)
{
    if (request_index_of(a))
        return find_request(a, id);
    unsigned passed = 0;
    pending_request *r = a->requests;
    for (; r && r->id != id; r = r->next)
        passed++;
    if (UNLIKELY(passed >= LONG_REQUEST_LIST))
        index_requests(world, a);
    return r;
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
    pending_request *r = find_and_index(world, a, id);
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
    const pending_request *r = find_and_index(handle.world, a, id);
    if (!r)
        return LODE_OK;
    outer_call outer = begin_call(handle.world, context);
    end_request(handle.world, a, link_to_request(a, r), LODE_CANCELLED);
    return end_call(handle.world, outer);
}

/* The request's node becomes the deferred work, so ending needs no memory. */
NEVER_INLINE void end_request(lode_world *world, agent *a, pending_request **link,
                              lode_ending ending)
{
    pending_request *node = *link;
    /* NOLINTNEXTLINE(*NullDereference): Callers pass the link to a request. */
    pending_request ended = *node;
    unlink_request(a, link);
    bool is_reached = serves(machine_of(a), leaf_of(a), ended.id);
    deferred_work *work = defer(world, node, DEFERRED_ENDED, a);
    work->id = ended.id;
    work->priority = ended.priority;
    work->data = ended.data;
    work->detail = (uint8_t)ending;
    work->queues_exit = ended.kind == LODE_JOB && is_reached && !(a->flags & GONE);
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
    lode_id id = machine->requests[job->id].exit;
    if (id == LODE_NONE || a->flags & (LEAVING | GONE) || !serves(machine, leaf_of(a), job->id) ||
        find_request(a, job->id) || find_request(a, id))
        return NULL;
    int32_t priority = id < machine->request_count ? machine->requests[id].priority : job->priority;
    return add_request(world, a, id, priority, job->id);
}

/* A removal queues no exit anyway, and it may stand in a long line of others. */
void drop_exits_to_queue(lode_world *world, const agent *layer)
{
    if (layer->flags & LEAVING || machine_of(layer)->request_count == 0)
        return;
    for (deferred_work *work = world->deferred.first; work; work = work->next)
        if (work->a == layer && work->kind == DEFERRED_ENDED)
            work->queues_exit = false;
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
        f.call.name = ended->id;
        f.call.ending = (lode_ending)ended->detail;
        f.call.data = ended->data;
        invoke(world, &f, &machine_of(a)->ended);
    }
    release_data(world, ended->data);
    if (!world->observed)
        return;
    lode_event event = event_of(LODE_EVENT_ENDED);
    event.name = ended->id;
    event.priority = ended->priority;
    event.ending = (lode_ending)ended->detail;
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

ALWAYS_INLINE void age_each_request(lode_world *world, agent *a, bool with_timeouts)
{
    for (pending_request **link = &a->requests; *link;) {
        pending_request *r = *link;
        if (!r->called && (with_timeouts || r->kind != LODE_SWITCH) &&
            expires_uncalled(world, a, r)) {
            end_request(world, a, link, LODE_EXPIRED);
            continue;
        }
        r->called = false;
        link = &r->next;
    }
}

void age_requests(lode_world *world, agent *a)
{
    age_each_request(world, a, true);
}

NEVER_INLINE void age_jobs_and_actions(lode_world *world, agent *a)
{
    age_each_request(world, a, false);
}

NEVER_INLINE void end_timed_out_requests(lode_world *world, agent *a)
{
    flicks clock = clock_of(world, a);
    for (pending_request **link = &a->requests; *link;)
        if ((*link)->kind == LODE_SWITCH && (*link)->limit <= clock)
            end_request(world, a, link, LODE_EXPIRED);
        else
            link = &(*link)->next;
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

NEVER_INLINE bool end_reached_requests(lode_world *world, agent *a)
{
    bool has_ended = false;
    for (pending_request **link = &a->requests; *link;) {
        if (!is_lasting(*link) && serves(machine_of(a), leaf_of(a), (*link)->id)) {
            end_request(world, a, link, LODE_DONE);
            has_ended = true;
        } else {
            link = &(*link)->next;
        }
    }
    return has_ended;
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
