/* The keywords of blocks, and where each belongs. */
#include "gem.h"

#define GEM_WORD_OF(literal) literal, sizeof(literal) - 1
#define GEM_IN(keyword) (1U << (keyword))

/* In the order of gem_keyword. */
static const struct {
    const char *name;
    size_t size;
    unsigned homes;
} gem_keywords[GEM_UNKNOWN] = {
    {GEM_WORD_OF("fsm"), 0},
    {GEM_WORD_OF("extension"), 0},
    {GEM_WORD_OF("State"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("Request"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("subset"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("Start"), GEM_IN(GEM_FSM)},
    {GEM_WORD_OF("split"), GEM_IN(GEM_FSM) | GEM_IN(GEM_STATE) | GEM_IN(GEM_SWITCH)},
    {GEM_WORD_OF("switch"), GEM_IN(GEM_FSM) | GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("to"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("from"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("fromTagged"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("transit"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("tag"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("condition"), GEM_IN(GEM_STATE)},
    {GEM_WORD_OF("priority"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("interrupt"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("duration"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("exit"), GEM_IN(GEM_REQUEST)},
    {GEM_WORD_OF("enable"), GEM_IN(GEM_SUBSET)},
    {GEM_WORD_OF("disable"), GEM_IN(GEM_SUBSET)},
    {GEM_WORD_OF("link"), GEM_IN(GEM_SWITCH)},
};

gem_keyword gem_keyword_of(gem_span word)
{
    for (int keyword = 0; keyword < GEM_UNKNOWN; keyword++)
        if (word.size == gem_keywords[keyword].size && gem_spells(word, gem_keywords[keyword].name))
            return (gem_keyword)keyword;
    return GEM_UNKNOWN;
}

bool gem_belongs_in(gem_keyword inner, gem_keyword outer)
{
    return inner < GEM_UNKNOWN && (gem_keywords[inner].homes & GEM_IN(outer)) != 0;
}

static const char *gem_nearest_keyword(const char *word, gem_keyword outer)
{
    const char *names[GEM_UNKNOWN];
    name_table table = ZEROED;
    table.names.items = names;
    for (int keyword = 0; keyword < GEM_UNKNOWN; keyword++)
        if (gem_belongs_in((gem_keyword)keyword, outer))
            names[table.names.count++] = gem_keywords[keyword].name;
    return names_nearest(&table, table.names.count, word);
}

void gem_warn_of_block(gem_loader *loader, const gem_node *block, gem_keyword outer)
{
    const char *word = block->string;
    if (!*word || loader->warning_count > GEM_MAX_WARNINGS)
        return;
    const char *nearest = gem_nearest_keyword(word, outer);
    gem_report(loader, GEM_WARNING, block->place, "unknown-keyword", word,
               "'{%.80s' means nothing in '{%s', and is skipped%s%s%s", word,
               gem_keywords[outer].name, nearest ? " (did you mean '{" : "", nearest ? nearest : "",
               nearest ? "'?)" : "");
}
