/* Worlds: their methods, and how they are made and closed. */
#include "api.h"
#include "machine/machines.h"
#include "save/saves.h"

/* world:spawn. */

enum { SPAWN_MACHINE = 2, SPAWN_OWNER, SPAWN_OPTIONS };

/* Each of these leaves on the stack what keeps its result alive. */
static const char *name_option(lua_State *L, const char *key)
{
    return push_option(L, SPAWN_OPTIONS, key, LUA_TSTRING) ? check_name(L, -1, key) : NULL;
}

static void read_params_option(lua_State *L, lode_spawn_def *def)
{
    if (!push_option(L, SPAWN_OPTIONS, "params", LUA_TTABLE))
        return;
    int given = lua_gettop(L);
    size_t room = count_keys(L, given);
    lode_param_value *params =
        (lode_param_value *)compat_new_bare_userdata(L, (room + 1) * sizeof *params);
    def->params = params;
    lua_createtable(L, (int)room, 0);
    for (lua_pushnil(L); def->param_count < room && lua_next(L, given); lua_pop(L, 1)) {
        lode_param_value *param = &params[def->param_count++];
        lua_pushvalue(L, -2);
        param->name = check_name(L, -1, "a parameter's name");
        lua_rawseti(L, given + 2, (int)def->param_count);
        param->is_boolean = lua_isboolean(L, -1);
        if (!param->is_boolean && lua_type(L, -1) != LUA_TNUMBER)
            luaL_error(L, "parameter \"%s\" must be a boolean or a number, not %s", param->name,
                       luaL_typename(L, -1));
        param->value = param->is_boolean ? lua_toboolean(L, -1) : (double)lua_tonumber(L, -1);
    }
}

/* The limit is where a double stops holding every whole number, so all Luas agree. */
static void read_seed_option(lua_State *L, lode_spawn_def *def)
{
    const double most = 9007199254740992.0;
    def->has_seed = push_option(L, SPAWN_OPTIONS, "seed", LUA_TNUMBER);
    double seed = def->has_seed ? (double)lua_tonumber(L, -1) : 0;
    if (!(seed >= -most && seed <= most) || seed != (double)(int64_t)seed)
        luaL_error(L, "seed must be a whole number from -2^53 to 2^53, not %s",
                   lua_tostring(L, -1));
    def->seed = (uint64_t)(int64_t)seed;
}

int l_world_spawn(lua_State *L)
{
    static const char *const keys[] = {"state", "params",  "subset", "data", "paused",
                                       "saved", "lenient", "seed",   NULL};
    world_box *box = check_world(L);
    lua_settop(L, SPAWN_OPTIONS);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    check_machine(L, SPAWN_MACHINE);
    lode_spawn_def def;
    memset(&def, 0, sizeof def);
    int data_at = 0;
    int saved_at = 0;
    if (check_options(L, SPAWN_OPTIONS, keys)) {
        def.state = name_option(L, "state");
        def.subset = name_option(L, "subset");
        def.paused = push_option(L, SPAWN_OPTIONS, "paused", LUA_TBOOLEAN) && lua_toboolean(L, -1);
        def.lenient =
            push_option(L, SPAWN_OPTIONS, "lenient", LUA_TBOOLEAN) && lua_toboolean(L, -1);
        read_params_option(L, &def);
        read_seed_option(L, &def);
        data_at = push_option(L, SPAWN_OPTIONS, "data", LUA_TNONE) ? lua_gettop(L) : 0;
        saved_at = push_option(L, SPAWN_OPTIONS, "saved", LUA_TNONE) ? lua_gettop(L) : 0;
    }
    if (data_at && saved_at)
        return luaL_error(L, "spawn: `saved` cannot go with `data`");
    if (def.lenient && !saved_at)
        return luaL_error(L, "spawn: `lenient` needs `saved`");
    held *losses = def.lenient ? push_held(L, lode_free) : NULL;
    const lode_losses *lost = NULL;
    def.lost = losses ? &lost : NULL;

    push_new_agent(L, 1, box);
    int agent_at_index = lua_gettop(L);
    read_save read;
    if (saved_at) {
        read = read_agent_save(L, box, saved_at, agent_at_index, SPAWN_OWNER, def.lenient);
        def.saved = read.agent;
    }
    def.machine = use_machine(L, 1, check_world(L), SPAWN_MACHINE)->machine;
    /* No finaliser runs from here on. */
    register_pending_spawn(L, 1, box);
    if (saved_at)
        make_saved_data(&read);
    if (data_at)
        def.data = make_data(L, 1, box, data_at);
    lua_pushvalue(L, agent_at_index);
    lua_pushvalue(L, SPAWN_OWNER);
    set_pending_spawn(L, 1);

    session s;
    void *context = open_session(&s, L, box);
    lode_status status = lode_world_spawn(box->world, &def, &box->pending_spawn, context);
    if (losses)
        losses->thing = lost;
    drop_data(box, def.data);
    if (saved_at)
        drop_saved_data(&read);
    if (!box->pending_spawn.world)
        clear_pending_spawn(L, 1, box);
    else if (!prepare_stack(&s))
        identify_pending_spawn(L, 1, box); /* It is registered when it is next used. */
    /* The call is about to raise, so the caller would have no handle to the agent. */
    if (status == LODE_FAILED && !has_on_error(L, 1))
        (void)lode_agent_remove(handle_in(to_agent(L, agent_at_index)), true, context);
    close_session(&s, status);
    if (saved_at) {
        lua_rawgeti(L, read.values.layers, 0);
        adopt_layers(L, box, handle_in(to_agent(L, agent_at_index)));
    }
    lua_pushvalue(L, agent_at_index);
    if (!losses)
        return 1;
    push_losses(L, box, lost, &read);
    release_held(losses);
    return 2;
}

/* world:tick, broadcast, and the methods that read a world. */

int l_world_tick(lua_State *L)
{
    world_box *box = check_world(L);
    double dt = check_number(L, 2, "dt");
    if (!box->session)
        recall_lent_data(box);
    session s;
    close_tick_session(&s, lode_world_tick(box->world, dt, open_session(&s, L, box)));
    return 0;
}

static int l_world_time(lua_State *L)
{
    lua_pushnumber(L, (lua_Number)lode_world_time(check_world(L)->world));
    return 1;
}

static int l_world_moment(lua_State *L)
{
    lua_pushnumber(L, (lua_Number)lode_world_moment(check_world(L)->world));
    return 1;
}

static int l_world_ticks(lua_State *L)
{
    compat_push_number(L, (double)lode_world_ticks(check_world(L)->world));
    return 1;
}

static int l_world_replaying(lua_State *L)
{
    lua_pushboolean(L, lode_world_replaying(check_world(L)->world));
    return 1;
}

static int l_world_agents(lua_State *L)
{
    world_box *box = check_world(L);
    size_t count;
    const lode_agent *handles = list_handles(L, &count);
    lua_createtable(L, (int)count, 0);
    int listed = 0;
    for (size_t i = 0; i < count; i++)
        if (push_known_agent(L, 1, box, handles[i]))
            lua_rawseti(L, -2, ++listed);
    return 1;
}

static int l_world_broadcast(lua_State *L)
{
    world_box *box = check_world(L);
    lode_id message = check_message(L, 2, box);
    double delay = check_seconds(L, 4, "a delay", 0);
    lode_data data = make_data(L, 1, check_world(L), 3);
    lode_status status = lode_world_broadcast(box->world, message, data, delay);
    drop_data(box, data);
    return check_status(L, box, status);
}

void put_world_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"spawn", l_world_spawn},         {"tick", l_world_tick},
        {"time", l_world_time},           {"moment", l_world_moment},
        {"ticks", l_world_ticks},         {"agents", l_world_agents},
        {"broadcast", l_world_broadcast}, {"observe", l_world_observe},
        {"replaying", l_world_replaying}, {NULL, NULL}};
    put_functions(L, methods);
}

/* lode.world and world:close, and the tables of methods. */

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
    lode_driver driver = {drive_tick, box};
    lode_world_set_driver(box->world, driver);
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
    open_lua_loop(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, AGENT_METHODS);
    lua_setfield(L, -2, "agent_methods");
    put_boolean(L, "uses_ffi", uses_ffi);

    lua_pushcfunction(L, l_world_maker);
    lua_setfield(L, -2, "world_maker");
    lua_pushcfunction(L, l_check_world);
    lua_setfield(L, -2, "check_world");
}
