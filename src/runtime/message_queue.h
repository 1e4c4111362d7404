/* An agent's heap of pending messages. */
#ifndef LODE_RUNTIME_MESSAGE_QUEUE_H
#define LODE_RUNTIME_MESSAGE_QUEUE_H

#include "world.h"

/* Refuses more than the world's limit, and reserves the nodes. */
INTERNAL lode_status reserve_messages(lode_world *world, size_t count);
/* A node must have been reserved. The message has no scope. */
INTERNAL pending_message *post_message(lode_world *world, agent *a, lode_id id, lode_data data,
                                       flicks due);
/* Makes the next move of the agent or layer drop the message. The sender must have details. */
INTERNAL void scope_message(agent *sender, pending_message *message);
INTERNAL void drop_scoped_messages(lode_world *world, agent *sender);
/* Takes the first. Its data is then the caller's to release, and its node is free. */
INTERNAL pending_message take_message(lode_world *world, agent *a);

typedef void (*message_visitor)(void *user, const pending_message *message);

/* Shows each message once, in no order. It needs no memory, since it borrows links of the heap. */
INTERNAL void visit_messages(pending_message *heap, message_visitor visit, void *user);
/* How many are due by that time: of that message, or with LODE_NONE of any. */
INTERNAL size_t count_due_messages(agent *a, flicks clock, lode_id id);
/* In order of delivery. NULL without memory. */
INTERNAL const pending_message **list_messages(const agent *a, arena *storage, size_t *count);

static inline bool precedes(const pending_message *one, const pending_message *other)
{
    return one->due != other->due ? one->due < other->due : one->sent < other->sent;
}

/* Joins two heaps, either of which may be empty. */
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

#endif
