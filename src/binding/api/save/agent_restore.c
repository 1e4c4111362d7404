/* agent:restore, and spawn's `saved`: from a table, which may be damaged, to the engine's save. */
#include "../../call/frame.h"
#include "../../call/session.h"
#include "../../refs/data_refs.h"
#include "../../refs/world_box.h"
#include "../../util/arguments.h"
#include "../../util/values.h"
#include "save_fields.h"
#include "saves.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

/* The kept table has what must stay alive as keys, and lists each datum after its address. */
typedef struct save_reading {
    lua_State *L;
    int kept;
    const char *list; /* in hand, or "" */
} save_reading;

static void refuse_field(const save_reading *r, const char *key, const char *expected)
{
    luaL_error(r->L, "the save is damaged: %s%s%s must be %s", r->list, *r->list ? "." : "", key,
               expected);
}

/* Pops it. */
static void keep_alive(const save_reading *r)
{
    lua_pushboolean(r->L, true);
    lua_rawset(r->L, r->kept);
}

static int64_t read_saved_time(const save_reading *r, const char *key)
{
    size_t size = 0;
    const char *digits = lua_type(r->L, -1) == LUA_TSTRING ? lua_tolstring(r->L, -1, &size) : "";
    int64_t time = 0;
    size_t read = 0;
    for (; digits[read] >= '0' && digits[read] <= '9' && time < INT64_MAX / 10; read++)
        time = time * 10 + (digits[read] - '0');
    if (size == 0 || read < size)
        refuse_field(r, key, "a time, as a string of digits");
    return time;
}

static double read_whole(const save_reading *r, const char *key, double least_value, double most)
{
    double value = lua_type(r->L, -1) == LUA_TNUMBER ? (double)lua_tonumber(r->L, -1) : -HUGE_VAL;
    if (!(value >= least_value && value <= most) || value != (double)(int64_t)value)
        refuse_field(r, key, "a whole number");
    return value;
}

static void read_saved_param(const save_reading *r, lode_param_value *param)
{
    lua_State *L = r->L;
    int type = lua_type(L, -1);
    param->is_boolean = type == LUA_TBOOLEAN;
    if (type == LUA_TBOOLEAN || type == LUA_TNUMBER) {
        param->value = param->is_boolean ? lua_toboolean(L, -1) : (double)lua_tonumber(L, -1);
        return;
    }
    bool is_text = type == LUA_TSTRING && strlen(lua_tostring(L, -1)) == compat_length(L, -1);
    const char *digits =
        luaL_gsub(L, is_text ? lua_tostring(L, -1) : "", ".", localeconv()->decimal_point);
    char *end;
    param->value = strtod(digits, &end);
    if (end == digits || *end)
        refuse_field(r, param->name, "a boolean or a number");
    lua_pop(L, 1);
}

static const char *read_saved_name(const save_reading *r, const char *key)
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

static void list_saved_datum(const save_reading *r, void *at)
{
    int count = (int)compat_length(r->L, r->kept);
    lua_pushlightuserdata(r->L, at);
    lua_rawseti(r->L, r->kept, count + 1);
    lua_pushvalue(r->L, -1);
    lua_rawseti(r->L, r->kept, count + 2);
}

/* Pops the value. */
static void read_field(const save_reading *r, const saved_field *field, const char *key, char *item)
{
    void *at = item + field->offset;
    bool is_absent = lua_isnil(r->L, -1);
    switch (field->kind) {
    case FIELD_TIME:
    case FIELD_DEADLINE:
        *(int64_t *)at =
            is_absent && field->kind == FIELD_DEADLINE ? LODE_NEVER : read_saved_time(r, key);
        break;
    case FIELD_FLAG:
        if (!lua_isboolean(r->L, -1))
            refuse_field(r, key, "a boolean");
        *(bool *)at = lua_toboolean(r->L, -1) != 0;
        break;
    case FIELD_COUNT:
        *(uint32_t *)at = (uint32_t)read_whole(r, key, 0, UINT32_MAX);
        break;
    case FIELD_PRIORITY:
        *(int32_t *)at = (int32_t)read_whole(r, key, INT32_MIN, INT32_MAX);
        break;
    case FIELD_DATA:
        if (!is_absent)
            list_saved_datum(r, at);
        break;
    case FIELD_PARAM:
        read_saved_param(r, (lode_param_value *)at);
        break;
    default:
        if (!is_absent || field->kind == FIELD_NAME)
            *(const char **)at = read_saved_name(r, key);
    }
    lua_pop(r->L, 1);
}

static void read_record(const save_reading *r, int table, const saved_field *fields, char *item)
{
    for (; fields->kind != FIELD_END; fields++) {
        push_option(r->L, table, fields->key, LUA_TNONE);
        read_field(r, fields, fields->key, item);
    }
}

static char *push_kept_block(const save_reading *r, size_t size)
{
    char *block = (char *)memset(compat_new_bare_userdata(r->L, size + 1), 0, size);
    keep_alive(r);
    return block;
}

/* The list is at the top. */
static void read_saved_list(save_reading *r, const saved_list *list, char *save)
{
    lua_State *L = r->L;
    int table = lua_gettop(L);
    if (!lua_istable(L, table))
        refuse_field(r, list->key, "a table");
    size_t room = count_keys(L, table);
    char *item = push_kept_block(r, room * list->item_size);
    size_t *count = (size_t *)(void *)(save + list->count_offset);
    memcpy(save + list->items_offset, (const void *)&item, sizeof item);

    r->list = list->key;
    for (lua_pushnil(L); *count < room; ++*count, item += list->item_size) {
        if (!list->is_map) {
            lua_rawgeti(L, table, (int)*count + 1);
            if (!lua_istable(L, -1))
                luaL_error(L, "the save is damaged: %s must be a list of tables", list->key);
            read_record(r, table + 2, list->fields, item);
            lua_pop(L, 1);
        } else if (lua_next(L, table)) {
            lua_pushvalue(L, -2);
            read_field(r, &list->fields[0], "(a key)", item);
            read_field(r, &list->fields[1], lua_tostring(L, -2), item);
        } else {
            break;
        }
    }
    r->list = "";
    lua_settop(L, table - 1);
}

const lode_save *read_save_table(lua_State *L, int index)
{
    if (!lua_istable(L, index))
        luaL_error(L, "a save must be a table, not %s", luaL_typename(L, index));
    luaL_checkstack(L, 2 * LUA_MINSTACK, NULL);
    lua_newtable(L);
    save_reading r = {L, lua_gettop(L), ""};
    lode_save *save = (lode_save *)(void *)push_kept_block(&r, sizeof *save);
    if (!push_option(L, index, "format", LUA_TNONE))
        luaL_error(L, "this table is not a Lodestate save: it has no format");
    save->format = (uint32_t)read_whole(&r, "format", 0, UINT32_MAX);
    lua_pop(L, 1);
    /* The engine refuses any other format, whose fields may differ. */
    if (save->format != LODE_SAVE_FORMAT)
        return save;
    read_record(&r, index, top_fields, (char *)save);
    for (size_t i = 0; i < SAVED_LISTS; i++) {
        push_option(L, index, saved_lists[i].key, LUA_TNONE);
        read_saved_list(&r, &saved_lists[i], (char *)save);
    }
    return save;
}

static lode_data *saved_datum(lua_State *L, int kept, int key)
{
    lua_rawgeti(L, kept, key);
    lode_data *at = (lode_data *)lua_touserdata(L, -1);
    lua_pop(L, 1);
    return at;
}

void make_saved_data(lua_State *L, world_box *box, int kept)
{
    int length = (int)compat_length(L, kept);
    reserve_data(L, 1, box, (uint32_t)length / 2);
    for (int key = 1; key < length; key += 2) {
        lua_rawgeti(L, kept, key + 1);
        lode_data data = take_data(L, 1, box);
        *saved_datum(L, kept, key) = data;
    }
}

void drop_saved_data(lua_State *L, world_box *box, int kept)
{
    for (int key = 1, length = (int)compat_length(L, kept); key < length; key += 2)
        drop_data(box, *saved_datum(L, kept, key));
}

int l_agent_restore(lua_State *L)
{
    const agent_ref *ref = check_agent(L);
    lua_settop(L, 2);
    const lode_save *save = read_save_table(L, 2);
    make_saved_data(L, ref->box, 3);
    session s;
    lode_status status = lode_agent_restore(handle_in(ref), save, open_session(&s, L, ref->box));
    drop_saved_data(L, ref->box, 3);
    close_session(&s, status);
    return 0;
}
