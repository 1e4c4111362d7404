/* Running the host's handlers and observers, and noting their failures. */
#include "state.h"

#include <stdio.h>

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
    if (!world->error_listener.fn || world->tick.runs_no_handlers)
        return;
    frame f = ZEROED;
    f.outer = world->running;
    world->running = &f;
    lode_agent nobody = ZEROED;
    world->error_listener.fn(world->error_listener.user, a ? handle_of(world, a) : nobody, message,
                             world->context);
    world->running = f.outer;
}

void report_no_memory(lode_world *world, agent *a)
{
    (void)refuse_memory(world);
    report_error(world, a);
}

void call_enter(lode_world *world, agent *a, const state *entered)
{
    if (!entered->enter.fn)
        return;
    frame f;
    prepare_frame(&f, world, a, LODE_ENTER, entered->id);
    f.call.data = a->data;
    invoke(world, &f, &entered->enter);
}

void call_exit(lode_world *world, agent *a, const state *left, lode_id next)
{
    if (!left->exit.fn)
        return;
    frame f;
    prepare_frame(&f, world, a, LODE_EXIT, left->id);
    f.call.to = next;
    invoke(world, &f, &left->exit);
}

/* ---- Observers ---- */

lode_event event_of(lode_event_kind kind)
{
    lode_event event = ZEROED;
    event.kind = kind;
    event.from = event.to = event.name = LODE_NONE;
    return event;
}

/* An observer that is stopped keeps its place only while an event is going round. */
static void sweep_observers(lode_world *world)
{
    size_t kept = 0;
    for (size_t i = 0; i < world->observers.count; i++)
        if (world->observers.items[i].kinds)
            world->observers.items[kept++] = world->observers.items[i];
    world->observers.count = kept;
    world->has_stopped_observers = false;
}

NEVER_INLINE void emit_event(lode_world *world, agent *a, lode_event *event)
{
    if (!is_observed(world, event->kind))
        return;
    if (a)
        event->agent = handle_of(world, outer_of(a));
    if (a && a->flags & IS_LAYER)
        event->layer = handle_of(world, a);
    event->context = world->context;
    world->emitting++;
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
    if (--world->emitting == 0 && world->has_stopped_observers)
        sweep_observers(world);
}

NEVER_INLINE deferred_work *defer_event(lode_world *world, agent *a, lode_event_kind kind,
                                        lode_id name)
{
    void *node =
        is_observed(world, kind) && !world->refuses_deferred ? pool_alloc(&world->nodes) : NULL;
    if (!node)
        return NULL;
    deferred_work *work = defer(world, node, DEFERRED_EVENT, a);
    work->detail = (uint8_t)kind;
    work->id = name;
    return work;
}

void emit_deferred_event(lode_world *world, const deferred_work *work)
{
    lode_event event = event_of((lode_event_kind)work->detail);
    event.name = work->id;
    if (event.kind == LODE_EVENT_PARAM)
        event.ending = (lode_ending)work->number;
    else
        event.number = work->number;
    event.sender = work->sender;
    event.value = work->value;
    if (is_alive(work->a))
        emit_event(world, work->a, &event);
}

lode_status lode_world_observe(lode_world *world, lode_observer observer, void *user,
                               uint32_t kinds)
{
    STATIC_ASSERT(EVENT_KIND_COUNT < 32, "each kind has a bit");
    if (!observer)
        return set_error(world, LODE_INVALID, "observe: there is no observer");
    if (lode_world_closed(world))
        return kinds ? refuse_closed(world) : LODE_OK;
    kinds &= (1U << EVENT_KIND_COUNT) - 1;

    bool is_known = false;
    world->observed = 0;
    for (size_t i = 0; i < world->observers.count; i++) {
        observer_entry *known = &world->observers.items[i];
        if (known->fn == observer && known->user == user && known->kinds) {
            known->kinds = kinds;
            is_known = true;
            world->has_stopped_observers |= kinds == 0;
        }
        world->observed |= known->kinds;
    }
    if (world->emitting == 0 && world->has_stopped_observers)
        sweep_observers(world);

    observer_entry added = {observer, user, kinds};
    if (!is_known && kinds && !ARRAY_PUSH(&world->allocator, world->observers, added))
        return refuse_memory(world);
    world->observed |= kinds;
    return LODE_OK;
}
