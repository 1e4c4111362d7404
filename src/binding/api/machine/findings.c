/* Findings and their places as plain tables. */
#include "../../../lodestate_lua.h"
#include "machines.h"

void append_to_list(lua_State *L)
{
    lua_rawseti(L, -2, (int)compat_length(L, -2) + 1);
}

/* A place in a Lua definition has only a key, which `locate` turns into a file and a line. */
void put_place(lua_State *L, const lode_place *place, int notes)
{
    if (place->key != 0) {
        lua_getfield(L, notes, "locate");
        lua_pushinteger(L, (lua_Integer)place->key);
        lua_call(L, 1, 2);
        lua_setfield(L, -3, "line");
        lua_setfield(L, -2, "file");
        return;
    }
    put_name(L, "file", place->file);
    if (place->line > 0)
        put_number(L, "line", place->line);
}

static bool is_silenced(lua_State *L, const lode_diagnostic *finding, int notes)
{
    int top = lua_gettop(L);
    lua_getfield(L, notes, "allow");
    lua_getfield(L, top + 1, finding->code);
    lua_pushfstring(L, "%s:", finding->code);
    push_name(L, finding->subject ? finding->subject : "");
    lua_concat(L, 2);
    lua_gettable(L, top + 1);
    bool silenced = lua_toboolean(L, -1) || lua_toboolean(L, -2);
    lua_settop(L, top);
    return silenced;
}

void push_layer_machine(lua_State *L, int notes, const lode_machine *machine)
{
    lua_getfield(L, notes, "layers");
    int list = lua_gettop(L);
    lua_pushnil(L);
    for (int i = 1; lua_istable(L, list) && lode_lua_machine(L, -1) != machine; i++) {
        lua_pop(L, 1);
        lua_rawgeti(L, list, i);
        if (lua_isnil(L, -1))
            break;
    }
    if (lua_isnil(L, -1))
        luaL_error(L, "the machine has been collected");
    lua_replace(L, list);
}

/* `own_notes` are those of the machine that the finding is about. */
static void push_finding(lua_State *L, const lode_diagnostic *finding, int own_notes)
{
    lua_newtable(L);
    put_name(L, "level", finding->is_error ? "error" : "warning");
    put_name(L, "code", finding->code);
    put_name(L, "subject", finding->subject);
    put_name(L, "message", finding->message);
    put_place(L, &finding->place, own_notes);
    if (finding->place.column > 0)
        put_number(L, "column", finding->place.column);
    if (finding->place.via && *finding->place.via)
        put_name(L, "via", finding->place.via);
}

void push_findings(lua_State *L, lode_report report, int notes)
{
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_newtable(L);
    int list = lua_gettop(L), count = 0;
    for (size_t i = 0; i < report.count; i++) {
        const lode_diagnostic *finding = &report.items[i];
        int own_notes = notes;
        if (finding->machine) {
            push_layer_machine(L, notes, finding->machine);
            compat_push_user_table(L, -1);
            own_notes = lua_gettop(L);
        }
        if (finding->is_error ||
            (!is_silenced(L, finding, notes) && !is_silenced(L, finding, own_notes))) {
            push_finding(L, finding, own_notes);
            lua_rawseti(L, list, ++count);
        }
        lua_settop(L, list);
    }
}
