/* Making the move that the arbiter chose. */
#include "moves.h"

#include "clock.h"
#include "handlers.h"
#include "layers.h"
#include "message_queue.h"
#include "observers.h"
#include "params.h"
#include "requests.h"
#include "runs.h"
#include "timeline.h"

enum { RETURNS_TO_OSCILLATE = 6, QUICK_RETURN = LODE_FLICKS_PER_SECOND / 4 };

const state *resolve_leaf(const agent *a, const state *target)
{
    while (!is_leaf(target)) {
        lode_id slot = target->history_slot;
        bool remembers = slot != LODE_NONE && history_of(a)[slot] != NO_STATE;
        target = &a->population->states[remembers ? history_of(a)[slot] : target->start];
    }
    return target;
}

void remember_leaf(agent *a, const state *parent, const state *leaf)
{
    if (parent->history_slot != LODE_NONE && is_leaf(leaf) && encloses(parent, leaf))
        history_of(a)[parent->history_slot] = (uint16_t)leaf->id;
}

ALWAYS_INLINE void exit_state(lode_world *world, agent *a, const state *left)
{
    if (left->exit.fn)
        invoke_outermost(world, a, LODE_EXIT, left->id, &left->exit);
}

ALWAYS_INLINE void enter_state(lode_world *world, agent *a, const state *entered)
{
    world->outermost.call.data = a->data;
    if (entered->enter.fn)
        invoke_outermost(world, a, LODE_ENTER, entered->id, &entered->enter);
}

static NEVER_INLINE void exit_ancestors(lode_world *world, agent *a, const state *of, unsigned kept)
{
    for (unsigned depth = of->depth; depth-- > kept;)
        exit_state(world, a, level_of(a, of, depth));
}

static NEVER_INLINE void enter_ancestors(lode_world *world, agent *a, const state *of,
                                         unsigned kept)
{
    for (unsigned depth = kept; depth < of->depth; depth++)
        enter_state(world, a, level_of(a, of, depth));
}

IN_PLAIN_TURN void run_exits(lode_world *world, agent *a, unsigned kept, lode_id next)
{
    const state *leaf = leaf_of(a);
    world->outermost.call.to = next;
    exit_state(world, a, leaf);
    if (UNLIKELY(leaf->depth > kept))
        exit_ancestors(world, a, leaf, kept);
}

IN_PLAIN_TURN void run_enters(lode_world *world, agent *a, unsigned kept)
{
    const state *leaf = leaf_of(a);
    if (UNLIKELY(leaf->depth > kept))
        enter_ancestors(world, a, leaf, kept);
    enter_state(world, a, leaf);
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

IN_PLAIN_TURN void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock)
{
    bool has_candidates = a->requests || leaf->rule_count > 0 || leaf->transit != LODE_NONE;
    a->state = (uint16_t)leaf->id;
    a->flags = (uint16_t)((a->flags & ~RUN_FLAGS) | (has_candidates ? NEEDS_DECISION : 0));
    a->entered = clock;
    a->busy_until = 0;
    if (UNLIKELY(leaf->depth > 0 || leaf->has_steady))
        begin_timers(a, leaf, kept, clock);
}

IN_PLAIN_TURN void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id,
                              int32_t priority)
{
    a->moved_tick = (uint32_t)world->ticks;
    a->moved_priority = priority;
    a->moved_cause = (unsigned)cause & 7U;
    a->moved_name = id;
}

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

/* A twin takes over the time in the state and the busyness. */
static FLATTEN NEVER_INLINE void begin_state_in_full(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    flicks entered = a->entered;
    flicks busy_until = a->busy_until;
    flicks clock = clock_of(world, a);
    begin_state(a, move->leaf, world->kept, clock);
    for (unsigned depth = world->kept; machine_of(a)->has_cues && depth <= machine_of(a)->depth;
         depth++)
        reset_cues(a, depth);
    if (move->is_twin) {
        a->entered = entered;
        a->busy_until = busy_until;
        skip_past_cues(a, move->leaf->depth, clock);
    }
    end_stay(world, a);
    if (a->flags & EXTENDED)
        mark_dependents_dirty(world, a);
}

IN_PLAIN_TURN void switch_state(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    a->previous = a->state;
    if (UNLIKELY(move->is_twin || a->flags & (PAUSED | HAS_DETAILS | EXTENDED)))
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

/* Whether layers can start as the record enters its leaf, or stop as it leaves. */
static inline bool may_change_layers(const agent *a)
{
    return a->population->has_layers &&
           (leaf_of(a)->path_has & PATH_HAS_LAYERS || machine_of(a)->has_top_final);
}

IN_PLAIN_TURN void complete_move(lode_world *world, agent *a)
{
    if (UNLIKELY(a->flags & EXTENDED) && may_change_layers(a))
        start_layers(world, a, world->kept, runs_own_layers(a, leaf_of(a)));
    if (machine_of(a)->moved.fn)
        run_moved(world, a);
    if (UNLIKELY(world->observed))
        emit_move(world, a);
    if (a->requests)
        end_reached_requests(world, a);
}

ALWAYS_INLINE void arrive(lode_world *world, agent *a)
{
    switch_state(world, a);
    run_enters(world, a, world->kept);
    complete_move(world, a);
}

static inline bool must_prepare_to_exit(const agent *a)
{
    return a->flags & RUN_WAITING || outer_of(a)->population->has_triggers || may_change_layers(a);
}

/* Meanwhile a change that is asked for is tested against the states that come after the move. */
static NEVER_INLINE void prepare_to_exit(lode_world *world, agent *a)
{
    world->departing = a;
    if (outer_of(a)->population->has_triggers)
        clear_used_triggers(world, a);
    if (may_change_layers(a))
        stop_layers(world, a, world->kept, !runs_own_layers(a, world->move.leaf));
    close_run(world, a);
    world->departing = NULL;
}

IN_PLAIN_TURN void begin_move(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    ASSERT(is_leaf(move->leaf) && encloses(move->target, move->leaf) && !(a->flags & STOPPED));
    world->kept = kept_levels(leaf_of(a), move->target);
    world->oscillates = UNLIKELY(world->observed) && begins_to_oscillate(world, a, move->leaf);
    if (a->requests)
        end_displaced_requests(world, a, move->leaf,
                               move->cause == LODE_BY_REQUEST ? move->id : LODE_NONE);
    if (UNLIKELY(a->flags & (RUN_WAITING | EXTENDED)) && must_prepare_to_exit(a))
        prepare_to_exit(world, a);
}

IN_PLAIN_TURN void apply_move(lode_world *world, agent *a)
{
    begin_move(world, a);
    run_exits(world, a, world->kept, world->move.leaf->id);
    arrive(world, a);
}

void recover_move(lode_world *world, agent *a, const lode_call *failed)
{
    const state *s = &a->population->states[failed->state];
    if (failed->hook == LODE_EXIT) {
        exit_ancestors(world, a, s, world->kept);
        arrive(world, a);
        return;
    }
    if (!is_leaf(s))
        run_enters(world, a, s->depth + 1U);
    complete_move(world, a);
}
