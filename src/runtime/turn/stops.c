/* When an agent next needs a turn: at which stop, and whether at the start or the end of a tick. */
#include "turn.h"

typedef struct stop_search {
    flicks after, first;
} stop_search;

static inline void offer_stop(stop_search *search, flicks time)
{
    if (time > search->after && time < search->first)
        search->first = time;
}

static inline void offer_deadline(stop_search *search, flicks time, bool may_be_overdue)
{
    if (time <= search->after && may_be_overdue)
        search->first = search->after;
    offer_stop(search, time);
}

/* The end of a fade matters only to a guard. */
static NEVER_INLINE void offer_playback_stops(stop_search *search, const agent *a,
                                              const state *leaf)
{
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->live_after)
            offer_stop(search, end_of_after(a, r));
        if (r->at)
            offer_stop(search, time_in_playback(a, leaf, point_of_rule(a, r), NULL));
    }
    if (machine_of(a)->reads_fade)
        offer_stop(search, end_of_fade(a));
}

static NEVER_INLINE void offer_timed_stops(stop_search *search, const agent *a, const state *leaf)
{
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->after > 0)
            offer_stop(search, end_of_after(a, r));
        if (r->steady_slot != LODE_NONE && steady_of(a)[r->steady_slot] != LODE_NEVER)
            offer_stop(search, steady_of(a)[r->steady_slot] + steady_time(a, r));
    }
    unsigned depth;
    if (leaf->path_has & PATH_HAS_CUES)
        offer_stop(search, next_cue(a, &depth));
    if (leaf->path_has & PATH_HAS_WINDOWS)
        offer_stop(search, next_window_edge(a, search->after));
    if (a->flags & RUN_WAITING)
        offer_stop(search, wait_of(a)->deadline);
    for (const pending_request *r = a->requests; r; r = r->next)
        if (r->kind == LODE_SWITCH)
            offer_deadline(search, r->limit, !r->called);
}

/* A trigger that an exact `update` has set is never overdue: the turn in which it expired would run
 * that `update`, which would set it again. */
static NEVER_INLINE void offer_trigger_stops(stop_search *search, const agent *outer)
{
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(outer)[slot];
        if (timer->is_set)
            offer_deadline(search, timer->expires, may_expire(timer) && !timer->by_update);
    }
}

INLINED_IN_TURN flicks next_stop(const agent *outer, flicks clock)
{
    stop_search search = {clock, LODE_NEVER};
    if (outer->messages)
        offer_stop(&search, outer->messages->due);
    if (UNLIKELY(outer->population->has_triggers))
        offer_trigger_stops(&search, outer);
    for (const agent *a = outer; a; a = next_running(a)) {
        offer_stop(&search, a->busy_until);
        if (machine_of(a)->timed) {
            offer_stop(&search, end_of_seconds(a, leaf_of(a)));
            if (uses_playback(a))
                offer_playback_stops(&search, a, leaf_of(a));
            offer_timed_stops(&search, a, leaf_of(a));
        }
    }
    return search.first;
}

/* ---- The start and the end of a tick ---- */

/* With exact timing, functions are asked in every turn. */
static inline unsigned needs_of_asking(const agent *a)
{
    return is_exact(a) ? NEEDS_BOTH : NEEDS_END;
}

static NEVER_INLINE unsigned needs_of_run(const agent *a)
{
    lode_id what = wait_of(a)->what;
    if (!(a->flags & RUN_WAITING))
        return NEEDS_BOTH;
    if (what == LODE_WAIT_POLL)
        return needs_of_asking(a);
    return what == WAIT_TICK ? NEEDS_START : what == WAIT_TICK_END ? NEEDS_END : 0;
}

/* A turn that only has `update` notes nothing, and gives it the whole tick. That will not do for a
 * start state's first `update`, or after one that came early. */
static inline unsigned needs_of_timing(const lode_world *world, const agent *a)
{
    const frame_timing *timing = timing_of(a);
    if (timing->waits != NOT_WAITING)
        return NEEDS_BOTH;
    bool has_updated_early = timing->updated_in == world->tick.number &&
                             (world->tick.phase == TICK_START || world->tick.phase == INSIDE_TICK);
    bool is_new = a->previous == NO_STATE && !timing->has_updated && leaf_of(a)->updates;
    return has_updated_early || is_new ? NEEDS_END : 0;
}

/* Jobs and actions age at the start. A `when` function may have asked for a switch that is reached,
 * or opened a route that holds back a move, and then the next turn cannot be skipped either. */
static inline bool needs_start(const agent *a, const pending_request *r)
{
    return r->kind == LODE_JOB || r->kind == LODE_ACTION || UNLIKELY(a->flags & ANSWERED);
}

ALWAYS_INLINE unsigned needs_of_machine(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    unsigned needs = leaf->updates ? NEEDS_UPDATES : 0;
    if (UNLIKELY(a->flags & (NEEDS_DECISION | ANSWERED)))
        needs |= a->flags & NEEDS_DECISION ? (unsigned)NEEDS_BOTH : needs_of_asking(a);
    if (UNLIKELY(run_is_pending(a, leaf)))
        needs |= needs_of_run(a);
    if (uses_playback(a) &&
        (has_refused_kept(a) || (a->flags & ANSWERED && is_passing_point(world, a))))
        needs |= NEEDS_BOTH;
    if (a->population->has_timing)
        needs |= needs_of_timing(world, a);
    for (const pending_request *r = a->requests; r && !(needs & NEEDS_START); r = r->next)
        needs |= needs_start(a, r) ? NEEDS_START : 0;
    return needs;
}

static NEVER_INLINE unsigned needs_of_triggers(const agent *outer, flicks clock)
{
    unsigned needs = 0;
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(outer)[slot];
        if (timer->is_set && !timer->has_had_frame)
            needs |= NEEDS_END;
        if (timer->is_set && timer->expires <= clock)
            needs |= NEEDS_BOTH;
    }
    return needs;
}

INLINED_IN_TURN unsigned needed_turns(const lode_world *world, const agent *outer)
{
    unsigned needs = 0;
    for (const agent *a = outer; a; a = next_running(a))
        needs |= needs_of_machine(world, a);
    if (UNLIKELY(outer->population->has_triggers))
        needs |= needs_of_triggers(outer, clock_of(world, outer));
    /* An agent in a timed pause, or one that is new, has had only a part of the tick. */
    bool has_part = UNLIKELY(outer->flags & OWN_CLOCK)
                        ? outer->rare_data->since > world->moment
                        : world->tick.phase == INSIDE_TICK && outer->epoch > world->tick.start;
    return has_part ? needs | NEEDS_END : needs;
}

INLINED_IN_TURN void join_sets(lode_world *world, agent *outer, unsigned needs)
{
    if (needs & NEEDS_START)
        set_add(&world->next_tick, outer->position);
    needs &= ~(unsigned)NEEDS_START;
    if (needs)
        set_add(&world->awake, outer->position);
    else
        set_remove(&world->awake, outer->position);
    if (needs == NEEDS_UPDATES)
        outer->flags |= ONLY_UPDATE_IS_DUE;
}
