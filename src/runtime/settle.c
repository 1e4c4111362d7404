/* Letting an agent come to rest with no time passing. */
#include "arbiter/arbiter.h"

enum { REMEMBERED_MOVES = 16 };

/* Names the last turn of the loop, or as much of it as is remembered. */
static lode_status refuse_cycle(lode_world *world, const agent *a, const uint16_t *recent)
{
    size_t period = 1;
    while (period < REMEMBERED_MOVES - 1 &&
           recent[(LODE_MAX_SETTLE - 1 - period) % REMEMBERED_MOVES] != a->state)
        period++;
    text states = text_make(&world->allocator);
    for (size_t move = LODE_MAX_SETTLE - 1 - period; move < LODE_MAX_SETTLE; move++)
        text_add(&states, "%s%s", states.bytes.count > 0 ? " -> " : "",
                 name_of(machine_of(a), LODE_STATES, recent[move % REMEMBERED_MOVES]));
    (void)refuse(world, LODE_LIMIT, "%s #%lu did not settle in %d moves: it repeats %s",
                 machine_of(a)->name, (unsigned long)a->number, LODE_MAX_SETTLE,
                 text_string(&states));
    text_free(&states);
    return LODE_LIMIT;
}

static lode_status settle_agent(lode_world *world, agent *a)
{
    uint16_t recent[REMEMBERED_MOVES];
    size_t moves = 0;
    /* A round with no move takes a message, and handlers could send them for ever. */
    size_t still_rounds = LODE_MAX_SETTLE + world->message_count;
    for (;;) {
        world->barrier = world->serial;
        bool is_cut_short = deliver_messages(world, a);
        if (!(a->flags & LEAVING) && run_is_pending(a, leaf_of(a)))
            resume_run(world, a, false);
        bool has_moved = flush_deferred(world, a) && decide_and_move(world, a);
        if (!flush_deferred(world, a) || !(has_moved || is_cut_short))
            return LODE_OK;
        if (has_moved)
            recent[moves++ % REMEMBERED_MOVES] = a->state;
        if (moves == LODE_MAX_SETTLE)
            return refuse_cycle(world, a, recent);
        if (!has_moved && still_rounds-- == 0)
            return refuse(world, LODE_LIMIT, "%s #%lu did not settle: messages keep coming in %s",
                          machine_of(a)->name, (unsigned long)a->number,
                          name_of(machine_of(a), LODE_STATES, a->state));
    }
}

lode_status lode_agent_settle(lode_agent handle, void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (world->depth > 0)
        return refuse_in_handler(world, "settle");
    outer_call outer = begin_call(world, context);
    wake(world, a);
    lode_status status = settle_agent(world, a);
    world->failed &= status == LODE_OK; /* the error text is that of the status returned */
    lode_status handlers = end_call(world, outer);
    return status != LODE_OK ? status : handlers;
}
