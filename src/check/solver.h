/* Decides whether some values of the parameters give several expressions the wanted results. */
#ifndef LODE_CHECK_SOLVER_H
#define LODE_CHECK_SOLVER_H

#include "check.h"

enum {
    MOST_SOLVER_GOALS = 64,
    LONGEST_SOLVER_PATH = 128,
    MOST_SOLVER_VARIABLES = 64,   /* besides the parameters */
    MOST_SOLVER_COMPARISONS = 512 /* made from extended expressions */
};

typedef struct solver_goal {
    const expression *test;
    const state *leaf; /* which answers `has` and `is`; NULL for any leaf */
    bool wanted;
} solver_goal;

typedef struct solver_goals {
    solver_goal items[MOST_SOLVER_GOALS];
    size_t count;
} solver_goals;

typedef enum solver_result { SOLVER_IMPOSSIBLE, SOLVER_FOUND, SOLVER_UNSURE } solver_result;

/* False if there is no room. */
INTERNAL bool solver_want(solver_goals *goals, const expression *test, const state *leaf,
                          bool wanted);
/* Looks for values of the parameters that meet every goal. solver_value gives what it found. */
INTERNAL solver_result solver_search(checker *check, const solver_goals *goals);
INTERNAL double solver_value(const checker *check, lode_id param);
INTERNAL bool solver_rules_out(checker *check, const solver_goals *goals);
INTERNAL bool is_never_true(checker *check, const expression *test, const state *leaf);

/* ---- Between the solver's own files ---- */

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

/* solver_extended.c. False if the expression is too large for the room. */
INTERNAL bool make_goal_plain(solver *search, const solver_goal *goal, plain_goal *plain);
/* Evaluates the goal's own expression with the values in hand. */
INTERNAL bool goal_is_met(const solver *search, const solver_goal *goal);
/* solver_arithmetic.c. Moves the parameters until, with luck, the arithmetic fits the path. */
INTERNAL void solver_fit_arithmetic(solver *search);

#endif
