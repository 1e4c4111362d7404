/* Checking numbers and tables of options. */
#ifndef LODE_BINDING_UTIL_ARGUMENTS_H
#define LODE_BINDING_UTIL_ARGUMENTS_H

#include "common.h"

/* A length of time. `absent` stands for nil; where it is LODE_FOREVER, for math.huge too. */
BINDING double check_seconds(lua_State *L, int index, const char *what, double absent);
BINDING double check_number(lua_State *L, int index, const char *what);
BINDING size_t count_keys(lua_State *L, int table);

/* False for nil. Raises unless it is a table with only those keys. */
BINDING bool check_options(lua_State *L, int index, lode_names keys);

/* Pushes the option. False if it is nil; raises unless it has that type, or `type` is LUA_TNONE. */
BINDING bool push_option(lua_State *L, int index, const char *key, int type);

/* These read one option of a table that check_options has accepted. */
BINDING bool check_flag_option(lua_State *L, int index, const char *key);
BINDING int32_t check_priority_option(lua_State *L, int index, int32_t absent);

#endif
