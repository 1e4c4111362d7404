/* Building machines, and running their agents in worlds.
 * It is a part of lodestate.h, which is the header to include. */

/* ---- Basics ---------------------------------------------------------------------------- */

typedef enum lode_status {
    LODE_OK,
    LODE_NO_MEMORY,
    LODE_INVALID, /* a bad argument, definition, file or save */
    LODE_STALE,   /* the agent has been removed, or the world is closed */
    LODE_BUSY,    /* not allowed from inside a handler */
    LODE_LIMIT,   /* one of the limits below */
    LODE_FAILED   /* the call did all its work, but a handler failed */
} lode_status;

enum {
    LODE_MAX_NAME = 1024,             /* bytes */
    LODE_MAX_STATES = 65000,          /* and as many requests, tags and parameters */
    LODE_MAX_SUBSETS = 4096,          /* of one machine */
    LODE_MAX_EDGES = 1 << 22,         /* between leaves, with `from_tagged` expanded */
    LODE_MAX_INHERITED = 1 << 24,     /* tags, rules and subset matches, summed over the leaves */
    LODE_MAX_NESTING = 64,            /* of states, of expressions and of lode_agent_call */
    LODE_MAX_AGENTS = 1 << 24,        /* in one world */
    LODE_MAX_MESSAGE_NAMES = 1 << 20, /* in one world */
    LODE_MAX_MESSAGES = 1 << 20,      /* pending in one world, plus 16 for each agent */
    LODE_MAX_SECONDS = 1000000000,    /* any one length of time */
    LODE_MAX_SETTLE = 1000,           /* steps of one agent at one moment, without a message */
    LODE_MAX_TURNS = 10000,           /* of one agent within one millisecond */
    LODE_MAX_ROUNDS = 100000,         /* at one moment, plus one for each agent */
    LODE_MAX_REQUESTS = 4096,         /* active at once, in one agent or layer */
    LODE_MAX_SPEED = 1000,            /* of an agent's clock, and of a playhead */
    LODE_MAX_KEPT = 256,              /* deferred messages of one agent or layer */
    LODE_MAX_DEFERRED = 1 << 20       /* spawns, removals and endings that cause each other */
};

/* Exact time is counted in flicks, which divide the frames of all common rates. */
#define LODE_FLICKS_PER_SECOND 705600000
#define LODE_FOREVER (-1.0)

/* A state, tag, request, parameter, subset, rule or message, counted from 0. */
typedef int32_t lode_id;
#define LODE_NONE (-1)

/* The host's payload on a change, request or message: a number or a pointer. 0 is none. */
typedef uintptr_t lode_data;

/* `resize` has the contract of lua_Alloc. Zeroed, or NULL, means libc. */
typedef struct lode_allocator {
    void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
    void *user;
} lode_allocator;

typedef struct lode_builder lode_builder;
typedef struct lode_machine lode_machine;
typedef struct lode_world lode_world;

/* A handle, passed by value. It goes stale when the agent is removed. Zeroed, it is no agent. */
typedef struct lode_agent {
    lode_world *world;
    uint32_t slot; /* small and dense: hosts can index their own arrays with it */
    uint32_t generation;
} lode_agent;

/* Frees a lode_why, lode_save, lode_route, lode_bytes or lode_report. NULL is fine. */
LODE_API void lode_free(const void *result);

/* ---- Handlers -------------------------------------------------------------------------- */

typedef enum lode_hook {
    LODE_ENTER,
    LODE_UPDATE,
    LODE_EXIT,
    LODE_RUN,
    LODE_WHEN,
    LODE_ON,
    LODE_CALL, /* an `on` handler, run by lode_agent_call */
    LODE_MOVED,
    LODE_ENDED,
    LODE_CUE,        /* a moment of a timeline */
    LODE_ON_WHEN,    /* the `when` function of a table in an `on` entry */
    LODE_MOVE_ACTION /* the `action` of a rule or table, between the exits and the enters */
} lode_hook;

typedef enum lode_ending { LODE_DONE, LODE_EXPIRED, LODE_OVERRIDDEN, LODE_CANCELLED } lode_ending;

/* Why `run` is being called. */
typedef enum lode_wake {
    LODE_WAKE_START,
    LODE_WAKE_POLL,    /* it waits with LODE_WAIT_POLL */
    LODE_WAKE_MESSAGE, /* the awaited message came, with `data` */
    LODE_WAKE_TIME,    /* the wait's seconds have passed */
    LODE_WAKE_CLOSE    /* the state is left while it waits: clean up */
} lode_wake;

/* A field that names its hooks means nothing in any other. */
typedef struct lode_call {
    lode_agent agent; /* in a layer's handler, the layer's handle */
    void *owner;      /* the agent's user slot */
    void *user;       /* the handler's own */
    void *context;    /* what the host passed to the call that runs this handler */
    lode_hook hook;
    lode_id state;      /* whose handler this is; LODE_NONE for the machine's, and for `when` */
    lode_data data;     /* enter, on, on when, call, ended, run, action */
    double dt;          /* update */
    lode_id from;       /* moved */
    lode_id to;         /* moved; exit, where LODE_NONE means that there is no next state */
    lode_id name;       /* the message of on, on when and call; ended's request; a cue's index */
    lode_ending ending; /* ended */
    lode_wake wake;     /* run */
} lode_call;

/* `when` answers YES or NO. `run` answers YES while it waits, and NO when it is over.
 * The other handlers answer NO, and ask for a move with lode_agent_change.
 * An `on` handler can answer PASS, which leaves the message to the next item or entry. */
typedef enum lode_answer { LODE_NO, LODE_YES, LODE_ERROR, LODE_PASS } lode_answer;

/* A handler must return: no longjmp or exception may cross the engine. */
typedef struct lode_handler {
    lode_answer (*fn)(const lode_call *call);
    void *user;
} lode_handler;

/* ---- Diagnostics ----------------------------------------------------------------------- */

typedef struct lode_place {
    const char *file;
    uint32_t line, column; /* from 1; 0 if unknown */
    const char *via;       /* the includes and macros that led here, one a line */
    uint32_t key;          /* the host's own mark, handed back in diagnostics */
    bool lenient;          /* an unknown tag, condition or `enable` here is only a warning */
} lode_place;

typedef struct lode_diagnostic {
    bool is_error;
    const char *code;    /* the kind of finding, such as "unreachable" */
    const char *subject; /* the name that it is about, or "" */
    const char *message;
    lode_place place;
    const lode_machine *machine; /* the layer's machine that it is about, or NULL */
} lode_diagnostic;

typedef struct lode_report {
    const lode_diagnostic *items;
    size_t count;
} lode_report;

/* ---- Building a machine ---------------------------------------------------------------- */

/* Lists of names end with NULL. */
typedef const char *const *lode_names;
#define LODE_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The most layers below one machine, counted through all levels, and the most levels. */
enum { LODE_MAX_LAYERS = 1024, LODE_MAX_LAYER_DEPTH = 16 };

/* The name among `known` that a misspelt one most likely means, or NULL. */
LODE_API const char *lode_suggest(const char *name, lode_names known);
/* The printf format with which a message offers such a name. */
#define LODE_DID_YOU_MEAN " (did you mean \"%s\"?)"

typedef enum lode_timing {
    LODE_TIMING_TICK, /* `update` runs once a tick */
    LODE_TIMING_EXACT /* `update` runs up to each stop, and no new state waits */
} lode_timing;

/* A number that may be left out: a constant, or an expression over the number parameters. */
typedef struct lode_amount {
    double value;
    const char *expression;
    bool is_zero; /* it is the constant 0, and not left out */
} lode_amount;

/* What a state is in a list of steps, which are its parent's children in order. Such a state never
 * waits for a frame. If a patch removes it, the agent goes on at a later wait or at the end. */
typedef enum lode_step { LODE_NO_STEP, LODE_STEP_LINK, LODE_STEP_CALL, LODE_STEP_WAIT } lode_step;

/* Each field that ends in `_expression` takes the place of the time that it is named after. */

typedef struct lode_machine_def {
    const char *name;
    const char *start;
    lode_handler update, moved, ended;
    bool last_edge_first; /* Gem's order among equally short routes */
    void *user;
    lode_timing timing;
    lode_names known_tags; /* tags that may be asked for even if no state has them */
    lode_amount speed;     /* of all its states' playheads */
} lode_machine_def;

typedef struct lode_state_def {
    const char *name;
    const char *parent;
    const char *start; /* a parent's first child */
    bool history;
    lode_names tags, to, from, from_tagged, condition, split;
    const char *transit;
    double seconds;
    const char *when; /* an expression; or give `when_fn` */
    lode_handler when_fn, enter, update, exit, run;
    bool amends;      /* it is an error if nothing else declares this state */
    int32_t priority; /* 1 or more makes the state easy to enter and hard to leave */
    bool final;       /* the end of the machine, or of the state's parent */
    lode_data meta;   /* any value of the host's; 0 for none */
    const char *seconds_expression;
    lode_amount speed; /* of its playhead, and of those below it */
    lode_amount fade;  /* the default for moves here */
    bool loop;         /* its playhead returns to 0 at `seconds` */
    bool resume;       /* a move here goes on where the agent left it */
    lode_names defer;  /* messages that it keeps for later */
    lode_step step;
    bool restartable; /* its `run` may begin again, so it can be saved while it waits */
} lode_state_def;

typedef enum lode_kind { LODE_SWITCH, LODE_ACTION, LODE_JOB, LODE_STATE } lode_kind;

typedef struct lode_request_def {
    const char *name;
    lode_kind kind;
    int32_t priority;
    bool interrupt;
    double timeout;    /* switch: seconds, 0 for none */
    uint32_t duration; /* job: ticks */
    const char *exit;  /* job */
    bool resume;       /* state */
    lode_names twins;  /* a state, its twin, a state, its twin... */
    bool amends;       /* it is an error if no other request and no tag has this name */
} lode_request_def;

typedef struct lode_rule_def {
    const char *state; /* NULL for any state */
    const char *to;
    const char *when; /* an expression; or give `when_fn` */
    lode_handler when_fn;
    int32_t priority;
    double after, steady;
    bool finished, restart;
    lode_names unless;
    const char *after_expression, *steady_expression;
    lode_amount at;     /* the fraction of the leaf's `seconds` that it waits for */
    lode_amount weight; /* its share in a draw among the weighted rules of its list */
    lode_amount offset; /* the fraction of its `seconds` at which the new leaf starts */
    lode_amount fade;   /* seconds */
    lode_handler action;
} lode_rule_def;

typedef struct lode_on_def {
    const char *state; /* NULL for the machine's own */
    const char *message;
    const char *to; /* a state; or give `handler` */
    lode_handler handler;
} lode_on_def;

/* One item in the list of an `on` entry: a state's name, a handler, or a table with a guard. */
typedef struct lode_on_item_def {
    const char *state; /* NULL for the machine's own */
    const char *message;
    const char *to; /* a state; or give `handler`. A table may have neither. */
    lode_handler handler;
    bool is_table;    /* any field below also makes it a table */
    const char *when; /* an expression; or give `when_fn` */
    lode_handler when_fn;
    lode_names unless;
    int32_t priority;
    bool force;               /* it may leave a state that has `priority` or `final` */
    lode_amount offset, fade; /* these three are as in a rule */
    lode_handler action;
} lode_on_item_def;

/* A handler that is called once, when the state's playhead reaches `seconds`. */
typedef struct lode_cue_def {
    const char *state;
    double seconds;
    lode_handler handler;
    const char *seconds_expression;
} lode_cue_def;

/* The state has the tag from `from` seconds up to but not including `to`. */
typedef struct lode_window_def {
    const char *state;
    const char *tag;
    double from, to; /* a `to` of 0 or LODE_FOREVER means until the state is left */
    const char *from_expression, *to_expression;
} lode_window_def;

/* A machine that runs while a state is active. */
typedef struct lode_layer_def {
    const char *state; /* NULL for one that runs beside every state */
    const lode_machine *machine;
    const char *name; /* NULL for the machine's name */
} lode_layer_def;

typedef enum lode_renamed_kind {
    LODE_RENAMED_MACHINE,
    LODE_RENAMED_STATE,
    LODE_RENAMED_PARAM,
    LODE_RENAMED_REQUEST,
    LODE_RENAMED_SUBSET,
    LODE_RENAMED_LAYER,
    LODE_RENAMED_MESSAGE
} lode_renamed_kind;

/* What something was called in an earlier version of the machine, for restores and reloads. */
typedef struct lode_renamed_def {
    lode_renamed_kind kind;
    const char *old_name;
    const char *new_name; /* NULL for LODE_RENAMED_MACHINE */
} lode_renamed_def;

typedef struct lode_param_def {
    const char *name;
    bool is_boolean;
    double value;    /* booleans are 0 and 1 */
    bool is_trigger; /* a boolean that begins false and clears itself */
    double seconds;  /* how long a trigger stays set, or LODE_FOREVER */
    const char *seconds_expression;
    bool is_cooldown; /* a trigger that no move uses up */
    bool is_private;  /* it is an error if another of an agent's machines has it too */
} lode_param_def;

typedef struct lode_subset_def {
    const char *name;
    const char *from;
    /* Each is one entry, and matches the states that match all its names. Disable comes first. */
    lode_names disable, enable;
} lode_subset_def;

/* NULL if out of memory. Every builder call takes that NULL, and lode_builder_finish reports it. */
LODE_API lode_builder *lode_builder_create(const lode_allocator *allocator);
/* Frees the builder. The machine that it made stays valid. */
LODE_API void lode_builder_destroy(lode_builder *builder);
/* The allocator that the builder uses, for a loader's own memory. */
LODE_API const lode_allocator *lode_builder_allocator(const lode_builder *builder);

/* Says where the definitions that follow were written. */
LODE_API void lode_builder_at(lode_builder *builder, const lode_place *place);

/* Definitions come in any order, and may name what follows. Naming the machine, a state or a
 * subset again adds to it: lists grow (`split` is replaced), and other fields that are not zero
 * replace. Naming a request, parameter or `on` entry again replaces it, though twins add up. */

/* Sets the machine's name, start, timing and handlers. */
LODE_API void lode_define_machine(lode_builder *builder, const lode_machine_def *def);
/* Adds a state, or adds to one. */
LODE_API void lode_define_state(lode_builder *builder, const lode_state_def *def);
/* Declares a request, which aims at the tag of its name. */
LODE_API void lode_define_request(lode_builder *builder, const lode_request_def *def);
/* Appends a rule to a state's rules, or to the machine's. */
LODE_API void lode_define_rule(lode_builder *builder, const lode_rule_def *def);
/* Sets the `on` entry for a message to one state or handler, in place of all its items. */
LODE_API void lode_define_on(lode_builder *builder, const lode_on_def *def);
/* Appends an item to the `on` entry for a message. */
LODE_API void lode_define_on_item(lode_builder *builder, const lode_on_item_def *def);
/* Declares a parameter with its default, or a trigger. */
LODE_API void lode_define_param(lode_builder *builder, const lode_param_def *def);
/* Adds a subset, or adds entries to one. */
LODE_API void lode_define_subset(lode_builder *builder, const lode_subset_def *def);
/* Adds a cue to a state's timeline. */
LODE_API void lode_define_cue(lode_builder *builder, const lode_cue_def *def);
/* Adds a window to a state. */
LODE_API void lode_define_window(lode_builder *builder, const lode_window_def *def);
/* Appends a layer to a state's layers, or to the machine's. */
LODE_API void lode_define_layer(lode_builder *builder, const lode_layer_def *def);
/* Records an old name. It must no longer exist, and the new one must. */
LODE_API void lode_define_renamed(lode_builder *builder, const lode_renamed_def *def);

/* Copies out a request as defined so far, without its twins, to be changed and defined again. */
LODE_API bool lode_builder_request(const lode_builder *builder, const char *name,
                                   lode_request_def *def);

/* Adds a loader's own finding. An error makes lode_builder_finish fail. */
LODE_API void lode_builder_diagnose(lode_builder *builder, const lode_diagnostic *diagnostic);

/* Validates and makes the machine, which does not depend on the builder. Call it once. */
LODE_API lode_status lode_builder_finish(lode_builder *builder, lode_machine **machine);

/* Every problem found so far. It lasts until the next call on the builder. */
LODE_API lode_report lode_builder_report(const lode_builder *builder);

/* ---- Gem files ------------------------------------------------------------------------- */

/* Takes what a reader has read. */
typedef struct lode_sink {
    bool (*write)(void *user, const char *bytes, size_t size); /* false: stop */
    void *user;
} lode_sink;

typedef enum lode_found { LODE_MISSING, LODE_FILE, LODE_DIRECTORY, LODE_UNREADABLE } lode_found;

/* Writes a file's bytes to the sink, or a directory's names with one write each.
 * `root` is the directory that a reader which follows links must stay inside, or NULL. */
typedef struct lode_reader {
    lode_found (*read)(void *user, const char *path, const char *root, const lode_sink *sink);
    void *user;
} lode_reader;

/* The reader of the operating system's files. */
LODE_API lode_reader lode_file_reader(void);

typedef struct lode_gem_def {
    const char *path; /* a file or directory; with `text`, the name to report */
    const char *text; /* the file's bytes, if the host has them */
    size_t text_size;
    const char *root;   /* the resource root; by default the directory of `path` */
    const char *fsm;    /* which `fsm` block, where there are several */
    lode_names mods;    /* for (mod ...) */
    lode_reader reader; /* zeroed: no file can be read */
    /* Folders that lie over the root, as a mod's files lie over a game's. Each path under the root
     * is sought in these first, from the last to the first, in any letter case. */
    lode_names overlays;
} lode_gem_def;

/* Defines what the file holds. Its problems go to the builder's report. */
LODE_API lode_status lode_define_gem(lode_builder *builder, const lode_gem_def *def);

/* ---- A machine's names ----------------------------------------------------------------- */

/* Gives up the host's machine. It is freed when no agent, snapshot, builder or outer machine uses
 * it any more, by the thread that was its last user. It never changes, so threads can share it. */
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

/* ---- Worlds ---------------------------------------------------------------------------- */

/* Each is optional. They tell a host with a collector what the world refers to, and must not
 * call the engine. */
typedef struct lode_keeper {
    void (*retain_data)(void *user, lode_data data);
    void (*release_data)(void *user, lode_data data);
    void (*release_agent)(void *user, uint32_t slot, void *owner);
    void (*retain_machine)(void *user, const lode_machine *machine);
    void (*release_machine)(void *user, const lode_machine *machine);
    void *user;
    /* The handle of a layer has gone stale. Layers never get `release_agent`. */
    void (*release_layer)(void *user, uint32_t slot);
} lode_keeper;

/* Told of each error that the engine finds during a call, such as an agent that never comes to
 * rest. `agent` is zeroed if the error is no agent's. It may do what a handler may. The call goes
 * on, and then returns LODE_FAILED. */
typedef struct lode_error_listener {
    void (*fn)(void *user, lode_agent agent, const char *message, void *context);
    void *user;
} lode_error_listener;

typedef struct lode_world_def {
    lode_allocator allocator;
    lode_keeper keeper;
    lode_error_listener errors;
} lode_world_def;

/* Makes an empty world, or gives NULL if out of memory. `def` may be NULL. */
LODE_API lode_world *lode_world_create(const lode_world_def *def);
/* Frees the world and its agents. It runs no handler, and from inside one it is LODE_BUSY. */
LODE_API lode_status lode_world_destroy(lode_world *world);
/* Like lode_world_destroy, but pointers to the world stay valid until you destroy it. Its agents
 * are stale, and calls that would change it give LODE_STALE. */
LODE_API lode_status lode_world_close(lode_world *world);
/* Whether lode_world_close has been called. Every function takes NULL as a closed world. */
LODE_API bool lode_world_closed(const lode_world *world);

/* The place and cause of the last status other than LODE_OK. */
LODE_API const char *lode_world_error(const lode_world *world);
/* Tests the engine's own invariants, for tests and fuzzers. LODE_INVALID means a fault in
 * Lodestate or damaged memory. It reads the whole world, and inside a handler it is LODE_BUSY. */
LODE_API lode_status lode_world_check(lode_world *world);

/* Lets `dt` seconds pass. All that has a time happens at that time, and `update` runs at the end.
 * `context`, here and below, is handed to the handlers and observers that the call runs. */
LODE_API lode_status lode_world_tick(lode_world *world, double dt, void *context);
/* The sum of all ticks' `dt`, in seconds. During a tick, that is the time of its end. */
LODE_API double lode_world_time(const lode_world *world);
/* The present moment. During a tick it lies between the tick's start and lode_world_time. */
LODE_API double lode_world_moment(const lode_world *world);
/* Whether this tick, or between ticks the next, has been played before a rewind. */
LODE_API bool lode_world_replaying(const lode_world *world);
/* How many ticks have begun. */
LODE_API uint64_t lode_world_ticks(const lode_world *world);

/* Writes the first `capacity` agents in spawn order, and returns how many there are. */
LODE_API size_t lode_world_agents(const lode_world *world, lode_agent *agents, size_t capacity);

/* Gives the id of a message's name. Ids belong to the world, since agents of any machine send
 * and wait for messages. */
LODE_API lode_status lode_world_message(lode_world *world, const char *name, lode_id *message);
/* The name of a message, or NULL. */
LODE_API const char *lode_world_message_name(const lode_world *world, lode_id message);
/* Sends a message to every agent, except to a paused one that has no way to take it. */
LODE_API lode_status lode_world_broadcast(lode_world *world, lode_id message, lode_data data,
                                          double delay);

/* ---- Agents ---------------------------------------------------------------------------- */

typedef struct lode_save lode_save;
struct lode_losses;

typedef struct lode_param_value {
    const char *name;
    bool is_boolean;
    double value;
} lode_param_value;

typedef struct lode_spawn_def {
    const lode_machine *machine;
    void *owner;
    const char *state;  /* instead of the machine's start */
    const char *subset; /* instead of `default` */
    const lode_param_value *params;
    size_t param_count;
    lode_data data; /* for `enter` */
    bool paused;
    const lode_save *saved; /* instead of state, subset, params and data */
    bool lenient;           /* drop what `saved` names and the machine lacks */
    const struct lode_losses *
        *lost; /* if not NULL, gets what was dropped; free it with lode_free */
    bool has_seed;
    uint64_t seed; /* for its random numbers, in place of its id */
} lode_spawn_def;

/* Adds an agent and runs its `enter` handlers. `*agent` is set before any handler runs, and the
 * agent stays if one fails. `agent` may be NULL. */
LODE_API lode_status lode_world_spawn(lode_world *world, const lode_spawn_def *def,
                                      lode_agent *agent, void *context);
/* Removes an agent: at once, or from a handler as soon as that has returned. */
LODE_API lode_status lode_agent_remove(lode_agent agent, bool run_exit, void *context);

/* ---- Asking for a move. Nothing here moves the agent at once. ---- */

#define LODE_DECLARED INT32_MIN /* as a request's priority: the declared one */

/* Asks for a move to a state at the next decision. If the priority of an active state forbids
 * that, the change is dropped, and the status is still LODE_OK. */
LODE_API lode_status lode_agent_change(lode_agent agent, lode_id state, lode_data data,
                                       int32_t priority);
/* A change that a final state, or a state's priority, does not forbid. */
LODE_API lode_status lode_agent_force(lode_agent agent, lode_id state, lode_data data,
                                      int32_t priority);

typedef struct lode_change_def {
    lode_id state;
    lode_data data;
    int32_t priority;
    bool force;
    lode_amount offset, fade; /* as in a rule, but never an expression */
} lode_change_def;

/* A change with all its options. */
LODE_API lode_status lode_agent_change_with(lode_agent agent, const lode_change_def *def);
/* From an action: replaces the data of its move. */
LODE_API lode_status lode_agent_set_move_data(lode_agent agent, lode_data data);
/* Gives the agent's next random number, from 0 up to but not including 1. */
LODE_API lode_status lode_agent_random(lode_agent agent, double *number);
/* Asks for any state with the request's tag, or renews the request. */
LODE_API lode_status lode_agent_request(lode_agent agent, lode_id request, lode_data data,
                                        int32_t priority, void *context);
/* Ends a request. One that is not active is ignored. */
LODE_API lode_status lode_agent_cancel(lode_agent agent, lode_id request, void *context);
/* Queues a message, which is due after `delay` seconds of the agent's clock. */
LODE_API lode_status lode_agent_send(lode_agent agent, lode_id message, lode_data data,
                                     double delay);
/* Sends a message that is dropped if this agent or layer moves before it is delivered. */
LODE_API lode_status lode_agent_send_scoped(lode_agent agent, lode_id message, lode_data data,
                                            double delay);
/* Runs the `on` handler for the message now, and the next one if it answers LODE_PASS. */
LODE_API lode_status lode_agent_call(lode_agent agent, lode_id message, lode_data data,
                                     void *context);
/* Sets a parameter that is a number. NaN is refused. */
LODE_API lode_status lode_agent_set_number(lode_agent agent, lode_id param, double value);
/* Sets a parameter that is a boolean or a trigger. */
LODE_API lode_status lode_agent_set_boolean(lode_agent agent, lode_id param, bool value);
/* Chooses which states the agent may enter, from the next decision on. */
LODE_API lode_status lode_agent_set_subset(lode_agent agent, lode_id subset);
/* Keeps the state from finishing for that long, or with LODE_FOREVER until lode_agent_finish. */
LODE_API lode_status lode_agent_busy(lode_agent agent, double seconds);
/* Ends `busy`. Unless `state` is LODE_NONE, it does so only if that is the current leaf. */
LODE_API lode_status lode_agent_finish(lode_agent agent, lode_id state);
/* Gives a number, never 0, for this stay in the leaf. */
LODE_API lode_status lode_agent_token(lode_agent agent, uint32_t *token);
/* Ends `busy`, unless the agent has moved since it gave that token. */
LODE_API lode_status lode_agent_finish_token(lode_agent agent, uint32_t token);
/* Keeps a value of the host's until the leaf's `exit` has run. Saves and snapshots hold it. */
LODE_API lode_status lode_agent_set_memory(lode_agent agent, lode_data memory);

#define LODE_WAIT_TIME (-1)
#define LODE_WAIT_POLL (-2)

/* From `run`, before it answers LODE_YES: what to wait for, and how long (or LODE_FOREVER).
 * `what` is a message or one of the two above. Without this call, a poll goes on with its old
 * deadline, and any other `run` is called again in the next tick. */
LODE_API lode_status lode_agent_wait(lode_agent agent, lode_id what, double seconds);

/* ---- Driving. These refuse the handle of a layer. ---- */

/* Stops the agent's clock and its turns, until lode_agent_resume. */
LODE_API lode_status lode_agent_pause(lode_agent agent);
/* Pauses the agent for that much of the world's time. It never shortens a pause. Through a layer's
 * handle it pauses the whole agent. */
LODE_API lode_status lode_agent_pause_for(lode_agent agent, double seconds);
/* Ends a pause of either kind. */
LODE_API lode_status lode_agent_resume(lode_agent agent);
/* Lets the agent's clock run at that rate, from 0 to LODE_MAX_SPEED. */
LODE_API lode_status lode_agent_set_speed(lode_agent agent, double speed);
/* Gives a paused agent one tick with a `dt` of its own. */
LODE_API lode_status lode_agent_tick(lode_agent agent, double dt, void *context);
/* Makes all the moves that need no time. */
LODE_API lode_status lode_agent_settle(lode_agent agent, void *context);

/* ---- Reading. A stale agent gives NULL, LODE_NONE, false or 0. ---- */

/* The machine that the agent or layer runs. */
LODE_API const lode_machine *lode_agent_machine(lode_agent agent);
/* The pointer that it was spawned with. */
LODE_API void *lode_agent_owner(lode_agent agent);
/* Its id: 1 for a world's first agent, and so on. A layer gives its agent's. */
LODE_API uint32_t lode_agent_number(lode_agent agent);
/* The current leaf. A layer that is not running has none. */
LODE_API lode_id lode_agent_state(lode_agent agent);
/* The leaf before the last move. */
LODE_API lode_id lode_agent_previous(lode_agent agent);
/* The current subset. */
LODE_API lode_id lode_agent_subset(lode_agent agent);
/* Whether the state is the current leaf or one of its ancestors. */
LODE_API bool lode_agent_is(lode_agent agent, lode_id state);
/* Whether an active state has the tag, for good or in a window that is open. */
LODE_API bool lode_agent_has(lode_agent agent, lode_id tag);
/* Writes the first `capacity` of those tags by rising id, and returns how many there are. */
LODE_API size_t lode_agent_tags(lode_agent agent, lode_id *tags, size_t capacity);
/* The `meta` of the leaf, or else of its nearest ancestor that has one. */
LODE_API lode_data lode_agent_meta(lode_agent agent);
/* What lode_agent_set_memory was given during this stay in the leaf. */
LODE_API lode_data lode_agent_memory(lode_agent agent);
/* Whether it is in a pause of either kind. */
LODE_API bool lode_agent_paused(lode_agent agent);
/* The speed that was set last, which is 1 to begin with. */
LODE_API double lode_agent_speed(lode_agent agent);
/* The seconds on its own clock since it entered the leaf. */
LODE_API double lode_agent_time(lode_agent agent);
/* How much of the state's length has passed, from 0 to 1. */
LODE_API double lode_agent_progress(lode_agent agent);
/* The seconds until a trigger or cooldown expires, or LODE_FOREVER; 0 if it is not set. */
LODE_API double lode_agent_left(lode_agent agent, lode_id param);

typedef struct lode_fade {
    lode_id from;          /* the leaf that fades out */
    double weight;         /* from 1 down to 0 */
    double progress, time; /* that the leaf would have now */
} lode_fade;

/* Whether a fade is running. If so it fills in `fade`, which may be NULL. */
LODE_API bool lode_agent_fading(lode_agent agent, lode_fade *fade);
/* A parameter's value. Booleans are 0 and 1. */
LODE_API double lode_agent_get(lode_agent agent, lode_id param);
/* An active request's data; with LODE_NONE, what came with the move into the current state. */
LODE_API lode_data lode_agent_data(lode_agent agent, lode_id request);

typedef struct lode_active_request {
    lode_id request;
    lode_kind kind;
    int32_t priority;
    bool reached;
    lode_data data;
} lode_active_request;

/* Writes the first `capacity` in rank order, and returns how many there are. */
LODE_API size_t lode_agent_requests(lode_agent agent, lode_active_request *requests,
                                    size_t capacity);

typedef struct lode_route {
    bool exists;
    const lode_id *states;
    size_t count;
    const char *obstacle; /* why there is none */
} lode_route;

/* The route that the request would take if called now. Free it with lode_free. */
LODE_API lode_status lode_agent_route(lode_agent agent, lode_id request, const lode_route **route,
                                      void *context);

/* ---- Layers ---------------------------------------------------------------------------- */

/* A layer has a handle like an agent's, which lasts as long as its agent. Ids that go with it are
 * those of the layer's machine. Each function here takes the agent's handle or any layer's. */

/* The layer of that name, or a zeroed handle. Of several, it is the one that runs, or the first. */
LODE_API lode_agent lode_agent_layer(lode_agent agent, const char *name);
/* The layer with that index in lode_machine_layer of the agent's machine, or a zeroed handle. */
LODE_API lode_agent lode_agent_layer_at(lode_agent agent, lode_id index);
/* Writes the first `capacity` running layers in the order of their turns, and returns how many. */
LODE_API size_t lode_agent_layers(lode_agent agent, lode_agent *layers, size_t capacity);
/* The agent that a layer belongs to. An agent gives itself. */
LODE_API lode_agent lode_agent_outer(lode_agent agent);
/* A layer's name. An agent gives NULL. */
LODE_API const char *lode_agent_layer_name(lode_agent agent);
/* A layer's index for lode_agent_layer_at. An agent gives LODE_NONE. */
LODE_API lode_id lode_agent_layer_index(lode_agent agent);
/* Whether a layer is running. An agent always is. */
LODE_API bool lode_agent_running(lode_agent agent);
/* Finds a name of the handle's own machine, or else a name such as "legs.run" or "parent.stunned".
 * It gives the id or LODE_NONE, and sets `holder` to the handle that the id goes with. */
LODE_API lode_id lode_agent_find(lode_agent agent, lode_space space, const char *name,
                                 lode_agent *holder);
