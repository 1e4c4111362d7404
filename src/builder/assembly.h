/* The steps that assemble a machine from the builder's drafts. */
#ifndef LODE_ASSEMBLY_H
#define LODE_ASSEMBLY_H

#include "builder.h"

typedef struct leaf_span {
    const lode_id *leaves;
    size_t count;
} leaf_span;

/* A layer that the machine or one of its states lists. Equal listings are one layer. */
typedef struct direct_layer {
    const draft_layer *draft; /* its first listing */
    lode_id entry;
    bool stands_alone; /* It may be parked with a count of rounds, so no other listing is equal. */
} direct_layer;

/* A machine being made. After an error the steps go on, with something harmless in place of what
 * was wrong, so that one pass finds every mistake. A step returns false if it cannot. */
typedef struct assembly {
    lode_builder *builder;
    lode_machine *machine;
    arena *storage; /* the machine's */
    arena scratch;
    name_table place_strings, function_keys;

    state *states;
    request *requests;
    rule *rules;
    lode_handler *functions;
    const lode_id *downwards; /* the states, each before its children */
    leaf_span *state_leaves, *tag_leaves;
    lode_id *hidden_tags; /* for each state, the tag that an exit aims at, or LODE_NONE */
    lode_id hidden_tag_count;
    uint64_t when_param_bits; /* of all states' `when` */
    bool when_asks;           /* some state's `when` has `has` or `is` */
    uint8_t *tag_sources;
    direct_layer *direct_layers;
    size_t direct_layer_count;
    lode_id *listed_entries; /* for each draft of a layer, its entry or LODE_NONE */
    layer_entry *layers;
    name_table dotted_keys;
    ARRAY(dotted_name) dotted;
    uint64_t inherited;    /* counted against LODE_MAX_INHERITED */
    uint32_t *marks, mark; /* for finding repeats among states or parameters */
} assembly;

/* ---- problems.c ---- */

INTERNAL lode_place assembly_place(assembly *work, const lode_place *place);
INTERNAL site assembly_site(const assembly *work, lode_id state_id, const lode_place *place,
                            const char *field);
/* The named state, or LODE_NONE after reporting that there is none. */
INTERNAL lode_id assembly_state(assembly *work, site at, const char *name);
/* False once the sum is over LODE_MAX_INHERITED. */
INTERNAL bool assembly_inherit(assembly *work, site at, uint64_t count);
/* Counts work that is repeated for each layer. False once it is over LODE_MAX_INHERITED. */
INTERNAL bool assembly_repeat_for_layer(assembly *work, const lode_place *place, uint64_t count);
/* The state that a definition belongs to. False after reporting that it is missing or unknown. */
INTERNAL bool assembly_owner(assembly *work, const lode_place *place, const char *field,
                             const char *name, lode_id *owner);
INTERNAL int compare_lode_ids(const void *a, const void *b);

/* ---- The steps, in order ---- */

INTERNAL bool collect_layers(assembly *work);
INTERNAL bool gain_layer_params(assembly *work);
INTERNAL bool assemble_params(assembly *work);
INTERNAL bool assemble_hierarchy(assembly *work);
INTERNAL bool assemble_tag_sources(assembly *work);
INTERNAL bool assemble_requests(assembly *work);
INTERNAL bool assemble_tags(assembly *work);
INTERNAL bool assemble_timelines(assembly *work);
INTERNAL bool assemble_layers(assembly *work);
INTERNAL bool assemble_states(assembly *work);
INTERNAL bool assemble_rules(assembly *work);
INTERNAL bool assemble_on_tables(assembly *work);
INTERNAL bool assemble_deferred(assembly *work);
INTERNAL bool gain_layer_messages(assembly *work);
INTERNAL bool assemble_dotted_names(assembly *work);
INTERNAL bool assemble_renames(assembly *work);
INTERNAL bool assemble_fingerprints(assembly *work);
INTERNAL bool assemble_subsets(assembly *work);
INTERNAL bool assemble_edges(assembly *work);

/* ---- states.c ---- */

/* Makes room for all that each state lists in this role, and has `add` fill it listing by listing.
 * It gives each state's room, which is NULL if it lists nothing; or NULL if out of memory. */
INTERNAL lode_id **gather_listings(assembly *work, listed_as role,
                                   void (*add)(assembly *, const listing *, lode_id *));

/* ---- layers.c ---- */

/* A tag or a state in `has`, `is` or `unless`. */
typedef struct asked_name {
    lode_id id; /* LODE_NONE after reporting that it is unknown */
    bool is_dotted;
} asked_name;

INTERNAL asked_name assemble_asked_name(assembly *work, site at, lode_space space,
                                        const char *name);

typedef struct unless_list {
    const lode_id *tags, *dotted;
    uint32_t tag_count, dotted_count;
} unless_list;

INTERNAL unless_list assemble_unless(assembly *work, site at, lode_names names);

/* ---- tags.c ---- */

/* The tag for a route or a subset, or LODE_NONE if no state has it. A windowed one is reported. */
INTERNAL lode_id assembly_fixed_tag(assembly *work, site at, const char *name);
/* The leaves of the term that has fewest. All that match every term are among them. */
INTERNAL leaf_span terms_candidates(const assembly *work, const subset_term *terms, size_t count);

/* ---- expression_compiler.c ---- */

INTERNAL const expression *assemble_expression(assembly *work, site at, const char *source);
/* Reports a trigger in the expression, which may be NULL. `where` ends the message. */
INTERNAL void refuse_triggers(assembly *work, site at, const expression *test, const char *where);
INTERNAL guard assemble_guard(assembly *work, site at, const char *source, lode_handler function);
INTERNAL uint64_t guard_param_bits(const guard *when);

typedef enum amount_kind {
    AMOUNT_TIME,
    AMOUNT_SPEED,
    AMOUNT_AT,
    AMOUNT_OFFSET,
    AMOUNT_WEIGHT
} amount_kind;

/* NULL if it is left out, and after a mistake. */
INTERNAL const amount *assemble_amount(assembly *work, site at, const char *field, amount_kind kind,
                                       lode_amount given);
/* A constant time; or 0, with the expression in `*live`. */
INTERNAL flicks assemble_time(assembly *work, site at, const char *field, double seconds,
                              const char *source, const amount **live);

static inline uint64_t amount_param_bits(const amount *given)
{
    return given ? given->param_bits : 0;
}

/* ---- An expression as a tree, between its text and its comparisons ---- */

typedef enum formula_kind {
    FORMULA_CONSTANT,
    FORMULA_PARAM,
    FORMULA_NOT,
    FORMULA_AND,
    FORMULA_OR,
    FORMULA_COMPARE,
    FORMULA_HAS,
    FORMULA_IS,
    FORMULA_FADING,
    FORMULA_PROGRESS,
    FORMULA_ARITHMETIC
} formula_kind;

typedef struct formula {
    formula_kind kind;
    bool is_boolean;
    uint32_t accepts; /* FORMULA_COMPARE */
    lode_id param;    /* LODE_NONE in all but FORMULA_PARAM */
    double value;     /* FORMULA_CONSTANT; booleans are 0 and 1 */
    operation step;   /* of FORMULA_ARITHMETIC; and of `has` and `is`, once the name is resolved */
    size_t name_offset, name_size; /* of the name in `has` and `is`, without its quotes */
    size_t left, right;
    size_t first;  /* the nodes from this one up to itself are its whole subtree */
    size_t offset; /* of its first byte in the source */
} formula;

typedef struct formula_tree {
    bool wants_number, allows_progress; /* set these before parsing */
    ARRAY(formula) nodes;               /* operands in written order, and the root last */
    bool is_extended;                   /* it has arithmetic or a function */
    /* What is wrong, if anything is. */
    const char *mistake;
    size_t mistake_offset;
    size_t mistake_size; /* of the word that the message is to quote, or 0 */
    bool unknown_param, over_limit, out_of_memory;
} formula_tree;

/* False with a mistake, or if out of memory. The caller frees the nodes either way. */
INTERNAL bool expression_parse(formula_tree *tree, const lode_machine *machine, const char *source);
/* Fills in the comparisons, once the names are resolved. False with a mistake, or if out of memory.
 */
INTERNAL bool expression_compile(formula_tree *tree, expression *made, arena *storage);

#endif
