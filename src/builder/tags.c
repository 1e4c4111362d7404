/* Tags, and the subsets that choose states by them. */
#include "assembly.h"

#include <stdlib.h>

/* ---- Tags ---- */

typedef struct own_tags {
    lode_id *ids;
    size_t count;
} own_tags;

static void note_tag_source(assembly *work, lode_place *places, const char *name, uint8_t source,
                            const lode_place *place)
{
    lode_id tag = lode_machine_find(work->machine, LODE_TAGS, name);
    if (tag == LODE_NONE)
        return;
    work->tag_sources[tag] |= source;
    if (!places[tag].file)
        places[tag] = assembly_place(work, place);
}

static void note_listed_tags(assembly *work, lode_place *places, listed_as role, uint8_t source)
{
    for (size_t i = 0; i < work->builder->listings.count; i++) {
        const listing *tags = &work->builder->listings.items[i];
        for (size_t j = 0; tags->role == role && j < tags->count; j++)
            note_tag_source(work, places, tags->names[j], source, tags->place);
    }
}

bool assemble_tag_sources(assembly *work)
{
    size_t count = (size_t)work->machine->tag_count;
    lode_place *places = ARENA_NEW(work->storage, lode_place, count);
    work->machine->tag_sources = work->tag_sources = ARENA_NEW(work->storage, uint8_t, count);
    work->machine->tag_places = places;
    if (!places || !work->tag_sources)
        return false;
    note_listed_tags(work, places, LISTED_TAG, TAG_IS_FIXED);
    for (size_t i = 0; i < work->builder->windows.count; i++) {
        const draft_window *draft = &work->builder->windows.items[i];
        note_tag_source(work, places, draft->def.tag, TAG_IS_WINDOWED, draft->place);
    }
    note_listed_tags(work, places, LISTED_KNOWN_TAG, TAG_IS_KNOWN);
    return true;
}

lode_id assembly_fixed_tag(assembly *work, site at, const char *name)
{
    lode_id tag = lode_machine_find(work->machine, LODE_TAGS, name);
    if (tag == LODE_NONE || work->tag_sources[tag] == TAG_IS_KNOWN)
        return LODE_NONE;
    if (work->tag_sources[tag] & TAG_IS_WINDOWED)
        problem_naming(work->builder, at, "the tag ", name,
                       " is in a window, and routes need tags that do not change with time");
    return tag;
}

static void place_own_tags(assembly *work, const listing *tags, own_tags *own)
{
    for (size_t i = 0; i < tags->count; i++) {
        lode_id tag = lode_machine_find(work->machine, LODE_TAGS, tags->names[i]);
        if (tag != LODE_NONE)
            own->ids[own->count++] = tag;
    }
}

static own_tags *collect_own_tags(assembly *work)
{
    size_t count = (size_t)work->machine->state_count;
    const listing *listings = work->builder->listings.items;
    own_tags *own = ARENA_NEW(&work->scratch, own_tags, count);
    if (!own)
        return NULL;
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_TAG)
            own[listings[i].owner].count += listings[i].count;
    for (size_t id = 0; id < count; id++) {
        own[id].ids = ARENA_NEW(&work->scratch, lode_id, own[id].count + 1);
        if (!own[id].ids)
            return NULL;
        own[id].ids[0] = work->hidden_tags[id];
        own[id].count = work->hidden_tags[id] != LODE_NONE;
    }
    for (size_t i = 0; i < work->builder->listings.count; i++)
        if (listings[i].role == LISTED_TAG)
            place_own_tags(work, &listings[i], &own[listings[i].owner]);
    return own;
}

static bool inherit_tags(assembly *work, state *s, own_tags own)
{
    /* A state at the top stands in for its own parent: it has no tags yet. */
    const state *parent = s->parent == LODE_NONE ? s : &work->states[s->parent];
    const lode_id *outer = parent->tags;
    size_t outer_count = parent->tag_count;
    site at = assembly_site(work, s->id, work->builder->states.items[s->id].place, "tags");
    if (!assembly_inherit(work, at, outer_count + own.count))
        return false;
    lode_id *tags = ARENA_NEW(work->storage, lode_id, outer_count + own.count);
    if (!tags)
        return false;

    qsort(own.ids, own.count, sizeof *own.ids, compare_lode_ids);
    for (size_t i = 0, j = 0; i < outer_count || j < own.count;) {
        bool from_outer = j == own.count || (i < outer_count && outer[i] < own.ids[j]);
        lode_id tag = from_outer ? outer[i++] : own.ids[j++];
        if (s->tag_count == 0 || tags[s->tag_count - 1] != tag)
            tags[s->tag_count++] = tag;
        s->tag_bits |= bit_of((size_t)tag);
    }
    s->tags = tags;
    return true;
}

static bool index_tag_leaves(assembly *work, size_t tag_count)
{
    const state *end = work->states + work->machine->state_count;
    leaf_span *spans = work->tag_leaves = ARENA_NEW(&work->scratch, leaf_span, tag_count);
    lode_id **next = ARENA_NEW(&work->scratch, lode_id *, tag_count);
    if (!spans || !next)
        return false;
    for (const state *s = work->states; s < end; s++)
        for (size_t i = 0; is_leaf(s) && i < s->tag_count; i++)
            spans[s->tags[i]].count++;
    for (size_t tag = 0; tag < tag_count; tag++) {
        spans[tag].leaves = next[tag] = ARENA_NEW(&work->scratch, lode_id, spans[tag].count);
        if (!next[tag])
            return false;
    }
    for (const state *s = work->states; s < end; s++)
        for (size_t i = 0; is_leaf(s) && i < s->tag_count; i++)
            *next[s->tags[i]]++ = s->id;
    return true;
}

bool assemble_tags(assembly *work)
{
    size_t tag_count = (size_t)work->machine->tag_count + (size_t)work->hidden_tag_count;
    work->machine->few_tags = tag_count <= 64;
    const own_tags *own = collect_own_tags(work);
    if (!own)
        return false;
    for (lode_id i = 0; i < work->machine->state_count; i++)
        if (!inherit_tags(work, &work->states[work->downwards[i]], own[work->downwards[i]]))
            return false;
    return index_tag_leaves(work, tag_count);
}

leaf_span terms_candidates(const assembly *work, const subset_term *terms, size_t count)
{
    leaf_span fewest = {NULL, 0};
    for (size_t i = 0; i < count; i++) {
        leaf_span span = (terms[i].is_tag ? work->tag_leaves : work->state_leaves)[terms[i].id];
        if (i == 0 || span.count < fewest.count)
            fewest = span;
    }
    return fewest;
}

/* ---- Which states each subset allows ---- */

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
