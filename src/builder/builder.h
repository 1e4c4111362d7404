/* The builder's drafts, which are the definitions as they were given, and its problems. */
#ifndef LODE_BUILDER_H
#define LODE_BUILDER_H

#include "../machine/machine.h"
#include "../machine/words.h"

/* A name or an expression, and where it was written. */
typedef struct written {
    const char *name; /* NULL if it was not given */
    const lode_place *place;
} written;

typedef enum listed_as {
    LISTED_TAG,
    LISTED_TO,
    LISTED_TRANSIT,
    LISTED_FROM,
    LISTED_FROM_TAGGED,
    LISTED_CONDITION,
    LISTED_TWINS,
    LISTED_DISABLE,
    LISTED_ENABLE,
    LISTED_KNOWN_TAG,
    LISTED_DEFER
} listed_as;

/* One list of names in one definition. Lists grow by adding listings. */
typedef struct listing {
    listed_as role;
    lode_id owner; /* a state, request or subset, by the role */
    lode_names names;
    size_t count;
    const lode_place *place;
} listing;

typedef struct draft_state {
    written parent, start, transit, when;
    bool history, declared, final, restartable, loop, resume;
    lode_step step;
    int32_t priority;
    lode_data meta;
    lode_amount seconds, speed, fade;
    lode_names split;
    lode_handler when_fn, enter, update, exit, run;
    const lode_place *place;
} draft_state;

typedef struct draft_request {
    lode_request_def def; /* `amends` stays set until something declares it */
    const lode_place *place, *exit_place;
} draft_request;

typedef struct draft_rule {
    lode_rule_def def;
    const lode_place *place;
} draft_rule;

typedef struct draft_on {
    lode_on_item_def def;
    bool replaces; /* it takes the place of the earlier items for its state and message */
    const lode_place *place;
} draft_on;

typedef struct draft_param {
    lode_param_def def;
    const lode_place *place;
    const char *layer; /* the layer that it was gained from, or NULL for the machine's own */
} draft_param;

typedef struct draft_cue {
    lode_cue_def def;
    const lode_place *place;
} draft_cue;

typedef struct draft_window {
    lode_window_def def;
    const lode_place *place;
} draft_window;

typedef struct draft_layer {
    lode_layer_def def;
    const lode_place *place;
} draft_layer;

typedef struct draft_rename {
    lode_renamed_def def;
    const lode_place *place;
} draft_rename;

typedef struct draft_subset {
    written from;
    const lode_place *place;
} draft_subset;

struct lode_builder {
    arena storage; /* its `failed` stands for every failed allocation */
    const lode_place *here;
    name_table place_strings;

    lode_machine_def machine;
    const lode_place *machine_place, *start_place;
    name_table names[LODE_RULES];
    ARRAY(draft_state) states;
    ARRAY(draft_request) requests;
    ARRAY(draft_param) params;
    ARRAY(draft_subset) subsets;
    ARRAY(draft_rule) rules;
    ARRAY(draft_on) ons;
    ARRAY(draft_cue) cues;
    ARRAY(draft_window) windows;
    ARRAY(draft_layer) layers;
    ARRAY(draft_rename) renames;
    ARRAY(listing) listings;

    ARRAY(lode_diagnostic) problems;
    size_t error_count, warning_count;
    uint64_t suggestion_work;
    bool over_limit, finished;
};

/* The draft of the parameter, which is zeroed if it is new. NULL after a problem. */
INTERNAL draft_param *draft_of_param(lode_builder *builder, const char *name);

/* ---- problems.c ---- */

/* An error with the code "invalid". */
INTERNAL void problem_invalid(lode_builder *builder, site at, const char *format, ...)
    FORMATS(3, 4);
/* An error whose text is `before`, a name in quotes and `after`. */
INTERNAL void problem_naming(lode_builder *builder, site at, const char *before, const char *name,
                             const char *after);
/* Stops the builder with an error such as "over the limit of 65000 states". */
INTERNAL void problem_limit(lode_builder *builder, site at, long limit, const char *what);

typedef enum wanted_name {
    WANTED_STATE,
    WANTED_SUBSET,
    WANTED_REQUEST,
    WANTED_TAG, /* from here on, a lenient place makes it a warning */
    WANTED_CONDITION,
    WANTED_ENTRY,
    WANTED_EXIT,
    WANTED_DISABLED /* always a warning, since disabling nothing does no harm */
} wanted_name;

INTERNAL void problem_unknown(lode_builder *builder, site at, wanted_name wanted, const char *name);
/* Adds ` (did you mean "chase"?)` if a name in the space is near. */
INTERNAL bool problem_suggest(lode_builder *builder, text *out, lode_space space, const char *name);
INTERNAL bool problem_suggest_among(lode_builder *builder, text *out, const name_table *known,
                                    const char *name);
/* problem_begin starts a message with its site. problem_end records the message and frees it. */
INTERNAL text problem_begin(lode_builder *builder, site at);
INTERNAL void problem_end(lode_builder *builder, site at, text *message, bool is_error,
                          const char *code, const char *subject);

#endif
