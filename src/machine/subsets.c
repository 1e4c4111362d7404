/* Which entry of a subset applies to a leaf. */
#include "machine.h"

bool terms_match(const lode_machine *machine, const subset_term *terms, size_t count,
                 const state *leaf)
{
    for (size_t i = 0; i < count; i++) {
        lode_id id = terms[i].id;
        if (terms[i].is_tag ? !has_tag(machine, leaf, id) : !encloses(&machine->states[id], leaf))
            return false;
    }
    return true;
}

static const subset_entry *last_matching_entry(const lode_machine *machine, const subset *within,
                                               const state *leaf)
{
    for (size_t i = within->entry_count; i-- > 0;)
        if (terms_match(machine, within->entries[i].terms, within->entries[i].term_count, leaf))
            return &within->entries[i];
    return NULL;
}

void subset_explain(const lode_machine *machine, lode_id subset_id, lode_id leaf, text *out)
{
    text_add(out, "subset %s", name_of(machine, LODE_SUBSETS, subset_id));
    for (lode_id at = subset_id; at != LODE_NONE; at = machine->subsets[at].parent) {
        const subset_entry *entry =
            last_matching_entry(machine, &machine->subsets[at], &machine->states[leaf]);
        if (!entry)
            continue;
        for (size_t i = 0; i < entry->term_count; i++) {
            const subset_term *term = &entry->terms[i];
            text_add(out, " %s %s %s", i == 0 ? "disables" : "with", term->is_tag ? "tag" : "state",
                     name_of(machine, term->is_tag ? LODE_TAGS : LODE_STATES, term->id));
        }
        if (at != subset_id)
            text_add(out, " (inherited from %s)", name_of(machine, LODE_SUBSETS, at));
        return;
    }
}
