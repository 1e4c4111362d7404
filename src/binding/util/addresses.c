/* Lua values by a C address, for a host that has only the address. */
#include "addresses.h"
#include "values.h"

/* Its address is the registry's key to a table with weak values. */
static const char remembered_key = 'r';

static void push_memory(lua_State *L)
{
    lua_pushlightuserdata(L, (void *)&remembered_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

void open_memory(lua_State *L)
{
    push_memory(L);
    if (lua_isnil(L, -1)) {
        lua_pushlightuserdata(L, (void *)&remembered_key);
        lua_newtable(L);
        lua_newtable(L);
        put_name(L, "__mode", "v");
        lua_setmetatable(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_pop(L, 1);
}

void remember(lua_State *L, const void *address)
{
    push_memory(L);
    lua_pushlightuserdata(L, (void *)address);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

void push_remembered(lua_State *L, const void *address)
{
    push_memory(L);
    if (!lua_istable(L, -1))
        return;
    lua_pushlightuserdata(L, (void *)address);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}
