/* From the values in memory, owners and data to their saved form, which saves.h describes. */
#include "saves.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A deeper table goes into the save's `tables`, since serialisers have limits of their own. */
enum { MOST_INLINE_DEPTH = 16 };

typedef struct table_note {
    int holder; /* the table in which it was first met, or 0 */
    int depth;
    int first_link;   /* of a table in data */
    int next_marked;  /* on the stack of mark_holders */
    int saved_number; /* in the save's `tables` */
    uint32_t id;      /* of the agent whose memory or owner it is */
    bool is_owner;
    bool is_shared;
    bool is_copied; /* false for data that goes into the save as it is */
} table_note;

typedef struct holder_link {
    int holder, next;
} holder_link;

static table_note *note_of(value_writer *w, int number)
{
    return (table_note *)array_item(w->walk.L, &w->notes, (size_t)number);
}

static holder_link *link_at(value_writer *w, int link)
{
    return (holder_link *)array_item(w->walk.L, &w->links, (size_t)link);
}

value_writer begin_value_writer(lua_State *L, world_box *box)
{
    value_writer w;
    memset(&w, 0, sizeof w);
    lua_newtable(L);
    w.walk = begin_walk(L, box);
    w.notes = push_stack_array(L, sizeof(table_note));
    w.links = push_stack_array(L, sizeof(holder_link));
    lua_newtable(L);
    w.tables = lua_gettop(L);
    lua_newtable(L);
    w.objects = lua_gettop(L);
    return w;
}

/* ---- Memory that is too deep ---- */

/* Pushes text such as `.path` or `[3]`, for the place of a table in its holder. */
static void push_step(value_writer *w, int number)
{
    lua_State *L = w->walk.L;
    int table = lua_gettop(L) + 1;
    lua_rawgeti(L, w->walk.list, number);
    lua_rawgeti(L, w->walk.list, note_of(w, number)->holder);
    int type = LUA_TNONE;
    for (lua_pushnil(L); type == LUA_TNONE && lua_next(L, table + 1); lua_pop(L, 1))
        if (lua_rawequal(L, -1, table))
            type = lua_type(L, -2);
    if (type == LUA_TSTRING || type == LUA_TNUMBER)
        lua_pushfstring(L, type == LUA_TSTRING ? ".%s" : "[%s]", lua_tostring(L, -1));
    else
        lua_pushliteral(L, "[?]");
    lua_replace(L, table);
    lua_settop(L, table);
}

static void refuse_depth(value_writer *w, int number)
{
    enum { STEPS_SHOWN = 8 };
    lua_State *L = w->walk.L;
    lua_pushliteral(L, "...");
    for (; note_of(w, number)->holder; number = note_of(w, number)->holder) {
        if (note_of(w, number)->depth > STEPS_SHOWN)
            continue;
        push_step(w, number);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    const table_note *root = note_of(w, number);
    lode_agent handle = lode_world_agent(w->walk.box->world, root->id);
    if (handle.world)
        push_agent_name(L, handle);
    else
        lua_pushliteral(L, "a removed agent");
    luaL_error(L, "%s: cannot save tables that nest more than %d deep, at %s%s",
               lua_tostring(L, -1), (int)MOST_MEMORY_DEPTH, root->is_owner ? "owner()" : "memory()",
               lua_tostring(L, -2));
}

/* ---- Finding the tables to copy, and those that are shared ---- */

/* Notes the table at `index`, which is in `holder`, or in no table if that is 0. */
static int meet_table(value_writer *w, int index, int holder)
{
    int number = listed_number(&w->walk, index);
    if (number) {
        note_of(w, number)->is_shared = true;
        return number;
    }
    number = list_table(&w->walk, index);
    int depth = holder ? note_of(w, holder)->depth + 1 : 0;
    table_note *note = note_of(w, number);
    note->holder = holder;
    note->depth = depth;
    note->is_copied = !w->first_data;
    if (note->is_copied && depth > MOST_MEMORY_DEPTH)
        refuse_depth(w, number);
    return number;
}

/* Data is copied only if it leads to something that the save holds by id or by number. */
static void meet_value(value_writer *w, int index, int holder)
{
    lode_agent who;
    value_kind kind = classify_value(&w->walk, index, &who);
    if (kind == USER_VALUE)
        return;
    int number = kind == PLAIN_TABLE ? meet_table(w, index, holder) : 0;
    if (!holder)
        return;
    if (!number || note_of(w, number)->is_copied) {
        note_of(w, holder)->is_copied = true;
        return;
    }
    holder_link link = {holder, note_of(w, number)->first_link};
    *link_at(w, ++w->link_count) = link;
    note_of(w, number)->first_link = w->link_count;
}

static void explore_tables(value_writer *w)
{
    lua_State *L = w->walk.L;
    while (w->explored < w->walk.count) {
        lua_rawgeti(L, w->walk.list, ++w->explored);
        for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
            meet_value(w, -2, w->explored);
            meet_value(w, -1, w->explored);
        }
        lua_pop(L, 1);
    }
}

void meet_memory(value_writer *w, uint32_t id)
{
    if (lua_istable(w->walk.L, -1))
        note_of(w, meet_table(w, -1, 0))->id = id;
}

/* Whether the value at the top is a table that is saved as this agent's owner. The copy of a table
 * with a finaliser would free what the original still uses. */
static bool is_copied_owner(value_writer *w, uint32_t id)
{
    lua_State *L = w->walk.L;
    lode_agent who;
    if (!lua_istable(L, -1) || classify_value(&w->walk, -1, &who) != OWNER_VALUE ||
        lode_agent_number(who) != id)
        return false;
    if (!luaL_getmetafield(L, -1, "__gc"))
        return true;
    lua_pop(L, 1);
    return false;
}

void meet_owner(value_writer *w, uint32_t id)
{
    if (!is_copied_owner(w, id))
        return;
    table_note *note = note_of(w, meet_table(w, -1, 0));
    note->id = id;
    note->is_owner = true;
}

static void begin_data(value_writer *w)
{
    if (w->first_data)
        return;
    explore_tables(w);
    w->first_data = w->walk.count + 1;
}

void meet_data(value_writer *w)
{
    begin_data(w);
    meet_value(w, -1, 0);
}

static void mark_holders(value_writer *w, int marked)
{
    while (marked) {
        table_note *note = note_of(w, marked);
        int link = note->first_link;
        marked = note->next_marked;
        note->first_link = note->next_marked = 0;
        for (; link; link = link_at(w, link)->next) {
            table_note *holder = note_of(w, link_at(w, link)->holder);
            if (holder->is_copied)
                continue;
            holder->is_copied = true;
            holder->next_marked = marked;
            marked = link_at(w, link)->holder;
        }
    }
}

void finish_meeting(value_writer *w)
{
    begin_data(w);
    explore_tables(w);
    for (int number = w->first_data; number <= w->walk.count; number++)
        if (note_of(w, number)->is_copied)
            mark_holders(w, number);
}

/* ---- Numbers and strings ---- */

bool format_number(char digits[NUMERAL_ROOM], double value)
{
    if (!isfinite(value)) {
        (void)snprintf(digits, NUMERAL_ROOM, "%s",
                       isnan(value) ? "nan"
                       : value > 0  ? "inf"
                                    : "-inf");
        return false;
    }
    (void)snprintf(digits, NUMERAL_ROOM, "%.14g", value);
    bool is_short = strtod(digits, NULL) == value;
    if (!is_short)
        (void)snprintf(digits, NUMERAL_ROOM, "%.17g", value);
    const char *point = localeconv()->decimal_point;
    char *at = strstr(digits, point);
    if (at) {
        memmove(at + 1, at + strlen(point), strlen(at + strlen(point)) + 1);
        *at = '.';
    }
    return is_short;
}

/* A whole number in a save is an integer, because JSON does not tell 3 from 3.0. */
static void push_saved_number(lua_State *L, int index, bool is_key)
{
    const double least_rounded = 1e14;
    char digits[NUMERAL_ROOM];
    double value = (double)lua_tonumber(L, index);
    bool is_small = value > -least_rounded && value < least_rounded;
    bool is_whole = is_small && value == (double)(int64_t)value;
    bool is_integer = COMPAT_HAS_INTEGERS ? compat_is_integer(L, index)
                                          : is_whole && (value != 0 || !signbit(value));
    bool is_plain = is_integer ? is_whole : format_number(digits, value) && is_small && !is_whole;
    if (is_plain && !is_key) {
        lua_pushvalue(L, index);
        return;
    }
    if (is_integer)
        (void)snprintf(digits, sizeof digits, "%lld",
                       is_whole ? (long long)value : (long long)lua_tointeger(L, index));
    lua_pushfstring(L, VALUE_TAG "%s %s", is_integer ? "integer" : "float", digits);
}

/* Whether it is UTF-8 without NUL, which some serialisers take for the end. */
static bool is_plain_text(const unsigned char *chars, size_t size)
{
    static const uint32_t least[] = {1, 0x80, 0x800, 0x10000};
    for (const unsigned char *end = chars + size; chars < end;) {
        uint32_t code = *chars++;
        int more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
        if ((code >= 0x80 && more == 0) || code >= 0xF8 || end - chars < more)
            return false;
        code &= more ? 0x3FU >> more : 0x7FU;
        for (int i = 0; i < more; i++, chars++) {
            if (*chars >> 6 != 2)
                return false;
            code = code << 6 | (*chars & 0x3FU);
        }
        if (code < least[more] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
            return false;
    }
    return true;
}

static bool has_value_tag(const char *chars)
{
    return strncmp(chars, VALUE_TAG, strlen(VALUE_TAG)) == 0;
}

static void push_saved_string(lua_State *L, int index)
{
    size_t size;
    const char *chars = lua_tolstring(L, index, &size);
    if (is_plain_text((const unsigned char *)chars, size)) {
        if (has_value_tag(chars))
            lua_pushfstring(L, VALUE_TAG "text %s", chars);
        else
            lua_pushvalue(L, index);
        return;
    }
    luaL_Buffer out;
    luaL_buffinit(L, &out);
    luaL_addstring(&out, VALUE_TAG "bytes ");
    for (size_t i = 0; i < size; i++) {
        const char *digits = "0123456789abcdef";
        char pair[] = {digits[(unsigned char)chars[i] >> 4], digits[chars[i] & 15]};
        luaL_addlstring(&out, pair, sizeof pair);
    }
    luaL_pushresult(&out);
}

/* ---- References ---- */

static void push_reference(const value_writer *w, const char *kind, lode_agent who)
{
    char chars[LODE_MAX_NAME + 64];
    uint32_t id = lode_agent_number(who);
    unsigned long saved_id = id == w->walk.own_id ? 0 : id;
    const char *layer = lode_agent_layer_name(who);
    const lode_machine *machine = lode_agent_machine(lode_agent_outer(who));
    int nth = 0;
    for (lode_id index = LODE_NONE; layer && index != lode_agent_layer_index(who); nth++)
        index = lode_machine_find_layer(machine, layer, index);
    if (layer)
        (void)snprintf(chars, sizeof chars, VALUE_TAG "layer %lu %d %s", saved_id, nth, layer);
    else
        (void)snprintf(chars, sizeof chars, VALUE_TAG "%s %lu", kind, saved_id);
    push_name(w->walk.L, chars);
}

/* Removed agents have no ids, so they are numbered. Two of them can be two keys of one table. */
static void push_removed_reference(value_writer *w, int index)
{
    lua_State *L = w->walk.L;
    lua_pushvalue(L, index);
    lua_rawget(L, w->walk.list);
    if (!lua_isnil(L, -1))
        return;
    lua_pop(L, 1);
    lua_pushfstring(L, VALUE_TAG "removed %d", ++w->removed_count);
    lua_pushvalue(L, index);
    lua_pushvalue(L, -2);
    lua_rawset(L, w->walk.list);
}

static void push_object_reference(value_writer *w, int index)
{
    lua_pushvalue(w->walk.L, index);
    lua_rawseti(w->walk.L, w->objects, ++w->object_count);
    lua_pushfstring(w->walk.L, VALUE_TAG "object %d", w->object_count);
}

/* Until put_shared_values, `tables` holds the table itself. */
static void push_table_reference(value_writer *w, int number)
{
    lua_State *L = w->walk.L;
    table_note *note = note_of(w, number);
    if (!note->saved_number) {
        note->saved_number = ++w->table_count;
        lua_rawgeti(L, w->walk.list, number);
        lua_rawseti(L, w->tables, w->table_count);
    }
    lua_pushfstring(L, VALUE_TAG "table %d", note->saved_number);
}

/* ---- Tables ---- */

static void push_saved_value(value_writer *w, int index, int depth, bool is_key);

static bool is_list(lua_State *L, int table, size_t count)
{
    size_t length = 0;
    for (bool is_there = true; is_there && length < count; length += is_there) {
        lua_rawgeti(L, table, (int)length + 1);
        is_there = !lua_isnil(L, -1);
        lua_pop(L, 1);
    }
    return length == count;
}

/* Some JSON libraries take a table whose only key is `n` for a list of that length. */
static bool is_lone_n(lua_State *L, int key, size_t count)
{
    return count == 1 && lua_type(L, key) == LUA_TSTRING && compat_length(L, key) == 1 &&
           *lua_tostring(L, key) == 'n';
}

static void push_saved_fields(value_writer *w, int table, int depth)
{
    lua_State *L = w->walk.L;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    size_t count = count_keys(L, table);
    bool keeps_keys = is_list(L, table, count);
    lua_createtable(L, keeps_keys ? (int)count : 0, keeps_keys ? 0 : (int)count);
    int copy = lua_gettop(L);
    for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1)) {
        if (keeps_keys)
            lua_pushvalue(L, copy + 1);
        else if (is_lone_n(L, copy + 1, count))
            lua_pushliteral(L, VALUE_TAG "text n");
        else
            push_saved_value(w, copy + 1, depth + 1, true);
        push_saved_value(w, copy + 2, depth + 1, false);
        lua_rawset(L, copy);
    }
}

/* A table that has not been met is one that a finaliser has just added. */
static void push_saved_table(value_writer *w, int index, int depth, bool is_key)
{
    int number = listed_number(&w->walk, index);
    const table_note *note = note_of(w, number);
    if (!note->is_copied)
        push_object_reference(w, index);
    else if (is_key || note->is_shared || note->saved_number || depth >= MOST_INLINE_DEPTH)
        push_table_reference(w, number);
    else
        push_saved_fields(w, index, depth);
}

static void push_saved_value(value_writer *w, int index, int depth, bool is_key)
{
    lua_State *L = w->walk.L;
    lode_agent who;
    value_kind kind = classify_value(&w->walk, index, &who);
    int type = lua_type(L, index);
    if (kind == AGENT_VALUE && !lode_agent_machine(who))
        push_removed_reference(w, index);
    else if (kind == AGENT_VALUE || kind == OWNER_VALUE)
        push_reference(w, kind == AGENT_VALUE ? "agent" : "owner", who);
    else if (kind == WORLD_VALUE)
        lua_pushliteral(L, VALUE_TAG "world");
    else if (kind == PLAIN_TABLE)
        push_saved_table(w, index, depth, is_key);
    else if (type == LUA_TTABLE)
        push_object_reference(w, index);
    else if (type == LUA_TNUMBER)
        push_saved_number(L, index, is_key);
    else if (type == LUA_TSTRING)
        push_saved_string(L, index);
    else if (type == LUA_TBOOLEAN && is_key)
        lua_pushstring(L, lua_toboolean(L, index) ? VALUE_TAG "true" : VALUE_TAG "false");
    else
        lua_pushvalue(L, index);
}

void write_memory(value_writer *w)
{
    lua_State *L = w->walk.L;
    if (!lua_istable(L, -1))
        return;
    push_saved_table(w, lua_gettop(L), 0, false);
    lua_replace(L, -2);
}

/* A table that is left in the place of data is the user's, so a copy always goes into `tables`. */
void write_data(value_writer *w)
{
    lua_State *L = w->walk.L;
    lode_agent who;
    value_kind kind = classify_value(&w->walk, -1, &who);
    bool stays = kind == USER_VALUE
                     ? lua_type(L, -1) != LUA_TSTRING || !has_value_tag(lua_tostring(L, -1))
                     : kind == PLAIN_TABLE && !note_of(w, listed_number(&w->walk, -1))->is_copied;
    if (stays)
        return;
    push_saved_value(w, lua_gettop(L), MOST_INLINE_DEPTH, false);
    lua_replace(L, -2);
}

/* The copy has the owner's metatable, which a serialiser may keep or drop. */
void put_saved_owner(value_writer *w, uint32_t id)
{
    lua_State *L = w->walk.L;
    int owner = lua_gettop(L);
    lode_agent who;
    bool is_oldest =
        classify_value(&w->walk, owner, &who) == OWNER_VALUE && lode_agent_number(who) == id;
    if (is_copied_owner(w, id)) {
        push_saved_table(w, owner, 0, false); /* It is shared only if it is also a memory. */
        if (lua_istable(L, -1) && lua_getmetatable(L, owner)) {
            lua_setmetatable(L, -2);
            lua_pushboolean(L, true);
            lua_setfield(L, owner - 1, "owner_has_metatable");
        }
    } else if (is_oldest) {
        push_object_reference(w, owner);
    } else {
        push_saved_value(w, owner, 0, false);
    }
    lua_setfield(L, owner - 1, "owner");
    lua_pop(L, 1);
}

void put_shared_values(value_writer *w)
{
    lua_State *L = w->walk.L;
    for (int number = 1; number <= w->table_count; number++) {
        lua_rawgeti(L, w->tables, number);
        push_saved_fields(w, lua_gettop(L), 0);
        lua_rawseti(L, w->tables, number);
        lua_pop(L, 1);
    }
    if (w->table_count > 0) {
        lua_pushvalue(L, w->tables);
        lua_setfield(L, -2, "tables");
    }
    if (w->object_count > 0) {
        lua_pushvalue(L, w->objects);
        lua_setfield(L, -2, "objects");
    }
}
