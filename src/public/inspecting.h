/* Inspecting machines and agents: descriptions, checks, `why`, observers and traces.
 * It is a part of lodestate.h, which is the header to include. */

/* ---- Describing a machine -------------------------------------------------------------- */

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
    lode_amount speed;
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
    bool restartable;
    const char *seconds_expression;
    lode_amount speed, fade;
    bool loop, resume;
    const char *const *defer;
    size_t defer_count;
    lode_step step;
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
    const char *after_expression, *steady_expression;
    lode_amount at, weight, offset, fade;
    bool has_action;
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
    lode_amount offset, fade;
    bool has_action;
} lode_on_item_info;

typedef struct lode_cue_info {
    double seconds;
    lode_place place;
    const char *seconds_expression;
} lode_cue_info;

typedef struct lode_window_info {
    lode_id tag;
    double from, to; /* `to` is LODE_FOREVER if the tag lasts until the state is left */
    lode_place place;
    const char *from_expression, *to_expression;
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
/* Describes one of a state's own cues, in the order in which they fire. */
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

/* ---- Checking a machine ---------------------------------------------------------------- */

/* Lists likely mistakes in the machine and its layers, with the warnings from building them.
 * Free the report with lode_free. */
LODE_API lode_status lode_machine_check(const lode_machine *machine, const lode_report **report);

/* The codes that warnings can have, from index 0. NULL follows the last. */
LODE_API const char *lode_warning_code(size_t index);

/* ---- Why ------------------------------------------------------------------------------- */

typedef enum lode_cause {
    LODE_BY_REQUEST,
    LODE_BY_CHANGE,
    LODE_BY_RULE,
    LODE_BY_TRANSIT,
    LODE_BY_MESSAGE, /* a change that an `on` entry asked for */
    LODE_BY_SPAWN,   /* or by the start of a layer */
    LODE_BY_RESTORE,
    LODE_BY_RELOAD
} lode_cause;

typedef enum lode_verdict {
    LODE_MOVES,     /* it wins a decision made now */
    LODE_OUTRANKED, /* it could move, but a higher candidate does */
    LODE_REACHED,   /* the agent is in the request's tag */
    LODE_WAITS,     /* for the state to finish, `after`, `steady`, a frame or a pause */
    LODE_BLOCKED,   /* by a higher request that waits */
    LODE_HELD,      /* by a request that holds its tag */
    LODE_NO_ROUTE,
    LODE_INADMISSIBLE, /* its target's subset, `condition` or `when` */
    LODE_FALSE,        /* its `when` */
    LODE_UNASKED,      /* it depends on a function that the last decision did not call */
    LODE_OFF,          /* by `unless`, its target is active already, or its layer is not running */
    LODE_UNHANDLED,    /* a message that nothing took */
    LODE_PROTECTED,    /* by an active state that is final or has a priority */
    LODE_REPLACED      /* a change, by a later one of the same handler or of the host */
} lode_verdict;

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
    double chance;          /* of a weighted rule that is in the draw, up to 1; otherwise 0 */
} lode_reason;

/* A window of an active state. */
typedef struct lode_why_window {
    const char *tag, *state;
    double from, to; /* on that state's playhead; `to` may be LODE_FOREVER */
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
    bool is_cooldown;
} lode_why_trigger;

typedef struct lode_why_playhead {
    double seconds, speed;
} lode_why_playhead;

typedef struct lode_why_fade {
    const char *from;
    double weight, left;
} lode_why_fade;

/* An expression whose result lies outside its limits. */
typedef struct lode_why_cut {
    const char *expression;
    double result, value;
} lode_why_cut;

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
    const lode_why_playhead *playhead; /* the leaf's, or NULL if that is just `time` */
    const lode_why_fade *fade;         /* or NULL */
    const lode_why_cut *cuts;
    size_t cut_count;
    const char *const *kept; /* deferred messages, oldest first */
    size_t kept_count;
    bool resumed; /* the last move went on where a state had been left */
} lode_why;

/* Says what the agent or layer is doing, and what keeps each candidate from moving it. It calls no
 * handler and changes nothing. Free the result with lode_free. */
LODE_API lode_status lode_agent_why(lode_agent agent, const lode_why **why);

/* ---- Observers ------------------------------------------------------------------------- */

typedef enum lode_event_kind {
    LODE_EVENT_SPAWNED,    /* to; before its `enter` */
    LODE_EVENT_REQUESTED,  /* name, priority: a request arrived, which a renewal does not */
    LODE_EVENT_ENDED,      /* name, ending */
    LODE_EVENT_MESSAGE,    /* name, handled, number */
    LODE_EVENT_DECIDED,    /* the arbiter has decided, and nothing has been applied; to, or none */
    LODE_EVENT_MOVED,      /* from, to, cause, name (a request, rule or message), priority */
    LODE_EVENT_OSCILLATED, /* from, to */
    LODE_EVENT_RESTORED,   /* from, to, cause: a restore or reload; `from` is none after a reload */
    LODE_EVENT_REMOVED,
    LODE_EVENT_TICKED,        /* the world's tick is over; no agent */
    LODE_EVENT_CUE,           /* from (its state), name (its index there), value; before it runs */
    LODE_EVENT_LAYER_STARTED, /* layer, to; before its `enter` */
    LODE_EVENT_LAYER_STOPPED, /* layer, from; after its `exit` */
    LODE_EVENT_REWOUND,       /* the world has gone back to a snapshot; no agent */
    LODE_EVENT_DROPPED,       /* name, number: a scoped message, since its sender has moved */
    /* The calls behind these have no context. So they are reported once the handler has returned,
     * or, for a call of the host's, by its next call that has one, such as lode_world_flush. */
    LODE_EVENT_SENT, /* name, number, sender, value (the delay) */
    /* name (the outer machine's parameter), value. For a trigger that is cleared, `ending` is done
     * if a move has used it, expired, or else cancelled. */
    LODE_EVENT_PARAM,
    LODE_EVENT_CLOCK_CHANGED /* the speed or a pause has changed */
} lode_event_kind;

typedef struct lode_event {
    lode_event_kind kind;
    lode_agent agent; /* never a layer */
    void *user, *context;
    lode_id from, to, name;
    lode_cause cause;
    int32_t priority;
    lode_ending ending;
    bool handled;
    lode_agent layer; /* zeroed, unless it happened in a layer: then the ids are that machine's */
    uint32_t number;  /* the same when a message is sent and when it is delivered or dropped */
    uint32_t sender;  /* the lode_agent_number of the agent whose handler sent it; 0 for the host */
    double value;
} lode_event;

/* It may do what a handler may. It answers LODE_NO, or LODE_ERROR. */
typedef lode_answer (*lode_observer)(const lode_event *event);

/* Adds an observer. `kinds` has the bit 1 << kind for each event wanted. The same observer and user
 * again replace their kinds, and 0 ends the observing. ~0u asks for every kind. */
LODE_API lode_status lode_world_observe(lode_world *world, lode_observer observer, void *user,
                                        uint32_t kinds);
/* Reports the events that are waiting for a call with a context. */
LODE_API lode_status lode_world_flush(lode_world *world, void *context);

/* ---- Words ----------------------------------------------------------------------------- */

/* Each gives the word that Lua and the manual use, or NULL for a value that the enum lacks. */

/* Such as "no memory". */
LODE_API const char *lode_status_name(lode_status status);
/* Such as "enter". LODE_CALL is "on", and LODE_ON_WHEN is "when". */
LODE_API const char *lode_hook_name(lode_hook hook);
/* Such as "expired". */
LODE_API const char *lode_ending_name(lode_ending ending);
/* Such as "job". */
LODE_API const char *lode_kind_name(lode_kind kind);
/* The word for one thing of the space, such as "parameter". */
LODE_API const char *lode_space_name(lode_space space);
/* Such as "from_tagged". */
LODE_API const char *lode_edge_kind_name(lode_edge_kind kind);
/* Such as "transit". */
LODE_API const char *lode_cause_name(lode_cause cause);
/* Such as "outranked". */
LODE_API const char *lode_verdict_name(lode_verdict verdict);
/* Such as "moved". */
LODE_API const char *lode_event_name(lode_event_kind kind);

/* ---- Traces ---------------------------------------------------------------------------- */

/* Where a trace goes. The functions may do what an observer may, and get the `context` of the call
 * that is running. One that answers LODE_ERROR fails as an observer does. */
typedef struct lode_record_def {
    /* Takes whole lines, after each tick and after each event between ticks. If it answers
     * LODE_ERROR, the recording ends. */
    lode_answer (*write)(void *user, const char *bytes, size_t size, void *context);
    /* Optional: asked once for each agent, which is recorded if it answers LODE_YES. */
    lode_answer (*follows)(void *user, lode_agent agent, void *context);
    /* Optional: sets `file` and `line` in a place that has a `key`. The file's name must last until
     * the next call. */
    lode_answer (*locate)(void *user, const lode_machine *machine, lode_place *place,
                          void *context);
    void *user; /* it also names the recording, so each recording of a world has its own */
    /* Optional: the game's folder. The text must last as long as the recording. The trace gives a
     * path in it as a relative one, and any other absolute path as only the file's name. */
    const char *folder;
} lode_record_def;

/* Starts a trace for `lodestate inspect`, with the agents that exist. docs/inspector.md has the
 * format. After any status but LODE_OK there is no recording. If memory runs out later, the
 * recording ends, and the world's error listener is told. */
LODE_API lode_status lode_world_record(lode_world *world, const lode_record_def *def,
                                       void *context);
/* Writes the end of the trace that has this `user`, if there is one. Its functions are not called
 * again. Destroying the world stops its recordings too, but writes nothing more. */
LODE_API lode_status lode_world_stop_recording(lode_world *world, const void *user, void *context);
/* Writes an error of the host's into every trace that is being recorded. `agent` may be zeroed.
 * It calls nothing back, and does nothing if the world has no recorder. */
LODE_API void lode_world_note_error(lode_world *world, lode_agent agent, const char *message);
