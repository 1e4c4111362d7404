/* Turns each entry of a plan into a call of the builder. */
#include "machines.h"
#include "planner.h"

static void plan_machine(planner *p)
{
    lode_machine_def def;
    memset(&def, 0, sizeof def);
    def.name = entry_name(p->L, "name");
    def.start = entry_name(p->L, "start");
    def.update = entry_handler(p, "update");
    def.moved = entry_handler(p, "moved");
    def.ended = entry_handler(p, "ended");
    def.user = p->shared;
    def.timing = entry_flag(p->L, "is_exact", false) ? LODE_TIMING_EXACT : LODE_TIMING_TICK;
    def.known_tags = entry_names(p->L, "known_tags");
    lode_define_machine(p->builder, &def);
}

static void plan_state(planner *p)
{
    lua_State *L = p->L;
    lode_state_def def;
    memset(&def, 0, sizeof def);
    def.name = entry_name(L, "name");
    def.parent = entry_name(L, "parent");
    def.start = entry_name(L, "start");
    def.history = entry_flag(L, "history", false);
    def.tags = entry_names(L, "tags");
    def.to = entry_names(L, "to");
    def.from = entry_names(L, "from");
    def.from_tagged = entry_names(L, "from_tagged");
    def.condition = entry_names(L, "condition");
    def.split = entry_names(L, "split");
    def.transit = entry_name(L, "transit");
    def.seconds = entry_number(L, "seconds", 0);
    def.when = entry_name(L, "when");
    def.when_fn = entry_handler(p, "when_fn");
    def.enter = entry_handler(p, "enter");
    def.update = entry_handler(p, "update");
    def.exit = entry_handler(p, "exit");
    def.run = entry_handler(p, "run");
    def.amends = entry_flag(L, "amends", false);
    def.priority = entry_integer(L, "priority", 0);
    def.final = entry_flag(L, "final", false);
    def.meta = entry_value(p, "meta");
    lode_define_state(p->builder, &def);
}

static void add_plan_error(planner *p, const char *code, const char *subject, const char *message)
{
    lode_diagnostic found = {true, code, subject, message, p->place, NULL};
    lode_builder_diagnose(p->builder, &found);
}

static void plan_mistake(planner *p)
{
    const char *code = entry_name(p->L, "code");
    const char *subject = entry_name(p->L, "subject");
    add_plan_error(p, code, subject, entry_bytes(p->L, "message", NULL));
}

/* The builder overlooks a field of another kind in an amendment, which may have inherited it. */
static void refuse_unless_kind(planner *p, const lode_request_def *def, lode_kind wanted,
                               const char *field)
{
    lua_State *L = p->L;
    lua_getfield(L, AT_ENTRY, field);
    if (!def->amends || def->kind == wanted || !lua_toboolean(L, -1))
        return;
    const char *label = entry_bytes(L, "label", NULL);
    add_plan_error(p, "invalid", def->name,
                   lua_pushfstring(L, "%s: only a request of kind \"%s\" has %s", label,
                                   lode_kind_name(wanted), field));
}

static lode_kind entry_kind(lua_State *L, lode_kind absent)
{
    const char *word = entry_name(L, "kind");
    for (int kind = LODE_SWITCH; word && kind <= LODE_STATE; kind++)
        if (strcmp(word, lode_kind_name((lode_kind)kind)) == 0)
            return (lode_kind)kind;
    if (word)
        luaL_error(L, "a plan's kind is unknown");
    return absent;
}

/* What the entry leaves out stays as a Gem file has it. */
static void plan_request(planner *p)
{
    lua_State *L = p->L;
    const char *name = entry_name(L, "name");
    lode_request_def def;
    if (!name || !lode_builder_request(p->builder, name, &def))
        memset(&def, 0, sizeof def);
    def.kind = entry_kind(L, def.kind);
    const char *exit_name = entry_name(L, "exit");
    def.name = name;
    def.exit = exit_name ? exit_name : def.exit;
    def.priority = entry_integer(L, "priority", def.priority);
    def.interrupt = entry_flag(L, "interrupt", def.interrupt);
    def.timeout = entry_number(L, "timeout", def.timeout);
    def.duration = (uint32_t)entry_integer(L, "duration", (int32_t)def.duration);
    def.resume = entry_flag(L, "resume", def.resume);
    def.twins = entry_names(L, "twins");
    def.amends = entry_flag(L, "amends", false);
    refuse_unless_kind(p, &def, LODE_SWITCH, "timeout");
    refuse_unless_kind(p, &def, LODE_JOB, "duration");
    refuse_unless_kind(p, &def, LODE_JOB, "exit");
    refuse_unless_kind(p, &def, LODE_STATE, "resume");
    lode_define_request(p->builder, &def);
}

static void plan_rule(planner *p)
{
    lua_State *L = p->L;
    lode_rule_def def;
    memset(&def, 0, sizeof def);
    def.state = entry_name(L, "state");
    def.to = entry_name(L, "to");
    def.when = entry_name(L, "when");
    def.when_fn = entry_handler(p, "when_fn");
    def.priority = entry_integer(L, "priority", 0);
    def.after = entry_number(L, "after", 0);
    def.steady = entry_number(L, "steady", 0);
    def.finished = entry_flag(L, "finished", false);
    def.restart = entry_flag(L, "restart", false);
    def.unless = entry_names(L, "unless");
    lode_define_rule(p->builder, &def);
}

static void plan_on(planner *p)
{
    lua_State *L = p->L;
    lode_on_item_def def;
    memset(&def, 0, sizeof def);
    def.state = entry_name(L, "state");
    def.message = entry_name(L, "message");
    def.to = entry_name(L, "to");
    def.handler = entry_handler(p, "handler");
    def.is_table = entry_flag(L, "is_table", false);
    def.when = entry_name(L, "when");
    def.when_fn = entry_handler(p, "when_fn");
    def.unless = entry_names(L, "unless");
    def.priority = entry_integer(L, "priority", 0);
    def.force = entry_flag(L, "force", false);
    lode_define_on_item(p->builder, &def);
}

static void plan_param(planner *p)
{
    lode_param_def def;
    memset(&def, 0, sizeof def);
    def.name = entry_name(p->L, "name");
    def.is_boolean = entry_flag(p->L, "is_boolean", false);
    def.value = entry_number(p->L, "value", 0);
    def.is_trigger = entry_flag(p->L, "is_trigger", false);
    def.seconds = entry_number(p->L, "seconds", 0);
    lode_define_param(p->builder, &def);
}

static void plan_subset(planner *p)
{
    lode_subset_def def;
    memset(&def, 0, sizeof def);
    def.name = entry_name(p->L, "name");
    def.from = entry_name(p->L, "from");
    def.disable = entry_names(p->L, "disable");
    def.enable = entry_names(p->L, "enable");
    lode_define_subset(p->builder, &def);
}

static void plan_cue(planner *p)
{
    lode_cue_def def;
    memset(&def, 0, sizeof def);
    def.state = entry_name(p->L, "state");
    def.seconds = entry_number(p->L, "seconds", 0);
    def.handler = entry_handler(p, "handler");
    lode_define_cue(p->builder, &def);
}

static void plan_window(planner *p)
{
    lode_window_def def;
    memset(&def, 0, sizeof def);
    def.state = entry_name(p->L, "state");
    def.tag = entry_name(p->L, "tag");
    def.from = entry_number(p->L, "from", 0);
    def.to = entry_number(p->L, "to", LODE_FOREVER);
    lode_define_window(p->builder, &def);
}

static void plan_layer(planner *p)
{
    lode_layer_def def;
    memset(&def, 0, sizeof def);
    def.state = entry_name(p->L, "state");
    def.name = entry_name(p->L, "name");
    def.machine = entry_layer(p, "machine");
    lode_define_layer(p->builder, &def);
}

static void plan_renamed(planner *p)
{
    lode_renamed_def def;
    lua_getfield(p->L, AT_ENTRY, "kind");
    def.kind = (lode_renamed_kind)luaL_checkoption(p->L, lua_gettop(p->L), NULL, renamed_keys);
    def.old_name = entry_name(p->L, "old_name");
    def.new_name = entry_name(p->L, "new_name");
    lode_define_renamed(p->builder, &def);
}

/* False if the file is so broken that amending it would only add false complaints. */
static bool plan_gem(planner *p)
{
    lode_gem_def def;
    memset(&def, 0, sizeof def);
    def.path = entry_bytes(p->L, "path", NULL);
    def.text = entry_bytes(p->L, "text", &def.text_size);
    def.root = entry_bytes(p->L, "root", NULL);
    def.fsm = entry_name(p->L, "fsm");
    def.mods = entry_names(p->L, "mods");
    def.overlays = entry_names(p->L, "overlays");
    def.reader = state_reader(p->L);
    lode_status status = lode_define_gem(p->builder, &def);
    if (status == LODE_NO_MEMORY)
        luaL_error(p->L, "not enough memory");
    return status == LODE_OK;
}

bool follow_entry(planner *p)
{
    static const char *const kinds[] = {"machine", "state",   "request", "rule",   "on",
                                        "param",   "subset",  "cue",     "window", "layer",
                                        "renamed", "mistake", "gem",     NULL};
    static void (*const definers[])(planner *) = {
        plan_machine, plan_state,   plan_request, plan_rule,   plan_on,
        plan_param,   plan_subset,  plan_cue,     plan_window, plan_layer,
        plan_renamed, plan_mistake, NULL};
    STATIC_ASSERT(sizeof kinds / sizeof *kinds == sizeof definers / sizeof *definers + 1,
                  "each kind of entry has a function");
    luaL_checktype(p->L, AT_ENTRY, LUA_TTABLE);
    p->place.key = (uint32_t)entry_integer(p->L, "key", 0);
    lode_builder_at(p->builder, &p->place);
    lua_getfield(p->L, AT_ENTRY, "defines");
    void (*define)(planner *) = definers[luaL_checkoption(p->L, lua_gettop(p->L), NULL, kinds)];
    if (!define)
        return plan_gem(p);
    define(p);
    return true;
}
