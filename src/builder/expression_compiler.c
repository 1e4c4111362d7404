/* Compiles expressions, and makes guards and amounts of them. */
#include "assembly.h"

/* ---- From a tree to comparisons ---- */

/* Turns an expression's tree into comparisons. It works from the last to the first, so that both
 * targets of each jump are known when it is written. */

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
        if (node->kind == FORMULA_PARAM || node->kind >= FORMULA_HAS)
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
static const operation *list_operations(const formula *nodes, size_t count, arena *storage)
{
    operation *operations = ARENA_NEW(storage, operation, count);
    for (size_t i = 0; operations && i < count; i++) {
        const formula *node = &nodes[i];
        operation value = {node->kind == FORMULA_PARAM ? PUSH_PARAM : PUSH_CONSTANT, node->param,
                           node->value};
        operations[i] = node->kind >= FORMULA_HAS ? node->step : value;
    }
    return operations;
}

static bool write_extended_expression(jump_writer *writer, size_t root, expression *made,
                                      arena *storage)
{
    extended_expression *whole = ARENA_NEW(storage, extended_expression, 1);
    writer->operations = list_operations(writer->nodes, root + 1, storage);
    writer->extended = ARENA_NEW(storage, extended_comparison, (size_t)writer->total);
    if (!whole || !writer->operations || !writer->extended)
        return false;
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

/* ---- Guards ---- */

enum { LONGEST_QUOTED_SOURCE = 100 };

static void report_formula_mistake(assembly *work, site at, const formula_tree *tree,
                                   const char *source)
{
    size_t size = tree->mistake_size < LODE_MAX_NAME ? tree->mistake_size : (size_t)LODE_MAX_NAME;
    const char *word = arena_copy(&work->scratch, source + tree->mistake_offset, size);
    if (!word)
        return;
    text message = problem_begin(work->builder, at);
    text_add(&message, "%s%s", tree->mistake, size > 0 ? " " : "");
    if (size > 0)
        text_add_name(&message, word);
    if (tree->unknown_param)
        problem_suggest(work->builder, &message, LODE_PARAMS, word);
    text_add(&message, " at column %lu of ", (unsigned long)tree->mistake_offset + 1);
    if (strlen(source) <= LONGEST_QUOTED_SOURCE)
        text_add_name(&message, source);
    else
        text_add(&message, "the expression");
    const char *code = tree->unknown_param ? "unknown-param" : "expression";
    problem_end(work->builder, at, &message, true, tree->over_limit ? "limit" : code, word);
}

static void list_expression_params(assembly *work, const formula_tree *tree, expression *made)
{
    size_t most = 0;
    for (size_t i = 0; i < tree->nodes.count; i++)
        most += tree->nodes.items[i].kind == FORMULA_PARAM;
    lode_id *params = ARENA_NEW(work->storage, lode_id, most);
    work->mark++;
    for (size_t i = 0; params && i < tree->nodes.count; i++) {
        lode_id param = tree->nodes.items[i].param;
        if (param == LODE_NONE || work->marks[param] == work->mark)
            continue;
        work->marks[param] = work->mark;
        params[made->param_count++] = param;
    }
    made->params = params;
}

static bool is_used_up_by_moves(const lode_machine *machine, lode_id param)
{
    lode_id slot = machine->trigger_slots[param];
    return slot != LODE_NONE && !machine->triggers[slot].is_cooldown;
}

/* Reads the nodes backwards from the root, and skips the subtree of each `not`. */
static void list_expression_triggers(assembly *work, const formula_tree *tree, expression *made)
{
    if (work->machine->trigger_count == 0)
        return;
    lode_id *triggers = ARENA_NEW(work->storage, lode_id, made->param_count);
    work->mark++;
    for (size_t i = tree->nodes.count; triggers && i-- > 0;) {
        const formula *node = &tree->nodes.items[i];
        if (node->kind == FORMULA_NOT)
            i = node->first;
        if (node->param == LODE_NONE || !is_used_up_by_moves(work->machine, node->param) ||
            work->marks[node->param] == work->mark)
            continue;
        work->marks[node->param] = work->mark;
        triggers[made->trigger_count++] = node->param;
    }
    made->triggers = triggers;
}

static void resolve_questions(assembly *work, site at, formula_tree *tree, expression *made)
{
    for (formula *node = tree->nodes.items; node < tree->nodes.items + tree->nodes.count; node++) {
        work->machine->reads_fade |= node->kind == FORMULA_FADING;
        if (node->kind != FORMULA_HAS && node->kind != FORMULA_IS)
            continue;
        const char *name =
            arena_copy(&work->scratch, made->source + node->name_offset, node->name_size);
        if (!name)
            return;
        bool is_has = node->kind == FORMULA_HAS;
        asked_name asked = assemble_asked_name(work, at, is_has ? LODE_TAGS : LODE_STATES, name);
        node->step.kind = asked.is_dotted ? PUSH_DOTTED : is_has ? PUSH_HAS : PUSH_IS;
        node->step.id = asked.id;
        made->asks = work->machine->asks = true;
    }
}

const expression *assemble_expression(assembly *work, site at, const char *source)
{
    formula_tree tree = ZEROED;
    expression *made = ARENA_NEW(work->storage, expression, 1);
    if (!made)
        return NULL;
    made->source = arena_string(work->storage, source);
    bool is_parsed = made->source && expression_parse(&tree, work->machine, source);
    if (is_parsed)
        resolve_questions(work, at, &tree, made);
    if (is_parsed && expression_compile(&tree, made, work->storage)) {
        list_expression_params(work, &tree, made);
        list_expression_triggers(work, &tree, made);
        work->machine->has_extended |= tree.is_extended;
    } else if (tree.mistake) {
        report_formula_mistake(work, at, &tree, source);
    }
    work->storage->failed |= tree.out_of_memory;
    ARRAY_FREE(&work->storage->allocator, tree.nodes);
    return made;
}

void refuse_triggers(assembly *work, site at, const expression *test, const char *where)
{
    for (size_t i = 0; test && i < test->param_count; i++) {
        if (!is_used_up_by_moves(work->machine, test->params[i]))
            continue;
        const char *name = name_of(work->machine, LODE_PARAMS, test->params[i]);
        text message = problem_begin(work->builder, at);
        text_add_name(&message, name);
        text_add(&message, " is a trigger, and cannot be used %s", where);
        problem_end(work->builder, at, &message, true, "invalid", name);
    }
}

/* Spells the handler's bytes as a name, so that a name table can find it. The ids then follow the
 * order of first use, and do not depend on addresses. */
static lode_id intern_when_function(assembly *work, lode_handler function)
{
    unsigned char bytes[sizeof function.fn + sizeof function.user];
    char key[2 * sizeof bytes + 1] = ZEROED;
    memcpy(bytes, (const void *)&function.fn, sizeof function.fn);
    memcpy(bytes + sizeof function.fn, (const void *)&function.user, sizeof function.user);
    for (size_t i = 0; i < sizeof bytes; i++) {
        key[2 * i] = (char)('a' + bytes[i] / 16);
        key[2 * i + 1] = (char)('a' + bytes[i] % 16);
    }
    lode_id id = names_intern(&work->function_keys, &work->scratch, key);
    if (id == work->machine->function_count)
        work->functions[work->machine->function_count++] = function;
    return id;
}

guard assemble_guard(assembly *work, site at, const char *source, lode_handler function)
{
    guard made = {NULL, LODE_NONE};
    if (source && function.fn)
        problem_invalid(work->builder, at, "give an expression or a function, not both");
    else if (source)
        made.test = assemble_expression(work, at, source);
    else if (function.fn)
        made.function = intern_when_function(work, function);
    return made;
}

uint64_t guard_param_bits(const guard *when)
{
    uint64_t bits = 0;
    for (size_t i = 0; when->test && i < when->test->param_count; i++)
        bits |= bit_of((size_t)when->test->params[i]);
    return bits;
}

/* ---- Amounts ---- */

/* An expression that reads nothing becomes a constant. False after a mistake. */
static bool compile_amount(assembly *work, site at, amount_kind kind, const char *source,
                           amount *made)
{
    formula_tree tree = ZEROED;
    tree.wants_number = true;
    tree.allows_progress = kind == AMOUNT_OFFSET;
    bool is_live = false;
    if (expression_parse(&tree, work->machine, source)) {
        made->arithmetic.operations =
            list_operations(tree.nodes.items, tree.nodes.count, work->storage);
        made->arithmetic.count = (uint32_t)tree.nodes.count;
    } else if (tree.mistake) {
        report_formula_mistake(work, at, &tree, source);
    }
    for (size_t i = 0; i < tree.nodes.count; i++) {
        const formula *node = &tree.nodes.items[i];
        made->param_bits |= node->kind == FORMULA_PARAM ? bit_of((size_t)node->param) : 0;
        is_live |= node->kind == FORMULA_PARAM || node->kind == FORMULA_PROGRESS;
    }
    work->storage->failed |= tree.out_of_memory;
    ARRAY_FREE(&work->storage->allocator, tree.nodes);
    if (!made->arithmetic.operations)
        return false;
    made->source = arena_string(work->storage, source);
    if (!is_live) {
        made->constant = uncut_amount(made, work->machine->param_defaults, 0);
        made->source = NULL;
    }
    return true;
}

static bool fill_amount(assembly *work, site at, const char *field, amount_kind kind,
                        lode_amount given, amount *made)
{
    static const long limits[] = {LODE_MAX_SECONDS, LODE_MAX_SPEED, 1, 1, LODE_MAX_SECONDS};
    made->most = (double)limits[kind];
    made->constant = given.value;
    if (given.expression && given.value != 0) {
        problem_invalid(work->builder, at, "give %s as a number or an expression, not both", field);
        return false;
    }
    site within = at;
    within.field = at.field ? at.field : field;
    if (given.expression && !compile_amount(work, within, kind, given.expression, made))
        return false;
    if (made->constant >= 0 && made->constant <= made->most)
        return true;
    problem_invalid(work->builder, at, "%s must be from 0 to %ld%s, not %s", field, limits[kind],
                    kind == AMOUNT_TIME ? " seconds" : "", number_format(made->constant).digits);
    return false;
}

static const amount *keep_amount(assembly *work, const amount *made)
{
    amount *kept = ARENA_NEW(work->storage, amount, 1);
    if (kept)
        *kept = *made;
    work->machine->has_playback = true;
    return kept;
}

const amount *assemble_amount(assembly *work, site at, const char *field, amount_kind kind,
                              lode_amount given)
{
    amount made = ZEROED;
    bool is_sound = is_given(given) && fill_amount(work, at, field, kind, given, &made);
    return is_sound ? keep_amount(work, &made) : NULL;
}

flicks assemble_time(assembly *work, site at, const char *field, double seconds, const char *source,
                     const amount **live)
{
    lode_amount given = {seconds, source, false};
    amount made = ZEROED;
    if (!fill_amount(work, at, field, AMOUNT_TIME, given, &made))
        return 0;
    if (made.source)
        *live = keep_amount(work, &made);
    return flicks_from(made.constant);
}
