/* What a world keeps for each machine while it has agents of it. */
#include "arbiter/arbiter.h"

static bool has_runs(const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->state_count; id++)
        if (machine->states[id].run.fn)
            return true;
    return false;
}

static void lay_out_extras(population *kin)
{
    const lode_machine *machine = kin->machine;
    kin->entries_at = (size_t)machine->param_count * sizeof(double);
    kin->steady_at = kin->entries_at + machine->depth * sizeof(flicks);
    kin->wait_at = kin->steady_at + (size_t)machine->steady_count * sizeof(flicks);
    kin->history_at = kin->wait_at + (has_runs(machine) ? sizeof(run_wait) : 0);
    kin->answers_at = kin->history_at + (size_t)machine->history_count * sizeof(uint16_t);
    kin->extras_size = kin->answers_at + (size_t)machine->function_count;
}

static lode_status map_messages(lode_world *world, population *kin)
{
    const name_table *own = &kin->machine->messages;
    for (size_t i = 0; i < own->names.count; i++) {
        lode_id id;
        lode_status status = lode_world_message(world, own->names.items[i], &id);
        if (status != LODE_OK)
            return status;
        if ((size_t)id >= kin->message_count)
            kin->message_count = (size_t)id + 1;
    }
    kin->messages = ARENA_NEW(&kin->storage, lode_id, kin->message_count);
    if (!kin->messages)
        return refuse_memory(world);
    for (size_t id = 0; id < kin->message_count; id++)
        kin->messages[id] = names_find(own, world->message_names.names.items[id]);
    return LODE_OK;
}

static void population_free(population *kin)
{
    finder_free(kin);
    arena_free(&kin->extras.pages);
    arena_free(&kin->storage);
}

static population *population_create(lode_world *world, const lode_machine *machine,
                                     lode_status *status)
{
    arena storage = arena_make(&world->allocator);
    population *kin = ARENA_NEW(&storage, population, 1);
    if (!kin) {
        *status = refuse_memory(world);
        return NULL;
    }
    kin->storage = storage;
    kin->machine = machine;
    kin->states = machine->states;
    lay_out_extras(kin);
    kin->extras = pool_make(&world->allocator, kin->extras_size);
    *status = finder_create(kin) ? map_messages(world, kin) : refuse_memory(world);
    if (*status != LODE_OK) {
        population_free(kin);
        return NULL;
    }
    kin->next = world->populations;
    world->populations = kin;
    if (world->keeper.retain_machine)
        world->keeper.retain_machine(world->keeper.user, machine);
    return kin;
}

population *population_join(lode_world *world, const lode_machine *machine, lode_status *status)
{
    population *kin = world->populations;
    while (kin && kin->machine != machine)
        kin = kin->next;
    *status = LODE_OK;
    if (!kin)
        kin = population_create(world, machine, status);
    if (kin) {
        kin->members++;
        finder_grow(kin);
    }
    return kin;
}

void population_leave(lode_world *world, population *kin)
{
    if (--kin->members > 0)
        return;
    population **link = &world->populations;
    while (*link != kin)
        link = &(*link)->next;
    *link = kin->next;
    const lode_machine *machine = kin->machine;
    population_free(kin);
    if (world->keeper.release_machine)
        world->keeper.release_machine(world->keeper.user, machine);
}

bool take_extras(agent *a)
{
    population *kin = a->kin;
    const lode_machine *machine = kin->machine;
    a->extras = NULL;
    if (kin->extras_size == 0)
        return true;
    a->extras = (char *)pool_take(&kin->extras);
    if (!a->extras)
        return false;
    memset(a->extras, 0, kin->extras_size);
    for (lode_id id = 0; id < machine->param_count; id++)
        params_of(a)[id] = machine->param_defaults[id];
    for (lode_id slot = 0; slot < machine->steady_count; slot++)
        steady_of(a)[slot] = LODE_NEVER;
    for (lode_id slot = 0; slot < machine->history_count; slot++)
        history_of(a)[slot] = NO_STATE;
    return true;
}
