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
    FORMULA_COMPARE,
    FORMULA_HAS,
    FORMULA_IS,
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
    ARRAY(formula) nodes; /* operands in written order, and the root last */
    bool is_extended;     /* it has arithmetic, `has` or `is` */
    /* What is wrong, if anything is. */
    const char *mistake;
    size_t mistake_offset;
    size_t mistake_size; /* of the word that the message is to quote, or 0 */
    bool unknown_param, over_limit, out_of_memory;
} formula_tree;

/* False with a mistake, or without memory. The caller frees the nodes either way. */
INTERNAL bool expression_parse(formula_tree *tree, const lode_machine *machine, const char *source);
/* Fills in the comparisons, once the names are resolved. False with a mistake, or without memory.
 */
INTERNAL bool expression_compile(formula_tree *tree, expression *made, arena *storage);

#endif
