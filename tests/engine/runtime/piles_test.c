/* Things that a long game could pile up, and the limits that stop them. */
#include "support.h"

static lode_answer spawn_like_and_leave(const lode_call *call)
{
    if (lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, NULL) != LODE_OK)
        say("%s", lode_world_error(world));
    OK(lode_agent_remove(call->agent, true, NULL));
    return LODE_NO;
}

START_TEST(an_enter_that_spawns_its_like_for_ever_is_stopped)
{
    START("a");
    STATE("a", .enter = FN(spawn_like_and_leave));
    spawn_hero();
    HEARD("spawn: too much deferred work: spawns, removals and endings of requests have caused "
          "each other 1048576 times, which looks like an endless loop");
    ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 0);
}
END_TEST

static lode_answer ask_and_cancel_again(const lode_call *call)
{
    if (lode_agent_request(call->agent, 0, 0, 0, NULL) == LODE_LIMIT)
        say("refused");
    OK(lode_agent_cancel(call->agent, 0, NULL));
    return LODE_NO;
}

START_TEST(an_ended_that_ends_its_request_again_for_ever_is_stopped)
{
    START("a", .ended = FN(ask_and_cancel_again));
    STATE("a");
    STATE("b", .tags = LIST("go"));
    REQUEST("go");
    spawn_hero();
    ask("go");
    cancel("go");
    HEARD("refused");
    ask("go");
    ck_assert_uint_eq(lode_agent_requests(hero, NULL, 0), 1);
}
END_TEST

START_TEST(a_broadcast_passes_over_a_paused_agent_that_could_never_take_it)
{
    START("a");
    STATE("a");
    STATE("b");
    ON("b", "wake", .handler = NOTED);
    hero = SPAWN(.paused = true);
    lode_id noise = message_id("noise");
    OK(lode_world_broadcast(world, noise, 1, 0));
    size_t bytes = books.bytes;
    for (int i = 0; i < 10000; i++)
        OK(lode_world_broadcast(world, noise, 1, 0));
    ck_assert_uint_eq(books.bytes, bytes);
    WHY_SAYS("message noise was dropped");

    OK(lode_world_broadcast(world, message_id("wake"), 2, 1));
    change("b", 0, 0);
    OK(lode_agent_resume(hero));
    tick(0.5);
    tick(0.5);
    HEARD("on:wake(2) ");
}
END_TEST

static lode_answer ignore_event(const lode_event *event)
{
    (void)event;
    return LODE_NO;
}

static lode_answer observe_briefly(const lode_call *call)
{
    (void)call;
    OK(lode_world_observe(world, ignore_event, NULL, 1U << LODE_EVENT_REMOVED));
    OK(lode_world_observe(world, ignore_event, NULL, 0));
    return LODE_NO;
}

static lode_answer observe_briefly_in_event(const lode_event *event)
{
    (void)event;
    return observe_briefly(NULL);
}

START_TEST(observers_that_a_handler_or_an_observer_stops_are_swept)
{
    START("a");
    STATE("a", .update = FN(observe_briefly));
    spawn_hero();
    OK(lode_world_observe(world, observe_briefly_in_event, NULL, 1U << LODE_EVENT_TICKED));
    tick(1);
    size_t bytes = books.bytes;
    for (int i = 0; i < 1000; i++)
        tick(1);
    ck_assert_uint_eq(books.bytes, bytes);
}
END_TEST

START_TEST(what_an_agent_needs_does_not_grow_with_the_names_that_its_world_knows)
{
    START("a");
    STATE("a");
    ON(NULL, "late", .handler = NOTED);
    for (int i = 0; i < 100000; i++)
        message_id(numbered("m", i));
    size_t bytes = books.bytes;
    spawn_hero();
    ck_assert_uint_lt(books.bytes - bytes, 100000);
    post("m0", 0, 0);
    post("late", 0, 0);
    tick(1);
    HEARD("on:late ");
}
END_TEST

/* The plain array is the model. */
START_TEST(hundreds_of_requests_stay_in_rank_order_through_calls_and_cancels)
{
    enum { COUNT = 300 };
    struct {
        int32_t priority;
        int arrival;
    } model[COUNT] = {{0}};
    START("a");
    STATE("a");
    for (int i = 0; i < COUNT; i++) {
        STATE("far", .tags = LIST(numbered("r", i)));
        REQUEST(numbered("r", i));
    }
    spawn_hero();
    uint32_t seed = 7;
    for (int step = 1; step <= 3000; step++) {
        seed = seed * 1664525U + 1013904223U;
        lode_id id = (lode_id)(seed >> 8) % COUNT;
        int32_t priority = (int32_t)(seed >> 20) % 5;
        if (seed >> 30 == 0) {
            OK(lode_agent_cancel(hero, id, NULL));
            model[id].arrival = 0;
        } else {
            OK(lode_agent_request(hero, id, 0, priority, NULL));
            if (!model[id].arrival || priority > model[id].priority)
                model[id].priority = priority;
            model[id].arrival = model[id].arrival ? model[id].arrival : step;
        }
        lode_active_request active[COUNT];
        size_t count = lode_agent_requests(hero, active, COUNT);
        size_t expected = 0;
        for (int i = 0; i < COUNT; i++)
            expected += model[i].arrival > 0;
        MUST(count == expected);
        for (size_t i = 0; i < count; i++) {
            MUST(active[i].priority == model[active[i].request].priority);
            MUST(i == 0 || active[i - 1].priority > active[i].priority ||
                 (active[i - 1].priority == active[i].priority &&
                  model[active[i - 1].request].arrival < model[active[i].request].arrival));
        }
        if (step % 100 == 0)
            tick(0.1);
    }
}
END_TEST

START_TEST(only_so_many_requests_can_be_active)
{
    START("a");
    STATE("a");
    for (int i = 0; i <= LODE_MAX_REQUESTS; i++) {
        STATE("far", .tags = LIST(numbered("r", i)));
        REQUEST(numbered("r", i));
    }
    spawn_hero();
    for (lode_id id = 0; id < LODE_MAX_REQUESTS; id++)
        OK(lode_agent_request(hero, id, 0, 0, NULL));
    REFUSED(lode_agent_request(hero, LODE_MAX_REQUESTS, 0, 0, NULL), LODE_LIMIT,
            "npc #1: at most 4096 requests can be active at once");
    OK(lode_agent_request(hero, 0, 0, 5, NULL));
    OK(lode_agent_cancel(hero, 1, NULL));
    OK(lode_agent_request(hero, LODE_MAX_REQUESTS, 0, 0, NULL));
}
END_TEST

static lode_answer spawn_like_on_message(const lode_call *call)
{
    lode_agent next = SPAWN(0);
    OK(lode_agent_send(next, call->name, 0, 0));
    return remove_self(call);
}

START_TEST(agents_that_spawn_each_other_for_ever_go_on_in_the_next_tick)
{
    START("a");
    STATE("a");
    ON(NULL, "go", .handler = FN(spawn_like_on_message));
    spawn_hero();
    post("go", 0, 0);
    for (int i = 1; i <= 2; i++) {
        ck_assert_int_eq(lode_world_tick(world, 1, NULL), LODE_FAILED);
        ck_assert_msg(strstr(said, "the world did not come to rest in 100000 rounds"), "%s", said);
        said[0] = '\0';
        ck_assert_int_gt(books.released_agents, i * LODE_MAX_ROUNDS);
        ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 1);
        OK(lode_world_check(world));
    }
}
END_TEST

START_TEST(a_closed_world_refuses_calls_until_it_is_destroyed)
{
    START("a");
    STATE("a");
    spawn_hero();
    post("hit", 1, 5);
    OK(lode_world_close(world));
    ck_assert(lode_world_closed(world) && books.held[1] == 0 && books.released_agents == 1);
    lode_id id;
    REFUSED(lode_world_tick(world, 1, NULL), LODE_STALE, "the world is closed");
    REFUSED(lode_agent_pause(hero), LODE_STALE, "the world is closed");
    REFUSED(lode_world_message(world, "hit", &id), LODE_STALE, "the world is closed");
    REFUSED(lode_world_broadcast(world, 0, 0, 0), LODE_STALE, "the world is closed");
    REFUSED(lode_world_observe(world, ignore_event, NULL, 1), LODE_STALE, "the world is closed");
    REFUSED(lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, NULL), LODE_STALE,
            "the world is closed");
    ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 0);
}
END_TEST

START_TEST(each_reader_takes_the_world_of_a_zeroed_handle)
{
    lode_agent none = {0};
    ck_assert(lode_world_time(none.world) == 0 && lode_world_moment(none.world) == 0);
    ck_assert(lode_world_ticks(none.world) == 0 && lode_world_agents(none.world, NULL, 0) == 0);
    ck_assert_ptr_null(lode_world_message_name(none.world, 0));
    ck_assert_ptr_null(lode_agent_layer_name(lode_agent_layer(none, NULL)));
    ck_assert_int_eq(lode_agent_find(none, LODE_STATES, NULL, &none), LODE_NONE);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, an_enter_that_spawns_its_like_for_ever_is_stopped);
    tcase_add_test(tests, an_ended_that_ends_its_request_again_for_ever_is_stopped);
    tcase_add_test(tests, a_broadcast_passes_over_a_paused_agent_that_could_never_take_it);
    tcase_add_test(tests, observers_that_a_handler_or_an_observer_stops_are_swept);
    tcase_add_test(tests, what_an_agent_needs_does_not_grow_with_the_names_that_its_world_knows);
    tcase_add_test(tests, hundreds_of_requests_stay_in_rank_order_through_calls_and_cancels);
    tcase_add_test(tests, only_so_many_requests_can_be_active);
    tcase_add_test(tests, agents_that_spawn_each_other_for_ever_go_on_in_the_next_tick);
    tcase_add_test(tests, a_closed_world_refuses_calls_until_it_is_destroyed);
    tcase_add_test(tests, each_reader_takes_the_world_of_a_zeroed_handle);
    return run_case("piles", tests);
}
