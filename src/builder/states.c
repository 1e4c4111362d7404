/* What each state holds besides tags, edges and rules. */
#include "assembly.h"

static void refuse_misplaced_fields(assembly *work, const state *s, const draft_state *draft)
{
    site at = assembly_site(work, s->id, draft->place, NULL);
    if (is_leaf(s)) {
        if (draft->history)
            problem_invalid(work->builder, at, "only a state that holds states has history");
        return;
    }
    if (draft->seconds != 0)
        problem_invalid(work->builder, at, "a state that holds states cannot have seconds");
    if (draft->run.fn)
        problem_invalid(work->builder, at, "a state that holds states cannot have run");
    if (draft->transit.name)
        problem_invalid(work->builder, at, "a state that holds states cannot have a transit");
}

static void fill_priority(assembly *work, state *s, const draft_state *draft)
{
    site at = assembly_site(work, s->id, draft->place, NULL);
    if (draft->priority < 0)
        problem_invalid(work->builder, at, "a state's priority must be 1 or more, not %ld",
                        (long)draft->priority);
    if (draft->final && !is_leaf(s) && s->parent != LODE_NONE)
        problem_invalid(work->builder, at,
                        "a state that holds states can be final only at the top level");
    s->priority = draft->priority;
    s->final = draft->final;
    if (s->final && s->parent != LODE_NONE)
        work->states[s->parent].has_final_child = true;
    work->machine->has_top_final |= s->final && s->parent == LODE_NONE;
    work->machine->has_priority |= s->final || s->priority > 0;
}

static void fill_state_guard(assembly *work, state *s, const draft_state *draft)
{
    site at = assembly_site(work, s->id, draft->when.place, "when");
    s->when = assemble_guard(work, at, draft->when.name, draft->when_fn);
    refuse_triggers(work, at, s->when.test, "in a state's when");
    work->when_param_bits |= guard_param_bits(&s->when);
    work->when_asks |= s->when.test && s->when.test->asks;
}

static void keep_split(assembly *work, state *s, lode_names split)
{
    while (split && split[s->split_count])
        s->split_count++;
    const char **kept = split ? ARENA_NEW(work->storage, const char *, s->split_count + 1U) : NULL;
    for (size_t i = 0; kept && i < s->split_count; i++)
        kept[i] = arena_string(work->storage, split[i]);
    s->split = kept;
}

static void fill_state(assembly *work, state *s)
{
    const draft_state *draft = &work->builder->states.items[s->id];
    if (!draft->declared)
        problem_unknown(work->builder, site_of(draft->place, NULL, NULL, "states"), WANTED_STATE,
                        name_of(work->machine, LODE_STATES, s->id));
    refuse_misplaced_fields(work, s, draft);
    s->place = assembly_place(work, draft->place);
    s->enter = draft->enter;
    s->update = draft->update;
    s->exit = draft->exit;
    s->run = draft->run;
    s->seconds = assembly_time(work, assembly_site(work, s->id, draft->place, NULL), "seconds",
                               draft->seconds);
    work->machine->timed |= s->seconds > 0 || s->run.fn;
    if (draft->history)
        s->history_slot = work->machine->history_count++;
    if (draft->transit.name)
        s->transit = assembly_state(
            work, assembly_site(work, s->id, draft->transit.place, "transit"), draft->transit.name);
    s->meta = draft->meta;
    fill_priority(work, s, draft);
    fill_state_guard(work, s, draft);
    keep_split(work, s, draft->split);
}

static void add_conditions(assembly *work, const listing *names, lode_id *conditions)
{
    state *s = &work->states[names->owner];
    s->conditional = true;
    s->conditions = conditions;
    for (size_t i = 0; i < names->count; i++) {
        lode_id id = lode_machine_find(work->machine, LODE_REQUESTS, names->names[i]);
        if (id == LODE_NONE) {
            problem_unknown(work->builder, assembly_site(work, s->id, names->place, "condition"),
                            WANTED_CONDITION, names->names[i]);
            continue;
        }
        conditions[s->condition_count++] = id;
        work->requests[id].is_condition = true;
    }
}

static bool assemble_conditions(assembly *work)
{
    size_t count = (size_t)work->machine->state_count;
    const listing *listings = work->builder->listings.items;
    size_t *sizes = ARENA_NEW(&work->scratch, size_t, count);
    lode_id **lists = ARENA_NEW(&work->scratch, lode_id *, count);
    if (!sizes || !lists)
        return false;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_CONDITION)
            sizes[listings[i].owner] += listings[i].count;
    for (size_t i = 0; i < work->builder->listings.count; i++) {
        lode_id owner = listings[i].owner;
        if (listings[i].role != LISTED_CONDITION)
            continue;
        if (!lists[owner])
            lists[owner] = ARENA_NEW(work->storage, lode_id, sizes[owner]);
        if (!lists[owner])
            return false;
        add_conditions(work, &listings[i], lists[owner]);
    }
    return true;
}

static void deal_route_bits(assembly *work)
{
    uint64_t bit = 1;
    for (size_t id = 0; id < work->machine->names[LODE_REQUESTS].names.count; id++) {
        request *each = &work->requests[id];
        if (each->kind == LODE_JOB || each->kind == LODE_STATE || each->is_condition) {
            each->route_bit = bit;
            bit <<= 1;
        }
    }
}

static uint8_t own_path_bits(const state *s)
{
    return (uint8_t)((s->priority > 0 || s->final ? PATH_HAS_PRIORITY : 0) |
                     (s->cue_count > 0 ? PATH_HAS_CUES : 0) |
                     (s->window_count > 0 ? PATH_HAS_WINDOWS : 0) |
                     (s->layers.count > 0 ? PATH_HAS_LAYERS : 0) |
                     (s->has_final_child ? PATH_HAS_FINAL_CHILD : 0));
}

static void find_sole_update(const lode_machine *machine, state *s, const state *parent)
{
    bool inherits = parent ? parent->updates : machine->update.fn != NULL;
    if (s->run.fn || (s->update.fn && inherits))
        return;
    if (s->update.fn) {
        s->sole_update = s->update;
        s->sole_update_of = s->id;
    } else {
        s->sole_update = parent ? parent->sole_update : machine->update;
        s->sole_update_of = parent ? parent->sole_update_of : LODE_NONE;
    }
}

static void inherit_state_flags(assembly *work, state *s)
{
    const state *parent = s->parent == LODE_NONE ? NULL : &work->states[s->parent];
    s->updates = s->update.fn || (parent ? parent->updates : work->machine->update.fn != NULL);
    find_sole_update(work->machine, s, parent);
    s->gated = s->conditional || guard_exists(&s->when) || (parent && parent->gated);
    s->path_has = (uint8_t)(own_path_bits(s) | (parent ? parent->path_has : 0));
    s->nearest_meta = s->meta == 0 && parent ? parent->nearest_meta : s->meta;
}

bool assemble_states(assembly *work)
{
    size_t most_functions = work->builder->rules.count;
    for (size_t id = 0; id < work->builder->states.count; id++)
        most_functions += work->builder->states.items[id].when_fn.fn != NULL;
    work->functions = ARENA_NEW(work->storage, lode_handler, most_functions);
    work->machine->functions = work->functions;
    if (!work->functions)
        return false;
    for (lode_id id = 0; id < work->machine->state_count; id++)
        fill_state(work, &work->states[id]);
    if (!assemble_conditions(work))
        return false;
    deal_route_bits(work);
    for (lode_id i = 0; i < work->machine->state_count; i++)
        inherit_state_flags(work, &work->states[work->downwards[i]]);
    return true;
}
