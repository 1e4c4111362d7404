/* Each state's tags with those that it inherits, and each tag's leaves. */
#include "assembly.h"

#include <stdlib.h>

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
