/* Reading files, and finding the place and the text of a script. */
#include "../../lodestate_lua.h"
#include "util.h"

/* The file reader of a Lua state: the script's function, or else the host's reader, or else the
 * system's, if scripts can open files anyway. */

#define HOST_READER_KEY "lodestate.reader"
#define SCRIPT_READER_KEY "lodestate.script_reader"
#define IO_OPEN_KEY "lodestate.io_open"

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

/* NULL unless the host has called lode_lua_set_reader. */
static const lode_reader *given_reader(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, HOST_READER_KEY);
    const lode_reader *given = (const lode_reader *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    return given;
}

/* Pushes a field of the global `io`, or nil. It runs no metamethod. */
static void push_io_field(lua_State *L, const char *name)
{
    compat_push_globals(L);
    replace_with_field(L, "io");
    replace_with_field(L, name);
}

/* Notes Lua's own `io.open`, or false, when the module is first opened. A script can make a table
 * called `io`, but it cannot make a file to put in it. */
static void note_io_open(lua_State *L)
{
    enum { NOTED = 1, OPEN, INPUT, FILE_TYPE };
    int top = lua_gettop(L);
    lua_getfield(L, LUA_REGISTRYINDEX, IO_OPEN_KEY);
    push_io_field(L, "open");
    push_io_field(L, "stdin");
    luaL_getmetatable(L, "FILE*");
    bool is_real = lua_iscfunction(L, top + OPEN) && lua_getmetatable(L, top + INPUT) &&
                   lua_rawequal(L, -1, top + FILE_TYPE);
    lua_settop(L, top + OPEN);
    if (!is_real)
        lua_pushboolean(L, false);
    if (lua_isnil(L, top + NOTED))
        lua_setfield(L, LUA_REGISTRYINDEX, IO_OPEN_KEY);
    lua_settop(L, top);
}

/* A host may take `io` away after it has opened the module. */
static bool has_io_open(lua_State *L)
{
    lua_getfield(L, LUA_REGISTRYINDEX, IO_OPEN_KEY);
    push_io_field(L, "open");
    bool has_it = lua_iscfunction(L, -1) && lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return has_it;
}

static lode_reader host_reader(lua_State *L)
{
    lode_reader none = {NULL, NULL};
    const lode_reader *given = given_reader(L);
    return given ? *given : has_io_open(L) ? lode_file_reader() : none;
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
static int set_script_reader(lua_State *L)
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
    const lode_reader *given = given_reader(L);
    if (given && !given->read) {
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

/* Where definitions come from: the place and text of a script.
 * It is here because a sandbox has neither `debug` nor `io`. */

enum { LONGEST_SCRIPT = 1 << 22, DEEPEST_CALLER = 8 };

/* No Lua call may raise while the reader has a file open, so it is read twice: once for its size,
 * and once into a userdata. */
typedef struct script_text {
    char *bytes;
    size_t size, room;
} script_text;

static bool take_script_bytes(void *user, const char *bytes, size_t size)
{
    script_text *into = (script_text *)user;
    if (size > into->room - into->size)
        return false;
    if (into->bytes && size > 0)
        memcpy(into->bytes + into->size, bytes, size);
    into->size += size;
    return true;
}

/* origin.read(): the text of the chunk whose name is the upvalue, or nothing. */
static int read_script(lua_State *L)
{
    const char *chunk = lua_tostring(L, lua_upvalueindex(1));
    if (chunk[0] != '@' && chunk[0] != '=') {
        lua_pushvalue(L, lua_upvalueindex(1));
        return 1;
    }
    lode_reader reader = state_reader(L);
    script_text found = {NULL, 0, LONGEST_SCRIPT};
    lode_sink sink = {take_script_bytes, &found};
    if (chunk[0] == '=' || !reader.read ||
        reader.read(reader.user, chunk + 1, NULL, &sink) != LODE_FILE)
        return 0;
    found.bytes = (char *)compat_new_bare_userdata(L, found.size + 1);
    found.room = found.size;
    found.size = 0;
    if (reader.read(reader.user, chunk + 1, NULL, &sink) != LODE_FILE)
        return 0;
    lua_pushlstring(L, found.bytes, found.size);
    return 1;
}

static void push_origin(lua_State *L, const lua_Debug *info, int line)
{
    lua_createtable(L, 0, 3);
    lua_pushstring(L, info->source[0] == '@' ? info->source + 1 : info->short_src);
    lua_setfield(L, -2, "file");
    if (line > 0)
        put_number(L, "line", line);
    lua_pushstring(L, info->source);
    lua_pushcclosure(L, read_script, 1);
    lua_setfield(L, -2, "read");
}

/* core.origin(fn): where a Lua function was written. */
static int origin_of_function(lua_State *L)
{
    lua_Debug info;
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_pushvalue(L, 1);
    lua_getinfo(L, ">S", &info);
    push_origin(L, &info, info.linedefined);
    return 1;
}

/* The nearest caller in Lua, past pcall and its like. */
static void push_caller(lua_State *L)
{
    lua_Debug info;
    for (int level = 1; level <= DEEPEST_CALLER && lua_getstack(L, level, &info); level++) {
        lua_getinfo(L, "Sl", &info);
        if (info.currentline > 0) {
            push_origin(L, &info, info.currentline);
            return;
        }
    }
    lua_newtable(L);
}

static int call_with_origin(lua_State *L)
{
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    push_caller(L);
    lua_insert(L, 2);
    lua_call(L, lua_gettop(L) - 1, 1);
    return 1;
}

/* core.with_origin(fn): a function that calls fn(its caller's origin, ...). Being C, it still sees
 * its caller in `return lode.machine { ... }`, where a tail call hides it from a Lua function. */
static int wrap_with_origin(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_settop(L, 1);
    lua_pushcclosure(L, call_with_origin, 1);
    return 1;
}

/* core.precedes(a, b): bytewise order, where Lua's `<` follows the locale. */
static int string_precedes(lua_State *L)
{
    size_t a_size, b_size;
    const char *a = luaL_checklstring(L, 1, &a_size);
    const char *b = luaL_checklstring(L, 2, &b_size);
    int order = memcmp(a, b, a_size < b_size ? a_size : b_size);
    lua_pushboolean(L, order < 0 || (order == 0 && a_size < b_size));
    return 1;
}

/* lode.warning_codes(): a fresh list. */
static int list_warning_codes(lua_State *L)
{
    lua_newtable(L);
    for (size_t i = 0; lode_warning_code(i); i++) {
        lua_pushstring(L, lode_warning_code(i));
        lua_rawseti(L, -2, (int)i + 1);
    }
    return 1;
}

void open_sources(lua_State *L)
{
    static const luaL_Reg functions[] = {
        {"origin", origin_of_function},    {"precedes", string_precedes},
        {"set_reader", set_script_reader}, {"warning_codes", list_warning_codes},
        {"with_origin", wrap_with_origin}, {NULL, NULL}};
    put_functions(L, functions);
    note_io_open(L);
}
