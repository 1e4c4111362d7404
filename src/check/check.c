/* Runs each check on the machine and on each of its layers. */
#include "check.h"

/* Each check may take this many steps, over all the layers together. */
enum { CHECK_STEPS = 100000000 };

static void (*const checks[])(checker *) = {
    repeat_build_findings, check_near_misses,    check_requests_served, check_subset_transits,
    check_reachability,    check_instant_cycles, check_shadowed_rules,  check_on_items,
    check_oscillation,     check_timelines,      check_early_exits,     check_final_states,
    check_lengths,         check_cut_short,      check_resumed_runs,    check_deferred_messages};

static void check_one_machine(checker *check, uint64_t *steps_taken)
{
    if (!survey_machine(check))
        return;
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        check->steps_left = CHECK_STEPS - steps_taken[i];
        checks[i](check);
        steps_taken[i] = CHECK_STEPS - check->steps_left;
    }
}

static void run_checks(checker *check)
{
    uint64_t steps_taken[COUNT_OF(checks)] = ZEROED;
    for (lode_id layer = LODE_NONE; layer < check->outer->layer_count; layer++) {
        check_select_layer(check, layer);
        if (is_first_use_of_machine(check->outer, layer))
            check_one_machine(check, steps_taken);
    }
    check_select_layer(check, LODE_NONE);
    report_open_names(check);
    if (check->incomplete)
        report_incomplete(check);
}

lode_status lode_machine_check(const lode_machine *machine, const lode_report **report)
{
    *report = NULL;
    if (!machine)
        return LODE_INVALID;
    const lode_allocator *allocator = &machine->storage.allocator;
    lode_report *made = (lode_report *)result_create(allocator, sizeof *made);
    if (!made)
        return LODE_NO_MEMORY;
    checker check = ZEROED;
    check.outer = machine;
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
