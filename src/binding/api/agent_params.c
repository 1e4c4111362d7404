/* An agent's parameters and its subset. */
#include "../refs/agent_refs.h"
#include "../refs/names.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/values.h"
#include "methods.h"

static FLATTEN int l_agent_get(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id id = check_id(L, 2, check_alive(L, ref), LODE_PARAMS);
    lode_param_def param;
    param.is_boolean = false;
    lode_machine_param(check_alive(L, ref)->machine, id, &param);
    double value = lode_agent_get(handle_in(ref), id);
    if (param.is_boolean)
        lua_pushboolean(L, value != 0);
    else
        compat_push_number(L, value);
    return 1;
}

static FLATTEN int l_agent_set(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id id = check_id(L, 2, check_alive(L, ref), LODE_PARAMS);
    int type = lua_type(L, 3);
    if (type == LUA_TNUMBER)
        return check_status(L, ref->box,
                            lode_agent_set_number(handle_in(ref), id, (double)lua_tonumber(L, 3)));
    if (type != LUA_TBOOLEAN)
        return luaL_error(L, "parameter \"%s\" must be a boolean or a number, not %s",
                          lua_tostring(L, 2), luaL_typename(L, 3));
    return check_status(L, ref->box,
                        lode_agent_set_boolean(handle_in(ref), id, lua_toboolean(L, 3) != 0));
}

static int l_agent_set_subset(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id id = check_id(L, 2, check_alive(L, ref), LODE_SUBSETS);
    return check_status(L, ref->box, lode_agent_set_subset(handle_in(ref), id));
}

void put_param_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"get", l_agent_get},
                                       {"set", l_agent_set},
                                       {"set_subset", l_agent_set_subset},
                                       {NULL, NULL}};
    put_functions(L, methods);
}
