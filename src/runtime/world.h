/* A world as it lies in memory. */
#ifndef LODE_WORLD_H
#define LODE_WORLD_H

#include "agent.h"

/* Marks the definition of a function that a plain turn calls from another file. FLATTEN alone does
 * not reach them all. */
#if defined(LODE_ONE_UNIT) && defined(__GNUC__) && defined(__OPTIMIZE__)
#define IN_PLAIN_TURN inline __attribute__((always_inline))
#else
#define IN_PLAIN_TURN
#endif

#define NO_SLOT UINT32_MAX
enum { PAGE_AGENTS = 64, AWAKE_LEVELS = 3, ERROR_SIZE = 4 * LODE_MAX_NAME, REMEMBERED_MOVES = 16 };

typedef struct alarm_entry {
    flicks at; /* on the world's clock */
    agent *a;
} alarm_entry;

typedef struct observer_entry {
    lode_observer fn;
    void *user;
    uint32_t kinds;
} observer_entry;

/* A handler or observer that is running. */
typedef struct frame {
    struct frame *outer;
    agent *a;
    uint64_t source; /* the number of this call, or 0 until it asks for a change */
    lode_call call;
} frame;

/* A candidate with the arbiter's ruling on it; with LODE_MOVES, a move to make. */
typedef struct candidate {
    lode_cause cause;
    lode_id id;       /* of the request, rule or message */
    int32_t priority; /* already raised by the states that it enters */
    struct ruling ruling;
    const state *target; /* as named, which may be a parent; NULL for a request with no route */
    const state *leaf;
    bool is_twin;
    uint8_t traits; /* as in a change */
    lode_data data;
} candidate;

typedef struct deferred_queue {
    deferred_work *first, *last;
} deferred_queue;

/* The last few moves, for the error that names a cycle. */
typedef struct move_log {
    const agent *movers[REMEMBERED_MOVES];
    uint16_t states[REMEMBERED_MOVES];
    size_t count;
} move_log;

/* The part of a turn by hand that comes after the last change of speed. */
typedef struct hand_span {
    flicks clock;        /* at its start */
    flicks length, used; /* before the speed is applied */
} hand_span;

/* The turn of an EXTENDED agent, or any agent's settle. It is not on the stack, so that it can go
 * on after a handler has unwound the tick. */
typedef struct turn_state {
    agent *a;        /* NULL outside such a turn */
    uint64_t number; /* differs for each turn */
    uint64_t span;   /* differs for each rest, and after each message in one */
    flicks clock;    /* the agent's, which moves in the turn only with exact timing */
    flicks time;     /* with exact timing, the world's time at that clock */
    flicks end;      /* the clock at which a turn by hand ends, or LODE_NEVER in the world's tick */
    hand_span by_hand;
    lode_data awaited;  /* the data of the message that a `wait_for` has taken */
    uint64_t own_from;  /* messages after this serial were sent at this moment of the turn */
    unsigned steps;     /* at this moment, since the last message from outside */
    unsigned last_move; /* the step that made it */
    bool may_unwind;    /* with exact timing: an `update` may, and no other handler */
    bool has_decided;   /* with default timing: the agent or a layer has */
    bool has_advanced, is_at_end, spent_change, is_stuck;
    move_log moves;
} turn_state;

/* The agent with the most pending messages, for the error at the limit. */
typedef struct fullest_agent {
    uint64_t tick; /* when it was sought, plus 1 */
    lode_agent handle;
    size_t count;
    lode_id message; /* the commonest there, if more than half are the same */
} fullest_agent;

struct lode_world {
    agent **pages; /* of PAGE_AGENTS each */
    size_t slot_count;
    /* A bit for each position in `order`, then a bit for each word of the level before. */
    uint64_t *awake[AWAKE_LEVELS];
    ARRAY(uint32_t) order; /* slots in spawn order, with NO_SLOT where an agent was */
    flicks now;            /* during a tick, its end */
    uint64_t ticks;
    uint64_t serial;  /* orders requests, changes and messages */
    uint64_t barrier; /* with default timing, messages sent after this serial are not due yet */
    frame *running;
    void *context;
    deferred_queue deferred;
    uint32_t observed;  /* the kinds of all observers */
    unsigned depth;     /* of calls in progress that run handlers */
    bool failed;        /* a handler has failed in the innermost of those calls */
    size_t cursor, end; /* of the tick in progress; `end` is 0 outside one */
    /* These are not on the stack, so that a tick can go on after a handler has unwound it. */
    frame outermost; /* of `update`, `exit` and `enter`, which never run inside another handler */
    candidate move;  /* the one in progress */
    unsigned kept;   /* how many ancestors it keeps */
    bool oscillates; /* it begins an oscillation */
    unsigned pull_step;
    pool nodes;
    size_t agent_count, message_count;

    flicks tick_start;
    turn_state turn;
    const agent *departing;    /* its move has begun, and its `exit` handlers have not */
    deferred_queue after_tick; /* what other agents did to EXTENDED ones during this tick */
    bool refuses_deferred;     /* deferred work has reached its limit, and must come to an end */
    bool is_closed;
    bool is_restoring; /* a restore is asking for owners, and may still be undone */
    bool has_wide_gap; /* the next schedule_compact closes the gaps, however few they are */
    bool has_stopped_observers;
    unsigned emitting; /* how many events are going round the observers */
    size_t awake_capacity, page_capacity;
    uint32_t free_slots, destroyed_slots, spawned;
    ARRAY(alarm_entry) alarms; /* a heap */
    ARRAY(observer_entry) observers;
    population **populations; /* a hash table, by machine */
    size_t population_count, population_buckets;
    uint64_t populations_made;
    pool details;
    fullest_agent fullest;
    /* Snapshots and recorders lie above the runtime, so each leaves the function that frees it. */
    struct rollback *rollback;
    uint32_t *holds; /* for each slot, how many snapshots hold its agent */
    size_t hold_count;
    void (*free_rollback)(lode_world *world);
    void (*free_recorders)(lode_world *world);
    /* Whoever defers a DEFERRED_RESTORED_ENTRY sets this, for the same reason. */
    void (*run_restored_entry)(lode_world *world, const deferred_work *work);
    name_table message_names;
    arena storage;
    lode_keeper keeper;
    lode_error_listener error_listener;
    lode_allocator allocator;
    char error[ERROR_SIZE];
    char failure[ERROR_SIZE]; /* the failed handler's, since later handlers can overwrite `error` */
};

static inline agent *agent_at(const lode_world *world, size_t slot)
{
    return &world->pages[slot / PAGE_AGENTS][slot % PAGE_AGENTS];
}

/* NULL if the handle is stale. */
static inline agent *agent_of(lode_agent handle)
{
    if (!handle.world || handle.slot >= handle.world->slot_count)
        return NULL;
    agent *a = agent_at(handle.world, handle.slot);
    return a->generation == handle.generation ? a : NULL;
}

static inline lode_agent handle_of(lode_world *world, const agent *a)
{
    lode_agent handle = {world, a->slot, a->generation};
    return handle;
}

static inline void retain_data(const lode_world *world, lode_data data)
{
    if (data && world->keeper.retain_data)
        world->keeper.retain_data(world->keeper.user, data);
}

static inline void release_data(const lode_world *world, lode_data data)
{
    if (data && world->keeper.release_data)
        world->keeper.release_data(world->keeper.user, data);
}

static inline void replace_data(const lode_world *world, lode_data *kept, lode_data data)
{
    if (*kept == data)
        return;
    retain_data(world, data);
    release_data(world, *kept);
    *kept = data;
}

#endif
