/* Evaluates expressions that have arithmetic, `has` or `is`. */
#include "expressions.h"

#include <math.h>

/* In `a + b * (...)` two values wait for the parentheses, and the parser limits their nesting. */
enum { MOST_WAITING_VALUES = 2 * (LODE_MAX_NESTING + 1) + 1 };

/* The result goes through memory, so that no compiler can fuse a product with a sum. */
static double combine_values(operation_kind kind, double left, double right)
{
    volatile double result;
    if (kind == ADD_TOP)
        result = left + right;
    else if (kind == SUBTRACT_TOP)
        result = left - right;
    else if (kind == MULTIPLY_TOP)
        result = left * right;
    else
        result = left / right;
    return result;
}

static double pushed_value(const operation *step, const double *params, question_fn ask,
                           const void *user)
{
    if (step->kind == PUSH_CONSTANT)
        return step->constant;
    /* Adding 0 turns -0 into 0. A division could tell them apart, and a world's hash does not. */
    if (step->kind == PUSH_PARAM)
        return params[step->id] + 0.0;
    return ask(user, step);
}

double operand_value(operand side, const double *params, question_fn ask, const void *user)
{
    double waiting[MOST_WAITING_VALUES], top = 0;
    size_t count = 0;
    for (const operation *step = side.operations; step < side.operations + side.count; step++) {
        if (step->kind < NEGATE_TOP) {
            ASSERT(count < COUNT_OF(waiting));
            waiting[count++] = top;
            top = pushed_value(step, params, ask, user);
        } else if (step->kind == NEGATE_TOP) {
            top = -top;
        } else if (count > 0) {
            top = combine_values(step->kind, waiting[--count], top);
        }
    }
    return top;
}

NEVER_INLINE bool extended_holds(const extended_expression *test, const double *params,
                                 question_fn ask, const void *user)
{
    int32_t at = test->first;
    while (at >= 0) {
        const extended_comparison *step = &test->comparisons[at];
        double left = operand_value(step->left, params, ask, user);
        double right = operand_value(step->right, params, ask, user);
        bool holds = isunordered(left, right)
                         ? step->accepts == (IS_LESS | IS_GREATER)
                         : (step->accepts & relation_between(left, right)) != 0;
        at = step->next[holds];
    }
    return at == JUMP_TRUE;
}

/* The parser lets an amount ask for nothing else. */
static double answer_progress(const void *progress, const operation *question)
{
    (void)question;
    return *(const double *)progress;
}

double uncut_amount(const amount *of, const double *params, double progress)
{
    return of->source ? operand_value(of->arithmetic, params, answer_progress, &progress)
                      : of->constant;
}

NEVER_INLINE double amount_value(const amount *of, const double *params, double progress)
{
    double value = uncut_amount(of, params, progress);
    return value > of->most ? of->most : value > 0 ? value : 0;
}
