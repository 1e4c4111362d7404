/* The memory of agents and layers: slots, machine data and rare data. */
#include "act.h"

/* ---- One record ---- */

/* After it succeeds there is a free slot. */
static bool reserve_slot(lode_world *world)
{
    if (world->free_slots != NO_SLOT)
        return true;
    size_t pages = world->slot_count / PAGE_AGENTS;
    if (world->slot_count >= INT32_MAX - PAGE_AGENTS ||
        (pages == world->page_capacity &&
         !array_grow(&world->allocator, (void *)&world->pages, &world->page_capacity, pages + 1,
                     sizeof(agent *))))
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
        vacant->generation = 1;
        vacant->position = world->free_slots;
        world->free_slots = vacant->slot;
    }
    return true;
}

lode_status alloc_record(lode_world *world, const lode_machine *machine, agent **taken)
{
    lode_status status;
    agent fresh = ZEROED;
    *taken = NULL;
    fresh.population = population_join(world, machine, &status);
    if (!fresh.population)
        return status;
    if (!reserve_slot(world) || !alloc_machine_data(&fresh) ||
        (machine->has_playback && !need_playback(world, &fresh))) {
        if (fresh.machine_data)
            pool_free(&fresh.population->machine_data, fresh.machine_data);
        population_leave(world, fresh.population);
        return refuse_memory(world);
    }
    agent *a = *taken = agent_at(world, world->free_slots);
    ASSERT(!is_alive(a));
    world->free_slots = a->position;
    fresh.slot = a->slot;
    fresh.generation = a->generation + 1;
    fresh.previous = NO_STATE;
    fresh.epoch = world->moment;
    *a = fresh;
    return LODE_OK;
}

void drop_pending(lode_world *world, agent *a)
{
    while (a->requests) {
        pending_request *dropped = a->requests;
        a->requests = dropped->next;
        release_data(world, dropped->data);
        pool_free(&world->nodes, dropped);
    }
    while (a->changes)
        withdraw_change(world, a, a->changes->source);
    while (own_messages_of(a))
        release_data(world, take_message(world, a).data);
    forget_lost(world, a);
    replace_data(world, &a->data, 0);
    if (a->flags & HAS_RARE_DATA) {
        replace_data(world, &a->rare_data->memory, 0);
        drop_notes(world, a, ALL_NOTES, LODE_NONE);
    }
}

static void clear_record(lode_world *world, agent *a)
{
    drop_pending(world, a);
    if (a->machine_data)
        pool_free(&a->population->machine_data, a->machine_data);
    a->machine_data = NULL;
    if (a->flags & HAS_RARE_DATA)
        pool_free(&world->rare_data, a->rare_data);
    a->lost = NULL;
    a->flags &= (uint16_t) ~(HAS_RARE_DATA | OWN_CLOCK);
}

void free_record(lode_world *world, agent *a)
{
    clear_record(world, a);
    population_leave(world, a->population);
    a->population = NULL;
    a->generation |= 1;
    a->position = world->free_slots;
    world->free_slots = a->slot;
}

/* ---- An agent with its layers ---- */

void attach_layer(agent *outer, agent *layer, lode_id index)
{
    layer->flags |= IS_LAYER | STOPPED | EXITED;
    layer->outer = outer;
    layer->place.index = (uint16_t)index;
    layer->place.listed_by = NO_STATE;
    layer->owner = outer->owner;
    layer->number = outer->number;
    layer->position = outer->position;
    layer_slots_of(outer)[index] = layer->slot;
}

static lode_status create_layers(lode_world *world, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id index = 0; index < machine->layer_count; index++) {
        agent *layer;
        lode_status status = alloc_record(world, machine->layers[index].machine, &layer);
        if (!layer)
            return status;
        attach_layer(a, layer, index);
    }
    return LODE_OK;
}

lode_status create_agent(lode_world *world, const lode_machine *machine, agent **created)
{
    lode_status status = alloc_record(world, machine, created);
    if (*created && (status = create_layers(world, *created)) != LODE_OK) {
        discard_agent(world, *created);
        *created = NULL;
    }
    return status;
}

/* A layer that could not be made has no slot. */
void discard_agent(lode_world *world, agent *a)
{
    for (lode_id index = machine_of(a)->layer_count; index-- > 0;)
        if (layer_slots_of(a)[index] != NO_SLOT)
            free_record(world, layer_at(a, index));
    free_record(world, a);
}

void admit_agent(lode_world *world, agent *a, void *owner)
{
    world->spawned++;
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++) {
        layer_at(a, index)->owner = owner;
        layer_at(a, index)->number = world->spawned;
    }
    /* It was not there for the first round of the end, so it has had no `update` in that. */
    if (timing_of(a) && world->tick.phase == TICK_END)
        timing_of(a)->ended_in = world->tick.number;
    schedule_join(world, a);
}

void retire_agent(lode_world *world, agent *a)
{
    schedule_leave(world, a);
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++) {
        ASSERT(is_alive(layer_at(a, index)));
        drop_pending(world, layer_at(a, index));
        layer_at(a, index)->generation++;
    }
}

/* The turn in progress may still point to the agent, so its memory is not given back yet. */
void release_agent_slot(lode_world *world, agent *a)
{
    a->position = world->destroyed_slots;
    world->destroyed_slots = a->slot;
    for (lode_id index = 0; world->keeper.release_layer && index < machine_of(a)->layer_count;
         index++)
        world->keeper.release_layer(world->keeper.user, layer_at(a, index)->slot);
    if (world->keeper.release_agent)
        world->keeper.release_agent(world->keeper.user, a->slot, a->owner);
}

NEVER_INLINE void free_destroyed(lode_world *world)
{
    while (world->destroyed_slots != NO_SLOT) {
        agent *a = agent_at(world, world->destroyed_slots);
        world->destroyed_slots = a->position;
        discard_agent(world, a);
    }
}
