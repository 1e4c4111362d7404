/* The parts that count from the entry of each active state: ancestors' timers, and cues. */
#include "parts.h"

/* The active state that a saved name means, if the record has kept its leaf. */
static const state *find_active(transfer *t, const char *name)
{
    const agent *a = t->record.a;
    lode_id id = find_saved(t, LODE_STATES, name);
    bool is_active = id != LODE_NONE && encloses(&a->population->states[id], leaf_of(a));
    return is_active && t->record.keeps_state ? &a->population->states[id] : NULL;
}

/* ---- When each ancestor was entered ---- */

static size_t count_ancestors(const lode_machine *machine)
{
    return machine->depth;
}

static void give_ancestors(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth < leaf->depth; depth++) {
        lode_saved_state item = {saved_state_name(a, leaf->path[depth]), entries_of(a)[depth]};
        sink->put(sink, &item);
    }
}

static void expect_ancestors(transfer *t)
{
    for (unsigned depth = 0; depth < leaf_of(t->record.a)->depth; depth++)
        entries_of(t->record.a)[depth] = LODE_NEVER;
}

static void take_ancestor(transfer *t, const void *item)
{
    const lode_saved_state *saved = (const lode_saved_state *)item;
    const state *active = find_active(t, saved->name);
    if (!require(t, is_past(t, saved->entered), "a bad time of entering", saved->name))
        return;
    if (active && !is_leaf(active))
        entries_of(t->record.a)[active->depth] = saved->entered;
    else if (t->record.keeps_state)
        lose(t, LODE_LOST_PARENT, saved->name);
}

/* An ancestor that the save lacks is new. A strict restore runs no `enter` for it. */
static void enter_new_ancestors(transfer *t)
{
    transfer_record *r = &t->record;
    for (unsigned depth = 0; depth < leaf_of(r->a)->depth; depth++) {
        if (entries_of(r->a)[depth] != LODE_NEVER)
            continue;
        entries_of(r->a)[depth] = t->mode == STRICT_RESTORE ? r->a->entered : t->clock;
        if (t->mode != STRICT_RESTORE)
            r->enters |= bit_of(depth);
    }
}

const agent_part *ancestor_part(void)
{
    static const agent_part part = {
        OWN_PART,
        ROOM(entries_at, flicks, count_ancestors, NULL),
        SAVED_LIST(ancestors, ancestor_count, lode_saved_state, 1, give_ancestors, take_ancestor),
        NULL,
        expect_ancestors,
        enter_new_ancestors,
        NULL};
    return &part;
}

/* ---- How many cues have fired. A save counts those that are due instead, because that is nearly
 * always none, and stays true when a patch changes the timeline. ---- */

static size_t count_timelines(const lode_machine *machine)
{
    return machine->has_cues ? machine->depth + 1U : 0;
}

static void give_due_cues(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        flicks spent = clock_of(sink->world, a) - entered_at(a, depth);
        lode_saved_cues item = {saved_state_name(a, s->id), 0};
        for (uint32_t i = fired_cues_of(a)[depth]; i < s->cue_count && s->cues[i].time <= spent;
             i++)
            item.due++;
        if (item.due > 0)
            sink->put(sink, &item);
    }
}

/* A state that is still to be entered has all its cues ahead. */
static void skip_cues_so_far(transfer *t)
{
    const state *leaf = leaf_of(t->record.a);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++)
        if (!(t->record.enters >> depth & 1))
            skip_past_cues(t->record.a, depth, t->clock);
}

static void take_due_cues(transfer *t, const void *item)
{
    const lode_saved_cues *saved = (const lode_saved_cues *)item;
    const state *active = find_active(t, saved->state);
    if (!active || active->cue_count == 0)
        return;
    uint32_t *fired = &fired_cues_of(t->record.a)[active->depth];
    *fired -= saved->due < *fired ? saved->due : *fired;
}

const agent_part *cue_part(void)
{
    static const agent_part part = {
        OWN_PART,
        ROOM(cues_at, uint32_t, count_timelines, NULL),
        SAVED_LIST(due_cues, due_cue_count, lode_saved_cues, 2, give_due_cues, take_due_cues),
        NULL,
        skip_cues_so_far,
        NULL,
        skip_cues_so_far};
    return &part;
}
