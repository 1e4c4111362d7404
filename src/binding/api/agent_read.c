/* The methods that read an agent and its layers. */
#include "api.h"

#include <stdio.h>

/* The methods that read an agent. */

static int read_name(lua_State *L, lode_space space, lode_id (*read)(lode_agent agent))
{
    const agent_ref *ref = check_agent(L);
    push_names_of(L, check_alive(L, ref), space);
    lua_rawgeti(L, -1, read(handle_in(ref)) + 1);
    return 1;
}

static FLATTEN int l_agent_state(lua_State *L)
{
    return read_name(L, LODE_STATES, lode_agent_state);
}

static int l_agent_previous(lua_State *L)
{
    return read_name(L, LODE_STATES, lode_agent_previous);
}

static int l_agent_subset(lua_State *L)
{
    return read_name(L, LODE_SUBSETS, lode_agent_subset);
}

static int read_test(lua_State *L, lode_space space, bool (*test)(lode_agent agent, lode_id id))
{
    const agent_ref *ref = check_agent(L);
    lode_agent holder;
    lode_id id = check_dotted_id(L, ref, space, &holder);
    lua_pushboolean(L, test(holder, id));
    return 1;
}

static FLATTEN int l_agent_is(lua_State *L)
{
    return read_test(L, LODE_STATES, lode_agent_is);
}

static FLATTEN int l_agent_has(lua_State *L)
{
    return read_test(L, LODE_TAGS, lode_agent_has);
}

static FLATTEN int l_agent_time(lua_State *L)
{
    lua_pushnumber(L, (lua_Number)lode_agent_time(check_handle(L)));
    return 1;
}

static FLATTEN int l_agent_progress(lua_State *L)
{
    lua_pushnumber(L, (lua_Number)lode_agent_progress(check_handle(L)));
    return 1;
}

static lode_id fading_state(lode_agent handle)
{
    lode_fade fade;
    return lode_agent_fading(handle, &fade) ? fade.from : LODE_NONE;
}

static int l_agent_fading(lua_State *L)
{
    lode_fade fade;
    read_name(L, LODE_STATES, fading_state);
    if (!lode_agent_fading(check_handle(L), &fade))
        return 1;
    lua_pushnumber(L, (lua_Number)fade.weight);
    lua_pushnumber(L, (lua_Number)fade.progress);
    lua_pushnumber(L, (lua_Number)fade.time);
    return 4;
}

static int l_agent_speed(lua_State *L)
{
    compat_push_number(L, lode_agent_speed(check_handle(L)));
    return 1;
}

static int l_agent_paused(lua_State *L)
{
    lua_pushboolean(L, lode_agent_paused(check_handle(L)));
    return 1;
}

static int l_agent_alive(lua_State *L)
{
    lua_pushboolean(L, lode_agent_machine(handle_in(check_agent(L))) != NULL);
    return 1;
}

static int l_agent_id(lua_State *L)
{
    compat_push_number(L, lode_agent_number(check_handle(L)));
    return 1;
}

static int l_agent_owner(lua_State *L)
{
    push_by_slot(L, 1, ANCHOR_OWNERS, check_handle(L).slot);
    return 1;
}

static int l_agent_world(lua_State *L)
{
    check_agent(L);
    push_anchor(L, 1, ANCHOR_WORLD);
    return 1;
}

static int l_agent_machine(lua_State *L)
{
    push_machine_table(L, 1, check_alive(L, check_agent(L)));
    lua_getfield(L, -1, "machine");
    return 1;
}

static int l_agent_data(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    script_machine *shared = check_alive(L, ref);
    lode_id id = lua_isnoneornil(L, 2) ? LODE_NONE : check_id(L, 2, shared, LODE_REQUESTS);
    push_data(L, 1, lode_agent_data(handle_in(ref), id));
    return 1;
}

/* The builder keeps the values in the machine's user table, and gives the engine their keys. */
static int l_agent_meta(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    push_machine_table(L, 1, check_alive(L, ref));
    lua_rawgeti(L, -1, (int)lode_agent_meta(handle_in(ref)));
    return 1;
}

static int l_agent_memory(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    if (!lode_agent_memory(check_handle(L)))
        lua_newtable(L);
    /* A finaliser may just have made one, or moved the agent. */
    if (!lode_agent_memory(check_handle(L))) {
        lode_data made = make_data(L, 1, ref->box, lua_gettop(L));
        lode_status status = lode_agent_set_memory(handle_in(ref), made);
        drop_data(ref->box, made);
        check_status(L, ref->box, status);
        return 1;
    }
    push_data(L, 1, lode_agent_memory(handle_in(ref)));
    return 1;
}

static int l_agent_tags(lua_State *L)
{
    enum { FEW_TAGS = 32 };
    const agent_ref *ref = check_agent(L);
    lode_id few[FEW_TAGS];
    size_t room = lode_agent_tags(check_handle(L), NULL, 0);
    lode_id *tags =
        room <= FEW_TAGS ? few : (lode_id *)compat_new_bare_userdata(L, room * sizeof *tags);
    lua_createtable(L, (int)room, 0);
    /* A finaliser may just have moved the agent, or given it another machine. */
    push_names_of(L, check_alive(L, ref), LODE_TAGS);
    size_t count = lode_agent_tags(handle_in(ref), tags, room);
    for (size_t i = 0; i < count && i < room; i++) {
        lua_rawgeti(L, -1, tags[i] + 1);
        lua_rawseti(L, -3, (int)i + 1);
    }
    lua_pop(L, 1);
    return 1;
}

static int l_agent_split(lua_State *L)
{
    held *hold = hold_machine_of(L, check_agent(L));
    lode_state_info info;
    if (lode_machine_state(((const script_machine *)hold->thing)->machine,
                           lode_agent_state(check_handle(L)), &info) &&
        info.split_count > 0) {
        lua_createtable(L, (int)info.split_count, 0);
        for (size_t i = 0; i < info.split_count; i++) {
            push_name(L, info.split[i]);
            lua_rawseti(L, -2, (int)i + 1);
        }
    } else {
        lua_pushnil(L);
    }
    release_held(hold);
    return 1;
}

static int l_agent_requests(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    enum { DATA = 3, NAMES };
    lua_settop(L, 1);
    size_t room = lode_agent_requests(handle_in(ref), NULL, 0);
    lode_active_request *active =
        (lode_active_request *)compat_new_bare_userdata(L, (room + 1) * sizeof *active);
    lua_newtable(L);
    push_names_of(L, check_alive(L, ref), LODE_REQUESTS);
    size_t count = lode_agent_requests(handle_in(ref), active, room);
    count = count < room ? count : room;
    for (size_t i = 0; i < count; i++)
        copy_data(L, 1, DATA, active[i].data);
    lua_createtable(L, (int)room, 0);
    for (size_t i = 0; i < count; i++) {
        lua_createtable(L, 0, 5);
        lua_rawgeti(L, NAMES, active[i].request + 1);
        lua_setfield(L, -2, "name");
        put_name(L, "kind", lode_kind_name(active[i].kind));
        put_number(L, "priority", active[i].priority);
        put_boolean(L, "reached", active[i].reached);
        push_copied_data(L, DATA, active[i].data);
        lua_setfield(L, -2, "data");
        lua_rawseti(L, -2, (int)i + 1);
    }
    return 1;
}

int l_agent_tostring(lua_State *L)
{
    lode_agent handle = handle_in(check_agent(L));
    if (lode_agent_machine(handle))
        push_agent_name(L, handle);
    else
        lua_pushliteral(L, "removed agent");
    return 1;
}

void put_reading_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"state", l_agent_state},
                                       {"previous", l_agent_previous},
                                       {"subset", l_agent_subset},
                                       {"is", l_agent_is},
                                       {"has", l_agent_has},
                                       {"time", l_agent_time},
                                       {"progress", l_agent_progress},
                                       {"fading", l_agent_fading},
                                       {"paused", l_agent_paused},
                                       {"alive", l_agent_alive},
                                       {"id", l_agent_id},
                                       {"owner", l_agent_owner},
                                       {"world", l_agent_world},
                                       {"machine", l_agent_machine},
                                       {"data", l_agent_data},
                                       {"speed", l_agent_speed},
                                       {"meta", l_agent_meta},
                                       {"memory", l_agent_memory},
                                       {"tags", l_agent_tags},
                                       {"split", l_agent_split},
                                       {"requests", l_agent_requests},
                                       {NULL, NULL}};
    put_functions(L, methods);
}

/* The methods that lead from an agent to its layers, and back. */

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
