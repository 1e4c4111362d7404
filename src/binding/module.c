/* The entry point of `lodestate.core`, which lua/lodestate/init.lua completes. */
#include "../lodestate_lua.h"
#include "api/machine/machines.h"
#include "api/methods.h"
#include "api/record/recording.h"
#include "api/source/sources.h"
#include "call/lua_loop.h"
#include "util/addresses.h"
#include "util/module_state.h"
#include "util/values.h"

int luaopen_lodestate_core(lua_State *L)
{
    compat_check_version(L);
    lua_newtable(L);
    put_name(L, "version", LODE_VERSION);
    open_module_state(L);
    open_memory(L);
    open_machines(L);
    open_sources(L);
    open_lua_loop(L);
    open_worlds(L);
    put_recording_functions(L);
    return 1;
}
