/* The methods that ask something of an agent, or drive it. */
#include "../worlds.h"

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

static FLATTEN int l_agent_send(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id message = check_message(L, 2, ref->box);
    if (lua_gettop(L) == 2)
        return check_status(L, ref->box, lode_agent_send(handle_in(ref), message, 0, 0));
    double delay = check_seconds(L, 4, "a delay", 0);
    lode_data data = make_data(L, 1, ref->box, 3);
    lode_status status = lode_agent_send(handle_in(ref), message, data, delay);
    drop_data(ref->box, data);
    return check_status(L, ref->box, status);
}

static int l_agent_call(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id message = check_message(L, 2, ref->box);
    int count = lua_gettop(L) - 2;
    luaL_checkstack(L, count + FEW_RESULTS + SESSION_STACK, "too many arguments");
    session s;
    void *context = open_session(&s, L, ref->box);
    s.call_first = 3;
    s.call_count = count;
    close_session(&s, lode_agent_call(handle_in(ref), message, 0, context));
    return s.call_first ? 0 : s.call_count;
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

static int l_agent_pause(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    return check_status(L, ref->box, lode_agent_pause(handle_in(ref)));
}

static int l_agent_resume(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    return check_status(L, ref->box, lode_agent_resume(handle_in(ref)));
}

static int l_agent_tick(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    double dt = check_number(L, 2, "dt");
    session s;
    close_session(&s, lode_agent_tick(handle_in(ref), dt, open_session(&s, L, ref->box)));
    return 0;
}

static int l_agent_settle(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    session s;
    close_session(&s, lode_agent_settle(handle_in(ref), open_session(&s, L, ref->box)));
    return 0;
}

static int l_agent_remove(lua_State *L)
{
    static const char *const keys[] = {"exit", NULL};
    const agent_ref *ref = check_agent(L);
    bool skips_exit = check_options(L, 2, keys) && push_option(L, 2, "exit", LUA_TBOOLEAN) &&
                      !lua_toboolean(L, -1);
    session s;
    close_session(&s,
                  lode_agent_remove(handle_in(ref), !skips_exit, open_session(&s, L, ref->box)));
    return 0;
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

void put_asking_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"change", l_agent_change},
                                       {"request", l_agent_request},
                                       {"cancel", l_agent_cancel},
                                       {"send", l_agent_send},
                                       {"call", l_agent_call},
                                       {"set", l_agent_set},
                                       {"set_subset", l_agent_set_subset},
                                       {"busy", l_agent_busy},
                                       {"finish", l_agent_finish},
                                       {"pause", l_agent_pause},
                                       {"resume", l_agent_resume},
                                       {"tick", l_agent_tick},
                                       {"settle", l_agent_settle},
                                       {"remove", l_agent_remove},
                                       {"save", l_agent_save},
                                       {"restore", l_agent_restore},
                                       {"route", l_agent_route},
                                       {NULL, NULL}};
    put_functions(L, methods);
}
