/* Making the move that the arbiter chose, and starting and stopping layers. The functions that
 * recurse go no deeper than LODE_MAX_LAYER_DEPTH. */
#include "act.h"

enum { RETURNS_TO_OSCILLATE = 6, QUICK_RETURN = LODE_FLICKS_PER_SECOND / 4 };

/* ---- Beginning and ending a stay in a leaf ---- */

void remember_leaf(agent *a, const state *parent, const state *leaf)
{
    if (parent->history_slot != LODE_NONE && is_leaf(leaf) && encloses(parent, leaf))
        history_of(a)[parent->history_slot] = (uint16_t)leaf->id;
}

static NEVER_INLINE void begin_timers(agent *a, const state *leaf, unsigned kept, flicks clock)
{
    for (unsigned depth = 0; depth < leaf->depth; depth++) {
        remember_leaf(a, level_of(a, leaf, depth), leaf);
        if (depth >= kept)
            entries_of(a)[depth] = clock;
    }
    for (uint32_t i = 0; leaf->has_steady && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot != LODE_NONE && r->state != LODE_NONE &&
            a->population->states[r->state].depth >= kept)
            steady_of(a)[r->steady_slot] = LODE_NEVER;
    }
}

static inline void begin_timing(agent *a, flicks clock)
{
    frame_timing *timing = timing_of(a);
    timing->moved_at = clock;
    timing->catches_up_to = NO_STATE;
    timing->waits = NOT_WAITING;
    timing->has_updated = timing->has_waited = false;
}

IN_PLAIN_TURN void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock)
{
    bool has_candidates = a->requests || leaf->rule_count > 0 || leaf->transit != LODE_NONE;
    a->state = (uint16_t)leaf->id;
    a->flags = (uint16_t)((a->flags & ~RUN_FLAGS) | (has_candidates ? NEEDS_DECISION : 0));
    a->entered = clock;
    a->busy_until = 0;
    if (UNLIKELY(leaf->depth > 0 || leaf->has_steady))
        begin_timers(a, leaf, kept, clock);
    if (a->population->has_timing)
        begin_timing(a, clock);
}

IN_PLAIN_TURN void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id,
                              int32_t priority)
{
    a->moved_tick = (uint32_t)world->ticks;
    a->moved_priority = priority;
    a->moved_cause = (unsigned)cause & 7U;
    a->moved_name = id;
}

void end_stay(lode_world *world, agent *a)
{
    if (!(a->flags & HAS_DETAILS))
        return;
    a->details->token = 0;
    a->details->stay++;
    replace_data(world, &a->details->memory, 0);
    if (a->details->has_scoped)
        drop_scoped_messages(world, a);
}

void run_enters(lode_world *world, agent *a)
{
    for (unsigned depth = 0; depth <= leaf_of(a)->depth; depth++)
        call_enter(world, a, level_of(a, leaf_of(a), depth));
}

void run_exits(lode_world *world, agent *a)
{
    if (world->skips_exits == outer_of(a))
        return;
    for (unsigned depth = leaf_of(a)->depth + 1U; depth-- > 0;)
        call_exit(world, a, level_of(a, leaf_of(a), depth), LODE_NONE);
}

/* ---- Layers ---- */

/* A record's lists of layers are numbered: 0 is its machine's, and depth + 1 an active state's. */
static const layer_list *list_at(const agent *a, unsigned number)
{
    return number == 0 ? &machine_of(a)->own_layers : &level_of(a, leaf_of(a), number - 1)->layers;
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

/* A layer that starts again in the same tick does not get that tick's `update` twice. */
static void reset_layer(agent *layer)
{
    const frame_timing *timing = timing_of(layer);
    uint32_t updated_in = timing ? timing->updated_in : 0;
    reset_extras(layer);
    if (timing)
        timing_of(layer)->updated_in = updated_in;
    copy_params_to_layer(layer);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void start_layer(lode_world *world, agent *layer, lode_data data)
{
    ASSERT(layer->flags & STOPPED && !layer->requests && !layer->changes);
    const lode_machine *machine = machine_of(layer);
    reset_layer(layer);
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
    if (world->turn.a == layer->outer) { /* The notes belong to the agent whose turn it is. */
        notes_of(layer)->started_at = ++world->turn.stamp;
        notes_of(layer)->offered_at = 0;
    }
    list_running_layers(layer->outer);
    mark_dependents_dirty(world, layer);

    lode_event event = event_of(LODE_EVENT_LAYER_STARTED);
    event.to = layer->state;
    event.cause = LODE_BY_SPAWN;
    emit_event(world, layer, &event);
    run_enters(world, layer);
    start_layers(world, layer, 0, true);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
NEVER_INLINE void start_layers(lode_world *world, agent *a, unsigned kept, bool own_too)
{
    for (unsigned number = 0; number <= leaf_of(a)->depth + 1U; number++) {
        const layer_list *list = list_at(a, number);
        for (uint32_t i = 0; (number == 0 ? own_too : number > kept) && i < list->count; i++)
            if (listed_layer(a, list, i)->flags & STOPPED)
                start_layer(world, listed_layer(a, list, i), a->data);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void stop_layer(lode_world *world, agent *layer)
{
    ASSERT(!(layer->flags & STOPPED));
    stop_layers(world, layer, 0, true);
    close_run(world, layer);
    run_exits(world, layer);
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
    for (unsigned number = leaf_of(a)->depth + 2U; number-- > 0;) {
        const layer_list *list = list_at(a, number);
        for (uint32_t i = list->count; (number == 0 ? own_too : number > kept) && i-- > 0;)
            if (!(listed_layer(a, list, i)->flags & STOPPED))
                stop_layer(world, listed_layer(a, list, i));
    }
}

/* Whether layers can start as the record enters its leaf, or stop as it leaves. */
static inline bool may_change_layers(const agent *a)
{
    return a->population->has_layers &&
           (leaf_of(a)->path_has & PATH_HAS_LAYERS || machine_of(a)->has_top_final);
}

/* ---- A move ---- */

/* Counts quick returns in a row. True for the one that makes them an oscillation. */
static NEVER_INLINE bool begins_to_oscillate(const lode_world *world, agent *a, const state *to)
{
    bool is_quick = clock_of(world, a) - a->entered <= QUICK_RETURN ||
                    (uint32_t)world->ticks - a->moved_tick == 1;
    if (!is_quick || to->id != a->previous || to->id == a->state) {
        a->returns = 0;
        return false;
    }
    return a->returns < RETURNS_TO_OSCILLATE && ++a->returns == RETURNS_TO_OSCILLATE;
}

/* The commonest move needs none of this. */
static NEVER_INLINE void prepare_to_exit(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    world->oscillates = world->observed && begins_to_oscillate(world, a, move->leaf);
    if (a->requests)
        end_displaced_requests(world, a, move->leaf,
                               move->cause == LODE_BY_REQUEST ? move->id : LODE_NONE);
    if (a->population->has_timing)
        note_departure(world, a);
    if (outer_of(a)->population->has_triggers)
        use_triggers(world, a);
    if (may_change_layers(a))
        stop_layers(world, a, world->kept, !runs_own_layers(a, move->leaf));
    if (a->flags & RUN_WAITING)
        close_run(world, a);
}

IN_PLAIN_TURN void begin_move(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    ASSERT(is_leaf(move->leaf) && encloses(move->target, move->leaf) && !(a->flags & STOPPED));
    world->departing = a;
    world->kept = kept_levels(leaf_of(a), move->target);
    world->oscillates = false;
    world->caught_up = 0;
    if (world->observed || a->flags & IS_LAYER || !a->population->is_simple)
        prepare_to_exit(world, a);
}

/* A twin takes over the time in the state and the busyness. */
static NEVER_INLINE void begin_state_in_full(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    const lode_machine *machine = machine_of(a);
    flicks entered = a->entered;
    flicks busy_until = a->busy_until;
    flicks clock = clock_of(world, a);
    begin_state(a, move->leaf, world->kept, clock - world->caught_up);
    for (unsigned depth = world->kept; machine->has_cues && depth <= machine->depth; depth++)
        reset_cues(a, depth);
    if (move->is_twin) {
        a->entered = entered;
        a->busy_until = busy_until;
        skip_past_cues(a, move->leaf->depth, clock);
    }
    frame_timing *timing = timing_of(a);
    if (timing) {
        timing->moved_at = clock;
        timing->asks_functions = machine->function_count > 0;
        a->flags |= timing->asks_functions ? NEEDS_DECISION : 0;
    }
    end_stay(world, a);
    if (outer_of(a)->population->has_dependents)
        mark_dependents_dirty(world, a);
}

IN_PLAIN_TURN void switch_state(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    world->departing = NULL;
    a->previous = a->state;
    if (a->flags & (HAS_DETAILS | IS_LAYER) || !a->population->is_simple)
        begin_state_in_full(world, a);
    else
        begin_state(a, move->leaf, world->kept, clock_of(world, a));
    release_data(world, a->data);
    a->data = move->data;
    note_cause(world, a, move->cause, move->id, move->priority);
}

static NEVER_INLINE void run_moved(lode_world *world, agent *a)
{
    frame f;
    prepare_frame(&f, world, a, LODE_MOVED, LODE_NONE);
    f.call.from = a->previous;
    f.call.to = a->state;
    invoke(world, &f, &machine_of(a)->moved);
}

static NEVER_INLINE void emit_move(lode_world *world, agent *a)
{
    lode_event event = event_of(LODE_EVENT_MOVED);
    event.from = a->previous;
    event.to = a->state;
    event.cause = (lode_cause)a->moved_cause;
    event.name = a->moved_name;
    event.priority = a->moved_priority;
    emit_event(world, a, &event);
    event.kind = LODE_EVENT_OSCILLATED;
    if (world->oscillates)
        emit_event(world, a, &event);
}

IN_PLAIN_TURN void complete_move(lode_world *world, agent *a)
{
    if (UNLIKELY(may_change_layers(a)))
        start_layers(world, a, world->kept, runs_own_layers(a, leaf_of(a)));
    if (UNLIKELY(world->caught_up) && a->busy_until > clock_of(world, a) &&
        a->busy_until != LODE_NEVER)
        a->busy_until -= world->caught_up; /* A `busy` in `enter` catches up too. */
    if (machine_of(a)->moved.fn)
        run_moved(world, a);
    if (UNLIKELY(world->observed))
        emit_move(world, a);
    if (a->requests)
        end_reached_requests(world, a);
}
