/* The search for likely mistakes in a machine that is valid. docs/checks.md lists the findings. */
#ifndef LODE_CHECK_H
#define LODE_CHECK_H

#include "../machine/machine.h"
#include "../machine/words.h"

typedef struct checker {
    const lode_machine *outer;   /* the machine that the host asked about */
    const lode_machine *machine; /* the one in hand: `outer`, or a layer's */
    lode_id layer;               /* its first entry among the outer machine's, or LODE_NONE */
    bool is_layer;               /* it runs as a layer, or cannot run in any other way */
    bool *open;                  /* for each state: a move there is always admissible */
    bool *held;                  /* for each tag: some request can hold it */
    struct solver_room *solver;

    arena *storage; /* the report's */
    arena scratch;
    name_table place_strings;
    ARRAY(lode_diagnostic) findings;
    text message; /* of the finding being written */
    uint64_t steps_left;
    bool incomplete;
} checker;

/* ---- findings.c ---- */

/* Makes the findings that follow belong to this layer, or for LODE_NONE to the outer machine. */
INTERNAL void check_select_layer(checker *check, lode_id layer);
/* Whether no earlier layer runs the same machine. */
INTERNAL bool is_first_use_of_machine(const lode_machine *outer, lode_id layer);
/* A check that compares pairs of things has a budget. False once it is spent. */
INTERNAL bool check_affords(checker *check, uint64_t steps);

/* Starts a finding's message with its layer and its site. */
INTERNAL text *finding_begin(checker *check, site at);
/* These record the finding. */
INTERNAL void finding_end(checker *check, site at, const char *code, const char *subject);
INTERNAL void end_rule_finding(checker *check, const rule *each, const char *code);
INTERNAL site finding_at_state(const checker *check, lode_id id, const char *field);
INTERNAL site finding_at_rule(const checker *check, const rule *each);
/* Adds the name as the next of a list of `count`, of which only the first few are spelt out. */
INTERNAL void finding_list(checker *check, const char *name, size_t index, size_t count);
/* Names a rule in a finding that is about the rule `beside`. */
INTERNAL void mention_rule(checker *check, const rule *other, const rule *beside);
/* Starts a finding about an item of an `on` entry. It is in rules.c. */
INTERNAL site begin_item_finding(checker *check, lode_id owner, const on_entry *entry,
                                 size_t index);
INTERNAL void repeat_build_findings(checker *check);
INTERNAL void report_open_names(checker *check);
INTERNAL void report_incomplete(checker *check);

/* ---- The checks ---- */

INTERNAL void check_near_misses(checker *check);
INTERNAL void check_requests_served(checker *check);
INTERNAL void check_subset_transits(checker *check);
INTERNAL void check_reachability(checker *check);
INTERNAL void check_instant_cycles(checker *check);
INTERNAL void check_shadowed_rules(checker *check);
INTERNAL void check_on_items(checker *check);
INTERNAL void check_oscillation(checker *check);
INTERNAL void check_timelines(checker *check);
INTERNAL void check_lengths(checker *check);
INTERNAL void check_cut_short(checker *check);
INTERNAL void check_resumed_runs(checker *check);
INTERNAL void check_deferred_messages(checker *check);
INTERNAL void check_early_exits(checker *check);
INTERNAL void check_final_states(checker *check);

/* ---- candidates.c ---- */

/* Fills in `open` and `held`. False if out of memory. */
INTERNAL bool survey_machine(checker *check);
/* The leaf that a move to the state ends in, or LODE_NONE if history decides. */
INTERNAL lode_id certain_leaf(const lode_machine *machine, lode_id target);
/* Whether the leaf or an ancestor has the tag in a window. */
INTERNAL bool has_window_for(const lode_machine *machine, const state *leaf, lode_id tag);
/* Whether the leaf is final, or lies in a top-level state that is. */
INTERNAL bool is_final_leaf(const lode_machine *machine, const state *leaf);
/* Whether a handler runs on entering the leaf, in each of its ticks, or at a cue. */
INTERNAL bool leaf_runs_handlers(const lode_machine *machine, const state *leaf);
/* Whether the host's animation, a `run` or one of its layers decides when the leaf has finished. */
INTERNAL bool finishes_by_other_means(const state *leaf);
/* Whether the leaf, an ancestor or the machine has layers. */
INTERNAL bool leaf_runs_layers(const lode_machine *machine, const state *leaf);
INTERNAL bool finishes_on_entry(const lode_machine *machine, const state *leaf);
/* A candidate's priority, raised by the priorities of the states that it enters. */
INTERNAL int64_t entering_priority(const checker *check, const state *leaf, lode_id to,
                                   int32_t own);
INTERNAL bool rule_outranks(const checker *check, const rule *a, const rule *b, const state *leaf);
/* False where `unless`, an active target or a state's priority always stops the rule. */
INTERNAL bool rule_may_apply_in(const checker *check, const rule *each, const state *leaf);
/* Whether none of those ever stops it. */
INTERNAL bool rule_always_applies_in(const checker *check, const rule *each, const state *leaf);
/* Whether it fires in the leaf's first tick, if its `when` is true and its target admissible. */
INTERNAL bool rule_needs_no_time(const lode_machine *machine, const rule *each, const state *leaf);
/* Whether the two are both left out, equal constants, or the same text. */
INTERNAL bool are_same_amounts(const amount *a, const amount *b);
INTERNAL bool guard_is_always_true(const guard *when);
/* Whether an item of the `on` table of `owner` names a state, and can lead there from the leaf. */
INTERNAL bool item_may_move_from(const checker *check, const on_item *item, lode_id owner,
                                 const state *leaf);

/* ---- solver.c ---- */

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

#endif
