/* The word for each value of a public enum, and names and places in messages. */
#include "words.h"

/* Defines a function that looks a value up, and checks that the table is as long as the enum. */
#define DEFINE_WORDS(function, type, count, ...)                                                   \
    const char *function(type value)                                                               \
    {                                                                                              \
        static const char *const words[] = {__VA_ARGS__};                                          \
        STATIC_ASSERT(COUNT_OF(words) == (count), "each value has a word");                        \
        return (size_t)value < COUNT_OF(words) ? words[value] : NULL;                              \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
DEFINE_WORDS(lode_status_name, lode_status, LODE_FAILED + 1, "ok", "no memory", "invalid", "stale",
             "busy", "limit", "failed")

DEFINE_WORDS(lode_hook_name, lode_hook, LODE_MOVE_ACTION + 1, "enter", "update", "exit", "run",
             "when", "on", "on", "moved", "ended", "cue", "when", "action")

DEFINE_WORDS(lode_ending_name, lode_ending, LODE_CANCELLED + 1, "done", "expired", "overridden",
             "cancelled")

DEFINE_WORDS(lode_kind_name, lode_kind, LODE_STATE + 1, "switch", "action", "job", "state")

DEFINE_WORDS(lode_space_name, lode_space, LODE_RULES + 1, "state", "tag", "request", "parameter",
             "subset", "rule")

DEFINE_WORDS(lode_edge_kind_name, lode_edge_kind, LODE_EDGE_FROM_TAGGED + 1, "to", "transit",
             "from", "from_tagged")

DEFINE_WORDS(lode_cause_name, lode_cause, CAUSE_COUNT, "request", "change", "rule", "transit",
             "message", "spawn", "restore", "reload")

DEFINE_WORDS(lode_verdict_name, lode_verdict, VERDICT_COUNT, "moves", "outranked", "reached",
             "waits", "blocked", "held", "no_route", "inadmissible", "false", "unasked", "off",
             "unhandled", "protected", "replaced")

DEFINE_WORDS(lode_event_name, lode_event_kind, EVENT_KIND_COUNT, "spawned", "requested", "ended",
             "message", "decided", "moved", "oscillated", "restored", "removed", "ticked", "cue",
             "layer_started", "layer_stopped", "rewound", "dropped", "sent", "param",
             "clock_changed")
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ---- Names, sites and places ---- */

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
