/* Decides whether some values of the parameters give several expressions the wanted results.
 * It tries each path through their comparisons. "Impossible" is proved, and values that it finds
 * are tested on the expressions themselves; what is left is "unsure". */
#include "../builder/expression.h"
#include "check.h"

#include <math.h>

enum { LONGEST_SOLVER_PATH = 128, MOST_SOLVER_STEPS = 4096 };

/* A comparison on the path, with the relations that the path leaves open. */
typedef struct assumption {
    const comparison *test;
    uint32_t relations;
} assumption;

typedef struct solver {
    checker *check;
    const solver_goals *goals;
    double *values;
    assumption path[LONGEST_SOLVER_PATH];
    size_t length, steps;
    bool unsure;
} solver;

typedef struct value_range {
    double low, high;
} value_range;

bool solver_want(solver_goals *goals, const expression *test, bool wanted)
{
    if (goals->count == MOST_SOLVER_GOALS)
        return false;
    goals->tests[goals->count] = test;
    goals->wanted[goals->count++] = wanted;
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
    if (search->check->machine->param_is_boolean[param]) {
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

static bool values_meet_goals(const solver *search)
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
    for (size_t i = 0; i < search->goals->count; i++)
        if (expression_holds(search->goals->tests[i], values) != search->goals->wanted[i])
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
    if (at < 0 && (at == JUMP_TRUE) != search->goals->wanted[goal])
        return false;
    if (at < 0 && goal + 1 < search->goals->count)
        return solve_from(search, goal + 1, search->goals->tests[goal + 1]->first);
    if (at < 0) {
        search->unsure = true;
        return solver_affords(search, 4 * search->length * search->length) &&
               values_meet_goals(search);
    }
    if (!solver_affords(search, 4 + 2 * search->length))
        return false;
    const comparison *test = &search->goals->tests[goal]->comparisons[at];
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

solver_result solver_search(checker *check, const solver_goals *goals, double *values)
{
    solver search = ZEROED;
    search.check = check;
    search.goals = goals;
    search.values = values;
    /* What no path compares keeps its default. */
    for (size_t i = 0; i < goals->count; i++) {
        const expression *test = goals->tests[i];
        if (!check_affords(check, 16U + test->param_count))
            return SOLVER_UNSURE;
        for (size_t j = 0; j < test->param_count; j++)
            values[test->params[j]] = check->machine->param_defaults[test->params[j]];
    }
    if (goals->count == 0 || solve_from(&search, 0, goals->tests[0]->first))
        return SOLVER_FOUND;
    return search.unsure ? SOLVER_UNSURE : SOLVER_IMPOSSIBLE;
}
