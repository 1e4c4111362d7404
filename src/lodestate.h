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

#ifndef LODE_API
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
    LODE_STALE,   /* the agent has been removed */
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
    LODE_MAX_SETTLE = 1000            /* moves */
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
    LODE_ENDED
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
    lode_agent agent;
    void *owner;   /* the agent's user slot */
    void *user;    /* the handler's own */
    void *context; /* what the host passed to the call that runs this handler */
    lode_hook hook;
    lode_id state;      /* whose handler this is; LODE_NONE for the machine's, and for `when` */
    lode_data data;     /* enter, on, call, ended, run */
    double dt;          /* update */
    lode_id from;       /* moved */
    lode_id to;         /* moved; exit, where LODE_NONE means that there is no next state */
    lode_id name;       /* the message of on and call; the request of ended */
    lode_ending ending; /* ended */
    lode_wake wake;     /* run */
    bool may_unwind;    /* see lode_world_recover */
} lode_call;

/* `when` answers YES or NO. `run` answers YES while it waits, and NO when it is over.
 * The other handlers answer NO, and ask for a move with lode_agent_change. */
typedef enum lode_answer { LODE_NO, LODE_YES, LODE_ERROR } lode_answer;

/* A handler must return: no longjmp or exception may cross the engine, unless `may_unwind`. */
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
} lode_diagnostic;

typedef struct lode_report {
    const lode_diagnostic *items;
    size_t count;
} lode_report;

/* ---- Building a machine ---------------------------------------------------------------- */

/* Lists of names end with NULL. */
typedef const char *const *lode_names;
#define LODE_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct lode_machine_def {
    const char *name;
    const char *start;
    lode_handler update, moved, ended;
    bool last_edge_first; /* Gem's order among equally short routes */
    void *user;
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
    bool amends; /* it is an error if nothing else declares this state */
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
} lode_rule_def;

typedef struct lode_on_def {
    const char *state; /* NULL for the machine's own */
    const char *message;
    const char *to; /* a state; or give `handler` */
    lode_handler handler;
} lode_on_def;

typedef struct lode_param_def {
    const char *name;
    bool is_boolean;
    double value; /* booleans are 0 and 1 */
} lode_param_def;

typedef struct lode_subset_def {
    const char *name;
    const char *from;
    /* Each is one entry, and matches the states that match all its names. Disable comes first. */
    lode_names disable, enable;
} lode_subset_def;

/* NULL without memory. Every builder call takes that NULL, and lode_builder_finish reports it. */
LODE_API lode_builder *lode_builder_create(const lode_allocator *allocator);
LODE_API void lode_builder_destroy(lode_builder *builder);
LODE_API const lode_allocator *lode_builder_allocator(const lode_builder *builder);

/* Says where the definitions that follow were written. */
LODE_API void lode_builder_at(lode_builder *builder, const lode_place *place);

/* Definitions come in any order, and may name what follows. Naming the machine, a state or a
 * subset again adds to it: lists grow (`split` is replaced), and other fields that are not zero
 * replace. Naming a request, parameter or `on` entry again replaces it, though twins add up. */
LODE_API void lode_define_machine(lode_builder *builder, const lode_machine_def *def);
LODE_API void lode_define_state(lode_builder *builder, const lode_state_def *def);
LODE_API void lode_define_request(lode_builder *builder, const lode_request_def *def);
LODE_API void lode_define_rule(lode_builder *builder, const lode_rule_def *def);
LODE_API void lode_define_on(lode_builder *builder, const lode_on_def *def);
LODE_API void lode_define_param(lode_builder *builder, const lode_param_def *def);
LODE_API void lode_define_subset(lode_builder *builder, const lode_subset_def *def);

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
} lode_gem_def;

/* Defines what the file holds. Its problems go to the builder's report. */
LODE_API lode_status lode_define_gem(lode_builder *builder, const lode_gem_def *def);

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

/* Likely mistakes, with the warnings from building. Free the report with lode_free. */
LODE_API lode_status lode_machine_check(const lode_machine *machine, const lode_report **report);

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
} lode_keeper;

typedef struct lode_world_def {
    lode_allocator allocator;
    lode_keeper keeper;
} lode_world_def;

/* NULL without memory. `def` may be NULL. */
LODE_API lode_world *lode_world_create(const lode_world_def *def);
/* Runs no handler. From inside one it is LODE_BUSY. */
LODE_API lode_status lode_world_destroy(lode_world *world);

/* The place and cause of the last status other than LODE_OK. */
LODE_API const char *lode_world_error(const lode_world *world);

/* `context`, here and below, is handed to the handlers and observers that the call runs. */
LODE_API lode_status lode_world_tick(lode_world *world, double dt, void *context);
/* A handler whose call has `may_unwind` can leave lode_world_tick by longjmp or an exception, so a
 * script host needs one protected call a tick, not one a handler. After that, and only then, call
 * this: the tick goes on as if the handler had answered LODE_ERROR. The call lasts until then. */
LODE_API lode_status lode_world_recover(lode_world *world, void *context);
LODE_API double lode_world_time(const lode_world *world);
LODE_API uint64_t lode_world_ticks(const lode_world *world);

/* Writes the first `capacity` agents in spawn order, and returns how many there are. */
LODE_API size_t lode_world_agents(const lode_world *world, lode_agent *agents, size_t capacity);

/* Messages have ids in the world, since agents of any machine send and wait for them. */
LODE_API lode_status lode_world_message(lode_world *world, const char *name, lode_id *message);
LODE_API const char *lode_world_message_name(const lode_world *world, lode_id message);
LODE_API lode_status lode_world_broadcast(lode_world *world, lode_id message, lode_data data,
                                          double delay);

/* ---- Agents ---------------------------------------------------------------------------- */

typedef struct lode_save lode_save;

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
} lode_spawn_def;

/* `*agent` is set before any handler runs. */
LODE_API lode_status lode_world_spawn(lode_world *world, const lode_spawn_def *def,
                                      lode_agent *agent, void *context);
LODE_API lode_status lode_agent_remove(lode_agent agent, bool run_exit, void *context);

/* Asking. Nothing here moves the agent. */
#define LODE_DECLARED INT32_MIN /* as a request's priority: the declared one */
LODE_API lode_status lode_agent_change(lode_agent agent, lode_id state, lode_data data,
                                       int32_t priority);
LODE_API lode_status lode_agent_request(lode_agent agent, lode_id request, lode_data data,
                                        int32_t priority, void *context);
LODE_API lode_status lode_agent_cancel(lode_agent agent, lode_id request, void *context);
LODE_API lode_status lode_agent_send(lode_agent agent, lode_id message, lode_data data,
                                     double delay);
LODE_API lode_status lode_agent_call(lode_agent agent, lode_id message, lode_data data,
                                     void *context);
LODE_API lode_status lode_agent_set_number(lode_agent agent, lode_id param, double value);
LODE_API lode_status lode_agent_set_boolean(lode_agent agent, lode_id param, bool value);
LODE_API lode_status lode_agent_set_subset(lode_agent agent, lode_id subset);
LODE_API lode_status lode_agent_busy(lode_agent agent, double seconds); /* or LODE_FOREVER */
LODE_API lode_status lode_agent_finish(lode_agent agent, lode_id state);

/* From `run`, before it answers LODE_YES: what to wait for, and how long (or LODE_FOREVER).
 * `what` is a message or one of these. Without this call, a poll goes on with its old deadline,
 * and any other `run` is called again in the next tick. */
#define LODE_WAIT_TIME (-1)
#define LODE_WAIT_POLL (-2)
LODE_API lode_status lode_agent_wait(lode_agent agent, lode_id what, double seconds);

/* Driving. */
LODE_API lode_status lode_agent_pause(lode_agent agent);
LODE_API lode_status lode_agent_resume(lode_agent agent);
LODE_API lode_status lode_agent_tick(lode_agent agent, double dt, void *context);
LODE_API lode_status lode_agent_settle(lode_agent agent, void *context);

/* Reading. A stale agent gives NULL, LODE_NONE, false or 0. */
LODE_API const lode_machine *lode_agent_machine(lode_agent agent);
LODE_API void *lode_agent_owner(lode_agent agent);
LODE_API uint32_t lode_agent_number(lode_agent agent); /* 1 for a world's first, and so on */
LODE_API lode_id lode_agent_state(lode_agent agent);
LODE_API lode_id lode_agent_previous(lode_agent agent);
LODE_API lode_id lode_agent_subset(lode_agent agent);
LODE_API bool lode_agent_is(lode_agent agent, lode_id state);
LODE_API bool lode_agent_has(lode_agent agent, lode_id tag);
LODE_API bool lode_agent_paused(lode_agent agent);
LODE_API double lode_agent_time(lode_agent agent);
LODE_API double lode_agent_progress(lode_agent agent);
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

/* ---- Why ------------------------------------------------------------------------------- */

typedef enum lode_cause {
    LODE_BY_REQUEST,
    LODE_BY_CHANGE,
    LODE_BY_RULE,
    LODE_BY_TRANSIT,
    LODE_BY_MESSAGE, /* a change that an `on` entry asked for */
    LODE_BY_SPAWN,
    LODE_BY_RESTORE,
    LODE_BY_RELOAD
} lode_cause;

typedef enum lode_verdict {
    LODE_MOVES,     /* it wins a decision made now */
    LODE_OUTRANKED, /* it could move, but a higher candidate does */
    LODE_REACHED,   /* the agent is in the request's tag */
    LODE_WAITS,     /* for the state to finish, `after` or `steady` */
    LODE_BLOCKED,   /* by a higher request that waits */
    LODE_HELD,      /* by a request that holds its tag */
    LODE_NO_ROUTE,
    LODE_INADMISSIBLE, /* its target's subset, `condition` or `when` */
    LODE_FALSE,        /* its `when` */
    LODE_UNASKED,      /* it depends on a function that the last decision did not call */
    LODE_OFF,          /* by `unless`, or its target is active already */
    LODE_UNHANDLED     /* a message that nothing took */
} lode_verdict;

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

/* ---- Observers ------------------------------------------------------------------------- */

typedef enum lode_event_kind {
    LODE_EVENT_SPAWNED,    /* to; before its `enter` */
    LODE_EVENT_REQUESTED,  /* name, priority: a request arrived, which a renewal does not */
    LODE_EVENT_ENDED,      /* name, ending */
    LODE_EVENT_MESSAGE,    /* name, handled */
    LODE_EVENT_DECIDED,    /* the arbiter has decided, and nothing has been applied; to, or none */
    LODE_EVENT_MOVED,      /* from, to, cause, name (a request, rule or message), priority */
    LODE_EVENT_OSCILLATED, /* from, to */
    LODE_EVENT_RESTORED,   /* from, to, cause: a restore or reload; `from` is none after a reload */
    LODE_EVENT_REMOVED,
    LODE_EVENT_TICKED /* the world's tick is over; no agent */
} lode_event_kind;

typedef struct lode_event {
    lode_event_kind kind;
    lode_agent agent;
    void *user, *context;
    lode_id from, to, name;
    lode_cause cause;
    int32_t priority;
    lode_ending ending;
    bool handled;
} lode_event;

/* It may do what a handler may. It answers LODE_NO, or LODE_ERROR. */
typedef lode_answer (*lode_observer)(const lode_event *event);

/* `kinds` has the bit 1 << kind for each event wanted. The same observer and user again replace
 * their kinds, and 0 ends the observing. */
LODE_API lode_status lode_world_observe(lode_world *world, lode_observer observer, void *user,
                                        uint32_t kinds);

/* ---- Saving and reloading -------------------------------------------------------------- */

#define LODE_SAVE_FORMAT 1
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

typedef struct lode_saved_change {
    const char *state;
    int32_t priority;
    lode_data data;
    bool by_host;
} lode_saved_change;

typedef struct lode_saved_message {
    const char *name;
    lode_data data;
    int64_t due;
} lode_saved_message;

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
    const lode_param_value *params;
    const lode_saved_request *requests; /* in order of arrival */
    const lode_saved_change *changes;
    const lode_saved_message *messages; /* in order of delivery */
    size_t ancestor_count, history_count, steady_count, param_count;
    size_t request_count, change_count, message_count;
};

/* The save holds copies of all names, and does not retain data. Free it with lode_free. */
LODE_API lode_status lode_agent_save(lode_agent agent, const lode_save **save);
LODE_API lode_status lode_agent_restore(lode_agent agent, const lode_save *save, void *context);

typedef struct lode_bytes {
    const char *bytes;
    size_t size;
} lode_bytes;

/* A save as bytes that are the same on every platform, with each lode_data as a number.
 * The world lends its allocator and its error text. Free the results with lode_free. */
LODE_API lode_status lode_save_encode(lode_world *world, const lode_save *save,
                                      const lode_bytes **bytes);
LODE_API lode_status lode_save_decode(lode_world *world, const void *bytes, size_t size,
                                      const lode_save **save);

/* Told of each state, request, subset or parameter that an agent could not keep. It must not
 * call the engine. `name` belongs to the old machine. */
typedef struct lode_loss_listener {
    void (*fn)(void *user, lode_agent agent, lode_space space, const char *name);
    void *user;
} lode_loss_listener;

/* Moves every agent of one machine to another. `listener` may be NULL. */
LODE_API lode_status lode_world_reload(lode_world *world, const lode_machine *old_machine,
                                       const lode_machine *new_machine,
                                       const lode_loss_listener *listener, void *context);

#ifdef __cplusplus
}
#endif

#endif
