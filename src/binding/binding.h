/* What the parts of the Lua module share. It sees the engine through lodestate.h alone.
 *
 * Any Lua call that allocates may raise, and may run a finaliser that closes a world. So C memory
 * that is live across one belongs to a userdata, and an agent is looked up again after it. */
#ifndef LODE_BINDING_H
#define LODE_BINDING_H

#include "../lodestate.h"
#include "compat.h"

#include <string.h>

#ifdef LODE_ONE_UNIT
#define BINDING static
#else
#define BINDING
#endif

/* A FLATTEN function has all that it calls inlined, the engine too, but for what stays
 * NEVER_INLINE. */
#ifdef FLATTEN
#elif defined(__GNUC__)
#define FLATTEN __attribute__((flatten))
#define NEVER_INLINE __attribute__((noinline))
#else
#define FLATTEN
#define NEVER_INLINE
#endif

/* ---- values.c ---- */

/* The Lua state's own allocator, so that a host's limits and counts cover the engine too. */
BINDING lode_allocator state_allocator(lua_State *L);

/* The string at `index` as the engine holds names: NUL becomes the bytes C0 80. It may replace
 * the value at `index`. Raises "<what> must be a string" for anything else. */
BINDING const char *check_name(lua_State *L, int index, const char *what);
/* The reverse, for any text from the engine. NULL becomes nil. */
BINDING void push_name(lua_State *L, const char *name);

/* These set a field of the table at the top. */
BINDING void put_name(lua_State *L, const char *key, const char *name);
BINDING void put_number(lua_State *L, const char *key, double value);
BINDING void put_boolean(lua_State *L, const char *key, bool value);

/* Pushes a userdata that owns whatever is stored in the returned slot: should an error skip
 * release_held, the collector calls `release` instead. */
typedef struct held {
    const void *thing;
    void (*release)(const void *thing);
} held;
BINDING held *push_held(lua_State *L, void (*release)(const void *thing));
BINDING void release_held(held *slot);

/* Sets the functions as fields of the table at the top. */
BINDING void put_functions(lua_State *L, const luaL_Reg *functions);

/* A C host has only addresses. `remember` notes the value at the top, without keeping it alive;
 * push_remembered pushes it, or nil, and allocates nothing. */
BINDING void open_memory(lua_State *L);
BINDING void remember(lua_State *L, const void *address);
BINDING void push_remembered(lua_State *L, const void *address);

/* ---- name_cache.c ---- */

typedef struct cached_name {
    const void *address;
    lode_id id;
} cached_name;

/* Ids by the address of an anchored Lua string. Zeroed, it is empty. */
typedef struct name_cache {
    cached_name *slots;
    size_t mask, count;
} name_cache;

static inline size_t cache_home(const name_cache *cache, const void *address)
{
    return (size_t)((uint64_t)(uintptr_t)address * 0x9e3779b97f4a7c15U >> 40) & cache->mask;
}

static inline lode_id cache_find(const name_cache *cache, const void *address)
{
    if (!cache->slots)
        return LODE_NONE;
    size_t at = cache_home(cache, address);
    while (cache->slots[at].address != address && cache->slots[at].address)
        at = (at + 1) & cache->mask;
    return cache->slots[at].id;
}

/* Without memory it caches nothing. */
BINDING void cache_add(name_cache *cache, const lode_allocator *allocator, const void *address,
                       lode_id id);
BINDING void cache_free(name_cache *cache, const lode_allocator *allocator);

/* ---- machine.c ---- */

/* The `user` of a machine built from Lua. Its userdata and each world that runs it count as
 * references, since finalisers run in any order. */
typedef struct script_machine {
    lode_machine *machine;
    size_t references;
    lode_allocator allocator;
    name_cache names[LODE_RULES]; /* by lode_space; filled by the runtime's lookups */
    struct lua_handler *handlers;
} script_machine;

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

/* A machine's user table holds, at 1 + space, a list of that space's names by id + 1, which the
 * runtime fills as it meets them; from FIRST_HANDLER on, the handlers; under strings, anything. */
enum { FIRST_HANDLER = 1 + LODE_RULES };

/* Raises unless the value is a live machine. */
BINDING script_machine *check_machine(lua_State *L, int index);
/* Drops one reference. It never calls Lua. */
BINDING void release_script_machine(script_machine *shared);

/* These add to the module's table at the top. */
BINDING void open_machines(lua_State *L);
BINDING void open_worlds(lua_State *L);

/* ---- dispatch.c ---- */

BINDING lode_answer run_lua_handler(const lode_call *call);

#endif
