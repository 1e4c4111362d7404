/* An agent's heap of pending messages. */
#include "message_queue.h"

#include "errors.h"
#include "observers.h"

#include <stdlib.h>

enum { MESSAGES_AN_AGENT = 16 };

/* A heap can be as deep as it is large, so this threads it instead of keeping a stack. */
void visit_messages(pending_message *heap, message_visitor visit, void *user)
{
    while (heap) {
        pending_message *before = heap->left;
        while (before && before->right && before->right != heap)
            before = before->right;
        if (before && !before->right) {
            before->right = heap;
            heap = heap->left;
            continue;
        }
        if (before)
            before->right = NULL;
        visit(user, heap);
        heap = heap->right;
    }
}

/* ---- The limit ---- */

typedef struct message_census {
    size_t count, lead;
    lode_id commonest; /* found by a majority vote */
} message_census;

static void count_in_census(void *user, const pending_message *message)
{
    message_census *census = (message_census *)user;
    census->count++;
    if (census->lead == 0)
        census->commonest = message->id;
    if (census->commonest == message->id)
        census->lead++;
    else
        census->lead--;
}

/* The search reads every message, so it is made once in a tick, however many sends fail. */
static const agent *find_fullest(lode_world *world)
{
    fullest_agent *fullest = &world->fullest;
    if (fullest->tick == world->ticks + 1 && agent_of(fullest->handle))
        return agent_of(fullest->handle);
    memset(fullest, 0, sizeof *fullest);
    fullest->tick = world->ticks + 1;
    for (size_t position = 0; position < world->order.count; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        message_census census = ZEROED;
        visit_messages(a->messages, count_in_census, &census);
        if (census.count > fullest->count) {
            fullest->handle = handle_of(world, a);
            fullest->count = census.count;
            fullest->message = census.commonest;
        }
    }
    return agent_of(fullest->handle);
}

static NEVER_INLINE lode_status refuse_too_many(lode_world *world)
{
    const agent *a = find_fullest(world);
    if (!a)
        return refuse(world, LODE_LIMIT,
                      "too many pending messages: a world holds %d, plus %d for each agent",
                      LODE_MAX_MESSAGES, MESSAGES_AN_AGENT);
    return refuse(world, LODE_LIMIT,
                  "too many pending messages: a world holds %d, plus %d for each agent; %s #%lu%s "
                  "has the most: %lu, such as \"%s\"",
                  LODE_MAX_MESSAGES, MESSAGES_AN_AGENT, machine_of(a)->name,
                  (unsigned long)a->number, a->flags & PAUSED ? ", which is paused," : "",
                  (unsigned long)world->fullest.count,
                  lode_world_message_name(world, world->fullest.message));
}

lode_status reserve_messages(lode_world *world, size_t count)
{
    size_t most = LODE_MAX_MESSAGES + MESSAGES_AN_AGENT * world->agent_count;
    if (count > most || world->message_count > most - count)
        return refuse_too_many(world);
    if (count > world->nodes.spare && !pool_reserve(&world->nodes, count))
        return refuse_memory(world);
    return LODE_OK;
}

/* ---- Adding and taking ---- */

/* Most agents have one message at a time, so this stays out of their path. */
static NEVER_INLINE pending_message *merge_several(pending_message *one, pending_message *other)
{
    return merge_messages(one, other);
}

pending_message *post_message(lode_world *world, agent *a, lode_id id, lode_data data, flicks due)
{
    ASSERT(world->nodes.spare > 0 && !(a->flags & IS_LAYER));
    pending_message *posted = (pending_message *)pool_take(&world->nodes);
    posted->left = posted->right = NULL;
    posted->data = data;
    posted->due = due;
    posted->sent = ++world->serial;
    posted->id = id;
    posted->scope = NO_SCOPE;
    retain_data(world, data);
    a->messages = a->messages ? merge_several(a->messages, posted) : posted;
    world->message_count++;
    return posted;
}

pending_message take_message(lode_world *world, agent *a)
{
    pending_message first = *a->messages;
    pool_give(&world->nodes, a->messages);
    a->messages = first.left ? merge_several(first.left, first.right) : first.right;
    world->message_count--;
    return first;
}

void scope_message(agent *sender, pending_message *message)
{
    message->scope = layer_index(sender);
    sender->details->has_scoped = true;
}

static void drop_message(lode_world *world, agent *a, pending_message *dropped)
{
    pending_message was = *dropped;
    pool_give(&world->nodes, dropped);
    world->message_count--;
    release_data(world, was.data);
    deferred_work *event = defer_event(world, a, LODE_EVENT_DROPPED, was.id);
    if (event)
        event->number = (uint32_t)was.sent;
}

/* Turning each left link into a right one takes the heap apart with no stack. */
void drop_scoped_messages(lode_world *world, agent *sender)
{
    agent *a = outer_of(sender);
    pending_message *rest = a->messages;
    sender->details->has_scoped = false;
    a->messages = NULL;
    while (rest) {
        pending_message *top = rest;
        if (top->left) {
            rest = top->left;
            top->left = rest->right;
            rest->right = top;
            continue;
        }
        rest = top->right;
        top->right = NULL;
        if (top->scope == layer_index(sender))
            drop_message(world, a, top);
        else
            a->messages = merge_messages(a->messages, top);
    }
}

/* ---- Reading ---- */

/* It takes the due ones off and puts them back, so those that are not due cost nothing. */
size_t count_due_messages(agent *a, flicks clock, lode_id id)
{
    size_t count = 0;
    pending_message *taken = NULL;
    while (a->messages && a->messages->due <= clock) {
        pending_message *first = a->messages;
        a->messages = merge_messages(first->left, first->right);
        first->left = taken;
        first->right = NULL;
        taken = first;
        count += id == LODE_NONE || first->id == id;
    }
    while (taken) {
        pending_message *last = taken;
        taken = last->left;
        last->left = a->messages;
        a->messages = last;
    }
    return count;
}

static void add_to_list(void *user, const pending_message *message)
{
    const pending_message ***end = (const pending_message ***)user;
    *(*end)++ = message;
}

static int compare_messages(const void *one, const void *other)
{
    const pending_message *a = *(const pending_message *const *)one;
    const pending_message *b = *(const pending_message *const *)other;
    return precedes(b, a) - precedes(a, b);
}

const pending_message **list_messages(const agent *a, arena *storage, size_t *count)
{
    message_census census = ZEROED;
    visit_messages(own_messages_of(a), count_in_census, &census);
    const pending_message **list = ARENA_NEW(storage, const pending_message *, census.count);
    *count = list ? census.count : 0;
    if (*count > 0) {
        const pending_message **end = list;
        visit_messages(a->messages, add_to_list, (void *)&end);
        qsort((void *)list, *count, sizeof(void *), compare_messages);
    }
    storage->failed |= !list;
    return list;
}
