/* An agent's running layers. Each is saved under its name, which no other running layer has. */
#include "parts.h"

static bool is_in_list(const layer_list *list, lode_id index)
{
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == index)
            return true;
    return false;
}

bool lists_layer(const lode_machine *machine, bool is_outer, const state *target, bool is_kept,
                 lode_id index)
{
    bool has_ended = is_outer && machine->states[target->path[0]].final;
    if (!has_ended && is_in_list(&machine->own_layers, index))
        return true;
    for (unsigned depth = 0; is_kept && depth <= target->depth; depth++)
        if (is_in_list(&machine->states[target->path[depth]].layers, index))
            return true;
    return false;
}

lode_id first_layer_called(const lode_machine *outer, const char *name)
{
    const char *renamed = lode_machine_renamed(outer, LODE_RENAMED_LAYER, name);
    return lode_machine_find_layer(outer, renamed ? renamed : name, LODE_NONE);
}

static void give_layers(item_sink *sink, agent *a)
{
    for (agent *layer = first_layer(a); layer; layer = layer->next_layer) {
        lode_saved_layer item = ZEROED;
        item.name = saved_layer_name(layer);
        save_parts(sink->world, layer, sink->storage, &item.save);
        sink->put(sink, &item);
    }
}

/* The layer of that name that should run, given the records that have been restored so far. */
static agent *find_listed_layer(const transfer *t, lode_id first)
{
    const agent *outer = t->record.a;
    const layer_entry *entries = machine_of(outer)->layers;
    for (lode_id id = first; id != LODE_NONE; id = entries[id].next_namesake) {
        lode_id holder = entries[id].parent;
        const agent *parent = layer_at(outer, holder);
        if (!(parent->flags & STOPPED) &&
            lists_layer(machine_of(parent), parent == outer, leaf_of(parent),
                        !bits_has(t->has_moved, (uint32_t)(holder + 1)), id - holder - 1))
            return layer_at(outer, id);
    }
    return NULL;
}

static void lose_layer(transfer *t, lode_id first, const char *name)
{
    if (t->mode == STRICT_RESTORE)
        t->status = refuse(t->world, LODE_INVALID,
                           "the save: the layer \"%.*s\" does not run in the saved state",
                           (int)LODE_MAX_NAME, name);
    lose(t, LODE_LOST_LAYER, name);
    if (first != LODE_NONE && layer_at(t->record.a, first)->flags & STOPPED)
        bits_add(t->has_moved, (size_t)first + 1);
}

static void take_layer(transfer *t, const void *item)
{
    const lode_saved_layer *saved = (const lode_saved_layer *)item;
    if (!require(t, saved->name != NULL, "a layer has no name", NULL))
        return;
    lode_id first = first_layer_called(machine_of(t->record.a), saved->name);
    agent *layer = find_listed_layer(t, first);
    if (!layer) {
        lose_layer(t, first, saved->name);
        return;
    }
    if (!require(t, (layer->flags & STOPPED) != 0, "it has twice the layer", saved->name))
        return;
    layer->flags &= (uint16_t) ~(STOPPED | GONE);
    copy_params_to_layer(layer);
    transfer_record outer = t->record;
    restore_parts(t, layer, &saved->save);
    t->record = outer;
    if (t->status == LODE_INVALID)
        name_place_of_error(t->world, "layer \"%.*s\"", (int)LODE_MAX_NAME, saved->name);
}

static void list_restored_layers(transfer *t)
{
    if (t->status == LODE_OK)
        list_running_layers(t->record.a);
}

static size_t count_layer_slots(const lode_machine *machine)
{
    return machine->layer_count > 0 ? (size_t)machine->layer_count + 1 : 0;
}

static void clear_layer_slots(agent *a)
{
    for (size_t i = 0; i < count_layer_slots(machine_of(a)); i++)
        (layer_slots_of(a) + FIRST_RUNNING)[i] = NO_SLOT;
}

const agent_part *layer_part(void)
{
    static const agent_part part = {
        SHARED_PART,
        ROOM(layers_at, uint32_t, count_layer_slots, clear_layer_slots),
        SAVED_LIST(layers, layer_count, lode_saved_layer, 2, give_layers, take_layer),
        NULL,
        NULL,
        list_restored_layers,
        carry_as_it_is};
    return &part;
}
