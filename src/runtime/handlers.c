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
        if (world->errands)
            run_errands(world);
        if (world->buried_slots != NO_SLOT)
            free_buried(world);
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
    if (a && failed->speaker)
        withdraw_say(world, a, failed->speaker);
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

errand *add_errand(lode_world *world, void *node, errand_kind kind, agent *a)
{
    errand *added = (errand *)memset(node, 0, sizeof *added);
    added->kind = kind;
    added->a = a;
    *(world->errands ? &world->last_errand->next : &world->errands) = added;
    world->last_errand = added;
    return added;
}

NEVER_INLINE void run_errands(lode_world *world)
{
    bool may_unwind = world->outermost.call.may_unwind;
    world->outermost.call.may_unwind = false;
    while (world->errands) {
        errand next = *world->errands;
        /* The errand may count on taking this node back before it runs a handler. */
        pool_give(&world->nodes, world->errands);
        world->errands = next.next;
        switch (next.kind) {
        case TO_ENTER:
            enter_spawned(world, next.a);
            break;
        case TO_ANNOUNCE:
            tell_arrival(world, next.a, next.request, next.priority);
            break;
        case TO_END:
            tell_ending(world, &next);
            break;
        case TO_LEAVE:
            leave_world(world, next.a);
            break;
        default:
            bury(world, next.a);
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

NEVER_INLINE void tell_watchers(lode_world *world, agent *a, lode_event *event)
{
    if (!is_observed(world, event->kind))
        return;
    if (a)
        event->agent = handle_of(world, a);
    event->context = world->context;
    for (size_t i = 0, count = world->watchers.count; i < count; i++) {
        watcher told = world->watchers.items[i];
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
