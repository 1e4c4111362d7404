/* world:observe: the engine's events as tables. */
#include "../call/observer_call.h"
#include "../refs/agent_refs.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "../util/arguments.h"
#include "../util/values.h"
#include "machine/machines.h"
#include "methods.h"

enum { EVENT_KINDS = LODE_EVENT_TICKED + 1 };

static const char *const event_words[EVENT_KINDS + 1] = {
    "spawned",    "requested", "ended",   "message", "decided", "moved",
    "oscillated", "restored",  "removed", "ticked",  NULL};

/* An observer is a list of its functions by kind + 1, then a userdata with its world's box. */
static void push_observer(lua_State *L, void *user)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

static void put_cause(lua_State *L, const lode_world *world, const lode_event *event)
{
    const lode_machine *machine = lode_agent_machine(event->agent);
    put_name(L, "cause", cause_word(event->cause));
    if (event->cause < LODE_BY_SPAWN)
        put_number(L, "priority", event->priority);
    if (event->cause == LODE_BY_REQUEST)
        put_name(L, "name", lode_machine_name(machine, LODE_REQUESTS, event->name));
    else if (event->cause == LODE_BY_MESSAGE)
        put_name(L, "name", lode_world_message_name(world, event->name));
    else if (event->cause == LODE_BY_RULE)
        put_rule(L, machine, event->name);
}

static void put_agent_fields(lua_State *L, const lode_world *world, const lode_event *event)
{
    const lode_machine *machine = lode_agent_machine(event->agent);
    put_name(L, "from", lode_machine_name(machine, LODE_STATES, event->from));
    put_name(L, "to", lode_machine_name(machine, LODE_STATES, event->to));
    if (event->to != LODE_NONE)
        put_cause(L, world, event);
    if (event->kind == LODE_EVENT_MESSAGE) {
        put_name(L, "name", lode_world_message_name(world, event->name));
        put_boolean(L, "handled", event->handled);
    }
    if (event->kind == LODE_EVENT_REQUESTED || event->kind == LODE_EVENT_ENDED) {
        put_name(L, "name", lode_machine_name(machine, LODE_REQUESTS, event->name));
        put_number(L, "priority", event->priority);
    }
    if (event->kind == LODE_EVENT_ENDED) {
        push_anchor(L, 1, ANCHOR_ENDINGS + (int)event->ending);
        lua_setfield(L, -2, "how");
    }
}

static lode_answer call_observer(lua_State *L, world_box *box, const void *subject)
{
    const lode_event *event = (const lode_event *)subject;
    push_observer(L, event->user);
    if (!lua_istable(L, -1))
        return LODE_NO; /* a finaliser has just stopped it */
    lua_rawgeti(L, -1, (int)event->kind + 1);
    lua_createtable(L, 0, 8);
    put_name(L, "kind", event_words[event->kind]);
    put_number(L, "tick", (double)lode_world_ticks(box->world));
    if (event->agent.world) {
        /* Scripts do not know an agent of a machine that a C host built. */
        if (!push_known_agent(L, 1, box, event->agent))
            return LODE_NO;
        lua_setfield(L, -2, "agent");
        put_agent_fields(L, box->world, event);
    }
    lua_call(L, 1, 0);
    return LODE_NO;
}

static lode_answer run_observer(const lode_event *event)
{
    const world_box *box = *(const world_box **)event->user;
    return call_as_observer(event->context, box->world, event->agent, call_observer, event);
}

static void set_observer(lua_State *L, void *user, int value)
{
    push_anchor(L, 1, ANCHOR_OBSERVERS);
    lua_pushlightuserdata(L, user);
    lua_pushvalue(L, value);
    lua_rawset(L, -3);
}

static int stop_observing(lua_State *L)
{
    void *user = lua_touserdata(L, lua_upvalueindex(2));
    const world_box *box = *(const world_box **)user;
    lua_settop(L, 0);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushnil(L);
    if (box->world)
        (void)lode_world_observe(box->world, run_observer, user, 0);
    set_observer(L, user, 2);
    return 0;
}

int l_world_observe(lua_State *L)
{
    enum { FUNCTIONS = 2, OBSERVER, USER, STOP };
    world_box *box = check_world(L);
    lua_settop(L, FUNCTIONS);
    if (!check_options(L, FUNCTIONS, event_words))
        return luaL_error(L, "observe needs a table of functions");
    lua_createtable(L, EVENT_KINDS + 1, 0);
    uint32_t kinds = 0;
    for (int kind = 0; kind < EVENT_KINDS; kind++) {
        kinds |= (uint32_t)push_option(L, FUNCTIONS, event_words[kind], LUA_TFUNCTION) << kind;
        lua_rawseti(L, OBSERVER, kind + 1);
    }
    world_box **user = (world_box **)compat_new_bare_userdata(L, sizeof(world_box *));
    *user = box;
    lua_pushvalue(L, USER);
    lua_rawseti(L, OBSERVER, EVENT_KINDS + 1);
    lua_pushvalue(L, 1);
    lua_pushvalue(L, USER);
    lua_pushcclosure(L, stop_observing, 2);

    lode_world *world = check_world(L)->world;
    set_observer(L, (void *)user, OBSERVER);
    if (lode_world_observe(world, run_observer, (void *)user, kinds) != LODE_OK) {
        lua_pushnil(L);
        set_observer(L, (void *)user, lua_gettop(L));
        return raise_status(L, box);
    }
    lua_settop(L, STOP);
    return 1;
}
