/* A save as a plain table that any serialiser can write. One description serves both ways.
 * JSON holds no int64 and many writers keep 14 digits, so such numbers are decimal strings. */
#ifndef LODE_SAVE_FIELDS_H
#define LODE_SAVE_FIELDS_H

#include "../../util/common.h"

typedef enum field_kind {
    FIELD_END,
    FIELD_NAME,
    FIELD_OPTIONAL_NAME,
    FIELD_TIME,
    FIELD_DEADLINE, /* absent for never */
    FIELD_FLAG,
    FIELD_COUNT,
    FIELD_PRIORITY,
    FIELD_DATA,
    FIELD_PARAM /* a whole lode_param_value */
} field_kind;

typedef struct saved_field {
    const char *key;
    field_kind kind;
    size_t offset;
} saved_field;

enum { MOST_ITEM_FIELDS = 9 };

typedef struct saved_list {
    const char *key;
    size_t items_offset, count_offset, item_size;
    bool is_map; /* from its first field to its second */
    saved_field fields[MOST_ITEM_FIELDS];
} saved_list;

/* clang-format off */
#define FIELD(type, key, kind) {#key, FIELD_##kind, offsetof(type, key)}
#define LIST_OF(type, key, count) #key, offsetof(lode_save, key), offsetof(lode_save, count), sizeof(type)

static const saved_field top_fields[] = {
    FIELD(lode_save, machine, NAME), FIELD(lode_save, state, NAME),
    FIELD(lode_save, previous, OPTIONAL_NAME), FIELD(lode_save, subset, NAME),
    FIELD(lode_save, clock, TIME), FIELD(lode_save, entered, TIME),
    FIELD(lode_save, busy_until, DEADLINE), FIELD(lode_save, paused, FLAG),
    FIELD(lode_save, run_over, FLAG), FIELD(lode_save, data, DATA), {NULL, FIELD_END, 0}};

static const saved_list saved_lists[] = {
    {LIST_OF(lode_saved_state, ancestors, ancestor_count), true,
     {FIELD(lode_saved_state, name, NAME), FIELD(lode_saved_state, entered, TIME)}},
    {LIST_OF(lode_saved_history, history, history_count), true,
     {FIELD(lode_saved_history, parent, NAME), FIELD(lode_saved_history, leaf, NAME)}},
    {LIST_OF(lode_param_value, params, param_count), true,
     {FIELD(lode_param_value, name, NAME), {"value", FIELD_PARAM, 0}}},
    {LIST_OF(lode_saved_steady, steady, steady_count), false,
     {FIELD(lode_saved_steady, state, OPTIONAL_NAME), FIELD(lode_saved_steady, to, NAME),
      FIELD(lode_saved_steady, nth, COUNT), FIELD(lode_saved_steady, since, TIME)}},
    {LIST_OF(lode_saved_request, requests, request_count), false,
     {FIELD(lode_saved_request, name, NAME), FIELD(lode_saved_request, priority, PRIORITY),
      FIELD(lode_saved_request, data, DATA), FIELD(lode_saved_request, expires, DEADLINE),
      FIELD(lode_saved_request, missed, COUNT), FIELD(lode_saved_request, called, FLAG),
      FIELD(lode_saved_request, brought, FLAG), FIELD(lode_saved_request, exit_of, OPTIONAL_NAME)}},
    {LIST_OF(lode_saved_change, changes, change_count), false,
     {FIELD(lode_saved_change, state, NAME), FIELD(lode_saved_change, priority, PRIORITY),
      FIELD(lode_saved_change, data, DATA), FIELD(lode_saved_change, by_host, FLAG)}},
    {LIST_OF(lode_saved_message, messages, message_count), false,
     {FIELD(lode_saved_message, name, NAME), FIELD(lode_saved_message, data, DATA),
      FIELD(lode_saved_message, due, TIME)}}};
/* clang-format on */

enum { SAVED_LISTS = sizeof saved_lists / sizeof saved_lists[0] };

#endif
