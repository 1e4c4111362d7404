/* The `on` entries of the machine and of each state, sorted by message. */
#include "builder.h"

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
    const lode_on_def *def = &draft->def;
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

static on_entry make_on_entry(assembly *work, const placed_on *placed)
{
    const lode_on_def *def = &placed->draft->def;
    on_entry entry = {placed->message, lode_machine_find(work->machine, LODE_STATES, def->to),
                      def->handler};
    bool has_one_answer = (def->to != NULL) != (def->handler.fn != NULL);
    if (has_one_answer && (!def->to || entry.to != LODE_NONE))
        return entry;

    text field = text_make(&work->scratch.allocator);
    text_add(&field, "on ");
    text_add_name(&field, def->message);
    site at = assembly_site(work, placed->owner, placed->draft->place, text_string(&field));
    if (has_one_answer)
        problem_unknown(work->builder, at, WANTED_STATE, def->to);
    else
        problem_invalid(work->builder, at, "an entry needs either a state or a handler");
    work->scratch.failed |= field.failed;
    text_free(&field);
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

    for (size_t i = 0; i < count; i++) {
        lode_id owner = placed[i].owner;
        bool is_replaced = i + 1 < count && placed[i + 1].owner == owner &&
                           placed[i + 1].message == placed[i].message;
        if (is_replaced)
            continue;
        on_table *table = owner == LODE_NONE ? &work->machine->on : &work->states[owner].on;
        if (table->count++ == 0)
            table->entries = next;
        *next++ = make_on_entry(work, &placed[i]);
    }
    return true;
}
