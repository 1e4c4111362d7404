/* Calling a Lua function as a handler of the engine. This is the tick's hottest path. */
#include "worlds.h"

static COLD lode_answer fail_call(session *s, const lode_call *call)
{
    static const char *const hooks[] = {"enter", "update", "exit",  "run",  "when",
                                        "on",    "on",     "moved", "ended"};
    bool has_message = call->hook == LODE_ON || call->hook == LODE_CALL;
    culprit who = {call->agent, call->state, hooks[call->hook],
                   has_message ? call->name : LODE_NONE};
    return keep_failure(s, &who);
}

lode_answer take_results(lua_State *L, world_box *box, const void *subject)
{
    const lode_call *call = (const lode_call *)subject;
    if (!lua_toboolean(L, 2))
        return LODE_NO;
    if (lua_type(L, 2) != LUA_TSTRING)
        luaL_error(L, "it returned a %s, where a state's name or nothing is expected",
                   luaL_typename(L, 2));
    lode_id target = check_id(L, 2, ((const script *)call->user)->machine, LODE_STATES);
    lode_data data = make_data(L, 1, box, 3);
    lode_status status = lode_agent_change(call->agent, target, data, 0);
    drop_data(box, data);
    check_status(L, box, status);
    return LODE_NO;
}

/* A bare name that is known needs nothing that can raise. */
static inline lode_answer take_change(session *s, const lode_call *call, int count)
{
    const name_cache *states = &((const script *)call->user)->machine->names[LODE_STATES];
    if (count == 1) {
        lode_id target = cache_find(states, compat_string_address(s->L, -1));
        if (target != LODE_NONE ? lode_agent_change(call->agent, target, 0, 0) == LODE_OK
                                : !lua_toboolean(s->L, -1)) {
            lua_pop(s->L, 1);
            return LODE_NO;
        }
    } else {
        lua_pop(s->L, count - 2);
    }
    return call_protected(s, take_results, call, count > 1 ? 2 : 1) == LODE_ERROR
               ? fail_call(s, call)
               : LODE_NO;
}

static COLD void push_listed_name(const session *s, lode_space space, lode_id id)
{
    lua_rawgeti(s->L, s->base + SESSION_MACHINE, 1 + (int)space);
    lua_rawgeti(s->L, -1, id + 1);
    lua_replace(s->L, -2);
}

/* Those after the owner and the agent. Returns how many. */
static inline int push_further_arguments(const session *s, const lode_call *call)
{
    switch (call->hook) {
    case LODE_UPDATE:
        lua_pushnumber(s->L, (lua_Number)call->dt);
        return 1;
    case LODE_EXIT:
        push_listed_name(s, LODE_STATES, call->to);
        return 1;
    case LODE_MOVED:
        push_listed_name(s, LODE_STATES, call->from);
        push_listed_name(s, LODE_STATES, call->to);
        return 2;
    case LODE_ENDED:
        push_listed_name(s, LODE_REQUESTS, call->name);
        lua_rawgeti(s->L, s->base + SESSION_ANCHORS, ANCHOR_ENDINGS + (int)call->ending);
        push_data(s->L, s->self, call->data);
        return 3;
    case LODE_WHEN:
        return 0;
    default:
        push_data(s->L, s->self, call->data);
        return 1;
    }
}

/* Pushes the function, and as many of the owner and the agent as it can see. */
static inline int push_script(const session *s, const lode_call *call, int arity)
{
    lua_rawgeti(s->L, s->base + SESSION_MACHINE, ((const script *)call->user)->index);
    lua_rawgeti(s->L, s->base + SESSION_OWNERS, key_of_slot(call->agent.slot));
    if (arity < 2)
        return 1;
    lua_rawgeti(s->L, s->base + SESSION_AGENTS, key_of_slot(call->agent.slot));
    return 2;
}

/* agent:call's arguments lie on the stack, and its results stay there. */
static COLD lode_answer call_with_arguments(session *s, const lode_call *call)
{
    lua_State *L = s->L;
    int top = lua_gettop(L);
    int first = s->call_first;
    int count = s->call_count;
    s->call_first = s->call_count = 0;
    push_script(s, call, 2);
    for (int i = 0; i < count; i++)
        lua_pushvalue(L, first + i);
    if (lua_pcall(L, 2 + count, LUA_MULTRET, s->base + SESSION_TRACER) != 0)
        return fail_call(s, call);
    if (lua_gettop(L) - top > FEW_RESULTS && !compat_try_stack(L, SESSION_STACK)) {
        lua_settop(L, top + 1);
        return lose_failure(s);
    }
    s->call_count = lua_gettop(L) - top;
    s->top = lua_gettop(L);
    return LODE_NO;
}

static inline bool call_script(session *s, const lode_call *call, int results)
{
    int arity = ((const script *)call->user)->arity;
    int count = push_script(s, call, arity);
    if (arity > 2)
        count += push_further_arguments(s, call);
    if (!(s->is_guarded && call->may_unwind))
        return lua_pcall(s->L, count, results, s->base + SESSION_TRACER) == 0;
    s->bare = call;
    lua_call(s->L, count, results);
    return true;
}

static COLD lode_answer dispatch_rarer(session *s, const lode_call *call)
{
    if (call->hook == LODE_RUN) {
        lode_answer answer = call_protected(s, drive_run, call, 0);
        return answer == LODE_ERROR ? fail_call(s, call) : answer;
    }
    if (call->hook == LODE_CALL && s->call_first)
        return call_with_arguments(s, call);
    if (!call_script(s, call, 1))
        return fail_call(s, call);
    bool holds = call->hook == LODE_WHEN && lua_toboolean(s->L, -1);
    lua_pop(s->L, 1);
    return holds ? LODE_YES : LODE_NO;
}

static inline lode_answer dispatch(session *s, const void *subject)
{
    const lode_call *call = (const lode_call *)subject;
    script_machine *shared = ((const script *)call->user)->machine;
    if (shared != s->machine && !furnish_for(s, call))
        return LODE_ERROR;
    if (call->hook == LODE_ENTER || call->hook == LODE_EXIT)
        return call_script(s, call, 0) ? LODE_NO : fail_call(s, call);
    if (call->hook != LODE_UPDATE && call->hook != LODE_ON)
        return dispatch_rarer(s, call);
    if (!call_script(s, call, LUA_MULTRET))
        return fail_call(s, call);
    int results = lua_gettop(s->L) - s->top;
    return results == 0 ? LODE_NO : take_change(s, call, results);
}

HOT lode_answer run_script(const lode_call *call)
{
    session *s = session_in(call->context);
    return s ? dispatch(s, call) : work_for_host(call->context, call->agent.world, dispatch, call);
}

typedef struct guarded_tick {
    double dt;
    void *context;
    lode_status status;
    bool is_over;
} guarded_tick;

/* This is a new frame of Lua's stack, so the session is furnished anew. */
static lode_answer run_guarded_tick(lua_State *L, world_box *box, const void *subject)
{
    (void)L;
    guarded_tick *tick = (guarded_tick *)subject;
    session *s = box->session;
    s->base = 0;
    s->machine = s->stacked = NULL;
    s->is_guarded = true;
    tick->status = lode_world_tick(box->world, tick->dt, tick->context);
    tick->is_over = true;
    return LODE_NO;
}

/* After a first error each handler gets its own protected call, so nothing can unwind again. */
lode_status tick_guarded(session *s, double dt, void *context)
{
    guarded_tick tick = {dt, context, LODE_OK, false};
    if (!furnish_session(s))
        return LODE_NO_MEMORY;
    session before = *s;
    s->bare = NULL;
    lode_answer answer = call_protected(s, run_guarded_tick, &tick, 0);
    const lode_call *failed = s->bare;
    *s = before;
    /* A finaliser can fail just before the tick or just after, and the call itself can lack room.
     */
    if (answer == LODE_ERROR && (tick.is_over || !failed))
        drop_failure(s);
    if (tick.is_over)
        return tick.status;
    if (!failed)
        return lode_world_tick(s->box->world, dt, context);
    (void)fail_call(s, failed);
    return lode_world_recover(s->box->world, context);
}
