/* Making the move that the arbiter chose. */
#include "runtime.h"

enum { RETURNS_TO_OSCILLATE = 6, QUICK_RETURN = LODE_FLICKS_PER_SECOND / 4 };

const state *resolve_leaf(const agent *a, const state *target)
{
    while (!is_leaf(target)) {
        lode_id slot = target->history_slot;
        bool remembers = slot != LODE_NONE && history_of(a)[slot] != NO_STATE;
        target = &a->kin->states[remembers ? history_of(a)[slot] : target->start];
    }
    return target;
}

void remember_leaf(agent *a, const state *parent, const state *leaf)
{
    if (parent->history_slot != LODE_NONE && is_leaf(leaf) && encloses(parent, leaf))
        history_of(a)[parent->history_slot] = (uint16_t)leaf->id;
}

void run_exits(lode_world *world, agent *a, unsigned kept, lode_id next)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = leaf->depth + 1U; depth-- > kept;) {
        const state *left = level_of(a, leaf, depth);
        if (!left->exit.fn)
            continue;
        frame f;
        prepare_frame(&f, world, a, LODE_EXIT, left->id);
        f.call.to = next;
        invoke(world, &f, &left->exit);
    }
}

void run_enters(lode_world *world, agent *a, unsigned kept)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = kept; depth <= leaf->depth; depth++) {
        const state *entered = level_of(a, leaf, depth);
        if (!entered->enter.fn)
            continue;
        frame f;
        prepare_frame(&f, world, a, LODE_ENTER, entered->id);
        f.call.data = a->data;
        invoke(world, &f, &entered->enter);
    }
}

static NEVER_INLINE void restart_steady_rules(agent *a, const state *leaf, unsigned kept)
{
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot != LODE_NONE && r->state != LODE_NONE &&
            a->kin->states[r->state].depth >= kept)
            steady_of(a)[r->steady_slot] = LODE_NEVER;
    }
}

void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock)
{
    a->state = (uint16_t)leaf->id;
    a->entered = clock;
    a->busy_until = 0;
    a->flags &= (uint16_t)~RUN_FLAGS;
    for (unsigned depth = 0; depth < leaf->depth; depth++) {
        remember_leaf(a, level_of(a, leaf, depth), leaf);
        if (depth >= kept)
            entries_of(a)[depth] = clock;
    }
    if (leaf->has_steady)
        restart_steady_rules(a, leaf, kept);
    if (a->requests || leaf->rule_count > 0 || leaf->transit != LODE_NONE)
        a->flags |= STIRRED;
}

void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id, int32_t priority)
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

static NEVER_INLINE void tell_move(lode_world *world, agent *a, bool oscillates)
{
    lode_event event = event_of(LODE_EVENT_MOVED);
    event.from = a->previous;
    event.to = a->state;
    event.cause = (lode_cause)a->moved_cause;
    event.name = a->moved_name;
    event.priority = a->moved_priority;
    tell_watchers(world, a, &event);
    event.kind = LODE_EVENT_OSCILLATED;
    if (oscillates)
        tell_watchers(world, a, &event);
}

/* It takes over a reference to the move's data. */
static inline void switch_state(lode_world *world, agent *a, const candidate *move, unsigned kept)
{
    flicks entered = a->entered;
    flicks busy_until = a->busy_until;
    a->previous = a->state;
    begin_state(a, move->leaf, kept, clock_of(world, a));
    if (move->is_twin) {
        a->entered = entered;
        a->busy_until = busy_until;
    }
    release_data(world, a->data);
    a->data = move->data;
    note_cause(world, a, move->cause, move->id, move->priority);
}

/* The caller has retained the move's data. */
void apply_move(lode_world *world, agent *a, const candidate *move)
{
    unsigned kept = kept_levels(leaf_of(a), move->target);
    bool oscillates = world->observed && begins_to_oscillate(world, a, move->leaf);
    if (a->requests)
        end_displaced_requests(world, a, move->leaf,
                               move->cause == LODE_BY_REQUEST ? move->id : LODE_NONE);
    if (a->flags & RUN_WAITING)
        close_run(world, a);
    run_exits(world, a, kept, move->leaf->id);
    switch_state(world, a, move, kept);
    run_enters(world, a, kept);

    if (machine_of(a)->moved.fn) {
        frame f;
        prepare_frame(&f, world, a, LODE_MOVED, LODE_NONE);
        f.call.from = a->previous;
        f.call.to = a->state;
        invoke(world, &f, &machine_of(a)->moved);
    }
    if (world->observed)
        tell_move(world, a, oscillates);
    if (a->requests)
        end_reached_requests(world, a);
}
