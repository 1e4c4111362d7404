/* Spawning an agent, which may come from a save. */
#include "save.h"

static lode_status spawn_saved(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                               void *context)
{
    if (def->state || def->subset || def->param_count > 0 || def->data)
        return refuse(world, LODE_INVALID,
                      "spawn: `saved` cannot go with `state`, `subset`, `params` or `data`");
    lode_save save = *def->saved;
    save.paused |= def->paused;

    restoring r;
    (void)begin_restoring(&r, world, def->lenient ? LENIENT_RESTORE : STRICT_RESTORE, def->lost);
    require_memory(&r.t, r.t.status != LODE_OK || schedule_reserve(world));
    agent *a = create_restored(&r, def->machine, &save);
    end_restoring(&r, def->lost);
    if (!a)
        return r.t.status;
    admit_agent(world, a, def->owner);
    if (spawned)
        *spawned = handle_of(world, a);
    return end_call(world, begin_call(world, context));
}

lode_status lode_world_spawn(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                             void *context)
{
    if (spawned)
        memset(spawned, 0, sizeof *spawned);
    if (def && def->lost)
        *def->lost = NULL;
    lode_status status = check_spawn(world, def ? def->machine : NULL);
    if (status != LODE_OK || !def)
        return status;
    return def->saved ? spawn_saved(world, def, spawned, context)
                      : spawn_fresh(world, def, spawned, context);
}
