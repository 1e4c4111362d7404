/* How a save finds its way in a patched machine: by old names, and by fingerprints. */
#include "assembly.h"

/* ---- Old names ---- */

enum { RENAMED_KINDS = LODE_RENAMED_MESSAGE + 1 };

static const char *const renamed_nouns[] = {"machine", "state", "parameter", "request",
                                            "subset",  "layer", "message"};
STATIC_ASSERT(COUNT_OF(renamed_nouns) == RENAMED_KINDS, "each kind of rename has a noun");

/* An outer machine holds its layers' parameters, layers and messages, and so their old names. */
static const lode_renamed_kind gained_renames[] = {LODE_RENAMED_PARAM, LODE_RENAMED_LAYER,
                                                   LODE_RENAMED_MESSAGE};

static const name_table *present_names(const lode_machine *machine, lode_renamed_kind kind)
{
    if (kind == LODE_RENAMED_LAYER)
        return &machine->layer_names;
    if (kind == LODE_RENAMED_MESSAGE)
        return &machine->messages;
    if (kind == LODE_RENAMED_STATE)
        return &machine->names[LODE_STATES];
    if (kind == LODE_RENAMED_PARAM)
        return &machine->names[LODE_PARAMS];
    return &machine->names[kind == LODE_RENAMED_REQUEST ? LODE_REQUESTS : LODE_SUBSETS];
}

/* The machine's own copy of the name, or NULL if nothing of that kind has it. */
static const char *present_name(const lode_machine *machine, lode_renamed_kind kind,
                                const char *name)
{
    if (kind == LODE_RENAMED_MACHINE)
        return !name || strcmp(name, machine->name) == 0 ? machine->name : NULL;
    const name_table *names = present_names(machine, kind);
    lode_id id = names_find(names, name);
    return id == LODE_NONE ? NULL : names->names.items[id];
}

/* A `run` can wait for a message that no `on` entry names. */
static const char *new_name_of(assembly *work, const lode_renamed_def *def)
{
    const lode_machine *machine = work->machine;
    const char *present = present_name(machine, def->kind, def->new_name);
    if (present || def->kind != LODE_RENAMED_MESSAGE)
        return present;
    for (lode_id index = LODE_NONE; index < machine->layer_count; index++)
        for (lode_id id = 0; id < layer_machine(machine, index)->state_count; id++)
            if (layer_machine(machine, index)->states[id].run.fn)
                return arena_string(work->storage, def->new_name);
    return NULL;
}

static void add_rename(assembly *work, const lode_renamed_def *def)
{
    rename_table *table = &work->machine->renamed[def->kind];
    lode_id id = names_intern(&table->old_names, work->storage, def->old_name);
    if (id != LODE_NONE)
        table->new_names[id] = new_name_of(work, def);
}

static void refuse_new_name(assembly *work, site at, const lode_renamed_def *def)
{
    text message = problem_begin(work->builder, at);
    text_add(&message, "there is no %s ", renamed_nouns[def->kind]);
    text_add_name(&message, def->new_name);
    if (def->kind != LODE_RENAMED_MACHINE)
        problem_suggest_among(work->builder, &message, present_names(work->machine, def->kind),
                              def->new_name);
    problem_end(work->builder, at, &message, true, "invalid", def->new_name);
}

static void add_own_rename(assembly *work, const draft_rename *draft)
{
    const lode_renamed_def *def = &draft->def;
    text noun = text_make(&work->scratch.allocator);
    text_add(&noun, "renamed %s", renamed_nouns[def->kind]);
    site at = site_of(draft->place, text_string(&noun), def->old_name, NULL);
    const char *present = new_name_of(work, def);
    const char *earlier = lode_machine_renamed(work->machine, def->kind, def->old_name);
    if (!def->old_name || (!def->new_name && !present))
        problem_invalid(work->builder, site_of(draft->place, NULL, NULL, "renamed"),
                        "it needs an old name and a new one");
    else if (present_name(work->machine, def->kind, def->old_name))
        problem_invalid(work->builder, at, "the old name is still in use");
    else if (!present)
        refuse_new_name(work, at, def);
    else if (earlier && strcmp(earlier, present) != 0)
        problem_naming(work->builder, at, "it is already renamed to ", earlier, "");
    else
        add_rename(work, def);
    work->scratch.failed |= noun.failed;
    text_free(&noun);
}

static void gain_renames(assembly *work, const lode_machine *inner, lode_renamed_kind kind)
{
    lode_renamed_def def;
    for (size_t i = 0; lode_machine_rename(inner, kind, i, &def); i++)
        if (!present_name(work->machine, kind, def.old_name) &&
            !lode_machine_renamed(work->machine, kind, def.old_name))
            add_rename(work, &def);
}

static bool make_rename_tables(assembly *work)
{
    size_t sizes[RENAMED_KINDS] = ZEROED, total = work->builder->renames.count;
    for (size_t i = 0; i < work->builder->renames.count; i++)
        sizes[work->builder->renames.items[i].def.kind]++;
    for (size_t i = 0; i < work->direct_layer_count; i++) {
        const draft_layer *draft = work->direct_layers[i].draft;
        const rename_table *inner = draft->def.machine->renamed;
        for (size_t k = 0; inner && k < COUNT_OF(gained_renames); k++) {
            size_t count = inner[gained_renames[k]].old_names.names.count;
            sizes[gained_renames[k]] += count;
            total += count;
            if (!assembly_repeat_for_layer(work, draft->place, count))
                return false;
        }
    }
    rename_table *tables = total > 0 ? ARENA_NEW(work->storage, rename_table, RENAMED_KINDS) : NULL;
    for (size_t kind = 0; tables && kind < RENAMED_KINDS; kind++)
        tables[kind].new_names = ARENA_NEW(work->storage, const char *, sizes[kind]);
    work->machine->renamed = tables;
    return !work->storage->failed;
}

bool assemble_renames(assembly *work)
{
    if (!make_rename_tables(work))
        return false;
    for (size_t i = 0; i < work->builder->renames.count; i++)
        add_own_rename(work, &work->builder->renames.items[i]);
    for (size_t i = 0; i < work->direct_layer_count; i++)
        for (size_t k = 0; k < COUNT_OF(gained_renames); k++)
            gain_renames(work, work->direct_layers[i].draft->def.machine, gained_renames[k]);
    return true;
}

/* ---- Fingerprints ---- */

/* Fingerprints of `steady` rules, by which a saved count finds its rule in a patched machine.
 *
 * Saves hold these numbers, so the text that is hashed here must never change. */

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
    else if (node->kind == FORMULA_FADING)
        text_add(&maker->words, "fading");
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
