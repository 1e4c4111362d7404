/* C memory that a userdata owns, so that an error cannot leak it. */
#ifndef LODE_BINDING_UTIL_HELD_H
#define LODE_BINDING_UTIL_HELD_H

#include "common.h"

/* Pushes a userdata that owns whatever is stored in the returned slot: should an error skip
 * release_held, the collector calls `release` instead. */
typedef struct held {
    const void *thing;
    void (*release)(const void *thing);
} held;

BINDING held *push_held(lua_State *L, void (*release)(const void *thing));
BINDING void release_held(held *slot);

#endif
