/* What a world keeps for each machine while it has agents of it. */
#include "arbiter/arbiter.h"

static bool has_runs(const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->state_count; id++)
        if (machine->states[id].run.fn)
            return true;
    return false;
}

static void lay_out_extras(population *group)
{
    const lode_machine *machine = group->machine;
    group->entries_at = (size_t)machine->param_count * sizeof(double);
    group->steady_at = group->entries_at + machine->depth * sizeof(flicks);
    group->wait_at = group->steady_at + (size_t)machine->steady_count * sizeof(flicks);
    group->history_at = group->wait_at + (has_runs(machine) ? sizeof(run_wait) : 0);
    group->answers_at = group->history_at + (size_t)machine->history_count * sizeof(uint16_t);
    group->extras_size = group->answers_at + (size_t)machine->function_count;
}

static lode_status map_messages(lode_world *world, population *group)
{
    const name_table *own = &group->machine->messages;
    for (size_t i = 0; i < own->names.count; i++) {
        lode_id id;
        lode_status status = lode_world_message(world, own->names.items[i], &id);
        if (status != LODE_OK)
            return status;
        if ((size_t)id >= group->message_count)
            group->message_count = (size_t)id + 1;
    }
    group->messages = ARENA_NEW(&group->storage, lode_id, group->message_count);
    if (!group->messages)
        return refuse_memory(world);
    for (size_t id = 0; id < group->message_count; id++)
        group->messages[id] = names_find(own, world->message_names.names.items[id]);
    return LODE_OK;
}

static void population_free(population *group)
{
    finder_free(group);
    arena_free(&group->extras.pages);
    arena_free(&group->storage);
}

static population *population_create(lode_world *world, const lode_machine *machine,
                                     lode_status *status)
{
    arena storage = arena_make(&world->allocator);
    population *group = ARENA_NEW(&storage, population, 1);
    if (!group) {
        *status = refuse_memory(world);
        return NULL;
    }
    group->storage = storage;
    group->machine = machine;
    group->states = machine->states;
    lay_out_extras(group);
    group->extras = pool_make(&world->allocator, group->extras_size);
    *status = finder_create(group) ? map_messages(world, group) : refuse_memory(world);
    if (*status != LODE_OK) {
        population_free(group);
        return NULL;
    }
    group->next = world->populations;
    world->populations = group;
    if (world->keeper.retain_machine)
        world->keeper.retain_machine(world->keeper.user, machine);
    return group;
}

population *population_join(lode_world *world, const lode_machine *machine, lode_status *status)
{
    population *group = world->populations;
    while (group && group->machine != machine)
        group = group->next;
    *status = LODE_OK;
    if (!group)
        group = population_create(world, machine, status);
    if (group) {
        group->members++;
        finder_grow(group);
    }
    return group;
}

void population_leave(lode_world *world, population *group)
{
    if (--group->members > 0)
        return;
    population **link = &world->populations;
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    const lode_machine *machine = group->machine;
    population_free(group);
    if (world->keeper.release_machine)
        world->keeper.release_machine(world->keeper.user, machine);
}

bool take_extras(agent *a)
{
    population *group = a->population;
    const lode_machine *machine = group->machine;
    a->extras = NULL;
    if (group->extras_size == 0)
        return true;
    a->extras = (char *)pool_take(&group->extras);
    if (!a->extras)
        return false;
    memset(a->extras, 0, group->extras_size);
    for (lode_id id = 0; id < machine->param_count; id++)
        params_of(a)[id] = machine->param_defaults[id];
    for (lode_id slot = 0; slot < machine->steady_count; slot++)
        steady_of(a)[slot] = LODE_NEVER;
    for (lode_id slot = 0; slot < machine->history_count; slot++)
        history_of(a)[slot] = NO_STATE;
    return true;
}
