/* A call from Lua into the engine, and the way back into Lua from the handlers that it runs. */
#include "worlds.h"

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
    s->newborn = NULL;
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

static COLD void finish_session(const session *s, lode_status status)
{
    lua_State *L = s->L;
    world_box *box = s->box;
    luaL_checkstack(L, SESSION_STACK, NULL);
    if (!s->outer && box->needs_sweep && box->world)
        sweep(L, s->self, box);
    bool has_errors = box->error_count > s->first_error;
    /* on_error may drive the world, so the call's own error is made ready first. */
    bool is_refused = status != LODE_OK && !(status == LODE_FAILED && has_errors);
    if (is_refused)
        push_status(L, box, status);
    if (!s->outer && box->is_doomed)
        close_box(box);
    if ((has_errors && !report_errors(L, s->self, box, s->first_error, !s->outer)) || is_refused)
        lua_error(L);
}

void close_session(session *s, lode_status status)
{
    world_box *box = s->box;
    box->session = s->outer;
    if (status != LODE_OK || box->needs_sweep || box->error_count > 0 || box->is_doomed)
        finish_session(s, status);
}

COLD lode_answer work_for_host(void *context, const lode_world *world, session_job job,
                               const void *subject)
{
    lua_State *L = (lua_State *)context;
    world_box *box = L && lua_checkstack(L, SESSION_STACK) ? push_world_of(L, world) : NULL;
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

COLD lode_answer call_protected(session *s, protected_job job, const void *subject, int count)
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

static lode_answer anchor_newborn(lua_State *L, world_box *box, const void *subject)
{
    (void)box;
    const lode_agent *newborn = (const lode_agent *)subject;
    agent_ref *ref = (agent_ref *)lua_touserdata(L, 2);
    ref->slot = newborn->slot;
    ref->generation = newborn->generation;
    for (int anchor = ANCHOR_OWNERS; anchor <= ANCHOR_AGENTS; anchor++) {
        push_anchor(L, 1, anchor);
        lua_pushvalue(L, anchor == ANCHOR_AGENTS ? 2 : 3);
        lua_rawseti(L, -2, key_of_slot(ref->slot));
    }
    return LODE_NO;
}

bool furnish_session(session *s)
{
    lua_State *L = s->L;
    if (!s->base) {
        if (!lua_checkstack(L, SESSION_STACK))
            return false;
        push_anchors(L, s->self);
        s->base = lua_gettop(L);
        lua_rawgeti(L, s->base, ANCHOR_TRACER);
        lua_rawgeti(L, s->base, ANCHOR_OWNERS);
        lua_rawgeti(L, s->base, ANCHOR_AGENTS);
        lua_pushnil(L);
        s->top = lua_gettop(L);
    }
    if (!s->newborn)
        return true;
    lua_pushvalue(L, s->newborn_at);
    lua_pushvalue(L, s->newborn_at + 1);
    if (call_protected(s, anchor_newborn, s->newborn, 2) == LODE_ERROR) {
        lua_pop(L, 1);
        return false;
    }
    s->newborn = NULL;
    return true;
}
