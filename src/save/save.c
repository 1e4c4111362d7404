/* Saving an agent or a world by names alone, and hashing that save. */
#include "save.h"

lode_status check_idle(lode_world *world, const char *call)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    return world->depth > 0 ? refuse_in_handler(world, call) : LODE_OK;
}

/* Between the decision and the new state, the move is nowhere that a save could hold. */
static bool is_leaving_a_state(const lode_world *world, const agent *a)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a && outer_of(f->a) == a && f->call.hook == LODE_EXIT && f->call.to != LODE_NONE)
            return true;
    return world->departing && outer_of(world->departing) == a;
}

lode_status lode_agent_save_as(lode_agent handle, uint32_t format, const lode_save **result)
{
    *result = NULL;
    agent *a;
    lode_status status = whole_agent_of(handle, "save", &a);
    if (status != LODE_OK)
        return status;
    lode_world *world = handle.world;
    agent_label label;
    if (!is_known_format(format))
        return refuse(world, LODE_INVALID, "save: there is no format %lu", (unsigned long)format);
    if (is_leaving_a_state(world, a))
        return refuse(world, LODE_BUSY,
                      "%s: cannot save while it leaves a state; save in `enter` or `moved` instead",
                      label_agent(&label, a));
    lode_save *save = (lode_save *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);
    save_record(world, a, result_arena(save), save);
    copy_saved_names(result_arena(save), lode_save_layout(), save);
    uint32_t least = least_format(lode_save_layout(), save);
    save->format = least > format ? least : format;
    return hand_over(world, save, (void *)result);
}

lode_status lode_agent_save(lode_agent handle, const lode_save **save)
{
    return lode_agent_save_as(handle, 1, save);
}

lode_saved_world save_world_clocks(const lode_world *world)
{
    lode_saved_world save = {LODE_SAVE_FORMAT,   world->now, world->ticks,
                             world->spawned + 1, NULL,       0};
    return save;
}

lode_status refuse_namesake(lode_world *world, const char *call, const char *name)
{
    return refuse(world, LODE_INVALID,
                  "%s: two different machines are called \"%s\"; give each a `name` of its own",
                  call, name);
}

static lode_status check_machine_names(lode_world *world)
{
    arena storage = arena_make(&world->allocator);
    name_table names = ZEROED;
    ARRAY(const lode_machine *) machines = ZEROED; /* by the id of the name */
    const lode_machine *last = NULL;
    lode_status status = LODE_OK;
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++) {
        uint32_t slot = world->order.items[position];
        if (slot == NO_SLOT || machine_of(agent_at(world, slot)) == last)
            continue;
        last = machine_of(agent_at(world, slot));
        lode_id id = names_intern(&names, &storage, last->name);
        if (id == LODE_NONE ||
            ((size_t)id == machines.count && !ARRAY_PUSH(&world->allocator, machines, last)))
            status = refuse_memory(world);
        /* NOLINTNEXTLINE(*NullDereference): Each name so far has its item. */
        else if (machines.items[id] != last)
            status = refuse_namesake(world, "save", last->name);
    }
    ARRAY_FREE(&world->allocator, machines);
    names_free(&names, &world->allocator);
    arena_free(&storage);
    return status;
}

lode_status lode_world_save(lode_world *world, const lode_saved_world **result)
{
    *result = NULL;
    lode_status status = check_idle(world, "save the world");
    status = status == LODE_OK ? check_machine_names(world) : status;
    if (status != LODE_OK)
        return status;
    lode_saved_world *save = (lode_saved_world *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);

    arena *storage = result_arena(save);
    lode_saved_agent *agents = ARENA_NEW(storage, lode_saved_agent, world->agent_count);
    *save = save_world_clocks(world);
    save->agents = agents;
    for (size_t position = 0; position < world->order.count && !storage->failed; position++) {
        if (world->order.items[position] == NO_SLOT)
            continue;
        agent *a = agent_at(world, world->order.items[position]);
        lode_saved_agent *saved = &agents[save->agent_count++];
        saved->id = a->number;
        saved->save.format = LODE_SAVE_FORMAT;
        save_record(world, a, storage, &saved->save);
    }
    copy_saved_names(storage, lode_saved_world_layout(), save);
    return hand_over(world, save, (void *)result);
}

/* ---- The hash. It is made from the save, so it cannot see slots, ids of messages, alarms or
 * anything else that a restore may change. ---- */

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
        save_record(world, a, &scratch, &saved.save);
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

/* ---- Finding an agent by its id ---- */

/* Ids rise along the spawn order, so a binary search finds one. */
lode_agent lode_world_agent(lode_world *world, uint32_t id)
{
    enum { WIDE_GAP = 256 };
    lode_agent none = ZEROED;
    if (!world)
        return none;
    if (world->has_wide_gap && world->depth == 0)
        schedule_compact(world);
    for (size_t low = 0, high = world->order.count; low < high;) {
        size_t middle = low + (high - low) / 2, at = middle;
        while (at > low && world->order.items[at] == NO_SLOT)
            at--;
        world->has_wide_gap |= middle - at > WIDE_GAP;
        const agent *a =
            world->order.items[at] == NO_SLOT ? NULL : agent_at(world, world->order.items[at]);
        if (a && a->number == id)
            return handle_of(world, a);
        if (a && a->number > id)
            high = at;
        else
            low = middle + 1;
    }
    return none;
}
