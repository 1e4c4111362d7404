/* What a session keeps on the Lua stack for its handlers. */
#include "stack.h"
#include "../refs/agent_refs.h"
#include "../refs/lua_handler.h"
#include "../refs/machine_refs.h"
#include "../refs/script_machine.h"
#include "../refs/world_box.h"
#include "errors.h"
#include "frame.h"
#include "protected_call.h"

enum { MOST_KEPT = 1000 };

/* One that an outer tick keeps stays that tick's. */
bool keep_handler(session *s, const lode_call *call)
{
    lua_handler *handler = (lua_handler *)call->user;
    if (!s->is_protected_tick || s->box->has_c_host || handler->kept_by || s->top > MOST_KEPT)
        return false;
    s->bare = call; /* should growing the stack raise, as in 5.1, it is this handler's error */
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

void note_c_host(world_box *box)
{
    box->has_c_host = true;
    for (session *s = box->session; s; s = s->outer) {
        s->machine = NULL;
        forget_kept_handlers(s);
    }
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
    register_pending_spawn(L, 1, box);
    return LODE_NO;
}

bool prepare_stack(session *s)
{
    lua_State *L = s->L;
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
    if (try_job(s, register_spawn_job, NULL))
        return true;
    /* It stays the pending spawn, and whoever next meets it tries again. */
    note_c_host(s->box);
    return false;
}

static bool stack_machine(session *s, script_machine *shared)
{
    if (s->stacked != shared) {
        push_machine_table(s->L, s->self, shared);
        s->stacked = lua_istable(s->L, -1) ? shared : NULL;
        lua_replace(s->L, s->base + SESSION_MACHINE);
    }
    return s->stacked != NULL;
}

static bool is_registered(const session *s, lode_agent handle)
{
    lua_rawgeti(s->L, s->base + SESSION_AGENTS, key_of_slot(handle.slot));
    const agent_ref *ref = (const agent_ref *)lua_touserdata(s->L, -1);
    lua_pop(s->L, 1);
    return ref && ref->generation == handle.generation;
}

static lode_answer register_host_agent_job(lua_State *L, world_box *box, const void *subject)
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
    if (!s->box->has_c_host) {
        s->machine = stack_machine(s, shared) ? shared : NULL;
        return s->machine != NULL;
    }
    if (is_registered(s, call->agent) && stack_machine(s, shared))
        return true;
    return try_job(s, register_host_agent_job, &call->agent) && is_registered(s, call->agent) &&
           stack_machine(s, shared);
}
