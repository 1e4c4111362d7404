/* Warnings about text that loads, but most likely does not do what its writer meant. */
#include "gem.h"

/* The search for late tags compares lines with states, and gives up after this many steps. */
enum { GEM_MAX_TAG_STEPS = 10000000 };

bool gem_looks_like_comment(gem_span word)
{
    return word.size >= 2 && word.bytes[0] == '/' && (word.bytes[1] == '/' || word.bytes[1] == '*');
}

void gem_warn_of_comment(gem_loader *loader, const gem_token *word)
{
    if (gem_looks_like_comment(word->span))
        gem_report(loader, GEM_WARNING, word->place, "comment", "",
                   "'%.2s' does not start a comment, so what follows it is read (use ';')",
                   word->span.bytes);
}

void gem_warn_of_comma(gem_loader *loader, const gem_node *value)
{
    if (value->keyword == GEM_BARE_VALUE && strchr(value->string, ','))
        gem_report(loader, GEM_WARNING, value->place, "comma", "",
                   "a comma does not separate values, so \"%.80s\" is read as a name (use blanks)",
                   value->string);
}

/* ---- A `fromTagged` that links a state which gets its tag in a later line ---- */

/* One tag given to one state. It is in two lists, each with the latest first. */
typedef struct gem_tagging {
    lode_id tag, state;
    size_t line_number; /* among the lines of all states, in the order of reading */
    const struct gem_tagging *earlier_of_tag, *earlier_of_state;
} gem_tagging;

typedef struct gem_tag_index {
    gem_loader *loader;
    const name_table *state_names;
    name_table tags;
    ARRAY(const gem_tagging *) of_tag;
    const gem_tagging **of_state;
    size_t steps;
} gem_tag_index;

typedef void gem_line_visitor(gem_tag_index *index, lode_id state_id, const gem_node *line,
                              size_t line_number);

static void gem_visit_lines(gem_tag_index *index, const gem_node *blocks, gem_keyword keyword,
                            gem_line_visitor *visit)
{
    size_t line_number = 0;
    for (const gem_node *block = blocks; block; block = block->next) {
        bool is_state = block->keyword == GEM_STATE && block->values;
        lode_id id = is_state ? names_find(index->state_names, block->values->string) : LODE_NONE;
        for (const gem_node *line = block->blocks; line && id != LODE_NONE; line = line->next) {
            line_number++;
            if (line->keyword == keyword && !gem_halted(index->loader))
                visit(index, id, line, line_number);
        }
    }
}

static bool gem_state_has_tag(gem_tag_index *index, lode_id state_id, lode_id tag)
{
    const gem_tagging *each = index->of_state[state_id];
    for (; each && ++index->steps < GEM_MAX_TAG_STEPS; each = each->earlier_of_state)
        if (each->tag == tag)
            return true;
    return false;
}

static void gem_index_tags(gem_tag_index *index, lode_id state_id, const gem_node *line,
                           size_t line_number)
{
    gem_loader *loader = index->loader;
    for (const gem_node *value = line->values; value; value = value->next) {
        lode_id tag = names_intern(&index->tags, &loader->storage, value->string);
        if (tag == LODE_NONE ||
            ((size_t)tag == index->of_tag.count && !GEM_PUSH(loader, index->of_tag, NULL)))
            return;
        if (gem_state_has_tag(index, state_id, tag))
            continue;
        gem_tagging *added = ARENA_NEW(&loader->storage, gem_tagging, 1);
        if (!added)
            return;
        gem_tagging made = {tag, state_id, line_number, index->of_tag.items[tag],
                            index->of_state[state_id]};
        *added = made;
        index->of_tag.items[tag] = index->of_state[state_id] = added;
    }
}

static bool gem_state_has_tags(gem_tag_index *index, lode_id state_id, const gem_node *line)
{
    for (const gem_node *value = line->values; value; value = value->next)
        if (!gem_state_has_tag(index, state_id, names_find(&index->tags, value->string)))
            return false;
    return true;
}

static void gem_find_late_tag(gem_tag_index *index, lode_id state_id, const gem_node *line,
                              size_t line_number)
{
    const char *const *names = index->state_names->names.items;
    for (const gem_node *value = line->values; value; value = value->next) {
        lode_id tag = names_find(&index->tags, value->string);
        const gem_tagging *late = tag == LODE_NONE ? NULL : index->of_tag.items[tag];
        for (; late && late->line_number > line_number && index->steps < GEM_MAX_TAG_STEPS;
             late = late->earlier_of_tag) {
            if (late->state == state_id || !gem_state_has_tags(index, late->state, line))
                continue;
            gem_report(index->loader, GEM_WARNING, line->place, "late-tag", names[state_id],
                       "'{%s' links \"%.80s\" to \"%.80s\", but the game may not, because that "
                       "state gets the tag \"%.80s\" only in a later line",
                       line->string, names[late->state], names[state_id], value->string);
            return;
        }
    }
}

void gem_warn_of_late_tags(gem_loader *loader, const gem_survey *survey, const gem_node *blocks)
{
    gem_tag_index index = ZEROED;
    index.loader = loader;
    index.state_names = &survey->state_names;
    index.of_state = ARENA_NEW(&loader->storage, const gem_tagging *, survey->states.count);
    gem_visit_lines(&index, blocks, GEM_TAG, gem_index_tags);
    gem_visit_lines(&index, blocks, GEM_FROM_TAGGED, gem_find_late_tag);
    names_free(&index.tags, &loader->allocator);
    ARRAY_FREE(&loader->allocator, index.of_tag);
}
