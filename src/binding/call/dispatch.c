/* Calling a Lua function as a handler of the engine. */
#include "call.h"

static inline bool ask_for_result(const session *s, const lode_call *call, lode_id target)
{
    return call == s->due.call ? lode_world_take_result(s->box->world, target)
                               : lode_agent_change(call->agent, target, 0, 0) == LODE_OK;
}

/* A bare name that is known needs nothing that can raise. */
FLATTEN NEVER_INLINE lode_answer take_change(session *s, const lode_call *call, int count)
{
    const name_cache *states = &((const lua_handler *)call->user)->machine->names[LODE_STATES];
    if (count == 1) {
        lode_id target = cache_find(states, compat_string_address(s->L, -1));
        if (target != LODE_NONE ? ask_for_result(s, call, target) : !lua_toboolean(s->L, -1)) {
            lua_pop(s->L, 1);
            return LODE_NO;
        }
    } else {
        lua_pop(s->L, count - 2);
    }
    lode_answer answer = call_protected(s, take_results, call, count > 1 ? 2 : 1);
    return answer == LODE_ERROR ? fail_call(s, call) : answer;
}

static NEVER_INLINE void push_listed_name(const session *s, const lode_call *call, lode_space space,
                                          lode_id id)
{
    script_machine *shared = ((const lua_handler *)call->user)->machine;
    if (s->machine == shared)
        lua_pushvalue(s->L, s->base + SESSION_MACHINE);
    else
        push_machine_table(s->L, s->self, shared);
    lua_rawgeti(s->L, -1, 1 + (int)space);
    lua_rawgeti(s->L, -1, id + 1);
    lua_replace(s->L, -3);
    lua_pop(s->L, 1);
}

/* Those after the owner and the agent, for any handler but `update`. Returns how many. */
static NEVER_INLINE int push_further_arguments(const session *s, const lode_call *call)
{
    switch (call->hook) {
    case LODE_EXIT:
        push_listed_name(s, call, LODE_STATES, call->to);
        return 1;
    case LODE_MOVED:
        push_listed_name(s, call, LODE_STATES, call->from);
        push_listed_name(s, call, LODE_STATES, call->to);
        return 2;
    case LODE_ENDED:
        push_listed_name(s, call, LODE_REQUESTS, call->name);
        lua_rawgeti(s->L, s->base + SESSION_ANCHORS, ANCHOR_ENDINGS + (int)call->ending);
        push_data(s->L, s->self, call->data);
        return 3;
    case LODE_WHEN:
    case LODE_CUE:
        return 0;
    default:
        push_data(s->L, s->self, call->data);
        return 1;
    }
}

/* Pushes the owner, and as many more arguments as the function can see. Returns how many. */
static inline int push_subjects(const session *s, const lode_call *call, int arity)
{
    lua_rawgeti(s->L, s->base + SESSION_OWNERS, key_of_slot(call->agent.slot));
    if (arity < 2)
        return 1;
    lua_rawgeti(s->L, s->base + SESSION_AGENTS, key_of_slot(call->agent.slot));
    if (arity < 3)
        return 2;
    if (call->hook != LODE_UPDATE)
        return 2 + push_further_arguments(s, call);
    lua_pushnumber(s->L, (lua_Number)call->dt);
    return 3;
}

static int push_handler(const session *s, const lode_call *call, int arity)
{
    lua_rawgeti(s->L, s->base + SESSION_MACHINE, ((const lua_handler *)call->user)->index);
    return push_subjects(s, call, arity);
}

/* agent:call's arguments lie on the stack. The results stay there, unless they are lode.pass. */
static NEVER_INLINE lode_answer call_with_arguments(session *s, const lode_call *call)
{
    lua_State *L = s->L;
    int top = lua_gettop(L);
    int first = s->call_first;
    int count = s->call_count;
    s->call_first = s->call_count = 0;
    push_handler(s, call, 2);
    for (int i = 0; i < count; i++)
        lua_pushvalue(L, first + i);
    if (lua_pcall(L, 2 + count, LUA_MULTRET, s->base + SESSION_TRACER) != 0)
        return fail_call(s, call);
    if (lua_gettop(L) > top && is_pass(L, top + 1, s->box)) {
        lua_settop(L, top);
        s->call_first = first;
        s->call_count = count;
        return LODE_PASS;
    }
    if (lua_gettop(L) - top > FEW_RESULTS && !compat_try_stack(L, SESSION_STACK)) {
        lua_settop(L, top + 1);
        return lose_error(s);
    }
    s->call_count = lua_gettop(L) - top;
    s->top = lua_gettop(L);
    return LODE_NO;
}

static bool call_lua_handler(const session *s, const lode_call *call, int results)
{
    int count = push_handler(s, call, ((const lua_handler *)call->user)->arity);
    return lua_pcall(s->L, count, results, s->base + SESSION_TRACER) == 0;
}

static inline lode_answer take_any_change(session *s, const lode_call *call)
{
    int results = lua_gettop(s->L) - s->top;
    return results == 0 ? LODE_NO : take_change(s, call, results);
}

static inline bool may_name_state(const lode_call *call)
{
    return call->hook == LODE_UPDATE || call->hook == LODE_CUE || call->hook == LODE_ON;
}

static inline bool prepare_call(session *s, const lode_call *call)
{
    return (((const lua_handler *)call->user)->machine == s->machine &&
            is_registered(s->box, call->agent.slot)) ||
           prepare_stack_for(s, call);
}

/* An action's result is at 2. */
static lode_answer take_move_data(lua_State *L, world_box *box, const void *subject)
{
    lode_data data = make_data(L, 1, box, 2);
    lode_status status = lode_agent_set_move_data(((const lode_call *)subject)->agent, data);
    drop_data(box, data);
    check_status(L, box, status);
    return LODE_NO;
}

/* Here each handler has a protected call of its own. */
static FLATTEN NEVER_INLINE lode_answer dispatch(session *s, const void *subject)
{
    const lode_call *call = (const lode_call *)subject;
    if (!prepare_call(s, call))
        return LODE_ERROR;
    if (call->hook == LODE_RUN) {
        lode_answer answer = call_protected(s, drive_run, call, 0);
        return answer == LODE_ERROR ? fail_call(s, call) : answer;
    }
    if (call->hook == LODE_CALL && s->call_first)
        return call_with_arguments(s, call);

    bool names_state = may_name_state(call);
    if (!call_lua_handler(s, call, names_state ? LUA_MULTRET : 1))
        return fail_call(s, call);
    if (names_state)
        return take_any_change(s, call);
    if (call->hook == LODE_MOVE_ACTION && !lua_isnil(s->L, -1))
        return call_protected(s, take_move_data, call, 1) == LODE_ERROR ? fail_call(s, call)
                                                                        : LODE_NO;
    lode_answer answer = LODE_NO;
    if (call->hook == LODE_WHEN || call->hook == LODE_ON_WHEN)
        answer = lua_toboolean(s->L, -1) ? LODE_YES : LODE_NO;
    else if (call->hook == LODE_CALL && is_pass(s->L, -1, s->box))
        answer = LODE_PASS;
    lua_pop(s->L, 1);
    return answer;
}

lode_answer run_lua_handler(const lode_call *call)
{
    return work_in_session(call->context, call->agent.world, dispatch, call);
}

/* ---- The calls that a tick hands out. It keeps their functions on the stack. ---- */

enum { MOST_KEPT = 1000 };

/* A handler that the tick of an outer world keeps is not kept again. */
static NEVER_INLINE bool keep_handler(session *s, const lode_call *call)
{
    lua_handler *handler = (lua_handler *)call->user;
    if (!prepare_call(s, call))
        return false;
    if (!handler->kept_by && s->top <= MOST_KEPT && lua_checkstack(s->L, 1 + SESSION_STACK)) {
        lua_rawgeti(s->L, s->base + SESSION_MACHINE, handler->index);
        handler->kept_by = s;
        handler->kept_at = ++s->top;
        handler->next_kept = s->kept;
        s->kept = handler;
    }
    return true;
}

void forget_kept_handlers(session *s)
{
    for (; s->kept; s->kept = s->kept->next_kept)
        s->kept->kept_by = NULL;
}

lode_answer make_due_call(session *s, lode_due_call due)
{
    const lode_call *call = due.call;
    const lua_handler *handler = (const lua_handler *)call->user;
    lua_State *L = s->L;
    if (UNLIKELY(due.fn != run_lua_handler))
        return due.fn(call);
    if (UNLIKELY(handler->kept_by != s || !is_registered(s->box, call->agent.slot))) {
        if (!keep_handler(s, call))
            return LODE_ERROR;
        if (handler->kept_by != s)
            return run_lua_handler(call);
    }
    lua_pushvalue(L, handler->kept_at);
    int count = push_subjects(s, call, handler->arity);
    if (call->hook == LODE_ENTER || call->hook == LODE_EXIT) {
        lua_call(L, count, 0);
        return LODE_NO;
    }
    lua_call(L, count, LUA_MULTRET);
    return take_any_change(s, call);
}
