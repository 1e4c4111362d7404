/* The list of serialisers, the walks over it, and what they share. Layers are here too, because
 * a layer is saved by the same walk as its agent. */
#include "save.h"

#include <stdio.h>

/* ---- A restore or reload in progress ---- */

transfer begin_transfer(lode_world *world, transfer_mode mode)
{
    transfer t = ZEROED;
    t.world = world;
    t.mode = mode;
    return t;
}

bool require(transfer *t, bool holds, const char *what, const char *name)
{
    if (!holds && t->status == LODE_OK)
        t->status =
            refuse(t->world, LODE_INVALID, "the save is damaged: %s%s%.*s%s", what,
                   name ? " \"" : "", (int)LODE_MAX_NAME, name ? name : "", name ? "\"" : "");
    return t->status == LODE_OK;
}

bool require_memory(transfer *t, bool holds)
{
    if (!holds && t->status == LODE_OK)
        t->status = refuse_memory(t->world);
    return t->status == LODE_OK;
}

lode_id find_saved(transfer *t, lode_space space, const char *name)
{
    const lode_machine *machine = machine_of(t->record.a);
    lode_id id = t->status == LODE_OK ? find_renamed(machine, space, name) : LODE_NONE;
    if (id == LODE_NONE && t->status == LODE_OK && (t->mode == STRICT_RESTORE || !name))
        t->status = look_up(t->world, machine, space, name, "the save", &id);
    return id;
}

void name_place_of_error(lode_world *world, const char *format, ...)
{
    char place[LODE_MAX_NAME + 32], cause[ERROR_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    memcpy(cause, world->error, sizeof cause);
    (void)refuse(world, LODE_INVALID, "%s: %s", place, cause);
}

void lose(transfer *t, lode_loss_kind kind, const char *name)
{
    lode_loss loss = ZEROED;
    loss.layer = saved_layer_name(t->record.a);
    loss.kind = kind;
    loss.name = name;
    if (t->status == LODE_OK && t->on_loss)
        t->on_loss(t, loss);
}

const char *lode_loss_name(lode_loss_kind kind)
{
    static const char *const words[] = {"state",  "previous", "history", "steady", "param",
                                        "subset", "request",  "change",  "layer",  "parent"};
    STATIC_ASSERT(COUNT_OF(words) == LODE_LOST_PARENT + 1, "each kind of loss has a word");
    return (size_t)kind < COUNT_OF(words) ? words[kind] : NULL;
}

void *take_node(transfer *t)
{
    void *node = t->status == LODE_OK ? pool_take(&t->world->nodes) : NULL;
    return require_memory(t, node != NULL) && node ? memset(node, 0, sizeof(any_node)) : NULL;
}

static void append_work(deferred_queue *queue, deferred_work *first, deferred_work *last)
{
    *(queue->first ? &queue->last->next : &queue->first) = first;
    queue->last = last;
}

deferred_work *owe(transfer *t, deferred_kind kind, agent *a)
{
    deferred_work *work = (deferred_work *)take_node(t);
    if (!work)
        return NULL;
    work->kind = (uint8_t)kind;
    work->a = a;
    append_work(&t->owed, work, work);
    return work;
}

void defer_owed(transfer *t)
{
    if (t->owed.first)
        append_work(&t->world->deferred, t->owed.first, t->owed.last);
    t->owed.first = NULL;
}

void drop_owed(transfer *t)
{
    while (t->owed.first) {
        deferred_work *dropped = t->owed.first;
        t->owed.first = dropped->next;
        release_data(t->world, dropped->data);
        pool_give(&t->world->nodes, dropped);
    }
}

uint64_t enters_of(const deferred_work *entry)
{
    return (uint64_t)entry->sender << 32 | entry->number;
}

void finish_entry(lode_world *world, agent *a, uint64_t enters)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth <= leaf->depth; depth++) {
        const state *entered = level_of(a, leaf, depth);
        world->outermost.call.data = a->data;
        if (enters >> depth & 1 && entered->enter.fn)
            invoke_outermost(world, a, LODE_ENTER, entered->id, &entered->enter);
    }
    if (machine_of(a)->layer_count > 0)
        start_layers(world, a, 0, runs_own_layers(a, leaf));
}

static void run_restored_entry(lode_world *world, const deferred_work *entry)
{
    finish_entry(world, entry->a, enters_of(entry));
}

void owe_entry(transfer *t, agent *a, uint64_t enters)
{
    deferred_work *entry = owe(t, DEFERRED_RESTORED_ENTRY, a);
    if (!entry)
        return;
    t->world->run_restored_entry = run_restored_entry;
    entry->number = (uint32_t)enters;
    entry->sender = (uint32_t)(enters >> 32);
}

/* ---- The list ---- */

static const agent_part *(*const all_parts[])(void) = {
    clock_part,   state_part,  param_part,    trigger_part, subset_part, history_part,
    stay_part,    run_part,    ancestor_part, cue_part,     steady_part, answer_part,
    request_part, change_part, ending_part,   layer_part,   message_part};

enum { PART_COUNT = COUNT_OF(all_parts) };

/* ---- Room ---- */

/* The most strictly aligned parts come first, so there is no padding. */
void lay_out_extras(population *group)
{
    group->extras_size = 0;
    for (size_t alignment = 8; alignment > 0; alignment /= 2) {
        for (size_t i = 0; i < PART_COUNT; i++) {
            const part_room *room = &all_parts[i]()->room;
            if (!room->count || (room->item_size < 8 ? room->item_size : 8) != alignment)
                continue;
            ASSERT(room->item_size % alignment == 0 && (room->place || group->extras_size == 0));
            if (room->place)
                memcpy((char *)group + room->place, &group->extras_size, sizeof(size_t));
            group->extras_size += room->count(group->machine) * room->item_size;
        }
    }
}

void reset_extras(agent *a)
{
    if (!a->extras)
        return;
    memset(a->extras, 0, a->population->extras_size);
    for (size_t i = 0; i < PART_COUNT; i++)
        if (all_parts[i]()->room.reset)
            all_parts[i]()->room.reset(a);
}

static bool has_part(const agent *a, const agent_part *part)
{
    return !part->is_shared || !(a->flags & IS_LAYER);
}

/* ---- Saving ---- */

typedef struct list_sink {
    item_sink sink;
    char *items;
    size_t count, capacity, item_size;
} list_sink;

static void put_in_list(item_sink *sink, const void *item)
{
    list_sink *list = (list_sink *)sink;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 2;
        char *items = (char *)arena_take(sink->storage, capacity, list->item_size);
        if (!items)
            return;
        if (list->count > 0)
            memcpy(items, list->items, list->count * list->item_size);
        list->items = items;
        list->capacity = capacity;
    }
    memcpy(list->items + list->count++ * list->item_size, item, list->item_size);
}

void save_parts(lode_world *world, agent *a, arena *storage, lode_save *save)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        const agent_part *part = all_parts[i]();
        if (has_part(a, part) && part->give_fields)
            part->give_fields(world, a, save);
        if (!has_part(a, part) || !part->list.give)
            continue;
        list_sink list = {{world, storage, put_in_list}, NULL, 0, 0, part->list.item_size};
        part->list.give(&list.sink, a);
        memcpy((char *)save + part->list.items, (const void *)&list.items, sizeof list.items);
        memcpy((char *)save + part->list.count, &list.count, sizeof list.count);
    }
}

/* ---- Restoring and reloading ---- */

static void take_saved_list(transfer *t, const part_list *list)
{
    if (list->format > 1 && !t->has_format_2)
        return;
    const char *items;
    size_t count;
    memcpy((void *)&items, (const char *)t->record.save + list->items, sizeof items);
    memcpy(&count, (const char *)t->record.save + list->count, sizeof count);
    for (size_t i = 0; i < count && t->status == LODE_OK; i++)
        list->take(t, items + i * list->item_size);
}

typedef struct carrying_sink {
    item_sink sink;
    transfer *t;
    const part_list *list;
} carrying_sink;

static void put_in_agent(item_sink *sink, const void *item)
{
    const carrying_sink *carrying = (const carrying_sink *)sink;
    carrying->list->take(carrying->t, item);
}

/* A part that has begun always finishes, so that it can tidy up. */
static void take_part(transfer *t, const agent_part *part)
{
    carrying_sink carrying = {{t->world, NULL, put_in_agent}, t, &part->list};
    if (part->take_fields)
        part->take_fields(t);
    if (part->list.take && t->mode == RELOAD)
        part->list.give(&carrying.sink, t->record.was);
    else if (part->list.take)
        take_saved_list(t, &part->list);
    if (part->finish)
        part->finish(t);
}

static void begin_record(transfer *t, agent *a, const lode_save *save, agent *was)
{
    transfer_record record = ZEROED;
    record.a = a;
    record.save = save;
    record.was = was;
    t->record = record;
    if (!(a->flags & IS_LAYER))
        memset(t->has_moved, 0, sizeof t->has_moved);
}

void restore_parts(transfer *t, agent *a, const lode_save *save)
{
    begin_record(t, a, save, NULL);
    for (size_t i = 0; i < PART_COUNT && t->status == LODE_OK; i++)
        if (has_part(a, all_parts[i]()))
            take_part(t, all_parts[i]());
}

void carry_as_it_is(transfer *t)
{
    (void)t;
}

void carry_parts(transfer *t, agent *a, agent *was)
{
    lode_save fields = ZEROED;
    for (size_t i = 0; i < PART_COUNT; i++) {
        const agent_part *part = all_parts[i]();
        if (has_part(a, part) && !part->carry && part->give_fields)
            part->give_fields(t->world, was, &fields);
    }
    t->has_format_2 = true;
    begin_record(t, a, &fields, was);
    for (size_t i = 0; i < PART_COUNT; i++) {
        const agent_part *part = all_parts[i]();
        if (has_part(a, part) && part->carry)
            part->carry(t);
        else if (has_part(a, part))
            take_part(t, part);
    }
    ASSERT(t->status == LODE_OK);
    t->record.save = NULL;
}

/* ---- Running layers. Each is saved under its name, which no other running layer has. ---- */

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
