/* Small tools: names, arguments, memory that a userdata owns, and the cache of names. */
#include "util.h"

#include <math.h>

/* Names and fields, between Lua and C. */

/* NUL as modified UTF-8 spells it. No valid UTF-8 holds these bytes. */
#define SPELT_NUL "\xC0\x80"

const char *check_name(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TSTRING)
        luaL_error(L, "%s must be a string, not %s", what, luaL_typename(L, index));
    size_t size;
    const char *name = lua_tolstring(L, index, &size);
    for (const char *part = name; part < name + size; part += strlen(part) + 1)
        if (strstr(part, SPELT_NUL))
            luaL_error(L, "%s holds the bytes C0 80, which are not text", what);
    if (strlen(name) == size)
        return name;

    index = compat_absolute(L, index);
    luaL_Buffer spelt;
    luaL_buffinit(L, &spelt);
    for (size_t i = 0; i < size; i++)
        luaL_addlstring(&spelt, name[i] ? name + i : SPELT_NUL, name[i] ? 1 : 2);
    luaL_pushresult(&spelt);
    lua_replace(L, index);
    return lua_tostring(L, index);
}

void push_name(lua_State *L, const char *name)
{
    if (!name || !strstr(name, SPELT_NUL)) {
        lua_pushstring(L, name);
        return;
    }
    luaL_Buffer plain;
    luaL_buffinit(L, &plain);
    for (const char *nul; (nul = strstr(name, SPELT_NUL)) != NULL; name = nul + 2) {
        luaL_addlstring(&plain, name, (size_t)(nul - name));
        luaL_addlstring(&plain, "", 1);
    }
    luaL_addstring(&plain, name);
    luaL_pushresult(&plain);
}

void replace_with_field(lua_State *L, const char *key)
{
    if (lua_istable(L, -1)) {
        lua_pushstring(L, key);
        lua_rawget(L, -2);
    } else {
        lua_pushnil(L);
    }
    lua_replace(L, -2);
}

void put_name(lua_State *L, const char *key, const char *name)
{
    push_name(L, name);
    lua_setfield(L, -2, key);
}

void put_number(lua_State *L, const char *key, double value)
{
    compat_push_number(L, value);
    lua_setfield(L, -2, key);
}

void put_boolean(lua_State *L, const char *key, bool value)
{
    lua_pushboolean(L, value);
    lua_setfield(L, -2, key);
}

void put_functions(lua_State *L, const luaL_Reg *functions)
{
    for (; functions->name; functions++) {
        lua_pushcfunction(L, functions->func);
        lua_setfield(L, -2, functions->name);
    }
}

/* Checking numbers and tables of options. */

double check_number(lua_State *L, int index, const char *what)
{
    if (lua_type(L, index) != LUA_TNUMBER)
        luaL_error(L, "%s must be a number, not %s", what, luaL_typename(L, index));
    return (double)lua_tonumber(L, index);
}

NEVER_INLINE double check_seconds(lua_State *L, int index, const char *what, double absent)
{
    if (lua_isnoneornil(L, index))
        return absent;
    double seconds = check_number(L, index, what);
    if (seconds < 0)
        luaL_error(L, "%s must be from 0 to %d seconds, not %s", what, (int)LODE_MAX_SECONDS,
                   lua_tostring(L, index));
    return isinf(seconds) && absent == LODE_FOREVER ? LODE_FOREVER : seconds;
}

static void refuse_option(lua_State *L, lode_names keys)
{
    luaL_where(L, 1);
    if (lua_type(L, -2) == LUA_TSTRING)
        lua_pushfstring(L, "unknown option \"%s\" (the options: ", lua_tostring(L, -2));
    else
        lua_pushfstring(L, "an option's key is a %s (the options: ", luaL_typename(L, -2));
    for (; *keys; keys++) {
        lua_pushfstring(L, "%s%s", *keys, keys[1] ? ", " : ")");
        lua_concat(L, 2);
    }
    lua_concat(L, 2);
    lua_error(L);
}

size_t count_keys(lua_State *L, int table)
{
    size_t count = 0;
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
        count++;
    return count;
}

NEVER_INLINE bool check_options(lua_State *L, int index, lode_names keys)
{
    if (lua_isnoneornil(L, index))
        return false;
    if (!lua_istable(L, index))
        luaL_error(L, "the options must be a table, not %s", luaL_typename(L, index));
    for (lua_pushnil(L); lua_next(L, index);) {
        lua_pop(L, 1);
        size_t size = 0;
        const char *key = lua_type(L, -1) == LUA_TSTRING ? lua_tolstring(L, -1, &size) : "";
        lode_names known = keys;
        while (*known && (strlen(*known) != size || strcmp(*known, key) != 0))
            known++;
        if (!*known)
            refuse_option(L, keys);
    }
    return true;
}

NEVER_INLINE bool push_option(lua_State *L, int index, const char *key, int type)
{
    lua_pushstring(L, key);
    lua_rawget(L, index);
    if (lua_isnil(L, -1))
        return false;
    if (type != LUA_TNONE && lua_type(L, -1) != type)
        luaL_error(L, "option \"%s\" must be a %s, not %s", key, lua_typename(L, type),
                   luaL_typename(L, -1));
    return true;
}

bool check_flag_option(lua_State *L, int index, const char *key)
{
    bool is_set = push_option(L, index, key, LUA_TBOOLEAN) && lua_toboolean(L, -1);
    lua_pop(L, 1);
    return is_set;
}

int32_t check_priority_option(lua_State *L, int index, int32_t absent)
{
    int32_t priority = absent;
    if (push_option(L, index, "priority", LUA_TNUMBER)) {
        double given = (double)lua_tonumber(L, -1);
        if (!(given > INT32_MIN && given <= INT32_MAX) || given != (int32_t)given)
            luaL_error(L, "a priority must be a whole number from %d to %d, not %s", -INT32_MAX,
                       INT32_MAX, lua_tostring(L, -1));
        priority = (int32_t)given;
    }
    lua_pop(L, 1);
    return priority;
}

/* C memory that a userdata owns, so that an error cannot leak it. */

void release_held(held *slot)
{
    const void *thing = slot->thing;
    slot->thing = NULL;
    if (thing)
        slot->release(thing);
}

static int collect_held(lua_State *L)
{
    release_held((held *)luaL_checkudata(L, 1, "lodestate.held"));
    return 0;
}

held *push_held(lua_State *L, void (*release)(const void *thing))
{
    held *slot = (held *)compat_new_bare_userdata(L, sizeof *slot);
    slot->thing = NULL;
    slot->release = release;
    /* Set every time: an earlier attempt may have run out of memory half-way. */
    luaL_newmetatable(L, "lodestate.held");
    lua_pushcfunction(L, collect_held);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    return slot;
}

/* Finds a name's id by the address of its Lua string, without reading the string. */

static void cache_insert(name_cache *cache, const void *address, lode_id id)
{
    size_t at = cache_home(cache, address);
    while (cache->slots[at].address)
        at = (at + 1) & cache->mask;
    cache->slots[at].address = address;
    cache->slots[at].id = id;
    cache->count++;
}

static bool cache_double(name_cache *cache, const lode_allocator *allocator)
{
    size_t size = cache->slots ? (cache->mask + 1) * 2 : 16;
    void *slots = allocator->resize(allocator->user, NULL, 0, size * sizeof *cache->slots);
    if (!slots)
        return false;
    name_cache grown = {(cached_name *)slots, size - 1, 0};
    for (size_t i = 0; i < size; i++) {
        grown.slots[i].address = NULL;
        grown.slots[i].id = LODE_NONE;
    }
    for (size_t i = 0; cache->slots && i <= cache->mask; i++)
        if (cache->slots[i].address)
            cache_insert(&grown, cache->slots[i].address, cache->slots[i].id);
    cache_free(cache, allocator);
    *cache = grown;
    return true;
}

void cache_add(name_cache *cache, const lode_allocator *allocator, const void *address, lode_id id)
{
    if (cache_find(cache, address) == LODE_NONE &&
        (cache->count * 4 < cache->mask || cache_double(cache, allocator)))
        cache_insert(cache, address, id);
}

void cache_free(name_cache *cache, const lode_allocator *allocator)
{
    if (cache->slots)
        allocator->resize(allocator->user, cache->slots, (cache->mask + 1) * sizeof *cache->slots,
                          0);
    memset(cache, 0, sizeof *cache);
}
