/* What the definition alone says of a rule or an `on` item in a leaf: whether it can fire, and how
 * it ranks. These follow the arbiter, as docs/semantics.md defines it. */
#include "check.h"

lode_id certain_leaf(const lode_machine *machine, lode_id target)
{
    const state *s = &machine->states[target];
    for (; !is_leaf(s); s = &machine->states[s->start])
        if (s->history_slot != LODE_NONE)
            return LODE_NONE;
    return s->id;
}

static bool is_always_admissible(const lode_machine *machine, const state *leaf)
{
    if (leaf->is_open || leaf->gated)
        return leaf->is_open;
    for (lode_id id = 0; id < machine->subset_count; id++)
        if (!bits_has(machine->subsets[id].allowed, (size_t)leaf->id))
            return false;
    return true;
}

bool survey_machine(checker *check)
{
    const lode_machine *machine = check->machine;
    size_t states = (size_t)machine->state_count;
    check->held = ARENA_NEW(&check->scratch, bool, (size_t)machine->tag_count + states);
    check->open = ARENA_NEW(&check->scratch, bool, states);
    if (check->scratch.failed)
        return false;
    for (const request *r = machine->requests; r < machine->requests + machine->request_count; r++)
        if (r->tag != LODE_NONE && (r->kind == LODE_JOB || r->kind == LODE_STATE))
            check->held[r->tag] = true;
    for (lode_id id = 0; id < machine->state_count; id++) {
        lode_id leaf = certain_leaf(machine, id);
        check->open[id] =
            leaf != LODE_NONE && is_always_admissible(machine, &machine->states[leaf]);
    }
    return true;
}

/* ---- Leaves ---- */

bool has_window_for(const lode_machine *machine, const state *leaf, lode_id tag)
{
    for (size_t level = 0; (leaf->path_has & PATH_HAS_WINDOWS) && level <= leaf->depth; level++) {
        const state *s = &machine->states[leaf->path[level]];
        for (size_t i = 0; i < s->window_count; i++)
            if (s->windows[i].tag == tag)
                return true;
    }
    return false;
}

bool is_final_leaf(const lode_machine *machine, const state *leaf)
{
    return leaf->final || machine->states[leaf->path[0]].final;
}

bool leaf_runs_handlers(const lode_machine *machine, const state *leaf)
{
    for (size_t level = 0; level <= leaf->depth; level++)
        if (machine->states[leaf->path[level]].enter.fn)
            return true;
    return leaf->updates || leaf->run.fn || machine->moved.fn || (leaf->path_has & PATH_HAS_CUES);
}

bool finishes_by_other_means(const state *leaf)
{
    bool is_animated = leaf->split_count > 0 || leaf->place.lenient;
    return is_animated || leaf->run.fn || leaf->layers.count > 0;
}

bool leaf_runs_layers(const lode_machine *machine, const state *leaf)
{
    return (leaf->path_has & PATH_HAS_LAYERS) || machine->own_layers.count > 0;
}

/* A handler, or a layer's handler, may make it busy. */
bool finishes_on_entry(const lode_machine *machine, const state *leaf)
{
    return !has_seconds(leaf) && !finishes_by_other_means(leaf) &&
           !leaf_runs_handlers(machine, leaf) && !leaf_runs_layers(machine, leaf);
}

/* ---- The priorities of states ---- */

#define FINAL_PRIORITY ((int64_t)1 << 40)

/* In a layer, `final` only marks the end. */
static bool ends_the_agent(const checker *check, const state *s)
{
    return s->final && s->depth == 0 && !check->is_layer;
}

int64_t entering_priority(const checker *check, const state *leaf, lode_id to, int32_t own)
{
    const state *states = check->machine->states, *target = &states[to];
    int64_t priority = own, lift = 0;
    for (size_t level = 0; (target->path_has & PATH_HAS_PRIORITY) && level <= target->depth;
         level++) {
        const state *s = &states[target->path[level]];
        if (s != target && leaf && encloses(s, leaf))
            continue;
        if (ends_the_agent(check, s))
            lift = FINAL_PRIORITY;
        if (s->priority > 0 && s->priority > priority)
            priority = s->priority;
    }
    return lift + priority;
}

/* Whether an active state's priority refuses a candidate that `owner` declares. */
static bool is_protected_from(const checker *check, const state *leaf, lode_id owner, lode_id to,
                              int32_t own_priority, bool waits_to_finish)
{
    const state *states = check->machine->states;
    if (!(leaf->path_has & PATH_HAS_PRIORITY))
        return false;
    int64_t priority = entering_priority(check, leaf, to, own_priority);
    for (size_t level = 0; level <= leaf->depth; level++) {
        const state *s = &states[leaf->path[level]];
        if (owner != LODE_NONE && encloses(s, &states[owner]))
            continue;
        int64_t needed = (int64_t)s->priority + !encloses(s, &states[to]);
        bool has_finished =
            waits_to_finish && (!s->has_final_child || (leaf->final && leaf->parent == s->id));
        if (ends_the_agent(check, s) || (s->priority > 0 && priority < needed && !has_finished))
            return true;
    }
    return false;
}

/* ---- Rules and `on` items ---- */

static size_t rule_level(const lode_machine *machine, const rule *each)
{
    return each->state == LODE_NONE ? 0 : 1U + machine->states[each->state].depth;
}

bool rule_outranks(const checker *check, const rule *a, const rule *b, const state *leaf)
{
    int64_t of_a = entering_priority(check, leaf, a->to, a->priority);
    int64_t of_b = entering_priority(check, leaf, b->to, b->priority);
    if (of_a != of_b)
        return of_a > of_b;
    if (a->state != b->state)
        return rule_level(check->machine, a) < rule_level(check->machine, b);
    return a->number < b->number;
}

static bool has_any_tag(const lode_machine *machine, const state *leaf, const lode_id *tags,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_tag(machine, leaf, tags[i]))
            return true;
    return false;
}

bool rule_may_apply_in(const checker *check, const rule *each, const state *leaf)
{
    const lode_machine *machine = check->machine;
    bool waits_for_final_child = each->finished && each->state != LODE_NONE &&
                                 machine->states[each->state].has_final_child &&
                                 !(leaf->final && leaf->parent == each->state);
    return !waits_for_final_child &&
           !has_any_tag(machine, leaf, each->unless, each->unless_count) &&
           !(each->skips_active && encloses(&machine->states[each->to], leaf)) &&
           !is_protected_from(check, leaf, each->state, each->to, each->priority, each->finished);
}

bool rule_always_applies_in(const checker *check, const rule *each, const state *leaf)
{
    for (size_t i = 0; i < each->unless_count; i++)
        if (has_window_for(check->machine, leaf, each->unless[i]))
            return false;
    bool may_be_off = each->weight && each->weight->constant == 0;
    return !may_be_off && each->unless_dotted_count == 0 && rule_may_apply_in(check, each, leaf);
}

bool rule_needs_no_time(const lode_machine *machine, const rule *each, const state *leaf)
{
    return !has_after(each) && each->steady_slot == LODE_NONE && !each->at &&
           (!each->finished || finishes_on_entry(machine, leaf));
}

bool are_same_amounts(const amount *a, const amount *b)
{
    if (!a || !b)
        return a == b;
    return a->source && b->source ? strcmp(a->source, b->source) == 0
                                  : a->source == b->source && a->constant == b->constant;
}

bool guard_is_always_true(const guard *when)
{
    return when->test ? when->test->first == JUMP_TRUE : when->function == LODE_NONE;
}

bool item_may_move_from(const checker *check, const on_item *item, lode_id owner, const state *leaf)
{
    return item->to != LODE_NONE &&
           !has_any_tag(check->machine, leaf, item->unless, item->unless_count) &&
           (item->force || !is_protected_from(check, leaf, owner, item->to, item->priority, false));
}
