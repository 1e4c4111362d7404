/* The tree of states: parents, paths, starts, and the leaves below each state. */
#include "assembly.h"

STATIC_ASSERT(LODE_MAX_NESTING <= UINT8_MAX, "a state holds its depth in 8 bits");

static void resolve_parents(assembly *work)
{
    for (lode_id id = 0; id < work->machine->state_count; id++) {
        const written *parent = &work->builder->states.items[id].parent;
        state *s = &work->states[id];
        s->id = id;
        s->parent = s->start = s->transit = s->history_slot = LODE_NONE;
        if (parent->name)
            s->parent = assembly_state(work, assembly_site(work, id, parent->place, "parent"),
                                       parent->name);
    }
}

/* Walks up from each state, marking the way. A walk that meets its own mark has found a cycle. */
static void break_parent_cycles(assembly *work)
{
    uint32_t before = work->mark;
    for (lode_id id = 0; id < work->machine->state_count; id++) {
        lode_id at = id;
        for (work->mark++; at != LODE_NONE && work->marks[at] <= before;) {
            work->marks[at] = work->mark;
            at = work->states[at].parent;
        }
        if (at == LODE_NONE || work->marks[at] != work->mark)
            continue;
        const lode_place *place = work->builder->states.items[at].parent.place;
        problem_invalid(work->builder, assembly_site(work, at, place, "parent"),
                        "a state cannot be inside itself");
        work->states[at].parent = LODE_NONE;
    }
}

static bool trace_state_path(assembly *work, state *s)
{
    for (lode_id at = s->parent; at != LODE_NONE; at = work->states[at].parent) {
        if (++s->depth < LODE_MAX_NESTING)
            continue;
        const lode_place *place = work->builder->states.items[s->id].place;
        problem_limit(work->builder, assembly_site(work, s->id, place, NULL), LODE_MAX_NESTING,
                      "levels of nested states");
        return false;
    }
    lode_id *path = ARENA_NEW(work->storage, lode_id, s->depth + 1U);
    if (!path)
        return false;
    path[s->depth] = s->id;
    for (size_t level = s->depth; level > 0; level--)
        path[level - 1] = work->states[path[level]].parent;
    s->path = path;
    if (s->depth > work->machine->depth)
        work->machine->depth = s->depth;
    return true;
}

/* A parent's `start` already holds one of its children. That stays if the given start is wrong. */
static void resolve_start(assembly *work, state *s)
{
    const draft_state *draft = &work->builder->states.items[s->id];
    if (!draft->start.name) {
        if (!is_leaf(s))
            problem_invalid(work->builder, assembly_site(work, s->id, draft->place, NULL),
                            "a state that holds states needs a start");
        return;
    }
    site at = assembly_site(work, s->id, draft->start.place, "start");
    lode_id start = assembly_state(work, at, draft->start.name);
    if (start == LODE_NONE)
        return;
    if (work->states[start].parent == s->id)
        s->start = start;
    else
        problem_naming(work->builder, at, "", draft->start.name, " is not one of its own states");
}

static bool order_downwards(assembly *work)
{
    size_t next[LODE_MAX_NESTING + 1] = ZEROED;
    lode_id *order = ARENA_NEW(&work->scratch, lode_id, (size_t)work->machine->state_count);
    if (!order)
        return false;
    for (lode_id id = 0; id < work->machine->state_count; id++)
        next[work->states[id].depth + 1]++;
    for (size_t depth = 1; depth < COUNT_OF(next); depth++)
        next[depth] += next[depth - 1];
    for (lode_id id = 0; id < work->machine->state_count; id++)
        order[next[work->states[id].depth]++] = id;
    work->downwards = order;
    return true;
}

/* Lists the leaves so that those of each parent lie together. */
static bool gather_leaves(assembly *work)
{
    size_t count = (size_t)work->machine->state_count;
    leaf_span *spans = work->state_leaves = ARENA_NEW(&work->scratch, leaf_span, count);
    lode_id **next = ARENA_NEW(&work->scratch, lode_id *, count);
    lode_id *next_at_top = ARENA_NEW(&work->scratch, lode_id, count);
    if (!spans || !next || !next_at_top)
        return false;
    for (size_t i = count; i-- > 0;) {
        state *s = &work->states[work->downwards[i]];
        s->start_leaf = is_leaf(s) ? s->id : work->states[s->start].start_leaf;
        spans[s->id].count += is_leaf(s);
        if (s->parent != LODE_NONE)
            spans[s->parent].count += spans[s->id].count;
    }
    for (size_t i = 0; i < count; i++) {
        const state *s = &work->states[work->downwards[i]];
        lode_id **room = s->parent == LODE_NONE ? &next_at_top : &next[s->parent];
        spans[s->id].leaves = next[s->id] = *room;
        if (is_leaf(s))
            **room = s->id;
        *room += spans[s->id].count;
    }
    return true;
}

bool assemble_hierarchy(assembly *work)
{
    lode_id count = work->machine->state_count;
    work->machine->states = work->states = ARENA_NEW(work->storage, state, (size_t)count);
    if (!work->states)
        return false;
    resolve_parents(work);
    break_parent_cycles(work);
    for (lode_id id = 0; id < count; id++) {
        if (!trace_state_path(work, &work->states[id]))
            return false;
        if (work->states[id].parent != LODE_NONE)
            work->states[work->states[id].parent].start = id;
    }
    for (lode_id id = 0; id < count; id++)
        resolve_start(work, &work->states[id]);
    return order_downwards(work) && gather_leaves(work);
}
