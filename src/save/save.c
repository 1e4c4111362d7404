/* Saving an agent or a world, by names alone. */
#include "save.h"

lode_status check_idle(lode_world *world, const char *call)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    return world->depth > 0 ? refuse_in_handler(world, call) : LODE_OK;
}

/* Between the decision and the new state, the move is nowhere that a save could hold. */
static bool is_leaving_a_state(const lode_world *world, const agent *a)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a && outer_of(f->a) == a && f->call.hook == LODE_EXIT && f->call.to != LODE_NONE)
            return true;
    return world->departing && outer_of(world->departing) == a;
}

lode_status lode_agent_save_as(lode_agent handle, uint32_t format, const lode_save **result)
{
    *result = NULL;
    agent *a;
    lode_status status = whole_agent_of(handle, "save", &a);
    if (status != LODE_OK)
        return status;
    lode_world *world = handle.world;
    agent_label label;
    if (!is_known_format(format))
        return refuse(world, LODE_INVALID, "save: there is no format %lu", (unsigned long)format);
    if (is_leaving_a_state(world, a))
        return refuse(world, LODE_BUSY,
                      "%s: cannot save while it leaves a state; save in `enter` or `moved` instead",
                      label_agent(&label, a));
    lode_save *save = (lode_save *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);
    save_parts(world, a, result_arena(save), save);
    copy_saved_names(result_arena(save), lode_save_layout(), save);
    uint32_t least = least_format(lode_save_layout(), save);
    save->format = least > format ? least : format;
    return hand_over(world, save, (void *)result);
}

lode_status lode_agent_save(lode_agent handle, const lode_save **save)
{
    return lode_agent_save_as(handle, 1, save);
}

lode_saved_world save_world_clocks(const lode_world *world)
{
    lode_saved_world save = {LODE_SAVE_FORMAT,   world->now, world->ticks,
                             world->spawned + 1, NULL,       0};
    return save;
}

lode_status refuse_namesake(lode_world *world, const char *call, const char *name)
{
    return refuse(world, LODE_INVALID,
                  "%s: two different machines are called \"%s\"; give each a `name` of its own",
                  call, name);
}

static lode_status check_machine_names(lode_world *world)
{
    arena storage = arena_make(&world->allocator);
    name_table names = ZEROED;
    ARRAY(const lode_machine *) machines = ZEROED; /* by the id of the name */
    const lode_machine *last = NULL;
    lode_status status = LODE_OK;
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT || machine_of(agent_at(world, slot)) == last)
            continue;
        last = machine_of(agent_at(world, slot));
        lode_id id = names_intern(&names, &storage, last->name);
        if (id == LODE_NONE ||
            ((size_t)id == machines.count && !ARRAY_PUSH(&world->allocator, machines, last)))
            status = refuse_memory(world);
        /* NOLINTNEXTLINE(*NullDereference): Each name so far has its item. */
        else if (machines.items[id] != last)
            status = refuse_namesake(world, "save", last->name);
    }
    ARRAY_FREE(&world->allocator, machines);
    names_free(&names, &world->allocator);
    arena_free(&storage);
    return status;
}

lode_status lode_world_save(lode_world *world, const lode_saved_world **result)
{
    *result = NULL;
    lode_status status = check_idle(world, "save the world");
    status = status == LODE_OK ? check_machine_names(world) : status;
    if (status != LODE_OK)
        return status;
    lode_saved_world *save = (lode_saved_world *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);

    arena *storage = result_arena(save);
    lode_saved_agent *agents = ARENA_NEW(storage, lode_saved_agent, world->agent_count);
    *save = save_world_clocks(world);
    save->agents = agents;
    for (size_t position = 0; position < world->order.count && !storage->failed; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        lode_saved_agent *saved = &agents[save->agent_count++];
        saved->id = a->number;
        saved->save.format = LODE_SAVE_FORMAT;
        save_parts(world, a, storage, &saved->save);
    }
    copy_saved_names(storage, lode_saved_world_layout(), save);
    return hand_over(world, save, (void *)result);
}
