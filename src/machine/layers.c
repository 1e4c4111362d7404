/* Finds a machine's layers, and what a dotted name means among them. */
#include "machine.h"

static bool machine_has_layer(const lode_machine *machine, lode_id layer)
{
    return machine && layer >= 0 && layer < machine->layer_count;
}

bool lode_machine_layer(const lode_machine *machine, lode_id layer, lode_layer_info *info)
{
    if (!machine_has_layer(machine, layer))
        return false;
    info->name = machine->layers[layer].name;
    info->machine = machine->layers[layer].machine;
    info->parent = machine->layers[layer].parent;
    return true;
}

lode_id lode_machine_find_layer(const lode_machine *machine, const char *name, lode_id after)
{
    lode_id id = machine ? names_find(&machine->layer_names, name) : LODE_NONE;
    if (id == LODE_NONE)
        return LODE_NONE;
    /* Entries that share a name share its pointer. */
    bool goes_on = machine_has_layer(machine, after) &&
                   machine->layers[after].name == machine->layer_names.names.items[id];
    lode_id layer = goes_on ? after : machine->first_namesakes[id];
    while (layer != LODE_NONE && layer <= after)
        layer = machine->layers[layer].next_namesake;
    return layer;
}

const char *lode_machine_dotted(const lode_machine *machine, lode_id dotted)
{
    bool exists = machine && dotted >= 0 && dotted < machine->dotted_count;
    return exists ? machine->dotted[dotted].name : NULL;
}

bool split_dotted(const char *name, dotted_parts *parts)
{
    size_t size = name ? strcspn(name, ".") : 0;
    if (size == 0 || size > LODE_MAX_NAME || name[size] != '.' || name[size + 1] == '\0')
        return false;
    memcpy(parts->layer, name, size);
    parts->layer[size] = '\0';
    parts->rest = name + size + 1;
    parts->means_parent = strcmp(parts->layer, "parent") == 0;
    return true;
}

static bool find_in_layer(const lode_machine *outer, lode_id layer, lode_space space,
                          const char *name, lode_target *target)
{
    lode_id id = lode_machine_find(layer_machine(outer, layer), space, name);
    if (id == LODE_NONE)
        return false;
    target->layer = layer;
    target->id = id;
    return true;
}

bool lode_machine_resolve(const lode_machine *outer, lode_id from, lode_space space,
                          const char *name, size_t index, lode_target *target)
{
    dotted_parts parts;
    if (!outer || !split_dotted(name, &parts))
        return false;
    if (parts.means_parent)
        return index == 0 && machine_has_layer(outer, from) &&
               find_in_layer(outer, outer->layers[from].parent, space, parts.rest, target);
    lode_target found;
    for (lode_id layer = lode_machine_find_layer(outer, parts.layer, LODE_NONE); layer != LODE_NONE;
         layer = outer->layers[layer].next_namesake) {
        if (find_in_layer(outer, layer, space, parts.rest, &found) && index-- == 0) {
            *target = found;
            return true;
        }
    }
    return false;
}
