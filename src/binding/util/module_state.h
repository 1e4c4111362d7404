/* What the module keeps once for each Lua state. */
#ifndef LODE_BINDING_UTIL_MODULE_STATE_H
#define LODE_BINDING_UTIL_MODULE_STATE_H

#include "common.h"

/* Lua 5.4 allows as many nested C calls. They fit in a C stack of 1 MB. */
enum { MOST_NESTED_CALLS = 200 };
#define TOO_DEEP "stack overflow: handlers nest more than 200 deep"

/* An error does not stop a tick. So a recursion that branches would reach the limit of depth along
 * each of its 2^200 paths. After this many deep errors, handlers fail at once until it unwinds. */
enum { MOST_DEEP_ERRORS = 200, DEEP_NESTING = 32, SHALLOW_NESTING = 2 };
#define RUNAWAY "stack overflow: handlers keep failing more than 32 deep"

/* Where the Lua loop finds a handler and its arguments. Its chunk declares the same struct. */
typedef struct pulled_call {
    double machine;
    int handler, slot, argument;
} pulled_call;

/* It is a userdata without a finaliser, so it stays valid until every finaliser has run. */
typedef struct module_state {
    lode_allocator lua_allocator;
    size_t unreported; /* bytes of C memory that the collector has not been told of */
    const void *pass;  /* the block of lode.pass */
    /* LuaJIT does not guard the C stack, so all that can recurse is counted, across worlds. */
    int nested_calls, nested_runs, nested_on_error;
    int deep_errors;
    bool has_on_error_overflowed; /* until the outermost on_error returns */
    bool has_lua_loop;
    struct pulled_call pulled_call;
} module_state;

static inline void count_deep_error(module_state *module)
{
    if (module->nested_calls > DEEP_NESTING && module->deep_errors < MOST_DEEP_ERRORS)
        module->deep_errors++;
}

/* Makes the state if it is not there yet, and sets `pass` in the module's table at the top. */
BINDING void open_module_state(lua_State *L);

/* It allocates nothing, and needs one free place on the stack. */
BINDING module_state *module_state_of(lua_State *L);

/* Lets the collector work as if Lua had allocated the C memory that was added since the last call.
 * Call it before making a value that owns much C memory. It may run finalisers. */
BINDING void pace_collector(lua_State *L);

/* The Lua state's own allocator, so that a host's limits and counts cover the engine too. */
BINDING lode_allocator state_allocator(lua_State *L);

#endif
