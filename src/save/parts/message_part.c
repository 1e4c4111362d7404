/* An agent's pending messages. */
#include "parts.h"

static void give_message(item_sink *sink, const agent *a, lode_id id, lode_data data, flicks due,
                         int32_t scope)
{
    lode_saved_message item = {lode_world_message_name(sink->world, id), data, due,
                               scope != NO_SCOPE,
                               scope >= 0 ? machine_of(a)->layers[scope].name : NULL};
    sink->put(sink, &item);
}

/* A save in a handler also holds the messages that wait for the end of the tick. */
static void give_messages(item_sink *sink, agent *a)
{
    size_t count = 0;
    const pending_message **list = a->messages ? list_messages(a, sink->storage, &count) : NULL;
    for (size_t i = 0; list && i < count; i++)
        give_message(sink, a, list[i]->id, list[i]->data, list[i]->due, list[i]->scope);
    for (const deferred_work *held = sink->world->after_tick.first; held; held = held->next)
        if (held->kind == DEFERRED_MESSAGE && outer_of(held->a) == a &&
            !(held->is_scoped && held->number != held->a->details->stay))
            give_message(sink, a, held->id, held->data,
                         clock_of(sink->world, a) + flicks_from(held->value),
                         held->is_scoped ? layer_index(held->a) : (lode_id)NO_SCOPE);
}

/* The agent or layer that a scoped message belongs to, or NULL if that has moved or is gone. */
static agent *find_scope(transfer *t, const char *name)
{
    agent *outer = t->record.a;
    const layer_entry *entries = machine_of(outer)->layers;
    lode_id found = name ? first_layer_called(machine_of(outer), name) : LODE_NONE;
    if (name && found == LODE_NONE)
        return NULL;
    for (lode_id id = found; id != LODE_NONE; id = entries[id].next_namesake)
        found = layer_at(outer, id)->flags & STOPPED ? found : id;
    return bits_has(t->has_moved, (uint32_t)(found + 1)) ? NULL : layer_at(outer, found);
}

static void reserve_saved_messages(transfer *t)
{
    t->status = reserve_messages(t->world, t->record.save->message_count);
}

static void take_saved_message(transfer *t, const void *item)
{
    const lode_saved_message *saved = (const lode_saved_message *)item;
    lode_id id;
    t->status = lode_world_message(t->world, saved->name, &id);
    if (!require(t, is_deadline(saved->due), "a bad time in the message", saved->name))
        return;
    bool is_scoped = t->has_format_2 && saved->scoped;
    agent *scope = is_scoped ? find_scope(t, saved->layer) : NULL;
    if (is_scoped && !(scope && require_memory(t, need_details(t->world, scope) != NULL)))
        return;
    pending_message *message = post_message(t->world, t->record.a, id, saved->data, saved->due);
    if (scope)
        scope_message(scope, message);
}

const agent_part *message_part(void)
{
    static const agent_part part = {SHARED_PART,
                                    NO_ROOM,
                                    SAVED_LIST(messages, message_count, lode_saved_message, 1,
                                               give_messages, take_saved_message),
                                    NULL,
                                    reserve_saved_messages,
                                    NULL,
                                    carry_as_it_is};
    return &part;
}
