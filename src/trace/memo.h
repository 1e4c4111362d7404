/* Remembers the numbers of what a trace has defined, by 64-bit hashes. */
#ifndef LODE_TRACE_MEMO_H
#define LODE_TRACE_MEMO_H

#include "../base/base.h"

typedef struct memo_entry {
    uint64_t key;
    uint64_t number; /* 0 in a free entry */
} memo_entry;

/* Zeroed, it is empty. When it is full or has no memory it forgets, which only costs a repeat. */
typedef struct memo {
    memo_entry *entries;
    size_t count, capacity;
} memo;

/* Hashes of different things share the table, so each kind begins from a seed of its own. */
#define MACHINE_SEED UINT64_C(0x243f6a8885a308d3)
#define WHY_SEED UINT64_C(0x13198a2e03707344)

/* Adds a value to a hash. */
static inline uint64_t hash_in(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

/* 0 if it does not know the key. */
INTERNAL uint64_t memo_find(const memo *known, uint64_t key);
INTERNAL void memo_keep(memo *known, const lode_allocator *allocator, memo_entry entry);
INTERNAL void memo_free(memo *known, const lode_allocator *allocator);

#endif
