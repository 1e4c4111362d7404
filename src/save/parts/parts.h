/* The parts of an agent. Each has one `agent_part`, which says how much room it takes, how it
 * begins, and how it is saved and restored.
 *
 * The rest follows from that. A reload saves each part of the old record straight into the new one.
 * The hash is made from the save. A snapshot copies the memory as it is. */
#ifndef LODE_RUNTIME_PARTS_PARTS_H
#define LODE_RUNTIME_PARTS_PARTS_H

#include "transfer.h"

/* Where a part puts the items of its list: in a save, or in a reloaded agent. */
typedef struct item_sink {
    lode_world *world;
    arena *storage; /* NULL in a reload, which takes no memory */
    void (*put)(struct item_sink *sink, const void *item);
} item_sink;

/* Where a part lies in an agent's extras. */
typedef struct part_room {
    size_t place; /* the offset of the field of `population` that holds it; 0 for the very first */
    size_t item_size;
    size_t (*count)(const lode_machine *machine);
    void (*reset)(agent *a); /* NULL if zeroes will do */
} part_room;

/* A part's list in a save. The part gives each item, and takes each back. */
typedef struct part_list {
    size_t items, count, item_size; /* the first two are offsets in lode_save */
    uint32_t format;                /* the first that has it */
    void (*give)(item_sink *sink, agent *a);
    void (*take)(transfer *t, const void *item);
} part_list;

/* Any function may be NULL. */
typedef struct agent_part {
    bool is_shared; /* layers have their agent's, so only the agent's is saved */
    part_room room;
    part_list list;
    /* For its single fields in a save. `take_fields` comes before the list, and `finish` after. */
    void (*give_fields)(lode_world *world, agent *a, lode_save *save);
    void (*take_fields)(transfer *t);
    void (*finish)(transfer *t);
    /* A reload calls this instead of all the others, for a part that stays where it is. */
    void (*carry)(transfer *t);
} agent_part;

/* clang-format off */
#define SHARED_PART true
#define OWN_PART false
#define ROOM(field, type, count, reset) {offsetof(population, field), sizeof(type), count, reset}
#define NO_ROOM {0, 0, NULL, NULL}
#define SAVED_LIST(items, count, type, format, give, take) \
    {offsetof(lode_save, items), offsetof(lode_save, count), sizeof(type), format, give, take}
#define NO_LIST {0, 0, 0, 0, NULL, NULL}
/* clang-format on */

/* In the order in which they are restored. */
INTERNAL const agent_part *clock_part(void);
INTERNAL const agent_part *state_part(void);
INTERNAL const agent_part *param_part(void);
INTERNAL const agent_part *trigger_part(void);
INTERNAL const agent_part *subset_part(void);
INTERNAL const agent_part *history_part(void);
INTERNAL const agent_part *stay_part(void);
INTERNAL const agent_part *run_part(void);
INTERNAL const agent_part *ancestor_part(void);
INTERNAL const agent_part *cue_part(void);
INTERNAL const agent_part *steady_part(void);
INTERNAL const agent_part *answer_part(void);
INTERNAL const agent_part *request_part(void);
INTERNAL const agent_part *change_part(void);
INTERNAL const agent_part *ending_part(void);
INTERNAL const agent_part *layer_part(void);
INTERNAL const agent_part *message_part(void);

/* ---- parts.c ---- */

/* Fills a zeroed save, all but its format. The names in it are the machine's and the world's own.
 * Without memory, `storage` has failed. */
INTERNAL void save_parts(lode_world *world, agent *a, arena *storage, lode_save *save);
/* Fills a record that has just been created. An agent's layers are filled too. */
INTERNAL void restore_parts(transfer *t, agent *a, const lode_save *save);
/* Fills a record that has the new machine's extras, and still has all else from the old machine.
 * `was` is a copy of it from before. Its layers and messages are left to the caller. */
INTERNAL void carry_parts(transfer *t, agent *a, agent *was);
/* For a part that a reload leaves alone. */
INTERNAL void carry_as_it_is(transfer *t);

/* ---- state_parts.c ---- */

/* The state of the machine that an agent goes to, if it was in the leaf of that name. */
INTERNAL const state *successor_of(const lode_machine *machine, const char *leaf, bool *is_kept);

/* ---- layer_part.c ---- */

/* Whether the machine lists its layer with that index while it is in `target`.
 * Unless `is_kept`, the states are about to be entered, and only the machine's own layers count. */
INTERNAL bool lists_layer(const lode_machine *machine, bool is_outer, const state *target,
                          bool is_kept, lode_id index);
/* The first of the outer machine's layers that has this name, or had it before a rename. */
INTERNAL lode_id first_layer_called(const lode_machine *outer, const char *name);

#endif
