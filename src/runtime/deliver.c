/* Delivering messages to `run` and to `on` entries, and calling an entry's handler directly. */
#include "messages.h"

#include "arbiter/arbiter.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "observers.h"
#include "population.h"
#include "records.h"
#include "schedule.h"

/* ---- Finding entries ---- */

static inline const on_entry *entry_in(const on_table *table, lode_id message)
{
    if (table->count == 0)
        return NULL;
    return (const on_entry *)(const void *)search_ids(&table->entries->message, table->count,
                                                      sizeof(on_entry) / sizeof(lode_id), message);
}

/* The first entry for the message from the state `holder` outwards, and then the machine's. It
 * leaves the state that has the entry in `holder`. */
ALWAYS_INLINE const on_entry *find_on(const agent *a, lode_id message, lode_id *holder)
{
    lode_id own_id = own_message_id(a->population, message);
    for (; *holder != LODE_NONE; *holder = a->population->states[*holder].parent) {
        const on_entry *entry = entry_in(&a->population->states[*holder].on, own_id);
        if (entry)
            return entry;
    }
    return entry_in(&machine_of(a)->on, own_id);
}

/* The entry that comes after the one which `holder` has. */
static const on_entry *find_next_on(const agent *a, lode_id message, lode_id *holder)
{
    if (*holder == LODE_NONE)
        return NULL;
    *holder = a->population->states[*holder].parent;
    return find_on(a, message, holder);
}

ALWAYS_INLINE lode_answer run_on_handler(lode_world *world, agent *a, lode_hook hook,
                                         lode_id holder, lode_id message, lode_data data,
                                         const lode_handler *handler)
{
    frame f;
    prepare_frame(&f, world, a, hook, holder);
    f.call.name = message;
    f.call.data = data;
    return invoke(world, &f, handler);
}

/* ---- Offering a message to one machine ---- */

/* One message on its way through the items of an agent's or a layer's entries. */
typedef struct offer {
    agent *a;
    const pending_message *message;
    lode_id holder;
    lost_item refusal; /* by the first table that did not take it; `cause` is 0 until then */
} offer;

static void ask_for_item(lode_world *world, const offer *o, const on_item *item)
{
    pending_change wanted = change_for_item(item, o->holder, o->message);
    wanted.source = ++world->serial;
    if (item->is_table && o->a->flags & EXTENDED && outer_of(o->a)->population->notes)
        notes_of(o->a)->table = item;
    if (!ask_change(world, o->a, wanted)) {
        (void)refuse_memory(world);
        report_error(world, o->a);
    }
}

static bool item_takes(lode_world *world, offer *o, const on_entry *entry, uint32_t index)
{
    on_item plain = on_entry_item(entry, index);
    const on_item *item = entry->item_count > 0 ? &entry->items[index] : &plain;
    if (item->handler.fn)
        return run_on_handler(world, o->a, LODE_ON, o->holder, o->message->id, o->message->data,
                              &item->handler) != LODE_PASS;
    candidate judged = ZEROED;
    if (item->is_table && !table_takes(world, o->a, item, o->holder, o->message, &judged)) {
        if (o->refusal.cause != LODE_BY_MESSAGE) {
            o->refusal.cause = LODE_BY_MESSAGE;
            o->refusal.last = judged.ruling;
            o->refusal.priority = judged.priority;
            o->refusal.leaf = judged.leaf ? judged.leaf->id : LODE_NONE;
            o->refusal.other_id = (lode_id)index;
            o->refusal.other_state = (uint16_t)o->holder;
        }
        return false;
    }
    if (item->to != LODE_NONE)
        ask_for_item(world, o, item);
    return true;
}

/* Begins at `entry`. If a table refused the message and nothing took it, `is_noted` is set. */
static NEVER_INLINE bool offer_message(lode_world *world, agent *a, const pending_message *message,
                                       const on_entry *entry, lode_id holder, bool *is_noted)
{
    offer o = {a, message, holder, ZEROED};
    for (; entry; entry = find_next_on(a, message->id, &o.holder))
        for (uint32_t i = 0; i < on_entry_size(entry); i++)
            if (item_takes(world, &o, entry, i) || a->flags & LEAVING)
                return true;
    lost_item *noted =
        o.refusal.cause == LODE_BY_MESSAGE
            ? note_lost(world, a, LODE_BY_MESSAGE, message->id, o.refusal.priority, o.refusal.last)
            : NULL;
    if (noted) {
        noted->leaf = o.refusal.leaf;
        noted->other_id = o.refusal.other_id;
        noted->other_state = o.refusal.other_state;
        *is_noted = true;
    }
    return false;
}

static NEVER_INLINE void emit_message(lode_world *world, agent *a, const pending_message *message,
                                      bool is_handled)
{
    lode_event event = event_of(LODE_EVENT_MESSAGE);
    event.name = message->id;
    event.number = (uint32_t)message->sent;
    event.handled = is_handled;
    emit_event(world, a, &event);
}

static NEVER_INLINE void note_unhandled(lode_world *world, agent *a, lode_id message)
{
    note_lost(world, a, LODE_BY_MESSAGE, message, 0, ruled(LODE_UNHANDLED, NO_OBSTACLE, 0));
}

static inline bool is_awaited(const agent *a, lode_id message)
{
    return a->flags & RUN_WAITING && wait_of(a)->what == message;
}

/* ---- A backlog ---- */

/* Counting takes as long as the backlog is, so samples are taken ever more seldom. */
static NEVER_INLINE void watch_backlog(lode_world *world, agent *a)
{
    enum { FIRST_SAMPLE = 4, GROWTH_TO_REPORT = 3 };
    flicks clock = clock_of(world, a);
    if (a->flags & LEAVING || a->messages->due > clock || a->messages->sent > world->barrier ||
        world->end == 0 || !need_details(world, a))
        return;
    backlog_watch *watch = &a->details->backlog;
    if (watch->tick != (uint32_t)world->ticks - 1)
        memset(watch, 0, sizeof *watch);
    watch->tick = (uint32_t)world->ticks;
    uint32_t streak = ++watch->streak;
    if (watch->growth >= GROWTH_TO_REPORT || streak < FIRST_SAMPLE || (streak & (streak - 1)) != 0)
        return;
    uint32_t count = (uint32_t)count_due_messages(a, clock, LODE_NONE);
    watch->growth = count > watch->count ? watch->growth + 1 : 1;
    watch->count = count;
    if (watch->growth < GROWTH_TO_REPORT)
        return;
    lode_event event = event_of(LODE_EVENT_BACKLOG);
    event.from = a->state;
    event.name = a->messages->id;
    event.number = count;
    emit_event(world, a, &event);
    flush_deferred(world, a);
}

static inline bool cut_delivery_short(lode_world *world, agent *a)
{
    if (UNLIKELY(a->messages && is_observed(world, LODE_EVENT_BACKLOG)))
        watch_backlog(world, a);
    return true;
}

static inline bool has_deliverable_message(const lode_world *world, const agent *a)
{
    return a->messages && a->messages->due <= clock_of(world, a) &&
           a->messages->sent <= world->barrier;
}

/* ---- A plain agent ---- */

/* True if the message asks for a change. */
ALWAYS_INLINE bool handle_message(lode_world *world, agent *a)
{
    pending_message message = take_message(world, a);
    lode_id holder = a->state;
    const on_entry *entry = find_on(a, message.id, &holder);
    bool is_taken = true;
    bool asks = true;
    if (entry && entry->to != LODE_NONE && !machine_of(a)->has_priority) {
        /* The change takes over the message's node and its data. */
        pending_change *own =
            add_change(world, a, pool_take(&world->nodes), ++world->serial, message.data);
        own->target = entry->to;
        own->message = message.id;
        a->flags |= NEEDS_DECISION;
    } else {
        uint64_t before = world->serial;
        bool has_handler = entry && entry->handler.fn;
        if (!has_handler || (run_on_handler(world, a, LODE_ON, holder, message.id, message.data,
                                            &entry->handler) == LODE_PASS &&
                             !(a->flags & LEAVING))) {
            bool is_noted = false;
            pending_message offered = message;
            entry = has_handler ? find_next_on(a, message.id, &holder) : entry;
            is_taken = offer_message(world, a, &offered, entry, holder, &is_noted);
            if (!is_taken && !is_noted)
                note_unhandled(world, a, message.id);
        }
        release_data(world, message.data);
        asks = has_change_after(a, before);
    }
    if (is_observed(world, LODE_EVENT_MESSAGE)) {
        pending_message emitted = message;
        emit_message(world, a, &emitted, is_taken);
    }
    return asks;
}

bool deliver_messages(lode_world *world, agent *a)
{
    while (has_deliverable_message(world, a)) {
        /* A message that `run` waits for stays the first until `run` is resumed. */
        bool stops = is_awaited(a, a->messages->id);
        if (stops) {
            a->flags |= RUN_HAS_MESSAGE;
            emit_message(world, a, a->messages, true);
        } else {
            stops = handle_message(world, a);
        }
        if (!flush_deferred(world, a) || stops)
            return cut_delivery_short(world, a);
    }
    return false;
}

/* ---- An agent and its layers ---- */

/* What ask_change does for a state's name, where no state has a priority. False if it did nothing.
 */
static inline bool ask_plainly(lode_world *world, agent *a, lode_id target,
                               const pending_message *message)
{
    void *node = machine_of(a)->has_priority ? NULL : pool_take(&world->nodes);
    if (!node)
        return false;
    retain_data(world, message->data);
    pending_change *own = add_change(world, a, node, ++world->serial, message->data);
    own->target = target;
    own->message = message->id;
    a->flags |= NEEDS_DECISION;
    return true;
}

FLATTEN NEVER_INLINE bool deliver_first_to_all(lode_world *world, agent *outer)
{
    pending_message message = take_message(world, outer);
    uint64_t before = world->serial;
    bool is_taken = false;
    bool is_noted = false;
    bool stops = false;
    for (agent *a = outer; a && !(outer->flags & LEAVING); a = next_running(a)) {
        lode_id holder = a->state;
        if (is_awaited(a, message.id)) {
            a->flags |= RUN_HAS_MESSAGE;
            replace_data(world, &world->turn.awaited, message.data);
            is_taken = stops = true;
            continue;
        }
        const on_entry *entry = find_on(a, message.id, &holder);
        if (entry && entry->to != LODE_NONE && ask_plainly(world, a, entry->to, &message))
            is_taken = stops = true;
        else if (entry)
            is_taken |= offer_message(world, a, &message, entry, holder, &is_noted);
    }
    release_data(world, message.data);
    if (!is_taken && !is_noted)
        note_unhandled(world, outer, message.id);
    for (const agent *a = outer; a && !stops; a = next_running(a))
        stops = has_change_after(a, before);
    if (is_observed(world, LODE_EVENT_MESSAGE))
        emit_message(world, outer, &message, is_taken);
    return stops;
}

bool deliver_to_all(lode_world *world, agent *a)
{
    while (has_deliverable_message(world, a)) {
        bool stops = deliver_first_to_all(world, a);
        if (!flush_deferred(world, a) || stops)
            return cut_delivery_short(world, a);
    }
    return false;
}

/* ---- Calling ---- */

/* A table is left out, since all that it can do is ask for a move. A name ends the search. */
static void call_handlers(lode_world *world, agent *a, lode_id message, lode_data data,
                          const on_entry *entry, lode_id holder)
{
    for (; entry; entry = find_next_on(a, message, &holder)) {
        for (uint32_t i = 0; i < on_entry_size(entry); i++) {
            on_item item = on_entry_item(entry, i);
            if (!item.is_table &&
                (!item.handler.fn || run_on_handler(world, a, LODE_CALL, holder, message, data,
                                                    &item.handler) != LODE_PASS))
                return;
        }
    }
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
    lode_id holder = a->state;
    const on_entry *entry = a->flags & STOPPED ? NULL : find_on(a, message, &holder);
    if (!entry || entry->to != LODE_NONE)
        return LODE_OK;
    outer_call outer = begin_call(world, context);
    call_handlers(world, a, message, data, entry, holder);
    return end_call(world, outer);
}
