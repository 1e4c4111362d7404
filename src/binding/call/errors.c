/* The path of an error in a handler: it is caught, kept, and reported after the call. */
#include "call.h"

/* Running C code that may raise, from inside the engine. */

typedef struct protected_call {
    protected_job job;
    world_box *box;
    const void *subject;
    lode_answer answer;
} protected_call;

int run_protected_job(lua_State *L)
{
    protected_call *call = (protected_call *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    call->answer = call->job(L, call->box, call->subject);
    return 0;
}

NEVER_INLINE lode_answer call_protected(session *s, protected_job job, const void *subject,
                                        int count)
{
    lua_State *L = s->L;
    protected_call call = {job, s->box, subject, LODE_ERROR};
    lua_rawgeti(L, s->base + SESSION_ANCHORS, ANCHOR_TRAMPOLINE);
    lua_insert(L, -1 - count);
    lua_rawgeti(L, s->base + SESSION_ANCHORS, ANCHOR_WORLD);
    lua_insert(L, -1 - count);
    lua_pushlightuserdata(L, &call);
    return lua_pcall(L, count + 2, 0, s->base + SESSION_TRACER) == 0 ? call.answer : LODE_ERROR;
}

/* To name the functions in a traceback, Lua searches every loaded module and all globals. One typo
 * can fail for thousands of agents in each tick, so tracebacks are cached by a hash of the stack.
 */

enum { MOST_CACHED_TRACEBACKS = 256, MOST_HASHED_LEVELS = 100 };

static uint64_t hash_level(lua_State *thread, lua_Debug *level, uint64_t hash)
{
    hash = hash_add(hash, compat_describe_level(thread, level));
    if (level->currentline < 0) {
        lua_getinfo(thread, "f", level);
        hash = hash_add(hash, (uintptr_t)lua_tocfunction(thread, -1));
        lua_pop(thread, 1);
        return hash;
    }
    for (const char *letter = level->short_src; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    return hash_add(hash, (uint64_t)level->linedefined << 32 | (uint64_t)level->currentline);
}

/* False if the stack is too deep or too full for that. */
static bool hash_call_stack(lua_State *thread, int first, uint64_t *hash)
{
    lua_Debug level;
    if (lua_getstack(thread, MOST_HASHED_LEVELS, &level) || !compat_try_thread_stack(thread))
        return false;
    for (*hash = 0; lua_getstack(thread, first, &level); first++)
        *hash = hash_level(thread, &level, *hash);
    return true;
}

static void push_traceback_cache(lua_State *L, int self, world_box *box)
{
    if (box->cached_tracebacks % MOST_CACHED_TRACEBACKS == 0) {
        lua_newtable(L);
        set_anchor(L, self, ANCHOR_TRACEBACK_CACHE);
    }
    push_anchor(L, self, ANCHOR_TRACEBACK_CACHE);
}

void push_traceback(lua_State *L, int self, lua_State *thread, int level)
{
    uint64_t hash;
    if (!hash_call_stack(thread, level, &hash)) {
        compat_push_traceback(L, thread, level);
        return;
    }
    world_box *box = box_at(L, self);
    push_traceback_cache(L, self, box);
    int cache = lua_gettop(L);
    lua_pushlstring(L, (const char *)&hash, sizeof hash);
    lua_pushvalue(L, -1);
    lua_rawget(L, cache);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        compat_push_traceback(L, thread, level);
        lua_pushvalue(L, cache + 1);
        lua_pushvalue(L, -2);
        lua_rawset(L, cache);
        box->cached_tracebacks++;
    }
    lua_replace(L, cache);
    lua_settop(L, cache);
}

int trace_error(lua_State *L)
{
    lua_settop(L, 1);
    push_anchor(L, lua_upvalueindex(1), ANCHOR_TRACEBACK);
    if (lua_isnil(L, -1)) {
        push_traceback(L, lua_upvalueindex(1), L, 1);
        set_anchor(L, lua_upvalueindex(1), ANCHOR_TRACEBACK);
    }
    lua_settop(L, 1);
    return 1;
}

void take_traceback(lua_State *L, int self)
{
    push_anchor(L, self, ANCHOR_TRACEBACK);
    lua_pushnil(L);
    set_anchor(L, self, ANCHOR_TRACEBACK);
}

/* Errors in handlers: caught with their traceback, kept during the call, reported after it. */

/* The value's own __tostring may fail too. */
static void push_error_text(lua_State *L, int value)
{
    if (lua_isstring(L, value)) {
        lua_pushvalue(L, value);
        return;
    }
    if (luaL_getmetafield(L, value, "__tostring")) {
        lua_pushvalue(L, value);
        if (lua_pcall(L, 1, 1, 0) == 0 && lua_isstring(L, -1))
            return;
        lua_pop(L, 1);
    }
    lua_pushfstring(L, "(the error is a %s value)", luaL_typename(L, value));
}

static void push_handler_name(lua_State *L, const world_box *box, const error_source *who)
{
    lua_pushstring(L, who->handler ? who->handler : "engine");
    if (who->message == LODE_NONE)
        return;
    lua_pushliteral(L, ".");
    push_name(L, lode_world_message_name(box->world, who->message));
    lua_concat(L, 3);
}

static void push_error_details(lua_State *L, const world_box *box, const error_source *who,
                               int value)
{
    const lode_machine *machine = lode_agent_machine(who->agent);
    lua_createtable(L, 0, 4);
    lua_pushvalue(L, value + 1);
    lua_setfield(L, -2, "traceback");
    lua_pushvalue(L, value);
    lua_setfield(L, -2, "value");
    push_handler_name(L, box, who);
    lua_setfield(L, -2, "handler");
    put_name(L, "layer", lode_agent_layer_name(who->agent));
    if (machine)
        put_name(
            L, "state",
            lode_machine_name(machine, LODE_STATES,
                              who->state == LODE_NONE ? lode_agent_state(who->agent) : who->state));
}

/* guard #1, state "chase", update: guard.lua:3: boom */
static void push_error_message(lua_State *L, const error_source *who, int value, int details)
{
    int first = lua_gettop(L) + 1;
    if (lode_agent_machine(who->agent)) {
        push_agent_name(L, who->agent);
        lua_pushliteral(L, ", state \"");
        lua_getfield(L, details, "state");
        if (lua_isnil(L, -1))
            lua_pop(L, 2); /* A layer that has stopped is in no state. */
        else
            lua_pushliteral(L, "\"");
        lua_pushliteral(L, ", ");
    }
    lua_getfield(L, details, "handler");
    lua_pushliteral(L, ": ");
    push_error_text(L, value);
    lua_pushliteral(L, "\n");
    lua_getfield(L, details, "traceback");
    if (lua_isnil(L, -1))
        lua_pop(L, 2);
    lua_concat(L, lua_gettop(L) - first + 1);
}

static lode_answer keep_error_job(lua_State *L, world_box *box, const void *subject)
{
    /* Running out of memory leaves no traceback. */
    enum { VALUE = 2, TRACEBACK, KEPT, DETAILS };
    const error_source *who = (const error_source *)subject;
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    lua_createtable(L, KEPT_RAISED, 0);
    push_error_details(L, box, who, VALUE);
    if (who->handler)
        push_error_message(L, who, VALUE, DETAILS);
    else
        lua_pushvalue(L, VALUE);
    if (box->world && who->handler)
        lode_world_note_error(box->world, who->agent, lua_tostring(L, -1));
    /* An error that is an object is raised as that object. */
    lua_pushvalue(L, lua_isstring(L, VALUE) || lua_isnil(L, VALUE) ? -1 : (int)VALUE);
    lua_rawseti(L, KEPT, KEPT_RAISED);
    lua_rawseti(L, KEPT, KEPT_MESSAGE);
    lua_rawseti(L, KEPT, KEPT_DETAILS);
    if (box->world && who->agent.world && push_known_agent(L, 1, box, lode_agent_outer(who->agent)))
        lua_rawseti(L, KEPT, KEPT_AGENT);
    push_anchor(L, 1, ANCHOR_ERRORS);
    lua_pushvalue(L, KEPT);
    lua_rawseti(L, -2, box->error_count + 1);
    box->error_count++;
    return LODE_NO;
}

void drop_error(const session *s)
{
    take_traceback(s->L, s->self);
    lua_pop(s->L, 2);
}

lode_answer lose_error(session *s)
{
    count_deep_error(s->box->module);
    drop_error(s);
    s->box->lost_error = "not enough memory or stack";
    return LODE_ERROR;
}

typedef struct engine_error {
    error_source source;
    const char *message;
} engine_error;

static lode_answer keep_engine_error_job(lua_State *L, world_box *box, const void *subject)
{
    const engine_error *error = (const engine_error *)subject;
    push_name(L, error->message);
    lua_pushnil(L);
    return keep_error_job(L, box, &error->source);
}

lode_answer keep_engine_error(session *s, lode_agent about, const char *message)
{
    engine_error error = {{about, LODE_NONE, NULL, LODE_NONE}, message};
    return call_protected(s, keep_engine_error_job, &error, 0) == LODE_ERROR ? lose_error(s)
                                                                             : LODE_ERROR;
}

lode_answer keep_error(session *s, const error_source *who)
{
    count_deep_error(s->box->module);
    take_traceback(s->L, s->self);
    return call_protected(s, keep_error_job, who, 2) == LODE_ERROR ? lose_error(s) : LODE_ERROR;
}

NEVER_INLINE lode_answer fail_call(session *s, const lode_call *call)
{
    bool has_message =
        call->hook == LODE_ON || call->hook == LODE_CALL || call->hook == LODE_ON_WHEN;
    error_source who = {call->agent, call->state,
                        lode_hook_name(has_message ? LODE_ON : call->hook),
                        has_message ? call->name : LODE_NONE};
    return keep_error(s, &who);
}

/* Reporting the kept errors, once the call into the engine is over. */

static void forget_errors(lua_State *L, int errors, world_box *box, int first)
{
    for (; box->error_count > first; box->error_count--) {
        lua_pushnil(L);
        lua_rawseti(L, errors, box->error_count);
    }
}

/* Pushes a part of the first error of those from `first` on, and forgets them all. */
static void take_first_error(lua_State *L, int self, world_box *box, int first, int part)
{
    push_anchor(L, self, ANCHOR_ERRORS);
    int errors = lua_gettop(L);
    lua_rawgeti(L, errors, first + 1);
    lua_rawgeti(L, -1, part);
    forget_errors(L, errors, box, first);
    lua_replace(L, errors);
    lua_settop(L, errors);
}

/* on_error may drive the world and so add errors, which then start a list of their own. That list
 * is made first, since a finaliser may do the same. */
static bool call_on_error(lua_State *L, int self, world_box *box)
{
    lua_newtable(L);
    push_anchor(L, self, ANCHOR_ERRORS);
    lua_insert(L, -2);
    set_anchor(L, self, ANCHOR_ERRORS);
    int errors = lua_gettop(L);
    int count = box->error_count;
    box->error_count = 0;

    bool has_failed = false;
    module_state *module = box->module;
    for (int i = 1; i <= count && !module->has_on_error_overflowed; i++) {
        int kept = lua_gettop(L) + 1;
        lua_rawgeti(L, errors, i);
        push_anchor(L, self, ANCHOR_ON_ERROR);
        for (int part = KEPT_MESSAGE; part <= KEPT_DETAILS; part++)
            lua_rawgeti(L, kept, part);
        module->nested_on_error++;
        int status = lua_pcall(L, KEPT_DETAILS, 0, 0);
        module->has_on_error_overflowed &= --module->nested_on_error > 0;
        if (status != 0 && !has_failed) {
            lua_replace(L, kept);
            has_failed = true;
        }
        lua_settop(L, errors + has_failed);
    }
    lua_remove(L, errors);
    return !has_failed;
}

bool has_on_error(lua_State *L, int self)
{
    push_anchor(L, self, ANCHOR_ON_ERROR);
    bool is_there = !lua_isnil(L, -1);
    lua_pop(L, 1);
    return is_there;
}

/* An on_error that drives the world can fail again each time, and may do so twice. So once the
 * limit is reached, on_error is not called again until the outermost one has returned. */
static void push_overflow(lua_State *L, int self, world_box *box)
{
    box->module->has_on_error_overflowed = true;
    take_first_error(L, self, box, 0, KEPT_MESSAGE);
    lua_pushfstring(L, "stack overflow: on_error nests more than %d deep, at ", LODE_MAX_NESTING);
    lua_insert(L, -2);
    lua_concat(L, 2);
}

bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost)
{
    if (!has_on_error(L, self)) {
        take_first_error(L, self, box, first, KEPT_RAISED);
        return false;
    }
    if (!is_outermost)
        return true;
    if (box->module->nested_on_error < LODE_MAX_NESTING && !box->module->has_on_error_overflowed)
        return call_on_error(L, self, box);
    push_overflow(L, self, box);
    return false;
}
