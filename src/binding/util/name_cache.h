/* Finds a name's id by the address of its Lua string, without reading the string. */
#ifndef LODE_BINDING_UTIL_NAME_CACHE_H
#define LODE_BINDING_UTIL_NAME_CACHE_H

#include "common.h"

typedef struct cached_name {
    const void *address;
    lode_id id;
} cached_name;

/* Ids by the address of an anchored Lua string. Zeroed, it is empty. */
typedef struct name_cache {
    cached_name *slots;
    size_t mask, count;
} name_cache;

static inline size_t hash_of_address(const void *address)
{
    return (size_t)((uint64_t)(uintptr_t)address * 0x9e3779b97f4a7c15U >> 40);
}

static inline size_t cache_home(const name_cache *cache, const void *address)
{
    return hash_of_address(address) & cache->mask;
}

static inline lode_id cache_find(const name_cache *cache, const void *address)
{
    if (!cache->slots)
        return LODE_NONE;
    size_t at = cache_home(cache, address);
    while (cache->slots[at].address != address && cache->slots[at].address)
        at = (at + 1) & cache->mask;
    return cache->slots[at].id;
}

/* Without memory it caches nothing. */
BINDING void cache_add(name_cache *cache, const lode_allocator *allocator, const void *address,
                       lode_id id);
BINDING void cache_free(name_cache *cache, const lode_allocator *allocator);

#endif
