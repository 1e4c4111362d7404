/* From the engine's save to a plain table that any serialiser can write. JSON holds no int64 and
 * many writers keep 14 digits, so such numbers are decimal strings. */
#include "saves.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMERAL_ROOM = 48 };

void copy_fields(lua_State *L, int from, int to)
{
    from = compat_absolute(L, from);
    to = compat_absolute(L, to);
    for (lua_pushnil(L); lua_next(L, from);) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, to);
    }
}

static const char *saved_items(const lode_field *list, const char *item, size_t *count)
{
    const char *items;
    memcpy((void *)&items, item + list->offset, sizeof items);
    memcpy(count, item + list->count_offset, sizeof *count);
    return items;
}

/* Making the table can run finalisers, which could let the data go. So it is all copied first. */
static void copy_saved_data(lua_State *L, int copies, const lode_layout *layout, const char *item)
{
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        size_t count = 0;
        const char *items = f->items ? saved_items(f, item, &count) : NULL;
        for (size_t i = 0; i < count; i++)
            copy_saved_data(L, copies, f->items, items + i * f->items->size);
        if (f->kind == LODE_FIELD_DATA || f->kind == LODE_FIELD_MEMORY)
            copy_data(L, 1, copies, *(const lode_data *)(const void *)(item + f->offset));
    }
}

static void push_digits(lua_State *L, uint64_t number)
{
    char digits[NUMERAL_ROOM];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    lua_pushlstring(L, first, (size_t)(digits + sizeof digits - first));
}

static void push_exact_number(lua_State *L, double value)
{
    char digits[NUMERAL_ROOM];
    (void)snprintf(digits, sizeof digits, "%.14g", value);
    if (isinf(value)) {
        lua_pushstring(L, value > 0 ? "inf" : "-inf");
    } else if (strtod(digits, NULL) == value) {
        compat_push_number(L, value);
    } else {
        (void)snprintf(digits, sizeof digits, "%.17g", value);
        luaL_gsub(L, digits, localeconv()->decimal_point, ".");
    }
}

static void push_memory_copy(lua_State *L, int copies, lode_data memory)
{
    push_copied_data(L, copies, memory);
    if (!lua_istable(L, -1))
        return;
    lua_newtable(L);
    copy_fields(L, -2, -1);
    lua_replace(L, -2);
}

static void push_record(lua_State *L, int copies, const lode_layout *layout, const char *item);
static void push_field(lua_State *L, int copies, const lode_field *field, const char *item);

static void push_items(lua_State *L, int copies, const lode_field *list, const char *holder)
{
    size_t count;
    const char *items = saved_items(list, holder, &count);
    bool is_map = list->kind == LODE_FIELD_MAP;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, is_map ? 0 : (int)count, is_map ? (int)count : 0);
    for (size_t i = 0; i < count; i++) {
        const char *item = items + i * list->items->size;
        if (is_map) {
            push_field(L, copies, &list->items->fields[0], item);
            push_field(L, copies, &list->items->fields[1], item);
            lua_rawset(L, -3);
        } else {
            push_record(L, copies, list->items, item);
            lua_rawseti(L, -2, (int)i + 1);
        }
    }
}

static void push_field(lua_State *L, int copies, const lode_field *field, const char *item)
{
    const void *at = item + field->offset;
    switch (field->kind) {
    case LODE_FIELD_NAME:
    case LODE_FIELD_OPTIONAL_NAME:
        push_name(L, *(const char *const *)at);
        break;
    case LODE_FIELD_DEADLINE:
    case LODE_FIELD_TIME:
    case LODE_FIELD_LONG_COUNT:
        if (field->kind == LODE_FIELD_DEADLINE && *(const int64_t *)at == LODE_NEVER)
            lua_pushnil(L);
        else
            push_digits(L, *(const uint64_t *)at);
        break;
    case LODE_FIELD_FLAG:
        lua_pushboolean(L, *(const bool *)at);
        break;
    case LODE_FIELD_FORMAT:
    case LODE_FIELD_COUNT:
        compat_push_number(L, *(const uint32_t *)at);
        break;
    case LODE_FIELD_PRIORITY:
        compat_push_number(L, *(const int32_t *)at);
        break;
    case LODE_FIELD_NUMBER:
        push_exact_number(L, *(const double *)at);
        break;
    case LODE_FIELD_VALUE:
        if (((const lode_param_value *)at)->is_boolean)
            lua_pushboolean(L, ((const lode_param_value *)at)->value != 0);
        else
            push_exact_number(L, ((const lode_param_value *)at)->value);
        break;
    case LODE_FIELD_DATA:
        push_copied_data(L, copies, *(const lode_data *)at);
        break;
    case LODE_FIELD_MEMORY:
        push_memory_copy(L, copies, *(const lode_data *)at);
        break;
    default:
        push_items(L, copies, field, item);
    }
}

/* A field that format 1 lacks is absent when it is zero. */
static void push_record(lua_State *L, int copies, const lode_layout *layout, const char *item)
{
    lua_newtable(L);
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        if (f->format > 1 && lode_field_is_zero(f, item))
            continue;
        push_field(L, copies, f, item);
        lua_setfield(L, -2, f->key);
    }
}

void push_saved_table(lua_State *L, int copies, const lode_layout *layout, const void *save)
{
    copy_saved_data(L, copies, layout, (const char *)save);
    push_record(L, copies, layout, (const char *)save);
}
