/* The functions of lodestate_lua.h that a host calls. */
#include "../lodestate_lua.h"
#include "api/api.h"
#include "api/machine/machines.h"

/* The entry point of `lodestate.core`, which lua/lodestate/init.lua completes. */

int luaopen_lodestate_core(lua_State *L)
{
    compat_check_version(L);
    lua_newtable(L);
    put_name(L, "version", LODE_VERSION);
    open_module_state(L);
    open_memory(L);
    open_machines(L);
    open_sources(L);
    open_worlds(L);
    put_recording_functions(L);
    return 1;
}

/* lodestate_lua.h: a C host's way to the worlds and agents that scripts made. */

#define NO_SCRIPT_WORLD "the world is closed, or was not made in this Lua state"

lode_world *lode_lua_world(lua_State *L, int index)
{
    world_box *box = to_world(L, index);
    if (!box)
        return NULL;
    box->has_c_host = true;
    return box->world;
}

lode_agent lode_lua_agent(lua_State *L, int index)
{
    const agent_ref *ref = to_agent(L, index);
    lode_agent none = {NULL, 0, 0};
    if (!ref)
        return none;
    ref->box->has_c_host = true;
    return handle_in(ref);
}

void lode_lua_push_agent(lua_State *L, lode_agent handle)
{
    luaL_checkstack(L, SESSION_STACK, NULL);
    int top = lua_gettop(L);
    world_box *box = push_world_of(L, handle.world);
    if (box && lode_agent_machine(handle) && push_known_agent(L, top + 1, box, handle)) {
        lua_replace(L, top + 1);
        return;
    }
    lua_settop(L, top);
    lua_pushnil(L);
}

static world_box *push_script_world(lua_State *L, const lode_world *world)
{
    luaL_checkstack(L, SESSION_STACK, NULL);
    world_box *box = push_world_of(L, world);
    if (!box) {
        luaL_error(L, NO_SCRIPT_WORLD);
        COMPAT_UNREACHABLE();
    }
    return box;
}

lode_data lode_lua_data(lua_State *L, lode_world *world)
{
    int value = lua_gettop(L);
    world_box *box = push_script_world(L, world);
    lode_data data = make_data(L, value + 1, box, value);
    lend_data(box, data);
    lua_settop(L, value - 1);
    return data;
}

void lode_lua_push_data(lua_State *L, lode_world *world, lode_data data)
{
    push_script_world(L, world);
    push_data(L, lua_gettop(L), data);
    lua_replace(L, -2);
}

bool lode_lua_flush(lua_State *L, lode_world *world)
{
    luaL_checkstack(L, SESSION_STACK, NULL);
    world_box *box = push_world_of(L, world);
    if (!box)
        return true;
    int self = lua_gettop(L);
    bool is_clean = true;
    /* Inside a handler, the call that runs it will do all this. */
    if (!box->session) {
        recall_lent_data(box);
        sweep_refs(L, self, box);
        box->lost_error = NULL;
        is_clean = box->error_count == 0 || report_errors(L, self, box, 0, true);
    }
    lua_remove(L, self);
    return is_clean;
}

bool lode_lua_tick(lua_State *L, lode_world *world, double dt)
{
    luaL_checkstack(L, SESSION_STACK, NULL);
    if (!push_world_of(L, world)) {
        lua_pushliteral(L, NO_SCRIPT_WORLD);
        return false;
    }
    lua_pushcfunction(L, l_world_tick);
    lua_insert(L, -2);
    lua_pushnumber(L, (lua_Number)dt);
    return lua_pcall(L, 2, 0, 0) == 0;
}
