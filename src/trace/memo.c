/* A hash table of bounded size. */
#include "memo.h"

/* Reasons that quote a parameter's value rarely repeat, so the table must not grow for ever. */
enum { FIRST_MEMO_CAPACITY = 256, MOST_MEMO_CAPACITY = 1 << 17 };

static memo_entry *memo_slot(const memo *known, uint64_t key)
{
    size_t index = (size_t)(key ^ key >> 32) & (known->capacity - 1);
    while (known->entries[index].number != 0 && known->entries[index].key != key)
        index = (index + 1) & (known->capacity - 1);
    return &known->entries[index];
}

uint64_t memo_find(const memo *known, uint64_t key)
{
    return known->capacity > 0 ? memo_slot(known, key)->number : 0;
}

static bool memo_grow(memo *known, const lode_allocator *allocator)
{
    memo larger = {NULL, known->count,
                   known->capacity > 0 ? 2 * known->capacity : (size_t)FIRST_MEMO_CAPACITY};
    if (larger.capacity > MOST_MEMO_CAPACITY)
        return false;
    larger.entries = (memo_entry *)allocate_zeroed(allocator, larger.capacity * sizeof(memo_entry));
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < known->capacity; i++)
        if (known->entries[i].number != 0)
            *memo_slot(&larger, known->entries[i].key) = known->entries[i];
    memo_free(known, allocator);
    *known = larger;
    return true;
}

void memo_keep(memo *known, const lode_allocator *allocator, memo_entry entry)
{
    ASSERT(entry.number != 0);
    if (2 * known->count >= known->capacity && !memo_grow(known, allocator)) {
        if (known->capacity == 0)
            return;
        memset(known->entries, 0, known->capacity * sizeof(memo_entry));
        known->count = 0;
    }
    *memo_slot(known, entry.key) = entry;
    known->count++;
}

void memo_free(memo *known, const lode_allocator *allocator)
{
    deallocate(allocator, known->entries, known->capacity * sizeof(memo_entry));
}
