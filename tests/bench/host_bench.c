/* Runs memory.lua where allocations can be counted. */
#include "metered_lua.h"

#include <stdio.h>

int main(void)
{
    meter counts = {0, 0};
    lua_State *L = open_metered_lua(&counts);
    int failed = luaL_dofile(L, "tests/bench/memory.lua");
    if (failed)
        (void)fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return failed;
}
