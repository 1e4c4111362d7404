/* Hashes that tell, without asking the arbiter, whether a why can have changed. */
#ifndef LODE_TRACE_WHY_KEY_H
#define LODE_TRACE_WHY_KEY_H

#include "../runtime/world.h"

/* Covers all that the whys of an agent and its layers depend on, except what they have lost. Times
 * count from the entry to the state, as make_why's marks do, so agents that are in the same
 * position have the same key. Whatever a why begins to read must be added here. */
INTERNAL uint64_t key_of_whys(const lode_world *world, const agent *outer);
/* Covers what the record has lost. It is 0 if that is nothing. */
INTERNAL uint64_t key_of_losses(agent *a);

#endif
