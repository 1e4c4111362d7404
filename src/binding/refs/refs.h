/* The Lua values of worlds, machines, agents and data, and what keeps each alive. */
#ifndef LODE_BINDING_REFS_H
#define LODE_BINDING_REFS_H

#include "../../driver.h"
#include "../util/util.h"

/* Worlds and agents as Lua values.
 *
 * All that a world refers to hangs from one table, its anchors: the world's user value, and the
 * metatable of its agents. So the collector sees every cycle, and an agent needs no user value.
 * While the engine is running, nothing may raise but a handler under drive_tick: what allocates
 * goes through call_protected. */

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
    ANCHOR_LATE_ERROR, /* of a restore or a reload, for the next tick to raise */
    ANCHOR_TRACEBACK,  /* of the error in flight */
    ANCHOR_TRACEBACK_CACHE,
    ANCHOR_PENDING_AGENT, /* its userdata */
    ANCHOR_PENDING_OWNER,
    ANCHOR_OWNER_IDS,      /* the id of each owner's oldest agent; its keys are weak */
    ANCHOR_SPARE_CONTENTS, /* these three are for the next snapshot to reuse */
    ANCHOR_SPARE_WALK,
    ANCHOR_SPARE_BLOCK,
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
    size_t registered_words;
    ARRAY(uint32_t) removed;  /* slots whose values are still anchored */
    lode_agent pending_spawn; /* spawned by a script, but not yet in its slot's anchors */
    bool has_owner_ids;       /* ANCHOR_OWNER_IDS lacks no agent */

    /* machine_refs.c */
    struct machine_ref **machines; /* the buckets of a hash table */
    struct machine_ref *idle_machines;
    size_t machine_count, machine_buckets;
    size_t unknown_machines;   /* they have agents, but no script has used them here */
    bool has_unlisted_machine; /* there was no memory to list one of those */

    /* data_refs.c */
    data_cell *cells; /* the first is unused */
    size_t cell_capacity;
    uint32_t cell_count, free_count;
    uint32_t free_cells, dead_cells, lent_cells;

    uint64_t observers_begun;
    int error_count;
    unsigned cached_tracebacks;
    const char *lost_error; /* why a handler's error could not be kept, or NULL */
    bool has_late_error;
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

/* LuaJIT's loop goes through a list of updates without telling the engine. So whatever leads from a
 * script to the engine calls this first. The loop then asks the engine for its next call. */
static inline void catch_up_with_loop(const module_state *module)
{
    loop_calls *loop = COMPAT_MAY_BE_LUAJIT ? module->loop : NULL;
    if (!loop || !loop->end)
        return;
    loop->end = 0;
    if (loop->at != loop->engine_at)
        lode_world_skip_to_update(loop->world, loop->of[loop->at]);
    loop->engine_at = loop->at;
}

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

/* The engine's refusals as Lua errors. */

enum { LONGEST_ERROR = 4 * LODE_MAX_NAME };

/* Raises unless the first argument is an open world. */
BINDING world_box *check_world(lua_State *L);

/* The world's error text, after the place of the call. */
BINDING void push_status(lua_State *L, world_box *box, lode_status status);
BINDING int raise_status(lua_State *L, world_box *box);

/* Pushes the text after the place of the call. It must be a copy that no finaliser can free. */
BINDING void push_placed(lua_State *L, const char *copy);

/* Ends a method that runs no handler. */
static inline int check_status(lua_State *L, world_box *box, lode_status status)
{
    return status == LODE_OK ? 0 : raise_status(L, box);
}

/* Lua values as the engine's data: each is a numbered cell with a count of references. */

/* After it, `count` calls of take_data cannot fail. */
BINDING void reserve_data(lua_State *L, int self, world_box *box, uint32_t count);

/* Pops a value. The caller has one reference to it, for drop_data. */
BINDING lode_data take_data(lua_State *L, int self, world_box *box);

/* reserve_data and take_data in one, for the value at `index`, which may be nil or absent. */
BINDING lode_data make_data(lua_State *L, int self, world_box *box, int index);
BINDING void drop_data(world_box *box, lode_data data);

/* It allocates nothing. A number or pointer of a C host becomes a number. */
BINDING void push_data(lua_State *L, int self, lode_data data);

/* The data's key in ANCHOR_DATA. 0 for a host's own data, and for a value that has been let go. */
BINDING uint32_t cell_of_data(const world_box *box, lode_data data);

/* These keep data in a table of the caller, for use after a finaliser may have let it go. */
BINDING void copy_data(lua_State *L, int self, int table, lode_data data);
BINDING void push_copied_data(lua_State *L, int table, lode_data data);

/* Hands the caller's reference to a list, which recall_lent_data drops. It is for a C host. */
BINDING void lend_data(world_box *box, lode_data data);
BINDING void recall_lent_data(world_box *box);

/* For refs.c. */
BINDING void on_retain_data(void *user, lode_data data);
BINDING void on_release_data(void *user, lode_data data);
BINDING void sweep_data(lua_State *L, int self, world_box *box);
BINDING void free_data_refs(world_box *box);

/* A machine's userdata, and the count of references that keeps the machine alive. */

#define MACHINE_TYPE "lodestate.machine"

/* The `user` of a machine built from Lua. Its userdata and each world that runs it count as
 * references, since finalisers run in any order. */
typedef struct script_machine {
    lode_machine *machine;
    size_t references;
    lode_allocator allocator;
    name_cache names[LODE_RULES]; /* by lode_space; filled by the runtime's lookups */
    struct lua_handler *handlers;
    struct layer_reference *layers; /* one on each machine that its definition lists as a layer */
} script_machine;

/* A machine's user table holds, at 1 + space, a list of that space's names by id + 1, which the
 * runtime fills as it meets them; from FIRST_HANDLER on, the handlers and the `meta` values, whose
 * keys are their lode_data; under "layers", a list of the machines of its layers at every level;
 * and under "tag_bits", what the Lua loop keeps for `has`. */
enum { FIRST_HANDLER = 1 + LODE_RULES };

/* Raises unless the value is a live machine. */
BINDING script_machine *check_machine(lua_State *L, int index);

/* Drops one reference. It never calls Lua. */
BINDING void release_script_machine(script_machine *shared);

/* Pushes a machine's userdata, with its user table and no lode_machine yet. */
BINDING script_machine *push_empty_machine(lua_State *L);

/* As check_machine, but pushes a reference that keeps the machine from every finaliser. */
BINDING held *push_machine_hold(lua_State *L, int index);
BINDING void drop_machine_hold(const void *shared);

/* Gives `outer` a reference on the machine at `index`, and returns that machine. */
BINDING const lode_machine *keep_layer_machine(lua_State *L, script_machine *outer, int index);

/* The userdata's `__gc`. */
BINDING int collect_machine(lua_State *L);

/* A Lua function as a handler of the engine. */

/* The `user` of a handler whose `fn` is run_lua_handler. Each Lua function has one. */
typedef struct lua_handler {
    script_machine *machine;
    double machine_key; /* key_of_machine */
    int index;          /* of the function in the machine's user table */
    int arity;          /* compat_arity, at most MOST_ARGUMENTS */
    struct lua_handler *next;
    /* While a tick keeps the function on its stack: its session, where, and the next such. */
    const void *kept_by;
    int kept_at;
    struct lua_handler *next_kept;
} lua_handler;

enum { MOST_ARGUMENTS = 5 };

/* The machines that a world keeps alive, for as long as it has agents of them. */

/* The machine must be one that a script made. */
static inline script_machine *script_machine_of(const lode_machine *machine)
{
    return (script_machine *)lode_machine_about(machine).user;
}

/* On LuaJIT, the machine's key in ANCHOR_MACHINES is a number, which the FFI can pass. The top
 * bits of an address are at most a tag. */
static inline double key_of_machine(const script_machine *shared)
{
    return (double)(int64_t)((uint64_t)(uintptr_t)shared << 12 >> 12);
}

/* Anchors the machine at `index` and its layers in the world, and makes their names Lua strings. */
BINDING script_machine *use_machine(lua_State *L, int self, world_box *box, int index);

/* The same for the machine of any agent, or NULL. False unless a script made it. */
BINDING bool use_host_machine(lua_State *L, int self, world_box *box, const lode_machine *machine);

/* Whether one of those two has been done for it. */
BINDING bool is_in_use(const world_box *box, const lode_machine *machine);

/* Pushes the user table of a machine in use, or nil. */
BINDING void push_machine_table(lua_State *L, int self, const script_machine *shared);

/* For refs.c. */
BINDING void on_retain_machine(void *user, const lode_machine *machine);
BINDING void on_release_machine(void *user, const lode_machine *machine);
BINDING void sweep_machines(lua_State *L, int self, world_box *box);
BINDING void free_machine_refs(world_box *box);

/* Pushes the list of the names by id + 1. The world or agent is at 1. */
BINDING void push_names_of(lua_State *L, const script_machine *shared, lode_space space);

/* The userdata and the owner of each agent, by its slot. */

enum { SLOTS_IN_WORD = 32 };

/* Whether the slot's anchors hold the userdata and the owner of the agent that is in it. They do
 * not yet for an agent that is being spawned, or that a C host spawned. */
static inline bool is_registered(const world_box *box, uint32_t slot)
{
    return slot / SLOTS_IN_WORD < box->registered_words &&
           box->registered[slot / SLOTS_IN_WORD] >> slot % SLOTS_IN_WORD & 1;
}

static inline bool is_layer_handle(lode_agent handle)
{
    return lode_agent_layer_index(handle) != LODE_NONE;
}

/* Whether some agent's userdata cannot be used without the further checks of check_alive. */
static inline bool has_doubtful_agents(const world_box *box)
{
    return box->unknown_machines > 0 || box->pending_spawn.world;
}

/* Pops a userdata from push_new_agent and the owner above it, and makes them that agent's. It may
 * raise for lack of memory, but runs no finaliser. */
BINDING void register_agent(lua_State *L, int self, world_box *box, lode_agent handle);

/* The machine of the agent at 1. Raises if the agent has been removed. */
BINDING script_machine *check_alive(lua_State *L, const agent_ref *ref);

/* The handle of the live agent at 1. */
static inline lode_agent check_handle(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    check_alive(L, ref);
    return handle_in(ref);
}

/* Only the engine knows a new agent's slot, so its userdata and owner wait as the pending spawn.
 * set_pending_spawn pops the two. identify_pending_spawn gives the userdata its handle, and
 * clear_pending_spawn lets both go. Of the four, only register_pending_spawn allocates; it moves
 * them to the slot, if any wait. */
BINDING void set_pending_spawn(lua_State *L, int self);
BINDING void identify_pending_spawn(lua_State *L, int self, const world_box *box);
BINDING void clear_pending_spawn(lua_State *L, int self, world_box *box);
BINDING void register_pending_spawn(lua_State *L, int self, world_box *box);

/* Pushes the userdata of an agent or a layer, and makes one if scripts have not met it yet. For an
 * agent of a machine that was built in C, it pushes nothing and is false. */
BINDING bool push_known_agent(lua_State *L, int self, world_box *box, lode_agent handle);

/* Makes the userdata of all the agent's layers now, so that starting one allocates nothing. */
BINDING void register_layers(lua_State *L, int self, world_box *box, lode_agent handle);

/* For refs.c. */
BINDING void on_release_agent(void *user, uint32_t slot, void *owner);
BINDING void on_release_slot(void *user, uint32_t slot);
BINDING void sweep_agents(lua_State *L, int self, world_box *box);
BINDING void free_agent_refs(world_box *box);

/* `guard #1`, or `mech #1, layer "legs"`. The agent must be alive. */
BINDING void push_agent_name(lua_State *L, lode_agent handle);

/* Pushes a userdata that holds the world's agents. */
BINDING const lode_agent *list_handles(lua_State *L, size_t *count);

/* Pushes what keeps the agent's machine alive, whatever finalisers do. */
BINDING held *hold_machine_of(lua_State *L, const agent_ref *ref);

/* Keeping alive the Lua values that the engine refers to, and no longer. The engine's notices come
 * where Lua may not be touched, so they are listed and swept up afterwards. */

/* Frees what is in the world, unless a call on it is in progress. A C host's pointer to it stays
 * valid until the userdata is finalised. */
BINDING void close_box(world_box *box);

/* The functions by which the engine says what it refers to. */
BINDING lode_keeper keeper_for(world_box *box);

/* Lets go of what the engine no longer refers to. It allocates nothing. */
BINDING void sweep_refs(lua_State *L, int self, world_box *box);
BINDING void free_refs(world_box *box);

/* From the names that scripts give to the ids of the engine. */

/* The id of the name at `index`. Raises, with the nearest name, if there is none. */
BINDING lode_id find_id(lua_State *L, int index, script_machine *shared, lode_space space);

/* The same for the name at 2, which may also be "legs.run" or "parent.stunned". `holder` gets the
 * handle that the id goes with. */
BINDING lode_id find_dotted_id(lua_State *L, const agent_ref *ref, lode_space space,
                               lode_agent *holder);

/* The world's id for the message's name at `index`. */
BINDING lode_id check_message(lua_State *L, int index, world_box *box);

/* These two try the cache first. */
static inline lode_id check_id(lua_State *L, int index, script_machine *shared, lode_space space)
{
    lode_id id = cache_find(&shared->names[space], compat_string_address(L, index));
    return id != LODE_NONE ? id : find_id(L, index, shared, space);
}

static inline lode_id check_dotted_id(lua_State *L, const agent_ref *ref, lode_space space,
                                      lode_agent *holder)
{
    lode_id id = cache_find(&check_alive(L, ref)->names[space], compat_string_address(L, 2));
    if (id != LODE_NONE) {
        *holder = handle_in(ref);
        return id;
    }
    lode_agent found; /* This keeps `holder` in registers on the fast path. */
    id = find_dotted_id(L, ref, space, &found);
    *holder = found;
    return id;
}

#endif
