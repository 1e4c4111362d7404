/* The tick, for a world and for one paused agent. docs/semantics.md defines it. */
#include "tick.h"

#include "arbiter/arbiter.h"
#include "calm_turn.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "messages.h"
#include "observers.h"
#include "runs.h"
#include "schedule.h"

/* Each function here that returns bool gives false once the agent has been removed. */
static bool run_update(lode_world *world, agent *a, const lode_handler *update, lode_id of)
{
    if (!update->fn)
        return true;
    invoke_outermost(world, a, LODE_UPDATE, of, update);
    return flush_deferred(world, a);
}

static NEVER_INLINE bool update_ancestors(lode_world *world, agent *a, unsigned depth)
{
    for (const state *leaf = leaf_of(a); depth < leaf->depth; depth++)
        if (!run_update(world, a, &level_of(a, leaf, depth)->update, leaf->path[depth]))
            return false;
    return true;
}

ALWAYS_INLINE bool update_states(lode_world *world, agent *a, const state *leaf, unsigned depth)
{
    if (UNLIKELY(depth < leaf->depth) && !update_ancestors(world, a, depth))
        return false;
    return run_update(world, a, &leaf->update, leaf->id);
}

ALWAYS_INLINE bool update_machine_and_states(lode_world *world, agent *a, const state *leaf,
                                             const lode_call *last)
{
    if (!last)
        return !leaf->updates || (run_update(world, a, &machine_of(a)->update, LODE_NONE) &&
                                  update_states(world, a, leaf, 0));
    unsigned next = last->state == LODE_NONE ? 0 : a->population->states[last->state].depth + 1U;
    return flush_deferred(world, a) && (next > leaf->depth || update_states(world, a, leaf, next));
}

bool run_updates(lode_world *world, agent *a, const lode_call *last)
{
    return update_machine_and_states(world, a, leaf_of(a), last);
}

ALWAYS_INLINE bool continue_run(lode_world *world, agent *a, const state *leaf)
{
    if (!UNLIKELY(run_is_pending(a, leaf)))
        return true;
    resume_run(world, a, true);
    return flush_deferred(world, a);
}

ALWAYS_INLINE bool age_any_requests(lode_world *world, agent *a)
{
    if (!a->requests)
        return true;
    prefetch_requests(world, a);
    age_requests(world, a);
    return flush_deferred(world, a);
}

void sleep_if_idle(lode_world *world, agent *a, const state *leaf)
{
    if (leaf->updates || a->flags & NEEDS_DECISION)
        return;
    flicks next = a->requests ? next_ageing(a) : LODE_NEVER;
    if (next == 0)
        return;
    if (a->messages)
        next = earlier(next, a->messages->due);
    if (run_is_pending(a, leaf))
        next = earlier(next, next_resume(a));
    if (next != LODE_NEVER && next <= clock_of(world, a))
        return;
    put_to_sleep(world, a);
    if (next != LODE_NEVER)
        set_alarm(world, a, next);
}

/* A plain agent's turn. `last` is NULL, unless the turn goes on after that call of `update`. */
ALWAYS_INLINE void step_agent(lode_world *world, agent *a, const lode_call *last)
{
    const state *leaf = leaf_of(a);

    /* 1. Its due messages are delivered. */
    if (!last && a->messages && deliver_messages(world, a) && a->flags & LEAVING)
        return;

    /* 2. The `update` handlers run, and then `run`. */
    if (!update_machine_and_states(world, a, leaf, last) || !continue_run(world, a, leaf))
        return;

    /* 3. Its requests age. */
    if (!age_any_requests(world, a))
        return;

    /* 4. It makes one decision, which is left out if it would repeat the last. */
    if (a->flags & NEEDS_DECISION) {
        decide_and_move(world, a);
        if (!flush_deferred(world, a))
            return;
        leaf = leaf_of(a);
    }
    sleep_if_idle(world, a, leaf);
}

void resume_turn(lode_world *world, agent *a, const lode_call *last)
{
    if (world->turn.a) {
        resume_extended_turn(world, last);
    } else if (last->hook == LODE_UPDATE) {
        step_agent(world, a, last);
    } else {
        recover_move(world, a, last);
        if (flush_deferred(world, a))
            sleep_if_idle(world, a, leaf_of(a));
    }
}

/* Calls `update` for `a`, and for as many after it as have one and stay calm. No handler moves an
 * agent, so the next is looked up before each call, and those loads overlap with the call. */
static inline void run_calm_updates(lode_world *world, const agent *outer, agent *a)
{
    for (const state *leaf = leaf_of(a);;) {
        agent *next = next_running(a);
        const state *next_leaf = next ? leaf_of(next) : NULL;
        bool goes_on = next && next_leaf->sole_update.fn;
        prefetch_neighbour(a);
        invoke_outermost(world, a, LODE_UPDATE, leaf->sole_update_of, &leaf->sole_update);
        if (!goes_on || !was_update_calm(world, outer, a))
            return;
        a = next;
        leaf = next_leaf;
    }
}

/* False if the turn is not calm, and then it has not begun. */
static inline bool take_calm_turn(lode_world *world, agent *outer)
{
    agent *a = begin_calm_turn(world, outer);
    if (!a)
        return false;
    do {
        run_calm_updates(world, outer, a);
    } while ((a = continue_calm_turn(world)) != NULL);
    if (world->turn.a)
        resume_extended_turn(world, &world->outermost.call);
    return true;
}

static NEVER_INLINE void take_special_turn(lode_world *world, agent *a)
{
    if (is_exact(a) && take_calm_turn(world, a))
        return;
    bool skips_turn = (a->flags & (PAUSED | JOINING)) != 0;
    if (a->flags & PAUSED)
        put_to_sleep(world, a);
    a->flags &= (uint16_t)~JOINING;
    if (!skips_turn)
        take_extended_turn(world, a);
}

void take_turn(lode_world *world, agent *a)
{
    if (UNLIKELY(a->flags & SPECIAL_TURN))
        take_special_turn(world, a);
    else
        step_agent(world, a, NULL);
}

/* The set is read anew for each agent, so that one woken ahead of the cursor is in this tick. */
static FLATTEN NEVER_INLINE void step_awake_agents(lode_world *world, size_t position)
{
    for (; position < world->end; position++) {
        if (UNLIKELY(!bits_has(world->awake[0], position))) {
            position = next_awake(world, position);
            if (position >= world->end)
                return;
        }
        world->cursor = position;
        agent *a = agent_at(world, world->order.items[position]);
        prefetch_neighbour(a);
        if (UNLIKELY(a->flags & SPECIAL_TURN) && keeps_pace(world, a))
            position = take_turns_that_keep_pace(world, a);
        else
            take_turn(world, a);
    }
}

static lode_status check_tick(lode_world *world, flicks clock, double dt)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    if (world->depth > 0)
        return refuse_in_handler(world, "tick");
    if (!is_valid_seconds(dt))
        return refuse_seconds(world, "dt", dt);
    if (clock + flicks_from(dt) > LATEST_CLOCK)
        return refuse(world, LODE_LIMIT, "the clock cannot run for more than 100 years");
    return LODE_OK;
}

lode_status begin_tick(lode_world *world, double dt, void *context)
{
    lode_status status = world ? check_tick(world, world->now, dt) : LODE_STALE;
    if (status != LODE_OK)
        return status;
    begin_call(world, context);
    if (world->deferred.first)
        run_deferred(world); /* the events of the host's calls belong to the time before */
    world->tick_start = world->now;
    world->now += flicks_from(dt);
    world->ticks++;
    world->barrier = world->serial;
    world->outermost.call.dt = seconds_from(flicks_from(dt));
    world->outermost.call.may_unwind = true;
    schedule_compact(world);
    ring_alarms(world);
    world->end = world->order.count;
    return LODE_OK;
}

lode_status end_tick(lode_world *world)
{
    ASSERT(!world->turn.a && !world->running);
    world->end = 0;
    world->outermost.call.may_unwind = false;
    if (world->after_tick.first)
        run_after_tick(world);

    lode_event event = event_of(LODE_EVENT_TICKED);
    emit_event(world, NULL, &event);
    outer_call none = {NULL, false};
    return end_call(world, none);
}

lode_status lode_world_tick(lode_world *world, double dt, void *context)
{
    lode_status status = begin_tick(world, dt, context);
    if (status != LODE_OK)
        return status;
    step_awake_agents(world, 0);
    return end_tick(world);
}

lode_status lode_world_recover(lode_world *world, void *context)
{
    frame *failed = world ? world->running : NULL;
    if (!failed || failed != &world->outermost || !failed->call.may_unwind)
        return refuse(world, LODE_INVALID, "recover: no handler has unwound a tick");
    world->running = NULL;
    world->context = failed->call.context = context;
    note_failure(world, failed);
    resume_turn(world, failed->a, &failed->call);
    step_awake_agents(world, world->cursor + 1);
    return end_tick(world);
}

lode_status lode_agent_tick(lode_agent handle, double dt, void *context)
{
    agent *a;
    lode_world *world = handle.world;
    lode_status status = whole_agent_of(handle, "tick", &a);
    if (status == LODE_OK)
        status = check_tick(world, clock_of(world, a), dt);
    if (status != LODE_OK)
        return status;
    if (!lode_agent_paused(handle))
        return refuse(world, LODE_INVALID, "%s #%lu: only a paused agent is ticked by hand",
                      machine_of(a)->name, (unsigned long)a->number);

    outer_call outer = begin_call(world, context);
    if (flush_deferred(world, a)) {
        flag_all_dirty(a); /* a paused agent has no alarm */
        wake(world, a);
        world->barrier = world->serial;
        take_turn_by_hand(world, a, flicks_from(dt));
    }
    return end_call(world, outer);
}
