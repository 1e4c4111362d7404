/* Letting an agent make all the moves that need no time. */
#include "tick.h"

#include "clock.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "layers.h"
#include "schedule.h"

static void add_logged_move(text *out, const move_log *log, size_t move)
{
    const agent *mover = log->movers[move % REMEMBERED_MOVES];
    if (out->bytes.count > 0)
        text_add(out, " -> ");
    if (mover->flags & IS_LAYER)
        text_add(out, "%s.", machine_of(mover->outer)->layers[mover->place.index].name);
    text_add(out, "%s",
             name_of(machine_of(mover), LODE_STATES, log->states[move % REMEMBERED_MOVES]));
}

static bool is_same_move(const move_log *log, size_t one, size_t other)
{
    return log->movers[one % REMEMBERED_MOVES] == log->movers[other % REMEMBERED_MOVES] &&
           log->states[one % REMEMBERED_MOVES] == log->states[other % REMEMBERED_MOVES];
}

/* Names the last turn of the loop, or as much of it as is remembered. */
lode_status refuse_cycle(lode_world *world, const agent *a, const char *what_failed)
{
    const move_log *log = &world->turn.moves;
    const lode_machine *machine = machine_of(a);
    if (log->count < 2)
        return refuse(
            world, LODE_LIMIT,
            "%s #%lu %s: its own messages, changes, triggers or `run` keep it going in %s",
            machine->name, (unsigned long)a->number, what_failed,
            name_of(machine, LODE_STATES, a->state));
    size_t last = log->count - 1;
    size_t period = 1;
    while (period < last && period < REMEMBERED_MOVES - 1 &&
           !is_same_move(log, last - period, last))
        period++;
    text states = text_make(&world->allocator);
    for (size_t move = last - period; move <= last; move++)
        add_logged_move(&states, log, move);
    (void)refuse(world, LODE_LIMIT, "%s #%lu %s: it repeats %s", machine->name,
                 (unsigned long)a->number, what_failed, text_string(&states));
    text_free(&states);
    return LODE_LIMIT;
}

static lode_status settle_in_rounds(lode_world *world, agent *a)
{
    const move_log *log = &world->turn.moves;
    /* A round with no move takes a message or a cue, and handlers could send messages for ever. */
    size_t still_rounds = LODE_MAX_SETTLE + world->message_count;
    for (;;) {
        size_t moves_before = log->count;
        if (!settle_round(world, a) || a->flags & LEAVING)
            return LODE_OK;
        if (log->count >= LODE_MAX_SETTLE)
            return refuse_cycle(world, a, "did not settle in 1000 moves");
        if (log->count == moves_before && still_rounds-- == 0)
            return refuse(world, LODE_LIMIT, "%s #%lu did not settle: messages keep coming in %s",
                          machine_of(a)->name, (unsigned long)a->number,
                          name_of(machine_of(a), LODE_STATES, a->state));
    }
}

static lode_status settle_agent(lode_world *world, agent *a)
{
    turn_state *turn = &world->turn;
    turn->moves.count = 0;
    if (!is_exact(a))
        return settle_in_rounds(world, a);
    turn->own_from = world->serial;
    turn->steps = turn->last_move = 0;
    flag_all_dirty(a);
    come_to_rest(world, a);
    return turn->is_stuck ? LODE_LIMIT : LODE_OK;
}

lode_status lode_agent_settle(lode_agent handle, void *context)
{
    agent *a;
    lode_status status = whole_agent_of(handle, "settle", &a);
    if (status != LODE_OK)
        return status;
    lode_world *world = handle.world;
    if (world->depth > 0)
        return refuse_in_handler(world, "settle");
    outer_call outer = begin_call(world, context);
    if (flush_deferred(world, a)) {
        wake(world, a);
        begin_turn(world, a, clock_of(world, a));
        status = settle_agent(world, a);
        end_turn(world, a);
    }
    world->failed &= status == LODE_OK; /* the error text is that of the status returned */
    lode_status handlers = end_call(world, outer);
    return status != LODE_OK ? status : handlers;
}
