/* A host's own Lua state, with few libraries and an allocator that counts and can fail. */
#ifndef SANDBOX_H
#define SANDBOX_H

#include "lodestate_lua.h"

#include <check.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

typedef struct heap {
    size_t bytes;
    long blocks;
    long calls_left; /* negative for no failure */
    bool recovers;   /* after two failures: Lua collects and tries each allocation again */
    long failures;
} heap;

static inline void *resize(void *user, void *block, size_t old_size, size_t new_size)
{
    heap *memory = user;
    old_size = block ? old_size : 0;
    if (new_size > old_size && memory->calls_left > 0)
        memory->calls_left--;
    else if (new_size > old_size && memory->calls_left == 0) {
        if (++memory->failures == 2 && memory->recovers)
            memory->calls_left = -1;
        return NULL;
    }
    memory->bytes += new_size - old_size;
    memory->blocks += (new_size > 0) - (block != NULL);
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

static heap memory;
static bool is_luajit;
static lua_State *L;

static inline void open_sandbox(void)
{
    static const char *const withheld[] = {"io",      "os",     "debug",    "load",      "package",
                                           "require", "dofile", "loadfile", "loadstring"};
    memory = (heap){0, 0, -1, false, 0};
#if LUA_VERSION_NUM >= 505
    L = lua_newstate(resize, &memory, 0);
#else
    L = lua_newstate(resize, &memory);
#endif
    ck_assert_ptr_nonnull(L);
    luaL_openlibs(L);
    /* LuaJIT can crash when an allocation fails while its compiler is on. */
    ck_assert_int_eq(luaL_dostring(L, "if jit then jit.off() end return jit"), 0);
    is_luajit = lua_toboolean(L, -1);
    lua_settop(L, 0);
    for (size_t i = 0; i < sizeof withheld / sizeof *withheld; i++) {
        lua_pushnil(L);
        lua_setglobal(L, withheld[i]);
    }
    lua_pushcfunction(L, luaopen_lodestate);
    lua_call(L, 0, 1);
    lua_setglobal(L, "lode");
}

static inline void close_sandbox(void)
{
    lua_close(L);
    ck_assert_int_eq(memory.blocks, 0);
    /* After a failure, LuaJIT frees some blocks with a smaller size than they have. */
    ck_assert(is_luajit || memory.bytes == 0);
}

/* The script's result or its error, left on the stack. */
static inline const char *run(const char *name, const char *script)
{
    lua_settop(L, 0);
    ck_assert_int_eq(luaL_loadbuffer(L, script, strlen(script), name), 0);
    lua_pcall(L, 0, 1, 0);
    return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
}

static inline int run_suite(Suite *suite)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}

#endif
