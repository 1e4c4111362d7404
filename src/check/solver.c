/* Decides whether some values of the parameters give several expressions the wanted results. */
#include "check.h"

#include <math.h>

typedef enum variable_kind {
    VARIABLE_SUM,     /* the result of some arithmetic */
    VARIABLE_IS_NAN,  /* whether that result is NaN */
    VARIABLE_QUESTION /* a `has` or `is` that the leaf does not settle */
} variable_kind;

/* Something that the search treats as one more parameter. Its id follows theirs. */
typedef struct solver_variable {
    variable_kind kind;
    operand side;
    const state *leaf; /* of a question */
} solver_variable;

typedef struct solver_room {
    double *values; /* of the parameters, and then of the variables */
    solver_variable variables[MOST_SOLVER_VARIABLES];
    comparison comparisons[MOST_SOLVER_COMPARISONS];
    size_t variable_count, comparison_count;
} solver_room;

/* A goal's expression, as comparisons of parameters, variables and constants. */
typedef struct plain_goal {
    const comparison *comparisons;
    int32_t first;
} plain_goal;

/* A comparison on the path, with the relations that the path leaves open. */
typedef struct assumption {
    const comparison *test;
    uint32_t relations;
} assumption;

typedef struct solver {
    checker *check;
    const solver_goals *goals;
    solver_room *room;
    double *values;
    plain_goal plain[MOST_SOLVER_GOALS];
    assumption path[LONGEST_SOLVER_PATH];
    size_t length, steps;
    bool unsure;
    bool has_open_question; /* so that no values can be shown to meet the goals */
} solver;

/* ---- Arithmetic, `has` and `is` as plain comparisons ---- */

/* Each sum becomes a variable that may have any value. That only adds possibilities, so
 * "impossible" stays proved. */

enum { MOST_RESTATED_COMPARISONS = 128 };

typedef enum known_answer { ANSWER_NO, ANSWER_YES, ANSWER_OPEN } known_answer;

/* A tag that is only in `known_tags` belongs to a shared rule, which other machines make true. */
static known_answer answer_in_leaf(const lode_machine *machine, const state *leaf,
                                   const operation *question)
{
    if (!leaf || question->kind >= PUSH_DOTTED)
        return ANSWER_OPEN;
    if (question->kind == PUSH_IS)
        return encloses(&machine->states[question->id], leaf) ? ANSWER_YES : ANSWER_NO;
    if (has_tag(machine, leaf, question->id))
        return ANSWER_YES;
    bool is_open = machine->tag_sources[question->id] == TAG_IS_KNOWN ||
                   has_window_for(machine, leaf, question->id);
    return is_open ? ANSWER_OPEN : ANSWER_NO;
}

typedef struct asked_leaf {
    const lode_machine *machine;
    const state *leaf;
} asked_leaf;

static double ask_leaf(const void *user, const operation *question)
{
    const asked_leaf *asked = (const asked_leaf *)user;
    return answer_in_leaf(asked->machine, asked->leaf, question) == ANSWER_YES;
}

static bool goal_is_met(const solver *search, const solver_goal *goal)
{
    asked_leaf asked = {search->check->machine, goal->leaf};
    return any_expression_holds(goal->test, search->values, ask_leaf, &asked) == goal->wanted;
}

/* ---- Variables ---- */

static bool are_same_operations(const operation *a, const operation *b)
{
    if (a->kind != b->kind || a->kind >= NEGATE_TOP)
        return a->kind == b->kind;
    if (a->kind != PUSH_CONSTANT)
        return a->id == b->id;
    return a->constant == b->constant && !signbit(a->constant) == !signbit(b->constant);
}

static bool are_same_variables(const solver_variable *a, const solver_variable *b)
{
    bool same = a->kind == b->kind && a->leaf == b->leaf && a->side.count == b->side.count;
    for (size_t i = 0; same && i < a->side.count; i++)
        same = are_same_operations(&a->side.operations[i], &b->side.operations[i]);
    return same;
}

/* LODE_NONE if there is no room. */
static lode_id find_variable(solver *search, variable_kind kind, operand side, const state *leaf)
{
    solver_room *room = search->room;
    solver_variable wanted = {kind, side, leaf};
    size_t index = 0;
    if (!check_affords(search->check, (1 + room->variable_count) * side.count))
        return LODE_NONE;
    while (index < room->variable_count && !are_same_variables(&room->variables[index], &wanted))
        index++;
    if (index == MOST_SOLVER_VARIABLES)
        return LODE_NONE;
    room->variables[index] = wanted;
    room->variable_count += index == room->variable_count;
    lode_id id = search->check->machine->param_count + (lode_id)index;
    search->values[id] = 0;
    return id;
}

/* A parameter may be infinite. So a sum is safe from NaN only if it has one parameter, and
 * otherwise only constants that are neither 0 nor huge. */
static bool may_be_nan(operand side)
{
    size_t params = 0;
    for (const operation *step = side.operations; step < side.operations + side.count; step++) {
        double size = step->constant < 0 ? -step->constant : step->constant;
        params += step->kind == PUSH_PARAM;
        if (step->kind == PUSH_CONSTANT && !(size > 1e-30 && size < 1e30))
            return true;
    }
    return params > 1 || side.count > 3;
}

/* One side of a comparison: a parameter, a variable or a constant. */
typedef struct plain_side {
    lode_id id; /* LODE_NONE for `constant` */
    double constant;
    lode_id is_nan; /* a variable, or LODE_NONE if it never is NaN */
} plain_side;

static bool make_side_plain(solver *search, operand side, const state *leaf, plain_side *plain)
{
    const operation *first = side.operations;
    plain_side made = {LODE_NONE, 0, LODE_NONE};
    *plain = made;
    if (side.count > 1) {
        plain->id = find_variable(search, VARIABLE_SUM, side, NULL);
        if (may_be_nan(side))
            plain->is_nan = find_variable(search, VARIABLE_IS_NAN, side, NULL);
        return plain->id != LODE_NONE && (plain->is_nan != LODE_NONE || !may_be_nan(side));
    }
    if (first->kind == PUSH_CONSTANT || first->kind == PUSH_PARAM) {
        plain->id = first->kind == PUSH_PARAM ? first->id : LODE_NONE;
        plain->constant = first->kind == PUSH_CONSTANT ? first->constant : 0;
        return true;
    }
    known_answer known = answer_in_leaf(search->check->machine, leaf, first);
    plain->constant = known == ANSWER_YES;
    if (known != ANSWER_OPEN)
        return true;
    search->has_open_question = true;
    plain->id = find_variable(search, VARIABLE_QUESTION, side, leaf);
    return plain->id != LODE_NONE;
}

/* ---- Comparisons ---- */

/* Returns its index. `next` is where to go if it fails and if it holds. */
static int32_t add_plain_comparison(solver_room *room, lode_id left, plain_side right,
                                    uint32_t accepts, const int32_t *next)
{
    comparison made = {left, right.id, right.constant, accepts, {next[0], next[1]}};
    room->comparisons[room->comparison_count] = made;
    return (int32_t)room->comparison_count++;
}

static int32_t test_for_nan_first(solver_room *room, plain_side side, int32_t if_nan,
                                  int32_t if_not)
{
    const plain_side zero = {LODE_NONE, 0, LODE_NONE};
    const int32_t next[2] = {if_not, if_nan};
    if (side.is_nan == LODE_NONE)
        return if_not;
    return add_plain_comparison(room, side.is_nan, zero, IS_LESS | IS_GREATER, next);
}

/* Returns where it begins: at a comparison, or at one of `next` if its result is fixed. */
static int32_t restate_comparison(solver_room *room, plain_side left, plain_side right,
                                  uint32_t accepts, const int32_t *next)
{
    int32_t if_nan = next[accepts == (IS_LESS | IS_GREATER)], begin;
    if (isunordered(left.constant, right.constant))
        return if_nan;
    if (left.id != LODE_NONE)
        begin = add_plain_comparison(room, left.id, right, accepts, next);
    else if (right.id != LODE_NONE)
        begin = add_plain_comparison(room, right.id, left, mirrored_relation(accepts), next);
    else
        return next[(accepts & relation_between(left.constant, right.constant)) != 0];
    return test_for_nan_first(room, left, if_nan, test_for_nan_first(room, right, if_nan, begin));
}

static bool make_goal_plain(solver *search, const solver_goal *goal, plain_goal *plain)
{
    const extended_expression *test = goal->test->extended;
    plain->comparisons = test ? search->room->comparisons : goal->test->comparisons;
    plain->first = goal->test->first;
    if (!test)
        return true;
    if (test->comparison_count > MOST_RESTATED_COMPARISONS ||
        search->room->comparison_count + 3 * (size_t)test->comparison_count >
            MOST_SOLVER_COMPARISONS)
        return false;

    /* Jumps go forwards, so the later comparisons are restated first. */
    int32_t begins[MOST_RESTATED_COMPARISONS] = ZEROED;
    for (int32_t at = test->comparison_count; at-- > 0;) {
        const extended_comparison *step = &test->comparisons[at];
        plain_side left, right;
        int32_t next[2];
        if (!make_side_plain(search, step->left, goal->leaf, &left) ||
            !make_side_plain(search, step->right, goal->leaf, &right))
            return false;
        for (size_t holds = 0; holds < 2; holds++)
            next[holds] = step->next[holds] < 0 ? step->next[holds] : begins[step->next[holds]];
        begins[at] = restate_comparison(search->room, left, right, step->accepts, next);
    }
    plain->first = test->first < 0 ? test->first : begins[test->first];
    return true;
}

/* ---- Fitting arithmetic ---- */

/* Looks for parameters whose arithmetic fits the solver's path. It moves one parameter at a time,
 * and guesses that each comparison is linear in it. The solver tests the result afterwards. */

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

static void solver_fit_arithmetic(solver *search)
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

/* ---- The search ---- */

/* Decides whether some values of the parameters give several expressions the wanted results.
 * It tries each path through their comparisons. "Impossible" is proved, and values that it finds
 * are tested on the expressions themselves; what is left is "unsure". */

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
