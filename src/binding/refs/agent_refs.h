/* The userdata and the owner of each agent, by its slot. */
#ifndef LODE_BINDING_REFS_AGENT_REFS_H
#define LODE_BINDING_REFS_AGENT_REFS_H

#include "../util/held.h"
#include "script_machine.h"
#include "world_box.h"

enum { SLOTS_IN_WORD = 32 };

/* Whether the slot's anchors hold the userdata and the owner of the agent that is in it. They do
 * not yet for an agent that is being spawned, or that a C host spawned. */
static inline bool is_registered(const world_box *box, uint32_t slot)
{
    return slot / SLOTS_IN_WORD < box->registered_words &&
           box->registered[slot / SLOTS_IN_WORD] >> slot % SLOTS_IN_WORD & 1;
}

static inline bool is_layer_handle(lode_agent handle)
{
    return lode_agent_layer_index(handle) != LODE_NONE;
}

/* Whether some agent's userdata cannot be used without the further checks of check_alive. */
static inline bool has_doubtful_agents(const world_box *box)
{
    return box->unknown_machines > 0 || box->pending_spawn.world;
}

/* Pops a userdata from push_new_agent and the owner above it, and makes them that agent's. It may
 * raise for lack of memory, but runs no finaliser. */
BINDING void register_agent(lua_State *L, int self, world_box *box, lode_agent handle);

/* The machine of the agent at 1. Raises if the agent has been removed. */
BINDING script_machine *check_alive(lua_State *L, const agent_ref *ref);

/* The handle of the live agent at 1. */
static inline lode_agent check_handle(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    check_alive(L, ref);
    return handle_in(ref);
}

/* Only the engine knows a new agent's slot, so its userdata and owner wait as the pending spawn.
 * set_pending_spawn pops the two. identify_pending_spawn gives the userdata its handle, and
 * clear_pending_spawn lets both go. Of the four, only register_pending_spawn allocates; it moves
 * them to the slot, if any wait. */
BINDING void set_pending_spawn(lua_State *L, int self);
BINDING void identify_pending_spawn(lua_State *L, int self, const world_box *box);
BINDING void clear_pending_spawn(lua_State *L, int self, world_box *box);
BINDING void register_pending_spawn(lua_State *L, int self, world_box *box);

/* Pushes the userdata of an agent or a layer, and makes one if scripts have not met it yet. For an
 * agent of a machine that was built in C, it pushes nothing and is false. */
BINDING bool push_known_agent(lua_State *L, int self, world_box *box, lode_agent handle);

/* Makes the userdata of all the agent's layers now, so that starting one allocates nothing. */
BINDING void register_layers(lua_State *L, int self, world_box *box, lode_agent handle);

/* For refs.c. */
BINDING void on_release_agent(void *user, uint32_t slot, void *owner);
BINDING void on_release_slot(void *user, uint32_t slot);
BINDING void sweep_agents(lua_State *L, int self, world_box *box);
BINDING void free_agent_refs(world_box *box);

/* `guard #1`, or `mech #1, layer "legs"`. The agent must be alive. */
BINDING void push_agent_name(lua_State *L, lode_agent handle);

/* Pushes what keeps the agent's machine alive, whatever finalisers do. */
BINDING held *hold_machine_of(lua_State *L, const agent_ref *ref);

#endif
