/* The tick, and the three kinds of turn: plain, extended and exact. */
#ifndef LODE_RUNTIME_TICK_H
#define LODE_RUNTIME_TICK_H

#include "world.h"

/* ---- tick.c ---- */

/* A tick is begin_tick, then take_turn for each awake agent, then end_tick. */
INTERNAL lode_status begin_tick(lode_world *world, double dt, void *context);
INTERNAL void take_turn(lode_world *world, agent *a);
INTERNAL lode_status end_tick(lode_world *world);
/* The rest of the turn, after the world's `outermost` handler has ended outside the engine. */
INTERNAL void resume_turn(lode_world *world, agent *a, const lode_call *last);
/* Puts a plain agent to sleep, if the next tick would find nothing to do. */
INTERNAL void sleep_if_idle(lode_world *world, agent *a, const state *leaf);
/* Runs the machine's `update`, then each active state's; or, if `last` is not NULL, those that
 * come after that call. False once the agent has been removed. */
INTERNAL bool run_updates(lode_world *world, agent *a, const lode_call *last);

/* An agent with none of these flags has a plain turn. */
enum { SPECIAL_TURN = PAUSED | JOINING | EXTENDED | RUN_RESTARTS };

/* Whether the agent is EXTENDED, with default timing, and just the world's `dt` passes for it. */
static inline bool keeps_pace(const lode_world *world, const agent *a)
{
    return (a->flags & (SPECIAL_TURN | HAS_DETAILS)) == EXTENDED &&
           a->epoch + world->now <= LATEST_CLOCK;
}

/* It sets only what a turn with default timing reads in the world's tick. */
static inline void begin_default_turn(lode_world *world, agent *a, flicks clock)
{
    turn_state *turn = &world->turn;
    ASSERT(!turn->a && !turn->awaited && !(a->flags & IS_LAYER));
    turn->a = a;
    turn->number++;
    turn->clock = clock;
    turn->has_decided = false;
}

/* ---- extended_turn.c ---- */

/* These two bracket all use of the world's `turn`. */
INTERNAL void begin_turn(lode_world *world, agent *a, flicks clock);
INTERNAL void end_turn(lode_world *world, agent *a);
/* One is for the world's tick, and the other for lode_agent_tick. */
INTERNAL void take_extended_turn(lode_world *world, agent *a);
INTERNAL void take_turn_by_hand(lode_world *world, agent *a, flicks dt);
/* A shorter way to the first, for the agent at the cursor and for as many after it as keep pace.
 * It gives the position of the last. */
INTERNAL size_t take_turns_that_keep_pace(lode_world *world, agent *a);
/* The rest of a turn, after that call has unwound it. */
INTERNAL void resume_extended_turn(lode_world *world, const lode_call *last);
/* One round of `settle` with default timing. True if it moved or cut delivery short. */
INTERNAL bool settle_round(lode_world *world, agent *a);

/* ---- exact_turn.c ---- */

/* All of a turn after begin_turn; or, if `last` is not NULL, after that call of `update`. */
INTERNAL void step_exact(lode_world *world, agent *a, const lode_call *last);
/* False if the agent was removed, or if it found no rest: then the world's error says so. */
INTERNAL bool come_to_rest(lode_world *world, agent *a);

/* ---- settle.c ---- */

/* Sets the world's error to the moves that repeat in its `turn`. */
INTERNAL lode_status refuse_cycle(lode_world *world, const agent *a, const char *what_failed);

#endif
