/* What the files about machines share. */
#ifndef LODE_BINDING_API_MACHINE_MACHINES_H
#define LODE_BINDING_API_MACHINE_MACHINES_H

#include "../../util/common.h"

/* By lode_kind, and then NULL. */
static const char *const request_kinds[] = {"switch", "action", "job", "state", NULL};

/* core.build(plan): the machine or false, then the builder's findings. */
BINDING int build_from_plan(lua_State *L);

/* Pushes a list of findings. `notes` is the index of the table with `locate` and `allow`. */
BINDING void push_findings(lua_State *L, lode_report report, int notes);
BINDING int describe_machine(lua_State *L);
BINDING const char *cause_word(lode_cause cause);

/* Sets a rule's number and state in the table at the top. */
BINDING void put_rule(lua_State *L, const lode_machine *machine, lode_id id);
BINDING void open_machines(lua_State *L);
BINDING void put_why_methods(lua_State *L);

#endif
