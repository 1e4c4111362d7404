/* The search for likely mistakes in a machine that is valid. docs/checks.md lists the findings. */
#ifndef LODE_CHECK_H
#define LODE_CHECK_H

#include "../machine/machine.h"
#include "../machine/wording.h"

typedef struct checker {
    const lode_machine *machine;
    arena *storage; /* the report's */
    arena scratch;
    name_table place_strings;
    ARRAY(lode_diagnostic) findings;
    text message; /* of the finding being written */
    uint64_t steps_left;
    bool incomplete, wants_advice;
} checker;

/* ---- check.c ---- */

/* Starts a finding's message with its site, and records it. */
INTERNAL text *finding_begin(checker *check, site at);
INTERNAL void finding_end(checker *check, site at, const char *code, const char *subject);
INTERNAL site finding_at_state(const checker *check, lode_id id, const char *field);
/* Adds the name as the next of a list of `count`, of which only the first few are spelt out. */
INTERNAL void finding_list(checker *check, const char *name, size_t index, size_t count);
/* A check that compares pairs of things has a budget. False once it is spent. */
INTERNAL bool check_affords(checker *check, uint64_t steps);

/* ---- codes.c ---- */

INTERNAL bool is_warning_code(const char *code);

/* ---- The checks ---- */

INTERNAL void check_near_misses(checker *check);
INTERNAL void check_requests_served(checker *check);
INTERNAL void check_subset_transits(checker *check);
INTERNAL void check_reachability(checker *check);
INTERNAL void check_instant_cycles(checker *check);
INTERNAL void check_shadowed_rules(checker *check);
INTERNAL void check_oscillation(checker *check);

/* ---- check_flow.c ---- */

/* False where `unless` or an active target turns the rule off. */
INTERNAL bool rule_applies_in(const lode_machine *machine, const rule *each, const state *leaf);
/* Whether it fires in the leaf's first tick, if its `when` is true and its target admissible. */
INTERNAL bool rule_needs_no_time(const lode_machine *machine, const rule *each, const state *leaf);
/* The leaf that a move to the state ends in, or LODE_NONE if history decides. */
INTERNAL lode_id certain_leaf(const lode_machine *machine, lode_id target);

/* ---- solver.c ---- */

enum { MOST_SOLVER_GOALS = 64 };

/* Expressions, and the result wanted of each. */
typedef struct solver_goals {
    const expression *tests[MOST_SOLVER_GOALS];
    bool wanted[MOST_SOLVER_GOALS];
    size_t count;
} solver_goals;

typedef enum solver_result { SOLVER_IMPOSSIBLE, SOLVER_FOUND, SOLVER_UNSURE } solver_result;

/* False if there is no room. */
INTERNAL bool solver_want(solver_goals *goals, const expression *test, bool wanted);
/* Looks for values of the parameters that meet every goal, and leaves them in `values`. */
INTERNAL solver_result solver_search(checker *check, const solver_goals *goals, double *values);

#endif
