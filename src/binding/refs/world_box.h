/* Worlds and agents as Lua values.
 *
 * All that a world refers to hangs from one table, its anchors: the world's user value, and the
 * metatable of its agents. So the collector sees every cycle, and an agent needs no user value.
 * While the engine is running, nothing may raise but a handler under tick_protected: what allocates
 * goes through call_protected. */
#ifndef LODE_BINDING_REFS_WORLD_BOX_H
#define LODE_BINDING_REFS_WORLD_BOX_H

#include "../util/module_state.h"
#include "../util/name_cache.h"

enum {
    ANCHOR_WORLD = 1,
    ANCHOR_OWNERS,    /* by slot + 1, as are the next three */
    ANCHOR_AGENTS,    /* the userdata */
    ANCHOR_THREADS,   /* of `run` */
    ANCHOR_WAITS,     /* wait_until's function, or true in wait_for */
    ANCHOR_DATA,      /* by the index of the cell */
    ANCHOR_MACHINES,  /* user tables, by script_machine */
    ANCHOR_MESSAGES,  /* the strings of the world's name_cache */
    ANCHOR_OBSERVERS, /* by their userdata's address */
    ANCHOR_ERRORS,    /* not yet reported */
    ANCHOR_ON_ERROR,
    ANCHOR_TRACEBACK, /* of the error in flight */
    ANCHOR_TRACEBACK_CACHE,
    ANCHOR_PENDING_AGENT, /* its userdata */
    ANCHOR_PENDING_OWNER,
    /* Pushing a C function or a string can allocate, so these are made beforehand. */
    ANCHOR_TRACER,
    ANCHOR_TRAMPOLINE,
    ANCHOR_ENDINGS /* by lode_ending */
};

/* The count of references to one Lua value that the engine holds as data. */
typedef struct data_cell {
    uint32_t references;
    uint32_t next;       /* on one of the box's lists */
    uint16_t generation; /* changes when the value is let go, so that old data does not match */
    bool is_listed;
} data_cell;

/* A world's userdata. */
typedef struct world_box {
    const void *mark;
    lode_world *world;       /* NULL once closed */
    struct session *session; /* the innermost */
    module_state *module;
    lode_allocator allocator;
    name_cache messages;

    /* agent_refs.c */
    uint32_t *registered; /* a bit for each slot whose anchors belong to its present agent */
    uint32_t registered_words;
    uint32_t *removed; /* slots whose values are still anchored */
    size_t removed_count, removed_capacity;
    lode_agent pending_spawn; /* spawned by a script, but not yet in its slot's anchors */

    /* machine_refs.c */
    struct machine_ref **machines; /* the buckets of a hash table */
    struct machine_ref *idle_machines;
    size_t machine_count, machine_buckets;
    size_t unknown_machines;   /* they have agents, but no script has used them here */
    bool has_unlisted_machine; /* there was no memory to list one of those */

    /* data_refs.c */
    data_cell *cells; /* the first is unused */
    uint32_t cell_count, cell_capacity, free_count;
    uint32_t free_cells, dead_cells, lent_cells;

    uint64_t observers_begun;
    int error_count;
    unsigned cached_tracebacks;
    const char *lost_error; /* why a handler's error could not be kept, or NULL */
    bool needs_sweep;
    bool is_finalised;        /* it is closed as soon as no call is in progress */
    bool has_c_host;          /* a C host has been given the lode_world */
    lode_world *closed_world; /* what that host still points to after a script's `close` */
} world_box;

/* An agent's userdata. */
typedef struct agent_ref {
    const void *mark;
    world_box *box;
    uint32_t slot, generation;
} agent_ref;

static inline lode_agent handle_in(const agent_ref *ref)
{
    lode_agent handle = {ref->box->world, ref->slot, ref->generation};
    return handle;
}

static inline int key_of_slot(uint32_t slot)
{
    return (int)slot + 1;
}

/* `self` is told apart by its size: see push_anchors. */
STATIC_ASSERT(sizeof(agent_ref) != sizeof(world_box), "an agent and a world differ in size");

/* These give NULL for any other value. */
BINDING world_box *to_world(lua_State *L, int index);
BINDING agent_ref *to_agent(lua_State *L, int index);

/* For a userdata that came through the FFI, with an agent's `__metatable`. */
BINDING bool has_agent_mark(const agent_ref *ref);

/* Raises unless the first argument is an agent, which may have been removed. */
BINDING agent_ref *check_agent(lua_State *L);

/* Pushes the userdata of an agent that is not in the world yet. */
BINDING agent_ref *push_new_agent(lua_State *L, int self, world_box *box);

/* Pushes the userdata of a world made in this Lua state, or nothing. */
BINDING world_box *push_world_of(lua_State *L, const lode_world *world);

/* `block_field` points to the pointer, which a failure leaves as it was. */
BINDING bool grow_block(const world_box *box, void *block_field, size_t size, size_t new_size);
BINDING void free_block(const world_box *box, void *block, size_t size);

/* `self`, here and below, is the index of a world or an agent. These allocate nothing. */
BINDING world_box *box_at(lua_State *L, int self);
BINDING void push_anchors(lua_State *L, int self);
BINDING void push_anchor(lua_State *L, int self, int anchor);
BINDING void push_by_slot(lua_State *L, int self, int anchor, uint32_t slot);
BINDING void set_anchor(lua_State *L, int self, int anchor);

/* Pops a value into the table, unless the key has one. */
BINDING bool keep_first(lua_State *L, int table, int key);

/* Raises, since the first argument is not what the method belongs to. */
BINDING void refuse_self(lua_State *L, const char *expected);

/* Pushes the userdata of a world that has no anchors and no lode_world yet. */
BINDING world_box *push_new_box(lua_State *L);

#endif
