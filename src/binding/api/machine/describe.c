/* A machine's findings and its graph as plain tables, for `check` and `describe`. */
#include "../../../lodestate_lua.h"
#include "../../refs/refs.h"
#include "machines.h"

#include <math.h>

/* ---- Findings and places ---- */

void append_to_list(lua_State *L)
{
    lua_rawseti(L, -2, (int)compat_length(L, -2) + 1);
}

/* A place in a Lua definition has only a key, which `locate` turns into a file and a line. */
void put_place(lua_State *L, const lode_place *place, int notes)
{
    if (place->key != 0) {
        lua_getfield(L, notes, "locate");
        lua_pushinteger(L, (lua_Integer)place->key);
        lua_call(L, 1, 2);
        lua_setfield(L, -3, "line");
        lua_setfield(L, -2, "file");
        return;
    }
    put_name(L, "file", place->file);
    if (place->line > 0)
        put_number(L, "line", place->line);
}

static bool is_silenced(lua_State *L, const lode_diagnostic *finding, int notes)
{
    int top = lua_gettop(L);
    lua_getfield(L, notes, "allow");
    lua_getfield(L, top + 1, finding->code);
    lua_pushfstring(L, "%s:", finding->code);
    push_name(L, finding->subject ? finding->subject : "");
    lua_concat(L, 2);
    lua_gettable(L, top + 1);
    bool silenced = lua_toboolean(L, -1) || lua_toboolean(L, -2);
    lua_settop(L, top);
    return silenced;
}

void push_layer_machine(lua_State *L, int notes, const lode_machine *machine)
{
    lua_getfield(L, notes, "layers");
    int list = lua_gettop(L);
    lua_pushnil(L);
    for (int i = 1; lua_istable(L, list) && lode_lua_machine(L, -1) != machine; i++) {
        lua_pop(L, 1);
        lua_rawgeti(L, list, i);
        if (lua_isnil(L, -1))
            break;
    }
    if (lua_isnil(L, -1))
        luaL_error(L, "the machine has been collected");
    lua_replace(L, list);
}

/* `own_notes` are those of the machine that the finding is about. */
static void push_finding(lua_State *L, const lode_diagnostic *finding, int own_notes)
{
    lua_newtable(L);
    put_name(L, "level", finding->is_error ? "error" : "warning");
    put_name(L, "code", finding->code);
    put_name(L, "subject", finding->subject);
    put_name(L, "message", finding->message);
    put_place(L, &finding->place, own_notes);
    if (finding->place.column > 0)
        put_number(L, "column", finding->place.column);
    if (finding->place.via && *finding->place.via)
        put_name(L, "via", finding->place.via);
}

void push_findings(lua_State *L, lode_report report, int notes)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    int list = lua_gettop(L), count = 0;
    for (size_t i = 0; i < report.count; i++) {
        const lode_diagnostic *finding = &report.items[i];
        int own_notes = notes;
        if (finding->machine) {
            push_layer_machine(L, notes, finding->machine);
            compat_push_user_table(L, -1);
            own_notes = lua_gettop(L);
        }
        if (finding->is_error ||
            (!is_silenced(L, finding, notes) && !is_silenced(L, finding, own_notes))) {
            push_finding(L, finding, own_notes);
            lua_rawseti(L, list, ++count);
        }
        lua_settop(L, list);
    }
}

/* ---- The graph ---- */

typedef struct describer {
    lua_State *L;
    const lode_machine *machine;
    int notes;
} describer;

static const char *described_name(const describer *d, lode_space space, lode_id id)
{
    return id == LODE_NONE ? NULL : lode_machine_name(d->machine, space, id);
}

static void put_id(const describer *d, const char *key, lode_space space, lode_id id)
{
    put_name(d->L, key, described_name(d, space, id));
}

static void append_id(const describer *d, lode_space space, lode_id id)
{
    const char *name = described_name(d, space, id);
    if (name) {
        push_name(d->L, name);
        append_to_list(d->L);
    }
}

static void put_ids(const describer *d, const char *key, lode_space space, const lode_id *ids,
                    size_t count)
{
    lua_newtable(d->L);
    for (size_t i = 0; i < count; i++)
        append_id(d, space, ids[i]);
    lua_setfield(d->L, -2, key);
}

static void put_when(lua_State *L, const char *source, bool is_function)
{
    if (is_function)
        put_boolean(L, "when", true);
    else
        put_name(L, "when", source);
}

static void put_time(lua_State *L, const char *key, double seconds, const char *source)
{
    if (source)
        put_name(L, key, source);
    else
        put_number(L, key, seconds);
}

static void put_amount(lua_State *L, const char *key, lode_amount given)
{
    if (given.expression || given.value != 0 || given.is_zero)
        put_time(L, key, given.value, given.expression);
}

static void put_if_true(lua_State *L, const char *key, bool value)
{
    if (value)
        put_boolean(L, key, true);
}

/* The machine's own tags come first, and then the dotted ones. */
static void put_unless(const describer *d, const lode_id *tags, size_t tag_count,
                       const lode_id *dotted, size_t dotted_count)
{
    put_ids(d, "unless", LODE_TAGS, tags, tag_count);
    lua_getfield(d->L, -1, "unless");
    for (size_t i = 0; i < dotted_count; i++) {
        push_name(d->L, lode_machine_dotted(d->machine, dotted[i]));
        append_to_list(d->L);
    }
    lua_pop(d->L, 1);
}

static void push_on_item(const describer *d, const lode_on_item_info *item)
{
    lua_State *L = d->L;
    if (!item->is_table) {
        if (item->to == LODE_NONE)
            lua_pushboolean(L, true);
        else
            push_name(L, described_name(d, LODE_STATES, item->to));
        return;
    }
    lua_newtable(L);
    put_id(d, "to", LODE_STATES, item->to);
    put_when(L, item->when, item->when_is_fn);
    put_unless(d, item->unless, item->unless_count, item->unless_dotted, item->unless_dotted_count);
    put_number(L, "priority", item->priority);
    put_boolean(L, "force", item->force);
    put_amount(L, "offset", item->offset);
    put_amount(L, "fade", item->fade);
    put_if_true(L, "action", item->has_action);
    put_place(L, &item->place, d->notes);
}

/* `rules` starts empty: file_rules fills it. */
static void put_reactions(const describer *d, lode_id state_id)
{
    lua_State *L = d->L;
    lode_on_info on;
    lode_on_item_info item;
    lua_newtable(L);
    for (size_t i = 0; lode_machine_on(d->machine, state_id, i, &on); i++) {
        push_name(L, on.message);
        if (on.item_count > 0)
            lua_newtable(L);
        for (size_t j = 0; lode_machine_on_item(d->machine, state_id, i, j, &item); j++) {
            push_on_item(d, &item);
            if (on.item_count > 0)
                append_to_list(L);
        }
        lua_rawset(L, -3);
    }
    lua_setfield(L, -2, "on");
    lua_newtable(L);
    lua_setfield(L, -2, "rules");
}

static void put_edges(const describer *d, lode_id state_id)
{
    lode_edge_info info;
    lua_newtable(d->L);
    for (size_t i = 0; lode_machine_edge(d->machine, state_id, i, &info); i++) {
        lua_createtable(d->L, 0, 3);
        put_id(d, "to", LODE_STATES, info.to);
        put_name(d->L, "kind", lode_edge_kind_name(info.kind));
        if (info.kind == LODE_EDGE_FROM_TAGGED)
            put_id(d, "tag", LODE_TAGS, info.tag);
        append_to_list(d->L);
    }
    lua_setfield(d->L, -2, "edges");
}

void put_names_if_any(lua_State *L, const char *key, const char *const *names, size_t count)
{
    if (count == 0)
        return;
    lua_newtable(L);
    for (size_t i = 0; i < count; i++) {
        push_name(L, names[i]);
        append_to_list(L);
    }
    lua_setfield(L, -2, key);
}

/* Sets the list or map at the top as a field of the table below it, unless it is empty. */
static void put_unless_empty(lua_State *L, const char *key)
{
    lua_pushnil(L);
    if (lua_next(L, -2)) {
        lua_pop(L, 2);
        lua_setfield(L, -2, key);
    } else {
        lua_pop(L, 1);
    }
}

static void put_timeline(const describer *d, lode_id id)
{
    lode_cue_info cue;
    lua_newtable(d->L);
    for (size_t i = 0; lode_machine_cue(d->machine, id, i, &cue); i++) {
        lua_newtable(d->L);
        put_time(d->L, "seconds", cue.seconds, cue.seconds_expression);
        put_place(d->L, &cue.place, d->notes);
        append_to_list(d->L);
    }
    put_unless_empty(d->L, "timeline");
}

static void put_windows(const describer *d, lode_id id)
{
    lode_window_info window;
    lua_newtable(d->L);
    for (size_t i = 0; lode_machine_window(d->machine, id, i, &window); i++) {
        lua_newtable(d->L);
        put_id(d, "tag", LODE_TAGS, window.tag);
        put_time(d->L, "from", window.from, window.from_expression);
        if (window.to != LODE_FOREVER)
            put_time(d->L, "to", window.to, window.to_expression);
        put_place(d->L, &window.place, d->notes);
        append_to_list(d->L);
    }
    put_unless_empty(d->L, "windows");
}

static void put_layers(const describer *d, const lode_id *layers, size_t count)
{
    lode_layer_info layer;
    lua_newtable(d->L);
    for (size_t i = 0; i < count && lode_machine_layer(d->machine, layers[i], &layer); i++) {
        lua_newtable(d->L);
        put_name(d->L, "name", layer.name);
        push_layer_machine(d->L, d->notes, layer.machine);
        lua_setfield(d->L, -2, "machine");
        append_to_list(d->L);
    }
    put_unless_empty(d->L, "layers");
}

static void push_state_description(const describer *d, lode_id id)
{
    lua_State *L = d->L;
    lode_state_info info;
    lode_machine_state(d->machine, id, &info);
    lua_newtable(L);
    put_id(d, "name", LODE_STATES, id);
    put_number(L, "index", id + 1);
    put_id(d, "parent", LODE_STATES, info.parent);
    put_id(d, "start", LODE_STATES, info.start);
    put_id(d, "transit", LODE_STATES, info.transit);
    put_boolean(L, "history", info.history);
    put_time(L, "seconds", info.seconds, info.seconds_expression);
    put_amount(L, "speed", info.speed);
    put_amount(L, "fade", info.fade);
    put_if_true(L, "loop", info.loop);
    put_if_true(L, "resume", info.resume);
    put_names_if_any(L, "defer", info.defer, info.defer_count);
    put_name(L, "step", info.step == LODE_NO_STEP ? NULL : step_words[info.step]);
    put_when(L, info.when, info.when_is_fn);
    put_ids(d, "tags", LODE_TAGS, info.tags, info.tag_count);
    put_ids(d, "condition", LODE_REQUESTS, info.conditions, info.condition_count);
    put_names_if_any(L, "split", info.split, info.split_count);
    put_if_true(L, "final", info.final);
    if (info.restartable)
        put_boolean(L, "restartable", true);
    if (info.priority != 0)
        put_number(L, "priority", info.priority);
    if (info.meta != 0) {
        lua_rawgeti(L, d->notes, (int)info.meta);
        lua_setfield(L, -2, "meta");
    }
    put_timeline(d, id);
    put_windows(d, id);
    put_layers(d, info.layers, info.layer_count);
    put_edges(d, id);
    put_reactions(d, id);
    put_place(L, &info.place, d->notes);
}

static void push_request_description(const describer *d, lode_id id)
{
    lua_State *L = d->L;
    lode_request_info info;
    lode_machine_request(d->machine, id, &info);
    lua_newtable(L);
    put_name(L, "kind", lode_kind_name(info.kind));
    put_number(L, "priority", info.priority);
    put_boolean(L, "interrupt", info.interrupt);
    put_boolean(L, "resume", info.resume);
    put_number(L, "timeout", info.timeout);
    put_number(L, "duration", info.kind == LODE_JOB ? info.duration : 0);
    put_id(d, "exit", LODE_REQUESTS, info.exit);
    lua_newtable(L);
    for (size_t i = 0; i < info.twin_count; i++) {
        push_name(L, described_name(d, LODE_STATES, info.twins[2 * i]));
        push_name(L, described_name(d, LODE_STATES, info.twins[2 * i + 1]));
        lua_rawset(L, -3);
    }
    lua_setfield(L, -2, "twins");
    put_place(L, &info.place, d->notes);
}

static void push_param_default(const describer *d, lode_id id)
{
    lode_param_def info;
    lode_machine_param(d->machine, id, &info);
    if (info.is_private)
        lua_pushnil(d->L);
    else if (info.is_boolean)
        lua_pushboolean(d->L, info.value != 0);
    else
        compat_push_number(d->L, info.value);
}

static void push_subset_description(const describer *d, lode_id id)
{
    lode_id count = lode_machine_count(d->machine, LODE_STATES);
    lua_newtable(d->L);
    lua_newtable(d->L);
    for (lode_id state_id = 0; state_id < count; state_id++)
        if (lode_machine_allows(d->machine, id, state_id))
            append_id(d, LODE_STATES, state_id);
    lua_setfield(d->L, -2, "states");
}

static void put_by_name(const describer *d, const char *key, lode_space space,
                        void (*push_one)(const describer *, lode_id))
{
    lua_newtable(d->L);
    for (lode_id id = 0; id < lode_machine_count(d->machine, space); id++) {
        push_name(d->L, described_name(d, space, id));
        push_one(d, id);
        lua_rawset(d->L, -3);
    }
    lua_setfield(d->L, -2, key);
}

static void push_rule_description(const describer *d, const lode_rule_info *info)
{
    lua_State *L = d->L;
    lua_newtable(L);
    put_id(d, "to", LODE_STATES, info->to);
    put_when(L, info->when, info->when_is_fn);
    put_number(L, "priority", info->priority);
    put_time(L, "after", info->after, info->after_expression);
    put_time(L, "steady", info->steady, info->steady_expression);
    put_amount(L, "at", info->at);
    put_amount(L, "weight", info->weight);
    put_amount(L, "offset", info->offset);
    put_amount(L, "fade", info->fade);
    put_if_true(L, "action", info->has_action);
    put_boolean(L, "finished", info->finished);
    put_boolean(L, "restart", info->restart);
    put_unless(d, info->unless, info->unless_count, info->unless_dotted, info->unless_dotted_count);
    put_place(L, &info->place, d->notes);
}

/* Adds each rule to its own list in the description at the top. */
static void file_rules(const describer *d)
{
    lua_State *L = d->L;
    int top = lua_gettop(L);
    lode_rule_info info;
    for (lode_id id = 0; lode_machine_rule(d->machine, id, &info); id++) {
        if (info.state != LODE_NONE) {
            lua_getfield(L, top, "states");
            push_name(L, described_name(d, LODE_STATES, info.state));
            lua_rawget(L, -2);
        }
        lua_getfield(L, -1, "rules");
        push_rule_description(d, &info);
        append_to_list(L);
        lua_settop(L, top);
    }
}

static void put_known_tags(const describer *d)
{
    lode_tag_info tag;
    lua_newtable(d->L);
    for (lode_id id = 0; lode_machine_tag(d->machine, id, &tag); id++)
        if (tag.is_known)
            append_id(d, LODE_TAGS, id);
    put_unless_empty(d->L, "known_tags");
}

static void put_triggers(const describer *d, bool are_cooldowns)
{
    lode_param_def param;
    lua_newtable(d->L);
    for (lode_id id = 0; lode_machine_param(d->machine, id, &param); id++) {
        if (!param.is_trigger || param.is_cooldown != are_cooldowns)
            continue;
        push_name(d->L, param.name);
        if (param.seconds_expression)
            push_name(d->L, param.seconds_expression);
        else
            compat_push_number(d->L, param.seconds == LODE_FOREVER ? HUGE_VAL : param.seconds);
        lua_rawset(d->L, -3);
    }
    put_unless_empty(d->L, are_cooldowns ? "cooldowns" : "triggers");
}

static void put_renamed(const describer *d)
{
    lua_State *L = d->L;
    lode_renamed_def def;
    lua_newtable(L);
    for (int kind = 0; renamed_keys[kind]; kind++) {
        lua_newtable(L);
        for (size_t i = 0; lode_machine_rename(d->machine, (lode_renamed_kind)kind, i, &def); i++) {
            push_name(L, def.old_name);
            if (kind == LODE_RENAMED_MACHINE) {
                append_to_list(L);
            } else {
                push_name(L, def.new_name);
                lua_rawset(L, -3);
            }
        }
        put_unless_empty(L, renamed_keys[kind]);
    }
    put_unless_empty(L, "renamed");
}

int describe_machine(lua_State *L)
{
    held *hold = push_machine_hold(L, 1);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    compat_push_user_table(L, 1);
    describer d = {L, ((const script_machine *)hold->thing)->machine, lua_gettop(L)};
    lode_machine_info info = lode_machine_about(d.machine);

    lua_newtable(L);
    put_name(L, "name", info.name);
    put_id(&d, "start", LODE_STATES, info.start);
    put_number(L, "edge_count", (double)info.edge_count);
    put_place(L, &info.place, d.notes);
    lua_newtable(L);
    for (lode_id tag = 0; tag < lode_machine_count(d.machine, LODE_TAGS); tag++)
        append_id(&d, LODE_TAGS, tag);
    lua_setfield(L, -2, "tags");
    put_by_name(&d, "states", LODE_STATES, push_state_description);
    put_by_name(&d, "requests", LODE_REQUESTS, push_request_description);
    put_by_name(&d, "params", LODE_PARAMS, push_param_default);
    put_by_name(&d, "subsets", LODE_SUBSETS, push_subset_description);
    put_name(L, "timing", info.timing == LODE_TIMING_EXACT ? "exact" : NULL);
    put_name(L, "spawn_error", info.spawn_error);
    put_known_tags(&d);
    put_triggers(&d, false);
    put_triggers(&d, true);
    put_amount(L, "speed", info.speed);
    put_layers(&d, info.layers, info.layer_count);
    put_renamed(&d);
    put_reactions(&d, LODE_NONE);
    file_rules(&d);
    release_held(hold);
    return 1;
}
