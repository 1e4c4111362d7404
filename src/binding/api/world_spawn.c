/* world:spawn. */
#include "../call/frame.h"
#include "../call/on_error.h"
#include "../call/session.h"
#include "../call/stack.h"
#include "../refs/agent_refs.h"
#include "../refs/data_refs.h"
#include "../refs/machine_refs.h"
#include "../refs/script_machine.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/held.h"
#include "../util/values.h"
#include "methods.h"
#include "save/saves.h"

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

int l_world_spawn(lua_State *L)
{
    static const char *const keys[] = {"state",  "params", "subset",  "data",
                                       "paused", "saved",  "lenient", NULL};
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
        data_at = push_option(L, SPAWN_OPTIONS, "data", LUA_TNONE) ? lua_gettop(L) : 0;
        if (push_option(L, SPAWN_OPTIONS, "saved", LUA_TNONE)) {
            def.saved = read_save_table(L, lua_gettop(L));
            saved_at = lua_gettop(L);
        }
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
    def.machine = use_machine(L, 1, check_world(L), SPAWN_MACHINE)->machine;
    /* No finaliser runs from here on. */
    register_pending_spawn(L, 1, box);
    if (saved_at)
        make_saved_data(L, box, saved_at);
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
        drop_saved_data(L, box, saved_at);
    if (!box->pending_spawn.world)
        clear_pending_spawn(L, 1, box);
    else if (!prepare_stack(&s))
        identify_pending_spawn(L, 1, box); /* It is registered when it is next used. */
    /* The call is about to raise, so the caller would have no handle to the agent. */
    if (status == LODE_FAILED && !has_on_error(L, 1))
        (void)lode_agent_remove(handle_in(to_agent(L, agent_at_index)), true, context);
    close_session(&s, status);
    lua_pushvalue(L, agent_at_index);
    if (!losses)
        return 1;
    push_losses(L, box, lost);
    release_held(losses);
    return 2;
}
