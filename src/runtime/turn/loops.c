/* Stopping an agent that is caught in a loop, and naming that loop. */
#include "turn.h"

static void add_logged_move(text *out, const move_log *log, size_t move, bool is_first)
{
    const agent *mover = log->movers[move % REMEMBERED_MOVES];
    if (!is_first)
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

NEVER_INLINE void log_move(lode_world *world, const agent *a)
{
    move_log *log = &world->turn.moves;
    if (log->of != outer_of(a) || log->tick != world->tick.number)
        log->count = 0;
    log->of = outer_of(a);
    log->tick = world->tick.number;
    log->movers[log->count % REMEMBERED_MOVES] = a;
    log->states[log->count++ % REMEMBERED_MOVES] = (uint16_t)world->move.leaf->id;
}

/* Names the last time round the loop, or as much of it as is remembered. */
static void name_loop(text *out, const lode_world *world, const agent *outer)
{
    const move_log *log = &world->turn.moves;
    if (log->of != outer || log->tick != world->tick.number || log->count < 2) {
        text_add(out, "messages, changes, triggers or `run` keep it going in %s",
                 name_of(machine_of(outer), LODE_STATES, outer->state));
        return;
    }
    size_t last = log->count - 1;
    size_t period = 1;
    while (period < last && period < REMEMBERED_MOVES - 1 &&
           !is_same_move(log, last - period, last))
        period++;
    text_add(out, "it repeats ");
    for (size_t move = last - period; move <= last; move++)
        add_logged_move(out, log, move, move == last - period);
}

NEVER_NULL NEVER_INLINE turn_step give_up(lode_world *world, agent *outer)
{
    turn_state *turn = &world->turn;
    if (world->tick.runs_no_handlers) {
        turn->step = GIVE_UP;
        return LEAVE_TURN;
    }
    /* The next agent reuses the scratch data, so clear what depends on it. */
    for (agent *a = outer; a; a = next_running(a)) {
        a->flags &= (uint16_t)~RUN_HAS_MESSAGE;
        scratch_of(a)->table = NULL;
    }
    mark_all_dirty(world, outer);
    outer->flags |= STUCK;

    agent_label label;
    text loop = text_make(&world->allocator);
    name_loop(&loop, world, outer);
    if (turn->has_too_many)
        (void)set_error(world, LODE_LIMIT, "%s had %d turns in one millisecond: %s",
                        label_agent(&label, outer), LODE_MAX_TURNS, text_string(&loop));
    else
        (void)set_error(world, LODE_LIMIT, "%s did not %s in %d steps: %s",
                        label_agent(&label, outer), turn->is_settling ? "settle" : "come to rest",
                        LODE_MAX_SETTLE, text_string(&loop));
    text_free(&loop);
    turn->moves.count = 0;
    if (!turn->is_settling)
        report_error(world, outer);
    return END_TURN;
}

NEVER_INLINE void count_turn(lode_world *world, const agent *outer)
{
    turn_state *turn = &world->turn;
    loop_tally *tally = &world->tallies[outer->position];
    unsigned millisecond = world->tick.millisecond & ((1U << 18) - 1);
    unsigned turns = tally->millisecond == millisecond ? tally->turns + 1U : 1;
    STATIC_ASSERT(LODE_MAX_TURNS < (1 << 14) - 1, "a count of turns fits in its field");
    tally->millisecond = millisecond & ((1U << 18) - 1);
    tally->turns = turns & ((1U << 14) - 1);
    turn->is_near_limit = turns + NEAR_LIMIT > LODE_MAX_TURNS;
    turn->has_too_many = turns > LODE_MAX_TURNS;
    if (turn->has_too_many)
        turn->steps = LODE_MAX_SETTLE;
}
