/* Includes, extensions, directories and the root, through a host's reader. */
#include "support.h"

#define STATE(name) "{State " name " {tag t}}"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): files are put together from pieces. */

START_TEST(an_include_is_relative_to_its_file_or_with_a_slash_to_the_root)
{
    CLEAN(LOAD_FILES("r/m.ext", FSM("(include `x/./b`)"), "r/x/b",
                     STATE("b") "(include `c`) (include `../d`) (include `/x//e`) (include `\\f`)",
                     "r/x/c", STATE("c"), "r/x/e", STATE("e"), "r/d", STATE("d"), "r/f",
                     STATE("f")));
    EQUAL(all_of(LODE_STATES), "a b c d e f");
}
END_TEST

START_TEST(an_include_splices_anywhere_and_takes_arguments)
{
    CLEAN(LOAD_FILES("m.ext", FSM("{State (include `n` args b) (include `l` t(u))}"), "n", "%0",
                     "l", "\xEF\xBB\xBF{tag %t}"));
    EQUAL(all_of(LODE_STATES), "a b");
    EQUAL(all_of(LODE_TAGS), "t u");
}
END_TEST

START_TEST(an_include_in_a_macro_is_relative_to_where_it_is_written)
{
    CLEAN(LOAD_FILES("m.ext", FSM("(include `x/m`) (`m`)"), "x/m", "(define `m` (include `b`))",
                     "x/b", STATE("b")));
    EQUAL(all_of(LODE_STATES), "a b");
}
END_TEST

START_TEST(an_include_ignores_letter_case_and_accepts_backslashes)
{
    CLEAN(LOAD_FILES("m.ext", FSM("(include `FSM\\rest.INC`) (include `fsm\\\\Trot.inc`)"),
                     "Fsm/trot.inc", STATE("c"), "Fsm/Rest.inc",
                     STATE("b") "(include `../FSM/ZED`)", "Fsm/zed", STATE("z"), "Fsm/a", "",
                     "Fsm/b", "", "Fsm/c", ""));
    EQUAL(all_of(LODE_STATES), "a b z c");
}
END_TEST

START_TEST(the_exact_spelling_wins_and_two_others_are_an_error)
{
    CLEAN(LOAD_FILES("m.ext", FSM("(include `ab/X`)"), "AB/x", STATE("wrong"), "ab/x", STATE("b")));
    EQUAL(all_of(LODE_STATES), "a b");
    EQUAL(LOAD_FILES("m.ext", FSM("(include `Ab`)"), "AB", "", "ab", ""),
          "m.ext:2:1: error: `Ab` could mean `AB` or `ab`\n");
}
END_TEST

START_TEST(what_cannot_be_included_is_named_with_the_cause)
{
    EQUAL(
        LOAD_FILES(
            "m.ext",
            FSM("(include `x`)\n(include `x/no/b`)\n(include `x/b`)\n(include ``)\n(include `w`)"),
            "x/b", "!", "w", "\xFF\xFE"),
        "m.ext:2:1: error: cannot read `x`: it is a directory\n"
        "m.ext:3:1: error: cannot read `x/no/b`: there is no such file\n"
        "m.ext:4:1: error: cannot read `x/b`: the file reader refused it\n"
        "m.ext:5:1: error: cannot read `.`: it is a directory\n"
        "m.ext:6:1: error: cannot read `w`: it is saved as UTF-16 or UTF-32 (`Unicode`); save it "
        "as UTF-8\n");
    EQUAL(LOAD_FROM("gone", "m.ext", ""),
          "gone:0:0: error: cannot read `gone`: there is no such file\n");
}
END_TEST

START_TEST(nothing_outside_the_root_is_read)
{
    static const char *const tops[] = {"m", "r/m", "/r/m", "/m", "../m", "//host/r/m", "C:/m"};
    static const char *const paths[] = {"../b",          "/../b", "x/../../b", "..\\b",
                                        "../../../../b", "C:/b",  "../r2/b"};
    for (size_t i = 0; i < 7 * 7; i++) {
        say(emptied(&answer), FSM("(include `%s`)"), paths[i % 7]);
        SAYS(LOAD_FILES(tops[i / 7], answer.bytes, "b", "", "../b", "", "/b", "", "r2/b", ""),
             "it lies outside the resource root");
        ck_assert_ptr_null(machine);
    }
}
END_TEST

START_TEST(the_host_can_give_a_wider_root)
{
    static const char *const roots[] = {"r", "./r/", ".", ""};
    for (size_t i = 0; i < 4; i++) {
        options.root = roots[i];
        CLEAN(LOAD_FROM("./r//x/m", "r/x/m", FSM("(include `../B`)"), "r/b", STATE("b")));
    }
    options.root = "///";
    CLEAN(LOAD_FILES("/r/m", FSM("(include `/B`)"), "/b", STATE("b")));
}
END_TEST

START_TEST(a_file_outside_the_root_cannot_include_its_neighbours)
{
    static const char *const tops[][2] = {{"/x/m", "/x/b"}, {"C:/m", "C:/b"}, {"../m", "../b"}};
    for (size_t i = 0; i < 3; i++) {
        options.root = ".";
        SAYS(LOAD_FILES(tops[i][0], FSM("(include `b`)"), tops[i][1], ""),
             "outside the resource root `.`");
    }
}
END_TEST

START_TEST(a_cycle_of_includes_is_refused_with_its_chain)
{
    EQUAL(LOAD_FILES("m.ext", FSM("(include `b`)"), "b", "(include `c`)", "c", "(include `B`)"),
          "c:1:1: error: `b` includes itself\nincluded from b:1:1\nincluded from m.ext:2:1\n");
}
END_TEST

START_TEST(a_file_may_be_included_twice_and_by_its_own_macro)
{
    CLEAN(LOAD_FILES("m.ext", FSM("(include `s` args b) (`again`)"), "s",
                     STATE("%0") "(define `again` (include `s` args c))"));
    EQUAL(all_of(LODE_STATES), "a b c");
}
END_TEST

START_TEST(an_extension_is_read_once_and_may_be_absent)
{
    EQUAL(
        LOAD_FILES("m.def",
                   "{actor {extension `gone`} {extension `M.EXT`} {extension `m.ext`} {extension}}",
                   "m.ext", "{extension `m.def`} {extension `m.ext`}" FSM("")),
        "m.def:1:8: warning: cannot read `gone`: there is no such file\n");
    EQUAL(all_of(LODE_STATES), "a");
}
END_TEST

START_TEST(a_directory_loads_its_files_in_name_order)
{
    CLEAN(LOAD_FROM("d/", "d/c", STATE("c"), "d/B", "{fsm m" STATE("b") "}", "d/a", FSM(""),
                    "d/.hidden", "{", "d/sub/x", "{"));
    EQUAL(all_of(LODE_STATES), "a b c");
    CLEAN(LOAD_FROM("parts", "parts/1", "{Start a}", "parts/2", STATE("a")));
    EQUAL(lode_machine_about(machine).name, "parts");
}
END_TEST

START_TEST(a_file_of_a_directory_that_another_includes_counts_only_there)
{
    CLEAN(LOAD_FROM("d", "d/a", "{extension `y`} {fsm m" STATE("x") "}", "d/m",
                    FSM("(include `z`)") "(include `a`)", "d/y", "{fsm m" STATE("y") "}", "d/z",
                    STATE("z")));
    EQUAL(all_of(LODE_STATES), "a z y x");
}
END_TEST

START_TEST(the_files_of_a_directory_need_no_fsm_and_recover_alike)
{
    EQUAL(LOAD_FROM("/", "/1", "{Start a} {State a {tag t}\n{State b {tag t} {zzz}}"),
          "/1:1:11: error: '{State' is never closed\n"
          "/1:2:18: warning: '{zzz' means nothing in '{State', and is skipped\n");
    CLEAN(LOAD_FROM("d", "d/a", STATE("b"), "d/m", FSM("(include `a`)")));
    EQUAL(all_of(LODE_STATES), "a b");
}
END_TEST

START_TEST(text_from_the_host_includes_from_beside_its_path)
{
    options.text = "{fsm m {Start b} (include \"b\")} not this {";
    options.text_size = 31;
    CLEAN(LOAD_FROM("x/m", "x/b", STATE("b")));
}
END_TEST

START_TEST(without_a_reader_no_file_is_read)
{
    options.text = FSM("(include \"b\")");
    options.text_size = strlen(options.text);
    EQUAL(load_path(NULL), "(text):2:1: error: cannot read `b`: the host gave no file reader\n");
    SAYS(load_path("m.ext"), "the host gave no file reader");
}
END_TEST

START_TEST(a_call_without_a_path_or_a_text_is_an_error)
{
    SAYS(load_path(""), "neither a path nor a text was given");
    load_once(NULL);
    ck_assert_int_eq(status, LODE_INVALID);
}
END_TEST

/* NOLINTEND(bugprone-suspicious-missing-comma) */

int main(void)
{
    TCase *tests = tcase_create("files");
    tcase_add_test(tests, an_include_is_relative_to_its_file_or_with_a_slash_to_the_root);
    tcase_add_test(tests, an_include_splices_anywhere_and_takes_arguments);
    tcase_add_test(tests, an_include_in_a_macro_is_relative_to_where_it_is_written);
    tcase_add_test(tests, an_include_ignores_letter_case_and_accepts_backslashes);
    tcase_add_test(tests, the_exact_spelling_wins_and_two_others_are_an_error);
    tcase_add_test(tests, what_cannot_be_included_is_named_with_the_cause);
    tcase_add_test(tests, nothing_outside_the_root_is_read);
    tcase_add_test(tests, the_host_can_give_a_wider_root);
    tcase_add_test(tests, a_file_outside_the_root_cannot_include_its_neighbours);
    tcase_add_test(tests, a_cycle_of_includes_is_refused_with_its_chain);
    tcase_add_test(tests, a_file_may_be_included_twice_and_by_its_own_macro);
    tcase_add_test(tests, an_extension_is_read_once_and_may_be_absent);
    tcase_add_test(tests, a_directory_loads_its_files_in_name_order);
    tcase_add_test(tests, a_file_of_a_directory_that_another_includes_counts_only_there);
    tcase_add_test(tests, the_files_of_a_directory_need_no_fsm_and_recover_alike);
    tcase_add_test(tests, text_from_the_host_includes_from_beside_its_path);
    tcase_add_test(tests, without_a_reader_no_file_is_read);
    tcase_add_test(tests, a_call_without_a_path_or_a_text_is_an_error);
    return run_gem_tests("gem", tests);
}
