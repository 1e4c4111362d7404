/* Builds a machine from a plan. lua/lodestate/definition/plan.lua writes plans: lists of entries,
 * each the checked fields of one lode_define_* call. */
#include "../../call/call.h"
#include "../../refs/refs.h"
#include "machines.h"

/* The stack of build_from_plan. What an entry's definition points to lies above it. */
enum {
    AT_PLAN = 1,
    AT_NEW_MACHINE,
    AT_HANDLERS, /* the machine's user table */
    AT_KNOWN,    /* the lua_handler of each function met so far */
    AT_BUILDER,
    AT_PLAN_FILE,
    AT_ENTRY,
    ENTRY_ROOM = 56
};

typedef struct planner {
    lua_State *L;
    lode_builder *builder;
    script_machine *shared;
    int next_handler;
    lode_place place;
} planner;

/* ---- Reading the fields of an entry. What a result points to stays on the stack. ---- */

/* Pushes the field if it is there, which must then be of that type. */
static bool entry_has(lua_State *L, const char *field, int type)
{
    lua_getfield(L, AT_ENTRY, field);
    if (lua_type(L, -1) == type)
        return true;
    if (!lua_isnil(L, -1))
        luaL_error(L, "a plan's %s must be a %s", field, lua_typename(L, type));
    lua_pop(L, 1);
    return false;
}

static const char *entry_name(lua_State *L, const char *field)
{
    return entry_has(L, field, LUA_TSTRING) ? check_name(L, -1, field) : NULL;
}

static const char *entry_bytes(lua_State *L, const char *field, size_t *size)
{
    return entry_has(L, field, LUA_TSTRING) ? lua_tolstring(L, -1, size) : NULL;
}

static bool entry_flag(lua_State *L, const char *field, bool absent)
{
    return entry_has(L, field, LUA_TBOOLEAN) ? lua_toboolean(L, -1) != 0 : absent;
}

static double entry_number(lua_State *L, const char *field, double absent)
{
    return entry_has(L, field, LUA_TNUMBER) ? (double)lua_tonumber(L, -1) : absent;
}

static int32_t entry_integer(lua_State *L, const char *field, int32_t absent)
{
    double value = entry_number(L, field, absent);
    if (!(value >= INT32_MIN && value <= INT32_MAX))
        luaL_error(L, "a plan's %s is out of range", field);
    return (int32_t)value;
}

/* A number or an expression. */
static lode_amount entry_amount(lua_State *L, const char *field)
{
    lode_amount given = {0, NULL, false};
    lua_getfield(L, AT_ENTRY, field);
    int type = lua_type(L, -1);
    lua_pop(L, 1);
    if (type == LUA_TSTRING) {
        given.expression = entry_name(L, field);
    } else if (type != LUA_TNIL) {
        given.value = entry_number(L, field, 0);
        given.is_zero = given.value == 0;
    }
    return given;
}

static double entry_time(lua_State *L, const char *field, const char **source)
{
    lode_amount time = entry_amount(L, field);
    *source = time.expression;
    return time.value;
}

lode_names check_name_list(lua_State *L, int list, const char *what)
{
    size_t count = compat_length(L, list);
    if (count > LODE_MAX_INHERITED)
        luaL_error(L, "%s is too long", what);
    const char **names = (const char **)compat_new_bare_userdata(L, (count + 1) * sizeof *names);
    lua_newtable(L); /* keeps the strings that check_name makes */
    for (int i = 1; i <= (int)count; i++) {
        lua_rawgeti(L, list, i);
        names[i - 1] = check_name(L, -1, what);
        lua_rawseti(L, -2, i);
    }
    names[count] = NULL;
    return names;
}

static lode_names entry_names(lua_State *L, const char *field)
{
    return entry_has(L, field, LUA_TTABLE) ? check_name_list(L, lua_gettop(L), field) : NULL;
}

/* For the function at the top, which stays there. */
static lua_handler *add_lua_handler(planner *p)
{
    lua_State *L = p->L;
    const lode_allocator *allocator = &p->shared->allocator;
    lua_handler *added = (lua_handler *)allocator->resize(allocator->user, NULL, 0, sizeof *added);
    if (!added) {
        luaL_error(L, "not enough memory");
        return NULL;
    }
    memset(added, 0, sizeof *added);
    added->next = p->shared->handlers;
    p->shared->handlers = added;
    added->machine = p->shared;
    added->index = p->next_handler++;
    lua_pushvalue(L, -1);
    added->machine_key = key_of_machine(added->machine);
    added->arity = compat_arity(L, MOST_ARGUMENTS);

    lua_pushvalue(L, -1);
    lua_rawseti(L, AT_HANDLERS, added->index);
    lua_pushvalue(L, -1);
    lua_pushinteger(L, added->index);
    lua_rawset(L, AT_KNOWN);
    /* In a full userdata, since LuaJIT's light ones cannot hold every address. */
    *(lua_handler **)compat_new_bare_userdata(L, sizeof added) = added;
    lua_rawseti(L, AT_KNOWN, added->index);
    return added;
}

static lode_handler entry_handler(planner *p, const char *field)
{
    lua_State *L = p->L;
    lode_handler handler = {NULL, NULL};
    if (!entry_has(L, field, LUA_TFUNCTION))
        return handler;
    int top = lua_gettop(L);
    lua_pushvalue(L, top);
    lua_rawget(L, AT_KNOWN);
    lua_rawget(L, AT_KNOWN);
    lua_handler **known = (lua_handler **)lua_touserdata(L, -1);
    lua_settop(L, top);
    handler.fn = run_lua_handler;
    handler.user = known ? *known : add_lua_handler(p);
    return handler;
}

/* Keeps any value in the machine's user table, and returns its key there. 0 stands for nil. */
static lode_data entry_value(planner *p, const char *field)
{
    lua_getfield(p->L, AT_ENTRY, field);
    if (lua_isnil(p->L, -1))
        return 0;
    lua_rawseti(p->L, AT_HANDLERS, p->next_handler);
    return (lode_data)p->next_handler++;
}

/* Adds the machine at the top to the list at `list` unless it is there already, and pops it. */
static bool list_layer_machine(lua_State *L, int list)
{
    lua_pushvalue(L, -1);
    lua_rawget(L, AT_KNOWN);
    bool is_new = lua_isnil(L, -1);
    lua_pop(L, 1);
    if (is_new) {
        lua_pushvalue(L, -1);
        lua_pushboolean(L, true);
        lua_rawset(L, AT_KNOWN);
        lua_pushvalue(L, -1);
        lua_rawseti(L, list, (int)compat_length(L, list) + 1);
    }
    lua_pop(L, 1);
    return is_new;
}

/* A machine, which the new one then keeps alive. */
static const lode_machine *entry_layer(planner *p, const char *field)
{
    lua_State *L = p->L;
    lua_getfield(L, AT_ENTRY, field);
    int layer = lua_gettop(L);
    lua_getfield(L, AT_HANDLERS, "layers");
    if (lua_isnil(L, -1)) {
        lua_newtable(L);
        lua_replace(L, layer + 1);
        lua_pushvalue(L, layer + 1);
        lua_setfield(L, AT_HANDLERS, "layers");
    }
    const lode_machine *machine = keep_layer_machine(L, p->shared, layer);
    lua_pushvalue(L, layer);
    if (!list_layer_machine(L, layer + 1))
        return machine;
    compat_push_user_table(L, layer);
    lua_getfield(L, -1, "layers");
    for (int i = 1; lua_istable(L, -1) && i <= (int)compat_length(L, -1); i++) {
        lua_rawgeti(L, -1, i);
        list_layer_machine(L, layer + 1);
    }
    return machine;
}

/* ---- Turning an entry into a call of the builder ---- */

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
    def.speed = entry_amount(p->L, "speed");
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
    def.seconds = entry_time(L, "seconds", &def.seconds_expression);
    def.when = entry_name(L, "when");
    def.when_fn = entry_handler(p, "when_fn");
    def.enter = entry_handler(p, "enter");
    def.update = entry_handler(p, "update");
    def.exit = entry_handler(p, "exit");
    def.run = entry_handler(p, "run");
    def.amends = entry_flag(L, "amends", false);
    def.priority = entry_integer(L, "priority", 0);
    def.final = entry_flag(L, "final", false);
    def.restartable = entry_flag(L, "restartable", false);
    def.meta = entry_value(p, "meta");
    def.speed = entry_amount(L, "speed");
    def.fade = entry_amount(L, "fade");
    def.loop = entry_flag(L, "loop", false);
    def.resume = entry_flag(L, "resume", false);
    def.defer = entry_names(L, "defer");
    lua_getfield(L, AT_ENTRY, "step");
    def.step = (lode_step)luaL_checkoption(L, lua_gettop(L), step_words[LODE_NO_STEP], step_words);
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
    const char *message = entry_bytes(p->L, "message", NULL);
    bool is_error = !entry_flag(p->L, "is_warning", false);
    lode_diagnostic found = {is_error, code, subject, message, p->place, NULL};
    lode_builder_diagnose(p->builder, &found);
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
    def.after = entry_time(L, "after", &def.after_expression);
    def.steady = entry_time(L, "steady", &def.steady_expression);
    def.finished = entry_flag(L, "finished", false);
    def.restart = entry_flag(L, "restart", false);
    def.unless = entry_names(L, "unless");
    def.at = entry_amount(L, "at");
    def.weight = entry_amount(L, "weight");
    def.offset = entry_amount(L, "offset");
    def.fade = entry_amount(L, "fade");
    def.action = entry_handler(p, "action");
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
    def.offset = entry_amount(L, "offset");
    def.fade = entry_amount(L, "fade");
    def.action = entry_handler(p, "action");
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
    def.is_cooldown = entry_flag(p->L, "is_cooldown", false);
    def.is_private = entry_flag(p->L, "is_private", false);
    def.seconds = entry_time(p->L, "seconds", &def.seconds_expression);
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
    def.seconds = entry_time(p->L, "seconds", &def.seconds_expression);
    def.handler = entry_handler(p, "handler");
    lode_define_cue(p->builder, &def);
}

static void plan_window(planner *p)
{
    lode_window_def def;
    memset(&def, 0, sizeof def);
    def.state = entry_name(p->L, "state");
    def.tag = entry_name(p->L, "tag");
    def.from = entry_time(p->L, "from", &def.from_expression);
    def.to = entry_time(p->L, "to", &def.to_expression);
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

/* False if the rest of the plan is to be left out. */
static bool follow_entry(planner *p)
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

/* ---- Following the plan ---- */

static void follow_plan(planner *p)
{
    lua_State *L = p->L;
    lua_getfield(L, AT_PLAN, "file");
    p->place.file = lua_tostring(L, AT_PLAN_FILE);
    lua_pushvalue(L, AT_PLAN);
    p->place.line = (uint32_t)entry_integer(L, "line", 0);
    lua_settop(L, AT_PLAN_FILE);

    for (int i = 1;; i++) {
        lua_rawgeti(L, AT_PLAN, i);
        if (lua_isnil(L, AT_ENTRY) || !follow_entry(p))
            break;
        lua_settop(L, AT_PLAN_FILE);
    }
}

static void drop_builder(const void *builder)
{
    lode_builder_destroy((lode_builder *)(uintptr_t)builder);
}

static void keep_plan_field(lua_State *L, const char *field)
{
    lua_getfield(L, AT_PLAN, field);
    lua_setfield(L, AT_HANDLERS, field);
}

int build_from_plan(lua_State *L)
{
    luaL_checktype(L, AT_PLAN, LUA_TTABLE);
    lua_settop(L, AT_PLAN);
    pace_collector(L);
    luaL_checkstack(L, AT_ENTRY + ENTRY_ROOM, NULL);
    planner p = {L, NULL, push_empty_machine(L), FIRST_HANDLER, {NULL, 0, 0, NULL, 0, false}};
    compat_push_user_table(L, AT_NEW_MACHINE);
    lua_newtable(L);
    held *builder = push_held(L, drop_builder);
    builder->thing = p.builder = lode_builder_create(&p.shared->allocator);
    if (!p.builder)
        return luaL_error(L, "not enough memory");

    follow_plan(&p);
    lode_status status = lode_builder_finish(p.builder, &p.shared->machine);
    if (status == LODE_NO_MEMORY) {
        release_held(builder);
        return luaL_error(L, "not enough memory");
    }
    keep_plan_field(L, "locate");
    keep_plan_field(L, "allow");

    /* A sound machine's warnings wait for `check`, since finding their lines takes time. */
    lode_report none = {NULL, 0};
    bool is_sound = status == LODE_OK && lode_machine_about(p.shared->machine).user == p.shared;
    if (is_sound)
        lua_pushvalue(L, AT_NEW_MACHINE);
    else
        lua_pushboolean(L, false);
    push_findings(L, is_sound ? none : lode_builder_report(p.builder), AT_HANDLERS);
    release_held(builder);
    return 2;
}
