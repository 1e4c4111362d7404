/* One agent's turn: `update` runs, requests and triggers expire, and the agent comes to rest.
 *
 * Each function here makes one step, and returns the next. A step never calls an `update`, `exit`,
 * `enter` or cue. It hands the call out, and the turn goes on from the world's `turn` afterwards.
 * Only the `enter` and `exit` of a layer that starts or stops are called directly. */
#include "turn.h"

INLINED_IN_TURN turn_step hand_out(lode_world *world, agent *a, lode_hook hook, lode_id of,
                                   const lode_handler *handler, turn_step then)
{
    frame *f = &world->tick_frame;
    f->a = a;
    f->source = 0;
    f->fn = handler->fn;
    f->call.agent.slot = a->slot;
    f->call.agent.generation = a->generation;
    f->call.owner = a->owner;
    f->call.user = handler->user;
    f->call.hook = hook;
    f->call.state = of;
    world->running = f;
    world->turn.step = then;
    return CALL_IS_DUE;
}

/* How many of the active states, from the outermost on, reach down to that of the last call. */
static inline unsigned levels_to_last_call(const lode_world *world)
{
    const frame *last = &world->tick_frame;
    return last->call.state == LODE_NONE ? 0
                                         : last->a->population->states[last->call.state].depth + 1U;
}

/* ---- `update` ---- */

/* The `dt` of an `update` for the whole tick. */
static inline double dt_of_tick(const lode_world *world, const agent *outer)
{
    if (!UNLIKELY(outer->flags & OWN_CLOCK || outer->epoch > world->tick.start))
        return world->tick.dt;
    return seconds_from(clock_at(world, outer, world->tick.end) -
                        clock_at_tick_start(world, outer));
}

/* Hands out the first `update` of the active states from that depth on, if there is one. */
ALWAYS_INLINE turn_step update_states(lode_world *world, agent *a, unsigned depth, turn_step then)
{
    for (const state *leaf = leaf_of(a); depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        if (s->update.fn)
            return hand_out(world, a, LODE_UPDATE, s->id, &s->update, then);
    }
    return NOTHING_APPLIES;
}

ALWAYS_INLINE turn_step update_machine(lode_world *world, agent *a, turn_step then)
{
    const lode_handler *own = &machine_of(a)->update;
    return own->fn ? hand_out(world, a, LODE_UPDATE, LODE_NONE, own, then)
                   : update_states(world, a, 0, then);
}

static inline bool has_had_update(const lode_world *world, const agent *a)
{
    return timing_of(a) && timing_of(a)->updated_in == world->tick.number;
}

/* For that record, which may be NULL, and the layers after it. */
ALWAYS_INLINE turn_step update_from(lode_world *world, agent *a)
{
    for (; a; a = next_running(a))
        if (leaf_of(a)->updates && (!has_had_update(world, a) || is_exact(a)))
            return update_machine(world, a, AFTER_UPDATE);
    return AFTER_ALL_UPDATES;
}

/* The leaf is about to be left. If its machine has had this tick's `update`, only the leaf's runs.
 */
static NEVER_INLINE turn_step update_early(lode_world *world, agent *a)
{
    bool is_second = has_had_update(world, a);
    note_update(world, a);
    timing_of(a)->asks_functions = machine_of(a)->function_count > 0;
    world->tick_frame.call.dt = is_second ? 0 : dt_of_tick(world, outer_of(a));
    return is_second ? update_states(world, a, leaf_of(a)->depth, AFTER_EARLY_UPDATE)
                     : update_machine(world, a, AFTER_EARLY_UPDATE);
}

ALWAYS_INLINE turn_step after_update(lode_world *world, agent *outer, turn_step step)
{
    agent *a = world->tick_frame.a;
    if (!flush_deferred(world, outer))
        return END_TURN;
    if (update_states(world, a, levels_to_last_call(world), step) == CALL_IS_DUE)
        return CALL_IS_DUE;
    return step == AFTER_UPDATE ? update_from(world, next_running(a)) : COME_TO_REST;
}

/* With exact timing, `update` runs whenever time has passed, and at least once a tick. */
static NEVER_INLINE bool is_exact_update_due(lode_world *world, const agent *outer, bool is_end)
{
    bool has_had_one = has_had_update(world, outer);
    flicks passed = clock_of(world, outer) - (has_had_one ? timing_of(outer)->updated_at
                                                          : clock_at_tick_start(world, outer));
    world->tick_frame.call.dt = seconds_from(passed);
    return passed > 0 ||
           (is_end ? !has_had_one && has_run_in_tick(world, outer) : world->turn.is_for_expiry);
}

/* ---- The beginning of a turn ---- */

INLINED_IN_TURN void begin_turns(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    outer->flags &= (uint16_t)~ONLY_UPDATE_IS_DUE;
    turn->a = outer;
    turn->step = BEGIN_TURN;
    turn->steps = 0;
    turn->start_is_due = world->tick.is_for_everyone && world->tick.phase == TICK_START;
    turn->end_is_due = world->tick.is_for_everyone && world->tick.phase == TICK_END;
    turn->has_skipped_beginning = turn->is_for_expiry = turn->has_updated = false;
    turn->has_too_many = turn->is_near_limit = false;
}

INLINED_IN_TURN void begin_only_updates(lode_world *world, agent *outer)
{
    ASSERT(outer->flags & ONLY_UPDATE_IS_DUE && world->tick.phase == TICK_END);
    world->turn.a = outer;
    world->turn.step = UPDATE;
    world->turn.has_skipped_beginning = true;
    world->tick_frame.call.dt = dt_of_tick(world, outer);
}

/* A settle begins in the middle of a turn. */
void begin_settling(lode_world *world, agent *outer)
{
    begin_turns(world, outer);
    forget_causes(world);
    mark_all_dirty(world, outer);
    world->turn.is_settling = true;
    world->turn.moves.count = 0;
    world->turn.began_at = world->turn.rest_began_at = ++world->turn.stamp;
    world->turn.step = COME_TO_REST;
}

/* The endings in all the agent's machines are one batch. */
ALWAYS_INLINE void start_tick(lode_world *world, agent *outer)
{
    for (agent *a = outer; a; a = next_running(a)) {
        if (a->population->has_timing && timing_of(a)->has_updated)
            release_wait(world, a);
        if (UNLIKELY(a->flags & RUN_WAITING) && wait_of(a)->what == WAIT_TICK)
            wait_of(a)->what = WAIT_TICK_END;
        if (a->requests) {
            prefetch_requests(world, a);
            age_jobs_and_actions(world, a);
        }
    }
}

/* The turns that every agent has in every tick are no sign of a loop. */
ALWAYS_INLINE turn_step begin_turn(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    bool is_end = turn->end_is_due && !is_clock_behind(world, outer);
    turn->steps++;
    if (turn->start_is_due) {
        turn->start_is_due = false;
        if (outer->population->is_simple)
            return COME_TO_REST;
        if (!stands_still(world, outer))
            start_tick(world, outer);
        if (!flush_deferred(world, outer))
            return END_TURN;
    } else if (is_end) {
        turn->end_is_due = false;
        if (outer->population->has_timing)
            timing_of(outer)->ended_in = world->tick.number;
    } else {
        count_turn(world, outer);
        if (world->tick.phase == TICK_END && !turn->end_is_due)
            note_skipped_end(world, outer);
    }

    if (UNLIKELY(outer->population->is_exact)) {
        turn->has_updated = is_exact_update_due(world, outer, is_end);
    } else {
        turn->has_updated = is_end && has_run_in_tick(world, outer);
        if (turn->has_updated)
            world->tick_frame.call.dt = dt_of_tick(world, outer);
    }
    return turn->has_updated ? UPDATE : EXPIRE;
}

/* An agent that had only `update` due has skipped the beginning of its turn. This makes up for
 * that, once a handler has given the agent more to do. */
static inline void make_turn_whole(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    begin_turns(world, outer);
    turn->steps = 1;
    turn->end_is_due = false;
    turn->has_updated = true;
    if (outer->population->has_timing)
        timing_of(outer)->ended_in = world->tick.number;
}

INLINED_IN_TURN void move_after_updates(lode_world *world, agent *outer, const state *target)
{
    ASSERT(world->turn.has_skipped_beginning && takes_any_change(world, outer) && target->is_open);
    make_turn_whole(world, outer);
    init_candidate(&world->move, LODE_BY_CHANGE, LODE_NONE, 0, target, 0);
    world->turn.steps++;
    world->turn.step = MAKE_MOVE;
}

ALWAYS_INLINE turn_step after_all_updates(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    if (outer->flags & ONLY_UPDATE_IS_DUE) {
        turn->a = NULL;
        return LEAVE_TURN;
    }
    if (turn->has_skipped_beginning)
        make_turn_whole(world, outer);
    if (outer->population->has_timing)
        note_all_updates(world, outer);
    return EXPIRE;
}

ALWAYS_INLINE turn_step expire(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    turn->step = COME_TO_REST;
    turn->began_at = turn->rest_began_at = ++turn->stamp;
    if (!machine_of(outer)->timed)
        return COME_TO_REST;
    for (agent *a = outer; a; a = next_running(a))
        if (a->requests)
            end_timed_out_requests(world, a);
    if (outer->population->has_triggers && flush_deferred(world, outer))
        expire_triggers(world, outer);
    return COME_TO_REST;
}

/* ---- A move ---- */

ALWAYS_INLINE turn_step enter_from(lode_world *world, agent *a, unsigned depth)
{
    for (const state *leaf = leaf_of(a); depth <= leaf->depth; depth++) {
        const state *entered = level_of(a, leaf, depth);
        if (entered->enter.fn) {
            world->tick_frame.call.data = a->data;
            return hand_out(world, a, LODE_ENTER, entered->id, &entered->enter, AFTER_ENTER);
        }
    }
    complete_move(world, a);
    return COME_TO_REST;
}

/* So many of the active states, from the outermost on, have not been left yet. */
ALWAYS_INLINE turn_step exit_from(lode_world *world, agent *a, unsigned levels)
{
    for (const state *leaf = leaf_of(a); levels > world->shared_depth; levels--) {
        const state *left = level_of(a, leaf, levels - 1);
        if (left->exit.fn) {
            world->tick_frame.call.to = world->move.leaf->id;
            return hand_out(world, a, LODE_EXIT, left->id, &left->exit, AFTER_EXIT);
        }
    }
    switch_state(world, a);
    return enter_from(world, a, world->shared_depth);
}

ALWAYS_INLINE turn_step make_move(lode_world *world, agent *a)
{
    if (UNLIKELY(world->turn.steps + NEAR_LIMIT > LODE_MAX_SETTLE || world->turn.is_near_limit))
        log_move(world, a);
    begin_move(world, a);
    return exit_from(world, a, leaf_of(a)->depth + 1U);
}

/* ---- Coming to rest ---- */

static NEVER_INLINE turn_step fire_due_cue(lode_world *world, agent *a)
{
    unsigned depth;
    if (next_cue(a, &depth) > clock_of(world, a))
        return NOTHING_APPLIES;
    const state *s = level_of(a, leaf_of(a), depth);
    uint32_t index = fired_cues_of(a)[depth];
    mark_cue_fired(a, depth, index);
    mark_dependents_dirty(world, a); /* The state may have finished now. */
    if (is_observed(world, LODE_EVENT_CUE)) {
        lode_event event = event_of(LODE_EVENT_CUE);
        event.from = s->id;
        event.name = (lode_id)index;
        event.value = seconds_from(time_of_cue(a, &s->cues[index]));
        emit_event(world, a, &event);
    }
    world->tick_frame.call.name = (lode_id)index;
    return hand_out(world, a, LODE_CUE, s->id, &s->cues[index].handler, COME_TO_REST);
}

/* Does the first thing that applies to the agent's own machine, or to one layer. A decision is
 * skipped if it would repeat the last one. */
ALWAYS_INLINE turn_step step_machine(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    if (!a->changes) {
        if (UNLIKELY(leaf->path_has & PATH_HAS_CUES) && fire_due_cue(world, a) == CALL_IS_DUE)
            return CALL_IS_DUE;
        if (UNLIKELY(run_is_pending(a, leaf)) &&
            (resume_run(world, a) || !flush_deferred(world, a)))
            return COME_TO_REST;
    }
    if (!(a->flags & (NEEDS_DECISION | ANSWERED)))
        return NOTHING_APPLIES;
    if (a->requests && end_reached_requests(world, a))
        return COME_TO_REST;
    switch (decide(world, a)) {
    case MOVES:
        return make_move(world, a);
    case NEEDS_UPDATE:
        return update_early(world, a);
    case DROPS_CHANGES:
        return COME_TO_REST;
    default:
        return flush_deferred(world, a) ? NOTHING_APPLIES : END_TURN;
    }
}

/* A message begins the count of steps again, so that no number of them looks like a loop. In a
 * settle an echo does not, since nothing else would stop it. */
ALWAYS_INLINE turn_step take_due_message(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    const pending_message *first = outer->messages;
    if (!first || first->due > clock_of(world, outer) ||
        (has_no_turns(world, outer) && !turn->is_settling))
        return END_TURN;
    if (!UNLIKELY(turn->is_settling && first->sent > world->tick.sent_before &&
                  is_echo(world, outer, first->id, first->cause)))
        turn->steps = 1;
    turn->rest_began_at = ++turn->stamp;
    if (!deliver_message(world, outer))
        return COME_TO_REST;
    turn->steps++;
    return MAKE_MOVE;
}

/* When no decision moves the agent, kept messages are offered again, and then loops go back to 0.
 * A pause holds the rules that wait for the end of a pass, so the pass stays at its end. */
static NEVER_INLINE bool step_playback(lode_world *world, agent *outer)
{
    if (has_no_turns(world, outer) && !world->turn.is_settling)
        return false;
    for (agent *a = outer; a; a = next_running(a))
        if (playback_of(a) && offer_kept_messages(world, a))
            return true;
    for (agent *a = outer; a && (world->turn.is_settling || !stands_still(world, outer));
         a = next_running(a)) {
        if (begin_next_pass(world, a)) {
            world->turn.moved_at = ++world->turn.stamp;
            return true;
        }
    }
    return false;
}

/* Makes one step: of the first machine that can, or else it takes a message. */
ALWAYS_INLINE turn_step come_to_rest(lode_world *world, agent *outer)
{
    world->turn.step = COME_TO_REST;
    if (!flush_deferred(world, outer))
        return END_TURN;
    if (UNLIKELY(world->turn.steps++ >= LODE_MAX_SETTLE))
        return GIVE_UP;
    if (outer->population->is_simple &&
        !(outer->flags & (NEEDS_DECISION | ANSWERED | HAS_RARE_DATA)))
        return take_due_message(world, outer);
    for (agent *a = outer; a; a = next_running(a)) {
        turn_step next = step_machine(world, a);
        if (next != NOTHING_APPLIES)
            return next;
    }
    if (uses_playback(outer) && step_playback(world, outer))
        return COME_TO_REST;
    return take_due_message(world, outer);
}

/* ---- The end of a turn ---- */

static NEVER_INLINE void note_rest_on_triggers(lode_world *world, agent *outer)
{
    bool is_settling = world->turn.is_settling;
    bool is_at_end = world->tick.phase == TICK_END && !is_clock_behind(world, outer) &&
                     has_run_in_tick(world, outer);
    age_triggers(outer, is_settling || !stands_still(world, outer),
                 is_settling || is_at_end || outer->population->is_exact);
    if (is_settling && !outer->population->is_exact)
        expire_triggers(world, outer);
}

/* The agent has no next stop, until its turn in the next tick or after `resume` finds one. */
static NEVER_INLINE void end_last_turn(lode_world *world, agent *outer)
{
    if (outer->flags & REMOVAL_PENDING)
        return;
    if (outer->flags & HAS_RARE_DATA)
        outer->rare_data->next_stop = LODE_NEVER;
    if (world->turn.is_settling || world->tick.by_hand)
        return;
    set_alarm(world, outer, LODE_NEVER);
    set_remove(&world->awake, outer->position);
    if (outer->flags & STUCK)
        set_add(&world->next_tick, outer->position);
}

/* A timed pause from outside begins after the agent has had one more turn. */
static NEVER_INLINE void begin_due_pause(lode_world *world, agent *outer)
{
    begin_pause(world, outer, outer->rare_data->pause_due);
    outer->rare_data->pause_due = 0;
}

/* Lets a fast clock go on to its next stop, as far as this moment allows. */
static NEVER_INLINE flicks advance_own_clock(lode_world *world, agent *outer, flicks stop)
{
    flicks before = clock_of(world, outer);
    outer->rare_data->next_stop = stop;
    if (clock_of(world, outer) > before)
        world->turn.steps = 0;
    return clock_of(world, outer);
}

static FLATTEN NEVER_INLINE turn_step end_turn_in_full(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    turn->alarm = LODE_NEVER;
    if (UNLIKELY(turn->awaited))
        replace_data(world, &turn->awaited, 0);
    if (UNLIKELY(outer->population->has_triggers) && !(outer->flags & REMOVAL_PENDING))
        note_rest_on_triggers(world, outer);

    bool is_last =
        outer->flags & (REMOVAL_PENDING | STUCK) || has_no_turns(world, outer) || turn->is_settling;
    if (!is_last) {
        flicks clock = clock_of(world, outer);
        flicks stop = next_stop(outer, clock);
        turn->is_for_expiry = stop == clock;
        if (UNLIKELY(outer->flags & OWN_CLOCK))
            clock = advance_own_clock(world, outer, stop);
        if (UNLIKELY(clock >= stop || turn->end_is_due)) {
            turn->steps -= turn->steps > 0; /* The last step found nothing to do. */
            if (!turn->is_for_expiry)
                mark_all_dirty(world, outer);
            return BEGIN_TURN;
        }
        turn->alarm = stop == LODE_NEVER ? stop : time_of_clock(outer, stop);
    }
    if (UNLIKELY(outer->flags & HAS_RARE_DATA) && outer->rare_data->pause_due > 0 &&
        !(turn->is_settling || world->tick.by_hand || outer->flags & REMOVAL_PENDING))
        begin_due_pause(world, outer);
    if (UNLIKELY(is_last)) {
        end_last_turn(world, outer);
    } else if (!world->tick.by_hand) {
        flicks alarm = stands_still(world, outer) ? outer->rare_data->since : turn->alarm;
        ASSERT(alarm > world->moment);
        if (alarm != LODE_NEVER || outer->alarm)
            set_alarm(world, outer, alarm);
        join_sets(world, outer, needed_turns(world, outer));
    }
    return LEAVE_TURN;
}

/* An agent with a simple machine and nothing pending has no stop, and needs only its `update`. */
ALWAYS_INLINE turn_step end_turn(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    turn->taken = LODE_NONE;
    if (outer->population->is_simple && !outer->flags && !outer->messages && !outer->busy_until &&
        !outer->alarm && !turn->is_settling && outer->epoch <= world->tick.start)
        join_sets(world, outer, leaf_of(outer)->updates ? NEEDS_UPDATES : 0);
    else if (end_turn_in_full(world, outer) == BEGIN_TURN)
        return BEGIN_TURN;
    turn->a = NULL;
    return LEAVE_TURN;
}

/* Whether the next step could run a handler that cannot be handed out. */
static inline bool may_call_directly(const lode_world *world, const agent *outer)
{
    return world->deferred.first || (!(outer->flags & ONLY_UPDATE_IS_DUE) &&
                                     (world->observed || outer->population->calls_directly));
}

INLINED_IN_TURN bool continue_turn(lode_world *world)
{
    agent *outer = world->turn.a;
    turn_step step = world->turn.step;
    ASSERT(outer && !world->running);
    if (world->tick.runs_no_handlers && may_call_directly(world, outer))
        return false;
    for (;;) {
        switch (step) {
        case BEGIN_TURN:
            step = begin_turn(world, outer);
            break;
        case UPDATE:
            step = update_from(world, outer);
            break;
        case AFTER_UPDATE:
        case AFTER_EARLY_UPDATE:
            step = after_update(world, outer, step);
            break;
        case AFTER_ALL_UPDATES:
            step = after_all_updates(world, outer);
            break;
        case EXPIRE:
            step = expire(world, outer);
            break;
        case COME_TO_REST:
            step = come_to_rest(world, outer);
            break;
        case MAKE_MOVE:
            step = make_move(world, outer);
            break;
        case AFTER_EXIT:
            step = exit_from(world, world->tick_frame.a, levels_to_last_call(world) - 1);
            break;
        case AFTER_ENTER:
            step = enter_from(world, world->tick_frame.a, levels_to_last_call(world));
            break;
        case GIVE_UP:
            step = give_up(world, outer);
            break;
        case END_TURN:
            step = end_turn(world, outer);
            break;
        default:
            return step == CALL_IS_DUE;
        }
    }
}
