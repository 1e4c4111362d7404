/* A Lua state that counts what it and the engine allocate. Scripts read the counts with
 * allocated(), which gives the bytes in use and the number of times that a block has grown. */
#ifndef METERED_LUA_H
#define METERED_LUA_H

#include "lodestate_lua.h"

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdlib.h>

typedef struct meter {
    size_t bytes, growths;
} meter;

static void *metered_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    meter *counts = user;
    old_size = block ? old_size : 0;
    counts->bytes += new_size - old_size;
    counts->growths += new_size > old_size;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

static int read_meter(lua_State *L)
{
    void *counts;
    lua_getallocf(L, &counts);
    lua_pushnumber(L, (lua_Number)((meter *)counts)->bytes);
    lua_pushnumber(L, (lua_Number)((meter *)counts)->growths);
    return 2;
}

/* Opens Lua's libraries, and lets scripts require Lodestate and the benchmarks' own modules. The
 * working directory must be the root of the checkout. */
static void offer_benchmark_modules(lua_State *L)
{
    luaL_openlibs(L);
    lua_getglobal(L, "package");
    lua_pushliteral(L, "tests/?.lua");
    lua_setfield(L, -2, "path");
    lua_getfield(L, -1, "preload");
    lua_pushcfunction(L, luaopen_lodestate);
    lua_setfield(L, -2, "lodestate");
    lua_settop(L, 0);
}

static lua_State *open_metered_lua(meter *counts)
{
#if LUA_VERSION_NUM >= 505
    lua_State *L = lua_newstate(metered_resize, counts, 0);
#else
    lua_State *L = lua_newstate(metered_resize, counts);
#endif
    offer_benchmark_modules(L);
    lua_register(L, "allocated", read_meter);
    return L;
}

#endif
