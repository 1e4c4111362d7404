/* Worlds and agents as Lua values.
 *
 * All that a world refers to hangs from one table, its anchors: the world's user value, and the
 * metatable of its agents. So the collector sees every cycle, and an agent needs no user value.
 * While the engine is running, nothing may raise but a handler under tick_protected: what allocates
 * goes through call_protected. */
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
    ANCHOR_TRACEBACK,     /* of the error in flight */
    ANCHOR_PENDING_AGENT, /* its userdata */
    ANCHOR_PENDING_OWNER,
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
typedef struct machine_ref {
    struct machine_ref *next;
    script_machine *shared;
    bool is_idle;
} machine_ref;

/* A world's userdata. */
typedef struct world_box {
    const void *mark;
    lode_world *world;       /* NULL once closed */
    struct session *session; /* the innermost */
    bool has_c_host; /* with a C host, so it may hold agents and machines that scripts have not met
                      */
    name_cache messages;
    data_cell *cells; /* by lode_data; the first is unused */
    uint32_t cell_count, cell_capacity, free_count;
    uint32_t free_cells, dead_cells, lent_cells;
    uint32_t *removed; /* slots whose values are still anchored */
    size_t removed_count, removed_capacity;
    machine_ref *machines;
    lode_agent pending_spawn; /* spawned by a script, but not yet in its slot's anchors */
    int *nested_runs;         /* in the whole Lua state */
    int error_count;
    bool has_lost_error; /* there was no room to keep one */
    bool needs_sweep;
    bool is_finalised; /* it was finalised during a call */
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
    script_machine *stacked; /* whose user table is among them */
    script_machine *machine; /* the same, if its handlers need no further check */
    int first_error;
    bool is_protected_tick; /* one protected call is around the whole tick */
    const lode_call *bare;  /* the last handler that ran under that alone */
    lua_handler *kept;      /* the handlers that it keeps on the stack */
    int call_count;         /* of agent:call's arguments, then of its results */
    int call_first;         /* where they are; 0 in other sessions */
} session;

enum { SESSION_ANCHORS, SESSION_TRACER, SESSION_OWNERS, SESSION_AGENTS, SESSION_MACHINE };

/* Room for those, a handler with its arguments, and what reports its failure. A method that has
 * pushed no more than the rest of LUA_MINSTACK need not ask for it, which could fail. */
enum { SESSION_STACK = 12, FEW_RESULTS = 4 };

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
BINDING agent_ref *push_new_agent(lua_State *L, int self, world_box *box);
/* Pushes the userdata of a world made in this Lua state, or nothing. */
BINDING world_box *push_world_of(lua_State *L, const lode_world *world);
/* It does nothing while a call on the world is in progress. */
BINDING void close_box(world_box *box);

/* ---- anchors.c ---- */

/* `block_field` points to the pointer, which a failure leaves as it was. */
BINDING bool grow_block(const world_box *box, void *block_field, size_t size, size_t new_size);
BINDING void free_block(const world_box *box, void *block, size_t size);
/* `self`, here and below, is the index of a world or an agent. These allocate nothing. */
BINDING void push_anchors(lua_State *L, int self);
BINDING void push_anchor(lua_State *L, int self, int anchor);
BINDING void push_by_slot(lua_State *L, int self, int anchor, uint32_t slot);
BINDING void set_anchor(lua_State *L, int self, int anchor);
/* Pops a value into the table, unless the key has one. */
BINDING bool keep_first(lua_State *L, int table, int key);
BINDING lode_keeper keeper_for(world_box *box);
/* Lets go of what the engine no longer refers to. It allocates nothing. */
BINDING void sweep_refs(lua_State *L, int self, world_box *box);
BINDING void free_refs(world_box *box);

/* ---- data.c ---- */

/* After it, `count` calls of take_data cannot fail. */
BINDING void reserve_data(lua_State *L, int self, world_box *box, uint32_t count);
/* Pops a value. The caller has one reference to it, for drop_data. */
BINDING lode_data take_data(lua_State *L, int self, world_box *box);
/* Both of those, for the value at `index`, which may be nil or absent. */
BINDING lode_data make_data(lua_State *L, int self, world_box *box, int index);
BINDING void drop_data(world_box *box, lode_data data);
BINDING void push_data(lua_State *L, int self, lode_data data);
/* For data that is wanted after a finaliser may have let it go. */
BINDING void copy_data(lua_State *L, int self, int table, lode_data data);
BINDING void push_copied_data(lua_State *L, int table, lode_data data);
BINDING void lend_data(world_box *box, lode_data data);
BINDING void recall_lent_data(world_box *box);
BINDING void on_retain_data(void *user, lode_data data);
BINDING void on_release_data(void *user, lode_data data);
BINDING void sweep_data(lua_State *L, int self, world_box *box);
BINDING void free_data_refs(world_box *box);

/* ---- roster.c ---- */

/* Only the engine knows a new agent's slot, so its userdata and owner wait as the pending spawn.
 * set_pending_spawn pops the two. identify_pending_spawn gives the userdata its handle, and
 * clear_pending_spawn lets both go. Of the four, only register_pending_spawn allocates; it moves
 * them to the slot, if any wait. */
BINDING void set_pending_spawn(lua_State *L, int self);
BINDING void identify_pending_spawn(lua_State *L, int self, const world_box *box);
BINDING void clear_pending_spawn(lua_State *L, int self, world_box *box);
BINDING void register_pending_spawn(lua_State *L, int self, world_box *box);
/* Pushes the agent's userdata, making one for a host's agent of a script's machine. Otherwise it
 * pushes nothing, and is false. */
BINDING bool push_known_agent(lua_State *L, int self, world_box *box, lode_agent handle);
BINDING void on_release_agent(void *user, uint32_t slot, void *owner);
BINDING void sweep_agents(lua_State *L, int self, world_box *box);
BINDING void free_agent_refs(world_box *box);

/* ---- uses.c ---- */

/* Readies the machine at `index` for agents in the world. */
BINDING script_machine *use_machine(lua_State *L, int self, world_box *box, int index);
/* The same for a machine that a host brought, or NULL. False unless a script made it. */
BINDING bool use_host_machine(lua_State *L, int self, world_box *box, const lode_machine *machine);
BINDING bool is_in_use(const world_box *box, const lode_machine *machine);
/* Pushes the user table of a machine in use, or nil. */
BINDING void push_machine_table(lua_State *L, int self, const script_machine *shared);
BINDING void on_retain_machine(void *user, const lode_machine *machine);
BINDING void on_release_machine(void *user, const lode_machine *machine);
BINDING void sweep_machines(lua_State *L, int self, world_box *box);
BINDING void free_machine_refs(world_box *box);

/* ---- arguments.c ---- */

/* The world's error text, after the place of the call. */
BINDING void push_status(lua_State *L, world_box *box, lode_status status);
BINDING int raise_status(lua_State *L, world_box *box);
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
static inline int check_status(lua_State *L, world_box *box, lode_status status)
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
/* Puts the SESSION_ values on the stack, and enrols the pending spawn. False without memory. */
BINDING bool prepare_stack(session *s);
/* That, and whatever else a handler needs when its machine is not the session's. */
BINDING bool prepare_stack_for(session *s, const lode_call *call);
BINDING void note_c_host(world_box *box);

/* It gets the world's userdata at 1, and the values after that. It may raise. */
typedef lode_answer (*protected_job)(lua_State *L, world_box *box, const void *subject);
/* Pops `count` values for the job. After LODE_ERROR, the error is on the stack. */
BINDING lode_answer call_protected(session *s, protected_job job, const void *subject, int count);
BINDING int run_protected_job(lua_State *L);

/* ---- failures.c ---- */

/* The message handler of every protected call, with the world as its upvalue. It sets
 * ANCHOR_TRACEBACK, which take_traceback pushes and clears. */
BINDING int trace_error(lua_State *L);
BINDING void take_traceback(lua_State *L, int self);

typedef struct error_source {
    lode_agent agent;
    lode_id state;
    const char *handler;
    lode_id message;
} error_source;

/* Pops an error, and keeps it until the call is over. Returns LODE_ERROR. */
BINDING lode_answer keep_error(session *s, const error_source *who);
/* The same where there is no room to keep it: the engine's own short text is then raised. */
BINDING lode_answer lose_error(session *s);
/* Pops an error that is no handler's. */
BINDING void drop_error(const session *s);
/* Hands the kept errors to on_error. Without one, it pushes the first from `first` on, and
 * returns false; likewise an error of on_error's own. */
BINDING bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost);

/* ---- dispatch.c, coroutines.c ---- */

/* Asks for the change that a handler's results name, from index 2 on. A protected_job. */
BINDING lode_answer take_results(lua_State *L, world_box *box, const void *subject);
/* Pops the handler's failure, and keeps it. Returns LODE_ERROR. */
BINDING lode_answer fail_call(session *s, const lode_call *call);
BINDING lode_answer drive_run(lua_State *L, world_box *box, const void *subject);
BINDING int *count_of_nested_runs(lua_State *L);

/* ---- protected_tick.c ---- */

/* lode_world_tick, with one protected call for all the handlers that allow it. */
BINDING lode_status tick_protected(session *s, double dt, void *context);
/* Keeps a handler of the session's machine on the stack, if the session is such a tick. */
BINDING bool keep_handler(session *s, const lode_call *call);
BINDING void forget_kept_handlers(session *s);

/* ---- Methods: each adds to the table at the top ---- */

BINDING void put_world_methods(lua_State *L);
BINDING void put_asking_methods(lua_State *L);
BINDING void put_reading_methods(lua_State *L);
BINDING void put_waiting_methods(lua_State *L);
BINDING int l_world_spawn(lua_State *L);
BINDING int l_world_observe(lua_State *L);
BINDING int l_agent_why(lua_State *L);
BINDING int l_agent_save(lua_State *L);
BINDING int l_agent_restore(lua_State *L);
BINDING int l_agent_tostring(lua_State *L);
BINDING int l_world_reload(lua_State *L);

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

/* ---- restoring.c ---- */

/* Reads the table at `index`, and pushes what keeps the result alive. Its data is not made yet. */
BINDING const lode_save *read_save_table(lua_State *L, int index);
/* `kept` is where that was pushed. Nothing may raise between these two. */
BINDING void make_saved_data(lua_State *L, world_box *box, int kept);
BINDING void drop_saved_data(lua_State *L, world_box *box, int kept);

#endif
