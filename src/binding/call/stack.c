/* What a session keeps on the Lua stack for its handlers. */
#include "stack.h"
#include "../refs/agent_refs.h"
#include "../refs/lua_handler.h"
#include "../refs/machine_refs.h"
#include "../refs/script_machine.h"
#include "../refs/world_box.h"
#include "../util/module_state.h"
#include "errors.h"
#include "frame.h"
#include "protected_call.h"

enum { MOST_KEPT = 1000 };

/* A handler that an outer tick keeps is not kept again. */
bool keep_handler(session *s, const lode_call *call)
{
    lua_handler *handler = (lua_handler *)call->user;
    if (!s->is_protected_tick || handler->kept_by || s->top > MOST_KEPT)
        return false;
    if (call->may_unwind)
        s->bare = call; /* should growing the stack raise, it is this handler's error */
    else if (COMPAT_CHECKSTACK_MAY_RAISE)
        return false;
    if (!lua_checkstack(s->L, 1 + SESSION_STACK))
        return false;
    lua_rawgeti(s->L, s->base + SESSION_MACHINE, handler->index);
    handler->kept_by = call->context;
    handler->kept_at = ++s->top;
    handler->next_kept = s->kept;
    s->kept = handler;
    return true;
}

void forget_kept_handlers(session *s)
{
    for (; s->kept; s->kept = s->kept->next_kept)
        s->kept->kept_by = NULL;
}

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
