/* What the module keeps once for each Lua state, and the allocator that counts for it. */
#include "module_state.h"
#include "values.h"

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
