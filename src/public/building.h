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
} lode_diagnostic;

typedef struct lode_report {
    const lode_diagnostic *items;
    size_t count;
} lode_report;

/* ---- Building a machine ---------------------------------------------------------------- */

/* Lists of names end with NULL. */
typedef const char *const *lode_names;
#define LODE_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct lode_machine_def {
    const char *name;
    const char *start;
    lode_handler update, moved, ended;
    bool last_edge_first; /* Gem's order among equally short routes */
    void *user;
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
    bool amends; /* it is an error if nothing else declares this state */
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

typedef struct lode_param_def {
    const char *name;
    bool is_boolean;
    double value; /* booleans are 0 and 1 */
} lode_param_def;

typedef struct lode_subset_def {
    const char *name;
    const char *from;
    /* Each is one entry, and matches the states that match all its names. Disable comes first. */
    lode_names disable, enable;
} lode_subset_def;

/* NULL without memory. Every builder call takes that NULL, and lode_builder_finish reports it. */
LODE_API lode_builder *lode_builder_create(const lode_allocator *allocator);
LODE_API void lode_builder_destroy(lode_builder *builder);
LODE_API const lode_allocator *lode_builder_allocator(const lode_builder *builder);

/* Says where the definitions that follow were written. */
LODE_API void lode_builder_at(lode_builder *builder, const lode_place *place);

/* Definitions come in any order, and may name what follows. Naming the machine, a state or a
 * subset again adds to it: lists grow (`split` is replaced), and other fields that are not zero
 * replace. Naming a request, parameter or `on` entry again replaces it, though twins add up. */
LODE_API void lode_define_machine(lode_builder *builder, const lode_machine_def *def);
LODE_API void lode_define_state(lode_builder *builder, const lode_state_def *def);
LODE_API void lode_define_request(lode_builder *builder, const lode_request_def *def);
LODE_API void lode_define_rule(lode_builder *builder, const lode_rule_def *def);
LODE_API void lode_define_on(lode_builder *builder, const lode_on_def *def);
LODE_API void lode_define_param(lode_builder *builder, const lode_param_def *def);
LODE_API void lode_define_subset(lode_builder *builder, const lode_subset_def *def);

/* Copies out a request as defined so far, without its twins, to be changed and defined again. */
LODE_API bool lode_builder_request(const lode_builder *builder, const char *name,
                                   lode_request_def *def);

/* Adds a loader's own finding. An error makes lode_builder_finish fail. */
LODE_API void lode_builder_diagnose(lode_builder *builder, const lode_diagnostic *diagnostic);

/* Validates and makes the machine, which does not depend on the builder. Call it once. */
LODE_API lode_status lode_builder_finish(lode_builder *builder, lode_machine **machine);

/* Every problem found so far. It lasts until the next call on the builder. */
LODE_API lode_report lode_builder_report(const lode_builder *builder);
