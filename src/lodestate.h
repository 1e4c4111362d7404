/* Lodestate: a state machine runtime for games. This is the whole C interface.
 *
 * A builder makes a machine. A world ticks agents, each an instance of a machine.
 * A zeroed description struct is the default. Names are C strings, and are copied.
 * docs/semantics.md defines the behaviour; docs/c.md is the guide to this header. */
#ifndef LODESTATE_H
#define LODESTATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Define LODE_BUILD_DLL while you compile Lodestate into a DLL. */
#if !defined(LODE_API) && defined(_WIN32) && defined(LODE_BUILD_DLL)
#define LODE_API __declspec(dllexport)
#elif !defined(LODE_API)
#define LODE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define LODE_VERSION "0.1.0"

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

/* NULL without memory. Every builder call takes that NULL, and lode_builder_finish reports it. */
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

/* ---- Reading a machine ----------------------------------------------------------------- */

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

/* Makes an empty world, or gives NULL without memory. `def` may be NULL. */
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

/* ---- Saving an agent ------------------------------------------------------------------- */

/* The format that saves are written in. Fields marked (2) or (3) are read only from that format
 * on. */
#define LODE_SAVE_FORMAT 3
#define LODE_NEVER INT64_MAX

/* Times in a save are flicks on the agent's own clock. */
typedef struct lode_saved_state {
    const char *name;
    int64_t entered;
} lode_saved_state;

typedef struct lode_saved_history {
    const char *parent, *leaf;
} lode_saved_history;

typedef struct lode_saved_steady {
    const char *state; /* NULL for an any-state rule */
    const char *to;
    uint32_t nth; /* among that state's `steady` rules to that target, from 1 */
    int64_t since;
    uint64_t fingerprint; /* (2) of the rule's condition; with 0, `nth` alone finds the rule */
} lode_saved_steady;

typedef struct lode_saved_request {
    const char *name;
    int32_t priority;
    lode_data data;
    int64_t expires; /* or LODE_NEVER */
    uint32_t missed;
    bool called, brought;
    const char *exit_of; /* the job that queued it, or NULL */
} lode_saved_request;

/* A request that had ended when a handler made the save, but `ended` had not been told yet. */
typedef struct lode_saved_ending {
    const char *name;
    const char *how; /* as lode_ending_name spells it */
    int32_t priority;
    lode_data data;
    bool queues_exit;
} lode_saved_ending;

typedef struct lode_saved_change {
    const char *state;
    int32_t priority;
    lode_data data;
    bool by_host;
    bool forced;          /* (2) */
    const char *asked_in; /* (2) the state whose handler asked, where states have priorities */
} lode_saved_change;

typedef struct lode_saved_message {
    const char *name;
    lode_data data;
    int64_t due;
    bool scoped;       /* (2) */
    const char *layer; /* (2) whose move drops a scoped message; NULL for the agent's */
    bool has_entry;    /* (3) the machine had an `on` entry for it */
} lode_saved_message;

/* A trigger that is set. */
typedef struct lode_saved_trigger {
    const char *name;
    int64_t expires; /* or LODE_NEVER */
    bool seen;       /* a decision has been made with it */
    bool by_update;  /* the agent's own `update` set it */
    bool is_new;     /* (3) it has not yet lasted to the end of a tick */
} lode_saved_trigger;

/* Only format 2 has these: a state's cues have fired up to the time spent in it, but for `due`. */
typedef struct lode_saved_cues {
    const char *state;
    uint32_t due;
} lode_saved_cues;

typedef struct lode_saved_cue {
    int64_t time; /* since its state was entered */
    bool fired;
} lode_saved_cue;

typedef struct lode_saved_timeline {
    const char *state;
    const lode_saved_cue *cues; /* as written */
    size_t cue_count;
} lode_saved_timeline;

/* A wait that the agent has passed in a list of steps, or the start of the list. */
typedef struct lode_saved_step {
    const char *name;
    uint32_t calls; /* of functions, from there to the next wait */
} lode_saved_step;

/* A playhead, a fade, a kept message, or a part of a state that can resume. The kind decides what
 * the other fields mean, and the order of the notes matters. */
typedef struct lode_saved_note {
    const char *kind;
    uint32_t level; /* how many parked layers down it is */
    const char *state, *name, *layer;
    int64_t time, position, other;
    bool is_endless; /* in place of `other` */
    double number;
    uint32_t index, flags;
    lode_data data, memory;
} lode_saved_note;

struct lode_save {
    uint32_t format;
    const char *machine, *state, *previous, *subset;
    int64_t clock, entered;
    int64_t busy_until; /* or LODE_NEVER */
    bool paused, run_over;
    lode_data data;
    const lode_saved_state *ancestors;
    const lode_saved_history *history;
    const lode_saved_steady *steady;
    const lode_param_value *params; /* those that were ever set; the others have their defaults */
    const lode_saved_request *requests; /* in order of arrival */
    const lode_saved_change *changes;
    const lode_saved_message *messages; /* in order of delivery */
    size_t ancestor_count, history_count, steady_count, param_count;
    size_t request_count, change_count, message_count;

    /* These are (2). */
    bool run_waiting;   /* `run` has begun, and is not over */
    bool run_unstarted; /* only in format 2: it has not, though time has passed in the state */
    bool run_failed;
    uint32_t unentered; /* how many of the innermost active states still await their `enter` */
    lode_data memory;
    uint32_t token, tokens; /* that of this stay or 0, and how many the agent has given out */
    bool has_speed;         /* other than 1 */
    double speed;
    /* These three are flicks of the world's time. */
    int64_t at_speed_for; /* since the last change of speed, so that the clock rounds the same */
    int64_t pause_left;   /* of a timed pause */
    int64_t pause_due;    /* the length of one that has not begun */
    const lode_saved_ending *endings;
    const lode_saved_cues *due_cues;
    const lode_saved_trigger *triggers;
    const struct lode_saved_layer *layers; /* those that run, in the order of their turns */
    size_t ending_count, due_cue_count, trigger_count, layer_count;

    /* These are (3). */
    const char *final_state; /* the top-level final state that the agent is in, or NULL */
    const lode_saved_timeline *timelines; /* of the active states */
    size_t timeline_count;
    uint32_t waits;               /* why the machine waits for a frame, or 0 */
    bool has_waited, has_updated; /* since it entered the leaf, as far as that still matters */
    bool asks_functions;          /* in its next decision that is not held back */
    const char *catches_up_to;    /* the state whose time would count from `waits_since`, or NULL */
    int64_t waits_since;
    const lode_saved_step *steps;
    const lode_saved_note *notes;
    size_t step_count, note_count;
    bool has_generator; /* otherwise its random numbers start from its id */
    uint64_t generator;
};

/* What a layer shares with its agent is zero in `save`: the format and the machine's name, the
 * clock with its speed and pauses, `tokens`, parameters, triggers, messages and layers. */
typedef struct lode_saved_layer {
    lode_save save;
    const char *name;
} lode_saved_layer;

/* Saves the agent. The save has copies of all names, and does not retain data. Free it with
 * lode_free. While the agent is leaving a state in a move, so in `exit` and in a `run` that is
 * being closed, this is LODE_BUSY. It is refused while a `run` waits in a state that is not
 * restartable, and so are lode_world_save and lode_world_snapshot. */
LODE_API lode_status lode_agent_save(lode_agent agent, const lode_save **save);
/* Puts the agent in the saved condition. A save that names something which the machine lacks is
 * refused, and a refused save changes nothing. */
LODE_API lode_status lode_agent_restore(lode_agent agent, const lode_save *save, void *context);

typedef enum lode_loss_kind {
    LODE_LOST_STATE, /* the agent has entered another */
    LODE_LOST_PREVIOUS,
    LODE_LOST_HISTORY, /* named by its parent */
    LODE_LOST_STEADY,  /* named by its rule's target */
    LODE_LOST_PARAM,
    LODE_LOST_SUBSET,
    LODE_LOST_REQUEST,
    LODE_LOST_CHANGE,
    LODE_LOST_LAYER,
    LODE_LOST_PARENT,   /* the agent is no longer in this state, which held its leaf */
    LODE_LOST_TIMELINE, /* named by its state, which has another number of cues */
    LODE_LOST_RUN,      /* named by its state; it was waiting, and begins again or is gone */
    LODE_LOST_MESSAGE,  /* it is still pending, but its `on` entries are gone */
    LODE_LOST_AGENT,    /* the agent is gone, since the final state of this name is */
    LODE_LOST_MACHINE   /* the agent is left out, since its machine is among the `dropped` */
} lode_loss_kind;

/* The word for it, such as "param". NULL if there is no such kind. */
LODE_API const char *lode_loss_name(lode_loss_kind kind);

typedef struct lode_loss {
    lode_agent agent;  /* zeroed if a restore has left it out */
    const char *layer; /* the name of the layer that lost it, or NULL */
    lode_loss_kind kind;
    const char *name; /* as the save has it */
    uint32_t id;      /* the agent's lode_agent_number */
} lode_loss;

typedef struct lode_losses {
    const lode_loss *items;
    size_t count;
} lode_losses;

/* As lode_agent_restore, but what the machine lacks is dropped and listed in `*lost`, which you
 * free with lode_free. `lost` may be NULL. */
LODE_API lode_status lode_agent_restore_lenient(lode_agent agent, const lode_save *save,
                                                const lode_losses **lost, void *context);

/* ---- Saving a world -------------------------------------------------------------------- */

typedef struct lode_saved_agent {
    lode_save save;
    uint32_t id; /* its lode_agent_number */
} lode_saved_agent;

typedef struct lode_saved_world {
    uint32_t format;
    int64_t time;
    uint64_t ticks;
    uint32_t next_id;
    const lode_saved_agent *agents; /* in spawn order */
    size_t agent_count;
} lode_saved_world;

/* Saves the clock and every agent. Free the save with lode_free. Two different machines with the
 * same name are refused, since a restore could not tell them apart. */
LODE_API lode_status lode_world_save(lode_world *world, const lode_saved_world **save);

typedef struct lode_restore_def {
    const lode_machine *const *machines; /* each agent gets the one with its machine's name */
    size_t machine_count;
    /* Optional. It is called for each agent in spawn order, after the whole save has been accepted
     * and before any handler. It sets `*owner`, and may only read the world. If it returns false,
     * the restore is undone and returns LODE_INVALID. Undoing calls the keeper's `release_agent`
     * for each agent that has been given its owner. */
    bool (*find_owner)(void *user, lode_agent agent, void **owner);
    void *user;
    bool check_only;    /* undo the restore after `find_owner`, even if all is well */
    lode_names dropped; /* machines that are gone for good, whose agents are left out */
} lode_restore_def;

/* Fills a world that has no agents. What the machines lack is dropped and listed in `*lost`, which
 * you free with lode_free. `lost` may be NULL. A refused save changes nothing. */
LODE_API lode_status lode_world_restore(lode_world *world, const lode_saved_world *save,
                                        const lode_restore_def *def, const lode_losses **lost,
                                        void *context);

/* The agent with that lode_agent_number, or a zeroed handle. */
LODE_API lode_agent lode_world_agent(lode_world *world, uint32_t id);

/* A hash of what lode_world_save holds, but not data or memory. It is the same on every platform.
 */
LODE_API lode_status lode_world_hash(lode_world *world, uint64_t *hash);

/* ---- Saves as bytes, or in a format of your own ---------------------------------------- */

typedef struct lode_bytes {
    const char *bytes;
    size_t size;
} lode_bytes;

/* Writes a save as bytes that are the same on every platform, with each lode_data as a number.
 * The world lends its allocator and its error text. Free the result with lode_free. */
LODE_API lode_status lode_save_encode(lode_world *world, const lode_save *save,
                                      const lode_bytes **bytes);
/* Reads those bytes, or says how they are damaged. Free the result with lode_free. */
LODE_API lode_status lode_save_decode(lode_world *world, const void *bytes, size_t size,
                                      const lode_save **save);
/* As lode_save_encode, for the save of a world. */
LODE_API lode_status lode_saved_world_encode(lode_world *world, const lode_saved_world *save,
                                             const lode_bytes **bytes);
/* As lode_save_decode, for the save of a world. */
LODE_API lode_status lode_saved_world_decode(lode_world *world, const void *bytes, size_t size,
                                             const lode_saved_world **save);

typedef enum lode_field_kind {
    LODE_FIELD_FORMAT,        /* uint32_t; it decides which of the later fields exist */
    LODE_FIELD_NAME,          /* const char * */
    LODE_FIELD_OPTIONAL_NAME, /* const char *, or NULL */
    LODE_FIELD_TIME,          /* int64_t, not negative */
    LODE_FIELD_DEADLINE,      /* the same, or LODE_NEVER */
    LODE_FIELD_FLAG,          /* bool */
    LODE_FIELD_COUNT,         /* uint32_t */
    LODE_FIELD_LONG_COUNT,    /* uint64_t */
    LODE_FIELD_PRIORITY,      /* int32_t */
    LODE_FIELD_NUMBER,        /* double */
    LODE_FIELD_VALUE,         /* `is_boolean` and `value` of a lode_param_value */
    LODE_FIELD_DATA,          /* lode_data */
    LODE_FIELD_MEMORY,        /* lode_data whose contents belong to the agent */
    LODE_FIELD_LIST,          /* a pointer to `items`, with a size_t at `count_offset` */
    LODE_FIELD_SET,           /* the same, but the order of the items means nothing */
    LODE_FIELD_MAP            /* a set whose items are each a name and one value */
} lode_field_kind;

typedef struct lode_field {
    const char *key;
    lode_field_kind kind;
    uint32_t format; /* the first that has it */
    size_t offset, count_offset;
    const struct lode_layout *items;
} lode_field;

typedef struct lode_layout {
    size_t size; /* of the struct */
    const lode_field *fields;
    size_t field_count;
} lode_layout;

/* Describes the fields of lode_save, so that a serialiser of your own needs no list of them. */
LODE_API const lode_layout *lode_save_layout(void);
/* The same for lode_saved_world. */
LODE_API const lode_layout *lode_saved_world_layout(void);
/* Whether that field of the struct is zero, NULL or an empty list. */
LODE_API bool lode_field_is_zero(const lode_field *field, const void *item);

/* ---- Rollback -------------------------------------------------------------------------- */

typedef struct lode_snapshot lode_snapshot;

/* Copies all that the world owns. If `*snapshot` is NULL it makes one, and otherwise it reuses that
 * one's memory. A snapshot retains its data and keeps the slots of its agents: `release_agent` is
 * not called for a removed agent until no snapshot holds it. After a failure it is as it was. */
LODE_API lode_status lode_world_snapshot(lode_world *world, lode_snapshot **snapshot);
/* Frees a snapshot at any time, even in a handler or after its world is gone. NULL is fine. */
LODE_API void lode_snapshot_destroy(lode_snapshot *snapshot);
/* Writes the first `capacity` of all agents' and layers' lode_agent_memory, and returns how many
 * there are. A snapshot keeps these numbers; what they stand for is the host's to copy. */
LODE_API size_t lode_world_memories(const lode_world *world, lode_data *memories, size_t capacity);
/* The same, but it writes the agent or layer that has each of those memories. */
LODE_API size_t lode_world_memory_holders(const lode_world *world, lode_agent *holders,
                                          size_t capacity);

typedef struct lode_rewound {
    const lode_agent *vanished;  /* spawned since the snapshot; these handles are stale */
    const lode_agent *revived;   /* removed since the snapshot; their old handles work again */
    const lode_agent *restarted; /* their `run`, or a layer's, starts again from the top */
    size_t vanished_count, revived_count, restarted_count;
} lode_rewound;

/* Puts the world back as it was at the snapshot. It runs no handler, but closes each waiting `run`
 * that has gone on since. `report` may be NULL; its lists last until the next rewind. */
LODE_API lode_status lode_world_rewind(lode_world *world, const lode_snapshot *snapshot,
                                       lode_rewound *report, void *context);
/* Makes the checks and takes the memory for that rewind. If it succeeds, then a rewind that follows
 * at once is not refused, so a host can put back its own state in between. */
LODE_API lode_status lode_world_prepare_rewind(lode_world *world, const lode_snapshot *snapshot);

/* ---- Reloading ------------------------------------------------------------------------- */

/* `on_loss` is told of all that an agent could not keep, and must not call the engine. The names
 * last as long as the old machine and the world. */
typedef struct lode_loss_listener {
    void (*on_loss)(void *user, const lode_loss *loss);
    void *user;
} lode_loss_listener;

/* Moves every agent of one machine to another. `listener` may be NULL. */
LODE_API lode_status lode_world_reload(lode_world *world, const lode_machine *old_machine,
                                       const lode_machine *new_machine,
                                       const lode_loss_listener *listener, void *context);
/* Moves every agent to the machine in the list that has its machine's name, or had it before a
 * rename. Other agents stay as they are. `agents` gets how many have moved, and may be NULL. */
LODE_API lode_status lode_world_reload_by_name(lode_world *world,
                                               const lode_machine *const *machines, size_t count,
                                               const lode_loss_listener *listener, size_t *agents,
                                               void *context);

#ifdef __cplusplus
}
#endif

#endif
