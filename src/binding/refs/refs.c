/* Keeping alive the Lua values that the engine refers to, and no longer. The engine's notices come
 * where Lua may not be touched, so they are listed and swept up afterwards. */
#include "refs.h"
#include "../util/name_cache.h"
#include "agent_refs.h"
#include "data_refs.h"
#include "machine_refs.h"
#include "world_box.h"

lode_keeper keeper_for(world_box *box)
{
    lode_keeper keeper = {on_retain_data,    on_release_data,    on_release_agent,
                          on_retain_machine, on_release_machine, box,
                          on_release_slot};
    return keeper;
}

void sweep_refs(lua_State *L, int self, world_box *box)
{
    box->needs_sweep = false;
    sweep_data(L, self, box);
    sweep_agents(L, self, box);
    sweep_machines(L, self, box);
}

void free_refs(world_box *box)
{
    free_machine_refs(box);
    free_data_refs(box);
    free_agent_refs(box);
    cache_free(&box->messages, &box->allocator);
}

void close_box(world_box *box)
{
    if (box->session)
        return;
    lode_world *world = box->world ? box->world : box->closed_world;
    bool keeps_shell = box->has_c_host && !box->is_finalised;
    if (!world || (keeps_shell ? lode_world_close(world) : lode_world_destroy(world)) != LODE_OK)
        return;
    box->world = NULL;
    box->closed_world = keeps_shell ? world : NULL;
    free_refs(box);
}
