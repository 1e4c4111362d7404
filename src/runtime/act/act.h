/* What changes agents: their memory, moves, spawns, deliveries, pauses and deferred work. */
#ifndef LODE_RUNTIME_ACT_H
#define LODE_RUNTIME_ACT_H

#include "../decide/decide.h"

/* ---- population.c ---- */

/* Counts one more member. NULL if out of memory, or when the message names run out. */
INTERNAL population *population_join(lode_world *world, const lode_machine *machine,
                                     lode_status *status);
INTERNAL void population_leave(lode_world *world, population *group);
/* Gives the agent the machine data of a new member of its population. */
INTERNAL bool alloc_machine_data(agent *a);
/* Gives each part of the machine data the value that a new agent has. */
INTERNAL void reset_machine_data(agent *a);

/* ---- records.c ---- */

/* Takes a slot with the machine data of a new member. The record is in no order and has no state.
 */
INTERNAL lode_status alloc_record(lode_world *world, const lode_machine *machine, agent **taken);
/* Gives back a record that no handle refers to, but not the records of its layers. */
INTERNAL void free_record(lode_world *world, agent *a);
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

/* ---- resume.c. Those that give a bool give false if out of memory. ---- */

/* For the world's `move`: a bit for the depth of each state that it leaves, and that can resume. */
INTERNAL uint64_t depths_to_park(const lode_world *world, const agent *a);
/* Notes where the record is in those states and all below them. */
INTERNAL bool park_states(lode_world *world, agent *a, uint64_t depths);
/* For a layer that stops. It is parked if the state that runs it is, and keeps no notes itself. */
INTERNAL void end_layer_playback(lode_world *world, agent *layer);
/* The state that goes on where it was left, in a move that names `target`; or NULL. */
INTERNAL const state *state_to_resume(const agent *a, const state *target, const state *leaf);
/* For a state that is entered afresh. */
INTERNAL void forget_parked(lode_world *world, agent *a, const state *s);
/* For the states from that depth on, which have just been entered. */
INTERNAL bool resume_states(lode_world *world, agent *a, unsigned depth);
/* Gives a layer that starts what was parked of it, and returns its leaf; or NULL. */
INTERNAL const state *take_parked_layer(lode_world *world, agent *layer);

/* ---- moves.c ---- */

/* A move is begin_move, the `exit` handlers, switch_state, the `enter` handlers and complete_move.
 * The turn calls them for the world's `move`. */
INTERNAL void begin_move(lode_world *world, agent *a);
INTERNAL void switch_state(lode_world *world, agent *a);
INTERNAL void complete_move(lode_world *world, agent *a);

/* It covers the leaf and its ancestors from depth `kept` on. */
INTERNAL void begin_state(agent *a, const state *leaf, unsigned kept, flicks clock);
/* These call the handlers of all active states at once, for a machine that starts or stops. */
INTERNAL void run_enters(lode_world *world, agent *a);
INTERNAL void run_exits(lode_world *world, agent *a);
/* Does nothing unless the parent has `history` and is the leaf's. */
INTERNAL void remember_leaf(agent *a, const state *parent, const state *leaf);
/* Drops what lasts for one visit to a leaf: the token, the memory and scoped messages. */
INTERNAL void end_visit(lode_world *world, agent *a);
INTERNAL void note_cause(const lode_world *world, agent *a, lode_cause cause, lode_id id,
                         int32_t priority);

/* Starts the layers that the active states from depth `kept` on list, and first, if `own_too`,
 * those of the machine. It passes over those that are running. */
INTERNAL void start_layers(lode_world *world, agent *a, unsigned kept, bool own_too);
/* Stops the same layers, in the reverse order. */
INTERNAL void stop_layers(lode_world *world, agent *a, unsigned kept, bool own_too);
/* Each includes the layers below this one. `data` goes to its `enter` handlers. */
INTERNAL void start_layer(lode_world *world, agent *layer, lode_data data);
INTERNAL void stop_layer(lode_world *world, agent *layer);
/* Lists the running layers again, from the active states and the STOPPED flags. */
INTERNAL void list_running_layers(agent *outer);
/* False while that leaf ends the machine. */
INTERNAL bool runs_own_layers(const agent *a, const state *leaf);

/* ---- spawn.c ---- */

/* The deferred halves of a spawn and a removal. */
INTERNAL void enter_spawned(lode_world *world, agent *a);
INTERNAL void leave_world(lode_world *world, agent *a, bool skips_exit);
INTERNAL void destroy_agent(lode_world *world, agent *a);
/* Refuses a spawn of that machine if the world or the machine does not allow one. */
INTERNAL lode_status check_spawn(lode_world *world, const lode_machine *machine);
/* Makes an agent in its first state, by a `def` that has no `saved`. It is not in the world yet. */
INTERNAL lode_status create_fresh_agent(lode_world *world, const lode_spawn_def *def, agent **a);

/* ---- deferred.c ---- */

/* What an outer call had, while a public call that can run handlers is in progress. */
typedef struct saved_call_state {
    void *context;
    bool failed;
} saved_call_state;

INTERNAL saved_call_state begin_call(lode_world *world, void *context);
/* The outermost call also does the deferred work. */
INTERNAL lode_status end_call(lode_world *world, saved_call_state outer);
INTERNAL void run_deferred(lode_world *world);

/* Does what the last handler left to do. False if that was to remove this agent. */
static inline bool flush_deferred(lode_world *world, const agent *a)
{
    if (UNLIKELY(world->deferred.first))
        run_deferred(world);
    return !(a->flags & REMOVAL_PENDING);
}

/* ---- calls.c ---- */

/* Admits an agent that has its state, and runs or defers its `enter`. If that fails for lack of
 * memory, the agent is discarded. */
INTERNAL lode_status finish_spawn(lode_world *world, agent *a, const lode_spawn_def *def,
                                  lode_agent *spawned, void *context);

/* ---- delivery.c ---- */

/* Posts a message that has waited for the end of the round or of the tick. */
INTERNAL void post_deferred_message(lode_world *world, const deferred_work *sending);
/* Takes the agent's first message in its turn, and offers it to each of its machines. True if that
 * has decided a move already, which is then the world's `move`. */
INTERNAL bool deliver_message(lode_world *world, agent *outer);

/* Offers the record's kept messages again, oldest first. True if anything may have come of it. */
INTERNAL bool offer_kept_messages(lode_world *world, agent *a);

/* ---- pause.c ---- */

/* Applies the speed and the pause that other agents have asked for in this round. */
INTERNAL void apply_asked_clock(lode_world *world, agent *outer);
/* Begins a timed pause now, or makes one longer. The agent must have rare data. */
INTERNAL void begin_pause(lode_world *world, agent *outer, flicks length);
/* Ends a timed pause, and rounds the clock afresh from now. The agent must have rare data. */
INTERNAL void restart_clock(const lode_world *world, agent *outer);

#endif
