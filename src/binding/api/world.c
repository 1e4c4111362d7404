/* world:tick, broadcast, and the methods that read a world. */
#include "../call/frame.h"
#include "../call/protected_tick.h"
#include "../call/session.h"
#include "../refs/agent_refs.h"
#include "../refs/data_refs.h"
#include "../refs/names.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/values.h"
#include "methods.h"

int l_world_tick(lua_State *L)
{
    world_box *box = check_world(L);
    double dt = check_number(L, 2, "dt");
    if (!box->session)
        recall_lent_data(box);
    session s;
    close_session(&s, tick_protected(&s, dt, open_session(&s, L, box)));
    return 0;
}

static int l_world_time(lua_State *L)
{
    lua_pushnumber(L, (lua_Number)lode_world_time(check_world(L)->world));
    return 1;
}

static int l_world_moment(lua_State *L)
{
    lua_pushnumber(L, (lua_Number)lode_world_moment(check_world(L)->world));
    return 1;
}

static int l_world_ticks(lua_State *L)
{
    compat_push_number(L, (double)lode_world_ticks(check_world(L)->world));
    return 1;
}

const lode_agent *list_handles(lua_State *L, size_t *count)
{
    size_t room = lode_world_agents(check_world(L)->world, NULL, 0);
    lode_agent *handles = (lode_agent *)compat_new_bare_userdata(L, (room + 1) * sizeof *handles);
    *count = lode_world_agents(check_world(L)->world, handles, room);
    *count = *count < room ? *count : room;
    return handles;
}

static int l_world_agents(lua_State *L)
{
    world_box *box = check_world(L);
    size_t count;
    const lode_agent *handles = list_handles(L, &count);
    lua_createtable(L, (int)count, 0);
    int listed = 0;
    for (size_t i = 0; i < count; i++)
        if (push_known_agent(L, 1, box, handles[i]))
            lua_rawseti(L, -2, ++listed);
    return 1;
}

static int l_world_broadcast(lua_State *L)
{
    world_box *box = check_world(L);
    lode_id message = check_message(L, 2, box);
    double delay = check_seconds(L, 4, "a delay", 0);
    lode_data data = make_data(L, 1, check_world(L), 3);
    lode_status status = lode_world_broadcast(box->world, message, data, delay);
    drop_data(box, data);
    return check_status(L, box, status);
}

void put_world_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {
        {"spawn", l_world_spawn},         {"tick", l_world_tick},       {"time", l_world_time},
        {"moment", l_world_moment},       {"ticks", l_world_ticks},     {"agents", l_world_agents},
        {"broadcast", l_world_broadcast}, {"observe", l_world_observe}, {NULL, NULL}};
    put_functions(L, methods);
}
