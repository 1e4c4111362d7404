/* What the files about machines share. */
#ifndef LODE_BINDING_API_MACHINE_MACHINES_H
#define LODE_BINDING_API_MACHINE_MACHINES_H

#include "../../util/util.h"

/* The keys of a definition's `renamed`, by lode_renamed_kind, and then NULL. */
static const char *const renamed_keys[] = {"machine", "states", "params",   "requests",
                                           "subsets", "layers", "messages", NULL};

/* The word for each lode_step, and then NULL. */
static const char *const step_words[] = {"none", "link", "call", "wait", NULL};

/* The list of strings at the absolute index. It pushes two values that keep the result alive. */
BINDING lode_names check_name_list(lua_State *L, int list, const char *what);

/* core.build(plan): the machine or false, then the builder's findings. */
BINDING int build_from_plan(lua_State *L);

/* Pops a value, and appends it to the list that is then at the top. */
BINDING void append_to_list(lua_State *L);

/* Sets a list of the names in the table at the top, unless there are none. */
BINDING void put_names_if_any(lua_State *L, const char *key, const char *const *names,
                              size_t count);

/* `notes` is the absolute index of a machine's user table, with `locate`, `allow` and `layers`. */

/* Sets `file` and `line` in the table at the top. */
BINDING void put_place(lua_State *L, const lode_place *place, int notes);
/* Pushes the userdata of one of the machine's layers. */
BINDING void push_layer_machine(lua_State *L, int notes, const lode_machine *machine);
/* Pushes a list of the findings that `allow` does not silence. */
BINDING void push_findings(lua_State *L, lode_report report, int notes);
BINDING int describe_machine(lua_State *L);

/* Sets a rule's number and state in the table at the top. */
BINDING void put_rule(lua_State *L, const lode_machine *machine, lode_id id);
BINDING void open_machines(lua_State *L);
BINDING void put_why_methods(lua_State *L);

#endif
