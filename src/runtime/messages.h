/* Sending and delivering messages. */
#ifndef LODE_RUNTIME_MESSAGES_H
#define LODE_RUNTIME_MESSAGES_H

#include "message_queue.h"

/* ---- send.c ---- */

INTERNAL lode_status refuse_message(lode_world *world, lode_id message);
/* Posts a message that waited for the end of the tick. */
INTERNAL void post_held_message(lode_world *world, const deferred_work *held);

/* ---- deliver.c ---- */

/* Step 1 of the tick. True if a change or a waiting `run` cut the delivery short. */
INTERNAL bool deliver_messages(lode_world *world, agent *a);
/* The same in the world's `turn`, where each running layer is offered each message too. */
INTERNAL bool deliver_to_all(lode_world *world, agent *a);
/* Delivers the first message in the world's `turn`. True if it would cut delivery short. */
INTERNAL bool deliver_first_to_all(lode_world *world, agent *a);

#endif
