/* Where definitions come from: the place and text of a script.
 * It is here because a sandbox has neither `debug` nor `io`. */
#include "sources.h"
#include "../../util/values.h"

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
}
