/* The turn of an agent that has more than a plain one: layers, cues, triggers or a clock of its
 * own. Default timing is here, and exact timing is in exact_turn.c. */
#include "tick.h"

#include "arbiter/arbiter.h"
#include "calm_turn.h"
#include "deferred.h"
#include "messages.h"
#include "params.h"
#include "runs.h"
#include "schedule.h"
#include "stops.h"

void begin_turn(lode_world *world, agent *a, flicks clock)
{
    turn_state *turn = &world->turn;
    begin_default_turn(world, a, clock);
    turn->time = world->now;
    turn->end = LODE_NEVER;
    turn->has_advanced = turn->is_at_end = turn->is_stuck = false;
}

void end_turn(lode_world *world, agent *a)
{
    turn_state *turn = &world->turn;
    if (UNLIKELY(turn->awaited))
        replace_data(world, &turn->awaited, 0);
    turn->a = NULL;
    if (!(a->flags & LEAVING) && (turn->has_decided || !leaf_of(a)->updates))
        await_next_stop(world, a, turn->has_decided);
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
    for (agent *a = outer; a; a = next_running(a)) {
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

/* The steps between `update` and the decision, for the agent or one layer. True if it has one. */
static inline bool prepare_decision(lode_world *world, agent *a, bool is_tick)
{
    if (!flush_deferred(world, a) || !fire_cues(world, a) ||
        !resume_unless_restarted(world, a, is_tick))
        return false;
    if (is_tick && a->requests) {
        age_requests(world, a);
        if (!flush_deferred(world, a))
            return false;
    }
    if (!(a->flags & IS_LAYER) && a->population->has_triggers)
        age_triggers(a, TRIGGER_FRESH, TRIGGER_DECIDING);
    world->turn.has_decided |= (a->flags & NEEDS_DECISION) != 0;
    return a->flags & NEEDS_DECISION;
}

static FLATTEN NEVER_INLINE void step_after_updates(lode_world *world, agent *a)
{
    if (prepare_decision(world, a, true)) {
        decide_and_move(world, a);
        flush_deferred(world, a);
    }
}

/* A layer has no step in the turn that starts it or removes its agent. Both make it dirty. */
static inline bool misses_turn(const lode_world *world, const agent *outer, const agent *layer)
{
    return UNLIKELY(layer->flags & NEEDS_DECISION) &&
           (outer->flags & LEAVING || notes_of(layer)->started_in == world->turn.number);
}

/* Runs the `update` handlers of the agent or one layer. False if no later step has work for it. */
ALWAYS_INLINE bool update_machine(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    if (leaf->sole_update.fn)
        invoke_outermost(world, a, LODE_UPDATE, leaf->sole_update_of, &leaf->sole_update);
    else if ((leaf->updates && !run_updates(world, a, NULL)) || leaf->run.fn)
        return true;
    return world->deferred.first || !is_machine_calm(a) || leaf->path_has & PATH_HAS_CUES;
}

/* For that layer, which may be NULL, and those after it. */
ALWAYS_INLINE void step_layers(lode_world *world, const agent *outer, agent *a)
{
    for (; a; a = a->next_layer) {
        prefetch_neighbour(a);
        if (!misses_turn(world, outer, a) && update_machine(world, a))
            step_after_updates(world, a);
    }
}

static inline void expire_seen_triggers(lode_world *world, agent *outer)
{
    if (!has_set_trigger(outer) || outer->flags & LEAVING)
        return;
    age_triggers(outer, TRIGGER_DECIDING, TRIGGER_SEEN);
    expire_triggers(world, outer);
    flush_deferred(world, outer);
}

/* True if delivery was cut short. */
static inline bool deliver_after_preparing(lode_world *world, agent *a)
{
    if (has_set_trigger(a))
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
    bool has_moved = false;
    for (agent *each = a; each && !(a->flags & LEAVING); each = next_running(each)) {
        if ((each == a || !misses_turn(world, a, each)) && prepare_decision(world, each, false))
            has_moved |= decide_in_turn(world, each);
        flush_deferred(world, a);
    }
    expire_seen_triggers(world, a);
    for (const agent *each = a; each && !(a->flags & LEAVING); each = next_running(each))
        is_cut_short |= has_due_cue(each, clock_of(world, a));
    return has_moved || is_cut_short;
}

/* The rest of a turn with default timing, from that layer on. */
ALWAYS_INLINE void finish_with_default_timing(lode_world *world, agent *a, agent *layer)
{
    step_layers(world, a, layer);
    expire_seen_triggers(world, a);
    if (UNLIKELY(a->flags & HAS_DETAILS) && !(a->flags & LEAVING)) {
        begin_due_pause(world, a);
        flush_deferred(world, a);
    }
    end_turn(world, a);
}

ALWAYS_INLINE void step_with_default_timing(lode_world *world, agent *a)
{
    deliver_after_preparing(world, a);
    if (!(a->flags & LEAVING) && (update_machine(world, a) || has_set_trigger(a)))
        step_after_updates(world, a);
    finish_with_default_timing(world, a, first_layer(a));
}

FLATTEN NEVER_INLINE size_t take_turns_that_keep_pace(lode_world *world, agent *a)
{
    for (;; world->cursor++) {
        begin_default_turn(world, a, a->epoch + world->now);
        step_with_default_timing(world, a);
        a = awake_neighbour(world);
        if (!a || !keeps_pace(world, a))
            return world->cursor;
        prefetch_neighbour(a);
    }
}

/* Each turn gives `update` its own `dt`, and the next plain turn counts on the world's. */
static void restore_dt(lode_world *world)
{
    world->outermost.call.dt = seconds_from(world->now - world->tick_start);
}

static void resume_with_default_timing(lode_world *world, agent *outer, const lode_call *last)
{
    agent *a = world->outermost.a;
    if (last->hook != LODE_UPDATE) {
        recover_move(world, a, last);
        flush_deferred(world, a);
    } else if (run_updates(world, a, last)) {
        step_after_updates(world, a);
    }
    finish_with_default_timing(world, outer, next_running(a));
}

NEVER_INLINE void resume_extended_turn(lode_world *world, const lode_call *last)
{
    agent *a = world->turn.a;
    if (is_exact(a))
        step_exact(world, a, last);
    else
        resume_with_default_timing(world, a, last);
    restore_dt(world);
}

NEVER_INLINE void take_extended_turn(lode_world *world, agent *a)
{
    flicks since = details_of(a)->since;
    if (since > world->tick_start && since >= world->now) {
        put_to_sleep(world, a);
        set_world_alarm(world, a, since);
        return;
    }
    if (is_exact(a)) {
        begin_turn(world, a, clock_at(a, world->tick_start));
        world->turn.time = later(world->tick_start, since);
        step_exact(world, a, NULL);
    } else {
        begin_default_turn(world, a, clock_of(world, a));
        if (a->flags & EXTENDED)
            world->outermost.call.dt =
                seconds_from(world->turn.clock - clock_at(a, world->tick_start));
        step_with_default_timing(world, a);
    }
    restore_dt(world);
}

void take_turn_by_hand(lode_world *world, agent *a, flicks dt)
{
    turn_state *turn = &world->turn;
    begin_turn(world, a, clock_of(world, a));
    plan_turn_by_hand(turn, dt, details_of(a)->speed);
    if (is_exact(a)) {
        step_exact(world, a, NULL);
    } else {
        flicks passed = turn->end - turn->clock;
        a->epoch += passed;
        turn->clock = turn->end;
        world->outermost.call.dt = seconds_from(passed);
        step_with_default_timing(world, a);
    }
    restore_dt(world);
}
