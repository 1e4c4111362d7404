/* Restates an expression with arithmetic, `has` or `is` as plain comparisons. Each sum becomes a
 * variable that may have any value. That only adds possibilities, so "impossible" stays proved. */
#include "solver.h"

#include <math.h>

enum { MOST_RESTATED_COMPARISONS = 128 };

typedef enum known_answer { ANSWER_NO, ANSWER_YES, ANSWER_OPEN } known_answer;

/* A tag that is only in `known_tags` belongs to a shared rule, which other machines make true. */
static known_answer answer_in_leaf(const lode_machine *machine, const state *leaf,
                                   const operation *question)
{
    if (!leaf || question->kind == PUSH_DOTTED)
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

static bool ask_leaf(const void *user, const operation *question)
{
    const asked_leaf *asked = (const asked_leaf *)user;
    return answer_in_leaf(asked->machine, asked->leaf, question) == ANSWER_YES;
}

bool goal_is_met(const solver *search, const solver_goal *goal)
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

bool make_goal_plain(solver *search, const solver_goal *goal, plain_goal *plain)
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
