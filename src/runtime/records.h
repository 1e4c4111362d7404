/* The memory of agents and layers: slots, extras and details. */
#ifndef LODE_RUNTIME_RECORDS_H
#define LODE_RUNTIME_RECORDS_H

#include "world.h"

/* Takes a slot with the extras of a new member. The record is in no order and has no state. */
INTERNAL lode_status take_record(lode_world *world, const lode_machine *machine, agent **taken);
/* Gives back a record that no handle refers to, but not the records of its layers. */
INTERNAL void give_record(lode_world *world, agent *a);
/* The record's details, which are made at first use. NULL without memory. */
INTERNAL agent_details *need_details(lode_world *world, agent *a);
/* Makes an agent EXTENDED, with details and the same clock. False without memory. */
INTERNAL bool extend_agent(lode_world *world, agent *a);
/* Whether every agent of the machine is EXTENDED. */
INTERNAL bool needs_extension(const lode_machine *machine);
/* Makes a record the agent's layer with that index. The layer is not running. */
INTERNAL void attach_layer(agent *outer, agent *layer, lode_id index);

/* Makes an agent whose clock reads 0, with all its layers. It has no state and no id yet. */
INTERNAL lode_status create_agent(lode_world *world, const lode_machine *machine, agent **created);
/* Undoes create_agent. */
INTERNAL void discard_agent(lode_world *world, agent *a);
/* Gives it the next id and the last place in the order. Call schedule_reserve first. */
INTERNAL void admit_agent(lode_world *world, agent *a, void *owner);

/* Gives back the record's requests, changes, messages, lost items, data and memory. */
INTERNAL void drop_pending(lode_world *world, agent *a);

/* Takes the agent out of the order, drops what it has pending, and makes its handles stale. */
INTERNAL void retire_agent(lode_world *world, agent *a);
/* Tells the host that a retired agent is gone for good, and lists it for free_destroyed. */
INTERNAL void release_agent_slot(lode_world *world, agent *a);
/* Lets the slots of those agents be used again. Nothing may still point to them. */
INTERNAL void free_destroyed(lode_world *world);

#endif
