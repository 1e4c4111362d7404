/* lode_world_agent. Ids rise along the spawn order, so a binary search finds one. */
#include "save.h"

lode_agent lode_world_agent(lode_world *world, uint32_t id)
{
    enum { WIDE_GAP = 256 };
    lode_agent none = ZEROED;
    if (!world)
        return none;
    if (world->has_wide_gap && world->depth == 0)
        schedule_compact(world);
    for (size_t low = 0, high = world->order.count; low < high;) {
        size_t middle = low + (high - low) / 2, at = middle;
        while (at > low && world->order.items[at] == NO_SLOT)
            at--;
        world->has_wide_gap |= middle - at > WIDE_GAP;
        const agent *a =
            world->order.items[at] == NO_SLOT ? NULL : agent_at(world, world->order.items[at]);
        if (a && a->number == id)
            return handle_of(world, a);
        if (a && a->number > id)
            high = at;
        else
            low = middle + 1;
    }
    return none;
}
