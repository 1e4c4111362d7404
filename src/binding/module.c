/* The entry point of `lodestate.core`, which lua/lodestate/init.lua completes. */
#include "../lodestate_lua.h"
#include "binding.h"

int luaopen_lodestate_core(lua_State *L)
{
    lua_newtable(L);
    put_name(L, "version", LODE_VERSION);
    open_memory(L);
    open_machines(L);
    open_worlds(L);
    return 1;
}
