/* An expression between its text and its comparisons: a tree whose types have been checked. */
#ifndef LODE_EXPRESSION_H
#define LODE_EXPRESSION_H

#include "../machine/machine.h"

typedef enum formula_kind {
    FORMULA_CONSTANT,
    FORMULA_PARAM,
    FORMULA_NOT,
    FORMULA_AND,
    FORMULA_OR,
    FORMULA_COMPARE
} formula_kind;

typedef struct formula {
    formula_kind kind;
    bool is_boolean;
    uint32_t accepts; /* FORMULA_COMPARE */
    lode_id param;    /* LODE_NONE in all but FORMULA_PARAM */
    double value;     /* FORMULA_CONSTANT; booleans are 0 and 1 */
    size_t left, right;
    size_t offset; /* of its first byte in the source */
} formula;

typedef struct formula_tree {
    ARRAY(formula) nodes; /* operands in written order, and the root last */
    /* What is wrong, if anything is. */
    const char *mistake;
    size_t mistake_offset;
    size_t mistake_size; /* of the word that the message is to quote, or 0 */
    bool unknown_param, over_limit, out_of_memory;
} formula_tree;

/* False with a mistake, or without memory. The caller frees the nodes either way. */
INTERNAL bool expression_parse(formula_tree *tree, const lode_machine *machine, const char *source);
/* Fills in `comparisons` and `first`. False with a mistake, or without memory. */
INTERNAL bool expression_compile(formula_tree *tree, expression *made, arena *storage);

#endif
