/* The immutable machine: what the builder makes, and the runtime and the checks read. */
#ifndef LODE_MACHINE_H
#define LODE_MACHINE_H

#include "../base/base.h"

/* ---- Expressions ---- */

/* An expression is compiled to comparisons that jump forwards, so `and`, `or` and `not` cost
 * nothing and evaluating needs no stack. A boolean parameter is tested as `~= 0`. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4 };
enum { JUMP_FALSE = -1, JUMP_TRUE = -2 };

typedef struct comparison {
    lode_id left;  /* a parameter */
    lode_id right; /* a parameter, or LODE_NONE for `constant` */
    double constant;
    uint32_t accepts; /* IS_LESS | IS_EQUAL is <=, and so on */
    int32_t next[2];  /* if it fails and if it holds: a later comparison, or a JUMP_ */
} comparison;

typedef struct expression {
    const comparison *comparisons;
    int32_t comparison_count;
    int32_t first; /* a comparison, or a JUMP_ if the expression is constant */
    const char *source;
    const lode_id *params; /* each that it names, once, in order of appearance */
    uint32_t param_count;
} expression;

static inline bool expression_holds(const expression *test, const double *params)
{
    int32_t at = test->first;
    while (at >= 0) {
        const comparison *step = &test->comparisons[at];
        double left = params[step->left];
        double right = step->right == LODE_NONE ? step->constant : params[step->right];
        /* Values are never NaN, so one of the three relations holds. */
        at = step->next[step->accepts >> ((left >= right) + (left > right)) & 1];
    }
    return at == JUMP_TRUE;
}

/* A `when`: an expression, a function or neither. */
typedef struct guard {
    const expression *test;
    lode_id function; /* in the machine's `functions`, or LODE_NONE */
} guard;

static inline bool guard_exists(const guard *when)
{
    return when->test || when->function != LODE_NONE;
}

/* ---- The graph ---- */

typedef struct edge {
    uint16_t to;  /* a leaf */
    uint8_t kind; /* lode_edge_kind */
    lode_id tag;
} edge;

typedef struct rule {
    guard when;
    lode_id state; /* LODE_NONE for any state */
    lode_id to;
    int32_t priority;
    lode_id steady_slot; /* its timer among an agent's, or LODE_NONE without `steady` */
    flicks after, steady;
    bool finished;
    bool restart;
    bool skips_active; /* an any-state rule or a parent's, without `restart` */
    uint32_t number;   /* among its state's rules as written, from 1 */
    const lode_id *unless;
    uint32_t unless_count;
    lode_place place;
} rule;

typedef struct on_entry {
    lode_id message; /* in the machine's `messages` */
    lode_id to;      /* LODE_NONE for a handler */
    lode_handler handler;
} on_entry;

typedef struct on_table {
    const on_entry *entries; /* sorted by message */
    uint32_t count;
} on_table;

/* States keep the ids of the order in which they were defined. */
typedef struct state {
    lode_id id, parent;
    lode_id start;      /* a child; LODE_NONE in a leaf */
    lode_id start_leaf; /* where `start` leads in the end; in a leaf, itself */
    lode_id transit;
    uint8_t depth;    /* 0 at the top */
    bool updates;     /* it, an ancestor or the machine has `update` */
    bool conditional; /* it has a `condition`, even one that names no request */
    bool gated;       /* it or an ancestor is conditional or has a `when` */
    bool has_steady;  /* some of `rules` have `steady` */
    bool is_open;     /* a leaf that is not gated, and that every subset allows */
    /* A leaf's rules in rank order, with its ancestors' and all any-state rules. */
    uint32_t rule_count;
    const rule *const *rules;
    lode_handler enter, update, exit, run;
    on_table on;
    flicks seconds;
    uint64_t tag_bits;   /* bit_of each of `tags` */
    uint64_t param_bits; /* bit_of each parameter in `rules` or in any state's `when` */
    const lode_id *tags; /* ascending, with its ancestors' and the hidden ones */
    uint32_t tag_count;
    uint32_t edge_count;
    const edge *edges;   /* a leaf's, earliest first; at most one to each leaf */
    const lode_id *path; /* its ancestors from the top, then itself: depth + 1 states */
    guard when;
    const lode_id *conditions; /* requests */
    uint32_t condition_count;
    lode_id history_slot; /* its last leaf among an agent's, or LODE_NONE without `history` */
    const char *const *split;
    uint32_t split_count;
    lode_place place;
} state;

typedef struct request {
    lode_id tag; /* LODE_NONE if no state has it */
    lode_kind kind;
    int32_t priority;
    bool interrupt, resume;
    bool is_condition; /* some state's `condition` names it */
    uint32_t duration; /* at least 1 */
    flicks timeout;    /* 0 for none, and in all but a switch */
    lode_id exit;      /* a request; LODE_NONE for none, and in all but a job */
    /* Jobs, state requests and conditions shape routes. The first 64 of them have a bit each in
     * the route cache's keys; all other requests have 0. */
    uint64_t route_bit;
    const lode_id *twins; /* pairs of leaves, ascending by the first, which is unique */
    uint32_t twin_count;
    lode_place place;
} request;

typedef struct subset_term {
    bool is_tag;
    lode_id id; /* a tag, or a state with all its leaves */
} subset_term;

typedef struct subset_entry {
    bool enables;
    const subset_term *terms; /* all must match; an entry with an unknown name is left out */
    uint32_t term_count;
    lode_place place;
} subset_entry;

typedef struct subset {
    const uint64_t *allowed; /* a bit for each state */
    lode_id parent;
    const subset_entry *entries;
    uint32_t entry_count;
    lode_place place;
} subset;

struct lode_machine {
    const state *states;
    /* Past `request_count` come the exits that are not declared as requests: one switch for each
     * name. One that names a state aims at a hidden tag, past `tag_count`, that has no name. */
    const request *requests;
    const subset *subsets;
    const rule *rules;             /* the any-state rules, then each state's, in written order */
    const lode_handler *functions; /* each distinct `when` function once */
    const double *param_defaults;
    const bool *param_is_boolean;
    lode_id state_count, tag_count, request_count, param_count, subset_count, rule_count;
    lode_id function_count, steady_count, history_count;
    bool few_tags; /* at most 64, hidden ones too, so that `tag_bits` is exact */
    bool timed;    /* it has `seconds`, `after`, `steady`, `timeout` or `run` */
    uint8_t depth; /* the greatest of any state */
    lode_handler update, moved, ended;
    on_table on;
    lode_id start;
    size_t edge_count;
    name_table names[LODE_RULES]; /* by lode_space */
    name_table messages;          /* the names in its `on` entries */
    const char *name;
    void *user;
    lode_place place;
    const lode_place *tag_places; /* where each tag is first given */
    lode_report warnings;         /* from building */
    arena storage;                /* everything above; its allocator is the builder's */
};

static inline bool is_leaf(const state *s)
{
    return s->start == LODE_NONE;
}

/* Whether `outer` is `inner` or one of its ancestors. */
static inline bool encloses(const state *outer, const state *inner)
{
    return outer->depth <= inner->depth && inner->path[outer->depth] == outer->id;
}

/* Where `wanted` is among `count` ascending ids that lie `stride` apart, or NULL. */
static inline const lode_id *search_ids(const lode_id *ids, size_t count, size_t stride,
                                        lode_id wanted)
{
    while (count > 1) {
        size_t half = count / 2;
        ids += ids[half * stride] <= wanted ? half * stride : 0;
        count -= half;
    }
    return count > 0 && *ids == wanted ? ids : NULL;
}

static inline bool has_tag(const lode_machine *machine, const state *s, lode_id tag)
{
    if (tag == LODE_NONE || !(s->tag_bits & bit_of((size_t)tag)))
        return false;
    return machine->few_tags || search_ids(s->tags, s->tag_count, 1, tag);
}

static inline const char *name_of(const lode_machine *machine, lode_space space, lode_id id)
{
    return machine->names[space].names.items[id];
}

/* ---- subsets.c ---- */

/* Says what makes the subset forbid the leaf: "subset with_item disables tag repair". */
INTERNAL void subset_explain(const lode_machine *machine, lode_id subset_id, lode_id leaf,
                             text *out);

#endif
