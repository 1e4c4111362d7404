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
    LODE_MAX_SETTLE = 1000,           /* moves in a settle, and steps at one exact moment */
    LODE_MAX_SPEED = 1000,            /* of an agent's clock */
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
    LODE_CUE,    /* a moment of a timeline */
    LODE_ON_WHEN /* the `when` function of a table in an `on` entry */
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
    lode_data data;     /* enter, on, on when, call, ended, run */
    double dt;          /* update */
    lode_id from;       /* moved */
    lode_id to;         /* moved; exit, where LODE_NONE means that there is no next state */
    lode_id name;       /* the message of on, on when and call; ended's request; a cue's index */
    lode_ending ending; /* ended */
    lode_wake wake;     /* run */
    bool may_unwind;    /* see lode_world_recover */
} lode_call;

/* `when` answers YES or NO. `run` answers YES while it waits, and NO when it is over.
 * The other handlers answer NO, and ask for a move with lode_agent_change.
 * An `on` handler can answer PASS, which leaves the message to the next item or entry. */
typedef enum lode_answer { LODE_NO, LODE_YES, LODE_ERROR, LODE_PASS } lode_answer;

/* A handler must return: no longjmp or exception may cross the engine, unless `may_unwind`. */
typedef struct lode_handler {
    lode_answer (*fn)(const lode_call *call);
    void *user;
} lode_handler;

#include "public/building.h"

#include "public/gem.h"

#include "public/machine.h"

#include "public/check.h"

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
 * rest. It may do what a handler may. The call goes on, and then returns LODE_FAILED. */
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
/* Whether lode_world_close has been called. */
LODE_API bool lode_world_closed(const lode_world *world);

/* The place and cause of the last status other than LODE_OK. */
LODE_API const char *lode_world_error(const lode_world *world);
/* Tests the engine's own invariants, for tests and fuzzers. LODE_INVALID means a fault in
 * Lodestate or damaged memory. It reads the whole world, and inside a handler it is LODE_BUSY. */
LODE_API lode_status lode_world_check(lode_world *world);

/* Lets `dt` seconds pass, and gives each agent its turn.
 * `context`, here and below, is handed to the handlers and observers that the call runs. */
LODE_API lode_status lode_world_tick(lode_world *world, double dt, void *context);
/* A handler whose call has `may_unwind` can leave lode_world_tick by longjmp or an exception, so a
 * script host needs one protected call a tick, not one a handler. After that, and only then, call
 * this: the tick goes on as if the handler had answered LODE_ERROR. The call lasts until then. */
LODE_API lode_status lode_world_recover(lode_world *world, void *context);
/* The sum of all ticks' `dt`, in seconds. */
LODE_API double lode_world_time(const lode_world *world);
/* The same, except in the turn of an agent with exact timing: then it is the time that this agent
 * has reached, which can lie inside the tick. */
LODE_API double lode_world_moment(const lode_world *world);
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
/* Pauses the agent for that much of the world's time. It never shortens a pause. */
LODE_API lode_status lode_agent_pause_for(lode_agent agent, double seconds);
/* Ends a pause of either kind. */
LODE_API lode_status lode_agent_resume(lode_agent agent);
/* Lets the agent's clock run at that rate, from 0 to LODE_MAX_SPEED. */
LODE_API lode_status lode_agent_set_speed(lode_agent agent, double speed);
/* Gives a paused agent one turn with a `dt` of its own. */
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
    LODE_WAITS,     /* for the state to finish, `after` or `steady` */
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

#include "public/why.h"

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
    LODE_EVENT_BACKLOG,       /* name (the next), number (how many): due messages keep piling up */
    /* The calls behind these have no context. So they are reported once the handler has returned,
     * or, for a call of the host's, by its next call that has one, such as lode_world_flush. */
    LODE_EVENT_SENT,         /* name, number, sender, value (the delay) */
    LODE_EVENT_PARAM,        /* name (the outer machine's parameter), value */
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
 * again replace their kinds, and 0 ends the observing. A mask with bits that are no kind, such as
 * ~0u, leaves out LODE_EVENT_BACKLOG and the kinds after it. */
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

#include "public/trace.h"

#include "public/saves.h"

#ifdef __cplusplus
}
#endif

#endif
