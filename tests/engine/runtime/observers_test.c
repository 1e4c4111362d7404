/* Observers, and what they may do while an event goes round. */
#include "support.h"

#define ALL ((1U << LODE_EVENT_CUE) - 1) /* all that note_event can name */
#define ONLY(kind) (1U << LODE_EVENT_##kind)

static char first[] = "1", second[] = "2", third[] = "3";

static lode_answer note_event(const lode_event *event)
{
    static const char *const kinds[] = {"spawned", "requested",  "ended",    "message", "decided",
                                        "moved",   "oscillated", "restored", "removed", "ticked"};
    lode_agent who = event->agent;
    say("%s%s", event->user ? (const char *)event->user : "", kinds[event->kind]);
    if (event->from != LODE_NONE || event->to != LODE_NONE)
        say(":%s>%s", name_in(who, LODE_STATES, event->from), name_in(who, LODE_STATES, event->to));
    if (event->kind == LODE_EVENT_MESSAGE)
        say(":%s%s", lode_world_message_name(world, event->name), event->handled ? "" : "?");
    else if (event->name != LODE_NONE && event->cause == LODE_BY_REQUEST)
        say(":%s@%d", name_in(who, LODE_REQUESTS, event->name), (int)event->priority);
    say(event->kind == LODE_EVENT_ENDED ? ":%s " : " ", ending_names[event->ending]);
    ck_assert(!who.world == (event->kind == LODE_EVENT_TICKED));
    return LODE_NO;
}

static void define_npc(void)
{
    START("a");
    STATE("a", .to = LIST("b"), .tags = LIST("rest"));
    STATE("b", .to = LIST("a"), .tags = LIST("go"));
    STATE("c");
    REQUEST("go", .kind = LODE_JOB, .priority = 2, .exit = "rest");
    ON(NULL, "ping", .handler = HANDLER);
}

START_TEST(an_observer_is_told_of_a_whole_life)
{
    define_npc();
    OK(lode_world_observe(world, note_event, NULL, ALL));
    spawn_hero();
    ask("go");
    ask("go");
    post("ping", 0, 0);
    post("pong", 0, 0);
    tick(1);
    HEARD("spawned:->a requested:go@2 decided:a>b:go@2 moved:a>b:go@2 decided:b>- message:ping "
          "message:pong? "
          "ticked ");
    tick(1);
    HEARD("ended:go@2:expired requested:rest@2 decided:b>a:rest@2 moved:b>a:rest@2 "
          "ended:rest@2:done decided:a>- ticked ");
    OK(lode_agent_remove(hero, true, NULL));
    HEARD("removed:a>- ");
}
END_TEST

START_TEST(observing_again_replaces_the_kinds_and_none_ends_it)
{
    REFUSED(lode_world_observe(world, NULL, NULL, ALL), LODE_INVALID,
            "observe: there is no observer");
    OK(lode_world_observe(world, note_event, third, 0));
    OK(lode_world_observe(world, note_event, first, ALL));
    OK(lode_world_observe(world, note_event, second, ALL));
    tick(1);
    OK(lode_world_observe(world, note_event, first, ONLY(MOVED)));
    tick(1);
    OK(lode_world_observe(world, note_event, second, 0));
    tick(1);
    OK(lode_world_observe(world, note_event, first, ONLY(TICKED)));
    tick(1);
    HEARD("1ticked 2ticked 2ticked 1ticked ");
}
END_TEST

static lode_answer reshuffle(const lode_event *event)
{
    static char crowd[50];
    ck_assert_ptr_eq(event->context, &books);
    OK(lode_world_observe(world, reshuffle, NULL, 0));
    OK(lode_world_observe(world, note_event, first, 0));
    OK(lode_world_observe(world, note_event, third, ALL));
    OK(lode_world_observe(world, note_event, first, ALL));
    for (int i = 0; i < LENGTH(crowd); i++)
        OK(lode_world_observe(world, note_event, &crowd[i], ONLY(MOVED)));
    return LODE_NO;
}

START_TEST(in_mid_event_a_removed_observer_is_not_told_and_a_new_one_waits_for_the_next)
{
    OK(lode_world_observe(world, reshuffle, NULL, ALL));
    OK(lode_world_observe(world, note_event, first, ALL));
    OK(lode_world_observe(world, note_event, second, ALL));
    OK(lode_world_tick(world, 1, &books));
    HEARD("2ticked ");
    tick(1);
    HEARD("2ticked 3ticked 1ticked ");
}
END_TEST

static lode_answer fail_to_observe(const lode_event *event)
{
    (void)event;
    return LODE_ERROR;
}

START_TEST(a_failed_observer_stops_no_other)
{
    OK(lode_world_observe(world, fail_to_observe, NULL, ALL));
    OK(lode_world_observe(world, note_event, NULL, ALL));
    REFUSED(lode_world_tick(world, 1, NULL), LODE_FAILED, "an observer failed");
    HEARD("ticked ");
}
END_TEST

static lode_answer meddle(const lode_event *event)
{
    OK(lode_world_observe(world, meddle, event->user, 0));
    if (event->user == first)
        change("c", 3, 9);
    else if (event->user == second)
        OK(lode_agent_remove(hero, true, NULL));
    else
        ask_with("go", 2, LODE_DECLARED);
    return LODE_NO;
}

static void meddle_in_a_decision(char *how)
{
    define_npc();
    STATE("b", .enter = NOTED);
    STATE("c", .enter = NOTED);
    spawn_hero();
    ask_with("go", 1, LODE_DECLARED);
    OK(lode_world_observe(world, meddle, how, ONLY(DECIDED)));
    tick(1);
}

START_TEST(an_observer_that_alters_the_agent_has_it_decide_again)
{
    meddle_in_a_decision(first);
    HEARD("enter:c(3) ");
}
END_TEST

START_TEST(an_observer_that_removes_the_agent_stops_its_move)
{
    meddle_in_a_decision(second);
    HEARD("");
    ck_assert_int_eq(books.released_agents, 1);
}
END_TEST

START_TEST(a_move_carries_the_data_that_an_observer_gave_its_request)
{
    meddle_in_a_decision(third);
    HEARD("enter:b(2) ");
    ck_assert_int_eq(books.held[1], 0);
}
END_TEST

START_TEST(an_oscillation_is_told_once_a_streak)
{
    START("a");
    STATE("a", .transit = "b");
    STATE("b", .transit = "a");
    spawn_hero();
    OK(lode_world_observe(world, note_event, NULL, ONLY(OSCILLATED)));
    for (int i = 0; i < 6; i++)
        tick(1);
    HEARD("");
    for (int i = 0; i < 20; i++)
        tick(1);
    HEARD("oscillated:a>b ");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, an_observer_is_told_of_a_whole_life);
    tcase_add_test(tests, observing_again_replaces_the_kinds_and_none_ends_it);
    tcase_add_test(tests,
                   in_mid_event_a_removed_observer_is_not_told_and_a_new_one_waits_for_the_next);
    tcase_add_test(tests, a_failed_observer_stops_no_other);
    tcase_add_test(tests, an_observer_that_alters_the_agent_has_it_decide_again);
    tcase_add_test(tests, an_observer_that_removes_the_agent_stops_its_move);
    tcase_add_test(tests, a_move_carries_the_data_that_an_observer_gave_its_request);
    tcase_add_test(tests, an_oscillation_is_told_once_a_streak);
    return run_case("observers", tests);
}
