/* An agent as it lies in memory. A layer of an agent is a record of the same type. */
#ifndef LODE_AGENT_H
#define LODE_AGENT_H

#include "pending.h"

/* A century. Sums of a few clocks and delays cannot overflow. */
#define LATEST_CLOCK ((flicks)1 << 61)

enum {
    NEEDS_DECISION = 1 << 0,     /* A decision could now come out differently from the last. */
    PAUSED = 1 << 1,             /* It is set by `pause`. A timed pause has no flag. */
    OWN_CLOCK = 1 << 2,          /* Its rare data says how its clock runs. */
    ONLY_UPDATE_IS_DUE = 1 << 3, /* Its turn at the end of the tick has nothing else to do. */
    STUCK = 1 << 4,              /* It was caught in a loop, and has no more turns in this tick. */
    REMOVAL_PENDING = 1 << 5,    /* Its removal has been asked for. */
    EXITED = 1 << 6,             /* It has left its state for good, and takes no more requests. */
    ANSWERED = 1 << 7,           /* Its decisions have met a `when` function. */
    RUN_WAITING = 1 << 8,
    RUN_OVER = 1 << 9,
    RUN_HAS_MESSAGE = 1 << 10, /* The message that `run` waits for has been delivered. */
    RUN_FAILED = 1 << 11,      /* It comes with RUN_OVER. */
    RUN_RESTARTS = 1 << 12,    /* It was waiting before a restore, and has not begun again yet. */
    HAS_RARE_DATA = 1 << 13,
    IS_LAYER = 1 << 14,
    STOPPED = 1 << 15, /* A layer that is not running has it, with EXITED. */
    RUN_FLAGS = RUN_WAITING | RUN_OVER | RUN_HAS_MESSAGE | RUN_FAILED | RUN_RESTARTS
};

enum { NO_SPEED = -1 };

/* What few agents need, so that the rest stay small. It is made at first use. */
typedef struct agent_rare_data {
    lost_item *lost;
    /* With OWN_CLOCK, the clock reads `epoch` until the world's time `since`, and then runs at
     * `speed`. So a `since` that has not come yet is a timed pause. */
    flicks since;
    double speed;
    flicks runs_from; /* the world's time at which its last pause ended, or will end */
    /* A fast clock can pass several stops within one flick of the world. It waits at this reading
     * until the agent has had its turn there. */
    flicks next_stop;
    flicks at_tick_start; /* what the clock read when the tick `changed_in` began */
    double asked_speed;   /* It becomes `speed` after this round. It may be NO_SPEED. */
    flicks pause_asked;   /* It becomes `pause_due` after this round. */
    flicks pause_due;     /* the length of a timed pause that begins after the next turn */
    lode_data memory;
    playback_note *playback;
    uint32_t changed_in;     /* the number of the last tick in which the clock was changed */
    uint32_t token;          /* for this visit to the leaf, or 0 if none was asked for */
    uint32_t tokens;         /* how many it has given out */
    unsigned visit : 29;     /* It counts moves. Only whether it has changed matters. */
    unsigned has_scoped : 1; /* A pending message may have this record as its scope. */
    /* It may have playback notes or times from expressions. If a layer has this, so has its agent.
     */
    unsigned has_playback : 1;
    unsigned has_resumed : 1; /* in its last move */
} agent_rare_data;

/* When a machine last moved and had its `update`, and whether it waits. Each `_in` is the number of
 * a tick. Only the present tick's number means anything, so none of them is saved. */
typedef struct frame_timing {
    flicks moved_at, updated_at; /* on the agent's clock */
    uint32_t moved_in, updated_in;
    uint32_t ended_in;      /* The agent's turn at the end of that tick is accounted for. */
    uint16_t catches_up_to; /* the leaf whose time would count from `moved_at`, or NO_STATE */
    uint8_t waits;          /* wait_reason */
    bool has_updated : 1, has_waited : 1; /* since it entered the leaf */
    bool asks_functions : 1;              /* in its next decision that is not held */
    /* It has had a message since its last decision, so the next one calls the `when` functions of
     * the rules that lead to a final state. A later message then cannot undo a death. */
    bool asks_for_death : 1;
} frame_timing;

/* Where a layer is in its agent. */
typedef struct layer_place {
    uint16_t index;     /* in the outer machine's table of layers */
    uint16_t listed_by; /* while it runs: the state that lists it, or NO_STATE for the machine */
} layer_place;

/* What every tick reads is in the first half. Records never move in memory. */
typedef struct agent {
    struct population *population;
    void *owner;
    pending_request *requests;
    union {
        pending_message *messages; /* read it with own_messages_of, if the record may be a layer */
        struct agent *next_layer;  /* if IS_LAYER: the running one whose turn is next, or NULL */
    };
    pending_change *changes;
    char *machine_data; /* the parts that only some machines need: see `population` */
    uint32_t slot, generation;
    /* In the world's `order`. A layer has its agent's, and a free slot holds the next free one. */
    uint32_t position;
    uint16_t state, flags;

    union {
        /* The world's time when the clock read 0. With PAUSED or OWN_CLOCK, it is a reading. */
        flicks epoch;
        struct agent *outer; /* if IS_LAYER */
    };
    flicks entered, busy_until;
    lode_data data;
    union {
        lost_item *lost;            /* read it with lost_of */
        agent_rare_data *rare_data; /* if HAS_RARE_DATA */
    };
    union {
        uint32_t alarm;    /* its index in the world's `alarms` plus 1, or 0 */
        layer_place place; /* if IS_LAYER */
    };
    uint32_t number;
    uint16_t previous, subset;
    uint32_t moved_tick; /* the low half of the tick */
    int32_t moved_priority;
    unsigned moved_cause : 3, returns : 3;
    signed moved_name : 26;
} agent;

STATIC_ASSERT(sizeof(agent) <= 128, "an agent fills two cache lines");
STATIC_ASSERT(CAUSE_COUNT <= 1 << 3, "`moved_cause` is full: one more cause needs another bit");
STATIC_ASSERT(LODE_MAX_INHERITED < 1 << 25 && LODE_MAX_MESSAGE_NAMES < 1 << 25,
              "a rule or a message fits in `moved_name`");
STATIC_ASSERT(LODE_MAX_LAYERS <= UINT16_MAX, "a layer fits in 16 bits");
STATIC_ASSERT(LODE_MAX_SUBSETS <= UINT16_MAX, "a subset fits in 16 bits");

/* What a `run` waits for, besides a message or a LODE_WAIT_ value. */
enum {
    WAIT_TICK = -3,    /* the next tick, which `settle` is not */
    WAIT_TICK_END = -4 /* That tick has begun, and the wait lasts to its end. */
};

typedef struct run_wait {
    flicks deadline;
    lode_id what;
    uint32_t stamp; /* differs after each time that the `run` has gone on */
} run_wait;

/* It is zeroed while the trigger is not set. A trigger expires only after it has had a decision and
 * a frame. Its value is among the parameters too. */
typedef struct trigger_timer {
    flicks expires; /* or LODE_NEVER */
    bool is_set, has_had_decision, has_had_frame;
    bool by_update; /* The agent has exact timing, and its own `update` set the trigger. */
} trigger_timer;

enum { UNANSWERED, ANSWERED_NO, ANSWERED_YES };

/* What a turn notes about the agent or one layer. All agents of a machine share it, so each `_at`
 * is a stamp, which tells this turn's notes from older ones. */
typedef struct turn_scratch {
    uint64_t started_at;  /* when the layer was started */
    uint64_t polled_at;   /* when its `run` was last called */
    uint64_t *left_at;    /* for each state, when a rule or transit last left it */
    uint64_t offered_at;  /* when `offered` was last added to; 0 after its decision */
    uint64_t *offered;    /* a bit for each trigger that another of the agent's machines has used */
    const on_item *table; /* the one behind a pending CHANGE_BY_TABLE */
    uint64_t kept_offered_at; /* when its kept messages were last offered in vain */
    /* For each `when` function, then for `table`: a bit for each trigger that it read as true. */
    uint64_t *read_triggers;
} turn_scratch;

typedef struct message_entry {
    lode_id in_world; /* LODE_NONE in an empty entry */
    lode_id in_machine;
} message_entry;

/* What a world keeps for its agents and layers of one machine. */
typedef struct population {
    const lode_machine *machine;
    const state *states;
    const lode_world *world;
    struct population *next; /* in its bucket of the world's `populations` */
    size_t members;
    uint64_t number; /* no other in this world has had it, though a machine's address can recur */
    /* Each member's `machine_data` holds its parameters, then these, as far as the machine needs
     * them. */
    size_t timing_offset, entries_offset, steady_offset, wait_offset, triggers_offset, cues_offset,
        history_offset, answers_offset, layers_offset, set_params_offset, cue_marks_offset,
        machine_data_size;
    pool machine_data;
    message_entry *messages; /* a hash table of the messages in the machine's `on` entries */
    uint32_t message_mask;
    /* These three are copies, which are one step nearer than the machine's. */
    bool is_exact, has_layers, has_triggers;
    bool has_timing;     /* It has rules, requests, transits, layers or exact timing. */
    bool is_simple;      /* It has none of those and nothing timed, so only changes move it. */
    bool has_runs;       /* in the machine or in a layer */
    bool has_dependents; /* A decision of the agent or a layer can depend on another's state. */
    bool shares_params;  /* Setting a parameter can do more than store it. */
    bool calls_directly; /* A turn may run handlers which it cannot hand to a driver. */
    struct cycle_finder *cycles; /* NULL without rules and transits */
    struct route_finder *finder; /* NULL without requests */
    /* If states have priorities: each leaf's rules in rank order, in an agent and in a layer. */
    const rule *const **ranked_rules[2];
    turn_scratch *scratch; /* for the agent and then each layer */
    arena storage;
} population;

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

/* The agent that the record belongs to, which for an agent is itself. */
static inline agent *outer_of(const agent *a)
{
    return a->flags & IS_LAYER ? a->outer : (agent *)a;
}

/* The layer's index in the outer machine's table, or LODE_NONE for an agent. */
static inline lode_id layer_index(const agent *a)
{
    return a->flags & IS_LAYER ? a->place.index : LODE_NONE;
}

static inline bool is_exact(const agent *a)
{
    return outer_of(a)->population->is_exact;
}

/* The agent's rare data, or else what new ones would hold. */
static inline const agent_rare_data *rare_data_of(const agent *a)
{
    static const agent_rare_data unchanged = {NULL, 0,    1, 0, LODE_NEVER, 0, NO_SPEED, 0, 0,
                                              0,    NULL, 0, 0, 0,          0, 0,        0, 0};
    return a->flags & HAS_RARE_DATA ? a->rare_data : &unchanged;
}

static inline bool uses_playback(const agent *a)
{
    return UNLIKELY(a->flags & HAS_RARE_DATA) && a->rare_data->has_playback;
}

static inline playback_note *playback_of(const agent *a)
{
    return a->flags & HAS_RARE_DATA ? a->rare_data->playback : NULL;
}

/* Odd generations are never handed out, so no handle matches a record that is not in use. */
static inline bool is_alive(const agent *a)
{
    return a->generation % 2 == 0;
}

/* A layer has none, since messages belong to its agent. */
static inline pending_message *own_messages_of(const agent *a)
{
    return a->flags & IS_LAYER ? NULL : a->messages;
}

static inline lost_item **lost_of(agent *a)
{
    return a->flags & HAS_RARE_DATA ? &a->rare_data->lost : &a->lost;
}

static inline double *params_of(const agent *a)
{
    return (double *)(void *)a->machine_data;
}

/* NULL unless the population `has_timing`. */
static inline frame_timing *timing_of(const agent *a)
{
    return a->population->has_timing
               ? (frame_timing *)(void *)(a->machine_data + a->population->timing_offset)
               : NULL;
}

/* When each active ancestor was entered, by depth. */
static inline flicks *entries_of(const agent *a)
{
    return (flicks *)(void *)(a->machine_data + a->population->entries_offset);
}

/* Since when each `steady` rule has been true, or LODE_NEVER. */
static inline flicks *steady_of(const agent *a)
{
    return (flicks *)(void *)(a->machine_data + a->population->steady_offset);
}

static inline run_wait *wait_of(const agent *a)
{
    return (run_wait *)(void *)(a->machine_data + a->population->wait_offset);
}

/* By the trigger's slot. Pass the agent, since its layers share its triggers. */
static inline trigger_timer *triggers_of(const agent *a)
{
    return (trigger_timer *)(void *)(a->machine_data + a->population->triggers_offset);
}

/* How many cues of each active state have fired, by depth. */
static inline uint32_t *fired_cues_of(const agent *a)
{
    return (uint32_t *)(void *)(a->machine_data + a->population->cues_offset);
}

static inline size_t cue_mark_bytes(const lode_machine *machine)
{
    return ((size_t)machine->most_cues + 7) / 8;
}

/* A bit for each cue of the active state at that depth which is later in its timeline than the next
 * one, and yet has fired. That happens only after a patch has changed their times. */
static inline uint8_t *cue_marks_of(const agent *a, unsigned depth)
{
    return (uint8_t *)a->machine_data + a->population->cue_marks_offset +
           depth * cue_mark_bytes(machine_of(a));
}

/* Whether each parameter has ever been set. One that has not follows its default in a patch. */
static inline bool *set_params_of(const agent *a)
{
    return (bool *)(a->machine_data + a->population->set_params_offset);
}

static inline uint16_t *history_of(const agent *a)
{
    return (uint16_t *)(void *)(a->machine_data + a->population->history_offset);
}

/* What each `when` function said in the last decision. */
static inline uint8_t *answers_of(const agent *a)
{
    return (uint8_t *)(a->machine_data + a->population->answers_offset);
}

/* The slots of all the agent's layers, by their index in its machine's table. Before them, at
 * FIRST_RUNNING, is the slot of the layer whose turn comes first. Any may be NO_SLOT. */
static inline uint32_t *layer_slots_of(const agent *outer)
{
    return (uint32_t *)(void *)(outer->machine_data + outer->population->layers_offset) + 1;
}

enum { FIRST_RUNNING = -1 };

static inline turn_scratch *scratch_of(const agent *a)
{
    return &outer_of(a)->population->scratch[layer_index(a) + 1];
}

/* When the active state at that depth was entered. */
static inline flicks entered_at(const agent *a, unsigned depth)
{
    return depth == leaf_of(a)->depth ? a->entered : entries_of(a)[depth];
}

static inline bool run_is_pending(const agent *a, const state *leaf)
{
    return leaf->run.fn && !(a->flags & RUN_OVER);
}

static inline bool is_id(lode_id id, lode_id count)
{
    return (uint32_t)id < (uint32_t)count;
}

static inline flicks earlier(flicks one, flicks other)
{
    return one < other ? one : other;
}

static inline flicks later(flicks one, flicks other)
{
    return one > other ? one : other;
}

#endif
