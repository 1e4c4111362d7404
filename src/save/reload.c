/* Moving live agents to a new machine, by names. All the memory is taken before any agent moves. */
#include "save.h"

/* An agent, with the memory that it needs in the new machine. */
typedef struct migrant {
    agent *a;
    char *extras; /* its table of layers has a new record for each */
} migrant;

/* What will stand in one place of the new machine: the agent, or one of its layers. */
typedef struct planned_record {
    agent *old;          /* the record that goes there, or NULL for a new one */
    const state *target; /* NULL unless it goes on running */
    bool keeps_state;
    uint64_t enters;
} planned_record;

typedef struct migration {
    transfer t;
    const lode_machine *old_machine, *new_machine;
    population *new_population;
    const lode_loss_listener *listener;
    ARRAY(migrant) migrants;

    /* For the agent in hand. The index LODE_NONE, which is the agent's own, is valid in these. */
    agent *a;
    planned_record *plan; /* by new index */
    lode_id *new_indexes; /* by old index; NO_SCOPE for a layer that the new machine lacks */
    agent **was_running;  /* from 0, in the order of their turns */
    size_t running_count;
} migration;

/* History, timers and pending changes are dropped without a word. */
static void report_loss(transfer *t, lode_loss loss)
{
    const migration *m = (const migration *)t;
    lode_space space = loss.kind == LODE_LOST_STATE     ? LODE_STATES
                       : loss.kind == LODE_LOST_PARAM   ? LODE_PARAMS
                       : loss.kind == LODE_LOST_SUBSET  ? LODE_SUBSETS
                       : loss.kind == LODE_LOST_REQUEST ? LODE_REQUESTS
                                                        : LODE_RULES;
    loss.agent = handle_of(t->world, m->a);
    if (m->listener->fn && space != LODE_RULES && !loss.layer)
        m->listener->fn(m->listener->user, loss.agent, space, loss.name);
    if (m->listener->on_loss && (space != LODE_RULES || loss.kind == LODE_LOST_LAYER))
        m->listener->on_loss(m->listener->user, &loss);
}

/* ---- Planning where each record goes ---- */

static void place_record(migration *m, agent *old, lode_id index, bool goes_on)
{
    planned_record *planned = &m->plan[index];
    planned->old = old;
    m->new_indexes[layer_index(old)] = index;
    if (goes_on)
        planned->target = successor_of(layer_machine(m->new_machine, index),
                                       saved_state_name(old, old->state), &planned->keeps_state);
}

/* The plan for a record that goes on running, or NULL. */
static planned_record *running_plan(const migration *m, const agent *old)
{
    lode_id index = m->new_indexes[layer_index(old)];
    return index != NO_SCOPE && m->plan[index].target ? &m->plan[index] : NULL;
}

static bool is_listed_in_plan(const migration *m, lode_id index)
{
    lode_id holder = m->new_machine->layers[index].parent;
    const planned_record *parent = &m->plan[holder];
    return parent->target && lists_layer(layer_machine(m->new_machine, holder), holder == LODE_NONE,
                                         parent->target, parent->keeps_state, index - holder - 1);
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

/* False if the old machine's handlers removed the agent. No `exit` runs twice. */
static bool leave_old_machine(const migration *m)
{
    lode_world *world = m->t.world;
    for (size_t i = m->running_count; i-- > 0;) {
        agent *record = m->was_running[i];
        bool was_waiting = (record->flags & RUN_WAITING) != 0;
        if (!running_plan(m, record)) {
            stop_layer(world, record);
        } else if (was_waiting) {
            close_run(world, record);
            record->flags |= RUN_RESTARTS;
        }
    }
    if (!flush_deferred(world, m->a))
        return false;
    uint16_t no_exit = 0;
    for (size_t i = m->running_count; i-- > 0;) {
        const planned_record *planned = running_plan(m, m->was_running[i]);
        if (!planned || planned->keeps_state)
            continue;
        run_exits(world, planned->old, 0, LODE_NONE);
        end_stay(world, planned->old);
        no_exit = NO_EXIT;
    }
    m->a->flags |= no_exit;
    bool stays = flush_deferred(world, m->a);
    m->a->flags &= (uint16_t)~NO_EXIT;
    return stays;
}

/* ---- Moving over ---- */

static void report_stopped_layers(migration *m)
{
    m->t.record.a = m->a;
    for (size_t i = 1; i < m->running_count; i++)
        if (!running_plan(m, m->was_running[i]))
            lose(&m->t, LODE_LOST_LAYER, saved_layer_name(m->was_running[i]));
}

/* `fresh` has the new machine's population and extras, and is left with the old ones. */
static void move_record(migration *m, planned_record *planned, agent *fresh)
{
    lode_world *world = m->t.world;
    agent *a = planned->old;
    drop_request_index(world, a);
    forget_lost(world, a);
    agent was = *a;
    a->population = fresh->population;
    a->extras = fresh->extras;
    fresh->population = was.population;
    fresh->extras = was.extras;
    if (!planned->target) {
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
    migrate_record(&m->t, a, &was);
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
            give_record(world, fresh);
        } else {
            attach_layer(a, fresh, index);
        }
    }
    for (lode_id index = 0; index < m->old_machine->layer_count; index++) {
        if (m->new_indexes[index] != NO_SCOPE)
            continue;
        if (world->keeper.release_layer)
            world->keeper.release_layer(world->keeper.user, layer_at(old, index)->slot);
        give_record(world, layer_at(old, index));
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
    fresh.extras = moving->extras;

    report_stopped_layers(m);
    move_record(m, &m->plan[LODE_NONE], &fresh);
    if (m->old_machine->layer_count > 0 || m->new_machine->layer_count > 0)
        move_layers(m, &fresh);
    moving->extras = NULL;

    if (fresh.extras)
        pool_give(&fresh.population->extras, fresh.extras);
    population_leave(world, fresh.population);
}

static void migrate_agent(migration *m, migrant *moving)
{
    lode_world *world = m->t.world;
    m->a = moving->a;
    if (m->a->flags & LEAVING)
        return;
    plan_migration(m);
    if (!leave_old_machine(m))
        return;
    move_over(m, moving);
    wake(world, m->a);
    emit_restored(world, m->a, LODE_NONE);
    for (lode_id index = LODE_NONE; index < m->new_machine->layer_count; index++)
        if (m->plan[index].target)
            finish_entry(world, m->plan[index].old, m->plan[index].enters);
    (void)flush_deferred(world, m->a);
}

/* ---- Memory ---- */

static uint32_t *fresh_slots_of(const migration *m, const migrant *moving)
{
    agent fresh = ZEROED;
    fresh.population = m->new_population;
    fresh.extras = moving->extras;
    return layer_slots_of(&fresh);
}

static void unprepare_migrant(const migration *m, const migrant *moving)
{
    if (!moving->extras)
        return;
    for (lode_id index = 0; index < m->new_machine->layer_count; index++)
        if (fresh_slots_of(m, moving)[index] != NO_SLOT)
            give_record(m->t.world, agent_at(m->t.world, fresh_slots_of(m, moving)[index]));
    pool_give(&m->new_population->extras, moving->extras);
}

static lode_status prepare_migrant(const migration *m, migrant *moving)
{
    lode_world *world = m->t.world;
    const lode_machine *machine = m->new_machine;
    agent fresh = ZEROED;
    fresh.population = m->new_population;
    if (!take_extras(&fresh))
        return refuse_memory(world);
    moving->extras = fresh.extras;
    bool lacks_extension = needs_extension(machine) && !(moving->a->flags & EXTENDED);
    if ((machine->exact || lacks_extension) && !extend_agent(world, moving->a))
        return refuse_memory(world);
    for (lode_id index = 0; index < machine->layer_count; index++) {
        agent *layer;
        lode_status status = take_record(world, machine->layers[index].machine, &layer);
        if (!layer)
            return status;
        layer_slots_of(&fresh)[index] = layer->slot;
    }
    return LODE_OK;
}

static const lode_machine *machine_that_lists(const lode_world *world, const lode_machine *layer)
{
    for (size_t position = 0; position < world->order.count; position++) {
        uint32_t slot = world->order.items[position];
        const lode_machine *outer = slot == NO_SLOT ? NULL : machine_of(agent_at(world, slot));
        for (lode_id index = 0; outer && index < outer->layer_count; index++)
            if (outer->layers[index].machine == layer)
                return outer;
    }
    return NULL;
}

static lode_status prepare_migration(migration *m, arena *scratch)
{
    lode_world *world = m->t.world;
    size_t old_count = (size_t)m->old_machine->layer_count + 1;
    m->plan = ARENA_NEW(scratch, planned_record, (size_t)m->new_machine->layer_count + 1);
    m->new_indexes = ARENA_NEW(scratch, lode_id, old_count);
    m->was_running = ARENA_NEW(scratch, agent *, old_count);
    if (scratch->failed)
        return refuse_memory(world);
    m->plan++;
    m->new_indexes++;

    lode_status status = LODE_OK;
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT || machine_of(agent_at(world, slot)) != m->old_machine)
            continue;
        migrant moving = {agent_at(world, slot), NULL};
        status = ARRAY_PUSH(&world->allocator, m->migrants, moving)
                     ? prepare_migrant(m, &m->migrants.items[m->migrants.count - 1])
                     : refuse_memory(world);
    }
    const lode_machine *outer = status == LODE_OK && m->migrants.count == 0
                                    ? machine_that_lists(world, m->old_machine)
                                    : NULL;
    if (outer)
        return refuse(world, LODE_INVALID,
                      "reload: machine \"%s\" runs only as a layer; reload \"%s\", which lists it",
                      m->old_machine->name, outer->name);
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
        return refuse(world, LODE_INVALID, "reload: there is no machine");
    if (new_machine->spawn_error)
        return refuse(world, LODE_INVALID, "reload: %s", new_machine->spawn_error);
    migration m = ZEROED;
    m.t = begin_transfer(world, RELOAD);
    m.t.on_loss = listener ? report_loss : NULL;
    m.listener = listener;
    m.old_machine = old_machine;
    m.new_machine = new_machine;
    m.new_population = population_join(world, new_machine, &status);
    if (!m.new_population)
        return status;

    machine_retain(old_machine); /* its last agent may be all that holds it */
    arena scratch = arena_make(&world->allocator);
    status = prepare_migration(&m, &scratch);
    if (status == LODE_OK) {
        outer_call outer = begin_call(world, context);
        outdate_snapshots(world);
        /* Events that wait for a call with a context have the old machine's ids. */
        if (world->deferred.first)
            run_deferred(world);
        for (size_t i = 0; i < m.migrants.count; i++)
            migrate_agent(&m, &m.migrants.items[i]);
        status = end_call(world, outer);
    }
    for (size_t i = 0; i < m.migrants.count; i++)
        unprepare_migrant(&m, &m.migrants.items[i]);
    ARRAY_FREE(&world->allocator, m.migrants);
    arena_free(&scratch);
    population_leave(world, m.new_population);
    machine_release(old_machine);
    return status;
}
