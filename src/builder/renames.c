/* What things were called in earlier versions of the machine. */
#include "assembly.h"

enum { RENAMED_KINDS = LODE_RENAMED_LAYER + 1 };

static const char *const renamed_nouns[] = {"machine", "state",  "parameter",
                                            "request", "subset", "layer"};
STATIC_ASSERT(COUNT_OF(renamed_nouns) == RENAMED_KINDS, "each kind of rename has a noun");

/* An outer machine holds its layers' parameters and layers, so it needs their old names too. */
static const lode_renamed_kind gained_renames[] = {LODE_RENAMED_PARAM, LODE_RENAMED_LAYER};

static const name_table *present_names(const lode_machine *machine, lode_renamed_kind kind)
{
    if (kind == LODE_RENAMED_LAYER)
        return &machine->layer_names;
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

static void add_rename(assembly *work, const lode_renamed_def *def)
{
    rename_table *table = &work->machine->renamed[def->kind];
    lode_id id = names_intern(&table->old_names, work->storage, def->old_name);
    if (id != LODE_NONE)
        table->new_names[id] = present_name(work->machine, def->kind, def->new_name);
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
    const char *present = present_name(work->machine, def->kind, def->new_name);
    const char *earlier = lode_machine_renamed(work->machine, def->kind, def->old_name);
    if (!def->old_name || (!def->new_name && !present))
        problem_invalid(work->builder, site_of(draft->place, NULL, NULL, "renamed"),
                        "it needs an old name and a new one");
    else if (present_name(work->machine, def->kind, def->old_name))
        problem_invalid(work->builder, at, "the old name is still in use");
    else if (!present)
        refuse_new_name(work, at, def);
    else if (earlier && earlier != present)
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
