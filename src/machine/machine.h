/* The immutable machine: what the builder makes, and the runtime and the checks read. */
#ifndef LODE_MACHINE_H
#define LODE_MACHINE_H

#include "expressions.h"

/* A `when`: an expression, a function or neither. */
typedef struct guard {
    const expression *test;
    lode_id function; /* in the machine's `functions`, or LODE_NONE */
} guard;

static inline bool guard_exists(const guard *when)
{
    return when->test || when->function != LODE_NONE;
}

/* ---- Layers, and the dotted names that reach across them ---- */

/* A name such as "legs.run" or "parent.stunned" in a machine's `has`, `is` or `unless`. */
typedef struct dotted_name {
    const char *name;
    lode_space space; /* LODE_STATES or LODE_TAGS */
    const char *site; /* how a message about its first use begins: `state "aim", rule 1: ` */
    lode_place place;
} dotted_name;

/* What a dotted name means in one outer machine. Layers that never run together may share a name,
 * so there can be several targets, of which at most one is running. An open name has none. */
typedef struct dotted_targets {
    const lode_target *items;
    uint32_t count;
} dotted_targets;

/* An entry of the outer machine's table of all the layers below it.
 *
 * Each entry is followed by a copy of its own machine's table. So index i in the machine that runs
 * as entry e is entry e + 1 + i, which also holds for the outer machine, whose e is LODE_NONE. */
typedef struct layer_entry {
    const char *name;
    const lode_machine *machine;
    lode_id parent;               /* the entry that runs it, or LODE_NONE for the outer machine */
    lode_id next_namesake;        /* the next entry with this name, or LODE_NONE */
    const lode_id *outer_params;  /* for each of its parameters, the outer machine's */
    const lode_id *own_params;    /* for each of the outer machine's, its own or LODE_NONE */
    const dotted_targets *dotted; /* for each of its machine's `dotted` names */
    lode_place place;             /* where it is first listed, in its parent's machine */
} layer_entry;

/* The layers that a state or a machine lists, as written: indexes in that machine's own table. */
typedef struct layer_list {
    const lode_id *items;
    uint32_t count;
} layer_list;

/* The outer machine's entry for an item of a list in the machine that runs as `holder`. */
static inline lode_id layer_below(lode_id holder, lode_id listed)
{
    return holder + 1 + listed;
}

/* A dotted name, cut at its first dot. A layer's name holds no dot. */
typedef struct dotted_parts {
    char layer[LODE_MAX_NAME + 1];
    const char *rest;
    bool means_parent;
} dotted_parts;

/* False unless there is something on both sides of a dot. */
INTERNAL bool split_dotted(const char *name, dotted_parts *parts);

/* ---- The graph ---- */

typedef struct edge {
    uint16_t to;  /* a leaf */
    uint8_t kind; /* lode_edge_kind */
    lode_id tag;
} edge;

/* What a rule or an `on` table adds to its move. An amount that was left out is NULL, here and in
 * the structs below. */
typedef struct move_effects {
    const amount *offset, *fade;
    lode_handler action;
} move_effects;

typedef struct rule {
    guard when;
    lode_id state; /* LODE_NONE for any state */
    lode_id to;
    int32_t priority;
    lode_id steady_slot; /* its timer among an agent's, or LODE_NONE without `steady` */
    flicks after, steady;
    bool finished;
    bool restart;
    bool skips_active; /* an any-state rule or a parent's, without `restart` */
    bool has_amounts;  /* it has one of the next four */
    const amount *live_after, *live_steady, *at, *weight;
    const move_effects *effects; /* or NULL */
    uint32_t number;             /* among its state's rules as written, from 1 */
    const lode_id *unless;
    uint32_t unless_count;
    uint32_t unless_dotted_count;
    const lode_id *unless_dotted; /* the rest of `unless`, among the machine's `dotted` names */
    /* With `steady`: a hash of what its count means, which is its `when` and its `unless`. Saves
     * hold it, so it is the same on every platform and in every release. It is never 0. */
    uint64_t fingerprint;
    uint64_t former_fingerprint; /* with the old names of what `renamed` lists */
    uint32_t steady_nth;         /* among its state's `steady` rules with the same `to`, from 1 */
    lode_place place;
} rule;

/* One item of an `on` entry: a state's name, a handler, or a table with a guard. */
typedef struct on_item {
    lode_id to;    /* LODE_NONE for a handler, and for a table that only takes the message */
    bool is_table; /* the fields after `handler` are zero in any other item */
    bool force;
    lode_handler handler;
    const expression *test;
    lode_handler when_fn;
    int32_t priority;
    uint32_t unless_count, unless_dotted_count;
    const lode_id *unless, *unless_dotted; /* as in a rule */
    const move_effects *effects;           /* or NULL */
    const lode_place *place;
} on_item;

/* The items that are offered one message, in order. There is at least one. */
typedef struct on_entry {
    lode_id message;      /* in the machine's `messages` */
    lode_id to;           /* if its only item is a state's name, that state; otherwise LODE_NONE */
    lode_handler handler; /* if its only item is a handler, that one */
    uint32_t item_count;
    const on_item *items;
} on_entry;

STATIC_ASSERT(sizeof(on_entry) % sizeof(lode_id) == 0, "search_ids steps through on entries");

typedef struct on_table {
    const on_entry *entries; /* sorted by message */
    uint32_t count;
} on_table;

/* A moment of a state's timeline. */
typedef struct timeline_cue {
    flicks time;
    const amount *live_time;
    lode_handler handler;
    uint32_t number; /* among its state's cues as written, from 1 */
    lode_place place;
} timeline_cue;

/* A state has the tag from `from` up to but not including `to`. */
typedef struct tag_window {
    lode_id tag;
    flicks from, to; /* `to` is LODE_NEVER if the tag lasts until the state is left */
    const amount *live_from, *live_to;
    lode_place place;
} tag_window;

/* What a state or one of its ancestors has. */
enum {
    PATH_HAS_PRIORITY = 1, /* `priority` or `final` */
    PATH_HAS_CUES = 2,
    PATH_HAS_WINDOWS = 4,
    PATH_HAS_LAYERS = 8, /* the machine's own layers do not count */
    PATH_HAS_FINAL_CHILD = 16,
    PATH_HAS_SPEED = 32, /* here the machine's own counts too */
    PATH_HAS_DEFER = 64,
    PATH_HAS_RESUME = 128
};

/* States keep the ids of the order in which they were defined. */
typedef struct state {
    lode_id id, parent;
    lode_id start;      /* a child; LODE_NONE in a leaf */
    lode_id start_leaf; /* where `start` leads in the end; in a leaf, itself */
    lode_id transit;
    uint8_t depth;    /* 0 at the top */
    bool updates;     /* it, an ancestor or the machine has `update` */
    bool conditional; /* it has a `condition`, even one that names no request */
    bool gated;       /* it or an ancestor is conditional or has a `when` */
    bool has_steady;  /* some of `rules` have `steady` */
    bool is_open;     /* a leaf that every subset allows, not gated and without PATH_HAS_PRIORITY */
    uint8_t path_has; /* PATH_HAS_ bits */
    bool asks;        /* one of `rules` or any state's `when` has `has`, `is` or a dotted name */
    /* A leaf's rules in rank order, with its ancestors' and all any-state rules. */
    uint32_t rule_count;
    const rule *const *rules;
    lode_handler enter, update, exit, run;
    on_table on;
    flicks seconds;
    uint64_t tag_bits;   /* bit_of each of `tags` */
    uint64_t param_bits; /* bit_of each parameter in `rules`, its times or any state's `when` */
    /* If it has no `run`, and it, its ancestors and the machine have one `update` between them:
     * that one, and the state that has it or LODE_NONE. Otherwise the handler is zeroed. */
    lode_handler sole_update;
    lode_id sole_update_of;
    uint32_t tag_count;
    const lode_id *tags; /* ascending, with its ancestors' and the hidden ones */
    uint32_t edge_count;
    const edge *edges;   /* a leaf's, earliest first; at most one to each leaf */
    const lode_id *path; /* its ancestors from the top, then itself: depth + 1 states */
    guard when;
    const lode_id *conditions; /* requests */
    uint32_t condition_count;
    lode_id history_slot; /* its last leaf among an agent's, or LODE_NONE without `history` */
    const char *const *split;
    uint32_t split_count;
    int32_t priority; /* its own; 0 for none */
    bool final;
    bool has_final_child;
    bool restartable; /* its `run` may begin again, so it can be saved while it waits */
    uint32_t cue_count, window_count;
    const timeline_cue *cues;  /* its own, by time; as written if one has an expression */
    const tag_window *windows; /* its own, as written; they are not in `tags` */
    layer_list layers;         /* its own */
    lode_data meta;            /* its own; 0 for none */
    lode_data nearest_meta;    /* its own, or else the nearest ancestor's */
    const amount *live_seconds, *speed, *fade;
    bool loop, resume;
    uint8_t step; /* lode_step */
    uint32_t defer_count;
    const lode_id *deferred; /* ascending, in the machine's `messages` */
    const char *const *deferred_names;
    lode_place place;
} state;

STATIC_ASSERT(offsetof(state, tags) <= 168, "the fields that a tick reads stay at the front");

typedef struct request {
    lode_id tag; /* LODE_NONE if no state has it */
    lode_kind kind;
    int32_t priority;
    bool interrupt, resume;
    bool is_condition; /* some state's `condition` names it */
    uint32_t duration; /* at least 1 */
    flicks timeout;    /* 0 for none, and in all but a switch */
    lode_id exit;      /* a request; LODE_NONE for none, and in all but a job */
    /* Jobs, state requests and conditions shape routes. The first 64 of them have a bit each in
     * the route cache's keys; all other requests have 0. */
    uint64_t route_bit;
    const lode_id *twins; /* pairs of leaves, ascending by the first, which is unique */
    uint32_t twin_count;
    lode_place place;
} request;

typedef struct subset_term {
    bool is_tag;
    lode_id id; /* a tag, or a state with all its leaves */
} subset_term;

typedef struct subset_entry {
    bool enables;
    const subset_term *terms; /* all must match; an entry with an unknown name is left out */
    uint32_t term_count;
    lode_place place;
} subset_entry;

typedef struct subset {
    const uint64_t *allowed; /* a bit for each state */
    lode_id parent;
    const subset_entry *entries;
    uint32_t entry_count;
    lode_place place;
} subset;

/* A boolean parameter that clears itself. */
typedef struct trigger_param {
    lode_id param;
    flicks length; /* LODE_NEVER if it does not expire */
    const amount *live_length;
    bool is_cooldown;
} trigger_param;

/* Where a tag comes from. */
enum { TAG_IS_FIXED = 1, TAG_IS_WINDOWED = 2, TAG_IS_KNOWN = 4 };

/* The old names of one kind of thing, and what each is called in this machine. */
typedef struct rename_table {
    name_table old_names;
    const char **new_names; /* by the id of the old name */
} rename_table;

struct lode_machine {
    const state *states;
    /* Past `request_count` come the exits that are not declared as requests: one switch for each
     * name. One that names a state aims at a hidden tag, past `tag_count`, that has no name. */
    const request *requests;
    const subset *subsets;
    const rule *rules;             /* the any-state rules, then each state's, in written order */
    const lode_handler *functions; /* each distinct `when` function once */
    const double *param_defaults;
    const bool *param_is_boolean, *param_is_private;
    lode_id state_count, tag_count, request_count, param_count, subset_count, rule_count;
    lode_id function_count, steady_count, history_count;
    bool few_tags; /* at most 64, hidden ones too, so that `tag_bits` is exact */
    bool timed;    /* it has `seconds`, `after`, `steady`, `timeout`, `run`, a cue, a window or a
                      trigger, or one of its layers is timed */
    uint8_t depth; /* the greatest of any state */
    lode_handler update, moved, ended;
    on_table on;
    lode_id start;
    size_t edge_count;

    /* These tell of its own states and rules, not of its layers'. */
    bool exact;         /* it asks for exact timing */
    bool has_priority;  /* some state has `priority` or `final` */
    bool has_top_final; /* some top-level state is final */
    bool has_cues, has_windows;
    uint32_t most_cues;   /* in any one state */
    bool has_on_handlers; /* some `on` item is a handler, or has a `when` function */
    bool has_extended;    /* some expression is extended */
    bool asks;            /* it has `has`, `is` or a dotted name somewhere */
    bool has_actions;
    bool reads_fade;   /* some expression has `fading()` */
    bool has_weights;  /* in this and the next, its layers count too */
    bool has_playback; /* it has an amount, an action, `fading()`, `loop`, `resume`, `defer` or a
                          step */
    const amount *speed;
    const uint8_t *tag_sources; /* TAG_IS_ bits for each tag */

    /* The parameters, the triggers and `messages` include those of all its layers. */
    lode_id trigger_count;
    const lode_id *trigger_slots;  /* for each parameter, its slot or LODE_NONE */
    const trigger_param *triggers; /* by slot */

    layer_list own_layers; /* those that the machine itself lists */
    lode_id layer_count, dotted_count;
    const layer_entry *layers; /* all below it, parents first */
    name_table layer_names;
    const lode_id *first_namesakes;       /* the first entry for each of `layer_names` */
    const dotted_name *dotted;            /* those in its own definition */
    const dotted_targets *dotted_meaning; /* for each, when this is the outer machine */
    /* An error for each dotted name, here or in a layer, that only a machine further out can
     * resolve. A machine that has any cannot be spawned, and `spawn_error` is the text for that. */
    lode_report open_names;
    const char *spawn_error;

    const rule *const *steady_rules; /* by `steady_slot` */
    rename_table *renamed;           /* by lode_renamed_kind, or NULL if nothing was renamed */

    name_table names[LODE_RULES]; /* by lode_space */
    name_table messages;          /* the names in its `on` entries and `defer` lists */
    const char *name;
    void *user;
    lode_place place;
    const lode_place *tag_places; /* where each tag is first given */
    lode_report warnings;         /* from building */
    arena storage;                /* everything above; its allocator is the builder's */
    long
        references; /* the host's, and one for each builder, outer machine and world that uses it */
};

/* Any thread may call these. The last release frees the machine. NULL is harmless. */
INTERNAL void machine_retain(const lode_machine *machine);
INTERNAL void machine_release(const lode_machine *machine);

static inline bool is_leaf(const state *s)
{
    return s->start == LODE_NONE;
}

static inline bool has_seconds(const state *leaf)
{
    return leaf->seconds > 0 || leaf->live_seconds;
}

static inline bool has_after(const rule *r)
{
    return r->after > 0 || r->live_after;
}

/* Whether `outer` is `inner` or one of its ancestors. */
static inline bool encloses(const state *outer, const state *inner)
{
    return outer->depth <= inner->depth && inner->path[outer->depth] == outer->id;
}

/* Where `wanted` is among `count` ascending ids that lie `stride` apart, or NULL. */
static inline const lode_id *search_ids(const lode_id *ids, size_t count, size_t stride,
                                        lode_id wanted)
{
    while (count > 1) {
        size_t half = count / 2;
        ids += ids[half * stride] <= wanted ? half * stride : 0;
        count -= half;
    }
    return count > 0 && *ids == wanted ? ids : NULL;
}

/* The entry for one of the machine's messages, or NULL. */
static inline const on_entry *entry_in(const on_table *table, lode_id message)
{
    if (table->count == 0)
        return NULL;
    return (const on_entry *)(const void *)search_ids(&table->entries->message, table->count,
                                                      sizeof(on_entry) / sizeof(lode_id), message);
}

static inline bool has_tag(const lode_machine *machine, const state *s, lode_id tag)
{
    if (tag == LODE_NONE || !(s->tag_bits & bit_of((size_t)tag)))
        return false;
    return machine->few_tags || search_ids(s->tags, s->tag_count, 1, tag);
}

static inline const char *name_of(const lode_machine *machine, lode_space space, lode_id id)
{
    return machine->names[space].names.items[id];
}

/* The machine that runs as this entry; for LODE_NONE, the outer machine itself. */
static inline const lode_machine *layer_machine(const lode_machine *outer, lode_id layer)
{
    return layer == LODE_NONE ? outer : outer->layers[layer].machine;
}

/* What the dotted name with this index, in the machine that runs as `layer`, means. */
static inline dotted_targets targets_of_dotted(const lode_machine *outer, lode_id layer,
                                               lode_id dotted)
{
    return (layer == LODE_NONE ? outer->dotted_meaning : outer->layers[layer].dotted)[dotted];
}

/* A point within a microsecond before one of the leaf's cues moves to that cue. Otherwise rounding
 * would repeat or lose it. */
static inline flicks snap_to_cue(const state *leaf, flicks point, const double *params)
{
    flicks snapped = point;
    for (size_t i = 0; i < leaf->cue_count; i++) {
        flicks time = time_value(leaf->cues[i].time, leaf->cues[i].live_time, params);
        if (time > snapped && time - point <= LODE_FLICKS_PER_SECOND / 1000000)
            snapped = time;
    }
    return snapped;
}

/* ---- Older versions of a machine ---- */

/* The state, request, parameter or subset that has this name, or had it before a rename. */
static inline lode_id find_renamed(const lode_machine *machine, lode_space space, const char *name)
{
    lode_renamed_kind kind = space == LODE_STATES     ? LODE_RENAMED_STATE
                             : space == LODE_PARAMS   ? LODE_RENAMED_PARAM
                             : space == LODE_REQUESTS ? LODE_RENAMED_REQUEST
                                                      : LODE_RENAMED_SUBSET;
    const char *current = space == LODE_TAGS ? NULL : lode_machine_renamed(machine, kind, name);
    return lode_machine_find(machine, space, current ? current : name);
}

/* Whether the `steady` rule has this fingerprint, or had it before a rename. */
static inline bool rule_has_fingerprint(const rule *steady, uint64_t fingerprint)
{
    return steady->fingerprint == fingerprint || steady->former_fingerprint == fingerprint;
}

/* ---- Subsets ---- */

/* Whether the leaf matches every term. */
INTERNAL bool terms_match(const lode_machine *machine, const subset_term *terms, size_t count,
                          const state *leaf);
/* Says what makes the subset forbid the leaf: "subset with_item disables tag repair". */
INTERNAL void subset_explain(const lode_machine *machine, lode_id subset_id, lode_id leaf,
                             text *out);

#endif
