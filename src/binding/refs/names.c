/* From the names that scripts give to the ids of the engine. */
#include "refs.h"

#include <stdio.h>

static void check_is_name(lua_State *L, int index, lode_space space)
{
    if (lua_type(L, index) != LUA_TSTRING)
        luaL_error(L, "expected the name of a %s, not %s", lode_space_name(space),
                   luaL_typename(L, index));
}

/* `name` is what the script wrote. Its last part, `own`, is sought in the machine. */
static NEVER_INLINE int refuse_name(lua_State *L, const lode_machine *machine, lode_space space,
                                    const char *name, const char *own)
{
    const char *other = NULL; /* States, tags and requests are easily taken for each other. */
    for (int i = LODE_STATES; i <= LODE_REQUESTS; i++)
        if (i != (int)space && lode_machine_find(machine, (lode_space)i, own) != LODE_NONE)
            other = lode_space_name((lode_space)i);
    char hint[LODE_MAX_NAME + sizeof LODE_DID_YOU_MEAN] = "";
    const char *nearest = lode_machine_suggest(machine, space, own);
    if (nearest)
        (void)snprintf(hint, sizeof hint, LODE_DID_YOU_MEAN, nearest);
    char copy[LONGEST_ERROR];
    (void)snprintf(copy, sizeof copy, "%s: unknown %s \"%.*s\"%s%s%s",
                   lode_machine_about(machine).name, lode_space_name(space), (int)LODE_MAX_NAME,
                   name, other ? ", which is a " : "", other ? other : "", hint);
    push_placed(L, copy);
    return lua_error(L);
}

/* A layer sees only the parameters that it declares, which surprises those who have read that it
 * shares its agent's. */
static NEVER_INLINE void refuse_outer_param(lua_State *L, lode_agent layer, const char *name)
{
    const lode_machine *outer = lode_agent_machine(lode_agent_outer(layer));
    if (lode_machine_find(outer, LODE_PARAMS, name) == LODE_NONE)
        return;
    char copy[LONGEST_ERROR];
    (void)snprintf(copy, sizeof copy,
                   "%s: unknown parameter \"%s\": to share the one that %s has, declare it in "
                   "the layer's `params` too",
                   lode_machine_about(lode_agent_machine(layer)).name, name,
                   lode_machine_about(outer).name);
    push_placed(L, copy);
    lua_error(L);
}

NEVER_INLINE lode_id find_id(lua_State *L, int index, script_machine *shared, lode_space space)
{
    check_is_name(L, index, space);
    const char *name = check_name(L, index, "a name");
    /* Outside the engine, a finaliser may just have taken the machine from the agent. */
    const agent_ref *ref = to_agent(L, 1);
    const lode_machine *machine = (ref ? check_alive(L, ref) : shared)->machine;
    lode_id id = lode_machine_find(machine, space, name);
    if (id == LODE_NONE && ref && space == LODE_PARAMS)
        refuse_outer_param(L, handle_in(ref), name);
    return id != LODE_NONE ? id : refuse_name(L, machine, space, name, name);
}

/* For "legs.rnu", the error is about the machine of the layer `legs`. */
static NEVER_INLINE int refuse_name_in_layer(lua_State *L, lode_agent handle, lode_space space,
                                             const char *name)
{
    char layer_name[LODE_MAX_NAME + 1];
    size_t length = strcspn(name, ".");
    (void)snprintf(layer_name, sizeof layer_name, "%.*s",
                   (int)(length < LODE_MAX_NAME ? length : 0), name);
    const lode_machine *in_layer =
        name[length] ? lode_agent_machine(lode_agent_layer(handle, layer_name)) : NULL;
    return in_layer ? refuse_name(L, in_layer, space, name, name + length + 1)
                    : refuse_name(L, lode_agent_machine(handle), space, name, name);
}

NEVER_INLINE lode_id find_dotted_id(lua_State *L, const agent_ref *ref, lode_space space,
                                    lode_agent *holder)
{
    check_is_name(L, 2, space);
    const char *name = check_name(L, 2, "a name");
    check_alive(L, ref);
    lode_id id = lode_agent_find(handle_in(ref), space, name, holder);
    return id != LODE_NONE ? id : refuse_name_in_layer(L, handle_in(ref), space, name);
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
