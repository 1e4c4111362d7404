/* From the names that scripts give to the ids of the engine. */
#ifndef LODE_BINDING_REFS_NAMES_H
#define LODE_BINDING_REFS_NAMES_H

#include "../util/name_cache.h"
#include "script_machine.h"
#include "world_box.h"

/* The id of the name at `index`. Raises, with the nearest name, if there is none. */
BINDING lode_id find_id(lua_State *L, int index, script_machine *shared, lode_space space);
BINDING lode_id check_message(lua_State *L, int index, world_box *box);

static inline lode_id check_id(lua_State *L, int index, script_machine *shared, lode_space space)
{
    lode_id id = cache_find(&shared->names[space], compat_string_address(L, index));
    return id != LODE_NONE ? id : find_id(L, index, shared, space);
}

#endif
