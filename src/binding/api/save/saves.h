/* Saving, restoring, reloading and rollback. The world or agent is at 1. */
#ifndef LODE_BINDING_API_SAVE_SAVES_H
#define LODE_BINDING_API_SAVE_SAVES_H

#include "../../call/call.h"

/* These add to the table of methods at the top. */
BINDING void put_agent_save_methods(lua_State *L);
BINDING void put_world_save_methods(lua_State *L);

BINDING int l_agent_restore(lua_State *L);
BINDING int l_world_restore(lua_State *L);
BINDING int l_world_reload(lua_State *L);
BINDING int l_world_snapshot(lua_State *L);
BINDING int l_world_rewind(lua_State *L);

/* Whether the options at `index`, which may be nil, say `owners = true`. */
BINDING bool check_owners_option(lua_State *L, int index);

/* ---- table_walk.c ---- */

/* What a value in memory or in data is to a save, a snapshot and the hash. */
typedef enum value_kind {
    USER_VALUE,  /* a number, a function, a table with a metatable, and so on */
    PLAIN_TABLE, /* the only kind that is looked into */
    AGENT_VALUE, /* or a layer's handle */
    OWNER_VALUE,
    WORLD_VALUE
} value_kind;

/* A breadth-first visit of tables. Each is listed once, so cycles and depth need no recursion. */
typedef struct table_walk {
    lua_State *L;
    world_box *box;
    int list; /* on the stack: each table by its number, from 1, and each number by its table */
    int count;
    int owner_ids; /* on the stack: nil, until a value could be an owner */
    bool has_fresh_owner_ids;
    uint32_t own_id; /* in the save of one agent, its id; it counts as the oldest */
} table_walk;

/* Takes the empty table at the top for its list, and pushes one more value. */
BINDING table_walk begin_walk(lua_State *L, world_box *box);
/* `who` gets the handle of an AGENT_VALUE, which may be dead, or the agent of an OWNER_VALUE. */
BINDING value_kind classify_value(table_walk *walk, int index, lode_agent *who);
/* The number of the table at `index`, or 0 if it is not listed. */
BINDING int listed_number(const table_walk *walk, int index);
/* Lists a table that is not listed yet, and gives its number. */
BINDING int list_table(table_walk *walk, int index);
/* It runs no finaliser, if no spawn is pending. */
BINDING void push_owner(lua_State *L, const world_box *box, lode_agent handle);
BINDING void clear_table(lua_State *L, int table);
/* Pushes scratch memory that the world keeps. It is good until a finaliser could run. */
BINDING void *push_spare_block(lua_State *L, size_t size);

/* An array of C items, in a userdata that is replaced as it grows. */
typedef struct stack_array {
    int index;
    size_t item_size, capacity;
    char *items;
} stack_array;

BINDING stack_array push_stack_array(lua_State *L, size_t item_size);
/* Makes room for the item, which is zeroed at first. The address lasts until the array grows. */
BINDING void *array_item(lua_State *L, stack_array *array, size_t at);

/* Mixes the contents of all memories, and perhaps of all owners, into the engine's hash. */
BINDING uint64_t hash_tables(lua_State *L, world_box *box, uint64_t hash, bool with_owners);

/* ---- value_writer.c and value_reader.c ----
 *
 * In a save, a value that JSON would not give back exactly is a string that begins with VALUE_TAG:
 *
 *   lode:integer 7, lode:float 0.33333333333333331    lode:true, lode:false (as keys)
 *   lode:text lode:..., lode:bytes ff00               lode:world
 *   lode:agent 3, lode:owner 3, lode:removed 1        lode:layer 3 1 legs (the first of that name)
 *   lode:table 2, an item of the save's `tables`      lode:object 1, an item of its `objects`
 *
 * So each table in a save is a list, or has only strings as keys. `tables` has those that are
 * shared, and `objects` has the user's own, as they are. In the save of one agent, its own id is 0.
 */
#define VALUE_TAG "lode:"

enum { FIRST_TAGGED_FORMAT = 3, MOST_MEMORY_DEPTH = 1000, NUMERAL_ROOM = 48 };

typedef struct value_writer {
    table_walk walk;
    stack_array notes; /* a table_note by each table's number */
    stack_array links; /* from a table in data to those that hold it */
    int link_count;
    int explored;        /* this many tables have been looked through */
    int first_data;      /* the number of the first table that is only in data, or 0 */
    int tables, objects; /* on the stack: the save's two lists */
    int table_count, object_count, removed_count;
} value_writer;

/* The writer has to meet all memories and owners, then all data, before it writes any value. These
 * take the value at the top, and leave it there. */
BINDING value_writer begin_value_writer(lua_State *L, world_box *box);
BINDING void meet_memory(value_writer *w, uint32_t id);
BINDING void meet_owner(value_writer *w, uint32_t id);
BINDING void meet_data(value_writer *w);
BINDING void finish_meeting(value_writer *w);
/* These replace the value at the top with its saved form. */
BINDING void write_memory(value_writer *w);
BINDING void write_data(value_writer *w);
/* Pops the owner, and sets its fields in the saved agent below it. */
BINDING void put_saved_owner(value_writer *w, uint32_t id);
/* Sets `tables` and `objects` in the save at the top. */
BINDING void put_shared_values(value_writer *w);
/* Writes the number so that it is read back exactly. True if 14 digits are enough. */
BINDING bool format_number(char digits[NUMERAL_ROOM], double value);
BINDING bool parse_number(const char *digits, double *value);

/* Agents and owners do not exist while a save is read. So it makes the agents' userdata, and has a
 * table stand in for each owner. Each `int` is a table on the stack. */
typedef struct value_reader {
    lua_State *L;
    world_box *box;
    int save;
    int agents;   /* userdata by id */
    int layers;   /* by id: each userdata by the rest of its tag, such as "1 legs" */
    int owners;   /* by id: the saved owner, or its stand-in */
    int replaced; /* each owner's replacement, or itself; `owners` stands for nil */
    int uses;     /* the table, key and value of each field that refers to an owner */
    int copies;   /* each copy by its saved table, and a queue of those that are still empty */
    int use_count, queued, filled;
    bool is_one_agent; /* the other agents are those that the world has */
    uint32_t own_id;   /* what that agent's id was, if it comes from a world's save */
} value_reader;

BINDING value_reader begin_value_reader(lua_State *L, world_box *box, int save);
/* Replaces the saved value in that place of a list with what it stands for. */
BINDING void read_value_at(value_reader *r, int list, int key);
/* Reads the owners in a world's save. It comes before any other value. */
BINDING void read_saved_owners(value_reader *r, const lode_saved_world *save, bool has_function);
/* Pushes the userdata for that id, and makes it if need be. */
BINDING void push_saved_agent(const value_reader *r, uint32_t id);
/* Pushes the owner that the save holds for that id, or nil. */
BINDING void push_saved_owner(const value_reader *r, uint32_t id);
/* All that refers to the owner with that id will get the value at the top, which stays there. */
BINDING void set_restored_owner(const value_reader *r, uint32_t id);
/* Puts the owners in their places. Pushes a list of the ids of those that are missing. */
BINDING void place_owners(const value_reader *r);
/* Makes the userdata in the table at the top, which is one of `layers`, those of the agent's. */
BINDING void adopt_layers(lua_State *L, world_box *box, lode_agent handle);

/* ---- table_writer.c ---- */

/* Pushes the save as a table. It must come straight from the engine, while its data is alive.
 * `copies` is an empty table for its own use. */
BINDING void push_agent_save(lua_State *L, int copies, const lode_save *save, uint32_t id);
BINDING void push_world_save(lua_State *L, int copies, const lode_saved_world *save,
                             bool with_owners);

/* ---- table_reader.c ---- */

/* A table that has been read. Its data is still 0. */
typedef struct read_save {
    const lode_save *agent; /* only one of these two is what was read */
    const lode_saved_world *world;
    int kept; /* on the stack: it keeps the result alive, and lists the data */
    int data_count;
    int missing_owners; /* on the stack: the list from place_owners */
    value_reader values;
} read_save;

/* These push several values. The first is for the agent and the owner at those indexes. */
BINDING read_save read_agent_save(lua_State *L, world_box *box, int index, int handle, int owner,
                                  bool is_lenient);
/* The caller sets the owners and calls place_owners. */
BINDING read_save read_world_save(lua_State *L, world_box *box, int index, bool has_function);

/* Nothing may raise between these two. */
BINDING void make_saved_data(const read_save *read);
BINDING void drop_saved_data(const read_save *read);

/* ---- restore.c ---- */

/* Pushes the list of `{ agent, id, layer, what, name }`. `lost` and `read` may be NULL. */
BINDING void push_losses(lua_State *L, world_box *box, const lode_losses *lost,
                         const read_save *read);

#endif
