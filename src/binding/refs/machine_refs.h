/* The machines that a world keeps alive, for as long as it has agents of them. */
#ifndef LODE_BINDING_REFS_MACHINE_REFS_H
#define LODE_BINDING_REFS_MACHINE_REFS_H

#include "script_machine.h"
#include "world_box.h"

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

#endif
