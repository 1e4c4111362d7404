/* Runs the checks, and gathers their findings with the warnings from building. */
#include "check.h"

enum { MOST_FINDINGS = 10000, MOST_LISTED_NAMES = 3, CHECK_STEPS = 100000000 };

text *finding_begin(checker *check, site at)
{
    text_add_site(&check->message, at);
    return &check->message;
}

static void record_finding(checker *check, const lode_place *place, const char *code,
                           const char *subject)
{
    lode_diagnostic found = ZEROED;
    found.code = arena_string(check->storage, code);
    found.subject = arena_string(check->storage, subject);
    found.message = text_keep(&check->message, check->storage);
    found.place = place_keep(place, &check->place_strings, check->storage);
    if (!ARRAY_PUSH(&check->scratch.allocator, check->findings, found))
        check->scratch.failed = true;
}

void finding_end(checker *check, site at, const char *code, const char *subject)
{
    ASSERT(is_warning_code(code));
    if (check->findings.count < MOST_FINDINGS) {
        record_finding(check, at.place, code, subject);
    } else {
        check->message.bytes.count = 0;
        check->incomplete = true;
    }
}

site finding_at_state(const checker *check, lode_id id, const char *field)
{
    return site_of(&check->machine->states[id].place, "state",
                   name_of(check->machine, LODE_STATES, id), field);
}

void finding_list(checker *check, const char *name, size_t index, size_t count)
{
    if (index < MOST_LISTED_NAMES) {
        text_add(&check->message, "%s", index == 0 ? "" : index + 1 == count ? " and " : ", ");
        text_add_name(&check->message, name);
    } else if (index == MOST_LISTED_NAMES) {
        text_add(&check->message, " and %lu more", (unsigned long)(count - index));
    }
}

bool check_affords(checker *check, uint64_t steps)
{
    bool affords = steps <= check->steps_left;
    check->steps_left = affords ? check->steps_left - steps : 0;
    check->incomplete |= !affords;
    return affords;
}

static bool warnings_agree(const lode_diagnostic *a, const lode_diagnostic *b)
{
    return *a->subject && strcmp(a->subject, b->subject) == 0 && strcmp(a->code, b->code) == 0;
}

/* One misspelt name is one finding, however often it is used. The builder keeps few warnings. */
static void repeat_build_warnings(checker *check)
{
    lode_report warnings = check->machine->warnings;
    bool *told = ARENA_NEW(&check->scratch, bool, warnings.count);
    for (size_t i = 0; told && i < warnings.count; i++) {
        const lode_diagnostic *first = &warnings.items[i];
        unsigned long repeats = 0;
        if (told[i])
            continue;
        for (size_t later = i + 1; later < warnings.count; later++) {
            bool is_repeat = warnings_agree(first, &warnings.items[later]);
            told[later] |= is_repeat;
            repeats += is_repeat;
        }
        text_add(&check->message, "%s", first->message);
        if (repeats > 0)
            text_add(&check->message, ", and in %lu more place%s", repeats, repeats > 1 ? "s" : "");
        record_finding(check, &first->place, first->code, first->subject);
    }
}

static void run_checks(checker *check)
{
    static void (*const checks[])(checker *) = {
        repeat_build_warnings, check_near_misses,    check_requests_served, check_subset_transits,
        check_reachability,    check_instant_cycles, check_shadowed_rules,  check_oscillation};
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        check->steps_left = CHECK_STEPS;
        checks[i](check);
    }
    if (!check->incomplete)
        return;
    text_add(&check->message, "the machine is too large to check in full: findings may be missing");
    record_finding(check, &check->machine->place, "incomplete", "");
}

static lode_status make_check_report(const lode_machine *machine, bool wants_advice,
                                     const lode_report **report)
{
    const lode_allocator *allocator = &machine->storage.allocator;
    lode_report *made = (lode_report *)result_create(allocator, sizeof *made);
    *report = NULL;
    if (!made)
        return LODE_NO_MEMORY;
    checker check = ZEROED;
    check.machine = machine;
    check.wants_advice = wants_advice;
    check.storage = result_arena(made);
    check.scratch = arena_make(allocator);
    check.message = text_make(allocator);
    run_checks(&check);

    lode_diagnostic *items = ARENA_NEW(check.storage, lode_diagnostic, check.findings.count);
    for (size_t i = 0; items && i < check.findings.count; i++)
        items[made->count++] = check.findings.items[i];
    made->items = items;
    bool failed = check.storage->failed || check.scratch.failed;
    ARRAY_FREE(allocator, check.findings);
    names_free(&check.place_strings, allocator);
    text_free(&check.message);
    arena_free(&check.scratch);
    if (failed) {
        lode_free(made);
        return LODE_NO_MEMORY;
    }
    *report = made;
    return LODE_OK;
}

lode_status lode_machine_check(const lode_machine *machine, const lode_report **report)
{
    return make_check_report(machine, false, report);
}

lode_status lode_machine_advise(const lode_machine *machine, const lode_report **report)
{
    return make_check_report(machine, true, report);
}
