/* The layers below a machine, and the dotted names that reach across them. */
#ifndef LODE_MACHINE_LAYERS_H
#define LODE_MACHINE_LAYERS_H

#include "../base/base.h"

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

#endif
