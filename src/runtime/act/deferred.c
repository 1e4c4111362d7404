/* Work that waits until the handler or the move in progress is over, and the calls that do it. */
#include "act.h"

/* The work may count on taking its own node back before it runs a handler. */
static void run_first(lode_world *world)
{
    deferred_work work = take_deferred(world, &world->deferred);
    switch ((deferred_kind)work.kind) {
    case DEFERRED_ENTER:
        enter_spawned(world, work.a);
        break;
    case DEFERRED_REQUESTED:
        emit_requested(world, work.a, work.id, work.priority);
        break;
    case DEFERRED_ENDED:
        report_ending(world, &work);
        break;
    case DEFERRED_REMOVE:
        leave_world(world, work.a, work.skips_exit);
        break;
    case DEFERRED_DESTROY:
        destroy_agent(world, work.a);
        break;
    case DEFERRED_RESTORED_ENTRY:
        world->run_restored_entry(world, &work);
        break;
    default:
        ASSERT(work.kind == DEFERRED_EVENT);
        emit_deferred_event(world, &work);
    }
}

/* Each round is the work that the round before has caused. The first few are free, so that a
 * handler can spawn a crowd of any size. Past the limit the calls that add work are refused, and
 * so the queue drains. */
NEVER_INLINE void run_deferred(lode_world *world)
{
    enum { FREE_ROUNDS = 8 };
    ASSERT(!world->running);
    size_t counted = 0;
    for (size_t round = 0; world->deferred.first; round++) {
        const deferred_work *last = world->deferred.last;
        for (bool is_last = false; !is_last;) {
            is_last = world->deferred.first == last;
            counted += round >= FREE_ROUNDS;
            world->refuses_deferred = counted > LODE_MAX_DEFERRED;
            run_first(world);
        }
    }
    world->refuses_deferred = false;
}

saved_call_state begin_call(lode_world *world, void *context)
{
    saved_call_state outer = {world->context, world->failed};
    world->context = context;
    world->failed = false;
    if (world->depth++ == 0)
        world->tick_frame.call.context = context;
    return outer;
}

lode_status end_call(lode_world *world, saved_call_state outer)
{
    ASSERT(world->depth > 0);
    if (world->depth == 1) {
        if (world->deferred.first)
            run_deferred(world);
        if (world->destroyed_slots != NO_SLOT)
            free_destroyed(world);
    }
    lode_status status =
        world->failed ? set_error(world, LODE_FAILED, "%s", world->failure) : LODE_OK;
    world->context = outer.context;
    world->failed = outer.failed;
    world->depth--;
    return status;
}

lode_status lode_world_flush(lode_world *world, void *context)
{
    return world && world->deferred.first ? end_call(world, begin_call(world, context)) : LODE_OK;
}
