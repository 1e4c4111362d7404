/* The tick, for a world and for one paused agent. */
#include "arbiter.h"

ALWAYS_INLINE bool run_update(lode_world *world, agent *a, const lode_handler *update, lode_id of,
                              double dt)
{
    if (!update->fn)
        return true;
    frame f;
    prepare_frame(&f, world, a, LODE_UPDATE, of);
    f.call.dt = dt;
    invoke(world, &f, update);
    return carry_on(world, a);
}

/* False if the agent was removed. */
ALWAYS_INLINE bool run_updates(lode_world *world, agent *a, const state *leaf, double dt)
{
    if (!run_update(world, a, &machine_of(a)->update, LODE_NONE, dt))
        return false;
    for (unsigned depth = 0; depth < leaf->depth; depth++) {
        const state *outer = level_of(a, leaf, depth);
        if (!run_update(world, a, &outer->update, outer->id, dt))
            return false;
    }
    return run_update(world, a, &leaf->update, leaf->id, dt);
}

/* Puts the agent to sleep, if the next tick would find nothing to do. */
ALWAYS_INLINE void rest(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    if (leaf->updates || a->flags & STIRRED)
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

/* After each handler the agent may be gone, and then skips its remaining steps. */
ALWAYS_INLINE void step_agent(lode_world *world, agent *a, double dt)
{
    const state *leaf = leaf_of(a);
    if (a->messages && deliver_messages(world, a) && a->flags & LEAVING)
        return;

    if (leaf->updates && !run_updates(world, a, leaf, dt))
        return;
    if (run_is_pending(a, leaf)) {
        resume_run(world, a, true);
        if (!carry_on(world, a))
            return;
    }

    if (a->requests) {
        age_requests(world, a);
        if (!carry_on(world, a))
            return;
    }

    if (a->flags & STIRRED) {
        decide_and_move(world, a);
        if (!carry_on(world, a))
            return;
    }
    rest(world, a);
}

static void sit_out(lode_world *world, agent *a)
{
    if (a->flags & PAUSED)
        put_to_sleep(world, a);
    a->flags &= (uint16_t)~JOINING;
}

/* The word is read anew for each agent, so that one woken ahead of the cursor is in this tick. */
static FLATTEN NEVER_INLINE void step_awake_agents(lode_world *world, double dt)
{
    for (size_t word = 0; (word = next_awake_word(world, word)) != SIZE_MAX; word++) {
        uint64_t ahead = ~(uint64_t)0;
        while (world->awake[0][word] & ahead) {
            unsigned bit = lowest_bit(world->awake[0][word] & ahead);
            ahead = ~(uint64_t)1 << bit;
            world->cursor = word * 64 + bit;
            if (world->cursor >= world->end)
                return;
            agent *a = agent_at(world, world->order.items[world->cursor]);
            if (a->flags & (PAUSED | JOINING))
                sit_out(world, a);
            else
                step_agent(world, a, dt);
        }
    }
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
    outer_call outer = begin_call(world, context);
    world->now += flicks_from(dt);
    world->ticks++;
    world->barrier = world->serial;
    schedule_compact(world);
    ring_alarms(world);

    world->end = world->order.count;
    step_awake_agents(world, seconds_from(flicks_from(dt)));
    world->end = 0;

    lode_event event = event_of(LODE_EVENT_TICKED);
    tell_watchers(world, NULL, &event);
    return end_call(world, outer);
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
    a->flags |= STIRRED; /* a paused agent has no alarm */
    world->barrier = world->serial;
    step_agent(world, a, seconds_from(flicks_from(dt)));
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
    stir(world, a);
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
