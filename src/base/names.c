/* Interned names, and the nearest one to a misspelling. */
#include "base.h"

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

/* Letter case and the choice of separator are the cheapest slips of all. */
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

/* Insertions, deletions, replacements and swaps; anything above `most` is not exact. */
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
