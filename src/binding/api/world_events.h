/* The engine's events as tables. The world is at 1. */
#ifndef LODE_BINDING_API_WORLD_EVENTS_H
#define LODE_BINDING_API_WORLD_EVENTS_H

#include "../refs/world_box.h"

/* Pushes a table with the fields that every event has. */
BINDING void push_bare_event(lua_State *L, const world_box *box, const char *kind);

/* False if scripts do not know the agent, whose machine a C host built. With `is_numbered`, an
 * event about a message has the message's number. */
BINDING bool push_event(lua_State *L, world_box *box, const lode_event *event, bool is_numbered);

#endif
