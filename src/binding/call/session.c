/* What every call from the engine into Lua needs. */
#include "call.h"

/* A call from Lua into the engine, and the way back into Lua from the handlers that it runs. */

static inline void begin_session(session *s, lua_State *L, world_box *box, int self)
{
    s->L = L;
    s->box = box;
    s->outer = box->session;
    s->self = self;
    s->base = s->top = 0;
    s->machine = NULL;
    s->first_error = s->outer ? box->error_count : 0;
    s->call_first = 0;
    s->due.call = NULL;
    box->session = s;
    box->module->nested_calls++;
}

static inline void end_session(const session *s)
{
    ASSERT(s->box->session == s);
    s->box->session = s->outer;
    s->box->module->nested_calls--;
}

/* An odd address tells a session from a C host's lua_State. */
void *open_session(session *s, lua_State *L, world_box *box)
{
    begin_session(s, L, box, 1);
    return (char *)s + 1;
}

session *session_in(void *context)
{
    return (uintptr_t)context & 1 ? (session *)(void *)((char *)context - 1) : NULL;
}

/* What cannot raise comes first. on_error and finalisers may drive the world, so the call's own
 * error is made ready before the one, and the errors are counted again after the other. False if it
 * has pushed an error to raise. */
static NEVER_INLINE bool finish_session(const session *s, lode_status status)
{
    lua_State *L = s->L;
    world_box *box = s->box;
    if (!s->outer && box->needs_sweep && box->world)
        sweep_refs(L, s->self, box);
    bool has_errors = box->error_count > s->first_error;
    bool is_refused = status != LODE_OK && !(status == LODE_FAILED && has_errors);
    if (!s->outer && box->is_finalised)
        close_box(box);
    if (is_refused)
        push_status(L, box, status);
    has_errors = box->error_count > s->first_error;
    return (!has_errors || report_errors(L, s->self, box, s->first_error, !s->outer)) &&
           !is_refused;
}

void close_session(session *s, lode_status status)
{
    world_box *box = s->box;
    end_session(s);
    if ((status != LODE_OK || box->needs_sweep || box->error_count > 0 || box->is_finalised) &&
        !finish_session(s, status))
        lua_error(s->L);
}

void close_session_late(session *s, lode_status status)
{
    end_session(s);
    if (finish_session(s, status))
        return;
    if (status != LODE_OK && status != LODE_FAILED)
        lua_error(s->L);
    if (s->box->has_late_error)
        lua_pop(s->L, 1);
    else
        set_anchor(s->L, s->self, ANCHOR_LATE_ERROR);
    s->box->has_late_error = true;
}

void close_tick_session(session *s, lode_status status)
{
    if (!s->box->has_late_error || s->outer) {
        close_session(s, status);
        return;
    }
    close_session_late(s, status);
    s->box->has_late_error = false;
    push_anchor(s->L, s->self, ANCHOR_LATE_ERROR);
    lua_pushnil(s->L);
    set_anchor(s->L, s->self, ANCHOR_LATE_ERROR);
    lua_error(s->L);
}

static bool has_room(lua_State *L, int room)
{
    return lua_gettop(L) + room <= LUA_MINSTACK || compat_try_stack(L, room);
}

NEVER_INLINE lode_answer work_for_host(void *context, const lode_world *world, session_job job,
                                       const void *subject)
{
    lua_State *L = (lua_State *)context;
    world_box *box = L && has_room(L, 1 + SESSION_STACK) ? push_world_of(L, world) : NULL;
    if (!box)
        return LODE_ERROR;
    session s;
    begin_session(&s, L, box, lua_gettop(L));
    lode_answer answer = job(&s, subject);
    end_session(&s);
    lua_settop(L, s.self - 1);
    return answer;
}

lode_answer work_in_session(void *context, const lode_world *world, session_job job,
                            const void *subject)
{
    session *s = session_in(context);
    return s ? job(s, subject) : work_for_host(context, world, job, subject);
}

/* What a session keeps on the Lua stack for its handlers. */

/* For a job whose only failure is a lack of memory or of stack. */
static bool try_job(session *s, protected_job job, const void *subject)
{
    if (call_protected(s, job, subject, 0) != LODE_ERROR)
        return true;
    (void)lose_error(s);
    return false;
}

static lode_answer register_spawn_job(lua_State *L, world_box *box, const void *subject)
{
    (void)subject;
    lode_agent spawned = box->pending_spawn;
    register_pending_spawn(L, 1, box);
    register_layers(L, 1, box, spawned);
    return LODE_NO;
}

static bool may_nest(world_box *box)
{
    module_state *module = box->module;
    if (module->nested_calls <= SHALLOW_NESTING) {
        module->deep_errors = 0;
        return true;
    }
    bool is_runaway = module->deep_errors >= MOST_DEEP_ERRORS;
    if (!is_runaway && module->nested_calls <= MOST_NESTED_CALLS)
        return true;
    count_deep_error(module);
    box->lost_error = is_runaway ? RUNAWAY : TOO_DEEP;
    return false;
}

bool prepare_stack(session *s)
{
    lua_State *L = s->L;
    if (!may_nest(s->box))
        return false;
    if (!s->base) {
        push_anchors(L, s->self);
        s->base = lua_gettop(L);
        lua_rawgeti(L, s->base, ANCHOR_TRACER);
        lua_rawgeti(L, s->base, ANCHOR_OWNERS);
        lua_rawgeti(L, s->base, ANCHOR_AGENTS);
        lua_pushnil(L);
        s->top = s->base + SESSION_MACHINE;
    }
    if (!s->box->pending_spawn.world)
        return true;
    identify_pending_spawn(L, s->self, s->box);
    /* After a failure it stays pending, and whoever next meets it tries again. */
    return try_job(s, register_spawn_job, NULL);
}

static bool stack_machine(session *s, script_machine *shared)
{
    if (s->machine != shared) {
        push_machine_table(s->L, s->self, shared);
        s->machine = lua_istable(s->L, -1) ? shared : NULL;
        lua_replace(s->L, s->base + SESSION_MACHINE);
    }
    return s->machine != NULL;
}

static lode_answer register_caller_job(lua_State *L, world_box *box, const void *subject)
{
    lode_agent handle = *(const lode_agent *)subject;
    if (use_host_machine(L, 1, box, lode_agent_machine(handle)))
        (void)push_known_agent(L, 1, box, handle);
    return LODE_NO;
}

NEVER_INLINE bool prepare_stack_for(session *s, const lode_call *call)
{
    script_machine *shared = ((const lua_handler *)call->user)->machine;
    if (!prepare_stack(s))
        return false;
    if (is_registered(s->box, call->agent.slot) && stack_machine(s, shared))
        return true;
    return try_job(s, register_caller_job, &call->agent) &&
           is_registered(s->box, call->agent.slot) && stack_machine(s, shared);
}

/* Running Lua from an observer of the engine. */

typedef struct observer_call {
    lode_agent about;
    protected_job job;
    const void *subject;
} observer_call;

static lode_answer run_observer_call(session *s, const void *subject)
{
    const observer_call *call = (const observer_call *)subject;
    error_source who = {call->about, LODE_NONE, "observer", LODE_NONE};
    if (!prepare_stack(s))
        return LODE_ERROR;
    return call_protected(s, call->job, call->subject, 0) == LODE_ERROR ? keep_error(s, &who)
                                                                        : LODE_NO;
}

lode_answer call_as_observer(void *context, const lode_world *world, lode_agent about,
                             protected_job job, const void *subject)
{
    observer_call call = {about, job, subject};
    return work_in_session(context, world, run_observer_call, &call);
}

typedef struct engine_report {
    lode_agent about;
    const char *message;
} engine_report;

static lode_answer keep_engine_report(session *s, const void *subject)
{
    const engine_report *report = (const engine_report *)subject;
    return prepare_stack(s) ? keep_engine_error(s, report->about, report->message) : LODE_ERROR;
}

void on_engine_error(void *user, lode_agent about, const char *message, void *context)
{
    engine_report report = {about, message};
    (void)work_in_session(context, ((const world_box *)user)->world, keep_engine_report, &report);
}

/* What a handler's results ask for. */

lode_answer take_results(lua_State *L, world_box *box, const void *subject)
{
    const lode_call *call = (const lode_call *)subject;
    if (!lua_toboolean(L, 2))
        return LODE_NO;
    if (is_pass(L, 2, box) && call->hook == LODE_ON)
        return LODE_PASS;
    if (is_pass(L, 2, box))
        luaL_error(L, "it returned lode.pass, which only an `on` handler can");
    if (lua_type(L, 2) != LUA_TSTRING)
        luaL_error(L, "it returned a %s, where a state's name or nothing is expected",
                   luaL_typename(L, 2));
    lode_id target = check_id(L, 2, ((const lua_handler *)call->user)->machine, LODE_STATES);
    lode_data data = make_data(L, 1, box, 3);
    lode_status status = lode_agent_change(call->agent, target, data, 0);
    drop_data(box, data);
    check_status(L, box, status);
    return LODE_NO;
}
