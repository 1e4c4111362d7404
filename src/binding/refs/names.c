/* From the names that scripts give to the ids of the engine. */
#include "names.h"
#include "../util/name_cache.h"
#include "../util/values.h"
#include "agent_refs.h"
#include "script_machine.h"
#include "status.h"
#include "world_box.h"

#include <stdio.h>

NEVER_INLINE lode_id find_id(lua_State *L, int index, script_machine *shared, lode_space space)
{
    if (lua_type(L, index) != LUA_TSTRING)
        return luaL_error(L, "expected the name of a %s, not %s", lode_space_name(space),
                          luaL_typename(L, index));
    const char *name = check_name(L, index, "a name");
    /* Outside the engine, a finaliser may just have taken the machine from the agent. */
    const agent_ref *ref = to_agent(L, 1);
    const lode_machine *machine = (ref ? check_alive(L, ref) : shared)->machine;
    lode_id id = lode_machine_find(machine, space, name);
    if (id != LODE_NONE)
        return id;

    const char *nearest = lode_machine_suggest(machine, space, name);
    const char *other = NULL; /* states, tags and requests are easily taken for each other */
    for (int i = LODE_STATES; i <= LODE_REQUESTS; i++)
        if (lode_machine_find(machine, (lode_space)i, name) != LODE_NONE)
            other = lode_space_name((lode_space)i);
    char copy[LONGEST_ERROR];
    (void)snprintf(copy, sizeof copy, "%s: unknown %s \"%.*s\"%s%s%s%s%s",
                   lode_machine_about(machine).name, lode_space_name(space), (int)LODE_MAX_NAME,
                   name, other ? ", which is a " : "", other ? other : "",
                   nearest ? " (did you mean \"" : "", nearest ? nearest : "",
                   nearest ? "\"?)" : "");
    push_placed(L, copy);
    return lua_error(L);
}

static NEVER_INLINE lode_id find_message(lua_State *L, int index, world_box *box)
{
    lua_pushvalue(L, index);
    const char *name = check_name(L, -1, "a message's name");
    lode_id id = LODE_NONE;
    if (!box->world || lode_world_message(box->world, name, &id) != LODE_OK)
        raise_status(L, box);
    lua_pop(L, 1);
    /* Equal long strings can have many addresses, and only the first is kept alive. */
    push_anchor(L, 1, ANCHOR_MESSAGES);
    lua_pushvalue(L, index);
    if (keep_first(L, -2, id + 1))
        cache_add(&box->messages, &box->allocator, compat_string_address(L, index), id);
    lua_pop(L, 1);
    return id;
}

lode_id check_message(lua_State *L, int index, world_box *box)
{
    lode_id id = cache_find(&box->messages, compat_string_address(L, index));
    return id != LODE_NONE ? id : find_message(L, index, box);
}
