/* The checks of final states, priorities, `on` items, timelines, triggers and arithmetic. */
#include "support.h"

START_TEST(a_final_state_is_never_a_dead_end)
{
    START("a");
    STATE("a", .to = LIST("end", "corpse", "scene", "stuck"));
    STATE("end", .final = true);
    STATE("corpse", .final = true, .start = "lying");
    STATE("lying", .parent = "corpse");
    STATE("scene", .start = "last");
    STATE("last", .parent = "scene", .final = true);
    STATE("stuck");
    FINDS("dead-end:stuck ");
}
END_TEST

START_TEST(a_rule_that_a_states_priority_refuses_is_no_way_out)
{
    for (int priority = 5; priority <= 6; priority++) {
        open_builder();
        START("idle");
        BOOLEAN("calm");
        STATE("idle", .to = LIST("stun"));
        STATE("stun", .priority = 5);
        RULE(NULL, "idle", .when = "calm", .priority = priority);
        FINDS(priority == 5 ? "dead-end:stun " : "");
    }
}
END_TEST

START_TEST(force_and_a_finished_rule_leave_a_state_with_a_priority)
{
    START("idle");
    STATE("idle", .to = LIST("stun"), .seconds = 1);
    STATE("stun", .priority = 5, .seconds = 1);
    RULE(NULL, "idle", .finished = true);
    FINDS("");

    for (int force = 0; force < 2; force++) {
        open_builder();
        START("idle");
        STATE("idle", .to = LIST("stun"));
        STATE("stun", .priority = 5);
        ADD_ITEM(NULL, "cure", .to = "idle", .is_table = true, .force = force);
        FINDS(force ? "" : "dead-end:stun ");
    }
}
END_TEST

START_TEST(a_rule_to_a_final_state_is_not_shadowed_by_an_earlier_one)
{
    for (int is_final = 0; is_final < 2; is_final++) {
        open_builder();
        START("fight");
        NUMBER("hp");
        STATE("fight");
        STATE("flee", .seconds = 1, .transit = "fight");
        STATE("dead", .final = is_final, .seconds = 1, .transit = "fight");
        RULE("fight", "flee", .when = "hp < 30");
        RULE("fight", "dead", .when = "hp <= 0");
        FINDS(is_final ? "" : "shadowed:fight ");
    }
}
END_TEST

START_TEST(a_rule_that_a_window_turns_off_shadows_nothing)
{
    START("a");
    NUMBER("x");
    STATE("a");
    STATE("b", .seconds = 1, .transit = "a");
    STATE("c", .seconds = 1, .transit = "a");
    ADD_WINDOW("a", "armoured", .from = 0.1);
    RULE(NULL, "b", .when = "x > 0", .unless = LIST("armoured"));
    RULE("a", "c", .when = "x > 5");
    FINDS("");
}
END_TEST

START_TEST(the_items_of_an_on_entry_and_cues_lead_somewhere)
{
    START("a");
    BOOLEAN("weak");
    STATE("a");
    STATE("b", .final = true);
    STATE("c", .final = true);
    STATE("lost", .final = true);
    ADD_ITEM("a", "hit", .to = "b", .when = "weak");
    ADD_ITEM("a", "hit", .to = "c");
    FINDS("unreachable:lost ");

    open_builder();
    START("a");
    STATE("a", .to = LIST("b"));
    STATE("b");
    STATE("named_by_the_cue", .final = true);
    ADD_CUE("b", 1);
    FINDS("");
}
END_TEST

START_TEST(an_item_that_can_never_take_its_message_is_reported)
{
    START("a");
    NUMBER("x");
    STATE("a");
    STATE("b", .final = true);
    ADD_ITEM("a", "hit", .to = "b", .when = "x > 1 and x < 1");
    ADD_ITEM("a", "hit", .handler = HANDLER);
    ADD_ITEM("a", "hit", .to = "b", .is_table = true);
    ADD_ITEM("a", "hit", .to = "b");
    ADD_ITEM("a", "hit", .to = "a");
    SAYS("5: state \"a\": on \"hit\", item 1: \"x > 1 and x < 1\" is never true\n"
         "9: state \"a\": on \"hit\", item 5: never gets the message, because item 4 always takes "
         "it\n");
}
END_TEST

START_TEST(a_cue_or_window_after_the_states_end_is_reported)
{
    START("jab");
    STATE("jab", .seconds = 0.5, .transit = "hook", .enter = HANDLER);
    ADD_CUE("jab", 0.5);
    ADD_CUE("jab", 0.75);
    ADD_WINDOW("jab", "open", .from = 0.5, .to = 2);
    ADD_WINDOW("jab", "cancel", .from = 0.625);
    STATE("hook", .transit = "kick");
    ADD_CUE("hook", 0.25);
    STATE("kick");
    RULE("kick", "jab", .after = 1);
    ADD_CUE("kick", 2);
    SAYS(
        "4: state \"jab\": cue 2 is due at 0.75 s, but the state is left at 0.5 s\n"
        "6: state \"jab\": the window \"cancel\" opens at 0.625 s, but the state is left at 0.5 s\n"
        "8: state \"hook\": cue 1 is due at 0.25 s, but the state is left at once (give it "
        "seconds)\n"
        "11: state \"kick\": cue 1 is due at 2 s, but the state is left at 1 s\n");
}
END_TEST

START_TEST(a_state_that_can_last_longer_may_have_late_cues)
{
    START("stays");
    REQUEST("work", .kind = LODE_JOB);
    STATE("stays", .seconds = 0.5);
    STATE("runs", .seconds = 0.5, .transit = "stays", .run = HANDLER);
    STATE("busy", .transit = "stays", .enter = HANDLER);
    STATE("held", .seconds = 0.5, .transit = "stays", .tags = LIST("work"));
    for (lode_names name = LIST("stays", "runs", "busy", "held"); *name; name++)
        ADD_CUE(*name, 1);
    FINDS("");
}
END_TEST

START_TEST(windowed_and_known_tags_count_in_near_misses)
{
    START("a", .known_tags = LIST("flying", "swim"));
    REQUEST("swim");
    STATE("a", .tags = LIST("flyng"));
    STATE("b");
    STATE("c");
    ADD_WINDOW("a", "cancel", .from = 1);
    ADD_WINDOW("b", "cancel", .from = 1);
    ADD_WINDOW("c", "cancle", .from = 1);
    FINDS("near-miss:flyng near-miss:cancle ");
}
END_TEST

static void define_toggle(const char *there, const char *back)
{
    open_builder();
    START("a", .known_tags = LIST("shared"));
    DEFINE(param, .name = "hp", .value = 100);
    DEFINE(param, .name = "most", .value = 100);
    DEFINE(param, .name = "press", .is_trigger = true);
    STATE("a", .tags = LIST("calm"));
    STATE("b");
    ADD_WINDOW("b", "cancel", .from = 0.3);
    RULE("a", "b", .when = there);
    RULE("b", "a", .when = back);
}

START_TEST(arithmetic_that_overlaps_oscillates_at_real_values)
{
    define_toggle("hp / most < 0.3", "hp / most > 0.2");
    ck_assert_ptr_nonnull(strstr(checked(true), "both true at hp = 25, most = 100, so"));
    define_toggle("hp < most * 0.5 and has('calm')", "hp - 10 > 30 and is('b')");
    ck_assert_ptr_nonnull(strstr(checked(true), "both true at hp = 45, most = 100, so"));
}
END_TEST

START_TEST(a_gap_a_trigger_or_a_window_prevents_oscillation)
{
    static const char *const pairs[][2] = {{"hp / most < 0.2", "hp / most > 0.3"},
                                           {"hp * 2 < 10", "hp + 1 > 7"},
                                           {"press", "press"},
                                           {"hp < 5", "hp > 1 and has('cancel')"}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        define_toggle(pairs[i][0], pairs[i][1]);
        FINDS("");
    }
}
END_TEST

START_TEST(an_extended_expression_is_never_true_only_where_that_is_proved)
{
    static const char *const never[] = {"hp + most > 5 and hp + most < 3", "has('cancel')",
                                        "is('b') and press", "not has('calm')", "hp * 2 ~= hp * 2"};
    static const char *const possible[] = {"hp + 1 > 5", "has('shared')", "has('calm')",
                                           "hp / most ~= hp / most",
                                           "not (hp / most < 1) and not (hp / most >= 1)"};
    for (int i = 0; i < LENGTH(never); i++) {
        define_toggle(never[i], "press");
        FINDS("never-true:a ");
    }
    for (int i = 0; i < LENGTH(possible); i++) {
        define_toggle(possible[i], "press");
        FINDS("");
    }
}
END_TEST

START_TEST(a_rule_of_the_machine_that_would_leave_a_final_state_is_never_true)
{
    START("idle");
    STATE("idle", .to = LIST("dead"));
    STATE("dead", .final = true);
    RULE(NULL, "idle", .when = "is('dead')", .after = 3, .restart = true);
    SAYS("4: rule 1: \"is('dead')\" is never true in a state where the rule can fire\n");
}
END_TEST

START_TEST(one_sum_shadows_a_narrower_test_of_the_same_sum)
{
    define_toggle("hp - most < 50", "press");
    RULE("a", "b", .when = "hp - most < 10");
    FINDS("shadowed:a ");
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_final_state_is_never_a_dead_end);
    tcase_add_test(tests, a_rule_that_a_states_priority_refuses_is_no_way_out);
    tcase_add_test(tests, force_and_a_finished_rule_leave_a_state_with_a_priority);
    tcase_add_test(tests, a_rule_to_a_final_state_is_not_shadowed_by_an_earlier_one);
    tcase_add_test(tests, a_rule_that_a_window_turns_off_shadows_nothing);
    tcase_add_test(tests, the_items_of_an_on_entry_and_cues_lead_somewhere);
    tcase_add_test(tests, an_item_that_can_never_take_its_message_is_reported);
    tcase_add_test(tests, a_cue_or_window_after_the_states_end_is_reported);
    tcase_add_test(tests, a_state_that_can_last_longer_may_have_late_cues);
    tcase_add_test(tests, windowed_and_known_tags_count_in_near_misses);
    tcase_add_test(tests, arithmetic_that_overlaps_oscillates_at_real_values);
    tcase_add_test(tests, a_gap_a_trigger_or_a_window_prevents_oscillation);
    tcase_add_test(tests, an_extended_expression_is_never_true_only_where_that_is_proved);
    tcase_add_test(tests, a_rule_of_the_machine_that_would_leave_a_final_state_is_never_true);
    tcase_add_test(tests, one_sum_shadows_a_narrower_test_of_the_same_sum);
    return run_case("characters", tests);
}
