/* Starting and stopping layers, and what an agent's machines know of each other. */
#ifndef LODE_RUNTIME_LAYERS_H
#define LODE_RUNTIME_LAYERS_H

#include "world.h"

/* Starts the layers that the active states from depth `kept` on list, and first, if `own_too`,
 * those of the machine. It passes over those that are running. */
INTERNAL void start_layers(lode_world *world, agent *a, unsigned kept, bool own_too);
/* Stops the same layers, in the reverse order. */
INTERNAL void stop_layers(lode_world *world, agent *a, unsigned kept, bool own_too);
/* Each includes the layers below this one. `data` goes to its `enter` handlers. */
INTERNAL void start_layer(lode_world *world, agent *layer, lode_data data);
INTERNAL void stop_layer(lode_world *world, agent *layer);
/* Lists the running layers again, from the active states and the STOPPED flags. */
INTERNAL void list_running_layers(agent *outer);
/* False while that leaf ends the machine. */
INTERNAL bool runs_own_layers(const agent *a, const state *leaf);

/* Marks this record dirty, and each other whose decision can depend on its state. */
INTERNAL void mark_dependents_dirty(lode_world *world, agent *a);
/* Marks the agent and all its running layers. It does not wake the agent. */
INTERNAL void flag_all_dirty(agent *outer);
/* Whether the dotted state or tag with that index in the record's machine is active. */
INTERNAL bool dotted_holds(const lode_world *world, const agent *a, lode_id dotted);
/* When the leaf will have finished, with its cues and layers. LODE_NEVER if time cannot tell. */
INTERNAL flicks finished_at(const lode_world *world, const agent *a);

/* The agent's layer with that index; with LODE_NONE, the agent. */
static inline agent *layer_at(const agent *outer, lode_id index)
{
    return index == LODE_NONE ? (agent *)outer
                              : agent_at(outer->population->world, layer_slots_of(outer)[index]);
}

/* The record whose machine lists this layer. */
static inline agent *parent_of(const agent *layer)
{
    return layer_at(layer->outer, machine_of(layer->outer)->layers[layer->place.index].parent);
}

/* NULL if none of the agent's layers runs. */
static inline agent *first_layer(const agent *outer)
{
    if (!(outer->flags & EXTENDED) || !outer->population->has_layers)
        return NULL;
    uint32_t slot = layer_slots_of(outer)[FIRST_RUNNING];
    return slot == NO_SLOT ? NULL : agent_at(outer->population->world, slot);
}

/* Leads from an agent through its running layers, in the order of their turns, to NULL. A move
 * changes only what comes after the one that moves, so a walk can go on after it. */
static inline agent *next_running(const agent *a)
{
    return a->flags & IS_LAYER ? a->next_layer : first_layer(a);
}

#endif
