/* Reading an agent, and setting what bears on its next decision. */
#include "clock.h"
#include "errors.h"
#include "layers.h"
#include "records.h"
#include "requests.h"
#include "schedule.h"
#include "timeline.h"

/* NULL for a stale handle, and for a layer that is not running. */
static inline agent *running_agent_of(lode_agent handle)
{
    agent *a = agent_of(handle);
    return a && !(a->flags & STOPPED) ? a : NULL;
}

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
    const agent *a = running_agent_of(handle);
    return a ? a->state : LODE_NONE;
}

lode_id lode_agent_previous(lode_agent handle)
{
    const agent *a = running_agent_of(handle);
    return a && a->previous != NO_STATE ? a->previous : LODE_NONE;
}

lode_id lode_agent_subset(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? a->subset : LODE_NONE;
}

bool lode_agent_is(lode_agent handle, lode_id id)
{
    const agent *a = running_agent_of(handle);
    return a && is_id(id, machine_of(a)->state_count) &&
           encloses(&a->population->states[id], leaf_of(a));
}

bool lode_agent_has(lode_agent handle, lode_id tag)
{
    const agent *a = running_agent_of(handle);
    return a && is_id(tag, machine_of(a)->tag_count) && has_tag_now(handle.world, a, tag);
}

size_t lode_agent_tags(lode_agent handle, lode_id *tags, size_t capacity)
{
    const agent *a = running_agent_of(handle);
    if (!a)
        return 0;
    const state *leaf = leaf_of(a);
    bool has_windows = (leaf->path_has & PATH_HAS_WINDOWS) != 0;
    lode_id named = machine_of(a)->tag_count;
    size_t count = 0;
    for (lode_id i = 0; i < (has_windows ? named : (lode_id)leaf->tag_count); i++) {
        lode_id tag = has_windows ? i : leaf->tags[i];
        if (tag >= named || !has_tag_now(handle.world, a, tag))
            continue;
        if (count < capacity)
            tags[count] = tag;
        count++;
    }
    return count;
}

lode_data lode_agent_meta(lode_agent handle)
{
    const agent *a = running_agent_of(handle);
    return a ? leaf_of(a)->nearest_meta : 0;
}

double lode_agent_time(lode_agent handle)
{
    const agent *a = running_agent_of(handle);
    return a ? seconds_from(clock_of(handle.world, a) - a->entered) : 0;
}

double lode_agent_progress(lode_agent handle)
{
    const agent *a = running_agent_of(handle);
    if (!a)
        return 0;
    const state *leaf = leaf_of(a);
    flicks clock = clock_of(handle.world, a);
    if (clock >= finished_at(handle.world, a))
        return 1;
    /* A state that waits for `finish` or `run` is measured by its `seconds`, if it has any. */
    flicks length = a->busy_until == LODE_NEVER ? leaf->seconds : timed_end(a, leaf) - a->entered;
    return length > 0 ? (double)earlier(clock - a->entered, length) / (double)length : 0;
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
    if (seconds != LODE_FOREVER && !is_valid_seconds(seconds))
        return refuse_seconds(handle.world, "the time to be busy", seconds);
    a->busy_until =
        seconds == LODE_FOREVER ? LODE_NEVER : clock_of(handle.world, a) + flicks_from(seconds);
    mark_dependents_dirty(handle.world, a);
    return LODE_OK;
}

static void end_busyness(lode_world *world, agent *a)
{
    a->busy_until = earlier(a->busy_until, clock_of(world, a));
    mark_dependents_dirty(world, a);
}

lode_status lode_agent_finish(lode_agent handle, lode_id id)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (id != LODE_NONE && !is_id(id, machine_of(a)->state_count))
        return refuse_id(handle.world, a, LODE_STATES, id);
    if (id == LODE_NONE || id == a->state)
        end_busyness(handle.world, a);
    return LODE_OK;
}

/* ---- What lasts for one stay in a leaf ---- */

lode_status lode_agent_token(lode_agent handle, uint32_t *token)
{
    *token = 0;
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    agent_details *details = need_details(handle.world, a);
    if (!details || !need_details(handle.world, outer_of(a)))
        return refuse_memory(handle.world);
    while (details->token == 0)
        details->token = ++outer_of(a)->details->tokens;
    *token = details->token;
    return LODE_OK;
}

lode_status lode_agent_finish_token(lode_agent handle, uint32_t token)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (token != 0 && a->flags & HAS_DETAILS && a->details->token == token)
        end_busyness(handle.world, a);
    return LODE_OK;
}

lode_data lode_agent_memory(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && a->flags & HAS_DETAILS ? a->details->memory : 0;
}

lode_status lode_agent_set_memory(lode_agent handle, lode_data memory)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (!need_details(handle.world, a))
        return refuse_memory(handle.world);
    replace_data(handle.world, &a->details->memory, memory);
    return LODE_OK;
}
