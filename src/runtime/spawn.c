/* Spawning and removing agents. */
#include "spawn.h"

#include "clock.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "layers.h"
#include "moves.h"
#include "observers.h"
#include "params.h"
#include "requests.h"
#include "runs.h"
#include "schedule.h"

lode_status check_spawn(lode_world *world, const lode_machine *machine)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    if (world->is_restoring)
        return refuse(world, LODE_BUSY, "spawn: the world is being restored");
    if (!machine)
        return refuse(world, LODE_INVALID, "spawn: there is no machine");
    if (machine->spawn_error)
        return refuse(world, LODE_INVALID, "spawn: %s", machine->spawn_error);
    if (world->agent_count >= LODE_MAX_AGENTS)
        return refuse(world, LODE_LIMIT, "spawn: a world holds at most %d agents", LODE_MAX_AGENTS);
    return world->refuses_deferred ? refuse_deferred(world, "spawn") : LODE_OK;
}

lode_status finish_spawn(lode_world *world, agent *a, const lode_spawn_def *def,
                         lode_agent *spawned, void *context)
{
    if (!schedule_reserve(world) || !pool_reserve(&world->nodes, 1)) {
        discard_agent(world, a);
        return refuse_memory(world);
    }
    admit_agent(world, a, def->owner);
    if (def->paused && !(a->flags & PAUSED)) {
        flicks clock = clock_of(world, a);
        a->flags |= PAUSED;
        set_clock(world, a, clock);
    }
    if (spawned)
        *spawned = handle_of(world, a);
    outer_call outer = begin_call(world, context);
    defer(world, pool_take(&world->nodes), DEFERRED_ENTER, a);
    return end_call(world, outer);
}

static lode_status apply_spawn_options(lode_world *world, agent *a, const lode_spawn_def *def)
{
    lode_id start = def->machine->start;
    lode_id chosen = 0;
    lode_status status = set_named_params(world, a, def->params, def->param_count, "spawn");
    if (status == LODE_OK && def->state)
        status = look_up(world, def->machine, LODE_STATES, def->state, "spawn", &start);
    if (status == LODE_OK && def->subset)
        status = look_up(world, def->machine, LODE_SUBSETS, def->subset, "spawn", &chosen);
    if (status != LODE_OK)
        return status;

    a->subset = (uint16_t)chosen;
    time_spawned_triggers(a);
    replace_data(world, &a->data, def->data);
    begin_state(a, resolve_leaf(a, &def->machine->states[start]), 0, 0);
    note_cause(world, a, LODE_BY_SPAWN, LODE_NONE, 0);
    return LODE_OK;
}

lode_status spawn_fresh(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                        void *context)
{
    agent *a;
    lode_status status = create_agent(world, def->machine, &a);
    if (!a)
        return status;
    status = apply_spawn_options(world, a, def);
    if (status == LODE_OK)
        return finish_spawn(world, a, def, spawned, context);
    discard_agent(world, a);
    return status;
}

void enter_spawned(lode_world *world, agent *a)
{
    lode_event event = event_of(LODE_EVENT_SPAWNED);
    event.to = a->state;
    event.cause = (lode_cause)a->moved_cause;
    emit_event(world, a, &event);
    if (event.cause != LODE_BY_SPAWN)
        return;
    run_enters(world, a, 0);
    if (machine_of(a)->layer_count > 0)
        start_layers(world, a, 0, runs_own_layers(a, leaf_of(a)));
}

lode_status lode_agent_remove(lode_agent handle, bool run_exit, void *context)
{
    agent *a;
    lode_status status = whole_agent_of(handle, "remove", &a);
    if (status != LODE_OK || a->flags & LEAVING)
        return status;
    void *node = pool_take(&handle.world->nodes);
    if (!node)
        return refuse_memory(handle.world);
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++)
        layer_at(a, index)->flags |= LEAVING | NEEDS_DECISION;
    outer_call outer = begin_call(handle.world, context);
    defer(handle.world, node, DEFERRED_REMOVE, a)->skips_exit = !run_exit;
    return end_call(handle.world, outer);
}

/* The agent is destroyed after the endings of its requests, so that `ended` still has it. */
void leave_world(lode_world *world, agent *a, bool skips_exit)
{
    void *node = pool_take(&world->nodes);
    if (skips_exit)
        a->flags |= NO_EXIT;
    if (machine_of(a)->layer_count > 0)
        stop_layers(world, a, 0, true);
    close_run(world, a);
    if (!(a->flags & NO_EXIT))
        run_exits(world, a, 0, LODE_NONE);
    a->flags |= GONE;
    while (a->requests)
        end_request(world, a, &a->requests, LODE_CANCELLED);
    defer(world, node, DEFERRED_DESTROY, a);
}

void destroy_agent(lode_world *world, agent *a)
{
    lode_event event = event_of(LODE_EVENT_REMOVED);
    event.from = a->state;
    emit_event(world, a, &event);
    retire_agent(world, a);
    if (a->slot >= world->hold_count || world->holds[a->slot] == 0)
        release_agent_slot(world, a);
}
