/* Blocks of one size, reused without the allocator. */
#include "base.h"

enum { SMALLEST_PAGE = 8, LARGEST_PAGE = 4096 };

pool pool_make(const lode_allocator *allocator, size_t block_size)
{
    pool made = ZEROED;
    made.pages = arena_make(allocator);
    made.block_size = block_size > sizeof(void *) ? (block_size + 7) / 8 * 8 : 8;
    return made;
}

NEVER_INLINE bool pool_reserve(pool *blocks, size_t count)
{
    if (count <= blocks->spare)
        return true;
    /* Growing by an eighth wastes little, and the cap keeps any one call short. */
    size_t added = blocks->total / 8 + SMALLEST_PAGE;
    if (added > LARGEST_PAGE)
        added = LARGEST_PAGE;
    if (added < count - blocks->spare)
        added = count - blocks->spare;

    bool fits = added <= SIZE_MAX / 2 / blocks->block_size;
    char *page = fits ? (char *)arena_take_alone(&blocks->pages, added * blocks->block_size) : NULL;
    if (!page)
        return false;
    blocks->total += added;
    while (added-- > 0)
        pool_give(blocks, page + added * blocks->block_size);
    return true;
}
