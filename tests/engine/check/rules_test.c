/* The checks of rules: those that never fire, and those that oscillate. */
#include "../builder/support.h"

/* Lines 1 to 9. Its `update` keeps the checks of flow quiet. */
static void define_three_states(void)
{
    open_builder();
    START("a", .update = HANDLER);
    STATE("p", .start = "a");
    STATE("a", .parent = "p", .tags = LIST("move"));
    STATE("b");
    STATE("c", .tags = LIST("move"));
    NUMBER("x");
    NUMBER("y");
    BOOLEAN("seen");
    BOOLEAN("lost");
}

static bool shadows(lode_rule_def first, lode_rule_def second)
{
    first.to = first.to ? first.to : "b";
    second.to = second.to ? second.to : "c";
    lode_define_rule(builder, &first);
    lode_define_rule(builder, &second);
    bool found = strstr(checked(false), "shadowed") != NULL;
    define_three_states();
    return found;
}

#define IN(owner, ...) ((lode_rule_def){.state = owner, __VA_ARGS__})

START_TEST(a_rule_is_shadowed_when_an_earlier_one_is_true_whenever_it_is)
{
    define_three_states();
    RULE("a", "b", .when = "x < 50");
    RULE("a", "c", .when = "x < 10 and seen");
    SAYS("11: state \"a\", rule 2: never fires, because rule 1 always fires first\n");
    define_three_states();
    ck_assert(!shadows(IN("a", .when = "x < 10"), IN("a", .when = "x < 50")));
    ck_assert(!shadows(IN("a", .when = "x < 50"), IN("a", .when = "x < 10", .priority = 1)));
    ck_assert(shadows(IN("a", .when = "x <= y"), IN("a", .when = "y > x")));
    ck_assert(shadows(IN("a", .when_fn = HANDLER), IN("a", .when_fn = HANDLER)));
    ck_assert(!shadows(IN("a", .when_fn = HANDLER), IN("a", .when_fn = {do_nothing, said})));
}
END_TEST

START_TEST(several_earlier_rules_can_shadow_a_rule_together)
{
    define_three_states();
    RULE(NULL, "b", .when = "x > 5");
    RULE("p", "b", .when = "x <= 5");
    RULE("a", "c");
    RULE("c", "a", .when = "x > 6");
    SAYS("12: state \"a\", rule 1: never fires, because rule 1 of \"p\" or an earlier one always "
         "fires first\n"
         "13: state \"c\", rule 1: never fires, because the machine's rule 1 always fires first\n");
}
END_TEST

START_TEST(a_rule_that_may_be_due_sooner_is_not_shadowed)
{
    define_three_states();
    ck_assert(shadows(IN("a", .after = 1), IN("a", .after = 2)));
    ck_assert(!shadows(IN("a", .after = 2), IN("a", .after = 1)));
    ck_assert(shadows(IN("p", .after = 1), IN("a", .after = 1)));
    ck_assert(!shadows(IN(NULL, .after = 1), IN("p", .after = 2)));
    ck_assert(!shadows(IN("a", .finished = true), IN("a", .when = "seen")));
    ck_assert(shadows(IN("a", .finished = true), IN("a", .finished = true)));
    ck_assert(shadows(IN("a", .when = "seen", .steady = 1), IN("a", .when = "seen", .steady = 2)));
    ck_assert(!shadows(IN("a", .when = "seen", .steady = 2), IN("a", .when = "seen", .steady = 1)));
    ck_assert(!shadows(IN("a", .when = "x > 1", .steady = 1), IN("a", .when = "x > 2")));
    ck_assert(!shadows(IN("a", .when = "seen", .steady = 1), IN("a", .after = 2)));
    ck_assert(!shadows(IN("a", .when_fn = HANDLER, .steady = 1), IN("a", .after = 2)));
    ck_assert(shadows(IN("a", .when_fn = HANDLER, .steady = 1),
                      IN("a", .when_fn = HANDLER, .steady = 1)));
}
END_TEST

START_TEST(a_rule_that_may_be_off_inadmissible_or_held_shadows_nothing)
{
    define_three_states();
    ck_assert(!shadows(IN(NULL, .unless = LIST("move")), IN("a", .when = "seen")));
    ck_assert(!shadows(IN(NULL, .when = "seen"), IN(NULL, .when = "seen")));
    STATE("b", .when = "lost");
    ck_assert(!shadows(IN("a", .when = "seen"), IN("a", .when = "seen")));
    STATE("b", .when = "lost");
    ck_assert(shadows(IN("a", .when = "seen"), IN("a", .when = "seen", .to = "b")));
    SUBSET("small", .disable = LIST("b"));
    ck_assert(!shadows(IN("a", .when = "seen"), IN("a", .when = "seen")));
    REQUEST("move", .kind = LODE_JOB);
    ck_assert(!shadows(IN("a", .when = "seen"), IN("a", .when = "seen")));
    REQUEST("move", .kind = LODE_STATE);
    ck_assert(shadows(IN("a", .when = "seen", .to = "c"), IN("a", .when = "seen", .to = "b")));
    REQUEST("move");
    ck_assert(shadows(IN("a", .when = "seen"), IN("a", .when = "seen")));
}
END_TEST

START_TEST(an_expression_that_is_never_true_is_found)
{
    define_three_states();
    RULE(NULL, "b", .when = "x > 5 and x < 3");
    SAYS("10: rule 1: \"x > 5 and x < 3\" is never true\n");
    FINDS("never-true:b ");
}
END_TEST

START_TEST(an_expression_with_too_many_paths_is_given_the_benefit_of_the_doubt)
{
    for (int kind = 0; kind < 2; kind++) {
        define_three_states();
        said[0] = '\0';
        for (int i = 0; i < (kind ? 200 : 30); i++) {
            NUMBER(numbered("v", i));
            say(kind ? "v%d > 0 and " : "(v%d > 1 or v%d < 0) and ", i, i);
        }
        say("seen and not seen");
        RULE("a", "b", .when = said);
        FINDS("");
    }
}
END_TEST

/* The values at which the pair oscillates, or "". */
static const char *oscillation(const char *there, const char *back)
{
    define_three_states();
    RULE("a", "b", .when = there);
    RULE("b", "a", .when = back);
    char *values = strstr(checked(true), "true at ");
    if (!values)
        return "";
    *strstr(values, ", so") = '\0';
    return values + strlen("true at ");
}

START_TEST(two_thresholds_that_can_both_be_true_oscillate)
{
    define_three_states();
    RULE("a", "b", .when = "x < 20");
    RULE("b", "a", .when = "x > 15");
    SAYS("10: state \"a\", rule 1: it and rule 1 of \"b\" are both true at x = 17.5, so the agent "
         "oscillates between \"a\" and \"b\"\n");
    ck_assert_str_eq(oscillation("x <= 20", "x >= 20"), "x = 20");
    ck_assert_str_eq(oscillation("seen", "x > 20"), "seen = true, x = 21");
    ck_assert_str_eq(oscillation("seen", "seen and not lost"), "seen = true, lost = false");
    ck_assert_str_eq(oscillation("x < y", "x == 3"), "x = 3, y = 4");
}
END_TEST

START_TEST(thresholds_that_exclude_each_other_and_unrelated_flags_do_not_oscillate)
{
    ck_assert_str_eq(oscillation("x < 20", "x >= 20"), "");
    ck_assert_str_eq(oscillation("x < y", "y <= x"), "");
    ck_assert_str_eq(oscillation("x < y and y < 1", "x > 2"), "");
    ck_assert_str_eq(oscillation("seen", "not seen"), "");
    ck_assert_str_eq(oscillation("seen", "lost"), "");
    ck_assert_str_eq(oscillation("x > 1", "true"), "");
}
END_TEST

START_TEST(after_steady_a_gate_or_an_earlier_rule_cures_oscillation)
{
    for (int kind = 0; kind < 6; kind++) {
        define_three_states();
        RULE("a", "b", .when = "x < 20");
        if (kind == 4)
            RULE("b", "c", .when = "x > 10 and x < 30");
        RULE("b", "a", .when = "x > 15", .after = kind == 0, .steady = kind == 1,
             .finished = kind == 2);
        STATE("b", .when = kind == 3 ? "x < 10" : NULL);
        if (kind == 5)
            RULE("a", "c", .priority = 1);
        FINDS(kind == 5 ? "shadowed:a " : "");
    }
}
END_TEST

START_TEST(rules_that_need_not_fire_first_do_not_hide_oscillation)
{
    define_three_states();
    STATE("p", .history = true);
    RULE("a", "c", .when_fn = HANDLER);
    RULE("a", "c", .after = 5);
    RULE("a", "p", .when = "lost");
    RULE("a", "b", .when = "x < 20");
    RULE("b", "p", .when = "x > 15");
    FINDS("oscillation:a ");
}
END_TEST

START_TEST(two_any_state_rules_oscillate_unless_one_is_off_in_the_others_target)
{
    for (int cured = 0; cured < 2; cured++) {
        define_three_states();
        RULE(NULL, "c", .when = "x <= 0");
        RULE(NULL, "b", .when = "seen", .unless = cured ? LIST("move") : NULL);
        FINDS(cured ? "not-final:b " : "oscillation:c not-final:c not-final:b ");
    }
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_rule_is_shadowed_when_an_earlier_one_is_true_whenever_it_is);
    tcase_add_test(tests, several_earlier_rules_can_shadow_a_rule_together);
    tcase_add_test(tests, a_rule_that_may_be_due_sooner_is_not_shadowed);
    tcase_add_test(tests, a_rule_that_may_be_off_inadmissible_or_held_shadows_nothing);
    tcase_add_test(tests, an_expression_that_is_never_true_is_found);
    tcase_add_test(tests, an_expression_with_too_many_paths_is_given_the_benefit_of_the_doubt);
    tcase_add_test(tests, two_thresholds_that_can_both_be_true_oscillate);
    tcase_add_test(tests, thresholds_that_exclude_each_other_and_unrelated_flags_do_not_oscillate);
    tcase_add_test(tests, after_steady_a_gate_or_an_earlier_rule_cures_oscillation);
    tcase_add_test(tests, rules_that_need_not_fire_first_do_not_hide_oscillation);
    tcase_add_test(tests, two_any_state_rules_oscillate_unless_one_is_off_in_the_others_target);
    return run_case("graph_check_rules", tests);
}
