/* What the parts of an agent share while they are restored or reloaded. */
#ifndef LODE_RUNTIME_PARTS_TRANSFER_H
#define LODE_RUNTIME_PARTS_TRANSFER_H

#include "../../runtime/runtime.h"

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
    /* What the restored agents are owed once they are in the world: `enter`s and endings. */
    deferred_queue owed;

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
INTERNAL void *take_node(transfer *t);

/* Appends to `owed`. NULL after any failure. */
INTERNAL deferred_work *owe(transfer *t, deferred_kind kind, agent *a);
/* Moves all of `owed` to the world's deferred work. */
INTERNAL void defer_owed(transfer *t);
INTERNAL void drop_owed(transfer *t);
/* Owes the record its `enters`, and the start of the layers that it lists and that do not run. */
INTERNAL void owe_entry(transfer *t, agent *a, uint64_t enters);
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

#endif
