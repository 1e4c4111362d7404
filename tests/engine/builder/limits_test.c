/* The stated limits, and running out of memory. */
#include "support.h"

static struct {
    size_t calls, failing_call, bytes, peak;
} heap;

static void *counted_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    (void)user;
    if (new_size > 0 && ++heap.calls == heap.failing_call)
        return NULL;
    heap.bytes += new_size - old_size;
    heap.peak = heap.bytes > heap.peak ? heap.bytes : heap.peak;
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

static void open_counted_builder(size_t failing_call)
{
    close_builder();
    memset(&heap, 0, sizeof heap);
    heap.failing_call = failing_call;
    open_builder_with(&(lode_allocator){counted_resize, NULL});
}

static void is_over_limit(const char *words)
{
    refusal(LODE_LIMIT);
    lode_report report = lode_builder_report(builder);
    ck_assert_uint_eq(report.count, 1);
    ck_assert_str_eq(report.items[0].place.file, "test.lua");
    ck_assert_msg(strstr(report.items[0].message, words), "%s", report.items[0].message);
}

START_TEST(a_name_has_at_most_1024_bytes)
{
    char name[LODE_MAX_NAME + 2] = {0};
    memset(name, 'n', LODE_MAX_NAME);
    START(name);
    STATE(name);
    FINDS("");
    name[LODE_MAX_NAME] = 'n';
    open_builder();
    STATE(name);
    is_over_limit("over the limit of 1024 bytes in a name");
    open_builder();
    STATE("a", .to = LIST(name, name));
    is_over_limit("over the limit of 1024 bytes in a name");
}
END_TEST

static void define_many(lode_space space, int count)
{
    open_builder();
    START("n0");
    STATE("n0");
    for (int i = space == LODE_SUBSETS; i < count; i++) {
        if (space == LODE_STATES)
            STATE(numbered("n", i));
        else if (space == LODE_TAGS)
            STATE("n0", .tags = LIST(numbered("n", i)));
        else if (space == LODE_REQUESTS)
            REQUEST(numbered("n", i));
        else if (space == LODE_PARAMS)
            NUMBER(numbered("n", i));
        else
            SUBSET(numbered("n", i), .from = i + 1 < count ? numbered("n", i + 1) : NULL);
    }
}

START_TEST(states_tags_requests_parameters_and_subsets_are_limited)
{
    static const char *const words[] = {"65000 states", "65000 tags", "65000 requests",
                                        "65000 parameters", "4096 subsets"};
    for (lode_space space = LODE_STATES; space <= LODE_SUBSETS; space++) {
        int most = space == LODE_SUBSETS ? LODE_MAX_SUBSETS : LODE_MAX_STATES;
        define_many(space, most);
        build();
        ck_assert_int_eq(lode_machine_count(machine, space), most);
        define_many(space, most + 1);
        is_over_limit(words[space]);
    }
}
END_TEST

static void define_nest(int levels)
{
    open_builder();
    START("s0");
    for (int i = 0; i < levels; i++)
        STATE(numbered("s", i), .parent = i > 0 ? numbered("s", i - 1) : NULL,
              .start = i + 1 < levels ? numbered("s", i + 1) : NULL);
}

START_TEST(states_nest_64_deep)
{
    define_nest(LODE_MAX_NESTING);
    build();
    define_nest(LODE_MAX_NESTING + 1);
    is_over_limit("state \"s64\": over the limit of 64 levels of nested states");
}
END_TEST

static void define_clique(int count)
{
    open_counted_builder(0);
    START("s0");
    for (int i = 0; i < count; i++)
        STATE(numbered("s", i), .tags = LIST("all"), .from_tagged = LIST("all"));
}

START_TEST(too_many_edges_are_refused_before_they_take_memory)
{
    define_clique(60000);
    is_over_limit("from_tagged: over the limit of 4194304 edges");
    ck_assert_uint_lt(heap.peak, 100 << 20);
    define_clique(2048);
    build();
    ck_assert_uint_eq(lode_machine_about(machine).edge_count, 2048 * 2047);
    ck_assert_uint_lt(heap.peak, 10 * 2048 * 2047);
}
END_TEST

static void define_family(int leaves)
{
    open_builder();
    START("p");
    STATE("p", .start = "s0");
    for (int i = 0; i < leaves; i++)
        STATE(numbered("s", i), .parent = "p", .tags = LIST(i % 2 ? "odd" : "even"));
}

START_TEST(inherited_tags_rules_and_matches_are_limited)
{
    for (int kind = 0; kind < 4; kind++) {
        define_family(4200);
        for (int i = 0; i < 4200; i++) {
            if (kind == 0)
                STATE("p", .tags = LIST(numbered("t", i)));
            else if (kind == 1)
                RULE(NULL, "p");
            else if (kind == 2)
                SUBSET("default", .disable = LIST("odd", "even"));
            else
                STATE("s0", .from_tagged = LIST("odd", "even"));
        }
        is_over_limit("over the limit of 16777216 tags, rules and matches");
    }
}
END_TEST

START_TEST(a_huge_machine_full_of_mistakes_gets_suggestions_for_the_first)
{
    define_many(LODE_STATES, 40000);
    for (int i = 0; i < 90; i++)
        STATE("n0", .to = LIST("N12345", "a_name_that_is_like_no_other"));
    refusal(LODE_INVALID);
    lode_report report = lode_builder_report(builder);
    ck_assert(strstr(report.items[0].message, "did you mean \"n12345\""));
    ck_assert(!strstr(report.items[98].message, "did you mean"));
}
END_TEST

static void is_checked_in_part(void)
{
    const lode_report *report;
    build();
    ck_assert_int_eq(lode_machine_check(machine, &report), LODE_OK);
    ck_assert_uint_le(report->count, 10001);
    ck_assert_str_eq(report->items[report->count - 1].code, "incomplete");
    lode_free(report);
}

START_TEST(check_says_when_a_machine_has_too_many_findings)
{
    define_many(LODE_REQUESTS, 10500);
    is_checked_in_part();
}
END_TEST

START_TEST(check_says_when_a_machine_has_too_many_pairs_to_compare)
{
    START("a");
    STATE("a");
    STATE("b");
    NUMBER("x");
    for (int i = 0; i < 4000; i++) {
        RULE("a", "b", .when = numbered("x == ", i));
        RULE("b", "a", .when = numbered("x == -1", i));
    }
    is_checked_in_part();
}
END_TEST

/* The arenas take small blocks from chunks, so the size decides which of them meets the failure. */
static void define_a_bit_of_everything(int size, bool broken)
{
    here.via = "included from main.lua:1";
    here.lenient = true;
    START("p", .name = "sample");
    STATE("p", .start = "s0", .history = true, .tags = LIST("outer"));
    for (int i = 0; i < size; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "s%d", i);
        NUMBER(numbered("x", i));
        STATE(name, .parent = "p", .tags = LIST(numbered("tag-", i), "Outer"), .to = LIST("s0"),
              .condition = LIST("r0", "none"), .split = LIST("a", "b"), .transit = "s0");
        STATE(numbered("t", i), .from_tagged = LIST("outer"), .when_fn = {do_nothing, said + i});
        REQUEST(numbered("r", i), .kind = LODE_JOB, .exit = name, .twins = LIST(name, "s0"));
        SUBSET(numbered("u", i), .from = "default", .disable = LIST(name));
        RULE(name, "p", .when = broken ? "x0 > y" : "x0 > 1 and x0 < 9 or x0 == 20");
        RULE(NULL, name, .when = "x0 < 0", .unless = LIST("outer"));
        ON(name, numbered("m", i), .to = broken ? "nowhere" : "p");
    }
}

static lode_status build_and_check(void)
{
    const lode_report *report = NULL;
    lode_status status = lode_builder_finish(builder, &machine);
    if (status == LODE_NO_MEMORY)
        ck_assert_str_eq(lode_builder_report(builder).items[0].message, "not enough memory");
    if (status == LODE_OK)
        status = lode_machine_check(machine, &report);
    lode_free(report);
    close_builder();
    return status;
}

START_TEST(every_failed_allocation_is_reported_and_leaks_nothing)
{
    for (int size = 1; size <= 40; size++) {
        bool broken = size % 8 == 4, failed = true;
        for (size_t call = 1; failed; call++) {
            open_counted_builder(call);
            define_a_bit_of_everything(size, broken);
            lode_status status = build_and_check();
            failed = heap.calls >= call;
            ck_assert_int_eq(status, failed ? LODE_NO_MEMORY : broken ? LODE_INVALID : LODE_OK);
            ck_assert_uint_eq(heap.bytes, 0);
        }
    }
}
END_TEST

static void define_a_character(int size, bool broken, const lode_machine *layer)
{
    START("s0", .name = "hero", .timing = LODE_TIMING_EXACT, .known_tags = LIST("wet"));
    for (int i = 0; i < size; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "s%d", i);
        STATE(name, .priority = 1, .final = i == 1, .tags = LIST("calm"));
        TRIGGER(numbered("t", i), 0.5);
        NUMBER(numbered("x", i));
        CUE(name, broken ? -1 : 1);
        WINDOW(name, numbered("w", i), 0, 1);
        ITEM(name, numbered("m", i), .to = "s0", .when = "t0 and has('w0')",
             .unless = LIST("wet", "parent.calm"));
        ITEM(name, numbered("m", i), .handler = HANDLER);
        RULE(name, "s0", .when = "x0 * 2 > 1 or is('s0')", .steady = 1,
             .unless = LIST(broken ? "arm0.clam" : "arm0.calm"));
        RENAMED(PARAM, numbered("old", i), broken ? "x" : "x0");
        if (layer)
            LAYER(name, layer, .name = numbered("arm", i));
    }
}

START_TEST(every_failed_allocation_is_reported_with_layers_and_timelines_too)
{
    define_a_character(2, false, NULL);
    build();
    lode_machine *layer = machine;
    machine = NULL;
    for (int size = 1; size <= 12; size++) {
        bool broken = size % 4 == 3, failed = true;
        for (size_t call = 1; failed; call++) {
            open_counted_builder(call);
            define_a_character(size, broken, layer);
            lode_status status = lode_builder_finish(builder, &machine);
            close_builder();
            failed = heap.calls >= call;
            ck_assert_int_eq(status, failed ? LODE_NO_MEMORY : broken ? LODE_INVALID : LODE_OK);
            ck_assert_uint_eq(heap.bytes, 0);
        }
    }
    lode_machine_destroy(layer);
}
END_TEST

START_TEST(every_builder_call_takes_null)
{
    open_counted_builder(0);
    ck_assert(lode_builder_allocator(builder)->resize == counted_resize);
    close_builder();
    define_a_bit_of_everything(1, false);
    define_a_character(1, false, NULL);
    LAYER(NULL, NULL);
    lode_builder_diagnose(NULL, &(lode_diagnostic){0});
    ck_assert(!lode_builder_request(NULL, "r0", &(lode_request_def){0}));
    ck_assert_ptr_null(lode_builder_allocator(NULL));
    ck_assert_int_eq(build_and_check(), LODE_NO_MEMORY);
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_name_has_at_most_1024_bytes);
    tcase_add_test(tests, states_tags_requests_parameters_and_subsets_are_limited);
    tcase_add_test(tests, states_nest_64_deep);
    tcase_add_test(tests, too_many_edges_are_refused_before_they_take_memory);
    tcase_add_test(tests, inherited_tags_rules_and_matches_are_limited);
    tcase_add_test(tests, a_huge_machine_full_of_mistakes_gets_suggestions_for_the_first);
    tcase_add_test(tests, check_says_when_a_machine_has_too_many_findings);
    tcase_add_test(tests, check_says_when_a_machine_has_too_many_pairs_to_compare);
    tcase_add_test(tests, every_failed_allocation_is_reported_and_leaks_nothing);
    tcase_add_test(tests, every_failed_allocation_is_reported_with_layers_and_timelines_too);
    tcase_add_test(tests, every_builder_call_takes_null);
    return run_case("graph_limits", tests);
}
