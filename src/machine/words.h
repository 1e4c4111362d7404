/* The words for enums, names and places, which all messages share. */
#ifndef LODE_WORDS_H
#define LODE_WORDS_H

#include "../base/base.h"

enum {
    CAUSE_COUNT = LODE_BY_RELOAD + 1,
    VERDICT_COUNT = LODE_REPLACED + 1,
    EVENT_KIND_COUNT = LODE_EVENT_CLOCK_CHANGED + 1
};

/* What a message begins with: `state "patrol", rule 1: `. Every part but the place is optional. */
typedef struct site {
    const lode_place *place;
    const char *noun, *name;
    const char *field;
    uint32_t number;
} site;

static inline site site_of(const lode_place *place, const char *noun, const char *name,
                           const char *field)
{
    site made = {place, noun, name, field, 0};
    return made;
}

/* Adds the name in quotes, on one line whatever it holds. */
INTERNAL void text_add_name(text *out, const char *name);
/* Copies a place. Equal strings are kept once, through the table. */
INTERNAL lode_place place_keep(const lode_place *place, name_table *strings, arena *storage);
INTERNAL void text_add_site(text *out, site at);
/* Adds ` (did you mean "chase"?)`, or nothing for NULL. */
INTERNAL void text_add_suggestion(text *out, const char *name);

#endif
