/* A state's cues and windows. */
#include "state.h"

/* Of cues at the same time, the outermost state's comes first. */
flicks next_cue(const agent *a, unsigned *depth)
{
    const state *leaf = leaf_of(a);
    flicks first = LODE_NEVER;
    *depth = 0;
    for (unsigned level = 0; leaf->path_has & PATH_HAS_CUES && level <= leaf->depth; level++) {
        const state *s = level_of(a, leaf, level);
        uint32_t fired = fired_cues_of(a)[level];
        if (fired < s->cue_count && entered_at(a, level) + s->cues[fired].time < first) {
            first = entered_at(a, level) + s->cues[fired].time;
            *depth = level;
        }
    }
    return first;
}

void reset_cues(agent *a, unsigned depth)
{
    fired_cues_of(a)[depth] = 0;
    memset(cue_marks_of(a, depth), 0, cue_mark_bytes(machine_of(a)));
}

bool has_cue_fired(const agent *a, unsigned depth, uint32_t index)
{
    return index < fired_cues_of(a)[depth] || cue_marks_of(a, depth)[index / 8] >> index % 8 & 1;
}

void mark_cue_fired(agent *a, unsigned depth, uint32_t index)
{
    uint8_t *marks = cue_marks_of(a, depth);
    uint32_t *fired = &fired_cues_of(a)[depth];
    uint32_t count = level_of(a, leaf_of(a), depth)->cue_count;
    ASSERT(*fired <= index && index < count);
    marks[index / 8] |= (uint8_t)(1U << index % 8);
    for (; *fired < count && has_cue_fired(a, depth, *fired); ++*fired)
        marks[*fired / 8] &= (uint8_t) ~(1U << *fired % 8);
}

void skip_past_cues(agent *a, unsigned depth, flicks clock)
{
    const state *s = level_of(a, leaf_of(a), depth);
    if (!machine_of(a)->has_cues)
        return;
    uint32_t fired = 0;
    while (fired < s->cue_count && entered_at(a, depth) + s->cues[fired].time <= clock)
        fired++;
    fired_cues_of(a)[depth] = fired;
}

/* `update` is for the time that has just passed, so it sees the windows of that time. */
flicks clock_for_windows(const lode_world *world, const agent *a)
{
    const turn_state *turn = &world->turn;
    bool is_updating =
        turn->a == outer_of(a) && (turn->step == AFTER_UPDATE || turn->step == AFTER_EARLY_UPDATE);
    return clock_of(world, a) - is_updating;
}

NEVER_INLINE bool is_in_window(const agent *a, lode_id tag, flicks clock)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        flicks spent = later(clock - entered_at(a, depth), 0);
        for (uint32_t i = 0; i < s->window_count; i++)
            if (s->windows[i].tag == tag && s->windows[i].from <= spent && spent < s->windows[i].to)
                return true;
    }
    return false;
}

flicks next_window_edge(const agent *a, flicks after)
{
    const state *leaf = leaf_of(a);
    flicks first = LODE_NEVER;
    for (unsigned depth = 0; depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        flicks entered = entered_at(a, depth);
        for (uint32_t i = 0; i < s->window_count; i++) {
            const tag_window *window = &s->windows[i];
            if (entered + window->from > after)
                first = earlier(first, entered + window->from);
            else if (window->to != LODE_NEVER && entered + window->to > after)
                first = earlier(first, entered + window->to);
        }
    }
    return first;
}
