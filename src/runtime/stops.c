/* The one function for an agent's next due moment. Exact turns stop there, and sleep ends there. */
#include "stops.h"

#include "clock.h"
#include "layers.h"
#include "params.h"
#include "requests.h"
#include "runs.h"
#include "schedule.h"
#include "timeline.h"

typedef struct stop_search {
    flicks after, first;
} stop_search;

static inline void offer_stop(stop_search *search, flicks time)
{
    if (time > search->after && time < search->first)
        search->first = time;
}

static void offer_rule_stops(stop_search *search, const agent *a, const state *leaf)
{
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->after > 0) {
            unsigned depth =
                r->state == LODE_NONE ? leaf->depth : a->population->states[r->state].depth;
            offer_stop(search, entered_at(a, depth) + r->after);
        }
        if (r->steady_slot != LODE_NONE && steady_of(a)[r->steady_slot] != LODE_NEVER)
            offer_stop(search, steady_of(a)[r->steady_slot] + r->steady);
    }
}

static void offer_machine_stops(stop_search *search, const agent *a)
{
    const state *leaf = leaf_of(a);
    offer_stop(search, a->entered + leaf->seconds);
    offer_stop(search, a->busy_until);
    if (!machine_of(a)->timed)
        return;
    offer_rule_stops(search, a, leaf);
    unsigned depth;
    if (leaf->path_has & PATH_HAS_CUES)
        offer_stop(search, next_cue(a, &depth));
    if (leaf->path_has & PATH_HAS_WINDOWS)
        offer_stop(search, next_window_edge(a, search->after));
    if (a->flags & RUN_WAITING)
        offer_stop(search, wait_of(a)->deadline);
    for (const pending_request *r = a->requests; r; r = r->next)
        if (r->kind == LODE_SWITCH)
            offer_stop(search, r->limit);
}

flicks next_stop(const agent *outer, flicks after)
{
    stop_search search = {after, LODE_NEVER};
    if (outer->messages)
        offer_stop(&search, outer->messages->due);
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++)
        if (is_triggered(outer, slot))
            offer_stop(&search, triggers_of(outer)[slot].expires);
    for (const agent *a = outer; a; a = next_running(a))
        offer_machine_stops(&search, a);
    return search.first;
}

NEVER_INLINE bool meets_stop_in_full(const agent *a, flicks start, flicks end)
{
    stop_search search = {start, LODE_NEVER};
    offer_machine_stops(&search, a);
    return search.first <= end || has_due_cue(a, end);
}

/* An `update` that sets a trigger would set it again at such a stop, and so for ever. */
bool has_overdue_stop(const agent *outer, flicks clock)
{
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(outer)[slot];
        if (timer->age == TRIGGER_SEEN && timer->expires <= clock && !timer->by_update)
            return true;
    }
    for (const agent *a = outer; a; a = next_running(a))
        for (const pending_request *r = a->requests; r; r = r->next)
            if (r->kind == LODE_SWITCH && r->limit <= clock)
                return true;
    return false;
}

static bool has_work_now(const agent *a, flicks clock)
{
    return a->flags & NEEDS_DECISION || leaf_of(a)->updates || has_due_cue(a, clock) ||
           (a->requests && next_ageing(a) <= clock) ||
           (run_is_pending(a, leaf_of(a)) && next_resume(a) <= clock);
}

static NEVER_NULL bool must_stay_awake(const agent *outer, flicks clock)
{
    for (const agent *a = outer; a; a = next_running(a))
        if (has_work_now(a, clock))
            return true;
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(outer)[slot];
        if (is_triggered(outer, slot) && (timer->age != TRIGGER_SEEN || timer->expires <= clock))
            return true;
    }
    return (outer->messages && outer->messages->due <= clock) || details_of(outer)->pause_due > 0;
}

static bool is_all_dirty(const agent *outer)
{
    for (const agent *a = outer; a; a = next_running(a))
        if (!(a->flags & NEEDS_DECISION))
            return false;
    return true;
}

FLATTEN NEVER_INLINE void await_next_stop(lode_world *world, agent *outer, bool has_decided)
{
    if (is_all_dirty(outer))
        return;
    flicks clock = clock_of(world, outer);
    if (!must_stay_awake(outer, clock))
        put_to_sleep(world, outer);
    else if (!has_decided || !(outer->flags & EXTENDED))
        return;
    set_alarm(world, outer, next_stop(outer, clock));
}
