/* Finds items of `on` entries that can never take their message. */
#include "solver.h"

static site begin_item_finding(checker *check, lode_id owner, const on_entry *entry, size_t index)
{
    const char *name = owner == LODE_NONE ? NULL : name_of(check->machine, LODE_STATES, owner);
    site at = site_of(entry->items[index].place, "state", name, NULL);
    text *message = finding_begin(check, at);
    text_add(message, "on ");
    text_add_name(message, check->machine->messages.names.items[entry->message]);
    if (entry->item_count > 1)
        text_add(message, ", item %lu", (unsigned long)index + 1);
    text_add(message, ": ");
    return at;
}

/* A function can pass the message on, and a table with `to` does so when it cannot move. */
static bool item_takes_every_message(const on_item *item)
{
    if (!item->is_table)
        return item->to != LODE_NONE;
    return item->to == LODE_NONE && !item->test && !item->when_fn.fn && item->unless_count == 0 &&
           item->unless_dotted_count == 0;
}

static void check_on_entry(checker *check, lode_id owner, const on_entry *entry)
{
    const lode_machine *machine = check->machine;
    const char *subject = machine->messages.names.items[entry->message];
    const state *leaf =
        owner != LODE_NONE && is_leaf(&machine->states[owner]) ? &machine->states[owner] : NULL;
    for (size_t i = 0; i < entry->item_count; i++) {
        const expression *test = entry->items[i].test;
        if (i > 0 && item_takes_every_message(&entry->items[i - 1])) {
            site at = begin_item_finding(check, owner, entry, i);
            text_add(&check->message, "never gets the message, because item %lu always takes it",
                     (unsigned long)i);
            finding_end(check, at, "shadowed", subject);
            return;
        }
        if (test && is_never_true(check, test, leaf)) {
            site at = begin_item_finding(check, owner, entry, i);
            text_add_name(&check->message, test->source);
            text_add(&check->message, " is never true%s",
                     test->asks && leaf ? " in this state" : "");
            finding_end(check, at, "never-true", subject);
        }
    }
}

void check_on_items(checker *check)
{
    const lode_machine *machine = check->machine;
    for (lode_id owner = LODE_NONE; owner < machine->state_count; owner++) {
        on_table table = owner == LODE_NONE ? machine->on : machine->states[owner].on;
        for (size_t i = 0; i < table.count; i++)
            check_on_entry(check, owner, &table.entries[i]);
    }
}
