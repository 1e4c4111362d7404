/* What the module keeps, or finds out, once for each Lua state. */
#include "util.h"

/* What the module keeps once for each Lua state, and the allocator that counts for it. */

/* Their addresses are keys of the registry. */
static const char module_state_key = 's';
static const char pass_key = 'p';

module_state *module_state_of(lua_State *L)
{
    lua_pushlightuserdata(L, (void *)&module_state_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    module_state *module = (module_state *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    return module;
}

static int l_pass_tostring(lua_State *L)
{
    lua_pushliteral(L, "lode.pass");
    return 1;
}

static const void *make_pass(lua_State *L)
{
    lua_pushlightuserdata(L, (void *)&pass_key);
    const void *pass = compat_new_bare_userdata(L, 1);
    lua_createtable(L, 0, 2);
    lua_pushcfunction(L, l_pass_tostring);
    lua_setfield(L, -2, "__tostring");
    put_name(L, "__metatable", "lodestate.pass");
    lua_setmetatable(L, -2);
    lua_rawset(L, LUA_REGISTRYINDEX);
    return pass;
}

void open_module_state(lua_State *L)
{
    if (!module_state_of(L)) {
        const void *pass = make_pass(L);
        lua_pushlightuserdata(L, (void *)&module_state_key);
        module_state *module = (module_state *)compat_new_bare_userdata(L, sizeof *module);
        memset(module, 0, sizeof *module);
        module->lua_allocator.resize = lua_getallocf(L, &module->lua_allocator.user);
        module->pass = pass;
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_pushlightuserdata(L, (void *)&pass_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
    lua_setfield(L, -2, "pass");
}

static void *resize_and_count(void *user, void *block, size_t old_size, size_t new_size)
{
    module_state *module = (module_state *)user;
    void *resized =
        module->lua_allocator.resize(module->lua_allocator.user, block, old_size, new_size);
    if (resized || new_size == 0) {
        size_t freed = block ? old_size : 0;
        size_t total = module->unreported + new_size;
        module->unreported = total > freed ? total - freed : 0;
    }
    return resized;
}

/* The host may have replaced Lua's allocator since the module was opened. As Lua requires, the new
 * one then takes the blocks of the old. */
lode_allocator state_allocator(lua_State *L)
{
    module_state *module = module_state_of(L);
    module->lua_allocator.resize = lua_getallocf(L, &module->lua_allocator.user);
    lode_allocator allocator = {resize_and_count, module};
    return allocator;
}

void pace_collector(lua_State *L)
{
    enum { KILOBYTE = 1024, MOST_KILOBYTES = 1 << 20 };
    module_state *module = module_state_of(L);
    size_t kilobytes = module->unreported / KILOBYTE;
    module->unreported %= KILOBYTE;
    if (kilobytes > 0)
        compat_charge_collector(L, kilobytes < MOST_KILOBYTES ? (int)kilobytes : MOST_KILOBYTES);
}

/* Lua values by a C address, for a host that has only the address. */

/* Its address is the registry's key to a table with weak values. */
static const char remembered_key = 'r';

static void push_memory(lua_State *L)
{
    lua_pushlightuserdata(L, (void *)&remembered_key);
    lua_rawget(L, LUA_REGISTRYINDEX);
}

void open_memory(lua_State *L)
{
    push_memory(L);
    if (lua_isnil(L, -1)) {
        lua_pushlightuserdata(L, (void *)&remembered_key);
        lua_newtable(L);
        lua_newtable(L);
        put_name(L, "__mode", "v");
        lua_setmetatable(L, -2);
        lua_rawset(L, LUA_REGISTRYINDEX);
    }
    lua_pop(L, 1);
}

void remember(lua_State *L, const void *address)
{
    push_memory(L);
    lua_pushlightuserdata(L, (void *)address);
    lua_pushvalue(L, -3);
    lua_rawset(L, -3);
    lua_pop(L, 1);
}

void push_remembered(lua_State *L, const void *address)
{
    push_memory(L);
    if (!lua_istable(L, -1))
        return;
    lua_pushlightuserdata(L, (void *)address);
    lua_rawget(L, -2);
    lua_replace(L, -2);
}

/* LuaJIT is recognised at run time, since a module that is built for Lua 5.1 also loads there. The
 * chunks that use the FFI are inside the C code, so that no script can take their place. */

void push_registered_module(lua_State *L, const char *table, const char *name)
{
    lua_getfield(L, LUA_REGISTRYINDEX, table);
    replace_with_field(L, name);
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
