/* An agent's parameters, and the timers of the triggers among them. */
#include "parts.h"

#include <math.h>

/* ---- Parameters ---- */

static size_t count_params(const lode_machine *machine)
{
    return (size_t)machine->param_count;
}

static void reset_params(agent *a)
{
    for (lode_id id = 0; id < machine_of(a)->param_count; id++)
        params_of(a)[id] = machine_of(a)->param_defaults[id];
}

static void give_params(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; id < machine->param_count; id++) {
        lode_param_value item = {name_of(machine, LODE_PARAMS, id), machine->param_is_boolean[id],
                                 params_of(a)[id]};
        sink->put(sink, &item);
    }
}

static void take_param(transfer *t, const void *item)
{
    const lode_param_value *saved = (const lode_param_value *)item;
    agent *a = t->record.a;
    lode_id id = find_saved(t, LODE_PARAMS, saved->name);
    bool is_boolean = id != LODE_NONE && machine_of(a)->param_is_boolean[id];
    bool fits = id != LODE_NONE && saved->is_boolean == is_boolean;
    if (t->status == LODE_OK && (isnan(saved->value) || (!fits && t->mode == STRICT_RESTORE)))
        t->status = refuse(t->world, LODE_INVALID, "the save: parameter \"%.*s\" must be a %s",
                           (int)LODE_MAX_NAME, saved->name, is_boolean ? "boolean" : "number");
    else if (fits)
        params_of(a)[id] = is_boolean ? saved->value != 0 : saved->value;
    else
        lose(t, LODE_LOST_PARAM, saved->name);
}

const agent_part *param_part(void)
{
    static const agent_part part = {
        SHARED_PART,
        {0, sizeof(double), count_params, reset_params},
        SAVED_LIST(params, param_count, lode_param_value, 1, give_params, take_param),
        NULL,
        NULL,
        NULL,
        NULL};
    return &part;
}

/* ---- Triggers ---- */

static size_t count_triggers(const lode_machine *machine)
{
    return (size_t)machine->trigger_count;
}

static void give_triggers(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id slot = 0; slot < machine->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(a)[slot];
        lode_saved_trigger item = {name_of(machine, LODE_PARAMS, machine->triggers[slot].param),
                                   timer->expires, timer->age == TRIGGER_SEEN, timer->by_update};
        if (is_triggered(a, slot))
            sink->put(sink, &item);
    }
}

/* A boolean that is true and has become a trigger counts as just set. */
static void time_set_triggers(transfer *t)
{
    agent *a = t->record.a;
    for (lode_id slot = 0; slot < machine_of(a)->trigger_count; slot++) {
        flicks length = machine_of(a)->triggers[slot].length;
        if (is_triggered(a, slot))
            triggers_of(a)[slot].expires = length == LODE_NEVER ? length : t->clock + length;
    }
}

/* A trigger that has become a plain boolean would stay true for ever, so its value is dropped. */
static void take_trigger(transfer *t, const void *item)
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
        t->status = refuse(t->world, LODE_INVALID, "the save: parameter \"%s\" is not a trigger",
                           saved->name);
    } else if (slot == LODE_NONE) {
        params_of(a)[id] = machine->param_defaults[id];
        lose(t, LODE_LOST_PARAM, saved->name);
    } else if (is_triggered(a, slot)) {
        trigger_timer timer = {saved->expires,
                               (uint8_t)(saved->seen ? TRIGGER_SEEN : TRIGGER_FRESH),
                               saved->by_update};
        triggers_of(a)[slot] = timer;
    }
}

const agent_part *trigger_part(void)
{
    static const agent_part part = {
        SHARED_PART,
        ROOM(triggers_at, trigger_timer, count_triggers, NULL),
        SAVED_LIST(triggers, trigger_count, lode_saved_trigger, 2, give_triggers, take_trigger),
        NULL,
        time_set_triggers,
        NULL,
        NULL};
    return &part;
}
