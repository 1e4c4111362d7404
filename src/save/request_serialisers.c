/* Saving and loading what has been asked of an agent: its requests, its pending changes, and
 * endings that `ended` has not been told of. A reload keeps their nodes, so it needs no memory. */
#include "save.h"

#include <stdlib.h>

static const char *saved_request_name(const agent *a, lode_id id)
{
    return id == NO_JOB ? NULL : name_of(machine_of(a), LODE_REQUESTS, id);
}

/* ---- Requests ---- */

static int compare_arrivals(const void *one, const void *other)
{
    uint64_t a = (*(const pending_request *const *)one)->arrival;
    uint64_t b = (*(const pending_request *const *)other)->arrival;
    return (a > b) - (a < b);
}

static void save_requests(item_sink *sink, agent *a)
{
    size_t count = 0;
    for (const pending_request *r = a->requests; r; r = r->next)
        count++;
    const pending_request **arrived =
        count > 0 ? ARENA_NEW(sink->storage, const pending_request *, count) : NULL;
    if (!arrived)
        return;
    count = 0;
    for (const pending_request *r = a->requests; r; r = r->next)
        arrived[count++] = r;
    qsort((void *)arrived, count, sizeof(void *), compare_arrivals);

    for (size_t i = 0; i < count; i++) {
        const pending_request *r = arrived[i];
        lode_saved_request item = {saved_request_name(a, r->id),
                                   r->priority,
                                   r->data,
                                   r->kind == LODE_SWITCH ? r->limit : LODE_NEVER,
                                   r->kind == LODE_JOB ? (uint32_t)r->limit : 0,
                                   r->called,
                                   r->brought,
                                   saved_request_name(a, r->exit_of)};
        sink->put(sink, &item);
    }
}

/* Gives the request its ids in the record's machine. A queued exit lasts while its job has that
 * exit, or else as an ordinary request if it is declared. False if it is lost. */
static bool identify_request(transfer *t, pending_request *r, const char *name,
                             const char *job_name)
{
    const lode_machine *machine = machine_of(t->record.a);
    lode_id id = find_saved(t, LODE_REQUESTS, name);
    lode_id job = job_name ? find_saved(t, LODE_REQUESTS, job_name) : LODE_NONE;
    bool is_exit = job != LODE_NONE && id != LODE_NONE && machine->requests[job].exit == id;
    bool is_declared = is_id(id, machine->request_count);
    require(t, t->mode != STRICT_RESTORE || (job_name ? is_exit : is_declared),
            "no such job has the exit", name);
    if (t->status != LODE_OK || !(is_exit || is_declared)) {
        lose(t, LODE_LOST_REQUEST, name);
        return false;
    }
    r->id = id;
    r->exit_of = is_exit ? (uint16_t)job : (uint16_t)NO_JOB;
    r->brought = r->brought && t->record.next.keeps_leaf;
    r->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    classify_request(machine, r);
    return true;
}

/* The list is put in rank order afterwards. */
static void push_request(agent *a, pending_request *r)
{
    r->next = a->requests;
    a->requests = r;
}

static void load_request(transfer *t, const void *item)
{
    const lode_saved_request *saved = (const lode_saved_request *)item;
    pending_request read = ZEROED;
    read.brought = saved->brought;
    if (!identify_request(t, &read, saved->name, saved->exit_of))
        return;
    require(t, saved->expires == LODE_NEVER || is_deadline(saved->expires),
            "a bad time in the request", saved->name);
    pending_request *r = (pending_request *)allocate_node(t);
    if (!r)
        return;
    *r = read;
    r->priority = saved->priority;
    r->arrival = ++t->world->serial;
    r->limit = r->kind == LODE_SWITCH ? saved->expires : saved->missed;
    r->called = saved->called;
    replace_data(t->world, &r->data, saved->data);
    push_request(t->record.a, r);
}

/* Two requests can only have one id in a damaged save, or when a rename joins them. */
static void drop_repeated_requests(transfer *t)
{
    agent *a = t->record.a;
    uint64_t seen[2 * LODE_MAX_STATES / 64 + 1];
    size_t id_count = machine_of(a)->names[LODE_REQUESTS].names.count;
    ASSERT(bits_words(id_count) <= COUNT_OF(seen));
    memset(seen, 0, bits_words(id_count) * sizeof *seen);
    for (pending_request **link = &a->requests; *link;) {
        pending_request *r = *link;
        if (!bits_has(seen, (size_t)r->id)) {
            bits_add(seen, (size_t)r->id);
            link = &r->next;
            continue;
        }
        require(t, t->mode == RELOAD || machine_of(a)->renamed, "it has twice the request",
                saved_request_name(a, r->id));
        lose(t, LODE_LOST_REQUEST, saved_request_name(a, r->id));
        *link = r->next;
        release_data(t->world, r->data);
        pool_free(&t->world->nodes, r);
    }
}

static void rank_requests(transfer *t)
{
    agent *a = t->record.a;
    if (!a->requests || !a->requests->next)
        return;
    sort_requests(a);
    drop_repeated_requests(t);
}

/* A request at its declared priority follows the declaration. */
static void migrate_requests(transfer *t)
{
    agent *a = t->record.a;
    const agent *was = t->record.was;
    a->requests = NULL;
    for (pending_request *r = was->requests, *next; r; r = next) {
        next = r->next;
        bool follows = r->priority == machine_of(was)->requests[r->id].priority;
        uint8_t old_kind = r->kind;
        if (!identify_request(t, r, saved_request_name(was, r->id),
                              saved_request_name(was, r->exit_of))) {
            release_data(t->world, r->data);
            pool_free(&t->world->nodes, r);
            continue;
        }
        if (follows && r->id < machine_of(a)->request_count)
            r->priority = machine_of(a)->requests[r->id].priority;
        if (r->kind != old_kind)
            renew_request(t->world, a, r);
        push_request(a, r);
    }
    rank_requests(t);
}

const serialiser *request_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(requests, request_count, lode_saved_request, save_requests, load_request),
        NULL,
        NULL,
        rank_requests,
        migrate_requests};
    return &it;
}

/* ---- Pending changes ---- */

static void save_changes(item_sink *sink, agent *a)
{
    for (const pending_change *change = a->changes; change; change = change->next) {
        lode_saved_change item = {saved_state_name(a, change->target),
                                  change->priority,
                                  change->data,
                                  change->source == HOST,
                                  (change->traits & CHANGE_FORCED) != 0,
                                  saved_state_name(a, change->asked_in)};
        sink->put(sink, &item);
    }
}

/* Gives the change its ids and traits in the record's machine. False if it is lost. */
static bool identify_change(transfer *t, pending_change *change, const char *target,
                            const char *asked_in, bool is_forced)
{
    const agent *a = t->record.a;
    lode_id asker = asked_in ? find_saved(t, LODE_STATES, asked_in) : LODE_NONE;
    change->target = find_saved(t, LODE_STATES, target);
    if (change->target == LODE_NONE) {
        lose(t, LODE_LOST_CHANGE, target);
        return false;
    }
    change->asked_in = asker == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)asker;
    change->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    change->traits = (change->traits & CHANGE_HAS_EFFECTS) | (is_forced ? CHANGE_FORCED : 0);
    change->traits |= raise_priority(machine_of(a), (a->flags & IS_LAYER) != 0, leaf_of(a),
                                     &a->population->states[change->target], &change->priority);
    return true;
}

/* A real save has one change for each handler that is running, and a few more. */
static void limit_changes(transfer *t)
{
    require(t, t->record.save->change_count <= 4 * (size_t)LODE_MAX_NESTING,
            "it has too many pending changes", NULL);
}

static void load_change(transfer *t, const void *item)
{
    const lode_saved_change *saved = (const lode_saved_change *)item;
    agent *a = t->record.a;
    pending_change read = ZEROED;
    read.priority = saved->priority;
    read.message = LODE_NONE;
    if (!identify_change(t, &read, saved->state, saved->asked_in, saved->forced))
        return;
    pending_change *change = (pending_change *)allocate_node(t);
    if (!change)
        return;
    if (saved->by_host)
        withdraw_change(t->world, a, HOST);
    *change = read;
    change->source = saved->by_host ? (uint64_t)HOST : ++t->world->serial;
    replace_data(t->world, &change->data, saved->data);
    playback_note *effects = (playback_note *)effects_of_change(
        a, unclaimed_source((size_t)(saved - t->record.save->changes) + 1));
    if (effects) {
        effects->source = change->source;
        change->traits |= CHANGE_HAS_EFFECTS;
    }
    pending_change **link = &a->changes;
    while (*link)
        link = &(*link)->next;
    *link = change;
}

static void migrate_changes(transfer *t)
{
    const agent *was = t->record.was;
    for (pending_change *change = t->record.a->changes, *next; change; change = next) {
        next = change->next;
        if (!identify_change(t, change, saved_state_name(was, change->target),
                             saved_state_name(was, change->asked_in),
                             change->traits & CHANGE_FORCED))
            withdraw_change(t->world, t->record.a, change->source);
    }
}

const serialiser *change_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(changes, change_count, lode_saved_change, save_changes, load_change),
        NULL,
        limit_changes,
        NULL,
        migrate_changes};
    return &it;
}

/* ---- Endings, which wait only while a handler runs ---- */

static void save_endings(item_sink *sink, agent *a)
{
    for (const deferred_work *work = sink->world->deferred.first; work; work = work->next) {
        if (work->a != a || work->kind != DEFERRED_ENDED || a->flags & EXITED ||
            !(work->queues_exit || machine_of(a)->ended.fn))
            continue;
        lode_saved_ending item = {saved_request_name(a, work->id),
                                  lode_ending_name((lode_ending)work->detail), work->priority,
                                  work->data, work->queues_exit};
        sink->put(sink, &item);
    }
}

/* As in a move, the `enter`s come before the endings. */
static void defer_enters(transfer *t)
{
    if (t->record.enters || machine_of(t->record.a)->layer_count > 0)
        defer_entry(t, t->record.a, t->record.enters);
}

static void load_ending(transfer *t, const void *item)
{
    const lode_saved_ending *saved = (const lode_saved_ending *)item;
    uint8_t how = 0;
    while (how <= LODE_CANCELLED &&
           !(saved->how && strcmp(saved->how, lode_ending_name((lode_ending)how)) == 0))
        how++;
    lode_id id = find_saved(t, LODE_REQUESTS, saved->name);
    if (!require(t, how <= LODE_CANCELLED, "a bad ending of the request", saved->name))
        return;
    if (id == LODE_NONE) {
        lose(t, LODE_LOST_REQUEST, saved->name);
        return;
    }
    deferred_work *work = defer_work(t, DEFERRED_ENDED, t->record.a);
    if (!work)
        return;
    work->id = id;
    work->detail = how;
    work->priority = saved->priority;
    work->queues_exit = saved->queues_exit;
    replace_data(t->world, &work->data, saved->data);
}

const serialiser *ending_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(endings, ending_count, lode_saved_ending, save_endings, load_ending),
        NULL,
        defer_enters,
        NULL,
        leave_unchanged};
    return &it;
}
