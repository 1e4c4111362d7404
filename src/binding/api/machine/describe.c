/* A machine's graph and findings as plain tables. */
#include "../../refs/script_machine.h"
#include "../../util/held.h"
#include "../../util/values.h"
#include "machines.h"

typedef struct describer {
    lua_State *L;
    const lode_machine *machine;
    int notes;
} describer;

static void append_to_list(lua_State *L)
{
    lua_rawseti(L, -2, (int)compat_length(L, -2) + 1);
}

/* A place in a Lua definition has only a key, which `locate` turns into a file and a line. */
static void put_place(lua_State *L, const lode_place *place, int notes)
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

/* ---- Findings ---- */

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

void push_findings(lua_State *L, lode_report report, int notes)
{
    lua_newtable(L);
    for (size_t i = 0; i < report.count; i++) {
        const lode_diagnostic *finding = &report.items[i];
        if (!finding->is_error && is_silenced(L, finding, notes))
            continue;
        lua_newtable(L);
        put_name(L, "level", finding->is_error ? "error" : "warning");
        put_name(L, "code", finding->code);
        put_name(L, "subject", finding->subject);
        put_name(L, "message", finding->message);
        put_place(L, &finding->place, notes);
        if (finding->place.column > 0)
            put_number(L, "column", finding->place.column);
        if (finding->place.via && *finding->place.via)
            put_name(L, "via", finding->place.via);
        append_to_list(L);
    }
}

/* ---- The graph ---- */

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

/* `rules` starts empty: file_rules fills it. */
static void put_reactions(const describer *d, lode_id state_id)
{
    lua_State *L = d->L;
    lode_on_info on;
    lua_newtable(L);
    for (size_t i = 0; lode_machine_on(d->machine, state_id, i, &on); i++) {
        push_name(L, on.message);
        if (on.to == LODE_NONE)
            lua_pushboolean(L, true);
        else
            push_name(L, described_name(d, LODE_STATES, on.to));
        lua_rawset(L, -3);
    }
    lua_setfield(L, -2, "on");
    lua_newtable(L);
    lua_setfield(L, -2, "rules");
}

static void put_edges(const describer *d, lode_id state_id)
{
    static const char *const kinds[] = {"to", "transit", "from", "from_tagged"};
    lode_edge_info info;
    lua_newtable(d->L);
    for (size_t i = 0; lode_machine_edge(d->machine, state_id, i, &info); i++) {
        lua_createtable(d->L, 0, 3);
        put_id(d, "to", LODE_STATES, info.to);
        put_name(d->L, "kind", kinds[info.kind]);
        if (info.kind == LODE_EDGE_FROM_TAGGED)
            put_id(d, "tag", LODE_TAGS, info.tag);
        append_to_list(d->L);
    }
    lua_setfield(d->L, -2, "edges");
}

static void put_split(lua_State *L, const lode_state_info *info)
{
    if (info->split_count == 0)
        return;
    lua_newtable(L);
    for (size_t i = 0; i < info->split_count; i++) {
        push_name(L, info->split[i]);
        append_to_list(L);
    }
    lua_setfield(L, -2, "split");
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
    put_number(L, "seconds", info.seconds);
    put_when(L, info.when, info.when_is_fn);
    put_ids(d, "tags", LODE_TAGS, info.tags, info.tag_count);
    put_ids(d, "condition", LODE_REQUESTS, info.conditions, info.condition_count);
    put_split(L, &info);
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
    put_name(L, "kind", request_kinds[info.kind]);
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
    if (info.is_boolean)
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
    put_number(L, "after", info->after);
    put_number(L, "steady", info->steady);
    put_boolean(L, "finished", info->finished);
    put_boolean(L, "restart", info->restart);
    put_ids(d, "unless", LODE_TAGS, info->unless, info->unless_count);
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
    put_reactions(&d, LODE_NONE);
    file_rules(&d);
    release_held(hold);
    return 1;
}
