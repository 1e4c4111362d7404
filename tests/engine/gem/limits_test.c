/* The loader's limits: what is just inside loads, and what is past is refused in bounded memory. */
#include "support.h"

static words file;

static void repeat(const char *format, int count)
{
    for (int i = 0; i < count; i++)
        say(&file, format, i, i + 1);
}

static void pad_to(size_t size)
{
    while (file.size < size)
        say(&file, "%*s", (int)(size - file.size < 8000 ? size - file.size : 8000), "");
}

static void begin(const char *start)
{
    say(emptied(&file), "%s", start);
}

static void assert_refused(const char *found, const char *why)
{
    SAYS(found, "m.ext:");
    SAYS(found, why);
    ck_assert(!machine && finish_status == LODE_LIMIT);
    ck_assert_msg(heap.peak < 500000000, "it took %u MB", (unsigned)(heap.peak / 1000000));
}

/* Macro 0 is `body`, and each further one calls the one before twice. */
static void begin_doubling(const char *body, int times)
{
    say(emptied(&file), "(define `0` %s)\n", body);
    for (int i = 0; i < times; i++)
        say(&file, "(define `%d` (`%d`) (`%d`))\n", i + 1, i, i);
}

START_TEST(a_file_has_at_most_16_mib)
{
    begin(FSM(""));
    pad_to(16 << 20);
    CLEAN(LOAD(file.bytes));
    say(&file, " ");
    assert_refused(LOAD(file.bytes), "`m.ext` is larger than the limit of 16 MiB");
    options = (lode_gem_def){.text = file.bytes, .text_size = file.size};
    assert_refused(load_path("m.ext"), "`m.ext` is larger than the limit of 16 MiB");
}
END_TEST

START_TEST(blocks_nest_64_deep)
{
    begin(FSM(""));
    repeat("{x", 64);
    repeat("}", 64);
    CLEAN(LOAD(file.bytes));
    repeat("{x", 65);
    assert_refused(LOAD(file.bytes), "blocks nest deeper than the limit of 64");
}
END_TEST

START_TEST(includes_macros_and_mods_nest_64_deep)
{
    begin(FSM("") "(define `64`)");
    repeat("(define `%d` (`%d`))", 64);
    say(&file, "(`1`)");
    CLEAN(LOAD(file.bytes));
    say(&file, "(`0`)");
    assert_refused(LOAD(file.bytes), "nest deeper than the limit of 64");
    begin("");
    repeat("(mod not `x` ", 65);
    repeat(")", 65);
    assert_refused(LOAD(file.bytes), "nest deeper than the limit of 64");
}
END_TEST

START_TEST(a_macro_that_calls_itself_is_refused)
{
    assert_refused(LOAD("(define `a` (`b`) (`b`)) (define `b` (`a`)) (`a`)"),
                   "macro `a` calls itself");
    ck_assert_int_eq(status, LODE_LIMIT);
}
END_TEST

START_TEST(a_macro_that_doubles_forty_times_is_refused)
{
    begin_doubling("", 40);
    say(&file, "(`40`)");
    assert_refused(LOAD(file.bytes),
                   "more than the limit of 1048576 includes, macro calls and mods");
}
END_TEST

START_TEST(an_argument_that_doubles_is_refused)
{
    assert_refused(LOAD("(define `m` (`m` args %0%0%0%0%0%0%0%0%0%0%0%0%0%0%0%0%0)) (`m` args x)"),
                   "the text expands to more than the limit of 32 MiB");
}
END_TEST

START_TEST(a_file_counts_each_time_that_it_is_included)
{
    begin("");
    say(&file, ";");
    pad_to(2 << 20);
    assert_refused(LOAD_FILES("m.ext", "(define `m` (include `b`) (`m`)) (`m`)", "b", file.bytes),
                   "expands");
}
END_TEST

START_TEST(the_files_together_have_32_mib)
{
    begin("");
    pad_to(13 << 20);
    const char *big = file.bytes;
    assert_refused(LOAD_FILES("m.ext", "(include `a/x`) (include `b/x`) (include `c/x`)", "a", big,
                              "b", big, "c", big),
                   "the files together are larger");
}
END_TEST

START_TEST(a_machine_has_two_million_blocks_and_values)
{
    begin_doubling("{tag a b c d e f g h i j k l m n o}", 18);
    say(&file, FSM("{State b (`18`)}"));
    assert_refused(LOAD(file.bytes), "more than the limit of 2097152 blocks and values");
}
END_TEST

START_TEST(long_chains_behind_many_lines_count_as_expansion)
{
    begin_doubling("{tag t}", 16);
    for (int i = 16; i < 60; i++)
        say(&file, "(define `%d` (`%d`))\n", i + 1, i);
    say(&file, FSM("{State b (`60`)}"));
    assert_refused(LOAD(file.bytes), "32 MiB");
}
END_TEST

START_TEST(twins_count_as_expansion)
{
    begin("{fsm m {Start s0}");
    repeat("{State s%d {tag t} {split x y}}", 2000);
    say(&file, "{State z {tag t} {split z y}} {switch s");
    size_t states = file.size;
    repeat("{split 0 x z}", 2000);
    say(&file, "}}");
    assert_refused(LOAD(file.bytes), "32 MiB");
    file.size = states;
    say(&file, "{split 0 x z}}");
    repeat("{Request r%d {switch s 0}}", 2000);
    say(&file, "}");
    assert_refused(LOAD(file.bytes), "32 MiB");
}
END_TEST

START_TEST(a_machine_has_65000_states)
{
    begin("{fsm m {Start s0}");
    repeat("{State s%d {tag t}}", 65000);
    say(&file, "}");
    CLEAN(LOAD(file.bytes));
    say(&file, "{fsm m {State more {tag t}}}");
    assert_refused(LOAD(file.bytes), "limit of 65000 states");
}
END_TEST

START_TEST(sixty_thousand_states_that_all_say_from_tagged_are_refused)
{
    begin("{fsm m {Start s0}");
    repeat("{State s%d {tag t} {fromTagged t}}", 60000);
    say(&file, "}");
    assert_refused(LOAD(file.bytes), "edges");
}
END_TEST

START_TEST(there_are_65000_macros)
{
    begin(FSM(""));
    repeat("(define `m%d`)", 65000);
    CLEAN(LOAD(file.bytes));
    say(&file, "(`x`) (`y`) (define `more`)");
    assert_refused(LOAD(file.bytes), "more than the limit of 65000 macros");
}
END_TEST

START_TEST(a_call_has_64_arguments)
{
    begin("(define `m` {State b%63 {tag t}}) {fsm m {Start b63} (`m` args");
    repeat(" %d", 64);
    say(&file, ")}");
    CLEAN(LOAD(file.bytes));
    file.size -= 2;
    say(&file, " more)}");
    assert_refused(LOAD(file.bytes), "more than the limit of 64 arguments");
}
END_TEST

START_TEST(a_state_has_16_parts)
{
    CLEAN(LOAD(FSM("{State b {tag t} {split a b c d e f g h i j k l m n o p}}")));
    SAYS(LOAD(FSM("{State b {tag t} {split a b c d e f g h i j k l m n o p q}}")),
         "`q` is one too many");
}
END_TEST

START_TEST(a_name_has_1024_bytes_and_a_path_4000)
{
    say(emptied(&file), FSM("{State %01024d {tag t}}"), 0);
    CLEAN(LOAD(file.bytes));
    say(emptied(&file), FSM("{State %01025d {tag t}}"), 0);
    assert_refused(LOAD(file.bytes), "is longer than the limit of 1024 bytes");
    say(emptied(&file), FSM("(include `%04001d`)"), 0);
    assert_refused(LOAD(file.bytes), "a path is longer than the limit of 4000 bytes");
}
END_TEST

START_TEST(ten_thousand_paths_are_looked_up)
{
    begin(FSM(""));
    repeat("{extension `%d`}", 9998);
    SAYS(LOAD(file.bytes), "too many warnings");
    ck_assert_ptr_nonnull(machine);
    say(&file, "{extension `more`}");
    assert_refused(LOAD(file.bytes), "more than the limit of 10000 paths");
}
END_TEST

START_TEST(the_loader_stops_after_100_errors_but_not_after_1000_warnings)
{
    begin("{fsm m {Start a}");
    repeat("{zzz}", 2000);
    say(&file, "{State a {tag t}}}");
    SAYS(LOAD(file.bytes), "too many warnings");
    EQUAL(all_of(LODE_STATES), "a");
    repeat("}", 101);
    assert_refused(LOAD(file.bytes), "too many errors");
}
END_TEST

START_TEST(memory_grows_no_faster_than_the_file)
{
    size_t peaks[2];
    for (int i = 0; i < 2; i++) {
        begin("{fsm m {Start s0} {switch s {split 0 x y}} {Request t {switch s 1}}");
        for (int n = 0; n < (i ? 16000 : 1000); n++)
            say(&file, "{State s%d {tag t} {from s%d} {split %c %d}}", n, n / 2, "xy"[n % 2],
                n / 2);
        say(&file, "}");
        CLEAN(LOAD(file.bytes));
        peaks[i] = heap.peak;
    }
    ck_assert(peaks[1] < 17 * peaks[0]);
}
END_TEST

START_TEST(a_message_shows_only_the_start_of_a_long_word)
{
    static const char *const forms[] = {"{%0500d", "(%0500d", "`%0500d", "(include `../%0500d`)",
                                        "(define `m`) (`m` %0500d)"};
    for (size_t i = 0; i < 5; i++) {
        say(emptied(&file), forms[i], 0);
        SAYS(LOAD(file.bytes), "0000000000");
        ck_assert(findings.size < 250);
    }
}
END_TEST

/* An arena asks for memory only now and then. Padding moves those moments through the load. */
START_TEST(memory_may_run_out_at_any_point)
{
    for (int padding = 0; padding < 160; padding++) {
        begin("");
        repeat("(define `%d`)", padding);
        repeat("(`0`)", padding * 7 % 160);
        say(&file, "%s",
            FSM("(include `SUB/B` args `b`) {switch s {split 0 x linked}} {subset s {enable t}}"
                "{Request t {switch s 1}} (mod not `x` {Request u})"));
        CLEAN(LOAD_FROM("d", "d/m", file.bytes, "d/sub/b", "{State %0 {tag t} {split x}}"));
    }
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("limits");
    tcase_add_test(tests, a_file_has_at_most_16_mib);
    tcase_add_test(tests, blocks_nest_64_deep);
    tcase_add_test(tests, includes_macros_and_mods_nest_64_deep);
    tcase_add_test(tests, a_macro_that_calls_itself_is_refused);
    tcase_add_test(tests, a_macro_that_doubles_forty_times_is_refused);
    tcase_add_test(tests, an_argument_that_doubles_is_refused);
    tcase_add_test(tests, a_file_counts_each_time_that_it_is_included);
    tcase_add_test(tests, the_files_together_have_32_mib);
    tcase_add_test(tests, a_machine_has_two_million_blocks_and_values);
    tcase_add_test(tests, long_chains_behind_many_lines_count_as_expansion);
    tcase_add_test(tests, twins_count_as_expansion);
    tcase_add_test(tests, a_machine_has_65000_states);
    tcase_add_test(tests, sixty_thousand_states_that_all_say_from_tagged_are_refused);
    tcase_add_test(tests, there_are_65000_macros);
    tcase_add_test(tests, a_call_has_64_arguments);
    tcase_add_test(tests, a_state_has_16_parts);
    tcase_add_test(tests, a_name_has_1024_bytes_and_a_path_4000);
    tcase_add_test(tests, ten_thousand_paths_are_looked_up);
    tcase_add_test(tests, the_loader_stops_after_100_errors_but_not_after_1000_warnings);
    tcase_add_test(tests, memory_grows_no_faster_than_the_file);
    tcase_add_test(tests, a_message_shows_only_the_start_of_a_long_word);
    tcase_add_test(tests, memory_may_run_out_at_any_point);
    return run_gem_tests("gem", tests);
}
