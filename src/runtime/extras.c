/* The block of each agent whose size depends on its machine. */
#include "population.h"

static size_t add_to_extras(population *group, size_t count, size_t item_size)
{
    size_t offset = group->extras_size;
    ASSERT(offset % (item_size < 8 ? item_size : 8) == 0);
    group->extras_size += count * item_size;
    return offset;
}

/* The most strictly aligned parts come first, so there is no padding. */
void lay_out_extras(population *group)
{
    const lode_machine *m = group->machine;
    bool has_run = false;
    for (lode_id id = 0; id < m->state_count; id++)
        has_run |= m->states[id].run.fn != NULL;
    size_t timelines = m->has_cues ? m->depth + 1U : 0;
    size_t layer_slots = m->layer_count > 0 ? (size_t)m->layer_count + 1 : 0;

    group->extras_size = (size_t)m->param_count * sizeof(double);
    group->triggers_at = add_to_extras(group, (size_t)m->trigger_count, sizeof(trigger_timer));
    group->wait_at = add_to_extras(group, has_run, sizeof(run_wait));
    group->entries_at = add_to_extras(group, m->depth, sizeof(flicks));
    group->steady_at = add_to_extras(group, (size_t)m->steady_count, sizeof(flicks));
    group->cues_at = add_to_extras(group, timelines, sizeof(uint32_t));
    group->layers_at = add_to_extras(group, layer_slots, sizeof(uint32_t));
    group->history_at = add_to_extras(group, (size_t)m->history_count, sizeof(uint16_t));
    group->answers_at = add_to_extras(group, (size_t)m->function_count, sizeof(uint8_t));
    group->set_params_at = add_to_extras(group, (size_t)m->param_count, sizeof(bool));
    group->cue_marks_at = add_to_extras(group, timelines * cue_mark_bytes(m), sizeof(uint8_t));
}

void reset_extras(agent *a)
{
    const lode_machine *m = machine_of(a);
    if (!a->extras)
        return;
    memset(a->extras, 0, a->population->extras_size);
    for (lode_id id = 0; id < m->param_count; id++)
        params_of(a)[id] = m->param_defaults[id];
    for (lode_id slot = 0; slot < m->history_count; slot++)
        history_of(a)[slot] = NO_STATE;
    for (lode_id slot = 0; slot < m->steady_count; slot++)
        steady_of(a)[slot] = LODE_NEVER;
    for (lode_id index = FIRST_RUNNING; m->layer_count > 0 && index < m->layer_count; index++)
        layer_slots_of(a)[index] = NO_SLOT;
}
