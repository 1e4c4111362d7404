/* The builder's diagnostics: their wording, their cap and the report. */
#include "assembly.h"

enum { MOST_ERRORS = 100, MOST_WARNINGS = 1000, MOST_SUGGESTION_WORK = 200000000 };

static lode_diagnostic keep_diagnostic(lode_builder *builder, lode_diagnostic kept)
{
    arena *storage = &builder->storage;
    kept.code = arena_string(storage, kept.code ? kept.code : "invalid");
    kept.subject = arena_string(storage, kept.subject ? kept.subject : "");
    kept.message = arena_string(storage, kept.message ? kept.message : "");
    kept.place = place_keep(&kept.place, &builder->place_strings, storage);
    return kept;
}

static void add_problem(lode_builder *builder, lode_diagnostic kept)
{
    size_t number = kept.is_error ? ++builder->error_count : ++builder->warning_count;
    size_t most = kept.is_error ? MOST_ERRORS : MOST_WARNINGS;
    if (kept.is_error && kept.code && strcmp(kept.code, "limit") == 0)
        builder->over_limit = true;
    if (number > most + 1)
        return;
    if (number > most) {
        kept.code = "too-many";
        kept.subject = "";
        kept.message = kept.is_error ? "too many errors: the rest are left out"
                                     : "too many warnings: the rest are left out";
    }
    kept = keep_diagnostic(builder, kept);
    if (!ARRAY_PUSH(&builder->storage.allocator, builder->problems, kept))
        builder->storage.failed = true;
}

void lode_builder_diagnose(lode_builder *builder, const lode_diagnostic *diagnostic)
{
    if (builder && diagnostic)
        add_problem(builder, *diagnostic);
}

lode_report lode_builder_report(const lode_builder *builder)
{
    static const lode_diagnostic no_memory = {
        true, "memory", "", "not enough memory", {NULL, 0, 0, NULL, 0, false}, NULL};
    lode_report report = {&no_memory, 1};
    if (builder && !builder->storage.failed) {
        report.items = builder->problems.items;
        report.count = builder->problems.count;
    }
    return report;
}

text problem_begin(lode_builder *builder, site at)
{
    text message = text_make(&builder->storage.allocator);
    text_add_site(&message, at);
    return message;
}

void problem_end(lode_builder *builder, site at, text *message, bool is_error, const char *code,
                 const char *subject)
{
    lode_diagnostic found = {is_error, code, subject, text_string(message), *at.place, NULL};
    builder->storage.failed |= message->failed;
    lode_builder_diagnose(builder, &found);
    text_free(message);
}

void problem_invalid(lode_builder *builder, site at, const char *format, ...)
{
    text message = problem_begin(builder, at);
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&message, format, arguments);
    va_end(arguments);
    problem_end(builder, at, &message, true, "invalid", at.name);
}

void problem_naming(lode_builder *builder, site at, const char *before, const char *name,
                    const char *after)
{
    text message = problem_begin(builder, at);
    text_add(&message, "%s", before);
    text_add_name(&message, name);
    text_add(&message, "%s", after);
    problem_end(builder, at, &message, true, "invalid", name);
}

void problem_limit(lode_builder *builder, site at, long limit, const char *what)
{
    if (builder->over_limit)
        return;
    text message = problem_begin(builder, at);
    text_add(&message, "over the limit of %ld %s", limit, what);
    problem_end(builder, at, &message, true, "limit", at.name);
}

bool problem_suggest(lode_builder *builder, text *out, lode_space space, const char *name)
{
    return problem_suggest_among(builder, out, &builder->names[space], name);
}

bool problem_suggest_among(lode_builder *builder, text *out, const name_table *known,
                           const char *name)
{
    /* Each suggestion reads every name, so in a huge machine only the first mistakes get one. */
    if (builder->suggestion_work > MOST_SUGGESTION_WORK)
        return false;
    builder->suggestion_work += (uint64_t)known->names.count * strlen(name) * (strlen(name) + 16);

    /* A misspelt amendment has added its own name to the table. Only earlier names are offered. */
    lode_id itself = names_find(known, name);
    size_t count = itself == LODE_NONE ? known->names.count : (size_t)itself;
    const char *nearest = names_nearest(known, count, name);
    text_add_suggestion(out, nearest);
    return nearest != NULL;
}

void problem_unknown(lode_builder *builder, site at, wanted_name wanted, const char *name)
{
    static const struct {
        const char *code, *noun;
        lode_space spaces[3];
        size_t space_count;
    } kinds[] = {
        {"unknown-state", "state", {LODE_STATES}, 1},
        {"unknown-subset", "subset", {LODE_SUBSETS}, 1},
        {"unknown-request", "request or tag", {LODE_REQUESTS, LODE_TAGS}, 2},
        {"unknown-tag", "tag", {LODE_TAGS}, 1},
        {"unknown-request", "request", {LODE_REQUESTS}, 1},
        {"unknown-tag", "tag or state", {LODE_TAGS, LODE_STATES}, 2},
        {"unknown-request", "request, tag or state", {LODE_REQUESTS, LODE_TAGS, LODE_STATES}, 3},
        {"unknown-tag", "tag or state", {LODE_TAGS, LODE_STATES}, 2},
    };
    text message = problem_begin(builder, at);
    text_add(&message, "unknown %s ", kinds[wanted].noun);
    text_add_name(&message, name);
    for (size_t i = 0; i < kinds[wanted].space_count; i++)
        if (problem_suggest(builder, &message, kinds[wanted].spaces[i], name))
            break;
    bool is_error = wanted < WANTED_TAG || (wanted != WANTED_DISABLED && !at.place->lenient);
    problem_end(builder, at, &message, is_error, kinds[wanted].code, name);
}

/* ---- Looking up a name, and reporting a wrong one ---- */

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

bool assembly_repeat_for_layer(assembly *work, const lode_place *place, uint64_t count)
{
    work->inherited += count;
    if (work->inherited <= LODE_MAX_INHERITED)
        return true;
    problem_limit(work->builder, site_of(place, NULL, NULL, "layers"), LODE_MAX_INHERITED,
                  "parameters, messages and dotted names, summed over the layers");
    return false;
}
