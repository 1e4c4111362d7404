/* From a table, which may be damaged, to the engine's save. */
#include "saves.h"

#include <math.h>
#include <stdlib.h>

/* The list in hand, for the place of an error. */
typedef struct list_place {
    const struct list_place *outer;
    const lode_field *list;
    size_t index;
} list_place;

/* The kept table has what must stay alive as keys, and a list with these for each datum. */
enum { DATUM_ADDRESS = 1, DATUM_VALUE, DATUM_IS_TAGGED, DATUM_PARTS = DATUM_IS_TAGGED };

typedef struct table_reader {
    lua_State *L;
    int kept, data_count;
    uint32_t format; /* the last one read */
    const list_place *place;
} table_reader;

static bool holds_lists(const lode_layout *layout)
{
    for (size_t i = 0; i < layout->field_count; i++)
        if (layout->fields[i].items)
            return true;
    return false;
}

/* Pushes text such as "agents[3].requests.". Only agents and layers are numbered. */
static void push_list_place(lua_State *L, const list_place *place)
{
    if (!place) {
        lua_pushliteral(L, "");
        return;
    }
    push_list_place(L, place->outer);
    lua_pushfstring(L, holds_lists(place->list->items) ? "%s[%d]." : "%s.", place->list->key,
                    (int)place->index + 1);
    lua_concat(L, 2);
}

static void refuse_field(const table_reader *r, const char *key, const char *expected)
{
    push_list_place(r->L, r->place);
    luaL_error(r->L, "the save is damaged: %s%s must be %s", lua_tostring(r->L, -1), key, expected);
}

static char *make_kept_block(const table_reader *r, size_t size)
{
    char *block = (char *)memset(compat_new_bare_userdata(r->L, size), 0, size);
    lua_pushboolean(r->L, true);
    lua_rawset(r->L, r->kept);
    return block;
}

/* ---- Each of these reads the value at the top, and leaves it there ---- */

static uint64_t read_digits(const table_reader *r, const char *key, const char *what, uint64_t most)
{
    size_t size = 0;
    const char *digits = lua_type(r->L, -1) == LUA_TSTRING ? lua_tolstring(r->L, -1, &size) : "";
    uint64_t number = 0;
    size_t read = 0;
    for (; digits[read] >= '0' && digits[read] <= '9'; read++) {
        uint64_t digit = (uint64_t)(digits[read] - '0');
        if (number > (most - digit) / 10)
            break;
        number = number * 10 + digit;
    }
    if (size == 0 || read < size)
        refuse_field(r, key, what);
    return number;
}

static double read_whole(const table_reader *r, const char *key, double least_value, double most)
{
    double value = lua_type(r->L, -1) == LUA_TNUMBER ? (double)lua_tonumber(r->L, -1) : -HUGE_VAL;
    if (!(value >= least_value && value <= most) || value != (double)(int64_t)value)
        refuse_field(r, key, "a whole number");
    return value;
}

static double read_exact_number(const table_reader *r, const char *key, const char *what)
{
    lua_State *L = r->L;
    int type = lua_type(L, -1);
    if (type == LUA_TNUMBER)
        return (double)lua_tonumber(L, -1);
    bool is_text = type == LUA_TSTRING && strlen(lua_tostring(L, -1)) == compat_length(L, -1);
    double number = 0;
    if (!is_text || !parse_number(lua_tostring(L, -1), &number))
        refuse_field(r, key, what);
    return number;
}

static void read_saved_param(const table_reader *r, lode_param_value *param)
{
    param->is_boolean = lua_isboolean(r->L, -1);
    param->value = param->is_boolean ? lua_toboolean(r->L, -1)
                                     : read_exact_number(r, param->name, "a boolean or a number");
}

static const char *read_saved_name(const table_reader *r, const char *key)
{
    if (lua_type(r->L, -1) != LUA_TSTRING)
        refuse_field(r, key, "a name");
    const char *name = check_name(r->L, -1, "a name in the save");
    /* By its address, since equal long strings would be one key. */
    lua_pushlightuserdata(r->L, (void *)name);
    lua_pushvalue(r->L, -2);
    lua_rawset(r->L, r->kept);
    return name;
}

static void list_saved_datum(table_reader *r, void *at, bool is_tagged)
{
    int first = DATUM_PARTS * r->data_count++;
    lua_pushlightuserdata(r->L, at);
    lua_rawseti(r->L, r->kept, first + DATUM_ADDRESS);
    lua_pushvalue(r->L, -1);
    lua_rawseti(r->L, r->kept, first + DATUM_VALUE);
    lua_pushboolean(r->L, is_tagged);
    lua_rawseti(r->L, r->kept, first + DATUM_IS_TAGGED);
}

/* The agent gets a copy, so that the save can be used again. In format 2 it is one level deep. */
static void list_saved_memory(table_reader *r, const char *key, void *at)
{
    lua_State *L = r->L;
    bool is_tagged = r->format >= FIRST_TAGGED_FORMAT;
    const char *shared = VALUE_TAG "table ";
    bool is_shared = is_tagged && lua_type(L, -1) == LUA_TSTRING &&
                     strncmp(lua_tostring(L, -1), shared, strlen(shared)) == 0;
    if (!lua_istable(L, -1) && !is_shared)
        refuse_field(r, key, "a table");
    if (is_tagged) {
        list_saved_datum(r, at, true);
        return;
    }
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, -3);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, -4);
    }
    list_saved_datum(r, at, false);
    lua_pop(L, 1);
}

static bool is_readable_format(uint32_t format)
{
    return format >= 1 && format <= LODE_SAVE_FORMAT;
}

/* A table of format 1 can have `fingerprint` and `run_failed` of format 2, and is otherwise the
 * same. */
static uint32_t read_format(table_reader *r, const char *key)
{
    uint32_t format = (uint32_t)read_whole(r, key, 0, UINT32_MAX);
    return r->format = format == 1 ? 2 : format;
}

static void read_saved_items(table_reader *r, const lode_field *list, char *holder);

static void read_field(table_reader *r, const lode_field *field, const char *key, char *item)
{
    void *at = item + field->offset;
    bool is_absent = lua_isnil(r->L, -1);
    switch (field->kind) {
    case LODE_FIELD_FORMAT:
        *(uint32_t *)at = read_format(r, key);
        break;
    case LODE_FIELD_NAME:
    case LODE_FIELD_OPTIONAL_NAME:
        if (!is_absent || field->kind == LODE_FIELD_NAME)
            *(const char **)at = read_saved_name(r, key);
        break;
    case LODE_FIELD_TIME:
    case LODE_FIELD_DEADLINE:
        *(int64_t *)at =
            is_absent && field->kind == LODE_FIELD_DEADLINE
                ? LODE_NEVER
                : (int64_t)read_digits(r, key, "a time, as a string of digits", LODE_NEVER - 1);
        break;
    case LODE_FIELD_LONG_COUNT:
        *(uint64_t *)at = read_digits(r, key, "a string of digits", UINT64_MAX);
        break;
    case LODE_FIELD_FLAG:
        if (!lua_isboolean(r->L, -1))
            refuse_field(r, key, "a boolean");
        *(bool *)at = lua_toboolean(r->L, -1) != 0;
        break;
    case LODE_FIELD_COUNT:
        *(uint32_t *)at = (uint32_t)read_whole(r, key, 0, UINT32_MAX);
        break;
    case LODE_FIELD_PRIORITY:
        *(int32_t *)at = (int32_t)read_whole(r, key, INT32_MIN, INT32_MAX);
        break;
    case LODE_FIELD_NUMBER:
        *(double *)at = read_exact_number(r, key, "a number");
        break;
    case LODE_FIELD_VALUE:
        read_saved_param(r, (lode_param_value *)at);
        break;
    case LODE_FIELD_DATA:
        if (!is_absent)
            list_saved_datum(r, at,
                             r->format >= FIRST_TAGGED_FORMAT && lua_type(r->L, -1) == LUA_TSTRING);
        break;
    case LODE_FIELD_MEMORY:
        list_saved_memory(r, key, at);
        break;
    default:
        read_saved_items(r, field, item);
    }
}

/* It stops at an unknown format, whose fields may differ. The engine then refuses the save. */
static void read_record(table_reader *r, const lode_layout *layout, char *item)
{
    int table = lua_gettop(r->L);
    for (size_t i = 0; i < layout->field_count && is_readable_format(r->format); i++) {
        const lode_field *f = &layout->fields[i];
        if (f->format > r->format)
            continue;
        if (push_option(r->L, table, f->key, LUA_TNONE) || f->format == 1)
            read_field(r, f, f->key, item);
        lua_pop(r->L, 1);
    }
}

static int compare_saved_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

/* The items are sorted, so that errors and losses do not come in the order of `pairs`. */
static size_t read_map_items(table_reader *r, const lode_layout *layout, char *items, size_t room)
{
    int table = lua_gettop(r->L);
    size_t count = 0;
    for (lua_pushnil(r->L); count < room && lua_next(r->L, table); lua_pop(r->L, 1)) {
        char *item = items + count++ * layout->size;
        lua_pushvalue(r->L, -2);
        read_field(r, &layout->fields[0], "(a key)", item);
        lua_pop(r->L, 1);
        read_field(r, &layout->fields[1], lua_tostring(r->L, -2), item);
    }
    lua_settop(r->L, table);
    ASSERT(layout->fields[0].offset == 0);
    qsort(items, count, layout->size, compare_saved_names);
    return count;
}

static void read_list_items(table_reader *r, list_place *place, char *items, size_t count)
{
    for (; place->index < count; place->index++) {
        lua_rawgeti(r->L, -1, (int)place->index + 1);
        if (!lua_istable(r->L, -1)) {
            r->place = place->outer;
            refuse_field(r, place->list->key, "a list of tables");
        }
        read_record(r, place->list->items, items + place->index * place->list->items->size);
        lua_pop(r->L, 1);
    }
}

static void read_saved_items(table_reader *r, const lode_field *list, char *holder)
{
    if (!lua_istable(r->L, -1))
        refuse_field(r, list->key, "a table");
    luaL_checkstack(r->L, LUA_MINSTACK, NULL);
    size_t count = count_keys(r->L, lua_gettop(r->L));
    if (count == 0)
        return;
    if (count > SIZE_MAX / 2 / list->items->size)
        luaL_error(r->L, "not enough memory");
    char *items = make_kept_block(r, count * list->items->size);
    list_place place = {r->place, list, 0};
    r->place = &place;
    if (list->kind == LODE_FIELD_MAP)
        count = read_map_items(r, list->items, items, count);
    else
        read_list_items(r, &place, items, count);
    r->place = place.outer;
    memcpy(holder + list->offset, (const void *)&items, sizeof items);
    memcpy(holder + list->count_offset, &count, sizeof count);
}

/* ---- Whole saves ---- */

static bool has_key(lua_State *L, int table, const char *key)
{
    bool is_there = push_option(L, table, key, LUA_TNONE);
    lua_pop(L, 1);
    return is_there;
}

static read_save read_saved_table(lua_State *L, world_box *box, int index,
                                  const lode_layout *layout)
{
    if (!lua_istable(L, index))
        luaL_error(L, "a save must be a table, not %s", luaL_typename(L, index));
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    if (!has_key(L, index, "format"))
        luaL_error(L, "this table is not a Lodestate save: it has no format");
    bool is_world = layout == lode_saved_world_layout();
    if (has_key(L, index, is_world ? "machine" : "next_id") &&
        !has_key(L, index, is_world ? "next_id" : "machine"))
        luaL_error(L, "this table is the save of %s",
                   is_world ? "one agent, not of a world" : "a world, not of one agent");
    lua_newtable(L);
    table_reader r = {L, lua_gettop(L), 0, 1, NULL};
    char *save = make_kept_block(&r, layout->size);
    lua_pushvalue(L, index);
    read_record(&r, layout, save);
    lua_pop(L, 1);
    read_save read;
    read.agent = (const lode_save *)(void *)save;
    read.world = (const lode_saved_world *)(void *)save;
    read.kept = r.kept;
    read.data_count = r.data_count;
    read.missing_owners = 0;
    read.values = begin_value_reader(L, box, index);
    return read;
}

static void push_datum_part(const read_save *read, int datum, int part)
{
    lua_rawgeti(read->values.L, read->kept, DATUM_PARTS * datum + part);
}

static void read_tagged_data(read_save *read)
{
    lua_State *L = read->values.L;
    for (int datum = 0; datum < read->data_count; datum++, lua_pop(L, 1)) {
        push_datum_part(read, datum, DATUM_IS_TAGGED);
        if (lua_toboolean(L, -1))
            read_value_at(&read->values, read->kept, DATUM_PARTS * datum + DATUM_VALUE);
    }
}

read_save read_agent_save(lua_State *L, world_box *box, int index, int handle, int owner,
                          bool is_lenient)
{
    read_save read = read_saved_table(L, box, index, lode_save_layout());
    value_reader *values = &read.values;
    values->is_one_agent = true;
    push_option(L, index, "id", LUA_TNONE);
    double id = (double)lua_tonumber(L, -1);
    values->own_id = id >= 1 && id <= UINT32_MAX ? (uint32_t)id : 0;
    lua_pushvalue(L, handle);
    lua_rawseti(L, values->agents, 0);
    read_tagged_data(&read);
    lua_pushvalue(L, owner);
    set_restored_owner(values, 0);
    lua_pop(L, 2);
    place_owners(values);
    read.missing_owners = lua_gettop(L);

    lua_rawgeti(L, read.missing_owners, 1);
    if (!is_lenient && !lua_isnil(L, -1))
        luaL_error(L, "the save refers to %s%s, which is not here; `lenient` puts nil in its place",
                   lua_tonumber(L, -1) > 0 ? "the owner of agent " : "its agent's owner",
                   lua_tonumber(L, -1) > 0 ? lua_tostring(L, -1) : "");
    lua_pop(L, 1);
    return read;
}

read_save read_world_save(lua_State *L, world_box *box, int index, bool has_function)
{
    read_save read = read_saved_table(L, box, index, lode_saved_world_layout());
    if (read.world->format >= FIRST_TAGGED_FORMAT)
        read_saved_owners(&read.values, read.world, has_function);
    read_tagged_data(&read);
    return read;
}

static lode_data *saved_datum(const read_save *read, int datum)
{
    push_datum_part(read, datum, DATUM_ADDRESS);
    lode_data *at = (lode_data *)lua_touserdata(read->values.L, -1);
    lua_pop(read->values.L, 1);
    return at;
}

void make_saved_data(const read_save *read)
{
    lua_State *L = read->values.L;
    reserve_data(L, 1, read->values.box, (uint32_t)read->data_count);
    for (int datum = 0; datum < read->data_count; datum++, lua_pop(L, 1)) {
        push_datum_part(read, datum, DATUM_VALUE);
        lode_data data = make_data(L, 1, read->values.box, lua_gettop(L));
        *saved_datum(read, datum) = data;
    }
}

void drop_saved_data(const read_save *read)
{
    for (int datum = 0; datum < read->data_count; datum++)
        drop_data(read->values.box, *saved_datum(read, datum));
}
