/* How an agent comes into a world, and how it leaves. */
#include "act.h"

lode_status check_spawn(lode_world *world, const lode_machine *machine)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    if (world->is_restoring)
        return set_error(world, LODE_BUSY, "spawn: the world is being restored");
    if (!machine)
        return set_error(world, LODE_INVALID, "spawn: there is no machine");
    if (machine->spawn_error)
        return set_error(world, LODE_INVALID, "spawn: %s", machine->spawn_error);
    if (world->agent_count >= LODE_MAX_AGENTS)
        return set_error(world, LODE_LIMIT, "spawn: a world holds at most %d agents",
                         LODE_MAX_AGENTS);
    return world->refuses_deferred ? refuse_deferred(world, "spawn") : LODE_OK;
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
    time_given_triggers(a, 0);
    replace_data(world, &a->data, def->data);
    begin_state(a, resolve_leaf(a, &def->machine->states[start]), 0, 0);
    note_cause(world, a, LODE_BY_SPAWN, LODE_NONE, 0);
    return !uses_playback(a) || make_playheads(world, a) ? LODE_OK : refuse_memory(world);
}

lode_status create_fresh_agent(lode_world *world, const lode_spawn_def *def, agent **a)
{
    lode_status status = create_agent(world, def->machine, a);
    if (*a && (status = apply_spawn_options(world, *a, def)) != LODE_OK) {
        discard_agent(world, *a);
        *a = NULL;
    }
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
    run_enters(world, a);
    if (machine_of(a)->layer_count > 0)
        start_layers(world, a, 0, runs_own_layers(a, leaf_of(a)));
}

/* The agent is destroyed after the endings of its requests, so that `ended` still has it. */
void leave_world(lode_world *world, agent *a, bool skips_exit)
{
    void *node = pool_alloc(&world->nodes);
    const agent *skipping = world->skips_exits;
    world->skips_exits = skips_exit ? a : skipping;
    if (machine_of(a)->layer_count > 0)
        stop_layers(world, a, 0, true);
    close_run(world, a);
    run_exits(world, a);
    world->skips_exits = skipping;
    a->flags |= EXITED;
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
    if (a->slot >= world->snapshot_ref_count || world->snapshot_refs[a->slot] == 0)
        release_agent_slot(world, a);
}
