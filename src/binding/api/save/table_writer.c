/* From the engine's save to a plain table that any serialiser can write. JSON holds no int64 and
 * many writers keep 14 digits, so such numbers are decimal strings. */
#include "saves.h"

typedef struct save_writer {
    lua_State *L;
    int copies; /* on the stack: the save's data */
    value_writer values;
} save_writer;

static const char *saved_items(const lode_field *list, const char *item, size_t *count)
{
    const char *items;
    memcpy((void *)&items, item + list->offset, sizeof items);
    memcpy(count, item + list->count_offset, sizeof *count);
    return items;
}

/* ---- Data and memory, which are all met before any is written ---- */

typedef enum data_step { COPY_ALL, MEET_MEMORY, MEET_DATA } data_step;

static void visit_saved_data(save_writer *w, data_step step, uint32_t id, const lode_layout *layout,
                             const char *item)
{
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        size_t count = 0;
        const char *items = f->items ? saved_items(f, item, &count) : NULL;
        for (size_t i = 0; i < count; i++)
            visit_saved_data(w, step, id, f->items, items + i * f->items->size);
        bool is_memory = f->kind == LODE_FIELD_MEMORY;
        lode_data data = is_memory || f->kind == LODE_FIELD_DATA
                             ? *(const lode_data *)(const void *)(item + f->offset)
                             : 0;
        if (data && step == COPY_ALL) {
            copy_data(w->L, 1, w->copies, data);
        } else if (data && is_memory == (step == MEET_MEMORY)) {
            push_copied_data(w->L, w->copies, data);
            if (is_memory)
                meet_memory(&w->values, id);
            else
                meet_data(&w->values);
            lua_pop(w->L, 1);
        }
    }
}

/* Making the table can run finalisers, which could let the data go. So it is all copied first. */
static save_writer begin_save_writer(lua_State *L, int copies, const lode_layout *layout,
                                     const void *save)
{
    save_writer w;
    w.L = L;
    w.copies = copies;
    visit_saved_data(&w, COPY_ALL, 0, layout, (const char *)save);
    w.values = begin_value_writer(L, box_at(L, 1));
    return w;
}

/* ---- Fields ---- */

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
    if (format_number(digits, value))
        compat_push_number(L, value);
    else
        lua_pushstring(L, digits);
}

static void push_record(save_writer *w, const lode_layout *layout, const char *item);
static void push_field(save_writer *w, const lode_field *field, const char *item);

static void push_items(save_writer *w, const lode_field *list, const char *holder)
{
    lua_State *L = w->L;
    size_t count;
    const char *items = saved_items(list, holder, &count);
    bool is_map = list->kind == LODE_FIELD_MAP;
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    lua_createtable(L, is_map ? 0 : (int)count, is_map ? (int)count : 0);
    for (size_t i = 0; i < count; i++) {
        const char *item = items + i * list->items->size;
        if (is_map) {
            push_field(w, &list->items->fields[0], item);
            push_field(w, &list->items->fields[1], item);
            lua_rawset(L, -3);
        } else {
            push_record(w, list->items, item);
            lua_rawseti(L, -2, (int)i + 1);
        }
    }
}

static void push_field(save_writer *w, const lode_field *field, const char *item)
{
    lua_State *L = w->L;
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
        push_copied_data(L, w->copies, *(const lode_data *)at);
        write_data(&w->values);
        break;
    case LODE_FIELD_MEMORY:
        push_copied_data(L, w->copies, *(const lode_data *)at);
        write_memory(&w->values);
        break;
    default:
        push_items(w, field, item);
    }
}

/* A field that format 1 lacks is absent when it is zero. */
static void push_record(save_writer *w, const lode_layout *layout, const char *item)
{
    lua_State *L = w->L;
    lua_newtable(L);
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        if (f->format > 1 && lode_field_is_zero(f, item))
            continue;
        push_field(w, f, item);
        lua_setfield(L, -2, f->key);
    }
}

/* ---- Whole saves ---- */

void push_agent_save(lua_State *L, int copies, const lode_save *save, uint32_t id)
{
    const lode_layout *layout = lode_save_layout();
    save_writer w = begin_save_writer(L, copies, layout, save);
    w.values.walk.own_id = id;
    visit_saved_data(&w, MEET_MEMORY, id, layout, (const char *)save);
    visit_saved_data(&w, MEET_DATA, id, layout, (const char *)save);
    finish_meeting(&w.values);
    push_record(&w, layout, (const char *)save);
    put_shared_values(&w.values);
}

static void push_owner_by_id(lua_State *L, uint32_t id)
{
    const world_box *box = box_at(L, 1);
    push_owner(L, box, lode_world_agent(box->world, id));
}

void push_world_save(lua_State *L, int copies, const lode_saved_world *save, bool with_owners)
{
    save_writer w = begin_save_writer(L, copies, lode_saved_world_layout(), save);
    for (size_t i = 0; i < save->agent_count; i++) {
        const lode_saved_agent *saved = &save->agents[i];
        visit_saved_data(&w, MEET_MEMORY, saved->id, lode_save_layout(),
                         (const char *)&saved->save);
        if (!with_owners)
            continue;
        push_owner_by_id(L, saved->id);
        meet_owner(&w.values, saved->id);
        lua_pop(L, 1);
    }
    visit_saved_data(&w, MEET_DATA, 0, lode_saved_world_layout(), (const char *)save);
    finish_meeting(&w.values);

    push_record(&w, lode_saved_world_layout(), (const char *)save);
    lua_getfield(L, -1, "agents");
    for (size_t i = 0; with_owners && i < save->agent_count; i++) {
        lua_rawgeti(L, -1, (int)i + 1);
        push_owner_by_id(L, save->agents[i].id);
        put_saved_owner(&w.values, save->agents[i].id);
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
    put_shared_values(&w.values);
}
