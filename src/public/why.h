/* A move, a candidate for one, or something that was lost. */
typedef struct lode_reason {
    lode_cause cause;
    const char *name;      /* of the request or message, or NULL */
    lode_id rule;          /* or LODE_NONE */
    const char *from, *to; /* states, or NULL */
    int32_t priority;
    lode_verdict verdict;
    const char *by;   /* the request that holds or blocks it, the protected state, or NULL */
    uint64_t tick;    /* of a move or a loss */
    const char *text; /* the cause of a move, or the verdict, in words */
    /* For a rule, or for the table of an `on` entry that did not take a message: its number in its
     * list from 1, and its state, which is NULL for the machine's own. Otherwise 0 and NULL. */
    uint32_t number;
    const char *state;
    const char *winner;     /* what outranked or replaced it, such as "request flee", or NULL */
    const char *suggestion; /* what an unhandled message may have been meant to be, or NULL */
    const char *layer;      /* the layer that dropped it because it was not running, or NULL */
} lode_reason;

/* A window of an active state. */
typedef struct lode_why_window {
    const char *tag, *state;
    double from, to; /* since that state was entered; `to` may be LODE_FOREVER */
    bool open;
    double left; /* until it opens or closes, or LODE_FOREVER if it will do neither */
} lode_why_window;

typedef struct lode_why_cue {
    const char *state;
    double seconds; /* its time in that state's timeline */
    double left;    /* until it is due */
} lode_why_cue;

/* A trigger that is set. */
typedef struct lode_why_trigger {
    const char *name;
    double left; /* until it expires, or LODE_FOREVER */
} lode_why_trigger;

typedef struct lode_why {
    const char *machine, *state, *subset;
    uint32_t number;
    double time;   /* in the state */
    double length; /* when the state will have finished, or LODE_FOREVER if time cannot tell */
    bool finished, paused;
    const char *waiting; /* what keeps the state from finishing, or NULL */
    lode_reason last_move;
    const lode_reason *candidates; /* in rank order */
    size_t candidate_count;
    const lode_reason *lost; /* the last dropped change, expired request and unhandled message */
    size_t lost_count;
    const lode_reason *messages; /* the first of those pending */
    size_t message_count;
    const char *text;   /* all of it, for people */
    const char *awaits; /* the message that `run` waits for, or NULL */
    bool run_failed;
    double speed;
    double pause_left;              /* of a timed pause, in the world's seconds */
    double pause_due;               /* the length of a timed pause that has not begun yet */
    const lode_why_window *windows; /* the outermost state's first */
    size_t window_count;
    const lode_why_cue *next_cue;     /* or NULL */
    const lode_why_trigger *triggers; /* only in an agent's why, since its layers share them */
    size_t trigger_count;
    const struct lode_why *layers; /* in an agent's why: each running layer's, in turn order */
    size_t layer_count;
    const char *layer; /* in a layer's why, its name */
    bool stopped; /* the layer is not running, so it has no state, subset, move or candidates */
} lode_why;

/* Says what the agent or layer is doing, and what keeps each candidate from moving it. It calls no
 * handler and changes nothing. Free the result with lode_free. */
LODE_API lode_status lode_agent_why(lode_agent agent, const lode_why **why);
