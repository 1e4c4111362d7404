/* One call from Lua into the engine, and its part of the Lua stack. */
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
    bool is_protected_tick; /* one protected call is around the whole tick */
    const lode_call *bare;  /* the last handler that ran under that alone */
    lua_handler *kept;      /* the handlers that it keeps on the stack */
    int call_count;         /* of agent:call's arguments, then of its results */
    int call_first;         /* where they are; 0 in other sessions */
} session;

enum { SESSION_ANCHORS, SESSION_TRACER, SESSION_OWNERS, SESSION_AGENTS, SESSION_MACHINE };

/* Room for those, a handler with its arguments, and what reports its failure. A method that has
 * pushed no more than the rest of LUA_MINSTACK need not ask for it, which could fail. */
enum { SESSION_STACK = 12, FEW_RESULTS = 4 };

#endif
