/* Sending and delivering messages. */
#include "runtime.h"

#include <stdlib.h>

enum { MESSAGES_AN_AGENT = 16 };

lode_status lode_world_message(lode_world *world, const char *name, lode_id *message)
{
    *message = names_find(&world->message_names, name);
    if (*message != LODE_NONE)
        return LODE_OK;
    if (!name || !*name || strlen(name) > LODE_MAX_NAME)
        return refuse(world, LODE_INVALID, "a message's name must have from 1 to %d bytes",
                      LODE_MAX_NAME);
    if (world->message_names.names.count >= LODE_MAX_MESSAGE_NAMES)
        return refuse(world, LODE_LIMIT, "a world knows at most %d names of messages",
                      LODE_MAX_MESSAGE_NAMES);
    *message = names_intern(&world->message_names, &world->storage, name);
    return *message == LODE_NONE ? refuse_memory(world) : LODE_OK;
}

const char *lode_world_message_name(const lode_world *world, lode_id message)
{
    const name_table *known = &world->message_names;
    return (size_t)message < known->names.count ? known->names.items[message] : NULL;
}

static bool precedes(const pending_message *one, const pending_message *other)
{
    return one->due != other->due ? one->due < other->due : one->sent < other->sent;
}

static inline pending_message *merge_messages(pending_message *one, pending_message *other)
{
    pending_message *root = NULL;
    pending_message **link = &root;
    while (one && other) {
        pending_message *first = precedes(one, other) ? one : other;
        other = first == one ? other : one;
        one = first->right;
        first->right = first->left;
        *link = first;
        link = &first->left;
    }
    *link = one ? one : other;
    return root;
}

lode_status reserve_messages(lode_world *world, size_t count)
{
    size_t most = LODE_MAX_MESSAGES + MESSAGES_AN_AGENT * world->agent_count;
    if (count > most || world->message_count > most - count)
        return refuse(world, LODE_LIMIT,
                      "too many pending messages: a world holds %d, plus %d for each agent",
                      LODE_MAX_MESSAGES, MESSAGES_AN_AGENT);
    if (count > world->nodes.spare && !pool_reserve(&world->nodes, count))
        return refuse_memory(world);
    return LODE_OK;
}

void post_message(lode_world *world, agent *a, lode_id id, lode_data data, flicks due)
{
    pending_message *posted = (pending_message *)pool_take(&world->nodes);
    posted->left = posted->right = NULL;
    posted->data = data;
    posted->due = due;
    posted->sent = ++world->serial;
    posted->id = id;
    retain_data(world, data);
    a->messages = merge_messages(a->messages, posted);
    world->message_count++;
}

pending_message take_message(lode_world *world, agent *a)
{
    pending_message first = *a->messages;
    pool_give(&world->nodes, a->messages);
    a->messages = merge_messages(first.left, first.right);
    world->message_count--;
    return first;
}

static NEVER_INLINE lode_status refuse_message(lode_world *world, lode_id message)
{
    return refuse(world, LODE_INVALID, "there is no message with the id %ld", (long)message);
}

ALWAYS_INLINE lode_status prepare_sending(lode_world *world, lode_id message, double delay,
                                          size_t count)
{
    if (!lode_world_message_name(world, message))
        return refuse_message(world, message);
    if (!is_valid_seconds(delay))
        return refuse_seconds(world, "a delay", delay);
    return reserve_messages(world, count);
}

lode_status lode_agent_send(lode_agent handle, lode_id message, lode_data data, double delay)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    lode_status status = prepare_sending(world, message, delay, 1);
    if (status == LODE_OK) {
        post_message(world, a, message, data, clock_of(world, a) + flicks_from(delay));
        wake(world, a);
    }
    return status;
}

lode_status lode_world_broadcast(lode_world *world, lode_id message, lode_data data, double delay)
{
    lode_status status = prepare_sending(world, message, delay, world->agent_count);
    for (size_t position = 0; status == LODE_OK && position < world->order.count; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        post_message(world, a, message, data, clock_of(world, a) + flicks_from(delay));
        wake(world, a);
    }
    return status;
}

static inline const on_entry *entry_in(const on_table *table, lode_id message)
{
    if (table->count == 0)
        return NULL;
    return (const on_entry *)(const void *)search_ids(&table->entries->message, table->count,
                                                      sizeof(on_entry) / sizeof(lode_id), message);
}

/* The innermost entry for the message, and the state that has it. */
ALWAYS_INLINE const on_entry *find_on(const agent *a, lode_id message, lode_id *holder)
{
    if ((size_t)message >= a->population->message_count)
        return NULL;
    lode_id own_id = a->population->messages[message];
    for (*holder = a->state; *holder != LODE_NONE;
         *holder = a->population->states[*holder].parent) {
        const on_entry *entry = entry_in(&a->population->states[*holder].on, own_id);
        if (entry)
            return entry;
    }
    return entry_in(&machine_of(a)->on, own_id);
}

static bool has_change_after(const agent *a, uint64_t serial)
{
    for (const pending_change *s = a->changes; s; s = s->next)
        if (s->source > serial)
            return true;
    return false;
}

static NEVER_INLINE void emit_message(lode_world *world, agent *a, lode_id id, bool handled)
{
    lode_event event = event_of(LODE_EVENT_MESSAGE);
    event.name = id;
    event.handled = handled;
    emit_event(world, a, &event);
}

/* True if the message asks for a change. */
ALWAYS_INLINE bool handle_message(lode_world *world, agent *a)
{
    pending_message message = take_message(world, a);
    lode_id holder = LODE_NONE;
    const on_entry *entry = find_on(a, message.id, &holder);
    bool asks = entry && entry->to != LODE_NONE;
    if (asks) {
        pending_change *own =
            add_change(world, a, pool_take(&world->nodes), ++world->serial, message.data);
        own->target = entry->to;
        own->message = message.id;
        a->flags |= NEEDS_DECISION;
    } else if (entry) {
        uint64_t before = world->serial;
        frame f;
        prepare_frame(&f, world, a, LODE_ON, holder);
        f.call.name = message.id;
        f.call.data = message.data;
        invoke(world, &f, &entry->handler);
        release_data(world, message.data);
        asks = has_change_after(a, before);
    } else {
        release_data(world, message.data);
        note_lost(world, a, LODE_BY_MESSAGE, message.id, 0, ruled(LODE_UNHANDLED, NO_OBSTACLE, 0));
    }
    if (is_observed(world, LODE_EVENT_MESSAGE))
        emit_message(world, a, message.id, entry != NULL);
    return asks;
}

bool deliver_messages(lode_world *world, agent *a)
{
    while (a->messages && a->messages->due <= clock_of(world, a) &&
           a->messages->sent <= world->barrier) {
        /* A message that `run` waits for stays the first until `run` is resumed. */
        bool stops = a->flags & RUN_WAITING && wait_of(a)->what == a->messages->id;
        if (stops) {
            a->flags |= RUN_HAS_MESSAGE;
            emit_message(world, a, a->messages->id, true);
        } else {
            stops = handle_message(world, a);
        }
        if (!flush_deferred(world, a) || stops)
            return true;
    }
    return false;
}

lode_status lode_agent_call(lode_agent handle, lode_id message, lode_data data, void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (!lode_world_message_name(world, message))
        return refuse_message(world, message);
    if (world->depth >= LODE_MAX_NESTING)
        return refuse(world, LODE_LIMIT, "calls nest more than %d deep", LODE_MAX_NESTING);
    lode_id holder = LODE_NONE;
    const on_entry *entry = find_on(a, message, &holder);
    if (!entry || entry->to != LODE_NONE)
        return LODE_OK;

    outer_call outer = begin_call(world, context);
    frame f;
    prepare_frame(&f, world, a, LODE_CALL, holder);
    f.call.name = message;
    f.call.data = data;
    invoke(world, &f, &entry->handler);
    return end_call(world, outer);
}

static int compare_messages(const void *one, const void *other)
{
    const pending_message *a = *(const pending_message *const *)one;
    const pending_message *b = *(const pending_message *const *)other;
    return precedes(b, a) - precedes(a, b);
}

const pending_message **list_messages(const agent *a, arena *storage, size_t *count)
{
    /* The heap can be as deep as it is large, so the list itself is the queue of the walk. */
    ARRAY(const pending_message *) found = ZEROED;
    const lode_allocator *allocator = &storage->allocator;
    bool has_room = !a->messages || ARRAY_PUSH(allocator, found, a->messages);
    for (size_t i = 0; has_room && i < found.count; i++) {
        const pending_message *parent = found.items[i];
        has_room = (!parent->left || ARRAY_PUSH(allocator, found, parent->left)) &&
                   (!parent->right || ARRAY_PUSH(allocator, found, parent->right));
    }
    const pending_message **list =
        has_room ? ARENA_NEW(storage, const pending_message *, found.count) : NULL;
    *count = list ? found.count : 0;
    if (*count > 0) {
        memcpy((void *)list, (const void *)found.items, *count * sizeof(void *));
        qsort((void *)list, *count, sizeof(void *), compare_messages);
    }
    storage->failed |= !list;
    ARRAY_FREE(allocator, found);
    return list;
}
