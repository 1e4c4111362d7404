/* Checking numbers and tables of options. */
#include "arguments.h"

#include <math.h>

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
