/* The changes that handlers and the host ask for, and the notes of what was lost. */
#ifndef LODE_RUNTIME_CHANGES_H
#define LODE_RUNTIME_CHANGES_H

#include "priority.h"

/* `node` is a block of the world's `nodes`. The change takes over the reference to `data`. */
INTERNAL pending_change *add_change(lode_world *world, agent *a, void *node, uint64_t source,
                                    lode_data data);
/* Asks for a copy of `wanted`, after raising its priority and testing it against the active
 * states. It retains the data. False without memory. */
INTERNAL bool ask_change(lode_world *world, agent *a, pending_change wanted);
INTERNAL void withdraw_change(lode_world *world, agent *a, uint64_t source);
/* Drops every change, and notes the best one that the winner, if there is any, does not fulfil. */
INTERNAL void spend_changes(lode_world *world, agent *a, const candidate *winner);
/* The active state that forbids the change while that leaf is active, or NULL. */
INTERNAL const state *state_against(const agent *a, const state *leaf,
                                    const pending_change *change);

/* Gives the note, for the caller to add to. It is NULL if nothing was noted. */
INTERNAL lost_item *note_lost(lode_world *world, agent *a, lode_cause cause, lode_id id,
                              int32_t priority, ruling last);
/* Notes on its agent that a layer which is not running dropped a change or a request. */
INTERNAL void note_stopped(lode_world *world, agent *layer, lode_cause cause, lode_id id,
                           int32_t priority);
INTERNAL void forget_lost(lode_world *world, agent *a);

static inline int64_t change_rank(const pending_change *change)
{
    return rank_from(change->priority, change->traits);
}

/* The one of the highest rank, and of equals the earliest. */
static inline pending_change *best_change(const agent *a)
{
    pending_change *best = a->changes;
    for (pending_change *other = best ? best->next : NULL; other; other = other->next)
        best = change_rank(other) > change_rank(best) ? other : best;
    return best;
}

/* Whether a handler that began after that serial has asked the agent or layer for a change. */
static inline bool has_change_after(const agent *a, uint64_t serial)
{
    for (const pending_change *change = a->changes; change; change = change->next)
        if (change->source > serial)
            return true;
    return false;
}

#endif
