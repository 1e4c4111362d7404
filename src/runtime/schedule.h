/* Who is due in a tick: the spawn order, the set of the awake, and the alarms. */
#ifndef LODE_RUNTIME_SCHEDULE_H
#define LODE_RUNTIME_SCHEDULE_H

#include "world.h"

/* After it succeeds, schedule_join does. */
INTERNAL bool schedule_reserve(lode_world *world);
INTERNAL void schedule_join(lode_world *world, agent *a);
INTERNAL void schedule_leave(lode_world *world, agent *a);
INTERNAL void schedule_free(lode_world *world);
/* Closes the gaps in the order, once they are most of it. Not during a tick. */
INTERNAL void schedule_compact(lode_world *world);
/* Sets the position of the agent and of its layers. */
INTERNAL void set_position(agent *a, size_t position);
/* The first position from that one on whose agent is awake, or SIZE_MAX. */
INTERNAL size_t next_awake(lode_world *world, size_t position);
/* Marks the agent dirty once its clock reaches that time, or sooner. */
INTERNAL void set_alarm(lode_world *world, agent *a, flicks clock);
/* The same, for a time of the world. */
INTERNAL void set_world_alarm(lode_world *world, agent *a, flicks time);
INTERNAL void ring_alarms(lode_world *world);

/* Both ends, since the block may straddle two cache lines. It may be NULL.
 * gcc drops a call that only prefetches, unless the function is always inlined. */
ALWAYS_INLINE void prefetch_block(const void *block, size_t size)
{
    PREFETCH(block);
    PREFETCH((uintptr_t)block + size - 1);
}

/* Records that were made together lie together. This one is a few steps ahead. */
ALWAYS_INLINE void prefetch_neighbour(const agent *a)
{
    prefetch_block((const void *)((uintptr_t)a + 4 * sizeof *a), sizeof *a);
}

/* Ticks, and most games, go through agents in about the order of their slots. In a crowd that
 * outgrows the cache, this fetches ahead: an agent, then its first request, then its second. */
ALWAYS_INLINE void prefetch_requests(const lode_world *world, const agent *a)
{
    enum { STAGE = 12, CACHED_AGENTS = 1 << 14 };
    if (world->slot_count <= CACHED_AGENTS || a->slot + 3 * STAGE >= world->slot_count)
        return;
    const pending_request *fetched = agent_at(world, a->slot + STAGE)->requests;
    prefetch_block(agent_at(world, a->slot + 3 * STAGE), sizeof *a);
    prefetch_block(agent_at(world, a->slot + 2 * STAGE)->requests, sizeof *fetched);
    prefetch_block(fetched ? fetched->next : NULL, sizeof *fetched);
}

/* Gives the agent a turn: in this tick if its place has not been passed, or else in the next. */
static inline void wake(lode_world *world, const agent *a)
{
    ASSERT(a->position < world->order.count);
    size_t word = a->position / 64;
    if (!world->awake[0][word]) {
        bits_add(world->awake[1], word);
        bits_add(world->awake[2], word / 64);
    }
    bits_add(world->awake[0], a->position);
}

static inline void put_to_sleep(lode_world *world, const agent *a)
{
    bits_remove(world->awake[0], a->position);
}

/* Gives the agent or layer a turn with a decision. */
static inline void mark_dirty(lode_world *world, agent *a)
{
    a->flags |= NEEDS_DECISION;
    wake(world, a);
}

/* The agent that comes after the tick's cursor, if it is awake. */
static inline agent *awake_neighbour(const lode_world *world)
{
    size_t position = world->cursor + 1;
    if (position >= world->end || !bits_has(world->awake[0], position))
        return NULL;
    return agent_at(world, world->order.items[position]);
}

/* Whether the tick in progress has still to reach the agent. */
static inline bool is_ahead_in_tick(const lode_world *world, const agent *a)
{
    return a->position > world->cursor && a->position < world->end;
}

#endif
