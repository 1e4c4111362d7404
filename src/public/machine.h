/* ---- Reading a machine ----------------------------------------------------------------- */

/* Frees a machine. It must outlive its agents. It never changes, so threads can share it. */
LODE_API void lode_machine_destroy(lode_machine *machine);

typedef enum lode_space {
    LODE_STATES,
    LODE_TAGS,
    LODE_REQUESTS,
    LODE_PARAMS,
    LODE_SUBSETS, /* `default` is subset 0 */
    LODE_RULES    /* counted, but not named */
} lode_space;

/* Every reader below accepts a NULL machine or name and any id, and then finds nothing. */

/* How many things the space holds. Their ids count from 0. */
LODE_API lode_id lode_machine_count(const lode_machine *machine, lode_space space);
/* The id that has this name, or LODE_NONE. A job's `exit` that is not declared as a
 * request has a name and an id among the requests, past their count. */
LODE_API lode_id lode_machine_find(const lode_machine *machine, lode_space space, const char *name);
/* The name that has this id, or NULL. */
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
    lode_timing timing;
    const lode_id *layers; /* those that the machine itself lists, for lode_machine_layer */
    size_t layer_count;
    size_t all_layer_count;  /* at every level below it */
    const char *spawn_error; /* why it can only run as a layer, or NULL */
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
    int32_t priority;
    bool final;
    lode_data meta; /* its own */
    size_t cue_count, window_count;
    const lode_id *layers; /* those that it lists, for lode_machine_layer */
    size_t layer_count;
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
    const lode_id *unless_dotted; /* the rest of `unless`, for lode_machine_dotted */
    size_t unless_dotted_count;
} lode_rule_info;

typedef struct lode_on_info {
    const char *message;
    lode_id to;        /* LODE_NONE for a handler, and for an entry with items */
    size_t item_count; /* 0 if the entry is one name or one handler */
} lode_on_info;

typedef struct lode_on_item_info {
    lode_id to; /* LODE_NONE for a handler, and for a table that only takes the message */
    bool is_table, when_is_fn, force;
    const char *when;
    int32_t priority;
    const lode_id *unless, *unless_dotted; /* as in lode_rule_info */
    size_t unless_count, unless_dotted_count;
    lode_place place;
} lode_on_item_info;

typedef struct lode_cue_info {
    double seconds;
    lode_place place;
} lode_cue_info;

typedef struct lode_window_info {
    lode_id tag;
    double from, to; /* `to` is LODE_FOREVER if the tag lasts until the state is left */
    lode_place place;
} lode_window_info;

typedef struct lode_tag_info {
    bool is_fixed;    /* some state has it in `tags` */
    bool is_windowed; /* some state has it in a window */
    bool is_known;    /* it is in `known_tags` */
} lode_tag_info;

typedef struct lode_layer_info {
    const char *name;
    const lode_machine *machine;
    lode_id parent; /* the layer that runs it, or LODE_NONE for the outer machine */
} lode_layer_info;

/* A state, tag or request in one of an agent's machines. */
typedef struct lode_target {
    lode_id layer; /* LODE_NONE for the outer machine */
    lode_id id;
} lode_target;

/* The machine's name, start, timing and own layers. For NULL, all is zero but `start`. */
LODE_API lode_machine_info lode_machine_about(const lode_machine *machine);

/* Those that return bool give false for an id or index out of range, and leave `info` alone. */

/* Describes a state. */
LODE_API bool lode_machine_state(const lode_machine *machine, lode_id state, lode_state_info *info);
/* Describes one of a leaf's edges, the earliest first. */
LODE_API bool lode_machine_edge(const lode_machine *machine, lode_id state, size_t index,
                                lode_edge_info *info);
/* Describes one of a state's own cues, the earliest first. */
LODE_API bool lode_machine_cue(const lode_machine *machine, lode_id state, size_t index,
                               lode_cue_info *info);
/* Describes one of a state's own windows. */
LODE_API bool lode_machine_window(const lode_machine *machine, lode_id state, size_t index,
                                  lode_window_info *info);
/* Says where a tag comes from. */
LODE_API bool lode_machine_tag(const lode_machine *machine, lode_id tag, lode_tag_info *info);
/* Describes a request. */
LODE_API bool lode_machine_request(const lode_machine *machine, lode_id request,
                                   lode_request_info *info);
/* Describes a rule. The any-state rules come first, then each state's. */
LODE_API bool lode_machine_rule(const lode_machine *machine, lode_id rule, lode_rule_info *info);
/* Describes one of a state's `on` entries. The state LODE_NONE gives the machine's own. */
LODE_API bool lode_machine_on(const lode_machine *machine, lode_id state, size_t index,
                              lode_on_info *info);
/* Describes an item of that entry. An entry that is one name or one handler has it as item 0. */
LODE_API bool lode_machine_on_item(const lode_machine *machine, lode_id state, size_t index,
                                   size_t item, lode_on_item_info *info);
/* Describes a parameter. A machine's parameters include those of its layers. */
LODE_API bool lode_machine_param(const lode_machine *machine, lode_id param, lode_param_def *info);
/* Whether the subset allows the state. A parent is allowed when one of its leaves is. */
LODE_API bool lode_machine_allows(const lode_machine *machine, lode_id subset, lode_id state);

/* Describes one of all the layers below the machine. Each is followed by those below it. */
LODE_API bool lode_machine_layer(const lode_machine *machine, lode_id layer, lode_layer_info *info);
/* The first layer with this name after `after`, which is LODE_NONE to begin with; or LODE_NONE.
 * Layers that never run together may share a name. */
LODE_API lode_id lode_machine_find_layer(const lode_machine *machine, const char *name,
                                         lode_id after);
/* The text of a dotted name in an `unless`, such as "legs.run", or NULL. */
LODE_API const char *lode_machine_dotted(const lode_machine *machine, lode_id dotted);
/* Finds what "legs.run" or "parent.stunned" means to the layer `from` of the outer machine, or to
 * that machine itself if `from` is LODE_NONE. `index` counts from 0 through the layers of that
 * name that have such a thing. Try lode_machine_find first: a machine's own name always wins. */
LODE_API bool lode_machine_resolve(const lode_machine *outer, lode_id from, lode_space space,
                                   const char *name, size_t index, lode_target *target);

/* The present name of what was called `old_name`, or NULL if `renamed` does not list it. */
LODE_API const char *lode_machine_renamed(const lode_machine *machine, lode_renamed_kind kind,
                                          const char *old_name);
/* Describes one of the renames of that kind. */
LODE_API bool lode_machine_rename(const lode_machine *machine, lode_renamed_kind kind, size_t index,
                                  lode_renamed_def *info);
