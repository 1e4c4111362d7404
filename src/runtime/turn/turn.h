/* The turn and the tick. docs/semantics.md defines both. */
#ifndef LODE_RUNTIME_TURN_H
#define LODE_RUNTIME_TURN_H

#include "../act/act.h"

/* ---- stops.c ---- */

/* The reading of the agent's clock at which it has its next turn, or LODE_NEVER. It is the present
 * reading if a request or a trigger is overdue. */
INTERNAL flicks next_stop(const agent *outer, flicks clock);

/* The turns that an agent needs in each tick, besides those at its stops. Any other turn at the
 * start or the end of a tick would do nothing, and is skipped. */
enum { NEEDS_START = 1, NEEDS_END = 2, NEEDS_BOTH = 3, NEEDS_UPDATES = 4 };
INTERNAL unsigned needed_turns(const lode_world *world, const agent *outer);
/* Puts the agent in the world's sets for those turns. */
INTERNAL void join_sets(lode_world *world, agent *outer, unsigned needs);

/* ---- loops.c ---- */

/* Moves are logged only when a count is this close to its limit. */
enum { NEAR_LIMIT = 8 * REMEMBERED_MOVES };
INTERNAL void log_move(lode_world *world, const agent *a);
/* Counts a turn. After too many, the turn's next step gives up. */
INTERNAL void count_turn(lode_world *world, const agent *outer);
/* Reports the loop, and ends the agent's turns for this tick. It gives the next step. */
INTERNAL turn_step give_up(lode_world *world, agent *outer);

/* ---- turn.c ---- */

/* Each starts a turn of the agent, which becomes the turn in progress. In a round, one turn is
 * followed by more at once if the agent's clock has more stops at this moment. */
INTERNAL void begin_turns(lode_world *world, agent *outer);
INTERNAL void begin_only_updates(lode_world *world, agent *outer);
INTERNAL void begin_settling(lode_world *world, agent *outer);
/* Ends the updates of an agent that had nothing else due, with a move that nothing can contest. */
INTERNAL void move_after_updates(lode_world *world, agent *outer, const state *target);
/* Goes on with the turn in progress. True if it has left a call to make in the world's
 * `tick_frame`. Otherwise the turn is over, or has come to a handler while the tick
 * `runs_no_handlers`. */
INTERNAL bool continue_turn(lode_world *world);
/* Leaves that call in the world's `tick_frame`. `then` is where the turn goes on after it. */
INTERNAL turn_step hand_out(lode_world *world, agent *a, lode_hook hook, lode_id of,
                            const lode_handler *handler, turn_step then);

#endif
