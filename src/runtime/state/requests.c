/* An agent's requests, from their arrival to their ending. */
#include "state.h"

/* ---- The list, which is in rank order ---- */

/* It also gives the place of a request that is not in the list yet. */
pending_request **link_to_request(agent *a, const pending_request *r)
{
    pending_request **link = &a->requests;
    while (*link && ranks_before(*link, r))
        link = &(*link)->next;
    return link;
}

static void insert_request(agent *a, pending_request *r)
{
    pending_request **link = link_to_request(a, r);
    r->next = *link;
    *link = r;
}

static pending_request *merge_requests(pending_request *one, pending_request *other)
{
    pending_request *first = NULL;
    pending_request **link = &first;
    for (; one && other; link = &(*link)->next) {
        pending_request **next = ranks_before(other, one) ? &other : &one;
        *link = *next;
        *next = (*next)->next;
    }
    *link = one ? one : other;
    return first;
}

/* A save can hold any number of requests, so this is a merge sort. Run i is empty or has 2^i. */
void sort_requests(agent *a)
{
    pending_request *runs[32] = ZEROED;
    while (a->requests) {
        pending_request *run = a->requests;
        a->requests = run->next;
        run->next = NULL;
        size_t i = 0;
        for (; runs[i]; runs[i++] = NULL)
            run = merge_requests(runs[i], run);
        runs[i] = run;
    }
    for (size_t i = 0; i < COUNT_OF(runs); i++)
        a->requests = merge_requests(runs[i], a->requests);
}

/* ---- Arriving ---- */

void classify_request(const lode_machine *machine, pending_request *r)
{
    const request *declared = &machine->requests[r->id];
    bool is_declared = r->id < machine->request_count;
    r->kind = (uint8_t)(r->exit_of == NO_JOB ? declared->kind : LODE_SWITCH);
    r->interrupt = (is_declared ? declared : &machine->requests[r->exit_of])->interrupt;
}

/* In a switch, `called` means that no decision has seen the call yet, so it cannot time out. */
INLINED_IN_TURN void renew_request(lode_world *world, agent *a, pending_request *r)
{
    flicks timeout = r->kind == LODE_SWITCH ? machine_of(a)->requests[r->id].timeout : 0;
    r->called = r->kind != LODE_SWITCH || timeout > 0;
    r->limit = r->kind == LODE_SWITCH ? LODE_NEVER : 0;
    if (timeout > 0) {
        r->limit = clock_of(world, a) + timeout;
        a->flags |= NEEDS_DECISION;
    }
    wake(world, a);
}

pending_request *add_request(lode_world *world, agent *a, lode_id id, int32_t priority,
                             lode_id exit_of)
{
    ASSERT(world->nodes.spare > 0);
    pending_request *r = (pending_request *)memset(pool_alloc(&world->nodes), 0, sizeof *r);
    r->id = id;
    r->priority = priority;
    r->arrival = ++world->serial;
    r->exit_of = (uint16_t)exit_of;
    r->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    classify_request(machine_of(a), r);
    renew_request(world, a, r);
    insert_request(a, r);
    a->flags |= NEEDS_DECISION;
    return r;
}

NEVER_INLINE void promote_request(lode_world *world, agent *a, pending_request *r, int32_t priority)
{
    *link_to_request(a, r) = r->next;
    r->exit_of = NO_JOB;
    if (priority > r->priority)
        r->priority = priority;
    classify_request(machine_of(a), r);
    insert_request(a, r);
    mark_dirty(world, a);
}

/* ---- Ending ---- */

/* The request's node becomes the deferred work, so ending needs no memory. */
NEVER_INLINE void end_request(lode_world *world, agent *a, pending_request **link,
                              lode_ending ending)
{
    pending_request *node = *link;
    /* NOLINTNEXTLINE(*NullDereference): Callers pass the link to a request. */
    pending_request ended = *node;
    *link = node->next;
    bool is_reached = serves(machine_of(a), leaf_of(a), ended.id);
    deferred_work *work = defer(world, node, DEFERRED_ENDED, a);
    work->id = ended.id;
    work->priority = ended.priority;
    work->data = ended.data;
    work->detail = (uint8_t)ending;
    work->queues_exit = ended.kind == LODE_JOB && is_reached && !(a->flags & EXITED);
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
    if (id == LODE_NONE || a->flags & (REMOVAL_PENDING | EXITED) ||
        !serves(machine, leaf_of(a), job->id) || find_request(a, job->id) || find_request(a, id))
        return NULL;
    int32_t priority = id < machine->request_count ? machine->requests[id].priority : job->priority;
    return add_request(world, a, id, priority, job->id);
}

/* Skip the scan during a removal: no exit is queued then, and the queue may be long. */
void drop_exits_to_queue(lode_world *world, const agent *layer)
{
    if (layer->flags & REMOVAL_PENDING || machine_of(layer)->request_count == 0)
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
static bool expires_uncalled(const agent *a, pending_request *r)
{
    if (r->kind == LODE_JOB)
        return ++r->limit >= machine_of(a)->requests[r->id].duration;
    return r->kind == LODE_ACTION;
}

INLINED_IN_TURN void age_jobs_and_actions(lode_world *world, agent *a)
{
    for (pending_request **link = &a->requests; *link;) {
        pending_request *r = *link;
        if (!r->called && expires_uncalled(a, r)) {
            end_request(world, a, link, LODE_EXPIRED);
            continue;
        }
        r->called = r->called && r->kind != LODE_JOB && r->kind != LODE_ACTION;
        link = &r->next;
    }
}

NEVER_INLINE void end_timed_out_requests(lode_world *world, agent *a)
{
    flicks clock = clock_of(world, a);
    for (pending_request **link = &a->requests; *link;)
        if ((*link)->kind == LODE_SWITCH && !(*link)->called && (*link)->limit <= clock)
            end_request(world, a, link, LODE_EXPIRED);
        else
            link = &(*link)->next;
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
