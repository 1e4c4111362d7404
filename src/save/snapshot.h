/* A snapshot as it lies in memory. */
#ifndef LODE_RUNTIME_SAVE_SNAPSHOT_H
#define LODE_RUNTIME_SAVE_SNAPSHOT_H

#include "save.h"

/* A `run` that was waiting. Its stamp tells whether it has gone on since. */
typedef struct waiting_run {
    agent *a;
    uint32_t stamp;
    bool is_kept; /* during a rewind */
} waiting_run;

/* Pointers to records stay good, because the snapshot holds its agents.
 *
 * `records` has each agent in spawn order, followed by its layers. Each is its `agent`, its details
 * if it has any, its extras, and then copies of its requests, changes, lost items and messages. A
 * copy's link is not NULL if another follows. */
struct lode_snapshot {
    lode_world *world; /* NULL once that is closed */
    lode_snapshot *next, **link;
    lode_allocator allocator;
    bool is_outdated, is_destroyed;

    flicks now, tick_start;
    uint64_t ticks;
    uint32_t spawned;
    size_t agent_count, message_count;
    ARRAY(uint32_t) order;
    ARRAY(uint64_t) awake; /* the first level */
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
    return a->slot < world->hold_count && world->holds[a->slot] > 0;
}

/* Refuses a snapshot of another world. */
INTERNAL lode_status check_snapshot_world(lode_world *world, const lode_snapshot *snapshot,
                                          const char *call);

#endif
