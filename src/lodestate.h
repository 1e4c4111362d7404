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

#include "public/why.h"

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

#include "public/saves.h"

#ifdef __cplusplus
}
#endif

#endif
