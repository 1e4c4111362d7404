/* ---- Reading a machine ----------------------------------------------------------------- */

/* A machine must outlive its agents. It never changes, so threads can share it. */
LODE_API void lode_machine_destroy(lode_machine *machine);

typedef enum lode_space {
    LODE_STATES,
    LODE_TAGS,
    LODE_REQUESTS,
    LODE_PARAMS,
    LODE_SUBSETS, /* `default` is subset 0 */
    LODE_RULES    /* counted, but not named */
} lode_space;

LODE_API lode_id lode_machine_count(const lode_machine *machine, lode_space space);
/* LODE_NONE and NULL mean that there is no such thing. A job's `exit` that is not declared as a
 * request has a name and an id among the requests, past their count. */
LODE_API lode_id lode_machine_find(const lode_machine *machine, lode_space space, const char *name);
LODE_API const char *lode_machine_name(const lode_machine *machine, lode_space space, lode_id id);
/* The name that a misspelt one most likely means, or NULL. */
LODE_API const char *lode_machine_suggest(const lode_machine *machine, lode_space space,
                                          const char *name);

typedef struct lode_machine_info {
    const char *name;
    lode_id start;
    size_t edge_count;
    void *user;
    lode_place place;
} lode_machine_info;

typedef struct lode_state_info {
    lode_id parent, start, transit; /* `start` is LODE_NONE in a leaf */
    bool history;
    double seconds;
    const char *when; /* the expression's text, or NULL */
    bool when_is_fn;
    const lode_id *tags; /* with its ancestors' */
    size_t tag_count;
    const lode_id *conditions;
    size_t condition_count;
    const char *const *split;
    size_t split_count;
    size_t edge_count;
    lode_place place;
} lode_state_info;

typedef enum lode_edge_kind {
    LODE_EDGE_TO,
    LODE_EDGE_TRANSIT,
    LODE_EDGE_FROM,
    LODE_EDGE_FROM_TAGGED
} lode_edge_kind;

typedef struct lode_edge_info {
    lode_id to; /* a leaf */
    lode_edge_kind kind;
    lode_id tag; /* of LODE_EDGE_FROM_TAGGED; the first, if it names several */
} lode_edge_info;

typedef struct lode_request_info {
    lode_kind kind;
    int32_t priority;
    bool interrupt, resume;
    double timeout;
    uint32_t duration;
    lode_id exit;         /* a request */
    const lode_id *twins; /* pairs */
    size_t twin_count;
    lode_place place;
} lode_request_info;

typedef struct lode_rule_info {
    lode_id state, to;
    uint32_t number; /* its place among that state's rules as written, from 1 */
    const char *when;
    bool when_is_fn, finished, restart;
    int32_t priority;
    double after, steady;
    const lode_id *unless;
    size_t unless_count;
    lode_place place;
} lode_rule_info;

typedef struct lode_on_info {
    const char *message;
    lode_id to; /* LODE_NONE for a handler */
} lode_on_info;

/* Those that return bool give false for an id or index out of range. */
LODE_API lode_machine_info lode_machine_about(const lode_machine *machine);
LODE_API bool lode_machine_state(const lode_machine *machine, lode_id state, lode_state_info *info);
LODE_API bool lode_machine_edge(const lode_machine *machine, lode_id state, size_t index,
                                lode_edge_info *info);
LODE_API bool lode_machine_request(const lode_machine *machine, lode_id request,
                                   lode_request_info *info);
LODE_API bool lode_machine_rule(const lode_machine *machine, lode_id rule, lode_rule_info *info);
/* The state LODE_NONE gives the machine's own entries. */
LODE_API bool lode_machine_on(const lode_machine *machine, lode_id state, size_t index,
                              lode_on_info *info);
LODE_API bool lode_machine_param(const lode_machine *machine, lode_id param, lode_param_def *info);
/* A parent is allowed when one of its leaves is. */
LODE_API bool lode_machine_allows(const lode_machine *machine, lode_id subset, lode_id state);
