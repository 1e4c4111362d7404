/* lode_world_hash. It hashes the world's save, so it cannot see slots, ids of messages, alarms or
 * anything else that a restore may change. */
#include "save.h"

/* For each `hash`, different words give different results. */
static uint64_t mix_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 29;
}

static uint64_t mix_fields(uint64_t hash, const lode_layout *layout, const void *item);

/* The items of a set or a map are summed, because their order is that of the machine's definition.
 */
static uint64_t mix_items(uint64_t hash, const lode_field *list, const void *item, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        if (list->kind != LODE_FIELD_LIST)
            sum += mix_fields(1, list->items, item_in(list, item, i));
        else
            hash = mix_fields(hash, list->items, item_in(list, item, i));
    return mix_word(hash, sum);
}

static bool is_hashed(const lode_field *field)
{
    return !field->is_hint && field->kind != LODE_FIELD_FORMAT && field->kind != LODE_FIELD_DATA &&
           field->kind != LODE_FIELD_MEMORY;
}

/* Fields that are zero are left out. So -0 counts as 0, and a new field changes no hash until it is
 * used. */
static uint64_t mix_fields(uint64_t hash, const lode_layout *layout, const void *item)
{
    for (size_t i = 0; i < layout->field_count; i++) {
        const lode_field *f = &layout->fields[i];
        if (!is_hashed(f) || lode_field_is_zero(f, item))
            continue;
        uint64_t word = field_word(f, item);
        hash = mix_word(mix_word(hash, i + 1), word);
        if (f->kind == LODE_FIELD_VALUE)
            hash = mix_word(hash, bits_of_number(((const lode_param_value *)item)->value));
        else if (is_name_field(f))
            hash = mix_word(hash, hash_bytes(*(const unsigned char *const *)field_in(f, item),
                                             (size_t)word - 1));
        else if (f->items)
            hash = mix_items(hash, f, item, (size_t)word);
    }
    return mix_word(hash, UINT64_MAX);
}

static const lode_layout *saved_agent_layout(void)
{
    const lode_layout *world = lode_saved_world_layout();
    const lode_field *field = world->fields;
    while (!field->items)
        field++;
    return field->items;
}

lode_status lode_world_hash(lode_world *world, uint64_t *result)
{
    enum { SCRATCH_BYTES = 1 << 15 };
    *result = 0;
    lode_status status = check_idle(world, "hash the world");
    if (status != LODE_OK)
        return status;
    lode_saved_world clocks = save_world_clocks(world);
    uint64_t hash = mix_fields(1, lode_saved_world_layout(), &clocks);
    const lode_layout *layout = saved_agent_layout();

    arena scratch = arena_make(&world->allocator);
    for (size_t position = 0; position < world->order.count; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        lode_saved_agent saved = ZEROED;
        saved.id = a->number;
        if (scratch.total > SCRATCH_BYTES)
            arena_free(&scratch);
        save_parts(world, a, &scratch, &saved.save);
        if (scratch.failed)
            break;
        hash = mix_fields(hash, layout, &saved);
    }
    bool has_failed = scratch.failed;
    arena_free(&scratch);
    if (has_failed)
        return refuse_memory(world);
    *result = hash;
    return LODE_OK;
}
