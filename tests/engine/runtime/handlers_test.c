/* Handlers as a C host writes them: what they are given, what they may do, and their failures. */
#include "support.h"

static int owner, handler_user, outer_context, inner_context;

static lode_answer check_pointers(const lode_call *call)
{
    ck_assert_ptr_eq(call->owner, &owner);
    ck_assert_ptr_eq(call->user, &handler_user);
    ck_assert_ptr_eq(call->context, &outer_context);
    ck_assert_ptr_eq(lode_agent_owner(call->agent), &owner);
    ck_assert_uint_eq(call->agent.generation, hero.generation);
    ck_assert(call->hook != LODE_UPDATE || call->dt == 0.25);
    note_call(call);
    if (call->hook == LODE_EXIT)
        say("to:%s ", name_in(hero, LODE_STATES, call->to));
    return call->hook == LODE_WHEN ? LODE_YES : LODE_NO;
}

START_TEST(every_handler_gets_the_owner_its_own_user_and_the_context_of_the_call)
{
    lode_handler each = {check_pointers, &handler_user};
    START("a", .update = each, .moved = each, .ended = each);
    STATE("a", .to = LIST("b"), .enter = each, .update = each, .run = each, .exit = each);
    STATE("b", .tags = LIST("go"), .when_fn = each, .enter = each, .exit = each);
    REQUEST("go");
    ON(NULL, "ping", .handler = each);
    build();
    OK(lode_world_spawn(world, &(lode_spawn_def){machine, &owner, .data = 1}, &hero,
                        &outer_context));
    OK(lode_agent_call(hero, message_id("ping"), 2, &outer_context));
    post("ping", 3, 0);
    ask_with("go", 4, LODE_DECLARED);
    OK(lode_world_tick(world, 0.25, &outer_context));
    OK(lode_agent_remove(hero, true, &outer_context));
    HEARD("enter:a(1) call:ping(2) run:a on:ping(3) update:- update:a when:- exit:a to:b "
          "enter:b(4) moved:a>b done:go(4) exit:b to:- ");
}
END_TEST

static lode_answer note_context(const lode_call *call)
{
    say(call->context == &inner_context ? "inner " : "outer ");
    if (call->hook == LODE_UPDATE)
        OK(lode_agent_call(call->agent, message_id("ping"), 0, &inner_context));
    return LODE_NO;
}

START_TEST(a_nested_call_has_its_own_context_and_the_outer_one_comes_back)
{
    START("a", .update = FN(note_context));
    STATE("a", .update = FN(note_context));
    ON("a", "ping", .handler = FN(note_context));
    spawn_hero();
    OK(lode_world_tick(world, 1, &outer_context));
    HEARD("outer inner outer inner ");
}
END_TEST

START_TEST(call_runs_only_handlers)
{
    START("a");
    STATE("a");
    STATE("b");
    ON("a", "hit", .to = "b");
    ON("b", "ping", .handler = NOTED);
    spawn_hero();
    OK(lode_agent_call(hero, message_id("hit"), 0, NULL));
    OK(lode_agent_call(hero, message_id("ping"), 0, NULL));
    OK(lode_agent_call(hero, message_id("news"), 0, NULL));
    tick(1);
    IS_IN(hero, "a");
    HEARD("");
}
END_TEST

static lode_answer try_to_drive(const lode_call *call)
{
    const lode_save *save;
    bool can_save = lode_agent_save(call->agent, &save) == LODE_OK;
    ck_assert(can_save || call->hook == LODE_EXIT || call->hook == LODE_RUN);
    REFUSED(lode_world_tick(world, 1, NULL), LODE_BUSY, "cannot tick from inside a handler");
    REFUSED(lode_agent_tick(call->agent, 1, NULL), LODE_BUSY, "cannot tick from inside a handler");
    REFUSED(lode_agent_settle(call->agent, NULL), LODE_BUSY, "cannot settle from inside a handler");
    REFUSED(lode_agent_restore(call->agent, save, NULL), LODE_BUSY,
            "cannot restore from inside a handler");
    REFUSED(lode_world_reload(world, machine, machine, NULL, NULL), LODE_BUSY,
            "cannot reload from inside a handler");
    REFUSED(lode_world_destroy(world), LODE_BUSY, "cannot close the world from inside a handler");
    lode_free(save);
    note_call(call);
    return call->hook == LODE_WHEN ? LODE_YES : LODE_NO;
}

START_TEST(no_handler_can_tick_settle_restore_reload_or_close)
{
    lode_handler each = FN(try_to_drive);
    START("a", .moved = each, .ended = each);
    STATE("a", .to = LIST("b"), .enter = each, .update = each, .run = each, .exit = each);
    STATE("b", .tags = LIST("go"), .when_fn = each);
    REQUEST("go");
    ON(NULL, "ping", .handler = each);
    spawn_hero();
    post("ping", 0, 0);
    ask("go");
    tick(1);
    HEARD("enter:a run:a on:ping update:a when:- exit:a moved:a>b done:go ");
    ck_assert_uint_eq(lode_world_ticks(world), 1);
}
END_TEST

static lode_answer try_to_plan(const lode_call *call)
{
    const lode_route *route;
    REFUSED(lode_agent_route(call->agent, 0, &route, NULL), LODE_BUSY,
            "cannot plan a route from inside a `when` function");
    ck_assert_ptr_null(route);
    return LODE_YES;
}

static lode_answer plan(const lode_call *call)
{
    (void)call;
    say("%s", route_text("go"));
    return LODE_NO;
}

START_TEST(an_update_can_plan_a_route_and_a_when_function_cannot)
{
    START("a");
    STATE("a", .to = LIST("b"), .update = FN(plan));
    STATE("b", .tags = LIST("go"), .when_fn = FN(try_to_plan));
    REQUEST("go");
    spawn_hero();
    tick(1);
    HEARD("b ");
}
END_TEST

static lode_answer change_and_fail(const lode_call *call)
{
    OK(lode_agent_change(call->agent, state_id("b"), 7, 0));
    return LODE_ERROR;
}

START_TEST(a_failed_handler_loses_its_say_and_the_first_failure_is_reported)
{
    START("a");
    STATE("a", .update = FN(change_and_fail));
    STATE("b");
    spawn_hero();
    lode_agent second = SPAWN(0);
    REFUSED(lode_world_tick(world, 1, NULL), LODE_FAILED, "npc #1, state \"a\": update failed");
    IS_IN(hero, "a");
    IS_IN(second, "a");
    ck_assert_int_eq(books.held[7], 0);
}
END_TEST

static lode_answer make_a_bad_call(const lode_call *call)
{
    ck_assert_int_eq(lode_agent_busy(call->agent, -5), LODE_INVALID);
    return LODE_NO;
}

START_TEST(a_refusal_later_in_the_tick_does_not_hide_a_failure)
{
    START("a", .update = FN(answer_error));
    STATE("a", .update = FN(make_a_bad_call));
    spawn_hero();
    REFUSED(lode_world_tick(world, 1, NULL), LODE_FAILED, "npc #1, state \"a\": update failed");
}
END_TEST

START_TEST(each_call_that_runs_a_failing_handler_does_its_work_and_says_so)
{
    lode_handler failing = FN(answer_error);
    const lode_route *route;
    START("a", .ended = failing);
    STATE("a", .to = LIST("b"), .enter = failing, .exit = failing, .run = failing);
    STATE("b", .tags = LIST("go"), .when_fn = failing);
    REQUEST("go");
    ON(NULL, "ping", .handler = failing);
    build();
    REFUSED(lode_world_spawn(world, &(lode_spawn_def){machine}, &hero, NULL), LODE_FAILED,
            "npc #1, state \"a\": enter failed");
    REFUSED(lode_agent_call(hero, message_id("ping"), 0, NULL), LODE_FAILED,
            "npc #1, state \"a\": on failed");
    REFUSED(lode_agent_settle(hero, NULL), LODE_FAILED, "npc #1, state \"a\": run failed");
    REFUSED(lode_agent_route(hero, 0, &route, NULL), LODE_FAILED,
            "npc #1, state \"a\": when failed");
    ck_assert_str_eq(route->obstacle, "b needs its `when` function");
    lode_free(route);
    ask("go");
    REFUSED(lode_agent_cancel(hero, 0, NULL), LODE_FAILED, "npc #1, state \"a\": ended failed");
    REFUSED(lode_agent_remove(hero, true, NULL), LODE_FAILED, "npc #1, state \"a\": exit failed");
    ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 0);
}
END_TEST

START_TEST(an_agent_that_is_removed_in_its_turn_skips_the_rest_of_it)
{
    static const char *const expected[] = {
        "exit:a ",
        "expired:go exit:a ",
        "expired:go run:a exit:a ",
        "expired:go run:a on:ping exit:a ",
        "expired:go run:a on:ping update:- exit:a ",
        "expired:go run:a on:ping update:- update:top exit:a ",
        "expired:go run:a on:ping update:- update:top update:a exit:a ",
    };
    lode_handler steps[LENGTH(expected)];
    for (int i = 0; i < LENGTH(steps); i++)
        steps[i] = i == _i ? (lode_handler){remove_self, NULL} : NOTED;
    START("top", .update = steps[3], .ended = steps[0], .moved = NOTED);
    STATE("top", .start = "a", .update = steps[4]);
    STATE("a", .parent = "top", .update = steps[5], .run = steps[1], .exit = NOTED);
    STATE("b", .tags = LIST("go"));
    REQUEST("go", .kind = LODE_ACTION);
    ON(NULL, "ping", .handler = steps[2]);
    RULE("a", "b", .when_fn = steps[6]);
    const lode_save *save;
    build();
    spawn_hero();
    ask("go");
    post("ping", 0, 0);
    OK(lode_agent_save(hero, &save));
    /* As if the action had been called before the last tick, and not since. */
    ((lode_saved_request *)save->requests)->called = false;
    OK(lode_agent_restore(hero, save, NULL));
    lode_free(save);
    tick(1);
    HEARD(expected[_i]);
    ck_assert_int_eq(books.released_agents, 1);
}
END_TEST

START_TEST(an_agent_that_is_removed_while_it_settles_skips_the_rest)
{
    static const char *const expected[] = {"", "run:a ", "run:a done:stay ",
                                           "run:a done:stay when:- "};
    lode_handler steps[LENGTH(expected)];
    for (int i = 0; i < LENGTH(steps); i++)
        steps[i] = i == _i ? FN(remove_self) : NOTED;
    START("a", .ended = _i < 1 ? HANDLER : steps[1], .moved = NOTED);
    STATE("a", .tags = LIST("stay"), .run = steps[0]);
    STATE("b");
    REQUEST("stay");
    ON(NULL, "ping", .handler = steps[3]);
    RULE("a", "b", .when_fn = steps[2], .steady = 1);
    spawn_hero();
    ask("stay");
    post("ping", 0, 0);
    OK(lode_agent_settle(hero, NULL));
    HEARD(expected[_i]);
    ck_assert_int_eq(books.released_agents, 1);
}
END_TEST

static lode_answer end_work(const lode_call *call)
{
    (void)call;
    cancel("work");
    return LODE_NO;
}

START_TEST(a_job_queues_no_exit_if_it_ends_on_its_way_in_or_is_overridden)
{
    START("a");
    STATE("a", .to = LIST("b"), .exit = _i == 0 ? FN(end_work) : HANDLER);
    STATE("b", .tags = LIST("work"), .to = LIST("c"));
    STATE("c", .tags = LIST("rest"));
    REQUEST("work", .kind = LODE_JOB, .exit = "rest", .duration = 9);
    spawn_hero();
    ask("work");
    tick(1);
    if (_i == 1) {
        change("a", 0, 1);
        tick(1);
    }
    IS_IN(hero, _i == 0 ? "b" : "a");
    ck_assert_uint_eq(lode_agent_requests(hero, NULL, 0), 0);
}
END_TEST

static lode_answer ask_while_leaving(const lode_call *call)
{
    ask_with("go", 5, LODE_DECLARED);
    OK(lode_agent_remove(hero, true, NULL));
    return note_call(call);
}

START_TEST(an_agent_that_has_left_takes_no_request_and_is_removed_once)
{
    START("a", .ended = FN(ask_while_leaving));
    STATE("a", .exit = NOTED);
    STATE("b", .tags = LIST("go"));
    REQUEST("go");
    spawn_hero();
    ask("go");
    OK(lode_agent_remove(hero, false, NULL));
    HEARD("cancelled:go ");
    ck_assert_int_eq(books.released_agents, 1);
}
END_TEST

static lode_answer call_deeper(const lode_call *call)
{
    ++*(int *)call->context;
    lode_status status = lode_agent_call(call->agent, call->name, 0, call->context);
    if (status == LODE_LIMIT)
        say("%s", lode_world_error(world));
    return LODE_NO;
}

START_TEST(calls_nest_64_deep_and_no_further)
{
    int depth = 0;
    START("a");
    STATE("a");
    ON(NULL, "again", .handler = FN(call_deeper));
    spawn_hero();
    OK(lode_agent_call(hero, message_id("again"), 0, &depth));
    ck_assert_int_eq(depth, LODE_MAX_NESTING);
    HEARD("calls nest more than 64 deep");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, an_agent_that_is_removed_while_it_settles_skips_the_rest, 0, 4);
    tcase_add_loop_test(tests, a_job_queues_no_exit_if_it_ends_on_its_way_in_or_is_overridden, 0,
                        2);
    tcase_add_loop_test(tests, an_agent_that_is_removed_in_its_turn_skips_the_rest_of_it, 0, 7);
    tcase_add_test(tests, every_handler_gets_the_owner_its_own_user_and_the_context_of_the_call);
    tcase_add_test(tests, a_nested_call_has_its_own_context_and_the_outer_one_comes_back);
    tcase_add_test(tests, call_runs_only_handlers);
    tcase_add_test(tests, no_handler_can_tick_settle_restore_reload_or_close);
    tcase_add_test(tests, an_update_can_plan_a_route_and_a_when_function_cannot);
    tcase_add_test(tests, a_failed_handler_loses_its_say_and_the_first_failure_is_reported);
    tcase_add_test(tests, a_refusal_later_in_the_tick_does_not_hide_a_failure);
    tcase_add_test(tests, each_call_that_runs_a_failing_handler_does_its_work_and_says_so);
    tcase_add_test(tests, an_agent_that_has_left_takes_no_request_and_is_removed_once);
    tcase_add_test(tests, calls_nest_64_deep_and_no_further);
    return run_case("handlers", tests);
}
