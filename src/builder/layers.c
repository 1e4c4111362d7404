/* The flat table of all the layers below a machine, and the dotted names that reach them. */
#include "assembly.h"

/* A bit for each name among the machine's `layer_names`. */
typedef struct layer_name_set {
    uint64_t bits[LODE_MAX_LAYERS / 64];
} layer_name_set;

static site layer_site(const draft_layer *draft)
{
    return site_of(draft->place, "layer", draft->def.name, NULL);
}

/* ---- The layers that the definition lists ---- */

static bool is_sound_layer(assembly *work, const draft_layer *draft)
{
    const char *name = draft->def.name, *mistake = NULL;
    if (!draft->def.machine)
        mistake = "a layer needs a machine";
    else if (!name || !*name)
        mistake = "a layer needs a name";
    else if (strchr(name, '.'))
        mistake = "a layer's name cannot hold a dot: give it another name";
    else if (strcmp(name, "parent") == 0)
        mistake = "a layer cannot be called \"parent\": give it another name";
    if (mistake)
        problem_invalid(work->builder, layer_site(draft), "%s", mistake);
    return !mistake;
}

/* How many levels of layers the machine has. */
static int layer_levels(const lode_machine *machine)
{
    int most = 0;
    for (lode_id id = 0; id < machine->layer_count; id++) {
        int levels = 0;
        for (lode_id at = id; at != LODE_NONE; at = machine->layers[at].parent)
            levels++;
        most = levels > most ? levels : most;
    }
    return most;
}

static bool has_private_param(const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->param_count; id++)
        if (machine->param_is_private[id])
            return true;
    return false;
}

/* The parents have not been checked yet, so the walk has a limit. */
static bool is_listed_within_resume(const lode_builder *builder, const draft_layer *draft)
{
    const char *name = draft->def.state;
    for (int depth = 0; depth < LODE_MAX_NESTING; depth++) {
        lode_id id = names_find(&builder->names[LODE_STATES], name);
        if (id == LODE_NONE || builder->states.items[id].resume)
            return id != LODE_NONE;
        name = builder->states.items[id].parent.name;
    }
    return false;
}

/* Returns the layer's entry, or LODE_NONE if it is over a limit. */
static lode_id add_direct_layer(assembly *work, const draft_layer *draft)
{
    const lode_machine *inner = draft->def.machine;
    bool stands_alone = has_private_param(inner) && is_listed_within_resume(work->builder, draft);
    for (size_t i = 0; !stands_alone && i < work->direct_layer_count; i++) {
        const lode_layer_def *known = &work->direct_layers[i].draft->def;
        if (known->machine == inner && strcmp(known->name, draft->def.name) == 0 &&
            !work->direct_layers[i].stands_alone)
            return work->direct_layers[i].entry;
    }
    direct_layer added = {draft, work->machine->layer_count, stands_alone};
    if (added.entry + 1 + inner->layer_count > LODE_MAX_LAYERS)
        problem_limit(work->builder, layer_site(draft), LODE_MAX_LAYERS,
                      "layers, counted through all levels");
    else if (layer_levels(inner) >= LODE_MAX_LAYER_DEPTH)
        problem_limit(work->builder, layer_site(draft), LODE_MAX_LAYER_DEPTH, "levels of layers");
    if (work->builder->over_limit)
        return LODE_NONE;
    if (inner->exact && work->builder->machine.timing != LODE_TIMING_EXACT)
        problem_invalid(work->builder, layer_site(draft),
                        "it has exact timing, so the machine that runs it needs exact timing too");
    work->direct_layers[work->direct_layer_count++] = added;
    work->machine->layer_count += 1 + inner->layer_count;
    work->machine->timed |= inner->timed;
    work->machine->has_weights |= inner->has_weights;
    work->machine->has_playback |= inner->has_playback;
    return added.entry;
}

bool collect_layers(assembly *work)
{
    size_t count = work->builder->layers.count;
    work->direct_layers = ARENA_NEW(&work->scratch, direct_layer, count);
    work->listed_entries = ARENA_NEW(&work->scratch, lode_id, count);
    if (!work->direct_layers || !work->listed_entries)
        return false;
    for (size_t i = 0; i < count && !work->builder->over_limit; i++) {
        const draft_layer *draft = &work->builder->layers.items[i];
        work->listed_entries[i] =
            is_sound_layer(work, draft) ? add_direct_layer(work, draft) : LODE_NONE;
    }
    return !work->builder->over_limit;
}

bool gain_layer_messages(assembly *work)
{
    for (size_t i = 0; i < work->direct_layer_count; i++) {
        const draft_layer *draft = work->direct_layers[i].draft;
        const name_table *messages = &draft->def.machine->messages;
        if (!assembly_repeat_for_layer(work, draft->place, messages->names.count))
            return false;
        for (size_t id = 0; id < messages->names.count; id++)
            names_intern(&work->machine->messages, work->storage, messages->names.items[id]);
    }
    return true;
}

/* ---- The table ---- */

static void copy_layer_entries(assembly *work, const direct_layer *direct)
{
    const lode_machine *inner = direct->draft->def.machine;
    layer_entry *made = &work->layers[direct->entry];
    made->name = direct->draft->def.name;
    made->machine = inner;
    made->parent = LODE_NONE;
    made->place = assembly_place(work, direct->draft->place);
    for (lode_id id = 0; id < inner->layer_count; id++) {
        layer_entry *below = &work->layers[layer_below(direct->entry, id)];
        *below = inner->layers[id];
        below->parent = layer_below(direct->entry, below->parent);
    }
}

/* Goes backwards, so that each name ends at its first entry. */
static bool link_namesakes(assembly *work)
{
    lode_machine *machine = work->machine;
    lode_id *firsts = ARENA_NEW(work->storage, lode_id, (size_t)machine->layer_count);
    for (lode_id id = 0; firsts && id < machine->layer_count; id++) {
        firsts[id] = LODE_NONE;
        if (names_intern(&machine->layer_names, work->storage, work->layers[id].name) == LODE_NONE)
            return false;
    }
    for (lode_id id = machine->layer_count; firsts && id-- > 0;) {
        lode_id name = names_find(&machine->layer_names, work->layers[id].name);
        work->layers[id].name = machine->layer_names.names.items[name];
        work->layers[id].next_namesake = firsts[name];
        firsts[name] = id;
    }
    machine->first_namesakes = firsts;
    return firsts != NULL;
}

static bool map_layer_params(assembly *work, layer_entry *entry)
{
    const lode_machine *outer = work->machine, *inner = entry->machine;
    lode_id *outer_params = ARENA_NEW(work->storage, lode_id, (size_t)inner->param_count);
    lode_id *own_params = ARENA_NEW(work->storage, lode_id, (size_t)outer->param_count);
    if (!outer_params || !own_params)
        return false;
    for (lode_id id = 0; id < outer->param_count; id++)
        own_params[id] = LODE_NONE;
    for (lode_id id = 0; id < inner->param_count; id++) {
        outer_params[id] = lode_machine_find(outer, LODE_PARAMS, name_of(inner, LODE_PARAMS, id));
        ASSERT(outer_params[id] != LODE_NONE);
        own_params[outer_params[id]] = id;
    }
    entry->outer_params = outer_params;
    entry->own_params = own_params;
    return true;
}

static bool fill_layer_table(assembly *work)
{
    lode_machine *machine = work->machine;
    uint64_t mapped = (uint64_t)machine->layer_count * (uint64_t)machine->param_count;
    if (!assembly_repeat_for_layer(work, work->direct_layers->draft->place, mapped))
        return false;
    machine->layers = work->layers =
        ARENA_NEW(work->storage, layer_entry, (size_t)machine->layer_count);
    if (!work->layers)
        return false;
    for (size_t i = 0; i < work->direct_layer_count; i++)
        copy_layer_entries(work, &work->direct_layers[i]);
    for (lode_id id = 0; id < machine->layer_count; id++)
        machine_retain(work->layers[id].machine);
    for (lode_id id = 0; id < machine->layer_count; id++)
        if (!map_layer_params(work, &work->layers[id]))
            return false;
    return link_namesakes(work);
}

/* ---- The lists, and which layers can run together ---- */

/* The layers that one state or the machine lists. */
typedef struct layer_group {
    size_t *drafts;
    size_t count;
    const layer_name_set *running; /* what can run while the state is active */
} layer_group;

/* A state's group is at its id + 1, after the machine's. */
static layer_group *group_layers(assembly *work)
{
    size_t count = work->builder->layers.count;
    layer_group *groups =
        ARENA_NEW(&work->scratch, layer_group, (size_t)work->machine->state_count + 1);
    layer_group **homes = ARENA_NEW(&work->scratch, layer_group *, count);
    size_t *next = ARENA_NEW(&work->scratch, size_t, count);
    if (!groups || !homes || !next)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const draft_layer *draft = &work->builder->layers.items[i];
        lode_id owner = LODE_NONE;
        if (work->listed_entries[i] == LODE_NONE ||
            (draft->def.state &&
             !assembly_owner(work, draft->place, "layers", draft->def.state, &owner)))
            continue;
        homes[i] = &groups[owner + 1];
        homes[i]->count++;
    }
    for (layer_group *group = groups; group <= groups + work->machine->state_count; group++) {
        group->drafts = next;
        next += group->count;
        group->count = 0;
    }
    for (size_t i = 0; i < count; i++)
        if (homes[i])
            homes[i]->drafts[homes[i]->count++] = i;
    return groups;
}

/* Layers below the entry may share a name with each other: its own machine has checked those. */
static bool add_running_names(assembly *work, layer_name_set *running, lode_id entry,
                              const draft_layer *draft)
{
    const lode_machine *machine = work->machine;
    lode_id below = machine->layers[entry].machine->layer_count;
    layer_name_set taken = *running;
    if (!assembly_repeat_for_layer(work, draft->place, 1 + (uint64_t)below))
        return false;
    for (lode_id id = entry; id <= entry + below; id++) {
        size_t name = (size_t)names_find(&machine->layer_names, machine->layers[id].name);
        if (bits_has(taken.bits, name)) {
            site at = site_of(draft->place, "state", draft->def.state, "layers");
            problem_naming(work->builder, at, "two layers called ", machine->layers[id].name,
                           " could run at the same time: give one of them another name");
            break;
        }
        bits_add(running->bits, name);
        if (id == entry)
            bits_add(taken.bits, name);
    }
    return true;
}

static bool fill_layer_list(assembly *work, layer_group *group, const layer_name_set *outer,
                            layer_list *list)
{
    group->running = outer;
    if (group->count == 0)
        return true;
    layer_name_set *running = ARENA_NEW(&work->scratch, layer_name_set, 1);
    lode_id *items = ARENA_NEW(work->storage, lode_id, group->count);
    if (!running || !items)
        return false;
    *running = *outer;
    group->running = running;
    for (size_t i = 0; i < group->count; i++) {
        items[i] = work->listed_entries[group->drafts[i]];
        if (!add_running_names(work, running, items[i],
                               &work->builder->layers.items[group->drafts[i]]))
            return false;
    }
    list->items = items;
    list->count = (uint32_t)group->count;
    return true;
}

bool assemble_layers(assembly *work)
{
    if (work->direct_layer_count == 0)
        return true;
    layer_name_set none = ZEROED;
    layer_group *groups = fill_layer_table(work) ? group_layers(work) : NULL;
    if (!groups || !fill_layer_list(work, groups, &none, &work->machine->own_layers))
        return false;
    for (lode_id i = 0; i < work->machine->state_count; i++) {
        state *s = &work->states[work->downwards[i]];
        if (!fill_layer_list(work, &groups[s->id + 1], groups[s->parent + 1].running, &s->layers))
            return false;
    }
    return true;
}

enum { MOST_OPEN_NAMES = 100 };

/* ---- The names in `has`, `is` and `unless` ---- */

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

/* ---- What a dotted name means ---- */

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
