/* The list of serialisers, the walks over it, and what they share. Layers are here too, because
 * a layer is saved by the same walk as its agent. */
#include "save.h"

#include <stdio.h>

/* ---- A restore or reload in progress ---- */

void begin_transfer(transfer *t, lode_world *world, transfer_mode mode)
{
    memset(t, 0, sizeof *t);
    t->world = world;
    t->mode = mode;
    t->upgraded = arena_make(&world->allocator);
}

bool require(transfer *t, bool holds, const char *what, const char *name)
{
    if (!holds && t->status == LODE_OK)
        t->status =
            set_error(t->world, LODE_INVALID, "the save is damaged: %s%s%.*s%s", what,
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
    (void)set_error(world, LODE_INVALID, "%s: %s", place, cause);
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
    static const char *const words[] = {"state",    "previous", "history", "steady", "param",
                                        "subset",   "request",  "change",  "layer",  "parent",
                                        "timeline", "run",      "message", "agent",  "machine"};
    STATIC_ASSERT(COUNT_OF(words) == LODE_LOST_MACHINE + 1, "each kind of loss has a word");
    return (size_t)kind < COUNT_OF(words) ? words[kind] : NULL;
}

void *allocate_node(transfer *t)
{
    void *node = t->status == LODE_OK ? pool_alloc(&t->world->nodes) : NULL;
    return require_memory(t, node != NULL) && node ? memset(node, 0, sizeof(any_node)) : NULL;
}

static void append_work(deferred_queue *queue, deferred_work *first, deferred_work *last)
{
    *(queue->first ? &queue->last->next : &queue->first) = first;
    queue->last = last;
}

deferred_work *defer_work(transfer *t, deferred_kind kind, agent *a)
{
    deferred_work *work = (deferred_work *)allocate_node(t);
    if (!work)
        return NULL;
    work->kind = (uint8_t)kind;
    work->a = a;
    append_work(&t->deferred, work, work);
    return work;
}

void commit_deferred(transfer *t)
{
    if (t->deferred.first)
        append_work(&t->world->deferred, t->deferred.first, t->deferred.last);
    t->deferred.first = NULL;
}

void discard_deferred(transfer *t)
{
    while (t->deferred.first) {
        deferred_work *dropped = t->deferred.first;
        t->deferred.first = dropped->next;
        release_data(t->world, dropped->data);
        pool_free(&t->world->nodes, dropped);
    }
}

uint64_t enters_of(const deferred_work *entry)
{
    return (uint64_t)entry->sender << 32 | entry->number;
}

void finish_entry(lode_world *world, agent *a, uint64_t enters)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth <= leaf->depth; depth++)
        if (enters >> depth & 1)
            call_enter(world, a, level_of(a, leaf, depth));
    if (machine_of(a)->layer_count > 0)
        start_layers(world, a, 0, runs_own_layers(a, leaf));
}

static void run_restored_entry(lode_world *world, const deferred_work *entry)
{
    finish_entry(world, entry->a, enters_of(entry));
}

void defer_entry(transfer *t, agent *a, uint64_t enters)
{
    deferred_work *entry = defer_work(t, DEFERRED_RESTORED_ENTRY, a);
    if (!entry)
        return;
    t->world->run_restored_entry = run_restored_entry;
    entry->number = (uint32_t)enters;
    entry->sender = (uint32_t)(enters >> 32);
}

/* ---- The list ---- */

static const serialiser *(*const all_serialisers[])(void) = {
    clock_serialiser,  state_serialiser,   param_serialiser,    trigger_serialiser,
    subset_serialiser, history_serialiser, visit_serialiser,    ancestor_serialiser,
    run_serialiser,    step_serialiser,    playback_serialiser, timeline_serialiser,
    steady_serialiser, request_serialiser, change_serialiser,   ending_serialiser,
    wait_serialiser,   layer_serialiser,   message_serialiser};

enum { SERIALISER_COUNT = COUNT_OF(all_serialisers) };

static bool applies_to(const agent *a, const serialiser *s)
{
    return !s->is_shared || !(a->flags & IS_LAYER);
}

/* ---- Saving ---- */

typedef struct list_sink {
    item_sink sink;
    char *items;
    size_t count, item_size;
} list_sink;

static void put_in_list(item_sink *sink, const void *item)
{
    list_sink *list = (list_sink *)sink;
    char *items = (char *)arena_extend(sink->storage, list->items, list->count, list->item_size);
    if (!items)
        return;
    list->items = items;
    memcpy(list->items + list->count++ * list->item_size, item, list->item_size);
}

void save_record(lode_world *world, agent *a, arena *storage, lode_save *save)
{
    for (size_t i = 0; i < SERIALISER_COUNT; i++) {
        const serialiser *s = all_serialisers[i]();
        if (applies_to(a, s) && s->save_fields)
            s->save_fields(world, a, save);
        if (!applies_to(a, s) || !s->list.save)
            continue;
        list_sink list = {{world, storage, put_in_list}, NULL, 0, s->list.item_size};
        s->list.save(&list.sink, a);
        memcpy((char *)save + s->list.items, (const void *)&list.items, sizeof list.items);
        memcpy((char *)save + s->list.count, &list.count, sizeof list.count);
    }
}

/* ---- Restoring and reloading ---- */

static void load_list(transfer *t, const saved_list *list)
{
    const char *items;
    size_t count;
    memcpy((void *)&items, (const char *)t->record.save + list->items, sizeof items);
    memcpy(&count, (const char *)t->record.save + list->count, sizeof count);
    for (size_t i = 0; i < count && t->status == LODE_OK; i++)
        list->load(t, items + i * list->item_size);
}

typedef struct migration_sink {
    item_sink sink;
    transfer *t;
    const saved_list *list;
} migration_sink;

static void put_in_agent(item_sink *sink, const void *item)
{
    const migration_sink *migrating = (const migration_sink *)sink;
    migrating->list->load(migrating->t, item);
}

/* A serialiser that has begun always finishes, so that it can tidy up. */
static void load_with(transfer *t, const serialiser *s)
{
    migration_sink migrating = {{t->world, NULL, put_in_agent}, t, &s->list};
    if (s->load_fields)
        s->load_fields(t);
    if (s->list.load && t->mode == RELOAD)
        s->list.save(&migrating.sink, t->record.was);
    else if (s->list.load)
        load_list(t, &s->list);
    if (s->finish)
        s->finish(t);
}

static void begin_record(transfer *t, agent *a, const lode_save *save, agent *was, successor next)
{
    transfer_record record = ZEROED;
    record.a = a;
    record.save = save;
    record.was = was;
    record.next = next;
    t->record = record;
    if (!(a->flags & IS_LAYER))
        memset(t->has_moved, 0, sizeof t->has_moved);
}

void load_record(transfer *t, agent *a, const lode_save *save)
{
    begin_record(t, a, save, NULL, successor_of_save(machine_of(a), save));
    for (size_t i = 0; i < SERIALISER_COUNT && t->status == LODE_OK; i++)
        if (applies_to(a, all_serialisers[i]()))
            load_with(t, all_serialisers[i]());
}

void leave_unchanged(transfer *t)
{
    (void)t;
}

void migrate_record(transfer *t, agent *a, agent *was, successor next)
{
    lode_save fields = ZEROED;
    for (size_t i = 0; i < SERIALISER_COUNT; i++) {
        const serialiser *s = all_serialisers[i]();
        if (applies_to(a, s) && !s->migrate && s->save_fields)
            s->save_fields(t->world, was, &fields);
    }
    a->flags &= (uint16_t)~ANSWERED; /* the new machine data holds no answers of `when` functions */
    begin_record(t, a, &fields, was, next);
    for (size_t i = 0; i < SERIALISER_COUNT; i++) {
        const serialiser *s = all_serialisers[i]();
        if (applies_to(a, s) && s->migrate)
            s->migrate(t);
        else if (applies_to(a, s))
            load_with(t, s);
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

bool lists_layer(const lode_machine *machine, bool is_outer, const state *target, unsigned levels,
                 lode_id index)
{
    bool has_ended = is_outer && machine->states[target->path[0]].final;
    if (!has_ended && is_in_list(&machine->own_layers, index))
        return true;
    for (unsigned depth = 0; depth < levels; depth++)
        if (is_in_list(&machine->states[target->path[depth]].layers, index))
            return true;
    return false;
}

lode_id first_layer_called(const lode_machine *outer, const char *name)
{
    const char *renamed = lode_machine_renamed(outer, LODE_RENAMED_LAYER, name);
    return lode_machine_find_layer(outer, renamed ? renamed : name, LODE_NONE);
}

static void save_layers(item_sink *sink, agent *a)
{
    for (agent *layer = first_layer(a); layer; layer = layer->next_layer) {
        lode_saved_layer item = ZEROED;
        item.name = saved_layer_name(layer);
        save_record(sink->world, layer, sink->storage, &item.save);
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
                        t->kept_levels[holder + 1], id - holder - 1))
            return layer_at(outer, id);
    }
    return NULL;
}

static void lose_layer(transfer *t, lode_id first, const char *name)
{
    if (t->mode == STRICT_RESTORE)
        t->status = set_error(t->world, LODE_INVALID,
                              "the save: the layer \"%.*s\" does not run in the saved state",
                              (int)LODE_MAX_NAME, name);
    lose(t, LODE_LOST_LAYER, name);
    if (first != LODE_NONE && layer_at(t->record.a, first)->flags & STOPPED)
        bits_add(t->has_moved, (size_t)first + 1);
}

static void load_layer(transfer *t, const void *item)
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
    const lode_save *save = upgrade_save(t, machine_of(layer), &saved->save);
    if (!save)
        return;
    layer->flags &= (uint16_t) ~(STOPPED | EXITED);
    copy_params_to_layer(layer);
    transfer_record outer = t->record;
    load_record(t, layer, save);
    t->record = outer;
    if (t->status == LODE_INVALID)
        name_place_of_error(t->world, "layer \"%.*s\"", (int)LODE_MAX_NAME, saved->name);
}

static void list_restored_layers(transfer *t)
{
    if (t->status == LODE_OK)
        list_running_layers(t->record.a);
}

const serialiser *layer_serialiser(void)
{
    static const serialiser it = {
        SHARED_WITH_LAYERS,
        SAVED_LIST(layers, layer_count, lode_saved_layer, save_layers, load_layer),
        NULL,
        NULL,
        list_restored_layers,
        leave_unchanged};
    return &it;
}
