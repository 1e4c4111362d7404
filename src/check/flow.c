/* Follows the moves that a machine declares: to states that nothing reaches, states that nothing
 * leaves, and cycles that nothing slows. A handler may name any state, so it silences these. */
#include "check.h"

bool rule_applies_in(const lode_machine *machine, const rule *each, const state *leaf)
{
    for (size_t i = 0; i < each->unless_count; i++)
        if (has_tag(machine, leaf, each->unless[i]))
            return false;
    return !(each->skips_active && encloses(&machine->states[each->to], leaf));
}

lode_id certain_leaf(const lode_machine *machine, lode_id target)
{
    const state *s = &machine->states[target];
    for (; !is_leaf(s); s = &machine->states[s->start])
        if (s->history_slot != LODE_NONE)
            return LODE_NONE;
    return s->id;
}

static bool on_table_has_handler(on_table table)
{
    for (size_t i = 0; i < table.count; i++)
        if (table.entries[i].handler.fn)
            return true;
    return false;
}

/* Whether a handler runs on entering the leaf or in each of its ticks. */
static bool leaf_runs_handlers(const lode_machine *machine, const state *leaf)
{
    for (size_t level = 0; level <= leaf->depth; level++)
        if (machine->states[leaf->path[level]].enter.fn)
            return true;
    return leaf->updates || leaf->run.fn || machine->moved.fn;
}

/* A handler may make it busy, and the host does so for the length of an animation. */
static bool finishes_on_entry(const lode_machine *machine, const state *leaf)
{
    bool is_animated = leaf->split_count > 0 || leaf->place.lenient;
    return leaf->seconds == 0 && !is_animated && !leaf_runs_handlers(machine, leaf);
}

bool rule_needs_no_time(const lode_machine *machine, const rule *each, const state *leaf)
{
    return each->after == 0 && each->steady == 0 &&
           (!each->finished || finishes_on_entry(machine, leaf));
}

/* ---- Unreachable states and dead ends ---- */

typedef struct exploration {
    const lode_machine *machine;
    bool *reached; /* for each state */
    lode_id *queue;
    size_t queued;
    bool anywhere; /* a handler that can run may name any state */
} exploration;

static void explore_target(exploration *walk, lode_id target)
{
    lode_id leaf = walk->machine->states[target].start_leaf;
    if (!walk->reached[leaf])
        walk->queue[walk->queued++] = leaf;
    walk->reached[leaf] = true;
}

static void explore_on_table(exploration *walk, on_table table)
{
    walk->anywhere |= on_table_has_handler(table);
    for (size_t i = 0; i < table.count; i++)
        if (table.entries[i].to != LODE_NONE)
            explore_target(walk, table.entries[i].to);
}

static void explore_leaf(exploration *walk, const state *leaf)
{
    const lode_machine *machine = walk->machine;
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
        if (rule_applies_in(machine, leaf->rules[i], leaf))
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

static bool on_table_leads_out(const lode_machine *machine, on_table table, const state *leaf)
{
    for (size_t i = 0; i < table.count; i++)
        if (table.entries[i].handler.fn || certain_leaf(machine, table.entries[i].to) != leaf->id)
            return true;
    return false;
}

static bool leaf_has_way_out(const lode_machine *machine, const state *leaf)
{
    if (leaf_runs_handlers(machine, leaf) || machine->ended.fn ||
        on_table_leads_out(machine, machine->on, leaf))
        return true;
    for (size_t level = 0; level <= leaf->depth; level++)
        if (on_table_leads_out(machine, machine->states[leaf->path[level]].on, leaf))
            return true;
    for (size_t i = 0; i < leaf->edge_count; i++)
        if (leaf->edges[i].to != leaf->id)
            return true;
    for (size_t i = 0; i < leaf->rule_count; i++)
        if (rule_applies_in(machine, leaf->rules[i], leaf) &&
            certain_leaf(machine, leaf->rules[i]->to) != leaf->id)
            return true;
    return false;
}

/* Where no move is declared, the host makes them all with `change`. */
static bool machine_declares_moves(const lode_machine *machine)
{
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
        for (size_t i = 0; i < s->on.count; i++)
            if (s->on.entries[i].to != LODE_NONE)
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
    } else if (is_leaf(s) && !has_twin && !leaf_has_way_out(check->machine, s)) {
        text_add(finding_begin(check, at), "nothing leads out of here");
        finding_end(check, at, "dead-end", at.name);
    }
}

void check_reachability(checker *check)
{
    const lode_machine *machine = check->machine;
    exploration walk = {machine, NULL, NULL, 0, machine->ended.fn != NULL};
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

static bool guard_is_always_true(const guard *when)
{
    return when->test ? when->test->first == JUMP_TRUE : when->function == LODE_NONE;
}

/* Where an agent goes in its first tick in the leaf if no condition is true, or LODE_NONE. */
static lode_id instant_successor(const lode_machine *machine, const state *leaf)
{
    for (size_t i = 0; i < leaf->rule_count; i++) {
        const rule *each = leaf->rules[i];
        if (!guard_is_always_true(&each->when) || !rule_applies_in(machine, each, leaf) ||
            !rule_needs_no_time(machine, each, leaf))
            continue;
        lode_id next = certain_leaf(machine, each->to);
        return next != LODE_NONE && machine->states[next].gated ? LODE_NONE : next;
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
            next[at] = instant_successor(machine, &machine->states[at]);
        }
        if (at != LODE_NONE && walk_of[at] == id + 1)
            report_instant_cycle(check, at, next);
    }
}
