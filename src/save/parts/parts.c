/* The list of an agent's parts, and the walks over it. */
#include "parts.h"

static const agent_part *(*const all_parts[])(void) = {
    clock_part,   state_part,  param_part,    trigger_part, subset_part, history_part,
    stay_part,    run_part,    ancestor_part, cue_part,     steady_part, answer_part,
    request_part, change_part, ending_part,   layer_part,   message_part};

enum { PART_COUNT = COUNT_OF(all_parts) };

/* ---- Room ---- */

/* The most strictly aligned parts come first, so there is no padding. */
void lay_out_extras(population *group)
{
    group->extras_size = 0;
    for (size_t alignment = 8; alignment > 0; alignment /= 2) {
        for (size_t i = 0; i < PART_COUNT; i++) {
            const part_room *room = &all_parts[i]()->room;
            if (!room->count || (room->item_size < 8 ? room->item_size : 8) != alignment)
                continue;
            ASSERT(room->item_size % alignment == 0 && (room->place || group->extras_size == 0));
            if (room->place)
                memcpy((char *)group + room->place, &group->extras_size, sizeof(size_t));
            group->extras_size += room->count(group->machine) * room->item_size;
        }
    }
}

void reset_extras(agent *a)
{
    if (!a->extras)
        return;
    memset(a->extras, 0, a->population->extras_size);
    for (size_t i = 0; i < PART_COUNT; i++)
        if (all_parts[i]()->room.reset)
            all_parts[i]()->room.reset(a);
}

static bool has_part(const agent *a, const agent_part *part)
{
    return !part->is_shared || !(a->flags & IS_LAYER);
}

/* ---- Saving ---- */

typedef struct list_sink {
    item_sink sink;
    char *items;
    size_t count, capacity, item_size;
} list_sink;

static void put_in_list(item_sink *sink, const void *item)
{
    list_sink *list = (list_sink *)sink;
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 2;
        char *items = (char *)arena_take(sink->storage, capacity, list->item_size);
        if (!items)
            return;
        if (list->count > 0)
            memcpy(items, list->items, list->count * list->item_size);
        list->items = items;
        list->capacity = capacity;
    }
    memcpy(list->items + list->count++ * list->item_size, item, list->item_size);
}

void save_parts(lode_world *world, agent *a, arena *storage, lode_save *save)
{
    for (size_t i = 0; i < PART_COUNT; i++) {
        const agent_part *part = all_parts[i]();
        if (has_part(a, part) && part->give_fields)
            part->give_fields(world, a, save);
        if (!has_part(a, part) || !part->list.give)
            continue;
        list_sink list = {{world, storage, put_in_list}, NULL, 0, 0, part->list.item_size};
        part->list.give(&list.sink, a);
        memcpy((char *)save + part->list.items, (const void *)&list.items, sizeof list.items);
        memcpy((char *)save + part->list.count, &list.count, sizeof list.count);
    }
}

/* ---- Restoring and reloading ---- */

static void take_saved_list(transfer *t, const part_list *list)
{
    if (list->format > 1 && !t->has_format_2)
        return;
    const char *items;
    size_t count;
    memcpy((void *)&items, (const char *)t->record.save + list->items, sizeof items);
    memcpy(&count, (const char *)t->record.save + list->count, sizeof count);
    for (size_t i = 0; i < count && t->status == LODE_OK; i++)
        list->take(t, items + i * list->item_size);
}

typedef struct carrying_sink {
    item_sink sink;
    transfer *t;
    const part_list *list;
} carrying_sink;

static void put_in_agent(item_sink *sink, const void *item)
{
    const carrying_sink *carrying = (const carrying_sink *)sink;
    carrying->list->take(carrying->t, item);
}

/* A part that has begun always finishes, so that it can tidy up. */
static void take_part(transfer *t, const agent_part *part)
{
    carrying_sink carrying = {{t->world, NULL, put_in_agent}, t, &part->list};
    if (part->take_fields)
        part->take_fields(t);
    if (part->list.take && t->mode == RELOAD)
        part->list.give(&carrying.sink, t->record.was);
    else if (part->list.take)
        take_saved_list(t, &part->list);
    if (part->finish)
        part->finish(t);
}

static void begin_record(transfer *t, agent *a, const lode_save *save, agent *was)
{
    transfer_record record = ZEROED;
    record.a = a;
    record.save = save;
    record.was = was;
    t->record = record;
    if (!(a->flags & IS_LAYER))
        memset(t->has_moved, 0, sizeof t->has_moved);
}

void restore_parts(transfer *t, agent *a, const lode_save *save)
{
    begin_record(t, a, save, NULL);
    for (size_t i = 0; i < PART_COUNT && t->status == LODE_OK; i++)
        if (has_part(a, all_parts[i]()))
            take_part(t, all_parts[i]());
}

void carry_as_it_is(transfer *t)
{
    (void)t;
}

void carry_parts(transfer *t, agent *a, agent *was)
{
    lode_save fields = ZEROED;
    for (size_t i = 0; i < PART_COUNT; i++) {
        const agent_part *part = all_parts[i]();
        if (has_part(a, part) && !part->carry && part->give_fields)
            part->give_fields(t->world, was, &fields);
    }
    t->has_format_2 = true;
    begin_record(t, a, &fields, was);
    for (size_t i = 0; i < PART_COUNT; i++) {
        const agent_part *part = all_parts[i]();
        if (has_part(a, part) && part->carry)
            part->carry(t);
        else if (has_part(a, part))
            take_part(t, part);
    }
    ASSERT(t->status == LODE_OK);
    t->record.save = NULL;
}
