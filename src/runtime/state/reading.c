/* Reading an agent and its layers, and setting what bears on its next decision. */
#include "state.h"

/* ---- What an agent's machines know of each other ---- */

NEVER_INLINE bool dotted_holds(const lode_world *world, const agent *a, lode_id dotted)
{
    const agent *outer = outer_of(a);
    dotted_targets targets = targets_of_dotted(machine_of(outer), layer_index(a), dotted);
    for (uint32_t i = 0; i < targets.count; i++) {
        const agent *asked = layer_at(outer, targets.items[i].layer);
        lode_id id = targets.items[i].id;
        if (asked->flags & STOPPED)
            continue;
        return machine_of(a)->dotted[dotted].space == LODE_TAGS
                   ? has_tag_now(world, asked, id)
                   : encloses(&asked->population->states[id], leaf_of(asked));
    }
    return false;
}

/* The table of layers has each followed by all those below it. */
static bool has_due_cue_in_tree(const agent *layer, flicks clock)
{
    lode_id first = layer->place.index;
    for (lode_id index = first; index <= first + machine_of(layer)->layer_count; index++) {
        const agent *below = layer_at(layer->outer, index);
        if (!(below->flags & STOPPED) && has_due_cue(below, clock))
            return true;
    }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): It goes no deeper than LODE_MAX_LAYER_DEPTH. */
NEVER_INLINE flicks finished_at(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    flicks end = finish_time(a, leaf);
    if (!(leaf->path_has & (PATH_HAS_CUES | PATH_HAS_LAYERS)))
        return end;
    flicks clock = clock_of(world, a);
    if (has_due_cue(a, clock))
        return LODE_NEVER;
    for (uint32_t i = 0; i < leaf->layers.count; i++) {
        const agent *layer = listed_layer(a, &leaf->layers, i);
        bool must_end = machine_of(layer)->has_top_final;
        if (layer->flags & STOPPED) {
            end = must_end ? LODE_NEVER : end;
        } else if (has_due_cue_in_tree(layer, clock) ||
                   (must_end && !level_of(layer, leaf_of(layer), 0)->final)) {
            return LODE_NEVER;
        } else if (must_end) {
            end = later(end, finished_at(world, layer));
        }
    }
    return end;
}

/* ---- The host's calls ---- */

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

/* A state that waits for `finish` or `run` is measured by its `seconds`, if it has any. */
double progress_of(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    flicks clock = clock_of(world, a);
    if (clock >= finished_at(world, a))
        return 1;
    leaf_times times = {clock - a->entered, leaf->seconds, clock - a->entered,
                        a->busy_until == LODE_NEVER ? 0 : a->busy_until - a->entered};
    if (uses_playback(a)) {
        times.position = position_in_playback(a, leaf, clock);
        times.length = length_of_leaf(a);
        times.busy = leaf->loop ? 0 : times.busy;
    }
    return progress_from(times, 0);
}

double lode_agent_progress(lode_agent handle)
{
    const agent *a = running_agent_of(handle);
    return a ? progress_of(handle.world, a) : 0;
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
    if (seconds > 0 && !need_alarms(handle.world))
        return refuse_memory(handle.world);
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

/* ---- What lasts for one visit to a leaf ---- */

lode_status lode_agent_token(lode_agent handle, uint32_t *token)
{
    *token = 0;
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    agent_rare_data *rare_data = need_rare_data(handle.world, a);
    if (!rare_data || !need_rare_data(handle.world, outer_of(a)))
        return refuse_memory(handle.world);
    while (rare_data->token == 0)
        rare_data->token = ++outer_of(a)->rare_data->tokens;
    *token = rare_data->token;
    return LODE_OK;
}

lode_status lode_agent_finish_token(lode_agent handle, uint32_t token)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (token != 0 && a->flags & HAS_RARE_DATA && a->rare_data->token == token)
        end_busyness(handle.world, a);
    return LODE_OK;
}

lode_data lode_agent_memory(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && a->flags & HAS_RARE_DATA ? a->rare_data->memory : 0;
}

lode_status lode_agent_set_memory(lode_agent handle, lode_data memory)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    if (!need_rare_data(handle.world, a))
        return refuse_memory(handle.world);
    replace_data(handle.world, &a->rare_data->memory, memory);
    return LODE_OK;
}

/* ---- Finding layers, and the names in them ---- */

static lode_agent no_agent(void)
{
    lode_agent none = ZEROED;
    return none;
}

lode_agent lode_agent_layer_at(lode_agent handle, lode_id index)
{
    const agent *a = agent_of(handle);
    if (!a || !is_id(index, machine_of(outer_of(a))->layer_count))
        return no_agent();
    return handle_of(handle.world, layer_at(outer_of(a), index));
}

lode_agent lode_agent_layer(lode_agent handle, const char *name)
{
    const agent *a = agent_of(handle);
    if (!a)
        return no_agent();
    const agent *outer = outer_of(a);
    lode_id first = lode_machine_find_layer(machine_of(outer), name, LODE_NONE);
    lode_id running = first;
    while (running != LODE_NONE && layer_at(outer, running)->flags & STOPPED)
        running = machine_of(outer)->layers[running].next_namesake;
    return lode_agent_layer_at(handle, running != LODE_NONE ? running : first);
}

size_t lode_agent_layers(lode_agent handle, lode_agent *layers, size_t capacity)
{
    const agent *a = agent_of(handle);
    size_t count = 0;
    for (a = a ? first_layer(outer_of(a)) : NULL; a; a = a->next_layer, count++)
        if (count < capacity)
            layers[count] = handle_of(handle.world, a);
    return count;
}

lode_agent lode_agent_outer(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? handle_of(handle.world, outer_of(a)) : no_agent();
}

const char *lode_agent_layer_name(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && a->flags & IS_LAYER ? machine_of(a->outer)->layers[a->place.index].name : NULL;
}

lode_id lode_agent_layer_index(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a ? layer_index(a) : LODE_NONE;
}

bool lode_agent_running(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && !(a->flags & STOPPED);
}

/* Of the layers that share a name and have the thing, one that runs comes first. */
lode_id lode_agent_find(lode_agent handle, lode_space space, const char *name, lode_agent *holder)
{
    const agent *a = agent_of(handle);
    *holder = handle;
    lode_id found = a ? lode_machine_find(machine_of(a), space, name) : LODE_NONE;
    if (!a || found != LODE_NONE)
        return found;
    const agent *outer = outer_of(a);
    lode_target target;
    for (size_t i = 0;
         lode_machine_resolve(machine_of(outer), layer_index(a), space, name, i, &target); i++) {
        const agent *reached = layer_at(outer, target.layer);
        if (i == 0 || !(reached->flags & STOPPED)) {
            *holder = handle_of(handle.world, reached);
            found = target.id;
        }
    }
    return found;
}
