/* Snapshots and rewinds. A snapshot reserves all its memory first, so copying cannot fail. A rewind
 * needs memory only for its report: the snapshot's agents have kept their records, and the world's
 * pools and arrays never shrink. */
#include "save.h"

/* A `run` that was waiting. Its stamp tells whether it has gone on since. */
typedef struct waiting_run {
    agent *a;
    uint32_t stamp;
    bool is_kept; /* during a rewind */
} waiting_run;

/* Pointers to records stay good, because the snapshot holds its agents.
 *
 * `records` has each agent in spawn order, followed by its layers. Each is its `agent`, its rare
 * data if it has any, its machine data, and then copies of its requests, changes, lost items, notes
 * and messages. A copy's link is not NULL if another follows. */
struct lode_snapshot {
    lode_world *world; /* NULL once that is closed */
    lode_snapshot *next, **link;
    lode_allocator allocator;
    bool is_outdated, is_destroyed;

    flicks now;
    uint64_t ticks;
    uint32_t spawned;
    size_t agent_count, message_count;
    ARRAY(uint32_t) order;
    ARRAY(uint64_t) awake, due; /* the first level of each */
    ARRAY(alarm_entry) alarms;
    ARRAY(uint64_t) records;
    ARRAY(lode_data) data; /* all that it has retained */
    ARRAY(waiting_run) runs;
};

/* What a world keeps from its first snapshot on. */
typedef struct rollback {
    lode_snapshot *snapshots;
    const lode_snapshot *rewinding; /* it is not freed until the rewind is over */
    ARRAY(lode_agent) vanished, revived, restarted;
} rollback;

/* The size of a part of `records`, in its words. */
static inline size_t words_for(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static inline bool is_held(const lode_world *world, const agent *a)
{
    return a->slot < world->snapshot_ref_count && world->snapshot_refs[a->slot] > 0;
}

/* ---- Holding and letting go ---- */

static void hold_agents(lode_world *world)
{
    for (size_t position = 0; position < world->order.count; position++)
        if (world->order.items[position] != NO_SLOT)
            world->snapshot_refs[world->order.items[position]]++;
}

static void empty_snapshot(lode_snapshot *s)
{
    lode_world *world = s->world;
    for (size_t i = 0; i < s->data.count; i++)
        release_data(world, s->data.items[i]);
    for (size_t position = 0; position < s->order.count; position++) {
        uint32_t slot = s->order.items[position];
        if (slot != NO_SLOT && --world->snapshot_refs[slot] == 0 &&
            !is_alive(agent_at(world, slot)))
            release_agent_slot(world, agent_at(world, slot));
    }
    s->data.count = s->order.count = s->runs.count = 0;
    /* NOLINTNEXTLINE(*NullDereference): A detached snapshot has left its list. */
    if (world->depth == 0 && world->destroyed_slots != NO_SLOT)
        free_destroyed(world);
}

void outdate_snapshots(lode_world *world)
{
    for (lode_snapshot *s = world->rollback ? world->rollback->snapshots : NULL; s; s = s->next) {
        empty_snapshot(s);
        s->is_outdated = true;
    }
}

/* Leaves only the struct itself, which is its maker's to free. */
static void detach_snapshot(lode_snapshot *s)
{
    empty_snapshot(s);
    *s->link = s->next;
    if (s->next)
        s->next->link = s->link;
    s->world = NULL;
    ARRAY_FREE(&s->allocator, s->order);
    ARRAY_FREE(&s->allocator, s->awake);
    ARRAY_FREE(&s->allocator, s->due);
    ARRAY_FREE(&s->allocator, s->alarms);
    ARRAY_FREE(&s->allocator, s->records);
    ARRAY_FREE(&s->allocator, s->data);
    ARRAY_FREE(&s->allocator, s->runs);
}

void lode_snapshot_destroy(lode_snapshot *s)
{
    if (!s)
        return;
    s->is_destroyed = true;
    if (s->world && s->world->rollback->rewinding == s)
        return;
    if (s->world)
        detach_snapshot(s);
    lode_allocator allocator = s->allocator;
    deallocate(&allocator, s, sizeof *s);
}

static void free_world_rollback(lode_world *world)
{
    rollback *all = world->rollback;
    while (all->snapshots)
        detach_snapshot(all->snapshots);
    ARRAY_FREE(&world->allocator, all->vanished);
    ARRAY_FREE(&world->allocator, all->revived);
    ARRAY_FREE(&world->allocator, all->restarted);
    deallocate(&world->allocator, all, sizeof *all);
    deallocate(&world->allocator, world->snapshot_refs,
               world->snapshot_ref_count * sizeof *world->snapshot_refs);
    world->rollback = NULL;
    world->free_rollback = NULL;
    world->snapshot_refs = NULL;
    world->snapshot_ref_count = 0;
}

/* ---- Reserving ---- */

static lode_snapshot *create_snapshot(lode_world *world)
{
    if (!world->rollback)
        world->rollback = (rollback *)allocate_zeroed(&world->allocator, sizeof(rollback));
    if (!world->rollback)
        return NULL;
    world->free_rollback = free_world_rollback;
    lode_snapshot *s = (lode_snapshot *)allocate_zeroed(&world->allocator, sizeof *s);
    if (!s)
        return NULL;
    s->world = world;
    s->allocator = world->allocator;
    s->link = &world->rollback->snapshots;
    s->next = *s->link;
    if (s->next)
        s->next->link = &s->next;
    *s->link = s;
    return s;
}

static bool reserve_snapshot_refs(lode_world *world)
{
    size_t old_count = world->snapshot_ref_count;
    if (world->slot_count <= old_count)
        return true;
    if (!array_grow(&world->allocator, (void *)&world->snapshot_refs, &world->snapshot_ref_count,
                    world->slot_count, sizeof *world->snapshot_refs))
        return false;
    memset(world->snapshot_refs + old_count, 0,
           (world->snapshot_ref_count - old_count) * sizeof *world->snapshot_refs);
    return true;
}

static size_t blocks_in_use(const pool *blocks)
{
    return blocks->total - blocks->spare;
}

/* The pools say how much there can be, so this does not visit the agents. */
static bool reserve_snapshot(lode_world *world, lode_snapshot *s)
{
    size_t nodes = blocks_in_use(&world->nodes), rare_data = blocks_in_use(&world->rare_data);
    size_t words =
        nodes * words_for(sizeof(any_node)) + rare_data * words_for(sizeof(agent_rare_data));
    size_t records = 0, runs = 0;
    for (size_t bucket = 0; bucket < world->population_buckets; bucket++) {
        for (const population *group = world->populations[bucket]; group; group = group->next) {
            words +=
                group->members * (words_for(sizeof(agent)) + words_for(group->machine_data_size));
            records += group->members;
            runs += group->has_runs ? group->members : 0;
        }
    }
    const lode_allocator *allocator = &s->allocator;
    return reserve_snapshot_refs(world) && ARRAY_RESERVE(allocator, s->order, world->order.count) &&
           ARRAY_RESERVE(allocator, s->awake, bits_words(world->order.count)) &&
           ARRAY_RESERVE(allocator, s->due, bits_words(world->order.count)) &&
           ARRAY_RESERVE(allocator, s->alarms, world->alarms.count) &&
           ARRAY_RESERVE(allocator, s->records, words) &&
           ARRAY_RESERVE(allocator, s->data, nodes + rare_data + records) &&
           ARRAY_RESERVE(allocator, s->runs, runs);
}

/* ---- Copying ---- */

typedef struct snapshot_writer {
    lode_snapshot *s;
    uint64_t *next;
    pending_message *last_message;
} snapshot_writer;

ALWAYS_INLINE void *write_block(snapshot_writer *out, const void *block, size_t size)
{
    void *copy = memcpy(out->next, block, size);
    out->next += words_for(size);
    return copy;
}

ALWAYS_INLINE void hold_snapshot_data(lode_snapshot *s, lode_data data)
{
    if (!data)
        return;
    retain_data(s->world, data);
    s->data.items[s->data.count++] = data;
}

static void write_message(void *user, const pending_message *message)
{
    snapshot_writer *out = (snapshot_writer *)user;
    pending_message *copy = (pending_message *)write_block(out, message, sizeof *message);
    copy->left = copy->right = NULL;
    if (out->last_message)
        out->last_message->right = copy;
    out->last_message = copy;
    hold_snapshot_data(out->s, message->data);
}

static void write_record(snapshot_writer *out, agent *a)
{
    lode_snapshot *s = out->s;
    write_block(out, a, sizeof *a);
    hold_snapshot_data(s, a->data);
    if (a->flags & HAS_RARE_DATA) {
        write_block(out, a->rare_data, sizeof *a->rare_data);
        hold_snapshot_data(s, a->rare_data->memory);
    }
    if (a->machine_data)
        write_block(out, a->machine_data, a->population->machine_data_size);
    for (const pending_request *r = a->requests; r; r = r->next) {
        write_block(out, r, sizeof *r);
        hold_snapshot_data(s, r->data);
    }
    for (const pending_change *change = a->changes; change; change = change->next) {
        write_block(out, change, sizeof *change);
        hold_snapshot_data(s, change->data);
    }
    for (const lost_item *lost = *lost_of(a); lost; lost = lost->next)
        write_block(out, lost, sizeof *lost);
    for (const playback_note *n = playback_of(a); n; n = n->next) {
        write_block(out, n, sizeof *n);
        hold_snapshot_data(s, data_of_note(n));
    }
    out->last_message = NULL;
    if (own_messages_of(a))
        visit_messages(a->messages, write_message, out);
    if (a->flags & RUN_WAITING) {
        waiting_run run = {a, wait_of(a)->stamp, false};
        s->runs.items[s->runs.count++] = run;
    }
}

static void copy_world(lode_world *world, lode_snapshot *s)
{
    s->is_outdated = false;
    s->now = world->now;
    s->ticks = world->ticks;
    s->spawned = world->spawned;
    s->agent_count = world->agent_count;
    s->message_count = world->message_count;
    s->order.count = world->order.count;
    s->awake.count = s->due.count = bits_words(world->order.count);
    s->alarms.count = world->alarms.count;
    if (s->order.count > 0) {
        memcpy(s->order.items, world->order.items, s->order.count * sizeof *s->order.items);
        memcpy(s->awake.items, world->awake.levels[0], s->awake.count * sizeof *s->awake.items);
        memcpy(s->due.items, world->due.levels[0], s->due.count * sizeof *s->due.items);
    }
    if (s->alarms.count > 0)
        memcpy(s->alarms.items, world->alarms.items, s->alarms.count * sizeof *s->alarms.items);

    snapshot_writer out = {s, s->records.items, NULL};
    for (size_t position = 0; position < s->order.count; position++) {
        if (s->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, s->order.items[position]);
        write_record(&out, a);
        for (lode_id index = 0; a->population->has_layers && index < machine_of(a)->layer_count;
             index++)
            write_record(&out, layer_at(a, index));
    }
    ASSERT(s->agent_count == 0 || (size_t)(out.next - s->records.items) <= s->records.capacity);
}

static bool world_has_runs(const lode_world *world)
{
    for (size_t bucket = 0; bucket < world->population_buckets; bucket++)
        for (const population *group = world->populations[bucket]; group; group = group->next)
            if (group->has_runs)
                return true;
    return false;
}

static lode_status check_snapshot_world(lode_world *world, const lode_snapshot *snapshot,
                                        const char *call)
{
    if (snapshot->world == world)
        return LODE_OK;
    return set_error(world, LODE_INVALID, "%s: the snapshot belongs to another world", call);
}

lode_status lode_world_snapshot(lode_world *world, lode_snapshot **snapshot)
{
    lode_status status = check_idle(world, "take a snapshot");
    if (status == LODE_OK && *snapshot)
        status = check_snapshot_world(world, *snapshot, "snapshot");
    if (status == LODE_OK && world_has_runs(world))
        status = check_world_runs(world, "take a snapshot");
    if (status != LODE_OK)
        return status;
    lode_snapshot *s = *snapshot ? *snapshot : create_snapshot(world);
    if (!s || !reserve_snapshot(world, s)) {
        if (!*snapshot)
            lode_snapshot_destroy(s);
        return refuse_memory(world);
    }
    hold_agents(world);
    empty_snapshot(s);
    copy_world(world, s);
    *snapshot = s;
    return LODE_OK;
}

typedef struct memory_list {
    lode_data *memories; /* This and the next may be NULL. */
    lode_agent *holders;
    size_t capacity, count;
} memory_list;

static void add_to_memories(memory_list *list, const agent *holder, lode_data memory)
{
    if (memory && list->memories && list->count < list->capacity)
        list->memories[list->count] = memory;
    if (memory && list->holders && list->count < list->capacity)
        list->holders[list->count] = handle_of((lode_world *)holder->population->world, holder);
    list->count += memory != 0;
}

static size_t list_memories(const lode_world *world, lode_data *memories, lode_agent *holders,
                            size_t capacity)
{
    if (!world)
        return 0;
    memory_list list = {memories, holders, capacity, 0};
    for (size_t at = 0; blocks_in_use(&world->rare_data) > 0 && at < world->order.count; at++) {
        const agent *a =
            world->order.items[at] == NO_SLOT ? NULL : agent_at(world, world->order.items[at]);
        for (lode_id index = LODE_NONE; a && index < machine_of(a)->layer_count; index++) {
            const agent *record = layer_at(a, index);
            add_to_memories(&list, record, rare_data_of(record)->memory);
            for (const playback_note *n = playback_of(record); n; n = n->next)
                add_to_memories(&list, record, n->kind == NOTE_PLACE ? n->data : 0);
        }
    }
    return list.count;
}

size_t lode_world_memories(const lode_world *world, lode_data *memories, size_t capacity)
{
    return list_memories(world, memories, NULL, capacity);
}

size_t lode_world_memory_holders(const lode_world *world, lode_agent *holders, size_t capacity)
{
    return list_memories(world, NULL, holders, capacity);
}

/* ---- Rewinding ---- */

lode_status lode_world_prepare_rewind(lode_world *world, const lode_snapshot *s)
{
    lode_status status = check_idle(world, "rewind");
    if (status != LODE_OK)
        return status;
    if (!s)
        return set_error(world, LODE_INVALID, "rewind: there is no snapshot");
    if (check_snapshot_world(world, s, "rewind") != LODE_OK)
        return LODE_INVALID;
    if (s->is_outdated)
        return set_error(world, LODE_INVALID, "rewind: the snapshot is from before a reload");
    rollback *lists = world->rollback;
    if (ARRAY_RESERVE(&world->allocator, lists->vanished, world->agent_count) &&
        ARRAY_RESERVE(&world->allocator, lists->revived, s->agent_count) &&
        ARRAY_RESERVE(&world->allocator, lists->restarted, s->runs.count))
        return LODE_OK;
    return refuse_memory(world);
}

/* ---- Runs ---- */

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
    return memcpy(pool_alloc(&world->nodes), read_block(next, size), size);
}

static void read_nodes(lode_world *world, agent *a, const uint64_t **next)
{
    for (pending_request **link = &a->requests; *link; link = &(*link)->next) {
        *link = (pending_request *)read_node(world, next, sizeof **link);
        retain_data(world, (*link)->data);
    }
    for (pending_change **link = &a->changes; *link; link = &(*link)->next) {
        *link = (pending_change *)read_node(world, next, sizeof **link);
        retain_data(world, (*link)->data);
    }
    for (lost_item **link = lost_of(a); *link; link = &(*link)->next)
        *link = (lost_item *)read_node(world, next, sizeof **link);
    for (playback_note **link = playback_of(a) ? &a->rare_data->playback : NULL; link && *link;
         link = &(*link)->next) {
        *link = (playback_note *)read_node(world, next, sizeof **link);
        retain_data(world, data_of_note(*link));
    }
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
}

/* Rare data that the record has gained since stays with it, and is made as new. */
static void read_rare_data(lode_world *world, agent *a, agent_rare_data *rare_data,
                           const uint64_t **next)
{
    if (!(a->flags & HAS_RARE_DATA)) {
        pool_free(&world->rare_data, rare_data);
        (void)need_rare_data(world, a);
        return;
    }
    a->rare_data = (agent_rare_data *)memcpy(rare_data, read_block(next, sizeof *rare_data),
                                             sizeof *rare_data);
    retain_data(world, rare_data->memory);
}

static void read_record_copy(lode_world *world, agent *a, const uint64_t **next)
{
    char *machine_data = a->machine_data;
    agent_rare_data *rare_data = a->flags & HAS_RARE_DATA ? a->rare_data : NULL;
    memcpy(a, read_block(next, sizeof *a), sizeof *a);
    ASSERT(rare_data || !(a->flags & HAS_RARE_DATA));
    retain_data(world, a->data);
    if (rare_data)
        read_rare_data(world, a, rare_data, next);
    a->machine_data = machine_data;
    if (machine_data)
        memcpy(machine_data, read_block(next, a->population->machine_data_size),
               a->population->machine_data_size);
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
        for (lode_id index = 0; a->population->has_layers && index < machine_of(a)->layer_count;
             index++)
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
        for (lode_id index = 0; a->population->has_layers && index < machine_of(a)->layer_count;
             index++)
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

static void read_set(const lode_world *world, agent_set *set, const uint64_t *words, size_t count)
{
    for (size_t word = count; word < bits_words(world->order.count); word++)
        set->levels[0][word] = 0;
    for (size_t word = 0; word < count; word++) {
        set->levels[0][word] = words[word];
        bits_add(set->levels[1], word);
        bits_add(set->levels[2], word / 64);
    }
}

static void read_schedule(lode_world *world, const lode_snapshot *s)
{
    ASSERT(s->order.count <= world->order.capacity && s->alarms.count <= world->alarms.capacity);
    read_set(world, &world->awake, s->awake.items, s->awake.count);
    read_set(world, &world->due, s->due.items, s->due.count);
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
    world->now = world->moment = s->now;
    world->played_ticks = world->ticks > world->played_ticks ? world->ticks : world->played_ticks;
    world->ticks = s->ticks;
    world->spawned = s->spawned;
    world->agent_count = s->agent_count;
    world->message_count = s->message_count;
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
    saved_call_state outer = begin_call(world, context);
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
