/* Spawning an agent, which may come from a save. */
#include "../runtime.h"

lode_status lode_world_spawn(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                             void *context)
{
    if (spawned)
        memset(spawned, 0, sizeof *spawned);
    lode_status status = check_spawn(world, def ? def->machine : NULL);
    if (status != LODE_OK || !def)
        return status;
    if (!def->saved)
        return spawn_fresh(world, def, spawned, context);
    if (def->state || def->subset || def->param_count > 0 || def->data)
        return refuse(world, LODE_INVALID,
                      "spawn: `saved` cannot go with `state`, `subset`, `params` or `data`");
    agent *a;
    status = create_agent(world, def->machine, &a);
    if (!a)
        return status;
    status = read_save(world, a, def->saved);
    if (status != LODE_OK) {
        discard_agent(world, a);
        return status;
    }
    set_clock(world, a, def->saved->clock);
    return finish_spawn(world, a, def, spawned, context);
}
