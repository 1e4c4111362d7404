/* A world as it lies in memory. */
#ifndef LODE_WORLD_H
#define LODE_WORLD_H

#include "../../driver.h"
#include "agent.h"

/* Marks the definition of a function that the commonest turns call from another file. FLATTEN alone
 * does not reach them all. */
#if defined(LODE_ONE_UNIT) && defined(__GNUC__) && defined(__OPTIMIZE__)
#define INLINED_IN_TURN inline __attribute__((always_inline))
#else
#define INLINED_IN_TURN
#endif

#define NO_SLOT UINT32_MAX
enum { PAGE_AGENTS = 64, SET_LEVELS = 3, ERROR_SIZE = 4 * LODE_MAX_NAME, REMEMBERED_MOVES = 16 };

/* A set of agents: a bit for each position in the world's `order`, then a bit for each word of the
 * level before. So a few agents are found quickly among millions. */
typedef struct agent_set {
    uint64_t *levels[SET_LEVELS];
} agent_set;

/* What the world counts for each position, in order to find loops. Old values do no harm. */
typedef struct loop_tally {
    unsigned millisecond : 18, turns : 14;
    uint32_t first_cause; /* its first entry in the world's `causes`, if that entry is its own */
} loop_tally;

/* An agent has taken a message at the present moment, and then sent another with no delay. */
typedef struct message_cause {
    const agent *taker;
    uint64_t names; /* bit_of its message and of all that led to it */
    lode_id message;
    uint32_t cause; /* as in a pending_message */
} message_cause;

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
    lode_call call;
    lode_answer (*fn)(const lode_call *call); /* only in the world's `tick_frame` */
    struct frame *outer;
    agent *a;
    uint64_t source; /* the number of this call, or 0 until it asks for a change */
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
    uint64_t source; /* of a change */
} candidate;

/* What the move in progress does besides, in an agent that uses playback. */
typedef struct playback_move {
    double offset; /* below 0 for none */
    const lode_handler *action;
    lode_id action_of;      /* the state whose rule or table has the action */
    uint64_t parked_depths; /* a bit for each state that is left and can resume */
} playback_move;

typedef struct deferred_queue {
    deferred_work *first, *last;
} deferred_queue;

/* The last few moves of an agent that is close to a limit, for the error that names the loop. */
typedef struct move_log {
    const agent *movers[REMEMBERED_MOVES];
    uint16_t states[REMEMBERED_MOVES];
    size_t count;
    const agent *of;
    uint32_t tick;
} move_log;

typedef enum tick_phase { BETWEEN_TICKS, TICK_START, INSIDE_TICK, TICK_END } tick_phase;

/* The tick in progress: the world's, or that of one agent which is ticked by hand. */
typedef struct tick_state {
    tick_phase phase;
    uint32_t number; /* It is never 0 and never rewound, and ticks by hand count too. */
    flicks start, end, moment;
    double dt;

    /* The round in progress. Every agent has a turn in the first round of the start and of the end,
     * so one that is woken before its place joins that round. */
    agent_set *round;
    size_t next_position;
    size_t everyone_until; /* 0 in any other round */
    bool is_for_everyone;
    uint64_t lookahead_version; /* It counts the agents that have joined in that way. */
    size_t rounds_left;         /* at this moment */

    uint64_t sent_before; /* Messages up to this serial were sent before the present moment. */
    uint32_t millisecond; /* It differs for each millisecond in which there is a moment. */
    flicks millisecond_end;
    bool runs_no_handlers; /* The driver has forbidden it for now. */

    agent *by_hand;
    flicks hand_pause; /* what will be left of that agent's timed pause afterwards */
} tick_state;

/* Where a turn goes on. */
typedef enum turn_step {
    BEGIN_TURN,
    UPDATE,
    AFTER_UPDATE, /* These four follow the call that is in the world's `tick_frame`. */
    AFTER_EARLY_UPDATE,
    AFTER_EXIT,
    AFTER_ENTER,
    AFTER_ALL_UPDATES,
    EXPIRE,
    COME_TO_REST,
    MAKE_MOVE, /* The world's `move` is decided already. */
    GIVE_UP,
    END_TURN,
    /* These three are only results of a step. */
    NOTHING_APPLIES,
    CALL_IS_DUE,
    LEAVE_TURN
} turn_step;

/* The turn in progress, or a settle. It is not on the stack, so that it can go on after a call
 * which the driver has made. */
typedef struct turn_state {
    agent *a; /* NULL outside a turn */
    turn_step step;
    unsigned steps; /* at this reading of the clock, since the last message */
    bool is_settling;
    bool start_is_due,
        end_is_due;             /* Its turn of the start or the end of the tick is still to come. */
    bool has_skipped_beginning; /* It began with ONLY_UPDATE_IS_DUE. */
    bool is_for_expiry;         /* It follows the last one at once, because something is overdue. */
    bool has_updated;           /* It began with `update`, whether or not there was a handler. */
    bool has_too_many;          /* The agent has reached the limit of turns. */
    bool is_near_limit;         /* It is close to that limit, so its moves are logged. */
    flicks alarm; /* the world's time of the agent's next turn, once this one is over */

    /* Stamps only grow. A rest begins in each turn, and again with each message. */
    uint64_t stamp, began_at, rest_began_at;
    uint64_t moved_at; /* the last move or new pass of a loop, in an agent that uses playback */
    lode_data awaited; /* the data of the message that a `wait_for` has taken */

    lode_id taken;        /* the last message of this rest, or LODE_NONE */
    uint32_t taken_cause; /* that message's cause */
    uint32_t own_cause;   /* the entry for the taking itself, or 0 until one is needed */
    move_log moves;
} turn_state;

typedef enum taker_kind { TAKEN_BY_ITEM, TAKEN_BY_RUN, TAKEN_TO_KEEP } taker_kind;

/* What has taken a message in one agent or layer, for a recording. */
typedef struct message_taker {
    taker_kind how;
    lode_id holder; /* the state that has the item or keeps the message, or LODE_NONE */
    uint32_t item;  /* its number in its `on` entry, from 1 */
} message_taker;

struct lode_world {
    agent **pages; /* of PAGE_AGENTS each */
    size_t slot_count;
    ARRAY(uint32_t) order; /* slots in spawn order, with NO_SLOT where an agent was */
    flicks now;            /* during a tick, its end */
    flicks moment;         /* the present, which between ticks is `now` */
    uint64_t ticks;
    uint64_t serial; /* It orders requests, changes and messages. */
    frame *running;
    void *context;
    deferred_queue deferred;
    uint32_t observed; /* the kinds of all observers */
    unsigned depth;    /* of calls in progress that run handlers */
    bool failed;       /* A handler has failed in the innermost of those calls. */
    pool nodes;
    size_t agent_count, message_count;

    frame tick_frame;       /* of the call that a turn hands out */
    candidate move;         /* the one in progress */
    unsigned shared_depth;  /* how many ancestors stay active through it */
    bool oscillates;        /* It begins an oscillation. */
    flicks caught_up;       /* how long before the move the new state's time begins */
    const agent *departing; /* Its move has begun, and it is still in the old state. */
    bool has_effects;       /* The next field is filled in. */
    playback_move effects;
    tick_state tick;
    turn_state turn;

    /* Who has a turn. An agent that is in none of these sets and has no alarm costs nothing. */
    agent_set awake;     /* at the end of each tick */
    agent_set due;       /* in the next round, which between ticks is the next tick's first */
    agent_set round;     /* in this round, unless that is the first of the end */
    agent_set next_tick; /* at the start of the next tick */
    loop_tally *tallies;
    char *schedule_memory; /* of the sets and the tallies */
    size_t schedule_capacity;
    ARRAY(alarm_entry) alarms; /* a heap of each agent's next stop */
    ARRAY(message_cause) causes;

    deferred_queue after_round, echoes;
    bool refuses_deferred;    /* Deferred work has reached its limit, and must come to an end. */
    const agent *skips_exits; /* If this agent is removed now, it runs no `exit`. */
    bool is_closed;
    bool is_restoring; /* A restore is asking for owners, and may still be undone. */
    bool has_wide_gap; /* The next schedule_compact closes the gaps, however few they are. */
    bool has_stopped_observers;
    unsigned emitting;     /* how many events are going round the observers */
    uint64_t played_ticks; /* the most that it had begun before a rewind */
    size_t page_capacity;
    uint32_t free_slots, destroyed_slots, spawned;
    ARRAY(observer_entry) observers;
    population **populations; /* a hash table, by machine */
    size_t population_count, population_buckets;
    uint64_t populations_made;
    pool rare_data;
    lode_driver driver;
    /* Snapshots and recorders lie above the runtime, so each leaves the function that frees it. */
    struct rollback *rollback;
    uint32_t *snapshot_refs; /* for each slot, how many snapshots hold its agent */
    size_t snapshot_ref_count;
    void (*free_rollback)(lode_world *world);
    void (*free_recorders)(lode_world *world);
    void (*record_taker)(lode_world *world, const agent *a, const pending_message *message,
                         message_taker taker);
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

static inline bool is_ticking(const lode_world *world)
{
    return world->tick.phase != BETWEEN_TICKS;
}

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

/* ---- An agent's layers ---- */

/* The agent's layer with that index; with LODE_NONE, the agent. */
static inline agent *layer_at(const agent *outer, lode_id index)
{
    return index == LODE_NONE ? (agent *)outer
                              : agent_at(outer->population->world, layer_slots_of(outer)[index]);
}

/* The record whose machine lists this layer. */
static inline agent *parent_of(const agent *layer)
{
    return layer_at(layer->outer, machine_of(layer->outer)->layers[layer->place.index].parent);
}

/* NULL if none of the agent's layers runs. */
static inline agent *first_layer(const agent *outer)
{
    if (!outer->population->has_layers)
        return NULL;
    uint32_t slot = layer_slots_of(outer)[FIRST_RUNNING];
    return slot == NO_SLOT ? NULL : agent_at(outer->population->world, slot);
}

/* Leads from an agent through its running layers, in the order of their turns, to NULL. A move
 * changes only what comes after the one that moves, so a walk can go on after it. */
static inline agent *next_running(const agent *a)
{
    return a->flags & IS_LAYER ? a->next_layer : first_layer(a);
}

#endif
