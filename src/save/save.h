/* What the files that save, restore, reload and rewind share.
 *
 * Each part of an agent has one `serialiser`, which says how it is saved and loaded. The rest
 * follows from that. A reload saves each part of the old record straight into the new one, and the
 * hash is made from the save. Only a snapshot copies the memory as it is.
 *
 * A "record" is an agent or one of its layers. A "visit" is the time from entering a state to
 * leaving it. */
#ifndef LODE_SAVE_SAVE_H
#define LODE_SAVE_SAVE_H

#include "../runtime/runtime.h"

/* ---- A restore or a reload in progress ---- */

typedef enum transfer_mode {
    STRICT_RESTORE, /* a name that the machine lacks is refused */
    LENIENT_RESTORE,
    RELOAD
} transfer_mode;

/* Where a record goes in a machine that may have changed since the save. */
typedef struct successor {
    const state *target; /* NULL for an agent that had ended, if its final state is gone */
    bool keeps_leaf;     /* the target is its saved leaf, and still is a leaf */
    /* The layers of this many of the outermost active states go on running. The states below them
     * are entered afresh. */
    uint8_t kept_levels;
} successor;

/* Finds where to go on in a list of steps, from those that were passed. */
typedef struct step_search {
    const lode_machine *machine;
    const state *last; /* the last passed step that the machine still has, or NULL */
    uint64_t calls;    /* of functions since that one */
} step_search;

/* The agent or layer that is being filled. */
typedef struct transfer_record {
    agent *a;
    const lode_save *save; /* in a reload it has no lists */
    agent *was;            /* in a reload, a copy of the record from before it */
    successor next;
    uint32_t next_rule; /* where the search for a `steady` rule goes on */
    /* These have a bit for the depth of each active state. */
    uint64_t enters;    /* its `enter` is to run */
    uint64_t timelines; /* the save has had its timeline */

    playback_note *last_note;
    /* The machines of the parked layers that the next note may belong to, from the outermost. */
    const lode_machine *parked_machines[LODE_MAX_LAYER_DEPTH];
    uint32_t parked_levels;
    step_search steps;      /* for the next parked leaf */
    const state *recounted; /* the last parked state whose timeline was listed as lost */
} transfer_record;

STATIC_ASSERT(LODE_MAX_NESTING <= 64, "`enters` has a bit for each depth");

/* One restore or reload, of any number of agents. Its first failure stands. */
typedef struct transfer {
    lode_world *world;
    transfer_mode mode;
    lode_status status;
    /* Its `loss` has no agent yet. */
    void (*on_loss)(struct transfer *t, lode_loss loss);
    /* The `enter` and `ended` calls that must wait until the restored agents are in the world. */
    deferred_queue deferred;
    const lode_machine *old_outer; /* in a reload, the machine that the agent had */
    lode_saved_cue *spare_cues;    /* in a reload, room for any one timeline of the old machine */

    /* These are of the agent that is being filled. */
    flicks clock;
    uint32_t format; /* that its save had before the upgrade */
    arena upgraded;  /* holds the upgraded copy of an older save */
    /* For the agent and then each of its layers: whether its visit to its saved leaf has ended,
     * and its successor's `kept_levels`. */
    uint64_t has_moved[LODE_MAX_LAYERS / 64 + 1];
    uint8_t kept_levels[LODE_MAX_LAYERS + 1];

    transfer_record record;
} transfer;

INTERNAL void begin_transfer(transfer *t, lode_world *world, transfer_mode mode);
/* Refuses the save as damaged, unless this holds. True while nothing has failed. */
INTERNAL bool require(transfer *t, bool holds, const char *what, const char *name);
/* Fails the transfer for lack of memory, unless this holds. True while nothing has failed. */
INTERNAL bool require_memory(transfer *t, bool holds);
/* What a saved name means in the record's machine. If nothing, a strict restore fails. */
INTERNAL lode_id find_saved(transfer *t, lode_space space, const char *name);
/* Puts a place, such as `agent 3`, before the world's error text. */
INTERNAL void name_place_of_error(lode_world *world, const char *format, ...) FORMATS(2, 3);
/* Reports that the record could not keep something. */
INTERNAL void lose(transfer *t, lode_loss_kind kind, const char *name);
/* A zeroed block of the world's `nodes`, or NULL after any failure. */
INTERNAL void *allocate_node(transfer *t);

/* Appends to the transfer's `deferred`. NULL after any failure. */
INTERNAL deferred_work *defer_work(transfer *t, deferred_kind kind, agent *a);
/* Moves all of `deferred` to the world's deferred work. */
INTERNAL void commit_deferred(transfer *t);
INTERNAL void discard_deferred(transfer *t);
/* Runs the `enter` handlers at the depths in `enters`, and starts the layers that should run. */
INTERNAL void finish_entry(lode_world *world, agent *a, uint64_t enters);
/* Defers a call of finish_entry. enters_of reads `enters` back from that work. */
INTERNAL void defer_entry(transfer *t, agent *a, uint64_t enters);
INTERNAL uint64_t enters_of(const deferred_work *entry);

static inline bool is_past(const transfer *t, flicks time)
{
    return time >= 0 && time <= t->clock;
}

static inline bool is_deadline(flicks time)
{
    return time >= 0 && time <= 2 * LATEST_CLOCK;
}

/* NULL for no state. */
static inline const char *saved_state_name(const agent *a, lode_id id)
{
    return id == LODE_NONE || id == NO_STATE ? NULL : name_of(machine_of(a), LODE_STATES, id);
}

/* NULL for an agent. */
static inline const char *saved_layer_name(const agent *a)
{
    return a->flags & IS_LAYER ? machine_of(a->outer)->layers[a->place.index].name : NULL;
}

/* The state that has this name or had it before a rename, or NULL. */
static inline const state *state_called(const lode_machine *machine, const char *name)
{
    lode_id id = find_renamed(machine, LODE_STATES, name);
    return id == LODE_NONE ? NULL : &machine->states[id];
}

static inline const char *present_message_name(const agent *a, const char *name)
{
    const char *renamed = lode_machine_renamed(machine_of(outer_of(a)), LODE_RENAMED_MESSAGE, name);
    return renamed ? renamed : name;
}

/* The world's id for a message after a reload, which has interned the new names. */
static inline lode_id migrated_message(const agent *a, lode_id message)
{
    const lode_world *world = a->population->world;
    return names_find(&world->message_names,
                      present_message_name(a, lode_world_message_name(world, message)));
}

/* The agent at that position of the spawn order, or NULL for a gap. */
static inline agent *agent_in_order(const lode_world *world, size_t position)
{
    uint32_t slot = world->order.items[position];
    return slot == NO_SLOT ? NULL : agent_at(world, slot);
}

/* ---- Serialisers ---- */

/* Where a serialiser puts the items of its list: in a save, or in a reloaded agent. */
typedef struct item_sink {
    lode_world *world;
    arena *storage; /* NULL in a reload, which takes no memory */
    void (*put)(struct item_sink *sink, const void *item);
} item_sink;

/* A list in a save. `save` puts every item, and `load` takes one. */
typedef struct saved_list {
    size_t items, count, item_size; /* the first two are offsets in lode_save */
    void (*save)(item_sink *sink, agent *a);
    void (*load)(transfer *t, const void *item);
} saved_list;

/* Any function may be NULL. */
typedef struct serialiser {
    bool is_shared; /* layers have their agent's, so only the agent's is saved */
    saved_list list;
    /* For its single fields in a save. `load_fields` comes before the list, and `finish` after. */
    void (*save_fields)(lode_world *world, agent *a, lode_save *save);
    void (*load_fields)(transfer *t);
    void (*finish)(transfer *t);
    /* A reload calls this instead of all the others, where saving would need memory. */
    void (*migrate)(transfer *t);
} serialiser;

/* clang-format off */
#define SHARED_WITH_LAYERS true
#define OWN_IN_EACH_LAYER false
#define SAVED_LIST(items, count, type, save, load) \
    {offsetof(lode_save, items), offsetof(lode_save, count), sizeof(type), save, load}
#define NO_LIST {0, 0, 0, NULL, NULL}
/* clang-format on */

/* In the order in which they load. They are functions, because C++ cannot declare a static
 * constant before its definition. */
INTERNAL const serialiser *clock_serialiser(void);
INTERNAL const serialiser *state_serialiser(void);
INTERNAL const serialiser *param_serialiser(void);
INTERNAL const serialiser *wait_serialiser(void);
INTERNAL const serialiser *trigger_serialiser(void);
INTERNAL const serialiser *subset_serialiser(void);
INTERNAL const serialiser *history_serialiser(void);
INTERNAL const serialiser *visit_serialiser(void);
INTERNAL const serialiser *ancestor_serialiser(void);
INTERNAL const serialiser *run_serialiser(void);
INTERNAL const serialiser *step_serialiser(void);
INTERNAL const serialiser *playback_serialiser(void);
INTERNAL const serialiser *timeline_serialiser(void);
INTERNAL const serialiser *steady_serialiser(void);
INTERNAL const serialiser *request_serialiser(void);
INTERNAL const serialiser *change_serialiser(void);
INTERNAL const serialiser *ending_serialiser(void);
INTERNAL const serialiser *layer_serialiser(void);
INTERNAL const serialiser *message_serialiser(void);

/* ---- serialisers.c ---- */

/* Fills a zeroed save, all but its format. The names in it are the machine's and the world's own.
 * Without memory, `storage` has failed. */
INTERNAL void save_record(lode_world *world, agent *a, arena *storage, lode_save *save);
/* Fills a record that has just been created, from a save of the newest format. An agent's layers
 * are filled too. */
INTERNAL void load_record(transfer *t, agent *a, const lode_save *save);
/* Fills a record that has the new machine's machine data, and still has all else from the old
 * machine. `was` is a copy of it from before. Its layers are left to the caller. */
INTERNAL void migrate_record(transfer *t, agent *a, agent *was, successor next);
/* The `migrate` of a serialiser that has nothing to do in a reload. */
INTERNAL void leave_unchanged(transfer *t);

/* Whether the machine, or one of the outermost `levels` states on the way to `target`, lists the
 * layer with that index. */
INTERNAL bool lists_layer(const lode_machine *machine, bool is_outer, const state *target,
                          unsigned levels, lode_id index);
/* The first of the outer machine's layers that has this name, or had it before a rename. */
INTERNAL lode_id first_layer_called(const lode_machine *outer, const char *name);

/* ---- state_serialisers.c ---- */

INTERNAL successor successor_of_save(const lode_machine *machine, const lode_save *save);
INTERNAL successor successor_of_record(const lode_machine *machine, const agent *a);
/* The active state that a saved name means, or NULL. */
INTERNAL const state *find_active(transfer *t, const char *name);
/* Whether the record's `run` has begun and is not over. */
INTERNAL bool is_inside_run(const lode_world *world, const agent *a);

/* ---- playback_serialiser.c ---- */

typedef void (*passed_visitor)(void *user, const lode_saved_step *passed);

/* If the leaf is a step: shows the start of its list, and each wait before it. */
INTERNAL void visit_passed_steps(const lode_machine *machine, const state *leaf,
                                 passed_visitor visit, void *user);
/* A passed_visitor whose `user` is a step_search. */
INTERNAL void add_passed_step(void *user, const lode_saved_step *passed);
/* The first wait that has not been passed, or else the end. NULL if no passed step is left. */
INTERNAL const state *step_to_go_on_at(step_search search);

/* The `source` of a note until the saved change at that place, from 1, has been loaded. */
static inline uint64_t unclaimed_source(size_t place)
{
    return UINT64_MAX - place;
}

/* ---- layout.c ---- */

/* The 64 bits that stand for a field in bytes: for a name its size, and for a list its length. */
INTERNAL uint64_t field_word(const lode_field *field, const void *item);
/* Replaces each name by a copy in the arena. */
INTERNAL void copy_saved_names(arena *storage, const lode_layout *layout, void *item);
INTERNAL lode_status check_format(lode_world *world, uint32_t format);

static inline bool is_known_format(uint32_t format)
{
    return format >= 1 && format <= LODE_SAVE_FORMAT;
}

static inline bool is_name_field(const lode_field *field)
{
    return field->kind == LODE_FIELD_NAME || field->kind == LODE_FIELD_OPTIONAL_NAME;
}

static inline const void *field_in(const lode_field *field, const void *item)
{
    return (const char *)item + field->offset;
}

static inline const void *item_in(const lode_field *list, const void *holder, size_t index)
{
    const char *items;
    memcpy((void *)&items, field_in(list, holder), sizeof items);
    return items + index * list->items->size;
}

static inline void set_items(const lode_field *list, char *holder, const void *items, size_t count)
{
    memcpy(holder + list->offset, (const void *)&items, sizeof items);
    memcpy(holder + list->count_offset, &count, sizeof count);
}

static inline uint64_t bits_of_number(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* ---- upgrade.c ---- */

/* The save of one record in the newest format, where it has the transfer's `format`. `machine` is
 * the one that will load it. NULL after any failure. */
INTERNAL const lode_save *upgrade_save(transfer *t, const lode_machine *machine,
                                       const lode_save *save);

/* ---- save.c ---- */

/* Refuses a call on a whole world that is closed, or that is running a handler. */
INTERNAL lode_status check_idle(lode_world *world, const char *call);
/* Refuses to copy a world in which a `run` waits that is not restartable. */
INTERNAL lode_status check_world_runs(lode_world *world, const char *call);
/* The world's save, without its agents. */
INTERNAL lode_saved_world save_world_clocks(const lode_world *world);

/* Machines by their names. Two different machines cannot have one name. */
typedef struct machine_index {
    name_table names;
    ARRAY(const lode_machine *) machines; /* by the id of the name */
    arena storage;
} machine_index;

INTERNAL lode_status refuse_namesakes(lode_world *world, const char *call, const char *name);
/* Indexes the machines by their names and their former names. Free the index after a failure too.
 */
INTERNAL lode_status index_machines(lode_world *world, const char *call,
                                    const lode_machine *const *machines, size_t count,
                                    machine_index *index);
INTERNAL const lode_machine *machine_called(const machine_index *index, const char *name);
INTERNAL void free_machine_index(lode_world *world, machine_index *index);

/* ---- restore.c ---- */

INTERNAL void emit_restored(lode_world *world, agent *a, lode_id from);

/* ---- rollback.c ---- */

/* Empties every snapshot of the world, so that a rewind to it is refused. */
INTERNAL void outdate_snapshots(lode_world *world);

#endif
