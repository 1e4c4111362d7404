/* Finds requests that no state serves, and what subsets cut off. */
#include "check.h"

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
