// The native extension for Defold. It sets the global `lodestate`, since Defold's `require` finds
// only the Lua files of a project.
#include <dmsdk/sdk.h>

#include "lodestate.h"

// lode.load reads the game's custom resources, whose paths begin with a slash.
static const char set_reader[] = "lodestate.reader(function(path)\n"
                                 "  path = path:gsub('^%./', ''):gsub('^/*', '/', 1)\n"
                                 "  return (sys.load_resource(path))\n"
                                 "end)";

static int open_lodestate(lua_State *L)
{
    lua_pushcfunction(L, luaopen_lodestate);
    lua_call(L, 0, 1);
    lua_setglobal(L, "lodestate");
    if (luaL_loadbuffer(L, set_reader, sizeof set_reader - 1, "=lodestate") != 0)
        return lua_error(L);
    lua_call(L, 0, 0);
    return 0;
}

static dmExtension::Result initialize(dmExtension::Params *params)
{
    lua_State *L = params->m_L;
    if (lua_cpcall(L, open_lodestate, 0) == 0)
        return dmExtension::RESULT_OK;
    dmLogError("Lodestate did not open: %s", lua_tostring(L, -1));
    lua_pop(L, 1);
    return dmExtension::RESULT_INIT_ERROR;
}

// Closing the Lua state frees every world and machine.
static dmExtension::Result finalize(dmExtension::Params *)
{
    return dmExtension::RESULT_OK;
}

DM_DECLARE_EXTENSION(lodestate, "lodestate", 0, 0, initialize, 0, 0, finalize)
