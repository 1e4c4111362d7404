/* The methods that lead from an agent to its layers, and back. */
#include "../refs/agent_refs.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/values.h"
#include "methods.h"

#include <stdio.h>

/* Pushes nil for a handle that a finaliser has just removed. */
static int push_handle(lua_State *L, lode_agent handle)
{
    if (!push_known_agent(L, 1, check_agent(L)->box, handle))
        lua_pushnil(L);
    return 1;
}

static int refuse_unknown_layer(lua_State *L, lode_agent handle, const char *name)
{
    enum { MOST_COMPARED = 128 };
    const lode_machine *outer = lode_agent_machine(lode_agent_outer(handle));
    const char *known[MOST_COMPARED + 1] = {NULL};
    lode_layer_info info;
    for (lode_id id = 0; id < MOST_COMPARED && lode_machine_layer(outer, id, &info); id++)
        known[id] = info.name;
    const char *nearest = lode_suggest(name, known);
    char copy[LONGEST_ERROR];
    int length = snprintf(copy, sizeof copy, "%s: unknown layer \"%.*s\"",
                          lode_machine_about(outer).name, (int)LODE_MAX_NAME, name);
    if (nearest)
        (void)snprintf(copy + length, sizeof copy - (size_t)length, LODE_DID_YOU_MEAN, nearest);
    push_placed(L, copy);
    return lua_error(L);
}

static int l_agent_layer(lua_State *L)
{
    check_agent(L);
    const char *name = check_name(L, 2, "a layer's name");
    lode_agent handle = check_handle(L);
    lode_agent layer = lode_agent_layer(handle, name);
    return layer.world ? push_handle(L, layer) : refuse_unknown_layer(L, handle, name);
}

static int l_agent_layers(lua_State *L)
{
    world_box *box = check_agent(L)->box;
    size_t room = lode_agent_layers(check_handle(L), NULL, 0);
    lode_agent *layers = (lode_agent *)compat_new_bare_userdata(L, (room + 1) * sizeof *layers);
    lua_createtable(L, (int)room, 0);
    size_t count = lode_agent_layers(check_handle(L), layers, room);
    int listed = 0;
    for (size_t i = 0; i < count && i < room; i++)
        if (push_known_agent(L, 1, box, layers[i]))
            lua_rawseti(L, -2, ++listed);
    return 1;
}

/* The name is copied first, since making a Lua string can run a finaliser that frees it. */
static int l_agent_name(lua_State *L)
{
    const char *name = lode_agent_layer_name(check_handle(L));
    char copy[LODE_MAX_NAME + 1];
    (void)snprintf(copy, sizeof copy, "%s", name ? name : "");
    push_name(L, name ? copy : NULL);
    return 1;
}

static int l_agent_running(lua_State *L)
{
    lua_pushboolean(L, lode_agent_running(handle_in(check_agent(L))));
    return 1;
}

static int l_agent_agent(lua_State *L)
{
    return push_handle(L, lode_agent_outer(check_handle(L)));
}

void put_layer_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"layer", l_agent_layer}, {"layers", l_agent_layers},
                                       {"name", l_agent_name},   {"running", l_agent_running},
                                       {"agent", l_agent_agent}, {NULL, NULL}};
    put_functions(L, methods);
}
