/* A state's `run`: when it is resumed. The coroutine itself is the host's. */
#include "runtime.h"

/* A wait of no time lasts until the next tick, which `settle` is not. */
enum { WAIT_TICK = -3 };

lode_status lode_agent_wait(lode_agent handle, lode_id what, double seconds)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    const frame *f = world->running;
    if (!f || f->a != a || f->call.hook != LODE_RUN)
        return refuse(world, LODE_INVALID, "only an agent's own `run` can wait");
    if (what != LODE_WAIT_TIME && what != LODE_WAIT_POLL && !lode_world_message_name(world, what))
        return refuse(world, LODE_INVALID, "cannot wait for the id %ld", (long)what);
    if (seconds != LODE_FOREVER && !is_valid_seconds(seconds))
        return refuse_seconds(world, "a wait", seconds);

    flicks clock = clock_of(world, a);
    run_wait *wait = wait_of(a);
    wait->deadline = seconds == LODE_FOREVER ? LODE_NEVER : clock + flicks_from(seconds);
    wait->what = what == LODE_WAIT_TIME && wait->deadline == clock ? WAIT_TICK : what;
    return LODE_OK;
}

static lode_answer call_run(lode_world *world, agent *a, lode_wake why, lode_data data)
{
    frame f;
    prepare_frame(&f, world, a, LODE_RUN, a->state);
    f.call.wake = why;
    f.call.data = data;
    return invoke(world, &f, &leaf_of(a)->run);
}

NEVER_INLINE void resume_run(lode_world *world, agent *a, bool in_tick)
{
    run_wait *wait = wait_of(a);
    lode_wake why = LODE_WAKE_POLL;
    if (!(a->flags & RUN_WAITING))
        why = LODE_WAKE_START;
    else if (a->flags & RUN_HAS_MESSAGE && a->messages)
        why = LODE_WAKE_MESSAGE;
    else if (clock_of(world, a) >= wait->deadline && (in_tick || wait->what != WAIT_TICK))
        why = LODE_WAKE_TIME;
    else if (wait->what != LODE_WAIT_POLL)
        return;

    if (why != LODE_WAKE_POLL) {
        wait->what = WAIT_TICK;
        wait->deadline = 0;
    }
    lode_data data = why == LODE_WAKE_MESSAGE ? take_message(world, a).data : 0;
    a->flags &= (uint16_t)~RUN_FLAGS;
    bool waits = call_run(world, a, why, data) == LODE_YES;
    a->flags |= waits ? RUN_WAITING : RUN_OVER | NEEDS_DECISION;
    release_data(world, data);
}

NEVER_INLINE void close_run(lode_world *world, agent *a)
{
    if (!(a->flags & RUN_WAITING))
        return;
    a->flags &= (uint16_t)~RUN_FLAGS;
    call_run(world, a, LODE_WAKE_CLOSE, 0);
}

flicks next_resume(const agent *a)
{
    const run_wait *wait = wait_of(a);
    return a->flags & RUN_WAITING && wait->what != LODE_WAIT_POLL ? wait->deadline : 0;
}
