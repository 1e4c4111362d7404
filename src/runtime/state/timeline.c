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
        flicks due = fired < s->cue_count
                         ? time_of_position(a, s, s->cues[fired].time, s->cues[fired].live_time)
                         : LODE_NEVER;
        if (due < first) {
            first = due;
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

bool begin_next_pass(lode_world *world, agent *a)
{
    if (!wrap_playhead(world, a))
        return false;
    if (machine_of(a)->has_cues)
        reset_cues(a, leaf_of(a)->depth);
    mark_dependents_dirty(world, a);
    return true;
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
    flicks position = position_of(a, s, clock);
    uint32_t fired = 0;
    while (fired < s->cue_count && time_of_cue(a, &s->cues[fired]) <= position)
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

bool is_window_open(const agent *a, const tag_window *window, flicks position)
{
    return time_value(window->from, window->live_from, params_of(a)) <= position &&
           position < time_value(window->to, window->live_to, params_of(a));
}

NEVER_INLINE bool is_in_window(const agent *a, lode_id tag, flicks clock)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        flicks position = s->window_count > 0 ? later(position_of(a, s, clock), 0) : 0;
        for (uint32_t i = 0; i < s->window_count; i++)
            if (s->windows[i].tag == tag && is_window_open(a, &s->windows[i], position))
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
        for (uint32_t i = 0; i < s->window_count; i++) {
            const tag_window *window = &s->windows[i];
            flicks next = time_of_position(a, s, window->from, window->live_from);
            if (next <= after && window->to != LODE_NEVER)
                next = time_of_position(a, s, window->to, window->live_to);
            if (next > after)
                first = earlier(first, next);
        }
    }
    return first;
}
