/* The `when` of a state or a rule: a compiled expression, or one of the machine's functions. */
#include "assembly.h"
#include "expression.h"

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
        if (node->param == LODE_NONE || work->machine->trigger_slots[node->param] == LODE_NONE ||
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
        if (work->machine->trigger_slots[test->params[i]] == LODE_NONE)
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
