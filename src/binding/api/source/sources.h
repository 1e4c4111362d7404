/* Where definitions come from. */
#ifndef LODE_BINDING_API_SOURCE_SOURCES_H
#define LODE_BINDING_API_SOURCE_SOURCES_H

#include "../../util/common.h"

/* The host's reader for this Lua state, or else the system's. */
BINDING lode_reader state_reader(lua_State *L);
BINDING void open_sources(lua_State *L);

#endif
