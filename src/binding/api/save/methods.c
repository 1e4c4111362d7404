/* The methods that save, restore, reload and rewind. */
#include "saves.h"

void put_agent_save_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"save", l_agent_save}, {"restore", l_agent_restore}, {NULL, NULL}};
    put_functions(L, methods);
}

void put_world_save_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"save", l_world_save},         {"restore", l_world_restore},
                                       {"agent", l_world_agent},       {"hash", l_world_hash},
                                       {"snapshot", l_world_snapshot}, {"rewind", l_world_rewind},
                                       {"reload", l_world_reload},     {NULL, NULL}};
    put_functions(L, methods);
}
