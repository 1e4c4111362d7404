/* The three ways to wait in `run`. */
#include "../call/coroutines.h"
#include "../refs/agent_refs.h"
#include "../refs/names.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/module_state.h"
#include "../util/values.h"
#include "methods.h"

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
