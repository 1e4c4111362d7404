/* Saving and loading where an agent is: its state, subset, parameters and history, and what belongs
 * to its visit to the active states. */
#include "save.h"

#include <math.h>
#include <stdlib.h>

/* ---- The state and the previous state ---- */

const state *successor_of(const lode_machine *machine, const char *leaf, bool *is_kept)
{
    lode_id id = find_renamed(machine, LODE_STATES, leaf);
    *is_kept = id != LODE_NONE && is_leaf(&machine->states[id]);
    return &machine->states[id == LODE_NONE ? machine->start : id];
}

static void save_state(lode_world *world, agent *a, lode_save *save)
{
    (void)world;
    save->state = saved_state_name(a, a->state);
    save->previous = saved_state_name(a, a->previous);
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
    r->target = successor_of(machine_of(r->a), r->save->state, &r->keeps_state);
    if (require_leaf(t, r->keeps_state, r->save->state) && !r->keeps_state) {
        lose(t, LODE_LOST_STATE, r->save->state);
        bits_add(t->has_moved, (uint32_t)(layer_index(r->a) + 1));
    }
    lode_id previous =
        r->save->previous ? find_saved(t, LODE_STATES, r->save->previous) : LODE_NONE;
    r->a->previous = previous == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)previous;
    if (r->save->previous && previous == LODE_NONE)
        lose(t, LODE_LOST_PREVIOUS, r->save->previous);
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
        SAVED_LIST(history, history_count, lode_saved_history, 1, save_history, load_history),
        NULL,
        NULL,
        NULL,
        NULL};
    return &it;
}

/* ---- The stay in the leaf ---- */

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
    if (!(a->flags & HAS_DETAILS))
        return;
    save->memory = a->details->memory;
    save->token = a->details->token;
    save->tokens = a->flags & IS_LAYER ? 0 : a->details->tokens;
}

static void load_token_and_memory(transfer *t)
{
    const transfer_record *r = &t->record;
    uint32_t tokens = r->a->flags & IS_LAYER ? 0 : r->save->tokens;
    if (!(r->save->memory || r->save->token || tokens) ||
        !require_memory(t, need_details(t->world, r->a) != NULL))
        return;
    /* NOLINTNEXTLINE(*NullDereference): need_details has made them. */
    r->a->details->tokens = tokens;
    if (!r->keeps_state)
        return;
    r->a->details->token = r->save->token;
    replace_data(t->world, &r->a->details->memory, r->save->memory);
}

static void load_visit(transfer *t)
{
    transfer_record *r = &t->record;
    const lode_save *save = r->save;
    require(t, is_past(t, save->entered), "out of range:", "entered");
    if (!require(t, save->busy_until == LODE_NEVER || is_deadline(save->busy_until),
                 "out of range:", "busy_until"))
        return;
    const state *leaf = resolve_leaf(r->a, r->target);
    begin_state(r->a, leaf, 0, r->keeps_state ? save->entered : t->clock);
    note_cause(t->world, r->a, t->mode == RELOAD ? LODE_BY_RELOAD : LODE_BY_RESTORE, LODE_NONE, 0);
    r->a->flags |= NEEDS_DECISION;
    r->a->busy_until = r->keeps_state ? save->busy_until : 0;
    replace_data(t->world, &r->a->data, r->keeps_state ? save->data : 0);
    if (t->has_format_2)
        load_token_and_memory(t);

    uint32_t unentered = !r->keeps_state ? UINT32_MAX : t->has_format_2 ? save->unentered : 0;
    r->enters = depths_from(unentered > leaf->depth ? 0 : leaf->depth + 1U - unentered, leaf);
}

const serialiser *visit_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_visit, load_visit, NULL, NULL};
    return &it;
}

/* ---- `run` ---- */

static bool has_started_run(const lode_world *world, const agent *a)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a == a && f->call.hook == LODE_RUN)
            return true;
    return (a->flags & (RUN_WAITING | RUN_RESTARTS)) != 0;
}

/* Format 1 cannot say whether a `run` waits. It nearly always does once time has passed in its
 * state, so only the exceptions need format 2. */
static void save_run(lode_world *world, agent *a, lode_save *save)
{
    save->run_over = (a->flags & RUN_OVER) != 0;
    save->run_failed = (a->flags & RUN_FAILED) != 0;
    if (!run_is_pending(a, leaf_of(a)))
        return;
    bool has_started = has_started_run(world, a);
    bool time_has_passed = clock_of(world, a) > a->entered;
    save->run_waiting = has_started && !time_has_passed;
    save->run_unstarted = !has_started && time_has_passed;
}

static void load_run(transfer *t)
{
    const transfer_record *r = &t->record;
    if (!r->keeps_state)
        return;
    bool has_failed = r->save->run_over && t->has_format_2 && r->save->run_failed;
    bool was_waiting = t->clock > r->save->entered ? !(t->has_format_2 && r->save->run_unstarted)
                                                   : t->has_format_2 && r->save->run_waiting;
    if (r->save->run_over && !(has_failed && t->mode == RELOAD))
        r->a->flags |= RUN_OVER | (has_failed ? RUN_FAILED : 0);
    else if (leaf_of(r->a)->run.fn && (was_waiting || has_failed))
        r->a->flags |= RUN_RESTARTS;
}

const serialiser *run_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER, NO_LIST, save_run, load_run, NULL, NULL};
    return &it;
}

/* ---- The answers of `when` functions, which last for one decision ---- */

static void forget_saved_answers(transfer *t)
{
    t->record.a->flags &= (uint16_t)~ANSWERED;
}

const serialiser *answer_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER,   NO_LIST, NULL, NULL, NULL,
                                  forget_saved_answers};
    return &it;
}

/* ---- Parameters ---- */

static void save_params(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; id < machine->param_count; id++) {
        lode_param_value item = {name_of(machine, LODE_PARAMS, id), machine->param_is_boolean[id],
                                 params_of(a)[id]};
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
        t->status = refuse(t->world, LODE_INVALID, "the save: parameter \"%.*s\" must be a %s",
                           (int)LODE_MAX_NAME, saved->name, is_boolean ? "boolean" : "number");
    else if (fits)
        params_of(a)[id] = is_boolean ? saved->value != 0 : saved->value;
    else
        lose(t, LODE_LOST_PARAM, saved->name);
}

const serialiser *param_serialiser(void)
{
    static const serialiser it = {
        SHARED_WITH_LAYERS,
        SAVED_LIST(params, param_count, lode_param_value, 1, save_params, load_param),
        NULL,
        NULL,
        NULL,
        NULL};
    return &it;
}

/* The active state that a saved name means, if the record has kept its leaf. */
static const state *find_active(transfer *t, const char *name)
{
    const agent *a = t->record.a;
    lode_id id = find_saved(t, LODE_STATES, name);
    bool is_active = id != LODE_NONE && encloses(&a->population->states[id], leaf_of(a));
    return is_active && t->record.keeps_state ? &a->population->states[id] : NULL;
}

/* ---- When each ancestor was entered ---- */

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

static void load_ancestor(transfer *t, const void *item)
{
    const lode_saved_state *saved = (const lode_saved_state *)item;
    const state *active = find_active(t, saved->name);
    if (!require(t, is_past(t, saved->entered), "a bad time of entering", saved->name))
        return;
    if (active && !is_leaf(active))
        entries_of(t->record.a)[active->depth] = saved->entered;
    else if (t->record.keeps_state)
        lose(t, LODE_LOST_PARENT, saved->name);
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
        SAVED_LIST(ancestors, ancestor_count, lode_saved_state, 1, save_ancestors, load_ancestor),
        NULL,
        expect_ancestors,
        enter_new_ancestors,
        NULL};
    return &it;
}

/* ---- How many cues have fired. A save counts those that are due instead, because that is nearly
 * always none, and stays true when a patch changes the timeline. ---- */

static void save_due_cues(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        flicks spent = clock_of(sink->world, a) - entered_at(a, depth);
        lode_saved_cues item = {saved_state_name(a, s->id), 0};
        for (uint32_t i = fired_cues_of(a)[depth]; i < s->cue_count && s->cues[i].time <= spent;
             i++)
            item.due++;
        if (item.due > 0)
            sink->put(sink, &item);
    }
}

/* A state that is still to be entered has all its cues ahead. */
static void skip_cues_so_far(transfer *t)
{
    const state *leaf = leaf_of(t->record.a);
    for (unsigned depth = 0; leaf->path_has & PATH_HAS_CUES && depth <= leaf->depth; depth++)
        if (!(t->record.enters >> depth & 1))
            skip_past_cues(t->record.a, depth, t->clock);
}

static void load_due_cues(transfer *t, const void *item)
{
    const lode_saved_cues *saved = (const lode_saved_cues *)item;
    const state *active = find_active(t, saved->state);
    if (!active || active->cue_count == 0)
        return;
    uint32_t *fired = &fired_cues_of(t->record.a)[active->depth];
    *fired -= saved->due < *fired ? saved->due : *fired;
}

const serialiser *cue_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(due_cues, due_cue_count, lode_saved_cues, 2, save_due_cues, load_due_cues),
        NULL,
        skip_cues_so_far,
        NULL,
        skip_cues_so_far};
    return &it;
}

/* ---- Since when each `steady` rule has been true ---- */

/* A leaf with more rules than this gets a sorted index while its counts are restored. */
enum { FEW_RULES = 16 };

typedef struct steady_key {
    lode_id state, to;
    uint64_t mark; /* a position or a fingerprint */
    const rule *of;
} steady_key;

enum { KEYS_A_RULE = 3 };

static void save_steady(item_sink *sink, agent *a)
{
    const state *leaf = leaf_of(a);
    for (uint32_t i = 0; leaf->has_steady && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->steady_slot == LODE_NONE || steady_of(a)[r->steady_slot] == LODE_NEVER)
            continue;
        lode_saved_steady item = {saved_state_name(a, r->state), saved_state_name(a, r->to),
                                  r->steady_nth, steady_of(a)[r->steady_slot], r->fingerprint};
        sink->put(sink, &item);
    }
}

/* A key with no rule comes before all its equals. */
static int compare_steady_keys(const void *one, const void *other)
{
    const steady_key *a = (const steady_key *)one, *b = (const steady_key *)other;
    /* NOLINTNEXTLINE(*NullDereference): Without keys their count is 0. */
    if (a->state != b->state)
        return a->state < b->state ? -1 : 1;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    if (a->mark != b->mark)
        return a->mark < b->mark ? -1 : 1;
    uint32_t a_nth = a->of ? a->of->steady_nth : 0, b_nth = b->of ? b->of->steady_nth : 0;
    return (a_nth > b_nth) - (a_nth < b_nth);
}

static size_t steady_index_size(const state *leaf)
{
    return (size_t)leaf->rule_count * KEYS_A_RULE * sizeof(steady_key);
}

/* Without memory there is no index, and each search reads all the rules. */
static void index_steady_rules(transfer *t)
{
    transfer_record *record = &t->record;
    const state *leaf = leaf_of(record->a);
    if (!leaf->has_steady || leaf->rule_count <= FEW_RULES || !record->keeps_state)
        return;
    record->steady_keys = (steady_key *)allocate(&t->world->allocator, steady_index_size(leaf));
    for (uint32_t i = 0; record->steady_keys && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        uint64_t marks[KEYS_A_RULE] = {r->steady_nth, r->fingerprint, r->former_fingerprint};
        size_t count = r->steady_slot == LODE_NONE ? 0 : KEYS_A_RULE - (marks[1] == marks[2]);
        for (size_t k = 0; k < count; k++) {
            steady_key key = {r->state, r->to, marks[k], r};
            record->steady_keys[record->steady_key_count++] = key;
        }
    }
    if (record->steady_keys)
        qsort(record->steady_keys, record->steady_key_count, sizeof(steady_key),
              compare_steady_keys);
}

static void free_steady_index(transfer *t)
{
    deallocate(&t->world->allocator, t->record.steady_keys,
               steady_index_size(leaf_of(t->record.a)));
    t->record.steady_keys = NULL;
}

/* `nth` and `fingerprint` may each be 0 for any. A rule that has a count takes no other. */
static bool takes_count(const agent *a, const rule *r, const steady_key *key, uint32_t nth,
                        uint64_t fingerprint)
{
    return r->steady_slot != LODE_NONE && r->state == key->state && r->to == key->to &&
           (nth == 0 || r->steady_nth == nth) &&
           (fingerprint == 0 || rule_has_fingerprint(r, fingerprint)) &&
           steady_of(a)[r->steady_slot] == LODE_NEVER;
}

static const rule *find_steady_rule(const transfer_record *record, steady_key key, uint32_t nth,
                                    uint64_t fingerprint)
{
    const state *leaf = leaf_of(record->a);
    key.mark = nth ? nth : fingerprint;
    if (key.mark == 0)
        return NULL;
    for (uint32_t i = 0; !record->steady_keys && i < leaf->rule_count; i++)
        if (takes_count(record->a, leaf->rules[i], &key, nth, fingerprint))
            return leaf->rules[i];

    const steady_key *keys = record->steady_keys;
    size_t at = 0;
    for (size_t end = record->steady_key_count; at < end;) {
        size_t middle = at + (end - at) / 2;
        if (compare_steady_keys(&keys[middle], &key) < 0)
            at = middle + 1;
        else
            end = middle;
    }
    for (; at < record->steady_key_count && keys[at].mark == key.mark; at++)
        if (takes_count(record->a, keys[at].of, &key, nth, fingerprint))
            return keys[at].of;
    return NULL;
}

static void load_steady(transfer *t, const void *item)
{
    const lode_saved_steady *saved = (const lode_saved_steady *)item;
    const transfer_record *record = &t->record;
    steady_key key = {LODE_NONE, find_saved(t, LODE_STATES, saved->to), 0, NULL};
    key.state = saved->state ? find_saved(t, LODE_STATES, saved->state) : LODE_NONE;
    if (!require(t, is_past(t, saved->since), "a bad time in the rule to", saved->to))
        return;
    uint64_t fingerprint = t->has_format_2 ? saved->fingerprint : 0;
    const rule *r = NULL;
    if (record->keeps_state && (key.state != LODE_NONE || !saved->state)) {
        r = find_steady_rule(record, key, saved->nth, fingerprint);
        r = r ? r : find_steady_rule(record, key, 0, fingerprint);
    }
    if (r)
        steady_of(record->a)[r->steady_slot] = saved->since;
    else
        lose(t, LODE_LOST_STEADY, saved->to);
}

const serialiser *steady_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER,
        SAVED_LIST(steady, steady_count, lode_saved_steady, 1, save_steady, load_steady),
        NULL,
        index_steady_rules,
        free_steady_index,
        NULL};
    return &it;
}
