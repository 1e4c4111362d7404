/* Records definitions. Names are resolved only at the end, since they may come in any order. */
#include "builder.h"

#include <math.h>
#include <stdio.h>

#define BUILDER_PUSH(builder, array, item)                                                         \
    (ARRAY_PUSH(&(builder)->storage.allocator, (builder)->array, item) ||                          \
     ((builder)->storage.failed = true, false))

static const lode_place unknown_place = {NULL, 0, 0, NULL, 0, false};

lode_builder *lode_builder_create(const lode_allocator *allocator)
{
    arena storage = arena_make(allocator);
    lode_builder *builder = ARENA_NEW(&storage, lode_builder, 1);
    if (!builder)
        return NULL;
    builder->storage = storage;
    builder->here = builder->machine_place = builder->start_place = &unknown_place;

    lode_subset_def everything = ZEROED;
    everything.name = "default";
    lode_define_subset(builder, &everything);
    if (!builder->storage.failed)
        return builder;
    lode_builder_destroy(builder);
    return NULL;
}

void lode_builder_destroy(lode_builder *builder)
{
    if (!builder)
        return;
    const lode_allocator *allocator = &builder->storage.allocator;
    names_free(&builder->place_strings, allocator);
    for (size_t space = 0; space < COUNT_OF(builder->names); space++)
        names_free(&builder->names[space], allocator);
    ARRAY_FREE(allocator, builder->states);
    ARRAY_FREE(allocator, builder->requests);
    ARRAY_FREE(allocator, builder->params);
    ARRAY_FREE(allocator, builder->subsets);
    ARRAY_FREE(allocator, builder->rules);
    ARRAY_FREE(allocator, builder->ons);
    ARRAY_FREE(allocator, builder->cues);
    ARRAY_FREE(allocator, builder->windows);
    for (size_t i = 0; i < builder->layers.count; i++)
        machine_release(builder->layers.items[i].def.machine);
    ARRAY_FREE(allocator, builder->layers);
    ARRAY_FREE(allocator, builder->renames);
    ARRAY_FREE(allocator, builder->listings);
    ARRAY_FREE(allocator, builder->problems);
    arena_free(&builder->storage);
}

const lode_allocator *lode_builder_allocator(const lode_builder *builder)
{
    return builder ? &builder->storage.allocator : NULL;
}

static bool builder_is_open(const lode_builder *builder)
{
    return builder && !builder->storage.failed && !builder->over_limit && !builder->finished;
}

void lode_builder_at(lode_builder *builder, const lode_place *place)
{
    if (!builder_is_open(builder))
        return;
    lode_place *kept = ARENA_NEW(&builder->storage, lode_place, 1);
    if (!kept)
        return;
    if (place)
        *kept = place_keep(place, &builder->place_strings, &builder->storage);
    builder->here = kept;
}

/* ---- Names ---- */

static site builder_site(const lode_builder *builder, const char *noun, const char *name)
{
    return site_of(builder->here, noun, name, NULL);
}

static bool draft_name_fits(lode_builder *builder, const char *name)
{
    if (strlen(name) <= LODE_MAX_NAME)
        return true;
    problem_limit(builder, builder_site(builder, NULL, NULL), LODE_MAX_NAME, "bytes in a name");
    return false;
}

static const char *draft_name(lode_builder *builder, const char *name)
{
    return name && draft_name_fits(builder, name) ? arena_string(&builder->storage, name) : NULL;
}

static lode_names draft_names(lode_builder *builder, lode_names names, size_t *count)
{
    *count = 0;
    while (names && names[*count])
        ++*count;
    const char **kept = names ? ARENA_NEW(&builder->storage, const char *, *count + 1) : NULL;
    for (size_t i = 0; kept && i < *count; i++)
        kept[i] = draft_name(builder, names[i]);
    return kept;
}

static void draft_listing(lode_builder *builder, listed_as role, lode_id owner, lode_names names)
{
    listing added = {role, owner, NULL, 0, builder->here};
    added.names = draft_names(builder, names, &added.count);
    if (added.count > 0)
        (void)BUILDER_PUSH(builder, listings, added);
}

static void draft_replace(lode_builder *builder, written *field, const char *name)
{
    if (!name)
        return;
    field->name = draft_name(builder, name);
    field->place = builder->here;
}

static void draft_handler(lode_handler *field, lode_handler given)
{
    if (given.fn)
        *field = given;
}

/* What is left out does not replace what is there. */
static void draft_amount(lode_builder *builder, lode_amount *field, lode_amount given)
{
    if (!is_given(given))
        return;
    *field = given;
    field->expression = arena_string(&builder->storage, given.expression);
}

/* The id of what is being defined. The thing is new if its id equals the count of drafts so far. */
static lode_id draft_id(lode_builder *builder, lode_space space, const char *name)
{
    site at = builder_site(builder, NULL, NULL);
    if (!name || !*name) {
        problem_invalid(builder, at, "a %s needs a name", lode_space_name(space));
        return LODE_NONE;
    }
    if (!draft_name_fits(builder, name))
        return LODE_NONE;
    lode_id most = space == LODE_SUBSETS ? LODE_MAX_SUBSETS : LODE_MAX_STATES;
    lode_id id = names_intern(&builder->names[space], &builder->storage, name);
    if (id < most)
        return id;
    char plural[16];
    (void)snprintf(plural, sizeof plural, "%ss", lode_space_name(space));
    problem_limit(builder, at, most, plural);
    return LODE_NONE;
}

static void draft_tags(lode_builder *builder, listed_as role, lode_id owner, lode_names tags)
{
    for (lode_names tag = tags; tag && *tag; tag++)
        draft_id(builder, LODE_TAGS, *tag);
    draft_listing(builder, role, owner, tags);
}

/* ---- Definitions ---- */

void lode_define_machine(lode_builder *builder, const lode_machine_def *def)
{
    if (!builder_is_open(builder))
        return;
    lode_machine_def *machine = &builder->machine;
    if (builder->machine_place == &unknown_place)
        builder->machine_place = builder->here;
    if (def->name)
        machine->name = draft_name(builder, def->name);
    if (def->start) {
        machine->start = draft_name(builder, def->start);
        builder->start_place = builder->here;
    }
    draft_handler(&machine->update, def->update);
    draft_handler(&machine->moved, def->moved);
    draft_handler(&machine->ended, def->ended);
    draft_amount(builder, &machine->speed, def->speed);
    machine->last_edge_first |= def->last_edge_first;
    if (def->user)
        machine->user = def->user;
    if ((unsigned)def->timing > LODE_TIMING_EXACT)
        problem_invalid(builder, builder_site(builder, NULL, NULL), "there is no timing %d",
                        (int)def->timing);
    else if (def->timing != LODE_TIMING_TICK)
        machine->timing = def->timing;
    draft_tags(builder, LISTED_KNOWN_TAG, LODE_NONE, def->known_tags);
}

static void draft_state_lists(lode_builder *builder, lode_id id, const lode_state_def *def)
{
    const char *transit[] = {def->transit, NULL};
    draft_tags(builder, LISTED_TAG, id, def->tags);
    draft_listing(builder, LISTED_TO, id, def->to);
    draft_listing(builder, LISTED_TRANSIT, id, def->transit ? transit : NULL);
    draft_listing(builder, LISTED_FROM, id, def->from);
    draft_listing(builder, LISTED_FROM_TAGGED, id, def->from_tagged);
    draft_listing(builder, LISTED_CONDITION, id, def->condition);
    draft_listing(builder, LISTED_DEFER, id, def->defer);
}

static void draft_state_fields(lode_builder *builder, draft_state *draft, const lode_state_def *def)
{
    size_t parts;
    draft_replace(builder, &draft->parent, def->parent);
    draft_replace(builder, &draft->start, def->start);
    draft_replace(builder, &draft->transit, def->transit);
    draft->history |= def->history;
    draft->final |= def->final;
    draft->restartable |= def->restartable;
    if (def->priority != 0)
        draft->priority = def->priority;
    if (def->meta != 0)
        draft->meta = def->meta;
    lode_amount seconds = {def->seconds, def->seconds_expression, false};
    draft_amount(builder, &draft->seconds, seconds);
    draft_amount(builder, &draft->speed, def->speed);
    draft_amount(builder, &draft->fade, def->fade);
    draft->loop |= def->loop;
    draft->resume |= def->resume;
    if (def->step != LODE_NO_STEP)
        draft->step = def->step;
    if (def->split)
        draft->split = draft_names(builder, def->split, &parts);
    if (def->when || def->when_fn.fn) {
        draft->when.name = arena_string(&builder->storage, def->when);
        draft->when.place = builder->here;
        draft->when_fn = def->when_fn;
    }
    draft_handler(&draft->enter, def->enter);
    draft_handler(&draft->update, def->update);
    draft_handler(&draft->exit, def->exit);
    draft_handler(&draft->run, def->run);
}

void lode_define_state(lode_builder *builder, const lode_state_def *def)
{
    lode_id id = builder_is_open(builder) ? draft_id(builder, LODE_STATES, def->name) : LODE_NONE;
    draft_state fresh = ZEROED;
    if (id == LODE_NONE ||
        ((size_t)id == builder->states.count && !BUILDER_PUSH(builder, states, fresh)))
        return;
    draft_state *draft = &builder->states.items[id];
    if (!draft->declared)
        draft->place = builder->here;
    draft->declared |= !def->amends;
    draft_state_fields(builder, draft, def);
    draft_state_lists(builder, id, def);
}

/* An amendment is not checked, since it may change the kind and still hold the old kind's fields.
 */
static void refuse_foreign_fields(lode_builder *builder, const lode_request_def *def)
{
    site at = builder_site(builder, "request", def->name);
    if (def->amends || builder->here->lenient)
        return;
    if (def->kind != LODE_SWITCH && def->timeout != 0)
        problem_invalid(builder, at, "only a request of kind \"switch\" has a timeout");
    if (def->kind != LODE_JOB && def->duration > 0)
        problem_invalid(builder, at, "only a request of kind \"job\" has a duration");
    if (def->kind != LODE_JOB && def->exit)
        problem_invalid(builder, at, "only a request of kind \"job\" has an exit");
    if (def->kind != LODE_STATE && def->resume)
        problem_invalid(builder, at, "only a request of kind \"state\" can resume");
}

void lode_define_request(lode_builder *builder, const lode_request_def *def)
{
    lode_id id = builder_is_open(builder) ? draft_id(builder, LODE_REQUESTS, def->name) : LODE_NONE;
    draft_request fresh = ZEROED;
    fresh.def.amends = true;
    if (id == LODE_NONE ||
        ((size_t)id == builder->requests.count && !BUILDER_PUSH(builder, requests, fresh)))
        return;
    refuse_foreign_fields(builder, def);

    draft_request *draft = &builder->requests.items[id];
    lode_request_def old = draft->def;
    if (old.amends || !def->amends)
        draft->place = builder->here;
    if (!old.exit || !def->exit || strcmp(old.exit, def->exit) != 0)
        draft->exit_place = builder->here;
    draft->def = *def;
    draft->def.name = builder->names[LODE_REQUESTS].names.items[id];
    draft->def.exit = draft_name(builder, def->exit);
    draft->def.twins = NULL;
    draft->def.amends = old.amends && def->amends;
    draft_listing(builder, LISTED_TWINS, id, def->twins);
}

bool lode_builder_request(const lode_builder *builder, const char *name, lode_request_def *def)
{
    lode_id id =
        builder_is_open(builder) ? names_find(&builder->names[LODE_REQUESTS], name) : LODE_NONE;
    if (id != LODE_NONE)
        *def = builder->requests.items[id].def;
    return id != LODE_NONE;
}

void lode_define_rule(lode_builder *builder, const lode_rule_def *def)
{
    if (!builder_is_open(builder))
        return;
    size_t unless_count;
    draft_rule draft = {*def, builder->here};
    draft.def.state = draft_name(builder, def->state);
    draft.def.to = draft_name(builder, def->to);
    draft.def.when = arena_string(&builder->storage, def->when);
    draft.def.unless = draft_names(builder, def->unless, &unless_count);
    draft.def.after_expression = arena_string(&builder->storage, def->after_expression);
    draft.def.steady_expression = arena_string(&builder->storage, def->steady_expression);
    draft_amount(builder, &draft.def.at, def->at);
    draft_amount(builder, &draft.def.weight, def->weight);
    draft_amount(builder, &draft.def.offset, def->offset);
    draft_amount(builder, &draft.def.fade, def->fade);
    (void)BUILDER_PUSH(builder, rules, draft);
}

static void draft_on_item(lode_builder *builder, const lode_on_item_def *def, bool replaces)
{
    if (!builder_is_open(builder))
        return;
    size_t unless_count;
    draft_on draft = {*def, replaces, builder->here};
    draft.def.state = draft_name(builder, def->state);
    draft.def.message = draft_name(builder, def->message);
    draft.def.to = draft_name(builder, def->to);
    draft.def.when = arena_string(&builder->storage, def->when);
    draft.def.unless = draft_names(builder, def->unless, &unless_count);
    draft_amount(builder, &draft.def.offset, def->offset);
    draft_amount(builder, &draft.def.fade, def->fade);
    draft.def.is_table |= def->when || def->when_fn.fn || def->unless || def->priority != 0 ||
                          def->force || is_given(def->offset) || is_given(def->fade) ||
                          def->action.fn;
    (void)BUILDER_PUSH(builder, ons, draft);
}

void lode_define_on(lode_builder *builder, const lode_on_def *def)
{
    lode_on_item_def only = ZEROED;
    only.state = def->state;
    only.message = def->message;
    only.to = def->to;
    only.handler = def->handler;
    draft_on_item(builder, &only, true);
}

void lode_define_on_item(lode_builder *builder, const lode_on_item_def *def)
{
    draft_on_item(builder, def, false);
}

draft_param *draft_of_param(lode_builder *builder, const char *name)
{
    lode_id id = draft_id(builder, LODE_PARAMS, name);
    draft_param fresh = ZEROED;
    if (id == LODE_NONE ||
        ((size_t)id == builder->params.count && !BUILDER_PUSH(builder, params, fresh)))
        return NULL;
    return &builder->params.items[id];
}

void lode_define_param(lode_builder *builder, const lode_param_def *def)
{
    draft_param *draft = builder_is_open(builder) ? draft_of_param(builder, def->name) : NULL;
    if (!draft)
        return;
    site at = builder_site(builder, "parameter", def->name);
    bool is_trigger = def->is_trigger || def->is_cooldown;
    if (isnan(def->value))
        problem_invalid(builder, at, "the default cannot be NaN");
    else if (is_trigger && def->value != 0)
        problem_invalid(builder, at, "a trigger cannot be set to begin with");
    if (!is_trigger && (def->seconds != 0 || def->seconds_expression))
        problem_invalid(builder, at, "only a trigger has seconds");
    draft->place = builder->here;
    draft->def = *def;
    draft->def.name = NULL;
    draft->def.seconds_expression = arena_string(&builder->storage, def->seconds_expression);
    draft->def.is_trigger = is_trigger;
    draft->def.is_boolean |= is_trigger;
    draft->def.value = draft->def.is_boolean ? (double)(def->value != 0) : def->value;
}

void lode_define_subset(lode_builder *builder, const lode_subset_def *def)
{
    lode_id id = builder_is_open(builder) ? draft_id(builder, LODE_SUBSETS, def->name) : LODE_NONE;
    draft_subset fresh = {{NULL, NULL}, &unknown_place};
    if (id == LODE_NONE ||
        ((size_t)id == builder->subsets.count && !BUILDER_PUSH(builder, subsets, fresh)))
        return;
    draft_subset *draft = &builder->subsets.items[id];
    if (draft->place == &unknown_place)
        draft->place = builder->here;
    draft_replace(builder, &draft->from, def->from);
    draft_listing(builder, LISTED_DISABLE, id, def->disable);
    draft_listing(builder, LISTED_ENABLE, id, def->enable);
}

void lode_define_cue(lode_builder *builder, const lode_cue_def *def)
{
    if (!builder_is_open(builder))
        return;
    draft_cue draft = {*def, builder->here};
    draft.def.state = draft_name(builder, def->state);
    draft.def.seconds_expression = arena_string(&builder->storage, def->seconds_expression);
    (void)BUILDER_PUSH(builder, cues, draft);
}

void lode_define_window(lode_builder *builder, const lode_window_def *def)
{
    if (!builder_is_open(builder) || draft_id(builder, LODE_TAGS, def->tag) == LODE_NONE)
        return;
    draft_window draft = {*def, builder->here};
    draft.def.state = draft_name(builder, def->state);
    draft.def.tag = draft_name(builder, def->tag);
    draft.def.from_expression = arena_string(&builder->storage, def->from_expression);
    draft.def.to_expression = arena_string(&builder->storage, def->to_expression);
    (void)BUILDER_PUSH(builder, windows, draft);
}

void lode_define_layer(lode_builder *builder, const lode_layer_def *def)
{
    if (!builder_is_open(builder))
        return;
    draft_layer draft = {*def, builder->here};
    draft.def.state = draft_name(builder, def->state);
    draft.def.name =
        draft_name(builder, def->name ? def->name : lode_machine_about(def->machine).name);
    if (BUILDER_PUSH(builder, layers, draft))
        machine_retain(def->machine);
}

void lode_define_renamed(lode_builder *builder, const lode_renamed_def *def)
{
    if (!builder_is_open(builder))
        return;
    if ((unsigned)def->kind > LODE_RENAMED_MESSAGE) {
        problem_invalid(builder, site_of(builder->here, NULL, NULL, "renamed"),
                        "there is no kind %d", (int)def->kind);
        return;
    }
    draft_rename draft = {*def, builder->here};
    draft.def.old_name = draft_name(builder, def->old_name);
    draft.def.new_name = draft_name(builder, def->new_name);
    (void)BUILDER_PUSH(builder, renames, draft);
}
