/* Starting and stopping layers, and what an agent's machines know of each other. The functions
 * that recurse go no deeper than LODE_MAX_LAYER_DEPTH. */
#include "layers.h"

#include "changes.h"
#include "clock.h"
#include "handlers.h"
#include "moves.h"
#include "observers.h"
#include "params.h"
#include "population.h"
#include "requests.h"
#include "runs.h"
#include "schedule.h"
#include "timeline.h"

/* A record's lists of layers are numbered: 0 is its machine's, and depth + 1 an active state's. */
static const layer_list *list_at(const agent *a, unsigned number)
{
    return number == 0 ? &machine_of(a)->own_layers : &level_of(a, leaf_of(a), number - 1)->layers;
}

static agent *listed_layer(const agent *a, const layer_list *list, uint32_t index)
{
    return layer_at(outer_of(a), layer_below(layer_index(a), list->items[index]));
}

bool runs_own_layers(const agent *a, const state *leaf)
{
    return a->flags & IS_LAYER || !level_of(a, leaf, 0)->final;
}

static void set_next_running(agent *a, agent *layer)
{
    if (a->flags & IS_LAYER)
        a->next_layer = layer;
    else
        layer_slots_of(a)[FIRST_RUNNING] = layer ? layer->slot : NO_SLOT;
}

/* Links them behind `a`, and gives the last, or `a` if there is none. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static agent *list_layers_below(agent *a)
{
    agent *last = a;
    const state *leaf = leaf_of(a);
    for (unsigned number = 0; machine_of(a)->layer_count > 0 && number <= leaf->depth + 1U;
         number++) {
        const layer_list *list = list_at(a, number);
        for (uint32_t i = 0; i < list->count; i++) {
            agent *layer = listed_layer(a, list, i);
            if (layer->flags & STOPPED)
                continue;
            layer->place.listed_by =
                number == 0 ? (uint16_t)NO_STATE : (uint16_t)leaf->path[number - 1];
            set_next_running(last, layer);
            last = list_layers_below(layer);
        }
    }
    return last;
}

void list_running_layers(agent *outer)
{
    if (machine_of(outer)->layer_count > 0)
        set_next_running(list_layers_below(outer), NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void start_layer(lode_world *world, agent *layer, lode_data data)
{
    ASSERT(layer->flags & STOPPED && !layer->requests && !layer->changes);
    const lode_machine *machine = machine_of(layer);
    reset_extras(layer);
    copy_params_to_layer(layer);
    forget_lost(world, layer);
    end_stay(world, layer);
    layer->flags &= (uint16_t) ~(STOPPED | GONE | ANSWERED);
    layer->previous = NO_STATE;
    layer->subset = 0;
    layer->returns = 0;
    replace_data(world, &layer->data, data);
    begin_state(layer, resolve_leaf(layer, &machine->states[machine->start]), 0,
                clock_of(world, layer));
    note_cause(world, layer, LODE_BY_SPAWN, LODE_NONE, 0);
    if (world->turn.a == layer->outer) /* the notes belong to the agent whose turn it is */
        notes_of(layer)->started_in = world->turn.number;
    list_running_layers(layer->outer);
    mark_dependents_dirty(world, layer);

    lode_event event = event_of(LODE_EVENT_LAYER_STARTED);
    event.to = layer->state;
    event.cause = LODE_BY_SPAWN;
    emit_event(world, layer, &event);
    run_enters(world, layer, 0);
    start_layers(world, layer, 0, true);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
NEVER_INLINE void start_layers(lode_world *world, agent *a, unsigned kept, bool own_too)
{
    bool may_unwind = forbid_unwinding(world);
    for (unsigned number = 0; number <= leaf_of(a)->depth + 1U; number++) {
        const layer_list *list = list_at(a, number);
        for (uint32_t i = 0; (number == 0 ? own_too : number > kept) && i < list->count; i++)
            if (listed_layer(a, list, i)->flags & STOPPED)
                start_layer(world, listed_layer(a, list, i), a->data);
    }
    world->outermost.call.may_unwind = may_unwind;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void stop_layer(lode_world *world, agent *layer)
{
    ASSERT(!(layer->flags & STOPPED));
    stop_layers(world, layer, 0, true);
    close_run(world, layer);
    if (!(layer->outer->flags & NO_EXIT))
        run_exits(world, layer, 0, LODE_NONE);
    layer->flags |= GONE;
    drop_exits_to_queue(world, layer);
    while (layer->requests)
        end_request(world, layer, &layer->requests, LODE_CANCELLED);
    while (layer->changes)
        withdraw_change(world, layer, layer->changes->source);
    end_stay(world, layer);
    replace_data(world, &layer->data, 0);
    layer->flags = (uint16_t)((layer->flags | STOPPED) & ~RUN_FLAGS);
    layer->next_layer = NULL;
    list_running_layers(layer->outer);
    mark_dependents_dirty(world, layer);

    lode_event event = event_of(LODE_EVENT_LAYER_STOPPED);
    event.from = layer->state;
    emit_event(world, layer, &event);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
NEVER_INLINE void stop_layers(lode_world *world, agent *a, unsigned kept, bool own_too)
{
    bool may_unwind = forbid_unwinding(world);
    for (unsigned number = leaf_of(a)->depth + 2U; number-- > 0;) {
        const layer_list *list = list_at(a, number);
        for (uint32_t i = list->count; (number == 0 ? own_too : number > kept) && i-- > 0;)
            if (!(listed_layer(a, list, i)->flags & STOPPED))
                stop_layer(world, listed_layer(a, list, i));
    }
    world->outermost.call.may_unwind = may_unwind;
}

/* ---- What the machines know of each other ---- */

void mark_dependents_dirty(lode_world *world, agent *a)
{
    agent *outer = outer_of(a);
    mark_dirty(world, a);
    if (!outer->population->has_dependents)
        return;
    for (agent *other = outer; other; other = next_running(other))
        if (machine_of(other)->asks || leaf_of(other)->layers.count > 0)
            other->flags |= NEEDS_DECISION;
}

void flag_all_dirty(agent *outer)
{
    for (agent *a = outer; a; a = next_running(a))
        a->flags |= NEEDS_DECISION;
}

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

/* NOLINTNEXTLINE(misc-no-recursion) */
NEVER_INLINE flicks finished_at(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    flicks end = finish_time(a, leaf);
    if (!(a->flags & EXTENDED))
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
