/* C memory that a userdata owns, so that an error cannot leak it. */
#include "held.h"

void release_held(held *slot)
{
    const void *thing = slot->thing;
    slot->thing = NULL;
    if (thing)
        slot->release(thing);
}

static int collect_held(lua_State *L)
{
    release_held((held *)luaL_checkudata(L, 1, "lodestate.held"));
    return 0;
}

held *push_held(lua_State *L, void (*release)(const void *thing))
{
    held *slot = (held *)compat_new_bare_userdata(L, sizeof *slot);
    slot->thing = NULL;
    slot->release = release;
    /* Set every time: an earlier attempt may have run out of memory half-way. */
    luaL_newmetatable(L, "lodestate.held");
    lua_pushcfunction(L, collect_held);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    return slot;
}
