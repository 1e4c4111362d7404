/* agent:why() as a table that prints as text. */
#include "../../refs/refs.h"
#include "machines.h"

void put_rule(lua_State *L, const lode_machine *machine, lode_id id)
{
    lode_rule_info info;
    if (!lode_machine_rule(machine, id, &info))
        return;
    put_number(L, "rule", info.number);
    put_name(L, "state", lode_machine_name(machine, LODE_STATES, info.state));
}

static void put_reason_source(lua_State *L, const lode_reason *reason)
{
    put_name(L, "cause", lode_cause_name(reason->cause));
    put_name(L, "name", reason->name);
    if (reason->number > 0)
        put_number(L, reason->cause == LODE_BY_RULE ? "rule" : "item", reason->number);
    put_name(L, "state", reason->state);
    put_name(L, "layer", reason->layer);
}

static void push_reason(lua_State *L, const lode_reason *reason, bool is_past)
{
    lua_createtable(L, 0, 8);
    put_reason_source(L, reason);
    put_name(L, "from", reason->from);
    put_name(L, "to", reason->to);
    put_number(L, "priority", reason->priority);
    put_name(L, "verdict", lode_verdict_name(reason->verdict));
    put_name(L, "by", reason->by);
    put_name(L, "winner", reason->winner);
    put_name(L, "suggestion", reason->suggestion);
    put_name(L, "text", reason->text);
    if (reason->chance > 0)
        put_number(L, "chance", reason->chance);
    if (is_past)
        put_number(L, "tick", (double)reason->tick);
}

static void put_reasons(lua_State *L, const char *key, const lode_reason *reasons, size_t count,
                        bool are_past)
{
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        push_reason(L, &reasons[i], are_past);
        lua_rawseti(L, -2, (int)i + 1);
    }
    lua_setfield(L, -2, key);
}

static void put_unless_forever(lua_State *L, const char *key, double seconds)
{
    if (seconds != LODE_FOREVER)
        put_number(L, key, seconds);
}

static void put_why_windows(lua_State *L, const lode_why *why)
{
    lua_createtable(L, (int)why->window_count, 0);
    for (size_t i = 0; i < why->window_count; i++) {
        const lode_why_window *window = &why->windows[i];
        lua_createtable(L, 0, 6);
        put_name(L, "tag", window->tag);
        put_name(L, "state", window->state);
        put_number(L, "from", window->from);
        put_unless_forever(L, "to", window->to);
        put_boolean(L, "open", window->open);
        put_unless_forever(L, "left", window->left);
        append_to_list(L);
    }
    lua_setfield(L, -2, "windows");
}

static void put_why_cue(lua_State *L, const lode_why_cue *cue)
{
    lua_createtable(L, 0, 3);
    put_name(L, "state", cue->state);
    put_number(L, "seconds", cue->seconds);
    put_number(L, "left", cue->left);
    lua_setfield(L, -2, "next_cue");
}

static void put_why_triggers(lua_State *L, const lode_why *why)
{
    lua_createtable(L, (int)why->trigger_count, 0);
    for (size_t i = 0; i < why->trigger_count; i++) {
        lua_createtable(L, 0, 2);
        put_name(L, "name", why->triggers[i].name);
        put_unless_forever(L, "left", why->triggers[i].left);
        if (why->triggers[i].is_cooldown)
            put_boolean(L, "cooldown", true);
        append_to_list(L);
    }
    lua_setfield(L, -2, "triggers");
}

static void put_why_playback(lua_State *L, const lode_why *why)
{
    if (why->resumed)
        put_boolean(L, "resumed", true);
    if (why->playhead) {
        lua_createtable(L, 0, 2);
        put_number(L, "seconds", why->playhead->seconds);
        put_number(L, "speed", why->playhead->speed);
        lua_setfield(L, -2, "playhead");
    }
    if (why->fade) {
        lua_createtable(L, 0, 3);
        put_name(L, "from", why->fade->from);
        put_number(L, "weight", why->fade->weight);
        put_number(L, "left", why->fade->left);
        lua_setfield(L, -2, "fade");
    }
    put_names_if_any(L, "kept", why->kept, why->kept_count);
    if (why->cut_count == 0)
        return;
    lua_createtable(L, (int)why->cut_count, 0);
    for (size_t i = 0; i < why->cut_count; i++) {
        lua_createtable(L, 0, 3);
        put_name(L, "expression", why->cuts[i].expression);
        put_number(L, "result", why->cuts[i].result);
        put_number(L, "value", why->cuts[i].value);
        append_to_list(L);
    }
    lua_setfield(L, -2, "cut");
}

/* These keys are absent unless the agent has such a thing. */
static void put_optional_parts(lua_State *L, const lode_why *why)
{
    put_name(L, "layer", why->layer);
    put_name(L, "awaits", why->awaits);
    if (why->stopped)
        put_boolean(L, "running", false);
    if (why->run_failed)
        put_boolean(L, "run_failed", true);
    if (why->speed != 1)
        put_number(L, "speed", why->speed);
    if (why->pause_left > 0)
        put_number(L, "pause_left", why->pause_left);
    if (why->pause_due > 0)
        put_number(L, "pause_due", why->pause_due);
    if (why->window_count > 0)
        put_why_windows(L, why);
    if (why->next_cue)
        put_why_cue(L, why->next_cue);
    if (why->trigger_count > 0)
        put_why_triggers(L, why);
    put_why_playback(L, why);
}

static int print_why(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_getfield(L, 1, "text");
    return 1;
}

/* Without its layers. */
static void push_why(lua_State *L, const lode_why *why)
{
    lua_createtable(L, 0, 16);
    put_name(L, "machine", why->machine);
    put_number(L, "id", why->number);
    put_name(L, "state", why->state);
    put_name(L, "subset", why->subset);
    put_number(L, "time", why->time);
    put_boolean(L, "finished", why->finished);
    put_boolean(L, "paused", why->paused);
    put_name(L, "waiting", why->waiting);
    put_name(L, "text", why->text);
    if (!why->stopped) {
        put_unless_forever(L, "length", why->length);
        push_reason(L, &why->last_move, true);
        lua_setfield(L, -2, "last_move");
    }
    put_reasons(L, "candidates", why->candidates, why->candidate_count, false);
    put_reasons(L, "lost", why->lost, why->lost_count, true);
    put_reasons(L, "messages", why->messages, why->message_count, false);
    put_optional_parts(L, why);

    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, print_why);
    lua_setfield(L, -2, "__tostring");
    lua_setmetatable(L, -2);
}

static void put_why_layers(lua_State *L, const lode_why *why)
{
    lua_createtable(L, (int)why->layer_count, 0);
    for (size_t i = 0; i < why->layer_count; i++) {
        push_why(L, &why->layers[i]);
        append_to_list(L);
    }
    lua_setfield(L, -2, "layers");
}

static int l_agent_why(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    held *result = push_held(L, lode_free);
    check_alive(L, ref);
    const lode_why *why = NULL;
    if (lode_agent_why(handle_in(ref), &why) != LODE_OK)
        return raise_status(L, ref->box);
    result->thing = why;
    push_why(L, why);
    if (why->layer_count > 0)
        put_why_layers(L, why);
    release_held(result);
    return 1;
}

void put_why_methods(lua_State *L)
{
    static const luaL_Reg methods[] = {{"why", l_agent_why}, {NULL, NULL}};
    put_functions(L, methods);
}
