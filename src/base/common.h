/* What the engine and the Lua binding both use. It is all in this header, because the binding can
 * be a library of its own, which sees only the engine's public functions. */
#ifndef LODE_COMMON_H
#define LODE_COMMON_H

#include "../lodestate.h"

#include <string.h>

/* clang-format off */
#ifdef __cplusplus
#define ZEROED {}
#else
#define ZEROED {0}
#endif
/* clang-format on */

#ifdef __GNUC__
#define FORMATS(text, first) __attribute__((format(__printf__, text, first)))
#define MAYBE_UNUSED __attribute__((unused))
#define NEVER_INLINE __attribute__((noinline))
#define NEVER_NULL __attribute__((nonnull)) /* of each pointer that the function takes */
#define FLATTEN __attribute__((flatten))    /* inlines all that it calls, but for NEVER_INLINE */
#define UNLIKELY(condition) __builtin_expect((condition) != 0, 0)
#define PREFETCH(address) __builtin_prefetch((const void *)(address))
#else
#define FORMATS(text, first)
#define MAYBE_UNUSED
#define NEVER_INLINE
#define NEVER_NULL
#define FLATTEN
#define UNLIKELY(condition) (condition)
#define PREFETCH(address) ((void)(address))
#endif

/* Not in a debug build, where a debugger and the count of branches want one copy of each. */
#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define ALWAYS_INLINE static inline
#endif

/* LuaRocks and Defold name no standard, so MSVC and Apple's clang fall back to older ones. */
#if defined(__cplusplus) && __cplusplus >= 201103L
#define STATIC_ASSERT(condition, text) static_assert(condition, text)
#elif !defined(__cplusplus) && defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L
#define STATIC_ASSERT(condition, text) _Static_assert(condition, text)
#else
#define STATIC_ASSERT(condition, text) extern int lode_static_assert(char(*)[(condition) ? 1 : -1])
#endif

/* For the engine's own invariants, never for a user's mistake. Without LODE_DEBUG the condition is
 * compiled but not evaluated, so it must have no side effect. */
#ifdef LODE_DEBUG
#include <assert.h>
#define ASSERT(condition) assert(condition)
#else
#define ASSERT(condition) ((void)(0 && (condition)))
#endif

/* Adds to a `long` that threads share, and gives the sum. */
#ifdef _MSC_VER
#include <intrin.h>
#define ATOMIC_ADD(count, amount) (_InterlockedExchangeAdd(count, amount) + (amount))
#else
#define ATOMIC_ADD(count, amount) __atomic_add_fetch(count, amount, __ATOMIC_ACQ_REL)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* ---- Memory ---- */

static inline void *allocate(const lode_allocator *allocator, size_t size)
{
    return allocator->resize(allocator->user, NULL, 0, size > 0 ? size : 1);
}

static inline void *allocate_zeroed(const lode_allocator *allocator, size_t size)
{
    void *block = allocate(allocator, size);
    return block ? memset(block, 0, size) : NULL;
}

static inline void deallocate(const lode_allocator *allocator, void *block, size_t size)
{
    if (block)
        allocator->resize(allocator->user, block, size > 0 ? size : 1, 0);
}

/* `items_field` points to the pointer, which a failure leaves as it was. */
MAYBE_UNUSED NEVER_INLINE static bool array_grow(const lode_allocator *allocator, void *items_field,
                                                 size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > SIZE_MAX / 2 / item_size)
        return false;
    size_t grown = *capacity > 0 ? *capacity : 4;
    while (grown < wanted)
        grown *= 2;

    void *items;
    memcpy(&items, items_field, sizeof items);
    items = allocator->resize(allocator->user, items, *capacity * item_size, grown * item_size);
    if (!items)
        return false;
    memcpy(items_field, &items, sizeof items);
    *capacity = grown;
    return true;
}

/* A growing array. Zeroed, it is empty. After a failure it is as it was. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
#define ARRAY_RESERVE(allocator, array, wanted)                                                    \
    ((wanted) <= (array).capacity ||                                                               \
     array_grow(allocator, &(array).items, &(array).capacity, wanted, sizeof *(array).items))
#define ARRAY_PUSH(allocator, array, item)                                                         \
    (ARRAY_RESERVE(allocator, array, (array).count + 1) &&                                         \
     ((array).items[(array).count++] = (item), true))
#define ARRAY_FREE(allocator, array)                                                               \
    deallocate(allocator, (void *)(array).items, (array).capacity * sizeof *(array).items)

/* ---- Hashes ---- */

/* Adds a word to a hash. For each `hash`, different words give different results. The hash of a
 * world is made with this, so it must be the same on every platform. */
static inline uint64_t hash_add(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

/* Only the low 24 bits are set. */
MAYBE_UNUSED static inline size_t hash_of_address(const void *address)
{
    return (size_t)((uint64_t)(uintptr_t)address * 0x9e3779b97f4a7c15U >> 40);
}

#endif
