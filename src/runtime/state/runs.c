/* A state's `run`: when it is resumed. The coroutine itself is the host's. */
#include "state.h"

lode_status lode_agent_wait(lode_agent handle, lode_id what, double seconds)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    const frame *f = world->running;
    if (!f || f->a != a || f->call.hook != LODE_RUN)
        return set_error(world, LODE_INVALID, "only an agent's own `run` can wait");
    if (what != LODE_WAIT_TIME && what != LODE_WAIT_POLL && !lode_world_message_name(world, what))
        return set_error(world, LODE_INVALID, "cannot wait for the id %ld", (long)what);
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

/* `wait_until` asks once at the end of the tick. With exact timing and in a settle, it asks once in
 * each rest. */
static bool may_poll(const lode_world *world, const agent *a)
{
    const turn_state *turn = &world->turn;
    uint64_t polled_at = scratch_of(a)->polled_at;
    if (turn->is_settling || is_exact(a))
        return (turn->is_settling || !stands_still(world, turn->a)) &&
               polled_at < turn->rest_began_at;
    return turn->has_updated && polled_at < turn->began_at;
}

static bool has_timed_out(const lode_world *world, const agent *a)
{
    const run_wait *wait = wait_of(a);
    agent *outer = outer_of(a);
    if (wait->what == WAIT_TICK || wait->what == WAIT_TICK_END)
        return wait->what == WAIT_TICK_END && world->tick.phase == TICK_END &&
               !is_clock_behind(world, outer) && has_run_in_tick(world, outer);
    flicks clock = clock_of(world, a);
    return clock >= wait->deadline &&
           (wait->what < 0 || count_due_messages(outer, clock, wait->what) == 0);
}

NEVER_INLINE bool resume_run(lode_world *world, agent *a)
{
    ASSERT(world->turn.a == outer_of(a) && run_is_pending(a, leaf_of(a)));
    run_wait *wait = wait_of(a);
    lode_wake why = LODE_WAKE_POLL;
    if (!(a->flags & RUN_WAITING))
        why = LODE_WAKE_START;
    else if (a->flags & RUN_HAS_MESSAGE)
        why = LODE_WAKE_MESSAGE;
    else if (has_timed_out(world, a))
        why = LODE_WAKE_TIME;
    else if (wait->what != LODE_WAIT_POLL || !may_poll(world, a))
        return false;

    uint32_t stamp = wait->stamp;
    if (why != LODE_WAKE_POLL) {
        wait->what = WAIT_TICK;
        wait->deadline = 0;
        wait->stamp = (uint32_t)++world->serial;
    }
    scratch_of(a)->polled_at = ++world->turn.stamp;
    a->flags &= (uint16_t)~RUN_FLAGS;
    lode_answer answer =
        call_run(world, a, why, why == LODE_WAKE_MESSAGE ? world->turn.awaited : 0);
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
