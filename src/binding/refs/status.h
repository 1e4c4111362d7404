/* The engine's refusals as Lua errors. */
#ifndef LODE_BINDING_REFS_STATUS_H
#define LODE_BINDING_REFS_STATUS_H

#include "world_box.h"

enum { LONGEST_ERROR = 4 * LODE_MAX_NAME };

/* Raises unless the first argument is an open world. */
BINDING world_box *check_world(lua_State *L);

/* The world's error text, after the place of the call. */
BINDING void push_status(lua_State *L, world_box *box, lode_status status);
BINDING int raise_status(lua_State *L, world_box *box);

/* Pushes the text after the place of the call. It must be a copy that no finaliser can free. */
BINDING void push_placed(lua_State *L, const char *copy);

/* Ends a method that runs no handler. */
static inline int check_status(lua_State *L, world_box *box, lode_status status)
{
    return status == LODE_OK ? 0 : raise_status(L, box);
}

#endif
