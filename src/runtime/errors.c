/* The world's error text. Writing it needs no memory. */
#include "runtime.h"

#include <stdio.h>

static const char *noun_of(lode_space space)
{
    static const char *const nouns[] = {"state", "tag", "request", "parameter", "subset", "rule"};
    return nouns[space];
}

const char *lode_world_error(const lode_world *world)
{
    return world ? world->error : "there is no world";
}

NEVER_INLINE lode_status refuse(lode_world *world, lode_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(world->error, sizeof world->error, format, arguments);
    va_end(arguments);
    return status;
}

NEVER_INLINE lode_status refuse_stale(lode_agent handle)
{
    if (!handle.world)
        return LODE_STALE;
    return refuse(handle.world, LODE_STALE, "the agent has been removed");
}

NEVER_INLINE lode_status refuse_memory(lode_world *world)
{
    return refuse(world, LODE_NO_MEMORY, "not enough memory");
}

lode_status refuse_in_handler(lode_world *world, const char *call)
{
    return refuse(world, LODE_BUSY, "cannot %s from inside a handler", call);
}

NEVER_INLINE lode_status refuse_seconds(lode_world *world, const char *what, double seconds)
{
    return refuse(world, LODE_INVALID, "%s must be from 0 to %d seconds, not %s", what,
                  LODE_MAX_SECONDS, number_format(seconds).digits);
}

NEVER_INLINE lode_status refuse_id(lode_world *world, const agent *a, lode_space space, lode_id id)
{
    return refuse(world, LODE_INVALID, "%s #%lu: there is no %s with the id %ld",
                  machine_of(a)->name, (unsigned long)a->number, noun_of(space), (long)id);
}

lode_status hand_over(lode_world *world, void *result, void *out)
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
        return refuse(world, LODE_INVALID, "%s: a %s has no name", place, noun_of(space));
    const char *nearest = lode_machine_suggest(machine, space, name);
    return refuse(world, LODE_INVALID, "%s: unknown %s \"%.*s\"%s%s%s", place, noun_of(space),
                  (int)LODE_MAX_NAME, name, nearest ? " (did you mean \"" : "",
                  nearest ? nearest : "", nearest ? "\"?)" : "");
}
