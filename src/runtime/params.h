/* Parameters, which an agent shares with its layers, and the triggers among them. */
#ifndef LODE_RUNTIME_PARAMS_H
#define LODE_RUNTIME_PARAMS_H

#include "world.h"

/* Sets values only. It neither times triggers nor tells layers. */
INTERNAL lode_status set_named_params(lode_world *world, agent *a, const lode_param_value *params,
                                      size_t count, const char *place);
/* Gives a layer its agent's values. Only a running layer's are kept up to date. */
INTERNAL void copy_params_to_layer(agent *layer);
/* Times the triggers that a new agent was given as true. */
INTERNAL void time_spawned_triggers(agent *a);

/* Each trigger that is set and has at least the age `from` gets the age `to`. */
INTERNAL void age_triggers(agent *a, unsigned from, unsigned to);
/* Clears those that are TRIGGER_SEEN and whose time is over. */
INTERNAL void expire_triggers(lode_world *world, agent *a);
/* Clears those that the rule or table behind the world's `move` used. */
INTERNAL void clear_used_triggers(lode_world *world, agent *a);
/* Before a `when` function is called. The machine's `function_count` stands for a table's. */
INTERNAL void forget_read_triggers(const agent *a, lode_id function);

/* Whether the trigger with that slot is set. */
static inline bool is_triggered(const agent *a, lode_id slot)
{
    return params_of(a)[machine_of(a)->triggers[slot].param] != 0;
}

#endif
