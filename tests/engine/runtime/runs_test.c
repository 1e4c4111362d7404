/* `run` and its waits, without a coroutine. */
#include "support.h"

static lode_id awaited;
static double patience;

/* Waits once, as those two say. A poll goes on until the parameter is set. */
static lode_answer wait_once(const lode_call *call)
{
    static const char *const wakes[] = {"start", "poll", "message", "time", "close"};
    say(call->data ? "%s(%d) " : "%s ", wakes[call->wake], (int)call->data);
    if (call->wake == LODE_WAKE_START)
        OK(lode_agent_wait(call->agent, awaited, patience));
    bool polls = call->wake == LODE_WAKE_POLL && lode_agent_get(call->agent, 0) == 0;
    return call->wake == LODE_WAKE_START || polls ? LODE_YES : LODE_NO;
}

static void start_waiting(lode_id what, double seconds)
{
    awaited = what;
    patience = seconds;
    START("a");
    STATE("a", .run = FN(wait_once), .transit = "b", .exit = NOTED);
    STATE("b");
    NUMBER("ready");
    ON(NULL, "other", .handler = NOTED);
    spawn_hero();
    WHY_SAYS("(0.00 s; its run has not returned)");
    OK(lode_agent_settle(hero, NULL));
    HEARD("start ");
}

START_TEST(a_run_sleeps_through_its_wait_and_the_state_finishes_when_it_is_over)
{
    start_waiting(LODE_WAIT_TIME, 2.5);
    tick(1);
    WHY_SAYS("its run waits 1.50 s more");
    tick(1);
    HEARD("");
    tick(0.5);
    HEARD("time exit:a ");
}
END_TEST

START_TEST(a_wait_of_no_time_needs_a_tick_and_not_a_settle)
{
    start_waiting(LODE_WAIT_TIME, 0);
    WHY_SAYS("; its run waits)");
    OK(lode_agent_settle(hero, NULL));
    HEARD("");
    tick(0);
    HEARD("time exit:a ");
}
END_TEST

START_TEST(a_run_that_waits_for_ever_is_closed_before_the_exit)
{
    start_waiting(LODE_WAIT_TIME, LODE_FOREVER);
    WHY_SAYS("; its run waits)");
    tick(1e9);
    change("b", 0, 0);
    tick(1);
    HEARD("close exit:a ");
}
END_TEST

START_TEST(a_poll_is_called_in_each_tick_and_keeps_its_deadline)
{
    start_waiting(LODE_WAIT_POLL, 3);
    WHY_SAYS("its run waits until a function is true");
    tick(1);
    tick(1);
    tick(1);
    HEARD("poll poll time exit:a ");
}
END_TEST

START_TEST(a_settle_resumes_a_poll)
{
    start_waiting(LODE_WAIT_POLL, LODE_FOREVER);
    set_number("ready", 1);
    OK(lode_agent_settle(hero, NULL));
    HEARD("poll exit:a ");
}
END_TEST

START_TEST(an_awaited_message_beats_the_timeout_and_is_taken_before_the_next)
{
    start_waiting(message_id("bell"), 1);
    WHY_SAYS("its run waits for message bell");
    post("other", 1, 1);
    post("bell", 2, 1);
    post("other", 3, 1);
    tick(1);
    HEARD("on:other(1) message(2) exit:a on:other(3) ");
}
END_TEST

START_TEST(a_wait_for_a_message_times_out)
{
    start_waiting(message_id("bell"), 2);
    post("bell", 1, 2.5);
    tick(1);
    tick(1);
    HEARD("time exit:a ");
}
END_TEST

START_TEST(a_removal_closes_the_run_even_without_exits)
{
    start_waiting(LODE_WAIT_TIME, 5);
    OK(lode_agent_remove(hero, false, NULL));
    HEARD("close ");
}
END_TEST

static lode_answer wait_badly(const lode_call *call)
{
    static const char own[] = "only an agent's own `run` can wait";
    if (call->hook != LODE_RUN || call->agent.slot != hero.slot) {
        REFUSED(lode_agent_wait(hero, LODE_WAIT_TIME, 1), LODE_INVALID, own);
        return note_call(call);
    }
    REFUSED(lode_agent_wait(hero, -3, 1), LODE_INVALID, "cannot wait for the id -3");
    REFUSED(lode_agent_wait(hero, 0, 1), LODE_INVALID, "cannot wait for the id 0");
    REFUSED(lode_agent_wait(hero, LODE_WAIT_TIME, -2), LODE_INVALID,
            "a wait must be from 0 to 1000000000 seconds, not -2");
    say("again ");
    return LODE_YES;
}

START_TEST(a_refused_wait_leaves_the_run_to_be_called_in_the_next_tick)
{
    START("a");
    STATE("a", .run = FN(wait_badly), .update = FN(wait_badly));
    spawn_hero();
    SPAWN(0);
    ck_assert_int_eq(lode_agent_wait(hero, LODE_WAIT_TIME, 1), LODE_INVALID);
    tick(1);
    tick(1);
    HEARD("again run:a update:a update:a update:a again update:a ");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, a_run_sleeps_through_its_wait_and_the_state_finishes_when_it_is_over);
    tcase_add_test(tests, a_wait_of_no_time_needs_a_tick_and_not_a_settle);
    tcase_add_test(tests, a_run_that_waits_for_ever_is_closed_before_the_exit);
    tcase_add_test(tests, a_poll_is_called_in_each_tick_and_keeps_its_deadline);
    tcase_add_test(tests, a_settle_resumes_a_poll);
    tcase_add_test(tests, an_awaited_message_beats_the_timeout_and_is_taken_before_the_next);
    tcase_add_test(tests, a_wait_for_a_message_times_out);
    tcase_add_test(tests, a_removal_closes_the_run_even_without_exits);
    tcase_add_test(tests, a_refused_wait_leaves_the_run_to_be_called_in_the_next_tick);
    return run_case("runs", tests);
}
