/* The JSON of a trace. */
#include "trace.h"

#include <math.h>

static void json_comma(text *out)
{
    const char *last = out->bytes.count > 0 ? &out->bytes.items[out->bytes.count - 1] : "\n";
    if (*last != '[' && *last != '{' && *last != ':' && *last != '\n')
        JSON_LITERAL(out, ",");
}

void json_open(text *out, char bracket)
{
    json_comma(out);
    text_add_bytes(out, &bracket, 1);
}

void json_key(text *out, const char *key)
{
    json_string(out, key);
    JSON_LITERAL(out, ":");
}

/* The length of the well-formed UTF-8 character that begins with a byte above 127, or 0. */
static size_t character_size(const unsigned char *bytes, size_t size)
{
    unsigned first = bytes[0];
    size_t wanted = first < 0xc2 || first > 0xf4 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    unsigned low = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    unsigned high = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < wanted; i++) {
        if (i >= size || bytes[i] < low || bytes[i] > high)
            return 0;
        low = 0x80;
        high = 0xbf;
    }
    return wanted;
}

static bool is_capital_hex(unsigned char byte)
{
    return (byte >= '0' && byte <= '9') || (byte >= 'A' && byte <= 'F');
}

/* Writes a character that is not plain ASCII, and returns its size. JSON cannot hold a byte that is
 * not UTF-8, so that is spelt \xFF, and so is a backslash that would look like such a spelling. */
static size_t add_special_character(text *out, const unsigned char *bytes, size_t size)
{
    size_t whole = character_size(bytes, size);
    if (whole > 0) {
        text_add_bytes(out, (const char *)bytes, whole);
        return whole;
    }
    if (size >= 2 && bytes[0] == 0xc0 && bytes[1] == 0x80) { /* the binding's spelling of NUL */
        JSON_LITERAL(out, "\\u0000");
        return 2;
    }
    bool looks_spelt = size >= 4 && bytes[0] == '\\' && bytes[1] == 'x' &&
                       is_capital_hex(bytes[2]) && is_capital_hex(bytes[3]);
    if (bytes[0] > 0x7f || looks_spelt)
        text_add(out, "\\\\x%02X", (unsigned)bytes[0]);
    else if (bytes[0] < ' ')
        text_add(out, "\\u%04x", (unsigned)bytes[0]);
    else
        text_add(out, "\\%c", bytes[0]);
    return 1;
}

void json_characters(text *out, const char *bytes, size_t size)
{
    const unsigned char *at = (const unsigned char *)bytes;
    for (const unsigned char *end = at + size; at < end;) {
        const unsigned char *plain = at;
        while (at < end && *at >= ' ' && *at <= 0x7f && *at != '"' && *at != '\\')
            at++;
        text_add_bytes(out, (const char *)plain, (size_t)(at - plain));
        if (at < end)
            at += add_special_character(out, at, (size_t)(end - at));
    }
}

static void json_bytes(text *out, const char *bytes, size_t size)
{
    json_open(out, '"');
    json_characters(out, bytes, size);
    JSON_LITERAL(out, "\"");
}

void json_string(text *out, const char *string)
{
    if (string) {
        json_bytes(out, string, strlen(string));
        return;
    }
    json_comma(out);
    JSON_LITERAL(out, "null");
}

/* The fraction has no zeros at its end. */
static void json_decimal(text *out, bool is_negative, uint64_t whole, uint32_t billionths)
{
    char digits[32];
    char *end = digits + sizeof digits;
    char *first = end;
    for (int place = 0; place < 9 && (billionths > 0 || first < end); place++, billionths /= 10)
        if (first < end || billionths % 10 != 0)
            *--first = (char)('0' + billionths % 10);
    if (first < end)
        *--first = '.';
    do
        *--first = (char)('0' + whole % 10);
    while ((whole /= 10) > 0);
    if (is_negative)
        *--first = '-';
    json_comma(out);
    text_add_bytes(out, first, (size_t)(end - first));
}

static uint64_t magnitude_of(int64_t value)
{
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

void json_integer(text *out, int64_t value)
{
    json_decimal(out, value < 0, magnitude_of(value), 0);
}

void json_seconds(text *out, flicks time)
{
    const uint64_t second = LODE_FLICKS_PER_SECOND;
    uint64_t size = magnitude_of(time);
    uint64_t billionths = (size % second * 1000000000U + second / 2) / second;
    json_decimal(out, time < 0, size / second, (uint32_t)billionths);
}

void json_number(text *out, double value)
{
    if (!isfinite(value)) {
        json_string(out, value > 0 ? "inf" : "-inf");
        return;
    }
    number_text number = number_format(value);
    json_comma(out);
    text_add_bytes(out, number.digits, strlen(number.digits));
}

void json_boolean(text *out, bool value)
{
    json_comma(out);
    text_add_bytes(out, value ? "true" : "false", value ? 4 : 5);
}

/* Reads a mark such as "\1+705600000\2". Returns where it ends, or NULL if this is no mark. */
static const char *read_time_mark(const char *mark, flicks *time)
{
    enum { MOST_DIGITS = 19 };
    if (mark[1] != '+' && mark[1] != '-')
        return NULL;
    const char *first = mark + 2 + (mark[2] == '-');
    size_t count = strspn(first, "0123456789");
    if (count == 0 || count > MOST_DIGITS || first[count] != '\2')
        return NULL;
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size = size * 10 + (uint64_t)(first[i] - '0');
    *time = (flicks)(size & INT64_MAX) * (mark[2] == '-' ? -1 : 1);
    return first + count + 1;
}

/* A running time in a text. */
typedef struct time_mark {
    const char *start, *end;
    flicks time;
} time_mark;

static bool find_time_mark(const char *words, time_mark *mark)
{
    for (mark->start = strchr(words, '\1'); mark->start;
         mark->start = strchr(mark->start + 1, '\1')) {
        mark->end = read_time_mark(mark->start, &mark->time);
        if (mark->end)
            return true;
    }
    return false;
}

static void json_timed_words(text *out, const char *words)
{
    json_open(out, '[');
    for (time_mark mark; find_time_mark(words, &mark); words = mark.end) {
        if (mark.start > words)
            json_bytes(out, words, (size_t)(mark.start - words));
        json_open(out, '{');
        json_key(out, mark.start[1] == '+' ? "since" : "until");
        json_seconds(out, mark.time);
        JSON_LITERAL(out, "}");
    }
    json_string(out, words);
    JSON_LITERAL(out, "]");
}

void json_words_field(text *out, const char *key, const char *words)
{
    if (!words)
        return;
    const char *rest = words;
    json_key(out, key);
    json_open(out, '"');
    for (time_mark mark; find_time_mark(rest, &mark); rest = mark.end) {
        json_characters(out, rest, (size_t)(mark.start - rest));
        JSON_LITERAL(out, "...");
    }
    json_characters(out, rest, strlen(rest));
    JSON_LITERAL(out, "\"");
    if (rest != words) {
        json_key(out, "timed");
        json_timed_words(out, words);
    }
}

void json_string_field(text *out, const char *key, const char *string)
{
    if (!string)
        return;
    json_key(out, key);
    json_string(out, string);
}

void json_integer_field(text *out, const char *key, int64_t value)
{
    if (value == 0)
        return;
    json_key(out, key);
    json_integer(out, value);
}

void json_number_field(text *out, const char *key, double value)
{
    if (value == 0)
        return;
    json_key(out, key);
    json_number(out, value);
}

void json_seconds_field(text *out, const char *key, flicks time)
{
    if (time == 0)
        return;
    json_key(out, key);
    json_seconds(out, time);
}

void json_flag_field(text *out, const char *key, bool value)
{
    if (!value)
        return;
    json_key(out, key);
    json_boolean(out, true);
}

text *next_list_item(lazy_list *list)
{
    if (!list->is_open) {
        json_key(list->out, list->key);
        json_open(list->out, '[');
    }
    list->is_open = true;
    return list->out;
}

void close_lazy_list(const lazy_list *list)
{
    if (list->is_open)
        JSON_LITERAL(list->out, "]");
}
