/* What every part of the engine shares. The code is in the common subset of C11 and C++, since
 * hosts that compile Lua as C++ compile the one-file build that way too. */
#ifndef LODE_BASE_H
#define LODE_BASE_H

#include "common.h"

#include <stdarg.h>

/* The engine is compiled as one unit, so that nothing but lode_* has a symbol. */
#ifdef LODE_ONE_UNIT
#define INTERNAL static
#else
#define INTERNAL
#endif

/* ---- memory.c ---- */

/* The given allocator, or libc's if it is NULL or zeroed. */
INTERNAL lode_allocator allocator_or_libc(const lode_allocator *allocator);

/* Zeroed blocks that never move and are freed together. `failed` stays set after a failure. */
typedef struct arena {
    lode_allocator allocator;
    struct arena_chunk *chunks;
    char *next;
    size_t left, total;
    bool failed;
} arena;

INTERNAL arena arena_make(const lode_allocator *allocator);
INTERNAL void *arena_take(arena *from, size_t count, size_t item_size);
/* Gives the block a chunk of its own, so no space is wasted. */
INTERNAL void *arena_take_alone(arena *from, size_t size);
#define ARENA_NEW(from, type, count) ((type *)arena_take(from, count, sizeof(type)))
/* Makes room for one more item in a list that has only ever grown through this function, and gives
 * the list's address, which may be new. NULL if out of memory. */
INTERNAL void *arena_extend(arena *from, void *items, size_t count, size_t item_size);
/* Ends the copy with a NUL. */
INTERNAL char *arena_copy(arena *from, const char *bytes, size_t size);
/* NULL stays NULL. */
INTERNAL const char *arena_string(arena *from, const char *string);
INTERNAL void arena_free(arena *all);

/* A zeroed struct that owns an arena, to be handed to the host and freed by lode_free. */
INTERNAL void *result_create(const lode_allocator *allocator, size_t size);
INTERNAL arena *result_arena(void *result);

/* Blocks of one size that never move, and are reused without the allocator. */
typedef struct pool {
    arena pages;
    void *free;
    size_t block_size, spare, total;
} pool;

INTERNAL pool pool_make(const lode_allocator *allocator, size_t block_size);
/* If it succeeds, the next `count` blocks can be allocated without failure. */
INTERNAL bool pool_reserve(pool *blocks, size_t count);

static inline void *pool_alloc(pool *blocks)
{
    if (!blocks->free && !pool_reserve(blocks, 1))
        return NULL;
    void *block = blocks->free;
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): pool_reserve has filled `free` */
    memcpy(&blocks->free, block, sizeof(void *));
    blocks->spare--;
    return block;
}

static inline void pool_free(pool *blocks, void *block)
{
    memcpy(block, &blocks->free, sizeof(void *));
    blocks->free = block;
    blocks->spare++;
}

/* ---- text.c ---- */

/* A growing string. `failed` stays set after a failure, and adding more does nothing. */
typedef struct text {
    lode_allocator allocator;
    ARRAY(char) bytes;
    bool failed;
} text;

INTERNAL text text_make(const lode_allocator *allocator);
INTERNAL void text_add_bytes(text *out, const char *bytes, size_t size);
/* Not for floating point, which would follow the locale: use number_format. */
INTERNAL void text_add(text *out, const char *format, ...) FORMATS(2, 3);
INTERNAL void text_add_list(text *out, const char *format, va_list arguments) FORMATS(2, 0);
INTERNAL const char *text_string(const text *out);
/* Moves the string into the arena, which fails if the text has, and leaves the text empty. */
INTERNAL const char *text_keep(text *out, arena *storage);
INTERNAL void text_free(text *out);

typedef struct number_text {
    char digits[32];
} number_text;

/* The shortest digits that mean exactly this number, with a point whatever the locale. */
INTERNAL number_text number_format(double value);
/* Reads a Lua numeral of up to 200 bytes, whatever the locale. False unless it is all numeral. */
INTERNAL bool number_parse(const char *bytes, size_t size, double *value);

/* FNV-1a. It is the checksum of saves too, so it must never change. */
INTERNAL uint64_t hash_bytes(const unsigned char *bytes, size_t size);

/* Interned names with ids from 0, in order of first use. Zeroed, it is empty. */
typedef struct name_table {
    ARRAY(const char *) names;
    lode_id *buckets;
    size_t bucket_count;
} name_table;

INTERNAL lode_id names_find(const name_table *table, const char *name);
/* Finds the name or adds a copy, kept in the arena. LODE_NONE if out of memory. */
INTERNAL lode_id names_intern(name_table *table, arena *storage, const char *name);
/* The likeliest meaning of a misspelt name among the first `count`, or NULL. */
INTERNAL const char *names_nearest(const name_table *table, size_t count, const char *name);
INTERNAL void names_free(name_table *table, const lode_allocator *allocator);

/* ---- Time ---- */

typedef int64_t flicks;

/* False for NaN too. */
static inline bool is_valid_seconds(double seconds)
{
    return seconds >= 0 && seconds <= (double)LODE_MAX_SECONDS;
}

/* Rounds in integers, so that a fused multiply-add cannot change the result. */
static inline flicks flicks_from(double seconds)
{
    return ((flicks)(seconds * (2.0 * LODE_FLICKS_PER_SECOND)) + 1) / 2;
}

static inline double seconds_from(flicks time)
{
    return (double)time / LODE_FLICKS_PER_SECOND;
}

/* ---- Bit sets ---- */

static inline size_t bits_words(size_t count)
{
    return (count + 63) / 64;
}

static inline uint64_t bit_of(size_t index)
{
    return (uint64_t)1 << (index % 64);
}

static inline bool bits_has(const uint64_t *bits, size_t index)
{
    return (bits[index / 64] & bit_of(index)) != 0;
}

static inline void bits_add(uint64_t *bits, size_t index)
{
    bits[index / 64] |= bit_of(index);
}

static inline void bits_remove(uint64_t *bits, size_t index)
{
    bits[index / 64] &= ~bit_of(index);
}

/* The word must not be 0. */
static inline unsigned lowest_bit(uint64_t word)
{
#ifdef __GNUC__
    return (unsigned)__builtin_ctzll(word);
#else
    unsigned index = 0;
    for (unsigned width = 32; width > 0; width /= 2)
        if ((word >> index & (bit_of(width) - 1)) == 0)
            index += width;
    return index;
#endif
}

#endif
