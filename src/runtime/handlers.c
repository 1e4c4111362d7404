/* Running the host's code safely: nested calls, failures, observers, and the work put off. */
#include "runtime.h"

#include <stdio.h>

outer_call begin_call(lode_world *world, void *context)
{
    outer_call outer = {world->context, world->failed};
    world->context = context;
    world->failed = false;
    if (world->depth++ == 0)
        world->outermost.call.context = context;
    return outer;
}

lode_status end_call(lode_world *world, outer_call outer)
{
    if (world->depth == 1) {
        if (world->deferred)
            run_deferred(world);
        if (world->destroyed_slots != NO_SLOT)
            free_destroyed(world);
    }
    lode_status status = world->failed ? refuse(world, LODE_FAILED, "%s", world->failure) : LODE_OK;
    world->context = outer.context;
    world->failed = outer.failed;
    world->depth--;
    return status;
}

NEVER_INLINE void note_failure(lode_world *world, const frame *failed)
{
    static const char *const hooks[] = {"enter", "update", "exit",  "run",  "when",
                                        "on",    "on",     "moved", "ended"};
    agent *a = failed->a;
    if (a && failed->source)
        withdraw_change(world, a, failed->source);
    if (world->failed)
        return;
    world->failed = true;
    if (!a) {
        (void)snprintf(world->failure, ERROR_SIZE, "an observer failed");
        return;
    }
    lode_id in = failed->call.state == LODE_NONE ? a->state : failed->call.state;
    (void)snprintf(world->failure, ERROR_SIZE, "%s #%lu, state \"%s\": %s failed",
                   machine_of(a)->name, (unsigned long)a->number,
                   name_of(machine_of(a), LODE_STATES, in), hooks[failed->call.hook]);
}

deferred_work *defer(lode_world *world, void *node, deferred_kind kind, agent *a)
{
    deferred_work *added = (deferred_work *)memset(node, 0, sizeof *added);
    added->kind = kind;
    added->a = a;
    *(world->deferred ? &world->last_deferred->next : &world->deferred) = added;
    world->last_deferred = added;
    return added;
}

NEVER_INLINE void run_deferred(lode_world *world)
{
    bool may_unwind = world->outermost.call.may_unwind;
    world->outermost.call.may_unwind = false;
    while (world->deferred) {
        deferred_work next = *world->deferred;
        /* The errand may count on taking this node back before it runs a handler. */
        pool_give(&world->nodes, world->deferred);
        world->deferred = next.next;
        switch (next.kind) {
        case DEFERRED_ENTER:
            enter_spawned(world, next.a);
            break;
        case DEFERRED_REQUESTED:
            emit_requested(world, next.a, next.request, next.priority);
            break;
        case DEFERRED_ENDED:
            report_ending(world, &next);
            break;
        case DEFERRED_REMOVE:
            leave_world(world, next.a);
            break;
        default:
            destroy_agent(world, next.a);
        }
    }
    world->outermost.call.may_unwind = may_unwind;
}

lode_event event_of(lode_event_kind kind)
{
    lode_event event = ZEROED;
    event.kind = kind;
    event.from = event.to = event.name = LODE_NONE;
    return event;
}

NEVER_INLINE void emit_event(lode_world *world, agent *a, lode_event *event)
{
    if (!is_observed(world, event->kind))
        return;
    if (a)
        event->agent = handle_of(world, a);
    event->context = world->context;
    for (size_t i = 0, count = world->observers.count; i < count; i++) {
        observer_entry told = world->observers.items[i];
        if (!(told.kinds >> event->kind & 1))
            continue;
        frame f = ZEROED;
        f.outer = world->running;
        world->running = &f;
        event->user = told.user;
        lode_answer answer = told.fn(event);
        world->running = f.outer;
        if (answer == LODE_ERROR)
            note_failure(world, &f);
    }
}
