/* The parts of an agent that only some machines need. */
#include "population.h"

static bool has_own_runs(const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->state_count; id++)
        if (machine->states[id].run.fn)
            return true;
    return false;
}

void lay_out_extras(population *group)
{
    const lode_machine *machine = group->machine;
    group->entries_at = (size_t)machine->param_count * sizeof(double);
    group->steady_at = group->entries_at + machine->depth * sizeof(flicks);
    group->wait_at = group->steady_at + (size_t)machine->steady_count * sizeof(flicks);
    group->triggers_at = group->wait_at + (has_own_runs(machine) ? sizeof(run_wait) : 0);
    group->cues_at = group->triggers_at + (size_t)machine->trigger_count * sizeof(trigger_timer);
    group->history_at =
        group->cues_at + (machine->has_cues ? (machine->depth + 1U) * sizeof(uint32_t) : 0);
    group->answers_at = group->history_at + (size_t)machine->history_count * sizeof(uint16_t);
    group->extras_size = group->answers_at + (size_t)machine->function_count;
}

void reset_extras(agent *a)
{
    const lode_machine *machine = machine_of(a);
    if (!a->extras)
        return;
    memset(a->extras, 0, a->population->extras_size);
    for (lode_id id = 0; id < machine->param_count; id++)
        params_of(a)[id] = machine->param_defaults[id];
    for (lode_id slot = 0; slot < machine->steady_count; slot++)
        steady_of(a)[slot] = LODE_NEVER;
    for (lode_id slot = 0; slot < machine->history_count; slot++)
        history_of(a)[slot] = NO_STATE;
}
