/* LuaJIT's FFI, which scripts must not gain through the module. */
#ifndef LODE_BINDING_UTIL_LUAJIT_H
#define LODE_BINDING_UTIL_LUAJIT_H

#include "common.h"

/* Runs a chunk of Lua with the arguments `ffi`, `type`, `getmetatable`, `block` and the value at
 * the top, which the chunk's result replaces. The chunk sees no globals.
 *
 * It runs only on LuaJIT 2.1 or later, with its compiler on, where the host offers `ffi`. Anywhere
 * else the value stays as it is, and the result is false. */
BINDING bool run_ffi_chunk(lua_State *L, const char *source, const void *block);

#endif
