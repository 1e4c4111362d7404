/* Making, reading and ending a world. */
#include "turn.h"

lode_world *lode_world_create(const lode_world_def *def)
{
    lode_allocator allocator = allocator_or_libc(def ? &def->allocator : NULL);
    lode_world *world = (lode_world *)allocate_zeroed(&allocator, sizeof *world);
    if (!world)
        return NULL;
    world->allocator = allocator;
    if (def) {
        world->keeper = def->keeper;
        world->error_listener = def->errors;
    }
    world->nodes = pool_make(&allocator, sizeof(any_node));
    world->rare_data = pool_make(&allocator, sizeof(agent_rare_data));
    world->storage = arena_make(&allocator);
    world->tick_frame.call.agent.world = world;
    world->tick.number = 1;
    world->turn.taken = LODE_NONE;
    world->free_slots = world->destroyed_slots = NO_SLOT;
    return world;
}

static void free_contents(lode_world *world)
{
    if (world->free_rollback)
        world->free_rollback(world);
    if (world->free_recorders)
        world->free_recorders(world);
    world->observed = 0;
    for (size_t position = 0; position < world->order.count; position++)
        if (world->order.items[position] != NO_SLOT)
            destroy_agent(world, agent_at(world, world->order.items[position]));
    free_destroyed(world);
    ASSERT(world->population_count == 0 && world->message_count == 0);

    const lode_allocator *allocator = &world->allocator;
    schedule_free(world);
    ARRAY_FREE(allocator, world->observers);
    names_free(&world->message_names, allocator);
    deallocate(allocator, (void *)world->populations, world->population_buckets * sizeof(void *));
    deallocate(allocator, (void *)world->pages, world->page_capacity * sizeof(agent *));
    arena_free(&world->nodes.pages);
    arena_free(&world->rare_data.pages);
    arena_free(&world->storage);
}

lode_status lode_world_close(lode_world *world)
{
    if (!world || world->is_closed)
        return LODE_OK;
    if (world->depth > 0)
        return refuse_in_handler(world, "close the world");
    free_contents(world);

    /* With no slots, every handle is stale. */
    lode_allocator allocator = world->allocator;
    flicks now = world->now;
    uint64_t ticks = world->ticks;
    memset(world, 0, sizeof *world);
    world->allocator = allocator;
    world->now = world->moment = now;
    world->ticks = ticks;
    world->free_slots = world->destroyed_slots = NO_SLOT;
    world->is_closed = true;
    return LODE_OK;
}

lode_status lode_world_destroy(lode_world *world)
{
    lode_status status = lode_world_close(world);
    if (world && status == LODE_OK) {
        lode_allocator allocator = world->allocator;
        deallocate(&allocator, world, sizeof *world);
    }
    return status;
}

double lode_world_time(const lode_world *world)
{
    return world ? seconds_from(world->now) : 0;
}

double lode_world_moment(const lode_world *world)
{
    return world ? seconds_from(world->moment) : 0;
}

uint64_t lode_world_ticks(const lode_world *world)
{
    return world ? world->ticks : 0;
}

size_t lode_world_agents(const lode_world *world, lode_agent *agents, size_t capacity)
{
    if (!world)
        return 0;
    size_t listed = 0;
    for (size_t position = 0; position < world->order.count && listed < capacity; position++) {
        uint32_t slot = world->order.items[position];
        if (slot != NO_SLOT)
            agents[listed++] = handle_of((lode_world *)world, agent_at(world, slot));
    }
    return world->agent_count;
}

bool lode_world_replaying(const lode_world *world)
{
    bool is_in_tick = world && is_ticking(world) && !world->tick.by_hand;
    return world && world->ticks - is_in_tick < world->played_ticks;
}
