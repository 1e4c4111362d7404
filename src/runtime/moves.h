/* Making the move that the arbiter chose. */
#ifndef LODE_RUNTIME_MOVES_H
#define LODE_RUNTIME_MOVES_H

#include "priority.h"

/* Where a change, rule or transit to that state ends, by `start` and history. */
INTERNAL const state *resolve_leaf(const agent *a, const state *target);
/* Does nothing unless the parent has `history` and is the leaf's. */
INTERNAL void remember_leaf(agent *a, const state *parent, const state *leaf);

/* Makes the world's `move`, whose data has been retained. */
INTERNAL void apply_move(lode_world *world, agent *a);
/* Its parts: before the `exit` handlers, between those and `enter`, and after `enter`. */
INTERNAL void begin_move(lode_world *world, agent *a);
INTERNAL void switch_state(lode_world *world, agent *a);
INTERNAL void complete_move(lode_world *world, agent *a);
/* Goes on with it after the `exit` or `enter` that unwound. */
INTERNAL void recover_move(lode_world *world, agent *a, const lode_call *failed);

/* Each covers the leaf and its ancestors from depth `kept` on. */
INTERNAL void run_exits(lode_world *world, agent *a, unsigned kept, lode_id next);
INTERNAL void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock);
INTERNAL void run_enters(lode_world *world, agent *a, unsigned kept);
/* Drops what lasts for one stay in a leaf: the token, the memory and scoped messages. */
INTERNAL void end_stay(lode_world *world, agent *a);
INTERNAL void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id,
                         int32_t priority);

#endif
