/* The file reader of a Lua state: the script's function, or else the host's reader, or else the
 * system's. */
#include "../../../lodestate_lua.h"
#include "sources.h"

#define HOST_READER_KEY "lodestate.reader"
#define SCRIPT_READER_KEY "lodestate.script_reader"

/* A userdata in the registry, where false means off. Its user table holds what to call. The
 * arguments are passed here, because pushing them could raise an error inside the engine. */
typedef struct script_reader {
    const char *path;
    const lode_sink *sink; /* NULL unless a file is being read */
    lode_found found;
} script_reader;

void lode_lua_set_reader(lua_State *L, const lode_reader *reader)
{
    lode_reader none = {NULL, NULL};
    *(lode_reader *)compat_new_bare_userdata(L, sizeof none) = reader ? *reader : none;
    lua_setfield(L, LUA_REGISTRYINDEX, HOST_READER_KEY);
    lua_pushnil(L);
    lua_setfield(L, LUA_REGISTRYINDEX, SCRIPT_READER_KEY);
}

static lode_reader host_reader(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, HOST_READER_KEY);
    const lode_reader *given = (const lode_reader *)lua_touserdata(L, -1);
    lode_reader reader = given ? *given : lode_file_reader();
    lua_pop(L, 1);
    return reader;
}

static bool write_top_string(lua_State *L, const lode_sink *sink)
{
    size_t size = 0;
    const char *bytes = lua_tolstring(L, -1, &size);
    return bytes && sink->write(sink->user, bytes, size);
}

/* The upvalues are the script_reader and the script's function. */
static int call_script_reader(lua_State *L)
{
    script_reader *call = (script_reader *)lua_touserdata(L, lua_upvalueindex(1));
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushstring(L, call->path);
    lua_call(L, 1, 1);
    if (lua_isnil(L, 1)) {
        call->found = LODE_MISSING;
    } else if (lua_type(L, 1) == LUA_TSTRING) {
        write_top_string(L, call->sink);
        call->found = LODE_FILE;
    } else if (lua_istable(L, 1)) {
        int index = 0;
        do {
            lua_settop(L, 1);
            lua_rawgeti(L, 1, ++index);
        } while (write_top_string(L, call->sink));
        call->found = LODE_DIRECTORY;
    }
    return 0;
}

/* A reader that loads a machine while it reads is refused, since that could recurse for ever. */
static lode_found read_through_script(void *user, const char *path, const char *root,
                                      const lode_sink *sink)
{
    lua_State *L = (lua_State *)user;
    (void)root;
    if (!compat_try_stack(L, 4))
        return LODE_UNREADABLE;
    int top = lua_gettop(L);
    lode_found found = LODE_UNREADABLE;
    lua_getfield(L, LUA_REGISTRYINDEX, SCRIPT_READER_KEY);
    script_reader *call = (script_reader *)lua_touserdata(L, -1);
    if (call && !call->sink) {
        script_reader begun = {path, sink, LODE_UNREADABLE};
        *call = begun;
        compat_push_user_table(L, -1);
        lua_rawgeti(L, -1, 1);
        if (lua_pcall(L, 0, 0, 0) == 0)
            found = call->found;
        call->sink = NULL;
    }
    lua_settop(L, top);
    return found;
}

lode_reader state_reader(lua_State *L)
{
    lode_reader scripted = {read_through_script, L}, none = {NULL, NULL};
    lua_getfield(L, LUA_REGISTRYINDEX, SCRIPT_READER_KEY);
    int type = lua_type(L, -1);
    lua_pop(L, 1);
    return type == LUA_TNIL ? host_reader(L) : type == LUA_TUSERDATA ? scripted : none;
}

/* core.set_reader(fn or false): nothing, or else why it is refused. */
int set_script_reader(lua_State *L)
{
    lua_settop(L, 1);
    lua_getfield(L, LUA_REGISTRYINDEX, SCRIPT_READER_KEY);
    const script_reader *present = (const script_reader *)lua_touserdata(L, 2);
    if (present && present->sink) {
        lua_pushliteral(L, "the reader cannot be changed while it reads a file");
        return 1;
    }
    if (!lua_toboolean(L, 1)) {
        lua_pushboolean(L, false);
        lua_setfield(L, LUA_REGISTRYINDEX, SCRIPT_READER_KEY);
        return 0;
    }
    if (!host_reader(L).read) {
        lua_pushliteral(L, "the host lets scripts read no file");
        return 1;
    }
    memset(lua_newuserdata(L, sizeof *present), 0, sizeof *present);
    lua_createtable(L, 1, 0);
    lua_pushvalue(L, -2);
    lua_pushvalue(L, 1);
    lua_pushcclosure(L, call_script_reader, 2);
    lua_rawseti(L, -2, 1);
    compat_set_user_table(L, -2);
    lua_setfield(L, LUA_REGISTRYINDEX, SCRIPT_READER_KEY);
    return 0;
}
