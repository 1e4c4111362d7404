/* Saving and loading how far the active states have come: which cues have fired, and since when
 * each `steady` rule has been true. A patch can change both lists, so their items are matched. */
#include "save.h"

/* ---- Cues ---- */

/* `cues` must have room for all of the state's. */
static lode_saved_timeline describe_timeline(const agent *a, unsigned depth, lode_saved_cue *cues)
{
    const state *s = level_of(a, leaf_of(a), depth);
    for (uint32_t i = 0; i < s->cue_count; i++) {
        lode_saved_cue cue = {time_of_cue(a, &s->cues[i]), has_cue_fired(a, depth, i)};
        cues[s->cues[i].number - 1] = cue;
    }
    lode_saved_timeline timeline = {saved_state_name(a, s->id), cues, s->cue_count};
    return timeline;
}

static void save_timelines(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++) {
        size_t count = level_of(a, leaf, depth)->cue_count;
        lode_saved_cue *cues = count > 0 ? ARENA_NEW(sink->storage, lode_saved_cue, count) : NULL;
        if (!cues)
            continue;
        lode_saved_timeline item = describe_timeline(a, depth, cues);
        sink->put(sink, &item);
    }
}

/* The saved cue that the state's cue with this index was, or NULL. A cue is known by its place as
 * written. If the number of cues differs, it is known by its time. */
static const lode_saved_cue *match_cue(const agent *a, const lode_saved_timeline *saved,
                                       const state *s, uint32_t index)
{
    const timeline_cue *cue = &s->cues[index];
    if (saved->cue_count == s->cue_count)
        return &saved->cues[cue->number - 1];
    size_t equals_before = 0;
    flicks time = time_of_cue(a, cue);
    while (equals_before < index && time_of_cue(a, cue - 1 - equals_before) == time)
        equals_before++;
    for (size_t i = 0; i < saved->cue_count; i++)
        if (saved->cues[i].time == time && equals_before-- == 0)
            return &saved->cues[i];
    return NULL;
}

/* A cue without a match could be any saved cue without one, so it counts as fired if one of those
 * has. If there is none, the cue is new, and it fires unless its time is past. */
static void match_timeline(transfer *t, const state *s, const lode_saved_timeline *saved)
{
    transfer_record *r = &t->record;
    if ((r->enters | r->timelines) >> s->depth & 1)
        return; /* A state that is still to be entered has all its cues ahead. */
    r->timelines |= bit_of(s->depth);
    size_t unmatched = saved->cue_count, unmatched_fired = 0;
    for (size_t i = 0; i < saved->cue_count; i++)
        unmatched_fired += saved->cues[i].fired;
    for (uint32_t i = 0; i < s->cue_count; i++) {
        const lode_saved_cue *was = match_cue(r->a, saved, s, i);
        unmatched -= was != NULL;
        unmatched_fired -= was && was->fired;
    }
    flicks spent = position_of(r->a, s, t->clock);
    for (uint32_t i = 0; i < s->cue_count; i++) {
        const lode_saved_cue *was = match_cue(r->a, saved, s, i);
        if (was ? was->fired
                : unmatched_fired > 0 || (unmatched == 0 && time_of_cue(r->a, &s->cues[i]) < spent))
            mark_cue_fired(r->a, s->depth, i);
    }
    if (saved->cue_count != s->cue_count)
        lose(t, LODE_LOST_TIMELINE, saved->state);
}

static void load_timeline(transfer *t, const void *item)
{
    const lode_saved_timeline *saved = (const lode_saved_timeline *)item;
    const state *active = find_active(t, saved->state);
    if (active)
        match_timeline(t, active, saved);
}

/* An active state whose timeline is not in the save had no cues. */
static void match_new_timelines(transfer *t)
{
    const agent *a = t->record.a;
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++) {
        lode_saved_timeline none = {saved_state_name(a, leaf->path[depth]), NULL, 0};
        match_timeline(t, level_of(a, leaf, depth), &none);
    }
}

static void migrate_timelines(transfer *t)
{
    const agent *was = t->record.was;
    const state *leaf = leaf_of(was);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++) {
        lode_saved_timeline item = describe_timeline(was, depth, t->spare_cues);
        load_timeline(t, &item);
    }
    match_new_timelines(t);
}

const serialiser *timeline_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(timelines, timeline_count, lode_saved_timeline, save_timelines, load_timeline),
        NULL,
        NULL,
        match_new_timelines,
        migrate_timelines};
    return &it;
}

/* ---- `steady` counts ---- */

static void save_steady(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (uint32_t i = 0; leaf->has_steady && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot == LODE_NONE || steady_of(a)[r->steady_slot] == LODE_NEVER)
            continue;
        lode_saved_steady item = {saved_state_name(a, r->state), saved_state_name(a, r->to),
                                  r->steady_nth, steady_of(a)[r->steady_slot], r->fingerprint};
        sink->put(sink, &item);
    }
}

/* A count belongs to the rule with its state, its target and its fingerprint. Its position decides
 * between equals, and is all that counts in a save that has no fingerprint. Counts are saved in the
 * order of the rules, so the search goes on from the last match. */
static const rule *match_steady_rule(transfer_record *record, lode_id state_id, lode_id to,
                                     const lode_saved_steady *saved)
{
    const agent *a = record->a;
    const state *leaf = leaf_of(a);
    const rule *found = NULL;
    for (uint32_t tried = 0; tried < leaf->rule_count; tried++) {
        const rule *r = leaf->rules[record->next_rule];
        record->next_rule = (record->next_rule + 1) % leaf->rule_count;
        if (r->steady_slot == LODE_NONE || r->state != state_id || r->to != to ||
            steady_of(a)[r->steady_slot] != LODE_NEVER ||
            (saved->fingerprint && !rule_has_fingerprint(r, saved->fingerprint)))
            continue;
        if (r->steady_nth == saved->nth)
            return r;
        found = found || !saved->fingerprint ? found : r;
    }
    return found;
}

/* A count goes on if its rule is the machine's own, or that of a state which stays active. */
static void load_steady(transfer *t, const void *item)
{
    const lode_saved_steady *saved = (const lode_saved_steady *)item;
    transfer_record *record = &t->record;
    lode_id to = find_saved(t, LODE_STATES, saved->to);
    const state *holder = saved->state ? find_active(t, saved->state) : NULL;
    if (!require(t, is_past(t, saved->since), "a bad time in the rule to", saved->to))
        return;
    bool goes_on = saved->state ? holder && holder->depth < record->next.kept_levels
                                : record->next.kept_levels > 0;
    const rule *r =
        goes_on ? match_steady_rule(record, holder ? holder->id : LODE_NONE, to, saved) : NULL;
    if (r)
        steady_of(record->a)[r->steady_slot] = saved->since;
    else
        lose(t, LODE_LOST_STEADY, saved->to);
}

const serialiser *steady_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(steady, steady_count, lode_saved_steady, save_steady, load_steady),
        NULL,
        NULL,
        NULL,
        NULL};
    return &it;
}
