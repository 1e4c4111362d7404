/* Running the host's handlers. */
#ifndef LODE_RUNTIME_HANDLERS_H
#define LODE_RUNTIME_HANDLERS_H

#include "world.h"

/* What an outer call had, while a public call that can run handlers is in progress. */
typedef struct outer_call {
    void *context;
    bool failed;
} outer_call;

INTERNAL outer_call begin_call(lode_world *world, void *context);
/* The outermost call also does the deferred work. */
INTERNAL lode_status end_call(lode_world *world, outer_call outer);

INTERNAL void note_failure(lode_world *world, const frame *failed);
/* Hands the world's error text to the host as a failure of this agent, or of none if `a` is NULL.
 * The call goes on. */
INTERNAL void report_error(lode_world *world, agent *a);

/* For handlers after which lode_world_recover could not go on. It gives the value to put back. */
static inline bool forbid_unwinding(lode_world *world)
{
    bool could_unwind = world->outermost.call.may_unwind;
    world->outermost.call.may_unwind = false;
    return could_unwind;
}

ALWAYS_INLINE void prepare_frame(frame *f, lode_world *world, agent *a, lode_hook hook, lode_id of)
{
    f->a = a;
    f->source = 0;
    f->call.agent = handle_of(world, a);
    f->call.owner = a->owner;
    f->call.context = world->context;
    f->call.hook = hook;
    f->call.state = of;
    f->call.data = 0;
    f->call.dt = 0;
    f->call.from = f->call.to = f->call.name = LODE_NONE;
    f->call.ending = LODE_DONE;
    f->call.wake = LODE_WAKE_START;
    f->call.may_unwind = false;
}

ALWAYS_INLINE lode_answer invoke(lode_world *world, frame *f, const lode_handler *handler)
{
    f->call.user = handler->user;
    f->outer = world->running;
    world->running = f;
    lode_answer answer = handler->fn(&f->call);
    world->running = f->outer;
    if (answer == LODE_ERROR)
        note_failure(world, f);
    return answer;
}

/* For `update`, `exit` and `enter`. Their frame is kept, so most of it is filled already. */
ALWAYS_INLINE frame *prepare_outermost(lode_world *world, agent *a, lode_hook hook, lode_id of,
                                       const lode_handler *handler)
{
    ASSERT(!world->running);
    frame *f = &world->outermost;
    f->a = a;
    f->source = 0;
    f->call.agent.slot = a->slot;
    f->call.agent.generation = a->generation;
    f->call.owner = a->owner;
    f->call.user = handler->user;
    f->call.hook = hook;
    f->call.state = of;
    world->running = f;
    return f;
}

ALWAYS_INLINE void invoke_outermost(lode_world *world, agent *a, lode_hook hook, lode_id of,
                                    const lode_handler *handler)
{
    frame *f = prepare_outermost(world, a, hook, of, handler);
    lode_answer answer = handler->fn(&f->call);
    world->running = NULL;
    if (UNLIKELY(answer == LODE_ERROR))
        note_failure(world, f);
}

#endif
