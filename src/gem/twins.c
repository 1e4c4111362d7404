/* `switch` blocks, which pair states that differ in one body part. */
#include "gem.h"

/* What one pair counts towards the limit on expansion. */
enum { GEM_PAIR_COST = 32 };

/* ---- An index of splits, so that a line costs only as much as the pairs that it finds ---- */

/* Keys last until `scratch` is next used. No name holds a NUL, but it may hold anything else, so
 * each part is led by its size. */
static const char *gem_split_key(gem_loader *loader, int32_t index, const char *const *parts,
                                 int32_t count)
{
    text *key = &loader->scratch;
    char lead = (char)('a' + index);
    text_add_bytes(key, &lead, 1);
    for (int32_t i = 0; i < count; i++) {
        size_t size = strlen(parts[i]);
        char sizes[2] = {(char)(1 + size / 64), (char)(1 + size % 64)};
        text_add_bytes(key, sizes, sizeof sizes);
        text_add_bytes(key, parts[i], size);
    }
    const char *made = text_string(key);
    loader->expanded += key->bytes.count;
    key->bytes.count = 0;
    return made;
}

static gem_chain *gem_chain_named(gem_loader *loader, gem_survey *survey, const char *key)
{
    gem_chain empty = {LODE_NONE, LODE_NONE};
    lode_id id = names_intern(&survey->splits, &loader->storage, key);
    if ((size_t)id == survey->split_states.count)
        (void)GEM_PUSH(loader, survey->split_states, empty);
    return gem_halted(loader) ? NULL : &survey->split_states.items[id];
}

static lode_id *gem_next_alike(const gem_survey *survey, lode_id id, int32_t index)
{
    return &survey->next_alike[(size_t)id * (size_t)survey->part_count + (size_t)index];
}

/* From the last state to the first, so that each chain begins with its earliest. */
static void gem_index_splits(gem_loader *loader, gem_survey *survey, gem_place place)
{
    int32_t count = survey->part_count;
    survey->next_alike = ARENA_NEW(&loader->storage, lode_id, survey->states.count * (size_t)count);
    for (lode_id id = (lode_id)survey->states.count; id-- > 0 && gem_spend(loader, place, 0);) {
        const char *parts[GEM_MAX_PARTS];
        gem_parts_of(survey, id, parts);
        for (int32_t i = 0; i <= count; i++) {
            const char *key = i < count ? gem_split_key(loader, i, parts + i, 1)
                                        : gem_split_key(loader, i, parts, count);
            gem_chain *chain = gem_chain_named(loader, survey, key);
            if (!chain)
                return;
            if (i < count)
                *gem_next_alike(survey, id, i) = chain->first;
            chain->first = id;
        }
    }
}

static lode_id gem_first_with(const gem_survey *survey, const char *key)
{
    lode_id id = names_find(&survey->splits, key);
    return id == LODE_NONE ? LODE_NONE : survey->split_states.items[id].first;
}

/* ---- Declaring pairs ---- */

static void gem_add_pair(gem_loader *loader, gem_survey *survey, gem_chain *pairs, lode_id first,
                         lode_id second)
{
    gem_pair pair = {{first, second}, LODE_NONE};
    lode_id id = (lode_id)survey->pairs.count;
    if (second == LODE_NONE || first == second || !GEM_PUSH(loader, survey->pairs, pair))
        return;
    *(pairs->first == LODE_NONE ? &pairs->first : &survey->pairs.items[pairs->last].next) = id;
    pairs->last = id;
}

static void gem_pair_by_part(gem_loader *loader, gem_survey *survey, gem_chain *pairs,
                             const gem_node *line)
{
    lode_names values = gem_line_values(loader, line, 3, 3, "a part's number and two animations");
    int32_t count = survey->part_count;
    int32_t index = 0;
    if (!values || !gem_whole_number(loader, line->values, "a part's number", 0,
                                     (count > 0 ? count : GEM_MAX_PARTS) - 1, &index))
        return;
    if (!survey->next_alike)
        gem_index_splits(loader, survey, line->place);
    if (gem_halted(loader))
        return;
    lode_id id = gem_first_with(survey, gem_split_key(loader, index, values + 1, 1));
    for (; id != LODE_NONE && gem_spend(loader, line->place, GEM_PAIR_COST);
         id = *gem_next_alike(survey, id, index)) {
        const char *parts[GEM_MAX_PARTS];
        gem_parts_of(survey, id, parts);
        parts[index] = values[2];
        lode_id twin = gem_first_with(survey, gem_split_key(loader, count, parts, count));
        gem_add_pair(loader, survey, pairs, id, twin);
    }
}

/* Finds what a value names, or reports that nothing has that name. */
static lode_id gem_find_named(gem_loader *loader, const name_table *table, const gem_node *value,
                              gem_level level, const char *code, const char *what)
{
    lode_id id = names_find(table, value->string);
    if (id != LODE_NONE)
        return id;
    const char *nearest = gem_suggest(loader, table, value->string);
    gem_report(loader, level, value->place, code, value->string, "unknown %s \"%.80s\"%s%s%s", what,
               value->string, nearest ? " (did you mean \"" : "", nearest ? nearest : "",
               nearest ? "\"?)" : "");
    return LODE_NONE;
}

static void gem_pair_by_name(gem_loader *loader, gem_survey *survey, gem_chain *pairs,
                             const gem_node *line)
{
    if (!gem_line_values(loader, line, 2, 2, "two states"))
        return;
    const name_table *states = &survey->state_names;
    const char *code = "unknown-state";
    lode_id first = gem_find_named(loader, states, line->values, GEM_ERROR, code, "state");
    lode_id second = gem_find_named(loader, states, line->values->next, GEM_ERROR, code, "state");
    if (first != LODE_NONE)
        gem_add_pair(loader, survey, pairs, first, second);
}

void gem_read_switch(gem_loader *loader, gem_survey *survey, const gem_node *block)
{
    gem_chain empty = {LODE_NONE, LODE_NONE};
    lode_names names = gem_values(loader, block, 1, 1, "one name");
    if (!names)
        return;
    lode_id id = names_intern(&survey->switch_names, &loader->storage, names[0]);
    if ((size_t)id == survey->switches.count)
        (void)GEM_PUSH(loader, survey->switches, empty);
    for (const gem_node *line = block->blocks; line && !gem_halted(loader); line = line->next) {
        if (line->keyword == GEM_SPLIT)
            gem_pair_by_part(loader, survey, &survey->switches.items[id], line);
        else if (line->keyword == GEM_LINK)
            gem_pair_by_name(loader, survey, &survey->switches.items[id], line);
        else
            gem_warn_of_block(loader, line, GEM_SWITCH);
    }
}

/* ---- Using them ---- */

void gem_use_switch(gem_loader *loader, gem_survey *survey, const gem_node *line)
{
    int32_t forwards = 0;
    if (!gem_line_values(loader, line, 2, 2, "a switch's name and 1 or 0") ||
        !gem_whole_number(loader, line->values->next, "a switch's direction", 0, 1, &forwards))
        return;
    lode_id id = gem_find_named(loader, &survey->switch_names, line->values, GEM_WARNING,
                                "unknown-switch", "switch");
    if (id == LODE_NONE)
        return;
    const char **names = survey->state_names.names.items;
    for (lode_id at = survey->switches.items[id].first; at != LODE_NONE;
         at = survey->pairs.items[at].next) {
        lode_id from = survey->pairs.items[at].states[!forwards];
        lode_id to = survey->pairs.items[at].states[forwards];
        if (!gem_spend(loader, line->place,
                       GEM_PAIR_COST + strlen(names[from]) + strlen(names[to])))
            return;
        if (survey->states.items[from].twin_round == survey->twin_round)
            continue;
        survey->states.items[from].twin_round = survey->twin_round;
        (void)GEM_PUSH(loader, survey->twins, names[from]);
        (void)GEM_PUSH(loader, survey->twins, names[to]);
    }
}
