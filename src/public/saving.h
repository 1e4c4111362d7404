/* Saving and restoring agents and worlds, rolling back, and reloading.
 * It is a part of lodestate.h, which is the header to include. */

/* ---- Saving an agent ------------------------------------------------------------------- */

/* The format that saves are written in. Fields marked (2) or (3) are read only from that format
 * on. */
#define LODE_SAVE_FORMAT 3
#define LODE_NEVER INT64_MAX

/* Times in a save are flicks on the agent's own clock. */
typedef struct lode_saved_state {
    const char *name;
    int64_t entered;
} lode_saved_state;

typedef struct lode_saved_history {
    const char *parent, *leaf;
} lode_saved_history;

typedef struct lode_saved_steady {
    const char *state; /* NULL for an any-state rule */
    const char *to;
    uint32_t nth; /* among that state's `steady` rules to that target, from 1 */
    int64_t since;
    uint64_t fingerprint; /* (2) of the rule's condition; with 0, `nth` alone finds the rule */
} lode_saved_steady;

typedef struct lode_saved_request {
    const char *name;
    int32_t priority;
    lode_data data;
    int64_t expires; /* or LODE_NEVER */
    uint32_t missed;
    bool called, brought;
    const char *exit_of; /* the job that queued it, or NULL */
} lode_saved_request;

/* A request that had ended when a handler made the save, but `ended` had not been told yet. */
typedef struct lode_saved_ending {
    const char *name;
    const char *how; /* as lode_ending_name spells it */
    int32_t priority;
    lode_data data;
    bool queues_exit;
} lode_saved_ending;

typedef struct lode_saved_change {
    const char *state;
    int32_t priority;
    lode_data data;
    bool by_host;
    bool forced;          /* (2) */
    const char *asked_in; /* (2) the state whose handler asked, where states have priorities */
} lode_saved_change;

typedef struct lode_saved_message {
    const char *name;
    lode_data data;
    int64_t due;
    bool scoped;       /* (2) */
    const char *layer; /* (2) whose move drops a scoped message; NULL for the agent's */
    bool has_entry;    /* (3) the machine had an `on` entry for it */
} lode_saved_message;

/* A trigger that is set. */
typedef struct lode_saved_trigger {
    const char *name;
    int64_t expires; /* or LODE_NEVER */
    bool seen;       /* a decision has been made with it */
    bool by_update;  /* the agent's own `update` set it */
    bool is_new;     /* (3) it has not yet lasted to the end of a tick */
} lode_saved_trigger;

/* Only format 2 has these: a state's cues have fired up to the time spent in it, but for `due`. */
typedef struct lode_saved_cues {
    const char *state;
    uint32_t due;
} lode_saved_cues;

typedef struct lode_saved_cue {
    int64_t time; /* since its state was entered */
    bool fired;
} lode_saved_cue;

typedef struct lode_saved_timeline {
    const char *state;
    const lode_saved_cue *cues; /* as written */
    size_t cue_count;
} lode_saved_timeline;

/* A wait that the agent has passed in a list of steps, or the start of the list. */
typedef struct lode_saved_step {
    const char *name;
    uint32_t calls; /* of functions, from there to the next wait */
} lode_saved_step;

/* A playhead, a fade, a kept message, or a part of a state that can resume. The kind decides what
 * the other fields mean, and the order of the notes matters. */
typedef struct lode_saved_note {
    const char *kind;
    uint32_t level; /* how many parked layers down it is */
    const char *state, *name, *layer;
    int64_t time, position, other;
    bool is_endless; /* in place of `other` */
    double number;
    uint32_t index, flags;
    lode_data data, memory;
} lode_saved_note;

struct lode_save {
    uint32_t format;
    const char *machine, *state, *previous, *subset;
    int64_t clock, entered;
    int64_t busy_until; /* or LODE_NEVER */
    bool paused, run_over;
    lode_data data;
    const lode_saved_state *ancestors;
    const lode_saved_history *history;
    const lode_saved_steady *steady;
    const lode_param_value *params; /* those that were ever set; the others have their defaults */
    const lode_saved_request *requests; /* in order of arrival */
    const lode_saved_change *changes;
    const lode_saved_message *messages; /* in order of delivery */
    size_t ancestor_count, history_count, steady_count, param_count;
    size_t request_count, change_count, message_count;

    /* These are (2). */
    bool run_waiting;   /* `run` has begun, and is not over */
    bool run_unstarted; /* only in format 2: it has not, though time has passed in the state */
    bool run_failed;
    uint32_t unentered; /* how many of the innermost active states still await their `enter` */
    lode_data memory;
    uint32_t token, tokens; /* that of this stay or 0, and how many the agent has given out */
    bool has_speed;         /* other than 1 */
    double speed;
    /* These three are flicks of the world's time. */
    int64_t at_speed_for; /* since the last change of speed, so that the clock rounds the same */
    int64_t pause_left;   /* of a timed pause */
    int64_t pause_due;    /* the length of one that has not begun */
    const lode_saved_ending *endings;
    const lode_saved_cues *due_cues;
    const lode_saved_trigger *triggers;
    const struct lode_saved_layer *layers; /* those that run, in the order of their turns */
    size_t ending_count, due_cue_count, trigger_count, layer_count;

    /* These are (3). */
    const char *final_state; /* the top-level final state that the agent is in, or NULL */
    const lode_saved_timeline *timelines; /* of the active states */
    size_t timeline_count;
    uint32_t waits;               /* why the machine waits for a frame, or 0 */
    bool has_waited, has_updated; /* since it entered the leaf, as far as that still matters */
    bool asks_functions;          /* in its next decision that is not held back */
    const char *catches_up_to;    /* the state whose time would count from `waits_since`, or NULL */
    int64_t waits_since;
    const lode_saved_step *steps;
    const lode_saved_note *notes;
    size_t step_count, note_count;
    bool has_generator; /* otherwise its random numbers start from its id */
    uint64_t generator;
};

/* What a layer shares with its agent is zero in `save`: the format and the machine's name, the
 * clock with its speed and pauses, `tokens`, parameters, triggers, messages and layers. */
typedef struct lode_saved_layer {
    lode_save save;
    const char *name;
} lode_saved_layer;

/* Saves the agent. The save has copies of all names, and does not retain data. Free it with
 * lode_free. While the agent is leaving a state in a move, so in `exit` and in a `run` that is
 * being closed, this is LODE_BUSY. It is refused while a `run` waits in a state that is not
 * restartable, and so are lode_world_save and lode_world_snapshot. */
LODE_API lode_status lode_agent_save(lode_agent agent, const lode_save **save);
/* Puts the agent in the saved condition. A save that names something which the machine lacks is
 * refused, and a refused save changes nothing. */
LODE_API lode_status lode_agent_restore(lode_agent agent, const lode_save *save, void *context);

typedef enum lode_loss_kind {
    LODE_LOST_STATE, /* the agent has entered another */
    LODE_LOST_PREVIOUS,
    LODE_LOST_HISTORY, /* named by its parent */
    LODE_LOST_STEADY,  /* named by its rule's target */
    LODE_LOST_PARAM,
    LODE_LOST_SUBSET,
    LODE_LOST_REQUEST,
    LODE_LOST_CHANGE,
    LODE_LOST_LAYER,
    LODE_LOST_PARENT,   /* the agent is no longer in this state, which held its leaf */
    LODE_LOST_TIMELINE, /* named by its state, which has another number of cues */
    LODE_LOST_RUN,      /* named by its state; it was waiting, and begins again or is gone */
    LODE_LOST_MESSAGE,  /* it is still pending, but its `on` entries are gone */
    LODE_LOST_AGENT,    /* the agent is gone, since the final state of this name is */
    LODE_LOST_MACHINE   /* the agent is left out, since its machine is among the `dropped` */
} lode_loss_kind;

/* The word for it, such as "param". NULL if there is no such kind. */
LODE_API const char *lode_loss_name(lode_loss_kind kind);

typedef struct lode_loss {
    lode_agent agent;  /* zeroed if a restore has left it out */
    const char *layer; /* the name of the layer that lost it, or NULL */
    lode_loss_kind kind;
    const char *name; /* as the save has it */
    uint32_t id;      /* the agent's lode_agent_number */
} lode_loss;

typedef struct lode_losses {
    const lode_loss *items;
    size_t count;
} lode_losses;

/* As lode_agent_restore, but what the machine lacks is dropped and listed in `*lost`, which you
 * free with lode_free. `lost` may be NULL. */
LODE_API lode_status lode_agent_restore_lenient(lode_agent agent, const lode_save *save,
                                                const lode_losses **lost, void *context);

/* ---- Saving a world -------------------------------------------------------------------- */

typedef struct lode_saved_agent {
    lode_save save;
    uint32_t id; /* its lode_agent_number */
} lode_saved_agent;

typedef struct lode_saved_world {
    uint32_t format;
    int64_t time;
    uint64_t ticks;
    uint32_t next_id;
    const lode_saved_agent *agents; /* in spawn order */
    size_t agent_count;
} lode_saved_world;

/* Saves the clock and every agent. Free the save with lode_free. Two different machines with the
 * same name are refused, since a restore could not tell them apart. */
LODE_API lode_status lode_world_save(lode_world *world, const lode_saved_world **save);

typedef struct lode_restore_def {
    const lode_machine *const *machines; /* each agent gets the one with its machine's name */
    size_t machine_count;
    /* Optional. It is called for each agent in spawn order, after the whole save has been accepted
     * and before any handler. It sets `*owner`, and may only read the world. If it returns false,
     * the restore is undone and returns LODE_INVALID. Undoing calls the keeper's `release_agent`
     * for each agent that has been given its owner. */
    bool (*find_owner)(void *user, lode_agent agent, void **owner);
    void *user;
    bool check_only;    /* undo the restore after `find_owner`, even if all is well */
    lode_names dropped; /* machines that are gone for good, whose agents are left out */
} lode_restore_def;

/* Fills a world that has no agents. What the machines lack is dropped and listed in `*lost`, which
 * you free with lode_free. `lost` may be NULL. A refused save changes nothing. */
LODE_API lode_status lode_world_restore(lode_world *world, const lode_saved_world *save,
                                        const lode_restore_def *def, const lode_losses **lost,
                                        void *context);

/* The agent with that lode_agent_number, or a zeroed handle. */
LODE_API lode_agent lode_world_agent(lode_world *world, uint32_t id);

/* A hash of what lode_world_save holds, but not data or memory. It is the same on every platform.
 */
LODE_API lode_status lode_world_hash(lode_world *world, uint64_t *hash);

/* ---- Saves as bytes, or in a format of your own ---------------------------------------- */

typedef struct lode_bytes {
    const char *bytes;
    size_t size;
} lode_bytes;

/* Writes a save as bytes that are the same on every platform, with each lode_data as a number.
 * The world lends its allocator and its error text. Free the result with lode_free. */
LODE_API lode_status lode_save_encode(lode_world *world, const lode_save *save,
                                      const lode_bytes **bytes);
/* Reads those bytes, or says how they are damaged. Free the result with lode_free. */
LODE_API lode_status lode_save_decode(lode_world *world, const void *bytes, size_t size,
                                      const lode_save **save);
/* As lode_save_encode, for the save of a world. */
LODE_API lode_status lode_saved_world_encode(lode_world *world, const lode_saved_world *save,
                                             const lode_bytes **bytes);
/* As lode_save_decode, for the save of a world. */
LODE_API lode_status lode_saved_world_decode(lode_world *world, const void *bytes, size_t size,
                                             const lode_saved_world **save);

typedef enum lode_field_kind {
    LODE_FIELD_FORMAT,        /* uint32_t; it decides which of the later fields exist */
    LODE_FIELD_NAME,          /* const char * */
    LODE_FIELD_OPTIONAL_NAME, /* const char *, or NULL */
    LODE_FIELD_TIME,          /* int64_t, not negative */
    LODE_FIELD_DEADLINE,      /* the same, or LODE_NEVER */
    LODE_FIELD_FLAG,          /* bool */
    LODE_FIELD_COUNT,         /* uint32_t */
    LODE_FIELD_LONG_COUNT,    /* uint64_t */
    LODE_FIELD_PRIORITY,      /* int32_t */
    LODE_FIELD_NUMBER,        /* double */
    LODE_FIELD_VALUE,         /* `is_boolean` and `value` of a lode_param_value */
    LODE_FIELD_DATA,          /* lode_data */
    LODE_FIELD_MEMORY,        /* lode_data whose contents belong to the agent */
    LODE_FIELD_LIST,          /* a pointer to `items`, with a size_t at `count_offset` */
    LODE_FIELD_SET,           /* the same, but the order of the items means nothing */
    LODE_FIELD_MAP            /* a set whose items are each a name and one value */
} lode_field_kind;

typedef struct lode_field {
    const char *key;
    lode_field_kind kind;
    uint32_t format; /* the first that has it */
    size_t offset, count_offset;
    const struct lode_layout *items;
} lode_field;

typedef struct lode_layout {
    size_t size; /* of the struct */
    const lode_field *fields;
    size_t field_count;
} lode_layout;

/* Describes the fields of lode_save, so that a serialiser of your own needs no list of them. */
LODE_API const lode_layout *lode_save_layout(void);
/* The same for lode_saved_world. */
LODE_API const lode_layout *lode_saved_world_layout(void);
/* Whether that field of the struct is zero, NULL or an empty list. */
LODE_API bool lode_field_is_zero(const lode_field *field, const void *item);

/* ---- Rollback -------------------------------------------------------------------------- */

typedef struct lode_snapshot lode_snapshot;

/* Copies all that the world owns. If `*snapshot` is NULL it makes one, and otherwise it reuses that
 * one's memory. A snapshot retains its data and keeps the slots of its agents: `release_agent` is
 * not called for a removed agent until no snapshot holds it. After a failure it is as it was. */
LODE_API lode_status lode_world_snapshot(lode_world *world, lode_snapshot **snapshot);
/* Frees a snapshot at any time, even in a handler or after its world is gone. NULL is fine. */
LODE_API void lode_snapshot_destroy(lode_snapshot *snapshot);
/* Writes the first `capacity` of all agents' and layers' lode_agent_memory, and returns how many
 * there are. A snapshot keeps these numbers; what they stand for is the host's to copy. */
LODE_API size_t lode_world_memories(const lode_world *world, lode_data *memories, size_t capacity);
/* The same, but it writes the agent or layer that has each of those memories. */
LODE_API size_t lode_world_memory_holders(const lode_world *world, lode_agent *holders,
                                          size_t capacity);

typedef struct lode_rewound {
    const lode_agent *vanished;  /* spawned since the snapshot; these handles are stale */
    const lode_agent *revived;   /* removed since the snapshot; their old handles work again */
    const lode_agent *restarted; /* their `run`, or a layer's, starts again from the top */
    size_t vanished_count, revived_count, restarted_count;
} lode_rewound;

/* Puts the world back as it was at the snapshot. It runs no handler, but closes each waiting `run`
 * that has gone on since. `report` may be NULL; its lists last until the next rewind. */
LODE_API lode_status lode_world_rewind(lode_world *world, const lode_snapshot *snapshot,
                                       lode_rewound *report, void *context);
/* Makes the checks and takes the memory for that rewind. If it succeeds, then a rewind that follows
 * at once is not refused, so a host can put back its own state in between. */
LODE_API lode_status lode_world_prepare_rewind(lode_world *world, const lode_snapshot *snapshot);

/* ---- Reloading ------------------------------------------------------------------------- */

/* `on_loss` is told of all that an agent could not keep, and must not call the engine. The names
 * last as long as the old machine and the world. */
typedef struct lode_loss_listener {
    void (*on_loss)(void *user, const lode_loss *loss);
    void *user;
} lode_loss_listener;

/* Moves every agent of one machine to another. `listener` may be NULL. */
LODE_API lode_status lode_world_reload(lode_world *world, const lode_machine *old_machine,
                                       const lode_machine *new_machine,
                                       const lode_loss_listener *listener, void *context);
/* Moves every agent to the machine in the list that has its machine's name, or had it before a
 * rename. Other agents stay as they are. `agents` gets how many have moved, and may be NULL. */
LODE_API lode_status lode_world_reload_by_name(lode_world *world,
                                               const lode_machine *const *machines, size_t count,
                                               const lode_loss_listener *listener, size_t *agents,
                                               void *context);
