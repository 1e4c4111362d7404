/* lode_agent_save: an agent by names alone. */
#include "../runtime.h"

#include <stdlib.h>

typedef struct saving {
    const agent *a;
    const lode_machine *machine;
    lode_save *save;
    arena *storage;
} saving;

static const char *saved_name(const saving *s, lode_space space, lode_id id)
{
    return arena_string(s->storage, name_of(s->machine, space, id));
}

static bool are_alike(const rule *one, const rule *other)
{
    return one->state == other->state && one->to == other->to && other->steady_slot != LODE_NONE;
}

lode_saved_steady name_steady_rule(const lode_machine *machine, const rule *of)
{
    lode_saved_steady named = {NULL, name_of(machine, LODE_STATES, of->to), 0, 0};
    if (of->state != LODE_NONE)
        named.state = name_of(machine, LODE_STATES, of->state);
    /* A state's rules lie together, as written. */
    for (uint32_t back = 0; back < of->number; back++)
        named.nth += are_alike(of, of - back);
    return named;
}

const rule *find_steady_rule(const agent *a, const lode_saved_steady *named)
{
    const lode_machine *machine = machine_of(a);
    const state *leaf = leaf_of(a);
    lode_id holder = lode_machine_find(machine, LODE_STATES, named->state);
    lode_id to = lode_machine_find(machine, LODE_STATES, named->to);
    if (named->state && holder == LODE_NONE)
        return NULL;
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot != LODE_NONE && r->state == holder && r->to == to &&
            name_steady_rule(machine, r).nth == named->nth)
            return r;
    }
    return NULL;
}

static void save_hierarchy(const saving *s)
{
    const state *leaf = leaf_of(s->a);
    lode_saved_state *ancestors = ARENA_NEW(s->storage, lode_saved_state, leaf->depth);
    s->save->ancestors = ancestors;
    for (unsigned depth = 0; ancestors && depth < leaf->depth; depth++) {
        lode_saved_state saved = {saved_name(s, LODE_STATES, leaf->path[depth]),
                                  entries_of(s->a)[depth]};
        ancestors[s->save->ancestor_count++] = saved;
    }

    size_t most = (size_t)s->machine->history_count;
    lode_saved_history *history = ARENA_NEW(s->storage, lode_saved_history, most);
    s->save->history = history;
    for (lode_id id = 0; history && most > 0 && id < s->machine->state_count; id++) {
        lode_id slot = s->machine->states[id].history_slot;
        if (slot == LODE_NONE || history_of(s->a)[slot] == NO_STATE)
            continue;
        lode_saved_history saved = {saved_name(s, LODE_STATES, id),
                                    saved_name(s, LODE_STATES, history_of(s->a)[slot])};
        history[s->save->history_count++] = saved;
    }
}

static void save_steady(const saving *s)
{
    const state *leaf = leaf_of(s->a);
    lode_saved_steady *steady = ARENA_NEW(s->storage, lode_saved_steady, leaf->rule_count);
    s->save->steady = steady;
    for (uint32_t i = 0; steady && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot == LODE_NONE || steady_of(s->a)[r->steady_slot] == LODE_NEVER)
            continue;
        lode_saved_steady saved = name_steady_rule(s->machine, r);
        saved.state = arena_string(s->storage, saved.state);
        saved.to = arena_string(s->storage, saved.to);
        saved.since = steady_of(s->a)[r->steady_slot];
        steady[s->save->steady_count++] = saved;
    }
}

static void save_params(const saving *s)
{
    lode_id count = s->machine->param_count;
    lode_param_value *params = ARENA_NEW(s->storage, lode_param_value, (size_t)count);
    s->save->params = params;
    for (lode_id id = 0; params && id < count; id++) {
        lode_param_value saved = {saved_name(s, LODE_PARAMS, id), s->machine->param_is_boolean[id],
                                  params_of(s->a)[id]};
        params[s->save->param_count++] = saved;
    }
}

static int compare_arrivals(const void *one, const void *other)
{
    uint64_t a = ((const pending_request *)one)->arrival;
    uint64_t b = ((const pending_request *)other)->arrival;
    return (a > b) - (a < b);
}

static void save_requests(const saving *s)
{
    size_t count = 0;
    for (const pending_request *r = s->a->requests; r; r = r->next)
        count++;
    pending_request *arrived = ARENA_NEW(s->storage, pending_request, count);
    lode_saved_request *saved = ARENA_NEW(s->storage, lode_saved_request, count);
    if (!arrived || !saved)
        return;
    s->save->requests = saved;
    for (const pending_request *r = s->a->requests; r; r = r->next)
        arrived[s->save->request_count++] = *r;
    qsort(arrived, count, sizeof *arrived, compare_arrivals);

    for (const pending_request *r = arrived; r < arrived + count; r++, saved++) {
        saved->name = saved_name(s, LODE_REQUESTS, r->id);
        saved->priority = r->priority;
        saved->data = r->data;
        saved->expires = r->kind == LODE_SWITCH ? r->limit : LODE_NEVER;
        saved->missed = r->kind == LODE_JOB ? (uint32_t)r->limit : 0;
        saved->called = r->called;
        saved->brought = r->brought;
        saved->exit_of = r->exit_of == NO_JOB ? NULL : saved_name(s, LODE_REQUESTS, r->exit_of);
    }
}

static void save_changes(const saving *s)
{
    size_t count = 0;
    for (const pending_change *change = s->a->changes; change; change = change->next)
        count++;
    lode_saved_change *changes = ARENA_NEW(s->storage, lode_saved_change, count);
    s->save->changes = changes;
    for (const pending_change *change = s->a->changes; changes && change; change = change->next) {
        lode_saved_change saved = {saved_name(s, LODE_STATES, change->target), change->priority,
                                   change->data, change->source == HOST};
        changes[s->save->change_count++] = saved;
    }
}

static void save_messages(const saving *s, const lode_world *world)
{
    size_t count;
    const pending_message **pending = list_messages(s->a, s->storage, &count);
    lode_saved_message *messages = ARENA_NEW(s->storage, lode_saved_message, count);
    s->save->messages = messages;
    for (size_t i = 0; messages && i < count; i++) {
        const char *name = lode_world_message_name(world, pending[i]->id);
        lode_saved_message saved = {arena_string(s->storage, name), pending[i]->data,
                                    pending[i]->due};
        messages[s->save->message_count++] = saved;
    }
}

lode_status lode_agent_save(lode_agent handle, const lode_save **result)
{
    *result = NULL;
    const agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    lode_save *save = (lode_save *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);

    saving s = {a, machine_of(a), save, result_arena(save)};
    save->format = LODE_SAVE_FORMAT;
    save->machine = arena_string(s.storage, s.machine->name);
    save->state = saved_name(&s, LODE_STATES, a->state);
    save->previous = a->previous == NO_STATE ? NULL : saved_name(&s, LODE_STATES, a->previous);
    save->subset = saved_name(&s, LODE_SUBSETS, a->subset);
    save->clock = clock_of(world, a);
    save->entered = a->entered;
    save->busy_until = a->busy_until;
    save->paused = (a->flags & PAUSED) != 0;
    save->run_over = (a->flags & RUN_OVER) != 0;
    save->data = a->data;
    save_hierarchy(&s);
    save_steady(&s);
    save_params(&s);
    save_requests(&s);
    save_changes(&s);
    save_messages(&s, world);
    return hand_over(world, save, (void *)result);
}
