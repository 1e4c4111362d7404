/* Finds rules that can never fire. */
#include "solver.h"

/* The depth of the state whose time a rule's `after` counts. */
static size_t rule_clock_depth(const lode_machine *machine, const rule *each, const state *leaf)
{
    return each->state == LODE_NONE ? leaf->depth : machine->states[each->state].depth;
}

static bool rule_is_due_first(const lode_machine *machine, const rule *first, const rule *second,
                              const state *leaf)
{
    bool older_clock =
        rule_clock_depth(machine, first, leaf) <= rule_clock_depth(machine, second, leaf);
    /* Two timers run together only if the same test starts them, and the same move stops them. */
    bool same_timer =
        first->state == leaf->id && second->state == leaf->id &&
        first->when.function == second->when.function &&
        (!first->when.test ||
         (second->when.test && strcmp(first->when.test->source, second->when.test->source) == 0));
    return (first->after == 0 || (older_clock && first->after <= second->after)) &&
           (first->steady == 0 || (same_timer && first->steady <= second->steady)) &&
           (!first->finished || second->finished);
}

/* Whether the first rule's target is within reach whenever the second's is. */
static bool rule_target_is_as_free(checker *check, const rule *first, const rule *second,
                                   const state *leaf)
{
    const lode_machine *machine = check->machine;
    if (first->to == second->to)
        return true;
    if (!check->open[first->to] || !check_affords(check, leaf->tag_count))
        return false;
    const state *first_leaf = &machine->states[machine->states[first->to].start_leaf];
    lode_id second_leaf = certain_leaf(machine, second->to);
    for (const lode_id *tag = leaf->tags; tag < leaf->tags + leaf->tag_count; tag++)
        if (check->held[*tag] && !has_tag(machine, first_leaf, *tag) &&
            (second_leaf == LODE_NONE || has_tag(machine, &machine->states[second_leaf], *tag)))
            return false;
    return true;
}

/* Whether, given its expression, the first rule fires whenever the second would. */
static bool rule_can_shadow(checker *check, const rule *first, const rule *second,
                            const state *leaf)
{
    return (first->when.function == LODE_NONE || first->when.function == second->when.function) &&
           rule_always_applies_in(check, first, leaf) &&
           rule_outranks(check, first, second, leaf) &&
           rule_is_due_first(check->machine, first, second, leaf) &&
           rule_target_is_as_free(check, first, second, leaf);
}

typedef struct rule_shadow {
    const rule *by; /* the last of the rules that leave it nothing; NULL if it can fire */
    bool alone;
} rule_shadow;

static rule_shadow find_rule_shadow(checker *check, const state *leaf, size_t rank)
{
    const rule *second = leaf->rules[rank];
    rule_shadow shadow = {NULL, true}, none = {NULL, false};
    solver_goals own = ZEROED;
    if (second->when.test)
        solver_want(&own, second->when.test, leaf, true);
    solver_goals all = own;
    for (size_t i = 0; i < rank && check_affords(check, 4); i++) {
        if (!rule_can_shadow(check, leaf->rules[i], second, leaf))
            continue;
        shadow.by = leaf->rules[i];
        if (!shadow.by->when.test)
            return shadow;
        solver_want(&own, shadow.by->when.test, leaf, false);
        if (solver_rules_out(check, &own))
            return shadow;
        own.count--;
        solver_want(&all, shadow.by->when.test, leaf, false);
    }
    shadow.alone = false;
    return solver_rules_out(check, &all) ? shadow : none;
}

/* With `has` or `is`, the answer depends on the leaf. Then the rule is never true if it is so in
 * every leaf where it applies. */
static bool *find_rules_never_true(checker *check)
{
    const lode_machine *machine = check->machine;
    bool *never = ARENA_NEW(&check->scratch, bool, (size_t)machine->rule_count);
    bool *possible = ARENA_NEW(&check->scratch, bool, (size_t)machine->rule_count);
    if (!never || !possible)
        return NULL;
    for (lode_id id = 0; id < machine->rule_count; id++) {
        const expression *test = machine->rules[id].when.test;
        never[id] = test && !test->asks && is_never_true(check, test, NULL);
    }
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        for (size_t rank = 0; s->asks && rank < s->rule_count; rank++) {
            const rule *each = s->rules[rank];
            size_t id = (size_t)(each - machine->rules);
            if (possible[id] || !each->when.test || !each->when.test->asks ||
                !rule_may_apply_in(check, each, s))
                continue;
            never[id] = is_never_true(check, each->when.test, s);
            possible[id] = !never[id];
        }
    }
    return never;
}

static void report_rule_never_true(checker *check, const rule *each)
{
    text *message = finding_begin(check, finding_at_rule(check, each));
    text_add_name(message, each->when.test->source);
    text_add(message, " is never true%s",
             each->when.test->asks ? " in a state where the rule can fire" : "");
    end_rule_finding(check, each, "never-true");
}

static void report_shadowed_rule(checker *check, const rule *each, rule_shadow shadow)
{
    text *message = finding_begin(check, finding_at_rule(check, each));
    text_add(message, "never fires, because ");
    mention_rule(check, shadow.by, each);
    text_add(message, "%s always fires first", shadow.alone ? "" : " or an earlier one");
    /* In one rest, a rule fires only once. If the agent is back at once, the next has its turn. */
    if (check->outer->exact)
        text_add(message, " (unless the agent comes back here with no time passing)");
    end_rule_finding(check, each, "shadowed");
}

/* A rule is shadowed if it is so in every leaf where it applies. */
void check_shadowed_rules(checker *check)
{
    const lode_machine *machine = check->machine;
    rule_shadow *shadows = ARENA_NEW(&check->scratch, rule_shadow, (size_t)machine->rule_count);
    bool *settled = find_rules_never_true(check); /* nothing more is to be said of these */
    if (!shadows || !settled)
        return;
    for (lode_id id = 0; id < machine->rule_count; id++)
        if (settled[id])
            report_rule_never_true(check, &machine->rules[id]);
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        for (size_t rank = 0; rank < s->rule_count; rank++) {
            size_t id = (size_t)(s->rules[rank] - machine->rules);
            if (settled[id] || !rule_may_apply_in(check, s->rules[rank], s))
                continue;
            shadows[id] = find_rule_shadow(check, s, rank);
            settled[id] = !shadows[id].by;
        }
    }
    for (lode_id id = 0; id < machine->rule_count; id++)
        if (shadows[id].by)
            report_shadowed_rule(check, &machine->rules[id], shadows[id]);
}
