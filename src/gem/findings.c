/* Diagnostics, the chain of includes and macros behind a place, and the limit on expansion. */
#include "gem.h"

/* Names compared for suggestions in one load, which would otherwise take quadratic time. */
enum { GEM_MAX_COMPARED = 100000 };

static void gem_describe_chain(gem_loader *loader, const gem_origin *origin)
{
    text *via = &loader->via;
    loader->via_origin = origin;
    via->bytes.count = 0;
    for (; origin->caller.origin; origin = origin->caller.origin) {
        gem_place caller = origin->caller;
        if (via->bytes.count > 0)
            text_add_bytes(via, "\n", 1);
        if (origin->macro)
            text_add(via, "in macro \"%.80s\", called from ", origin->macro);
        else
            text_add(via, "included from ");
        text_add(via, "%s:%lu:%lu", caller.origin->file->name, (unsigned long)caller.line,
                 (unsigned long)caller.column);
    }
}

/* It lasts until the next call. */
static lode_place gem_public_place(gem_loader *loader, gem_place place)
{
    lode_place made = ZEROED;
    if (place.origin != loader->via_origin)
        gem_describe_chain(loader, place.origin);
    made.file = place.origin->file->name;
    made.line = place.line;
    made.column = place.column;
    made.via = loader->via.bytes.count > 0 ? text_string(&loader->via) : NULL;
    made.lenient = true;
    return made;
}

static void gem_diagnose(gem_loader *loader, gem_level level, gem_place place, const char *code,
                         const char *subject)
{
    lode_diagnostic finding = ZEROED;
    finding.is_error = level >= GEM_ERROR;
    finding.code = code;
    finding.subject = subject;
    finding.message = text_string(&loader->message);
    finding.place = gem_public_place(loader, place);
    if (!gem_halted(loader))
        lode_builder_diagnose(loader->builder, &finding);
    loader->expanded += loader->via.bytes.count;
    loader->message.bytes.count = 0;
    loader->stopped = level == GEM_LIMIT;
    if (finding.is_error)
        loader->status = loader->stopped ? LODE_LIMIT : LODE_INVALID;
}

/* Counts an error or a warning. The first one past the limit is reported as that. */
static bool gem_has_room_for(gem_loader *loader, gem_level level, gem_place place)
{
    size_t *count = level == GEM_WARNING ? &loader->warning_count : &loader->error_count;
    size_t most = level == GEM_WARNING ? GEM_MAX_WARNINGS : GEM_MAX_ERRORS;
    if (*count > most)
        return false;
    if (++*count <= most)
        return true;
    text_add(&loader->message, "too many %s: the rest are left out",
             level == GEM_WARNING ? "warnings" : "errors");
    gem_diagnose(loader, level == GEM_WARNING ? GEM_WARNING : GEM_LIMIT, place, "limit", "");
    return false;
}

void gem_report(gem_loader *loader, gem_level level, gem_place place, const char *code,
                const char *subject, const char *format, ...)
{
    if (gem_halted(loader) || !gem_has_room_for(loader, level, place))
        return;
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&loader->message, format, arguments);
    va_end(arguments);
    gem_diagnose(loader, level, place, code, subject);
}

const char *gem_suggest(gem_loader *loader, const name_table *known, const char *name)
{
    if (known->names.count > GEM_MAX_COMPARED - loader->compared)
        return NULL;
    loader->compared += known->names.count;
    return names_nearest(known, known->names.count, name);
}

bool gem_spend(gem_loader *loader, gem_place place, size_t size)
{
    loader->expanded += size;
    if (loader->expanded > GEM_MAX_EXPANDED)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "the text expands to more than the limit of %d MiB", GEM_MAX_EXPANDED >> 20);
    return !gem_halted(loader);
}

bool gem_define_at(gem_loader *loader, gem_place place)
{
    bool is_new = place.origin != loader->via_origin;
    lode_place shown = gem_public_place(loader, place);
    /* The builder keeps each new chain and compares each old one, and a small file can make a
     * great many long ones. */
    size_t size = loader->via.bytes.count + strlen(shown.file);
    if (!gem_spend(loader, place, is_new ? size : size / 16))
        return false;
    lode_builder_at(loader->builder, &shown);
    return true;
}
