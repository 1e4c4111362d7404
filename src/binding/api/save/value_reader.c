/* From the saved form of values, which saves.h describes and which may be damaged, to the values.
 */
#include "saves.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static int push_new_table(lua_State *L)
{
    lua_newtable(L);
    return lua_gettop(L);
}

value_reader begin_value_reader(lua_State *L, world_box *box, int save)
{
    value_reader r;
    memset(&r, 0, sizeof r);
    luaL_checkstack(L, 3 * LUA_MINSTACK, NULL);
    r.L = L;
    r.box = box;
    r.save = save;
    r.agents = push_new_table(L);
    r.layers = push_new_table(L);
    r.owners = push_new_table(L);
    r.replaced = push_new_table(L);
    r.uses = push_new_table(L);
    r.copies = push_new_table(L);
    return r;
}

/* An id can be too large for lua_rawgeti. False if the value is nil. */
static bool push_by_id(lua_State *L, int table, uint32_t id)
{
    compat_push_number(L, id);
    lua_rawget(L, table);
    return !lua_isnil(L, -1);
}

/* The value stays at the top. */
static void set_by_id(lua_State *L, int table, uint32_t id)
{
    compat_push_number(L, id);
    lua_pushvalue(L, -2);
    lua_rawset(L, table);
}

/* ---- Agents and layers ---- */

void push_saved_agent(const value_reader *r, uint32_t id)
{
    lua_State *L = r->L;
    if (push_by_id(L, r->agents, id))
        return;
    lua_pop(L, 1);
    lode_agent found = lode_world_agent(r->box->world, r->is_one_agent ? id : 0);
    if (!found.world || !push_known_agent(L, 1, r->box, found))
        push_new_agent(L, 1, r->box);
    set_by_id(L, r->agents, id);
}

static void push_removed_agent(const value_reader *r, const char *number)
{
    lua_State *L = r->L;
    lua_getfield(L, r->agents, number);
    if (!lua_isnil(L, -1))
        return;
    lua_pop(L, 1);
    push_new_agent(L, 1, r->box);
    lua_pushvalue(L, -1);
    lua_setfield(L, r->agents, number);
}

/* The agent's layer for text such as "1 legs". It is zeroed if the machine has no such layer. */
static lode_agent find_saved_layer(lode_agent handle, const char *chars)
{
    char *name;
    const lode_machine *machine = lode_agent_machine(handle);
    long nth = strtol(chars, &name, 10);
    name += *name == ' ';
    const char *renamed = lode_machine_renamed(machine, LODE_RENAMED_LAYER, name);
    lode_id index = LODE_NONE;
    do
        index = lode_machine_find_layer(machine, renamed ? renamed : name, index);
    while (index != LODE_NONE && --nth > 0);
    return lode_agent_layer_at(handle, index);
}

static void push_saved_layer(const value_reader *r, uint32_t id, const char *chars)
{
    lua_State *L = r->L;
    int result = lua_gettop(L) + 1;
    push_saved_agent(r, id);
    lode_agent layer = find_saved_layer(handle_in(to_agent(L, -1)), chars);
    if (!layer.world || !push_known_agent(L, 1, r->box, layer)) {
        if (!push_by_id(L, r->layers, id)) {
            lua_newtable(L);
            set_by_id(L, r->layers, id);
        }
        lua_getfield(L, -1, chars);
        if (lua_isnil(L, -1)) {
            push_new_agent(L, 1, r->box);
            lua_pushvalue(L, -1);
            lua_setfield(L, -4, chars);
        }
    }
    lua_replace(L, result);
    lua_settop(L, result);
}

void adopt_layers(lua_State *L, world_box *box, lode_agent handle)
{
    int layers = lua_gettop(L);
    if (!lua_istable(L, layers))
        return;
    for (lua_pushnil(L); lua_next(L, layers); lua_settop(L, layers + 1)) {
        lode_agent layer = find_saved_layer(handle, lua_tostring(L, -2));
        push_owner(L, box, handle);
        if (layer.world)
            register_agent(L, 1, box, layer);
    }
}

/* ---- Tables ---- */

/* Replaces the saved table at the top with its copy, which fill_copies fills. */
static void replace_with_copy(value_reader *r)
{
    lua_State *L = r->L;
    lua_pushvalue(L, -1);
    lua_rawget(L, r->copies);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, r->copies);
        lua_pushvalue(L, -2);
        lua_rawseti(L, r->copies, ++r->queued);
    }
    lua_replace(L, -2);
}

static bool push_shared(const value_reader *r, const char *list, uint32_t number)
{
    lua_State *L = r->L;
    if (!push_option(L, r->save, list, LUA_TNONE) && r->is_one_agent && r->own_id)
        luaL_error(L, "this agent shares values with the rest of its world; restore the whole "
                      "world, or save the agent with agent:save");
    if (!lua_istable(L, -1))
        return false;
    bool is_there = push_by_id(L, lua_gettop(L), number);
    lua_replace(L, -2);
    return is_there;
}

/* ---- Tagged strings ---- */

bool parse_number(const char *digits, double *value)
{
    char local[4 * NUMERAL_ROOM];
    const char *point = strchr(digits, '.');
    size_t whole = point ? (size_t)(point - digits) : strlen(digits);
    if (strlen(digits) > sizeof local / 2)
        return false;
    (void)snprintf(local, sizeof local, "%.*s%s%s", (int)whole, digits,
                   point ? localeconv()->decimal_point : "", point ? point + 1 : "");
    char *end;
    *value = strtod(local, &end);
    return end > local && !*end;
}

static bool push_tagged_integer(lua_State *L, const char *digits)
{
    char *end;
    errno = 0;
    long long value = strtoll(digits, &end, 10);
    bool is_integer = end > digits && !*end && errno == 0;
    if (COMPAT_HAS_INTEGERS && (lua_Integer)value == value)
        lua_pushinteger(L, (lua_Integer)value);
    else
        lua_pushnumber(L, (lua_Number)value);
    return is_integer;
}

static bool push_tagged_bytes(lua_State *L, const char *chars)
{
    static const char digits[] = "0123456789abcdef";
    size_t size = strlen(chars);
    if (size % 2 != 0 || strspn(chars, digits) != size)
        return false;
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    for (; *chars; chars += 2) {
        char byte =
            (char)((strchr(digits, chars[0]) - digits) * 16 + (strchr(digits, chars[1]) - digits));
        luaL_addlstring(&out, &byte, 1);
    }
    luaL_pushresult(&out);
    return true;
}

/* Moves past the word, if the text begins with it. */
static bool skip_word(const char **chars, const char *word)
{
    bool is_there = strncmp(*chars, word, strlen(word)) == 0;
    *chars += is_there ? strlen(word) : 0;
    return is_there;
}

/* Moves past the word and a number, if the text begins with them and goes on with `next`. */
static bool skip_numbered(const char **chars, const char *word, char next, uint32_t *number)
{
    const char *digits = *chars;
    if (!skip_word(&digits, word) || *digits < '0' || *digits > '9')
        return false;
    char *end;
    unsigned long long value = strtoull(digits, &end, 10);
    *number = (uint32_t)value;
    if (value > UINT32_MAX || *end != next)
        return false;
    *chars = end + (next != 0);
    return true;
}

static uint32_t present_id(const value_reader *r, uint32_t id)
{
    return id == r->own_id ? 0 : id;
}

/* An owner that the save does not hold is missing, until set_restored_owner gives one. */
static void push_owner_or_stand_in(const value_reader *r, uint32_t id)
{
    lua_State *L = r->L;
    if (push_by_id(L, r->owners, id))
        return;
    lua_pop(L, 1);
    lua_newtable(L);
    set_by_id(L, r->owners, id);
    lua_pushvalue(L, -1);
    lua_pushvalue(L, r->owners);
    lua_rawset(L, r->replaced);
}

/* `chars` is what follows VALUE_TAG. False if it means nothing. */
static bool push_tagged_value(value_reader *r, const char *chars, bool *is_owner)
{
    lua_State *L = r->L;
    uint32_t number;
    double value;
    if (skip_word(&chars, "integer "))
        return push_tagged_integer(L, chars);
    if (skip_word(&chars, "bytes "))
        return push_tagged_bytes(L, chars);
    if (skip_numbered(&chars, "object ", 0, &number))
        return push_shared(r, "objects", number);
    if (skip_numbered(&chars, "table ", 0, &number)) {
        if (!push_shared(r, "tables", number) || !lua_istable(L, -1))
            return false;
        replace_with_copy(r);
    } else if (skip_word(&chars, "float ")) {
        if (!parse_number(chars, &value))
            return false;
        lua_pushnumber(L, (lua_Number)value);
    } else if (skip_word(&chars, "text ")) {
        lua_pushstring(L, chars);
    } else if (skip_numbered(&chars, "agent ", 0, &number)) {
        push_saved_agent(r, present_id(r, number));
    } else if (skip_numbered(&chars, "layer ", ' ', &number)) {
        push_saved_layer(r, present_id(r, number), chars);
    } else if (skip_numbered(&chars, "owner ", 0, &number)) {
        push_owner_or_stand_in(r, present_id(r, number));
        *is_owner = true;
    } else if (strcmp(chars, "true") == 0 || strcmp(chars, "false") == 0) {
        lua_pushboolean(L, *chars == 't');
    } else if (strcmp(chars, "world") == 0) {
        push_anchor(L, 1, ANCHOR_WORLD);
    } else if (skip_word(&chars, "removed ")) {
        push_removed_agent(r, chars);
    } else {
        return false;
    }
    return true;
}

/* Replaces the saved value at the top with what it stands for. True if that is an owner. */
static bool read_value(value_reader *r)
{
    lua_State *L = r->L;
    int saved = lua_gettop(L);
    bool is_owner = false;
    int type = lua_type(L, saved);
    const char *chars = type == LUA_TSTRING ? lua_tostring(L, saved) : "";
    if (type == LUA_TTABLE) {
        replace_with_copy(r);
    } else if (type == LUA_TNUMBER && !compat_is_integer(L, saved)) {
        compat_push_number(L, (double)lua_tonumber(L, saved));
        lua_replace(L, saved);
    } else if (skip_word(&chars, VALUE_TAG)) {
        lua_pushvalue(L, saved);
        const char *whole = check_name(L, -1, "a value in the save");
        if (!push_tagged_value(r, whole + strlen(VALUE_TAG), &is_owner))
            luaL_error(L, "the save is damaged: \"%s\" stands for no value", whole);
        lua_replace(L, saved);
        lua_settop(L, saved);
    }
    return is_owner;
}

/* Pops a key and a value into the table. */
static void set_read_field(value_reader *r, int table, bool has_owner)
{
    lua_State *L = r->L;
    if (!lua_rawequal(L, -2, -2))
        luaL_error(L, "the save is damaged: a table has NaN as a key");
    for (int part = 0; has_owner && part < 3; part++) {
        lua_pushvalue(L, part == 0 ? table : part - 3);
        lua_rawseti(L, r->uses, ++r->use_count);
    }
    lua_rawset(L, table);
}

static void fill_copies(value_reader *r)
{
    lua_State *L = r->L;
    int saved = lua_gettop(L) + 1, copy = saved + 1;
    while (r->filled < r->queued) {
        lua_rawgeti(L, r->copies, ++r->filled);
        lua_pushvalue(L, saved);
        lua_rawget(L, r->copies);
        for (lua_pushnil(L); lua_next(L, saved);) {
            lua_pushvalue(L, -2);
            bool has_owner = read_value(r);
            lua_insert(L, -2);
            has_owner |= read_value(r);
            set_read_field(r, copy, has_owner);
        }
        lua_pop(L, 2);
    }
}

void read_value_at(value_reader *r, int list, int key)
{
    lua_pushinteger(r->L, key);
    lua_rawgeti(r->L, list, key);
    bool is_owner = read_value(r);
    set_read_field(r, list, is_owner);
    fill_copies(r);
}

/* ---- Owners ---- */

/* The copy of the owner is above its saved table. */
static void restore_metatable(lua_State *L, uint32_t id, bool has_function)
{
    if (lua_istable(L, -1) && lua_getmetatable(L, -2))
        lua_setmetatable(L, -2);
    else if (!has_function)
        luaL_error(L,
                   "restore: the owner of agent %d had a metatable, which the serialiser has "
                   "dropped; give an `owner` function that sets it on its third argument",
                   (int)id);
}

void read_saved_owners(value_reader *r, const lode_saved_world *save, bool has_function)
{
    lua_State *L = r->L;
    push_option(L, r->save, "agents", LUA_TTABLE);
    int item = lua_gettop(L) + 1;
    for (size_t i = 0; i < save->agent_count && lua_istable(L, item - 1); i++) {
        lua_rawgeti(L, item - 1, (int)i + 1);
        if (lua_istable(L, item) && push_option(L, item, "owner", LUA_TNONE)) {
            bool had_metatable = check_flag_option(L, item, "owner_has_metatable");
            lua_pushvalue(L, -1);
            (void)read_value(r);
            if (had_metatable)
                restore_metatable(L, save->agents[i].id, has_function);
            set_by_id(L, r->owners, save->agents[i].id);
        }
        lua_settop(L, item - 1);
    }
    lua_pop(L, 1);
    fill_copies(r);
}

/* Replaces the value at the top with what is to take its place. */
static void replace_owner(const value_reader *r)
{
    lua_State *L = r->L;
    lua_pushvalue(L, -1);
    lua_rawget(L, r->replaced);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        return;
    }
    if (lua_rawequal(L, -1, r->owners)) {
        lua_pop(L, 1);
        lua_pushnil(L);
    }
    lua_replace(L, -2);
}

void push_saved_owner(const value_reader *r, uint32_t id)
{
    if (push_by_id(r->L, r->owners, id))
        replace_owner(r);
}

void set_restored_owner(const value_reader *r, uint32_t id)
{
    lua_State *L = r->L;
    int owner = lua_gettop(L);
    if (!lua_isnil(L, owner) && push_by_id(L, r->owners, id) &&
        (lua_istable(L, -1) || lua_isuserdata(L, -1))) {
        lua_pushvalue(L, -1);
        lua_rawget(L, r->replaced);
        if (lua_isnil(L, -1) || lua_rawequal(L, -1, r->owners)) {
            lua_pop(L, 1);
            lua_pushvalue(L, owner);
            lua_rawset(L, r->replaced);
        }
    }
    lua_settop(L, owner);
}

static int compare_ids(const void *one, const void *other)
{
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static void push_missing_owners(const value_reader *r)
{
    lua_State *L = r->L;
    size_t room = count_keys(L, r->owners), count = 0;
    uint32_t *ids = (uint32_t *)compat_new_bare_userdata(L, (room + 1) * sizeof *ids);
    for (lua_pushnil(L); lua_next(L, r->owners); lua_pop(L, 1)) {
        replace_owner(r);
        if (lua_isnil(L, -1))
            ids[count++] = (uint32_t)lua_tonumber(L, -2);
    }
    qsort(ids, count, sizeof *ids, compare_ids);
    lua_createtable(L, (int)count, 0);
    for (size_t i = 0; i < count; i++) {
        compat_push_number(L, ids[i]);
        lua_rawseti(L, -2, (int)i + 1);
    }
    lua_replace(L, -2);
}

/* The other agents' owners are those that they have in this world. */
static void find_present_owners(const value_reader *r)
{
    lua_State *L = r->L;
    for (lua_pushnil(L); lua_next(L, r->owners); lua_pop(L, 2)) {
        uint32_t id = (uint32_t)lua_tonumber(L, -2);
        push_owner(L, r->box, lode_world_agent(r->box->world, id));
        set_restored_owner(r, id);
    }
}

void place_owners(const value_reader *r)
{
    lua_State *L = r->L;
    if (r->is_one_agent)
        find_present_owners(r);
    int table = lua_gettop(L) + 1;
    for (int use = 1; use < r->use_count; use += 3, lua_settop(L, table - 1)) {
        lua_rawgeti(L, r->uses, use);
        lua_rawgeti(L, r->uses, use + 1);
        lua_pushvalue(L, -1);
        lua_pushnil(L);
        lua_rawset(L, table);
        replace_owner(r);
        lua_rawgeti(L, r->uses, use + 2);
        replace_owner(r);
        if (!lua_isnil(L, -2))
            lua_rawset(L, table);
    }
    push_missing_owners(r);
}
