/* Which states each subset allows. */
#include "assembly.h"

static site subset_site(const assembly *work, lode_id id, const lode_place *place,
                        const char *field)
{
    return site_of(place, "subset", name_of(work->machine, LODE_SUBSETS, id), field);
}

static bool lists_subset_entry(const listing *names)
{
    return names->role == LISTED_DISABLE || names->role == LISTED_ENABLE;
}

/* False if the entry is to be left out. */
static bool resolve_subset_entry(assembly *work, const listing *names, subset_entry *entry)
{
    subset_term *terms = ARENA_NEW(work->storage, subset_term, names->count);
    bool known = terms != NULL;
    entry->enables = names->role == LISTED_ENABLE;
    entry->terms = terms;
    entry->term_count = (uint32_t)names->count;
    entry->place = assembly_place(work, names->place);
    site at = subset_site(work, names->owner, names->place, entry->enables ? "enable" : "disable");
    for (size_t i = 0; terms && i < names->count; i++) {
        terms[i].id = assembly_fixed_tag(work, at, names->names[i]);
        terms[i].is_tag = terms[i].id != LODE_NONE;
        if (!terms[i].is_tag)
            terms[i].id = lode_machine_find(work->machine, LODE_STATES, names->names[i]);
        if (terms[i].id != LODE_NONE)
            continue;
        known = false;
        /* A tag that is only in `known_tags` matches no state, and is no mistake. */
        if (lode_machine_find(work->machine, LODE_TAGS, names->names[i]) == LODE_NONE)
            problem_unknown(work->builder, at, entry->enables ? WANTED_ENTRY : WANTED_DISABLED,
                            names->names[i]);
    }
    return known;
}

static bool resolve_subset_entries(assembly *work, subset *subsets)
{
    size_t count = (size_t)work->machine->subset_count;
    const listing *listings = work->builder->listings.items;
    size_t *sizes = ARENA_NEW(&work->scratch, size_t, count);
    subset_entry **entries = ARENA_NEW(&work->scratch, subset_entry *, count);
    if (!sizes || !entries)
        return false;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (lists_subset_entry(&listings[i]))
            sizes[listings[i].owner]++;
    for (size_t id = 0; id < count; id++) {
        subsets[id].entries = entries[id] = ARENA_NEW(work->storage, subset_entry, sizes[id]);
        if (!entries[id])
            return false;
    }
    for (size_t i = 0; i < work->builder->listings.count; i++) {
        if (!lists_subset_entry(&listings[i]))
            continue;
        uint32_t *filled = &subsets[listings[i].owner].entry_count;
        *filled += resolve_subset_entry(work, &listings[i], &entries[listings[i].owner][*filled]);
    }
    return true;
}

/* The subsets that have no parent yet are roots, so the walk up always ends. */
static void resolve_subset_parent(assembly *work, subset *subsets, lode_id id)
{
    const written *from = &work->builder->subsets.items[id].from;
    if (!from->name)
        return;
    site at = subset_site(work, id, from->place, "from");
    lode_id parent = lode_machine_find(work->machine, LODE_SUBSETS, from->name);
    lode_id above = parent;
    while (above != LODE_NONE && above != id)
        above = subsets[above].parent;
    if (parent == LODE_NONE)
        problem_unknown(work->builder, at, WANTED_SUBSET, from->name);
    else if (above == id)
        problem_invalid(work->builder, at, "a subset cannot start from itself");
    else
        subsets[id].parent = parent;
}

static bool apply_subset_entry(assembly *work, lode_id id, const subset_entry *entry,
                               uint64_t *allowed)
{
    leaf_span span = terms_candidates(work, entry->terms, entry->term_count);
    site at = subset_site(work, id, &entry->place, NULL);
    if (!assembly_inherit(work, at, (uint64_t)span.count * entry->term_count))
        return false;
    for (size_t i = 0; i < span.count; i++) {
        const state *leaf = &work->states[span.leaves[i]];
        if (!terms_match(work->machine, entry->terms, entry->term_count, leaf))
            continue;
        if (entry->enables)
            bits_add(allowed, (size_t)leaf->id);
        else
            bits_remove(allowed, (size_t)leaf->id);
        /* The ancestors are forbidden too; allow_parents puts back those that have another leaf. */
        for (size_t level = 0; level < leaf->depth; level++)
            bits_remove(allowed, (size_t)leaf->path[level]);
    }
    return true;
}

static void allow_parents(const assembly *work, uint64_t *allowed)
{
    for (lode_id i = work->machine->state_count; i-- > 0;) {
        lode_id id = work->downwards[i];
        if (work->states[id].parent == LODE_NONE)
            return;
        if (bits_has(allowed, (size_t)id))
            bits_add(allowed, (size_t)work->states[id].parent);
    }
}

/* The subset that it starts from must have been worked out already. */
static bool work_out_subset(assembly *work, subset *subsets, lode_id id)
{
    subset *made = &subsets[id];
    size_t count = (size_t)work->machine->state_count;
    uint64_t *allowed = ARENA_NEW(work->storage, uint64_t, bits_words(count));
    if (!allowed)
        return false;
    if (made->parent != LODE_NONE) {
        memcpy(allowed, subsets[made->parent].allowed, bits_words(count) * sizeof *allowed);
    } else {
        memset(allowed, 0xff, count / 64 * sizeof *allowed);
        if (count % 64 != 0)
            allowed[count / 64] = bit_of(count) - 1;
    }
    for (size_t i = 0; i < made->entry_count; i++)
        if (!apply_subset_entry(work, id, &made->entries[i], allowed))
            return false;
    if (made->entry_count > 0)
        allow_parents(work, allowed);
    made->allowed = allowed;
    return true;
}

static bool mark_open_leaves(assembly *work)
{
    const lode_machine *machine = work->machine;
    size_t words = bits_words((size_t)machine->state_count);
    uint64_t *forbidden = ARENA_NEW(&work->scratch, uint64_t, words);
    if (!forbidden)
        return false;
    for (lode_id id = 0; id < machine->subset_count; id++)
        for (size_t word = 0; word < words; word++)
            forbidden[word] |= ~machine->subsets[id].allowed[word];
    for (state *s = work->states; s < work->states + machine->state_count; s++)
        s->is_open = is_leaf(s) && !s->gated && !(s->path_has & PATH_HAS_PRIORITY) &&
                     !bits_has(forbidden, (size_t)s->id);
    return true;
}

bool assemble_subsets(assembly *work)
{
    lode_id count = work->machine->subset_count;
    subset *subsets = ARENA_NEW(work->storage, subset, (size_t)count);
    lode_id *chain = ARENA_NEW(&work->scratch, lode_id, (size_t)count);
    if (!subsets || !chain || !resolve_subset_entries(work, subsets))
        return false;
    work->machine->subsets = subsets;
    for (lode_id id = 0; id < count; id++) {
        subsets[id].parent = LODE_NONE;
        subsets[id].place = assembly_place(work, work->builder->subsets.items[id].place);
    }
    for (lode_id id = 0; id < count; id++)
        resolve_subset_parent(work, subsets, id);
    for (lode_id id = 0; id < count; id++) {
        size_t length = 0;
        for (lode_id at = id; at != LODE_NONE && !subsets[at].allowed; at = subsets[at].parent)
            chain[length++] = at;
        while (length > 0)
            if (!work_out_subset(work, subsets, chain[--length]))
                return false;
    }
    return mark_open_leaves(work);
}
