/* What a handler's results ask for. */
#include "results.h"
#include "../refs/data_refs.h"
#include "../refs/lua_handler.h"
#include "../refs/names.h"
#include "../refs/status.h"
#include "../refs/world_box.h"

lode_answer take_results(lua_State *L, world_box *box, const void *subject)
{
    const lode_call *call = (const lode_call *)subject;
    if (!lua_toboolean(L, 2))
        return LODE_NO;
    if (is_pass(L, 2, box) && call->hook == LODE_ON)
        return LODE_PASS;
    if (is_pass(L, 2, box))
        luaL_error(L, "it returned lode.pass, which only an `on` handler can");
    if (lua_type(L, 2) != LUA_TSTRING)
        luaL_error(L, "it returned a %s, where a state's name or nothing is expected",
                   luaL_typename(L, 2));
    lode_id target = check_id(L, 2, ((const lua_handler *)call->user)->machine, LODE_STATES);
    lode_data data = make_data(L, 1, box, 3);
    lode_status status = lode_agent_change(call->agent, target, data, 0);
    drop_data(box, data);
    check_status(L, box, status);
    return LODE_NO;
}
