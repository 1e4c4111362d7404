/* To name the functions in a traceback, Lua searches every loaded module and all globals. One typo
 * can fail for thousands of agents in each tick, so tracebacks are cached by a hash of the stack.
 */
#include "traceback.h"
#include "../refs/world_box.h"

enum { MOST_CACHED_TRACEBACKS = 256, MOST_HASHED_LEVELS = 100 };

static uint64_t mix_into_hash(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static uint64_t hash_level(lua_State *thread, lua_Debug *level, uint64_t hash)
{
    hash = mix_into_hash(hash, compat_describe_level(thread, level));
    if (level->currentline < 0) {
        lua_getinfo(thread, "f", level);
        hash = mix_into_hash(hash, (uintptr_t)lua_tocfunction(thread, -1));
        lua_pop(thread, 1);
        return hash;
    }
    for (const char *letter = level->short_src; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    return mix_into_hash(hash, (uint64_t)level->linedefined << 32 | (uint64_t)level->currentline);
}

/* False if the stack is too deep or too full for that. */
static bool hash_call_stack(lua_State *thread, int first, uint64_t *hash)
{
    lua_Debug level;
    if (lua_getstack(thread, MOST_HASHED_LEVELS, &level) || !compat_try_thread_stack(thread))
        return false;
    for (*hash = 0; lua_getstack(thread, first, &level); first++)
        *hash = hash_level(thread, &level, *hash);
    return true;
}

static void push_traceback_cache(lua_State *L, int self, world_box *box)
{
    if (box->cached_tracebacks % MOST_CACHED_TRACEBACKS == 0) {
        lua_newtable(L);
        set_anchor(L, self, ANCHOR_TRACEBACK_CACHE);
    }
    push_anchor(L, self, ANCHOR_TRACEBACK_CACHE);
}

void push_traceback(lua_State *L, int self, lua_State *thread, int level)
{
    uint64_t hash;
    if (!hash_call_stack(thread, level, &hash)) {
        compat_push_traceback(L, thread, level);
        return;
    }
    world_box *box = box_at(L, self);
    push_traceback_cache(L, self, box);
    int cache = lua_gettop(L);
    lua_pushlstring(L, (const char *)&hash, sizeof hash);
    lua_pushvalue(L, -1);
    lua_rawget(L, cache);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        compat_push_traceback(L, thread, level);
        lua_pushvalue(L, cache + 1);
        lua_pushvalue(L, -2);
        lua_rawset(L, cache);
        box->cached_tracebacks++;
    }
    lua_replace(L, cache);
    lua_settop(L, cache);
}

int trace_error(lua_State *L)
{
    lua_settop(L, 1);
    push_anchor(L, lua_upvalueindex(1), ANCHOR_TRACEBACK);
    if (lua_isnil(L, -1)) {
        push_traceback(L, lua_upvalueindex(1), L, 1);
        set_anchor(L, lua_upvalueindex(1), ANCHOR_TRACEBACK);
    }
    lua_settop(L, 1);
    return 1;
}

void take_traceback(lua_State *L, int self)
{
    push_anchor(L, self, ANCHOR_TRACEBACK);
    lua_pushnil(L);
    set_anchor(L, self, ANCHOR_TRACEBACK);
}
