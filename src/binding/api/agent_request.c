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

static lode_id check_request(lua_State *L, const agent_ref *ref)
{
    script_machine *shared = check_alive(L, ref);
    lode_id id = cache_find(&shared->names[LODE_REQUESTS], compat_string_address(L, 2));
    if (id != LODE_NONE)
        return id;
    id = find_id(L, 2, shared, LODE_REQUESTS);
    if (id >= lode_machine_count(check_alive(L, ref)->machine, LODE_REQUESTS))
        luaL_error(L, "\"%s\" is only a job's exit: declare it as a request to call it",
                   lua_tostring(L, 2));
    return id;
}

static int l_agent_change(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    int32_t priority = check_priority_option(L, 4, 0);
    lode_id target = check_id(L, 2, check_alive(L, ref), LODE_STATES);
    lode_data data = make_data(L, 1, ref->box, 3);
    lode_status status = lode_agent_change(handle_in(ref), target, data, priority);
    drop_data(ref->box, data);
    return check_status(L, ref->box, status);
}

static FLATTEN int l_agent_request(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    int count = lua_gettop(L);
    int32_t priority = count < 4 ? LODE_DECLARED : check_priority_option(L, 4, LODE_DECLARED);
    lode_id id = check_request(L, ref);
    lode_data data = count < 3 ? 0 : make_data(L, 1, ref->box, 3);
    session s;
    lode_status status =
        lode_agent_request(handle_in(ref), id, data, priority, open_session(&s, L, ref->box));
    drop_data(ref->box, data);
    close_session(&s, status);
    return 0;
}

static int l_agent_cancel(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id id = check_id(L, 2, check_alive(L, ref), LODE_REQUESTS);
    session s;
    close_session(&s, lode_agent_cancel(handle_in(ref), id, open_session(&s, L, ref->box)));
    return 0;
}

static int l_agent_busy(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    double seconds = check_seconds(L, 2, "the time to be busy", LODE_FOREVER);
    return check_status(L, ref->box, lode_agent_busy(handle_in(ref), seconds));
}

static int l_agent_finish(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    script_machine *shared = check_alive(L, ref);
    lode_id id = lua_isnoneornil(L, 2) ? LODE_NONE : check_id(L, 2, shared, LODE_STATES);
    return check_status(L, ref->box, lode_agent_finish(handle_in(ref), id));
}

static int l_agent_route(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lua_settop(L, 2);
    held *result = push_held(L, lode_free);
    lode_id id = check_request(L, ref);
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
    static const luaL_Reg methods[] = {{"change", l_agent_change},
                                       {"request", l_agent_request},
                                       {"cancel", l_agent_cancel},
                                       {"busy", l_agent_busy},
                                       {"finish", l_agent_finish},
                                       {"route", l_agent_route},
                                       {NULL, NULL}};
    put_functions(L, methods);
}
