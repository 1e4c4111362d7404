/* Saving and loading what runs on an agent's clock: its speed, pauses, waits, triggers and
 * messages. */
#include "save.h"

/* ---- The clock, with its speed and its pauses ---- */

/* What other agents have asked for in this round is saved as if the round were over. */
static void save_clock(lode_world *world, agent *a, lode_save *save)
{
    const agent_rare_data *rare_data = rare_data_of(a);
    save->machine = machine_of(a)->name;
    save->clock = clock_of(world, a);
    save->paused = (a->flags & PAUSED) != 0;
    save->has_speed = newest_speed(a) != 1;
    save->speed = save->has_speed ? newest_speed(a) : 0;
    if (a->flags & PAUSED)
        return;
    save->pause_left = pause_left(world, a);
    save->pause_due = later(rare_data->pause_due, rare_data->pause_asked);
    /* At the speeds 0 and 1 nothing is rounded, so the time of the last change does not matter. */
    if (save->speed > 0 && rare_data->speed == save->speed && a != world->tick.by_hand &&
        !is_clock_behind(world, a))
        save->at_speed_for = later(world->moment - rare_data->since, 0);
}

static bool is_length(flicks time)
{
    return time >= 0 && time <= LATEST_CLOCK;
}

static void load_own_clock(transfer *t)
{
    const lode_save *save = t->record.save;
    agent *a = t->record.a;
    double speed = save->has_speed ? save->speed : 1;
    require(t, speed >= 0 && speed <= LODE_MAX_SPEED, "out of range:", "speed");
    require(t, is_length(save->pause_left), "out of range:", "pause_left");
    require(t, is_length(save->pause_due), "out of range:", "pause_due");
    if (!require(t, is_length(save->at_speed_for) && !(save->at_speed_for && save->pause_left),
                 "out of range:", "at_speed_for"))
        return;
    flicks passed = scale_time(save->at_speed_for, speed);
    if (!require(t, passed <= save->clock || save->clock == LATEST_CLOCK,
                 "out of range:", "at_speed_for") ||
        !require_memory(t, need_rare_data(t->world, a) != NULL))
        return;
    restart_clock(t->world, a);
    agent_rare_data *rare_data = a->rare_data;
    rare_data->at_tick_start = save->clock;
    rare_data->speed = speed;
    if (save->paused)
        return;
    a->epoch = later(save->clock - passed, 0);
    rare_data->runs_from += save->pause_left;
    rare_data->since = rare_data->runs_from - save->at_speed_for;
    rare_data->pause_due = save->pause_due;
}

/* An agent that is spawned during a tick must know that it has had only a part of that tick. */
static void load_clock(transfer *t)
{
    const lode_save *save = t->record.save;
    agent *a = t->record.a;
    if (!require(t, is_length(save->clock), "out of range:", "clock") ||
        !require_memory(t, need_alarms(t->world)))
        return;
    t->clock = save->clock;
    a->flags |= save->paused ? PAUSED : 0;
    set_clock(t->world, a, save->clock);
    if (save->has_speed || save->pause_left || save->pause_due || is_ticking(t->world))
        load_own_clock(t);
}

static void migrate_clock(transfer *t)
{
    t->clock = clock_of(t->world, t->record.a);
}

const serialiser *clock_serialiser(void)
{
    static const serialiser it = {SHARED_WITH_LAYERS, NO_LIST, save_clock,
                                  load_clock,         NULL,    migrate_clock};
    return &it;
}

/* ---- Waiting for a frame ---- */

/* A turn that has only `update` notes nothing. So `has_updated` is saved only where it matters,
 * which is where the agent has whole turns. */
static void save_wait(lode_world *world, agent *a, lode_save *save)
{
    const frame_timing *timing = timing_of(a);
    if (!timing)
        return;
    bool may_await_update =
        a->previous == NO_STATE && leaf_of(a)->updates && clock_of(world, a) == timing->moved_at;
    save->waits = timing->waits;
    save->has_waited = timing->has_waited;
    save->has_updated = timing->has_updated && (timing->waits != NOT_WAITING || may_await_update);
    save->asks_functions = timing->asks_functions;
    if (timing->catches_up_to == NO_STATE)
        return;
    save->catches_up_to = saved_state_name(a, timing->catches_up_to);
    save->waits_since = timing->moved_at;
}

static void load_wait(transfer *t)
{
    const lode_save *save = t->record.save;
    const agent *a = t->record.a;
    frame_timing *timing = timing_of(a);
    require(t, save->waits < WAITS_IN_PAUSE, "out of range:", "waits");
    if (!require(t, is_past(t, save->waits_since), "out of range:", "waits_since") || !timing ||
        !t->record.next.keeps_leaf)
        return;
    timing->waits = (uint8_t)save->waits;
    timing->has_waited = save->has_waited;
    timing->has_updated = save->has_updated;
    timing->asks_functions = save->asks_functions && machine_of(a)->function_count > 0;
    const state *next = state_called(machine_of(a), save->catches_up_to);
    if (!next)
        return;
    timing->catches_up_to = (uint16_t)next->id;
    timing->moved_at = save->waits_since;
}

const serialiser *wait_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_wait, load_wait, NULL, NULL};
    return &it;
}

/* ---- Triggers ---- */

static void save_triggers(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id slot = 0; slot < machine->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(a)[slot];
        lode_saved_trigger item = {name_of(machine, LODE_PARAMS, machine->triggers[slot].param),
                                   timer->expires, timer->has_had_decision, timer->by_update,
                                   !timer->has_had_frame};
        if (is_triggered(a, slot))
            sink->put(sink, &item);
    }
}

/* A boolean that is true and has become a trigger counts as just set. */
static void time_set_triggers(transfer *t)
{
    time_given_triggers(t->record.a, t->clock);
}

/* A trigger that has become a plain boolean would stay true for ever, so its value is dropped. */
static void load_trigger(transfer *t, const void *item)
{
    const lode_saved_trigger *saved = (const lode_saved_trigger *)item;
    agent *a = t->record.a;
    const lode_machine *machine = machine_of(a);
    lode_id id = find_saved(t, LODE_PARAMS, saved->name);
    if (!require(t, saved->expires == LODE_NEVER || is_deadline(saved->expires),
                 "a bad time in the trigger", saved->name) ||
        id == LODE_NONE || !machine->param_is_boolean[id])
        return;
    lode_id slot = machine->trigger_count > 0 ? machine->trigger_slots[id] : LODE_NONE;
    if (slot == LODE_NONE && t->mode == STRICT_RESTORE) {
        t->status = set_error(t->world, LODE_INVALID, "the save: parameter \"%s\" is not a trigger",
                              saved->name);
    } else if (slot == LODE_NONE) {
        params_of(a)[id] = machine->param_defaults[id];
        set_params_of(a)[id] = false;
        lose(t, LODE_LOST_PARAM, saved->name);
    } else if (is_triggered(a, slot)) {
        trigger_timer timer = {saved->expires, true, saved->seen, !saved->is_new, saved->by_update};
        triggers_of(a)[slot] = timer;
    }
}

const serialiser *trigger_serialiser(void)
{
    static const serialiser it = {
        SHARED_WITH_LAYERS,
        SAVED_LIST(triggers, trigger_count, lode_saved_trigger, save_triggers, load_trigger),
        NULL,
        time_set_triggers,
        NULL,
        NULL};
    return &it;
}

/* ---- Pending messages ---- */

static bool has_entry_for(const agent *a, lode_id message)
{
    return own_message_id(a->population, message) != LODE_NONE;
}

static void save_message(item_sink *sink, const agent *a, lode_id id, lode_data data, flicks due,
                         int32_t scope)
{
    lode_saved_message item = {lode_world_message_name(sink->world, id),
                               data,
                               due,
                               scope != NO_SCOPE,
                               scope >= 0 ? machine_of(a)->layers[scope].name : NULL,
                               has_entry_for(a, id)};
    sink->put(sink, &item);
}

static void save_deferred_messages(item_sink *sink, const agent *a, const deferred_queue *queue)
{
    for (const deferred_work *work = queue->first; work; work = work->next)
        if (work->kind != DEFERRED_CLOCK && outer_of(work->a) == a &&
            !(work->is_scoped && work->number != work->a->rare_data->visit))
            save_message(sink, a, work->id, work->data,
                         clock_of(sink->world, a) +
                             (work->has_cause ? 0 : flicks_from(work->value)),
                         work->is_scoped ? layer_index(work->a) : (lode_id)NO_SCOPE);
}

/* A save in a handler also holds the messages that wait for the end of the round or the tick. */
static void save_messages(item_sink *sink, agent *a)
{
    size_t count = 0;
    const pending_message **list = a->messages ? list_messages(a, sink->storage, &count) : NULL;
    for (size_t i = 0; list && i < count; i++)
        save_message(sink, a, list[i]->id, list[i]->data, list[i]->due, list[i]->scope);
    save_deferred_messages(sink, a, &sink->world->after_round);
    save_deferred_messages(sink, a, &sink->world->echoes);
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

static void load_message(transfer *t, const void *item)
{
    const lode_saved_message *saved = (const lode_saved_message *)item;
    lode_id id;
    t->status = lode_world_message(t->world, present_message_name(t->record.a, saved->name), &id);
    if (!require(t, is_deadline(saved->due), "a bad time in the message", saved->name))
        return;
    agent *scope = saved->scoped ? find_scope(t, saved->layer) : NULL;
    if (saved->scoped && !(scope && require_memory(t, need_rare_data(t->world, scope) != NULL)))
        return;
    pending_message *message = post_message(t->world, t->record.a, id, saved->data, saved->due);
    if (scope)
        scope_message(scope, message);
    if (saved->has_entry && !has_entry_for(t->record.a, id))
        lose(t, LODE_LOST_MESSAGE, saved->name);
}

static void migrate_message(void *user, const pending_message *message)
{
    transfer *t = (transfer *)user;
    const char *name = lode_world_message_name(t->world, message->id);
    bool had_entry = has_entry_for(t->record.was, message->id);
    ((pending_message *)message)->id = migrated_message(t->record.a, message->id);
    if (had_entry && !has_entry_for(t->record.a, message->id))
        lose(t, LODE_LOST_MESSAGE, name);
}

static void migrate_messages(transfer *t)
{
    visit_messages(t->record.a->messages, migrate_message, t);
}

const serialiser *message_serialiser(void)
{
    static const serialiser it = {
        SHARED_WITH_LAYERS,
        SAVED_LIST(messages, message_count, lode_saved_message, save_messages, load_message),
        NULL,
        reserve_saved_messages,
        NULL,
        migrate_messages};
    return &it;
}
