/* Reads the fields of a plan's entry. */
#include "../../call/call.h"
#include "machines.h"
#include "planner.h"

bool entry_has(lua_State *L, const char *field, int type)
{
    lua_getfield(L, AT_ENTRY, field);
    if (lua_type(L, -1) == type)
        return true;
    if (!lua_isnil(L, -1))
        luaL_error(L, "a plan's %s must be a %s", field, lua_typename(L, type));
    lua_pop(L, 1);
    return false;
}

const char *entry_name(lua_State *L, const char *field)
{
    return entry_has(L, field, LUA_TSTRING) ? check_name(L, -1, field) : NULL;
}

const char *entry_bytes(lua_State *L, const char *field, size_t *size)
{
    return entry_has(L, field, LUA_TSTRING) ? lua_tolstring(L, -1, size) : NULL;
}

bool entry_flag(lua_State *L, const char *field, bool absent)
{
    return entry_has(L, field, LUA_TBOOLEAN) ? lua_toboolean(L, -1) != 0 : absent;
}

double entry_number(lua_State *L, const char *field, double absent)
{
    return entry_has(L, field, LUA_TNUMBER) ? (double)lua_tonumber(L, -1) : absent;
}

int32_t entry_integer(lua_State *L, const char *field, int32_t absent)
{
    double value = entry_number(L, field, absent);
    if (!(value >= INT32_MIN && value <= INT32_MAX))
        luaL_error(L, "a plan's %s is out of range", field);
    return (int32_t)value;
}

lode_names check_name_list(lua_State *L, int list, const char *what)
{
    size_t count = compat_length(L, list);
    if (count > LODE_MAX_INHERITED)
        luaL_error(L, "%s is too long", what);
    const char **names = (const char **)compat_new_bare_userdata(L, (count + 1) * sizeof *names);
    lua_newtable(L); /* keeps the strings that check_name makes */
    for (int i = 1; i <= (int)count; i++) {
        lua_rawgeti(L, list, i);
        names[i - 1] = check_name(L, -1, what);
        lua_rawseti(L, -2, i);
    }
    names[count] = NULL;
    return names;
}

lode_names entry_names(lua_State *L, const char *field)
{
    return entry_has(L, field, LUA_TTABLE) ? check_name_list(L, lua_gettop(L), field) : NULL;
}

/* For the function at the top, which stays there. */
static lua_handler *add_lua_handler(planner *p)
{
    lua_State *L = p->L;
    const lode_allocator *allocator = &p->shared->allocator;
    lua_handler *added = (lua_handler *)allocator->resize(allocator->user, NULL, 0, sizeof *added);
    if (!added) {
        luaL_error(L, "not enough memory");
        return NULL;
    }
    memset(added, 0, sizeof *added);
    added->next = p->shared->handlers;
    p->shared->handlers = added;
    added->machine = p->shared;
    added->index = p->next_handler++;
    lua_pushvalue(L, -1);
    added->arity = compat_arity(L, MOST_ARGUMENTS);

    lua_pushvalue(L, -1);
    lua_rawseti(L, AT_HANDLERS, added->index);
    lua_pushvalue(L, -1);
    lua_pushinteger(L, added->index);
    lua_rawset(L, AT_KNOWN);
    /* In a full userdata, since LuaJIT's light ones cannot hold every address. */
    *(lua_handler **)compat_new_bare_userdata(L, sizeof added) = added;
    lua_rawseti(L, AT_KNOWN, added->index);
    return added;
}

lode_handler entry_handler(planner *p, const char *field)
{
    lua_State *L = p->L;
    lode_handler handler = {NULL, NULL};
    if (!entry_has(L, field, LUA_TFUNCTION))
        return handler;
    int top = lua_gettop(L);
    lua_pushvalue(L, top);
    lua_rawget(L, AT_KNOWN);
    lua_rawget(L, AT_KNOWN);
    lua_handler **known = (lua_handler **)lua_touserdata(L, -1);
    lua_settop(L, top);
    handler.fn = run_lua_handler;
    handler.user = known ? *known : add_lua_handler(p);
    return handler;
}

lode_data entry_value(planner *p, const char *field)
{
    lua_getfield(p->L, AT_ENTRY, field);
    if (lua_isnil(p->L, -1))
        return 0;
    lua_rawseti(p->L, AT_HANDLERS, p->next_handler);
    return (lode_data)p->next_handler++;
}

/* Adds the machine at the top to the list at `list` unless it is there already, and pops it. */
static bool list_layer_machine(lua_State *L, int list)
{
    lua_pushvalue(L, -1);
    lua_rawget(L, AT_KNOWN);
    bool is_new = lua_isnil(L, -1);
    lua_pop(L, 1);
    if (is_new) {
        lua_pushvalue(L, -1);
        lua_pushboolean(L, true);
        lua_rawset(L, AT_KNOWN);
        lua_pushvalue(L, -1);
        lua_rawseti(L, list, (int)compat_length(L, list) + 1);
    }
    lua_pop(L, 1);
    return is_new;
}

const lode_machine *entry_layer(planner *p, const char *field)
{
    lua_State *L = p->L;
    lua_getfield(L, AT_ENTRY, field);
    int layer = lua_gettop(L);
    lua_getfield(L, AT_HANDLERS, "layers");
    if (lua_isnil(L, -1)) {
        lua_newtable(L);
        lua_replace(L, layer + 1);
        lua_pushvalue(L, layer + 1);
        lua_setfield(L, AT_HANDLERS, "layers");
    }
    const lode_machine *machine = keep_layer_machine(L, p->shared, layer);
    lua_pushvalue(L, layer);
    if (!list_layer_machine(L, layer + 1))
        return machine;
    compat_push_user_table(L, layer);
    lua_getfield(L, -1, "layers");
    for (int i = 1; lua_istable(L, -1) && i <= (int)compat_length(L, -1); i++) {
        lua_rawgeti(L, -1, i);
        list_layer_machine(L, layer + 1);
    }
    return machine;
}
