/* Saving and loading where an agent is: its state, subset, parameters and history, and what belongs
 * to its visit to the active states. */
#include "save.h"

#include <math.h>

/* ---- The state and the previous state ---- */

/* The name of the top-level final state that the agent is in, or NULL. */
static const char *final_state_name(const agent *a)
{
    const state *top = level_of(a, leaf_of(a), 0);
    return top->final && !(a->flags & IS_LAYER) ? saved_state_name(a, top->id) : NULL;
}

static bool is_in_top_final(const lode_machine *machine, const state *s)
{
    return machine->states[s->path[0]].final;
}

/* A table has its ancestors in no order, so the nearest is the deepest in the new machine. */
static successor find_successor(const lode_machine *machine, const lode_save *save,
                                step_search steps)
{
    const state *final_state = state_called(machine, save->final_state);
    bool is_no_longer_final = final_state && final_state->depth == 0 && !final_state->final;
    bool has_ended = save->final_state && !is_no_longer_final;

    const state *leaf = state_called(machine, save->state);
    if (leaf && (!has_ended || is_in_top_final(machine, leaf))) {
        successor same = {leaf, is_leaf(leaf), (uint8_t)(leaf->depth + is_leaf(leaf))};
        return same;
    }
    successor next = {has_ended ? NULL : &machine->states[machine->start], false, 0};
    for (size_t i = 0; i < save->ancestor_count; i++) {
        const state *s = state_called(machine, save->ancestors[i].name);
        if (!s || (has_ended && !is_in_top_final(machine, s)))
            continue;
        unsigned levels = s->depth + 1U;
        if (levels > next.kept_levels || (levels == next.kept_levels && s < next.target)) {
            next.target = s;
            next.kept_levels = (uint8_t)levels;
        }
    }
    if (steps.last && next.target && steps.last->parent == next.target->id && next.kept_levels > 0)
        next.target = step_to_go_on_at(steps);
    return next;
}

successor successor_of_save(const lode_machine *machine, const lode_save *save)
{
    step_search steps = {machine, NULL, 0};
    for (size_t i = 0; i < save->step_count; i++)
        add_passed_step(&steps, &save->steps[i]);
    return find_successor(machine, save, steps);
}

successor successor_of_record(const lode_machine *machine, const agent *a)
{
    lode_saved_state ancestors[LODE_MAX_NESTING];
    lode_save save = ZEROED;
    save.state = saved_state_name(a, a->state);
    save.final_state = final_state_name(a);
    save.ancestors = ancestors;
    save.ancestor_count = leaf_of(a)->depth;
    for (size_t depth = 0; depth < save.ancestor_count; depth++)
        ancestors[depth].name = saved_state_name(a, leaf_of(a)->path[depth]);
    step_search steps = {machine, NULL, 0};
    visit_passed_steps(machine_of(a), leaf_of(a), add_passed_step, &steps);
    return find_successor(machine, &save, steps);
}

static void save_state(lode_world *world, agent *a, lode_save *save)
{
    (void)world;
    save->state = saved_state_name(a, a->state);
    save->previous = saved_state_name(a, a->previous);
    save->final_state = final_state_name(a);
}

static bool require_leaf(transfer *t, bool is_a_leaf, const char *name)
{
    return require(t, is_a_leaf || t->mode != STRICT_RESTORE, "an agent cannot rest in the parent",
                   name);
}

static void load_state(transfer *t)
{
    transfer_record *r = &t->record;
    (void)find_saved(t, LODE_STATES, r->save->state);
    if (t->status == LODE_OK && !r->next.target)
        t->status =
            set_error(t->world, LODE_INVALID,
                      "the save: the agent had ended in the final state \"%.*s\", which is gone",
                      (int)LODE_MAX_NAME, r->save->final_state);
    t->kept_levels[layer_index(r->a) + 1] = r->next.kept_levels;
    if (require_leaf(t, r->next.keeps_leaf, r->save->state) && !r->next.keeps_leaf) {
        lose(t, LODE_LOST_STATE, r->save->state);
        bits_add(t->has_moved, (uint32_t)(layer_index(r->a) + 1));
    }
    /* A patch may rename the step before a wait, and nothing is lost by that. */
    bool is_in_steps = r->next.target && r->next.target->step != LODE_NO_STEP;
    const char *name = is_in_steps && !state_called(machine_of(r->a), r->save->previous)
                           ? NULL
                           : r->save->previous;
    lode_id previous = name ? find_saved(t, LODE_STATES, name) : LODE_NONE;
    r->a->previous = previous == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)previous;
    if (name && previous == LODE_NONE)
        lose(t, LODE_LOST_PREVIOUS, name);
}

const serialiser *state_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_state, load_state, NULL, NULL};
    return &it;
}

/* ---- The subset ---- */

static void save_subset(lode_world *world, agent *a, lode_save *save)
{
    (void)world;
    save->subset = name_of(machine_of(a), LODE_SUBSETS, a->subset);
}

static void load_subset(transfer *t)
{
    lode_id id = find_saved(t, LODE_SUBSETS, t->record.save->subset);
    t->record.a->subset = id == LODE_NONE ? 0 : (uint16_t)id;
    if (id == LODE_NONE)
        lose(t, LODE_LOST_SUBSET, t->record.save->subset);
}

const serialiser *subset_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_subset, load_subset, NULL, NULL};
    return &it;
}

/* ---- History ---- */

static void save_history(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; machine->history_count > 0 && id < machine->state_count; id++) {
        lode_id slot = machine->states[id].history_slot;
        if (slot == LODE_NONE || history_of(a)[slot] == NO_STATE)
            continue;
        lode_saved_history item = {saved_state_name(a, id),
                                   saved_state_name(a, history_of(a)[slot])};
        sink->put(sink, &item);
    }
}

static void load_history(transfer *t, const void *item)
{
    const lode_saved_history *saved = (const lode_saved_history *)item;
    agent *a = t->record.a;
    const state *states = a->population->states;
    lode_id parent = find_saved(t, LODE_STATES, saved->parent);
    lode_id leaf = find_saved(t, LODE_STATES, saved->leaf);
    bool is_a_leaf = leaf != LODE_NONE && is_leaf(&states[leaf]);
    if (require_leaf(t, is_a_leaf, saved->leaf) && is_a_leaf && parent != LODE_NONE &&
        states[parent].history_slot != LODE_NONE && encloses(&states[parent], &states[leaf]))
        remember_leaf(a, &states[parent], &states[leaf]);
    else
        lose(t, LODE_LOST_HISTORY, saved->parent);
}

const serialiser *history_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(history, history_count, lode_saved_history, save_history, load_history),
        NULL,
        NULL,
        NULL,
        NULL};
    return &it;
}

/* ---- The visit to the leaf ---- */

/* A bit for each depth from that one down to the leaf's. */
static uint64_t depths_from(unsigned first, const state *leaf)
{
    return first > leaf->depth ? 0 : (UINT64_MAX >> (63 - leaf->depth)) & (UINT64_MAX << first);
}

/* A bit for the depth of each active state that is still to get its `enter`. */
static uint64_t enters_to_come(const lode_world *world, const agent *a)
{
    bool is_restored = a->moved_cause == LODE_BY_RESTORE || a->moved_cause == LODE_BY_RELOAD;
    for (const deferred_work *work = world->deferred.first; work; work = work->next) {
        if (work->a == a && work->kind == DEFERRED_ENTER && !is_restored)
            return depths_from(0, leaf_of(a));
        if (work->a == a && work->kind == DEFERRED_RESTORED_ENTRY)
            return enters_of(work);
    }
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a == a && f->call.hook == LODE_ENTER && !is_restored)
            return depths_from(a->population->states[f->call.state].depth + 1U, leaf_of(a));
    return 0;
}

static uint32_t count_unentered(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    uint64_t enters = enters_to_come(world, a);
    for (unsigned depth = 0; enters >> leaf->depth & 1 && depth <= leaf->depth; depth++)
        if (enters >> depth & 1 && level_of(a, leaf, depth)->enter.fn)
            return leaf->depth + 1U - depth;
    return 0;
}

static void save_visit(lode_world *world, agent *a, lode_save *save)
{
    save->entered = a->entered;
    save->busy_until = a->busy_until;
    save->data = a->data;
    save->unentered = count_unentered(world, a);
    if (!(a->flags & HAS_RARE_DATA))
        return;
    save->memory = a->rare_data->memory;
    save->token = a->rare_data->token;
    save->tokens = a->flags & IS_LAYER ? 0 : a->rare_data->tokens;
}

static void load_token_and_memory(transfer *t)
{
    const transfer_record *r = &t->record;
    uint32_t tokens = r->a->flags & IS_LAYER ? 0 : r->save->tokens;
    if (!(r->save->memory || r->save->token || tokens) ||
        !require_memory(t, need_rare_data(t->world, r->a) != NULL))
        return;
    /* NOLINTNEXTLINE(*NullDereference): need_rare_data has made them. */
    r->a->rare_data->tokens = tokens;
    if (!r->next.keeps_leaf)
        return;
    r->a->rare_data->token = r->save->token;
    replace_data(t->world, &r->a->rare_data->memory, r->save->memory);
}

static void load_visit(transfer *t)
{
    transfer_record *r = &t->record;
    const lode_save *save = r->save;
    require(t, is_past(t, save->entered), "out of range:", "entered");
    if (!require(t, save->busy_until == LODE_NEVER || is_deadline(save->busy_until),
                 "out of range:", "busy_until"))
        return;
    const state *leaf = resolve_leaf(r->a, r->next.target);
    begin_state(r->a, leaf, 0, r->next.keeps_leaf ? save->entered : t->clock);
    note_cause(t->world, r->a, t->mode == RELOAD ? LODE_BY_RELOAD : LODE_BY_RESTORE, LODE_NONE, 0);
    r->a->flags |= NEEDS_DECISION;
    r->a->busy_until = r->next.keeps_leaf ? save->busy_until : 0;
    replace_data(t->world, &r->a->data, r->next.keeps_leaf ? save->data : 0);
    load_token_and_memory(t);

    uint32_t unentered = r->next.keeps_leaf ? save->unentered : UINT32_MAX;
    r->enters = depths_from(unentered > leaf->depth ? 0 : leaf->depth + 1U - unentered, leaf);
}

const serialiser *visit_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_visit, load_visit, NULL, NULL};
    return &it;
}

/* ---- When each ancestor was entered ---- */

const state *find_active(transfer *t, const char *name)
{
    const agent *a = t->record.a;
    lode_id id = find_saved(t, LODE_STATES, name);
    bool is_active = id != LODE_NONE && encloses(&a->population->states[id], leaf_of(a));
    return is_active ? &a->population->states[id] : NULL;
}

static void save_ancestors(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth < leaf->depth; depth++) {
        lode_saved_state item = {saved_state_name(a, leaf->path[depth]), entries_of(a)[depth]};
        sink->put(sink, &item);
    }
}

static void expect_ancestors(transfer *t)
{
    for (unsigned depth = 0; depth < leaf_of(t->record.a)->depth; depth++)
        entries_of(t->record.a)[depth] = LODE_NEVER;
}

/* An ancestor that remains is not entered again, even if it has become the leaf. */
static void load_ancestor(transfer *t, const void *item)
{
    const lode_saved_state *saved = (const lode_saved_state *)item;
    const state *active = find_active(t, saved->name);
    if (!require(t, is_past(t, saved->entered), "a bad time of entering", saved->name))
        return;
    transfer_record *r = &t->record;
    if (!active || active->depth >= r->next.kept_levels ||
        (is_leaf(active) && r->next.keeps_leaf)) {
        lose(t, LODE_LOST_PARENT, saved->name);
        return;
    }
    *(is_leaf(active) ? &r->a->entered : &entries_of(r->a)[active->depth]) = saved->entered;
    if (!r->next.keeps_leaf)
        r->enters &= ~bit_of(active->depth);
}

/* An ancestor that the save lacks is new. A strict restore runs no `enter` for it. */
static void enter_new_ancestors(transfer *t)
{
    transfer_record *r = &t->record;
    for (unsigned depth = 0; depth < leaf_of(r->a)->depth; depth++) {
        if (entries_of(r->a)[depth] != LODE_NEVER)
            continue;
        entries_of(r->a)[depth] = t->mode == STRICT_RESTORE ? r->a->entered : t->clock;
        if (t->mode != STRICT_RESTORE)
            r->enters |= bit_of(depth);
    }
}

const serialiser *ancestor_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(ancestors, ancestor_count, lode_saved_state, save_ancestors, load_ancestor),
        NULL,
        expect_ancestors,
        enter_new_ancestors,
        NULL};
    return &it;
}

/* ---- `run` ---- */

/* A removal closes `run` before the `exit` handlers, and they can save the agent. */
bool is_inside_run(const lode_world *world, const agent *a)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a == a && f->call.hook == LODE_RUN)
            return true;
    bool was_closed = outer_of(a)->flags & REMOVAL_PENDING && run_is_pending(a, leaf_of(a)) &&
                      !(a->flags & RUN_RESTARTS) && clock_of(world, a) > a->entered;
    return a->flags & RUN_WAITING || was_closed;
}

static void save_run(lode_world *world, agent *a, lode_save *save)
{
    save->run_over = (a->flags & RUN_OVER) != 0;
    save->run_failed = (a->flags & RUN_FAILED) != 0;
    save->run_waiting =
        run_is_pending(a, leaf_of(a)) && (a->flags & RUN_RESTARTS || is_inside_run(world, a));
}

/* A reload has closed each waiting `run` that does not go on. */
static void load_run(transfer *t)
{
    const transfer_record *r = &t->record;
    const state *leaf = leaf_of(r->a);
    bool has_failed = r->save->run_over && r->save->run_failed;
    if (!r->next.keeps_leaf)
        return;
    if (r->was && r->was->flags & RUN_WAITING) {
        r->a->flags |= r->was->flags & RUN_FLAGS;
        run_wait *wait = wait_of(r->a);
        *wait = *wait_of(r->was);
        wait->what = wait->what < 0 ? wait->what : migrated_message(r->a, wait->what);
    } else if (r->save->run_over && !(has_failed && t->mode == RELOAD)) {
        r->a->flags |= RUN_OVER | (has_failed ? RUN_FAILED : 0);
    } else if (r->save->run_waiting || has_failed) {
        r->a->flags |= leaf->run.fn ? RUN_RESTARTS : 0;
        if (!has_failed && !(leaf->run.fn && (leaf->restartable || t->mode == RELOAD)))
            lose(t, LODE_LOST_RUN, r->save->state);
    }
}

const serialiser *run_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_run, load_run, NULL, NULL};
    return &it;
}

/* ---- Parameters. One that was never set is left out, and so follows the default after a patch.
 * ---- */

static void save_params(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; id < machine->param_count; id++) {
        lode_param_value item = {name_of(machine, LODE_PARAMS, id), machine->param_is_boolean[id],
                                 params_of(a)[id]};
        if (set_params_of(a)[id])
            sink->put(sink, &item);
    }
}

static void load_param(transfer *t, const void *item)
{
    const lode_param_value *saved = (const lode_param_value *)item;
    agent *a = t->record.a;
    lode_id id = find_saved(t, LODE_PARAMS, saved->name);
    bool is_boolean = id != LODE_NONE && machine_of(a)->param_is_boolean[id];
    bool fits = id != LODE_NONE && saved->is_boolean == is_boolean;
    if (t->status == LODE_OK && (isnan(saved->value) || (!fits && t->mode == STRICT_RESTORE)))
        t->status = set_error(t->world, LODE_INVALID, "the save: parameter \"%.*s\" must be a %s",
                              (int)LODE_MAX_NAME, saved->name, is_boolean ? "boolean" : "number");
    else if (!fits)
        lose(t, LODE_LOST_PARAM, saved->name);
    if (!fits)
        return;
    params_of(a)[id] = is_boolean ? saved->value != 0 : saved->value;
    set_params_of(a)[id] = true;
}

const serialiser *param_serialiser(void)
{
    static const serialiser it = {
        SHARED_WITH_LAYERS,
        SAVED_LIST(params, param_count, lode_param_value, save_params, load_param),
        NULL,
        NULL,
        NULL,
        NULL};
    return &it;
}
