/* The allocator, growing arrays, arenas, the results that hosts free, and pools. */
#include "base.h"

#include <stdlib.h>

enum { ALIGNMENT = 8, FIRST_CHUNK = 512, LARGEST_CHUNK = 1 << 16 };

struct arena_chunk {
    struct arena_chunk *next;
    uint64_t size; /* 64 bits wide to keep what follows aligned on 32-bit hosts */
};

static void *libc_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    (void)user;
    (void)old_size;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

lode_allocator allocator_or_libc(const lode_allocator *allocator)
{
    lode_allocator libc = {libc_resize, NULL};
    return allocator && allocator->resize ? *allocator : libc;
}

arena arena_make(const lode_allocator *allocator)
{
    arena made = ZEROED;
    made.allocator = allocator_or_libc(allocator);
    return made;
}

static char *arena_add_chunk(arena *to, size_t room)
{
    size_t size = sizeof(struct arena_chunk) + room;
    struct arena_chunk *chunk = (struct arena_chunk *)allocate(&to->allocator, size);
    if (!chunk) {
        to->failed = true;
        return NULL;
    }
    chunk->next = to->chunks;
    chunk->size = size;
    to->chunks = chunk;
    to->total += room;
    return (char *)(chunk + 1);
}

void *arena_take_alone(arena *from, size_t size)
{
    char *chunk = arena_add_chunk(from, size);
    return chunk ? memset(chunk, 0, size) : NULL;
}

void *arena_take(arena *from, size_t count, size_t item_size)
{
    if (count > SIZE_MAX / 2 / item_size) {
        from->failed = true;
        return NULL;
    }
    size_t size = count > 0 ? count * item_size : 1;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

    if (size > from->left) {
        size_t room =
            from->total < LARGEST_CHUNK ? from->total + FIRST_CHUNK : (size_t)LARGEST_CHUNK;
        /* The current chunk stays in use beside a large block. */
        if (size > room / 4)
            return arena_take_alone(from, size);
        char *chunk = arena_add_chunk(from, room);
        if (!chunk)
            return NULL;
        from->next = chunk;
        from->left = room;
    }
    char *block = from->next;
    from->next += size;
    from->left -= size;
    /* NOLINTNEXTLINE(*NonNullParamChecker): An arena that has room has a chunk. */
    return memset(block, 0, size);
}

/* The capacity is the next power of two, and at least 2, so it need not be stored. */
void *arena_extend(arena *from, void *items, size_t count, size_t item_size)
{
    if (count == 1 || (count & (count - 1)) != 0)
        return items;
    void *grown = arena_take(from, count > 0 ? 2 * count : 2, item_size);
    return grown && count > 0 ? memcpy(grown, items, count * item_size) : grown;
}

char *arena_copy(arena *from, const char *bytes, size_t size)
{
    char *copy = ARENA_NEW(from, char, size + 1);
    if (copy && size > 0)
        memcpy(copy, bytes, size);
    return copy;
}

const char *arena_string(arena *from, const char *string)
{
    return string ? arena_copy(from, string, strlen(string)) : NULL;
}

void arena_free(arena *all)
{
    /* The arena may itself lie in one of its chunks. */
    arena freed = *all;
    *all = arena_make(&freed.allocator);
    while (freed.chunks) {
        struct arena_chunk *chunk = freed.chunks;
        freed.chunks = chunk->next;
        deallocate(&freed.allocator, chunk, (size_t)chunk->size);
    }
}

typedef union result_header {
    arena storage;
    uint64_t alignment;
} result_header;

void *result_create(const lode_allocator *allocator, size_t size)
{
    arena storage = arena_make(allocator);
    result_header *header = (result_header *)arena_take(&storage, 1, sizeof *header + size);
    if (!header)
        return NULL;
    header->storage = storage;
    return header + 1;
}

arena *result_arena(void *result)
{
    return &((result_header *)result - 1)->storage;
}

void lode_free(const void *result)
{
    if (result)
        arena_free(result_arena((void *)result));
}

/* ---- Pools ---- */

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
        pool_free(blocks, page + added * blocks->block_size);
    return true;
}
