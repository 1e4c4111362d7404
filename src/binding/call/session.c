/* A call from Lua into the engine, and the way back into Lua from the handlers that it runs. */
#include "session.h"
#include "../refs/refs.h"
#include "../refs/status.h"
#include "../refs/world_box.h"
#include "frame.h"
#include "on_error.h"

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
    s->is_protected_tick = false;
    s->kept = NULL;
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
    end_session(s);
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
