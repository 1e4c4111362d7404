/* The machine's parameters and triggers, with those that it gains from its layers. */
#include "assembly.h"

#include <math.h>

static const char *param_type_in_words(const lode_param_def *def)
{
    return def->is_trigger ? "a trigger" : def->is_boolean ? "a boolean" : "a number";
}

static void refuse_layer_param(assembly *work, const draft_layer *from, const draft_param *known,
                               const lode_param_def *wanted)
{
    const char *known_type = param_type_in_words(&known->def), *type = param_type_in_words(wanted);
    bool is_same_type = strcmp(known_type, type) == 0;
    if (is_same_type && (!known->layer || (known->def.value == wanted->value &&
                                           known->def.seconds == wanted->seconds)))
        return;
    site at = site_of(from->place, "layer", from->def.name, NULL);
    text message = problem_begin(work->builder, at);
    text_add(&message, "the parameter ");
    text_add_name(&message, wanted->name);
    if (is_same_type)
        text_add(&message, " has another %s in ", wanted->is_trigger ? "length" : "default");
    else
        text_add(&message, " is %s here, but %s in ", type, known_type);
    text_add(&message, "%s", known->layer ? "layer " : "the outer machine");
    if (known->layer)
        text_add_name(&message, known->layer);
    if (is_same_type)
        text_add(&message, " (declare it in the outer machine to choose one)");
    problem_end(work->builder, at, &message, true, "invalid", wanted->name);
}

bool gain_layer_params(assembly *work)
{
    for (size_t i = 0; i < work->direct_layer_count; i++) {
        const draft_layer *from = work->direct_layers[i].draft;
        lode_param_def wanted;
        if (!assembly_repeat_for_layer(work, from->place, (uint64_t)from->def.machine->param_count))
            return false;
        work->builder->here = from->place;
        for (lode_id id = 0; lode_machine_param(from->def.machine, id, &wanted); id++) {
            draft_param *known = draft_of_param(work->builder, wanted.name);
            draft_param gained = {wanted, from->place, from->def.name};
            if (!known)
                return false;
            if (known->place)
                refuse_layer_param(work, from, known, &wanted);
            else
                *known = gained;
        }
    }
    return true;
}

static flicks trigger_length(assembly *work, lode_id id)
{
    const draft_param *draft = &work->builder->params.items[id];
    if (draft->def.seconds == LODE_FOREVER || (isinf(draft->def.seconds) && draft->def.seconds > 0))
        return LODE_NEVER;
    site at = site_of(draft->place, "parameter", name_of(work->machine, LODE_PARAMS, id), NULL);
    return assembly_time(work, at, "a trigger's length", draft->def.seconds);
}

static bool assemble_triggers(assembly *work)
{
    lode_machine *machine = work->machine;
    const draft_param *drafts = work->builder->params.items;
    lode_id *slots = ARENA_NEW(work->storage, lode_id, (size_t)machine->param_count);
    for (lode_id id = 0; slots && id < machine->param_count; id++)
        slots[id] = drafts[id].def.is_trigger ? machine->trigger_count++ : LODE_NONE;
    trigger_param *triggers =
        ARENA_NEW(work->storage, trigger_param, (size_t)machine->trigger_count);
    if (!slots || !triggers)
        return false;
    for (lode_id id = 0; id < machine->param_count; id++) {
        if (slots[id] == LODE_NONE)
            continue;
        triggers[slots[id]].param = id;
        triggers[slots[id]].length = trigger_length(work, id);
    }
    machine->trigger_slots = slots;
    machine->triggers = triggers;
    machine->timed |= machine->trigger_count > 0;
    return true;
}

bool assemble_params(assembly *work)
{
    size_t count = work->builder->params.count;
    double *defaults = ARENA_NEW(work->storage, double, count);
    bool *is_boolean = ARENA_NEW(work->storage, bool, count);
    work->marks = ARENA_NEW(&work->scratch, uint32_t, count + work->builder->states.count);
    if (!defaults || !is_boolean || !work->marks)
        return false;
    for (size_t id = 0; id < count; id++) {
        defaults[id] = work->builder->params.items[id].def.value;
        is_boolean[id] = work->builder->params.items[id].def.is_boolean;
    }
    work->machine->param_defaults = defaults;
    work->machine->param_is_boolean = is_boolean;
    return assemble_triggers(work);
}
