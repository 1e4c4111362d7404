/* Finds a name's id by the address of its Lua string, without reading the string. */
#include "name_cache.h"

static void cache_insert(name_cache *cache, const void *address, lode_id id)
{
    size_t at = cache_home(cache, address);
    while (cache->slots[at].address)
        at = (at + 1) & cache->mask;
    cache->slots[at].address = address;
    cache->slots[at].id = id;
    cache->count++;
}

static bool cache_double(name_cache *cache, const lode_allocator *allocator)
{
    size_t size = cache->slots ? (cache->mask + 1) * 2 : 16;
    void *slots = allocator->resize(allocator->user, NULL, 0, size * sizeof *cache->slots);
    if (!slots)
        return false;
    name_cache grown = {(cached_name *)slots, size - 1, 0};
    for (size_t i = 0; i < size; i++) {
        grown.slots[i].address = NULL;
        grown.slots[i].id = LODE_NONE;
    }
    for (size_t i = 0; cache->slots && i <= cache->mask; i++)
        if (cache->slots[i].address)
            cache_insert(&grown, cache->slots[i].address, cache->slots[i].id);
    cache_free(cache, allocator);
    *cache = grown;
    return true;
}

void cache_add(name_cache *cache, const lode_allocator *allocator, const void *address, lode_id id)
{
    if (cache_find(cache, address) == LODE_NONE &&
        (cache->count * 4 < cache->mask || cache_double(cache, allocator)))
        cache_insert(cache, address, id);
}

void cache_free(name_cache *cache, const lode_allocator *allocator)
{
    if (cache->slots)
        allocator->resize(allocator->user, cache->slots, (cache->mask + 1) * sizeof *cache->slots,
                          0);
    memset(cache, 0, sizeof *cache);
}
