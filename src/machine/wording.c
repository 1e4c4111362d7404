/* Names, sites and places in diagnostics. */
#include "wording.h"

static void text_add_escaped(text *out, const char *name)
{
    for (; *name; name++) {
        if (*name == '"' || *name == '\\')
            text_add(out, "\\%c", *name);
        else if (*name == '\n')
            text_add(out, "\\n");
        else if ((unsigned char)*name < ' ')
            text_add(out, "\\%03d", *name);
        else
            text_add_bytes(out, name, 1);
    }
}

void text_add_name(text *out, const char *name)
{
    text_add_bytes(out, "\"", 1);
    text_add_escaped(out, name);
    text_add_bytes(out, "\"", 1);
}

static const char *place_string(const char *string, name_table *strings, arena *storage)
{
    lode_id id = string ? names_intern(strings, storage, string) : LODE_NONE;
    return id == LODE_NONE ? NULL : strings->names.items[id];
}

lode_place place_keep(const lode_place *place, name_table *strings, arena *storage)
{
    lode_place kept = *place;
    kept.file = place_string(place->file, strings, storage);
    kept.via = place_string(place->via, strings, storage);
    return kept;
}

void text_add_site(text *out, site at)
{
    if (at.name) {
        text_add(out, "%s ", at.noun);
        text_add_name(out, at.name);
    }
    if (at.field)
        text_add(out, "%s%s", at.name ? ", " : "", at.field);
    if (at.number > 0)
        text_add(out, " %lu", (unsigned long)at.number);
    if (at.name || at.field)
        text_add(out, ": ");
}

void text_add_suggestion(text *out, const char *name)
{
    if (!name)
        return;
    text escaped = text_make(&out->allocator);
    text_add_escaped(&escaped, name);
    text_add(out, LODE_DID_YOU_MEAN, text_string(&escaped));
    out->failed |= escaped.failed;
    text_free(&escaped);
}
