/* Decides whether some values of the parameters give several expressions the wanted results.
 * It tries each path through their comparisons. "Impossible" is proved, and values that it finds
 * are tested on the expressions themselves; what is left is "unsure". */
#include "solver.h"

#include <math.h>

enum { MOST_SOLVER_STEPS = 4096 };

typedef struct value_range {
    double low, high;
} value_range;

bool solver_want(solver_goals *goals, const expression *test, const state *leaf, bool wanted)
{
    if (goals->count == MOST_SOLVER_GOALS)
        return false;
    solver_goal goal = {test, leaf, wanted};
    goals->items[goals->count++] = goal;
    return true;
}

/* With its ends, which an assumption may yet rule out. */
static value_range range_on_path(const solver *search, lode_id param)
{
    value_range range = {-HUGE_VAL, HUGE_VAL};
    for (const assumption *each = search->path; each < search->path + search->length; each++) {
        if (each->test->left != param || each->test->right != LODE_NONE)
            continue;
        if (!(each->relations & IS_LESS) && each->test->constant > range.low)
            range.low = each->test->constant;
        if (!(each->relations & IS_GREATER) && each->test->constant < range.high)
            range.high = each->test->constant;
    }
    return range;
}

/* Only comparisons with constants count, unless `in_pairs`. */
static bool value_fits_path(const solver *search, lode_id param, bool in_pairs)
{
    for (const assumption *each = search->path; each < search->path + search->length; each++) {
        const comparison *test = each->test;
        if ((test->left != param && test->right != param) || (test->right >= 0 && !in_pairs))
            continue;
        double right = test->right == LODE_NONE ? test->constant : search->values[test->right];
        if (!(each->relations & relation_between(search->values[test->left], right)))
            return false;
    }
    return true;
}

static bool pair_is_possible(const solver *search, const comparison *pair)
{
    uint32_t open = pair->left == pair->right ? IS_EQUAL : IS_LESS | IS_EQUAL | IS_GREATER;
    for (const assumption *each = search->path; each < search->path + search->length; each++) {
        if (each->test->left == pair->left && each->test->right == pair->right)
            open &= each->relations;
        else if (each->test->left == pair->right && each->test->right == pair->left)
            open &= mirrored_relation(each->relations);
    }
    return open != 0;
}

/* Whether the newest assumption can hold with those before it. */
static bool path_is_possible(const solver *search)
{
    const comparison *newest = search->path[search->length - 1].test;
    if (newest->right != LODE_NONE)
        return pair_is_possible(search, newest);
    value_range range = range_on_path(search, newest->left);
    if (range.low != range.high)
        return range.low < range.high;
    search->values[newest->left] = range.low;
    return value_fits_path(search, newest->left, false);
}

/* Tries values that read well first. `near` is that of a parameter which it is compared with. */
static bool choose_value(const solver *search, lode_id param, double near, bool in_pairs)
{
    value_range range = range_on_path(search, param);
    double middle = range.low / 2 + range.high / 2;
    const double tries[] = {middle,    range.low + 1, range.high - 1,
                            range.low, range.high,    near,
                            near + 1,  near - 1,      middle / 2 + range.low / 2};
    if (param < search->check->machine->param_count &&
        search->check->machine->param_is_boolean[param]) {
        search->values[param] = range.low == 0 ? 0 : 1;
        return true;
    }
    double before = search->values[param];
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        search->values[param] = tries[i];
        if (isfinite(tries[i]) && value_fits_path(search, param, in_pairs))
            return true;
    }
    search->values[param] = before;
    return false;
}

static bool values_meet_goals(solver *search)
{
    const double *values = search->values;
    const assumption *end = search->path + search->length;
    for (const assumption *each = search->path; each < end; each++) {
        choose_value(search, each->test->left, 0, false);
        if (each->test->right != LODE_NONE)
            choose_value(search, each->test->right, 0, false);
    }
    for (const assumption *each = search->path; each < end; each++) {
        lode_id left = each->test->left, right = each->test->right;
        if (right != LODE_NONE && !choose_value(search, left, values[right], true))
            choose_value(search, right, values[left], true);
    }
    if (search->room->variable_count > 0)
        solver_fit_arithmetic(search);
    for (size_t i = 0; i < search->goals->count; i++)
        if (!goal_is_met(search, &search->goals->items[i]))
            return false;
    return true;
}

static bool solver_affords(solver *search, uint64_t steps)
{
    bool affords = ++search->steps <= MOST_SOLVER_STEPS && search->length < LONGEST_SOLVER_PATH &&
                   check_affords(search->check, steps);
    search->unsure |= !affords;
    return affords;
}

/* Goes on from the comparison `at` of one goal. True once it has found values. */
static bool solve_from(solver *search, size_t goal, int32_t at)
{
    if (at < 0 && (at == JUMP_TRUE) != search->goals->items[goal].wanted)
        return false;
    if (at < 0 && goal + 1 < search->goals->count)
        return solve_from(search, goal + 1, search->plain[goal + 1].first);
    if (at < 0) {
        search->unsure = true;
        return !search->has_open_question &&
               solver_affords(search, 4 * search->length * search->length) &&
               values_meet_goals(search);
    }
    if (!solver_affords(search, 4 + 2 * search->length))
        return false;
    const comparison *test = &search->plain[goal].comparisons[at];
    assumption *newest = &search->path[search->length++];
    bool found = false;
    for (int holds = 1; holds >= 0 && !found; holds--) {
        newest->test = test;
        newest->relations = holds ? test->accepts : ~test->accepts;
        found = path_is_possible(search) && solve_from(search, goal, test->next[holds]);
    }
    search->length--;
    return found;
}

/* The room is made at first use, and is large enough for any layer, since the outer machine has
 * the parameters of all. */
static solver_room *room_for_solver(checker *check)
{
    if (!check->solver) {
        size_t count = (size_t)check->outer->param_count + MOST_SOLVER_VARIABLES;
        double *values = ARENA_NEW(&check->scratch, double, count);
        check->solver = values ? ARENA_NEW(&check->scratch, solver_room, 1) : NULL;
        if (check->solver)
            check->solver->values = values;
    }
    return check->solver;
}

solver_result solver_search(checker *check, const solver_goals *goals)
{
    solver search = ZEROED;
    search.check = check;
    search.goals = goals;
    search.room = room_for_solver(check);
    if (!search.room)
        return SOLVER_UNSURE;
    search.values = search.room->values;
    search.room->variable_count = search.room->comparison_count = 0;
    for (size_t i = 0; i < goals->count; i++) {
        const expression *test = goals->items[i].test;
        if (!check_affords(check, 16U + test->param_count) ||
            !make_goal_plain(&search, &goals->items[i], &search.plain[i]))
            return SOLVER_UNSURE;
        /* What no path compares keeps its default. */
        for (size_t j = 0; j < test->param_count; j++)
            search.values[test->params[j]] = check->machine->param_defaults[test->params[j]];
    }
    if (goals->count == 0 || solve_from(&search, 0, search.plain[0].first))
        return SOLVER_FOUND;
    return search.unsure ? SOLVER_UNSURE : SOLVER_IMPOSSIBLE;
}

double solver_value(const checker *check, lode_id param)
{
    return check->solver->values[param];
}

bool solver_rules_out(checker *check, const solver_goals *goals)
{
    return solver_search(check, goals) == SOLVER_IMPOSSIBLE;
}

bool is_never_true(checker *check, const expression *test, const state *leaf)
{
    solver_goals goals;
    goals.count = 0;
    solver_want(&goals, test, leaf, true);
    return solver_rules_out(check, &goals);
}
