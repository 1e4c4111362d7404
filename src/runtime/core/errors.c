/* The world's error text. Writing it needs no memory. */
#include "core.h"

#include <stdio.h>

const char *lode_world_error(const lode_world *world)
{
    return world ? world->error : "there is no world";
}

/* A zeroed handle has the world NULL, so each reader takes that. */
bool lode_world_closed(const lode_world *world)
{
    return !world || world->is_closed;
}

NEVER_INLINE lode_status set_error(lode_world *world, lode_status status, const char *format, ...)
{
    if (!world)
        return status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(world->error, sizeof world->error, format, arguments);
    va_end(arguments);
    return status;
}

NEVER_INLINE lode_status refuse_stale(lode_agent handle)
{
    if (lode_world_closed(handle.world))
        return refuse_closed(handle.world);
    return set_error(handle.world, LODE_STALE, "the agent has been removed");
}

NEVER_INLINE lode_status refuse_closed(lode_world *world)
{
    return set_error(world, LODE_STALE, "the world is closed");
}

const char *label_agent(agent_label *label, const agent *a)
{
    const lode_machine *outer = machine_of(outer_of(a));
    int length =
        snprintf(label->text, sizeof label->text, "%s #%lu", outer->name, (unsigned long)a->number);
    if (a->flags & IS_LAYER && length > 0 && (size_t)length < sizeof label->text)
        (void)snprintf(label->text + length, sizeof label->text - (size_t)length, ", layer \"%s\"",
                       outer->layers[a->place.index].name);
    return label->text;
}

NEVER_INLINE lode_status refuse_layer(lode_world *world, const agent *layer, const char *call)
{
    agent_label label;
    return set_error(world, LODE_INVALID, "%s: cannot %s through a layer; use its agent",
                     label_agent(&label, layer), call);
}

lode_status whole_agent_of(lode_agent handle, const char *call, agent **a)
{
    *a = agent_of(handle);
    if (!*a) {
        (void)refuse_stale(handle);
        return LODE_STALE;
    }
    return (*a)->flags & IS_LAYER ? refuse_layer(handle.world, *a, call) : LODE_OK;
}

NEVER_INLINE lode_status refuse_memory(lode_world *world)
{
    return set_error(world, LODE_NO_MEMORY, "not enough memory");
}

lode_status refuse_in_handler(lode_world *world, const char *call)
{
    return set_error(world, LODE_BUSY, "cannot %s from inside a handler", call);
}

NEVER_INLINE lode_status refuse_seconds(lode_world *world, const char *what, double seconds)
{
    return set_error(world, LODE_INVALID, "%s must be from 0 to %d seconds, not %s", what,
                     LODE_MAX_SECONDS, number_format(seconds).digits);
}

NEVER_INLINE lode_status refuse_id(lode_world *world, const agent *a, lode_space space, lode_id id)
{
    agent_label label;
    return set_error(world, LODE_INVALID, "%s: there is no %s with the id %ld",
                     label_agent(&label, a), lode_space_name(space), (long)id);
}

NEVER_INLINE lode_status refuse_deferred(lode_world *world, const char *call)
{
    return set_error(world, LODE_LIMIT,
                     "%s: too much deferred work: spawns, removals and endings of requests have "
                     "caused each other %d times, which looks like an endless loop",
                     call, LODE_MAX_DEFERRED);
}

lode_status return_result(lode_world *world, void *result, void *out)
{
    if (result_arena(result)->failed) {
        lode_free(result);
        return refuse_memory(world);
    }
    memcpy(out, (const void *)&result, sizeof result);
    return LODE_OK;
}

lode_status look_up(lode_world *world, const lode_machine *machine, lode_space space,
                    const char *name, const char *place, lode_id *id)
{
    *id = names_find(&machine->names[space], name);
    if (*id != LODE_NONE)
        return LODE_OK;
    if (!name)
        return set_error(world, LODE_INVALID, "%s: a %s has no name", place,
                         lode_space_name(space));
    const char *nearest = lode_machine_suggest(machine, space, name);
    if (!nearest)
        return set_error(world, LODE_INVALID, "%s: unknown %s \"%.*s\"", place,
                         lode_space_name(space), (int)LODE_MAX_NAME, name);
    return set_error(world, LODE_INVALID, "%s: unknown %s \"%.*s\"" LODE_DID_YOU_MEAN, place,
                     lode_space_name(space), (int)LODE_MAX_NAME, name, nearest);
}
