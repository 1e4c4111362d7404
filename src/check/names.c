/* Finds names that are misspelt, and requests and transits that nothing serves. */
#include "check.h"

/* ---- One name, spelt in two ways ---- */

/* Short words one letter apart, such as "hit" and "sit", are usually two words. */
enum { SHORTEST_SLIP = 3, SHORTEST_REPLACEMENT = 5 };

static void report_near_miss(checker *check, site at, const char *other_noun, const char *other)
{
    text *message = finding_begin(check, at);
    text_add(message, "nearly the same as %s ", other_noun);
    text_add_name(message, other);
    finding_end(check, at, "near-miss", at.name);
}

static bool is_name_separator(char byte)
{
    return byte == '-' || byte == '_' || byte == ' ';
}

/* Names by their spelling without letter case or the choice of separator. */
typedef struct spellings {
    name_table plain;
    site *first; /* for each plain spelling, the first name that had it */
} spellings;

/* Returns whether the name is another spelling of an earlier one. */
static bool add_spelling(checker *check, spellings *seen, site at)
{
    char plain[LODE_MAX_NAME + 1];
    size_t size = 0;
    for (const char *byte = at.name; *byte; byte++) {
        plain[size] = (char)(*byte >= 'A' && *byte <= 'Z' ? *byte - 'A' + 'a' : *byte);
        if (is_name_separator(*byte))
            plain[size] = '_';
        size++;
    }
    plain[size] = '\0';
    lode_id id = names_intern(&seen->plain, &check->scratch, plain);
    if (id == LODE_NONE)
        return false;
    if (!seen->first[id].name)
        seen->first[id] = at;
    if (strcmp(seen->first[id].name, at.name) == 0)
        return false;
    report_near_miss(check, at, seen->first[id].noun, seen->first[id].name);
    return true;
}

static spellings spellings_make(checker *check, size_t most)
{
    spellings made = ZEROED;
    made.first = ARENA_NEW(&check->scratch, site, most);
    return made;
}

static void check_state_spellings(checker *check)
{
    spellings seen = spellings_make(check, (size_t)check->machine->state_count);
    for (lode_id id = 0; seen.first && id < check->machine->state_count; id++)
        add_spelling(check, &seen, finding_at_state(check, id, NULL));
    names_free(&seen.plain, &check->scratch.allocator);
}

/* A digit, or a letter that is a word by itself, tells "phase_1" from "phase_2" on purpose. */
static bool numbers_a_name(const char *name, size_t at)
{
    bool stands_alone = (at == 0 || is_name_separator(name[at - 1])) &&
                        (!name[at + 1] || is_name_separator(name[at + 1]));
    return stands_alone || (name[at] >= '0' && name[at] <= '9');
}

/* One letter added, dropped or replaced, or two swapped. The names differ. */
static bool is_one_slip(const char *a, const char *b, bool may_replace)
{
    size_t at = 0;
    while (a[at] == b[at])
        at++;
    if ((a[at] && numbers_a_name(a, at)) || (b[at] && numbers_a_name(b, at)))
        return false;
    a += at;
    b += at;
    if ((*a && strcmp(a + 1, b) == 0) || (*b && strcmp(a, b + 1) == 0))
        return true;
    if (!*a || !*b)
        return false;
    return (may_replace && strcmp(a + 1, b + 1) == 0) ||
           (a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0);
}

/* For each tag, how many states are given it, not counting those that inherit it.
 * One in `known_tags` counts as shared. A request's tag gets 0, since the request stands for it. */
static const uint32_t *count_tag_uses(checker *check)
{
    const lode_machine *machine = check->machine;
    uint32_t *uses = ARENA_NEW(&check->scratch, uint32_t, (size_t)machine->tag_count);
    for (const state *s = machine->states; uses && s < machine->states + machine->state_count; s++)
        for (size_t i = 0; i < s->tag_count && s->tags[i] < machine->tag_count; i++)
            uses[s->tags[i]] += s->parent == LODE_NONE ||
                                !has_tag(machine, &machine->states[s->parent], s->tags[i]);
    for (const state *s = machine->states; uses && s < machine->states + machine->state_count; s++)
        for (size_t i = 0; i < s->window_count; i++)
            uses[s->windows[i].tag]++;
    for (lode_id tag = 0; uses && tag < machine->tag_count; tag++)
        uses[tag] += machine->tag_sources[tag] & TAG_IS_KNOWN ? 2 : 0;
    for (lode_id id = 0; uses && id < machine->request_count; id++)
        if (machine->requests[id].tag != LODE_NONE)
            uses[machine->requests[id].tag] = 0;
    return uses;
}

static site finding_at_tag(const lode_machine *machine, lode_id tag)
{
    return site_of(&machine->tag_places[tag], "tag", name_of(machine, LODE_TAGS, tag), NULL);
}

static void find_slip(checker *check, site lone, const site *trusted, size_t count)
{
    size_t size = strlen(lone.name);
    if (size < SHORTEST_SLIP || !check_affords(check, (uint64_t)count * (1 + size / 16)))
        return;
    for (size_t i = 0; i < count; i++) {
        if (is_one_slip(lone.name, trusted[i].name, size >= SHORTEST_REPLACEMENT)) {
            report_near_miss(check, lone, trusted[i].noun, trusted[i].name);
            return;
        }
    }
}

/* Requests and tags that several states have are trusted, so the blame falls on the lone tag. */
static void check_tag_spellings(checker *check)
{
    const lode_machine *machine = check->machine;
    size_t most = (size_t)machine->request_count + (size_t)machine->tag_count, count = 0;
    spellings seen = spellings_make(check, most);
    site *trusted = ARENA_NEW(&check->scratch, site, most);
    const uint32_t *uses = count_tag_uses(check);
    if (!seen.first || !trusted || !uses)
        return;
    for (lode_id id = 0; id < machine->request_count; id++)
        trusted[count++] = site_of(&machine->requests[id].place, "request",
                                   name_of(machine, LODE_REQUESTS, id), NULL);
    for (lode_id tag = 0; tag < machine->tag_count; tag++)
        if (uses[tag] > 1)
            trusted[count++] = finding_at_tag(machine, tag);
    for (size_t i = 0; i < count; i++)
        add_spelling(check, &seen, trusted[i]);
    for (lode_id tag = 0; tag < machine->tag_count; tag++) {
        site at = finding_at_tag(machine, tag);
        if (uses[tag] == 1 && !add_spelling(check, &seen, at))
            find_slip(check, at, trusted, count);
    }
    names_free(&seen.plain, &check->scratch.allocator);
}

typedef struct message_use {
    site first;
    lode_id layer; /* of the first */
    uint32_t count;
} message_use;

static void count_message_uses(const checker *check, message_use *uses, on_table table,
                               const lode_place *place)
{
    for (size_t i = 0; i < table.count; i++) {
        const char *name = check->machine->messages.names.items[table.entries[i].message];
        lode_id id = names_find(&check->outer->messages, name);
        ASSERT(id != LODE_NONE);
        if (uses[id].count++ > 0)
            continue;
        uses[id].first = site_of(place, "message", name, NULL);
        uses[id].layer = check->layer;
    }
}

static void count_messages_of_all_layers(checker *check, message_use *uses)
{
    for (lode_id layer = LODE_NONE; layer < check->outer->layer_count; layer++) {
        if (!is_first_use_of_machine(check->outer, layer))
            continue;
        check_select_layer(check, layer);
        const lode_machine *machine = check->machine;
        count_message_uses(check, uses, machine->on, &machine->place);
        for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
            count_message_uses(check, uses, s->on, &s->place);
    }
}

/* As with tags, a message that several states take is trusted. Every layer is offered every
 * message, so the messages of all the layers are compared together. */
static void check_message_spellings(checker *check)
{
    size_t most = check->outer->messages.names.count, count = 0;
    spellings seen = spellings_make(check, most);
    site *trusted = ARENA_NEW(&check->scratch, site, most);
    message_use *uses = ARENA_NEW(&check->scratch, message_use, most);
    if (!seen.first || !trusted || !uses)
        return;
    count_messages_of_all_layers(check, uses);
    for (const message_use *use = uses; use < uses + most; use++) {
        check_select_layer(check, use->count > 1 ? use->layer : LODE_NONE);
        if (use->count > 1 && !add_spelling(check, &seen, use->first))
            trusted[count++] = use->first;
    }
    for (const message_use *use = uses; use < uses + most; use++) {
        check_select_layer(check, use->count == 1 ? use->layer : LODE_NONE);
        if (use->count == 1 && !add_spelling(check, &seen, use->first))
            find_slip(check, use->first, trusted, count);
    }
    check_select_layer(check, LODE_NONE);
    names_free(&seen.plain, &check->scratch.allocator);
}

void check_near_misses(checker *check)
{
    check_state_spellings(check);
    if (check->layer == LODE_NONE)
        check_message_spellings(check);
    check_tag_spellings(check);
}

/* ---- Requests that no state serves, and what subsets cut off ---- */

/* A request that only opens a `condition` needs no state of its own. Nor does one that
 * `known_tags` lists, which is there for the sake of a shared handler. */
static void check_request_has_state(checker *check, lode_id id)
{
    const lode_machine *machine = check->machine;
    const request *each = &machine->requests[id];
    if (each->tag != LODE_NONE || each->is_condition)
        return;
    site at = site_of(&each->place, "request", name_of(machine, LODE_REQUESTS, id), NULL);
    lode_id tag = lode_machine_find(machine, LODE_TAGS, at.name);
    if (tag != LODE_NONE && (machine->tag_sources[tag] & TAG_IS_KNOWN))
        return;
    text *message = finding_begin(check, at);
    text_add(message, "no state has its tag");
    if (lode_machine_find(machine, LODE_STATES, at.name) != LODE_NONE)
        text_add(message, " (a state's name is not a tag)");
    else if (check_affords(check, (uint64_t)machine->tag_count * 4 * strlen(at.name)))
        text_add_suggestion(message, lode_machine_suggest(machine, LODE_TAGS, at.name));
    finding_end(check, at, "unserved", at.name);
}

/* Marks each tag of a leaf that the subset allows with the subset's id + 1. */
static bool mark_served_tags(checker *check, lode_id subset_id, lode_id *marks)
{
    const lode_machine *machine = check->machine;
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        if (!check_affords(check, 1U + s->tag_count))
            return false;
        if (!is_leaf(s) || !bits_has(machine->subsets[subset_id].allowed, (size_t)s->id))
            continue;
        for (size_t i = 0; i < s->tag_count && s->tags[i] < machine->tag_count; i++)
            marks[s->tags[i]] = subset_id + 1;
    }
    return true;
}

static site finding_at_subset(const lode_machine *machine, lode_id id)
{
    return site_of(&machine->subsets[id].place, "subset", name_of(machine, LODE_SUBSETS, id), NULL);
}

static void check_subset_serves(checker *check, lode_id subset_id, const lode_id *marks,
                                lode_id *unserved)
{
    const lode_machine *machine = check->machine;
    size_t count = 0;
    for (lode_id id = 0; id < machine->request_count; id++) {
        lode_id tag = machine->requests[id].tag;
        if (tag != LODE_NONE && marks[tag] != subset_id + 1)
            unserved[count++] = id;
    }
    if (count == 0)
        return;
    site at = finding_at_subset(machine, subset_id);
    text_add(finding_begin(check, at), "no state serves request%s ", count > 1 ? "s" : "");
    for (size_t i = 0; i < count; i++)
        finding_list(check, name_of(machine, LODE_REQUESTS, unserved[i]), i, count);
    finding_end(check, at, "unserved-in-subset", at.name);
}

void check_requests_served(checker *check)
{
    const lode_machine *machine = check->machine;
    lode_id *marks = ARENA_NEW(&check->scratch, lode_id, (size_t)machine->tag_count);
    lode_id *unserved = ARENA_NEW(&check->scratch, lode_id, (size_t)machine->request_count);
    if (!marks || !unserved)
        return;
    for (lode_id id = 0; id < machine->request_count; id++)
        check_request_has_state(check, id);
    for (lode_id id = 0; id < machine->subset_count; id++)
        if (check_affords(check, (uint64_t)machine->request_count) &&
            mark_served_tags(check, id, marks))
            check_subset_serves(check, id, marks, unserved);
}

static bool transit_leaves_subset(const lode_machine *machine, const state *s, lode_id subset_id)
{
    const uint64_t *allowed = machine->subsets[subset_id].allowed;
    lode_id leaf = certain_leaf(machine, s->transit);
    return bits_has(allowed, (size_t)s->id) &&
           !bits_has(allowed, (size_t)(leaf == LODE_NONE ? s->transit : leaf));
}

static void check_transit_allowed(checker *check, const state *s, lode_id *forbidding)
{
    const lode_machine *machine = check->machine;
    size_t count = 0;
    for (lode_id id = 0; id < machine->subset_count; id++)
        if (transit_leaves_subset(machine, s, id))
            forbidding[count++] = id;
    if (count == 0)
        return;
    site at = finding_at_state(check, s->id, "transit");
    text *message = finding_begin(check, at);
    text_add_name(message, name_of(machine, LODE_STATES, s->transit));
    text_add(message, " is forbidden in subset%s ", count > 1 ? "s" : "");
    for (size_t i = 0; i < count; i++)
        finding_list(check, name_of(machine, LODE_SUBSETS, forbidding[i]), i, count);
    finding_end(check, at, "forbidden-transit", at.name);
}

void check_subset_transits(checker *check)
{
    const lode_machine *machine = check->machine;
    lode_id *forbidding = ARENA_NEW(&check->scratch, lode_id, (size_t)machine->subset_count);
    for (lode_id id = 0; forbidding && id < machine->state_count; id++)
        if (machine->states[id].transit != LODE_NONE &&
            check_affords(check, (uint64_t)machine->subset_count))
            check_transit_allowed(check, &machine->states[id], forbidding);
}
