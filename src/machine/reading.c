/* How long a machine lives, and reading it: its public view, its layers and its subsets. */
#include "machine.h"

void machine_retain(const lode_machine *machine)
{
    if (machine)
        (void)ATOMIC_ADD(&((lode_machine *)machine)->references, 1);
}

void machine_release(const lode_machine *machine)
{
    lode_machine_destroy((lode_machine *)machine);
}

/* It recurses through the layers, which nest LODE_MAX_LAYER_DEPTH deep at most. */
void lode_machine_destroy(lode_machine *machine)
{
    if (!machine || ATOMIC_ADD(&machine->references, -1) > 0)
        return;
    for (lode_id id = 0; machine->layers && id < machine->layer_count; id++)
        machine_release(machine->layers[id].machine);
    for (size_t space = 0; space < COUNT_OF(machine->names); space++)
        names_free(&machine->names[space], &machine->storage.allocator);
    names_free(&machine->messages, &machine->storage.allocator);
    names_free(&machine->layer_names, &machine->storage.allocator);
    for (size_t kind = 0; machine->renamed && kind <= LODE_RENAMED_MESSAGE; kind++)
        names_free(&machine->renamed[kind].old_names, &machine->storage.allocator);
    arena_free(&machine->storage);
}

lode_id lode_machine_count(const lode_machine *machine, lode_space space)
{
    if (!machine)
        return 0;
    const lode_id counts[] = {machine->state_count, machine->tag_count,    machine->request_count,
                              machine->param_count, machine->subset_count, machine->rule_count};
    return (size_t)space < COUNT_OF(counts) ? counts[space] : 0;
}

static bool space_has_names(const lode_machine *machine, lode_space space)
{
    return machine && (size_t)space < LODE_RULES;
}

static bool machine_has_id(const lode_machine *machine, lode_space space, lode_id id)
{
    return id >= 0 && id < lode_machine_count(machine, space);
}

lode_id lode_machine_find(const lode_machine *machine, lode_space space, const char *name)
{
    return space_has_names(machine, space) ? names_find(&machine->names[space], name) : LODE_NONE;
}

const char *lode_machine_name(const lode_machine *machine, lode_space space, lode_id id)
{
    if (!space_has_names(machine, space) || (size_t)id >= machine->names[space].names.count)
        return NULL;
    return name_of(machine, space, id);
}

const char *lode_machine_suggest(const lode_machine *machine, lode_space space, const char *name)
{
    if (!space_has_names(machine, space))
        return NULL;
    return names_nearest(&machine->names[space], (size_t)lode_machine_count(machine, space), name);
}

static const char *source_of(const amount *live)
{
    return live ? live->source : NULL;
}

static lode_amount public_amount(const amount *given)
{
    lode_amount shown = ZEROED;
    if (given) {
        shown.value = given->constant;
        shown.expression = given->source;
        shown.is_zero = !given->source && given->constant == 0;
    }
    return shown;
}

static bool show_effects(const move_effects *effects, lode_amount *offset, lode_amount *fade)
{
    *offset = public_amount(effects ? effects->offset : NULL);
    *fade = public_amount(effects ? effects->fade : NULL);
    return effects && effects->action.fn;
}

lode_machine_info lode_machine_about(const lode_machine *machine)
{
    lode_machine_info info = ZEROED;
    info.start = LODE_NONE;
    if (!machine)
        return info;
    info.name = machine->name;
    info.start = machine->start;
    info.edge_count = machine->edge_count;
    info.user = machine->user;
    info.place = machine->place;
    info.timing = machine->exact ? LODE_TIMING_EXACT : LODE_TIMING_TICK;
    info.layers = machine->own_layers.items;
    info.layer_count = machine->own_layers.count;
    info.all_layer_count = (size_t)machine->layer_count;
    info.spawn_error = machine->spawn_error;
    info.speed = public_amount(machine->speed);
    return info;
}

bool lode_machine_state(const lode_machine *machine, lode_id id, lode_state_info *info)
{
    if (!machine_has_id(machine, LODE_STATES, id))
        return false;
    const state *s = &machine->states[id];
    info->parent = s->parent;
    info->start = s->start;
    info->transit = s->transit;
    info->history = s->history_slot != LODE_NONE;
    info->seconds = seconds_from(s->seconds);
    info->when = s->when.test ? s->when.test->source : NULL;
    info->when_is_fn = s->when.function != LODE_NONE;
    info->tags = s->tags;
    info->tag_count = s->tag_count;
    while (info->tag_count > 0 && s->tags[info->tag_count - 1] >= machine->tag_count)
        info->tag_count--; /* the hidden ones come last */
    info->conditions = s->conditions;
    info->condition_count = s->condition_count;
    info->split = s->split;
    info->split_count = s->split_count;
    info->edge_count = s->edge_count;
    info->place = s->place;
    info->priority = s->priority;
    info->final = s->final;
    info->restartable = s->restartable;
    info->meta = s->meta;
    info->cue_count = s->cue_count;
    info->window_count = s->window_count;
    info->layers = s->layers.items;
    info->layer_count = s->layers.count;
    info->seconds_expression = source_of(s->live_seconds);
    info->speed = public_amount(s->speed);
    info->fade = public_amount(s->fade);
    info->loop = s->loop;
    info->resume = s->resume;
    info->defer = s->deferred_names;
    info->defer_count = s->defer_count;
    info->step = (lode_step)s->step;
    return true;
}

bool lode_machine_edge(const lode_machine *machine, lode_id id, size_t index, lode_edge_info *info)
{
    if (!machine_has_id(machine, LODE_STATES, id) || index >= machine->states[id].edge_count)
        return false;
    const edge *found = &machine->states[id].edges[index];
    info->to = found->to;
    info->kind = (lode_edge_kind)found->kind;
    info->tag = found->tag;
    return true;
}

static double seconds_or_forever(flicks time)
{
    return time == LODE_NEVER ? LODE_FOREVER : seconds_from(time);
}

bool lode_machine_cue(const lode_machine *machine, lode_id id, size_t index, lode_cue_info *info)
{
    if (!machine_has_id(machine, LODE_STATES, id) || index >= machine->states[id].cue_count)
        return false;
    const timeline_cue *found = &machine->states[id].cues[index];
    info->seconds = seconds_from(found->time);
    info->seconds_expression = source_of(found->live_time);
    info->place = found->place;
    return true;
}

bool lode_machine_window(const lode_machine *machine, lode_id id, size_t index,
                         lode_window_info *info)
{
    if (!machine_has_id(machine, LODE_STATES, id) || index >= machine->states[id].window_count)
        return false;
    const tag_window *found = &machine->states[id].windows[index];
    info->tag = found->tag;
    info->from = seconds_from(found->from);
    info->to = seconds_or_forever(found->to);
    info->from_expression = source_of(found->live_from);
    info->to_expression = source_of(found->live_to);
    info->place = found->place;
    return true;
}

bool lode_machine_tag(const lode_machine *machine, lode_id id, lode_tag_info *info)
{
    if (!machine_has_id(machine, LODE_TAGS, id))
        return false;
    info->is_fixed = (machine->tag_sources[id] & TAG_IS_FIXED) != 0;
    info->is_windowed = (machine->tag_sources[id] & TAG_IS_WINDOWED) != 0;
    info->is_known = (machine->tag_sources[id] & TAG_IS_KNOWN) != 0;
    return true;
}

bool lode_machine_request(const lode_machine *machine, lode_id id, lode_request_info *info)
{
    if (!lode_machine_name(machine, LODE_REQUESTS, id))
        return false;
    const request *found = &machine->requests[id];
    info->kind = found->kind;
    info->priority = found->priority;
    info->interrupt = found->interrupt;
    info->resume = found->resume;
    info->timeout = seconds_from(found->timeout);
    info->duration = found->kind == LODE_JOB ? found->duration : 0;
    info->exit = found->exit;
    info->twins = found->twins;
    info->twin_count = found->twin_count;
    info->place = found->place;
    return true;
}

bool lode_machine_rule(const lode_machine *machine, lode_id id, lode_rule_info *info)
{
    if (!machine_has_id(machine, LODE_RULES, id))
        return false;
    const rule *found = &machine->rules[id];
    info->state = found->state;
    info->to = found->to;
    info->number = found->number;
    info->when = found->when.test ? found->when.test->source : NULL;
    info->when_is_fn = found->when.function != LODE_NONE;
    info->finished = found->finished;
    info->restart = found->restart;
    info->priority = found->priority;
    info->after = seconds_from(found->after);
    info->steady = seconds_from(found->steady);
    info->after_expression = source_of(found->live_after);
    info->steady_expression = source_of(found->live_steady);
    info->at = public_amount(found->at);
    info->weight = public_amount(found->weight);
    info->has_action = show_effects(found->effects, &info->offset, &info->fade);
    info->unless = found->unless;
    info->unless_count = found->unless_count;
    info->unless_dotted = found->unless_dotted;
    info->unless_dotted_count = found->unless_dotted_count;
    info->place = found->place;
    return true;
}

static const on_entry *listed_on_entry(const lode_machine *machine, lode_id id, size_t index)
{
    if (!machine || (id != LODE_NONE && !machine_has_id(machine, LODE_STATES, id)))
        return NULL;
    const on_table *table = id == LODE_NONE ? &machine->on : &machine->states[id].on;
    return index < table->count ? &table->entries[index] : NULL;
}

bool lode_machine_on(const lode_machine *machine, lode_id id, size_t index, lode_on_info *info)
{
    const on_entry *entry = listed_on_entry(machine, id, index);
    if (!entry)
        return false;
    info->message = machine->messages.names.items[entry->message];
    bool is_plain = entry->item_count == 1 && !entry->items->is_table;
    info->to = is_plain ? entry->items->to : LODE_NONE;
    info->item_count = is_plain ? 0 : entry->item_count;
    return true;
}

bool lode_machine_on_item(const lode_machine *machine, lode_id id, size_t index, size_t item,
                          lode_on_item_info *info)
{
    const on_entry *entry = listed_on_entry(machine, id, index);
    if (!entry || item >= entry->item_count)
        return false;
    on_item found = entry->items[item];
    info->to = found.to;
    info->is_table = found.is_table;
    info->when = found.test ? found.test->source : NULL;
    info->when_is_fn = found.when_fn.fn != NULL;
    info->force = found.force;
    info->priority = found.priority;
    info->unless = found.unless;
    info->unless_count = found.unless_count;
    info->unless_dotted = found.unless_dotted;
    info->unless_dotted_count = found.unless_dotted_count;
    info->place = *found.place;
    info->has_action = show_effects(found.effects, &info->offset, &info->fade);
    return true;
}

bool lode_machine_param(const lode_machine *machine, lode_id id, lode_param_def *info)
{
    if (!machine_has_id(machine, LODE_PARAMS, id))
        return false;
    info->name = name_of(machine, LODE_PARAMS, id);
    info->is_boolean = machine->param_is_boolean[id];
    info->value = machine->param_defaults[id];
    lode_id slot = machine->trigger_slots[id];
    info->is_trigger = slot != LODE_NONE;
    info->seconds = info->is_trigger ? seconds_or_forever(machine->triggers[slot].length) : 0;
    info->seconds_expression =
        info->is_trigger ? source_of(machine->triggers[slot].live_length) : NULL;
    info->is_cooldown = info->is_trigger && machine->triggers[slot].is_cooldown;
    info->is_private = machine->param_is_private[id];
    return true;
}

bool lode_machine_allows(const lode_machine *machine, lode_id subset_id, lode_id state_id)
{
    return machine_has_id(machine, LODE_SUBSETS, subset_id) &&
           machine_has_id(machine, LODE_STATES, state_id) &&
           bits_has(machine->subsets[subset_id].allowed, (size_t)state_id);
}

static const rename_table *renames_of(const lode_machine *machine, lode_renamed_kind kind)
{
    bool has_any = machine && machine->renamed && (size_t)kind <= LODE_RENAMED_MESSAGE;
    return has_any ? &machine->renamed[kind] : NULL;
}

const char *lode_machine_renamed(const lode_machine *machine, lode_renamed_kind kind,
                                 const char *old_name)
{
    const rename_table *table = renames_of(machine, kind);
    lode_id id = table ? names_find(&table->old_names, old_name) : LODE_NONE;
    return id == LODE_NONE ? NULL : table->new_names[id];
}

bool lode_machine_rename(const lode_machine *machine, lode_renamed_kind kind, size_t index,
                         lode_renamed_def *info)
{
    const rename_table *table = renames_of(machine, kind);
    if (!table || index >= table->old_names.names.count)
        return false;
    info->kind = kind;
    info->old_name = table->old_names.names.items[index];
    info->new_name = table->new_names[index];
    return true;
}

/* ---- Layers, and what a dotted name means among them ---- */

static bool machine_has_layer(const lode_machine *machine, lode_id layer)
{
    return machine && layer >= 0 && layer < machine->layer_count;
}

bool lode_machine_layer(const lode_machine *machine, lode_id layer, lode_layer_info *info)
{
    if (!machine_has_layer(machine, layer))
        return false;
    info->name = machine->layers[layer].name;
    info->machine = machine->layers[layer].machine;
    info->parent = machine->layers[layer].parent;
    return true;
}

lode_id lode_machine_find_layer(const lode_machine *machine, const char *name, lode_id after)
{
    lode_id id = machine ? names_find(&machine->layer_names, name) : LODE_NONE;
    if (id == LODE_NONE)
        return LODE_NONE;
    /* Entries that share a name share its pointer. */
    bool goes_on = machine_has_layer(machine, after) &&
                   machine->layers[after].name == machine->layer_names.names.items[id];
    lode_id layer = goes_on ? after : machine->first_namesakes[id];
    while (layer != LODE_NONE && layer <= after)
        layer = machine->layers[layer].next_namesake;
    return layer;
}

const char *lode_machine_dotted(const lode_machine *machine, lode_id dotted)
{
    bool exists = machine && dotted >= 0 && dotted < machine->dotted_count;
    return exists ? machine->dotted[dotted].name : NULL;
}

bool split_dotted(const char *name, dotted_parts *parts)
{
    size_t size = name ? strcspn(name, ".") : 0;
    if (size == 0 || size > LODE_MAX_NAME || name[size] != '.' || name[size + 1] == '\0')
        return false;
    memcpy(parts->layer, name, size);
    parts->layer[size] = '\0';
    parts->rest = name + size + 1;
    parts->means_parent = strcmp(parts->layer, "parent") == 0;
    return true;
}

static bool find_in_layer(const lode_machine *outer, lode_id layer, lode_space space,
                          const char *name, lode_target *target)
{
    lode_id id = lode_machine_find(layer_machine(outer, layer), space, name);
    if (id == LODE_NONE)
        return false;
    target->layer = layer;
    target->id = id;
    return true;
}

bool lode_machine_resolve(const lode_machine *outer, lode_id from, lode_space space,
                          const char *name, size_t index, lode_target *target)
{
    dotted_parts parts;
    if (!outer || !split_dotted(name, &parts))
        return false;
    if (parts.means_parent)
        return index == 0 && machine_has_layer(outer, from) &&
               find_in_layer(outer, outer->layers[from].parent, space, parts.rest, target);
    lode_target found;
    for (lode_id layer = lode_machine_find_layer(outer, parts.layer, LODE_NONE); layer != LODE_NONE;
         layer = outer->layers[layer].next_namesake) {
        if (find_in_layer(outer, layer, space, parts.rest, &found) && index-- == 0) {
            *target = found;
            return true;
        }
    }
    return false;
}

/* ---- Which entry of a subset applies to a leaf ---- */

bool terms_match(const lode_machine *machine, const subset_term *terms, size_t count,
                 const state *leaf)
{
    for (size_t i = 0; i < count; i++) {
        lode_id id = terms[i].id;
        if (terms[i].is_tag ? !has_tag(machine, leaf, id) : !encloses(&machine->states[id], leaf))
            return false;
    }
    return true;
}

static const subset_entry *last_matching_entry(const lode_machine *machine, const subset *within,
                                               const state *leaf)
{
    for (size_t i = within->entry_count; i-- > 0;)
        if (terms_match(machine, within->entries[i].terms, within->entries[i].term_count, leaf))
            return &within->entries[i];
    return NULL;
}

void subset_explain(const lode_machine *machine, lode_id subset_id, lode_id leaf, text *out)
{
    text_add(out, "subset %s", name_of(machine, LODE_SUBSETS, subset_id));
    for (lode_id at = subset_id; at != LODE_NONE; at = machine->subsets[at].parent) {
        const subset_entry *entry =
            last_matching_entry(machine, &machine->subsets[at], &machine->states[leaf]);
        if (!entry)
            continue;
        for (size_t i = 0; i < entry->term_count; i++) {
            const subset_term *term = &entry->terms[i];
            text_add(out, " %s %s %s", i == 0 ? "disables" : "with", term->is_tag ? "tag" : "state",
                     name_of(machine, term->is_tag ? LODE_TAGS : LODE_STATES, term->id));
        }
        if (at != subset_id)
            text_add(out, " (inherited from %s)", name_of(machine, LODE_SUBSETS, at));
        return;
    }
}
