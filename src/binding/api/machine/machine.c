/* The methods of a machine. */
#include "../../../lodestate_lua.h"
#include "../../refs/refs.h"
#include "machines.h"

static int name_machine(lua_State *L)
{
    held *hold = push_machine_hold(L, 1);
    push_name(L, lode_machine_about(((const script_machine *)hold->thing)->machine).name);
    release_held(hold);
    return 1;
}

static int machine_to_string(lua_State *L)
{
    if (!lode_lua_machine(L, 1)) {
        lua_pushliteral(L, "collected machine");
        return 1;
    }
    name_machine(L);
    lua_pushliteral(L, "machine ");
    lua_insert(L, -2);
    lua_concat(L, 2);
    return 1;
}

static int list_machine_findings(lua_State *L)
{
    held *hold = push_machine_hold(L, 1);
    held *findings = push_held(L, lode_free);
    const lode_report *report = NULL;
    const lode_machine *machine = ((const script_machine *)hold->thing)->machine;
    if (lode_machine_check(machine, &report) != LODE_OK)
        return luaL_error(L, "not enough memory");
    findings->thing = report;
    compat_push_user_table(L, 1);
    push_findings(L, *report, lua_gettop(L));
    release_held(findings);
    release_held(hold);
    return 1;
}

/* core.nearest(name, names): the one among the names that a misspelt name most likely means. */
static int nearest_name(lua_State *L)
{
    const char *name = check_name(L, 1, "a name");
    luaL_checktype(L, 2, LUA_TTABLE);
    push_name(L, lode_suggest(name, check_name_list(L, 2, "a name")));
    return 1;
}

static int is_machine_value(lua_State *L)
{
    lua_pushboolean(L, lua_gettop(L) > 0 && lode_lua_machine(L, 1) != NULL);
    return 1;
}

void open_machines(lua_State *L)
{
    static const luaL_Reg methods[] = {{"check", list_machine_findings},
                                       {"describe", describe_machine},
                                       {"name", name_machine},
                                       {NULL, NULL}};
    static const luaL_Reg events[] = {
        {"__gc", collect_machine}, {"__tostring", machine_to_string}, {NULL, NULL}};
    static const luaL_Reg functions[] = {{"build", build_from_plan},
                                         {"is_machine", is_machine_value},
                                         {"nearest", nearest_name},
                                         {NULL, NULL}};

    luaL_newmetatable(L, MACHINE_TYPE);
    put_functions(L, events);
    put_name(L, "__metatable", MACHINE_TYPE);
    lua_newtable(L);
    put_functions(L, methods);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, "machine_methods");
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);

    put_functions(L, functions);
    put_name(L, "did_you_mean", LODE_DID_YOU_MEAN);
}
