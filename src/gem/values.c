/* The words and strings in a block, as names and numbers. */
#include "gem.h"

static bool gem_has_placeholder(const char *string)
{
    const char *percent = strchr(string, '%');
    char next = percent ? gem_lower(percent[1]) : '\0';
    return (next >= '0' && next <= '9') || (next >= 'a' && next <= 'z');
}

/* Catches what would otherwise quietly become a name that nobody meant. */
static bool gem_check_value(gem_loader *loader, const gem_node *value)
{
    const char *string = value->string;
    if (strlen(string) > LODE_MAX_NAME) {
        gem_report(loader, GEM_LIMIT, value->place, "limit", "",
                   "\"%.40s...\" is longer than the limit of %d bytes", string, LODE_MAX_NAME);
        return false;
    }
    if (value->keyword == GEM_BARE_VALUE &&
        (string[0] == '\'' || strncmp(string, "\xE2\x80", 2) == 0)) {
        gem_report(loader, GEM_ERROR, value->place, "syntax", "",
                   "%.80s needs straight double quotes (\")", string);
        return false;
    }
    gem_warn_of_comma(loader, value);
    if (value->place.origin->caller.origin && gem_has_placeholder(string))
        gem_report(loader, GEM_WARNING, value->place, "missing-argument", string,
                   "no argument was given for the %% in \"%.80s\"", string);
    return true;
}

lode_names gem_values(gem_loader *loader, const gem_node *block, size_t fewest, size_t most,
                      const char *takes)
{
    const gem_node *value = block->values;
    bool are_valid = true;
    loader->list.count = 0;
    for (; value && loader->list.count < most; value = value->next) {
        are_valid &= gem_check_value(loader, value);
        if (!GEM_PUSH(loader, loader->list, value->string))
            return NULL;
    }
    if (value)
        gem_report(
            loader, GEM_ERROR, value->place, "syntax", "",
            "'{%s' takes %s, and \"%.80s\" is one too many%s", block->string, takes, value->string,
            gem_looks_like_comment(gem_span_of(value->string)) ? " (a comment starts with ';')"
                                                               : "");
    if (loader->list.count < fewest) {
        gem_report(loader, GEM_ERROR, block->place, "syntax", "", "'{%s' needs %s", block->string,
                   takes);
        return NULL;
    }
    return are_valid && GEM_PUSH(loader, loader->list, NULL) ? loader->list.items : NULL;
}

lode_names gem_line_values(gem_loader *loader, const gem_node *block, size_t fewest, size_t most,
                           const char *takes)
{
    for (const gem_node *inner = block->blocks; inner; inner = inner->next)
        gem_warn_of_block(loader, inner, block->keyword);
    return gem_values(loader, block, fewest, most, takes);
}

bool gem_whole_number(gem_loader *loader, const gem_node *value, const char *what, int32_t lowest,
                      int32_t highest, int32_t *number)
{
    double parsed = 0;
    if (!number_parse(value->string, strlen(value->string), &parsed) || parsed < lowest ||
        parsed > highest || parsed != (int32_t)parsed) {
        gem_report(loader, GEM_ERROR, value->place, "syntax", "",
                   "%s must be a whole number from %ld to %ld, not \"%.80s\"", what, (long)lowest,
                   (long)highest, value->string);
        return false;
    }
    *number = (int32_t)parsed;
    return true;
}
