/* Lua values by a C address, for a host that has only the address. */
#ifndef LODE_BINDING_UTIL_ADDRESSES_H
#define LODE_BINDING_UTIL_ADDRESSES_H

#include "common.h"

/* A C host has only addresses. `remember` notes the value at the top, without keeping it alive;
 * push_remembered pushes it, or nil, and allocates nothing. */
BINDING void open_memory(lua_State *L);
BINDING void remember(lua_State *L, const void *address);
BINDING void push_remembered(lua_State *L, const void *address);

#endif
