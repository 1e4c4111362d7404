/* Refusing a call. Each of these sets the world's error text, and returns the status. */
#ifndef LODE_RUNTIME_ERRORS_H
#define LODE_RUNTIME_ERRORS_H

#include "world.h"

INTERNAL lode_status refuse(lode_world *world, lode_status status, const char *format, ...)
    FORMATS(3, 4);
INTERNAL lode_status refuse_stale(lode_agent handle);
INTERNAL lode_status refuse_closed(lode_world *world);
INTERNAL lode_status refuse_memory(lode_world *world);
INTERNAL lode_status refuse_in_handler(lode_world *world, const char *call);
/* For a call that drives, saves or removes a whole agent. */
INTERNAL lode_status refuse_layer(lode_world *world, const agent *layer, const char *call);
INTERNAL lode_status refuse_seconds(lode_world *world, const char *what, double seconds);
INTERNAL lode_status refuse_id(lode_world *world, const agent *a, lode_space space, lode_id id);
/* Gives the host a result, or frees one that ran out of memory. `out` points to its pointer. */
INTERNAL lode_status hand_over(lode_world *world, void *result, void *out);
/* Finds a name, or refuses it with the nearest. `place` begins the text. */
INTERNAL lode_status look_up(lode_world *world, const lode_machine *machine, lode_space space,
                             const char *name, const char *place, lode_id *id);
/* Finds the agent of a handle that must not be stale or a layer's. */
INTERNAL lode_status whole_agent_of(lode_agent handle, const char *call, agent **a);

typedef struct agent_label {
    char text[2 * LODE_MAX_NAME + 32];
} agent_label;

/* `guard #1`, or `guard #1, layer "legs"`. */
INTERNAL const char *label_agent(agent_label *label, const agent *a);

#endif
