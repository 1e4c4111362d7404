/* A tick under one protected call, with its handlers kept on the stack. */
#include "../worlds.h"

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

typedef struct protected_tick {
    double dt;
    void *context;
    lode_status status;
    bool is_over;
} protected_tick;

/* This is a new frame of Lua's stack, so the session is furnished anew. */
static lode_answer run_protected_tick(lua_State *L, world_box *box, const void *subject)
{
    (void)L;
    protected_tick *tick = (protected_tick *)subject;
    session *s = box->session;
    s->base = 0;
    s->machine = s->stacked = NULL;
    s->is_protected_tick = true;
    tick->status = lode_world_tick(box->world, tick->dt, tick->context);
    tick->is_over = true;
    forget_kept_handlers(s); /* from here on a finaliser could free them */
    return LODE_NO;
}

/* After a first error each handler gets its own protected call, so nothing can unwind again. */
lode_status tick_protected(session *s, double dt, void *context)
{
    protected_tick tick = {dt, context, LODE_OK, false};
    if (!prepare_stack(s))
        return LODE_NO_MEMORY;
    session before = *s;
    s->bare = NULL;
    lode_answer answer = call_protected(s, run_protected_tick, &tick, 0);
    const lode_call *failed = s->bare;
    forget_kept_handlers(s);
    *s = before;
    /* A finaliser can fail just before the tick or just after, and the call can lack room. */
    if (answer == LODE_ERROR && (tick.is_over || !failed))
        drop_error(s);
    if (tick.is_over)
        return tick.status;
    if (!failed)
        return lode_world_tick(s->box->world, dt, context);
    (void)fail_call(s, failed);
    return lode_world_recover(s->box->world, context);
}
