/* What the files of the module's machine half share. */
#ifndef LODE_MACHINES_H
#define LODE_MACHINES_H

#include "binding.h"

/* By lode_kind, and then NULL. */
static const char *const request_kinds[] = {"switch", "action", "job", "state", NULL};

/* ---- machine.c ---- */

/* Pushes a machine's userdata, with its user table and no lode_machine yet. */
BINDING script_machine *push_empty_machine(lua_State *L);
/* As check_machine, but pushes a reference that keeps the machine from every finaliser. */
BINDING held *push_machine_hold(lua_State *L, int index);
BINDING void drop_machine_hold(const void *shared);

/* ---- build.c ---- */

/* core.build(plan): the machine or false, then the builder's findings. */
BINDING int build_from_plan(lua_State *L);

/* ---- describe.c ---- */

/* Pushes a list of findings. `notes` is the index of the table with `locate` and `allow`. */
BINDING void push_findings(lua_State *L, lode_report report, int notes);
BINDING int describe_machine(lua_State *L);

/* ---- sources.c ---- */

/* The host's reader for this Lua state, or else the system's. */
BINDING lode_reader state_reader(lua_State *L);
BINDING void open_sources(lua_State *L);

#endif
