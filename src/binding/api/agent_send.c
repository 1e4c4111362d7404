/* agent:send and agent:call: messages. */
#include "../call/frame.h"
#include "../call/session.h"
#include "../refs/data_refs.h"
#include "../refs/names.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/values.h"
#include "methods.h"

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
