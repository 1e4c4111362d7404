/* Lua with Lodestate in it, as page/lua_worker.js drives it: a request in JSON, then an answer. */
#include <lauxlib.h>
#include <lodestate_lua.h>
#include <lua.h>
#include <lualib.h>
#include <string.h>

#define LIBRARY "/.lodestate/"

enum { STRIDE = 1000 }; /* instructions between two calls of page_is_spent */

int luaopen_cjson(lua_State *L);

/* The worker has these. */
bool page_is_spent(void);
void page_renew(void);
void page_stop(const char *file, int line);
void page_trace(const char *text, size_t size);

/* An endless loop could catch any Lua error, so the worker ends this whole Lua instead. */
static void stop_if_spent(lua_State *L, lua_Debug *frame)
{
    if (!page_is_spent())
        return;
    for (int level = 0; lua_getstack(L, level, frame); level++) {
        lua_getinfo(L, "Sl", frame);
        if (frame->source[0] == '@' && !strstr(frame->source, LIBRARY))
            page_stop(frame->source + 1, frame->currentline);
    }
    page_stop("", 0);
}

static int watch(lua_State *L)
{
    lua_sethook(L, stop_if_spent, LUA_MASKCOUNT, STRIDE);
    return 0;
}

static int renew(lua_State *L)
{
    (void)L;
    page_renew();
    return 0;
}

static int trace(lua_State *L)
{
    size_t size = 0;
    const char *text = luaL_checklstring(L, 1, &size);
    page_trace(text, size);
    return 0;
}

static int open_worker(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"watch", watch}, {"renew", renew}, {"trace", trace}, {NULL, NULL}};
    luaL_newlib(L, functions);
    return 1;
}

/* The stack then holds the function that answers requests, or an error. */
lua_State *open_lua(void)
{
    static const luaL_Reg modules[] = {{"cjson", luaopen_cjson},
                                       {"lodestate.core", luaopen_lodestate_core},
                                       {"playground.worker", open_worker},
                                       {NULL, NULL}};
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    luaL_setfuncs(L, modules, 0);
    lua_pop(L, 1);
    watch(L);
    if (luaL_dofile(L, LIBRARY "lua/playground/init.lua"))
        page_stop(lua_tostring(L, -1), -1);
    return L;
}

/* The answer is valid until the next call. */
const char *answer(lua_State *L, const char *request, size_t size)
{
    lua_settop(L, 1);
    lua_pushvalue(L, 1);
    lua_pushlstring(L, request, size);
    if (lua_pcall(L, 1, 1, 0) != LUA_OK || !lua_isstring(L, -1))
        page_stop(lua_isstring(L, -1) ? lua_tostring(L, -1) : "no answer", -1);
    return lua_tostring(L, -1);
}
