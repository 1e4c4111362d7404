/* What the builder says of unsound definitions. */
#include "support.h"

#include <math.h>

START_TEST(every_unknown_name_is_reported_in_one_pass_with_the_nearest)
{
    START("patrl");
    STATE("patrol", .to = LIST("x"), .from = LIST("y"), .transit = "z", .tags = LIST("calm"));
    STATE("chase", .parent = "p", .from_tagged = LIST("clam"), .condition = LIST("rush"));
    RULE("patrol", "chace");
    RULE(NULL, "chase", .unless = LIST("dead"));
    RULE("nobody", "chase");
    ON("chase", "hit", .to = "stagger");
    ON("nobody", "hit", .to = "chase");
    REQUEST("move", .kind = LODE_JOB, .exit = "chas", .twins = LIST("chase", "w", "v", "chase"));
    SUBSET("small", .from = "defualt", .enable = LIST("petrol"));
    STATE("Chase", .amends = true);
    REQUEST("mvoe", .amends = true);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "1: start: unknown state \"patrl\" (did you mean \"patrol\"?)\n"
        "3: state \"chase\", parent: unknown state \"p\"\n"
        "9: request \"move\", exit: unknown request, tag or state \"chas\" (did you mean "
        "\"chase\"?)\n"
        "12: requests: unknown request or tag \"mvoe\" (did you mean \"move\"?)\n"
        "9: request \"move\", twins: unknown state \"w\"\n"
        "9: request \"move\", twins: unknown state \"v\"\n"
        "2: state \"patrol\", transit: unknown state \"z\"\n"
        "11: states: unknown state \"Chase\" (did you mean \"chase\"?)\n"
        "3: state \"chase\", condition: unknown request \"rush\"\n"
        "6: rule: unknown state \"nobody\"\n"
        "4: state \"patrol\", rule 1: unknown state \"chace\" (did you mean \"chase\"?)\n"
        "5: rule 1: unknown tag \"dead\"\n"
        "8: on: unknown state \"nobody\"\n"
        "7: state \"chase\", on \"hit\": unknown state \"stagger\"\n"
        "10: subset \"small\", enable: unknown tag or state \"petrol\" (did you mean \"patrol\"?)\n"
        "10: subset \"small\", from: unknown subset \"defualt\" (did you mean \"default\"?)\n"
        "2: state \"patrol\", to: unknown state \"x\"\n"
        "2: state \"patrol\", from: unknown state \"y\"\n"
        "3: state \"chase\", from_tagged: unknown tag \"clam\" (did you mean \"calm\"?)\n");
}
END_TEST

START_TEST(in_a_lenient_place_unknown_tags_conditions_and_entries_are_warnings)
{
    here.lenient = true;
    START("a");
    STATE("a", .from_tagged = LIST("cover"), .condition = LIST("rush", "rush"));
    STATE("a", .from_tagged = LIST("cover"));
    SUBSET("default", .disable = LIST("cover", "a"));
    REQUEST("dig", .kind = LODE_JOB, .exit = "rise", .timeout = 1);
    SAYS("5: request \"dig\", exit: unknown request, tag or state \"rise\"\n"
         "2: state \"a\", condition: unknown request \"rush\", and in 1 more place\n"
         "4: subset \"default\", disable: unknown tag or state \"cover\", and in 2 more places\n"
         "5: request \"dig\": no state has its tag\n");
    ck_assert(lode_machine_allows(machine, 0, 0));
}
END_TEST

START_TEST(an_unknown_state_is_an_error_even_in_a_lenient_place)
{
    here.lenient = true;
    START("a");
    STATE("a", .to = LIST("say \"\\\n\t"));
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "2: state \"a\", to: unknown state \"say \\\"\\\\\\n\\009\"\n");
}
END_TEST

START_TEST(the_tree_of_states_must_be_sound)
{
    START("a");
    STATE("a", .parent = "a", .history = true);
    STATE("p", .seconds = 1, .run = HANDLER, .transit = "a");
    STATE("q", .parent = "p", .start = "a");
    STATE("r", .start = "nothing");
    REQUEST("go", .twins = LIST("p", "a", "q"));
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "2: state \"a\", parent: a state cannot be inside itself\n"
                     "3: state \"p\": a state that holds states needs a start\n"
                     "4: state \"q\", start: \"a\" is not one of its own states\n"
                     "5: state \"r\", start: unknown state \"nothing\"\n"
                     "6: request \"go\", twins: \"p\" holds states, so it cannot be a twin\n"
                     "6: request \"go\", twins: \"q\" has no twin\n"
                     "2: state \"a\": only a state that holds states has history\n"
                     "3: state \"p\": a state that holds states cannot have seconds\n"
                     "3: state \"p\": a state that holds states cannot have run\n"
                     "3: state \"p\": a state that holds states cannot have a transit\n");
}
END_TEST

START_TEST(values_out_of_range_and_fields_that_do_not_fit_are_refused)
{
    START("a");
    STATE("a", .seconds = -0.5, .when = "true", .when_fn = HANDLER);
    REQUEST("r", .kind = LODE_ACTION, .timeout = 1, .duration = 2, .exit = "a", .resume = true);
    REQUEST("s", .kind = (lode_kind)7, .priority = LODE_DECLARED);
    RULE("a", NULL, .priority = LODE_DECLARED, .after = 2e9);
    ON("a", "hit", .to = "a", .handler = HANDLER);
    ON(NULL, "hit");
    DEFINE(param, .name = "x", .value = NAN);
    SUBSET("one", .from = "two");
    SUBSET("two", .from = "one");
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "3: request \"r\": only a request of kind \"switch\" has a timeout\n"
        "3: request \"r\": only a request of kind \"job\" has a duration\n"
        "3: request \"r\": only a request of kind \"job\" has an exit\n"
        "3: request \"r\": only a request of kind \"state\" can resume\n"
        "8: parameter \"x\": the default cannot be NaN\n"
        "4: request \"s\": there is no kind 7\n"
        "4: request \"s\": the priority must be above -2147483648\n"
        "2: state \"a\": seconds must be from 0 to 1000000000 seconds, not -0.5\n"
        "2: state \"a\", when: give an expression or a function, not both\n"
        "5: state \"a\", rule 1: a rule needs a state to go to\n"
        "5: state \"a\", rule 1: the priority must be above -2147483648\n"
        "5: state \"a\", rule 1: after must be from 0 to 1000000000 seconds, not 2000000000\n"
        "7: on \"hit\": an entry needs either a state or a handler\n"
        "6: state \"a\", on \"hit\": an entry needs either a state or a handler\n"
        "10: subset \"two\", from: a subset cannot start from itself\n");
}
END_TEST

START_TEST(everything_needs_a_name)
{
    START("a");
    STATE("a", .tags = LIST(""));
    STATE(NULL);
    REQUEST("");
    NUMBER("");
    SUBSET("");
    ON("a", "", .to = "a");
    ON("a", NULL, .to = "a");
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "2: a tag needs a name\n3: a state needs a name\n4: a request needs a name\n"
                     "5: a parameter needs a name\n6: a subset needs a name\n"
                     "7: state \"a\", on: a message needs a name\n"
                     "8: state \"a\", on: a message needs a name\n");
}
END_TEST

START_TEST(a_machine_needs_a_state_and_a_start)
{
    DEFINE(machine, .name = "empty");
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "1: machine \"empty\": a machine needs at least one state\n");
    open_builder();
    STATE("a");
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "0: a machine needs a start: the state that agents begin in\n");
}
END_TEST

START_TEST(a_loaders_error_fails_the_build_without_complaints_about_what_it_could_not_read)
{
    lode_builder_at(builder, NULL);
    lode_builder_diagnose(builder, NULL);
    lode_builder_diagnose(builder, &(lode_diagnostic){.is_error = true, .place.line = 9});
    ck_assert_str_eq(refusal(LODE_INVALID), "9: \n");
    ck_assert_str_eq(lode_builder_report(builder).items[0].code, "invalid");
}
END_TEST

START_TEST(a_builder_finishes_once)
{
    lode_machine *second;
    START("a");
    STATE("a");
    build();
    STATE("b");
    ck_assert_int_eq(lode_builder_finish(builder, &second), LODE_INVALID);
    ck_assert_str_eq(messages_of(lode_builder_report(builder)),
                     "1: the builder has finished already\n");
}
END_TEST

START_TEST(the_report_holds_100_errors_and_1000_warnings_and_says_that_there_are_more)
{
    here.lenient = true;
    START("a");
    for (int i = 0; i < 1500; i++)
        STATE("a", .to = LIST("nowhere"), .condition = LIST("nothing"));
    refusal(LODE_INVALID);
    lode_report report = lode_builder_report(builder);
    ck_assert_uint_eq(report.count, 1001 + 101);
    ck_assert_str_eq(report.items[1000].message, "too many warnings: the rest are left out");
    ck_assert_str_eq(report.items[1101].message, "too many errors: the rest are left out");
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, every_unknown_name_is_reported_in_one_pass_with_the_nearest);
    tcase_add_test(tests, in_a_lenient_place_unknown_tags_conditions_and_entries_are_warnings);
    tcase_add_test(tests, an_unknown_state_is_an_error_even_in_a_lenient_place);
    tcase_add_test(tests, the_tree_of_states_must_be_sound);
    tcase_add_test(tests, values_out_of_range_and_fields_that_do_not_fit_are_refused);
    tcase_add_test(tests, everything_needs_a_name);
    tcase_add_test(tests, a_machine_needs_a_state_and_a_start);
    tcase_add_test(tests,
                   a_loaders_error_fails_the_build_without_complaints_about_what_it_could_not_read);
    tcase_add_test(tests, a_builder_finishes_once);
    tcase_add_test(tests,
                   the_report_holds_100_errors_and_1000_warnings_and_says_that_there_are_more);
    return run_case("graph_errors", tests);
}
