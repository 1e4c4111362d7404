/* Parameters, which an agent shares with its layers, and the triggers among them. */
#include "state.h"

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
    flicks length = length_of_trigger(outer, slot);
    trigger_timer timer = {length == LODE_NEVER ? LODE_NEVER : clock + length, true, false, false,
                           by_update};
    triggers_of(outer)[slot] = timer;
}

static bool is_in_own_exact_update(const lode_world *world, const agent *outer)
{
    return outer->population->is_exact && world->turn.a == outer &&
           world->running == &world->tick_frame && world->tick_frame.call.hook == LODE_UPDATE;
}

/* A time or a speed may have changed, and a table may take a kept message now. */
static NEVER_INLINE void follow_param(lode_world *world, agent *outer, lode_id param)
{
    for (agent *a = outer; a; a = next_running(a)) {
        lode_id own =
            a == outer ? param : machine_of(outer)->layers[a->place.index].own_params[param];
        if (has_refused_kept(a))
            wake(world, a);
        if (own == LODE_NONE || !machine_of(a)->has_playback ||
            !(leaf_of(a)->param_bits & bit_of((size_t)own)))
            continue;
        update_speeds(a, clock_of(world, a));
        mark_dependents_dirty(world, a);
    }
}

/* Writes a parameter of the agent through to its running layers. With exact timing a turn shows in
 * `update`, so another agent's change gives one even if no rule reads the parameter. */
static NEVER_INLINE void write_param(lode_world *world, agent *outer, lode_id param, double value,
                                     lode_ending ending)
{
    lode_id slot = trigger_slot(outer, param);
    bool restarts = slot != LODE_NONE && value != 0;
    bool differs = restarts || params_of(outer)[param] != value;
    if (restarts)
        start_timer(outer, slot, clock_of(world, outer), is_in_own_exact_update(world, outer));
    else if (slot != LODE_NONE)
        memset(&triggers_of(outer)[slot], 0, sizeof(trigger_timer));
    if (differs && (slot != LODE_NONE ||
                    (outer->population->is_exact && is_ticking(world) && world->turn.a != outer)))
        wake(world, outer);
    deferred_work *event = differs ? defer_event(world, outer, LODE_EVENT_PARAM, param) : NULL;
    if (event) {
        event->value = value;
        event->number = ending;
    }

    store_param(world, outer, param, value);
    for (agent *layer = first_layer(outer); layer; layer = layer->next_layer) {
        lode_id own = machine_of(outer)->layers[layer->place.index].own_params[param];
        if (own != LODE_NONE)
            store_param(world, layer, own, value);
    }
    if (differs && uses_playback(outer))
        follow_param(world, outer, param);
}

/* ---- Triggers ---- */

void time_given_triggers(agent *outer, flicks clock)
{
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++)
        if (params_of(outer)[machine_of(outer)->triggers[slot].param] != 0)
            start_timer(outer, slot, clock, false);
}

void age_triggers(agent *outer, bool had_decision, bool had_frame)
{
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++) {
        trigger_timer *timer = &triggers_of(outer)[slot];
        timer->has_had_decision |= timer->is_set && had_decision;
        timer->has_had_frame |= timer->is_set && had_frame;
    }
}

void expire_triggers(lode_world *world, agent *outer)
{
    for (lode_id slot = 0; slot < machine_of(outer)->trigger_count; slot++) {
        const trigger_timer *timer = &triggers_of(outer)[slot];
        if (may_expire(timer) && timer->expires <= clock_of(world, outer))
            write_param(world, outer, machine_of(outer)->triggers[slot].param, 0, LODE_EXPIRED);
    }
}

static size_t trigger_words(const agent *a)
{
    return bits_words((size_t)machine_of(outer_of(a))->trigger_count);
}

static uint64_t *triggers_read_by(const agent *a, lode_id function)
{
    return scratch_of(a)->read_triggers + (size_t)function * trigger_words(a);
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

/* What makes a rule or a table use triggers. */
typedef struct trigger_use {
    const expression *test;
    lode_id function; /* as for forget_read_triggers, or LODE_NONE */
} trigger_use;

static trigger_use trigger_use_of(const agent *a, const candidate *c)
{
    const lode_machine *machine = machine_of(a);
    const on_item *table = c->traits & CHANGE_BY_TABLE ? scratch_of(a)->table : NULL;
    trigger_use use = {NULL, LODE_NONE};
    if (c->cause == LODE_BY_RULE) {
        use.test = machine->rules[c->id].when.test;
        use.function = machine->rules[c->id].when.function;
    } else if (table) {
        use.test = table->test;
        use.function = table->when_fn.fn ? machine->function_count : LODE_NONE;
    }
    return use;
}

/* Gives the slots of the triggers in turn, as `next` counts up from 0, and then LODE_NONE. */
static lode_id next_used_trigger(const agent *a, trigger_use use, uint32_t *next)
{
    const agent *outer = outer_of(a);
    if (use.test && *next < use.test->trigger_count)
        return trigger_slot(outer, outer_param(a, use.test->triggers[(*next)++]));
    while (use.function != LODE_NONE && *next < (uint32_t)machine_of(outer)->trigger_count)
        if (bits_has(triggers_read_by(a, use.function), (*next)++))
            return (lode_id)*next - 1;
    return LODE_NONE;
}

NEVER_INLINE bool uses_trigger(const agent *a, const candidate *c)
{
    const agent *outer = outer_of(a);
    bool has_offers = has_offered_triggers(a->population->world, a);
    trigger_use use = trigger_use_of(a, c);
    uint32_t next = 0;
    for (lode_id slot; (slot = next_used_trigger(a, use, &next)) != LODE_NONE;)
        if (is_triggered(outer, slot) ||
            (has_offers && bits_has(scratch_of(a)->offered, (size_t)slot)))
            return true;
    return false;
}

static void offer_trigger(lode_world *world, agent *a, lode_id slot)
{
    turn_scratch *scratch = scratch_of(a);
    if (!has_offered_triggers(world, a))
        memset(scratch->offered, 0, trigger_words(a) * sizeof *scratch->offered);
    bits_add(scratch->offered, (size_t)slot);
    scratch->offered_at = ++world->turn.stamp;
    a->flags |= NEEDS_DECISION;
}

NEVER_INLINE void use_triggers(lode_world *world, agent *a)
{
    agent *outer = outer_of(a);
    trigger_use use = trigger_use_of(a, &world->move);
    uint32_t next = 0;
    scratch_of(a)->offered_at = 0;
    for (lode_id slot; (slot = next_used_trigger(a, use, &next)) != LODE_NONE;) {
        if (!is_triggered(outer, slot))
            continue;
        write_param(world, outer, machine_of(outer)->triggers[slot].param, 0, LODE_DONE);
        for (agent *other = outer; other; other = next_running(other))
            if (other != a)
                offer_trigger(world, other, slot);
    }
}

/* Expressions read the machine's own copy of a parameter, and `when` functions read the agent's. */
NEVER_INLINE void show_offered_triggers(agent *a, bool are_shown)
{
    agent *outer = outer_of(a);
    const lode_machine *machine = machine_of(outer);
    for (lode_id slot = 0; slot < machine->trigger_count; slot++) {
        if (!bits_has(scratch_of(a)->offered, (size_t)slot))
            continue;
        lode_id param = machine->triggers[slot].param;
        lode_id own = a == outer ? param : machine->layers[a->place.index].own_params[param];
        params_of(outer)[param] = are_shown || is_triggered(outer, slot);
        if (own != LODE_NONE)
            params_of(a)[own] = params_of(outer)[param];
    }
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
            return set_error(world, LODE_INVALID, "%s: parameter \"%s\" must be a %s", place,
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
    lode_id slot = value != 0 ? trigger_slot(outer, param) : LODE_NONE;
    if (slot != LODE_NONE && !machine_of(outer)->triggers[slot].is_cooldown)
        note_trigger_read(world, outer, slot);
    return value;
}

static inline bool is_shared(const agent *a)
{
    return UNLIKELY(a->flags & IS_LAYER || a->population->shares_params);
}

double lode_agent_get(lode_agent handle, lode_id param)
{
    const agent *a = agent_of(handle);
    if (!a || !is_id(param, machine_of(a)->param_count))
        return 0;
    return is_shared(a) ? read_shared_param(handle.world, a, param) : params_of(a)[param];
}

double lode_agent_left(lode_agent handle, lode_id param)
{
    const agent *a = agent_of(handle);
    if (!a || !is_id(param, machine_of(a)->param_count))
        return 0;
    const agent *outer = outer_of(a);
    lode_id slot = trigger_slot(outer, outer_param(a, param));
    if (slot == LODE_NONE || !is_triggered(outer, slot))
        return 0;
    flicks expires = triggers_of(outer)[slot].expires;
    return expires == LODE_NEVER ? LODE_FOREVER
                                 : seconds_from(later(expires - clock_of(handle.world, a), 0));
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
    return set_error(handle.world, LODE_INVALID, "%s: parameter \"%s\" must be %s",
                     label_agent(&label, a), name_of(machine, LODE_PARAMS, param), kinds);
}

ALWAYS_INLINE lode_status set_param(lode_agent handle, lode_id param, bool is_boolean, double value)
{
    agent *a = agent_of(handle);
    if (!a || !is_id(param, machine_of(a)->param_count) ||
        machine_of(a)->param_is_boolean[param] != is_boolean || isnan(value))
        return refuse_param(handle, param, is_boolean);
    if (is_shared(a) || UNLIKELY(is_observed(handle.world, LODE_EVENT_PARAM)))
        write_param(handle.world, outer_of(a), outer_param(a, param), value, LODE_CANCELLED);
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
