/* What a world keeps for each machine while it has agents of it, and the block of each agent whose
 * size depends on its machine. */
#include "act.h"

/* ---- Machine data ---- */

static size_t add_to_machine_data(population *group, size_t count, size_t item_size)
{
    size_t offset = group->machine_data_size;
    ASSERT(offset % (item_size < 8 ? item_size : 8) == 0);
    group->machine_data_size += count * item_size;
    return offset;
}

/* The most strictly aligned parts come first, so there is no padding. */
static void lay_out_machine_data(population *group)
{
    const lode_machine *m = group->machine;
    bool has_run = false;
    for (lode_id id = 0; id < m->state_count; id++)
        has_run |= m->states[id].run.fn != NULL;
    size_t timelines = m->has_cues ? m->depth + 1U : 0;
    size_t layer_slots = m->layer_count > 0 ? (size_t)m->layer_count + 1 : 0;

    group->machine_data_size = (size_t)m->param_count * sizeof(double);
    group->timing_offset = add_to_machine_data(group, group->has_timing, sizeof(frame_timing));
    group->triggers_offset =
        add_to_machine_data(group, (size_t)m->trigger_count, sizeof(trigger_timer));
    group->wait_offset = add_to_machine_data(group, has_run, sizeof(run_wait));
    group->entries_offset = add_to_machine_data(group, m->depth, sizeof(flicks));
    group->steady_offset = add_to_machine_data(group, (size_t)m->steady_count, sizeof(flicks));
    group->cues_offset = add_to_machine_data(group, timelines, sizeof(uint32_t));
    group->layers_offset = add_to_machine_data(group, layer_slots, sizeof(uint32_t));
    group->history_offset = add_to_machine_data(group, (size_t)m->history_count, sizeof(uint16_t));
    group->answers_offset = add_to_machine_data(group, (size_t)m->function_count, sizeof(uint8_t));
    group->set_params_offset = add_to_machine_data(group, (size_t)m->param_count, sizeof(bool));
    group->cue_marks_offset =
        add_to_machine_data(group, timelines * cue_mark_bytes(m), sizeof(uint8_t));
}

void reset_machine_data(agent *a)
{
    const lode_machine *m = machine_of(a);
    if (!a->machine_data)
        return;
    memset(a->machine_data, 0, a->population->machine_data_size);
    if (timing_of(a))
        timing_of(a)->catches_up_to = NO_STATE;
    for (lode_id id = 0; id < m->param_count; id++)
        params_of(a)[id] = m->param_defaults[id];
    for (lode_id slot = 0; slot < m->history_count; slot++)
        history_of(a)[slot] = NO_STATE;
    for (lode_id slot = 0; slot < m->steady_count; slot++)
        steady_of(a)[slot] = LODE_NEVER;
    for (lode_id index = FIRST_RUNNING; m->layer_count > 0 && index < m->layer_count; index++)
        layer_slots_of(a)[index] = NO_SLOT;
}

bool alloc_machine_data(agent *a)
{
    population *group = a->population;
    a->machine_data =
        group->machine_data_size > 0 ? (char *)pool_alloc(&group->machine_data) : NULL;
    if (a->machine_data)
        reset_machine_data(a);
    return a->machine_data || group->machine_data_size == 0;
}

/* ---- What follows from the machine ---- */

static bool has_transits(const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->state_count; id++)
        if (machine->states[id].transit != LODE_NONE)
            return true;
    return false;
}

static bool has_runs(const lode_machine *outer)
{
    for (lode_id layer = LODE_NONE; layer < outer->layer_count; layer++) {
        const lode_machine *machine = layer_machine(outer, layer);
        for (lode_id id = 0; id < machine->state_count; id++)
            if (machine->states[id].run.fn)
                return true;
    }
    return false;
}

static void study_machine(population *group)
{
    const lode_machine *outer = group->machine;
    group->is_exact = outer->exact;
    group->has_layers = outer->layer_count > 0;
    group->has_triggers = outer->trigger_count > 0;
    group->has_runs = has_runs(outer);
    group->has_timing = outer->exact || group->has_layers || outer->rule_count > 0 ||
                        outer->request_count > 0 || has_transits(outer);
    group->is_simple = !group->has_timing && !outer->timed;
    group->shares_params =
        outer->exact || outer->has_playback || group->has_layers || group->has_triggers;
    group->has_dependents = outer->own_layers.count < (size_t)outer->layer_count;
    group->calls_directly = group->has_runs || (group->has_layers && outer->has_top_final);
    for (lode_id layer = LODE_NONE; layer < outer->layer_count; layer++) {
        const lode_machine *machine = layer_machine(outer, layer);
        group->has_dependents |= machine->asks;
        group->calls_directly |= machine->function_count > 0 || machine->has_on_handlers ||
                                 machine->moved.fn || machine->ended.fn || machine->has_actions;
    }
    group->calls_directly |= outer->own_layers.count < (size_t)outer->layer_count;
}

/* The table's size follows the machine, however many names the world knows. */
static lode_status map_messages(lode_world *world, population *group)
{
    const name_table *own = &group->machine->messages;
    size_t size = 1;
    while (size < 2 * own->names.count)
        size *= 2;
    message_entry *table = group->messages = ARENA_NEW(&group->storage, message_entry, size);
    if (!table)
        return refuse_memory(world);
    group->message_mask = (uint32_t)size - 1;
    for (size_t i = 0; i < size; i++)
        table[i].in_world = table[i].in_machine = LODE_NONE;
    for (size_t i = 0; i < own->names.count; i++) {
        message_entry added = {LODE_NONE, (lode_id)i};
        lode_status status = lode_world_message(world, own->names.items[i], &added.in_world);
        if (status != LODE_OK)
            return status;
        size_t at = (size_t)added.in_world % size;
        while (table[at].in_world != LODE_NONE)
            at = (at + 1) % size;
        table[at] = added;
    }
    return LODE_OK;
}

/* Only one agent has its turn at a time, so all share these. */
static bool make_turn_scratch(population *group)
{
    const lode_machine *outer = group->machine;
    size_t words = bits_words((size_t)outer->trigger_count);
    group->scratch = ARENA_NEW(&group->storage, turn_scratch, (size_t)outer->layer_count + 1);
    for (lode_id layer = LODE_NONE; group->scratch && layer < outer->layer_count; layer++) {
        const lode_machine *machine = layer_machine(outer, layer);
        turn_scratch *scratch = &group->scratch[layer + 1];
        if (group->has_timing)
            scratch->left_at = ARENA_NEW(&group->storage, uint64_t, (size_t)machine->state_count);
        scratch->offered = ARENA_NEW(&group->storage, uint64_t, words);
        scratch->read_triggers =
            ARENA_NEW(&group->storage, uint64_t, ((size_t)machine->function_count + 1) * words);
    }
    return !group->storage.failed;
}

/* ---- Populations ---- */

static void population_free(population *group)
{
    finder_free(group);
    arena_free(&group->machine_data.pages);
    arena storage = group->storage; /* the population lies in it */
    arena_free(&storage);
}

static population **population_bucket(const lode_world *world, const lode_machine *machine)
{
    uint64_t hash = (uint64_t)(uintptr_t)machine * 0x9e3779b97f4a7c15U;
    return &world->populations[(hash >> 32) & (world->population_buckets - 1)];
}

static void link_population(lode_world *world, population *group)
{
    population **bucket = population_bucket(world, group->machine);
    group->next = *bucket;
    *bucket = group;
}

/* After it succeeds, the table has room for one more. */
static bool reserve_population(lode_world *world)
{
    size_t old_size = world->population_buckets;
    if (world->population_count < old_size)
        return true;
    size_t size = old_size > 0 ? 2 * old_size : 4;
    population **old_buckets = world->populations;
    population **buckets = (population **)allocate_zeroed(&world->allocator, size * sizeof(void *));
    if (!buckets)
        return false;
    world->populations = buckets;
    world->population_buckets = size;
    for (size_t i = 0; i < old_size; i++) {
        /* NOLINTNEXTLINE(*NullDereference): Without buckets their count is 0. */
        for (population *group = old_buckets[i], *next; group; group = next) {
            next = group->next;
            link_population(world, group);
        }
    }
    deallocate(&world->allocator, (void *)old_buckets, old_size * sizeof(void *));
    return true;
}

static population *population_create(lode_world *world, const lode_machine *machine,
                                     lode_status *status)
{
    arena storage = arena_make(&world->allocator);
    population *group = reserve_population(world) ? ARENA_NEW(&storage, population, 1) : NULL;
    if (!group) {
        *status = refuse_memory(world);
        return NULL;
    }
    group->storage = storage;
    group->machine = machine;
    group->states = machine->states;
    group->world = world;
    group->number = ++world->populations_made;
    study_machine(group);
    lay_out_machine_data(group);
    group->machine_data = pool_make(&world->allocator, group->machine_data_size);
    *status = (!machine->timed || need_alarms(world)) && finder_create(group) &&
                      (!group->has_timing || cycle_finder_create(group)) && rank_rules(group) &&
                      make_turn_scratch(group)
                  ? map_messages(world, group)
                  : refuse_memory(world);
    if (*status != LODE_OK) {
        population_free(group);
        return NULL;
    }
    link_population(world, group);
    world->population_count++;
    machine_retain(machine);
    if (world->keeper.retain_machine)
        world->keeper.retain_machine(world->keeper.user, machine);
    return group;
}

population *population_join(lode_world *world, const lode_machine *machine, lode_status *status)
{
    population *group = world->populations ? *population_bucket(world, machine) : NULL;
    while (group && group->machine != machine)
        group = group->next;
    *status = LODE_OK;
    if (!group)
        group = population_create(world, machine, status);
    if (group) {
        group->members++;
        finder_grow(group);
    }
    return group;
}

void population_leave(lode_world *world, population *group)
{
    ASSERT(group->members > 0);
    if (--group->members > 0)
        return;
    const lode_machine *machine = group->machine;
    population **link = population_bucket(world, machine);
    while (*link != group)
        link = &(*link)->next;
    *link = group->next;
    world->population_count--;
    population_free(group);
    if (world->keeper.release_machine)
        world->keeper.release_machine(world->keeper.user, machine);
    machine_release(machine);
}
