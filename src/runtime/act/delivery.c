/* Sending messages, and delivering them to `run` and to `on` entries. */
#include "act.h"

/* ---- Sending ---- */

ALWAYS_INLINE lode_status prepare_sending(lode_world *world, lode_id message, double delay,
                                          size_t count)
{
    if ((size_t)message >= world->message_names.names.count)
        return refuse_message(world, message);
    if (!is_valid_seconds(delay))
        return refuse_seconds(world, "a delay", delay);
    if (delay > 0 && !need_alarms(world))
        return refuse_memory(world);
    return reserve_messages(world, count);
}

/* `sending->a` is the agent or layer whose handle the message was sent with. There must be a spare
 * node. */
ALWAYS_INLINE void post_now(lode_world *world, const deferred_work *sending)
{
    agent *outer = outer_of(sending->a);
    double delay = sending->has_cause ? 0 : sending->value;
    pending_message *posted = post_message(world, outer, sending->id, sending->data,
                                           clock_of(world, outer) + flicks_from(delay));
    posted->cause = sending->has_cause ? sending->cause : 0;
    if (sending->is_scoped)
        scope_message(sending->a, posted);
    wake(world, outer);
    deferred_work *event = UNLIKELY(is_observed(world, LODE_EVENT_SENT))
                               ? defer_event(world, outer, LODE_EVENT_SENT, sending->id)
                               : NULL;
    if (event) {
        event->number = (uint32_t)posted->sent;
        event->sender = sending->sender;
        event->value = delay;
    }
}

/* This cannot run out of memory, since the caller has just freed a node. */
void post_deferred_message(lode_world *world, const deferred_work *sending)
{
    const agent *a = sending->a;
    world->message_count--;
    if (is_alive(a) && (!sending->is_scoped || sending->number == a->rare_data->visit))
        post_now(world, sending);
    release_data(world, sending->data);
}

static void defer_message(lode_world *world, deferred_kind kind, deferred_work sending)
{
    deferred_work *work = defer(world, pool_alloc(&world->nodes), kind, sending.a);
    sending.kind = work->kind;
    sending.number = sending.is_scoped ? sending.a->rare_data->visit : 0;
    *work = sending;
    retain_data(world, sending.data);
    world->message_count++;
}

/* A message to another agent waits for the end of the round, so that the order of turns makes no
 * difference. An echo waits for the next tick, so that it cannot go round for ever. */
static NEVER_INLINE void send_from_handler(lode_world *world, deferred_work sending, uint32_t cause)
{
    const agent *outer = outer_of(sending.a);
    const frame *f = world->running;
    sending.sender = f && f->a ? f->a->number : 0;
    if (cause && is_ticking(world) && is_echo(world, outer, sending.id, cause)) {
        defer_message(world, DEFERRED_ECHO, sending);
        return;
    }
    sending.has_cause = cause != 0;
    if (cause)
        sending.cause = cause;
    if (is_ticking(world) && world->turn.a != outer)
        defer_message(world, DEFERRED_MESSAGE, sending);
    else
        post_now(world, &sending);
}

ALWAYS_INLINE lode_status send_message(lode_world *world, agent *a, lode_id message, lode_data data,
                                       double delay, bool is_scoped)
{
    deferred_work sending = ZEROED;
    sending.a = a;
    sending.id = message;
    sending.data = data;
    sending.value = delay;
    sending.is_scoped = is_scoped;
    if (world->depth == 0) {
        post_now(world, &sending);
        return LODE_OK;
    }
    uint32_t cause = 0;
    bool may_have_cause = world->turn.taken != LODE_NONE && flicks_from(delay) == 0;
    if (may_have_cause && !find_present_cause(world, &cause))
        return refuse_memory(world);
    send_from_handler(world, sending, cause);
    return LODE_OK;
}

lode_status lode_agent_send(lode_agent handle, lode_id message, lode_data data, double delay)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_status status = prepare_sending(handle.world, message, delay, 1);
    return status == LODE_OK ? send_message(handle.world, a, message, data, delay, false) : status;
}

/* A layer that is not running has no visit for the message to belong to, so none is sent. */
lode_status lode_agent_send_scoped(lode_agent handle, lode_id message, lode_data data, double delay)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_status status = prepare_sending(handle.world, message, delay, 1);
    if (status != LODE_OK || a->flags & STOPPED)
        return status;
    if (!need_rare_data(handle.world, a))
        return refuse_memory(handle.world);
    return send_message(handle.world, a, message, data, delay, true);
}

/* Such messages would pile up for as long as the agent is paused, only to be dropped. */
static bool would_only_pile_up(const agent *a, lode_id message)
{
    return a->flags & PAUSED && !a->population->has_runs &&
           own_message_id(a->population, message) == LODE_NONE;
}

static NEVER_INLINE void note_unhandled(lode_world *world, agent *a, lode_id message)
{
    note_lost(world, a, LODE_BY_MESSAGE, message, 0, ruled(LODE_UNHANDLED, NO_OBSTACLE, 0));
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
            note_unhandled(world, a, message);
        else
            status = send_message(world, a, message, data, delay, false);
    }
    return status;
}

/* ---- Finding entries ---- */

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

ALWAYS_INLINE void ask_on_message(lode_world *world, agent *a, pending_change wanted)
{
    wanted.source = ++world->serial;
    if (!ask_change(world, a, &wanted))
        report_no_memory(world, a);
}

/* The change that is asked for next has the next serial as its source. */
static NEVER_INLINE bool note_table(lode_world *world, const offer *o, uint32_t index)
{
    playback_note *effects = note_effects(world, o->a, NOTE_TABLE, world->serial + 1);
    if (!effects) {
        report_no_memory(world, o->a);
        return false;
    }
    effects->state = o->holder == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)o->holder;
    effects->id = o->message->id;
    effects->item = index;
    return true;
}

static bool item_takes(lode_world *world, offer *o, const on_entry *entry, uint32_t index)
{
    const on_item *item = &entry->items[index];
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
    if (item->to == LODE_NONE)
        return true;
    if (item->is_table)
        scratch_of(o->a)->table = item;
    if (item->effects && !note_table(world, o, index))
        return true;
    ask_on_message(world, o->a, change_for_item(o->a, item, o->holder, o->message));
    return true;
}

/* Gives true, since the message is taken. */
ALWAYS_INLINE bool note_taker(lode_world *world, const agent *a, const pending_message *message,
                              taker_kind how, lode_id holder, uint32_t item)
{
    if (UNLIKELY(world->observed) && world->record_taker) {
        message_taker taker = {how, holder, item};
        world->record_taker(world, a, message, taker);
    }
    return true;
}

/* Begins at `entry`. If a table refused the message and nothing took it, `is_noted` is set. */
static NEVER_INLINE bool offer_message(lode_world *world, agent *a, const pending_message *message,
                                       const on_entry *entry, lode_id holder, bool *is_noted)
{
    offer o = {a, message, holder, ZEROED};
    for (; entry; entry = find_next_on(a, message->id, &o.holder))
        for (uint32_t i = 0; i < entry->item_count; i++)
            if (item_takes(world, &o, entry, i) || a->flags & REMOVAL_PENDING)
                return note_taker(world, a, message, TAKEN_BY_ITEM, o.holder, i + 1);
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

static inline bool is_awaited(const agent *a, lode_id message)
{
    return a->flags & RUN_WAITING && wait_of(a)->what == message;
}

/* ---- Deferring a message ---- */

typedef enum kept_fate { IS_TAKEN, IS_REFUSED, HAS_NO_ENTRY } kept_fate;

/* Offers it to the entries from the leaf up to the state that defers it. */
static kept_fate offer_up_to(lode_world *world, agent *a, const pending_message *message,
                             const state *deferring)
{
    offer o = {a, message, a->state, ZEROED};
    kept_fate fate = HAS_NO_ENTRY;
    for (const on_entry *entry = find_on(a, message->id, &o.holder);
         entry && o.holder != LODE_NONE &&
         a->population->states[o.holder].depth >= deferring->depth;
         entry = find_next_on(a, message->id, &o.holder)) {
        for (uint32_t i = 0; i < entry->item_count; i++) {
            if (item_takes(world, &o, entry, i) || a->flags & REMOVAL_PENDING) {
                note_taker(world, a, message, TAKEN_BY_ITEM, o.holder, i + 1);
                return IS_TAKEN;
            }
        }
        fate = IS_REFUSED;
    }
    return fate;
}

/* A message that is kept counts as taken. The older ones have been offered just before it. */
static NEVER_INLINE bool take_or_keep(lode_world *world, agent *a, const pending_message *message,
                                      bool *is_noted)
{
    const state *deferring = deferring_state(a, message->id);
    kept_fate fate = offer_up_to(world, a, message, deferring);
    if (fate == IS_TAKEN)
        return true;
    scratch_of(a)->kept_offered_at = ++world->turn.stamp;
    if (keep_message(world, a, message, fate == IS_REFUSED))
        return note_taker(world, a, message, TAKEN_TO_KEEP, deferring->id, 0);
    note_lost(world, a, LODE_BY_MESSAGE, message->id, 0, ruled(LODE_UNHANDLED, TOO_MANY_KEPT, 0));
    *is_noted = true;
    return false;
}

/* True if the agent or layer takes the message. */
ALWAYS_INLINE bool deliver_to(lode_world *world, agent *a, const pending_message *message,
                              bool *is_noted)
{
    if (UNLIKELY(is_awaited(a, message->id))) {
        a->flags |= RUN_HAS_MESSAGE;
        replace_data(world, &world->turn.awaited, message->data);
        return note_taker(world, a, message, TAKEN_BY_RUN, a->state, 0);
    }
    if (uses_playback(a) && deferring_state(a, message->id))
        return take_or_keep(world, a, message, is_noted);
    lode_id holder = a->state;
    const on_entry *entry = find_on(a, message->id, &holder);
    if (!entry || entry->to == LODE_NONE || machine_of(a)->has_priority)
        return entry && offer_message(world, a, message, entry, holder, is_noted);
    pending_change wanted = change_to(entry->to, message->data, 0);
    wanted.message = message->id;
    ask_on_message(world, a, wanted);
    return note_taker(world, a, message, TAKEN_BY_ITEM, holder, 1);
}

/* A death that one message has caused must not be undone by the next. */
static NEVER_INLINE void ask_for_death(agent *outer)
{
    if (machine_of(outer)->function_count == 0 || !timing_of(outer))
        return;
    timing_of(outer)->asks_for_death = true;
    outer->flags |= NEEDS_DECISION;
}

/* The state that the message's entry names, if the agent is sure to move there. Otherwise NULL. */
ALWAYS_INLINE const state *find_sure_target(const lode_world *world, const agent *outer,
                                            lode_id message)
{
    if (!takes_any_change(world, outer))
        return NULL;
    lode_id holder = outer->state;
    const on_entry *entry = find_on(outer, message, &holder);
    const state *target =
        entry && entry->to != LODE_NONE ? &outer->population->states[entry->to] : NULL;
    return target && target->is_open ? target : NULL;
}

static FLATTEN NEVER_INLINE void offer_to_all(lode_world *world, agent *outer,
                                              const pending_message *message)
{
    bool is_taken = false;
    bool is_noted = false;
    for (agent *a = outer; a && !(outer->flags & REMOVAL_PENDING); a = next_running(a))
        is_taken |= deliver_to(world, a, message, &is_noted);
    release_data(world, message->data);
    if (!is_taken && !is_noted)
        note_unhandled(world, outer, message->id);
    if (machine_of(outer)->has_top_final)
        ask_for_death(outer);
    if (is_observed(world, LODE_EVENT_MESSAGE))
        emit_message(world, outer, message, is_taken);
}

INLINED_IN_TURN bool deliver_message(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    ASSERT(turn->a == outer);
    pending_message message = take_message(world, outer);
    turn->taken = message.id;
    turn->taken_cause = message.sent > world->tick.sent_before ? message.cause : 0;
    turn->own_cause = 0;

    const state *target = find_sure_target(world, outer, message.id);
    if (target) {
        init_candidate(&world->move, LODE_BY_MESSAGE, message.id, 0, target, message.data);
    } else {
        pending_message offered = message;
        offer_to_all(world, outer, &offered);
    }
    return target != NULL;
}

/* False if the record goes on keeping it. */
static bool offer_kept_message(lode_world *world, agent *a, playback_note *kept)
{
    pending_message message = ZEROED;
    message.id = kept->id;
    message.data = kept->data;
    const state *deferring = is_awaited(a, kept->id) ? NULL : deferring_state(a, kept->id);
    if (deferring) {
        kept_fate fate = offer_up_to(world, a, &message, deferring);
        kept->flags = fate == IS_REFUSED ? WAS_REFUSED : 0;
        return fate == IS_TAKEN;
    }
    bool is_noted = false;
    if (!deliver_to(world, a, &message, &is_noted) && !is_noted)
        note_unhandled(world, a, kept->id);
    return true;
}

/* They are offered once in each rest, and again after each move. One that leaves the list counts as
 * a message, so it begins a rest and the count of steps, unless that could let a settle go on for
 * ever. */
NEVER_INLINE bool offer_kept_messages(lode_world *world, agent *a)
{
    turn_state *turn = &world->turn;
    uint64_t offered_at = scratch_of(a)->kept_offered_at;
    if (leaf_of(a)->path_has & PATH_HAS_DEFER && offered_at > turn->rest_began_at &&
        offered_at > turn->moved_at)
        return false;
    playback_note *kept = playback_of(a);
    while (kept && !(is_kept_message(kept) && offer_kept_message(world, a, kept)))
        kept = kept->next;
    if (!kept) {
        scratch_of(a)->kept_offered_at = ++turn->stamp;
        return has_refused_kept(a);
    }
    if (!turn->is_settling || kept->sent <= world->tick.sent_before)
        turn->steps = 1;
    turn->rest_began_at = ++turn->stamp;
    playback_note **link = &a->rare_data->playback;
    while (*link != kept)
        link = &(*link)->next;
    drop_note(world, link);
    if (machine_of(turn->a)->has_top_final)
        ask_for_death(turn->a);
    return true;
}

/* ---- Calling an entry's handler at once ---- */

/* A table is left out, since all that it can do is ask for a move. A name ends the search. */
static void call_handlers(lode_world *world, agent *a, lode_id message, lode_data data,
                          const on_entry *entry, lode_id holder)
{
    for (; entry; entry = find_next_on(a, message, &holder)) {
        for (const on_item *item = entry->items; item < entry->items + entry->item_count; item++)
            if (!item->is_table &&
                (!item->handler.fn || run_on_handler(world, a, LODE_CALL, holder, message, data,
                                                     &item->handler) != LODE_PASS))
                return;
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
        return set_error(world, LODE_LIMIT, "calls nest more than %d deep", LODE_MAX_NESTING);
    lode_id holder = a->state;
    const on_entry *entry = a->flags & STOPPED ? NULL : find_on(a, message, &holder);
    if (!entry || entry->to != LODE_NONE)
        return LODE_OK;
    saved_call_state outer = begin_call(world, context);
    call_handlers(world, a, message, data, entry, holder);
    return end_call(world, outer);
}
