/* lode_world_rewind. Only its report needs memory: the snapshot's agents have kept their records,
 * and the world's pools and arrays never shrink. */
#include "snapshot.h"

lode_status lode_world_prepare_rewind(lode_world *world, const lode_snapshot *s)
{
    lode_status status = check_idle(world, "rewind");
    if (status != LODE_OK)
        return status;
    if (!s)
        return refuse(world, LODE_INVALID, "rewind: there is no snapshot");
    if (check_snapshot_world(world, s, "rewind") != LODE_OK)
        return LODE_INVALID;
    if (s->is_outdated)
        return refuse(world, LODE_INVALID, "rewind: the snapshot is from before a reload");
    rollback *lists = world->rollback;
    if (ARRAY_RESERVE(&world->allocator, lists->vanished, world->agent_count) &&
        ARRAY_RESERVE(&world->allocator, lists->revived, s->agent_count) &&
        ARRAY_RESERVE(&world->allocator, lists->restarted, s->runs.count))
        return LODE_OK;
    return refuse_memory(world);
}

/* ---- Runs ---- */

static bool world_has_runs(const lode_world *world)
{
    for (size_t bucket = 0; bucket < world->population_buckets; bucket++)
        for (const population *group = world->populations[bucket]; group; group = group->next)
            if (group->has_runs)
                return true;
    return false;
}

/* A `run` that is kept loses its flag meanwhile, so that nothing can close it. */
static void close_runs_that_went_on(lode_world *world, const lode_snapshot *s)
{
    for (size_t i = 0; i < s->runs.count; i++) {
        waiting_run *run = &s->runs.items[i];
        agent *a = run->a;
        run->is_kept = is_alive(a) && a->flags & RUN_WAITING && wait_of(a)->stamp == run->stamp;
        if (run->is_kept)
            a->flags &= (uint16_t)~RUN_WAITING;
    }
    bool has_runs = world_has_runs(world);
    for (size_t position = 0; has_runs && position < world->order.count; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        if (a->population->has_runs)
            close_runs_from(world, a);
        position = a->position; /* a spawn in a closing `run` can close the gaps in the order */
    }
}

static void restart_closed_runs(lode_world *world, const lode_snapshot *s)
{
    rollback *lists = world->rollback;
    for (size_t i = 0; i < s->runs.count; i++) {
        agent *a = s->runs.items[i].a;
        if (s->runs.items[i].is_kept)
            continue;
        a->flags = (uint16_t)((a->flags & ~RUN_FLAGS) | RUN_RESTARTS);
        wake(world, a);
        size_t count = lists->restarted.count;
        if (count == 0 || lists->restarted.items[count - 1].slot != outer_of(a)->slot)
            lists->restarted.items[lists->restarted.count++] = handle_of(world, outer_of(a));
    }
}

/* ---- Records ---- */

ALWAYS_INLINE const void *read_block(const uint64_t **next, size_t size)
{
    const void *block = *next;
    *next += words_for(size);
    return block;
}

ALWAYS_INLINE void *read_node(lode_world *world, const uint64_t **next, size_t size)
{
    ASSERT(world->nodes.spare > 0);
    return memcpy(pool_take(&world->nodes), read_block(next, size), size);
}

static void read_nodes(lode_world *world, agent *a, const uint64_t **next)
{
    size_t request_count = 0;
    for (pending_request **link = &a->requests; *link; link = &(*link)->next, request_count++) {
        *link = (pending_request *)read_node(world, next, sizeof **link);
        retain_data(world, (*link)->data);
    }
    for (pending_change **link = &a->changes; *link; link = &(*link)->next) {
        *link = (pending_change *)read_node(world, next, sizeof **link);
        retain_data(world, (*link)->data);
    }
    for (lost_item **link = lost_of(a); *link; link = &(*link)->next)
        *link = (lost_item *)read_node(world, next, sizeof **link);
    bool has_more = own_messages_of(a) != NULL;
    if (has_more)
        a->messages = NULL;
    while (has_more) {
        pending_message *message = (pending_message *)read_node(world, next, sizeof *message);
        has_more = message->right != NULL;
        message->right = NULL;
        retain_data(world, message->data);
        a->messages = merge_messages(a->messages, message);
    }
    if (UNLIKELY(request_count > LONG_REQUEST_LIST))
        index_requests(world, a);
}

/* Details that the record has gained since stay with it, and are made as new. */
static void read_details(lode_world *world, agent *a, agent_details *details, const uint64_t **next)
{
    if (!(a->flags & HAS_DETAILS)) {
        pool_give(&world->details, details);
        (void)need_details(world, a);
        return;
    }
    a->details =
        (agent_details *)memcpy(details, read_block(next, sizeof *details), sizeof *details);
    details->request_index = NULL;
    retain_data(world, details->memory);
}

static void read_record_copy(lode_world *world, agent *a, const uint64_t **next)
{
    char *extras = a->extras;
    agent_details *details = a->flags & HAS_DETAILS ? a->details : NULL;
    memcpy(a, read_block(next, sizeof *a), sizeof *a);
    ASSERT(details || !(a->flags & HAS_DETAILS));
    retain_data(world, a->data);
    if (details)
        read_details(world, a, details, next);
    a->extras = extras;
    if (extras)
        memcpy(extras, read_block(next, a->population->extras_size), a->population->extras_size);
    read_nodes(world, a, next);
}

static void read_agents(lode_world *world, const lode_snapshot *s)
{
    rollback *lists = world->rollback;
    const uint64_t *next = s->records.items;
    for (size_t position = 0; position < s->order.count; position++) {
        if (s->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, s->order.items[position]);
        bool was_removed = !is_alive(a);
        read_record_copy(world, a, &next);
        if (was_removed)
            lists->revived.items[lists->revived.count++] = handle_of(world, a);
        for (lode_id index = 0; a->flags & EXTENDED && index < machine_of(a)->layer_count; index++)
            read_record_copy(world, layer_at(a, index), &next);
    }
}

ALWAYS_INLINE void empty_record(lode_world *world, agent *a)
{
    if (a->requests || own_messages_of(a) || a->changes || a->data || a->lost)
        drop_pending(world, a);
}

static void empty_agents(lode_world *world)
{
    for (size_t position = 0; position < world->order.count; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        empty_record(world, a);
        for (lode_id index = 0; a->flags & EXTENDED && index < machine_of(a)->layer_count; index++)
            empty_record(world, layer_at(a, index));
    }
}

/* The world's order is still the old one, and the snapshot's agents have their new positions. */
static void remove_later_agents(lode_world *world, const lode_snapshot *s)
{
    rollback *lists = world->rollback;
    size_t left = world->agent_count + lists->revived.count - s->agent_count;
    for (size_t position = world->order.count; left > 0 && position-- > 0;) {
        uint32_t slot = world->order.items[position];
        agent *a = slot == NO_SLOT ? NULL : agent_at(world, slot);
        if (!a || (a->position < s->order.count && s->order.items[a->position] == slot))
            continue;
        /* Only agents that a closing `run` has spawned can lack room in the report. */
        (void)ARRAY_PUSH(&world->allocator, lists->vanished, handle_of(world, a));
        a->alarm = 0;
        retire_agent(world, a);
        if (!is_held(world, a))
            release_agent_slot(world, a);
        left--;
    }
    lode_agent *vanished = lists->vanished.items;
    for (size_t first = 0, end = lists->vanished.count; first + 1 < end; first++, end--) {
        lode_agent swapped = vanished[first];
        vanished[first] = vanished[end - 1];
        vanished[end - 1] = swapped;
    }
}

static void read_schedule(lode_world *world, const lode_snapshot *s)
{
    ASSERT(s->order.count <= world->order.capacity && s->alarms.count <= world->alarms.capacity);
    for (size_t word = s->awake.count; word < bits_words(world->order.count); word++)
        world->awake[0][word] = 0;
    for (size_t word = 0; word < s->awake.count; word++) {
        world->awake[0][word] = s->awake.items[word];
        bits_add(world->awake[1], word);
        bits_add(world->awake[2], word / 64);
    }
    world->order.count = s->order.count;
    world->alarms.count = s->alarms.count;
    if (s->order.count > 0)
        memcpy(world->order.items, s->order.items, s->order.count * sizeof *s->order.items);
    if (s->alarms.count > 0)
        memcpy(world->alarms.items, s->alarms.items, s->alarms.count * sizeof *s->alarms.items);
}

static void go_back(lode_world *world, const lode_snapshot *s)
{
    rollback *lists = world->rollback;
    lists->vanished.count = lists->revived.count = lists->restarted.count = 0;
    empty_agents(world);
    read_agents(world, s);
    remove_later_agents(world, s);
    read_schedule(world, s);
    world->now = s->now;
    world->tick_start = s->tick_start;
    world->ticks = s->ticks;
    world->spawned = s->spawned;
    world->agent_count = s->agent_count;
    world->message_count = s->message_count;
    world->fullest.tick = 0;
    restart_closed_runs(world, s);
}

lode_status lode_world_rewind(lode_world *world, const lode_snapshot *s, lode_rewound *report,
                              void *context)
{
    if (report)
        memset(report, 0, sizeof *report);
    lode_status status = lode_world_prepare_rewind(world, s);
    if (status != LODE_OK)
        return status;
    rollback *lists = world->rollback;
    lists->rewinding = s;
    outer_call outer = begin_call(world, context);
    if (world->deferred.first)
        run_deferred(world);
    close_runs_that_went_on(world, s);
    if (world->deferred.first)
        run_deferred(world);
    go_back(world, s);
    lists->rewinding = NULL;
    if (s->is_destroyed)
        lode_snapshot_destroy((lode_snapshot *)s);

    lode_rewound lists_now = {lists->vanished.items, lists->revived.items, lists->restarted.items,
                              lists->vanished.count, lists->revived.count, lists->restarted.count};
    if (report)
        *report = lists_now;
    lode_event event = event_of(LODE_EVENT_REWOUND);
    emit_event(world, NULL, &event);
    return end_call(world, outer);
}
