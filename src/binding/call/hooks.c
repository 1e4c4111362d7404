/* Each thread has its own hook, except in LuaJIT. A `run` borrows the hook of the thread that
 * resumes it, so that it behaves as other handlers do when a debugger comes or goes. */
#include "hooks.h"

lua_State *push_unhooked_thread(lua_State *L)
{
    lua_State *thread = lua_newthread(L);
    lua_Hook hook = lua_gethook(L);
    if (!hook)
        return thread;
    int mask = lua_gethookmask(L);
    int count = lua_gethookcount(L);
    lua_sethook(thread, NULL, 0, 0);
    if (!lua_gethook(L))
        lua_sethook(L, hook, mask, count); /* LuaJIT's threads share one hook. */
    return thread;
}

/* Pushes a function of the `debug` library, or nil. A sandbox need not show it to scripts. */
static void push_debug_function(lua_State *L, const char *name)
{
    const char *const path[] = {"_LOADED", "debug", name};
    lua_pushvalue(L, LUA_REGISTRYINDEX);
    for (size_t i = 0; i < sizeof path / sizeof *path; i++) {
        if (lua_istable(L, -1))
            lua_getfield(L, -1, path[i]);
        else
            lua_pushnil(L);
        lua_replace(L, -2);
    }
}

/* The `debug` library keeps a hook that is a Lua function in a table of its own, by thread. */
static void copy_lua_hook(lua_State *L, int index)
{
    enum { FUNCTION_MASK_AND_COUNT = 3 };
    int top = lua_gettop(L);
    push_debug_function(L, "sethook");
    lua_pushvalue(L, index);
    push_debug_function(L, "gethook");
    if (lua_iscfunction(L, top + 1) && lua_iscfunction(L, -1)) {
        lua_call(L, 0, FUNCTION_MASK_AND_COUNT);
        if (lua_isfunction(L, -FUNCTION_MASK_AND_COUNT))
            lua_call(L, 1 + FUNCTION_MASK_AND_COUNT, 0);
    }
    lua_settop(L, top);
}

bool lend_hook(lua_State *L, int index)
{
    lua_State *thread = lua_gethook(L) ? lua_tothread(L, index) : NULL;
    if (!thread || lua_gethook(thread))
        return false;
    copy_lua_hook(L, index);
    lua_sethook(thread, lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L));
    return true;
}

void take_back_hook(lua_State *thread)
{
    lua_sethook(thread, NULL, 0, 0);
}
