/* The library in the folder for LÖVE: the two files as one module, `lodestate.native`. It has a
 * name of its own because the folder's init.lua is `lodestate`. */
#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

#include "lodestate.c"

EXPORTED int luaopen_lodestate_native(lua_State *L)
{
    return luaopen_lodestate(L);
}
