/* Turns an expression's tree into comparisons. It works from the last to the first, so that both
 * targets of each jump are known when it is written. */
#include "expression.h"

/* `a == b` between booleans holds b twice, so nesting it doubles the code at each level. */
enum { MOST_STEPS_A_NODE = 32 };

typedef struct jump_writer {
    const formula *nodes;
    comparison *comparisons; /* NULL while they are only counted */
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

static int32_t write_relation(jump_writer *writer, const formula *node, int32_t if_true,
                              int32_t if_false)
{
    const formula *left = &writer->nodes[node->left], *right = &writer->nodes[node->right];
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

/* Returns where the test begins. Chains lean left, and the loop follows that side, so that the
 * recursion is only as deep as the parentheses. */
static int32_t write_test(jump_writer *writer, size_t index, int32_t if_true, int32_t if_false)
{
    for (; writer->steps_left > 0; index = writer->nodes[index].left) {
        const formula *node = &writer->nodes[index];
        comparison is_set = {node->param, LODE_NONE, 0, IS_LESS | IS_GREATER, {0, 0}};
        int32_t yes = if_true, no = if_false;
        writer->steps_left--;
        if (node->kind == FORMULA_CONSTANT)
            return node->value != 0 ? yes : no;
        if (node->kind == FORMULA_PARAM)
            return write_jump(writer, is_set, yes, no);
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

bool expression_compile(formula_tree *tree, expression *made, arena *storage)
{
    size_t root = tree->nodes.count - 1;
    size_t steps = tree->nodes.count < INT32_MAX / MOST_STEPS_A_NODE
                       ? tree->nodes.count * MOST_STEPS_A_NODE
                       : (size_t)INT32_MAX;
    jump_writer counter = {tree->nodes.items, NULL, INT32_MAX, 0, steps};
    write_test(&counter, root, JUMP_TRUE, JUMP_FALSE);
    if (counter.steps_left == 0) {
        tree->mistake = "comparisons of booleans are nested too deeply";
        tree->over_limit = true;
        return false;
    }
    jump_writer writer = {tree->nodes.items, NULL, counter.count, 0, steps};
    writer.comparisons = ARENA_NEW(storage, comparison, (size_t)counter.count);
    tree->out_of_memory = !writer.comparisons;
    made->first = write_test(&writer, root, JUMP_TRUE, JUMP_FALSE);
    made->comparisons = writer.comparisons;
    made->comparison_count = writer.count;
    return !tree->out_of_memory;
}
