/* One call from Lua into the engine, and its part of the Lua stack.
 *
 * This is the stack while `world:tick(dt)` runs an `update`. It grows downwards.
 *
 *   the frame of world:tick
 *     1             the world
 *     2             dt
 *     3 to 7        the SESSION_ values, for the handlers that run after a first error
 *   the frame of the one protected call, whose message handler is the tracer
 *     1             the world                          session.self
 *     base + 0      its table of anchors               SESSION_ANCHORS
 *     base + 1      trace_error                        SESSION_TRACER
 *     base + 2      the owners, by slot                SESSION_OWNERS
 *     base + 3      the agents' userdata, by slot      SESSION_AGENTS
 *     base + 4      the user table of session.machine  SESSION_MACHINE
 *     ...           each `update`, `exit` and `enter` that this tick has met, at its `kept_at`
 *     top           the last of those                  session.top
 *     top + 1       a copy of the handler
 *     top + 2 ...   the owner, the agent and dt, as far as the handler declares them
 *
 * The call replaces all above `top` with the handler's results, which are popped before the next
 * handler. Any other call of the engine has only its own frame: its arguments, and the SESSION_
 * values once a handler has needed them. There, each handler has its own protected call. */
#ifndef LODE_BINDING_CALL_FRAME_H
#define LODE_BINDING_CALL_FRAME_H

#include "../refs/lua_handler.h"
#include "../refs/script_machine.h"
#include "../refs/world_box.h"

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
    bool is_protected_tick;  /* one protected call is around the whole tick */
    const lode_call *bare;   /* the last handler that ran under that alone */
    lua_handler *kept;       /* the handlers that it keeps on the stack */
    const lode_call *pulled; /* the call that the engine has handed out to the Lua loop */
    const script_machine *loop_machine; /* whose user table the loop has */
    bool is_call_waiting;               /* the loop has not taken `pulled` yet */
    bool is_in_engine; /* the loop waits for a call, and the engine makes others itself */
    int call_count;    /* of agent:call's arguments, then of its results */
    int call_first;    /* where they are; 0 in other sessions */
} session;

enum { SESSION_ANCHORS, SESSION_TRACER, SESSION_OWNERS, SESSION_AGENTS, SESSION_MACHINE };

/* Room for those, a handler with its arguments, and what reports its failure. A method that has
 * pushed no more than the rest of LUA_MINSTACK need not ask for it, which could fail. */
enum { SESSION_STACK = 12, FEW_RESULTS = 4 };

#endif
