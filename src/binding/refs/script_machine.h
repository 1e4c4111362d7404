/* A machine's userdata, and the count of references that keeps the machine alive. */
#ifndef LODE_BINDING_REFS_SCRIPT_MACHINE_H
#define LODE_BINDING_REFS_SCRIPT_MACHINE_H

#include "../util/held.h"
#include "../util/name_cache.h"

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
 * keys are their lode_data; under "layers", a list of the machines of its layers at every level. */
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

#endif
