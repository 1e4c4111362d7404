/* Bringing the save of one agent back. It is read into a new agent, so that a bad save changes
 * nothing. A restore then swaps the contents of the two. */
#include "save.h"

static void list_loss(transfer *t, lode_loss loss)
{
    restoring *r = (restoring *)t;
    arena *storage = result_arena(r->lost);
    lode_loss *items = (lode_loss *)r->lost->items;
    if (r->lost->count == r->loss_capacity) {
        r->loss_capacity = 2 * r->loss_capacity + 4;
        items = ARENA_NEW(storage, lode_loss, r->loss_capacity);
        if (items && r->lost->count > 0)
            memcpy(items, r->lost->items, r->lost->count * sizeof *items);
        r->lost->items = items;
    }
    loss.agent = r->agent;
    loss.layer = arena_string(storage, loss.layer);
    loss.name = arena_string(storage, loss.name);
    if (require_memory(t, !storage->failed) && items)
        items[r->lost->count++] = loss;
}

lode_status begin_restoring(restoring *r, lode_world *world, transfer_mode mode,
                            const lode_losses **wanted)
{
    memset(r, 0, sizeof *r);
    r->t = begin_transfer(world, mode);
    if (!wanted)
        return LODE_OK;
    r->lost = (lode_losses *)result_create(&world->allocator, sizeof *r->lost);
    r->t.on_loss = mode == STRICT_RESTORE ? NULL : list_loss;
    require_memory(&r->t, r->lost != NULL);
    return r->t.status;
}

void end_restoring(restoring *r, const lode_losses **wanted)
{
    if (r->t.status != LODE_OK) {
        drop_owed(&r->t);
        lode_free(r->lost);
        return;
    }
    defer_owed(&r->t);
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
    return refuse(world, LODE_INVALID, "the save is of machine \"%.*s\", not \"%s\"",
                  (int)LODE_MAX_NAME, save->machine ? save->machine : "", machine->name);
}

agent *create_restored(restoring *r, const lode_machine *machine, const lode_save *save)
{
    transfer *t = &r->t;
    agent *a = NULL;
    if (t->status == LODE_OK)
        t->status = check_saved_machine(t->world, machine, save);
    if (t->status == LODE_OK)
        t->status = create_agent(t->world, machine, &a);
    if (t->status != LODE_OK || !a)
        return NULL;
    bool is_spawn = !r->agent.world;
    if (is_spawn) {
        r->agent = handle_of(t->world, a);
        (void)owe(t, DEFERRED_ENTER, a);
    }
    t->has_format_2 = save->format >= 2;
    restore_parts(t, a, save);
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

/* The table of layers goes with the extras, but each agent keeps the records that it has. */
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

/* An agent never loses its details, so that a rewind needs no memory. */
static bool match_details(lode_world *world, const agent *a, const agent *staged)
{
    for (lode_id index = LODE_NONE; index < machine_of(a)->layer_count; index++)
        if (layer_at(a, index)->flags & HAS_DETAILS &&
            !need_details(world, layer_at(staged, index)))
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
    if (!flush_deferred(world, a) || !require_memory(&r->t, match_details(world, a, staged))) {
        drop_owed(&r->t);
        end_restoring(r, lost);
        return;
    }
    lode_id from = a->state;
    for (deferred_work *work = r->t.owed.first; work; work = work->next)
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
        return refuse(world, LODE_INVALID, "restore: there is no save");
    restoring r;
    (void)begin_restoring(&r, world, mode, lost);
    r.agent = handle;
    agent *staged = create_restored(&r, machine_of(a), save);
    if (staged && !require_memory(&r.t, match_details(world, a, staged)))
        discard_agent(world, staged);
    if (!staged || r.t.status != LODE_OK) {
        end_restoring(&r, lost);
        return r.t.status;
    }

    outer_call outer = begin_call(world, context);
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
