/* Turns a builder's drafts into a machine, step by step, beginning with its parameters. */
#include "assembly.h"

#include <math.h>

/* ---- Parameters and triggers, with those of the layers ---- */

static const char *param_type_in_words(const lode_param_def *def)
{
    if (def->is_cooldown)
        return "a cooldown";
    return def->is_trigger ? "a trigger" : def->is_boolean ? "a boolean" : "a number";
}

static bool have_same_default(const lode_param_def *a, const lode_param_def *b)
{
    const char *first = a->seconds_expression, *second = b->seconds_expression;
    return a->value == b->value && a->seconds == b->seconds &&
           (first && second ? strcmp(first, second) == 0 : first == second);
}

static void refuse_layer_param(assembly *work, const draft_layer *from, const draft_param *known,
                               const lode_param_def *wanted)
{
    const char *known_type = param_type_in_words(&known->def), *type = param_type_in_words(wanted);
    bool is_same_type = strcmp(known_type, type) == 0;
    site at = site_of(from->place, "layer", from->def.name, NULL);
    if (known->def.is_private || wanted->is_private) {
        problem_naming(work->builder, at,
                       "a machine whose steps have times can run only once in an agent, since ",
                       wanted->name, " counts its rounds");
        return;
    }
    if (is_same_type && (!known->layer || have_same_default(&known->def, wanted)))
        return;
    text message = problem_begin(work->builder, at);
    text_add(&message, "the parameter ");
    text_add_name(&message, wanted->name);
    if (is_same_type)
        text_add(&message, " has another %s in ", wanted->is_trigger ? "length" : "default");
    else
        text_add(&message, " is %s here, but %s in ", type, known_type);
    text_add(&message, "%s", known->layer ? "layer " : "the outer machine");
    if (known->layer)
        text_add_name(&message, known->layer);
    if (is_same_type)
        text_add(&message, " (declare it in the outer machine to choose one)");
    problem_end(work->builder, at, &message, true, "invalid", wanted->name);
}

bool gain_layer_params(assembly *work)
{
    for (size_t i = 0; i < work->direct_layer_count; i++) {
        const draft_layer *from = work->direct_layers[i].draft;
        lode_param_def wanted;
        if (!assembly_repeat_for_layer(work, from->place, (uint64_t)from->def.machine->param_count))
            return false;
        work->builder->here = from->place;
        for (lode_id id = 0; lode_machine_param(from->def.machine, id, &wanted); id++) {
            draft_param *known = draft_of_param(work->builder, wanted.name);
            draft_param gained = {wanted, from->place, from->def.name};
            if (!known)
                return false;
            if (known->place)
                refuse_layer_param(work, from, known, &wanted);
            else
                *known = gained;
        }
    }
    return true;
}

static flicks trigger_length(assembly *work, lode_id id, const amount **live)
{
    const draft_param *draft = &work->builder->params.items[id];
    if (draft->def.seconds == LODE_FOREVER || (isinf(draft->def.seconds) && draft->def.seconds > 0))
        return LODE_NEVER;
    site at = site_of(draft->place, "parameter", name_of(work->machine, LODE_PARAMS, id), NULL);
    return assemble_time(work, at, "a trigger's length", draft->def.seconds,
                         draft->def.seconds_expression, live);
}

static bool assemble_triggers(assembly *work)
{
    lode_machine *machine = work->machine;
    const draft_param *drafts = work->builder->params.items;
    lode_id *slots = ARENA_NEW(work->storage, lode_id, (size_t)machine->param_count);
    for (lode_id id = 0; slots && id < machine->param_count; id++)
        slots[id] = drafts[id].def.is_trigger ? machine->trigger_count++ : LODE_NONE;
    trigger_param *triggers =
        ARENA_NEW(work->storage, trigger_param, (size_t)machine->trigger_count);
    if (!slots || !triggers)
        return false;
    for (lode_id id = 0; id < machine->param_count; id++) {
        if (slots[id] == LODE_NONE)
            continue;
        triggers[slots[id]].param = id;
        triggers[slots[id]].is_cooldown = drafts[id].def.is_cooldown;
        triggers[slots[id]].length = trigger_length(work, id, &triggers[slots[id]].live_length);
    }
    machine->trigger_slots = slots;
    machine->triggers = triggers;
    machine->timed |= machine->trigger_count > 0;
    return true;
}

bool assemble_params(assembly *work)
{
    size_t count = work->builder->params.count;
    double *defaults = ARENA_NEW(work->storage, double, count);
    bool *is_boolean = ARENA_NEW(work->storage, bool, 2 * count);
    work->marks = ARENA_NEW(&work->scratch, uint32_t, count + work->builder->states.count);
    if (!defaults || !is_boolean || !work->marks)
        return false;
    for (size_t id = 0; id < count; id++) {
        defaults[id] = work->builder->params.items[id].def.value;
        is_boolean[id] = work->builder->params.items[id].def.is_boolean;
        is_boolean[count + id] = work->builder->params.items[id].def.is_private;
    }
    work->machine->param_defaults = defaults;
    work->machine->param_is_boolean = is_boolean;
    work->machine->param_is_private = is_boolean + count;
    return assemble_triggers(work);
}

/* ---- The steps ---- */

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
    machine->speed = assemble_amount(work, site_of(builder->machine_place, NULL, NULL, NULL),
                                     "speed", AMOUNT_SPEED, def->speed);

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

static bool assemble_summary(assembly *work)
{
    work->machine->has_playback |= work->machine->reads_fade;
    work->machine->timed |= work->machine->has_playback;
    work->machine->warnings = keep_report(work, lode_builder_report(work->builder));
    return true;
}

static void assemble_machine(lode_builder *builder, lode_machine *machine)
{
    static bool (*const steps[])(assembly *) = {
        collect_layers,        gain_layer_params,  assemble_names,        assemble_params,
        assemble_header,       assemble_hierarchy, assemble_tag_sources,  assemble_requests,
        assemble_tags,         assemble_timelines, assemble_layers,       assemble_states,
        assemble_rules,        assemble_on_tables, assemble_deferred,     gain_layer_messages,
        assemble_dotted_names, assemble_renames,   assemble_fingerprints, assemble_subsets,
        assemble_edges,        assemble_summary};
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
