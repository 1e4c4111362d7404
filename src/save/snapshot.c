/* Taking and freeing snapshots. All the memory is reserved first, so copying cannot fail. */
#include "snapshot.h"

/* ---- Holding and letting go ---- */

static void hold_agents(lode_world *world)
{
    for (size_t position = 0; position < world->order.count; position++)
        if (world->order.items[position] != NO_SLOT)
            world->holds[world->order.items[position]]++;
}

static void empty_snapshot(lode_snapshot *s)
{
    lode_world *world = s->world;
    for (size_t i = 0; i < s->data.count; i++)
        release_data(world, s->data.items[i]);
    for (size_t position = 0; position < s->order.count; position++) {
        uint32_t slot = s->order.items[position];
        if (slot != NO_SLOT && --world->holds[slot] == 0 && !is_alive(agent_at(world, slot)))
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
    deallocate(&world->allocator, world->holds, world->hold_count * sizeof *world->holds);
    world->rollback = NULL;
    world->free_rollback = NULL;
    world->holds = NULL;
    world->hold_count = 0;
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

static bool reserve_holds(lode_world *world)
{
    size_t old_count = world->hold_count;
    if (world->slot_count <= old_count)
        return true;
    if (!array_grow(&world->allocator, (void *)&world->holds, &world->hold_count, world->slot_count,
                    sizeof *world->holds))
        return false;
    memset(world->holds + old_count, 0, (world->hold_count - old_count) * sizeof *world->holds);
    return true;
}

static size_t blocks_in_use(const pool *blocks)
{
    return blocks->total - blocks->spare;
}

/* The pools say how much there can be, so this does not visit the agents. */
static bool reserve_snapshot(lode_world *world, lode_snapshot *s)
{
    size_t nodes = blocks_in_use(&world->nodes), details = blocks_in_use(&world->details);
    size_t words = nodes * words_for(sizeof(any_node)) + details * words_for(sizeof(agent_details));
    size_t records = 0, runs = 0;
    for (size_t bucket = 0; bucket < world->population_buckets; bucket++) {
        for (const population *group = world->populations[bucket]; group; group = group->next) {
            words += group->members * (words_for(sizeof(agent)) + words_for(group->extras_size));
            records += group->members;
            runs += group->has_runs ? group->members : 0;
        }
    }
    const lode_allocator *allocator = &s->allocator;
    return reserve_holds(world) && ARRAY_RESERVE(allocator, s->order, world->order.count) &&
           ARRAY_RESERVE(allocator, s->awake, bits_words(world->order.count)) &&
           ARRAY_RESERVE(allocator, s->alarms, world->alarms.count) &&
           ARRAY_RESERVE(allocator, s->records, words) &&
           ARRAY_RESERVE(allocator, s->data, nodes + details + records) &&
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
    if (a->flags & HAS_DETAILS) {
        write_block(out, a->details, sizeof *a->details);
        hold_snapshot_data(s, a->details->memory);
    }
    if (a->extras)
        write_block(out, a->extras, a->population->extras_size);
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
    s->tick_start = world->tick_start;
    s->ticks = world->ticks;
    s->spawned = world->spawned;
    s->agent_count = world->agent_count;
    s->message_count = world->message_count;
    s->order.count = world->order.count;
    s->awake.count = bits_words(world->order.count);
    s->alarms.count = world->alarms.count;
    if (s->order.count > 0) {
        memcpy(s->order.items, world->order.items, s->order.count * sizeof *s->order.items);
        memcpy(s->awake.items, world->awake[0], s->awake.count * sizeof *s->awake.items);
    }
    if (s->alarms.count > 0)
        memcpy(s->alarms.items, world->alarms.items, s->alarms.count * sizeof *s->alarms.items);

    snapshot_writer out = {s, s->records.items, NULL};
    for (size_t position = 0; position < s->order.count; position++) {
        if (s->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, s->order.items[position]);
        write_record(&out, a);
        for (lode_id index = 0; a->flags & EXTENDED && index < machine_of(a)->layer_count; index++)
            write_record(&out, layer_at(a, index));
    }
    ASSERT(s->agent_count == 0 || (size_t)(out.next - s->records.items) <= s->records.capacity);
}

lode_status check_snapshot_world(lode_world *world, const lode_snapshot *snapshot, const char *call)
{
    if (snapshot->world == world)
        return LODE_OK;
    return refuse(world, LODE_INVALID, "%s: the snapshot belongs to another world", call);
}

lode_status lode_world_snapshot(lode_world *world, lode_snapshot **snapshot)
{
    lode_status status = check_idle(world, "take a snapshot");
    if (status == LODE_OK && *snapshot)
        status = check_snapshot_world(world, *snapshot, "snapshot");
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

size_t lode_world_memories(const lode_world *world, lode_data *memories, size_t capacity)
{
    if (!world)
        return 0;
    size_t count = 0;
    for (size_t at = 0; blocks_in_use(&world->details) > 0 && at < world->order.count; at++) {
        const agent *a =
            world->order.items[at] == NO_SLOT ? NULL : agent_at(world, world->order.items[at]);
        for (lode_id index = LODE_NONE; a && index < machine_of(a)->layer_count; index++) {
            const agent *record = layer_at(a, index);
            if (!(record->flags & HAS_DETAILS && record->details->memory))
                continue;
            if (count < capacity)
                memories[count] = record->details->memory;
            count++;
        }
    }
    return count;
}
