/* Spawning and removing agents. */
#include "runtime.h"

#include <math.h>

/* After it succeeds there is a free slot. */
static bool reserve_slot(lode_world *world)
{
    if (world->free_slots != NO_SLOT)
        return true;
    size_t pages = world->slot_count / PAGE_AGENTS;
    if (pages == world->page_capacity &&
        !array_grow(&world->allocator, (void *)&world->pages, &world->page_capacity, pages + 1,
                    sizeof(agent *)))
        return false;
    enum { CACHE_LINE = 64 };
    char *page =
        (char *)arena_take_alone(&world->storage, PAGE_AGENTS * sizeof(agent) + CACHE_LINE);
    if (!page)
        return false;
    world->pages[pages] = (agent *)(void *)(page + (0 - (uintptr_t)page) % CACHE_LINE);
    world->slot_count += PAGE_AGENTS;
    for (size_t slot = world->slot_count; slot-- > pages * PAGE_AGENTS;) {
        agent *vacant = agent_at(world, slot);
        vacant->slot = (uint32_t)slot;
        /* Odd generations are never handed out. */
        vacant->generation = 1;
        vacant->position = world->free_slots;
        world->free_slots = vacant->slot;
    }
    return true;
}

lode_status set_named_params(lode_world *world, agent *a, const lode_param_value *params,
                             size_t count, const char *place)
{
    const lode_machine *machine = machine_of(a);
    for (size_t i = 0; i < count; i++) {
        lode_id id;
        lode_status status = look_up(world, machine, LODE_PARAMS, params[i].name, place, &id);
        if (status != LODE_OK)
            return status;
        bool is_boolean = machine->param_is_boolean[id];
        if (params[i].is_boolean != is_boolean || isnan(params[i].value))
            return refuse(world, LODE_INVALID, "%s: parameter \"%s\" must be a %s", place,
                          params[i].name, is_boolean ? "boolean" : "number");
        params_of(a)[id] = is_boolean ? params[i].value != 0 : params[i].value;
    }
    return LODE_OK;
}

static lode_status read_spawn(lode_world *world, agent *staged, const lode_spawn_def *def)
{
    if (def->saved && (def->state || def->subset || def->param_count > 0 || def->data))
        return refuse(world, LODE_INVALID,
                      "spawn: `saved` cannot go with `state`, `subset`, `params` or `data`");
    if (def->saved)
        return read_save(world, staged, def->saved);

    lode_id start = def->machine->start;
    lode_id chosen = 0;
    lode_status status = set_named_params(world, staged, def->params, def->param_count, "spawn");
    if (status == LODE_OK && def->state)
        status = look_up(world, def->machine, LODE_STATES, def->state, "spawn", &start);
    if (status == LODE_OK && def->subset)
        status = look_up(world, def->machine, LODE_SUBSETS, def->subset, "spawn", &chosen);
    if (status != LODE_OK)
        return status;

    staged->subset = (uint16_t)chosen;
    staged->previous = NO_STATE;
    replace_data(world, &staged->data, def->data);
    begin_state(staged, resolve_leaf(staged, &def->machine->states[start]), 0, 0);
    note_cause(world, staged, LODE_BY_SPAWN, LODE_NONE, 0);
    return LODE_OK;
}

void install_staged(const lode_world *world, agent *a, const agent *staged)
{
    agent identity = *a;
    *a = *staged;
    a->owner = identity.owner;
    a->slot = identity.slot;
    a->generation = identity.generation;
    a->position = identity.position;
    a->alarm = identity.alarm;
    a->number = identity.number;
    if (!(a->flags & PAUSED))
        a->epoch = world->now - a->epoch;
}

static agent *add_agent(lode_world *world, agent *staged, const lode_spawn_def *def)
{
    agent *a = agent_at(world, world->free_slots);
    world->free_slots = a->position;
    a->owner = def->owner;
    a->generation++;
    a->number = ++world->spawned;
    staged->flags |= def->paused ? PAUSED : 0;
    install_staged(world, a, staged);
    schedule_join(world, a);
    return a;
}

lode_status lode_world_spawn(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                             void *context)
{
    if (spawned)
        memset(spawned, 0, sizeof *spawned);
    if (!def || !def->machine)
        return refuse(world, LODE_INVALID, "spawn: there is no machine");
    if (world->agent_count >= LODE_MAX_AGENTS)
        return refuse(world, LODE_LIMIT, "spawn: a world holds at most %d agents", LODE_MAX_AGENTS);

    lode_status status;
    agent staged = ZEROED;
    staged.population = population_join(world, def->machine, &status);
    if (!staged.population)
        return status;
    status = take_extras(&staged) ? read_spawn(world, &staged, def) : refuse_memory(world);
    if (status == LODE_OK &&
        !(reserve_slot(world) && schedule_reserve(world) && pool_reserve(&world->nodes, 1)))
        status = refuse_memory(world);
    if (status != LODE_OK) {
        clear_agent(world, &staged);
        population_leave(world, staged.population);
        return status;
    }

    agent *a = add_agent(world, &staged, def);
    if (spawned)
        *spawned = handle_of(world, a);
    outer_call outer = begin_call(world, context);
    defer(world, pool_take(&world->nodes), DEFERRED_ENTER, a);
    return end_call(world, outer);
}

void enter_spawned(lode_world *world, agent *a)
{
    lode_event event = event_of(LODE_EVENT_SPAWNED);
    event.to = a->state;
    event.cause = (lode_cause)a->moved_cause;
    emit_event(world, a, &event);
    if (event.cause == LODE_BY_SPAWN)
        run_enters(world, a, 0);
}

lode_status lode_agent_remove(lode_agent handle, bool run_exit, void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (a->flags & LEAVING)
        return LODE_OK;
    void *node = pool_take(&handle.world->nodes);
    if (!node)
        return refuse_memory(handle.world);
    a->flags |= LEAVING | NEEDS_DECISION | (run_exit ? 0 : NO_EXIT);
    outer_call outer = begin_call(handle.world, context);
    defer(handle.world, node, DEFERRED_REMOVE, a);
    return end_call(handle.world, outer);
}

/* The burial queues behind the endings, so that `ended` still has its agent. */
void leave_world(lode_world *world, agent *a)
{
    void *node = pool_take(&world->nodes);
    close_run(world, a);
    if (!(a->flags & NO_EXIT))
        run_exits(world, a, 0, LODE_NONE);
    a->flags |= GONE;
    while (a->requests)
        end_request(world, a, &a->requests, LODE_CANCELLED);
    defer(world, node, DEFERRED_DESTROY, a);
}

void forget_lost(lode_world *world, agent *a)
{
    while (a->lost) {
        lost_item *forgotten = a->lost;
        a->lost = forgotten->next;
        pool_give(&world->nodes, forgotten);
    }
}

void clear_agent(lode_world *world, agent *a)
{
    while (a->requests) {
        pending_request *dropped = a->requests;
        a->requests = dropped->next;
        release_data(world, dropped->data);
        pool_give(&world->nodes, dropped);
    }
    while (a->changes)
        withdraw_change(world, a, a->changes->source);
    while (a->messages)
        release_data(world, take_message(world, a).data);
    forget_lost(world, a);
    replace_data(world, &a->data, 0);
    if (a->extras)
        pool_give(&a->population->extras, a->extras);
    a->extras = NULL;
}

/* The step in hand may still point to the agent, so its slot is not free yet. */
void destroy_agent(lode_world *world, agent *a)
{
    lode_event event = event_of(LODE_EVENT_REMOVED);
    event.from = a->state;
    emit_event(world, a, &event);
    clear_agent(world, a);
    schedule_leave(world, a);
    a->generation++;
    a->position = world->destroyed_slots;
    world->destroyed_slots = a->slot;
    if (world->keeper.release_agent)
        world->keeper.release_agent(world->keeper.user, a->slot, a->owner);
}

NEVER_INLINE void free_destroyed(lode_world *world)
{
    while (world->destroyed_slots != NO_SLOT) {
        agent *a = agent_at(world, world->destroyed_slots);
        world->destroyed_slots = a->position;
        population_leave(world, a->population);
        a->position = world->free_slots;
        world->free_slots = a->slot;
    }
}
