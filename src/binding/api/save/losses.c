/* What agents could not keep in a restore or a reload, as tables. */
#include "saves.h"

void push_losses(lua_State *L, world_box *box, const lode_losses *lost)
{
    size_t count = lost ? lost->count : 0;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        const lode_loss *loss = &lost->items[i];
        lua_createtable(L, 0, 3);
        if (push_known_agent(L, 1, box, loss->agent))
            lua_setfield(L, -2, "agent");
        put_name(L, "layer", loss->layer);
        put_name(L, "what", lode_loss_name(loss->kind));
        put_name(L, "name", loss->name);
        lua_rawseti(L, -2, (int)i + 1);
    }
}

void push_loss_report(lua_State *L, world_box *box, size_t agents, const lode_losses *lost)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, 0, 2);
    put_number(L, "agents", (double)agents);
    push_losses(L, box, lost);
    lua_setfield(L, -2, "lost");
}
