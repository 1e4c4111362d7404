/* A move, a candidate for one, or something that was lost. */
typedef struct lode_reason {
    lode_cause cause;
    const char *name;      /* of the request or message, or NULL */
    lode_id rule;          /* or LODE_NONE */
    const char *from, *to; /* states, or NULL */
    int32_t priority;
    lode_verdict verdict;
    const char *by;   /* the request that holds or blocks it, or NULL */
    uint64_t tick;    /* of a move or a loss */
    const char *text; /* the cause of a move, or the verdict, in words */
} lode_reason;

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
    const char *text; /* all of it, for people */
} lode_why;

/* Calls no handler and changes nothing. Free it with lode_free. */
LODE_API lode_status lode_agent_why(lode_agent agent, const lode_why **why);
