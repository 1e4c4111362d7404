/* Names and fields, between Lua and C. */
#include "values.h"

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
