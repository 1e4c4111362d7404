/* A state's `run`: when it is resumed. The coroutine itself is the host's. */
#include "runs.h"

#include "clock.h"
#include "errors.h"
#include "handlers.h"
#include "layers.h"
#include "message_queue.h"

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
    wait->stamp = (uint32_t)++world->serial;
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

/* In a plain turn the awaited message is still the agent's first. Other turns have taken it. */
static lode_data take_awaited(lode_world *world, agent *a)
{
    if (!world->turn.a)
        return take_message(world, a).data;
    retain_data(world, world->turn.awaited);
    return world->turn.awaited;
}

NEVER_INLINE bool resume_run(lode_world *world, agent *a, bool ends_tick_wait)
{
    run_wait *wait = wait_of(a);
    bool waits_for_tick = wait->what == WAIT_TICK || wait->what == WAIT_TICK_END;
    lode_wake why = LODE_WAKE_POLL;
    if (!(a->flags & RUN_WAITING))
        why = LODE_WAKE_START;
    else if (a->flags & RUN_HAS_MESSAGE)
        why = LODE_WAKE_MESSAGE;
    else if (waits_for_tick ? ends_tick_wait : clock_of(world, a) >= wait->deadline)
        why = LODE_WAKE_TIME;
    else if (wait->what != LODE_WAIT_POLL)
        return false;

    uint32_t stamp = wait->stamp;
    if (why != LODE_WAKE_POLL) {
        wait->what = WAIT_TICK;
        wait->deadline = 0;
        wait->stamp = (uint32_t)++world->serial;
    }
    lode_data data = why == LODE_WAKE_MESSAGE ? take_awaited(world, a) : 0;
    a->flags &= (uint16_t)~RUN_FLAGS;
    lode_answer answer = call_run(world, a, why, data);
    release_data(world, data);
    if (answer == LODE_YES) {
        a->flags |= RUN_WAITING;
        return why != LODE_WAKE_POLL || wait->stamp != stamp;
    }
    a->flags |= answer == LODE_ERROR ? RUN_OVER | RUN_FAILED : RUN_OVER;
    mark_dependents_dirty(world, a);
    return true;
}

NEVER_INLINE void close_run(lode_world *world, agent *a)
{
    if (!(a->flags & RUN_WAITING))
        return;
    a->flags &= (uint16_t)~RUN_FLAGS;
    call_run(world, a, LODE_WAKE_CLOSE, 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): It goes no deeper than LODE_MAX_LAYERS. */
void close_runs_from(lode_world *world, agent *a)
{
    if (next_running(a))
        close_runs_from(world, next_running(a));
    close_run(world, a);
}

flicks next_resume(const agent *a)
{
    const run_wait *wait = wait_of(a);
    return a->flags & RUN_WAITING && wait->what != LODE_WAIT_POLL ? wait->deadline : 0;
}
