/* The tick, for a world and for one paused agent. */
#include "arbiter/arbiter.h"

/* These four are false once the agent has been removed, and it then skips the rest. */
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

static bool update_states(lode_world *world, agent *a, const state *leaf, unsigned depth)
{
    if (UNLIKELY(depth < leaf->depth) && !update_ancestors(world, a, depth))
        return false;
    return run_update(world, a, &leaf->update, leaf->id);
}

static bool run_updates(lode_world *world, agent *a, const state *leaf)
{
    return !leaf->updates || (run_update(world, a, &machine_of(a)->update, LODE_NONE) &&
                              update_states(world, a, leaf, 0));
}

/* Puts the agent to sleep, if the next tick would find nothing to do. */
static void sleep_if_idle(lode_world *world, agent *a, const state *leaf)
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

static void step_after_decision(lode_world *world, agent *a)
{
    if (flush_deferred(world, a))
        sleep_if_idle(world, a, leaf_of(a));
}

static void step_after_updates(lode_world *world, agent *a, const state *leaf)
{
    if (UNLIKELY(run_is_pending(a, leaf))) {
        resume_run(world, a, true);
        if (!flush_deferred(world, a))
            return;
    }
    if (a->requests) {
        prefetch_requests(world, a);
        age_requests(world, a);
        if (!flush_deferred(world, a))
            return;
    }
    if (a->flags & NEEDS_DECISION) {
        decide_and_move(world, a);
        step_after_decision(world, a);
    } else {
        sleep_if_idle(world, a, leaf);
    }
}

/* The step is cut where a tick may have to take it up again: see recover_step. */
static void step_agent(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    if (a->messages && deliver_messages(world, a) && a->flags & LEAVING)
        return;
    if (run_updates(world, a, leaf))
        step_after_updates(world, a, leaf);
}

static void recover_step(lode_world *world, agent *a, const lode_call *failed)
{
    if (failed->hook != LODE_UPDATE) {
        recover_move(world, a, failed);
        step_after_decision(world, a);
        return;
    }
    const state *leaf = leaf_of(a);
    unsigned next =
        failed->state == LODE_NONE ? 0 : a->population->states[failed->state].depth + 1U;
    if (flush_deferred(world, a) && (next > leaf->depth || update_states(world, a, leaf, next)))
        step_after_updates(world, a, leaf);
}

static void skip_turn(lode_world *world, agent *a)
{
    if (a->flags & PAUSED)
        put_to_sleep(world, a);
    a->flags &= (uint16_t)~JOINING;
}

/* Agents that were spawned together lie together. This one is a few turns ahead. */
static void prefetch_neighbour(const agent *a)
{
    prefetch_block((const void *)((uintptr_t)a + 4 * sizeof *a), sizeof *a);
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
        if (UNLIKELY(a->flags & (PAUSED | JOINING)))
            skip_turn(world, a);
        else
            step_agent(world, a);
    }
}

static lode_status finish_tick(lode_world *world, size_t position)
{
    step_awake_agents(world, position);
    world->end = 0;
    world->outermost.call.may_unwind = false;

    lode_event event = event_of(LODE_EVENT_TICKED);
    emit_event(world, NULL, &event);
    outer_call none = {NULL, false};
    return end_call(world, none);
}

static lode_status check_tick(lode_world *world, flicks clock, double dt)
{
    if (world->depth > 0)
        return refuse_in_handler(world, "tick");
    if (!is_valid_seconds(dt))
        return refuse_seconds(world, "dt", dt);
    if (clock + flicks_from(dt) > LATEST_CLOCK)
        return refuse(world, LODE_LIMIT, "the clock cannot run for more than 100 years");
    return LODE_OK;
}

lode_status lode_world_tick(lode_world *world, double dt, void *context)
{
    lode_status status = check_tick(world, world->now, dt);
    if (status != LODE_OK)
        return status;
    begin_call(world, context);
    world->now += flicks_from(dt);
    world->ticks++;
    world->barrier = world->serial;
    world->outermost.call.dt = seconds_from(flicks_from(dt));
    world->outermost.call.may_unwind = true;
    schedule_compact(world);
    ring_alarms(world);
    world->end = world->order.count;
    return finish_tick(world, 0);
}

lode_status lode_world_recover(lode_world *world, void *context)
{
    frame *failed = &world->outermost;
    if (world->running != failed || !failed->call.may_unwind)
        return refuse(world, LODE_INVALID, "recover: no handler has unwound a tick");
    world->running = NULL;
    world->context = failed->call.context = context;
    note_failure(world, failed);
    recover_step(world, failed->a, &failed->call);
    return finish_tick(world, world->cursor + 1);
}

lode_status lode_agent_tick(lode_agent handle, double dt, void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    lode_status status = check_tick(world, clock_of(world, a), dt);
    if (status != LODE_OK)
        return status;
    if (!(a->flags & PAUSED))
        return refuse(world, LODE_INVALID, "%s #%lu: only a paused agent is ticked by hand",
                      machine_of(a)->name, (unsigned long)a->number);

    outer_call outer = begin_call(world, context);
    a->epoch += flicks_from(dt);
    a->flags |= NEEDS_DECISION; /* a paused agent has no alarm */
    world->barrier = world->serial;
    world->outermost.call.dt = seconds_from(flicks_from(dt));
    step_agent(world, a);
    return end_call(world, outer);
}

static lode_status set_paused(lode_agent handle, bool paused)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (paused == ((a->flags & PAUSED) != 0))
        return LODE_OK;
    /* The same subtraction turns an epoch into a clock, and back. */
    a->epoch = world->now - a->epoch;
    a->flags ^= PAUSED;
    if (paused)
        return LODE_OK;
    if (a->position > world->cursor && a->position < world->end)
        a->flags |= JOINING;
    mark_dirty(world, a);
    return LODE_OK;
}

lode_status lode_agent_pause(lode_agent handle)
{
    return set_paused(handle, true);
}

lode_status lode_agent_resume(lode_agent handle)
{
    return set_paused(handle, false);
}
