/* A tick under one protected call. */
#include "protected_tick.h"
#include "../refs/world_box.h"
#include "errors.h"
#include "frame.h"
#include "protected_call.h"
#include "stack.h"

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
    s->machine = NULL;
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
