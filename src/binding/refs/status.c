/* The engine's refusals as Lua errors. */
#include "status.h"
#include "../util/values.h"
#include "world_box.h"

#include <stdio.h>

#define NO_ROOM "not enough memory or stack"

void push_placed(lua_State *L, const char *copy)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    luaL_where(L, 1);
    push_name(L, copy);
    lua_concat(L, 2);
}

NEVER_INLINE void push_status(lua_State *L, world_box *box, lode_status status)
{
    const char *cause = box->world ? lode_world_error(box->world) : "the world is closed";
    if (status == LODE_NO_MEMORY)
        cause = box->has_lost_error ? NO_ROOM : "not enough memory";
    char copy[LONGEST_ERROR + sizeof ": " NO_ROOM];
    (void)snprintf(copy, sizeof copy, "%s%s", cause,
                   status == LODE_FAILED && box->has_lost_error ? ": " NO_ROOM : "");
    box->has_lost_error = false;
    push_placed(L, copy);
}

NEVER_INLINE int raise_status(lua_State *L, world_box *box)
{
    push_status(L, box, LODE_INVALID);
    return lua_error(L);
}

world_box *check_world(lua_State *L)
{
    world_box *box = to_world(L, 1);
    if (!box)
        refuse_self(L, "a world");
    else if (!box->world)
        raise_status(L, box);
    return box;
}
