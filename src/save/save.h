/* What the files that save, restore, reload and rewind share. */
#ifndef LODE_SAVE_SAVE_H
#define LODE_SAVE_SAVE_H

#include "../runtime/runtime.h"

typedef enum transfer_mode {
    STRICT_RESTORE, /* a name that the machine lacks is refused */
    LENIENT_RESTORE,
    RELOAD
} transfer_mode;

/* The agent or layer that is being filled. */
typedef struct transfer_record {
    agent *a;
    const lode_save *save; /* in a reload it has no lists */
    agent *was;            /* in a reload, a copy of the record from before it */
    const state *target;   /* its saved leaf, or else the state that it is to enter */
    bool keeps_state;
    uint64_t enters; /* a bit for the depth of each active state whose `enter` is to run */
    struct steady_key *steady_keys;
    size_t steady_key_count;
} transfer_record;

STATIC_ASSERT(LODE_MAX_NESTING <= 64, "`enters` has a bit for each depth");

/* One restore or reload, of any number of agents. Its first failure stands. */
typedef struct transfer {
    lode_world *world;
    transfer_mode mode;
    lode_status status;
    /* Its `loss` has no agent yet. */
    void (*on_loss)(struct transfer *t, lode_loss loss);
    /* What the restored agents are deferred once they are in the world: `enter`s and endings. */
    deferred_queue deferred;

    /* These are of the agent in hand. */
    flicks clock;
    bool has_format_2; /* if not, the later fields may never have been set, and must not be read */
    /* A bit for the agent, then for each of its layers, whose stay in its saved state has ended. */
    uint64_t has_moved[LODE_MAX_LAYERS / 64 + 1];

    transfer_record record;
} transfer;

INTERNAL transfer begin_transfer(lode_world *world, transfer_mode mode);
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

/* Appends to `deferred`. NULL after any failure. */
INTERNAL deferred_work *defer_work(transfer *t, deferred_kind kind, agent *a);
/* Moves all of `deferred` to the world's deferred work. */
INTERNAL void commit_deferred(transfer *t);
INTERNAL void discard_deferred(transfer *t);
/* Owes the record its `enters`, and the start of the layers that it lists and that do not run. */
INTERNAL void defer_entry(transfer *t, agent *a, uint64_t enters);
INTERNAL uint64_t enters_of(const deferred_work *entry);
/* Does that at once. */
INTERNAL void finish_entry(lode_world *world, agent *a, uint64_t enters);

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

/* A bit for each depth from that one down to the leaf's. */
static inline uint64_t depths_from(unsigned first, const state *leaf)
{
    return first > leaf->depth ? 0 : (UINT64_MAX >> (63 - leaf->depth)) & (UINT64_MAX << first);
}

/* Where a part puts the items of its list: in a save, or in a reloaded agent. */
typedef struct item_sink {
    lode_world *world;
    arena *storage; /* NULL in a reload, which takes no memory */
    void (*put)(struct item_sink *sink, const void *item);
} item_sink;

/* A part's list in a save. The part gives each item, and takes each back. */
typedef struct saved_list {
    size_t items, count, item_size; /* the first two are offsets in lode_save */
    uint32_t format;                /* the first that has it */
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
    /* A reload calls this instead of all the others, for a part that stays where it is. */
    void (*migrate)(transfer *t);
} serialiser;

/* clang-format off */
#define SHARED_WITH_LAYERS true
#define OWN_IN_EACH_LAYER false
#define SAVED_LIST(items, count, type, format, save, load) \
    {offsetof(lode_save, items), offsetof(lode_save, count), sizeof(type), format, save, load}
#define NO_LIST {0, 0, 0, 0, NULL, NULL}
/* clang-format on */

/* In the order in which they are restored. */
INTERNAL const serialiser *clock_serialiser(void);
INTERNAL const serialiser *state_serialiser(void);
INTERNAL const serialiser *param_serialiser(void);
INTERNAL const serialiser *trigger_serialiser(void);
INTERNAL const serialiser *subset_serialiser(void);
INTERNAL const serialiser *history_serialiser(void);
INTERNAL const serialiser *visit_serialiser(void);
INTERNAL const serialiser *run_serialiser(void);
INTERNAL const serialiser *ancestor_serialiser(void);
INTERNAL const serialiser *cue_serialiser(void);
INTERNAL const serialiser *steady_serialiser(void);
INTERNAL const serialiser *answer_serialiser(void);
INTERNAL const serialiser *request_serialiser(void);
INTERNAL const serialiser *change_serialiser(void);
INTERNAL const serialiser *ending_serialiser(void);
INTERNAL const serialiser *layer_serialiser(void);
INTERNAL const serialiser *message_serialiser(void);

/* ---- parts.c ---- */

/* Fills a zeroed save, all but its format. The names in it are the machine's and the world's own.
 * Without memory, `storage` has failed. */
INTERNAL void save_record(lode_world *world, agent *a, arena *storage, lode_save *save);
/* Fills a record that has just been created. An agent's layers are filled too. */
INTERNAL void load_record(transfer *t, agent *a, const lode_save *save);
/* Fills a record that has the new machine's extras, and still has all else from the old machine.
 * `was` is a copy of it from before. Its layers and messages are left to the caller. */
INTERNAL void migrate_record(transfer *t, agent *a, agent *was);
/* For a part that a reload leaves alone. */
INTERNAL void leave_unchanged(transfer *t);

/* ---- state_parts.c ---- */

/* The state of the machine that an agent goes to, if it was in the leaf of that name. */
INTERNAL const state *successor_of(const lode_machine *machine, const char *leaf, bool *is_kept);

/* ---- layer_serialiser.c ---- */

/* Whether the machine lists its layer with that index while it is in `target`.
 * Unless `is_kept`, the states are about to be entered, and only the machine's own layers count. */
INTERNAL bool lists_layer(const lode_machine *machine, bool is_outer, const state *target,
                          bool is_kept, lode_id index);
/* The first of the outer machine's layers that has this name, or had it before a rename. */
INTERNAL lode_id first_layer_called(const lode_machine *outer, const char *name);

/* ---- layout.c ---- */

/* The 64 bits that stand for a field in bytes: for a name its size, and for a list its length. */
INTERNAL uint64_t field_word(const lode_field *field, const void *item);
/* The earliest format that can hold all but its hints. */
INTERNAL uint32_t least_format(const lode_layout *layout, const void *item);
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

/* ---- save.c ---- */

/* Refuses a call on a whole world that is closed, or that is running a handler. */
INTERNAL lode_status check_idle(lode_world *world, const char *call);
/* The world's save, without its agents. */
INTERNAL lode_saved_world save_world_clocks(const lode_world *world);
/* Refuses the second of two different machines that have one name. */
INTERNAL lode_status refuse_namesake(lode_world *world, const char *call, const char *name);

/* ---- restore.c ---- */

/* A restore that lists its losses. */
typedef struct restoring {
    transfer t;
    lode_agent agent;  /* that the losses are of */
    lode_losses *lost; /* a result, or NULL if none is wanted */
    size_t loss_capacity;
} restoring;

/* `wanted` is where the caller wants the losses, and may be NULL. */
INTERNAL lode_status begin_restoring(restoring *r, lode_world *world, transfer_mode mode,
                                     const lode_losses **wanted);
/* Makes an agent in the saved condition, but not yet in the world's order. NULL on failure. */
INTERNAL agent *create_restored(restoring *r, const lode_machine *machine, const lode_save *save);
/* Hands over the losses and the deferred work, or after a failure drops them. */
INTERNAL void end_restoring(restoring *r, const lode_losses **wanted);
INTERNAL void emit_restored(lode_world *world, agent *a, lode_id from);

/* ---- snapshot.c ---- */

/* Empties every snapshot of the world, so that a rewind to it is refused. */
INTERNAL void outdate_snapshots(lode_world *world);

#endif
