/* Many agents: their order, their sleep and their alarms; and the limits of a world. */
#include "../sentry.h"
#include "support.h"

static uint32_t last_number, turns;

static lode_answer count_turn(const lode_call *call)
{
    MUST(lode_agent_number(call->agent) > last_number);
    last_number = lode_agent_number(call->agent);
    turns++;
    return LODE_NO;
}

/* Those that had a turn had it in the order of spawning. */
static uint32_t turns_in_a_tick(double dt)
{
    last_number = turns = 0;
    tick(dt);
    return turns;
}

static lode_agent *spawn_crowd(size_t count)
{
    lode_agent *crowd = malloc(count * sizeof *crowd);
    MUST(crowd);
    for (size_t i = 0; i < count; i++)
        crowd[i] = SPAWN(0);
    return crowd;
}

START_TEST(the_few_who_are_woken_among_300000_sleepers_have_their_turns_in_order)
{
    static const size_t woken[] = {299999, 262144, 262143, 8192, 4096, 4095, 64, 63, 0};
    START("a");
    STATE("a");
    ON(NULL, "ping", .handler = FN(count_turn));
    lode_agent *crowd = spawn_crowd(300000);
    ck_assert_uint_eq(turns_in_a_tick(1), 0);
    for (int chosen = 1; chosen < 1 << LENGTH(woken); chosen++) {
        uint32_t count = 0;
        for (int i = 0; i < LENGTH(woken); i++)
            if (chosen >> i & 1) {
                OK(lode_agent_send(crowd[woken[i]], 0, 0, 0));
                count++;
            }
        MUST(turns_in_a_tick(1) == count);
    }
    free(crowd);
}
END_TEST

START_TEST(every_alarm_rings_in_its_own_tick_through_removals_and_compaction)
{
    enum { COUNT = 6000, TICKS = 60 };
    static uint32_t due[COUNT];
    uint32_t seed = 1;
    START("a");
    STATE("a", .transit = "b");
    STATE("b", .enter = FN(count_turn));
    lode_agent *crowd = spawn_crowd(COUNT);
    for (int i = 0; i < COUNT; i++) {
        due[i] = 2 + next_roll(&seed) % (TICKS - 1);
        OK(lode_agent_busy(crowd[i], due[i]));
    }
    for (uint32_t now = 1; now <= TICKS; now++) {
        uint32_t expected = 0;
        for (int i = 0; i < COUNT; i++) {
            uint32_t roll = next_roll(&seed) % 100;
            if (due[i] > 0 && roll < 5) {
                OK(lode_agent_remove(crowd[i], true, NULL));
                due[i] = 0;
            } else if (due[i] >= now && roll < 15) {
                due[i] = now + next_roll(&seed) % (TICKS + 1 - now);
                OK(lode_agent_busy(crowd[i], due[i] - (now - 1)));
            }
            expected += due[i] == now;
        }
        ck_assert_uint_eq(turns_in_a_tick(1), expected);
        for (int i = 0; i < COUNT; i++)
            MUST(due[i] == 0 || lode_agent_is(crowd[i], state_id("b")) == (due[i] <= now));
    }
    ck_assert_uint_lt(lode_world_agents(world, NULL, 0), COUNT / 10);
    free(crowd);
}
END_TEST

static lode_answer be_reborn(const lode_call *call)
{
    count_turn(call);
    SPAWN(0);
    return remove_self(call);
}

START_TEST(a_crowd_that_replaces_itself_in_each_tick_stops_needing_more_memory)
{
    START("a");
    STATE("a", .update = FN(be_reborn));
    free(spawn_crowd(200));
    size_t bytes = 0;
    for (int i = 0; i < 100; i++) {
        bytes = i == 10 ? books.bytes : bytes;
        MUST(turns_in_a_tick(1) == 200);
    }
    ck_assert_uint_eq(books.bytes, bytes);
}
END_TEST

START_TEST(the_list_and_a_broadcast_pass_over_the_removed)
{
    lode_agent listed[3] = {{0}};
    START("a");
    STATE("a");
    ON(NULL, "ping", .handler = FN(count_turn));
    lode_agent *crowd = spawn_crowd(4);
    OK(lode_agent_remove(crowd[0], true, NULL));
    SPAWN(0);
    ck_assert_uint_eq(lode_world_agents(world, listed, 2), 4);
    ck_assert(lode_agent_number(listed[0]) == 2 && lode_agent_number(listed[1]) == 3);
    ck_assert_ptr_null(listed[2].world);
    OK(lode_world_broadcast(world, 0, 1, 2));
    ck_assert_int_eq(books.held[1], 4);
    ck_assert_uint_eq(turns_in_a_tick(1), 0);
    ck_assert_uint_eq(turns_in_a_tick(1), 4);
    free(crowd);
}
END_TEST

START_TEST(a_world_holds_only_so_many_pending_messages)
{
    const lode_save *save;
    START("a");
    STATE("a");
    spawn_hero();
    lode_id ping = message_id("ping");
    post("ping", 0, 0);
    OK(lode_agent_save(hero, &save));
    for (int i = 1; i < LODE_MAX_MESSAGES + 16; i++)
        OK(lode_agent_send(hero, ping, 0, 0));
    REFUSED(lode_agent_send(hero, ping, 1, 0), LODE_LIMIT,
            "too many pending messages: a world holds 1048576, plus 16 for each agent; "
            "messages pile up for an agent that is paused, or if they have long delays");
    ck_assert_int_eq(lode_world_broadcast(world, ping, 1, 0), LODE_LIMIT);
    ck_assert_int_eq(lode_world_spawn(world, &(lode_spawn_def){machine, .saved = save}, NULL, NULL),
                     LODE_LIMIT);
    lode_free(save);
    tick(1);
    post("ping", 1, 0);
}
END_TEST

START_TEST(a_world_knows_only_so_many_names_of_messages)
{
    static const char bad_name[] = "a message's name must have from 1 to 1024 bytes";
    char name[LODE_MAX_NAME + 2] = {0};
    lode_id id;
    REFUSED(lode_world_message(world, NULL, &id), LODE_INVALID, bad_name);
    REFUSED(lode_world_message(world, name, &id), LODE_INVALID, bad_name);
    memset(name, 'x', LODE_MAX_NAME + 1);
    REFUSED(lode_world_message(world, name, &id), LODE_INVALID, bad_name);
    ck_assert_int_eq(message_id(name + 1), 0);
    for (int i = 1; i < LODE_MAX_MESSAGE_NAMES; i++)
        MUST(message_id(numbered("m", i)) == i);
    REFUSED(lode_world_message(world, "one more", &id), LODE_LIMIT,
            "a world knows at most 1048576 names of messages");
    ck_assert_int_eq(message_id("m7"), 7);

    START("a");
    STATE("a");
    ON(NULL, "one more", .to = "a");
    build();
    ck_assert_int_eq(lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, NULL), LODE_LIMIT);
}
END_TEST

START_TEST(a_clock_runs_for_a_century_and_no_further)
{
    static const char words[] = "the clock cannot run for more than 100 years";
    START("a");
    STATE("a");
    hero = SPAWN(.paused = true);
    for (int i = 0; i < 3; i++) {
        tick(1e9);
        OK(lode_agent_tick(hero, 1e9, NULL));
    }
    REFUSED(lode_world_tick(world, 1e9, NULL), LODE_LIMIT, words);
    REFUSED(lode_agent_tick(hero, 1e9, NULL), LODE_LIMIT, words);
    ck_assert(lode_world_time(world) == 3e9 && lode_agent_time(hero) == 3e9);
    tick(1);
}
END_TEST

START_TEST(a_settle_gives_up_on_a_cycle_and_names_as_much_of_it_as_it_remembers)
{
    static const char *const words[] = {
        "npc #1 did not settle in 1000 steps: it repeats s1 -> s2 -> s0 -> s1",
        "npc #1 did not settle in 1000 steps: it repeats s25 -> s26 -> s27 -> s28 -> s29 -> s30 -> "
        "s31 -> s32 -> s33 -> s34 -> s35 -> s36 -> s37 -> s38 -> s39 -> s0"};
    int length = _i == 0 ? 3 : 40;
    START("s0");
    for (int i = 0; i < length; i++)
        STATE(numbered("s", i), .transit = numbered("s", (i + 1) % length));
    spawn_hero();
    REFUSED(lode_agent_settle(hero, NULL), LODE_LIMIT, words[_i]);
    tick(1);
    IS_IN(hero, _i == 0 ? "s2" : "s1");
}
END_TEST

START_TEST(a_settle_that_gives_up_says_so_even_if_handlers_failed)
{
    START("a");
    STATE("a", .transit = "a", .exit = FN(answer_error));
    spawn_hero();
    REFUSED(lode_agent_settle(hero, NULL), LODE_LIMIT,
            "npc #1 did not settle in 1000 steps: it repeats a -> a");
}
END_TEST

static lode_answer ask_in_vain(const lode_call *call)
{
    change("shut", 0, 0);
    OK(lode_agent_send(hero, call->name, 0, 0));
    return LODE_NO;
}

START_TEST(a_settle_gives_up_on_messages_that_keep_coming)
{
    START("a");
    STATE("a");
    STATE("shut", .when = "false");
    ON(NULL, "knock", .handler = FN(ask_in_vain));
    spawn_hero();
    post("knock", 0, 0);
    REFUSED(lode_agent_settle(hero, NULL), LODE_LIMIT,
            "npc #1 did not settle in 1000 steps: messages, changes, triggers or `run` keep it "
            "going in a");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, a_settle_gives_up_on_a_cycle_and_names_as_much_of_it_as_it_remembers,
                        0, 2);
    tcase_add_test(tests, the_few_who_are_woken_among_300000_sleepers_have_their_turns_in_order);
    tcase_add_test(tests, every_alarm_rings_in_its_own_tick_through_removals_and_compaction);
    tcase_add_test(tests, a_crowd_that_replaces_itself_in_each_tick_stops_needing_more_memory);
    tcase_add_test(tests, the_list_and_a_broadcast_pass_over_the_removed);
    tcase_add_test(tests, a_world_holds_only_so_many_pending_messages);
    tcase_add_test(tests, a_world_knows_only_so_many_names_of_messages);
    tcase_add_test(tests, a_clock_runs_for_a_century_and_no_further);
    tcase_add_test(tests, a_settle_gives_up_on_messages_that_keep_coming);
    tcase_add_test(tests, a_settle_that_gives_up_says_so_even_if_handlers_failed);
    return run_case("crowds", tests);
}
