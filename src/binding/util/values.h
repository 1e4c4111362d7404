/* Names and fields, between Lua and C. */
#ifndef LODE_BINDING_UTIL_VALUES_H
#define LODE_BINDING_UTIL_VALUES_H

#include "common.h"

/* The string at `index` as the engine holds names: NUL becomes the bytes C0 80. It may replace
 * the value at `index`. Raises "<what> must be a string" for anything else. */
BINDING const char *check_name(lua_State *L, int index, const char *what);

/* The reverse, for any text from the engine. NULL becomes nil. */
BINDING void push_name(lua_State *L, const char *name);

/* These set a field of the table at the top. */
BINDING void put_name(lua_State *L, const char *key, const char *name);
BINDING void put_number(lua_State *L, const char *key, double value);
BINDING void put_boolean(lua_State *L, const char *key, bool value);

/* Sets the functions as fields of the table at the top. */
BINDING void put_functions(lua_State *L, const luaL_Reg *functions);

#endif
