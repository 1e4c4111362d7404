/* Following a plan. lua/lodestate/definition/plan.lua writes plans: lists of entries, each the
 * checked fields of one lode_define_* call. */
#ifndef LODE_BINDING_API_MACHINE_PLANNER_H
#define LODE_BINDING_API_MACHINE_PLANNER_H

#include "../../refs/refs.h"

/* The stack of build_from_plan. What an entry's definition points to lies above it. */
enum {
    AT_PLAN = 1,
    AT_NEW_MACHINE,
    AT_HANDLERS, /* the machine's user table */
    AT_KNOWN,    /* the lua_handler of each function met so far */
    AT_BUILDER,
    AT_PLAN_FILE,
    AT_ENTRY,
    ENTRY_ROOM = 40
};

typedef struct planner {
    lua_State *L;
    lode_builder *builder;
    script_machine *shared;
    int next_handler;
    lode_place place;
} planner;

/* These read a field of the entry. What the result points to stays on the stack. */

/* Pushes the field if it is there, which must then be of that type. */
BINDING bool entry_has(lua_State *L, const char *field, int type);
BINDING const char *entry_name(lua_State *L, const char *field);
BINDING const char *entry_bytes(lua_State *L, const char *field, size_t *size);
BINDING bool entry_flag(lua_State *L, const char *field, bool absent);
BINDING double entry_number(lua_State *L, const char *field, double absent);
BINDING int32_t entry_integer(lua_State *L, const char *field, int32_t absent);
BINDING lode_names entry_names(lua_State *L, const char *field);
BINDING lode_handler entry_handler(planner *p, const char *field);
/* Keeps any value in the machine's user table, and returns its key there. 0 stands for nil. */
BINDING lode_data entry_value(planner *p, const char *field);
/* A machine, which the new one then keeps alive. */
BINDING const lode_machine *entry_layer(planner *p, const char *field);

/* Makes the entry's call. False if the rest of the plan is to be left out. */
BINDING bool follow_entry(planner *p);

#endif
