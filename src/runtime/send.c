/* Naming and sending messages. */
#include "messages.h"

#include "changes.h"
#include "clock.h"
#include "deferred.h"
#include "errors.h"
#include "observers.h"
#include "population.h"
#include "records.h"
#include "schedule.h"

lode_status lode_world_message(lode_world *world, const char *name, lode_id *message)
{
    *message = world ? names_find(&world->message_names, name) : LODE_NONE;
    if (*message != LODE_NONE)
        return LODE_OK;
    if (lode_world_closed(world))
        return refuse_closed(world);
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
    if (!world || (size_t)message >= world->message_names.names.count)
        return NULL;
    return world->message_names.names.items[message];
}

NEVER_INLINE lode_status refuse_message(lode_world *world, lode_id message)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    return refuse(world, LODE_INVALID, "there is no message with the id %ld", (long)message);
}

ALWAYS_INLINE lode_status prepare_sending(lode_world *world, lode_id message, double delay,
                                          size_t count)
{
    if ((size_t)message >= world->message_names.names.count)
        return refuse_message(world, message);
    if (!is_valid_seconds(delay))
        return refuse_seconds(world, "a delay", delay);
    return reserve_messages(world, count);
}

/* `through` is the agent or layer whose handle the message was sent with. */
static void post_now(lode_world *world, agent *through, const deferred_work *sending)
{
    agent *a = outer_of(through);
    pending_message *posted = post_message(world, a, sending->id, sending->data,
                                           clock_of(world, a) + flicks_from(sending->value));
    if (sending->is_scoped)
        scope_message(through, posted);
    wake(world, a);
    deferred_work *event = defer_event(world, a, LODE_EVENT_SENT, sending->id);
    if (event) {
        event->number = (uint32_t)posted->sent;
        event->sender = sending->sender;
        event->value = sending->value;
    }
}

/* The work's own node has just been given back, so there is one for the message. */
void post_held_message(lode_world *world, const deferred_work *held)
{
    world->message_count--;
    if (is_alive(held->a) && (!held->is_scoped || held->number == held->a->details->stay))
        post_now(world, held->a, held);
    release_data(world, held->data);
}

static uint32_t sending_agent(const lode_world *world)
{
    return world->running && world->running->a ? outer_of(world->running->a)->number : 0;
}

/* An exact agent may still have its turn in this tick, or change its speed in it. So a message
 * from outside that turn waits for the end of the tick, and the order of turns makes no difference.
 * There must be a spare node. */
static NEVER_INLINE void send_in_full(lode_world *world, agent *through, lode_id message,
                                      lode_data data, double delay, bool is_scoped)
{
    deferred_work at_once = ZEROED;
    deferred_work *sending = &at_once;
    if (is_exact(through) && world->end > 0 && world->turn.a != outer_of(through)) {
        sending = defer(world, pool_take(&world->nodes), DEFERRED_MESSAGE, through);
        retain_data(world, data);
        world->message_count++;
    }
    sending->id = message;
    sending->data = data;
    sending->value = delay;
    sending->sender = sending_agent(world);
    sending->is_scoped = is_scoped;
    sending->number = is_scoped ? through->details->stay : 0;
    if (sending == &at_once)
        post_now(world, through, sending);
}

ALWAYS_INLINE void send_message(lode_world *world, agent *a, lode_id message, lode_data data,
                                double delay)
{
    if (UNLIKELY(a->flags & (PAUSED | EXTENDED) || is_observed(world, LODE_EVENT_SENT))) {
        send_in_full(world, a, message, data, delay, false);
        return;
    }
    post_message(world, a, message, data, clock_of(world, a) + flicks_from(delay));
    wake(world, a);
}

lode_status lode_agent_send(lode_agent handle, lode_id message, lode_data data, double delay)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_status status = prepare_sending(handle.world, message, delay, 1);
    if (status == LODE_OK)
        send_message(handle.world, a, message, data, delay);
    return status;
}

/* A layer that is not running has no stay for the message to belong to, so none is sent. */
lode_status lode_agent_send_scoped(lode_agent handle, lode_id message, lode_data data, double delay)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_status status = prepare_sending(handle.world, message, delay, 1);
    if (status != LODE_OK || a->flags & STOPPED)
        return status;
    if (!need_details(handle.world, a))
        return refuse_memory(handle.world);
    send_in_full(handle.world, a, message, data, delay, true);
    return LODE_OK;
}

/* Such messages would pile up for as long as the agent is paused, only to be dropped. */
static bool would_only_pile_up(const agent *a, lode_id message)
{
    return a->flags & PAUSED && !a->population->has_runs &&
           own_message_id(a->population, message) == LODE_NONE;
}

lode_status lode_world_broadcast(lode_world *world, lode_id message, lode_data data, double delay)
{
    if (!world)
        return LODE_STALE;
    lode_status status = prepare_sending(world, message, delay, world->agent_count);
    /* An event takes a node too, and must not take one that a later message needs. */
    if (status == LODE_OK && is_observed(world, LODE_EVENT_SENT) &&
        !pool_reserve(&world->nodes, 2 * world->agent_count))
        return refuse_memory(world);
    for (size_t position = 0; status == LODE_OK && position < world->order.count; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        if (would_only_pile_up(a, message))
            note_lost(world, a, LODE_BY_MESSAGE, message, 0, ruled(LODE_UNHANDLED, NO_OBSTACLE, 0));
        else
            send_message(world, a, message, data, delay);
    }
    return status;
}
