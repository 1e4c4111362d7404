/* lode.world and world:close, and the tables of methods. */
#include "../call/observer_call.h"
#include "../call/protected_call.h"
#include "../call/traceback.h"
#include "../refs/agent_refs.h"
#include "../refs/refs.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/addresses.h"
#include "../util/arguments.h"
#include "../util/module_state.h"
#include "../util/values.h"
#include "machine/machines.h"
#include "methods.h"
#include "save/saves.h"

#define WORLD_TYPE "lodestate.world"
#define AGENT_METHODS "lodestate.agent_methods"

static int collect_world(lua_State *L)
{
    world_box *box = to_world(L, 1);
    if (box) {
        box->is_finalised = true;
        close_box(box);
    }
    return 0;
}

/* Fresh tables let go of everything that the world referred to. */
static void reset_anchors(lua_State *L)
{
    for (int anchor = ANCHOR_OWNERS; anchor <= ANCHOR_OBSERVERS; anchor++) {
        lua_newtable(L);
        lua_rawseti(L, -2, anchor);
    }
}

static int l_world_close(lua_State *L)
{
    world_box *box = to_world(L, 1);
    if (!box) {
        refuse_self(L, "a world");
        return 0;
    }
    bool is_clean = box->session || tell_of_closing(L, box);
    close_box(box);
    if (box->world)
        return luaL_error(L, "cannot close the world from inside a handler");
    clear_pending_spawn(L, 1, box);
    push_anchors(L, 1);
    reset_anchors(L);
    lua_pop(L, 1);
    return is_clean ? 0 : lua_error(L);
}

static void push_new_anchors(lua_State *L, int world, int on_error)
{
    lua_createtable(L, ANCHOR_ENDINGS + LODE_CANCELLED, 4);
    lua_pushvalue(L, world);
    lua_rawseti(L, -2, ANCHOR_WORLD);
    reset_anchors(L);
    lua_newtable(L);
    lua_rawseti(L, -2, ANCHOR_ERRORS);
    lua_pushvalue(L, on_error);
    lua_rawseti(L, -2, ANCHOR_ON_ERROR);
    lua_pushvalue(L, world);
    lua_pushcclosure(L, trace_error, 1);
    lua_rawseti(L, -2, ANCHOR_TRACER);
    lua_pushcfunction(L, run_protected_job);
    lua_rawseti(L, -2, ANCHOR_TRAMPOLINE);
    for (int ending = LODE_DONE; ending <= LODE_CANCELLED; ending++) {
        lua_pushstring(L, lode_ending_name((lode_ending)ending));
        lua_rawseti(L, -2, ANCHOR_ENDINGS + ending);
    }

    luaL_getmetatable(L, AGENT_METHODS);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, l_agent_tostring);
    lua_setfield(L, -2, "__tostring");
    put_name(L, "__name", "lodestate.agent");
    put_name(L, "__metatable", "lodestate.agent");
}

static int new_world(lua_State *L)
{
    static const char *const keys[] = {"on_error", NULL};
    lua_settop(L, 1);
    if (check_options(L, 1, keys))
        push_option(L, 1, "on_error", LUA_TFUNCTION);
    lua_settop(L, 2);
    pace_collector(L);

    world_box *box = push_new_box(L);
    push_new_anchors(L, 3, 2);
    compat_set_user_table(L, 3);
    luaL_getmetatable(L, WORLD_TYPE);
    lua_setmetatable(L, 3);

    lode_world_def def = {box->allocator, keeper_for(box), {on_engine_error, box}};
    box->world = lode_world_create(&def);
    if (!box->world)
        return luaL_error(L, "not enough memory");
    remember(L, box->world);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, -2);
    lua_call(L, 1, 0);
    return 1;
}

/* core.world_maker(announce) gives lode.world, which calls `announce` with each new world. A
 * wrapper in Lua could do that too, but errors would then name its line and not the caller's. */
static int l_world_maker(lua_State *L)
{
    lua_settop(L, 1);
    lua_pushcclosure(L, new_world, 1);
    return 1;
}

static int l_world_tostring(lua_State *L)
{
    const world_box *box = to_world(L, 1);
    if (box && box->world)
        lua_pushfstring(L, "world (agents: %d)", (int)lode_world_agents(box->world, NULL, 0));
    else
        lua_pushliteral(L, "closed world");
    return 1;
}

/* core.check_world(world) is for the tests. It raises if the engine's invariants do not hold. */
static int l_check_world(lua_State *L)
{
    world_box *box = check_world(L);
    return check_status(L, box, lode_world_check(box->world));
}

void open_worlds(lua_State *L)
{
    static const luaL_Reg events[] = {{"__gc", collect_world},
                                      {"__close", l_world_close},
                                      {"__tostring", l_world_tostring},
                                      {NULL, NULL}};
    luaL_newmetatable(L, WORLD_TYPE);
    put_functions(L, events);
    put_name(L, "__metatable", WORLD_TYPE);
    lua_newtable(L);
    put_world_methods(L);
    put_world_save_methods(L);
    lua_pushcfunction(L, l_world_close);
    lua_setfield(L, -2, "close");
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "world_methods");
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);

    /* Roomy, so that finding a method seldom meets a collision. */
    lua_createtable(L, 0, 128);
    put_request_methods(L);
    put_send_methods(L);
    put_layer_methods(L);
    put_param_methods(L);
    put_tick_methods(L);
    put_why_methods(L);
    put_agent_save_methods(L);
    put_reading_methods(L);
    put_waiting_methods(L);
    bool uses_ffi = put_ffi_methods(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, AGENT_METHODS);
    lua_setfield(L, -2, "agent_methods");
    put_boolean(L, "uses_ffi", uses_ffi);

    lua_pushcfunction(L, l_world_maker);
    lua_setfield(L, -2, "world_maker");
    lua_pushcfunction(L, l_check_world);
    lua_setfield(L, -2, "check_world");
}
