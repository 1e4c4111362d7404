/* The methods that act on an agent. */
#include "api.h"

#include <math.h>

/* The methods that ask an agent for a state. */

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

static lode_amount check_amount_option(lua_State *L, int options, const char *key)
{
    lode_amount given = {0, NULL, false};
    if (push_option(L, options, key, LUA_TNUMBER)) {
        given.value = (double)lua_tonumber(L, -1);
        given.is_zero = given.value == 0;
    }
    return given;
}

static int l_agent_change(lua_State *L)
{
    static const char *const keys[] = {"priority", "force", "offset", "fade", NULL};
    const agent_ref *ref = check_agent(L);
    bool has_options = check_options(L, 4, keys);
    lode_change_def def;
    if (has_options) {
        def.priority = check_priority_option(L, 4, 0);
        def.force = check_flag_option(L, 4, "force");
        def.offset = check_amount_option(L, 4, "offset");
        def.fade = check_amount_option(L, 4, "fade");
    }
    def.state = check_id(L, 2, check_alive(L, ref), LODE_STATES);
    def.data = make_data(L, 1, ref->box, 3);
    lode_status status = has_options ? lode_agent_change_with(handle_in(ref), &def)
                                     : lode_agent_change(handle_in(ref), def.state, def.data, 0);
    drop_data(ref->box, def.data);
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

/* agent:send and agent:call: messages. */

/* The argument after the data is a delay, or a table of options. */
static NEVER_INLINE int send_with_data(lua_State *L, const agent_ref *ref, lode_id message)
{
    static const char *const keys[] = {"delay", "scoped", NULL};
    bool is_scoped = false;
    if (lua_istable(L, 4) && check_options(L, 4, keys)) {
        is_scoped = check_flag_option(L, 4, "scoped");
        push_option(L, 4, "delay", LUA_TNUMBER);
        lua_replace(L, 4);
    }
    double delay = check_seconds(L, 4, "a delay", 0);
    lode_data data = make_data(L, 1, ref->box, 3);
    lode_status status = (is_scoped ? lode_agent_send_scoped
                                    : lode_agent_send)(handle_in(ref), message, data, delay);
    drop_data(ref->box, data);
    return check_status(L, ref->box, status);
}

static FLATTEN int l_agent_send(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id message = check_message(L, 2, ref->box);
    if (lua_gettop(L) > 2)
        return send_with_data(L, ref, message);
    return check_status(L, ref->box, lode_agent_send(handle_in(ref), message, 0, 0));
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

void put_send_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"send", l_agent_send}, {"call", l_agent_call}, {NULL, NULL}};
    put_functions(L, methods);
}

/* An agent's parameters and its subset. */

static int l_agent_left(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lode_id id = check_id(L, 2, check_alive(L, ref), LODE_PARAMS);
    lode_param_def param;
    if (!lode_machine_param(check_alive(L, ref)->machine, id, &param) || !param.is_trigger)
        return luaL_error(L, "parameter \"%s\" is not a trigger or a cooldown", lua_tostring(L, 2));
    double left = lode_agent_left(handle_in(ref), id);
    lua_pushnumber(L, (lua_Number)(left == LODE_FOREVER ? HUGE_VAL : left));
    return 1;
}

static int l_agent_random(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    check_alive(L, ref);
    double number = 0;
    check_status(L, ref->box, lode_agent_random(handle_in(ref), &number));
    lua_pushnumber(L, (lua_Number)number);
    return 1;
}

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
                                       {"left", l_agent_left},
                                       {"random", l_agent_random},
                                       {"set_subset", l_agent_set_subset},
                                       {NULL, NULL}};
    put_functions(L, methods);
}

/* The methods that drive one agent, stop it or remove it. */

static int l_agent_tick(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    double dt = check_number(L, 2, "dt");
    session s;
    close_tick_session(&s, lode_agent_tick(handle_in(ref), dt, open_session(&s, L, ref->box)));
    return 0;
}

static int l_agent_settle(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    session s;
    close_session(&s, lode_agent_settle(handle_in(ref), open_session(&s, L, ref->box)));
    return 0;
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

static int l_agent_pause_for(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    double seconds = check_number(L, 2, "the time to pause");
    return check_status(L, ref->box, lode_agent_pause_for(handle_in(ref), seconds));
}

static int l_agent_set_speed(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    double speed = check_number(L, 2, "a speed");
    return check_status(L, ref->box, lode_agent_set_speed(handle_in(ref), speed));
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

void put_tick_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"tick", l_agent_tick},           {"settle", l_agent_settle},
        {"pause", l_agent_pause},         {"resume", l_agent_resume},
        {"pause_for", l_agent_pause_for}, {"set_speed", l_agent_set_speed},
        {"remove", l_agent_remove},       {NULL, NULL}};
    put_functions(L, methods);
}

/* The three ways to wait in `run`. */

static agent_ref *check_waiter(lua_State *L)
{
    agent_ref *ref = check_agent(L);
    check_alive(L, ref);
    lua_settop(L, 3);
    push_by_slot(L, 1, ANCHOR_THREADS, ref->slot);
    if (lua_tothread(L, -1) != L)
        luaL_error(L, "only an agent's own `run` can wait, and not from an inner coroutine");
    lua_pop(L, 1);
    return ref;
}

/* The value at the top says how to resume. */
static int suspend(lua_State *L, const agent_ref *ref, lode_id what, double seconds)
{
    check_status(L, ref->box, lode_agent_wait(handle_in(ref), what, seconds));
    set_by_slot(L, ANCHOR_WAITS, ref->slot);
    return lua_yield(L, 0);
}

static int l_agent_wait(lua_State *L)
{
    const agent_ref *ref = check_waiter(L);
    double seconds = lua_isnil(L, 2) ? 0 : check_seconds(L, 2, "a wait", LODE_FOREVER);
    lua_pushboolean(L, false);
    return suspend(L, ref, LODE_WAIT_TIME, seconds);
}

/* Calls wait_until's function, and pushes its answer. The function may call wait_until again, and
 * LuaJIT would let that overflow the C stack. Counting such calls needs a protected call, which
 * shortens the traceback of an error. So they are counted only where the stack is deep already. */
static void ask_at_once(lua_State *L, const agent_ref *ref)
{
    enum { SHALLOW_LEVELS = 20 };
    lua_Debug level;
    lua_pushvalue(L, 2);
    push_owner_and_agent(L, ref->slot);
    if (!lua_getstack(L, SHALLOW_LEVELS, &level)) {
        lua_call(L, 2, 1);
        return;
    }
    module_state *module = ref->box->module;
    if (module->nested_calls >= MOST_NESTED_CALLS)
        luaL_error(L, TOO_DEEP);
    module->nested_calls++;
    int status = lua_pcall(L, 2, 1, 0);
    module->nested_calls--;
    if (status != 0)
        lua_error(L);
}

static int l_agent_wait_until(lua_State *L)
{
    const agent_ref *ref = check_waiter(L);
    if (!lua_isfunction(L, 2))
        return luaL_error(L, "wait_until needs a function, not %s", luaL_typename(L, 2));
    double timeout = check_seconds(L, 3, "a timeout", LODE_FOREVER);
    ask_at_once(L, ref);
    if (lua_toboolean(L, -1)) {
        lua_pushboolean(L, true);
        return 1;
    }
    lua_pushvalue(L, 2);
    return suspend(L, ref, LODE_WAIT_POLL, timeout);
}

static int l_agent_wait_for(lua_State *L)
{
    const agent_ref *ref = check_waiter(L);
    lode_id message = check_message(L, 2, ref->box);
    double timeout = check_seconds(L, 3, "a timeout", LODE_FOREVER);
    lua_pushboolean(L, true);
    return suspend(L, ref, message, timeout);
}

void put_waiting_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"wait", l_agent_wait},
                                       {"wait_until", l_agent_wait_until},
                                       {"wait_for", l_agent_wait_for},
                                       {NULL, NULL}};
    put_functions(L, methods);
}
