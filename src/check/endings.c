/* Finds states that look like the end of a parent or of the machine, but are not `final`. */
#include "solver.h"

/* ---- A parent that is left before its last child ---- */

static bool leads_to_later_child(const lode_machine *machine, const state *parent,
                                 const state *leaf, lode_id to)
{
    return to != LODE_NONE && to != parent->id && encloses(parent, &machine->states[to]) &&
           certain_leaf(machine, to) != leaf->id;
}

/* The child that the leaf would go on to when it has finished, but for the parent's rule. */
static lode_id child_cut_off_by(checker *check, const rule *leaving, const state *leaf)
{
    const lode_machine *machine = check->machine;
    const state *parent = &machine->states[leaving->state];
    lode_id next =
        leads_to_later_child(machine, parent, leaf, leaf->transit) ? leaf->transit : LODE_NONE;
    for (size_t i = 0; i < leaf->rule_count && check_affords(check, 4); i++) {
        const rule *each = leaf->rules[i];
        if (next == LODE_NONE && each->finished && rule_outranks(check, leaving, each, leaf) &&
            rule_may_apply_in(check, each, leaf) &&
            leads_to_later_child(machine, parent, leaf, each->to))
            next = each->to;
    }
    return next;
}

/* A rule with a `when` or an `after` has been given a reason of its own to wait. */
static bool leaves_parent_when_finished(const lode_machine *machine, const rule *each,
                                        const state *leaf)
{
    if (!each->finished || each->state == LODE_NONE || each->state == leaf->id)
        return false;
    const state *parent = &machine->states[each->state];
    return !parent->has_final_child && guard_is_always_true(&each->when) && each->after == 0 &&
           !encloses(parent, &machine->states[each->to]);
}

void check_early_exits(checker *check)
{
    const lode_machine *machine = check->machine;
    bool *told = ARENA_NEW(&check->scratch, bool, (size_t)machine->rule_count);
    for (const state *s = machine->states; told && s < machine->states + machine->state_count;
         s++) {
        for (size_t i = 0; i < s->rule_count; i++) {
            const rule *each = s->rules[i];
            if (told[each - machine->rules] || !leaves_parent_when_finished(machine, each, s) ||
                !rule_may_apply_in(check, each, s))
                continue;
            lode_id later = child_cut_off_by(check, each, s);
            if (later == LODE_NONE)
                continue;
            site at = finding_at_rule(check, each);
            text *message = finding_begin(check, at);
            text_add(message, "it fires as soon as ");
            text_add_name(message, name_of(machine, LODE_STATES, s->id));
            text_add(message, " has finished, before ");
            text_add_name(message, name_of(machine, LODE_STATES, later));
            text_add(message, " can run (give the last child final = true)");
            finding_end(check, at, "early-exit", at.name);
            told[each - machine->rules] = true;
        }
    }
}

/* ---- A death that does not hold ---- */

/* One of the machine's own rules, or an item of its own `on` entries that names a state. */
typedef struct machine_entry {
    const rule *as_rule; /* NULL for an item */
    on_item item;        /* for a rule, only `to`, `test` and `priority` are set */
    lode_id message;
} machine_entry;

typedef struct entry_list {
    ARRAY(machine_entry) all;
    bool make_every_move; /* they lead back to the start too, and no state has a way out of its own
                           */
} entry_list;

static void add_machine_entry(checker *check, entry_list *entries, machine_entry entry)
{
    if (entry.item.to != LODE_NONE && !ARRAY_PUSH(&check->scratch.allocator, entries->all, entry))
        check->scratch.failed = true;
}

static void list_machine_entries(checker *check, entry_list *entries)
{
    const lode_machine *machine = check->machine;
    for (lode_id id = 0; id < machine->rule_count && machine->rules[id].state == LODE_NONE; id++) {
        machine_entry entry = ZEROED;
        entry.as_rule = &machine->rules[id];
        entry.item.to = entry.as_rule->to;
        entry.item.test = entry.as_rule->when.test;
        entry.item.priority = entry.as_rule->priority;
        add_machine_entry(check, entries, entry);
    }
    for (size_t i = 0; i < machine->on.count; i++) {
        const on_entry *on = &machine->on.entries[i];
        for (size_t j = 0; j < on->item_count; j++) {
            machine_entry entry = {NULL, on->items[j], on->message};
            add_machine_entry(check, entries, entry);
        }
    }
    lode_id start = machine->states[machine->start].start_leaf;
    for (size_t i = 0; i < entries->all.count; i++)
        entries->make_every_move |=
            machine->states[entries->all.items[i].item.to].start_leaf == start;
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
        if (entries->make_every_move && is_leaf(s) && leaf_declares_way_out(check, s))
            entries->make_every_move = false;
}

static void mention_entry(checker *check, const machine_entry *entry)
{
    if (entry->as_rule) {
        text_add(&check->message, "the machine's rule %lu", (unsigned long)entry->as_rule->number);
        return;
    }
    text_add(&check->message, "the message ");
    text_add_name(&check->message, check->machine->messages.names.items[entry->message]);
}

/* An `enter` that drops the loot does not count as a way out, but a handler that runs later does.
 */
static bool looks_like_the_end(const checker *check, const state *leaf)
{
    const lode_machine *machine = check->machine;
    for (size_t level = 0; level <= leaf->depth; level++)
        if (machine->states[leaf->path[level]].update.fn)
            return false;
    return leaf->id != machine->states[machine->start].start_leaf &&
           !is_final_leaf(machine, leaf) && !leaf->run.fn &&
           !(leaf->path_has & (PATH_HAS_CUES | PATH_HAS_LAYERS)) &&
           !leaf_declares_way_out(check, leaf);
}

/* Requests win ties. */
static lode_id find_stronger_request(checker *check, const machine_entry *entry, const state *end)
{
    const lode_machine *machine = check->machine;
    int64_t priority = entering_priority(check, NULL, entry->item.to, entry->item.priority);
    for (lode_id id = 0; id < machine->request_count && check_affords(check, 1); id++) {
        const request *each = &machine->requests[id];
        bool ties_win = !entry->item.is_table || each->kind == LODE_JOB || each->kind == LODE_STATE;
        if (each->tag != LODE_NONE && !has_tag(machine, end, each->tag) &&
            each->priority + (int64_t)ties_win > priority)
            return id;
    }
    return LODE_NONE;
}

static bool leaf_takes_message(const lode_machine *machine, const state *leaf, lode_id message)
{
    for (size_t level = 0; level <= leaf->depth; level++) {
        on_table table = machine->states[leaf->path[level]].on;
        for (size_t i = 0; i < table.count; i++)
            if (table.entries[i].message == message)
                return true;
    }
    return false;
}

/* With `force`, or with a guard that excludes the way in, an entry is meant to leave. */
static bool leaves_by_accident(checker *check, const machine_entry *way_out,
                               const machine_entry *way_in, const state *end)
{
    const on_item *item = &way_out->item;
    bool can_leave = way_out->as_rule
                         ? rule_may_apply_in(check, way_out->as_rule, end)
                         : item_may_move_from(check, item, LODE_NONE, end) &&
                               !leaf_takes_message(check->machine, end, way_out->message);
    if (!can_leave || item->force || certain_leaf(check->machine, item->to) == end->id)
        return false;
    solver_goals goals;
    goals.count = 0;
    if (item->test)
        solver_want(&goals, item->test, end, true);
    if (item->test && way_in->item.test && !way_in->item.test->asks)
        solver_want(&goals, way_in->item.test, end, true);
    return !solver_rules_out(check, &goals);
}

static bool report_weak_ending(checker *check, const entry_list *entries,
                               const machine_entry *way_in, const state *end)
{
    lode_id stronger = find_stronger_request(check, way_in, end);
    const machine_entry *way_out = NULL;
    for (size_t i = 0; !way_out && !entries->make_every_move && i < entries->all.count &&
                       check_affords(check, 16);
         i++)
        if (leaves_by_accident(check, &entries->all.items[i], way_in, end))
            way_out = &entries->all.items[i];
    if (stronger == LODE_NONE && !way_out)
        return false;

    site at = finding_at_state(check, end->id, NULL);
    text *message = finding_begin(check, at);
    mention_entry(check, way_in);
    text_add(message, " leads here, but ");
    if (stronger != LODE_NONE) {
        text_add(message, "the request ");
        text_add_name(message, name_of(check->machine, LODE_REQUESTS, stronger));
        text_add(message, " can beat it%s", way_out ? ", and " : "");
    }
    if (way_out) {
        mention_entry(check, way_out);
        text_add(message, " can lead out again");
    }
    text_add(message, " (if this is the end, %s final = true)",
             end->depth > 0 ? "move it to the top level with" : "give it");
    finding_end(check, at, "not-final", at.name);
    return true;
}

/* In a layer, `final` would not protect the state. */
void check_final_states(checker *check)
{
    const lode_machine *machine = check->machine;
    bool *settled = ARENA_NEW(&check->scratch, bool, (size_t)machine->state_count);
    if (!settled || check->is_layer)
        return;
    entry_list entries = ZEROED;
    list_machine_entries(check, &entries);
    for (size_t i = 0; i < entries.all.count; i++) {
        const machine_entry *entry = &entries.all.items[i];
        lode_id end = certain_leaf(machine, entry->item.to);
        if (end != LODE_NONE && !settled[end] &&
            check_affords(check, 1U + machine->states[end].rule_count))
            settled[end] = !looks_like_the_end(check, &machine->states[end]) ||
                           report_weak_ending(check, &entries, entry, &machine->states[end]);
    }
    ARRAY_FREE(&check->scratch.allocator, entries.all);
}
