/* Work that waits until the handler, the move or the tick in progress is over. */
#include "deferred.h"

#include "clock.h"
#include "errors.h"
#include "handlers.h"
#include "messages.h"
#include "observers.h"
#include "requests.h"
#include "spawn.h"

deferred_work *defer(lode_world *world, void *node, deferred_kind kind, agent *a)
{
    deferred_queue *queue = kind >= DEFERRED_MESSAGE ? &world->after_tick : &world->deferred;
    deferred_work *added = (deferred_work *)memset(node, 0, sizeof *added);
    added->kind = (uint8_t)kind;
    added->a = a;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    queue->last = added;
    return added;
}

/* The work may count on taking its own node back before it runs a handler. */
static void run_first(lode_world *world, deferred_queue *queue)
{
    deferred_work work = *queue->first;
    pool_give(&world->nodes, queue->first);
    queue->first = work.next;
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
    case DEFERRED_EVENT:
        emit_deferred_event(world, &work);
        break;
    case DEFERRED_RESTORED_ENTRY:
        world->run_restored_entry(world, &work);
        break;
    case DEFERRED_MESSAGE:
        post_held_message(world, &work);
        break;
    case DEFERRED_CLOCK:
        if (is_alive(work.a))
            apply_asked_clock(world, work.a);
        break;
    }
}

/* Each round is the work that the round before has caused. The first few are free, so that a
 * handler can spawn a crowd of any size. Past the limit the calls that add work are refused, and
 * so the queue drains. */
NEVER_INLINE void run_deferred(lode_world *world)
{
    enum { FREE_ROUNDS = 8 };
    ASSERT(!world->running);
    bool may_unwind = forbid_unwinding(world);
    size_t counted = 0;
    for (size_t round = 0; world->deferred.first; round++) {
        const deferred_work *last = world->deferred.last;
        for (bool is_last = false; !is_last;) {
            is_last = world->deferred.first == last;
            counted += round >= FREE_ROUNDS;
            world->refuses_deferred = counted > LODE_MAX_DEFERRED;
            run_first(world, &world->deferred);
        }
    }
    world->refuses_deferred = false;
    world->outermost.call.may_unwind = may_unwind;
}

NEVER_INLINE void run_after_tick(lode_world *world)
{
    while (world->after_tick.first)
        run_first(world, &world->after_tick);
    if (world->deferred.first)
        run_deferred(world);
}

NEVER_INLINE lode_status refuse_deferred(lode_world *world, const char *call)
{
    return refuse(world, LODE_LIMIT,
                  "%s: too much deferred work: spawns, removals and endings of requests have "
                  "caused each other %d times, which looks like an endless loop",
                  call, LODE_MAX_DEFERRED);
}
