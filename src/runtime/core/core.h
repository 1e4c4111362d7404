/* What all of the runtime uses: errors, the schedule, the queues of deferred work, and clocks. */
#ifndef LODE_RUNTIME_CORE_H
#define LODE_RUNTIME_CORE_H

#include "world.h"

/* ---- errors.c. Each that gives a status sets the world's error text, and returns the status. ----
 */

INTERNAL lode_status set_error(lode_world *world, lode_status status, const char *format, ...)
    FORMATS(3, 4);
INTERNAL lode_status refuse_stale(lode_agent handle);
INTERNAL lode_status refuse_closed(lode_world *world);
INTERNAL lode_status refuse_memory(lode_world *world);
INTERNAL lode_status refuse_in_handler(lode_world *world, const char *call);
/* For a call that drives, saves or removes a whole agent. */
INTERNAL lode_status refuse_layer(lode_world *world, const agent *layer, const char *call);
INTERNAL lode_status refuse_seconds(lode_world *world, const char *what, double seconds);
INTERNAL lode_status refuse_id(lode_world *world, const agent *a, lode_space space, lode_id id);
/* Gives the host a result, or frees one that ran out of memory. `out` points to its pointer. */
INTERNAL lode_status return_result(lode_world *world, void *result, void *out);
/* Finds a name, or refuses it with the nearest. `place` begins the text. */
INTERNAL lode_status look_up(lode_world *world, const lode_machine *machine, lode_space space,
                             const char *name, const char *place, lode_id *id);
/* Finds the agent of a handle that must not be stale or a layer's. */
INTERNAL lode_status whole_agent_of(lode_agent handle, const char *call, agent **a);
/* For a call that would add deferred work while the world `refuses_deferred`. */
INTERNAL lode_status refuse_deferred(lode_world *world, const char *call);

typedef struct agent_label {
    char text[2 * LODE_MAX_NAME + 32];
} agent_label;

/* `guard #1`, or `guard #1, layer "legs"`. */
INTERNAL const char *label_agent(agent_label *label, const agent *a);

/* ---- schedule.c ---- */

/* After it succeeds, schedule_join does. */
INTERNAL bool schedule_reserve(lode_world *world);
INTERNAL void schedule_join(lode_world *world, agent *a);
INTERNAL void schedule_leave(lode_world *world, agent *a);
INTERNAL void schedule_free(lode_world *world);
/* Closes the gaps in the order, once they are most of it. */
INTERNAL void schedule_compact(lode_world *world);
/* Sets the position of the agent and of its layers. */
INTERNAL void set_position(agent *a, size_t position);
/* The set's first position from that one on, or SIZE_MAX. */
INTERNAL size_t next_in_set(const lode_world *world, agent_set *set, size_t position);
/* Whatever gives an agent a stop calls this first. From then on the world keeps room for an alarm
 * of each agent, so a tick needs no memory for them. False if out of memory. */
INTERNAL bool need_alarms(lode_world *world);
/* Replaces the agent's alarm. `time` is the world's, or LODE_NEVER. */
INTERNAL void set_alarm(lode_world *world, agent *a, flicks time);
/* Wakes each agent whose alarm has come, and has all its machines decide. */
INTERNAL void ring_alarms(lode_world *world);
/* `node` is a block of the world's `nodes`, and becomes the work. */
INTERNAL deferred_work *defer(lode_world *world, void *node, deferred_kind kind, agent *a);
/* Takes the queue's first work, and frees its node. */
INTERNAL deferred_work take_deferred(lode_world *world, deferred_queue *queue);

static inline bool set_has(const agent_set *set, size_t position)
{
    return bits_has(set->levels[0], position);
}

static inline void set_add(agent_set *set, size_t position)
{
    size_t word = position / 64;
    if (!set->levels[0][word]) {
        bits_add(set->levels[1], word);
        bits_add(set->levels[2], word / 64);
    }
    bits_add(set->levels[0], position);
}

static inline void set_remove(agent_set *set, size_t position)
{
    bits_remove(set->levels[0], position);
}

/* Whether the round in progress is for everyone, and has still to reach the agent. */
static inline bool is_ahead_in_round(const lode_world *world, const agent *a)
{
    return a->position < world->tick.everyone_until && a->position >= world->tick.next_position;
}

/* Gives the agent a turn at the present moment, unless it is having one. */
static inline void wake(lode_world *world, const agent *a)
{
    ASSERT(a->position < world->order.count);
    agent *outer = outer_of(a);
    outer->flags &= (uint16_t)~ONLY_UPDATE_IS_DUE;
    if (outer == world->turn.a)
        return;
    if (UNLIKELY(is_ahead_in_round(world, a))) {
        world->tick.lookahead_version++;
        set_add(world->tick.round, a->position);
    } else {
        set_add(&world->due, a->position);
    }
}

/* Gives the agent or layer a turn with a decision. */
static inline void mark_dirty(lode_world *world, agent *a)
{
    a->flags |= NEEDS_DECISION;
    wake(world, a);
}

/* Marks the agent and all its running layers, and wakes it. */
static inline NEVER_NULL void mark_all_dirty(lode_world *world, agent *outer)
{
    for (agent *a = outer; a; a = next_running(a))
        a->flags |= NEEDS_DECISION;
    wake(world, outer);
}

/* Marks this record dirty, and each other whose decision can depend on its state. */
INTERNAL void mark_dependents_dirty(lode_world *world, agent *a);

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

/* ---- clock.c ---- */

/* The record's rare data, which is made at first use. NULL if out of memory. */
INTERNAL agent_rare_data *need_rare_data(lode_world *world, agent *a);
/* What passes on a clock of that speed in so much of the world's time. */
INTERNAL flicks scale_time(flicks time, double speed);
/* The least of the world's time in which so much passes at that speed, or LODE_NEVER. */
INTERNAL flicks unscale_time(flicks time, double speed);
/* The present reading, for an agent with PAUSED or OWN_CLOCK. */
INTERNAL flicks read_own_clock(const lode_world *world, const agent *outer);
/* What the clock reads at that time of the world, if it goes on as it does now. */
INTERNAL flicks clock_at(const lode_world *world, const agent *outer, flicks time);
INTERNAL flicks clock_at_tick_start(const lode_world *world, const agent *outer);
/* The earliest time of the world at which a running clock reads that much, or LODE_NEVER. */
INTERNAL flicks time_of_clock(const agent *outer, flicks clock);
/* Makes the clock of an agent without OWN_CLOCK read that much now. */
INTERNAL void set_clock(const lode_world *world, agent *outer, flicks clock);
/* Gives an agent that has rare data OWN_CLOCK, and makes the present that clock's last change. The
 * reading stays, and a timed pause goes on. */
INTERNAL void rebase_clock(const lode_world *world, agent *outer);
/* False if the agent has spent all of this tick so far in a pause, or has only just been spawned.
 */
INTERNAL bool has_run_in_tick(const lode_world *world, const agent *outer);

static inline flicks clock_of(const lode_world *world, const agent *a)
{
    a = outer_of(a);
    return UNLIKELY(a->flags & (PAUSED | OWN_CLOCK)) ? read_own_clock(world, a)
                                                     : world->moment - a->epoch;
}

/* The world's time as this agent sees it. In a tick by hand, it passes for that agent alone. */
static inline flicks moment_of(const lode_world *world, const agent *outer)
{
    return outer == world->tick.by_hand ? world->tick.moment : world->moment;
}

/* How much of the world's time is left of the agent's timed pause. */
static inline flicks pause_left(const lode_world *world, const agent *outer)
{
    if (!(outer->flags & OWN_CLOCK))
        return 0;
    return outer == world->tick.by_hand ? world->tick.hand_pause
                                        : later(outer->rare_data->since - world->moment, 0);
}

/* True after `pause`. No pause holds an agent while it is ticked by hand. */
static inline bool has_no_turns(const lode_world *world, const agent *outer)
{
    return UNLIKELY(outer->flags & PAUSED) && outer != world->tick.by_hand;
}

/* True after `pause`, and in a timed pause. */
static inline bool stands_still(const lode_world *world, const agent *outer)
{
    return UNLIKELY(outer->flags & (PAUSED | OWN_CLOCK)) && outer != world->tick.by_hand &&
           (outer->flags & PAUSED || outer->rare_data->since > world->moment);
}

/* Whether a fast clock has stopped short of the present, for a turn that comes first. */
static inline bool is_clock_behind(const lode_world *world, const agent *outer)
{
    return UNLIKELY(outer->flags & OWN_CLOCK) &&
           outer->rare_data->next_stop < clock_at(world, outer, moment_of(world, outer));
}

/* The speed that was set last, which may not count yet. */
static inline double newest_speed(const agent *outer)
{
    const agent_rare_data *rare_data = rare_data_of(outer);
    return rare_data->asked_speed == NO_SPEED ? rare_data->speed : rare_data->asked_speed;
}

#endif
