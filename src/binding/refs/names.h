/* From the names that scripts give to the ids of the engine. */
#ifndef LODE_BINDING_REFS_NAMES_H
#define LODE_BINDING_REFS_NAMES_H

#include "../util/name_cache.h"
#include "agent_refs.h"
#include "script_machine.h"
#include "world_box.h"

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
