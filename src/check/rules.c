/* Finds rules and `on` items that can never fire, and rules that throw an agent to and fro. */
#include "check.h"

/* ---- Rules that never fire ---- */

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
    bool after_is_first = first->live_after
                              ? are_same_amounts(first->live_after, second->live_after)
                              : first->after <= second->after;
    bool steady_is_first = first->live_steady
                               ? are_same_amounts(first->live_steady, second->live_steady)
                               : first->steady <= second->steady;
    return (!has_after(first) || (older_clock && after_is_first)) &&
           (first->steady_slot == LODE_NONE || (same_timer && steady_is_first)) &&
           (!first->at || are_same_amounts(first->at, second->at)) &&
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
        /* If a weighted rule of its own list wins, it is in the draw. */
        if (second->weight && leaf->rules[i]->weight && leaf->rules[i]->state == second->state)
            return none;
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
            /* Nobody wrote the rules of a step, so nobody could mend them. */
            if (s->step != LODE_NO_STEP && s->rules[rank]->state == s->id)
                continue;
            shadows[id] = find_rule_shadow(check, s, rank);
            settled[id] = !shadows[id].by;
        }
    }
    for (lode_id id = 0; id < machine->rule_count; id++)
        if (shadows[id].by)
            report_shadowed_rule(check, &machine->rules[id], shadows[id]);
}

/* ---- Items that never take their message ---- */

site begin_item_finding(checker *check, lode_id owner, const on_entry *entry, size_t index)
{
    const char *name = owner == LODE_NONE ? NULL : name_of(check->machine, LODE_STATES, owner);
    site at = site_of(entry->items[index].place, "state", name, NULL);
    text *message = finding_begin(check, at);
    text_add(message, "on ");
    text_add_name(message, check->machine->messages.names.items[entry->message]);
    if (entry->item_count > 1)
        text_add(message, ", item %lu", (unsigned long)index + 1);
    text_add(message, ": ");
    return at;
}

/* A function can pass the message on, and a table with `to` does so when it cannot move. */
static bool item_takes_every_message(const on_item *item)
{
    if (!item->is_table)
        return item->to != LODE_NONE;
    return item->to == LODE_NONE && !item->test && !item->when_fn.fn && item->unless_count == 0 &&
           item->unless_dotted_count == 0;
}

static void check_on_entry(checker *check, lode_id owner, const on_entry *entry)
{
    const lode_machine *machine = check->machine;
    const char *subject = machine->messages.names.items[entry->message];
    const state *leaf =
        owner != LODE_NONE && is_leaf(&machine->states[owner]) ? &machine->states[owner] : NULL;
    for (size_t i = 0; i < entry->item_count; i++) {
        const expression *test = entry->items[i].test;
        if (i > 0 && item_takes_every_message(&entry->items[i - 1])) {
            site at = begin_item_finding(check, owner, entry, i);
            text_add(&check->message, "never gets the message, because item %lu always takes it",
                     (unsigned long)i);
            finding_end(check, at, "shadowed", subject);
            return;
        }
        if (test && is_never_true(check, test, leaf)) {
            site at = begin_item_finding(check, owner, entry, i);
            text_add_name(&check->message, test->source);
            text_add(&check->message, " is never true%s",
                     test->asks && leaf ? " in this state" : "");
            finding_end(check, at, "never-true", subject);
        }
    }
}

void check_on_items(checker *check)
{
    const lode_machine *machine = check->machine;
    for (lode_id owner = LODE_NONE; owner < machine->state_count; owner++) {
        on_table table = owner == LODE_NONE ? machine->on : machine->states[owner].on;
        for (size_t i = 0; i < table.count; i++)
            check_on_entry(check, owner, &table.entries[i]);
    }
}

/* ---- Oscillation ---- */

static bool has_action(const move_effects *effects)
{
    return effects && effects->action.fn;
}

/* A rule that uses up a trigger fires once, so it is no part of an oscillation. A draw may go
 * another way, and an action may set what the rule reads. */
static bool rule_is_threshold(const checker *check, const rule *each, const state *leaf)
{
    const expression *test = each->when.test;
    return test && (test->first >= 0 || test->extended) && test->param_count > 0 &&
           test->trigger_count == 0 && !each->weight && !has_action(each->effects) &&
           rule_always_applies_in(check, each, leaf) &&
           rule_needs_no_time(check->machine, each, leaf);
}

static bool rule_returns_to(const lode_machine *machine, const rule *each, const state *leaf)
{
    lode_id certain = certain_leaf(machine, each->to);
    return certain == LODE_NONE ? encloses(&machine->states[each->to], leaf) : certain == leaf->id;
}

static bool expression_names(const expression *test, lode_id param)
{
    for (size_t i = 0; i < test->param_count; i++)
        if (test->params[i] == param)
            return true;
    return false;
}

/* Unrelated flags, such as `moving` and `stopped`, are usually kept apart by the game. */
static bool tests_may_overlap(const lode_machine *machine, const expression *a, const expression *b)
{
    for (size_t i = 0; i < a->param_count; i++)
        if (!machine->param_is_boolean[a->params[i]] || expression_names(b, a->params[i]))
            return true;
    for (size_t i = 0; i < b->param_count; i++)
        if (!machine->param_is_boolean[b->params[i]])
            return true;
    return false;
}

/* Adds what it takes for the rule to win in the leaf. False if that is out of the question. */
static bool want_rule_to_win(checker *check, solver_goals *goals, const state *leaf,
                             const rule *winner)
{
    /* Only the priorities of states can let a later rule outrank the winner. */
    for (size_t i = 0; i < leaf->rule_count; i++) {
        const rule *each = leaf->rules[i];
        if (each == winner && !check->machine->has_priority)
            break;
        if (!check_affords(check, 4))
            return false;
        if (each->when.function != LODE_NONE || !rule_outranks(check, each, winner, leaf) ||
            !rule_may_apply_in(check, each, leaf) ||
            !rule_needs_no_time(check->machine, each, leaf) || !check->open[each->to])
            continue;
        if (!each->when.test || !solver_want(goals, each->when.test, leaf, false))
            return false;
    }
    return solver_want(goals, winner->when.test, leaf, true);
}

static void mention_values(checker *check, const expression *test, const expression *told)
{
    for (size_t i = 0; i < test->param_count; i++) {
        lode_id param = test->params[i];
        double value = solver_value(check, param);
        if (told && expression_names(told, param))
            continue;
        text_add(&check->message, "%s%s = ", told || i > 0 ? ", " : "",
                 name_of(check->machine, LODE_PARAMS, param));
        if (check->machine->param_is_boolean[param])
            text_add(&check->message, "%s", value != 0 ? "true" : "false");
        else
            text_add(&check->message, "%s", number_format(value).digits);
    }
}

static void report_oscillation(checker *check, const rule *there, const rule *back,
                               const state *home, const state *away)
{
    text *message = finding_begin(check, finding_at_rule(check, there));
    text_add(message, "it and ");
    mention_rule(check, back, there);
    text_add(message, " are both true at ");
    mention_values(check, there->when.test, NULL);
    mention_values(check, back->when.test, there->when.test);
    text_add(message, ", so the agent oscillates between ");
    finding_list(check, name_of(check->machine, LODE_STATES, home->id), 0, 2);
    finding_list(check, name_of(check->machine, LODE_STATES, away->id), 1, 2);
    end_rule_finding(check, there, "oscillation");
}

/* The rule in `away` that can be true together with `there`, and leads back; or NULL. */
static const rule *find_way_back(checker *check, const rule *there, const state *home,
                                 const state *away)
{
    const lode_machine *machine = check->machine;
    for (size_t i = 0; i < away->rule_count && check_affords(check, 2); i++) {
        const rule *back = away->rules[i];
        if (!rule_returns_to(machine, back, home) || !rule_is_threshold(check, back, away) ||
            !check_affords(check, (uint64_t)there->when.test->param_count *
                                      back->when.test->param_count) ||
            !tests_may_overlap(machine, there->when.test, back->when.test))
            continue;
        solver_goals goals = ZEROED;
        if (want_rule_to_win(check, &goals, home, there) &&
            want_rule_to_win(check, &goals, away, back) &&
            solver_search(check, &goals) == SOLVER_FOUND)
            return back;
    }
    return NULL;
}

void check_oscillation(checker *check)
{
    const lode_machine *machine = check->machine;
    bool *told = ARENA_NEW(&check->scratch, bool, (size_t)machine->rule_count);
    for (const state *s = machine->states; told && s < machine->states + machine->state_count;
         s++) {
        for (size_t i = 0; i < s->rule_count && !s->gated; i++) {
            const rule *there = s->rules[i];
            lode_id away = certain_leaf(machine, there->to);
            if (away == LODE_NONE || away == s->id || machine->states[away].gated ||
                told[there - machine->rules] || !rule_is_threshold(check, there, s))
                continue;
            const rule *back = find_way_back(check, there, s, &machine->states[away]);
            if (!back)
                continue;
            report_oscillation(check, there, back, s, &machine->states[away]);
            told[there - machine->rules] = told[back - machine->rules] = true;
        }
    }
}

/* ---- An any-state rule that ends a timed state at once ---- */

/* A way out of `home`, which is where the any-state rule `back` leads. */
typedef struct excursion {
    const rule *back;
    const state *home;
    lode_id to;
    const expression *test;
    const move_effects *effects;
} excursion;

/* A handler that runs in the move may well make the rule false. */
static bool move_runs_handlers(const lode_machine *machine, const excursion *way, const state *away)
{
    for (size_t level = 0; level <= away->depth; level++)
        if (machine->states[away->path[level]].enter.fn)
            return true;
    return way->home->exit.fn || has_action(way->effects) || machine->moved.fn;
}

static bool report_if_cut_short(checker *check, const excursion *way)
{
    const lode_machine *machine = check->machine;
    lode_id id = way->to == LODE_NONE ? LODE_NONE : certain_leaf(machine, way->to);
    const state *away = id == LODE_NONE ? way->home : &machine->states[id];
    if (away == way->home || !has_seconds(away) || away->loop || away->gated ||
        !rule_is_threshold(check, way->back, away) || move_runs_handlers(machine, way, away))
        return false;
    solver_goals goals = ZEROED;
    if (way->test)
        solver_want(&goals, way->test, way->home, true);
    if (!want_rule_to_win(check, &goals, away, way->back) ||
        solver_search(check, &goals) != SOLVER_FOUND)
        return false;
    text *message = finding_begin(check, finding_at_rule(check, way->back));
    text_add_name(message, way->back->when.test->source);
    text_add(message, " is still true when the agent goes from ");
    finding_list(check, name_of(machine, LODE_STATES, way->home->id), 0, 1);
    text_add(message, " to ");
    finding_list(check, name_of(machine, LODE_STATES, id), 0, 1);
    text_add(message, ", so it ends that state at once (add unless or finished, or give the state "
                      "a priority)");
    end_rule_finding(check, way->back, "cut-short");
    return true;
}

static bool is_cut_short_after_message(checker *check, excursion way, lode_id owner)
{
    on_table table = owner == LODE_NONE ? check->machine->on : check->machine->states[owner].on;
    for (const on_entry *entry = table.entries; table.count-- > 0; entry++) {
        for (size_t i = 0; i < entry->item_count && check_affords(check, 4); i++) {
            const on_item *item = &entry->items[i];
            way.to = item->to;
            way.test = item->test;
            way.effects = item->effects;
            if (!item->when_fn.fn && item_may_move_from(check, item, owner, way.home) &&
                report_if_cut_short(check, &way))
                return true;
        }
    }
    return false;
}

/* A pair of rules that both stay true is left to `oscillation`. */
static bool is_cut_short_from(checker *check, const rule *back, const state *home)
{
    excursion way = {back, home, home->transit, NULL, NULL};
    if (report_if_cut_short(check, &way))
        return true;
    for (size_t i = 0; i < home->rule_count && check_affords(check, 4); i++) {
        const rule *each = home->rules[i];
        excursion by_rule = {back, home, each->to, each->when.test, each->effects};
        if (each->when.function == LODE_NONE && rule_may_apply_in(check, each, home) &&
            !rule_is_threshold(check, each, home) && report_if_cut_short(check, &by_rule))
            return true;
    }
    for (size_t level = 0; level <= home->depth; level++)
        if (is_cut_short_after_message(check, way, home->path[level]))
            return true;
    return is_cut_short_after_message(check, way, LODE_NONE);
}

void check_cut_short(checker *check)
{
    const lode_machine *machine = check->machine;
    for (lode_id id = 0; id < machine->rule_count && machine->rules[id].state == LODE_NONE; id++) {
        const rule *back = &machine->rules[id];
        lode_id home = certain_leaf(machine, back->to);
        if (back->when.test && back->skips_active && home != LODE_NONE)
            (void)is_cut_short_from(check, back, &machine->states[home]);
    }
}
