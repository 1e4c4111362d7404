/* The turn of an agent with exact timing. Its clock goes from stop to stop, and at each it comes
 * to rest. */
#include "tick.h"

#include "arbiter/arbiter.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "messages.h"
#include "params.h"
#include "runs.h"
#include "stops.h"

/* ---- Coming to rest ---- */

static bool resume_in_rest(lode_world *world, agent *a)
{
    const run_wait *wait = wait_of(a);
    turn_state *turn = &world->turn;
    if ((a->flags & (RUN_WAITING | RUN_HAS_MESSAGE)) == RUN_WAITING) {
        bool has_timed_out = turn->clock >= wait->deadline;
        if (wait->what == LODE_WAIT_POLL && !has_timed_out && notes_of(a)->polled_in == turn->span)
            return false;
        if (wait->what >= 0 && has_timed_out &&
            count_due_messages(turn->a, turn->clock, wait->what) > 0)
            return false;
    }
    notes_of(a)->polled_in = turn->span;
    return resume_run(world, a, turn->is_at_end && wait->what == WAIT_TICK_END);
}

/* Makes the first step that applies to the agent's own machine or to one layer. */
static bool step_machine(lode_world *world, agent *a)
{
    if (!a->changes) {
        if (fire_cue(world, a) || (run_is_pending(a, leaf_of(a)) && resume_in_rest(world, a)))
            return true;
        if (!flush_deferred(world, a))
            return false;
    }
    if (!(a->flags & NEEDS_DECISION))
        return false;
    if (a->requests && end_reached_requests(world, a))
        return true;
    world->turn.spent_change = false;
    if (!decide_in_turn(world, a))
        return world->turn.spent_change;
    world->turn.last_move = world->turn.steps + 1;
    return true;
}

static bool has_due_message(const lode_world *world, const agent *a)
{
    return a->messages && a->messages->due <= world->turn.clock;
}

/* A message from outside begins the count again, so that no number of them is a cycle. */
static NEVER_NULL bool make_step(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    for (agent *a = outer; a; a = next_running(a)) {
        bool applies = step_machine(world, a);
        if (!flush_deferred(world, outer))
            return false;
        if (applies) {
            turn->steps++;
            return true;
        }
    }
    if (!has_due_message(world, outer))
        return false;
    if (outer->messages->sent > turn->own_from)
        turn->steps++;
    else
        turn->steps = turn->last_move = 0;
    turn->span++;
    deliver_first_to_all(world, outer);
    return flush_deferred(world, outer);
}

/* The notes of this turn are about to be overwritten, so nothing may count on them. */
static NEVER_NULL bool give_up_rest(lode_world *world, agent *outer)
{
    for (agent *a = outer; a; a = next_running(a)) {
        a->flags &= (uint16_t)~RUN_HAS_MESSAGE;
        notes_of(a)->table = NULL;
    }
    flag_all_dirty(outer);
    world->turn.is_stuck = true;
    if (world->turn.steps - world->turn.last_move >= REMEMBERED_MOVES)
        world->turn.moves.count = 0;
    (void)refuse_cycle(world, outer, "did not come to rest in 1000 steps");
    return false;
}

STATIC_ASSERT(LODE_MAX_SETTLE == 1000, "the error gives the limit");

static NEVER_INLINE bool step_until_rest(lode_world *world, agent *a)
{
    world->turn.span++;
    do {
        if (world->turn.steps >= LODE_MAX_SETTLE)
            return give_up_rest(world, a);
    } while (make_step(world, a));
    if (a->flags & LEAVING)
        return false;
    age_triggers(a, TRIGGER_FRESH, TRIGGER_SEEN);
    return true;
}

/* A cue that is due needs no test here, since whatever made it due has marked the agent dirty. */
bool come_to_rest(lode_world *world, agent *a)
{
    bool is_at_rest = !(a->flags & NEEDS_DECISION) && !first_layer(a) &&
                      machine_of(a)->trigger_count == 0 && !has_due_message(world, a) &&
                      !run_is_pending(a, leaf_of(a));
    return is_at_rest || step_until_rest(world, a);
}

/* ---- Letting time pass ---- */

static void begin_moment(lode_world *world)
{
    world->turn.own_from = world->serial;
    world->turn.steps = world->turn.last_move = 0;
}

static void set_turn_clock(lode_world *world, agent *a, flicks clock)
{
    world->turn.clock = clock;
    if (world->turn.end != LODE_NEVER)
        a->epoch = clock; /* by hand, the clock does not follow the world's */
}

/* Uses up the turn's time until the clock reads `stop`. LODE_NEVER uses up all of it. */
static void spend_time(lode_world *world, const agent *a, flicks stop)
{
    turn_state *turn = &world->turn;
    hand_span *span = &turn->by_hand;
    if (turn->end == LODE_NEVER)
        turn->time = stop == LODE_NEVER ? world->now : later(turn->time, time_of_clock(a, stop));
    else if (stop == LODE_NEVER)
        span->used = span->length;
    else
        span->used = later(span->used, unscale_time(stop - span->clock, a->details->speed));
}

/* Moves the clock to the next stop, or to the end of the turn. False if the turn is over. */
static bool advance_clock(lode_world *world, agent *a)
{
    turn_state *turn = &world->turn;
    flicks end = turn->end;
    if (end == LODE_NEVER) {
        flicks since = a->details->since;
        if (a->flags & PAUSED || (since > turn->time && since >= world->now))
            return false;
        turn->time = later(turn->time, since);
        end = clock_at(a, world->now);
    }
    bool is_overdue = (a->requests || first_layer(a) || machine_of(a)->trigger_count > 0) &&
                      has_overdue_stop(a, turn->clock);
    if (turn->has_advanced && !is_overdue && turn->clock >= end)
        return false;

    flicks stop = is_overdue ? turn->clock : next_stop(a, turn->clock);
    flicks reached = earlier(stop, end);
    if (stop <= end)
        flag_all_dirty(a);
    spend_time(world, a, stop <= end ? stop : LODE_NEVER);
    if (reached > turn->clock)
        begin_moment(world);
    else if (is_overdue)
        turn->steps++;
    world->outermost.call.dt = seconds_from(reached - turn->clock);
    set_turn_clock(world, a, reached);
    turn->has_advanced = true;
    turn->is_at_end = reached == end;
    return true;
}

static bool age_all(lode_world *world, agent *outer)
{
    for (agent *a = outer; a; a = next_running(a)) {
        if (a->flags & RUN_WAITING && wait_of(a)->what == WAIT_TICK)
            wait_of(a)->what = WAIT_TICK_END;
        if (a->requests)
            age_jobs_and_actions(world, a);
    }
    return flush_deferred(world, outer);
}

static bool update_all(lode_world *world, agent *outer, const lode_call *last)
{
    bool stays = true;
    world->outermost.call.may_unwind = world->turn.may_unwind;
    for (agent *a = last ? world->outermost.a : outer; a && stays; a = next_running(a), last = NULL)
        stays = run_updates(world, a, last);
    (void)forbid_unwinding(world);
    return stays;
}

static NEVER_NULL bool expire_all(lode_world *world, agent *outer)
{
    for (agent *a = outer; a; a = next_running(a))
        if (a->requests)
            end_timed_out_requests(world, a);
    if (!flush_deferred(world, outer))
        return false;
    if (machine_of(outer)->trigger_count > 0)
        expire_triggers(world, outer);
    return flush_deferred(world, outer);
}

/* `last` is NULL, unless the turn goes on after that call of `update`. */
static void play_turn(lode_world *world, agent *a, const lode_call *last)
{
    if (!last) {
        begin_moment(world);
        world->turn.moves.count = 0;
        /* 1. Jobs and actions age. 2. The agent comes to rest at the start of the tick. */
        if (!age_all(world, a) || !come_to_rest(world, a))
            return;
        if (a->details->pause_due > 0)
            begin_due_pause(world, a);
    }
    /* 3. The clock goes to the next stop, `update` runs, and the agent comes to rest. */
    for (; last || (flush_deferred(world, a) && advance_clock(world, a)); last = NULL)
        if (!update_all(world, a, last) || !expire_all(world, a) || !come_to_rest(world, a))
            return;
}

FLATTEN void step_exact(lode_world *world, agent *a, const lode_call *last)
{
    world->turn.may_unwind = forbid_unwinding(world);
    play_turn(world, a, last);
    if (UNLIKELY(world->turn.is_stuck)) {
        report_error(world, a);
        if (flush_deferred(world, a) && world->turn.end != LODE_NEVER)
            set_turn_clock(world, a, world->turn.end);
    }
    world->outermost.call.may_unwind = world->turn.may_unwind;
    end_turn(world, a);
}
