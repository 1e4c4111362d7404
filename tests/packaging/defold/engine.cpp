// Stands in for Defold's engine: it starts the extension, and runs one script.
#include <dmsdk/sdk.h>

extern "C" {
#include <dmsdk/lua/lualib.h>

declared_extension lodestate();
}

int main(int, char **arguments)
{
    dmExtension::Params params = {luaL_newstate()};
    luaL_openlibs(params.m_L);
    if (lodestate().initialize(&params) != dmExtension::RESULT_OK || lua_gettop(params.m_L) != 0)
        return 1;
    if (luaL_dofile(params.m_L, arguments[1])) {
        fprintf(stderr, "%s\n", lua_tostring(params.m_L, -1));
        return 1;
    }
    dmExtension::Result result = lodestate().finalize(&params);
    lua_close(params.m_L);
    return result != dmExtension::RESULT_OK;
}
