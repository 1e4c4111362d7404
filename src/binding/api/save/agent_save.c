/* agent:save: from the engine's save to a table. */
#include "../../refs/data_refs.h"
#include "../../refs/status.h"
#include "../../refs/world_box.h"
#include "../../util/held.h"
#include "../../util/values.h"
#include "save_fields.h"
#include "saves.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SAVED_DATA = 2 }; /* where the copies are on the stack */
enum { NUMERAL_ROOM = 48 };

static void push_time(lua_State *L, int64_t time)
{
    char digits[NUMERAL_ROOM];
    char *first = digits + sizeof digits;
    do
        *--first = (char)('0' + time % 10);
    while ((time /= 10) > 0);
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

static void push_field(lua_State *L, const saved_field *field, const char *item)
{
    const void *at = item + field->offset;
    switch (field->kind) {
    case FIELD_TIME:
    case FIELD_DEADLINE:
        if (*(const int64_t *)at == LODE_NEVER)
            lua_pushnil(L);
        else
            push_time(L, *(const int64_t *)at);
        break;
    case FIELD_FLAG:
        lua_pushboolean(L, *(const bool *)at);
        break;
    case FIELD_COUNT:
        compat_push_number(L, *(const uint32_t *)at);
        break;
    case FIELD_PRIORITY:
        compat_push_number(L, *(const int32_t *)at);
        break;
    case FIELD_DATA:
        push_copied_data(L, SAVED_DATA, *(const lode_data *)at);
        break;
    case FIELD_PARAM:
        if (((const lode_param_value *)at)->is_boolean)
            lua_pushboolean(L, ((const lode_param_value *)at)->value != 0);
        else
            push_exact_number(L, ((const lode_param_value *)at)->value);
        break;
    default:
        push_name(L, *(const char *const *)at);
    }
}

static void push_record(lua_State *L, const saved_field *fields, const char *item)
{
    lua_newtable(L);
    for (; fields->kind != FIELD_END; fields++) {
        push_field(L, fields, item);
        lua_setfield(L, -2, fields->key);
    }
}

static void push_saved_list(lua_State *L, const saved_list *list, const char *save)
{
    const char *item;
    memcpy((void *)&item, save + list->items_offset, sizeof item);
    size_t count = *(const size_t *)(const void *)(save + list->count_offset);
    lua_newtable(L);
    for (size_t i = 0; i < count; i++, item += list->item_size) {
        if (list->is_map) {
            push_field(L, &list->fields[0], item);
            push_field(L, &list->fields[1], item);
            lua_rawset(L, -3);
        } else {
            push_record(L, list->fields, item);
            lua_rawseti(L, -2, (int)i + 1);
        }
    }
}

static void copy_saved_data(lua_State *L, const lode_save *save)
{
    copy_data(L, 1, SAVED_DATA, save->data);
    for (size_t i = 0; i < save->request_count; i++)
        copy_data(L, 1, SAVED_DATA, save->requests[i].data);
    for (size_t i = 0; i < save->change_count; i++)
        copy_data(L, 1, SAVED_DATA, save->changes[i].data);
    for (size_t i = 0; i < save->message_count; i++)
        copy_data(L, 1, SAVED_DATA, save->messages[i].data);
}

int l_agent_save(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lua_settop(L, 1);
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    lua_newtable(L);
    held *result = push_held(L, lode_free);
    const lode_save *save = NULL;
    if (lode_agent_save(handle_in(ref), &save) != LODE_OK)
        return raise_status(L, ref->box);
    result->thing = save;
    copy_saved_data(L, save);
    push_record(L, top_fields, (const char *)save);
    put_number(L, "format", save->format);
    for (size_t i = 0; i < SAVED_LISTS; i++) {
        push_saved_list(L, &saved_lists[i], (const char *)save);
        lua_setfield(L, -2, saved_lists[i].key);
    }
    release_held(result);
    return 1;
}
