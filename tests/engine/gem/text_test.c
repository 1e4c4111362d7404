/* The text of a Gem file: strings, comments, brackets, macros and mods. */
#include "support.h"

#include <locale.h>

static const char *load_bytes(const char *bytes, size_t size)
{
    options.text = bytes;
    options.text_size = size;
    return load_path("m.ext");
}

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): files are put together from pieces. */

START_TEST(comments_hold_braces_quotes_and_any_encoding)
{
    CLEAN(LOAD(";SDL\n" FSM("{State `b`; } ` ) \xE1\xE2\xFF \xD0\x96\n{tag t;{\n}}") ";end"));
    EQUAL(all_of(LODE_STATES), "a b");
}
END_TEST

START_TEST(strings_take_five_escapes_and_keep_other_backslashes)
{
    CLEAN(LOAD(FSM("{State `\\\\ \\` \\n\\r\\t \\q ;{(` {tag t}} {State b\\n {tag `50%` "
                   "\xC2\xB5\xEF\xBB\x80\xEF\x80}}")));
    EQUAL(all_of(LODE_STATES), "a \\ \" \n\r\t \\q ;{( b\\n");
}
END_TEST

START_TEST(lf_crlf_and_cr_each_end_one_line)
{
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    for (size_t i = 0; i < 3; i++) {
        say(emptied(&answer), "{fsm m ;c%s%s\t{State a} {Start a}}", ends[i], ends[i]);
        EQUAL(LOAD(answer.bytes), "m.ext:3:2: warning: state `a` has no tag\n");
    }
}
END_TEST

START_TEST(byte_order_marks_no_break_spaces_and_control_bytes_are_blanks)
{
    EQUAL(LOAD("\xEF\xBB\xBF{fsm m {State\xC2\xA0z}\xEF\xBB\xBF{Start\fz}}\x1A"),
          "m.ext:1:8: warning: state `z` has no tag\n");
}
END_TEST

START_TEST(utf_16_and_binary_files_are_refused_by_name)
{
    static const char *const starts[] = {"\xFF\xFE{\0", "\xFE\xFF\0{", "{\0f\0", "\0{\0f"};
    for (size_t i = 0; i < 4; i++)
        EQUAL(load_bytes(starts[i], 4), "m.ext:0:0: error: cannot read `m.ext`: it is saved as "
                                        "UTF-16 or UTF-32 (`Unicode`); save it as UTF-8\n");
    SAYS(load_bytes("{fsm\0", 5), "it holds a NUL byte, so it is not text");
}
END_TEST

START_TEST(the_locale_changes_nothing)
{
    static const char *const locales[] = {"C.UTF-8", "de_DE.UTF-8", "tr_TR.UTF-8", "German"};
    for (size_t i = 0; i < 4; i++) {
        if (!setlocale(LC_ALL, locales[i]))
            continue;
        CLEAN(LOAD(FSM("{Request t {PRIORITY 3.0} {INTERRUPT}}")));
        SAYS(LOAD(FSM("{Request t {priority 3,0}}")), "must be a whole number");
    }
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "C"));
}
END_TEST

START_TEST(other_quotes_than_straight_double_ones_are_an_error)
{
    SAYS(LOAD(FSM("{State 'b'}")), "m.ext:2:8: error: 'b' needs straight double quotes");
    SAYS(LOAD(FSM("{State \xE2\x80\x9Cz\xE2\x80\x9D}")), "needs straight double quotes");
}
END_TEST

START_TEST(a_missing_quote_is_one_error)
{
    EQUAL(LOAD(FSM("{State b {tag `t}}\n{State c {tag `u\\\n}}")),
          "m.ext:2:15: error: the string `t is not closed on its line\n"
          "m.ext:3:15: error: the string `u\\ is not closed on its line\n");
}
END_TEST

START_TEST(a_missing_brace_is_one_error_at_the_block_that_lacks_it)
{
    EQUAL(
        LOAD(FSM("{State b {tag t}\n{State c {tag t {to b}}\n{Request t {switch s 1 {duration 2}}\n"
                 "{switch s {split 0 x y {link a b}}")),
        "m.ext:2:1: error: '{State' is never closed\n"
        "m.ext:3:10: error: '{tag' is never closed\n"
        "m.ext:4:12: error: '{switch' is never closed\n"
        "m.ext:5:11: error: '{split' is never closed\n");
}
END_TEST

START_TEST(a_last_block_is_blamed_for_taking_the_brace_of_its_fsm)
{
    EQUAL(LOAD(FSM("  {State b {tag t}\n")), "m.ext:2:3: error: '{State' is never closed\n");
    EQUAL(LOAD_FILES("m.ext", FSM("(include `b`)"), "b", "{State b {tag t}"),
          "b:1:1: error: '{State' is never closed\nincluded from m.ext:2:1\n");
    EQUAL(LOAD("{fsm m {Start a} {State a {tag t}\n}}\n{gun"),
          "m.ext:3:1: error: '{gun' is never closed\n");
    EQUAL(LOAD(" {fsm m {Start a} {State a {tag t\n}\n}"),
          "m.ext:1:28: error: '{tag' is never closed\n");
}
END_TEST

START_TEST(a_brace_too_many_is_named_where_it_is_and_nothing_else_is_reported)
{
    EQUAL(LOAD_FILES("m.ext", FSM("(include `b`) {State d {tag t} {to c}}"), "b",
                     "{State b {tag t} {to c}}\n}\n{State c {tag t} {to d}}"),
          "b:2:1: error: this '}' closes no block\nincluded from m.ext:2:1\n");
    EQUAL(LOAD_FILES("m.ext", FSM("{State b (include `b`) {to a}}"), "b", "{tag t}}"),
          "b:1:8: error: this '}' closes no block\nincluded from m.ext:2:10\n");
    EQUAL(LOAD(FSM("{State b {tag t} {to c}}}\n{State c {tag t}}\n")),
          "m.ext:2:25: error: this '}' closes no block\n");
}
END_TEST

START_TEST(an_included_file_may_close_a_block_that_the_outer_file_leaves_open)
{
    CLEAN(LOAD_FILES("m.ext", FSM("{State b (include `b`) {State c {tag t}}"), "b", "{tag t}}"));
    EQUAL(all_of(LODE_STATES), "a b c");
}
END_TEST

START_TEST(a_stray_brace_is_an_error_and_a_stray_parenthesis_is_not)
{
    EQUAL(LOAD(FSM(")") "}"), "m.ext:2:3: error: this '}' closes no block\n");
    EQUAL(LOAD(FSM("{`b`}") "{}"), "m.ext:2:1: error: '{' is not followed by a keyword\n");
    SAYS(LOAD("{"), "m.ext:1:1: error: '{' is never closed\n");
    EQUAL(LOAD(FSM("") "(define `x` {a}"), "m.ext:2:2: error: '(define' is never closed\n");
}
END_TEST

START_TEST(every_problem_of_a_file_is_reported_in_one_pass)
{
    const char *found = LOAD(FSM("{State b {tag `t}\n{State c {to x} {tag t}}\n(`m`)\n"
                                 "(include `gone`)\n{Request t {priority}}"));
    SAYS(found, "m.ext:2:15: error: the string");
    SAYS(found, "m.ext:2:1: error: '{State' is never closed");
    SAYS(found, "m.ext:3:10: error: ");
    SAYS(found, "m.ext:4:1: error: unknown macro");
    SAYS(found, "m.ext:5:1: error: cannot read `gone`: there is no such file");
    SAYS(found, "m.ext:6:12: error: '{priority' needs one number");
}
END_TEST

START_TEST(arguments_are_replaced_inside_strings_too)
{
    CLEAN(LOAD("(define `s` {State `%0_%1` {tag t%1}}) (define `z` {State z {tag t}})" FSM(
        "(`s` args left 3) (`s` ARGS `far out` 4) (`z`)")));
    EQUAL(all_of(LODE_STATES), "a left_3 far out_4 z");
    EQUAL(all_of(LODE_TAGS), "t t3 t4");
}
END_TEST

START_TEST(longer_names_are_replaced_first)
{
    CLEAN(LOAD("(define `s` {State `%c.%cc.%ccc.%1.%10.%` {tag %t}})" FSM(
        "(`s` cc(2) c (1) args 0 one args 3 4 5 6 7 8 9 ten t(all ;no\r\n`he ro`))")));
    EQUAL(all_of(LODE_STATES), "a 1.2.2c.one.ten.%");
    EQUAL(all_of(LODE_TAGS), "t all he ro");
}
END_TEST

START_TEST(a_quoted_argument_keeps_its_quotes_outside_strings_only)
{
    CLEAN(LOAD("(define `s` {State `\\`%0` ; `%0\r{tag %0}\n}) (define `e` %)" FSM(
        "(`s` args `b c`)") "(`e` args x)"));
    EQUAL(all_of(LODE_STATES), "a \"b c");
    EQUAL(all_of(LODE_TAGS), "t b c");
}
END_TEST

START_TEST(an_argument_may_be_a_call_even_of_the_same_macro)
{
    CLEAN(LOAD(
        "(define `s` {State %0 {tag t}} %1)" FSM("(`s` args b (`s` args c (`s` 1() args d)))")));
    EQUAL(all_of(LODE_STATES), "a b c d");
    CLEAN(LOAD("(define `s` %x %y)" FSM("(`s` args x({State b {tag t}}) y ({State c {tag t}}))")));
    EQUAL(all_of(LODE_STATES), "a b c");
}
END_TEST

START_TEST(a_macro_may_be_redefined_define_others_and_hold_a_whole_fsm)
{
    CLEAN(LOAD("(define `n` a) (define `set` (define `n` %0))"
               "(define `all` {fsm m {Start (`n`)} {State (`n`) {tag t}} (`set` args b)"
               "{State (`n`) {tag t}}}) (`all`)"));
    EQUAL(all_of(LODE_STATES), "a b");
}
END_TEST

START_TEST(a_define_must_precede_its_use)
{
    EQUAL(LOAD("(define `pose`)" FSM("(`late`) (`psoe`) (define `late`)")),
          "m.ext:2:1: error: unknown macro `late` (a define must come before its use)\n"
          "m.ext:2:10: error: unknown macro `psoe` (did you mean `pose`?)\n");
}
END_TEST

START_TEST(a_problem_in_a_macro_has_its_column_as_written_and_the_chain_that_led_there)
{
    EQUAL(LOAD_FILES("m.ext", FSM("(include `b` args long_name)"), "b",
                     "(define `in`%e {State %0_%x {tag %x%e} {zzz}})\n"
                     "(define `out` (`in` e() x(also_long)))\n (`out`)"),
          "b:1:40: warning: '{zzz' means nothing in '{State', and is skipped\n"
          "in macro `in`, called from b:2:15\n"
          "in macro `out`, called from b:3:2\n"
          "included from m.ext:2:1\n");
}
END_TEST

START_TEST(a_placeholder_without_an_argument_is_a_warning)
{
    const char *found = LOAD("(define `s` {State b%1 {tag %T `%~`}})" FSM("(`s` args x)"));
    SAYS(found, "m.ext:1:20: warning: no argument was given for the % in `b%1`");
    SAYS(found, "m.ext:1:29: warning: no argument was given for the % in `%T`");
}
END_TEST

START_TEST(a_malformed_form_is_named)
{
    EQUAL(LOAD("(define `s`)" FSM(
              "(`s` left)\n(`s` args {)\n(include x)\n(define)\n(mod mp)\n(inclde)()")),
          "m.ext:2:6: error: 'left' is not an argument: write args VALUE... or NAME(VALUE)\n"
          "m.ext:3:11: error: '{' is not an argument: write args VALUE... or NAME(VALUE)\n"
          "m.ext:4:10: error: '(include' needs a path in quotes\n"
          "m.ext:5:8: error: '(define' needs a name in quotes\n"
          "m.ext:6:6: error: '(mod' needs a mod's name in quotes\n"
          "m.ext:7:1: warning: '(inclde' is not include, define, mod or a macro's quoted name,"
          " and is skipped\n"
          "m.ext:7:9: warning: '(' is not include, define, mod or a macro's quoted name,"
          " and is skipped\n");
}
END_TEST

START_TEST(arithmetic_is_not_evaluated)
{
    SAYS(LOAD(FSM("{Request t {priority (+ 1 2)}}")), "must be a whole number from "
                                                      "-2147483647 to 2147483647, not `(+ 1 2)`");
}
END_TEST

START_TEST(a_mod_form_depends_on_the_hosts_list)
{
    const char *file = FSM("(mod `mp` {State b {tag t}} (mod `x` {State c {tag t}}))"
                           "(MOD NOT `mp` {State d {tag t}})");
    CLEAN(LOAD(file));
    EQUAL(all_of(LODE_STATES), "a d");
    options.mods = LODE_NAMES("MP", "other");
    CLEAN(LOAD(file));
    EQUAL(all_of(LODE_STATES), "a b");
}
END_TEST

START_TEST(what_is_missing_from_a_skipped_block_is_only_a_warning)
{
    EQUAL(LOAD("{gun (`m`) (include `gone`)}" FSM("")),
          "m.ext:1:6: warning: unknown macro `m` (a define must come before its use)\n"
          "m.ext:1:12: warning: cannot read `gone`: there is no such file\n");
    ck_assert_ptr_nonnull(machine);
}
END_TEST

/* NOLINTEND(bugprone-suspicious-missing-comma) */

int main(void)
{
    TCase *tests = tcase_create("text");
    tcase_add_test(tests, comments_hold_braces_quotes_and_any_encoding);
    tcase_add_test(tests, strings_take_five_escapes_and_keep_other_backslashes);
    tcase_add_test(tests, lf_crlf_and_cr_each_end_one_line);
    tcase_add_test(tests, byte_order_marks_no_break_spaces_and_control_bytes_are_blanks);
    tcase_add_test(tests, utf_16_and_binary_files_are_refused_by_name);
    tcase_add_test(tests, the_locale_changes_nothing);
    tcase_add_test(tests, other_quotes_than_straight_double_ones_are_an_error);
    tcase_add_test(tests, a_missing_quote_is_one_error);
    tcase_add_test(tests, a_missing_brace_is_one_error_at_the_block_that_lacks_it);
    tcase_add_test(tests, a_last_block_is_blamed_for_taking_the_brace_of_its_fsm);
    tcase_add_test(tests, a_brace_too_many_is_named_where_it_is_and_nothing_else_is_reported);
    tcase_add_test(tests, an_included_file_may_close_a_block_that_the_outer_file_leaves_open);
    tcase_add_test(tests, a_stray_brace_is_an_error_and_a_stray_parenthesis_is_not);
    tcase_add_test(tests, every_problem_of_a_file_is_reported_in_one_pass);
    tcase_add_test(tests, arguments_are_replaced_inside_strings_too);
    tcase_add_test(tests, longer_names_are_replaced_first);
    tcase_add_test(tests, a_quoted_argument_keeps_its_quotes_outside_strings_only);
    tcase_add_test(tests, an_argument_may_be_a_call_even_of_the_same_macro);
    tcase_add_test(tests, a_macro_may_be_redefined_define_others_and_hold_a_whole_fsm);
    tcase_add_test(tests, a_define_must_precede_its_use);
    tcase_add_test(tests,
                   a_problem_in_a_macro_has_its_column_as_written_and_the_chain_that_led_there);
    tcase_add_test(tests, a_placeholder_without_an_argument_is_a_warning);
    tcase_add_test(tests, a_malformed_form_is_named);
    tcase_add_test(tests, arithmetic_is_not_evaluated);
    tcase_add_test(tests, a_mod_form_depends_on_the_hosts_list);
    tcase_add_test(tests, what_is_missing_from_a_skipped_block_is_only_a_warning);
    return run_gem_tests("gem", tests);
}
