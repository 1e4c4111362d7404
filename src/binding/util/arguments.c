/* Checking the arguments of the methods of worlds and agents. */
#include "../worlds.h"

#include <math.h>
#include <stdio.h>

#define NO_ROOM "not enough memory or stack"

enum { LONGEST_ERROR = 4 * LODE_MAX_NAME };

/* The text is copied first, since making a Lua string can run a finaliser that frees it. */
static void push_placed(lua_State *L, const char *copy)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    luaL_where(L, 1);
    push_name(L, copy);
    lua_concat(L, 2);
}

NEVER_INLINE void push_status(lua_State *L, world_box *box, lode_status status)
{
    const char *cause = box->world ? lode_world_error(box->world) : "the world is closed";
    if (status == LODE_NO_MEMORY)
        cause = box->has_lost_error ? NO_ROOM : "not enough memory";
    char copy[LONGEST_ERROR + sizeof ": " NO_ROOM];
    (void)snprintf(copy, sizeof copy, "%s%s", cause,
                   status == LODE_FAILED && box->has_lost_error ? ": " NO_ROOM : "");
    box->has_lost_error = false;
    push_placed(L, copy);
}

NEVER_INLINE int raise_status(lua_State *L, world_box *box)
{
    push_status(L, box, LODE_INVALID);
    return lua_error(L);
}

NEVER_INLINE lode_id find_id(lua_State *L, int index, script_machine *shared, lode_space space)
{
    static const char *const nouns[] = {"state", "tag", "request", "parameter", "subset"};
    if (lua_type(L, index) != LUA_TSTRING)
        return luaL_error(L, "expected the name of a %s, not %s", nouns[space],
                          luaL_typename(L, index));
    const char *name = check_name(L, index, "a name");
    /* Outside the engine, a finaliser may just have taken the machine from the agent. */
    const agent_ref *ref = to_agent(L, 1);
    const lode_machine *machine = (ref ? check_alive(L, ref) : shared)->machine;
    lode_id id = lode_machine_find(machine, space, name);
    if (id != LODE_NONE)
        return id;

    const char *nearest = lode_machine_suggest(machine, space, name);
    const char *other = NULL; /* states, tags and requests are easily taken for each other */
    for (int i = LODE_STATES; i <= LODE_REQUESTS; i++)
        if (lode_machine_find(machine, (lode_space)i, name) != LODE_NONE)
            other = nouns[i];
    char copy[LONGEST_ERROR];
    (void)snprintf(
        copy, sizeof copy, "%s: unknown %s \"%.*s\"%s%s%s%s%s", lode_machine_about(machine).name,
        nouns[space], (int)LODE_MAX_NAME, name, other ? ", which is a " : "", other ? other : "",
        nearest ? " (did you mean \"" : "", nearest ? nearest : "", nearest ? "\"?)" : "");
    push_placed(L, copy);
    return lua_error(L);
}

static NEVER_INLINE lode_id find_message(lua_State *L, int index, world_box *box)
{
    lua_pushvalue(L, index);
    const char *name = check_name(L, -1, "a message's name");
    lode_id id = LODE_NONE;
    if (!box->world || lode_world_message(box->world, name, &id) != LODE_OK)
        raise_status(L, box);
    lua_pop(L, 1);
    /* Equal long strings can have many addresses, and only the first is kept alive. */
    push_anchor(L, 1, ANCHOR_MESSAGES);
    lua_pushvalue(L, index);
    if (keep_first(L, -2, id + 1))
        cache_add(&box->messages, &box->allocator, compat_string_address(L, index), id);
    lua_pop(L, 1);
    return id;
}

lode_id check_message(lua_State *L, int index, world_box *box)
{
    lode_id id = cache_find(&box->messages, compat_string_address(L, index));
    return id != LODE_NONE ? id : find_message(L, index, box);
}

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

bool check_options(lua_State *L, int index, lode_names keys)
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

bool push_option(lua_State *L, int index, const char *key, int type)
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

NEVER_INLINE int32_t check_priority_option(lua_State *L, int index, int32_t absent)
{
    static const char *const keys[] = {"priority", NULL};
    if (!check_options(L, index, keys))
        return absent;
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
