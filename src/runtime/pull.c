/* A tick that hands `update`, `exit` and `enter` to the host, instead of calling them.
 *
 * It follows the plain turn of tick.c for as long as no other handler or observer could run. Such a
 * stretch of a turn is called quiet. The rest is left to take_turn and resume_turn. */
#include "arbiter/arbiter.h"
#include "calm_turn.h"
#include "errors.h"
#include "handlers.h"
#include "messages.h"
#include "moves.h"
#include "schedule.h"
#include "tick.h"

/* The values of the world's `pull_step`. */
enum {
    NOT_PULLING, /* also while the engine runs handlers itself */
    BEFORE_TURN, /* of the first awake agent from the cursor on */
    AFTER_CALL,  /* the last call is over, and the rest of its turn is not quiet */
    /* From here on, the outermost call has been handed out. */
    IN_CALL,
    IN_SOLE_UPDATE, /* of a plain turn */
    IN_CALM_TURN,
    IN_PACED_TURN
};

static bool can_move_quietly(const lode_world *world, const agent *a)
{
    return !world->observed && machine_of(a)->function_count == 0 && !machine_of(a)->moved.fn;
}

static bool is_quiet(const lode_world *world, const agent *a)
{
    return !(a->flags & (SPECIAL_TURN | LEAVING)) && !a->requests && !world->deferred.first &&
           !run_is_pending(a, leaf_of(a)) &&
           (!(a->flags & NEEDS_DECISION) || can_move_quietly(world, a));
}

static bool can_deliver_quietly(const lode_world *world, const agent *a)
{
    return can_move_quietly(world, a) && !machine_of(a)->has_on_handlers;
}

/* ---- The steps of a quiet turn. Each is true if it has handed out a call. ---- */

static bool hand_out(lode_world *world, agent *a, lode_hook hook, lode_id of,
                     const lode_handler *handler)
{
    if (!handler->fn)
        return false;
    prepare_outermost(world, a, hook, of, handler);
    world->pull_step = IN_CALL;
    return true;
}

static bool pull_enters(lode_world *world, agent *a, unsigned depth)
{
    const state *leaf = leaf_of(a);
    world->outermost.call.data = a->data;
    for (; depth <= leaf->depth; depth++) {
        const state *entered = level_of(a, leaf, depth);
        if (hand_out(world, a, LODE_ENTER, entered->id, &entered->enter))
            return true;
    }
    complete_move(world, a);
    sleep_if_idle(world, a, leaf);
    return false;
}

/* `levels` of the active states, counted from the top, have not exited yet. */
static bool pull_exits(lode_world *world, agent *a, unsigned levels)
{
    const state *leaf = leaf_of(a);
    world->outermost.call.to = world->move.leaf->id;
    while (levels-- > world->kept) {
        const state *left = level_of(a, leaf, levels);
        if (hand_out(world, a, LODE_EXIT, left->id, &left->exit))
            return true;
    }
    switch_state(world, a);
    return pull_enters(world, a, world->kept);
}

static bool pull_decision(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    if (a->flags & NEEDS_DECISION && decide(world, a)) {
        begin_move(world, a);
        return pull_exits(world, a, leaf->depth + 1U);
    }
    sleep_if_idle(world, a, leaf);
    return false;
}

static bool pull_updates(lode_world *world, agent *a, unsigned depth)
{
    const state *leaf = leaf_of(a);
    for (; depth <= leaf->depth; depth++) {
        const state *active = level_of(a, leaf, depth);
        if (hand_out(world, a, LODE_UPDATE, active->id, &active->update))
            return true;
    }
    return pull_decision(world, a);
}

static void hand_out_sole_update(lode_world *world, agent *a, unsigned step)
{
    const state *leaf = leaf_of(a);
    prepare_outermost(world, a, LODE_UPDATE, leaf->sole_update_of, &leaf->sole_update);
    world->pull_step = step;
}

static bool pull_calm_turn(lode_world *world, agent *outer)
{
    agent *a = begin_paced_turn(world, outer);
    if (a)
        hand_out_sole_update(world, a, IN_PACED_TURN);
    else if ((a = begin_calm_turn(world, outer)) != NULL)
        hand_out_sole_update(world, a, IN_CALM_TURN);
    return a != NULL;
}

static bool pull_turn(lode_world *world, agent *a)
{
    if (a->messages)
        (void)deliver_messages(world, a);
    const state *leaf = leaf_of(a);
    if (!leaf->updates)
        return pull_decision(world, a);
    if (leaf->sole_update.fn) {
        hand_out_sole_update(world, a, IN_SOLE_UPDATE);
        return true;
    }
    return hand_out(world, a, LODE_UPDATE, LODE_NONE, &machine_of(a)->update) ||
           pull_updates(world, a, 0);
}

static bool pull_rest_of_turn(lode_world *world, agent *a, const lode_call *last)
{
    if (last->state == LODE_NONE)
        return pull_updates(world, a, 0);
    unsigned depth = a->population->states[last->state].depth;
    if (last->hook == LODE_UPDATE)
        return pull_updates(world, a, depth + 1);
    return last->hook == LODE_EXIT ? pull_exits(world, a, depth) : pull_enters(world, a, depth + 1);
}

/* ---- The tick ---- */

static void end_pulled_turn(lode_world *world)
{
    world->cursor++;
    world->pull_step = BEFORE_TURN;
}

/* A handler that has added an observer makes the rest of its move loud. */
static void end_pulled_call(lode_world *world)
{
    const frame *last = &world->outermost;
    world->running = NULL;
    if (!is_quiet(world, last->a) || (last->call.hook != LODE_UPDATE && world->observed))
        world->pull_step = AFTER_CALL;
    else if (!pull_rest_of_turn(world, last->a, &last->call))
        end_pulled_turn(world);
}

/* NULL once every agent has had its turn. */
static agent *next_awake_agent(lode_world *world)
{
    size_t position = world->cursor;
    if (position < world->end && UNLIKELY(!bits_has(world->awake[0], position)))
        position = next_awake(world, position);
    world->cursor = position < world->end ? position : world->end;
    return position < world->end ? agent_at(world, world->order.items[position]) : NULL;
}

/* Gives the next call, or NULL where the engine has to run handlers itself or the tick is over. */
static FLATTEN NEVER_INLINE const lode_call *pull_quietly(lode_world *world)
{
    ASSERT(world->pull_step < IN_CALM_TURN);
    if (world->pull_step >= IN_CALL)
        end_pulled_call(world);
    while (world->pull_step == BEFORE_TURN) {
        agent *a = next_awake_agent(world);
        if (!a)
            return NULL;
        prefetch_neighbour(a);
        if (is_quiet(world, a) && (!a->messages || can_deliver_quietly(world, a))) {
            if (!pull_turn(world, a))
                end_pulled_turn(world);
        } else if (!pull_calm_turn(world, a)) {
            return NULL;
        }
    }
    return world->pull_step >= IN_CALL ? &world->outermost.call : NULL;
}

/* Without an agent, it is the rest of the turn after the last call. */
static void take_loud_turn(lode_world *world, agent *a)
{
    world->pull_step = NOT_PULLING;
    if (a)
        take_turn(world, a);
    else
        resume_turn(world, world->outermost.a, &world->outermost.call);
    end_pulled_turn(world);
}

lode_status lode_world_begin_tick(lode_world *world, double dt, void *context)
{
    lode_status status = begin_tick(world, dt, context);
    if (status == LODE_OK) {
        world->cursor = 0;
        world->pull_step = BEFORE_TURN;
    }
    return status;
}

/* ---- The commonest step: from one agent's sole `update` to the next agent's ---- */

static inline bool has_nothing_to_decide(const agent *a)
{
    return !(a->flags & (SPECIAL_TURN | LEAVING | NEEDS_DECISION)) && !a->requests;
}

static inline const lode_call *pull_after_sole_update(lode_world *world)
{
    if (!has_nothing_to_decide(world->outermost.a) || world->deferred.first)
        return pull_quietly(world);
    agent *a = awake_neighbour(world);
    if (!a || !has_nothing_to_decide(a) || a->messages || !leaf_of(a)->sole_update.fn)
        return pull_quietly(world);
    prefetch_neighbour(a);
    world->cursor++;
    world->running = NULL;
    hand_out_sole_update(world, a, IN_SOLE_UPDATE);
    return &world->outermost.call;
}

static FLATTEN NEVER_INLINE const lode_call *pull_after_calm_turn(lode_world *world)
{
    if (world->turn.a) {
        world->pull_step = AFTER_CALL;
        return NULL;
    }
    agent *neighbour = awake_neighbour(world);
    end_pulled_turn(world);
    if (!neighbour || !pull_calm_turn(world, neighbour))
        return pull_quietly(world);
    prefetch_neighbour(neighbour);
    return &world->outermost.call;
}

/* `next` is the layer whose `update` comes next in this turn, or NULL. */
ALWAYS_INLINE const lode_call *pull_next_update(lode_world *world, agent *next)
{
    world->running = NULL;
    if (!next)
        return pull_after_calm_turn(world);
    prefetch_neighbour(next);
    hand_out_sole_update(world, next, world->pull_step);
    return &world->outermost.call;
}

static FLATTEN NEVER_INLINE const lode_call *pull_after_calm_update(lode_world *world)
{
    return pull_next_update(world, continue_calm_turn(world));
}

static inline const lode_call *pull_without_handlers(lode_world *world)
{
    if (world->pull_step == IN_SOLE_UPDATE)
        return pull_after_sole_update(world);
    if (world->pull_step == IN_PACED_TURN)
        return pull_next_update(world, continue_paced_turn(world));
    return world->pull_step == IN_CALM_TURN ? pull_after_calm_update(world) : pull_quietly(world);
}

static NEVER_INLINE const lode_call *pull_with_handlers(lode_world *world)
{
    const lode_call *call;
    while (!(call = pull_without_handlers(world)) && world->pull_step != NOT_PULLING) {
        agent *a = world->pull_step == BEFORE_TURN ? next_awake_agent(world) : NULL;
        if (!a && world->pull_step == BEFORE_TURN)
            break;
        take_loud_turn(world, a);
    }
    return call;
}

const lode_call *lode_world_next_call(lode_world *world, bool may_run_handlers)
{
    if (!world)
        return NULL;
    return may_run_handlers ? pull_with_handlers(world) : pull_without_handlers(world);
}

lode_status lode_world_end_tick(lode_world *world, lode_answer last)
{
    if (!world || world->pull_step == NOT_PULLING)
        return refuse(world, LODE_INVALID, "end_tick: lode_world_begin_tick has not begun a tick");
    if (world->pull_step >= IN_CALL) {
        world->running = NULL;
        if (last == LODE_ERROR)
            note_failure(world, &world->outermost);
    }
    if (world->pull_step != BEFORE_TURN)
        take_loud_turn(world, NULL);
    for (agent *a; (a = next_awake_agent(world)) != NULL;)
        take_loud_turn(world, a);
    world->pull_step = NOT_PULLING;
    return end_tick(world);
}
