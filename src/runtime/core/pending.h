/* What an agent has pending. Each of these is a block of the world's `nodes`. */
#ifndef LODE_PENDING_H
#define LODE_PENDING_H

#include "../../machine/machine.h"
#include "../../machine/words.h"

enum { NO_STATE = UINT16_MAX, NO_JOB = UINT16_MAX };
STATIC_ASSERT((int)LODE_MAX_STATES < (int)NO_STATE, "a state or a job fits in 16 bits");

/* The cause of a verdict. It also says what the ruling's `by` is. */
typedef enum obstacle {
    NO_OBSTACLE,
    UNFINISHED,
    TOO_EARLY,       /* by: 0 for `after`, or 1 for `at` */
    UNSTEADY,        /* `steady` */
    OTHER_REQUEST,   /* by: the request that holds or blocks */
    FORBIDDEN,       /* by: the subset */
    NO_CONDITION,    /* by: the state */
    WHEN_FALSE,      /* by: the state */
    UNLESS_TAG,      /* by: the tag */
    ALREADY_ACTIVE,  /* a rule's target */
    UNLESS_DOTTED,   /* by: the machine's dotted name */
    PROTECTED_STATE, /* by: the state that is final or has a priority */
    NO_FINAL_CHILD,  /* by: the parent whose `finished` rule waits */
    MACHINE_WAITS,   /* by: the wait_reason */
    LAYER_STOPPED,   /* by: the layer, whose machine the lost item's id belongs to */
    TOO_MANY_KEPT,   /* for a deferred message */
    OBSTACLE_COUNT
} obstacle;

/* Why a machine makes no ordinary move for now. */
typedef enum wait_reason {
    NOT_WAITING,
    WAITS_IN_NEW_STATE,
    WAITS_FOR_FIRST_UPDATE,
    WAITS_IN_LOOP,
    WAITS_IN_PAUSE /* It is only ever an answer, and is never stored. */
} wait_reason;

/* What the arbiter found for one candidate. */
typedef struct ruling {
    unsigned verdict : 4, obstacle : 4, by : 24;
} ruling;

STATIC_ASSERT(VERDICT_COUNT <= 16 && OBSTACLE_COUNT <= 16, "each fits in its field of a ruling");

static inline ruling ruled(lode_verdict verdict, obstacle cause, lode_id by)
{
    ruling made = {(unsigned)verdict & 15U, (unsigned)cause & 15U, (unsigned)by & 0xffffffU};
    return made;
}

/* Each agent keeps its requests in a list, in rank order. */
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
    bool interrupt : 1;
    /* For a job or an action: it has been requested again since it last aged. For a switch: no
     * decision has seen it yet. */
    bool called : 1;
    bool brought : 1; /* it made the move into the current state */
} pending_request;

/* The bits of a change's `traits`. */
enum {
    CHANGE_FORCED = 1,      /* no state's priority forbids it */
    CHANGE_BY_TABLE = 2,    /* a table of an `on` entry asked for it, so it wins ties */
    CHANGE_RAISED = 4,      /* it enters a state that has a priority or is final */
    CHANGE_TO_FINAL = 8,    /* it enters a top-level final state */
    CHANGE_HAS_EFFECTS = 16 /* a playback note has its offset, fade or action */
};

/* The change that one call of a handler, or the host, asked for last. Each agent keeps these in a
 * list, with the earliest first. */
typedef struct pending_change {
    struct pending_change *next;
    lode_data data;
    uint64_t source; /* HOST, or the number of the handler's call */
    lode_id target;
    lode_id message;  /* whose `on` entry asked for it, or LODE_NONE */
    int32_t priority; /* already raised by the states that it enters */
    ruling last;
    uint16_t
        asked_in; /* in a machine with priorities, the state whose handler asked; or NO_STATE */
    uint8_t traits;
} pending_change;

enum { HOST = 0 };

/* Each agent keeps its pending messages in a skew heap, by due time and then by sending. */
typedef struct pending_message {
    struct pending_message *left, *right;
    lode_data data;
    flicks due;
    uint64_t sent; /* its low half is the `number` in events */
    signed id : 21;
    signed scope : 11; /* the layer whose move drops it, LODE_NONE for the agent, or NO_SCOPE */
    uint32_t cause; /* its entry in the world's `causes` plus 1, at the moment of sending; or 0 */
} pending_message;

enum { NO_SCOPE = -2 };
STATIC_ASSERT(LODE_MAX_MESSAGE_NAMES <= 1 << 20 && LODE_MAX_LAYERS <= 1 << 10,
              "each fits in its field of a message");

/* Something that came to nothing. An agent keeps the last one for each `cause`, and `why` shows
 * them. */
typedef struct lost_item {
    struct lost_item *next;
    uint64_t tick;
    lode_id id, from; /* `id` is a change's target, a request, or a message */
    int32_t priority;
    ruling last;
    lode_id leaf; /* where a change, or a table of an `on` entry, would have ended */
    /* For a change that was outranked or replaced, these describe the winner: its request, rule or
     * message, its priority, its target and its cause. For a message that a table did not take,
     * `other_id` is the table's index in the entry, and `other_state` the state with the entry.
     * For a change that a state was protected from, `other_id` is the message that asked for it. */
    lode_id other_id;
    int32_t other_priority;
    uint16_t other_state; /* or NO_STATE */
    lode_cause other_cause : 8, cause : 8;
} lost_item;

typedef enum deferred_kind {
    DEFERRED_ENTER,
    DEFERRED_REQUESTED,
    DEFERRED_ENDED,
    DEFERRED_REMOVE,
    DEFERRED_DESTROY,
    DEFERRED_EVENT,
    DEFERRED_RESTORED_ENTRY,
    /* These two wait for the end of the round. */
    DEFERRED_MESSAGE,
    DEFERRED_CLOCK,
    DEFERRED_ECHO /* A message that waits for the end of the tick. */
} deferred_kind;

/* Work that waits until the handler, move, round or tick in progress is over. */
typedef struct deferred_work {
    struct deferred_work *next;
    struct agent *a;
    lode_data data;
    union {
        double value;   /* an event's value, or a message's delay in seconds */
        uint32_t cause; /* of a message that has one, and therefore no delay */
    };
    lode_id id; /* the request, the message, or an event's name */
    union {
        int32_t priority; /* of a request */
        uint32_t sender;  /* of a message */
    };
    uint32_t number; /* of an event; for a scoped message, the `visit` of `a` at sending */
    uint8_t kind;    /* deferred_kind */
    uint8_t detail;  /* a request's lode_ending, or a lode_event_kind */
    union {
        bool queues_exit; /* of a job that has ended */
        bool skips_exit;  /* of a removal */
        bool has_cause;   /* of a message */
    };
    bool is_scoped;
} deferred_work;

/* Playback is a state's speed, loop, fade and resume, deferred messages, and choices by chance.
 * What only they need is kept as notes, so that other agents pay nothing for it. Each kind lists
 * the fields that it uses besides `state`. */
typedef enum note_kind {
    /* These four lie at the front of the list. */
    NOTE_PLAYHEAD,        /* time; its position then, and a flick `before`; its rate since */
    NOTE_FADE,            /* time, length; and of the old leaf: entered, seconds, FADE_LOOPS */
    NOTE_FADING_PLAYHEAD, /* of the old leaf: position, time, rate, busy_until */
    NOTE_GENERATOR,       /* generator */
    NOTE_CHANGE,  /* of the pending change with that `source`: offset, and `length` to fade */
    NOTE_TABLE,   /* of the change with that `source`: id (the message), item (in its entry) */
    NOTE_MESSAGE, /* one that is deferred: id, data, sent, scope, WAS_REFUSED */
    /* The rest are for `resume`. */
    NOTE_PARKED_MESSAGE,
    NOTE_PLACE,     /* id (the leaf), time spent, position, CAN_RESUME; and in the leaf: data (its
                       memory), busy_until (from its entry), IS_RUN_OVER */
    NOTE_FIRED_CUE, /* id (its number as written) */
    NOTE_LAYER,     /* id (in the machine's table) */
    NOTE_LEAF,      /* of a parked layer: id (the previous state) */
    NOTE_SUBSET,    /* id */
    NOTE_HISTORY,   /* id (the leaf) */
    NOTE_KIND_COUNT
} note_kind;

enum { ALL_NOTES = (1 << NOTE_KIND_COUNT) - 1 };

/* The bits of a note's `flags`. */
enum {
    FADE_LOOPS = 1,
    HAS_OFFSET = 1,
    HAS_FADE = 2,
    WAS_REFUSED = 1,
    CAN_RESUME = 1,
    IS_RUN_OVER = 2
};

typedef struct playback_note {
    struct playback_note *next;
    union {
        lode_data data;
        double rate, seconds, offset;
        uint64_t generator;
    };
    union {
        flicks time;
        uint64_t source, sent;
    };
    union {
        flicks position, entered;
    };
    union {
        flicks before, length, busy_until;
        int64_t item, scope;
    };
    lode_id id;
    unsigned state : 16; /* or NO_STATE */
    unsigned kind : 4, flags : 2;
    unsigned level : 5; /* how many parked layers down its machine is */
} playback_note;

STATIC_ASSERT(NOTE_KIND_COUNT <= 16 && LODE_MAX_LAYER_DEPTH < 32,
              "each fits in its field of a note");

static inline bool is_front_note(const playback_note *n)
{
    return n->kind <= NOTE_GENERATOR;
}

/* One that the record itself keeps now, and has not parked. */
static inline bool is_kept_message(const playback_note *n)
{
    return n->kind == NOTE_MESSAGE && n->level == 0;
}

static inline lode_data data_of_note(const playback_note *n)
{
    return n->kind >= NOTE_MESSAGE && n->kind <= NOTE_PLACE ? n->data : 0;
}

static inline void insert_note(playback_note **link, playback_note *n)
{
    n->next = *link;
    *link = n;
}

typedef union any_node {
    pending_request as_request;
    pending_change as_change;
    pending_message as_message;
    lost_item as_lost;
    deferred_work as_deferred;
    playback_note as_note;
} any_node;

STATIC_ASSERT(sizeof(any_node) <= 56, "every pending item takes the room of the largest");
#ifndef _WIN32 /* Windows pads bit fields more. */
STATIC_ASSERT(sizeof(any_node) <= 48, "every pending item takes the room of the largest");
#endif

#endif
