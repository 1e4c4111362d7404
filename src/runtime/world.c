/* Making, reading and ending a world. */
#include "runtime.h"

typedef union any_node {
    pending_request as_request;
    pending_change as_change;
    pending_message as_message;
    lost_item as_lost;
    deferred_work as_deferred;
} any_node;

lode_world *lode_world_create(const lode_world_def *def)
{
    lode_allocator allocator = allocator_or_libc(def ? &def->allocator : NULL);
    lode_world *world = (lode_world *)allocate_zeroed(&allocator, sizeof *world);
    if (!world)
        return NULL;
    world->allocator = allocator;
    if (def)
        world->keeper = def->keeper;
    world->nodes = pool_make(&allocator, sizeof(any_node));
    world->storage = arena_make(&allocator);
    world->outermost.call.agent.world = world;
    world->free_slots = world->destroyed_slots = NO_SLOT;
    return world;
}

lode_status lode_world_destroy(lode_world *world)
{
    if (!world)
        return LODE_OK;
    if (world->depth > 0)
        return refuse_in_handler(world, "close the world");
    world->observed = 0;
    for (size_t position = 0; position < world->order.count; position++)
        if (world->order.items[position] != NO_SLOT)
            destroy_agent(world, agent_at(world, world->order.items[position]));
    free_destroyed(world);

    lode_allocator allocator = world->allocator;
    schedule_free(world);
    ARRAY_FREE(&allocator, world->observers);
    names_free(&world->message_names, &allocator);
    deallocate(&allocator, (void *)world->pages, world->page_capacity * sizeof(agent *));
    arena_free(&world->nodes.pages);
    arena_free(&world->storage);
    deallocate(&allocator, world, sizeof *world);
    return LODE_OK;
}

double lode_world_time(const lode_world *world)
{
    return seconds_from(world->now);
}

uint64_t lode_world_ticks(const lode_world *world)
{
    return world->ticks;
}

size_t lode_world_agents(const lode_world *world, lode_agent *agents, size_t capacity)
{
    size_t listed = 0;
    for (size_t position = 0; position < world->order.count && listed < capacity; position++) {
        uint32_t slot = world->order.items[position];
        if (slot != NO_SLOT)
            agents[listed++] = handle_of((lode_world *)world, agent_at(world, slot));
    }
    return world->agent_count;
}

/* A watcher with no kinds keeps its place while an event may be going round. */
lode_status lode_world_observe(lode_world *world, lode_observer observer, void *user,
                               uint32_t kinds)
{
    if (!observer)
        return refuse(world, LODE_INVALID, "observe: there is no observer");
    size_t kept = 0;
    bool is_known = false;
    world->observed = 0;
    for (size_t i = 0; i < world->observers.count; i++) {
        observer_entry known = world->observers.items[i];
        if (known.fn == observer && known.user == user && known.kinds) {
            known.kinds = kinds;
            is_known = true;
        }
        if (known.kinds || world->running)
            world->observers.items[kept++] = known;
        world->observed |= known.kinds;
    }
    world->observers.count = kept;

    observer_entry added = {observer, user, kinds};
    if (!is_known && kinds && !ARRAY_PUSH(&world->allocator, world->observers, added))
        return refuse_memory(world);
    world->observed |= kinds;
    return LODE_OK;
}
