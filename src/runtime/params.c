/* Parameters, which an agent shares with its layers, and the triggers among them. */
#include "params.h"

#include "clock.h"
#include "errors.h"
#include "layers.h"
#include "observers.h"
#include "priority.h"
#include "schedule.h"

#include <math.h>

/* The agent's id for a parameter of the agent or of one of its layers. */
static lode_id outer_param(const agent *a, lode_id param)
{
    return a->flags & IS_LAYER ? machine_of(a->outer)->layers[a->place.index].outer_params[param]
                               : param;
}

static lode_id trigger_slot(const agent *outer, lode_id param)
{
    const lode_machine *machine = machine_of(outer);
    return machine->trigger_count > 0 ? machine->trigger_slots[param] : LODE_NONE;
}

void copy_params_to_layer(agent *layer)
{
    for (lode_id id = 0; id < machine_of(layer)->param_count; id++)
        params_of(layer)[id] = params_of(layer->outer)[outer_param(layer, id)];
}

ALWAYS_INLINE void store_param(lode_world *world, agent *a, lode_id param, double value)
{
    double *kept = &params_of(a)[param];
    if (*kept != value && leaf_of(a)->param_bits & bit_of((size_t)param))
        mark_dirty(world, a);
    *kept = value;
    set_params_of(a)[param] = true;
}

static void start_timer(agent *outer, lode_id slot, flicks clock, bool by_update)
{
    flicks length = machine_of(outer)->triggers[slot].length;
    trigger_timer *timer = &triggers_of(outer)[slot];
    timer->expires = length == LODE_NEVER ? LODE_NEVER : clock + length;
    timer->age = TRIGGER_FRESH;
    timer->by_update = by_update;
}

static bool is_in_own_update(const lode_world *world, const agent *outer)
{
    return is_in_exact_turn(world, outer) && world->running == &world->outermost &&
           world->outermost.call.hook == LODE_UPDATE;
}

/* Writes a parameter of the agent through to its running layers. */
static NEVER_INLINE void write_param(lode_world *world, agent *outer, lode_id param, double value)
{
    lode_id slot = trigger_slot(outer, param);
    bool restarts = slot != LODE_NONE && value != 0;
    if (restarts) {
        start_timer(outer, slot, clock_of(world, outer), is_in_own_update(world, outer));
        wake(world, outer);
    } else if (slot != LODE_NONE) {
        memset(&triggers_of(outer)[slot], 0, sizeof(trigger_timer));
    }
    deferred_work *event = restarts || params_of(outer)[param] != value
                               ? defer_event(world, outer, LODE_EVENT_PARAM, param)
                               : NULL;
    if (event)
        event->value = value;

    store_param(world, outer, param, value);
    for (agent *layer = first_layer(outer); layer; layer = layer->next_layer) {
        lode_id own = machine_of(outer)->layers[layer->place.index].own_params[param];
        if (own != LODE_NONE)
            store_param(world, layer, own, value);
    }
}

/* ---- Triggers ---- */

void time_spawned_triggers(agent *a)
{
    for (lode_id slot = 0; slot < machine_of(a)->trigger_count; slot++)
        if (is_triggered(a, slot))
            start_timer(a, slot, 0, false);
}

void age_triggers(agent *a, unsigned from, unsigned to)
{
    for (lode_id slot = 0; slot < machine_of(a)->trigger_count; slot++) {
        trigger_timer *timer = &triggers_of(a)[slot];
        if (is_triggered(a, slot) && timer->age >= from && timer->age < to)
            timer->age = (uint8_t)to;
    }
}

void expire_triggers(lode_world *world, agent *a)
{
    flicks clock = clock_of(world, a);
    for (lode_id slot = 0; slot < machine_of(a)->trigger_count; slot++)
        if (triggers_of(a)[slot].age == TRIGGER_SEEN && triggers_of(a)[slot].expires <= clock)
            write_param(world, a, machine_of(a)->triggers[slot].param, 0);
}

static size_t trigger_words(const agent *a)
{
    return bits_words((size_t)machine_of(outer_of(a))->trigger_count);
}

static uint64_t *triggers_read_by(const agent *a, lode_id function)
{
    return notes_of(a)->read_triggers + (size_t)function * trigger_words(a);
}

void forget_read_triggers(const agent *a, lode_id function)
{
    if (trigger_words(a) > 0)
        memset(triggers_read_by(a, function), 0, trigger_words(a) * sizeof(uint64_t));
}

/* The frame of a `when` function holds that function's number as its `from`. */
static NEVER_INLINE void note_trigger_read(const lode_world *world, const agent *outer,
                                           lode_id slot)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a && outer_of(f->a) == outer && f->call.from != LODE_NONE &&
            (f->call.hook == LODE_WHEN || f->call.hook == LODE_ON_WHEN))
            bits_add(triggers_read_by(f->a, f->call.from), (size_t)slot);
}

void clear_used_triggers(lode_world *world, agent *a)
{
    agent *outer = outer_of(a);
    const lode_machine *machine = machine_of(a);
    const expression *test = NULL;
    lode_id function = LODE_NONE;
    if (world->move.cause == LODE_BY_RULE) {
        test = machine->rules[world->move.id].when.test;
        function = machine->rules[world->move.id].when.function;
    } else if (world->move.traits & CHANGE_BY_TABLE && notes_of(a)->table) {
        test = notes_of(a)->table->test;
        function = notes_of(a)->table->when_fn.fn ? machine->function_count : LODE_NONE;
    }
    for (uint32_t i = 0; test && i < test->trigger_count; i++)
        write_param(world, outer, outer_param(a, test->triggers[i]), 0);
    for (lode_id slot = 0; function != LODE_NONE && slot < machine_of(outer)->trigger_count; slot++)
        if (bits_has(triggers_read_by(a, function), (size_t)slot))
            write_param(world, outer, machine_of(outer)->triggers[slot].param, 0);
}

/* ---- The host's calls ---- */

lode_status set_named_params(lode_world *world, agent *a, const lode_param_value *params,
                             size_t count, const char *place)
{
    const lode_machine *machine = machine_of(a);
    for (size_t i = 0; i < count; i++) {
        lode_id id;
        lode_status status = look_up(world, machine, LODE_PARAMS, params[i].name, place, &id);
        if (status != LODE_OK)
            return status;
        bool is_boolean = machine->param_is_boolean[id];
        if (params[i].is_boolean != is_boolean || isnan(params[i].value))
            return refuse(world, LODE_INVALID, "%s: parameter \"%s\" must be a %s", place,
                          params[i].name, is_boolean ? "boolean" : "number");
        params_of(a)[id] = is_boolean ? params[i].value != 0 : params[i].value;
        set_params_of(a)[id] = true;
    }
    return LODE_OK;
}

static NEVER_INLINE double read_shared_param(const lode_world *world, const agent *a, lode_id param)
{
    const agent *outer = outer_of(a);
    param = outer_param(a, param);
    double value = params_of(outer)[param];
    if (value != 0 && trigger_slot(outer, param) != LODE_NONE)
        note_trigger_read(world, outer, trigger_slot(outer, param));
    return value;
}

double lode_agent_get(lode_agent handle, lode_id param)
{
    const agent *a = agent_of(handle);
    if (!a || !is_id(param, machine_of(a)->param_count))
        return 0;
    return UNLIKELY(a->flags & EXTENDED) ? read_shared_param(handle.world, a, param)
                                         : params_of(a)[param];
}

static NEVER_INLINE lode_status refuse_param(lode_agent handle, lode_id param, bool is_boolean)
{
    const agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    const lode_machine *machine = machine_of(a);
    if (!is_id(param, machine->param_count))
        return refuse_id(handle.world, a, LODE_PARAMS, param);
    const char *kinds = is_boolean                         ? "a number, not a boolean"
                        : machine->param_is_boolean[param] ? "a boolean, not a number"
                                                           : "a number, not NaN";
    agent_label label;
    return refuse(handle.world, LODE_INVALID, "%s: parameter \"%s\" must be %s",
                  label_agent(&label, a), name_of(machine, LODE_PARAMS, param), kinds);
}

ALWAYS_INLINE lode_status set_param(lode_agent handle, lode_id param, bool is_boolean, double value)
{
    agent *a = agent_of(handle);
    if (!a || !is_id(param, machine_of(a)->param_count) ||
        machine_of(a)->param_is_boolean[param] != is_boolean || isnan(value))
        return refuse_param(handle, param, is_boolean);
    if (UNLIKELY(a->flags & EXTENDED || is_observed(handle.world, LODE_EVENT_PARAM)))
        write_param(handle.world, outer_of(a), outer_param(a, param), value);
    else
        store_param(handle.world, a, param, value);
    return LODE_OK;
}

lode_status lode_agent_set_number(lode_agent handle, lode_id param, double value)
{
    return set_param(handle, param, false, value);
}

lode_status lode_agent_set_boolean(lode_agent handle, lode_id param, bool value)
{
    return set_param(handle, param, true, value);
}
