/* Growing strings, numbers as text, and interned names. */
#include "base.h"

#include <stdio.h>
#include <stdlib.h>

text text_make(const lode_allocator *allocator)
{
    text made = ZEROED;
    made.allocator = allocator_or_libc(allocator);
    return made;
}

/* Lengthens the text, and returns where the new bytes go. */
static char *text_extend(text *out, size_t size)
{
    if (out->failed || !ARRAY_RESERVE(&out->allocator, out->bytes, out->bytes.count + size + 1)) {
        out->failed = true;
        return NULL;
    }
    char *added = out->bytes.items + out->bytes.count;
    added[size] = '\0';
    out->bytes.count += size;
    return added;
}

void text_add_bytes(text *out, const char *bytes, size_t size)
{
    char *added = text_extend(out, size);
    if (added && bytes)
        memcpy(added, bytes, size);
}

void text_add_list(text *out, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured);
    va_end(measured);

    char *added = text_extend(out, size);
    if (added)
        (void)vsnprintf(added, size + 1, format, arguments);
}

void text_add(text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(out, format, arguments);
    va_end(arguments);
}

const char *text_string(const text *out)
{
    return out->bytes.count > 0 ? out->bytes.items : "";
}

const char *text_keep(text *out, arena *storage)
{
    const char *kept = arena_copy(storage, text_string(out), out->bytes.count);
    storage->failed |= out->failed;
    out->bytes.count = 0;
    return kept ? kept : "";
}

void text_free(text *out)
{
    ARRAY_FREE(&out->allocator, out->bytes);
    *out = text_make(&out->allocator);
}

/* ---- Numbers. libc follows the locale's decimal point, and machines must not. ---- */

enum { LONGEST_NUMERAL = 200 };

/* Unlike localeconv, this is safe on any thread. */
static number_text locale_point(void)
{
    number_text half = ZEROED;
    number_text point = ZEROED;
    (void)snprintf(half.digits, sizeof half.digits, "%.1f", 0.5);
    memcpy(point.digits, half.digits + 1, strlen(half.digits) - 2);
    return point;
}

NEVER_INLINE number_text number_format(double value)
{
    number_text out = ZEROED;
    for (int precision = 15; precision <= 17; precision++) {
        (void)snprintf(out.digits, sizeof out.digits, "%.*g", precision, value);
        if (strtod(out.digits, NULL) == value)
            break;
    }
    number_text point = locale_point();
    char *at = strstr(out.digits, point.digits);
    if (at) {
        const char *rest = at + strlen(point.digits);
        *at = '.';
        memmove(at + 1, rest, strlen(rest) + 1);
    }
    return out;
}

bool number_parse(const char *bytes, size_t size, double *value)
{
    number_text point = locale_point();
    char local[LONGEST_NUMERAL + sizeof point];
    size_t length = 0;
    bool has_point = false;
    if (size == 0 || size > LONGEST_NUMERAL)
        return false;

    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '.' && !has_point) {
            memcpy(local + length, point.digits, sizeof point.digits);
            length += strlen(point.digits);
            has_point = true;
        } else if (bytes[i] && strchr("0123456789abcdefABCDEFxXpP+-", bytes[i])) {
            local[length++] = bytes[i];
        } else {
            return false;
        }
    }
    local[length] = '\0';
    char *end;
    *value = strtod(local, &end);
    return end == local + length;
}

/* ---- Interned names, and the nearest one to a misspelling ---- */

enum { LONGEST_COMPARED = 64 };

uint64_t hash_bytes(const unsigned char *bytes, size_t size)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3U;
    return hash;
}

static size_t hash_name(const char *name)
{
    uint64_t hash = hash_bytes((const unsigned char *)name, strlen(name));
    return (size_t)(hash ^ hash >> 32);
}

/* The bucket that holds the name, or the empty one where it belongs. */
static lode_id *bucket_for(const name_table *table, const char *name)
{
    size_t mask = table->bucket_count - 1;
    size_t at = hash_name(name) & mask;
    while (table->buckets[at] != LODE_NONE &&
           strcmp(table->names.items[table->buckets[at]], name) != 0)
        at = (at + 1) & mask;
    return &table->buckets[at];
}

lode_id names_find(const name_table *table, const char *name)
{
    return name && table->bucket_count > 0 ? *bucket_for(table, name) : LODE_NONE;
}

static bool double_buckets(name_table *table, const lode_allocator *allocator)
{
    size_t count = table->bucket_count > 0 ? table->bucket_count * 2 : 8;
    lode_id *buckets = (lode_id *)allocate(allocator, count * sizeof *buckets);
    if (!buckets)
        return false;
    deallocate(allocator, table->buckets, table->bucket_count * sizeof *buckets);
    table->buckets = buckets;
    table->bucket_count = count;
    for (size_t i = 0; i < count; i++)
        buckets[i] = LODE_NONE;
    for (size_t id = 0; id < table->names.count; id++)
        *bucket_for(table, table->names.items[id]) = (lode_id)id;
    return true;
}

lode_id names_intern(name_table *table, arena *storage, const char *name)
{
    lode_id id = names_find(table, name);
    if (id != LODE_NONE)
        return id;

    size_t count = table->names.count;
    bool has_room = count * 2 < table->bucket_count || double_buckets(table, &storage->allocator);
    const char *copy = has_room ? arena_string(storage, name) : NULL;
    if (!copy || !ARRAY_PUSH(&storage->allocator, table->names, copy)) {
        storage->failed = true;
        return LODE_NONE;
    }
    *bucket_for(table, name) = (lode_id)count;
    return (lode_id)count;
}

/* A difference in letter case or in the separator does not count as an edit. */
static int folded(char letter)
{
    if (letter == '-' || letter == ' ')
        return '_';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Counts insertions, deletions, replacements and swaps. A result above `most` is not exact. */
static size_t edits_between(const char *a, size_t a_size, const char *b, size_t b_size, size_t most)
{
    size_t rows[3][LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        size_t best = row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t replaced = above[j - 1] + (folded(a[i - 1]) != folded(b[j - 1]));
            row[j] = least(replaced, least(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], rows[(i + 1) % 3][j - 2] + 1);
            best = least(best, row[j]);
        }
        if (best > most)
            return best;
    }
    return rows[a_size % 3][b_size];
}

static const char *nearest_among(lode_names names, size_t count, const char *name)
{
    size_t size = name ? strlen(name) : 0;
    if (size == 0 || size > LONGEST_COMPARED)
        return NULL;
    const char *nearest = NULL;
    size_t bound = least(3, (size + 2) / 4) + 1;
    for (size_t id = 0; id < count && bound > 0; id++) {
        const char *known = names[id];
        size_t known_size = strlen(known);
        if (known_size > LONGEST_COMPARED || known_size >= size + bound ||
            size >= known_size + bound)
            continue;
        size_t edits = edits_between(name, size, known, known_size, bound - 1);
        if (edits < bound) {
            nearest = known;
            bound = edits;
        }
    }
    return nearest;
}

const char *names_nearest(const name_table *table, size_t count, const char *name)
{
    return nearest_among(table->names.items, count, name);
}

const char *lode_suggest(const char *name, lode_names known)
{
    size_t count = 0;
    while (known && known[count])
        count++;
    return nearest_among(known, count, name);
}

void names_free(name_table *table, const lode_allocator *allocator)
{
    ARRAY_FREE(allocator, table->names);
    deallocate(allocator, table->buckets, table->bucket_count * sizeof *table->buckets);
}
