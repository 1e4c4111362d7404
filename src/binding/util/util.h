/* What every file of the Lua module needs. It sees the engine through lodestate.h alone.
 *
 * Any Lua call that allocates may raise, and may run a finaliser that closes a world. So C memory
 * that is live across one belongs to a userdata, and an agent is looked up again after it. */
#ifndef LODE_BINDING_UTIL_H
#define LODE_BINDING_UTIL_H

#include "../../base/common.h"
#include "../compat.h"

#ifdef LODE_ONE_UNIT
#define BINDING static
#else
#define BINDING
#endif

/* Names and fields, between Lua and C. */

/* The string at `index` as the engine holds names: NUL becomes the bytes C0 80. It may replace
 * the value at `index`. Raises "<what> must be a string" for anything else. */
BINDING const char *check_name(lua_State *L, int index, const char *what);

/* The reverse, for any text from the engine. NULL becomes nil. */
BINDING void push_name(lua_State *L, const char *name);

/* Replaces the value at the top with its raw field, or with nil if it is no table. */
BINDING void replace_with_field(lua_State *L, const char *key);

/* These set a field of the table at the top. */
BINDING void put_name(lua_State *L, const char *key, const char *name);
BINDING void put_number(lua_State *L, const char *key, double value);
BINDING void put_boolean(lua_State *L, const char *key, bool value);

/* Sets the functions as fields of the table at the top. */
BINDING void put_functions(lua_State *L, const luaL_Reg *functions);

/* Checking numbers and tables of options. */

/* A length of time. `absent` stands for nil; where it is LODE_FOREVER, for math.huge too. */
BINDING double check_seconds(lua_State *L, int index, const char *what, double absent);
BINDING double check_number(lua_State *L, int index, const char *what);
BINDING size_t count_keys(lua_State *L, int table);

/* False for nil. Raises unless it is a table with only those keys. */
BINDING bool check_options(lua_State *L, int index, lode_names keys);

/* Pushes the option. False if it is nil; raises unless it has that type, or `type` is LUA_TNONE. */
BINDING bool push_option(lua_State *L, int index, const char *key, int type);

/* These read one option of a table that check_options has accepted. */
BINDING bool check_flag_option(lua_State *L, int index, const char *key);
BINDING int32_t check_priority_option(lua_State *L, int index, int32_t absent);

/* C memory that a userdata owns, so that an error cannot leak it. */

/* Pushes a userdata that owns whatever is stored in the returned slot: should an error skip
 * release_held, the collector calls `release` instead. */
typedef struct held {
    const void *thing;
    void (*release)(const void *thing);
} held;

BINDING held *push_held(lua_State *L, void (*release)(const void *thing));
BINDING void release_held(held *slot);

/* Finds a name's id by the address of its Lua string, without reading the string. */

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
    return hash_of_address(address) & cache->mask;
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

/* What the module keeps once for each Lua state. */

/* Lua 5.4 allows as many nested C calls. They fit in a C stack of 1 MB. */
enum { MOST_NESTED_CALLS = 200 };
#define TOO_DEEP "stack overflow: handlers nest more than 200 deep"

/* An error does not stop a tick. So a recursion that branches would reach the limit of depth along
 * each of its 2^200 paths. After this many deep errors, handlers fail at once until it unwinds. */
enum { MOST_DEEP_ERRORS = 200, DEEP_NESTING = 32, SHALLOW_NESTING = 2 };
#define RUNAWAY "stack overflow: handlers keep failing more than 32 deep"

enum { MOST_LOOP_CALLS = 128 };

/* The calls that LuaJIT's loop is to make. Call 0 is whatever the engine has handed out. The others
 * are a list of updates. The loop's chunk declares the part up to `engine_at`. */
typedef struct loop_calls {
    int at, end; /* The loop is at this call, and may go on to those before `end`. */
    double dt;
    double machine[MOST_LOOP_CALLS], time[MOST_LOOP_CALLS];
    uint32_t tags[MOST_LOOP_CALLS];
    int handler[MOST_LOOP_CALLS], slot[MOST_LOOP_CALLS];
    int step, argument; /* of the call that the loop is at */
    int engine_at;      /* the call that the engine knows the loop to be at */

    const void *of[MOST_LOOP_CALLS];
    const void *session; /* whose list it is */
    lode_world *world;
    uint64_t lookahead_version;
    int listed_end, wanted;
} loop_calls;

/* It is a userdata without a finaliser, so it stays valid until every finaliser has run. */
typedef struct module_state {
    lode_allocator lua_allocator;
    size_t unreported; /* bytes of C memory that the collector has not been told of */
    const void *pass;  /* the block of lode.pass */
    /* LuaJIT does not guard the C stack, so all that can recurse is counted, across worlds. */
    int nested_calls, nested_runs, nested_on_error;
    int deep_errors;
    bool has_on_error_overflowed; /* until the outermost on_error returns */
    loop_calls *loop;             /* NULL without that loop */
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

/* Lua values by a C address, for a host that has only the address. */

/* A C host has only addresses. `remember` notes the value at the top, without keeping it alive;
 * push_remembered pushes it, or nil, and allocates nothing. */
BINDING void open_memory(lua_State *L);
BINDING void remember(lua_State *L, const void *address);
BINDING void push_remembered(lua_State *L, const void *address);

/* LuaJIT's FFI, which scripts must not gain through the module. */

/* Pushes a field of a table in the registry, or nil. */
BINDING void push_registered_module(lua_State *L, const char *table, const char *name);

/* Runs a chunk of Lua with the arguments `ffi`, `type`, `getmetatable`, `block` and the value at
 * the top, which the chunk's result replaces. The chunk sees no globals.
 *
 * It runs only on LuaJIT 2.1 or later, with its compiler on, where the host offers `ffi`. Anywhere
 * else the value stays as it is, and the result is false. */
BINDING bool run_ffi_chunk(lua_State *L, const char *source, const void *block);

/* Where definitions come from. */

/* The reader of this Lua state. Its `read` may call Lua on `L`, but never raises. */
BINDING lode_reader state_reader(lua_State *L);
BINDING void open_sources(lua_State *L);

#endif
