/* How the host finds an agent's layers, and the names in them. */
#include "layers.h"

static lode_agent no_agent(void)
{
    lode_agent none = ZEROED;
    return none;
}

lode_agent lode_agent_layer_at(lode_agent handle, lode_id index)
{
    const agent *a = agent_of(handle);
    if (!a || !is_id(index, machine_of(outer_of(a))->layer_count))
        return no_agent();
    return handle_of(handle.world, layer_at(outer_of(a), index));
}

lode_agent lode_agent_layer(lode_agent handle, const char *name)
{
    const agent *a = agent_of(handle);
    if (!a)
        return no_agent();
    const agent *outer = outer_of(a);
    lode_id first = lode_machine_find_layer(machine_of(outer), name, LODE_NONE);
    lode_id running = first;
    while (running != LODE_NONE && layer_at(outer, running)->flags & STOPPED)
        running = machine_of(outer)->layers[running].next_namesake;
    return lode_agent_layer_at(handle, running != LODE_NONE ? running : first);
}

size_t lode_agent_layers(lode_agent handle, lode_agent *layers, size_t capacity)
{
    const agent *a = agent_of(handle);
    size_t count = 0;
    for (a = a ? first_layer(outer_of(a)) : NULL; a; a = a->next_layer, count++)
        if (count < capacity)
            layers[count] = handle_of(handle.world, a);
    return count;
}

lode_agent lode_agent_outer(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? handle_of(handle.world, outer_of(a)) : no_agent();
}

const char *lode_agent_layer_name(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && a->flags & IS_LAYER ? machine_of(a->outer)->layers[a->place.index].name : NULL;
}

lode_id lode_agent_layer_index(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? layer_index(a) : LODE_NONE;
}

bool lode_agent_running(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && !(a->flags & STOPPED);
}

/* Of the layers that share a name and have the thing, one that runs comes first. */
lode_id lode_agent_find(lode_agent handle, lode_space space, const char *name, lode_agent *holder)
{
    const agent *a = agent_of(handle);
    *holder = handle;
    lode_id found = a ? lode_machine_find(machine_of(a), space, name) : LODE_NONE;
    if (!a || found != LODE_NONE)
        return found;
    const agent *outer = outer_of(a);
    lode_target target;
    for (size_t i = 0;
         lode_machine_resolve(machine_of(outer), layer_index(a), space, name, i, &target); i++) {
        const agent *reached = layer_at(outer, target.layer);
        if (i == 0 || !(reached->flags & STOPPED)) {
            *holder = handle_of(handle.world, reached);
            found = target.id;
        }
    }
    return found;
}
