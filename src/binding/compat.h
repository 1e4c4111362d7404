/* Lua's headers, and every difference between its versions: 5.1 to 5.5, and LuaJIT. */
#ifndef LODE_COMPAT_H
#define LODE_COMPAT_H

/* A host that compiles this as C++ over a Lua compiled as C defines LODE_LUA_IS_C. */
#if defined(__cplusplus) && defined(LODE_LUA_IS_C)
extern "C" {
#endif
#ifdef LODE_DEFOLD
#include <dmsdk/lua/lauxlib.h>
#include <dmsdk/lua/lua.h>
#else
#include <lauxlib.h>
#include <lua.h>
#endif
#if defined(__cplusplus) && defined(LODE_LUA_IS_C)
}
#endif

#include <stdbool.h>

/* Lua's headers do not say that raising an error never returns. */
#ifdef __GNUC__
#define COMPAT_UNREACHABLE() __builtin_unreachable()
#else
#define COMPAT_UNREACHABLE() ((void)0)
#endif

/* Raises an error if the module was built for another Lua. It must be the module's first call,
 * since even the index of the registry differs between versions. */
#if LUA_VERSION_NUM >= 502
#define compat_check_version(L) luaL_checkversion(L)
#else
#define compat_check_version(L) ((void)(L))
#endif

/* Each userdata that needs one has a single table as its user value. */
#if LUA_VERSION_NUM >= 504
#define compat_new_bare_userdata(L, size) lua_newuserdatauv(L, size, 0)
#else
#define compat_new_bare_userdata(L, size) lua_newuserdata(L, size)
#endif

#if LUA_VERSION_NUM >= 502
#define compat_push_user_table(L, index) ((void)lua_getuservalue(L, index))
#define compat_set_user_table(L, index) ((void)lua_setuservalue(L, index))
#define compat_length(L, index) ((size_t)lua_rawlen(L, index))
#define compat_absolute(L, index) lua_absindex(L, index)
#define compat_push_globals(L) ((void)lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS))
#else
#define compat_push_user_table(L, index) lua_getfenv(L, index)
#define compat_set_user_table(L, index) ((void)lua_setfenv(L, index))
#define compat_length(L, index) lua_objlen(L, index)
#define compat_push_globals(L) lua_pushvalue(L, LUA_GLOBALSINDEX)
static inline int compat_absolute(lua_State *L, int index)
{
    return index < 0 && index > LUA_REGISTRYINDEX ? lua_gettop(L) + index + 1 : index;
}
#endif

/* The bytes of a string, which stand for it while it lives. NULL for most other values, and
 * never equal to a string's. */
static inline const void *compat_string_address(lua_State *L, int index)
{
#if LUA_VERSION_NUM >= 504
    return lua_topointer(L, index);
#else
    return lua_type(L, index) == LUA_TSTRING ? lua_tostring(L, index) : NULL;
#endif
}

#if LUA_VERSION_NUM >= 503
#define COMPAT_HAS_INTEGERS true
#define compat_is_integer(L, index) (lua_isinteger(L, index) != 0)
#else
#define COMPAT_HAS_INTEGERS false
#define compat_is_integer(L, index) false
#endif

/* A whole number becomes an integer where Lua has them, so that 3 does not print as 3.0. */
static inline void compat_push_number(lua_State *L, double value)
{
#if LUA_VERSION_NUM >= 503
    const double exact = sizeof(lua_Integer) < 8 ? 2147483647.0 : 9007199254740992.0;
    if (value >= -exact && value <= exact && (double)(lua_Integer)value == value) {
        lua_pushinteger(L, (lua_Integer)value);
        return;
    }
#endif
    lua_pushnumber(L, (lua_Number)value);
}

/* How many arguments the function at the top can see, at most `most`. Pops it. */
static inline int compat_arity(lua_State *L, int most)
{
#if LUA_VERSION_NUM >= 502
    lua_Debug info;
    lua_getinfo(L, ">u", &info);
    return info.isvararg || info.nparams > most ? most : info.nparams;
#else
    lua_pop(L, 1);
    return most;
#endif
}

/* As lua_checkstack, which in 5.1 and LuaJIT raises when memory runs out. */
#if LUA_VERSION_NUM >= 502
#define COMPAT_CHECKSTACK_MAY_RAISE false
#define compat_try_stack(L, room) (lua_checkstack(L, room) != 0)
#else
#define COMPAT_CHECKSTACK_MAY_RAISE true
static inline int compat_grow_stack(lua_State *L)
{
    luaL_checkstack(L, *(const int *)lua_touserdata(L, 1), NULL);
    return 0;
}

static inline bool compat_try_stack(lua_State *L, int room)
{
    if (lua_cpcall(L, compat_grow_stack, &room) == 0)
        return lua_checkstack(L, room) != 0;
    lua_pop(L, 1);
    return false;
}
#endif

/* Whether one more value fits on a thread that may be dead. In 5.1 one always does. */
#if LUA_VERSION_NUM >= 502
#define compat_try_thread_stack(thread) (lua_checkstack(thread, 1) != 0)
#else
#define compat_try_thread_stack(thread) true
#endif

/* Fills in the source and the line of a level of the call stack. True for a tail call. */
static inline bool compat_describe_level(lua_State *thread, lua_Debug *level)
{
#if LUA_VERSION_NUM >= 502
    lua_getinfo(thread, "Slt", level);
    return level->istailcall != 0;
#else
    lua_getinfo(thread, "Sl", level);
    return false;
#endif
}

/* Makes the collector do the work that allocating so much would cause, unless it is stopped. */
static inline void compat_charge_collector(lua_State *L, int kilobytes)
{
#if LUA_VERSION_NUM >= 505
    if (lua_gc(L, LUA_GCISRUNNING) == 1)
        lua_gc(L, LUA_GCSTEP, (size_t)kilobytes * 1024);
#elif LUA_VERSION_NUM >= 502
    if (lua_gc(L, LUA_GCISRUNNING, 0) == 1)
        lua_gc(L, LUA_GCSTEP, kilobytes);
#else
    /* A step would restart a stopped collector, and only LuaJIT 2.1 can say whether it is stopped.
     * Elsewhere, garbage of the same size has the same effect. */
    enum { LUAJIT_GCISRUNNING = 9, MOST_GARBAGE = 1024 };
    int is_running = lua_gc(L, LUAJIT_GCISRUNNING, 0);
    if (is_running == 1) {
        lua_gc(L, LUA_GCSTEP, kilobytes);
    } else if (is_running < 0) {
        lua_newuserdata(L, (size_t)(kilobytes < MOST_GARBAGE ? kilobytes : MOST_GARBAGE) * 1024);
        lua_pop(L, 1);
    }
#endif
}

/* compat_hide_globals gives the Lua function at the top an empty environment. */
#if LUA_VERSION_NUM == 501
#define COMPAT_MAY_BE_LUAJIT true
#define compat_hide_globals(L) (lua_newtable(L), (void)lua_setfenv(L, -2))
#else
#define COMPAT_MAY_BE_LUAJIT false
#define compat_hide_globals(L) (lua_newtable(L), (void)lua_setupvalue(L, -2, 1))
#endif

/* Leaves `*results` values on the thread's stack. */
static inline int compat_resume(lua_State *thread, lua_State *from, int arguments, int *results)
{
#if LUA_VERSION_NUM >= 504
    return lua_resume(thread, from, arguments, results);
#else
#if LUA_VERSION_NUM >= 502
    int status = lua_resume(thread, from, arguments);
#else
    int status = lua_resume(thread, arguments);
    (void)from;
#endif
    *results = lua_gettop(thread);
    return status;
#endif
}

/* Runs the thread's pending `<close>` variables. On failure the error is on its stack. */
static inline int compat_close_thread(lua_State *thread, lua_State *from)
{
    (void)thread;
    (void)from;
#if LUA_VERSION_NUM >= 505 || (LUA_VERSION_NUM == 504 && LUA_VERSION_RELEASE_NUM >= 50406)
    return lua_closethread(thread, from);
#elif LUA_VERSION_NUM == 504 && LUA_VERSION_RELEASE_NUM == 50405
    return lua_resetthread(thread, from);
#elif LUA_VERSION_NUM == 504
    return lua_resetthread(thread);
#else
    return 0;
#endif
}

/* Pushes the thread's call stack from that level, in the words of debug.traceback. */
static inline void compat_push_traceback(lua_State *L, lua_State *thread, int level)
{
#if LUA_VERSION_NUM >= 502
    luaL_traceback(L, thread, NULL, level);
#else
    lua_Debug called;
    lua_pushliteral(L, "stack traceback:");
    for (int last = level + 20; level < last && lua_getstack(thread, level, &called); level++) {
        lua_getinfo(thread, "Sln", &called);
        lua_pushfstring(L, "\n\t%s:%d: in function '%s'", called.short_src, called.currentline,
                        called.name ? called.name : "?");
        lua_concat(L, 2);
    }
#endif
}

#endif
