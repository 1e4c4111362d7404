/* The keywords of blocks, and where each belongs. */
#include "gem.h"

#define GEM_IN(keyword) (1U << (keyword))

/* In the order of gem_keyword. */
static const struct {
    const char *name;
    unsigned homes;
} gem_keywords[GEM_UNKNOWN] = {
    {"fsm", 0},
    {"extension", 0},
    {"State", GEM_IN(GEM_FSM)},
    {"Request", GEM_IN(GEM_FSM)},
    {"subset", GEM_IN(GEM_FSM)},
    {"Start", GEM_IN(GEM_FSM)},
    {"split", GEM_IN(GEM_FSM) | GEM_IN(GEM_STATE) | GEM_IN(GEM_SWITCH)},
    {"switch", GEM_IN(GEM_FSM) | GEM_IN(GEM_REQUEST)},
    {"to", GEM_IN(GEM_STATE)},
    {"from", GEM_IN(GEM_STATE)},
    {"fromTagged", GEM_IN(GEM_STATE)},
    {"transit", GEM_IN(GEM_STATE)},
    {"tag", GEM_IN(GEM_STATE)},
    {"condition", GEM_IN(GEM_STATE)},
    {"priority", GEM_IN(GEM_REQUEST)},
    {"interrupt", GEM_IN(GEM_REQUEST)},
    {"duration", GEM_IN(GEM_REQUEST)},
    {"exit", GEM_IN(GEM_REQUEST)},
    {"enable", GEM_IN(GEM_SUBSET)},
    {"disable", GEM_IN(GEM_SUBSET)},
    {"link", GEM_IN(GEM_SWITCH)},
};

gem_keyword gem_keyword_of(gem_span word)
{
    int keyword = 0;
    while (keyword < GEM_UNKNOWN && !gem_spells(word, gem_keywords[keyword].name))
        keyword++;
    return (gem_keyword)keyword;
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
