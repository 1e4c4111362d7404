/* agent:why() as a table that prints as text. */
#include "../../refs/agent_refs.h"
#include "../../refs/script_machine.h"
#include "../../refs/status.h"
#include "../../refs/world_box.h"
#include "../../util/held.h"
#include "../../util/values.h"
#include "machines.h"

const char *cause_word(lode_cause cause)
{
    static const char *const words[] = {"request", "change", "rule",    "transit",
                                        "message", "spawn",  "restore", "reload"};
    return words[cause];
}

void put_rule(lua_State *L, const lode_machine *machine, lode_id id)
{
    lode_rule_info info;
    if (!lode_machine_rule(machine, id, &info))
        return;
    put_number(L, "rule", info.number);
    put_name(L, "state", lode_machine_name(machine, LODE_STATES, info.state));
}

static void push_reason(lua_State *L, const lode_machine *machine, const lode_reason *reason,
                        bool is_past)
{
    static const char *const verdicts[] = {"moves",   "outranked", "reached",  "waits",
                                           "blocked", "held",      "no_route", "inadmissible",
                                           "false",   "unasked",   "off",      "unhandled"};
    lua_createtable(L, 0, 8);
    put_name(L, "cause", cause_word(reason->cause));
    put_name(L, "name", reason->name);
    put_rule(L, machine, reason->rule);
    put_name(L, "from", reason->from);
    put_name(L, "to", reason->to);
    put_number(L, "priority", reason->priority);
    put_name(L, "verdict", verdicts[reason->verdict]);
    put_name(L, "by", reason->by);
    put_name(L, "text", reason->text);
    if (is_past)
        put_number(L, "tick", (double)reason->tick);
}

static void push_reasons(lua_State *L, const lode_machine *machine, const lode_reason *reasons,
                         size_t count, bool are_past)
{
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        push_reason(L, machine, &reasons[i], are_past);
        lua_rawseti(L, -2, (int)i + 1);
    }
}

static int print_why(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_getfield(L, 1, "text");
    return 1;
}

static void push_why(lua_State *L, const lode_machine *machine, const lode_why *why)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, 0, 16);
    put_name(L, "machine", why->machine);
    put_number(L, "id", why->number);
    put_name(L, "state", why->state);
    put_name(L, "subset", why->subset);
    put_number(L, "time", why->time);
    if (why->length != LODE_FOREVER)
        put_number(L, "length", why->length);
    put_boolean(L, "finished", why->finished);
    put_boolean(L, "paused", why->paused);
    put_name(L, "waiting", why->waiting);
    put_name(L, "text", why->text);
    push_reason(L, machine, &why->last_move, true);
    lua_setfield(L, -2, "last_move");
    push_reasons(L, machine, why->candidates, why->candidate_count, false);
    lua_setfield(L, -2, "candidates");
    push_reasons(L, machine, why->lost, why->lost_count, true);
    lua_setfield(L, -2, "lost");
    push_reasons(L, machine, why->messages, why->message_count, false);
    lua_setfield(L, -2, "messages");

    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, print_why);
    lua_setfield(L, -2, "__tostring");
    lua_setmetatable(L, -2);
}

static int l_agent_why(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    held *result = push_held(L, lode_free);
    held *hold = hold_machine_of(L, ref);
    const lode_why *why = NULL;
    if (lode_agent_why(handle_in(ref), &why) != LODE_OK)
        return raise_status(L, ref->box);
    result->thing = why;
    push_why(L, ((const script_machine *)hold->thing)->machine, why);
    release_held(result);
    release_held(hold);
    return 1;
}

void put_why_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"why", l_agent_why}, {NULL, NULL}};
    put_functions(L, methods);
}
