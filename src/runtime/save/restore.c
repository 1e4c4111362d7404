/* Bringing a save back. It is read into a staged agent, so that a bad one changes nothing. */
#include "../runtime.h"

/* The first failure stands, and each later step does nothing. */
typedef struct restoring {
    lode_world *world;
    agent *a;
    const lode_save *save;
    lode_status status;
} restoring;

static bool require(restoring *r, bool holds, const char *what, const char *name)
{
    if (!holds && r->status == LODE_OK)
        r->status = refuse(r->world, LODE_INVALID, "the save is damaged: %s%s%s%s", what,
                           name ? " \"" : "", name ? name : "", name ? "\"" : "");
    return r->status == LODE_OK;
}

static lode_id saved_id(restoring *r, lode_space space, const char *name)
{
    lode_id id = LODE_NONE;
    if (r->status == LODE_OK)
        r->status = look_up(r->world, machine_of(r->a), space, name, "the save", &id);
    return id;
}

static const state *saved_leaf(restoring *r, const char *name)
{
    lode_id id = saved_id(r, LODE_STATES, name);
    bool is_valid = id != LODE_NONE && require(r, is_leaf(&r->a->population->states[id]),
                                               "an agent cannot rest in the parent", name);
    return is_valid ? &r->a->population->states[id] : NULL;
}

static bool is_past(const restoring *r, flicks time)
{
    return time >= 0 && time <= r->save->clock;
}

static bool is_deadline(flicks time)
{
    return time >= 0 && time <= 2 * LATEST_CLOCK;
}

static void *take_node(restoring *r)
{
    void *node = r->status == LODE_OK ? pool_take(&r->world->nodes) : NULL;
    if (!node && r->status == LODE_OK)
        r->status = refuse_memory(r->world);
    return node;
}

static void read_state(restoring *r)
{
    const lode_save *save = r->save;
    agent *a = r->a;
    const state *leaf = saved_leaf(r, save->state);
    a->previous =
        save->previous ? (uint16_t)saved_id(r, LODE_STATES, save->previous) : (uint16_t)NO_STATE;
    a->subset = (uint16_t)saved_id(r, LODE_SUBSETS, save->subset);
    require(r, save->clock >= 0 && save->clock <= LATEST_CLOCK, "out of range:", "clock");
    require(r, is_past(r, save->entered), "out of range:", "entered");
    if (!require(r, save->busy_until == LODE_NEVER || is_deadline(save->busy_until),
                 "out of range:", "busy_until") ||
        !leaf)
        return;
    begin_state(a, leaf, 0, save->entered);
    a->epoch = save->clock;
    a->busy_until = save->busy_until;
    a->flags |= (save->paused ? PAUSED : 0) | (save->run_over ? RUN_OVER : 0);
    replace_data(r->world, &a->data, save->data);
    note_cause(r->world, a, LODE_BY_RESTORE, LODE_NONE, 0);
}

/* A save may be older than its machine, so timers and history that fit nothing are left out. */
static void read_timers(restoring *r)
{
    const lode_save *save = r->save;
    agent *a = r->a;
    for (size_t i = 0; i < save->ancestor_count; i++) {
        const lode_saved_state *saved = &save->ancestors[i];
        lode_id id = saved_id(r, LODE_STATES, saved->name);
        if (require(r, is_past(r, saved->entered), "a bad time of entering", saved->name) &&
            id != a->state && encloses(&a->population->states[id], leaf_of(a)))
            entries_of(a)[a->population->states[id].depth] = saved->entered;
    }
    for (size_t i = 0; i < save->history_count; i++) {
        lode_id parent = saved_id(r, LODE_STATES, save->history[i].parent);
        const state *leaf = saved_leaf(r, save->history[i].leaf);
        if (leaf)
            remember_leaf(a, &a->population->states[parent], leaf);
    }
    for (size_t i = 0; i < save->steady_count; i++) {
        const lode_saved_steady *saved = &save->steady[i];
        saved_id(r, LODE_STATES, saved->to);
        if (saved->state)
            saved_id(r, LODE_STATES, saved->state);
        if (!require(r, is_past(r, saved->since), "a bad time in the rule to", saved->to))
            return;
        const rule *timed = find_steady_rule(a, saved);
        if (timed)
            steady_of(a)[timed->steady_slot] = saved->since;
    }
}

static void read_request(restoring *r, const lode_saved_request *saved)
{
    const lode_machine *machine = machine_of(r->a);
    lode_id id = saved_id(r, LODE_REQUESTS, saved->name);
    lode_id job = saved->exit_of ? saved_id(r, LODE_REQUESTS, saved->exit_of) : (lode_id)NO_JOB;
    if (r->status != LODE_OK)
        return;
    require(r, saved->exit_of ? machine->requests[job].exit == id : id < machine->request_count,
            "no such job has the exit", saved->name);
    require(r, !find_request(r->a, id), "it has twice the request", saved->name);
    require(r, saved->expires == LODE_NEVER || is_deadline(saved->expires),
            "a bad time in the request", saved->name);
    pending_request *read = (pending_request *)take_node(r);
    if (!read)
        return;
    init_request(r->world, r->a, read, id, saved->priority, job);
    read->limit = read->kind == LODE_SWITCH ? saved->expires : saved->missed;
    read->called = saved->called;
    read->brought = saved->brought;
    replace_data(r->world, &read->data, saved->data);
}

static void read_change(restoring *r, const lode_saved_change *saved)
{
    lode_id target = saved_id(r, LODE_STATES, saved->state);
    void *node = take_node(r);
    if (!node)
        return;
    if (saved->by_host)
        withdraw_change(r->world, r->a, HOST);
    retain_data(r->world, saved->data);
    pending_change *read = add_change(
        r->world, r->a, node, saved->by_host ? (uint64_t)HOST : ++r->world->serial, saved->data);
    read->target = target;
    read->priority = saved->priority;
}

static void read_messages(restoring *r)
{
    if (r->status == LODE_OK)
        r->status = reserve_messages(r->world, r->save->message_count);
    for (size_t i = 0; i < r->save->message_count && r->status == LODE_OK; i++) {
        const lode_saved_message *saved = &r->save->messages[i];
        lode_id id;
        r->status = lode_world_message(r->world, saved->name, &id);
        if (require(r, is_deadline(saved->due), "a bad time in the message", saved->name))
            post_message(r->world, r->a, id, saved->data, saved->due);
    }
}

lode_status check_format(lode_world *world, const lode_save *save)
{
    if (save->format == LODE_SAVE_FORMAT)
        return LODE_OK;
    return refuse(world, LODE_INVALID, "the save has format %lu, and this version reads format %d",
                  (unsigned long)save->format, LODE_SAVE_FORMAT);
}

lode_status read_save(lode_world *world, agent *staged, const lode_save *save)
{
    const char *name = machine_of(staged)->name;
    if (check_format(world, save) != LODE_OK)
        return LODE_INVALID;
    if (!save->machine || strcmp(save->machine, name) != 0)
        return refuse(world, LODE_INVALID, "the save is of machine \"%s\", not \"%s\"",
                      save->machine ? save->machine : "", name);

    restoring r = {world, staged, save, LODE_OK};
    read_state(&r);
    read_timers(&r);
    if (r.status == LODE_OK)
        r.status = set_named_params(world, staged, save->params, save->param_count, "the save");
    for (size_t i = 0; i < save->request_count; i++)
        read_request(&r, &save->requests[i]);
    for (size_t i = 0; i < save->change_count; i++)
        read_change(&r, &save->changes[i]);
    read_messages(&r);
    return r.status;
}

void emit_restored(lode_world *world, agent *a, lode_id from)
{
    lode_event event = event_of(LODE_EVENT_RESTORED);
    event.from = from;
    event.to = a->state;
    event.cause = (lode_cause)a->moved_cause;
    emit_event(world, a, &event);
}

lode_status lode_agent_restore(lode_agent handle, const lode_save *save, void *context)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (world->depth > 0)
        return refuse_in_handler(world, "restore");
    if (!save)
        return refuse(world, LODE_INVALID, "restore: there is no save");
    agent staged = ZEROED;
    staged.population = a->population;
    lode_status status =
        take_extras(&staged) ? read_save(world, &staged, save) : refuse_memory(world);
    if (status != LODE_OK) {
        clear_agent(world, &staged);
        return status;
    }

    outer_call outer = begin_call(world, context);
    close_run(world, a);
    if (flush_deferred(world, a)) {
        lode_id from = a->state;
        clear_agent(world, a);
        install_staged(world, a, &staged);
        mark_dirty(world, a);
        emit_restored(world, a, from);
    } else {
        clear_agent(world, &staged);
    }
    return end_call(world, outer);
}
