/* host_bench plain|metered SCRIPT [ARGUMENT...] runs a benchmark's script as a game's C would.
 * A metered state also counts allocations. */
#include "metered_lua.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

/* Lua seeds its string hash with the time. This replaces libc's function, so that two runs have
 * the same collisions, and so the same count of instructions. */
time_t time(time_t *result) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
    if (result)
        *result = 0;
    return 0;
}

/* counted(fn) calls fn. Callgrind is told to count only inside this function. */
static int call_counted(lua_State *L)
{
    lua_call(L, 0, 0);
    return 0;
}

static int tick_and_flush(lua_State *L)
{
    lode_world *world = lua_touserdata(L, lua_upvalueindex(1));
    if (lode_world_tick(world, lua_tonumber(L, 1), L) != LODE_OK || !lode_lua_flush(L, world))
        return luaL_error(L, "the tick failed");
    return 0;
}

/* hold_in_c(world) takes the world as a host does, and returns a function that ticks it from C. */
static int hold_in_c(lua_State *L)
{
    lode_world *world = lode_lua_world(L, 1);
    luaL_argcheck(L, world != NULL, 1, "not a world");
    lua_pushlightuserdata(L, world);
    lua_pushvalue(L, 1);
    lua_pushcclosure(L, tick_and_flush, 2);
    return 1;
}

static lua_State *open_plain_lua(void)
{
    lua_State *L = luaL_newstate();
    offer_benchmark_modules(L);
    return L;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        (void)fputs("usage: host_bench plain|metered SCRIPT [ARGUMENT...]\n", stderr);
        return 2;
    }
    meter counts = {0, 0};
    lua_State *L = strcmp(argv[1], "metered") == 0 ? open_metered_lua(&counts) : open_plain_lua();
    lua_register(L, "counted", call_counted);
    lua_register(L, "hold_in_c", hold_in_c);
    int failed = luaL_loadfile(L, argv[2]);
    if (!failed) {
        for (int i = 3; i < argc; i++)
            lua_pushstring(L, argv[i]);
        failed = lua_pcall(L, argc - 3, 0, 0);
    }
    if (failed)
        (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed != 0;
}
