/* A state's cues and windows. */
#ifndef LODE_RUNTIME_TIMELINE_H
#define LODE_RUNTIME_TIMELINE_H

#include "world.h"

/* When the next cue of an active state is due, or LODE_NEVER. `depth` gets that state's. */
INTERNAL flicks next_cue(const agent *a, unsigned *depth);
/* Fires the first cue that is due. False if none is. */
INTERNAL bool fire_cue(lode_world *world, agent *a);
/* These are about the active state at that depth. `index` counts its cues in the order of time. */
INTERNAL void reset_cues(agent *a, unsigned depth);
INTERNAL bool has_cue_fired(const agent *a, unsigned depth, uint32_t index);
INTERNAL void mark_cue_fired(agent *a, unsigned depth, uint32_t index);
/* Counts the cues of the active state at that depth as fired, up to the time spent in it. */
INTERNAL void skip_past_cues(agent *a, unsigned depth, flicks clock);
INTERNAL bool is_in_window(const lode_world *world, const agent *a, lode_id tag);
/* The first time after that one at which a window opens or closes, or LODE_NEVER. */
INTERNAL flicks next_window_edge(const agent *a, flicks after);

static inline bool has_due_cue(const agent *a, flicks clock)
{
    unsigned depth;
    return leaf_of(a)->path_has & PATH_HAS_CUES && next_cue(a, &depth) <= clock;
}

/* Whether an active state has the tag, for good or in a window that is open. */
static inline bool has_tag_now(const lode_world *world, const agent *a, lode_id tag)
{
    const state *leaf = leaf_of(a);
    return has_tag(machine_of(a), leaf, tag) ||
           (UNLIKELY(leaf->path_has & PATH_HAS_WINDOWS) && is_in_window(world, a, tag));
}

#endif
