/* Running Lua from inside the engine: sessions, handlers, coroutines and errors. */
#ifndef LODE_BINDING_CALL_H
#define LODE_BINDING_CALL_H

#include "../refs/refs.h"

/* One call from Lua into the engine, and its part of the Lua stack.
 *
 * This is the stack while `world:tick(dt)` runs an `update`. It grows downwards.
 *
 *   the frame of world:tick
 *     1             the world
 *     2             dt
 *     3 to 7        the SESSION_ values
 *   the frame of the one protected call, whose message handler is the tracer
 *     1             the world                          session.self
 *     base + 0      its table of anchors               SESSION_ANCHORS
 *     base + 1      trace_error                        SESSION_TRACER
 *     base + 2      the owners, by slot                SESSION_OWNERS
 *     base + 3      the agents' userdata, by slot      SESSION_AGENTS
 *     base + 4      the user table of session.machine  SESSION_MACHINE
 *     ...           each handler that this tick has handed out, at its `kept_at`
 *     top           the last of those                  session.top
 *     top + 1       a copy of the handler
 *     top + 2 ...   the owner, the agent and dt, as far as the handler declares them
 *
 * The call replaces all above `top` with the handler's results, which are popped before the next
 * handler. Any other call of the engine has only its own frame: its arguments, and the SESSION_
 * values once a handler has needed them. There, each handler has its own protected call. */

/* One call into the engine that may run handlers. */
typedef struct session {
    lua_State *L;
    world_box *box;
    struct session *outer;
    int self;                /* where the world or agent is on the stack */
    int base;                /* where the SESSION_ values are, once a handler has needed them */
    int top;                 /* of the stack, between handlers */
    script_machine *machine; /* whose user table is among them */
    int first_error;
    lua_handler *kept; /* the handlers that a tick keeps on the stack */
    lode_due_call due; /* the call that the engine has handed out, while that lasts */
    bool is_in_lua_loop;
    int call_count; /* of agent:call's arguments, then of its results */
    int call_first; /* where they are; 0 in other sessions */
} session;

enum { SESSION_ANCHORS, SESSION_TRACER, SESSION_OWNERS, SESSION_AGENTS, SESSION_MACHINE };

/* Room for those, a handler with its arguments, and what reports its failure. A method that has
 * pushed no more than the rest of LUA_MINSTACK need not ask for it, which could fail. */
enum { SESSION_STACK = 12, FEW_RESULTS = 4 };

/* Running C code that may raise, from inside the engine. */

/* It gets the world's userdata at 1, and the values after that. It may raise. */
typedef lode_answer (*protected_job)(lua_State *L, world_box *box, const void *subject);

/* Pops `count` values for the job. After LODE_ERROR, the error is on the stack. */
BINDING lode_answer call_protected(session *s, protected_job job, const void *subject, int count);
BINDING int run_protected_job(lua_State *L);

/* The traceback of an error in a handler. */

/* Pushes the thread's call stack from that level, as text. */
BINDING void push_traceback(lua_State *L, int self, lua_State *thread, int level);

/* The message handler of every protected call, with the world as its upvalue. It sets
 * ANCHOR_TRACEBACK, and leaves the error as it is, since `<close>` variables see it. */
BINDING int trace_error(lua_State *L);

/* Pushes ANCHOR_TRACEBACK, and clears it. */
BINDING void take_traceback(lua_State *L, int self);

/* Errors in handlers: caught with their traceback, kept during the call, reported after it. */

/* A kept error is a list of these. */
enum { KEPT_MESSAGE = 1, KEPT_AGENT, KEPT_DETAILS, KEPT_RAISED };

/* Where an error happened. */
typedef struct error_source {
    lode_agent agent;
    lode_id state;
    const char *handler; /* NULL for an error of the engine's own */
    lode_id message;
} error_source;

/* Pops an error, and keeps it until the call is over. Returns LODE_ERROR. */
BINDING lode_answer keep_error(session *s, const error_source *who);

/* The same where there is no room to keep it: the engine's own short text is then raised. */
BINDING lode_answer lose_error(session *s);

/* Pops an error that is no handler's. */
BINDING void drop_error(const session *s);

/* Pops the handler's failure, and keeps it. Returns LODE_ERROR. */
BINDING lode_answer fail_call(session *s, const lode_call *call);

/* Keeps an error that the engine found. Its message names the agent already. */
BINDING lode_answer keep_engine_error(session *s, lode_agent about, const char *message);

/* Reporting the kept errors, once the call into the engine is over. */

BINDING bool has_on_error(lua_State *L, int self);

/* The outermost call hands the kept errors to on_error. If the world has none, any call takes the
 * errors from `first` on. False if that pushed an error to raise: the first of them, or the first
 * that on_error raised. */
BINDING bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost);

/* A call from Lua into the engine, and the way back into Lua from the handlers that it runs. */

typedef lode_answer (*session_job)(session *s, const void *subject);

/* Returns the context for the engine's call. The world or agent is at 1. */
BINDING void *open_session(session *s, lua_State *L, world_box *box);

/* Reports the handlers' errors, and raises if the call failed. */
BINDING void close_session(session *s, lode_status status);

/* The same for a restore or a reload, which must return its report once it has done its work. An
 * error that on_error has not taken is kept, and close_tick_session raises it after the next tick.
 */
BINDING void close_session_late(session *s, lode_status status);
BINDING void close_tick_session(session *s, lode_status status);

/* The session that a context stands for, or NULL for a C host's lua_State. */
BINDING session *session_in(void *context);

/* Does a job for a C host, whose context is its lua_State. */
BINDING lode_answer work_for_host(void *context, const lode_world *world, session_job job,
                                  const void *subject);

/* Does a job for any context. */
BINDING lode_answer work_in_session(void *context, const lode_world *world, session_job job,
                                    const void *subject);

/* What a session keeps on the Lua stack for its handlers. */

/* Puts the SESSION_ values on the stack, and registers the pending spawn. False if out of memory,
 * or if calls nest too deep. */
BINDING bool prepare_stack(session *s);

/* Does that too, registers the call's agent, and puts the handler's machine on the stack. */
BINDING bool prepare_stack_for(session *s, const lode_call *call);

/* Running Lua from an observer of the engine. */

/* Runs the job for an engine callback that has that `context`. An error of the job is reported as
 * an observer's, about the agent, which may be zeroed. */
BINDING lode_answer call_as_observer(void *context, const lode_world *world, lode_agent about,
                                     protected_job job, const void *subject);

/* A world's lode_error_listener. Its `user` is the world_box. */
BINDING void on_engine_error(void *user, lode_agent about, const char *message, void *context);

/* What a handler's results ask for. */

static inline bool is_pass(lua_State *L, int index, const world_box *box)
{
    return lua_touserdata(L, index) == box->module->pass;
}

/* Asks for the change that a handler's results name, from index 2 on. A protected_job. */
BINDING lode_answer take_results(lua_State *L, world_box *box, const void *subject);

/* A debugger's hook inside `run`. */

/* Pushes a new thread that has no hook of its own. */
BINDING lua_State *push_unhooked_thread(lua_State *L);

/* Gives the hook of L to the thread at `index`, unless that has one. If the result is true, call
 * take_back_hook once the thread has run. It may raise, and run finalisers. */
BINDING bool lend_hook(lua_State *L, int index);
BINDING void take_back_hook(lua_State *thread);

/* `run` as a Lua coroutine. */

/* Starts, resumes or closes the run of the lode_call. It is a protected_job. */
BINDING lode_answer drive_run(lua_State *L, world_box *box, const void *subject);

/* Pops a value into the agent's place in one of the anchors. The world or agent is at 1. */
BINDING void set_by_slot(lua_State *L, int anchor, uint32_t slot);
BINDING void push_owner_and_agent(lua_State *L, uint32_t slot);

/* Calling a Lua function as a handler of the engine. */

/* The `fn` of every handler that is a Lua function. */
BINDING lode_answer run_lua_handler(const lode_call *call);

/* Makes a call that the tick has handed out. An error in a Lua handler is raised. */
BINDING lode_answer make_due_call(session *s, lode_due_call due);
BINDING void forget_kept_handlers(session *s);

/* Pops a handler's results, of which there is at least one, and asks for the change that they name.
 */
BINDING lode_answer take_change(session *s, const lode_call *call, int count);

/* Making the calls of a tick, which on LuaJIT a loop in Lua does. */

/* Makes that loop, if this Lua has an FFI and a compiler. The agents' methods are at the top. */
BINDING void open_lua_loop(lua_State *L);
BINDING bool can_use_lua_loop(lua_State *L, const world_box *box);
/* Ends whatever the loop was doing: before a tick, and after an error. It raises no error. */
BINDING void reset_lua_loop(lua_State *L, const module_state *module);

/* All worlds share the loop. A finaliser can tick one at any line of another's loop, which must
 * then find the call that it was about to make. */
typedef struct loop_place {
    double dt, machine, time;
    uint32_t tags;
    int at, handler, slot, step, argument;
} loop_place;

BINDING loop_place keep_loop_place(const module_state *module);
BINDING void return_to_loop_place(const module_state *module, const loop_place *place);
/* Makes the session's due call, and as many after it as the loop can. It gives the last answer. */
BINDING lode_answer run_lua_loop(session *s);

/* A world's lode_driver. Its `user` is the world_box. */
BINDING void drive_tick(void *user, void *context);

#endif
