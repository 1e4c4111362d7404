/* Worlds and agents as they lie in memory, and what the parts of the runtime share. */
#ifndef LODE_RUNTIME_H
#define LODE_RUNTIME_H

#include "../machine/machine.h"

/* A century. Sums of a few clocks and delays cannot overflow. */
#define LATEST_CLOCK ((flicks)1 << 61)

enum { NO_STATE = UINT16_MAX, NO_JOB = UINT16_MAX, PAGE_AGENTS = 64 };

/* ---- What an agent has pending. All of these are blocks of the world's `nodes`. ---- */

/* What stands behind a verdict, and so what `by` is. */
typedef enum obstacle {
    NO_OBSTACLE,
    UNFINISHED,
    TOO_EARLY,      /* `after` */
    UNSTEADY,       /* `steady` */
    OTHER_REQUEST,  /* by: the request that holds or blocks */
    FORBIDDEN,      /* by: the subset */
    NO_CONDITION,   /* by: the state */
    WHEN_FALSE,     /* by: the state */
    UNLESS_TAG,     /* by: the tag */
    ALREADY_ACTIVE, /* a rule's target */
} obstacle;

typedef struct ruling {
    unsigned verdict : 4, obstacle : 4, by : 24;
} ruling;

/* An agent's are listed in rank order. */
typedef struct pending_request {
    struct pending_request *next;
    lode_data data;
    int64_t limit; /* a switch's deadline, or a job's missed ticks */
    uint64_t arrival;
    lode_id id;
    int32_t priority;
    ruling last;
    uint16_t exit_of; /* the job that queued it, or NO_JOB */
    uint8_t kind;
    bool interrupt : 1, called : 1;
    bool brought : 1; /* it made the move into the current state */
} pending_request;

/* A handler call's or the host's say in a change. An agent's are listed earliest first. */
typedef struct pending_change {
    struct pending_change *next;
    lode_data data;
    uint64_t source; /* HOST, or a frame's */
    lode_id target;
    lode_id message; /* whose handler spoke, or LODE_NONE */
    int32_t priority;
    ruling last;
} pending_change;

enum { HOST = 0 };

/* An agent's form a skew heap, by due time and then by sending. */
typedef struct pending_message {
    struct pending_message *left, *right;
    lode_data data;
    flicks due;
    uint64_t sent;
    lode_id id;
} pending_message;

/* The last change, request or message that came to nothing: one of each cause, for `why`. */
typedef struct lost_item {
    struct lost_item *next;
    uint64_t tick;
    lode_cause cause;
    lode_id id, from;
    int32_t priority;
    ruling last;
    lode_id leaf; /* where a change would have ended */
} lost_item;

typedef enum deferred_kind {
    DEFERRED_ENTER,
    DEFERRED_REQUESTED,
    DEFERRED_ENDED,
    DEFERRED_REMOVE,
    DEFERRED_DESTROY
} deferred_kind;

/* Work that waits until the handler or move in hand is over. */
typedef struct deferred_work {
    struct deferred_work *next;
    struct agent *a;
    lode_data data;
    lode_id request;
    int32_t priority;
    deferred_kind kind;
    lode_ending ending;
    bool queues_exit;
} deferred_work;

/* ---- Agents ---- */

enum {
    NEEDS_DECISION = 1 << 0, /* a decision could now come out differently from the last */
    PAUSED = 1 << 1,         /* `epoch` holds the clock itself */
    JOINING = 1 << 2,        /* resumed ahead of the tick's cursor */
    LEAVING = 1 << 3,        /* its removal has been asked for */
    NO_EXIT = 1 << 4,        /* its removal runs no `exit` */
    GONE = 1 << 5,           /* it has left, and takes no more requests */
    ANSWERED = 1 << 6,       /* some of its answers are not UNANSWERED */
    RUN_WAITING = 1 << 7,
    RUN_OVER = 1 << 8,
    RUN_HAS_MESSAGE = 1 << 9, /* `run` waits for the first of `messages`, which is due */
    RUN_FLAGS = RUN_WAITING | RUN_OVER | RUN_HAS_MESSAGE
};

/* 128 bytes, with what every tick reads in the first half. Agents never move in memory. */
typedef struct agent {
    struct population *population;
    void *owner;
    pending_request *requests;
    pending_message *messages;
    pending_change *changes;
    char *extras; /* see population */
    uint32_t slot, generation;
    uint32_t position; /* in the world's `order`; in a free slot, the next free one */
    uint16_t state, flags;

    flicks epoch; /* the world's time when this clock read 0 */
    flicks entered, busy_until;
    lode_data data;
    lost_item *lost;
    uint32_t alarm; /* its index in the world's `alarms` plus 1, or 0 */
    uint32_t number;
    uint16_t previous, subset;
    uint32_t moved_tick; /* the low half of the tick */
    int32_t moved_priority;
    unsigned moved_cause : 3, returns : 3;
    signed moved_name : 26;
} agent;

typedef struct run_wait {
    flicks deadline;
    lode_id what; /* a message, or a LODE_WAIT_ */
} run_wait;

enum { UNANSWERED, ANSWERED_NO, ANSWERED_YES };

/* What a world keeps for its agents of one machine. */
typedef struct population {
    const lode_machine *machine;
    const state *states;
    struct population *next;
    size_t members;
    /* Each member's `extras` holds its parameters, then these, as far as the machine needs them. */
    size_t entries_at, steady_at, wait_at, history_at, answers_at, extras_size;
    pool extras;
    lode_id *messages; /* the machine's id for each of the world's */
    size_t message_count;
    struct route_finder *finder; /* NULL without requests */
    arena storage;
} population;

/* ---- Worlds ---- */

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
    uint64_t source; /* 0 until it has its say */
    lode_call call;
} frame;

/* A candidate with the arbiter's ruling on it; with LODE_MOVES, a move to make. */
typedef struct candidate {
    lode_cause cause;
    lode_id id; /* of the request, rule or message */
    int32_t priority;
    struct ruling ruling;
    const state *target; /* as named, which may be a parent; NULL for a request with no route */
    const state *leaf;
    bool is_twin;
    lode_data data;
} candidate;

#define NO_SLOT UINT32_MAX
enum { AWAKE_LEVELS = 3, ERROR_SIZE = 4 * LODE_MAX_NAME };

struct lode_world {
    agent **pages; /* of PAGE_AGENTS each */
    size_t slot_count;
    /* A bit for each position in `order`, then a bit for each word of the level before. */
    uint64_t *awake[AWAKE_LEVELS];
    ARRAY(uint32_t) order; /* slots in spawn order, with NO_SLOT where an agent was */
    flicks now;
    uint64_t ticks;
    uint64_t serial;  /* orders arrivals, says and messages */
    uint64_t barrier; /* messages sent from this serial on are not due yet */
    frame *running;
    void *context;
    deferred_work *deferred, *last_deferred;
    uint32_t observed;  /* the kinds of all watchers */
    unsigned depth;     /* of calls in progress that run handlers */
    bool failed;        /* a handler has, in the innermost of them */
    size_t cursor, end; /* of the tick in progress; `end` is 0 outside one */
    /* These are not on the stack, so that a tick can go on after a handler has unwound it. */
    frame outermost; /* of `update`, `exit` and `enter`, which never run inside another handler */
    candidate move;  /* the one in hand */
    unsigned kept;   /* how many ancestors it keeps */
    bool oscillates; /* it begins an oscillation */
    pool nodes;
    size_t agent_count, message_count;
    size_t awake_capacity, page_capacity;
    uint32_t free_slots, destroyed_slots, spawned;
    ARRAY(alarm_entry) alarms; /* a heap */
    ARRAY(observer_entry) observers;
    population *populations;
    name_table message_names;
    arena storage;
    lode_keeper keeper;
    lode_allocator allocator;
    char error[ERROR_SIZE];
    char failure[ERROR_SIZE]; /* the failed handler's, since later handlers can overwrite `error` */
};

/* ---- Reading an agent ---- */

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

static inline const lode_machine *machine_of(const agent *a)
{
    return a->population->machine;
}

static inline const state *leaf_of(const agent *a)
{
    return &a->population->states[a->state];
}

/* The leaf's ancestor at that depth, or the leaf. */
static inline const state *level_of(const agent *a, const state *leaf, unsigned depth)
{
    return depth == leaf->depth ? leaf : &a->population->states[leaf->path[depth]];
}

static inline flicks clock_of(const lode_world *world, const agent *a)
{
    return a->flags & PAUSED ? a->epoch : world->now - a->epoch;
}

static inline double *params_of(const agent *a)
{
    return (double *)(void *)a->extras;
}

/* When each active ancestor was entered, by depth. */
static inline flicks *entries_of(const agent *a)
{
    return (flicks *)(void *)(a->extras + a->population->entries_at);
}

/* Since when each `steady` rule has been true, or LODE_NEVER. */
static inline flicks *steady_of(const agent *a)
{
    return (flicks *)(void *)(a->extras + a->population->steady_at);
}

static inline run_wait *wait_of(const agent *a)
{
    return (run_wait *)(void *)(a->extras + a->population->wait_at);
}

static inline uint16_t *history_of(const agent *a)
{
    return (uint16_t *)(void *)(a->extras + a->population->history_at);
}

/* What each `when` function said in the last decision. */
static inline uint8_t *answers_of(const agent *a)
{
    return (uint8_t *)(a->extras + a->population->answers_at);
}

static inline bool run_is_pending(const agent *a, const state *leaf)
{
    return leaf->run.fn && !(a->flags & RUN_OVER);
}

/* When the leaf's `seconds` and its busyness are both over. */
static inline flicks timed_end(const agent *a, const state *leaf)
{
    flicks end = a->entered + leaf->seconds;
    return end > a->busy_until ? end : a->busy_until;
}

static inline flicks finish_time(const agent *a, const state *leaf)
{
    return run_is_pending(a, leaf) ? LODE_NEVER : timed_end(a, leaf);
}

static inline bool is_id(lode_id id, lode_id count)
{
    return (uint32_t)id < (uint32_t)count;
}

static inline flicks earlier(flicks one, flicks other)
{
    return one < other ? one : other;
}

static inline bool serves(const lode_machine *machine, const state *s, lode_id request_id)
{
    return has_tag(machine, s, machine->requests[request_id].tag);
}

/* Jobs and state requests stay once reached, and hold their tag. */
static inline bool is_lasting(const pending_request *r)
{
    return r->kind >= LODE_JOB;
}

static inline pending_request *find_request(const agent *a, lode_id id)
{
    pending_request *r = a->requests;
    while (r && r->id != id)
        r = r->next;
    return r;
}

/* Highest priority, then earliest. */
static inline pending_change *best_change(const agent *a)
{
    pending_change *best = a->changes;
    for (pending_change *other = best ? best->next : NULL; other; other = other->next)
        best = other->priority > best->priority ? other : best;
    return best;
}

static inline ruling ruled(lode_verdict verdict, obstacle cause, lode_id by)
{
    ruling made = {(unsigned)verdict & 15U, (unsigned)cause & 15U, (unsigned)by & 0xffffffU};
    return made;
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

#include "parts.h"

#endif
