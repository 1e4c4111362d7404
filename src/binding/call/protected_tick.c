/* A tick under one protected call. */
#include "protected_tick.h"
#include "../refs/world_box.h"
#include "errors.h"
#include "frame.h"
#include "lua_loop.h"
#include "protected_call.h"
#include "stack.h"

typedef struct protected_tick {
    double dt;
    void *context;
    lode_status status;
    bool is_pulled; /* lode_world_begin_tick has begun it */
    bool is_over;
} protected_tick;

static void run_pulled_tick(session *s, protected_tick *tick)
{
    tick->status = lode_world_begin_tick(s->box->world, tick->dt, tick->context);
    if (tick->status != LODE_OK)
        return;
    tick->is_pulled = true;
    run_lua_loop(s);
    s->is_in_engine = true;
    tick->status = lode_world_end_tick(s->box->world, s->pulled ? LODE_ERROR : LODE_NO);
}

/* This is a new frame of Lua's stack, so the session's values are pushed again. */
static lode_answer run_protected_tick(lua_State *L, world_box *box, const void *subject)
{
    protected_tick *tick = (protected_tick *)subject;
    session *s = box->session;
    s->base = 0;
    s->machine = NULL;
    s->is_protected_tick = true;
    if (can_use_lua_loop(L, box) && prepare_stack(s))
        run_pulled_tick(s, tick);
    else
        tick->status = lode_world_tick(box->world, tick->dt, tick->context);
    tick->is_over = true;
    forget_kept_handlers(s); /* From here on a finaliser could free them. */
    return LODE_NO;
}

/* The error is at the top. It came from a call that the engine handed out, or from the loop itself,
 * as when a signal interrupts the script. */
static lode_status end_pulled_tick(session *s, const lode_call *failed)
{
    error_source loop = {{NULL, 0, 0}, LODE_NONE, "tick", LODE_NONE};
    (void)(failed ? fail_call(s, failed) : keep_error(s, &loop));
    return lode_world_end_tick(s->box->world, failed ? LODE_ERROR : LODE_NO);
}

/* After a first error each handler gets its own protected call, so nothing can unwind again. */
lode_status tick_protected(session *s, double dt, void *context)
{
    protected_tick tick = {dt, context, LODE_OK, false, false};
    if (!prepare_stack(s))
        return LODE_NO_MEMORY;
    s->bare = s->pulled = NULL;
    s->is_in_engine = false;
    session before = *s;
    lode_answer answer = call_protected(s, run_protected_tick, &tick, 0);
    session after = *s;
    forget_kept_handlers(s);
    *s = before;
    if (!tick.is_over && tick.is_pulled && !after.is_in_engine)
        return end_pulled_tick(s, after.pulled);
    /* A finaliser can fail just before the tick or just after, and the call can lack room. */
    if (answer == LODE_ERROR && (tick.is_over || !after.bare))
        drop_error(s);
    if (tick.is_over)
        return tick.status;
    if (!after.bare)
        return lode_world_tick(s->box->world, dt, context);
    (void)fail_call(s, after.bare);
    return lode_world_recover(s->box->world, context);
}
