/* Running C code that may raise, from inside the engine. */
#include "protected_call.h"
#include "../refs/world_box.h"
#include "frame.h"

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
