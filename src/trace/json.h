/* The JSON of a trace. Its bytes depend on neither the platform nor the locale. */
#ifndef LODE_TRACE_JSON_H
#define LODE_TRACE_JSON_H

#include "../base/base.h"

#define JSON_LITERAL(out, literal) text_add_bytes(out, literal, sizeof(literal) - 1)

/* Each of these begins with a comma, unless it comes first in its list or follows its key. */
INTERNAL void json_open(text *out, char bracket);
INTERNAL void json_key(text *out, const char *key);
/* NULL is null. */
INTERNAL void json_string(text *out, const char *string);
INTERNAL void json_integer(text *out, int64_t value);
/* JSON has no infinity, so that becomes a string. */
INTERNAL void json_number(text *out, double value);
INTERNAL void json_boolean(text *out, bool value);
/* With nine decimals at most, which tell every two flicks apart. */
INTERNAL void json_seconds(text *out, flicks time);

/* These write a key and its value, or nothing if the value is NULL, 0 or false. */
INTERNAL void json_string_field(text *out, const char *key, const char *string);
INTERNAL void json_integer_field(text *out, const char *key, int64_t value);
INTERNAL void json_seconds_field(text *out, const char *key, flicks time);
INTERNAL void json_flag_field(text *out, const char *key, bool value);
/* If the words have make_why's marks of running times in them, the field "timed" follows. */
INTERNAL void json_words_field(text *out, const char *key, const char *words);

/* The inside of a string, without its quotes. */
INTERNAL void json_characters(text *out, const char *bytes, size_t size);

#endif
