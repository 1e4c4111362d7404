/* What the parts of an agent share while they are restored or reloaded. */
#include "transfer.h"

#include <stdio.h>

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
