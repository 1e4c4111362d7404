/* Keeping alive the Lua values that the engine refers to, and no longer. The engine's notices come
 * where Lua may not be touched, so they are listed and swept up afterwards. */
#ifndef LODE_BINDING_REFS_REFS_H
#define LODE_BINDING_REFS_REFS_H

#include "world_box.h"

/* It does nothing while a call on the world is in progress. */
BINDING void close_box(world_box *box);
BINDING lode_keeper keeper_for(world_box *box);

/* Lets go of what the engine no longer refers to. It allocates nothing. */
BINDING void sweep_refs(lua_State *L, int self, world_box *box);
BINDING void free_refs(world_box *box);

#endif
