/* The engine's refusals as Lua errors. */
#include "status.h"
#include "../util/values.h"
#include "world_box.h"

#include <stdio.h>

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
    const char *lost = status == LODE_FAILED ? box->lost_error : NULL;
    if (status == LODE_NO_MEMORY)
        cause = box->lost_error ? box->lost_error : "not enough memory";
    char copy[LONGEST_ERROR + LODE_MAX_NAME];
    (void)snprintf(copy, sizeof copy, "%s%s%s", cause, lost ? ": " : "", lost ? lost : "");
    box->lost_error = NULL;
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
