/* Reading an agent, and setting what bears on its next decision. */
#include "runtime.h"

#include <math.h>

const lode_machine *lode_agent_machine(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? machine_of(a) : NULL;
}

void *lode_agent_owner(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? a->owner : NULL;
}

uint32_t lode_agent_number(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? a->number : 0;
}

lode_id lode_agent_state(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? a->state : LODE_NONE;
}

lode_id lode_agent_previous(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && a->previous != NO_STATE ? a->previous : LODE_NONE;
}

lode_id lode_agent_subset(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? a->subset : LODE_NONE;
}

bool lode_agent_is(lode_agent handle, lode_id id)
{
    const agent *a = agent_of(handle);
    return a && is_id(id, machine_of(a)->state_count) &&
           encloses(&a->population->states[id], leaf_of(a));
}

bool lode_agent_has(lode_agent handle, lode_id tag)
{
    const agent *a = agent_of(handle);
    return a && is_id(tag, machine_of(a)->tag_count) && has_tag(machine_of(a), leaf_of(a), tag);
}

bool lode_agent_paused(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && a->flags & PAUSED;
}

double lode_agent_time(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? seconds_from(clock_of(handle.world, a) - a->entered) : 0;
}

double lode_agent_progress(lode_agent handle)
{
    const agent *a = agent_of(handle);
    if (!a)
        return 0;
    const state *leaf = leaf_of(a);
    flicks clock = clock_of(handle.world, a);
    if (clock >= finish_time(a, leaf))
        return 1;
    /* A state that waits for `finish` or `run` is measured by its `seconds`, if it has any. */
    flicks length = a->busy_until == LODE_NEVER ? leaf->seconds : timed_end(a, leaf) - a->entered;
    return length > 0 ? (double)earlier(clock - a->entered, length) / (double)length : 0;
}

double lode_agent_get(lode_agent handle, lode_id param)
{
    const agent *a = agent_of(handle);
    return a && is_id(param, machine_of(a)->param_count) ? params_of(a)[param] : 0;
}

lode_data lode_agent_data(lode_agent handle, lode_id request_id)
{
    const agent *a = agent_of(handle);
    if (!a || request_id == LODE_NONE)
        return a ? a->data : 0;
    const pending_request *r = find_request(a, request_id);
    return r ? r->data : 0;
}

size_t lode_agent_requests(lode_agent handle, lode_active_request *requests, size_t capacity)
{
    const agent *a = agent_of(handle);
    size_t count = 0;
    for (const pending_request *r = a ? a->requests : NULL; r; r = r->next, count++) {
        lode_active_request active = {r->id, (lode_kind)r->kind, r->priority,
                                      serves(machine_of(a), leaf_of(a), r->id), r->data};
        if (count < capacity)
            requests[count] = active;
    }
    return count;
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
    return refuse(handle.world, LODE_INVALID, "%s #%lu: parameter \"%s\" must be %s", machine->name,
                  (unsigned long)a->number, name_of(machine, LODE_PARAMS, param), kinds);
}

ALWAYS_INLINE lode_status set_param(lode_agent handle, lode_id param, bool is_boolean, double value)
{
    agent *a = agent_of(handle);
    if (!a || !is_id(param, machine_of(a)->param_count) ||
        machine_of(a)->param_is_boolean[param] != is_boolean || isnan(value))
        return refuse_param(handle, param, is_boolean);
    double *kept = &params_of(a)[param];
    if (*kept != value && leaf_of(a)->param_bits & bit_of((size_t)param))
        mark_dirty(handle.world, a);
    *kept = value;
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

lode_status lode_agent_set_subset(lode_agent handle, lode_id id)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (!is_id(id, machine_of(a)->subset_count))
        return refuse_id(handle.world, a, LODE_SUBSETS, id);
    if (a->subset != id)
        mark_dirty(handle.world, a);
    a->subset = (uint16_t)id;
    return LODE_OK;
}

lode_status lode_agent_busy(lode_agent handle, double seconds)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (seconds == LODE_FOREVER)
        a->busy_until = LODE_NEVER;
    else if (is_valid_seconds(seconds))
        a->busy_until = clock_of(handle.world, a) + flicks_from(seconds);
    else
        return refuse_seconds(handle.world, "the time to be busy", seconds);
    mark_dirty(handle.world, a);
    return LODE_OK;
}

lode_status lode_agent_finish(lode_agent handle, lode_id id)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (id != LODE_NONE && !is_id(id, machine_of(a)->state_count))
        return refuse_id(handle.world, a, LODE_STATES, id);
    if (id == LODE_NONE || id == a->state) {
        a->busy_until = earlier(a->busy_until, clock_of(handle.world, a));
        mark_dirty(handle.world, a);
    }
    return LODE_OK;
}
