/* Worlds and agents as Lua values.
 *
 * All that a world refers to hangs from one table, its anchors: the world's user value, and the
 * metatable of its agents. So the collector sees every cycle, and an agent needs no user value.
 * While the engine is running, nothing may raise: what allocates goes through call_protected. */
#ifndef LODE_WORLDS_H
#define LODE_WORLDS_H

#include "binding.h"

enum {
    ANCHOR_WORLD = 1,
    ANCHOR_OWNERS,    /* by slot + 1, as are the next three */
    ANCHOR_AGENTS,    /* the userdata */
    ANCHOR_THREADS,   /* of `run` */
    ANCHOR_WAITS,     /* wait_until's function, or true in wait_for */
    ANCHOR_DATA,      /* by lode_data */
    ANCHOR_MACHINES,  /* user tables, by script_machine */
    ANCHOR_MESSAGES,  /* the strings of the world's name_cache */
    ANCHOR_OBSERVERS, /* by their userdata's address */
    ANCHOR_ERRORS,    /* not yet reported */
    ANCHOR_ON_ERROR,
    /* Pushing a C function or a string can allocate, so these are made beforehand. */
    ANCHOR_TRACER,
    ANCHOR_TRAMPOLINE,
    ANCHOR_ENDINGS /* by lode_ending */
};

typedef struct data_cell {
    uint32_t references;
    uint32_t next; /* on one of the box's lists */
    bool is_listed;
} data_cell;

/* A machine that the world keeps alive, for as long as it has agents of it. */
typedef struct machine_use {
    struct machine_use *next;
    script_machine *shared;
    bool is_idle;
} machine_use;

/* A world's userdata. */
typedef struct world_box {
    const void *mark;
    lode_world *world;       /* NULL once closed */
    struct session *session; /* the innermost */
    name_cache messages;
    data_cell *cells; /* by lode_data; the first is unused */
    uint32_t cell_count, cell_capacity, free_count;
    uint32_t free_cells, dead_cells, lent_cells;
    uint32_t *removed; /* slots whose values are still anchored */
    size_t removed_count, removed_capacity;
    machine_use *machines;
    int error_count;
    bool needs_sweep;
    bool is_doomed; /* it was finalised during a call */
    lode_allocator allocator;
} world_box;

/* An agent's userdata. */
typedef struct agent_ref {
    const void *mark;
    world_box *box;
    uint32_t slot, generation;
} agent_ref;

/* One call into the engine that may run handlers. */
typedef struct session {
    lua_State *L;
    world_box *box;
    struct session *outer;
    int self;                /* where the world or agent is on the stack */
    int base;                /* where the SESSION_ values are, once a handler has needed them */
    int top;                 /* of the stack, between handlers */
    script_machine *machine; /* whose user table is among them */
    int first_error;
    int call_count;            /* of agent:call's arguments, then of its results */
    int call_first;            /* where they are; 0 in other sessions */
    const lode_agent *newborn; /* spawned, but not yet anchored */
    int newborn_at;            /* where its userdata is, with its owner after it */
} session;

enum { SESSION_ANCHORS, SESSION_TRACER, SESSION_OWNERS, SESSION_AGENTS, SESSION_MACHINE };

/* Room for those, a handler with its arguments, and what reports its failure. */
enum { SESSION_STACK = 24 };

static inline lode_agent handle_in(const agent_ref *ref)
{
    lode_agent handle = {ref->box->world, ref->slot, ref->generation};
    return handle;
}

static inline int key_of_slot(uint32_t slot)
{
    return (int)slot + 1;
}

/* ---- objects.c ---- */

/* These give NULL for any other value. */
BINDING world_box *to_world(lua_State *L, int index);
BINDING agent_ref *to_agent(lua_State *L, int index);
/* These raise unless the first argument is an open world, or an agent. */
BINDING world_box *check_world(lua_State *L);
BINDING agent_ref *check_agent(lua_State *L);
/* Raises if the agent has been removed. */
BINDING script_machine *check_alive(lua_State *L, const agent_ref *ref);
/* Pushes the userdata of an agent that is not in the world yet. */
BINDING agent_ref *push_new_agent(lua_State *L, world_box *box, int anchors);
/* `self` is a world or an agent. These allocate nothing. */
BINDING void push_anchors(lua_State *L, int self);
BINDING void push_anchor(lua_State *L, int self, int anchor);
BINDING void push_by_slot(lua_State *L, int self, int anchor, uint32_t slot);
/* Pushes the agent's userdata; or nothing, and is false, if scripts do not know it. */
BINDING bool push_known_agent(lua_State *L, int self, lode_agent handle);
/* Pushes the userdata of a world made in this Lua state, or nothing. */
BINDING world_box *push_world_of(lua_State *L, const lode_world *world);
BINDING void close_box(world_box *box);

/* ---- anchors.c ---- */

BINDING lode_keeper keeper_for(world_box *box);
/* After it, `count` calls of take_data cannot fail. */
BINDING void reserve_data(lua_State *L, int self, world_box *box, uint32_t count);
/* Pops a value. The caller has one reference to it, for drop_data. */
BINDING lode_data take_data(lua_State *L, int self, world_box *box);
/* Both of those, for the value at `index`, which may be nil or absent. */
BINDING lode_data make_data(lua_State *L, int self, world_box *box, int index);
BINDING void drop_data(world_box *box, lode_data data);
BINDING void push_data(lua_State *L, int self, lode_data data);
BINDING void lend_data(world_box *box, lode_data data);
BINDING void recall_lent_data(world_box *box);
/* Readies the machine at `index` for agents in the world at 1. */
BINDING script_machine *use_machine(lua_State *L, world_box *box, int index);
/* Pushes the user table of a machine in use, or nil. */
BINDING void push_machine_table(lua_State *L, int self, const script_machine *shared);
/* Lets go of what the engine no longer refers to. It allocates nothing. */
BINDING void sweep(lua_State *L, int self, world_box *box);
BINDING void free_anchored(world_box *box);

/* ---- arguments.c ---- */

/* The world's error text, after the place of the call. */
BINDING void push_status(lua_State *L, const world_box *box, lode_status status);
BINDING int raise_status(lua_State *L, const world_box *box);
/* The id of the name at `index`. Raises, with the nearest name, if there is none. */
BINDING lode_id find_id(lua_State *L, int index, script_machine *shared, lode_space space);
BINDING lode_id check_message(lua_State *L, int index, world_box *box);
/* A length of time. `absent` stands for nil; where it is LODE_FOREVER, for math.huge too. */
BINDING double check_seconds(lua_State *L, int index, const char *what, double absent);
BINDING double check_number(lua_State *L, int index, const char *what);
BINDING size_t count_keys(lua_State *L, int table);
/* False for nil. Raises unless it is a table with only those keys. */
BINDING bool check_options(lua_State *L, int index, lode_names keys);
/* Pushes the option. False if it is nil; raises unless it has that type, or `type` is LUA_TNONE. */
BINDING bool push_option(lua_State *L, int index, const char *key, int type);
BINDING int32_t check_priority_option(lua_State *L, int index, int32_t absent);

static inline lode_id check_id(lua_State *L, int index, script_machine *shared, lode_space space)
{
    lode_id id = cache_find(&shared->names[space], compat_string_address(L, index));
    return id != LODE_NONE ? id : find_id(L, index, shared, space);
}

/* Ends a method that runs no handler. */
static inline int check_status(lua_State *L, const world_box *box, lode_status status)
{
    return status == LODE_OK ? 0 : raise_status(L, box);
}

/* ---- session.c ---- */

/* Returns the context for the engine's call. The world or agent is at 1. */
BINDING void *open_session(session *s, lua_State *L, world_box *box);
/* Reports the handlers' errors, and raises if the call failed. */
BINDING void close_session(session *s, lode_status status);
/* The session that a context stands for, or NULL for a C host's lua_State. */
BINDING session *session_in(void *context);

typedef lode_answer (*session_job)(session *s, const void *subject);
/* Does a job for a C host, whose context is its lua_State. */
BINDING lode_answer work_for_host(void *context, const lode_world *world, session_job job,
                                  const void *subject);
/* Puts the SESSION_ values on the stack, and anchors the newborn. False without memory. */
BINDING bool furnish_session(session *s);

/* It gets the world's userdata at 1, and the values after that. It may raise. */
typedef lode_answer (*protected_job)(lua_State *L, world_box *box, const void *subject);
/* Pops `count` values for the job. After LODE_ERROR, a failure is on the stack. */
BINDING lode_answer call_protected(session *s, protected_job job, const void *subject, int count);
BINDING int run_protected_job(lua_State *L);

/* ---- failures.c ---- */

/* The message handler of every protected call: it makes a failure of an error value. */
BINDING int trace_failure(lua_State *L);
/* Replaces the error value at the top of L by a failure with the thread's traceback. */
BINDING void wrap_failure(lua_State *L, lua_State *thread, int level);

typedef struct culprit {
    lode_agent agent;
    lode_id state;
    const char *handler;
    lode_id message;
} culprit;

/* Pops a failure, and keeps it until the call is over. Returns LODE_ERROR. */
BINDING lode_answer keep_failure(session *s, const culprit *who);
/* Hands the kept errors to on_error. Without one, it pushes the first from `first` on, and
 * returns false; likewise an error of on_error's own. */
BINDING bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost);

/* ---- dispatch.c, coroutines.c ---- */

/* Asks for the change that a handler's results name, from index 2 on. A protected_job. */
BINDING lode_answer take_results(lua_State *L, world_box *box, const void *call);
BINDING lode_answer drive_run(lua_State *L, world_box *box, const void *call);

/* ---- Methods: each adds to the table at the top ---- */

BINDING void put_world_methods(lua_State *L);
BINDING void put_asking_methods(lua_State *L);
BINDING void put_reading_methods(lua_State *L);
BINDING void put_waiting_methods(lua_State *L);
BINDING int spawn_agent(lua_State *L);
BINDING int observe_world(lua_State *L);
BINDING int tell_why(lua_State *L);
BINDING int save_agent(lua_State *L);
BINDING int restore_agent(lua_State *L);
BINDING int name_agent(lua_State *L);
BINDING int reload_world(lua_State *L);

/* ---- What the methods share. The world or agent is at 1. ---- */

/* Pushes the list of the names by id + 1. */
BINDING void push_names_of(lua_State *L, const script_machine *shared, lode_space space);
/* "guard #1", for a live agent. */
BINDING void push_agent_name(lua_State *L, lode_agent handle);
/* Pushes what keeps the agent's machine alive, whatever finalisers do. */
BINDING held *hold_machine_of(lua_State *L, const agent_ref *ref);
/* Pushes a userdata that holds the world's agents. */
BINDING const lode_agent *list_handles(lua_State *L, size_t *count);
BINDING const char *cause_word(lode_cause cause);
/* Sets a rule's number and state in the table at the top. */
BINDING void put_rule(lua_State *L, const lode_machine *machine, lode_id id);

/* ---- save_table.c ---- */

/* Reads the table at `index`, and pushes what keeps the result alive. Its data is not made yet. */
BINDING const lode_save *read_save_table(lua_State *L, int index);
/* `kept` is where that was pushed. Nothing may raise between these two. */
BINDING void make_saved_data(lua_State *L, world_box *box, int kept);
BINDING void drop_saved_data(lua_State *L, world_box *box, int kept);

#endif
