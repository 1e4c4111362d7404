/* The methods that save, restore and reload. */
#include "../../util/values.h"
#include "saves.h"

void put_agent_save_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"save", l_agent_save}, {"restore", l_agent_restore}, {NULL, NULL}};
    put_functions(L, methods);
}

void put_world_save_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"reload", l_world_reload}, {NULL, NULL}};
    put_functions(L, methods);
}
