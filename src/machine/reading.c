/* The public view of a machine. */
#include "machine.h"

lode_id lode_machine_count(const lode_machine *machine, lode_space space)
{
    const lode_id counts[] = {machine->state_count, machine->tag_count,    machine->request_count,
                              machine->param_count, machine->subset_count, machine->rule_count};
    return (size_t)space < COUNT_OF(counts) ? counts[space] : 0;
}

static bool space_has_names(lode_space space)
{
    return (size_t)space < LODE_RULES;
}

static bool machine_has_id(const lode_machine *machine, lode_space space, lode_id id)
{
    return id >= 0 && id < lode_machine_count(machine, space);
}

lode_id lode_machine_find(const lode_machine *machine, lode_space space, const char *name)
{
    return space_has_names(space) ? names_find(&machine->names[space], name) : LODE_NONE;
}

const char *lode_machine_name(const lode_machine *machine, lode_space space, lode_id id)
{
    if (!space_has_names(space) || (size_t)id >= machine->names[space].names.count)
        return NULL;
    return name_of(machine, space, id);
}

const char *lode_machine_suggest(const lode_machine *machine, lode_space space, const char *name)
{
    if (!space_has_names(space))
        return NULL;
    return names_nearest(&machine->names[space], (size_t)lode_machine_count(machine, space), name);
}

lode_machine_info lode_machine_about(const lode_machine *machine)
{
    lode_machine_info info = {machine->name, machine->start, machine->edge_count, machine->user,
                              machine->place};
    return info;
}

bool lode_machine_state(const lode_machine *machine, lode_id id, lode_state_info *info)
{
    if (!machine_has_id(machine, LODE_STATES, id))
        return false;
    const state *s = &machine->states[id];
    info->parent = s->parent;
    info->start = s->start;
    info->transit = s->transit;
    info->history = s->history_slot != LODE_NONE;
    info->seconds = seconds_from(s->seconds);
    info->when = s->when.test ? s->when.test->source : NULL;
    info->when_is_fn = s->when.function != LODE_NONE;
    info->tags = s->tags;
    info->tag_count = s->tag_count;
    while (info->tag_count > 0 && s->tags[info->tag_count - 1] >= machine->tag_count)
        info->tag_count--; /* the hidden ones come last */
    info->conditions = s->conditions;
    info->condition_count = s->condition_count;
    info->split = s->split;
    info->split_count = s->split_count;
    info->edge_count = s->edge_count;
    info->place = s->place;
    return true;
}

bool lode_machine_edge(const lode_machine *machine, lode_id id, size_t index, lode_edge_info *info)
{
    if (!machine_has_id(machine, LODE_STATES, id) || index >= machine->states[id].edge_count)
        return false;
    const edge *found = &machine->states[id].edges[index];
    info->to = found->to;
    info->kind = (lode_edge_kind)found->kind;
    info->tag = found->tag;
    return true;
}

bool lode_machine_request(const lode_machine *machine, lode_id id, lode_request_info *info)
{
    if (!lode_machine_name(machine, LODE_REQUESTS, id))
        return false;
    const request *found = &machine->requests[id];
    info->kind = found->kind;
    info->priority = found->priority;
    info->interrupt = found->interrupt;
    info->resume = found->resume;
    info->timeout = seconds_from(found->timeout);
    info->duration = found->kind == LODE_JOB ? found->duration : 0;
    info->exit = found->exit;
    info->twins = found->twins;
    info->twin_count = found->twin_count;
    info->place = found->place;
    return true;
}

bool lode_machine_rule(const lode_machine *machine, lode_id id, lode_rule_info *info)
{
    if (!machine_has_id(machine, LODE_RULES, id))
        return false;
    const rule *found = &machine->rules[id];
    info->state = found->state;
    info->to = found->to;
    info->number = found->number;
    info->when = found->when.test ? found->when.test->source : NULL;
    info->when_is_fn = found->when.function != LODE_NONE;
    info->finished = found->finished;
    info->restart = found->restart;
    info->priority = found->priority;
    info->after = seconds_from(found->after);
    info->steady = seconds_from(found->steady);
    info->unless = found->unless;
    info->unless_count = found->unless_count;
    info->place = found->place;
    return true;
}

bool lode_machine_on(const lode_machine *machine, lode_id id, size_t index, lode_on_info *info)
{
    if (id != LODE_NONE && !machine_has_id(machine, LODE_STATES, id))
        return false;
    const on_table *table = id == LODE_NONE ? &machine->on : &machine->states[id].on;
    if (index >= table->count)
        return false;
    info->message = machine->messages.names.items[table->entries[index].message];
    info->to = table->entries[index].to;
    return true;
}

bool lode_machine_param(const lode_machine *machine, lode_id id, lode_param_def *info)
{
    if (!machine_has_id(machine, LODE_PARAMS, id))
        return false;
    info->name = name_of(machine, LODE_PARAMS, id);
    info->is_boolean = machine->param_is_boolean[id];
    info->value = machine->param_defaults[id];
    return true;
}

bool lode_machine_allows(const lode_machine *machine, lode_id subset_id, lode_id state_id)
{
    return machine_has_id(machine, LODE_SUBSETS, subset_id) &&
           machine_has_id(machine, LODE_STATES, state_id) &&
           bits_has(machine->subsets[subset_id].allowed, (size_t)state_id);
}
