/* Making the move that the arbiter chose, and starting and stopping layers. The functions that
 * recurse go no deeper than LODE_MAX_LAYER_DEPTH. */
#include "act.h"

enum { RETURNS_TO_OSCILLATE = 6, QUICK_RETURN = LODE_FLICKS_PER_SECOND / 4 };

/* ---- Beginning and ending a visit to a leaf ---- */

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

INLINED_IN_TURN void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock)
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

INLINED_IN_TURN void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id,
                                int32_t priority)
{
    a->moved_tick = (uint32_t)world->ticks;
    a->moved_priority = priority;
    a->moved_cause = (unsigned)cause & 7U;
    a->moved_name = id;
}

void end_visit(lode_world *world, agent *a)
{
    if (!(a->flags & HAS_RARE_DATA))
        return;
    a->rare_data->token = 0;
    a->rare_data->visit++;
    replace_data(world, &a->rare_data->memory, 0);
    if (a->rare_data->has_scoped)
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
    reset_machine_data(layer);
    if (timing)
        timing_of(layer)->updated_in = updated_in;
    copy_params_to_layer(layer);
}

/* Begins the first state of a layer whose agent uses playback. It may have been parked. */
static NEVER_INLINE void begin_layer_playback(lode_world *world, agent *layer, const state *start)
{
    const state *parked = take_parked_layer(world, layer);
    begin_state(layer, parked ? parked : start, 0, clock_of(world, layer));
    if (layer->flags & HAS_RARE_DATA)
        layer->rare_data->has_resumed = false;
    if ((parked && !resume_states(world, layer, 0)) || !make_playheads(world, layer))
        report_no_memory(world, layer);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void start_layer(lode_world *world, agent *layer, lode_data data)
{
    ASSERT(layer->flags & STOPPED && !layer->requests && !layer->changes);
    const lode_machine *machine = machine_of(layer);
    reset_layer(layer);
    forget_lost(world, layer);
    end_visit(world, layer);
    layer->flags &= (uint16_t) ~(STOPPED | EXITED | ANSWERED);
    layer->previous = NO_STATE;
    layer->subset = 0;
    layer->returns = 0;
    replace_data(world, &layer->data, data);
    const state *start = &machine->states[machine->states[machine->start].start_leaf];
    if (uses_playback(layer->outer))
        begin_layer_playback(world, layer, start);
    else
        begin_state(layer, start, 0, clock_of(world, layer));
    note_cause(world, layer, LODE_BY_SPAWN, LODE_NONE, 0);
    /* The scratch data belongs to the agent whose turn it is. */
    if (world->turn.a == layer->outer) {
        scratch_of(layer)->started_at = ++world->turn.stamp;
        scratch_of(layer)->offered_at = 0;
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
    layer->flags |= EXITED;
    drop_exits_to_queue(world, layer);
    while (layer->requests)
        end_request(world, layer, &layer->requests, LODE_CANCELLED);
    while (layer->changes)
        withdraw_change(world, layer, layer->changes->source);
    if (uses_playback(layer->outer))
        end_layer_playback(world, layer);
    end_visit(world, layer);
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

/* ---- What a move does in an agent that uses playback ---- */

/* The effects of the table that a NOTE_TABLE names, or NULL if a patch has taken it away. */
static const move_effects *effects_of_table(const agent *a, const playback_note *n)
{
    const on_table *table =
        n->state == NO_STATE ? &machine_of(a)->on : &a->population->states[n->state].on;
    const on_entry *entry = entry_in(table, own_message_id(a->population, n->id));
    return entry && n->item < entry->item_count ? entry->items[n->item].effects : NULL;
}

/* That of the state which the move names, or else of the innermost one that it enters. */
static const amount *default_fade(const lode_world *world, const agent *a)
{
    const amount *fade = world->move.target->fade;
    for (unsigned depth = world->move.leaf->depth + 1U; !fade && depth-- > world->shared_depth;)
        fade = level_of(a, world->move.leaf, depth)->fade;
    return fade;
}

/* Reads what the old state must still be active for. False if out of memory. */
static bool plan_effects(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    const rule *r = move->cause == LODE_BY_RULE ? &machine_of(a)->rules[move->id] : NULL;
    const playback_note *n =
        move->traits & CHANGE_HAS_EFFECTS ? effects_of_change(a, move->source) : NULL;
    const move_effects *declared = r                            ? r->effects
                                   : n && n->kind == NOTE_TABLE ? effects_of_table(a, n)
                                                                : NULL;
    playback_move planned = {-1, NULL, LODE_NONE, depths_to_park(world, a)};
    if (declared && declared->offset)
        planned.offset = amount_value(declared->offset, params_of(a), progress_of(world, a));
    if (declared && declared->action.fn) {
        planned.action = &declared->action;
        planned.action_of = r ? r->state : n->state == NO_STATE ? LODE_NONE : (lode_id)n->state;
    }
    unsigned given = n && n->kind == NOTE_CHANGE ? n->flags : 0;
    planned.offset = given & HAS_OFFSET ? n->offset : planned.offset;
    world->effects = planned;

    const amount *fade = declared && declared->fade ? declared->fade : default_fade(world, a);
    flicks length = given & HAS_FADE ? n->length : time_value(0, fade, params_of(a));
    drop_notes(world, a, 1U << NOTE_CHANGE | 1U << NOTE_TABLE, LODE_NONE);
    return begin_fade(world, a, fade || given & HAS_FADE, length) &&
           (!(r && r->weight) || advance_generator(world, a));
}

lode_status lode_agent_set_move_data(lode_agent handle, lode_data data)
{
    const agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    const frame *f = handle.world->running;
    if (!f || f->a != a || f->call.hook != LODE_MOVE_ACTION)
        return set_error(handle.world, LODE_INVALID, "only an action can replace its move's data");
    replace_data(handle.world, &handle.world->move.data, data);
    return LODE_OK;
}

/* After the last `exit`. It gives the old leaf's playhead. */
static NEVER_INLINE flicks leave_playback(lode_world *world, agent *a)
{
    const playback_move *effects = &world->effects;
    if (effects->action) {
        frame f;
        prepare_frame(&f, world, a, LODE_MOVE_ACTION, effects->action_of);
        f.call.data = world->move.data;
        f.call.to = world->move.leaf->id;
        invoke(world, &f, effects->action);
    }
    const state *leaf = leaf_of(a);
    flicks position = position_of(a, leaf, clock_of(world, a));
    world->has_effects = false;
    drop_scoped_kept(world, a);
    if (effects->parked_depths && !park_states(world, a, effects->parked_depths))
        report_no_memory(world, a);
    for (unsigned depth = world->shared_depth; depth <= leaf->depth; depth++)
        drop_notes(world, a, 1U << NOTE_PLAYHEAD, leaf->path[depth]);
    return position;
}

/* Before the first `enter`. False if out of memory. */
static bool enter_playback(lode_world *world, agent *a, flicks old_position)
{
    const candidate *move = &world->move;
    const state *leaf = move->leaf;
    const state *resumed = move->is_twin ? NULL : state_to_resume(a, move->target, leaf);
    flicks clock = clock_of(world, a);
    a->rare_data->has_resumed = false;
    for (unsigned depth = world->shared_depth;
         machine_of(a)->has_playback && depth < (resumed ? resumed->depth : leaf->depth + 1U);
         depth++)
        forget_parked(world, a, level_of(a, leaf, depth));
    bool is_whole = true;
    if (resumed) {
        world->caught_up = 0;
        is_whole = resume_states(world, a, resumed->depth);
    } else if (move->is_twin) {
        is_whole = put_playhead(world, a, leaf, old_position, clock) != NULL;
        skip_past_cues(a, leaf->depth, clock);
    } else if (world->effects.offset >= 0) {
        flicks point = point_of_leaf(a, world->effects.offset);
        is_whole = put_playhead(world, a, leaf, point, a->entered) != NULL;
        skip_past_cues(a, leaf->depth, a->entered);
    }
    return make_playheads(world, a) && is_whole;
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

/* A handler can give the agent its first note in the middle of a move, so the move remembers
 * whether it began with any. */
static NEVER_INLINE void begin_playback_move(lode_world *world, agent *a)
{
    world->has_effects = true;
    world->turn.moved_at = ++world->turn.stamp;
    if (!plan_effects(world, a))
        report_no_memory(world, a);
}

/* The commonest move needs none of this. */
static NEVER_INLINE void prepare_to_exit(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    world->oscillates = world->observed && begins_to_oscillate(world, a, move->leaf);
    if (uses_playback(outer_of(a)))
        begin_playback_move(world, a);
    if (a->requests)
        end_displaced_requests(world, a, move->leaf,
                               move->cause == LODE_BY_REQUEST ? move->id : LODE_NONE);
    if (a->population->has_timing)
        note_departure(world, a);
    if (outer_of(a)->population->has_triggers)
        use_triggers(world, a);
    if (may_change_layers(a))
        stop_layers(world, a, world->shared_depth, !runs_own_layers(a, move->leaf));
    if (a->flags & RUN_WAITING)
        close_run(world, a);
}

INLINED_IN_TURN void begin_move(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    ASSERT(is_leaf(move->leaf) && encloses(move->target, move->leaf) && !(a->flags & STOPPED));
    world->departing = a;
    world->shared_depth = kept_levels(leaf_of(a), move->target);
    world->oscillates = false;
    world->caught_up = 0;
    if (world->observed || a->flags & (HAS_RARE_DATA | IS_LAYER) || !a->population->is_simple)
        prepare_to_exit(world, a);
}

static inline void end_departure(lode_world *world, agent *a)
{
    world->departing = NULL;
    a->previous = a->state;
}

/* A twin takes over the time in the state and the busyness. */
static NEVER_INLINE void begin_state_in_full(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    const lode_machine *machine = machine_of(a);
    bool has_effects = world->has_effects;
    flicks position = UNLIKELY(has_effects) ? leave_playback(world, a) : 0;
    end_departure(world, a);
    flicks entered = a->entered;
    flicks busy_until = a->busy_until;
    flicks clock = clock_of(world, a);
    begin_state(a, move->leaf, world->shared_depth, clock - world->caught_up);
    for (unsigned depth = world->shared_depth; machine->has_cues && depth <= machine->depth;
         depth++)
        reset_cues(a, depth);
    if (move->is_twin) {
        a->entered = entered;
        a->busy_until = busy_until;
        if (!(has_effects && uses_playback(a)))
            skip_past_cues(a, move->leaf->depth, clock);
    }
    frame_timing *timing = timing_of(a);
    if (timing) {
        timing->moved_at = clock;
        timing->asks_functions = machine->function_count > 0;
        a->flags |= timing->asks_functions ? NEEDS_DECISION : 0;
    }
    end_visit(world, a);
    if (UNLIKELY(has_effects) && uses_playback(a) && !enter_playback(world, a, position))
        report_no_memory(world, a);
    if (outer_of(a)->population->has_dependents)
        mark_dependents_dirty(world, a);
}

INLINED_IN_TURN void switch_state(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    if (a->flags & (HAS_RARE_DATA | IS_LAYER) || !a->population->is_simple) {
        begin_state_in_full(world, a);
    } else {
        end_departure(world, a);
        begin_state(a, move->leaf, world->shared_depth, clock_of(world, a));
    }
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

INLINED_IN_TURN void complete_move(lode_world *world, agent *a)
{
    if (UNLIKELY(may_change_layers(a)))
        start_layers(world, a, world->shared_depth, runs_own_layers(a, leaf_of(a)));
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
