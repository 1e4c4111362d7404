/* Keeping alive the Lua values that the engine refers to, and no longer. The engine's notices come
 * where Lua may not be touched, so they are listed and swept up afterwards. */
#ifndef LODE_BINDING_REFS_REFS_H
#define LODE_BINDING_REFS_REFS_H

#include "world_box.h"

/* Frees what is in the world, unless a call on it is in progress. A C host's pointer to it stays
 * valid until the userdata is finalised. */
BINDING void close_box(world_box *box);

/* The functions by which the engine says what it refers to. */
BINDING lode_keeper keeper_for(world_box *box);

/* Lets go of what the engine no longer refers to. It allocates nothing. */
BINDING void sweep_refs(lua_State *L, int self, world_box *box);
BINDING void free_refs(world_box *box);

#endif
