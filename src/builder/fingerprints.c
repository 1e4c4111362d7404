/* Fingerprints of `steady` rules, by which a saved count finds its rule in a patched machine.
 *
 * Saves hold these numbers, so the text that is hashed here must never change. */
#include "assembly.h"
#include "expression.h"

typedef struct fingerprinter {
    assembly *work;
    text words;
    /* By id, the first old name of each state and parameter, or NULL. */
    const char **old_states, **old_params;
    bool uses_old_names;
} fingerprinter;

static const char **list_old_names(assembly *work, lode_renamed_kind kind, lode_space space)
{
    const lode_machine *machine = work->machine;
    const char **names =
        ARENA_NEW(&work->scratch, const char *, (size_t)lode_machine_count(machine, space));
    lode_renamed_def def;
    for (size_t i = 0; names && lode_machine_rename(machine, kind, i, &def); i++) {
        const char **name = &names[lode_machine_find(machine, space, def.new_name)];
        *name = *name ? *name : def.old_name;
    }
    return names;
}

static void spell_name(fingerprinter *maker, const char *mark, const char *name, const char *old)
{
    text_add(&maker->words, "%s", mark);
    text_add_name(&maker->words, maker->uses_old_names && old ? old : name);
}

static void spell_question(fingerprinter *maker, const formula *node, const char *source)
{
    const char *name =
        arena_copy(&maker->work->scratch, source + node->name_offset, node->name_size);
    bool is_has = node->kind == FORMULA_HAS;
    lode_id id = is_has ? LODE_NONE : lode_machine_find(maker->work->machine, LODE_STATES, name);
    if (name)
        spell_name(maker, is_has ? "has" : "is", name,
                   id == LODE_NONE ? NULL : maker->old_states[id]);
}

static void spell_node(fingerprinter *maker, const formula *node, const char *source)
{
    static const char *const signs[] = {"negate", "+", "-", "*", "/"};
    STATIC_ASSERT(COUNT_OF(signs) == DIVIDE_TOP - NEGATE_TOP + 1, "each operation has a sign");
    uint64_t bits;
    memcpy(&bits, &node->value, sizeof bits);
    if (node->kind == FORMULA_CONSTANT)
        text_add(&maker->words, "%08lx%08lx", (unsigned long)(bits >> 32),
                 (unsigned long)(bits & UINT32_MAX));
    else if (node->kind == FORMULA_PARAM)
        spell_name(maker, "", name_of(maker->work->machine, LODE_PARAMS, node->param),
                   maker->old_params[node->param]);
    else if (node->kind == FORMULA_HAS || node->kind == FORMULA_IS)
        spell_question(maker, node, source);
    else if (node->kind == FORMULA_ARITHMETIC)
        text_add(&maker->words, "%s", signs[node->step.kind - NEGATE_TOP]);
    else if (node->kind == FORMULA_COMPARE)
        text_add(&maker->words, "compare%u", (unsigned)node->accepts);
    else
        text_add(&maker->words, "%s",
                 node->kind == FORMULA_NOT   ? "not"
                 : node->kind == FORMULA_AND ? "and"
                                             : "or");
    text_add(&maker->words, " ");
}

/* Spells the tree and not the source, so that spacing, comments and parentheses do not count. */
static void spell_expression(fingerprinter *maker, const char *source)
{
    formula_tree tree = ZEROED;
    assembly *work = maker->work;
    if (expression_parse(&tree, work->machine, source))
        for (size_t i = 0; i < tree.nodes.count; i++)
            spell_node(maker, &tree.nodes.items[i], source);
    work->scratch.failed |= tree.out_of_memory;
    ARRAY_FREE(&work->storage->allocator, tree.nodes);
}

static uint64_t hash_string(const char *string)
{
    return hash_bytes((const unsigned char *)string, strlen(string));
}

static uint64_t fingerprint_of(fingerprinter *maker, const rule *steady, bool uses_old_names)
{
    const lode_machine *machine = maker->work->machine;
    maker->uses_old_names = uses_old_names;
    maker->words.bytes.count = 0;
    if (steady->when.test)
        spell_expression(maker, steady->when.test->source);
    /* Nothing but its numbers tells one rule with a function from another. */
    if (steady->when.function != LODE_NONE)
        text_add(&maker->words, "function %lld %lld %ld", (long long)steady->steady,
                 (long long)steady->after, (long)steady->priority);
    /* The names in `unless` are summed, so that their order does not count. */
    uint64_t hash = hash_string(text_string(&maker->words));
    for (size_t i = 0; i < steady->unless_count; i++)
        hash += hash_string(name_of(machine, LODE_TAGS, steady->unless[i]));
    for (size_t i = 0; i < steady->unless_dotted_count; i++)
        hash += hash_string(machine->dotted[steady->unless_dotted[i]].name);
    return hash != 0 ? hash : 1;
}

/* A state's rules lie together, so one count for each target is enough. */
static bool number_steady_rules(assembly *work)
{
    lode_machine *machine = work->machine;
    uint32_t *counts = ARENA_NEW(&work->scratch, uint32_t, (size_t)machine->state_count);
    const rule **by_slot = ARENA_NEW(work->storage, const rule *, (size_t)machine->steady_count);
    if (!counts || !by_slot)
        return false;
    for (rule *r = work->rules; r < work->rules + machine->rule_count; r++) {
        work->mark += r->number == 1;
        if (r->steady_slot == LODE_NONE)
            continue;
        if (work->marks[r->to] != work->mark)
            counts[r->to] = 0;
        work->marks[r->to] = work->mark;
        r->steady_nth = ++counts[r->to];
        by_slot[r->steady_slot] = r;
    }
    machine->steady_rules = by_slot;
    return true;
}

bool assemble_fingerprints(assembly *work)
{
    const lode_machine *machine = work->machine;
    if (machine->steady_count == 0 || work->builder->error_count > 0)
        return true;
    fingerprinter maker = {work, text_make(&work->scratch.allocator),
                           list_old_names(work, LODE_RENAMED_STATE, LODE_STATES),
                           list_old_names(work, LODE_RENAMED_PARAM, LODE_PARAMS), false};
    if (!maker.old_states || !maker.old_params)
        return false;
    for (rule *r = work->rules; r < work->rules + machine->rule_count; r++) {
        if (r->steady_slot == LODE_NONE)
            continue;
        r->fingerprint = fingerprint_of(&maker, r, false);
        r->former_fingerprint = machine->renamed ? fingerprint_of(&maker, r, true) : r->fingerprint;
    }
    work->scratch.failed |= maker.words.failed;
    text_free(&maker.words);
    return number_steady_rules(work);
}
