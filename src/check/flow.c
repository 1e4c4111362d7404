/* Follows the moves that a machine declares: to states that nothing reaches, states that nothing
 * leaves, cycles that nothing slows, and ends that do not hold. A handler may name any state, so it
 * silences most of these. */
#include "check.h"

static bool on_table_has_handler(on_table table)
{
    for (size_t i = 0; i < table.count; i++)
        for (size_t j = 0; j < table.entries[i].item_count; j++)
            if (table.entries[i].items[j].handler.fn)
                return true;
    return false;
}

static bool machine_has_handlers(const lode_machine *machine)
{
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
        if (leaf_runs_handlers(machine, s) || s->exit.fn || on_table_has_handler(s->on))
            return true;
    return machine->ended.fn || machine->has_actions || on_table_has_handler(machine->on);
}

/* A layer's handler can reach the machine that runs it, and change its state. */
static bool layers_have_handlers(checker *check)
{
    const lode_machine *machine = check->machine;
    for (lode_id layer = 0; layer < machine->layer_count; layer++) {
        const lode_machine *inner = machine->layers[layer].machine;
        if (is_first_use_of_machine(machine, layer) &&
            (!check_affords(check, (uint64_t)inner->state_count + (uint64_t)layer) ||
             machine_has_handlers(inner)))
            return true;
    }
    return false;
}

/* ---- Unreachable states and dead ends ---- */

typedef struct exploration {
    const checker *check;
    bool *reached; /* for each state */
    lode_id *queue;
    size_t queued;
    bool layers_act; /* a handler of some layer may change the state */
    bool anywhere;   /* a handler that can run may name any state */
} exploration;

static void explore_target(exploration *walk, lode_id target)
{
    lode_id leaf = walk->check->machine->states[target].start_leaf;
    if (!walk->reached[leaf])
        walk->queue[walk->queued++] = leaf;
    walk->reached[leaf] = true;
}

static void explore_on_table(exploration *walk, on_table table)
{
    walk->anywhere |= on_table_has_handler(table);
    for (size_t i = 0; i < table.count; i++) {
        for (size_t j = 0; j < table.entries[i].item_count; j++) {
            lode_id to = table.entries[i].items[j].to;
            if (to != LODE_NONE)
                explore_target(walk, to);
        }
    }
}

static void explore_leaf(exploration *walk, const state *leaf)
{
    const lode_machine *machine = walk->check->machine;
    walk->anywhere |= leaf_runs_handlers(machine, leaf);
    for (size_t level = 0; level <= leaf->depth; level++) {
        const state *s = &machine->states[leaf->path[level]];
        if (s != leaf && walk->reached[s->id])
            continue;
        walk->reached[s->id] = true;
        walk->anywhere |= s->exit.fn != NULL;
        explore_on_table(walk, s->on);
    }
    for (size_t i = 0; i < leaf->edge_count; i++)
        explore_target(walk, leaf->edges[i].to);
    for (size_t i = 0; i < leaf->rule_count; i++)
        if (rule_may_apply_in(walk->check, leaf->rules[i], leaf))
            explore_target(walk, leaf->rules[i]->to);
}

/* Each state's twins, in any request, as a list that runs through `next`. */
typedef struct twin_link {
    lode_id to;
    const struct twin_link *next;
} twin_link;

static const twin_link **link_twins(checker *check)
{
    const lode_machine *machine = check->machine;
    const twin_link **first =
        ARENA_NEW(&check->scratch, const twin_link *, (size_t)machine->state_count);
    for (lode_id id = 0; first && id < machine->request_count; id++) {
        const request *each = &machine->requests[id];
        twin_link *links = ARENA_NEW(&check->scratch, twin_link, each->twin_count);
        for (size_t i = 0; links && i < each->twin_count; i++) {
            links[i].to = each->twins[2 * i + 1];
            links[i].next = first[each->twins[2 * i]];
            first[each->twins[2 * i]] = &links[i];
        }
    }
    return first;
}

static bool on_table_leads_out(const checker *check, lode_id owner, const state *leaf)
{
    const lode_machine *machine = check->machine;
    on_table table = owner == LODE_NONE ? machine->on : machine->states[owner].on;
    for (size_t i = 0; i < table.count; i++) {
        for (size_t j = 0; j < table.entries[i].item_count; j++) {
            on_item item = table.entries[i].items[j];
            if (item.handler.fn || (item_may_move_from(check, &item, owner, leaf) &&
                                    certain_leaf(machine, item.to) != leaf->id))
                return true;
        }
    }
    return false;
}

static bool rules_lead_out(const checker *check, const state *leaf, bool of_any_state)
{
    for (size_t i = 0; i < leaf->rule_count; i++) {
        const rule *each = leaf->rules[i];
        if ((each->state == LODE_NONE) == of_any_state && rule_may_apply_in(check, each, leaf) &&
            certain_leaf(check->machine, each->to) != leaf->id)
            return true;
    }
    return false;
}

static bool leaf_declares_way_out(const checker *check, const state *leaf)
{
    for (size_t level = 0; level <= leaf->depth; level++)
        if (on_table_leads_out(check, leaf->path[level], leaf))
            return true;
    for (size_t i = 0; i < leaf->edge_count; i++)
        if (leaf->edges[i].to != leaf->id)
            return true;
    return rules_lead_out(check, leaf, false);
}

/* A final state is meant to have no way out, and in a state with layers, life goes on in those. */
static bool is_dead_end(const exploration *walk, const state *leaf)
{
    const lode_machine *machine = walk->check->machine;
    bool handlers_act = leaf_runs_handlers(machine, leaf) || machine->ended.fn ||
                        (walk->layers_act && machine->own_layers.count > 0);
    return !handlers_act && !is_final_leaf(machine, leaf) && !(leaf->path_has & PATH_HAS_LAYERS) &&
           !on_table_leads_out(walk->check, LODE_NONE, leaf) &&
           !leaf_declares_way_out(walk->check, leaf) && !rules_lead_out(walk->check, leaf, true);
}

/* Where no move is declared, the host makes them all with `change`. */
static bool machine_declares_moves(const lode_machine *machine)
{
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
        for (size_t i = 0; i < s->on.count; i++)
            for (size_t j = 0; j < s->on.entries[i].item_count; j++)
                if (s->on.entries[i].items[j].to != LODE_NONE)
                    return true;
    return machine->edge_count > 0 || machine->rule_count > 0 || machine->on.count > 0;
}

static void report_stranded(checker *check, const exploration *walk, const state *s, bool has_twin)
{
    site at = finding_at_state(check, s->id, NULL);
    if (!walk->anywhere && !walk->reached[s->id]) {
        if (s->parent != LODE_NONE && !walk->reached[s->parent])
            return;
        text_add(finding_begin(check, at), "nothing leads here from the start");
        finding_end(check, at, "unreachable", at.name);
    } else if (is_leaf(s) && !has_twin && is_dead_end(walk, s)) {
        text_add(finding_begin(check, at), "nothing leads out of here");
        finding_end(check, at, "dead-end", at.name);
    }
}

void check_reachability(checker *check)
{
    const lode_machine *machine = check->machine;
    exploration walk = {check, NULL, NULL, 0, layers_have_handlers(check), false};
    walk.anywhere = walk.layers_act || machine->ended.fn || machine->has_actions;
    walk.reached = ARENA_NEW(&check->scratch, bool, (size_t)machine->state_count);
    walk.queue = ARENA_NEW(&check->scratch, lode_id, (size_t)machine->state_count);
    const twin_link **twins = link_twins(check);
    if (check->scratch.failed || !machine_declares_moves(machine))
        return;
    explore_target(&walk, machine->start);
    explore_on_table(&walk, machine->on);
    for (size_t i = 0; i < walk.queued; i++) {
        explore_leaf(&walk, &machine->states[walk.queue[i]]);
        for (const twin_link *link = twins[walk.queue[i]]; link; link = link->next)
            explore_target(&walk, link->to);
    }
    for (lode_id id = 0; id < machine->state_count; id++)
        report_stranded(check, &walk, &machine->states[id], twins[id] != NULL);
}

/* ---- Cycles that need no time or condition ---- */

/* Where an agent goes in its first tick in the leaf if no condition is true, or LODE_NONE. */
static lode_id instant_successor(const checker *check, const state *leaf)
{
    const lode_machine *machine = check->machine;
    const rule *winner = NULL;
    for (size_t i = 0; i < leaf->rule_count; i++) {
        const rule *each = leaf->rules[i];
        if (guard_is_always_true(&each->when) && rule_may_apply_in(check, each, leaf) &&
            rule_needs_no_time(machine, each, leaf) &&
            (!winner || rule_outranks(check, each, winner, leaf)))
            winner = each;
    }
    if (winner) {
        lode_id next = certain_leaf(machine, winner->to);
        bool is_sure = next != LODE_NONE && !winner->weight && !machine->states[next].gated &&
                       rule_always_applies_in(check, winner, leaf);
        return is_sure ? next : LODE_NONE;
    }
    if (leaf->transit == LODE_NONE || !finishes_on_entry(machine, leaf))
        return LODE_NONE;
    return certain_leaf(machine, leaf->transit);
}

static void report_instant_cycle(checker *check, lode_id first, const lode_id *next)
{
    size_t others = 0;
    for (lode_id id = next[first]; id != first; id = next[id])
        others++;
    site at = finding_at_state(check, first, NULL);
    text *message = finding_begin(check, at);
    text_add(message, "%s", others > 0 ? "a cycle through " : "a cycle back to itself");
    lode_id id = next[first];
    for (size_t i = 0; i < others; i++, id = next[id])
        finding_list(check, name_of(check->machine, LODE_STATES, id), i, others);
    text_add(message, " needs no time or condition, so the agent moves in every tick");
    finding_end(check, at, "instant-cycle", at.name);
}

void check_instant_cycles(checker *check)
{
    const lode_machine *machine = check->machine;
    lode_id *next = ARENA_NEW(&check->scratch, lode_id, (size_t)machine->state_count);
    lode_id *walk_of = ARENA_NEW(&check->scratch, lode_id, (size_t)machine->state_count);
    if (!next || !walk_of)
        return;
    for (lode_id id = 0; id < machine->state_count; id++) {
        lode_id at = id;
        for (; at != LODE_NONE && walk_of[at] == 0; at = next[at]) {
            walk_of[at] = id + 1;
            next[at] = instant_successor(check, &machine->states[at]);
        }
        if (at != LODE_NONE && walk_of[at] == id + 1)
            report_instant_cycle(check, at, next);
    }
}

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
    return !parent->has_final_child && guard_is_always_true(&each->when) && !has_after(each) &&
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
