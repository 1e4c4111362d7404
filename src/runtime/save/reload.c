/* Moving live agents to a new machine, by names. All the memory is taken before any agent moves. */
#include "../arbiter/arbiter.h"
#include "../runtime.h"

typedef struct migrant {
    agent *a;
    char *extras;
} migrant;

typedef ARRAY(migrant) migrant_list;

typedef struct migration {
    lode_world *world;
    const lode_machine *old_machine, *new_machine;
    population *new_population;
    const lode_loss_listener *listener;
    agent *a;
    agent was;
} migration;

static lode_id new_id(const migration *m, lode_space space, lode_id old_id)
{
    return lode_machine_find(m->new_machine, space, name_of(m->old_machine, space, old_id));
}

static void report_loss(const migration *m, lode_space space, lode_id old_id)
{
    if (m->listener && m->listener->fn)
        m->listener->fn(m->listener->user, handle_of(m->world, m->a), space,
                        name_of(m->old_machine, space, old_id));
}

static void carry_settings(const migration *m)
{
    for (lode_id old_id = 0; old_id < m->old_machine->param_count; old_id++) {
        lode_id id = new_id(m, LODE_PARAMS, old_id);
        if (id != LODE_NONE &&
            m->new_machine->param_is_boolean[id] == m->old_machine->param_is_boolean[old_id])
            params_of(m->a)[id] = params_of(&m->was)[old_id];
        else
            report_loss(m, LODE_PARAMS, old_id);
    }
    lode_id chosen = new_id(m, LODE_SUBSETS, m->was.subset);
    m->a->subset = chosen == LODE_NONE ? 0 : (uint16_t)chosen;
    if (chosen == LODE_NONE)
        report_loss(m, LODE_SUBSETS, m->was.subset);
}

static void carry_history(const migration *m)
{
    const lode_machine *old_machine = m->old_machine;
    for (lode_id id = 0; old_machine->history_count > 0 && id < old_machine->state_count; id++) {
        lode_id slot = old_machine->states[id].history_slot;
        if (slot == LODE_NONE || history_of(&m->was)[slot] == NO_STATE)
            continue;
        lode_id parent = new_id(m, LODE_STATES, id);
        lode_id leaf = new_id(m, LODE_STATES, history_of(&m->was)[slot]);
        if (parent != LODE_NONE && leaf != LODE_NONE)
            remember_leaf(m->a, &m->new_machine->states[parent], &m->new_machine->states[leaf]);
    }
}

static void carry_timers(const migration *m, const state *leaf)
{
    const state *old_leaf = leaf_of(&m->was);
    begin_state(m->a, leaf, 0, m->was.entered);
    m->a->busy_until = m->was.busy_until;
    m->a->flags |= m->was.flags & RUN_OVER;
    for (unsigned depth = 0; depth < old_leaf->depth; depth++) {
        lode_id id = new_id(m, LODE_STATES, old_leaf->path[depth]);
        if (id != LODE_NONE && encloses(&m->new_machine->states[id], leaf))
            entries_of(m->a)[m->new_machine->states[id].depth] = entries_of(&m->was)[depth];
    }
    for (uint32_t i = 0; i < old_leaf->rule_count; i++) {
        const rule *old_rule = old_leaf->rules[i];
        if (old_rule->steady_slot == LODE_NONE)
            continue;
        lode_saved_steady named = name_steady_rule(m->old_machine, old_rule);
        const rule *timed = find_steady_rule(m->a, &named);
        if (timed)
            steady_of(m->a)[timed->steady_slot] = steady_of(&m->was)[old_rule->steady_slot];
    }
}

/* A request at its declared priority follows the declaration. */
static bool carry_request(const migration *m, pending_request *r, bool keeps_state)
{
    const lode_machine *machine = m->new_machine;
    lode_id id = new_id(m, LODE_REQUESTS, r->id);
    lode_id job = r->exit_of == NO_JOB ? LODE_NONE : new_id(m, LODE_REQUESTS, r->exit_of);
    bool is_exit = job != LODE_NONE && id != LODE_NONE && machine->requests[job].exit == id;
    bool is_declared = id != LODE_NONE && id < machine->request_count;
    if (!is_exit && !is_declared)
        return false;
    if (is_declared && r->priority == m->old_machine->requests[r->id].priority)
        r->priority = machine->requests[id].priority;

    uint8_t old_kind = r->kind;
    r->id = id;
    r->exit_of = is_exit ? (uint16_t)job : (uint16_t)NO_JOB;
    r->brought = r->brought && keeps_state;
    r->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    classify_request(machine, r);
    if (r->kind != old_kind)
        renew_request(m->world, m->a, r);
    insert_request(m->a, r);
    return true;
}

static void carry_requests(const migration *m, bool keeps_state)
{
    m->a->requests = NULL;
    for (pending_request *r = m->was.requests, *next; r; r = next) {
        next = r->next;
        if (carry_request(m, r, keeps_state))
            continue;
        report_loss(m, LODE_REQUESTS, r->id);
        release_data(m->world, r->data);
        pool_give(&m->world->nodes, r);
    }
}

static void carry_changes(const migration *m)
{
    for (pending_change *change = m->a->changes, *next; change; change = next) {
        next = change->next;
        change->target = new_id(m, LODE_STATES, change->target);
        if (change->target == LODE_NONE)
            withdraw_change(m->world, m->a, change->source);
    }
}

/* False if the old machine's handlers removed the agent. */
static bool leave_old_machine(const migration *m, bool keeps_state)
{
    close_run(m->world, m->a);
    if (!flush_deferred(m->world, m->a) || keeps_state)
        return !(m->a->flags & LEAVING);
    run_exits(m->world, m->a, 0, LODE_NONE);
    m->a->flags |= NO_EXIT;
    bool stays = flush_deferred(m->world, m->a);
    m->a->flags &= (uint16_t)~NO_EXIT;
    return stays;
}

static void migrate(migration *m, char *extras)
{
    lode_world *world = m->world;
    agent *a = m->a;
    lode_id id = new_id(m, LODE_STATES, a->state);
    const state *target = &m->new_machine->states[id == LODE_NONE ? m->new_machine->start : id];
    bool keeps_state = id != LODE_NONE && is_leaf(target);
    if (a->flags & LEAVING || !leave_old_machine(m, keeps_state))
        return;

    m->was = *a;
    a->population = m->new_population;
    a->population->members++;
    a->extras = extras;
    a->previous = m->was.previous == NO_STATE ? (uint16_t)NO_STATE
                                              : (uint16_t)new_id(m, LODE_STATES, m->was.previous);
    if (!keeps_state)
        report_loss(m, LODE_STATES, m->was.state);
    carry_settings(m);
    carry_history(m);
    carry_requests(m, keeps_state);
    carry_changes(m);
    forget_lost(world, a);
    if (keeps_state) {
        carry_timers(m, target);
    } else {
        begin_state(a, resolve_leaf(a, target), 0, clock_of(world, a));
        replace_data(world, &a->data, 0);
    }
    if (m->was.extras)
        pool_give(&m->was.population->extras, m->was.extras);
    population_leave(world, m->was.population);

    note_cause(world, a, LODE_BY_RELOAD, LODE_NONE, 0);
    mark_dirty(world, a);
    emit_restored(world, a, LODE_NONE);
    if (!keeps_state)
        run_enters(world, a, 0);
    run_deferred(world);
}

static bool list_migrants(const migration *m, migrant_list *migrants)
{
    const lode_world *world = m->world;
    for (size_t position = 0; position < world->order.count; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT || machine_of(agent_at(world, slot)) != m->old_machine)
            continue;
        agent staged = ZEROED;
        staged.population = m->new_population;
        if (!ARRAY_RESERVE(&world->allocator, *migrants, migrants->count + 1) ||
            !take_extras(&staged))
            return false;
        migrant listed = {agent_at(world, slot), staged.extras};
        migrants->items[migrants->count++] = listed;
    }
    return true;
}

lode_status lode_world_reload(lode_world *world, const lode_machine *old_machine,
                              const lode_machine *new_machine, const lode_loss_listener *listener,
                              void *context)
{
    if (world->depth > 0)
        return refuse_in_handler(world, "reload");
    if (!old_machine || !new_machine)
        return refuse(world, LODE_INVALID, "reload: there is no machine");
    lode_status status;
    migration m = {world, old_machine, new_machine, NULL, listener, NULL, ZEROED};
    m.new_population = population_join(world, new_machine, &status);
    if (!m.new_population)
        return status;

    migrant_list migrants = ZEROED;
    bool has_memory = list_migrants(&m, &migrants);
    outer_call outer = begin_call(world, context);
    for (size_t i = 0; i < migrants.count; i++) {
        m.a = migrants.items[i].a;
        char *extras = migrants.items[i].extras;
        m.was.population = NULL;
        if (has_memory)
            migrate(&m, extras);
        if (!m.was.population && extras)
            pool_give(&m.new_population->extras, extras);
    }
    status = end_call(world, outer);
    ARRAY_FREE(&world->allocator, migrants);
    finder_grow(m.new_population);
    population_leave(world, m.new_population);
    return has_memory ? status : refuse_memory(world);
}
