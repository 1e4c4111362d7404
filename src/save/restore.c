/* Bringing a save back. It is read into new agents, so that a bad save changes nothing. */
#include "save.h"

#include <stdio.h>

/* A restore that lists its losses. */
typedef struct restoring {
    transfer t;
    lode_agent agent; /* that the losses are of; zeroed until a new one has been created */
    uint32_t id;
    lode_losses *lost; /* a result, or NULL if none is wanted */
} restoring;

static void list_loss(transfer *t, lode_loss loss)
{
    restoring *r = (restoring *)t;
    arena *storage = result_arena(r->lost);
    lode_loss *items =
        (lode_loss *)arena_extend(storage, (void *)r->lost->items, r->lost->count, sizeof loss);
    if (items)
        r->lost->items = items;
    loss.agent = r->agent;
    loss.id = r->id;
    loss.layer = arena_string(storage, loss.layer);
    loss.name = arena_string(storage, loss.name);
    if (require_memory(t, !storage->failed) && items)
        items[r->lost->count++] = loss;
}

/* `wanted` is where the caller wants the losses, and may be NULL. */
static void begin_restoring(restoring *r, lode_world *world, transfer_mode mode,
                            const lode_losses **wanted)
{
    memset(r, 0, sizeof *r);
    begin_transfer(&r->t, world, mode);
    if (!wanted)
        return;
    r->lost = (lode_losses *)result_create(&world->allocator, sizeof *r->lost);
    r->t.on_loss = list_loss;
    require_memory(&r->t, r->lost != NULL);
}

/* Commits the losses and the deferred work, or after a failure drops them. */
static void end_restoring(restoring *r, const lode_losses **wanted)
{
    arena_free(&r->t.upgraded);
    if (r->t.status != LODE_OK) {
        discard_deferred(&r->t);
        lode_free(r->lost);
        return;
    }
    commit_deferred(&r->t);
    if (wanted)
        *wanted = r->lost;
}

static lode_status check_saved_machine(lode_world *world, const lode_machine *machine,
                                       const lode_save *save)
{
    if (check_format(world, save->format) != LODE_OK)
        return LODE_INVALID;
    if (save->machine && (strcmp(save->machine, machine->name) == 0 ||
                          lode_machine_renamed(machine, LODE_RENAMED_MACHINE, save->machine)))
        return LODE_OK;
    return set_error(world, LODE_INVALID, "the save is of machine \"%.*s\", not \"%s\"",
                     (int)LODE_MAX_NAME, save->machine ? save->machine : "", machine->name);
}

/* The save in the newest format, or NULL after any failure. It lasts until the next call. */
static const lode_save *accept_save(transfer *t, const lode_machine *machine, const lode_save *save)
{
    if (t->status == LODE_OK)
        t->status = check_saved_machine(t->world, machine, save);
    arena_free(&t->upgraded);
    t->format = save->format;
    return upgrade_save(t, machine, save);
}

/* Makes an agent from an accepted save, but not yet in the world's order. NULL on failure. */
static agent *create_restored(restoring *r, const lode_machine *machine, const lode_save *save)
{
    transfer *t = &r->t;
    agent *a = NULL;
    if (t->status == LODE_OK)
        t->status = create_agent(t->world, machine, &a);
    if (t->status != LODE_OK || !a)
        return NULL;
    bool is_spawn = !r->agent.world;
    if (is_spawn) {
        r->agent = handle_of(t->world, a);
        (void)defer_work(t, DEFERRED_ENTER, a);
    }
    load_record(t, a, save);
    if (is_spawn)
        r->agent.world = NULL;
    if (t->status == LODE_OK)
        return a;
    discard_agent(t->world, a);
    return NULL;
}

/* ---- Into an agent that exists ---- */

/* Gives the record all from `contents` but what makes it this agent or layer. */
static void fill_record(agent *a, const agent *contents)
{
    agent identity = *a;
    *a = *contents;
    a->owner = identity.owner;
    a->slot = identity.slot;
    a->generation = identity.generation;
    a->position = identity.position;
    a->number = identity.number;
    if (a->flags & IS_LAYER)
        a->outer = identity.outer;
    else
        a->alarm = identity.alarm;
}

static void swap_records(agent *one, agent *other)
{
    agent old = *one;
    fill_record(one, other);
    fill_record(other, &old);
}

/* The table of layers goes with the machine data, but each agent keeps the records that it has. */
static void swap_contents(agent *a, agent *staged)
{
    for (lode_id index = 0; index < machine_of(a)->layer_count; index++) {
        agent *own = layer_at(a, index), *other = layer_at(staged, index);
        swap_records(own, other);
        layer_slots_of(a)[index] = other->slot;
        layer_slots_of(staged)[index] = own->slot;
    }
    swap_records(a, staged);
    list_running_layers(a);
}

/* An agent never loses its rare data, so that a rewind needs no memory. */
static bool match_rare_data(lode_world *world, const agent *a, const agent *staged)
{
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++)
        if (layer_at(a, index)->flags & HAS_RARE_DATA &&
            !need_rare_data(world, layer_at(staged, index)))
            return false;
    return true;
}

void emit_restored(lode_world *world, agent *a, lode_id from)
{
    lode_event event = event_of(LODE_EVENT_RESTORED);
    event.from = from;
    event.to = a->state;
    event.cause = (lode_cause)a->moved_cause;
    emit_event(world, a, &event);
}

/* The runs that are closed may remove the agent. Then the save is dropped. */
static void replace_agent(restoring *r, agent *a, agent *staged, const lode_losses **lost)
{
    lode_world *world = r->t.world;
    close_runs_from(world, a);
    if (!flush_deferred(world, a) || !require_memory(&r->t, match_rare_data(world, a, staged))) {
        discard_deferred(&r->t);
        end_restoring(r, lost);
        return;
    }
    lode_id from = a->state;
    for (deferred_work *work = r->t.deferred.first; work; work = work->next)
        work->a = layer_at(a, layer_index(work->a));
    swap_contents(a, staged);
    wake(world, a);
    end_restoring(r, lost);
    emit_restored(world, a, from);
}

static lode_status restore_agent(lode_agent handle, const lode_save *save, transfer_mode mode,
                                 const lode_losses **lost, void *context)
{
    agent *a;
    lode_status status = whole_agent_of(handle, "restore", &a);
    lode_world *world = handle.world;
    status = status == LODE_OK ? check_idle(world, "restore") : status;
    if (status != LODE_OK)
        return status;
    if (!save)
        return set_error(world, LODE_INVALID, "restore: there is no save");
    restoring r;
    begin_restoring(&r, world, mode, lost);
    r.agent = handle;
    r.id = a->number;
    agent *staged = create_restored(&r, machine_of(a), accept_save(&r.t, machine_of(a), save));
    if (staged && !require_memory(&r.t, match_rare_data(world, a, staged)))
        discard_agent(world, staged);
    if (!staged || r.t.status != LODE_OK) {
        end_restoring(&r, lost);
        return r.t.status;
    }

    saved_call_state outer = begin_call(world, context);
    replace_agent(&r, a, staged, lost);
    discard_agent(world, staged);
    status = end_call(world, outer);
    return r.t.status == LODE_OK ? status : refuse_memory(world);
}

lode_status lode_agent_restore(lode_agent handle, const lode_save *save, void *context)
{
    return restore_agent(handle, save, STRICT_RESTORE, NULL, context);
}

lode_status lode_agent_restore_lenient(lode_agent handle, const lode_save *save,
                                       const lode_losses **lost, void *context)
{
    if (lost)
        *lost = NULL;
    return restore_agent(handle, save, LENIENT_RESTORE, lost, context);
}

/* ---- Spawning, which may be from a save ---- */

static lode_status spawn_saved(lode_world *world, const lode_spawn_def *def, lode_agent *spawned,
                               void *context)
{
    if (def->state || def->subset || def->param_count > 0 || def->data)
        return set_error(world, LODE_INVALID,
                         "spawn: `saved` cannot go with `state`, `subset`, `params` or `data`");
    lode_save save = *def->saved;
    save.paused |= def->paused;
    save.has_generator |= def->has_seed;
    save.generator = def->has_seed ? def->seed : save.generator;

    restoring r;
    begin_restoring(&r, world, def->lenient ? LENIENT_RESTORE : STRICT_RESTORE, def->lost);
    require_memory(&r.t, r.t.status != LODE_OK || schedule_reserve(world));
    r.id = world->spawned + 1;
    agent *a = create_restored(&r, def->machine, accept_save(&r.t, def->machine, &save));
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
    if (def->saved)
        return spawn_saved(world, def, spawned, context);
    agent *a;
    status = create_fresh_agent(world, def, &a);
    return a ? finish_spawn(world, a, def, spawned, context) : status;
}

/* ---- A whole world. No handler runs until all agents are in, so they can be taken out again if
 * the save turns out to be bad. ---- */

static lode_status refuse_unknown_machine(lode_world *world, const machine_index *index,
                                          const lode_saved_agent *saved)
{
    const char *name = saved->save.machine ? saved->save.machine : "";
    const char *nearest = names_nearest(&index->names, index->machines.count, name);
    char advice[LODE_MAX_NAME + sizeof LODE_DID_YOU_MEAN] = "";
    if (nearest)
        (void)snprintf(advice, sizeof advice, LODE_DID_YOU_MEAN, nearest);
    return set_error(
        world, LODE_INVALID,
        "restore: agent %lu is of machine \"%.*s\"%s, which is not among the machines; "
        "if it is gone for good, `dropped = { \"%.*s\" }` leaves its agents out",
        (unsigned long)saved->id, (int)LODE_MAX_NAME, name, advice, (int)LODE_MAX_NAME, name);
}

static bool is_dropped(const lode_restore_def *def, const char *machine)
{
    for (lode_names name = def->dropped; machine && name && *name; name++)
        if (strcmp(*name, machine) == 0)
            return true;
    return false;
}

static void leave_out(restoring *r, lode_loss_kind kind, const char *name)
{
    lode_loss loss = ZEROED;
    loss.kind = kind;
    loss.name = name;
    if (r->t.on_loss)
        list_loss(&r->t, loss);
}

static void add_saved_agent(restoring *r, const lode_restore_def *def, const machine_index *index,
                            const lode_saved_agent *saved)
{
    transfer *t = &r->t;
    lode_world *world = t->world;
    if (!require(t, saved->id > r->id, "its agents' ids are not in rising order", NULL))
        return;
    r->id = saved->id;
    t->status = check_format(world, saved->save.format);
    if (t->status == LODE_OK && is_dropped(def, saved->save.machine)) {
        leave_out(r, LODE_LOST_MACHINE, saved->save.machine);
        return;
    }
    const lode_machine *machine = machine_called(index, saved->save.machine);
    if (t->status == LODE_OK)
        t->status =
            machine ? check_spawn(world, machine) : refuse_unknown_machine(world, index, saved);
    if (t->status != LODE_OK || !machine || !require_memory(t, schedule_reserve(world)))
        return;
    const lode_save *save = accept_save(t, machine, &saved->save);
    if (save && save->final_state && !successor_of_save(machine, save).target) {
        leave_out(r, LODE_LOST_AGENT, save->final_state);
        return;
    }
    agent *a = create_restored(r, machine, save);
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
    if (require(t, save->time >= 0 && save->time <= LATEST_CLOCK, "out of range:", "time") &&
        require(t, save->ticks <= INT64_MAX, "out of range:", "ticks"))
        t->status = index_machines(world, "restore", def->machines, def->machine_count, &index);
    world->now = world->moment = t->status == LODE_OK ? save->time : 0;
    world->ticks = save->ticks;
    world->spawned = 0;
    for (size_t i = 0; i < save->agent_count && t->status == LODE_OK; i++)
        add_saved_agent(r, def, &index, &save->agents[i]);
    require(t, save->next_id > r->id, "out of range:", "next_id");
    world->spawned = save->next_id - 1;
    free_machine_index(world, &index);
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
            t->status = set_error(world, LODE_INVALID, "restore: agent %lu got no owner",
                                  (unsigned long)a->number);
            break;
        }
        for (lode_id index = LODE_NONE; a && index < machine_of(a)->layer_count; index++)
            layer_at(a, index)->owner = owner;
    }
    return position;
}

static void discard_restored_agents(lode_world *world, size_t owned_end)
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
        return set_error(world, LODE_INVALID, "restore: there is no save");
    if (world->agent_count > 0)
        return set_error(
            world, LODE_INVALID,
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
    begin_restoring(&r, world, LENIENT_RESTORE, lost);
    add_saved_agents(&r, save, def);
    saved_call_state outer = begin_call(world, context);
    world->is_restoring = true;
    size_t owned_end = find_owners(&r.t, def);
    world->is_restoring = false;
    if (r.t.status != LODE_OK || def->check_only) {
        discard_deferred(&r.t);
        discard_restored_agents(world, owned_end);
        world->now = world->moment = before.time;
        world->ticks = before.ticks;
        world->spawned = before.next_id - 1;
    }
    if (r.t.status == LODE_OK && !def->check_only)
        world->played_ticks = 0; /* A loaded game is a new one, and not a replay. */
    end_restoring(&r, lost);
    status = end_call(world, outer);
    return r.t.status == LODE_OK ? status : r.t.status;
}
