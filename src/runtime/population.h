/* What a world keeps for each machine while it has agents of it. */
#ifndef LODE_RUNTIME_POPULATION_H
#define LODE_RUNTIME_POPULATION_H

#include "world.h"

/* Counts one more member. NULL without memory, or when the message names run out. */
INTERNAL population *population_join(lode_world *world, const lode_machine *machine,
                                     lode_status *status);
INTERNAL void population_leave(lode_world *world, population *group);
/* Gives the agent the extras of a new member of its population. */
INTERNAL bool take_extras(agent *a);

/* The machine's id for one of the world's messages, or LODE_NONE if no `on` entry has it. */
static inline lode_id own_message_id(const population *group, lode_id message)
{
    const message_entry *entry = &group->messages[(uint32_t)message & group->message_mask];
    while (UNLIKELY(entry->in_world != message) && entry->in_world != LODE_NONE)
        entry = &group->messages[(size_t)(entry + 1 - group->messages) & group->message_mask];
    return entry->in_machine;
}

/* ---- extras.c ---- */

/* Sets where each part lies in a member's extras, and their size. */
INTERNAL void lay_out_extras(population *group);
/* Gives each part the value that a new agent has. */
INTERNAL void reset_extras(agent *a);

#endif
