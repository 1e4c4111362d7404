/* What is due when: the spawn order, the sets of agents that have a turn, the heap of alarms, and
 * the queues of deferred work. */
#include "core.h"

enum { SET_COUNT = 4 };

static size_t level_words(size_t capacity, int level)
{
    size_t words = bits_words(capacity);
    while (level-- > 0)
        words = bits_words(words);
    return words;
}

static size_t schedule_bytes(size_t capacity)
{
    size_t words = level_words(capacity, 0) + level_words(capacity, 1) + level_words(capacity, 2);
    return SET_COUNT * words * sizeof(uint64_t) + capacity * sizeof(loop_tally);
}

static bool grow_schedule(lode_world *world, size_t capacity)
{
    char *memory = (char *)allocate_zeroed(&world->allocator, schedule_bytes(capacity));
    if (!memory)
        return false;
    agent_set *sets[SET_COUNT] = {&world->awake, &world->due, &world->round, &world->next_tick};
    size_t old_capacity = world->schedule_capacity;
    uint64_t *words = (uint64_t *)(void *)memory;
    for (int i = 0; i < SET_COUNT; i++) {
        for (int level = 0; level < SET_LEVELS; level++) {
            if (old_capacity > 0)
                memcpy(words, sets[i]->levels[level],
                       level_words(old_capacity, level) * sizeof *words);
            sets[i]->levels[level] = words;
            words += level_words(capacity, level);
        }
    }
    if (old_capacity > 0)
        memcpy(words, world->tallies, old_capacity * sizeof(loop_tally));
    world->tallies = (loop_tally *)(void *)words;
    deallocate(&world->allocator, world->schedule_memory, schedule_bytes(old_capacity));
    world->schedule_memory = memory;
    world->schedule_capacity = capacity;
    return true;
}

bool need_alarms(lode_world *world)
{
    size_t wanted = world->order.capacity > 0 ? world->order.capacity : 1;
    return ARRAY_RESERVE(&world->allocator, world->alarms, wanted);
}

bool schedule_reserve(lode_world *world)
{
    if (!is_ticking(world))
        schedule_compact(world);
    return world->order.count < INT32_MAX &&
           ARRAY_RESERVE(&world->allocator, world->order, world->order.count + 1) &&
           (world->alarms.capacity == 0 || need_alarms(world)) &&
           (world->order.capacity <= world->schedule_capacity ||
            grow_schedule(world, world->order.capacity));
}

void set_position(agent *a, size_t position)
{
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++)
        layer_at(a, index)->position = (uint32_t)position;
}

void schedule_join(lode_world *world, agent *a)
{
    set_position(a, world->order.count);
    world->order.items[world->order.count++] = a->slot;
    world->agent_count++;
    mark_all_dirty(world, a);
}

static void move_in_set(agent_set *set, size_t from, size_t to)
{
    if (set_has(set, from)) {
        set_remove(set, from);
        set_add(set, to);
    }
}

/* The other two sets are empty between ticks. */
void schedule_compact(lode_world *world)
{
    ASSERT(!is_ticking(world));
    if (world->order.count <= 2 * world->agent_count + PAGE_AGENTS && !world->has_wide_gap)
        return;
    world->has_wide_gap = false;
    size_t kept = 0;
    for (size_t position = 0; position < world->order.count; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT)
            continue;
        move_in_set(&world->awake, position, kept);
        move_in_set(&world->due, position, kept);
        set_position(agent_at(world, slot), kept);
        world->order.items[kept++] = slot;
    }
    world->order.count = kept;
}

/* A bit above level 0 may outlast the word that it stands for, and is cleared here. */
static NEVER_INLINE size_t next_in_later_word(agent_set *set, size_t word, size_t words)
{
    uint64_t *const *levels = set->levels;
    while (word < words) {
        if (levels[0][word])
            return word * 64 + lowest_bit(levels[0][word]);
        bits_remove(levels[1], word);
        size_t group = word / 64;
        uint64_t ahead = levels[1][group] >> word % 64;
        if (ahead) {
            word += lowest_bit(ahead);
            continue;
        }
        if (!levels[1][group])
            bits_remove(levels[2], group);
        ahead = levels[2][group / 64] >> group % 64 >> 1;
        word = 64 * (ahead ? group + 1 + lowest_bit(ahead) : (group / 64 + 1) * 64);
    }
    return SIZE_MAX;
}

INLINED_IN_TURN size_t next_in_set(const lode_world *world, agent_set *set, size_t position)
{
    if (position >= world->order.count)
        return SIZE_MAX;
    uint64_t ahead = set->levels[0][position / 64] >> position % 64;
    if (ahead)
        return position + lowest_bit(ahead);
    return next_in_later_word(set, position / 64 + 1, bits_words(world->order.count));
}

void mark_dependents_dirty(lode_world *world, agent *a)
{
    agent *outer = outer_of(a);
    mark_dirty(world, a);
    if (!outer->population->has_dependents)
        return;
    for (agent *other = outer; other; other = next_running(other))
        if (machine_of(other)->asks || leaf_of(other)->layers.count > 0)
            other->flags |= NEEDS_DECISION;
}

/* ---- Alarms ---- */

static void place_alarm(lode_world *world, size_t index, alarm_entry entry)
{
    world->alarms.items[index] = entry;
    entry.a->alarm = (uint32_t)index + 1;
}

/* Puts the entry where it belongs, above or below that hole in the heap. */
static void fill_hole(lode_world *world, size_t hole, alarm_entry entry)
{
    const alarm_entry *heap = world->alarms.items;
    size_t count = world->alarms.count;
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        if (4 * child + 3 < count)
            prefetch_block(&heap[4 * child + 3], 8 * sizeof *heap);
        child += child + 1 < count && heap[child + 1].at < heap[child].at;
        if (heap[child].at >= entry.at)
            break;
        place_alarm(world, hole, heap[child]);
        hole = child;
    }
    for (; hole > 0 && entry.at < heap[(hole - 1) / 2].at; hole = (hole - 1) / 2)
        place_alarm(world, hole, heap[(hole - 1) / 2]);
    place_alarm(world, hole, entry);
}

NEVER_INLINE void set_alarm(lode_world *world, agent *a, flicks time)
{
    ASSERT(!(a->flags & IS_LAYER));
    alarm_entry entry = {time, a};
    size_t number = a->alarm;
    if (time == LODE_NEVER) {
        a->alarm = 0;
        if (number > 0 && number - 1 < --world->alarms.count)
            fill_hole(world, number - 1, world->alarms.items[world->alarms.count]);
    } else if (number == 0) {
        ASSERT(world->alarms.count < world->alarms.capacity);
        fill_hole(world, world->alarms.count++, entry);
    } else if (world->alarms.items[number - 1].at != time) {
        fill_hole(world, number - 1, entry);
    }
}

/* Alarms ring in no order of memory, so those near the top of the heap are fetched ahead: first the
 * agent, and one level higher its machine data. */
ALWAYS_INLINE void prefetch_next_alarms(const lode_world *world)
{
    for (size_t i = 0; i < 7 && i < world->alarms.count; i++) {
        const agent *a = world->alarms.items[i].a;
        if (i < 3)
            prefetch_block(a->machine_data, a->population->machine_data_size);
        else
            prefetch_block(a, sizeof *a);
    }
}

void ring_alarms(lode_world *world)
{
    while (world->alarms.count > 0 && world->alarms.items[0].at <= world->moment) {
        agent *a = world->alarms.items[0].a;
        set_alarm(world, a, LODE_NEVER);
        mark_all_dirty(world, a);
    }
    prefetch_next_alarms(world);
}

void schedule_leave(lode_world *world, agent *a)
{
    set_alarm(world, a, LODE_NEVER);
    set_remove(&world->awake, a->position);
    set_remove(&world->due, a->position);
    set_remove(&world->round, a->position);
    set_remove(&world->next_tick, a->position);
    world->order.items[a->position] = NO_SLOT;
    world->agent_count--;
}

void schedule_free(lode_world *world)
{
    deallocate(&world->allocator, world->schedule_memory, schedule_bytes(world->schedule_capacity));
    ARRAY_FREE(&world->allocator, world->order);
    ARRAY_FREE(&world->allocator, world->alarms);
    ARRAY_FREE(&world->allocator, world->causes);
}

/* ---- Deferred work ---- */

deferred_work *defer(lode_world *world, void *node, deferred_kind kind, agent *a)
{
    deferred_queue *queue = kind < DEFERRED_MESSAGE ? &world->deferred
                            : kind < DEFERRED_ECHO  ? &world->after_round
                                                    : &world->echoes;
    deferred_work *added = (deferred_work *)memset(node, 0, sizeof *added);
    added->kind = (uint8_t)kind;
    added->a = a;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    return added;
}

deferred_work take_deferred(lode_world *world, deferred_queue *queue)
{
    deferred_work work = *queue->first;
    pool_free(&world->nodes, queue->first);
    queue->first = work.next;
    return work;
}
