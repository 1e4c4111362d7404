/* LuaJIT is recognised at run time, since a module that is built for Lua 5.1 also loads there. The
 * chunks that use the FFI are inside the C code, so that no script can take their place. */
#include "luajit.h"

/* Pushes a field of a table in the registry, or nil. */
static void push_registered_module(lua_State *L, const char *table, const char *name)
{
    lua_getfield(L, LUA_REGISTRYINDEX, table);
    if (lua_istable(L, -1)) {
        lua_pushstring(L, name);
        lua_rawget(L, -2);
    } else {
        lua_pushnil(L);
    }
    lua_replace(L, -2);
}

/* Calls through the FFI are slower than calls of C functions until they are compiled. Before 2.1,
 * any call of a C function kept a loop from being compiled. */
static bool has_compiler(lua_State *L)
{
    enum { FIRST_VERSION = 20100 };
    int top = lua_gettop(L);
    bool is_on = false;
    push_registered_module(L, "_LOADED", "jit");
    if (lua_istable(L, -1)) {
        lua_getfield(L, top + 1, "version_num");
        lua_getfield(L, top + 1, "status");
        if (lua_tonumber(L, -2) >= FIRST_VERSION && lua_iscfunction(L, -1)) {
            lua_call(L, 0, 1);
            is_on = lua_toboolean(L, -1) != 0;
        }
    }
    lua_settop(L, top);
    return is_on;
}

static int l_return_upvalue(lua_State *L)
{
    lua_pushvalue(L, lua_upvalueindex(1));
    return 1;
}

/* Pops a value into `ffi` of a table in the registry. */
static void set_ffi_in(lua_State *L, const char *table)
{
    lua_getfield(L, LUA_REGISTRYINDEX, table);
    lua_insert(L, -2);
    lua_setfield(L, -2, "ffi");
    lua_pop(L, 1);
}

/* Pushes `ffi`, or nil. Its loader enters it in package.loaded, where a sandbox might see it, so it
 * is taken out again. The loader must not run twice, so it is replaced by one that gives the same
 * table. */
static void push_ffi(lua_State *L)
{
    push_registered_module(L, "_LOADED", "ffi");
    if (!lua_isnil(L, -1))
        return;
    push_registered_module(L, "_PRELOAD", "ffi");
    if (!lua_iscfunction(L, -1)) {
        lua_pop(L, 1);
        return;
    }
    lua_pushliteral(L, "ffi");
    lua_call(L, 1, 1);
    lua_replace(L, -2);
    lua_pushvalue(L, -1);
    lua_pushcclosure(L, l_return_upvalue, 1);
    set_ffi_in(L, "_PRELOAD");
    lua_pushnil(L);
    set_ffi_in(L, "_LOADED");
}

static bool push_base_function(lua_State *L, const char *name)
{
    lua_getglobal(L, name);
    return lua_iscfunction(L, -1) != 0;
}

bool run_ffi_chunk(lua_State *L, const char *source, const void *block)
{
    enum { ARGUMENTS = 5 };
    if (!COMPAT_MAY_BE_LUAJIT || !has_compiler(L))
        return false;
    int value = lua_gettop(L);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    push_ffi(L);
    if (!lua_istable(L, -1) || !push_base_function(L, "type") ||
        !push_base_function(L, "getmetatable")) {
        lua_settop(L, value);
        return false;
    }
    lua_pushlightuserdata(L, (void *)block);
    lua_pushvalue(L, value);
    if (luaL_loadbuffer(L, source, strlen(source), "=lodestate") != 0)
        lua_error(L);
    compat_hide_globals(L);
    lua_insert(L, -1 - ARGUMENTS);
    lua_call(L, ARGUMENTS, 1);
    lua_replace(L, value);
    return true;
}
