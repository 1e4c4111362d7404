/* ---- Saving and reloading -------------------------------------------------------------- */

#define LODE_SAVE_FORMAT 1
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

typedef struct lode_saved_change {
    const char *state;
    int32_t priority;
    lode_data data;
    bool by_host;
} lode_saved_change;

typedef struct lode_saved_message {
    const char *name;
    lode_data data;
    int64_t due;
} lode_saved_message;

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
    const lode_param_value *params;
    const lode_saved_request *requests; /* in order of arrival */
    const lode_saved_change *changes;
    const lode_saved_message *messages; /* in order of delivery */
    size_t ancestor_count, history_count, steady_count, param_count;
    size_t request_count, change_count, message_count;
};

/* The save holds copies of all names, and does not retain data. Free it with lode_free. */
LODE_API lode_status lode_agent_save(lode_agent agent, const lode_save **save);
LODE_API lode_status lode_agent_restore(lode_agent agent, const lode_save *save, void *context);

typedef struct lode_bytes {
    const char *bytes;
    size_t size;
} lode_bytes;

/* A save as bytes that are the same on every platform, with each lode_data as a number.
 * The world lends its allocator and its error text. Free the results with lode_free. */
LODE_API lode_status lode_save_encode(lode_world *world, const lode_save *save,
                                      const lode_bytes **bytes);
LODE_API lode_status lode_save_decode(lode_world *world, const void *bytes, size_t size,
                                      const lode_save **save);

/* Told of each state, request, subset or parameter that an agent could not keep. It must not
 * call the engine. `name` belongs to the old machine. */
typedef struct lode_loss_listener {
    void (*fn)(void *user, lode_agent agent, lode_space space, const char *name);
    void *user;
} lode_loss_listener;

/* Moves every agent of one machine to another. `listener` may be NULL. */
LODE_API lode_status lode_world_reload(lode_world *world, const lode_machine *old_machine,
                                       const lode_machine *new_machine,
                                       const lode_loss_listener *listener, void *context);
