/* The engine's events as tables. */
#include "world_events.h"
#include "../refs/agent_refs.h"
#include "../refs/world_box.h"
#include "../util/values.h"
#include "machine/machines.h"

static const char *name_in(lode_agent holder, lode_space space, lode_id id)
{
    return lode_machine_name(lode_agent_machine(holder), space, id);
}

/* The handle whose machine the event's ids belong to. */
static lode_agent holder_of(const lode_event *event)
{
    return event->layer.world ? event->layer : event->agent;
}

static void put_message_name(lua_State *L, const lode_event *event)
{
    put_name(L, "name", lode_world_message_name(event->agent.world, event->name));
}

static void put_move(lua_State *L, const lode_event *event)
{
    put_name(L, "from", name_in(holder_of(event), LODE_STATES, event->from));
    put_name(L, "to", name_in(holder_of(event), LODE_STATES, event->to));
    if (event->to == LODE_NONE)
        return;
    put_name(L, "cause", lode_cause_name(event->cause));
    if (event->cause < LODE_BY_SPAWN)
        put_number(L, "priority", event->priority);
    if (event->cause == LODE_BY_REQUEST)
        put_name(L, "name", name_in(holder_of(event), LODE_REQUESTS, event->name));
    else if (event->cause == LODE_BY_MESSAGE)
        put_message_name(L, event);
    else if (event->cause == LODE_BY_RULE)
        put_rule(L, lode_agent_machine(holder_of(event)), event->name);
}

static void put_request(lua_State *L, const lode_event *event)
{
    put_name(L, "name", name_in(holder_of(event), LODE_REQUESTS, event->name));
    put_number(L, "priority", event->priority);
    if (event->kind == LODE_EVENT_ENDED)
        put_name(L, "how", lode_ending_name(event->ending));
}

static void put_message(lua_State *L, const lode_event *event, bool is_numbered)
{
    put_message_name(L, event);
    if (is_numbered)
        put_number(L, "number", event->number);
    if (event->kind == LODE_EVENT_MESSAGE)
        put_boolean(L, "handled", event->handled);
    if (event->kind == LODE_EVENT_SENT)
        put_number(L, "delay", event->value);
    if (event->kind == LODE_EVENT_SENT && event->sender > 0)
        put_number(L, "sender", event->sender);
}

static void put_param(lua_State *L, const lode_event *event)
{
    lode_param_def param;
    if (!lode_machine_param(lode_agent_machine(event->agent), event->name, &param))
        return;
    put_name(L, "name", param.name);
    if (param.is_boolean)
        put_boolean(L, "value", event->value != 0);
    else
        put_number(L, "value", event->value);
}

static void put_agent_fields(lua_State *L, const lode_event *event, bool is_numbered)
{
    put_name(L, "layer", lode_agent_layer_name(event->layer));
    switch (event->kind) {
    case LODE_EVENT_REQUESTED:
    case LODE_EVENT_ENDED:
        put_request(L, event);
        break;
    case LODE_EVENT_MESSAGE:
    case LODE_EVENT_SENT:
    case LODE_EVENT_DROPPED:
        put_message(L, event, is_numbered);
        break;
    case LODE_EVENT_BACKLOG:
        put_message_name(L, event);
        put_number(L, "count", event->number);
        break;
    case LODE_EVENT_CUE:
        put_name(L, "state", name_in(holder_of(event), LODE_STATES, event->from));
        put_number(L, "cue", event->name + 1);
        put_number(L, "seconds", event->value);
        break;
    case LODE_EVENT_PARAM:
        put_param(L, event);
        break;
    case LODE_EVENT_CLOCK_CHANGED:
        put_number(L, "speed", lode_agent_speed(event->agent));
        put_boolean(L, "paused", lode_agent_paused(event->agent));
        break;
    default:
        put_move(L, event);
    }
}

void push_bare_event(lua_State *L, const world_box *box, const char *kind)
{
    double tick = (double)lode_world_ticks(box->world);
    lua_createtable(L, 0, 8);
    put_name(L, "kind", kind);
    put_number(L, "tick", tick);
}

bool push_event(lua_State *L, world_box *box, const lode_event *event, bool is_numbered)
{
    push_bare_event(L, box, lode_event_name(event->kind));
    if (!event->agent.world)
        return true;
    if (!push_known_agent(L, 1, box, event->agent))
        return false;
    lua_setfield(L, -2, "agent");
    put_agent_fields(L, event, is_numbered);
    return true;
}
