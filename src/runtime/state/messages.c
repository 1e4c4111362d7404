/* The names of messages, each agent's heap of pending messages, and what caused each of them. */
#include "state.h"

#include <stdlib.h>

enum { MESSAGES_AN_AGENT = 16 };

lode_status lode_world_message(lode_world *world, const char *name, lode_id *message)
{
    *message = world ? names_find(&world->message_names, name) : LODE_NONE;
    if (*message != LODE_NONE)
        return LODE_OK;
    if (lode_world_closed(world))
        return refuse_closed(world);
    if (!name || !*name || strlen(name) > LODE_MAX_NAME)
        return set_error(world, LODE_INVALID, "a message's name must have from 1 to %d bytes",
                         LODE_MAX_NAME);
    if (world->message_names.names.count >= LODE_MAX_MESSAGE_NAMES)
        return set_error(world, LODE_LIMIT, "a world knows at most %d names of messages",
                         LODE_MAX_MESSAGE_NAMES);
    *message = names_intern(&world->message_names, &world->storage, name);
    return *message == LODE_NONE ? refuse_memory(world) : LODE_OK;
}

const char *lode_world_message_name(const lode_world *world, lode_id message)
{
    if (!world || (size_t)message >= world->message_names.names.count)
        return NULL;
    return world->message_names.names.items[message];
}

NEVER_INLINE lode_status refuse_message(lode_world *world, lode_id message)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    return set_error(world, LODE_INVALID, "there is no message with the id %ld", (long)message);
}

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

static NEVER_INLINE lode_status refuse_too_many(lode_world *world)
{
    return set_error(
        world, LODE_LIMIT,
        "too many pending messages: a world holds %d, plus %d for each agent; messages "
        "pile up for an agent that is paused, or if they have long delays",
        LODE_MAX_MESSAGES, MESSAGES_AN_AGENT);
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
    pending_message *posted = (pending_message *)pool_alloc(&world->nodes);
    posted->left = posted->right = NULL;
    posted->data = data;
    posted->due = due;
    posted->sent = ++world->serial;
    posted->id = id;
    posted->scope = NO_SCOPE;
    posted->cause = 0;
    retain_data(world, data);
    a->messages = a->messages ? merge_several(a->messages, posted) : posted;
    world->message_count++;
    return posted;
}

pending_message take_message(lode_world *world, agent *a)
{
    pending_message first = *a->messages;
    pool_free(&world->nodes, a->messages);
    a->messages = first.left ? merge_several(first.left, first.right) : first.right;
    world->message_count--;
    return first;
}

void scope_message(agent *scope_record, pending_message *message)
{
    message->scope = layer_index(scope_record);
    scope_record->rare_data->has_scoped = true;
}

static void drop_message(lode_world *world, agent *a, pending_message *dropped)
{
    pending_message was = *dropped;
    pool_free(&world->nodes, dropped);
    world->message_count--;
    release_data(world, was.data);
    deferred_work *event = defer_event(world, a, LODE_EVENT_DROPPED, was.id);
    if (event)
        event->number = (uint32_t)was.sent;
}

/* Turning each left link into a right one takes the heap apart with no stack. */
void drop_scoped_messages(lode_world *world, agent *scope_record)
{
    agent *a = outer_of(scope_record);
    pending_message *rest = a->messages;
    scope_record->rare_data->has_scoped = false;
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
        if (top->scope == layer_index(scope_record))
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
        count += first->id == id;
    }
    while (taken) {
        pending_message *last = taken;
        taken = last->left;
        last->left = a->messages;
        a->messages = last;
    }
    return count;
}

static void count_message(void *user, const pending_message *message)
{
    (void)message;
    ++*(size_t *)user;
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
    *count = 0;
    visit_messages(own_messages_of(a), count_message, count);
    const pending_message **list = ARENA_NEW(storage, const pending_message *, *count);
    *count = list ? *count : 0;
    if (*count > 0) {
        const pending_message **end = list;
        visit_messages(a->messages, add_to_list, (void *)&end);
        qsort((void *)list, *count, sizeof(void *), compare_messages);
    }
    storage->failed |= !list;
    return list;
}

/* ---- Causes. They form trees, in which each entry comes after its own cause. ---- */

void forget_causes(lode_world *world)
{
    world->causes.count = 0;
    world->tick.sent_before = world->serial;
}

/* 0 if nothing that the agent has taken at this moment has caused another message. */
static uint32_t first_cause_of(const lode_world *world, const agent *outer)
{
    uint32_t first = world->tallies[outer->position].first_cause;
    return first - 1 < world->causes.count && world->causes.items[first - 1].taker == outer ? first
                                                                                            : 0;
}

NEVER_INLINE bool find_present_cause(lode_world *world, uint32_t *cause)
{
    turn_state *turn = &world->turn;
    ASSERT(turn->a && turn->taken != LODE_NONE);
    if (!turn->own_cause && is_alive(turn->a)) {
        message_cause added = {turn->a, bit_of((size_t)turn->taken), turn->taken,
                               turn->taken_cause};
        if (added.cause)
            added.names |= world->causes.items[added.cause - 1].names;
        bool is_first = first_cause_of(world, turn->a) == 0;
        if (world->causes.count == UINT32_MAX ||
            !ARRAY_PUSH(&world->allocator, world->causes, added))
            return false;
        turn->own_cause = (uint32_t)world->causes.count;
        if (is_first)
            world->tallies[turn->a->position].first_cause = turn->own_cause;
    }
    *cause = turn->own_cause;
    return true;
}

/* The walk ends as soon as no earlier entry can match, so a long chain reaction stays cheap. */
NEVER_INLINE bool is_echo(const lode_world *world, const agent *outer, lode_id message,
                          uint32_t cause)
{
    for (uint32_t first = first_cause_of(world, outer); first > 0 && cause >= first;) {
        const message_cause *entry = &world->causes.items[cause - 1];
        if (entry->taker == outer && entry->message == message)
            return true;
        cause = entry->names & bit_of((size_t)message) ? entry->cause : 0;
    }
    return false;
}

/* ---- Messages that a state has deferred ---- */

const state *deferring_state(const agent *a, lode_id message)
{
    const state *leaf = leaf_of(a);
    lode_id own_id = own_message_id(a->population, message);
    for (unsigned depth = leaf->depth + 1U; leaf->path_has & PATH_HAS_DEFER && depth-- > 0;) {
        const state *s = level_of(a, leaf, depth);
        if (search_ids(s->deferred, s->defer_count, 1, own_id))
            return s;
    }
    return NULL;
}

bool keep_message(lode_world *world, agent *a, const pending_message *message, bool was_refused)
{
    size_t count = 0;
    playback_note **end = &a->rare_data->playback;
    for (; *end; end = &(*end)->next)
        count += (*end)->level == 0 &&
                 ((*end)->kind == NOTE_MESSAGE || (*end)->kind == NOTE_PARKED_MESSAGE);
    playback_note *kept =
        count < LODE_MAX_KEPT ? new_note(world, a, NOTE_MESSAGE, LODE_NONE) : NULL;
    if (!kept) {
        if (count < LODE_MAX_KEPT)
            report_no_memory(world, a);
        return false;
    }
    kept->id = message->id;
    kept->sent = message->sent;
    kept->scope = message->scope;
    kept->flags = was_refused ? WAS_REFUSED : 0;
    replace_data(world, &kept->data, message->data);
    *end = kept;
    return true;
}

NEVER_INLINE bool has_refused_kept(const agent *a)
{
    for (const playback_note *n = playback_of(a); n; n = n->next)
        if (is_kept_message(n) && n->flags & WAS_REFUSED)
            return true;
    return false;
}

/* A save knows a scope only by its layer's name. Layers that share one never run together. */
static bool is_scope_of(const agent *scope_record, int64_t scope)
{
    const layer_entry *layers = machine_of(outer_of(scope_record))->layers;
    return scope < 0 || !(scope_record->flags & IS_LAYER)
               ? scope == layer_index(scope_record)
               : layers[scope].name == layers[scope_record->place.index].name;
}

/* `scope_record` is NULL for any. */
static void drop_kept_in_scope(lode_world *world, agent *a, const agent *scope_record)
{
    for (playback_note **link = playback_of(a) ? &a->rare_data->playback : NULL; link && *link;) {
        const playback_note *n = *link;
        if (is_kept_message(n) && n->scope != NO_SCOPE &&
            (!scope_record || is_scope_of(scope_record, n->scope)))
            drop_note(world, link);
        else
            link = &(*link)->next;
    }
}

void drop_scoped_kept(lode_world *world, const agent *scope_record)
{
    for (agent *a = outer_of(scope_record); a; a = next_running(a))
        drop_kept_in_scope(world, a, scope_record);
}

void drop_kept_of_any_scope(lode_world *world, agent *a)
{
    drop_kept_in_scope(world, a, NULL);
}
