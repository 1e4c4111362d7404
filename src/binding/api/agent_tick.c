/* The methods that drive one agent, stop it or remove it. */
#include "../call/frame.h"
#include "../call/session.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/values.h"
#include "methods.h"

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
