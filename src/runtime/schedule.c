/* Who is due in a tick: the spawn order, the set of the awake, and a heap of alarms. */
#include "schedule.h"

#include "clock.h"
#include "layers.h"

static size_t level_words(size_t capacity, int level)
{
    size_t words = bits_words(capacity);
    while (level-- > 0)
        words = bits_words(words);
    return words;
}

static size_t awake_bytes(size_t capacity)
{
    return (level_words(capacity, 0) + level_words(capacity, 1) + level_words(capacity, 2)) *
           sizeof(uint64_t);
}

static bool grow_awake(lode_world *world, size_t capacity)
{
    uint64_t *words = (uint64_t *)allocate_zeroed(&world->allocator, awake_bytes(capacity));
    if (!words)
        return false;
    uint64_t *old_words = world->awake[0];
    for (int level = 0; level < AWAKE_LEVELS; level++) {
        if (old_words)
            memcpy(words, world->awake[level],
                   level_words(world->awake_capacity, level) * sizeof *words);
        world->awake[level] = words;
        words += level_words(capacity, level);
    }
    deallocate(&world->allocator, old_words, awake_bytes(world->awake_capacity));
    world->awake_capacity = capacity;
    return true;
}

bool schedule_reserve(lode_world *world)
{
    if (world->end == 0)
        schedule_compact(world);
    return world->order.count < INT32_MAX &&
           ARRAY_RESERVE(&world->allocator, world->order, world->order.count + 1) &&
           (world->order.capacity <= world->awake_capacity ||
            grow_awake(world, world->order.capacity));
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
    flag_all_dirty(a);
    wake(world, a);
}

void schedule_compact(lode_world *world)
{
    ASSERT(world->end == 0);
    if (world->order.count <= 2 * world->agent_count + PAGE_AGENTS && !world->has_wide_gap)
        return;
    world->has_wide_gap = false;
    size_t kept = 0;
    for (size_t position = 0; position < world->order.count; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT)
            continue;
        agent *a = agent_at(world, slot);
        bool is_awake = bits_has(world->awake[0], position);
        put_to_sleep(world, a);
        set_position(a, kept);
        world->order.items[kept++] = slot;
        if (is_awake)
            wake(world, a);
    }
    world->order.count = kept;
}

/* A bit above level 0 may outlast the word that it stands for, and is cleared here. */
static NEVER_INLINE size_t next_awake_word(lode_world *world, size_t word)
{
    uint64_t *const *awake = world->awake;
    size_t words = bits_words(world->order.count);
    while (word < words) {
        if (awake[0][word])
            return word;
        bits_remove(awake[1], word);
        size_t group = word / 64;
        uint64_t ahead = awake[1][group] >> word % 64;
        if (ahead) {
            word += lowest_bit(ahead);
            continue;
        }
        if (!awake[1][group])
            bits_remove(awake[2], group);
        ahead = awake[2][group / 64] >> group % 64 >> 1;
        word = 64 * (ahead ? group + 1 + lowest_bit(ahead) : (group / 64 + 1) * 64);
    }
    return SIZE_MAX;
}

size_t next_awake(lode_world *world, size_t position)
{
    uint64_t ahead = world->awake[0][position / 64] >> position % 64;
    if (ahead)
        return position + lowest_bit(ahead);
    size_t word = next_awake_word(world, position / 64 + 1);
    return word == SIZE_MAX ? word : word * 64 + lowest_bit(world->awake[0][word]);
}

static void place_alarm(lode_world *world, size_t index, alarm_entry entry)
{
    world->alarms.items[index] = entry;
    entry.a->alarm = (uint32_t)index + 1;
}

static void raise_alarm(lode_world *world, size_t hole, alarm_entry entry)
{
    const alarm_entry *heap = world->alarms.items;
    for (; hole > 0 && entry.at < heap[(hole - 1) / 2].at; hole = (hole - 1) / 2)
        place_alarm(world, hole, heap[(hole - 1) / 2]);
    place_alarm(world, hole, entry);
}

static void drop_alarm(lode_world *world, agent *a)
{
    const alarm_entry *heap = world->alarms.items;
    size_t hole = a->alarm - 1;
    size_t count = --world->alarms.count;
    a->alarm = 0;
    if (hole == count)
        return;
    alarm_entry last = heap[count];
    for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && heap[child + 1].at < heap[child].at;
        if (heap[child].at >= last.at)
            break;
        place_alarm(world, hole, heap[child]);
        hole = child;
    }
    raise_alarm(world, hole, last);
}

/* An alarm is never put off: one that rings early only costs a decision, which sets the next. */
void set_world_alarm(lode_world *world, agent *a, flicks time)
{
    ASSERT(!(a->flags & IS_LAYER));
    if (time == LODE_NEVER)
        return;
    alarm_entry entry = {time, a};
    if (a->alarm) {
        if (entry.at < world->alarms.items[a->alarm - 1].at)
            raise_alarm(world, a->alarm - 1, entry);
    } else if (ARRAY_RESERVE(&world->allocator, world->alarms, world->alarms.count + 1)) {
        raise_alarm(world, world->alarms.count++, entry);
    } else {
        flag_all_dirty(a);
        wake(world, a); /* staying awake does the same, more slowly */
    }
}

NEVER_INLINE void set_alarm(lode_world *world, agent *a, flicks clock)
{
    if (clock != LODE_NEVER && !(a->flags & PAUSED))
        set_world_alarm(world, a, time_of_clock(a, clock));
}

void ring_alarms(lode_world *world)
{
    while (world->alarms.count > 0 && world->alarms.items[0].at <= world->now) {
        agent *a = world->alarms.items[0].a;
        drop_alarm(world, a);
        flag_all_dirty(a);
        wake(world, a);
    }
}

void schedule_leave(lode_world *world, agent *a)
{
    if (a->alarm)
        drop_alarm(world, a);
    put_to_sleep(world, a);
    world->order.items[a->position] = NO_SLOT;
    world->agent_count--;
}

void schedule_free(lode_world *world)
{
    deallocate(&world->allocator, world->awake[0], awake_bytes(world->awake_capacity));
    ARRAY_FREE(&world->allocator, world->order);
    ARRAY_FREE(&world->allocator, world->alarms);
}
