/* The turn of an agent that has more than a plain one: layers, cues, triggers or a clock of its
 * own. Default timing is here, and exact timing is in exact_turn.c. */
#include "tick.h"

#include "arbiter/arbiter.h"
#include "deferred.h"
#include "messages.h"
#include "params.h"
#include "runs.h"
#include "schedule.h"
#include "stops.h"

void begin_turn(lode_world *world, agent *a)
{
    turn_state *turn = &world->turn;
    ASSERT(!turn->a && !turn->awaited && !(a->flags & IS_LAYER));
    turn->clock = clock_of(world, a);
    turn->a = a;
    turn->number++;
    turn->time = world->now;
    turn->end = LODE_NEVER;
    turn->has_advanced = turn->is_at_end = turn->is_stuck = false;
    turn->may_unwind = world->outermost.call.may_unwind;
    world->outermost.call.may_unwind = false;
}

void end_turn(lode_world *world, agent *a)
{
    turn_state *turn = &world->turn;
    replace_data(world, &turn->awaited, 0);
    turn->a = NULL;
    world->outermost.call.may_unwind = turn->may_unwind;
    if (!(a->flags & LEAVING))
        sleep_until_stop(world, a);
}

bool run_turn_updates(lode_world *world, size_t place, const lode_call *last)
{
    world->turn.updating = place;
    world->outermost.call.may_unwind = world->turn.may_unwind;
    bool stays = run_updates(world, running_at(world->turn.a, place), last);
    world->outermost.call.may_unwind = false;
    return stays;
}

/* After a cue has asked for a change, later cues wait for the decision. */
static bool fire_cues(lode_world *world, agent *a)
{
    if (!(leaf_of(a)->path_has & PATH_HAS_CUES))
        return true;
    for (uint64_t before = world->serial; fire_cue(world, a); before = world->serial) {
        bool has_asked = has_change_after(a, before);
        if (!flush_deferred(world, a))
            return false;
        if (has_asked)
            break;
    }
    return true;
}

/* A `run` that was waiting before a restore must wait again before any message is delivered. */
static bool restart_runs(lode_world *world, agent *outer)
{
    for (size_t i = 0; i < running_count(outer); i++) {
        agent *a = running_at(outer, i);
        if (!(a->flags & RUN_RESTARTS))
            continue;
        a->flags &= (uint16_t)~RUN_RESTARTS;
        if (run_is_pending(a, leaf_of(a)))
            resume_run(world, a, false);
        if (a->flags & RUN_WAITING)
            a->flags |= RUN_RESTARTS; /* until step 2, which it then skips */
        if (!flush_deferred(world, a))
            return false;
    }
    return true;
}

static bool resume_unless_restarted(lode_world *world, agent *a, bool is_tick)
{
    bool has_just_started = (a->flags & (RUN_RESTARTS | RUN_HAS_MESSAGE)) == RUN_RESTARTS;
    a->flags &= (uint16_t)~RUN_RESTARTS;
    if (!has_just_started && run_is_pending(a, leaf_of(a)))
        resume_run(world, a, is_tick);
    return flush_deferred(world, a);
}

/* The steps that follow `update`, for the agent or one layer. True if it moved. */
static bool step_after_updates(lode_world *world, agent *a, bool is_tick)
{
    if (!fire_cues(world, a) || !resume_unless_restarted(world, a, is_tick))
        return false;
    if (is_tick && a->requests)
        age_requests(world, a);
    if (!flush_deferred(world, a))
        return false;
    if (!(a->flags & IS_LAYER))
        age_triggers(a, TRIGGER_FRESH, TRIGGER_DECIDING);
    bool has_moved = a->flags & NEEDS_DECISION && decide_in_turn(world, a);
    flush_deferred(world, a);
    return has_moved;
}

/* A move changes the list only behind the one that moves, so an index stays good. */
static FLATTEN NEVER_INLINE bool step_all_machines(lode_world *world, agent *outer, bool is_tick,
                                                   const lode_call *last)
{
    bool has_moved = false;
    size_t i = last ? world->turn.updating : 0;
    for (; !(outer->flags & LEAVING) && i < running_count(outer); i++, last = NULL) {
        agent *a = running_at(outer, i);
        if (i > 0 && notes_of(a)->started_in == world->turn.number)
            continue;
        if (!is_tick || !leaf_of(a)->updates || run_turn_updates(world, i, last))
            has_moved |= step_after_updates(world, a, is_tick);
    }
    if (!(outer->flags & LEAVING) && machine_of(outer)->trigger_count > 0) {
        age_triggers(outer, TRIGGER_DECIDING, TRIGGER_SEEN);
        expire_triggers(world, outer);
        flush_deferred(world, outer);
    }
    return has_moved;
}

/* True if delivery was cut short. */
static bool deliver_after_preparing(lode_world *world, agent *a)
{
    if (machine_of(a)->trigger_count > 0)
        expire_triggers(world, a);
    return flush_deferred(world, a) && (!a->population->has_runs || restart_runs(world, a)) &&
           a->messages && deliver_to_all(world, a);
}

bool settle_round(lode_world *world, agent *a)
{
    world->barrier = world->serial;
    world->turn.number++;
    flag_all_dirty(a);
    bool is_cut_short = deliver_after_preparing(world, a);
    bool has_moved = step_all_machines(world, a, false, NULL);
    for (size_t i = 0; !(a->flags & LEAVING) && i < running_count(a); i++)
        is_cut_short |= has_due_cue(running_at(a, i), clock_of(world, a));
    return has_moved || is_cut_short;
}

static void step_with_default_timing(lode_world *world, agent *a, const lode_call *last)
{
    if (!last)
        deliver_after_preparing(world, a);
    step_all_machines(world, a, true, last);
    if (!(a->flags & LEAVING) && details_of(a)->pause_due > 0)
        begin_due_pause(world, a);
    flush_deferred(world, a);
}

/* Each turn gives `update` its own `dt`, and the next plain turn counts on the world's. */
static void finish_extended_turn(lode_world *world, agent *a, const lode_call *last)
{
    if (is_exact(a))
        step_exact(world, a, last);
    else
        step_with_default_timing(world, a, last);
    end_turn(world, a);
    world->outermost.call.dt = seconds_from(world->now - world->tick_start);
}

void resume_extended_turn(lode_world *world, const lode_call *last)
{
    world->outermost.call.may_unwind = false;
    finish_extended_turn(world, world->turn.a, last);
}

/* Sets the `dt` of a turn with default timing. */
static void pass_time(lode_world *world, agent *a, flicks dt)
{
    flicks clock = clock_of(world, a);
    world->outermost.call.dt = seconds_from(dt);
    if (a->flags & EXTENDED && next_stop(a, clock - dt) <= clock)
        flag_all_dirty(a);
}

static void begin_turn_by_hand(lode_world *world, agent *a, flicks dt)
{
    plan_turn_by_hand(&world->turn, dt, details_of(a)->speed);
    if (!is_exact(a)) {
        flicks passed = world->turn.end - world->turn.clock;
        a->epoch += passed;
        pass_time(world, a, passed);
    }
}

void take_extended_turn(lode_world *world, agent *a, flicks by_hand)
{
    bool is_extended = (a->flags & EXTENDED) != 0;
    if (by_hand == LODE_NEVER && details_of(a)->since > world->tick_start &&
        a->details->since >= world->now) {
        put_to_sleep(world, a);
        set_world_alarm(world, a, a->details->since);
        return;
    }
    begin_turn(world, a);
    if (by_hand != LODE_NEVER) {
        begin_turn_by_hand(world, a, by_hand);
    } else if (is_exact(a)) {
        world->turn.time = later(world->tick_start, a->details->since);
        world->turn.clock = clock_at(a, world->tick_start);
    } else if (is_extended) {
        pass_time(world, a, world->turn.clock - clock_at(a, world->tick_start));
    }
    finish_extended_turn(world, a, NULL);
}
