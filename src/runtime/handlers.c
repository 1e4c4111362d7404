/* Running the host's handlers: calls inside calls, and failures. */
#include "handlers.h"

#include "changes.h"
#include "deferred.h"
#include "errors.h"
#include "records.h"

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
    ASSERT(world->depth > 0);
    if (world->depth == 1) {
        if (world->deferred.first)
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

lode_status lode_world_flush(lode_world *world, void *context)
{
    return world && world->deferred.first ? end_call(world, begin_call(world, context)) : LODE_OK;
}

NEVER_INLINE void note_failure(lode_world *world, const frame *failed)
{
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
    agent_label label;
    lode_id in = failed->call.state == LODE_NONE ? a->state : failed->call.state;
    (void)snprintf(world->failure, ERROR_SIZE, "%s, state \"%s\": %s failed",
                   label_agent(&label, a), name_of(machine_of(a), LODE_STATES, in),
                   lode_hook_name(failed->call.hook));
}

NEVER_INLINE void report_error(lode_world *world, agent *a)
{
    char message[ERROR_SIZE]; /* the listener's own calls can overwrite the world's text */
    memcpy(message, world->error, sizeof message);
    if (!world->failed)
        memcpy(world->failure, message, sizeof message);
    world->failed = true;
    if (!world->error_listener.fn)
        return;
    frame f = ZEROED;
    f.outer = world->running;
    world->running = &f;
    lode_agent nobody = ZEROED;
    world->error_listener.fn(world->error_listener.user, a ? handle_of(world, a) : nobody, message,
                             world->context);
    world->running = f.outer;
}
