/* Turns a builder's record into a machine, step by step. */
#include "assembly.h"

lode_place assembly_place(assembly *work, const lode_place *place)
{
    return place_keep(place, &work->place_strings, work->storage);
}

site assembly_site(const assembly *work, lode_id state_id, const lode_place *place,
                   const char *field)
{
    const char *name = state_id == LODE_NONE ? NULL : name_of(work->machine, LODE_STATES, state_id);
    return site_of(place, "state", name, field);
}

lode_id assembly_state(assembly *work, site at, const char *name)
{
    lode_id id = lode_machine_find(work->machine, LODE_STATES, name);
    if (id == LODE_NONE)
        problem_unknown(work->builder, at, WANTED_STATE, name);
    return id;
}

flicks assembly_time(assembly *work, site at, const char *field, double seconds)
{
    if (is_valid_seconds(seconds))
        return flicks_from(seconds);
    problem_invalid(work->builder, at, "%s must be from 0 to %ld seconds, not %s", field,
                    (long)LODE_MAX_SECONDS, number_format(seconds).digits);
    return 0;
}

bool assembly_inherit(assembly *work, site at, uint64_t count)
{
    work->inherited += count;
    if (work->inherited <= LODE_MAX_INHERITED)
        return true;
    problem_limit(work->builder, at, LODE_MAX_INHERITED,
                  "tags, rules and matches, summed over the states that they apply to");
    return false;
}

bool assembly_owner(assembly *work, const lode_place *place, const char *field, const char *name,
                    lode_id *owner)
{
    site at = site_of(place, NULL, NULL, field);
    *owner = name ? assembly_state(work, at, name) : LODE_NONE;
    if (!name)
        problem_invalid(work->builder, at, "the state that it belongs to is missing");
    return *owner != LODE_NONE;
}

int compare_lode_ids(const void *a, const void *b)
{
    lode_id left = *(const lode_id *)a, right = *(const lode_id *)b;
    return (left > right) - (left < right);
}

static bool assemble_names(assembly *work)
{
    lode_machine *machine = work->machine;
    for (size_t space = 0; space < COUNT_OF(machine->names); space++) {
        const name_table *names = &work->builder->names[space];
        for (size_t id = 0; id < names->names.count; id++)
            if (names_intern(&machine->names[space], work->storage, names->names.items[id]) < 0)
                return false;
    }
    machine->state_count = (lode_id)machine->names[LODE_STATES].names.count;
    machine->tag_count = (lode_id)machine->names[LODE_TAGS].names.count;
    machine->request_count = (lode_id)machine->names[LODE_REQUESTS].names.count;
    machine->param_count = (lode_id)machine->names[LODE_PARAMS].names.count;
    machine->subset_count = (lode_id)machine->names[LODE_SUBSETS].names.count;
    return true;
}

static bool assemble_header(assembly *work)
{
    lode_builder *builder = work->builder;
    lode_machine *machine = work->machine;
    const lode_machine_def *def = &builder->machine;
    machine->name = arena_string(work->storage, def->name ? def->name : "machine");
    machine->place = assembly_place(work, builder->machine_place);
    machine->update = def->update;
    machine->moved = def->moved;
    machine->ended = def->ended;
    machine->user = def->user;
    machine->exact = def->timing == LODE_TIMING_EXACT;

    /* After a loader's error, what is missing is most likely the part that it could not read. */
    site whole = site_of(builder->machine_place, "machine", def->name, NULL);
    if (machine->state_count == 0 && builder->error_count == 0)
        problem_invalid(builder, whole, "a machine needs at least one state");
    else if (def->start)
        machine->start =
            assembly_state(work, site_of(builder->start_place, NULL, NULL, "start"), def->start);
    else if (builder->error_count == 0)
        problem_invalid(builder, whole, "a machine needs a start: the state that agents begin in");
    return true;
}

static lode_report keep_report(assembly *work, lode_report found)
{
    lode_diagnostic *kept = ARENA_NEW(work->storage, lode_diagnostic, found.count);
    lode_report report = {kept, kept ? found.count : 0};
    for (size_t i = 0; i < report.count; i++) {
        kept[i] = found.items[i];
        kept[i].code = arena_string(work->storage, found.items[i].code);
        kept[i].subject = arena_string(work->storage, found.items[i].subject);
        kept[i].message = arena_string(work->storage, found.items[i].message);
        kept[i].place = assembly_place(work, &found.items[i].place);
    }
    return report;
}

static bool assemble_warnings(assembly *work)
{
    work->machine->warnings = keep_report(work, lode_builder_report(work->builder));
    return true;
}

static void assemble_machine(lode_builder *builder, lode_machine *machine)
{
    static bool (*const steps[])(assembly *) = {
        collect_layers,   gain_layer_params,     assemble_names,       assemble_params,
        assemble_header,  assemble_hierarchy,    assemble_tag_sources, assemble_requests,
        assemble_tags,    assemble_timelines,    assemble_layers,      assemble_states,
        assemble_rules,   assemble_on_tables,    gain_layer_messages,  assemble_dotted_names,
        assemble_renames, assemble_fingerprints, assemble_subsets,     assemble_edges,
        assemble_warnings};
    assembly work = ZEROED;
    work.builder = builder;
    work.machine = machine;
    work.storage = &machine->storage;
    work.scratch = arena_make(&builder->storage.allocator);

    bool goes_on = true;
    for (size_t i = 0; goes_on && i < COUNT_OF(steps); i++) {
        goes_on = steps[i](&work);
        builder->storage.failed |= work.storage->failed || work.scratch.failed;
        goes_on = goes_on && !builder->storage.failed;
    }
    names_free(&work.place_strings, &work.scratch.allocator);
    names_free(&work.function_keys, &work.scratch.allocator);
    names_free(&work.dotted_keys, &work.scratch.allocator);
    ARRAY_FREE(&work.scratch.allocator, work.dotted);
    arena_free(&work.scratch);
}

static lode_status builder_status(const lode_builder *builder)
{
    if (!builder || builder->storage.failed)
        return LODE_NO_MEMORY;
    if (builder->over_limit)
        return LODE_LIMIT;
    return builder->error_count > 0 ? LODE_INVALID : LODE_OK;
}

lode_status lode_builder_finish(lode_builder *builder, lode_machine **machine)
{
    *machine = NULL;
    if (!builder || builder->storage.failed || builder->over_limit)
        return builder_status(builder);
    if (builder->finished) {
        problem_invalid(builder, site_of(builder->machine_place, NULL, NULL, NULL),
                        "the builder has finished already");
        return builder_status(builder);
    }
    builder->finished = true;

    arena storage = arena_make(&builder->storage.allocator);
    lode_machine *made = ARENA_NEW(&storage, lode_machine, 1);
    if (!made) {
        builder->storage.failed = true;
        return LODE_NO_MEMORY;
    }
    made->storage = storage;
    made->references = 1;
    assemble_machine(builder, made);
    if (builder_status(builder) == LODE_OK)
        *machine = made;
    else
        lode_machine_destroy(made);
    return builder_status(builder);
}
