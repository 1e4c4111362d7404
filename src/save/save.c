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
    return world->departing && outer_of(world->departing) == a;
}

/* Nothing can copy a `run` that has begun, and to begin it again would repeat what it has done. */
static lode_status check_runs(lode_world *world, const agent *outer, const char *call)
{
    agent_label label;
    for (const agent *a = outer; a && outer->population->has_runs; a = next_running(a))
        if (is_inside_run(world, a) && !leaf_of(a)->restartable)
            return set_error(
                world, LODE_INVALID,
                "%s: cannot %s while the `run` of state \"%s\" is under way; write it as "
                "`steps`, or put `restartable = true` on the state if it is harmless to "
                "begin it again",
                label_agent(&label, a), call, saved_state_name(a, a->state));
    return LODE_OK;
}

lode_status check_world_runs(lode_world *world, const char *call)
{
    lode_status status = LODE_OK;
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++)
        status = check_runs(world, agent_in_order(world, position), call);
    return status;
}

lode_status lode_agent_save(lode_agent handle, const lode_save **result)
{
    *result = NULL;
    agent *a;
    lode_status status = whole_agent_of(handle, "save", &a);
    if (status != LODE_OK)
        return status;
    lode_world *world = handle.world;
    agent_label label;
    if (is_leaving_a_state(world, a))
        return set_error(
            world, LODE_BUSY,
            "%s: cannot save while it leaves a state; save in `enter` or `moved` instead",
            label_agent(&label, a));
    if (check_runs(world, a, "save") != LODE_OK)
        return LODE_INVALID;
    lode_save *save = (lode_save *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);
    save_record(world, a, result_arena(save), save);
    copy_saved_names(result_arena(save), lode_save_layout(), save);
    save->format = LODE_SAVE_FORMAT;
    return return_result(world, save, (void *)result);
}

lode_saved_world save_world_clocks(const lode_world *world)
{
    lode_saved_world save = {LODE_SAVE_FORMAT,   world->now, world->ticks,
                             world->spawned + 1, NULL,       0};
    return save;
}

lode_status refuse_namesakes(lode_world *world, const char *call, const char *name)
{
    return set_error(world, LODE_INVALID,
                     "%s: two different machines are called \"%s\"; give each a `name` of its own",
                     call, name);
}

/* The first `present_names` stay with their machines. Any other clash is refused. */
static lode_status index_machine(lode_world *world, const char *call, machine_index *index,
                                 const lode_machine *machine, const char *name,
                                 size_t present_names)
{
    lode_id id = names_intern(&index->names, &index->storage, name);
    if (id == LODE_NONE || ((size_t)id == index->machines.count &&
                            !ARRAY_PUSH(&world->allocator, index->machines, machine)))
        return refuse_memory(world);
    /* NOLINTNEXTLINE(*NullDereference): Each name so far has its item. */
    if (index->machines.items[id] != machine && (size_t)id >= present_names)
        return refuse_namesakes(world, call, name);
    return LODE_OK;
}

/* A former name gives way to a machine that has that name today. */
lode_status index_machines(lode_world *world, const char *call, const lode_machine *const *machines,
                           size_t count, machine_index *index)
{
    lode_status status = LODE_OK;
    memset(index, 0, sizeof *index);
    index->storage = arena_make(&world->allocator);
    for (size_t i = 0; i < count && status == LODE_OK; i++)
        status = machines[i]
                     ? index_machine(world, call, index, machines[i], machines[i]->name, 0)
                     : set_error(world, LODE_INVALID, "%s: one of the machines is NULL", call);
    size_t present_names = index->machines.count;
    lode_renamed_def renamed;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; status == LODE_OK &&
                           lode_machine_rename(machines[i], LODE_RENAMED_MACHINE, k, &renamed);
             k++)
            status =
                index_machine(world, call, index, machines[i], renamed.old_name, present_names);
    return status;
}

const lode_machine *machine_called(const machine_index *index, const char *name)
{
    lode_id id = names_find(&index->names, name);
    /* NOLINTNEXTLINE(*NullDereference): A list that has items has memory. */
    return (size_t)id < index->machines.count ? index->machines.items[id] : NULL;
}

void free_machine_index(lode_world *world, machine_index *index)
{
    ARRAY_FREE(&world->allocator, index->machines);
    names_free(&index->names, &world->allocator);
    arena_free(&index->storage);
}

static lode_status check_machine_names(lode_world *world)
{
    machine_index index;
    const lode_machine *last = NULL;
    lode_status status = index_machines(world, "save", NULL, 0, &index);
    for (size_t position = 0; position < world->order.count && status == LODE_OK; position++) {
        const agent *a = agent_in_order(world, position);
        if (!a || machine_of(a) == last)
            continue;
        last = machine_of(a);
        status = index_machine(world, "save", &index, last, last->name, 0);
    }
    free_machine_index(world, &index);
    return status;
}

lode_status lode_world_save(lode_world *world, const lode_saved_world **result)
{
    *result = NULL;
    lode_status status = check_idle(world, "save the world");
    status = status == LODE_OK ? check_machine_names(world) : status;
    status = status == LODE_OK ? check_world_runs(world, "save") : status;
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
        agent *a = agent_in_order(world, position);
        if (!a)
            continue;
        lode_saved_agent *saved = &agents[save->agent_count++];
        saved->id = a->number;
        saved->save.format = LODE_SAVE_FORMAT;
        save_record(world, a, storage, &saved->save);
    }
    copy_saved_names(storage, lode_saved_world_layout(), save);
    return return_result(world, save, (void *)result);
}

/* ---- The hash. It is made from the save, so it cannot see slots, ids of messages, alarms or
 * anything else that a restore may change. ---- */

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
    return hash_add(hash, sum);
}

static bool is_hashed(const lode_field *field)
{
    return field->kind != LODE_FIELD_FORMAT && field->kind != LODE_FIELD_DATA &&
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
        hash = hash_add(hash_add(hash, i + 1), word);
        if (f->kind == LODE_FIELD_VALUE)
            hash = hash_add(hash, bits_of_number(((const lode_param_value *)item)->value));
        else if (is_name_field(f))
            hash = hash_add(hash, hash_bytes(*(const unsigned char *const *)field_in(f, item),
                                             (size_t)word - 1));
        else if (f->items)
            hash = mix_items(hash, f, item, (size_t)word);
    }
    return hash_add(hash, UINT64_MAX);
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
        agent *a = agent_in_order(world, position);
        if (!a)
            continue;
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
