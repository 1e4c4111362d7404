/* A call from Lua into the engine, and the way back into Lua from the handlers that it runs. */
#include "../worlds.h"

static inline void begin_session(session *s, lua_State *L, world_box *box, int self)
{
    s->L = L;
    s->box = box;
    s->outer = box->session;
    s->self = self;
    s->base = s->top = 0;
    s->machine = s->stacked = NULL;
    s->first_error = s->outer ? box->error_count : 0;
    s->call_first = 0;
    s->is_protected_tick = false;
    s->kept = NULL;
    box->session = s;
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
 * error is made ready before the one, and the errors are counted again after the other. */
static NEVER_INLINE void finish_session(const session *s, lode_status status)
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
    if ((has_errors && !report_errors(L, s->self, box, s->first_error, !s->outer)) || is_refused)
        lua_error(L);
}

void close_session(session *s, lode_status status)
{
    world_box *box = s->box;
    box->session = s->outer;
    if (status != LODE_OK || box->needs_sweep || box->error_count > 0 || box->is_finalised)
        finish_session(s, status);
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
    box->session = s.outer;
    lua_settop(L, s.self - 1);
    return answer;
}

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
