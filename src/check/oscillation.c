/* Finds pairs of rules that throw an agent to and fro. */
#include "solver.h"

/* A rule that uses up a trigger fires once, so it is no part of an oscillation. */
static bool rule_is_threshold(const checker *check, const rule *each, const state *leaf)
{
    const expression *test = each->when.test;
    return test && (test->first >= 0 || test->extended) && test->param_count > 0 &&
           test->trigger_count == 0 && rule_always_applies_in(check, each, leaf) &&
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
