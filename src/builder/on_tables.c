/* The `on` entries of the machine and of each state, sorted by message. */
#include "assembly.h"

#include <stdlib.h>

typedef struct placed_on {
    lode_id owner, message;
    const draft_on *draft;
} placed_on;

static int compare_placed_ons(const void *a, const void *b)
{
    const placed_on *left = (const placed_on *)a, *right = (const placed_on *)b;
    if (left->owner != right->owner)
        return left->owner < right->owner ? -1 : 1;
    if (left->message != right->message)
        return left->message < right->message ? -1 : 1;
    return (left->draft > right->draft) - (left->draft < right->draft);
}

static bool place_on_entry(assembly *work, const draft_on *draft, placed_on *placed)
{
    const lode_on_item_def *def = &draft->def;
    site at = site_of(draft->place, NULL, NULL, "on");
    placed->draft = draft;
    placed->owner = def->state ? assembly_state(work, at, def->state) : LODE_NONE;
    if (def->state && placed->owner == LODE_NONE)
        return false;
    if (!def->message || !*def->message) {
        problem_invalid(work->builder, assembly_site(work, placed->owner, draft->place, "on"),
                        "a message needs a name");
        return false;
    }
    placed->message = names_intern(&work->machine->messages, work->storage, def->message);
    return true;
}

static void fill_on_guard(assembly *work, site at, const lode_on_item_def *def, on_item *item)
{
    if (def->handler.fn)
        problem_invalid(work->builder, at, "a table cannot have a handler");
    if (def->when && def->when_fn.fn)
        problem_invalid(work->builder, at, "give an expression or a function, not both");
    if (def->priority == LODE_DECLARED)
        problem_invalid(work->builder, at, "the priority must be above %ld", (long)LODE_DECLARED);
    if (!def->to && (def->priority != 0 || def->force))
        problem_invalid(work->builder, at, "priority and force need a state to go to");
    unless_list unless = assemble_unless(work, at, def->unless);
    item->is_table = true;
    item->force = def->force;
    item->priority = def->priority;
    item->test = def->when ? assemble_expression(work, at, def->when) : NULL;
    item->when_fn = def->when_fn;
    item->unless = unless.tags;
    item->unless_count = unless.tag_count;
    item->unless_dotted = unless.dotted;
    item->unless_dotted_count = unless.dotted_count;
}

/* `number` is its place in a list, or 0 if it stands alone. */
static on_item make_on_item(assembly *work, const placed_on *placed, size_t number)
{
    const lode_on_item_def *def = &placed->draft->def;
    text field = text_make(&work->scratch.allocator);
    text_add(&field, "on ");
    text_add_name(&field, def->message);
    text_add(&field, "%s", number > 0 ? ", item" : "");
    site at = assembly_site(work, placed->owner, placed->draft->place, text_string(&field));
    at.number = (uint32_t)number;

    on_item item = ZEROED;
    lode_place *place = ARENA_NEW(work->storage, lode_place, 1);
    if (place)
        *place = assembly_place(work, placed->draft->place);
    item.place = place;
    item.handler = def->handler;
    item.to = LODE_NONE;
    if (!def->is_table && (def->to != NULL) == (def->handler.fn != NULL))
        problem_invalid(work->builder, at, "an entry needs either a state or a handler");
    else if (def->to)
        item.to = assembly_state(work, at, def->to);
    if (def->is_table)
        fill_on_guard(work, at, def, &item);
    work->machine->has_on_handlers |= def->handler.fn || def->when_fn.fn;
    work->scratch.failed |= field.failed;
    text_free(&field);
    return item;
}

static on_entry make_on_entry(assembly *work, const placed_on *placed, size_t count)
{
    on_entry entry = ZEROED;
    entry.message = placed->message;
    entry.to = LODE_NONE;
    on_item *items = ARENA_NEW(work->storage, on_item, count);
    if (!items)
        return entry;
    for (size_t i = 0; i < count; i++)
        items[i] = make_on_item(work, &placed[i], count > 1 ? i + 1 : 0);
    entry.items = items;
    entry.item_count = (uint32_t)count;
    if (count == 1 && !items->is_table) {
        entry.to = items->to;
        entry.handler = items->handler;
    }
    return entry;
}

bool assemble_on_tables(assembly *work)
{
    size_t count = 0;
    placed_on *placed = ARENA_NEW(&work->scratch, placed_on, work->builder->ons.count);
    on_entry *next = ARENA_NEW(work->storage, on_entry, work->builder->ons.count);
    if (!placed || !next)
        return false;
    for (size_t i = 0; i < work->builder->ons.count; i++)
        count += place_on_entry(work, &work->builder->ons.items[i], &placed[count]);
    qsort(placed, count, sizeof *placed, compare_placed_ons);

    for (size_t i = 0, first = 0; i < count; i++) {
        lode_id owner = placed[i].owner;
        if (placed[i].draft->replaces)
            first = i;
        if (i + 1 < count && placed[i + 1].owner == owner &&
            placed[i + 1].message == placed[i].message)
            continue;
        on_table *table = owner == LODE_NONE ? &work->machine->on : &work->states[owner].on;
        if (table->count++ == 0)
            table->entries = next;
        *next++ = make_on_entry(work, &placed[first], i + 1 - first);
        first = i + 1;
    }
    return !work->builder->over_limit;
}
