/* Turns the blocks of one machine into calls on the builder. Each line is a call of its own, so
 * that edges keep the order of their lines, and the builder's findings point at the line. */
#include "gem.h"

typedef struct gem_state {
    const gem_node *block; /* its first */
    const gem_node *split; /* its last, or NULL */
    bool tagged, has_transit;
    lode_id request_number; /* the last request that gave it a twin */
} gem_state;

typedef struct gem_pair {
    lode_id states[2];
    lode_id next; /* in its switch */
} gem_pair;

/* The ends of a linked list of states or of pairs. */
typedef struct gem_id_list {
    lode_id first, last;
} gem_id_list;

/* What has to be known of the whole machine before twins and requests can be defined. */
typedef struct gem_outline {
    name_table state_names, request_names, subset_names, switch_names;
    ARRAY(gem_state) states;
    ARRAY(const gem_node *) requests; /* the last block of each */
    const gem_node *start;
    int32_t part_count;

    name_table splits; /* of all the parts together; and of one index and part */
    ARRAY(gem_id_list) split_states;
    lode_id *next_with_part; /* for each state and part, the next state that has that part there */
    ARRAY(gem_id_list) switches;
    ARRAY(gem_pair) pairs;
    ARRAY(const char *) twins;
    lode_id request_number; /* counts the `Request` blocks that have been read */
} gem_outline;

/* Fills in `part_count` animations. */
static void gem_parts_of(const gem_outline *outline, lode_id id, const char **parts)
{
    const gem_node *split = outline->states.items[id].split;
    const gem_node *value = split ? split->values : NULL;
    for (int32_t i = 0; i < outline->part_count; i++) {
        parts[i] = value ? value->string : "linked";
        value = value ? value->next : NULL;
    }
}

/* What one pair counts towards the limit on expansion. */
enum { GEM_PAIR_COST = 32 };

/* ---- Twins. An index of splits makes a line cost only as much as the pairs that it finds. ---- */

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

static gem_id_list *gem_states_with_key(gem_loader *loader, gem_outline *outline, const char *key)
{
    gem_id_list empty = {LODE_NONE, LODE_NONE};
    lode_id id = names_intern(&outline->splits, &loader->storage, key);
    if ((size_t)id == outline->split_states.count)
        (void)GEM_PUSH(loader, outline->split_states, empty);
    return gem_halted(loader) ? NULL : &outline->split_states.items[id];
}

static lode_id *gem_next_with_part(const gem_outline *outline, lode_id id, int32_t index)
{
    return &outline->next_with_part[(size_t)id * (size_t)outline->part_count + (size_t)index];
}

/* From the last state to the first, so that each chain begins with its earliest. */
static void gem_index_splits(gem_loader *loader, gem_outline *outline, gem_place place)
{
    int32_t count = outline->part_count;
    outline->next_with_part =
        ARENA_NEW(&loader->storage, lode_id, outline->states.count * (size_t)count);
    for (lode_id id = (lode_id)outline->states.count;
         id-- > 0 && gem_count_expansion(loader, place, 0);) {
        const char *parts[GEM_MAX_PARTS];
        gem_parts_of(outline, id, parts);
        for (int32_t i = 0; i <= count; i++) {
            const char *key = i < count ? gem_split_key(loader, i, parts + i, 1)
                                        : gem_split_key(loader, i, parts, count);
            gem_id_list *chain = gem_states_with_key(loader, outline, key);
            if (!chain)
                return;
            if (i < count)
                *gem_next_with_part(outline, id, i) = chain->first;
            chain->first = id;
        }
    }
}

static lode_id gem_first_with(const gem_outline *outline, const char *key)
{
    lode_id id = names_find(&outline->splits, key);
    return id == LODE_NONE ? LODE_NONE : outline->split_states.items[id].first;
}

/* ---- `switch` blocks, which pair states that differ in one body part ---- */

static void gem_add_pair(gem_loader *loader, gem_outline *outline, gem_id_list *pairs,
                         lode_id first, lode_id second)
{
    gem_pair pair = {{first, second}, LODE_NONE};
    lode_id id = (lode_id)outline->pairs.count;
    if (second == LODE_NONE || first == second || !GEM_PUSH(loader, outline->pairs, pair))
        return;
    *(pairs->first == LODE_NONE ? &pairs->first : &outline->pairs.items[pairs->last].next) = id;
    pairs->last = id;
}

static void gem_pair_by_part(gem_loader *loader, gem_outline *outline, gem_id_list *pairs,
                             const gem_node *line)
{
    lode_names values = gem_line_values(loader, line, 3, 3, "a part's number and two animations");
    int32_t count = outline->part_count;
    int32_t index = 0;
    if (!values || !gem_whole_number(loader, line->values, "a part's number", 0,
                                     (count > 0 ? count : GEM_MAX_PARTS) - 1, &index))
        return;
    if (!outline->next_with_part)
        gem_index_splits(loader, outline, line->place);
    if (gem_halted(loader))
        return;
    lode_id id = gem_first_with(outline, gem_split_key(loader, index, values + 1, 1));
    for (; id != LODE_NONE && gem_count_expansion(loader, line->place, GEM_PAIR_COST);
         id = *gem_next_with_part(outline, id, index)) {
        const char *parts[GEM_MAX_PARTS];
        gem_parts_of(outline, id, parts);
        parts[index] = values[2];
        lode_id twin = gem_first_with(outline, gem_split_key(loader, count, parts, count));
        gem_add_pair(loader, outline, pairs, id, twin);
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

static void gem_pair_by_name(gem_loader *loader, gem_outline *outline, gem_id_list *pairs,
                             const gem_node *line)
{
    if (!gem_line_values(loader, line, 2, 2, "two states"))
        return;
    const name_table *states = &outline->state_names;
    const char *code = "unknown-state";
    lode_id first = gem_find_named(loader, states, line->values, GEM_ERROR, code, "state");
    lode_id second = gem_find_named(loader, states, line->values->next, GEM_ERROR, code, "state");
    if (first != LODE_NONE)
        gem_add_pair(loader, outline, pairs, first, second);
}

static void gem_read_switch(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    gem_id_list empty = {LODE_NONE, LODE_NONE};
    lode_names names = gem_values(loader, block, 1, 1, "one name");
    if (!names)
        return;
    lode_id id = names_intern(&outline->switch_names, &loader->storage, names[0]);
    if ((size_t)id == outline->switches.count)
        (void)GEM_PUSH(loader, outline->switches, empty);
    for (const gem_node *line = block->blocks; line && !gem_halted(loader); line = line->next) {
        if (line->keyword == GEM_SPLIT)
            gem_pair_by_part(loader, outline, &outline->switches.items[id], line);
        else if (line->keyword == GEM_LINK)
            gem_pair_by_name(loader, outline, &outline->switches.items[id], line);
        else
            gem_warn_of_block(loader, line, GEM_SWITCH);
    }
}

/* Adds the pairs that a request's `switch` line names to `twins`. */
static void gem_use_switch(gem_loader *loader, gem_outline *outline, const gem_node *line)
{
    int32_t forwards = 0;
    if (!gem_line_values(loader, line, 2, 2, "a switch's name and 1 or 0") ||
        !gem_whole_number(loader, line->values->next, "a switch's direction", 0, 1, &forwards))
        return;
    lode_id id = gem_find_named(loader, &outline->switch_names, line->values, GEM_WARNING,
                                "unknown-switch", "switch");
    if (id == LODE_NONE)
        return;
    const char **names = outline->state_names.names.items;
    for (lode_id at = outline->switches.items[id].first; at != LODE_NONE;
         at = outline->pairs.items[at].next) {
        lode_id from = outline->pairs.items[at].states[!forwards];
        lode_id to = outline->pairs.items[at].states[forwards];
        if (!gem_count_expansion(loader, line->place,
                                 GEM_PAIR_COST + strlen(names[from]) + strlen(names[to])))
            return;
        if (outline->states.items[from].request_number == outline->request_number)
            continue;
        outline->states.items[from].request_number = outline->request_number;
        (void)GEM_PUSH(loader, outline->twins, names[from]);
        (void)GEM_PUSH(loader, outline->twins, names[to]);
    }
}

static void gem_warn_of_repeat(gem_loader *loader, const gem_node *block, const char *name,
                               const char *effect)
{
    gem_report(loader, GEM_WARNING, block->place, "duplicate", name,
               "a second '{%s' for \"%.80s\" %s the first", block->string, name, effect);
}

/* Whether the line means something in its block. If not, it warns. */
static bool gem_accepts(gem_loader *loader, gem_keyword outer, const gem_node *line)
{
    bool belongs = gem_belongs_in(line->keyword, outer);
    if (!belongs)
        gem_warn_of_block(loader, line, outer);
    return belongs && !gem_halted(loader);
}

/* ---- States ---- */

static void gem_define_state_line(gem_loader *loader, gem_state *known, const char *name,
                                  const gem_node *line)
{
    lode_state_def def = ZEROED;
    def.name = name;
    if (line->keyword == GEM_SPLIT) {
        if (gem_line_values(loader, line, 1, GEM_MAX_PARTS, "1 to 16 animations"))
            known->split = line;
        return;
    }
    bool is_transit = line->keyword == GEM_TRANSIT;
    lode_names names = is_transit ? gem_line_values(loader, line, 1, 1, "one state")
                                  : gem_line_values(loader, line, 1, SIZE_MAX, "a name");
    known->tagged |= line->keyword == GEM_TAG;
    if (!names)
        return;
    if (is_transit && known->has_transit)
        gem_warn_of_repeat(loader, line, name, "replaces");
    known->has_transit |= is_transit;
    def.transit = is_transit ? names[0] : NULL;
    def.to = line->keyword == GEM_TO ? names : NULL;
    def.from = line->keyword == GEM_FROM ? names : NULL;
    def.from_tagged = line->keyword == GEM_FROM_TAGGED ? names : NULL;
    def.tags = line->keyword == GEM_TAG ? names : NULL;
    def.condition = line->keyword == GEM_CONDITION ? names : NULL;
    if (gem_define_at(loader, line->place))
        lode_define_state(loader->builder, &def);
}

static void gem_define_state(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    lode_names names = gem_values(loader, block, 1, 1, "one name");
    if (!names || !gem_define_at(loader, block->place))
        return;
    lode_state_def def = ZEROED;
    def.name = names[0];
    lode_define_state(loader->builder, &def);

    lode_id id = names_intern(&outline->state_names, &loader->storage, def.name);
    gem_state first = {block, NULL, false, false, 0};
    if ((size_t)id < outline->states.count)
        gem_warn_of_repeat(loader, block, def.name, "adds to");
    else if (id == LODE_NONE || !GEM_PUSH(loader, outline->states, first))
        return;
    for (const gem_node *line = block->blocks; line; line = line->next)
        if (gem_accepts(loader, GEM_STATE, line))
            gem_define_state_line(loader, &outline->states.items[id], def.name, line);
}

static int32_t gem_count_values(const gem_node *block)
{
    int32_t count = 0;
    for (const gem_node *value = block->values; value && count < GEM_MAX_PARTS; value = value->next)
        count++;
    return count;
}

/* Without a `Split` block, the longest `split` line tells how many parts there are. */
static void gem_infer_part_count(gem_outline *outline)
{
    if (outline->part_count > 0)
        return;
    for (size_t id = 0; id < outline->states.count; id++) {
        const gem_node *split = outline->states.items[id].split;
        if (split && gem_count_values(split) > outline->part_count)
            outline->part_count = gem_count_values(split);
    }
}

static void gem_complete_state(gem_loader *loader, const gem_outline *outline, lode_id id)
{
    const gem_state *known = &outline->states.items[id];
    const char *parts[GEM_MAX_PARTS + 1] = ZEROED;
    lode_state_def def = ZEROED;
    def.name = outline->state_names.names.items[id];
    def.split = parts;
    if (!known->tagged)
        gem_report(loader, GEM_WARNING, known->block->place, "untagged", def.name,
                   "state \"%.80s\" has no tag", def.name);
    if (known->split && gem_count_values(known->split) != outline->part_count)
        gem_report(loader, GEM_WARNING, known->split->place, "split", def.name,
                   "state \"%.80s\" names %d body parts, but the machine has %d", def.name,
                   (int)gem_count_values(known->split), (int)outline->part_count);
    gem_parts_of(outline, id, parts);
    if (outline->part_count > 0 &&
        gem_define_at(loader, (known->split ? known->split : known->block)->place))
        lode_define_state(loader->builder, &def);
}

/* ---- Subsets ---- */

static void gem_define_subset(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    const char *takes = "a name, or a name, from and its parent";
    const gem_node *second = block->values ? block->values->next : NULL;
    size_t count = second && gem_equals_any_case(gem_span_of(second->string), "from") ? 3 : 1;
    lode_names names = gem_values(loader, block, count, count, takes);
    if (!names)
        return;
    lode_subset_def def = ZEROED;
    def.name = names[0];
    def.from = count == 3 ? names[2] : NULL;
    if (names_find(&outline->subset_names, def.name) != LODE_NONE)
        gem_warn_of_repeat(loader, block, def.name, "adds to");
    names_intern(&outline->subset_names, &loader->storage, def.name);
    if (gem_define_at(loader, block->place))
        lode_define_subset(loader->builder, &def);

    def.from = NULL;
    for (const gem_node *line = block->blocks; line; line = line->next) {
        if (!gem_accepts(loader, GEM_SUBSET, line))
            continue;
        names = gem_line_values(loader, line, 1, SIZE_MAX, "a tag or a state");
        def.enable = line->keyword == GEM_ENABLE ? names : NULL;
        def.disable = line->keyword == GEM_DISABLE ? names : NULL;
        if (names && gem_define_at(loader, line->place))
            lode_define_subset(loader->builder, &def);
    }
}

/* ---- Requests ---- */

static void gem_note_request(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    lode_names names = gem_values(loader, block, 1, 1, "one name");
    lode_id id =
        names ? names_intern(&outline->request_names, &loader->storage, names[0]) : LODE_NONE;
    if ((size_t)id < outline->requests.count) {
        gem_warn_of_repeat(loader, block, names[0], "replaces");
        outline->requests.items[id] = block;
    } else if (id != LODE_NONE) {
        (void)GEM_PUSH(loader, outline->requests, block);
    }
}

static int32_t gem_line_number(gem_loader *loader, const gem_node *line, int32_t lowest,
                               int32_t highest)
{
    int32_t number = 0;
    if (gem_line_values(loader, line, 1, 1, "one number"))
        gem_whole_number(loader, line->values, line->string, lowest, highest, &number);
    return number;
}

static void gem_read_request_line(gem_loader *loader, gem_outline *outline, const gem_node *line,
                                  lode_request_def *def)
{
    if (line->keyword == GEM_PRIORITY) {
        def->priority = gem_line_number(loader, line, -INT32_MAX, INT32_MAX);
    } else if (line->keyword == GEM_INTERRUPT) {
        def->interrupt = line->values ? gem_line_number(loader, line, 0, 1) != 0
                                      : gem_line_values(loader, line, 0, 0, "nothing") != NULL;
    } else if (line->keyword == GEM_DURATION) {
        def->kind = LODE_JOB;
        def->duration = (uint32_t)gem_line_number(loader, line, 0, INT32_MAX);
    } else if (line->keyword == GEM_EXIT) {
        /* The builder keeps the exit of any kind, since the host may still make this a job. */
        if (!gem_line_values(loader, line, 1, 1, "one name"))
            return;
        if (def->exit && def->name)
            gem_warn_of_repeat(loader, line, def->name, "replaces");
        def->exit = line->values->string;
    } else {
        gem_use_switch(loader, outline, line);
    }
}

/* A block that a later one replaces is still read, for its mistakes. */
static void gem_define_request(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    lode_request_def def = ZEROED;
    def.name = block->values ? block->values->string : NULL;
    outline->twins.count = 0;
    outline->request_number++;
    for (const gem_node *line = block->blocks; line; line = line->next)
        if (gem_accepts(loader, GEM_REQUEST, line))
            gem_read_request_line(loader, outline, line, &def);

    lode_id id = names_find(&outline->request_names, def.name);
    if (id == LODE_NONE || outline->requests.items[id] != block)
        return;
    if (outline->twins.count > 0 && GEM_PUSH(loader, outline->twins, NULL))
        def.twins = outline->twins.items;
    if (gem_define_at(loader, block->place))
        lode_define_request(loader->builder, &def);
}

/* ---- The machine ---- */

static void gem_define_start(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    lode_names names = gem_line_values(loader, block, 1, 1, "one state");
    if (!names)
        return;
    if (outline->start)
        gem_warn_of_repeat(loader, block, names[0], "replaces");
    outline->start = block;
    lode_machine_def def = ZEROED;
    def.start = names[0];
    if (gem_define_at(loader, block->place))
        lode_define_machine(loader->builder, &def);
}

static void gem_outline_block(gem_loader *loader, gem_outline *outline, const gem_node *block)
{
    if (block->keyword == GEM_STATE)
        gem_define_state(loader, outline, block);
    else if (block->keyword == GEM_SUBSET)
        gem_define_subset(loader, outline, block);
    else if (block->keyword == GEM_REQUEST)
        gem_note_request(loader, outline, block);
    else if (block->keyword == GEM_START)
        gem_define_start(loader, outline, block);
    else if (block->keyword == GEM_SPLIT)
        outline->part_count = gem_line_number(loader, block, 1, GEM_MAX_PARTS);
}

static void gem_free_outline(gem_outline *outline, const lode_allocator *allocator)
{
    names_free(&outline->state_names, allocator);
    names_free(&outline->request_names, allocator);
    names_free(&outline->subset_names, allocator);
    names_free(&outline->switch_names, allocator);
    names_free(&outline->splits, allocator);
    ARRAY_FREE(allocator, outline->states);
    ARRAY_FREE(allocator, outline->requests);
    ARRAY_FREE(allocator, outline->split_states);
    ARRAY_FREE(allocator, outline->switches);
    ARRAY_FREE(allocator, outline->pairs);
    ARRAY_FREE(allocator, outline->twins);
}

/* Switches need every state, and requests need every switch. */
void gem_define_blocks(gem_loader *loader, const gem_node *blocks)
{
    gem_outline outline = ZEROED;
    for (const gem_node *block = blocks; block; block = block->next) {
        if (gem_accepts(loader, GEM_FSM, block))
            gem_outline_block(loader, &outline, block);
        if (outline.states.count > LODE_MAX_STATES)
            gem_report(loader, GEM_LIMIT, block->place, "limit", "",
                       "more than the limit of %d states", LODE_MAX_STATES);
    }
    gem_infer_part_count(&outline);
    for (size_t id = 0; id < outline.states.count; id++)
        gem_complete_state(loader, &outline, (lode_id)id);
    for (const gem_node *block = blocks; block && !gem_halted(loader); block = block->next)
        if (block->keyword == GEM_SWITCH)
            gem_read_switch(loader, &outline, block);
    for (const gem_node *block = blocks; block && !gem_halted(loader); block = block->next)
        if (block->keyword == GEM_REQUEST)
            gem_define_request(loader, &outline, block);
    gem_warn_of_late_tags(loader, &outline.state_names, blocks);
    gem_free_outline(&outline, &loader->allocator);
}
