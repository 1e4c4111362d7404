/* Every wording of `why`. */
#include "support.h"

#define WHY_IS(expected) ck_assert_str_eq(why_text(hero), expected)

START_TEST(an_idle_agent_says_that_nothing_asks_for_a_move)
{
    START("a");
    STATE("a");
    SUBSET("shy");
    hero = SPAWN(.subset = "shy", .paused = true);
    WHY_IS("npc #1 is in a (0.00 s), subset shy, paused\n"
           "  tick 0: spawned in a\n"
           "  no request, change, rule or transit asks for a move");
}
END_TEST

START_TEST(the_last_move_names_its_cause)
{
    START("a");
    STATE("a", .to = LIST("b"));
    STATE("b", .tags = LIST("go"), .seconds = 2, .transit = "c");
    STATE("c");
    STATE("d");
    REQUEST("go");
    NUMBER("x");
    RULE("c", "d", .priority = -1, .after = 1);
    RULE(NULL, "c", .when = "x > 0");
    ON(NULL, "hit", .to = "b");
    spawn_hero();
    ask("go");
    tick(1);
    WHY_SAYS("tick 1: a -> b, for request go (priority 0)\n");
    tick(1);
    WHY_SAYS("tick 2: b -> c, by transit\n");
    tick(1);
    WHY_SAYS("tick 3: c -> d, by rule 1 of c (priority -1)\n");
    change("a", 0, 0);
    tick(1);
    WHY_SAYS("tick 4: d -> a, by a change\n");
    post("hit", 0, 0);
    tick(1);
    WHY_SAYS("tick 5: a -> b, on message hit\n");
    set_number("x", 1);
    tick(0.5);
    WHY_SAYS("tick 6: b -> c, by any-state rule 1 (x > 0)\n");
}
END_TEST

START_TEST(each_rule_says_what_keeps_it)
{
    START("a");
    STATE("a", .seconds = 3, .tags = LIST("calm"), .transit = "b");
    STATE("b");
    STATE("c", .when = "x > 9");
    NUMBER("x");
    BOOLEAN("armed");
    DEFINE(param, .name = "awake", .is_boolean = true, .value = 1);
    RULE(NULL, "b", .unless = LIST("calm"), .priority = 10);
    RULE(NULL, "a");
    RULE("a", "b", .finished = true);
    RULE("a", "b", .after = 2);
    RULE("a", "b", .when = "x > 1 and armed and awake");
    RULE("a", "b", .when = "x < 1", .steady = 4);
    RULE("a", "b", .steady = 4);
    RULE("a", "b", .when_fn = HANDLER);
    RULE("a", "c");
    spawn_hero();
    set_number("x", 0.5);
    tick(1);
    tick(0.255);
    WHY_IS(
        "npc #1 is in a (1.26 of 3.00 s)\n"
        "  tick 0: spawned in a\n"
        "  rule -> b  10  off: unless calm\n"
        "  rule -> a      off: a is active already\n"
        "  rule -> b      waits: a has not finished\n"
        "  rule -> b      waits: after 1.26 of 2.00 s\n"
        "  rule -> b      false: x > 1 and armed and awake (x = 0.5, armed = false, awake = true)\n"
        "  rule -> b      waits: steady for 1.26 of 4.00 s: x < 1 (x = 0.5)\n"
        "  rule -> b      waits: steady for 1.26 of 4.00 s: true\n"
        "  rule -> b      false: its `when` function\n"
        "  rule -> c      inadmissible: c needs x > 9 (x = 0.5)\n"
        "  transit -> b   waits: a has not finished");
}
END_TEST

START_TEST(why_calls_no_function_and_says_so)
{
    START("a");
    STATE("a");
    STATE("b");
    RULE("a", "b", .when_fn = NOTED, .steady = 1);
    RULE("a", "b", .when_fn = NOTED);
    RULE("a", "b");
    RULE("a", "a");
    spawn_hero();
    WHY_IS(
        "npc #1 is in a (0.00 s)\n"
        "  tick 0: spawned in a\n"
        "  rule -> b  not asked: it depends on a `when` function that no decision here has called\n"
        "  rule -> b  not asked: it depends on a `when` function that no decision here has called\n"
        "  rule -> b  moves: to b\n"
        "  rule -> a  outranked: rule 3 of a has the same priority, and it is written first");
    HEARD("");
}
END_TEST

static void define_worker(void)
{
    START("a");
    STATE("a", .tags = LIST("rest"), .to = LIST("b"));
    STATE("b", .tags = LIST("work"), .to = LIST("c", "d"), .seconds = 5);
    STATE("c", .tags = LIST("eat"));
    STATE("d", .tags = LIST("nap"));
    STATE("island", .tags = LIST("far"), .condition = LIST("eat", "nap"));
    STATE("attic", .when = "x > 0");
    NUMBER("x");
    REQUEST("work", .kind = LODE_STATE, .priority = 5);
    REQUEST("eat", .priority = 3, .timeout = 1);
    REQUEST("nap", .priority = 1, .kind = LODE_ACTION);
    REQUEST("rest");
    REQUEST("far", .kind = LODE_ACTION);
    SUBSET("diet", .disable = LIST("eat"));
    ON(NULL, "alarm", .to = "a");
    spawn_hero();
}

START_TEST(requests_say_who_holds_and_who_blocks)
{
    define_worker();
    ask("rest");
    WHY_SAYS("rest  0  reached: a has its tag");
    ask("work");
    tick(1);
    ask("eat");
    change("a", 0, 0);
    WHY_SAYS("  work      5  reached: b has its tag, which it holds\n"
             "  eat       3  held: request work holds its tag, and every route leaves it\n"
             "  change -> a  held: request work holds its tag");
    cancel("work");
    ask("nap");
    WHY_SAYS("  eat       3  waits: b has not finished\n"
             "  nap       1  blocked: request eat waits ahead of it\n"
             "  change -> a  moves: to a");
}
END_TEST

START_TEST(the_fields_say_what_the_text_does)
{
    const lode_why *why;
    define_worker();
    ask("work");
    tick(1);
    change("c", 0, 2);
    post("alarm", 0, 3);
    OK(lode_agent_why(hero, &why));
    OK(lode_agent_remove(hero, true, NULL));
    close_builder();
    ck_assert(why->number == 1 && why->time == 1 && why->length == 5 && !why->finished);
    ck_assert_str_eq(why->waiting, "4.00 s left");
    ck_assert_str_eq(why->subset, "default");
    ck_assert(why->last_move.cause == LODE_BY_REQUEST && why->last_move.tick == 1);
    ck_assert_str_eq(why->last_move.name, "work");
    ck_assert(why->candidate_count == 2 && why->message_count == 1 && why->lost_count == 0);
    const lode_reason *held = &why->candidates[1];
    ck_assert(held->cause == LODE_BY_CHANGE && held->verdict == LODE_HELD && held->priority == 2);
    say("%s %s %s %s", why->machine, held->from, held->to, held->by);
    HEARD("npc b c work");
    lode_free(why);
}
END_TEST

START_TEST(a_dropped_change_is_remembered_with_its_cause)
{
    define_worker();
    set_subset("diet");
    change("c", 0, 0);
    tick(1);
    WHY_SAYS("tick 1: change -> c was dropped, inadmissible: subset diet disables tag eat");
    change("island", 0, 0);
    tick(1);
    WHY_SAYS("was dropped, inadmissible: island needs request eat or nap");
    change("attic", 0, 0);
    tick(1);
    WHY_SAYS("was dropped, inadmissible: attic needs x > 0");
    ck_assert_ptr_null(strstr(why_text(hero), "x = "));
    ask("work");
    change("d", 0, 0);
    tick(1);
    WHY_SAYS("tick 4: change -> d was dropped, outranked: a higher candidate came first: "
             "request work (priority 5)");
    change("d", 0, 0);
    tick(1);
    WHY_SAYS("tick 5: change -> d was dropped, held: request work holds its tag");
}
END_TEST

START_TEST(a_change_that_history_led_to_a_forbidden_leaf_blames_what_forbids_that_leaf)
{
    START("top");
    STATE("top", .start = "a", .history = true);
    STATE("a", .parent = "top");
    STATE("b", .parent = "top", .transit = "out");
    STATE("out");
    SUBSET("shy", .disable = LIST("b"));
    hero = SPAWN(.state = "b", .subset = "shy");
    tick(1);
    change("top", 0, 0);
    WHY_SAYS("inadmissible: subset shy disables state b");
    tick(1);
    WHY_SAYS("change -> top was dropped, inadmissible: subset shy disables state b");
}
END_TEST

START_TEST(an_action_can_expire_on_its_way)
{
    START("a");
    STATE("a", .to = LIST("b"));
    STATE("b", .to = LIST("c"));
    STATE("c", .tags = LIST("nap"));
    REQUEST("nap", .kind = LODE_ACTION);
    spawn_hero();
    ask("nap");
    tick(1);
    WHY_SAYS("waits: the state is new, so the machine waits for the next tick");
    tick(1);
    WHY_SAYS("tick 2: request nap expired, it was on its way, in b");
}
END_TEST

START_TEST(an_unserved_request_is_remembered_with_its_cause)
{
    define_worker();
    ask("far");
    tick(1);
    tick(1);
    WHY_SAYS("tick 2: request far expired, no route from a");
    ask("nap");
    tick(1);
    tick(1);
    WHY_SAYS("tick 4: request nap expired, waits: b had not finished");
    ask("eat");
    ask("nap");
    tick(0.25);
    tick(0.25);
    WHY_SAYS("tick 6: request nap expired, blocked: request eat waits ahead of it");
    tick(1);
    WHY_SAYS("tick 7: request eat expired, waits: b had not finished");
}
END_TEST

START_TEST(an_unhandled_message_is_remembered_with_what_it_may_have_meant)
{
    START("a");
    STATE("a");
    STATE("b");
    ON("b", "alarm", .to = "a");
    spawn_hero();
    const char *const sent[] = {"alram", "alarm", "gossip"};
    for (int i = 0; i < LENGTH(sent); i++) {
        post(sent[i], 0, 0);
        tick(1);
        say("%s", strrchr(why_text(hero), '\n'));
    }
    HEARD("\n  tick 1: message alram was dropped, unhandled in a (did you mean \"alarm\"?)"
          "\n  tick 2: message alarm was dropped, unhandled in a"
          "\n  tick 3: message gossip was dropped, unhandled in a");
}
END_TEST

START_TEST(the_first_eight_pending_messages_are_listed_in_order)
{
    START("a");
    STATE("a");
    spawn_hero();
    for (int i = 0; i < 11; i++)
        post(numbered("m", i * 7 % 11), 0, i * 7 % 11);
    OK(lode_agent_busy(hero, LODE_FOREVER));
    WHY_SAYS("(0.00 s; busy until finish() is called)");
    WHY_SAYS("\n  message m0  due in the next tick\n  message m1  due in 1.00 s\n");
    WHY_SAYS("\n  message m7  due in 7.00 s\n  and 3 more messages");
}
END_TEST

START_TEST(labels_line_up_by_letters_and_a_very_long_one_stands_alone)
{
    static const char longest[] = "a_state_with_a_name_that_goes_on_and_on";
    START("a");
    STATE("a");
    STATE("caf\xc3\xa9");
    STATE(longest);
    RULE("a", "caf\xc3\xa9", .after = 1);
    RULE("a", longest, .after = 1);
    RULE("a", "a", .after = 1);
    spawn_hero();
    WHY_SAYS("\n  rule -> caf\xc3\xa9  waits");
    WHY_SAYS("_on_and_on  waits");
    WHY_SAYS("\n  rule -> a     waits");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, an_idle_agent_says_that_nothing_asks_for_a_move);
    tcase_add_test(tests, the_last_move_names_its_cause);
    tcase_add_test(tests, each_rule_says_what_keeps_it);
    tcase_add_test(tests, why_calls_no_function_and_says_so);
    tcase_add_test(tests, requests_say_who_holds_and_who_blocks);
    tcase_add_test(tests, the_fields_say_what_the_text_does);
    tcase_add_test(tests, a_dropped_change_is_remembered_with_its_cause);
    tcase_add_test(tests,
                   a_change_that_history_led_to_a_forbidden_leaf_blames_what_forbids_that_leaf);
    tcase_add_test(tests, an_action_can_expire_on_its_way);
    tcase_add_test(tests, an_unserved_request_is_remembered_with_its_cause);
    tcase_add_test(tests, an_unhandled_message_is_remembered_with_what_it_may_have_meant);
    tcase_add_test(tests, the_first_eight_pending_messages_are_listed_in_order);
    tcase_add_test(tests, labels_line_up_by_letters_and_a_very_long_one_stands_alone);
    return run_case("why", tests);
}
