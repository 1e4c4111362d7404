/* Moving live agents to a new machine, by names. All the memory is taken before any agent moves. */
#include "save.h"

/* An agent, with the memory that it needs in the new machine. */
typedef struct migrant {
    agent *a;
    char *machine_data; /* its table of layers has a new record for each */
} migrant;

/* What will stand in one place of the new machine: the agent, or one of its layers. */
typedef struct planned_record {
    agent *old;     /* the record that goes there, or NULL for a new one */
    successor next; /* its target is NULL unless it goes on running */
    uint64_t enters;
} planned_record;

/* The move of all agents of one machine. */
typedef struct migration {
    transfer t;
    const lode_machine *old_machine, *new_machine;
    population *new_population;
    const lode_loss_listener *listener;
    ARRAY(migrant) migrants;
    struct migration *next;

    /* For the agent that is moving. The index LODE_NONE, which is the agent's own, is valid in
     * these. */
    agent *a;
    planned_record *plan; /* by new index */
    lode_id *new_indexes; /* by old index; NO_SCOPE for a layer that the new machine lacks */
    agent **was_running;  /* from 0, in the order of their turns */
    size_t running_count;
} migration;

static void report_loss(transfer *t, lode_loss loss)
{
    const migration *m = (const migration *)t;
    loss.agent = handle_of(t->world, m->a);
    loss.id = m->a->number;
    m->listener->on_loss(m->listener->user, &loss);
}

/* ---- Planning where each record goes ---- */

static void place_record(migration *m, agent *old, lode_id index, bool goes_on)
{
    planned_record *planned = &m->plan[index];
    planned->old = old;
    m->new_indexes[layer_index(old)] = index;
    if (goes_on)
        planned->next = successor_of_record(layer_machine(m->new_machine, index), old);
}

/* The plan for a record that goes on running, or NULL. */
static planned_record *running_plan(const migration *m, const agent *old)
{
    lode_id index = m->new_indexes[layer_index(old)];
    return index != NO_SCOPE && m->plan[index].next.target ? &m->plan[index] : NULL;
}

static bool is_listed_in_plan(const migration *m, lode_id index)
{
    lode_id holder = m->new_machine->layers[index].parent;
    const planned_record *parent = &m->plan[holder];
    return parent->next.target &&
           lists_layer(layer_machine(m->new_machine, holder), holder == LODE_NONE,
                       parent->next.target, parent->next.kept_levels, index - holder - 1);
}

static void place_layer(migration *m, agent *old, bool goes_on)
{
    lode_id index = first_layer_called(m->new_machine, saved_layer_name(old));
    while (index != LODE_NONE && (m->plan[index].old || (goes_on && !is_listed_in_plan(m, index))))
        index = m->new_machine->layers[index].next_namesake;
    if (index != LODE_NONE)
        place_record(m, old, index, goes_on);
}

/* A layer that does not go on running is placed too if it can be, so that its handle lasts. */
static void plan_migration(migration *m)
{
    memset(m->plan - 1, 0, ((size_t)m->new_machine->layer_count + 1) * sizeof *m->plan);
    for (lode_id index = 0; index < m->old_machine->layer_count; index++)
        m->new_indexes[index] = NO_SCOPE;
    m->running_count = 1;
    m->was_running[0] = m->a;
    place_record(m, m->a, LODE_NONE, true);
    for (agent *layer = first_layer(m->a); layer; layer = layer->next_layer) {
        m->was_running[m->running_count++] = layer;
        if (running_plan(m, parent_of(layer)))
            place_layer(m, layer, true);
    }
    for (lode_id index = 0; index < m->old_machine->layer_count; index++)
        if (m->new_indexes[index] == NO_SCOPE)
            place_layer(m, layer_at(m->a, index), false);
}

/* ---- Leaving the old machine ---- */

/* A waiting `run` goes on with its old code, unless the new leaf is restartable or has no `run`. */
static bool keeps_waiting_run(const planned_record *planned)
{
    const state *leaf = planned->next.target;
    return planned->next.keeps_leaf && leaf->run.fn && !leaf->restartable;
}

/* Runs the old `exit` handlers of the states that the record loses. False if it loses none. */
static bool exit_lost_states(const migration *m, const planned_record *planned)
{
    agent *a = planned->old;
    const lode_machine *machine = layer_machine(m->new_machine, (lode_id)(planned - m->plan));
    const state *leaf = leaf_of(a);
    bool loses_any = false;
    for (unsigned depth = leaf->depth + !planned->next.keeps_leaf; depth-- > 0;) {
        const state *old = level_of(a, leaf, depth);
        const state *now = state_called(machine, saved_state_name(a, old->id));
        if (old != leaf && now && now->depth < planned->next.kept_levels &&
            encloses(now, planned->next.target))
            continue;
        loses_any = true;
        call_exit(m->t.world, a, old, LODE_NONE);
    }
    if (!planned->next.keeps_leaf)
        end_visit(m->t.world, a);
    return loses_any;
}

/* False if the old machine's handlers removed the agent. No `exit` runs twice. */
static bool leave_old_machine(const migration *m)
{
    lode_world *world = m->t.world;
    for (size_t i = m->running_count; i-- > 0;) {
        agent *record = m->was_running[i];
        const planned_record *planned = running_plan(m, record);
        if (!planned) {
            stop_layer(world, record);
        } else if (record->flags & RUN_WAITING && !keeps_waiting_run(planned)) {
            close_run(world, record);
            record->flags |= RUN_RESTARTS;
        }
    }
    if (!flush_deferred(world, m->a))
        return false;
    for (size_t i = m->running_count; i-- > 0;) {
        const planned_record *planned = running_plan(m, m->was_running[i]);
        if (planned && exit_lost_states(m, planned))
            world->skips_exits = m->a;
    }
    bool stays = flush_deferred(world, m->a);
    world->skips_exits = NULL;
    return stays;
}

/* An agent that had ended never comes back alive. */
static void remove_ended_agent(migration *m)
{
    lode_world *world = m->t.world;
    m->t.record.a = m->a;
    lose(&m->t, LODE_LOST_AGENT, saved_state_name(m->a, leaf_of(m->a)->path[0]));
    (void)lode_agent_remove(handle_of(world, m->a), true, world->context);
    (void)flush_deferred(world, m->a);
}

/* ---- Moving over ---- */

static void report_stopped_layers(migration *m)
{
    m->t.record.a = m->a;
    for (size_t i = 1; i < m->running_count; i++)
        if (!running_plan(m, m->was_running[i]))
            lose(&m->t, LODE_LOST_LAYER, saved_layer_name(m->was_running[i]));
}

/* `fresh` has the new machine's population and machine data, and is left with the old ones. */
static void move_record(migration *m, planned_record *planned, agent *fresh)
{
    lode_world *world = m->t.world;
    agent *a = planned->old;
    forget_lost(world, a);
    agent was = *a;
    a->population = fresh->population;
    a->machine_data = fresh->machine_data;
    fresh->population = was.population;
    fresh->machine_data = was.machine_data;
    if (machine_of(a)->has_playback)
        a->rare_data->has_playback = true;
    if (!planned->next.target) {
        a->state = a->subset = 0;
        a->previous = NO_STATE;
        attach_layer(m->a, a, (lode_id)(planned - m->plan));
        return;
    }
    if (a->flags & IS_LAYER) {
        a->place.index = (uint16_t)(planned - m->plan);
        layer_slots_of(m->a)[a->place.index] = a->slot;
        copy_params_to_layer(a);
    }
    migrate_record(&m->t, a, &was, planned->next);
    planned->enters = m->t.record.enters;
}

static void rescope_message(void *user, const pending_message *message)
{
    if (message->scope >= 0)
        ((pending_message *)message)->scope =
            ((const migration *)user)->new_indexes[message->scope];
}

/* `old` has the old machine's table of layers. */
static void move_layers(migration *m, const agent *old)
{
    lode_world *world = m->t.world;
    agent *a = m->a;
    for (lode_id index = 0; index < m->new_machine->layer_count; index++) {
        agent *fresh = layer_at(a, index);
        if (m->plan[index].old) {
            move_record(m, &m->plan[index], fresh);
            free_record(world, fresh);
        } else {
            attach_layer(a, fresh, index);
        }
    }
    for (lode_id index = 0; index < m->old_machine->layer_count; index++) {
        if (m->new_indexes[index] != NO_SCOPE)
            continue;
        if (world->keeper.release_layer)
            world->keeper.release_layer(world->keeper.user, layer_at(old, index)->slot);
        free_record(world, layer_at(old, index));
    }
    list_running_layers(a);
    set_position(a, a->position);
    visit_messages(a->messages, rescope_message, m);
}

static void move_over(migration *m, migrant *moving)
{
    lode_world *world = m->t.world;
    lode_status status;
    agent fresh = ZEROED;
    fresh.population = population_join(world, m->new_machine, &status);
    fresh.machine_data = moving->machine_data;

    report_stopped_layers(m);
    move_record(m, &m->plan[LODE_NONE], &fresh);
    if (m->old_machine->layer_count > 0 || m->new_machine->layer_count > 0)
        move_layers(m, &fresh);
    moving->machine_data = NULL;

    if (fresh.machine_data)
        pool_free(&fresh.population->machine_data, fresh.machine_data);
    population_leave(world, fresh.population);
}

static void migrate_agent(migration *m, migrant *moving)
{
    lode_world *world = m->t.world;
    m->a = moving->a;
    if (m->a->flags & REMOVAL_PENDING)
        return;
    plan_migration(m);
    if (!m->plan[LODE_NONE].next.target) {
        remove_ended_agent(m);
        return;
    }
    if (!leave_old_machine(m))
        return;
    move_over(m, moving);
    wake(world, m->a);
    emit_restored(world, m->a, LODE_NONE);
    for (lode_id index = LODE_NONE; index < m->new_machine->layer_count; index++)
        if (m->plan[index].next.target)
            finish_entry(world, m->plan[index].old, m->plan[index].enters);
    (void)flush_deferred(world, m->a);
}

/* ---- Memory ---- */

static uint32_t *fresh_slots_of(const migration *m, const migrant *moving)
{
    agent fresh = ZEROED;
    fresh.population = m->new_population;
    fresh.machine_data = moving->machine_data;
    return layer_slots_of(&fresh);
}

static void unprepare_migrant(const migration *m, const migrant *moving)
{
    if (!moving->machine_data)
        return;
    for (lode_id index = 0; index < m->new_machine->layer_count; index++)
        if (fresh_slots_of(m, moving)[index] != NO_SLOT)
            free_record(m->t.world, agent_at(m->t.world, fresh_slots_of(m, moving)[index]));
    pool_free(&m->new_population->machine_data, moving->machine_data);
}

/* Any of its records may go to a machine that uses playback, and any active state there may need a
 * playhead. */
static bool prepare_playback(const migration *m, const agent *a)
{
    size_t playheads = 0;
    for (lode_id index = LODE_NONE; index < m->old_machine->layer_count; index++)
        if (!need_rare_data(m->t.world, layer_at(a, index)))
            return false;
    for (lode_id index = LODE_NONE; index < m->new_machine->layer_count; index++)
        playheads += layer_machine(m->new_machine, index)->depth + 1U;
    return pool_reserve(&m->t.world->nodes, m->migrants.count * playheads);
}

static lode_status prepare_migrant(const migration *m, migrant *moving)
{
    lode_world *world = m->t.world;
    const lode_machine *machine = m->new_machine;
    agent fresh = ZEROED;
    fresh.population = m->new_population;
    if (!alloc_machine_data(&fresh))
        return refuse_memory(world);
    moving->machine_data = fresh.machine_data;
    if (machine->has_playback && !prepare_playback(m, moving->a))
        return refuse_memory(world);
    for (lode_id index = 0; index < machine->layer_count; index++) {
        agent *layer;
        lode_status status = alloc_record(world, machine->layers[index].machine, &layer);
        if (!layer)
            return status;
        layer_slots_of(&fresh)[index] = layer->slot;
    }
    return LODE_OK;
}

/* Takes all the memory that does not depend on the number of agents. */
static lode_status prepare_migration(migration *m, arena *scratch)
{
    lode_world *world = m->t.world;
    lode_status status = LODE_OK;
    if (m->new_machine->spawn_error)
        return set_error(world, LODE_INVALID, "reload: %s", m->new_machine->spawn_error);
    m->new_population = population_join(world, m->new_machine, &status);
    if (!m->new_population)
        return status;

    lode_renamed_def renamed;
    lode_id message;
    for (size_t i = 0; status == LODE_OK &&
                       lode_machine_rename(m->new_machine, LODE_RENAMED_MESSAGE, i, &renamed);
         i++)
        status = lode_world_message(world, renamed.new_name, &message);
    size_t most_cues = 0;
    for (lode_id index = LODE_NONE; index < m->old_machine->layer_count; index++)
        if (layer_machine(m->old_machine, index)->most_cues > most_cues)
            most_cues = layer_machine(m->old_machine, index)->most_cues;
    size_t old_count = (size_t)m->old_machine->layer_count + 1;
    m->t.spare_cues = ARENA_NEW(scratch, lode_saved_cue, most_cues);
    m->plan = ARENA_NEW(scratch, planned_record, (size_t)m->new_machine->layer_count + 1);
    m->new_indexes = ARENA_NEW(scratch, lode_id, old_count);
    m->was_running = ARENA_NEW(scratch, agent *, old_count);
    if (scratch->failed)
        return refuse_memory(world);
    m->plan++;
    m->new_indexes++;
    return status;
}

/* ---- The calls ---- */

/* One reload. It replaces one machine by another, or each machine by the one that has its name. */
typedef struct reloading {
    lode_world *world;
    const lode_machine *old_machine, *new_machine;
    const machine_index *by_name; /* instead of those two */
    const lode_loss_listener *listener;
    migration *first;
    arena scratch;
} reloading;

static const lode_machine *replacement_of(const reloading *r, const lode_machine *old)
{
    if (r->by_name)
        return machine_called(r->by_name, old->name);
    return old == r->old_machine ? r->new_machine : NULL;
}

static lode_status add_migrant(reloading *r, agent *a, const lode_machine *new_machine)
{
    migration **link = &r->first;
    for (; *link && (*link)->old_machine != machine_of(a); link = &(*link)->next) {
        const lode_machine *other = (*link)->old_machine;
        if (other != new_machine && machine_of(a) != new_machine &&
            strcmp(other->name, machine_of(a)->name) == 0)
            return refuse_namesakes(r->world, "reload", other->name);
    }
    migration *m = *link;
    if (!m) {
        m = *link = ARENA_NEW(&r->scratch, migration, 1);
        if (!m)
            return refuse_memory(r->world);
        begin_transfer(&m->t, r->world, RELOAD);
        m->t.on_loss = r->listener && r->listener->on_loss ? report_loss : NULL;
        m->listener = r->listener;
        m->t.old_outer = m->old_machine = machine_of(a);
        m->new_machine = new_machine;
        machine_retain(m->old_machine); /* its last agent may be all that holds it */
        lode_status status = prepare_migration(m, &r->scratch);
        if (status != LODE_OK)
            return status;
    }
    migrant moving = {a, NULL};
    if (!ARRAY_PUSH(&r->world->allocator, m->migrants, moving))
        return refuse_memory(r->world);
    return prepare_migrant(m, &m->migrants.items[m->migrants.count - 1]);
}

static bool has_migrants_to(const reloading *r, const lode_machine *new_machine)
{
    for (const migration *m = r->first; m; m = m->next)
        if (m->new_machine == new_machine)
            return true;
    return false;
}

/* A layer is reloaded through the machine that lists it. Without that, nothing would happen. */
static lode_status check_layers_of(const reloading *r, const lode_machine *outer)
{
    for (lode_id index = 0; index < outer->layer_count; index++) {
        const lode_machine *layer = outer->layers[index].machine;
        const lode_machine *replacement = replacement_of(r, layer);
        if (replacement && !has_migrants_to(r, replacement) &&
            (replacement != layer || !r->by_name))
            return set_error(
                r->world, LODE_INVALID,
                "reload: machine \"%s\" runs only as a layer; reload \"%s\", which lists it",
                layer->name, outer->name);
    }
    return LODE_OK;
}

static lode_status prepare_reload(reloading *r)
{
    lode_world *world = r->world;
    lode_status status = LODE_OK;
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++) {
        agent *a = agent_in_order(world, position);
        const lode_machine *replacement = a ? replacement_of(r, machine_of(a)) : NULL;
        status = replacement ? add_migrant(r, a, replacement) : LODE_OK;
    }
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++) {
        const agent *a = agent_in_order(world, position);
        if (a && machine_of(a)->layer_count > 0 && !replacement_of(r, machine_of(a)))
            status = check_layers_of(r, machine_of(a));
    }
    return status;
}

static lode_status reload(reloading *r, size_t *count, void *context)
{
    lode_world *world = r->world;
    lode_status status = prepare_reload(r);
    if (status == LODE_OK) {
        saved_call_state outer = begin_call(world, context);
        outdate_snapshots(world);
        /* Events that wait for a call with a context have the old machine's ids. */
        if (world->deferred.first)
            run_deferred(world);
        for (migration *m = r->first; m; m = m->next) {
            *count += m->migrants.count;
            for (size_t i = 0; i < m->migrants.count; i++)
                migrate_agent(m, &m->migrants.items[i]);
        }
        status = end_call(world, outer);
    }
    for (migration *m = r->first; m; m = m->next) {
        for (size_t i = 0; i < m->migrants.count; i++)
            unprepare_migrant(m, &m->migrants.items[i]);
        ARRAY_FREE(&world->allocator, m->migrants);
        if (m->new_population)
            population_leave(world, m->new_population);
        machine_release(m->old_machine);
    }
    arena_free(&r->scratch);
    return status;
}

lode_status lode_world_reload(lode_world *world, const lode_machine *old_machine,
                              const lode_machine *new_machine, const lode_loss_listener *listener,
                              void *context)
{
    lode_status status = check_idle(world, "reload");
    if (status != LODE_OK)
        return status;
    if (!old_machine || !new_machine)
        return set_error(world, LODE_INVALID, "reload: there is no machine");
    if (new_machine->spawn_error)
        return set_error(world, LODE_INVALID, "reload: %s", new_machine->spawn_error);
    reloading r = {
        world, old_machine, new_machine, NULL, listener, NULL, arena_make(&world->allocator)};
    size_t moved = 0;
    return reload(&r, &moved, context);
}

lode_status lode_world_reload_by_name(lode_world *world, const lode_machine *const *machines,
                                      size_t count, const lode_loss_listener *listener,
                                      size_t *agents, void *context)
{
    size_t moved = 0;
    machine_index index = ZEROED;
    lode_status status = check_idle(world, "reload");
    if (status == LODE_OK) {
        status = index_machines(world, "reload", machines, count, &index);
        reloading r = {world, NULL, NULL, &index, listener, NULL, arena_make(&world->allocator)};
        status = status == LODE_OK ? reload(&r, &moved, context) : status;
        free_machine_index(world, &index);
    }
    if (agents)
        *agents = moved;
    return status;
}
