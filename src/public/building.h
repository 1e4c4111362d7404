/* ---- Diagnostics ----------------------------------------------------------------------- */

typedef struct lode_place {
    const char *file;
    uint32_t line, column; /* from 1; 0 if unknown */
    const char *via;       /* the includes and macros that led here, one a line */
    uint32_t key;          /* the host's own mark, handed back in diagnostics */
    bool lenient;          /* an unknown tag, condition or `enable` here is only a warning */
} lode_place;

typedef struct lode_diagnostic {
    bool is_error;
    const char *code;    /* the kind of finding, such as "unreachable" */
    const char *subject; /* the name that it is about, or "" */
    const char *message;
    lode_place place;
    bool is_advice;              /* less than a warning: only lode_machine_advise lists it */
    const lode_machine *machine; /* the layer's machine that it is about, or NULL */
} lode_diagnostic;

typedef struct lode_report {
    const lode_diagnostic *items;
    size_t count;
} lode_report;

/* ---- Building a machine ---------------------------------------------------------------- */

/* Lists of names end with NULL. */
typedef const char *const *lode_names;
#define LODE_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The most layers below one machine, counted through all levels, and the most levels. */
enum { LODE_MAX_LAYERS = 1024, LODE_MAX_LAYER_DEPTH = 16 };

/* The name among `known` that a misspelt one most likely means, or NULL. */
LODE_API const char *lode_suggest(const char *name, lode_names known);
/* The printf format with which a message offers such a name. */
#define LODE_DID_YOU_MEAN " (did you mean \"%s\"?)"

typedef enum lode_timing {
    LODE_TIMING_TICK, /* one move a tick */
    LODE_TIMING_EXACT /* no time is lost between moves */
} lode_timing;

typedef struct lode_machine_def {
    const char *name;
    const char *start;
    lode_handler update, moved, ended;
    bool last_edge_first; /* Gem's order among equally short routes */
    void *user;
    lode_timing timing;
    lode_names known_tags; /* tags that may be asked for even if no state has them */
} lode_machine_def;

typedef struct lode_state_def {
    const char *name;
    const char *parent;
    const char *start; /* a parent's first child */
    bool history;
    lode_names tags, to, from, from_tagged, condition, split;
    const char *transit;
    double seconds;
    const char *when; /* an expression; or give `when_fn` */
    lode_handler when_fn, enter, update, exit, run;
    bool amends;      /* it is an error if nothing else declares this state */
    int32_t priority; /* 1 or more makes the state easy to enter and hard to leave */
    bool final;       /* the end of the machine, or of the state's parent */
    lode_data meta;   /* any value of the host's; 0 for none */
} lode_state_def;

typedef enum lode_kind { LODE_SWITCH, LODE_ACTION, LODE_JOB, LODE_STATE } lode_kind;

typedef struct lode_request_def {
    const char *name;
    lode_kind kind;
    int32_t priority;
    bool interrupt;
    double timeout;    /* switch: seconds, 0 for none */
    uint32_t duration; /* job: ticks */
    const char *exit;  /* job */
    bool resume;       /* state */
    lode_names twins;  /* a state, its twin, a state, its twin... */
    bool amends;       /* it is an error if no other request and no tag has this name */
} lode_request_def;

typedef struct lode_rule_def {
    const char *state; /* NULL for any state */
    const char *to;
    const char *when; /* an expression; or give `when_fn` */
    lode_handler when_fn;
    int32_t priority;
    double after, steady;
    bool finished, restart;
    lode_names unless;
} lode_rule_def;

typedef struct lode_on_def {
    const char *state; /* NULL for the machine's own */
    const char *message;
    const char *to; /* a state; or give `handler` */
    lode_handler handler;
} lode_on_def;

/* One item in the list of an `on` entry: a state's name, a handler, or a table with a guard. */
typedef struct lode_on_item_def {
    const char *state; /* NULL for the machine's own */
    const char *message;
    const char *to; /* a state; or give `handler`. A table may have neither. */
    lode_handler handler;
    bool is_table;    /* any field below also makes it a table */
    const char *when; /* an expression; or give `when_fn` */
    lode_handler when_fn;
    lode_names unless;
    int32_t priority;
    bool force; /* it may leave a state that has `priority` or `final` */
} lode_on_item_def;

/* A handler that is called once, when the state has been active for `seconds`. */
typedef struct lode_cue_def {
    const char *state;
    double seconds;
    lode_handler handler;
} lode_cue_def;

/* The state has the tag from `from` seconds up to but not including `to`. */
typedef struct lode_window_def {
    const char *state;
    const char *tag;
    double from, to; /* a `to` of 0 or LODE_FOREVER means until the state is left */
} lode_window_def;

/* A machine that runs while a state is active. It must outlive the machine that is being built. */
typedef struct lode_layer_def {
    const char *state; /* NULL for one that runs beside every state */
    const lode_machine *machine;
    const char *name; /* NULL for the machine's name */
} lode_layer_def;

typedef enum lode_renamed_kind {
    LODE_RENAMED_MACHINE,
    LODE_RENAMED_STATE,
    LODE_RENAMED_PARAM,
    LODE_RENAMED_REQUEST,
    LODE_RENAMED_SUBSET,
    LODE_RENAMED_LAYER
} lode_renamed_kind;

/* What something was called in an earlier version of the machine, for restores and reloads. */
typedef struct lode_renamed_def {
    lode_renamed_kind kind;
    const char *old_name;
    const char *new_name; /* NULL for LODE_RENAMED_MACHINE */
} lode_renamed_def;

typedef struct lode_param_def {
    const char *name;
    bool is_boolean;
    double value;    /* booleans are 0 and 1 */
    bool is_trigger; /* a boolean that begins false and clears itself */
    double seconds;  /* how long a trigger stays set, or LODE_FOREVER */
} lode_param_def;

typedef struct lode_subset_def {
    const char *name;
    const char *from;
    /* Each is one entry, and matches the states that match all its names. Disable comes first. */
    lode_names disable, enable;
} lode_subset_def;

/* NULL without memory. Every builder call takes that NULL, and lode_builder_finish reports it. */
LODE_API lode_builder *lode_builder_create(const lode_allocator *allocator);
/* Frees the builder. The machine that it made stays valid. */
LODE_API void lode_builder_destroy(lode_builder *builder);
/* The allocator that the builder uses, for a loader's own memory. */
LODE_API const lode_allocator *lode_builder_allocator(const lode_builder *builder);

/* Says where the definitions that follow were written. */
LODE_API void lode_builder_at(lode_builder *builder, const lode_place *place);

/* Definitions come in any order, and may name what follows. Naming the machine, a state or a
 * subset again adds to it: lists grow (`split` is replaced), and other fields that are not zero
 * replace. Naming a request, parameter or `on` entry again replaces it, though twins add up. */

/* Sets the machine's name, start, timing and handlers. */
LODE_API void lode_define_machine(lode_builder *builder, const lode_machine_def *def);
/* Adds a state, or adds to one. */
LODE_API void lode_define_state(lode_builder *builder, const lode_state_def *def);
/* Declares a request, which aims at the tag of its name. */
LODE_API void lode_define_request(lode_builder *builder, const lode_request_def *def);
/* Appends a rule to a state's rules, or to the machine's. */
LODE_API void lode_define_rule(lode_builder *builder, const lode_rule_def *def);
/* Sets the `on` entry for a message to one state or handler, in place of all its items. */
LODE_API void lode_define_on(lode_builder *builder, const lode_on_def *def);
/* Appends an item to the `on` entry for a message. */
LODE_API void lode_define_on_item(lode_builder *builder, const lode_on_item_def *def);
/* Declares a parameter with its default, or a trigger. */
LODE_API void lode_define_param(lode_builder *builder, const lode_param_def *def);
/* Adds a subset, or adds entries to one. */
LODE_API void lode_define_subset(lode_builder *builder, const lode_subset_def *def);
/* Adds a cue to a state's timeline. */
LODE_API void lode_define_cue(lode_builder *builder, const lode_cue_def *def);
/* Adds a window to a state. */
LODE_API void lode_define_window(lode_builder *builder, const lode_window_def *def);
/* Appends a layer to a state's layers, or to the machine's. */
LODE_API void lode_define_layer(lode_builder *builder, const lode_layer_def *def);
/* Records an old name. It must no longer exist, and the new one must. */
LODE_API void lode_define_renamed(lode_builder *builder, const lode_renamed_def *def);

/* Copies out a request as defined so far, without its twins, to be changed and defined again. */
LODE_API bool lode_builder_request(const lode_builder *builder, const char *name,
                                   lode_request_def *def);

/* Adds a loader's own finding. An error makes lode_builder_finish fail. */
LODE_API void lode_builder_diagnose(lode_builder *builder, const lode_diagnostic *diagnostic);

/* Validates and makes the machine, which does not depend on the builder. Call it once. */
LODE_API lode_status lode_builder_finish(lode_builder *builder, lode_machine **machine);

/* Every problem found so far. It lasts until the next call on the builder. */
LODE_API lode_report lode_builder_report(const lode_builder *builder);
