/* lode_world_restore. It adds the agents without running any handler, so it can take them out again
 * if the save turns out to be bad. */
#include "save.h"

#include <stdio.h>

/* The game's machines, by their names and their former names. */
typedef struct machine_index {
    name_table names;
    ARRAY(const lode_machine *) machines; /* by the id of the name */
    arena storage;
} machine_index;

/* A former name gives way to a machine that has that name today. */
static lode_status index_machine(lode_world *world, machine_index *index,
                                 const lode_machine *machine, const char *name,
                                 size_t present_names)
{
    lode_id id = names_intern(&index->names, &index->storage, name);
    if (id == LODE_NONE || ((size_t)id == index->machines.count &&
                            !ARRAY_PUSH(&world->allocator, index->machines, machine)))
        return refuse_memory(world);
    if (index->machines.items[id] != machine && (size_t)id >= present_names)
        return refuse_namesake(world, "restore", name);
    return LODE_OK;
}

static lode_status index_machines(lode_world *world, const lode_restore_def *def,
                                  machine_index *index)
{
    lode_status status = LODE_OK;
    for (size_t i = 0; i < def->machine_count && status == LODE_OK; i++)
        status = def->machines[i]
                     ? index_machine(world, index, def->machines[i], def->machines[i]->name, 0)
                     : refuse(world, LODE_INVALID, "restore: one of the machines is NULL");
    size_t present_names = index->machines.count;
    lode_renamed_def renamed;
    for (size_t i = 0; i < def->machine_count; i++)
        for (size_t k = 0; status == LODE_OK &&
                           lode_machine_rename(def->machines[i], LODE_RENAMED_MACHINE, k, &renamed);
             k++)
            status = index_machine(world, index, def->machines[i], renamed.old_name, present_names);
    return status;
}

static lode_status refuse_unknown_machine(lode_world *world, const machine_index *index,
                                          const lode_saved_agent *saved)
{
    const char *name = saved->save.machine ? saved->save.machine : "";
    const char *nearest = names_nearest(&index->names, index->machines.count, name);
    char advice[LODE_MAX_NAME + sizeof LODE_DID_YOU_MEAN] = "";
    if (nearest)
        (void)snprintf(advice, sizeof advice, LODE_DID_YOU_MEAN, nearest);
    return refuse(world, LODE_INVALID,
                  "restore: agent %lu is of machine \"%.*s\"%s, which is not among the machines",
                  (unsigned long)saved->id, (int)LODE_MAX_NAME, name, advice);
}

static void add_saved_agent(restoring *r, const machine_index *index, const lode_saved_agent *saved)
{
    transfer *t = &r->t;
    lode_world *world = t->world;
    lode_id id = names_find(&index->names, saved->save.machine);
    if (!require(t, saved->id > world->spawned, "its agents' ids are not in rising order", NULL))
        return;
    t->status = check_format(world, saved->save.format);
    if (t->status == LODE_OK && id == LODE_NONE)
        t->status = refuse_unknown_machine(world, index, saved);
    if (t->status == LODE_OK)
        t->status = check_spawn(world, index->machines.items[id]);
    if (t->status != LODE_OK || !require_memory(t, schedule_reserve(world)))
        return;
    agent *a = create_restored(r, index->machines.items[id], &saved->save);
    if (a) {
        world->spawned = saved->id - 1;
        admit_agent(world, a, NULL);
    } else if (t->status == LODE_INVALID) {
        name_place_of_error(world, "agent %lu", (unsigned long)saved->id);
    }
}

static void add_saved_agents(restoring *r, const lode_saved_world *save,
                             const lode_restore_def *def)
{
    transfer *t = &r->t;
    lode_world *world = t->world;
    machine_index index = ZEROED;
    index.storage = arena_make(&world->allocator);
    if (require(t, save->time >= 0 && save->time <= LATEST_CLOCK, "out of range:", "time") &&
        require(t, save->ticks <= INT64_MAX, "out of range:", "ticks"))
        t->status = index_machines(world, def, &index);
    world->now = world->tick_start = t->status == LODE_OK ? save->time : 0;
    world->ticks = save->ticks;
    world->spawned = 0;
    for (size_t i = 0; i < save->agent_count && t->status == LODE_OK; i++)
        add_saved_agent(r, &index, &save->agents[i]);
    require(t, save->next_id > world->spawned, "out of range:", "next_id");
    world->spawned = save->next_id - 1;
    ARRAY_FREE(&world->allocator, index.machines);
    names_free(&index.names, &world->allocator);
    arena_free(&index.storage);
}

static agent *agent_in_order(const lode_world *world, size_t position)
{
    uint32_t slot = world->order.items[position];
    return slot == NO_SLOT ? NULL : agent_at(world, slot);
}

/* Gives the position up to which the agents have their owners. */
static size_t find_owners(transfer *t, const lode_restore_def *def)
{
    lode_world *world = t->world;
    size_t position = 0;
    for (; def->find_owner && t->status == LODE_OK && position < world->order.count; position++) {
        agent *a = agent_in_order(world, position);
        void *owner = NULL;
        if (a && !def->find_owner(def->user, handle_of(world, a), &owner)) {
            t->status = refuse(world, LODE_INVALID, "restore: agent %lu got no owner",
                               (unsigned long)a->number);
            break;
        }
        for (lode_id index = LODE_NONE; a && index < machine_of(a)->layer_count; index++)
            layer_at(a, index)->owner = owner;
    }
    return position;
}

static void take_agents_out(lode_world *world, size_t owned_end)
{
    for (size_t position = 0; position < world->order.count; position++) {
        agent *a = agent_in_order(world, position);
        if (a && position < owned_end) {
            retire_agent(world, a);
            release_agent_slot(world, a);
        } else if (a) {
            schedule_leave(world, a);
            discard_agent(world, a);
        }
    }
}

static lode_status check_world_restore(lode_world *world, const lode_saved_world *save)
{
    lode_status status = check_idle(world, "restore the world");
    if (status != LODE_OK)
        return status;
    if (!save)
        return refuse(world, LODE_INVALID, "restore: there is no save");
    if (world->agent_count > 0)
        return refuse(world, LODE_INVALID,
                      "restore: only a world that has no agents can be restored, and this has %lu",
                      (unsigned long)world->agent_count);
    return check_format(world, save->format);
}

lode_status lode_world_restore(lode_world *world, const lode_saved_world *save,
                               const lode_restore_def *def, const lode_losses **lost, void *context)
{
    const lode_restore_def no_machines = ZEROED;
    def = def ? def : &no_machines;
    if (lost)
        *lost = NULL;
    lode_status status = check_world_restore(world, save);
    if (status != LODE_OK)
        return status;

    lode_saved_world before = save_world_clocks(world);
    restoring r;
    (void)begin_restoring(&r, world, LENIENT_RESTORE, lost);
    add_saved_agents(&r, save, def);
    outer_call outer = begin_call(world, context);
    world->is_restoring = true;
    size_t owned_end = find_owners(&r.t, def);
    world->is_restoring = false;
    if (r.t.status != LODE_OK || def->check_only) {
        drop_owed(&r.t);
        take_agents_out(world, owned_end);
        world->now = world->tick_start = before.time;
        world->ticks = before.ticks;
        world->spawned = before.next_id - 1;
    }
    end_restoring(&r, lost);
    status = end_call(world, outer);
    return r.t.status == LODE_OK ? status : r.t.status;
}
