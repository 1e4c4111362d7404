/* The recorder. It is an observer of its world, and docs/inspector.md has the format of a trace.
 *
 * Putting a why into words costs as much as hundreds of turns. So the recorder hashes what a why
 * depends on (whys.c), and asks for the words only when that hash is new. */
#ifndef LODE_TRACE_H
#define LODE_TRACE_H

#include "../runtime/runtime.h"

/* Remembers the numbers of what a trace has defined, by 64-bit hashes. */
typedef struct memo_entry {
    uint64_t key;
    uint64_t number; /* 0 in a free entry */
} memo_entry;

/* Zeroed, it is empty. When it is full or has no memory it forgets, which only costs a repeat. */
typedef struct memo {
    memo_entry *entries;
    size_t count, capacity;
} memo;

/* The kinds of line that give a number to something, so that later lines can refer to it. */
typedef enum definition_kind {
    DEFINES_MACHINE,
    DEFINES_REASON,
    DEFINES_WHY,
    DEFINITION_KINDS
} definition_kind;

enum { LOST_KINDS = 3 }; /* a change, a request and a message */

/* What the trace has said of one agent or layer. */
typedef struct track {
    uint64_t why_key, lost_key;
    uint64_t why;      /* the last one written since its last move, or 0 */
    uint64_t decision; /* the why of the move in progress, or 0 */
    uint64_t losses[LOST_KINDS];
    uint64_t population;   /* its number */
    uint64_t listed_until; /* the world's serial when its requests were listed */
    /* A reader takes its time in the state to be `spent` at the world's time `since`, and to run
     * on at `rate`. */
    flicks spent, since;
    double rate;
    double speed;
    flicks pause_end; /* LODE_NEVER for a pause without an end, and 0 for none */
    ARRAY(lode_id) open_windows;
    uint32_t generation, number;
    bool is_wanted;   /* what the host's `follows` answered */
    bool is_followed; /* it has arrived in the trace, and has not left */
    bool is_listed;   /* in the recorder's `followed` */
} track;

typedef struct recorder {
    lode_world *world;
    lode_record_def def;
    text out;     /* the lines that the host has not been given yet */
    text scratch; /* a definition that may prove to be a repeat */
    memo known;
    uint64_t defined[DEFINITION_KINDS];
    ARRAY(track) tracks;      /* by slot */
    ARRAY(uint32_t) followed; /* the slots of agents, in order of arrival */
    uint64_t tick;            /* the last one written */
    flicks tick_time;
    flicks moment, written_moment; /* of the event in hand, and of the last line */
    bool in_tick;
    bool needs_host_line;
    bool has_failed; /* a function of the host's has, during this event */
    bool is_ending;  /* its last line is being handed over */
    bool is_stopped;
    unsigned busy; /* how many calls are using it, so that a stop must not free it */
} recorder;

/* ---- json.c: its bytes depend on neither the platform nor the locale ---- */

#define JSON_LITERAL(out, literal) text_add_bytes(out, literal, sizeof(literal) - 1)

/* Each of these begins with a comma, unless it comes first in its list or follows its key. */
INTERNAL void json_open(text *out, char bracket);
INTERNAL void json_key(text *out, const char *key);
/* NULL is null. */
INTERNAL void json_string(text *out, const char *string);
INTERNAL void json_integer(text *out, int64_t value);
/* JSON has no infinity, so that becomes a string. */
INTERNAL void json_number(text *out, double value);
INTERNAL void json_boolean(text *out, bool value);
/* With nine decimals at most, which tell every two flicks apart. */
INTERNAL void json_seconds(text *out, flicks time);

/* These write a key and its value, or nothing if the value is NULL, 0 or false. */
INTERNAL void json_string_field(text *out, const char *key, const char *string);
INTERNAL void json_integer_field(text *out, const char *key, int64_t value);
INTERNAL void json_number_field(text *out, const char *key, double value);
INTERNAL void json_seconds_field(text *out, const char *key, flicks time);
INTERNAL void json_flag_field(text *out, const char *key, bool value);
/* If the words have make_why's marks of running times in them, the field "timed" follows. */
INTERNAL void json_words_field(text *out, const char *key, const char *words);

/* A list that stays empty is left out, so its key is written with its first item. */
typedef struct lazy_list {
    text *out;
    const char *key;
    bool is_open;
} lazy_list;

INTERNAL text *next_list_item(lazy_list *list);
INTERNAL void close_lazy_list(const lazy_list *list);

/* The inside of a string, without its quotes. */
INTERNAL void json_characters(text *out, const char *bytes, size_t size);

/* ---- lines.c ---- */

/* Hashes of different things share the table, so each kind begins from a seed of its own. */
#define MACHINE_SEED UINT64_C(0x243f6a8885a308d3)
#define WHY_SEED UINT64_C(0x13198a2e03707344)

/* 0 if it does not know the key. */
INTERNAL uint64_t memo_find(const memo *known, uint64_t key);
INTERNAL void memo_keep(memo *known, const lode_allocator *allocator, memo_entry entry);
INTERNAL void memo_free(memo *known, const lode_allocator *allocator);

/* Begins a line of that kind, and returns where the rest of it goes. */
INTERNAL text *begin_line(recorder *rec, const char *kind);
/* The same for a line about an agent or a layer, at the moment in hand. With NULL it is about
 * nobody. */
INTERNAL text *begin_event_line(recorder *rec, const char *kind, const agent *a);
INTERNAL void end_line(recorder *rec);

/* Writes the world's tick and time. `jump` says why they did not follow the last, or is NULL. */
INTERNAL void write_tick_line(recorder *rec, const char *jump);

/* A trace goes into bug reports, and a whole path would tell the user's name. This gives the end of
 * the path that a trace may hold: see lode_record_def's `folder`. */
INTERNAL const char *shorten_path(const recorder *rec, const char *path, size_t size);
/* Writes an error's text as a string, with each path in it shortened. */
INTERNAL void write_error_text(const recorder *rec, text *out, const char *message);

/* Gives the number of the definition in `json`, and writes it if it is new. It empties `json`. */
INTERNAL uint64_t define_once(recorder *rec, definition_kind kind, text *json);

/* ---- machine_line.c ---- */

/* The number of the record's machine, whose line is written at first use. It may call the host. */
INTERNAL uint64_t define_machine(recorder *rec, const agent *a);
/* A parameter's value, as a boolean if that is its type. */
INTERNAL void write_param_value(text *out, const lode_machine *machine, lode_id param,
                                double value);

static inline bool is_trigger_param(const lode_machine *machine, lode_id param)
{
    return machine->trigger_count > 0 && machine->trigger_slots[param] != LODE_NONE;
}

/* ---- whys.c ---- */

/* Covers all that the whys of an agent and its layers depend on, except what they have lost. Times
 * count from the entry to the state, as make_why's marks do, so agents that are in the same
 * position have the same key. Whatever a why begins to read must be added here. */
INTERNAL uint64_t key_of_whys(const lode_world *world, const agent *outer);
/* Covers what the record has lost. It is 0 if that is nothing. */
INTERNAL uint64_t key_of_losses(agent *a);

/* The number of the record's why, whose lines are written if they are new. `key` is its agent's
 * key_of_whys. */
INTERNAL uint64_t define_why(recorder *rec, agent *a, uint64_t key);
/* A loss stays in a why until the next of its kind, but is written once. */
INTERNAL void write_losses(recorder *rec, agent *a);

/* ---- tracks.c ---- */

/* Each takes an agent or a layer that is followed, and writes only what is new. */
INTERNAL void sample_clock(recorder *rec, const agent *a);
INTERNAL void sample_windows(recorder *rec, const agent *a);
/* This one takes only an agent. */
INTERNAL void sample_speed_and_pause(recorder *rec, const agent *outer);
/* All of it, with its losses and its why. `key` is its agent's key_of_whys. */
INTERNAL void sample_record(recorder *rec, agent *a, uint64_t key);

/* NULL unless the trace follows that agent or layer. */
static inline track *track_of(const recorder *rec, const agent *a)
{
    track *t = a->slot < rec->tracks.count ? &rec->tracks.items[a->slot] : NULL;
    return t && t->is_followed && t->generation == a->generation ? t : NULL;
}

/* Follows an agent that is new to the trace, if the host wants it. `cause` says how it came. */
INTERNAL void consider_agent(recorder *rec, agent *outer, const char *cause);
/* Writes all of an agent or a layer, which replaces what the trace has said of it. */
INTERNAL void write_arrival(recorder *rec, agent *a, const char *cause);
/* Writes whatever is new about an agent that is followed, and about its layers. */
INTERNAL void sample_agent(recorder *rec, agent *outer);
INTERNAL void sample_all_agents(recorder *rec);
/* Writes every agent of the world anew, and the removal of those that it has not got. */
INTERNAL void write_all_agents(recorder *rec, const char *cause);
INTERNAL void free_tracks(recorder *rec);

/* These lines are written both on arrival and for an event. */
INTERNAL void write_request_line(recorder *rec, const agent *a, lode_id id, int32_t priority);
INTERNAL void write_param_line(recorder *rec, const agent *outer, lode_id id, double value,
                               lode_ending ending);
/* `sent` has the fields of a LODE_EVENT_SENT. */
INTERNAL void write_sent_line(recorder *rec, const agent *outer, const lode_event *sent);

#endif
