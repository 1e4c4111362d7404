/* The methods that ask an agent for a state. */
#include "../call/frame.h"
#include "../call/session.h"
#include "../refs/agent_refs.h"
#include "../refs/data_refs.h"
#include "../refs/machine_refs.h"
#include "../refs/names.h"
#include "../refs/script_machine.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/held.h"
#include "../util/name_cache.h"
#include "../util/values.h"
#include "methods.h"

/* The name is at 2. */
static lode_id check_request(lua_State *L, const agent_ref *ref, lode_agent *holder)
{
    lode_id id =
        cache_find(&check_alive(L, ref)->names[LODE_REQUESTS], compat_string_address(L, 2));
    if (id != LODE_NONE) {
        *holder = handle_in(ref);
        return id;
    }
    lode_agent found;
    id = find_dotted_id(L, ref, LODE_REQUESTS, &found);
    if (id >= lode_machine_count(lode_agent_machine(found), LODE_REQUESTS))
        luaL_error(L, "\"%s\" is only a job's exit: declare it as a request to call it",
                   lua_tostring(L, 2));
    *holder = found;
    return id;
}

static int l_agent_change(lua_State *L)
{
    static const char *const keys[] = {"priority", "force", NULL};
    const agent_ref *ref = check_agent(L);
    bool has_options = check_options(L, 4, keys);
    int32_t priority = has_options ? check_priority_option(L, 4, 0) : 0;
    bool is_forced = has_options && check_flag_option(L, 4, "force");
    lode_id target = check_id(L, 2, check_alive(L, ref), LODE_STATES);
    lode_data data = make_data(L, 1, ref->box, 3);
    lode_status status =
        (is_forced ? lode_agent_force : lode_agent_change)(handle_in(ref), target, data, priority);
    drop_data(ref->box, data);
    return check_status(L, ref->box, status);
}

static FLATTEN int l_agent_request(lua_State *L)
{
    static const char *const keys[] = {"priority", NULL};
    const agent_ref *ref = check_agent(L);
    int count = lua_gettop(L);
    bool has_options = count >= 4 && check_options(L, 4, keys);
    int32_t priority = has_options ? check_priority_option(L, 4, LODE_DECLARED) : LODE_DECLARED;
    lode_agent holder;
    lode_id id = check_request(L, ref, &holder);
    lode_data data = count < 3 ? 0 : make_data(L, 1, ref->box, 3);
    session s;
    lode_status status =
        lode_agent_request(holder, id, data, priority, open_session(&s, L, ref->box));
    drop_data(ref->box, data);
    close_session(&s, status);
    return 0;
}

static int l_agent_cancel(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_agent holder;
    lode_id id = check_dotted_id(L, ref, LODE_REQUESTS, &holder);
    session s;
    close_session(&s, lode_agent_cancel(holder, id, open_session(&s, L, ref->box)));
    return 0;
}

static int l_agent_busy(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    double seconds = check_seconds(L, 2, "the time to be busy", LODE_FOREVER);
    return check_status(L, ref->box, lode_agent_busy(handle_in(ref), seconds));
}

static int finish_by_token(lua_State *L, const agent_ref *ref)
{
    double token = (double)lua_tonumber(L, 2);
    if (!(token >= 1 && token <= UINT32_MAX) || token != (uint32_t)token)
        return luaL_error(L, "expected the name of a state or a number from agent:token(), not %s",
                          lua_tostring(L, 2));
    return check_status(L, ref->box, lode_agent_finish_token(handle_in(ref), (uint32_t)token));
}

static int l_agent_finish(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    script_machine *shared = check_alive(L, ref);
    if (lua_type(L, 2) == LUA_TNUMBER)
        return finish_by_token(L, ref);
    lode_id id = lua_isnoneornil(L, 2) ? LODE_NONE : check_id(L, 2, shared, LODE_STATES);
    return check_status(L, ref->box, lode_agent_finish(handle_in(ref), id));
}

static int l_agent_token(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    check_alive(L, ref);
    uint32_t token = 0;
    check_status(L, ref->box, lode_agent_token(handle_in(ref), &token));
    compat_push_number(L, token);
    return 1;
}

static int l_agent_route(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lua_settop(L, 2);
    held *result = push_held(L, lode_free);
    /* This refuses a dotted name. It gets a copy, since reading a name can respell it. */
    lua_pushvalue(L, 2);
    check_id(L, -1, check_alive(L, ref), LODE_REQUESTS);
    lua_pop(L, 1);
    lode_agent holder;
    lode_id id = check_request(L, ref, &holder);
    push_names_of(L, check_alive(L, ref), LODE_STATES);
    const lode_route *route = NULL;
    session s;
    lode_status status =
        lode_agent_route(handle_in(ref), id, &route, open_session(&s, L, ref->box));
    result->thing = route;
    close_session(&s, status);
    if (!route || !route->exists) {
        lua_pushnil(L);
        push_name(L, route ? route->obstacle : NULL);
        release_held(result);
        return 2;
    }
    lua_createtable(L, (int)route->count, 0);
    for (size_t i = 0; i < route->count; i++) {
        lua_rawgeti(L, 4, route->states[i] + 1);
        lua_rawseti(L, -2, (int)i + 1);
    }
    release_held(result);
    return 1;
}

void put_request_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"change", l_agent_change}, {"request", l_agent_request},
                                       {"cancel", l_agent_cancel}, {"busy", l_agent_busy},
                                       {"finish", l_agent_finish}, {"token", l_agent_token},
                                       {"route", l_agent_route},   {NULL, NULL}};
    put_functions(L, methods);
}
