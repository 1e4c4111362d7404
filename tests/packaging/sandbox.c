/* A host, in C or C++ and over any Lua, that gives scripts no files, no search path and no
 * `load`. It runs the script that it is given. */
#include "lodestate.h"
#ifndef LODESTATE_LUA_H
#include "lodestate_lua.h"
#endif

#ifdef LODE_LUA_IS_C
#include <lua.hpp>
#else
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#endif
#include <stdio.h>
#include <string.h>

static const char *const archive[][2] = {
    {"pak/door.ext", "{fsm \"door\" {start \"shut\"} {request \"wide\"} (include \"states.inc\")}"},
    {"pak/states.inc", "{state \"shut\" {to \"open\"}} {state \"open\" {tag \"wide\"}}"},
};

static lode_found read_archive(void *user, const char *path, const char *root,
                               const lode_sink *sink)
{
    (void)user;
    (void)root;
    for (size_t i = 0; i < sizeof archive / sizeof *archive; i++) {
        if (strcmp(path, archive[i][0]) == 0) {
            sink->write(sink->user, archive[i][1], strlen(archive[i][1]));
            return LODE_FILE;
        }
    }
    return LODE_MISSING;
}

static int use_archive(lua_State *L)
{
    lode_reader reader = {read_archive, NULL};
    lode_lua_set_reader(L, lua_toboolean(L, 1) ? &reader : NULL);
    return 0;
}

static void withhold_libraries(lua_State *L)
{
    static const char *const withheld[] = {"io",      "os",   "debug",      "package",  "require",
                                           "dofile",  "load", "loadstring", "loadfile", "utf8",
                                           "setfenv", "jit",  "getfenv"};
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    for (size_t i = 0; i < sizeof withheld / sizeof *withheld; i++) {
        lua_pushnil(L);
        lua_setglobal(L, withheld[i]);
        lua_pushnil(L);
        lua_setfield(L, -2, withheld[i]);
    }
    lua_pop(L, 1);
}

static int run(lua_State *L)
{
    luaL_openlibs(L);
    withhold_libraries(L);
    lua_register(L, "use_archive", use_archive);
    if (luaL_loadfile(L, lua_tostring(L, 1)) != 0)
        return lua_error(L);
    lua_pushcfunction(L, luaopen_lodestate);
    lua_call(L, 1, 0);
    return 0;
}

int main(int argc, char **argv)
{
    lua_State *L = luaL_newstate();
    if (!L || argc != 2)
        return 2;
    lua_pushcfunction(L, run);
    lua_pushstring(L, argv[1]);
    int status = lua_pcall(L, 1, 0, 0);
    if (status != 0)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return status != 0;
}
