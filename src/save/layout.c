/* The fields of a save. The bytes, the hash and the Lua table all follow from this description.
 * Bytes have the fields in this order, so a new field goes at the end of its layout. Each field
 * names the first format that has it. In an older save it is zero, unless upgrade.c fills it in. */
#include "save.h"

/* clang-format off */
#define SINCE(format, type, key, kind) \
    {#key, LODE_FIELD_##kind, format, offsetof(type, key), 0, NULL},
#define FIELD(type, key, kind) SINCE(1, type, key, kind)
#define FIELD_2(type, key, kind) SINCE(2, type, key, kind)
#define FIELD_3(type, key, kind) SINCE(3, type, key, kind)
#define ITEMS(type, key, kind, format, item) \
    {#key, LODE_FIELD_##kind, format, offsetof(type, key), offsetof(type, item##_count), \
     &item##_layout},
#define LAYOUT(name, type, fields) \
    static const lode_field name##_fields[] = {fields}; \
    static const lode_layout name##_layout = {sizeof(type), name##_fields, COUNT_OF(name##_fields)}

LAYOUT(ancestor, lode_saved_state,
    FIELD(lode_saved_state, name, NAME)
    FIELD(lode_saved_state, entered, TIME));

LAYOUT(history, lode_saved_history,
    FIELD(lode_saved_history, parent, NAME)
    FIELD(lode_saved_history, leaf, NAME));

LAYOUT(steady, lode_saved_steady,
    FIELD(lode_saved_steady, state, OPTIONAL_NAME)
    FIELD(lode_saved_steady, to, NAME)
    FIELD(lode_saved_steady, nth, COUNT)
    FIELD(lode_saved_steady, since, TIME)
    FIELD_2(lode_saved_steady, fingerprint, LONG_COUNT));

#define WHOLE_PARAM {"value", LODE_FIELD_VALUE, 1, 0, 0, NULL},
LAYOUT(param, lode_param_value,
    FIELD(lode_param_value, name, NAME)
    WHOLE_PARAM);

LAYOUT(request, lode_saved_request,
    FIELD(lode_saved_request, name, NAME)
    FIELD(lode_saved_request, priority, PRIORITY)
    FIELD(lode_saved_request, data, DATA)
    FIELD(lode_saved_request, expires, DEADLINE)
    FIELD(lode_saved_request, missed, COUNT)
    FIELD(lode_saved_request, called, FLAG)
    FIELD(lode_saved_request, brought, FLAG)
    FIELD(lode_saved_request, exit_of, OPTIONAL_NAME));

LAYOUT(ending, lode_saved_ending,
    FIELD(lode_saved_ending, name, NAME)
    FIELD(lode_saved_ending, how, NAME)
    FIELD(lode_saved_ending, priority, PRIORITY)
    FIELD(lode_saved_ending, data, DATA)
    FIELD(lode_saved_ending, queues_exit, FLAG));

LAYOUT(change, lode_saved_change,
    FIELD(lode_saved_change, state, NAME)
    FIELD(lode_saved_change, priority, PRIORITY)
    FIELD(lode_saved_change, data, DATA)
    FIELD(lode_saved_change, by_host, FLAG)
    FIELD_2(lode_saved_change, forced, FLAG)
    FIELD_2(lode_saved_change, asked_in, OPTIONAL_NAME));

LAYOUT(message, lode_saved_message,
    FIELD(lode_saved_message, name, NAME)
    FIELD(lode_saved_message, data, DATA)
    FIELD(lode_saved_message, due, TIME)
    FIELD_2(lode_saved_message, scoped, FLAG)
    FIELD_2(lode_saved_message, layer, OPTIONAL_NAME)
    FIELD_3(lode_saved_message, has_entry, FLAG));

LAYOUT(trigger, lode_saved_trigger,
    FIELD(lode_saved_trigger, name, NAME)
    FIELD(lode_saved_trigger, expires, DEADLINE)
    FIELD(lode_saved_trigger, seen, FLAG)
    FIELD(lode_saved_trigger, by_update, FLAG)
    FIELD_3(lode_saved_trigger, is_new, FLAG));

LAYOUT(due_cue, lode_saved_cues,
    FIELD(lode_saved_cues, state, NAME)
    FIELD(lode_saved_cues, due, COUNT));

LAYOUT(cue, lode_saved_cue,
    FIELD(lode_saved_cue, time, TIME)
    FIELD(lode_saved_cue, fired, FLAG));

LAYOUT(timeline, lode_saved_timeline,
    FIELD(lode_saved_timeline, state, NAME)
    ITEMS(lode_saved_timeline, cues, LIST, 1, cue));

LAYOUT(step, lode_saved_step,
    FIELD(lode_saved_step, name, NAME)
    FIELD(lode_saved_step, calls, COUNT));

/* Most of these are zero in most notes, and the fields of a later format may be left out. */
LAYOUT(note, lode_saved_note,
    FIELD(lode_saved_note, kind, NAME)
    FIELD_3(lode_saved_note, level, COUNT)
    FIELD_3(lode_saved_note, state, OPTIONAL_NAME)
    FIELD_3(lode_saved_note, name, OPTIONAL_NAME)
    FIELD_3(lode_saved_note, layer, OPTIONAL_NAME)
    FIELD_3(lode_saved_note, time, TIME)
    FIELD_3(lode_saved_note, position, TIME)
    FIELD_3(lode_saved_note, other, TIME)
    FIELD_3(lode_saved_note, is_endless, FLAG)
    FIELD_3(lode_saved_note, number, NUMBER)
    FIELD_3(lode_saved_note, index, COUNT)
    FIELD_3(lode_saved_note, flags, COUNT)
    FIELD_3(lode_saved_note, data, DATA)
    FIELD_3(lode_saved_note, memory, MEMORY));

/* A layer has only those fields of an agent that are not SHARED. */
#define SAVE_FIELDS(SHARED) \
    SHARED(FIELD(lode_save, format, FORMAT)) \
    SHARED(FIELD(lode_save, machine, NAME)) \
    FIELD(lode_save, state, NAME) \
    FIELD(lode_save, previous, OPTIONAL_NAME) \
    FIELD(lode_save, subset, NAME) \
    SHARED(FIELD(lode_save, clock, TIME)) \
    FIELD(lode_save, entered, TIME) \
    FIELD(lode_save, busy_until, DEADLINE) \
    SHARED(FIELD(lode_save, paused, FLAG)) \
    FIELD(lode_save, run_over, FLAG) \
    FIELD(lode_save, data, DATA) \
    ITEMS(lode_save, ancestors, MAP, 1, ancestor) \
    ITEMS(lode_save, history, MAP, 1, history) \
    ITEMS(lode_save, steady, LIST, 1, steady) \
    SHARED(ITEMS(lode_save, params, MAP, 1, param)) \
    ITEMS(lode_save, requests, LIST, 1, request) \
    ITEMS(lode_save, changes, LIST, 1, change) \
    SHARED(ITEMS(lode_save, messages, LIST, 1, message)) \
    FIELD_2(lode_save, run_waiting, FLAG) \
    FIELD_2(lode_save, run_unstarted, FLAG) \
    FIELD_2(lode_save, run_failed, FLAG) \
    FIELD_2(lode_save, unentered, COUNT) \
    FIELD_2(lode_save, memory, MEMORY) \
    FIELD_2(lode_save, token, COUNT) \
    SHARED(FIELD_2(lode_save, tokens, COUNT)) \
    SHARED(FIELD_2(lode_save, has_speed, FLAG)) \
    SHARED(FIELD_2(lode_save, speed, NUMBER)) \
    SHARED(FIELD_2(lode_save, at_speed_for, TIME)) \
    SHARED(FIELD_2(lode_save, pause_left, TIME)) \
    SHARED(FIELD_2(lode_save, pause_due, TIME)) \
    ITEMS(lode_save, endings, LIST, 2, ending) \
    ITEMS(lode_save, due_cues, MAP, 2, due_cue) \
    SHARED(ITEMS(lode_save, triggers, SET, 2, trigger)) \
    SHARED(ITEMS(lode_save, layers, LIST, 2, layer)) \
    SHARED(FIELD_3(lode_save, final_state, OPTIONAL_NAME)) \
    ITEMS(lode_save, timelines, LIST, 3, timeline) \
    FIELD_3(lode_save, waits, COUNT) \
    FIELD_3(lode_save, has_waited, FLAG) \
    FIELD_3(lode_save, has_updated, FLAG) \
    FIELD_3(lode_save, asks_functions, FLAG) \
    FIELD_3(lode_save, catches_up_to, OPTIONAL_NAME) \
    FIELD_3(lode_save, waits_since, TIME) \
    ITEMS(lode_save, steps, LIST, 3, step) \
    ITEMS(lode_save, notes, LIST, 3, note) \
    SHARED(FIELD_3(lode_save, has_generator, FLAG)) \
    SHARED(FIELD_3(lode_save, generator, LONG_COUNT)) \
    /* A new field goes above this line. */
#define INCLUDED(...) __VA_ARGS__
#define LEFT_OUT(...)

STATIC_ASSERT(offsetof(lode_saved_layer, save) == 0, "a saved layer has the offsets of its save");
LAYOUT(layer, lode_saved_layer,
    FIELD(lode_saved_layer, name, NAME)
    SAVE_FIELDS(LEFT_OUT));

LAYOUT(save, lode_save,
    SAVE_FIELDS(INCLUDED));

STATIC_ASSERT(offsetof(lode_saved_agent, save) == 0, "a saved agent has the offsets of its save");
LAYOUT(agent, lode_saved_agent,
    FIELD(lode_saved_agent, id, COUNT)
    SAVE_FIELDS(INCLUDED));

LAYOUT(world, lode_saved_world,
    FIELD(lode_saved_world, format, FORMAT)
    FIELD(lode_saved_world, time, TIME)
    FIELD(lode_saved_world, ticks, LONG_COUNT)
    FIELD(lode_saved_world, next_id, COUNT)
    ITEMS(lode_saved_world, agents, LIST, 1, agent));
/* clang-format on */

#undef SINCE
#undef FIELD
#undef FIELD_2
#undef FIELD_3
#undef ITEMS
#undef LAYOUT
#undef WHOLE_PARAM
#undef SAVE_FIELDS
#undef INCLUDED
#undef LEFT_OUT

const lode_layout *lode_save_layout(void)
{
    return &save_layout;
}

const lode_layout *lode_saved_world_layout(void)
{
    return &world_layout;
}

uint64_t field_word(const lode_field *field, const void *item)
{
    const void *at = field_in(field, item);
    uint64_t bits;
    switch (field->kind) {
    case LODE_FIELD_NAME:
    case LODE_FIELD_OPTIONAL_NAME:
        return *(const char *const *)at ? strlen(*(const char *const *)at) + 1 : 0;
    case LODE_FIELD_FLAG:
        return *(const bool *)at;
    case LODE_FIELD_FORMAT:
    case LODE_FIELD_COUNT:
        return *(const uint32_t *)at;
    case LODE_FIELD_PRIORITY:
        return (uint64_t)((int64_t) * (const int32_t *)at - INT32_MIN);
    case LODE_FIELD_VALUE:
        return ((const lode_param_value *)at)->is_boolean;
    case LODE_FIELD_DATA:
    case LODE_FIELD_MEMORY:
        return *(const lode_data *)at;
    case LODE_FIELD_LIST:
    case LODE_FIELD_SET:
    case LODE_FIELD_MAP:
        return *(const size_t *)(const void *)((const char *)item + field->count_offset);
    default:
        memcpy(&bits, at, sizeof bits);
        return bits;
    }
}

bool lode_field_is_zero(const lode_field *field, const void *item)
{
    const void *at = field_in(field, item);
    if (field->kind == LODE_FIELD_PRIORITY)
        return *(const int32_t *)at == 0;
    if (field->kind == LODE_FIELD_NUMBER)
        return *(const double *)at == 0;
    if (field->kind == LODE_FIELD_VALUE)
        return ((const lode_param_value *)at)->value == 0;
    return field_word(field, item) == 0;
}

void copy_saved_names(arena *storage, const lode_layout *layout, void *item)
{
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        const char **name = (const char **)field_in(f, item);
        if (is_name_field(f))
            *name = arena_string(storage, *name);
        for (size_t i = 0, count = f->items ? (size_t)field_word(f, item) : 0; i < count; i++)
            copy_saved_names(storage, f->items, (void *)item_in(f, item, i));
    }
}

lode_status check_format(lode_world *world, uint32_t format)
{
    if (is_known_format(format))
        return LODE_OK;
    return set_error(world, LODE_INVALID,
                     "the save has format %lu, and this version reads formats 1 to %d",
                     (unsigned long)format, LODE_SAVE_FORMAT);
}
