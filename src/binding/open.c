/* luaopen_lodestate: the whole module from memory, for a host with no search path, or with no
 * `package`, `require` or `load` at all. */
#include "../lodestate_lua.h"
#include "compat.h"

#include <string.h>

typedef struct library_script {
    const char *module, *chunk_name;
    const char *const *lines;
} library_script;

#include "library_scripts.h"

static int require_embedded(lua_State *L);

/* The table that `package.loaded` shows, where there is a `package`. */
static void push_loaded_modules(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    if (lua_istable(L, -1))
        return;
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, "_LOADED");
}

/* Pushes what the script returns. Its `require` is a local on its first line, so that the host's
 * globals are left alone and line numbers stay true. */
static void run_embedded(lua_State *L, const library_script *wanted)
{
    luaL_Buffer source;
    luaL_buffinit(L, &source);
    luaL_addstring(&source, "local require = ... ");
    for (const char *const *line = wanted->lines; *line; line++) {
        luaL_addstring(&source, *line);
        luaL_addchar(&source, '\n');
    }
    luaL_pushresult(&source);

    size_t size = 0;
    const char *bytes = lua_tolstring(L, -1, &size);
    if (luaL_loadbuffer(L, bytes, size, wanted->chunk_name) != 0)
        lua_error(L);
    lua_remove(L, -2);
    lua_pushcfunction(L, require_embedded);
    lua_call(L, 1, 1);
}

static void open_embedded(lua_State *L, const char *module)
{
    if (strcmp(module, "lodestate.core") == 0) {
        lua_pushcfunction(L, luaopen_lodestate_core);
        lua_call(L, 0, 1);
        return;
    }
    for (const library_script *each = library_scripts; each->module; each++) {
        if (strcmp(module, each->module) == 0) {
            run_embedded(L, each);
            return;
        }
    }
    lua_getglobal(L, "require");
    if (lua_isnil(L, -1))
        luaL_error(L, "lodestate needs the module '%s' for this, and there is no require", module);
    lua_pushstring(L, module);
    lua_call(L, 1, 1);
}

static int require_embedded(lua_State *L)
{
    const char *module = luaL_checkstring(L, 1);
    push_loaded_modules(L);
    lua_getfield(L, -1, module);
    /* While 5.1's own `require` waits for a module, it keeps a marker there. */
    if (lua_istable(L, -1) || lua_isfunction(L, -1))
        return 1;
    lua_pop(L, 1);
    open_embedded(L, module);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, module);
    return 1;
}

int luaopen_lodestate(lua_State *L)
{
    compat_check_version(L);
    lua_pushcfunction(L, require_embedded);
    lua_pushliteral(L, "lodestate");
    lua_call(L, 1, 1);
    return 1;
}
