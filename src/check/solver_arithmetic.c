/* Looks for parameters whose arithmetic fits the solver's path. It moves one parameter at a time,
 * and guesses that each comparison is linear in it. The solver tests the result afterwards. */
#include "solver.h"

#include <math.h>

static double real_value_of(const solver *search, lode_id id)
{
    lode_id param_count = search->check->machine->param_count;
    if (id < param_count)
        return search->values[id];
    const solver_variable *variable = &search->room->variables[id - param_count];
    ASSERT(variable->kind != VARIABLE_QUESTION);
    double value = operand_value(variable->side, search->values, NULL, NULL);
    return variable->kind == VARIABLE_IS_NAN ? (double)(isnan(value) != 0) : value;
}

static double gap_between_sides(const solver *search, const comparison *test)
{
    return real_value_of(search, test->left) -
           (test->right == LODE_NONE ? test->constant : real_value_of(search, test->right));
}

static size_t count_fitting_assumptions(const solver *search)
{
    size_t count = 0;
    for (const assumption *each = search->path; each < search->path + search->length; each++) {
        double gap = gap_between_sides(search, each->test);
        count += !isnan(gap) && (each->relations & relation_between(gap, 0));
    }
    return count;
}

/* The value of the parameter at which the two sides are equal. It is not finite if there is none.
 */
static double find_crossing(const solver *search, const comparison *test, lode_id param)
{
    double before = search->values[param], gaps[2];
    for (size_t i = 0; i < 2; i++) {
        search->values[param] = 1 + (double)i;
        gaps[i] = gap_between_sides(search, test);
    }
    search->values[param] = before;
    return gaps[0] == gaps[1] ? HUGE_VAL : 1 - gaps[0] / (gaps[1] - gaps[0]);
}

/* Six decimals read better in a message than seventeen. */
static double shortened(double value)
{
    if (!(value > -1e9 && value < 1e9))
        return value;
    return (double)(int64_t)(value * 1e6 + (value < 0 ? -0.5 : 0.5)) / 1e6;
}

static void keep_if_better(const solver *search, lode_id param, double value, size_t *best_count)
{
    double before = search->values[param];
    search->values[param] = shortened(value);
    size_t count = isfinite(value) ? count_fitting_assumptions(search) : 0;
    if (count > *best_count)
        *best_count = count;
    else
        search->values[param] = before;
}

/* It tries the middle between each two crossings, and then each crossing and its neighbours. */
static void fit_parameter(const solver *search, lode_id param)
{
    double crossings[LONGEST_SOLVER_PATH];
    size_t length = search->length, best_count = count_fitting_assumptions(search);
    for (size_t i = 0; i < length; i++)
        crossings[i] = find_crossing(search, search->path[i].test, param);
    for (size_t i = 0; i < length; i++) {
        double above = HUGE_VAL;
        for (size_t j = 0; j < length; j++)
            above = crossings[j] > crossings[i] && crossings[j] < above ? crossings[j] : above;
        keep_if_better(search, param, crossings[i] / 2 + above / 2, &best_count);
    }
    for (size_t i = 0; i < length; i++)
        for (int offset = -1; offset <= 1; offset++)
            keep_if_better(search, param, crossings[i] + offset, &best_count);
}

void solver_fit_arithmetic(solver *search)
{
    uint64_t longest_sum = 0;
    for (size_t i = 0; i < search->room->variable_count; i++)
        if (search->room->variables[i].side.count > longest_sum)
            longest_sum = search->room->variables[i].side.count;
    uint64_t steps = 4 * longest_sum * search->length * search->length;
    for (size_t goal = 0; goal < search->goals->count; goal++) {
        const expression *test = search->goals->items[goal].test;
        for (size_t i = 0; test->extended && i < test->param_count; i++)
            if (!search->check->machine->param_is_boolean[test->params[i]] &&
                check_affords(search->check, steps))
                fit_parameter(search, test->params[i]);
    }
}
