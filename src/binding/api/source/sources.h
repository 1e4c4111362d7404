/* Where definitions come from. */
#ifndef LODE_BINDING_API_SOURCE_SOURCES_H
#define LODE_BINDING_API_SOURCE_SOURCES_H

#include "../../util/common.h"

/* The reader of this Lua state. It may call Lua on `L`, but it never raises an error. */
BINDING lode_reader state_reader(lua_State *L);
BINDING int set_script_reader(lua_State *L);
BINDING void open_sources(lua_State *L);

#endif
