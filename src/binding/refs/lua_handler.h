/* A Lua function as a handler of the engine. */
#ifndef LODE_BINDING_REFS_LUA_HANDLER_H
#define LODE_BINDING_REFS_LUA_HANDLER_H

#include "script_machine.h"

/* The `user` of a handler whose `fn` is run_lua_handler. Each Lua function has one. */
typedef struct lua_handler {
    script_machine *machine;
    int index; /* of the function in the machine's user table */
    int arity; /* compat_arity, at most MOST_ARGUMENTS */
    struct lua_handler *next;
    /* While a tick keeps the function on its stack: its context, where, and its other scripts. */
    const void *kept_by;
    int kept_at;
    struct lua_handler *next_kept;
} lua_handler;

enum { MOST_ARGUMENTS = 5 };

#endif
