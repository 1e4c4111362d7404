/* Making the calls that a tick hands out, under one protected call. */
#include "call.h"

/* This is a new frame of Lua's stack, so the session's values are pushed again. */
static FLATTEN lode_answer make_calls(lua_State *L, world_box *box, const void *subject)
{
    (void)subject;
    session *s = box->session;
    lode_world *world = box->world;
    s->self = 1;
    s->base = 0;
    s->machine = NULL;
    if (!prepare_stack(s))
        return LODE_NO;
    bool uses_lua_loop = can_use_lua_loop(L, box);
    if (uses_lua_loop)
        reset_lua_loop(L, box->module);
    for (lode_due_call due; (s->due = due = lode_world_next_call(world, true)).call;)
        if (UNLIKELY((uses_lua_loop ? run_lua_loop(s) : make_due_call(s, due)) == LODE_ERROR))
            lode_world_fail_call(world);
    forget_kept_handlers(s); /* From here on a finaliser could free them. */
    return LODE_NO;
}

/* A handler's error ends the protected call, and the tick goes on in a new one. After any other
 * error the engine makes the calls that are left, each with a protected call of its own. */
static lode_answer make_calls_protected(session *s, const void *subject)
{
    s->kept = NULL;
    s->is_in_lua_loop = false;
    while (prepare_stack(s)) {
        session before = *s;
        lode_answer answer = call_protected(s, make_calls, subject, 0);
        session after = *s;
        forget_kept_handlers(s);
        *s = before;
        if (answer != LODE_ERROR)
            break;
        if (after.is_in_lua_loop)
            reset_lua_loop(s->L, s->box->module);
        if (!after.due.call) {
            /* A signal can interrupt the loop. A finaliser can fail just before it or just after.
             */
            error_source loop = {{NULL, 0, 0}, LODE_NONE, "tick", LODE_NONE};
            if (after.is_in_lua_loop)
                return keep_error(s, &loop);
            drop_error(s);
            break;
        }
        (void)fail_call(s, after.due.call);
        lode_world_fail_call(s->box->world);
    }
    return LODE_NO;
}

void drive_tick(void *user, void *context)
{
    const world_box *box = (const world_box *)user;
    const module_state *module = box->module;
    bool has_loop = COMPAT_MAY_BE_LUAJIT && module->loop;
    loop_place place = ZEROED;
    if (has_loop)
        place = keep_loop_place(module);
    (void)work_in_session(context, box->world, make_calls_protected, NULL);
    if (has_loop)
        return_to_loop_place(module, &place);
}
