/* Compiled expressions, and how they are evaluated. */
#ifndef LODE_EXPRESSIONS_H
#define LODE_EXPRESSIONS_H

#include "../base/base.h"

/* An expression is compiled to comparisons that jump forwards, so `and`, `or` and `not` cost
 * nothing. A boolean is tested as `~= 0`. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4 };
enum { JUMP_FALSE = -1, JUMP_TRUE = -2 };

/* IS_LESS, IS_EQUAL or IS_GREATER. Neither value may be NaN. */
static inline uint32_t relation_between(double left, double right)
{
    return 1U << ((left >= right) + (left > right));
}

/* The same relations, seen from the right-hand side. */
static inline uint32_t mirrored_relation(uint32_t accepts)
{
    return (accepts & IS_EQUAL) | (accepts & IS_LESS) << 2 | (accepts & IS_GREATER) >> 2;
}

/* ---- Plain expressions, which only compare parameters and constants ---- */

typedef struct comparison {
    lode_id left;  /* a parameter */
    lode_id right; /* a parameter, or LODE_NONE for `constant` */
    double constant;
    uint32_t accepts; /* IS_LESS | IS_EQUAL is <=, and so on */
    int32_t next[2];  /* if it fails and if it holds: a later comparison, or a JUMP_ */
} comparison;

/* ---- Extended expressions, which have arithmetic, `has` or `is` ---- */

typedef enum operation_kind {
    PUSH_CONSTANT,
    PUSH_PARAM,
    PUSH_HAS,    /* `id` is a tag */
    PUSH_IS,     /* `id` is a state */
    PUSH_DOTTED, /* `id` is among the machine's `dotted` names */
    PUSH_FADING,
    PUSH_PROGRESS,
    NEGATE_TOP,
    ADD_TOP,
    SUBTRACT_TOP,
    MULTIPLY_TOP,
    DIVIDE_TOP
} operation_kind;

typedef struct operation {
    operation_kind kind;
    lode_id id;
    double constant;
} operation;

/* One side of a comparison, in postfix order. `has` and `is` always stand alone, and give 0 or 1.
 */
typedef struct operand {
    const operation *operations;
    uint32_t count;
} operand;

typedef struct extended_comparison {
    operand left, right;
    uint32_t accepts; /* as in `comparison`; if a side is NaN, only IS_LESS | IS_GREATER holds */
    int32_t next[2];
} extended_comparison;

typedef struct extended_expression {
    const extended_comparison *comparisons;
    int32_t comparison_count;
    int32_t first; /* a comparison, or a JUMP_ */
} extended_expression;

typedef struct expression {
    const comparison *comparisons;
    int32_t comparison_count;
    int32_t first; /* a comparison, or a JUMP_ if the expression is constant */
    /* NULL in a plain expression. Otherwise the fields above are those of the constant `false`. */
    const extended_expression *extended;
    const char *source;
    const lode_id *params; /* each that it names, once, in order of appearance */
    uint32_t param_count;
    uint32_t trigger_count;
    const lode_id *triggers; /* those that it names outside `not`, but no cooldowns */
    bool asks;               /* it has `has` or `is` */
} expression;

/* False for every extended expression. */
static inline bool expression_holds(const expression *test, const double *params)
{
    int32_t at = test->first;
    while (at >= 0) {
        const comparison *step = &test->comparisons[at];
        double left = params[step->left];
        double right = step->right == LODE_NONE ? step->constant : params[step->right];
        /* Parameters are never NaN, so one of the three relations holds. */
        at = step->next[step->accepts >> ((left >= right) + (left > right)) & 1];
    }
    return at == JUMP_TRUE;
}

/* Answers an operation from PUSH_HAS to PUSH_PROGRESS. True is 1, and false is 0. */
typedef double (*question_fn)(const void *user, const operation *question);

INTERNAL double operand_value(operand side, const double *params, question_fn ask,
                              const void *user);
INTERNAL bool extended_holds(const extended_expression *test, const double *params, question_fn ask,
                             const void *user);

/* Evaluates an expression of either kind. */
static inline bool any_expression_holds(const expression *test, const double *params,
                                        question_fn ask, const void *user)
{
    return expression_holds(test, params) ||
           (UNLIKELY(test->extended) && extended_holds(test->extended, params, ask, user));
}

/* ---- Amounts, which are numbers in a definition that may come from an expression ---- */

typedef struct amount {
    const char *source; /* NULL for a constant */
    double constant;
    operand arithmetic;
    double most;         /* a result is cut to the range from 0 to this */
    uint64_t param_bits; /* bit_of each parameter that it reads */
} amount;

static inline bool is_given(lode_amount number)
{
    return number.value != 0 || number.expression || number.is_zero;
}

/* The result before it is cut. */
INTERNAL double uncut_amount(const amount *of, const double *params, double progress);
INTERNAL double amount_value(const amount *of, const double *params, double progress);

/* A time that is `constant`, unless there is a `live` expression for it. */
static inline flicks time_value(flicks constant, const amount *live, const double *params)
{
    return UNLIKELY(live) ? flicks_from(amount_value(live, params, 0)) : constant;
}

#endif
