/* The names in `has`, `is` and `unless`, and what those with a dot mean among the layers. */
#include "assembly.h"

enum { MOST_OPEN_NAMES = 100 };

/* ---- Recording the names ---- */

static void add_dotted_name(assembly *work, site at, lode_space space, const char *name)
{
    text begins = problem_begin(work->builder, at);
    dotted_name added = {arena_string(work->storage, name), space,
                         text_keep(&begins, work->storage), assembly_place(work, at.place)};
    text_free(&begins);
    work->scratch.failed |= !ARRAY_PUSH(&work->scratch.allocator, work->dotted, added);
    work->machine->asks = true;
}

/* A tag and a state may be spelt alike, so the key begins with the space. */
static lode_id intern_dotted_name(assembly *work, site at, lode_space space, const char *name)
{
    text key = text_make(&work->scratch.allocator);
    text_add(&key, "%d%s", (int)space, name);
    work->scratch.failed |= key.failed;
    lode_id id = names_intern(&work->dotted_keys, &work->scratch, text_string(&key));
    text_free(&key);
    if (id != LODE_NONE && (size_t)id == work->dotted.count)
        add_dotted_name(work, at, space, name);
    return id;
}

asked_name assemble_asked_name(assembly *work, site at, lode_space space, const char *name)
{
    dotted_parts parts;
    asked_name asked = {lode_machine_find(work->machine, space, name), false};
    if (asked.id != LODE_NONE)
        return asked;
    asked.is_dotted = split_dotted(name, &parts);
    if (asked.is_dotted)
        asked.id = intern_dotted_name(work, at, space, name);
    else
        problem_unknown(work->builder, at, space == LODE_TAGS ? WANTED_TAG : WANTED_STATE, name);
    return asked;
}

/* The machine's own tags fill the block from the front, and the dotted ones follow them. */
unless_list assemble_unless(assembly *work, site at, lode_names names)
{
    unless_list list = ZEROED;
    size_t count = 0, own_count = 0;
    for (; names && names[count]; count++)
        own_count += lode_machine_find(work->machine, LODE_TAGS, names[count]) != LODE_NONE;
    lode_id *ids = count > 0 ? ARENA_NEW(work->storage, lode_id, count) : NULL;
    if (!ids)
        return list;
    for (size_t i = 0; i < count; i++) {
        asked_name asked = assemble_asked_name(work, at, LODE_TAGS, names[i]);
        if (asked.id != LODE_NONE)
            ids[asked.is_dotted ? own_count + list.dotted_count++ : list.tag_count++] = asked.id;
    }
    list.tags = ids;
    list.dotted = ids + own_count;
    return list;
}

/* ---- Resolving them ---- */

/* One dotted name, in the machine that runs as `layer`. */
typedef struct dotted_use {
    const dotted_name *name;
    lode_id layer;
    dotted_parts parts;
} dotted_use;

static text begin_dotted_message(const assembly *work, const dotted_use *use)
{
    text message = text_make(&work->scratch.allocator);
    if (use->layer != LODE_NONE)
        text_add_site(&message, site_of(NULL, "layer", work->layers[use->layer].name, NULL));
    text_add(&message, "%s", use->name->site);
    return message;
}

static lode_diagnostic dotted_error(const assembly *work, const dotted_use *use, const char *code,
                                    const char *message)
{
    lode_diagnostic found = {true, code, use->name->name, message, use->name->place, NULL};
    if (use->layer != LODE_NONE)
        found.machine = work->layers[use->layer].machine;
    return found;
}

/* `meant` is the first machine that the part before the dot leads to. */
static void refuse_dotted_name(assembly *work, const dotted_use *use, const lode_machine *meant)
{
    lode_space space = use->name->space;
    text message = begin_dotted_message(work, use);
    text_add(&message, "unknown %s ", space == LODE_TAGS ? "tag" : "state");
    text_add_name(&message, use->name->name);
    const char *nearest = work->builder->error_count < MOST_OPEN_NAMES
                              ? lode_machine_suggest(meant, space, use->parts.rest)
                              : NULL;
    text whole = text_make(&work->scratch.allocator);
    if (nearest)
        text_add(&whole, "%s.%s", use->parts.layer, nearest);
    text_add_suggestion(&message, nearest ? text_string(&whole) : NULL);
    lode_diagnostic found = dotted_error(
        work, use, space == LODE_TAGS ? "unknown-tag" : "unknown-state", text_string(&message));
    lode_builder_diagnose(work->builder, &found);
    work->scratch.failed |= message.failed || whole.failed;
    text_free(&message);
    text_free(&whole);
}

static void add_open_name(assembly *work, const dotted_use *use, lode_diagnostic *open_names)
{
    lode_machine *machine = work->machine;
    if (machine->open_names.count == MOST_OPEN_NAMES)
        return;
    text message = begin_dotted_message(work, use);
    text_add_name(&message, use->name->name);
    if (use->parts.means_parent) {
        text_add(&message, " needs a machine that runs this one as a layer");
    } else {
        const char *nearest = names_nearest(&machine->layer_names, machine->layer_names.names.count,
                                            use->parts.layer);
        if (!nearest)
            nearest = lode_machine_suggest(layer_machine(machine, use->layer), use->name->space,
                                           use->name->name);
        text_add(&message, " needs a layer called ");
        text_add_name(&message, use->parts.layer);
        text_add_suggestion(&message, nearest);
    }
    open_names[machine->open_names.count++] =
        dotted_error(work, use, "unknown-layer", text_keep(&message, work->storage));
    text_free(&message);
}

/* Writes the targets if there is room for them, and returns how many there are. */
static uint32_t find_targets(const lode_machine *outer, const dotted_use *use, lode_id first,
                             lode_target *targets)
{
    uint32_t count = 0;
    lode_target found = {first, LODE_NONE};
    do {
        found.id =
            lode_machine_find(layer_machine(outer, found.layer), use->name->space, use->parts.rest);
        if (found.id != LODE_NONE && targets)
            targets[count] = found;
        count += found.id != LODE_NONE;
        found.layer =
            use->parts.means_parent ? LODE_NONE : outer->layers[found.layer].next_namesake;
    } while (found.layer != LODE_NONE);
    return count;
}

static uint64_t count_namesakes(const lode_machine *outer, lode_id first)
{
    uint64_t count = 0;
    for (lode_id at = first; at != LODE_NONE; at = outer->layers[at].next_namesake)
        count++;
    return count;
}

static bool resolve_dotted_name(assembly *work, const dotted_use *use, dotted_targets *meaning,
                                lode_diagnostic *open_names)
{
    const lode_machine *outer = work->machine;
    lode_id namesake = lode_machine_find_layer(outer, use->parts.layer, LODE_NONE);
    if (!assembly_repeat_for_layer(work, work->builder->machine_place,
                                   1 + count_namesakes(outer, namesake)))
        return false;
    if ((use->parts.means_parent ? use->layer : namesake) == LODE_NONE) {
        add_open_name(work, use, open_names);
        return true;
    }
    lode_id first = use->parts.means_parent ? outer->layers[use->layer].parent : namesake;
    meaning->count = find_targets(outer, use, first, NULL);
    if (meaning->count == 0) {
        refuse_dotted_name(work, use, layer_machine(outer, first));
        return true;
    }
    lode_target *targets = ARENA_NEW(work->storage, lode_target, meaning->count);
    find_targets(outer, use, first, targets);
    meaning->items = targets;
    return targets != NULL;
}

static const dotted_targets *resolve_dotted_names(assembly *work, lode_id layer,
                                                  lode_diagnostic *open_names)
{
    const lode_machine *user = layer_machine(work->machine, layer);
    dotted_targets *meanings = ARENA_NEW(work->storage, dotted_targets, (size_t)user->dotted_count);
    for (lode_id id = 0; meanings && id < user->dotted_count; id++) {
        dotted_use use;
        use.name = &user->dotted[id];
        use.layer = layer;
        if (!split_dotted(use.name->name, &use.parts) ||
            !resolve_dotted_name(work, &use, &meanings[id], open_names))
            return NULL;
    }
    return meanings;
}

static void keep_open_names(assembly *work, const lode_diagnostic *open_names)
{
    lode_machine *machine = work->machine;
    size_t count = machine->open_names.count;
    lode_diagnostic *kept = count > 0 ? ARENA_NEW(work->storage, lode_diagnostic, count) : NULL;
    if (!kept)
        return;
    memcpy(kept, open_names, count * sizeof *kept);
    machine->open_names.items = kept;
    text message = text_make(&work->scratch.allocator);
    text_add(&message, "machine ");
    text_add_name(&message, machine->name);
    text_add(&message, " cannot run alone: %s", kept->message);
    machine->spawn_error = text_keep(&message, work->storage);
    text_free(&message);
}

bool assemble_dotted_names(assembly *work)
{
    lode_machine *machine = work->machine;
    if (work->dotted.count == 0 && machine->layer_count == 0)
        return true;
    dotted_name *names = ARENA_NEW(work->storage, dotted_name, work->dotted.count);
    lode_diagnostic *open_names = ARENA_NEW(&work->scratch, lode_diagnostic, MOST_OPEN_NAMES);
    if (!names || !open_names)
        return false;
    for (size_t i = 0; i < work->dotted.count; i++)
        names[i] = work->dotted.items[i];
    machine->dotted = names;
    machine->dotted_count = (lode_id)work->dotted.count;
    machine->dotted_meaning = resolve_dotted_names(work, LODE_NONE, open_names);
    if (!machine->dotted_meaning)
        return false;
    for (lode_id id = 0; id < machine->layer_count; id++) {
        work->layers[id].dotted = resolve_dotted_names(work, id, open_names);
        if (!work->layers[id].dotted)
            return false;
    }
    keep_open_names(work, open_names);
    return true;
}
