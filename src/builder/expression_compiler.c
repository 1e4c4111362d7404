/* Turns an expression's tree into comparisons. It works from the last to the first, so that both
 * targets of each jump are known when it is written. */
#include "expression.h"

/* `a == b` between booleans holds b twice, so nesting it doubles the code at each level. */
enum { MOST_STEPS_A_NODE = 32 };

typedef struct jump_writer {
    const formula *nodes;
    bool is_extended;
    /* These are NULL while the comparisons are only counted. */
    comparison *comparisons;
    extended_comparison *extended;
    const operation *operations; /* one for each node */
    int32_t total, count;
    size_t steps_left;
} jump_writer;

static int32_t write_jump(jump_writer *writer, comparison made, int32_t if_true, int32_t if_false)
{
    int32_t at = writer->total - ++writer->count;
    made.next[0] = if_false;
    made.next[1] = if_true;
    if (writer->comparisons)
        writer->comparisons[at] = made;
    return at;
}

static operand operand_of(const jump_writer *writer, const formula *node)
{
    static const operation zero = {PUSH_CONSTANT, LODE_NONE, 0};
    operand side = {&zero, 1};
    if (node) {
        side.operations = writer->operations + node->first;
        side.count = (uint32_t)((size_t)(node - writer->nodes) + 1 - node->first);
    }
    return side;
}

/* A `right` of NULL stands for 0. */
static int32_t write_extended(jump_writer *writer, const formula *left, const formula *right,
                              uint32_t accepts, int32_t if_true, int32_t if_false)
{
    int32_t at = writer->total - ++writer->count;
    if (writer->extended) {
        extended_comparison made = {
            operand_of(writer, left), operand_of(writer, right), accepts, {if_false, if_true}};
        writer->extended[at] = made;
    }
    return at;
}

static int32_t write_boolean(jump_writer *writer, const formula *node, int32_t if_true,
                             int32_t if_false)
{
    comparison is_set = {node->param, LODE_NONE, 0, IS_LESS | IS_GREATER, {0, 0}};
    if (writer->is_extended)
        return write_extended(writer, node, NULL, is_set.accepts, if_true, if_false);
    return write_jump(writer, is_set, if_true, if_false);
}

static int32_t write_relation(jump_writer *writer, const formula *node, int32_t if_true,
                              int32_t if_false)
{
    const formula *left = &writer->nodes[node->left], *right = &writer->nodes[node->right];
    if (writer->is_extended)
        return write_extended(writer, left, right, node->accepts, if_true, if_false);
    comparison made = {left->param, right->param, right->value, node->accepts, {0, 0}};
    if (left->param != LODE_NONE)
        return write_jump(writer, made, if_true, if_false);
    if (right->param != LODE_NONE) {
        comparison turned = {
            right->param, LODE_NONE, left->value, mirrored_relation(node->accepts), {0, 0}};
        return write_jump(writer, turned, if_true, if_false);
    }
    return node->accepts & relation_between(left->value, right->value) ? if_true : if_false;
}

/* Returns where the test begins. A long `and` or `or` grows on its left side. The loop follows
 * that side, so the recursion is only as deep as the parentheses. */
static int32_t write_test(jump_writer *writer, size_t index, int32_t if_true, int32_t if_false)
{
    for (; writer->steps_left > 0; index = writer->nodes[index].left) {
        const formula *node = &writer->nodes[index];
        int32_t yes = if_true, no = if_false;
        writer->steps_left--;
        if (node->kind == FORMULA_CONSTANT)
            return node->value != 0 ? yes : no;
        if (node->kind == FORMULA_PARAM || node->kind == FORMULA_HAS || node->kind == FORMULA_IS)
            return write_boolean(writer, node, yes, no);
        if (node->kind == FORMULA_NOT) {
            if_true = no;
            if_false = yes;
        } else if (node->kind == FORMULA_AND) {
            if_true = write_test(writer, node->right, yes, no);
        } else if (node->kind == FORMULA_OR) {
            if_false = write_test(writer, node->right, yes, no);
        } else if (writer->nodes[node->left].is_boolean) {
            int32_t same = write_test(writer, node->right, yes, no);
            int32_t opposite = write_test(writer, node->right, no, yes);
            if_true = node->accepts == IS_EQUAL ? same : opposite;
            if_false = node->accepts == IS_EQUAL ? opposite : same;
        } else {
            return write_relation(writer, node, yes, no);
        }
    }
    return JUMP_FALSE;
}

static bool write_plain_expression(jump_writer *writer, size_t root, expression *made,
                                   arena *storage)
{
    writer->comparisons = ARENA_NEW(storage, comparison, (size_t)writer->total);
    made->first = write_test(writer, root, JUMP_TRUE, JUMP_FALSE);
    made->comparisons = writer->comparisons;
    made->comparison_count = writer->count;
    return writer->comparisons != NULL;
}

/* The nodes are in postfix order already, so each side of a comparison is a run of them. */
static bool write_extended_expression(jump_writer *writer, size_t root, expression *made,
                                      arena *storage)
{
    extended_expression *whole = ARENA_NEW(storage, extended_expression, 1);
    operation *operations = ARENA_NEW(storage, operation, root + 1);
    writer->extended = ARENA_NEW(storage, extended_comparison, (size_t)writer->total);
    if (!whole || !operations || !writer->extended)
        return false;
    for (size_t i = 0; i <= root; i++) {
        const formula *node = &writer->nodes[i];
        operation value = {node->kind == FORMULA_PARAM ? PUSH_PARAM : PUSH_CONSTANT, node->param,
                           node->value};
        operations[i] = node->kind >= FORMULA_HAS ? node->step : value;
    }
    writer->operations = operations;
    whole->first = write_test(writer, root, JUMP_TRUE, JUMP_FALSE);
    whole->comparisons = writer->extended;
    whole->comparison_count = writer->count;
    made->first = JUMP_FALSE;
    made->extended = whole;
    return true;
}

bool expression_compile(formula_tree *tree, expression *made, arena *storage)
{
    size_t root = tree->nodes.count - 1;
    jump_writer writer = ZEROED;
    writer.nodes = tree->nodes.items;
    writer.is_extended = tree->is_extended;
    writer.steps_left = tree->nodes.count < INT32_MAX / MOST_STEPS_A_NODE
                            ? tree->nodes.count * MOST_STEPS_A_NODE
                            : (size_t)INT32_MAX;
    jump_writer counter = writer;
    counter.total = INT32_MAX;
    write_test(&counter, root, JUMP_TRUE, JUMP_FALSE);
    if (counter.steps_left == 0) {
        tree->mistake = "comparisons of booleans are nested too deeply";
        tree->over_limit = true;
        return false;
    }
    writer.total = counter.count;
    tree->out_of_memory = tree->is_extended
                              ? !write_extended_expression(&writer, root, made, storage)
                              : !write_plain_expression(&writer, root, made, storage);
    return !tree->out_of_memory;
}
