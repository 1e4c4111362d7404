/* Errors and warnings, the chain of includes and macros behind a place, and the limit on
 * expansion. */
#include "gem.h"

/* Names compared for suggestions in one load, which would otherwise take quadratic time. */
enum { GEM_MAX_COMPARED = 100000 };

static void gem_describe_chain(gem_loader *loader, const gem_origin *origin)
{
    text *via = &loader->via;
    loader->via_origin = origin;
    via->bytes.count = 0;
    for (; origin->caller.origin; origin = origin->caller.origin) {
        gem_place caller = origin->caller;
        if (via->bytes.count > 0)
            text_add_bytes(via, "\n", 1);
        if (origin->macro)
            text_add(via, "in macro \"%.80s\", called from ", origin->macro);
        else
            text_add(via, "included from ");
        text_add(via, "%s:%lu:%lu", caller.origin->file->name, (unsigned long)caller.line,
                 (unsigned long)caller.column);
    }
}

/* It lasts until the next call. */
static lode_place gem_public_place(gem_loader *loader, gem_place place)
{
    lode_place made = ZEROED;
    if (place.origin != loader->via_origin)
        gem_describe_chain(loader, place.origin);
    made.file = place.origin->file->name;
    made.line = place.line;
    made.column = place.column;
    made.via = loader->via.bytes.count > 0 ? text_string(&loader->via) : NULL;
    made.lenient = true;
    return made;
}

static void gem_diagnose(gem_loader *loader, gem_level level, gem_place place, const char *code,
                         const char *subject)
{
    lode_diagnostic finding = ZEROED;
    finding.is_error = level >= GEM_ERROR;
    finding.code = code;
    finding.subject = subject;
    finding.message = text_string(&loader->message);
    finding.place = gem_public_place(loader, place);
    if (!gem_halted(loader))
        lode_builder_diagnose(loader->builder, &finding);
    loader->expanded += loader->via.bytes.count;
    loader->message.bytes.count = 0;
    loader->stopped = level == GEM_LIMIT;
    if (finding.is_error)
        loader->status = loader->stopped ? LODE_LIMIT : LODE_INVALID;
}

/* Counts an error or a warning. The first one past the limit is reported as that. */
static bool gem_has_room_for(gem_loader *loader, gem_level level, gem_place place)
{
    size_t *count = level == GEM_WARNING ? &loader->warning_count : &loader->error_count;
    size_t most = level == GEM_WARNING ? GEM_MAX_WARNINGS : GEM_MAX_ERRORS;
    if (*count > most)
        return false;
    if (++*count <= most)
        return true;
    text_add(&loader->message, "too many %s: the rest are left out",
             level == GEM_WARNING ? "warnings" : "errors");
    gem_diagnose(loader, level == GEM_WARNING ? GEM_WARNING : GEM_LIMIT, place, "limit", "");
    return false;
}

void gem_report(gem_loader *loader, gem_level level, gem_place place, const char *code,
                const char *subject, const char *format, ...)
{
    if (gem_halted(loader) || !gem_has_room_for(loader, level, place))
        return;
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&loader->message, format, arguments);
    va_end(arguments);
    gem_diagnose(loader, level, place, code, subject);
}

const char *gem_suggest(gem_loader *loader, const name_table *known, const char *name)
{
    if (known->names.count > GEM_MAX_COMPARED - loader->compared)
        return NULL;
    loader->compared += known->names.count;
    return names_nearest(known, known->names.count, name);
}

bool gem_count_expansion(gem_loader *loader, gem_place place, size_t size)
{
    loader->expanded += size;
    if (loader->expanded > GEM_MAX_EXPANDED)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "the text expands to more than the limit of %d MiB", GEM_MAX_EXPANDED >> 20);
    return !gem_halted(loader);
}

bool gem_define_at(gem_loader *loader, gem_place place)
{
    bool is_new = place.origin != loader->via_origin;
    lode_place shown = gem_public_place(loader, place);
    /* The builder keeps each new chain and compares each old one, and a small file can make a
     * great many long ones. */
    size_t size = loader->via.bytes.count + strlen(shown.file);
    if (!gem_count_expansion(loader, place, is_new ? size : size / 16))
        return false;
    lode_builder_at(loader->builder, &shown);
    return true;
}

/* ---- Text that loads, but most likely does not do what its writer meant ---- */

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

void gem_warn_of_late_tags(gem_loader *loader, const name_table *state_names,
                           const gem_node *blocks)
{
    gem_tag_index index = ZEROED;
    index.loader = loader;
    index.state_names = state_names;
    index.of_state = ARENA_NEW(&loader->storage, const gem_tagging *, state_names->names.count);
    gem_visit_lines(&index, blocks, GEM_TAG, gem_index_tags);
    gem_visit_lines(&index, blocks, GEM_FROM_TAGGED, gem_find_late_tag);
    names_free(&index.tags, &loader->allocator);
    ARRAY_FREE(&loader->allocator, index.of_tag);
}
