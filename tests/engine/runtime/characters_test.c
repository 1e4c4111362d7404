/* Characters through the C interface. tests/lua/semantics has the behaviour sentence by sentence.
 */
#include "../fighter.h"
#include "../sentry.h"
#include "support.h"

static fighter_machines fighter;

static void spawn_fighter(lode_timing timing)
{
    fighter = make_fighter(timing);
    hero = (lode_agent){0};
    OK(lode_world_spawn(world, &(lode_spawn_def){fighter.outer}, &hero, NULL));
}

static void end_fighter(void)
{
    OK(lode_world_check(world));
    OK(lode_world_close(world));
    destroy_fighter(fighter);
}

static void attack(void)
{
    OK(lode_agent_set_boolean(hero, fighter_param(hero, "attack"), true));
}

static lode_answer note_event(const lode_event *event)
{
    lode_agent in = event->layer.world ? event->layer : event->agent;
    say("%.2f %s", lode_world_moment(world), lode_event_name(event->kind));
    if (event->layer.world)
        say(" %s", lode_agent_layer_name(in));
    if (event->to != LODE_NONE)
        say(" %s", name_in(in, LODE_STATES, event->to));
    say("; ");
    return LODE_NO;
}

START_TEST(one_long_tick_reports_each_event_at_its_own_moment)
{
    spawn_fighter(LODE_TIMING_EXACT);
    OK(lode_world_observe(world, note_event, NULL,
                          1U << LODE_EVENT_MOVED | 1U << LODE_EVENT_CUE | 1U << LODE_EVENT_PARAM |
                              1U << LODE_EVENT_LAYER_STARTED | 1U << LODE_EVENT_LAYER_STOPPED));
    attack();
    HEARD("");
    OK(lode_world_flush(world, NULL));
    HEARD("0.00 param; ");
    tick(1);
    HEARD("0.00 layer_started swing out; 0.00 moved jab; 0.00 param; 0.20 cue swing; 0.20 param; "
          "0.30 moved swing done; 0.30 layer_stopped swing; 0.30 moved idle; ");
    end_fighter();
}
END_TEST

START_TEST(a_mask_of_all_bits_asks_for_every_event)
{
    START("a");
    STATE("a");
    NUMBER("x");
    spawn_hero();
    OK(lode_world_observe(world, note_event, NULL, ~0U));
    post("hi", 0, 5);
    set_number("x", 1);
    OK(lode_agent_pause(hero));
    tick(1);
    HEARD("0.00 sent; 0.00 param; 0.00 clock_changed; 1.00 ticked; ");
}
END_TEST

static lode_answer note_number(const lode_event *event)
{
    static uint32_t sent;
    if (event->kind == LODE_EVENT_SENT)
        sent = event->number;
    say("%s to #%d from #%d%s; ", lode_event_name(event->kind),
        (int)lode_agent_number(event->agent), (int)event->sender,
        event->number == sent ? "" : " (another)");
    return LODE_NO;
}

static lode_answer greet_hero(const lode_call *call)
{
    (void)call;
    post("hi", 1, 0);
    return LODE_NO;
}

START_TEST(a_message_has_one_number_from_its_sending_to_its_delivery)
{
    START("a", .timing = _i ? LODE_TIMING_EXACT : LODE_TIMING_TICK);
    STATE("a");
    ON(NULL, "poke", .handler = FN(greet_hero));
    lode_agent sender = SPAWN(0);
    spawn_hero();
    OK(lode_agent_send(sender, message_id("poke"), 0, 0));
    OK(lode_world_observe(world, note_number, NULL,
                          1U << LODE_EVENT_SENT | 1U << LODE_EVENT_MESSAGE));
    tick(1);
    HEARD("message to #1 from #0 (another); sent to #2 from #1; message to #2 from #0; ");
}
END_TEST

START_TEST(a_layers_handle_lasts_as_long_as_its_agent_and_cannot_drive_it)
{
    spawn_fighter(LODE_TIMING_TICK);
    lode_agent swing = lode_agent_layer(hero, "swing");
    lode_agent running[2], holder;
    ck_assert(!lode_agent_running(swing) && lode_agent_state(swing) == LODE_NONE);
    ck_assert_uint_eq(lode_agent_layers(swing, running, 2), 1);
    attack();
    tick(0.1);
    IS_IN(swing, "out");
    ck_assert_uint_eq(lode_agent_layers(hero, running, 2), 2);
    ck_assert(running[1].slot == swing.slot && lode_agent_outer(swing).slot == hero.slot);
    ck_assert_int_eq(lode_agent_find(swing, LODE_STATES, "legs.walk", &holder), 1);
    ck_assert_str_eq(lode_agent_layer_name(holder), "legs");
    ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 1);
    REFUSED(lode_agent_remove(swing, true, NULL), LODE_INVALID,
            "fighter #1, layer \"swing\": cannot remove through a layer; use its agent");

    OK(lode_agent_remove(hero, true, NULL));
    ck_assert(!lode_agent_machine(swing) && books.released_agents == 1 &&
              books.released_layers == 2);
    end_fighter();
}
END_TEST

START_TEST(a_fighter_that_waits_sleeps_and_its_moves_need_no_memory)
{
    spawn_fighter((lode_timing)_i);
    size_t allocations = 0;
    for (int round = 0; round < 4; round++) {
        allocations = round == 1 ? books.allocations : allocations;
        attack();
        for (int i = 0; i < 10; i++)
            tick(0.1);
    }
    ck_assert(lode_agent_get(hero, fighter_param(hero, "stamina")) == 1);
    ck_assert_uint_eq(books.allocations, allocations);

    /* An agent that is awake for no reason would make a decision. */
    OK(lode_world_observe(world, note_event, NULL, 1U << LODE_EVENT_DECIDED));
    for (int i = 0; i < 10; i++)
        tick(0.1);
    HEARD("");
    end_fighter();
}
END_TEST

static lode_answer change_to_other(const lode_call *call)
{
    OK(lode_agent_change(call->agent, 1 - call->state, 0, 0));
    return LODE_NO;
}

START_TEST(a_cycle_that_needs_no_time_is_an_error_and_the_clock_goes_on)
{
    START("a", .timing = LODE_TIMING_EXACT);
    STATE("a", .enter = FN(change_to_other));
    STATE("b", .enter = FN(change_to_other));
    spawn_hero();
    REFUSED(lode_world_tick(world, 1, NULL), LODE_FAILED,
            "npc #1 did not come to rest in 1000 steps: it repeats b -> a -> b");
    HEARD("error in #1: npc #1 did not come to rest in 1000 steps: it repeats b -> a -> b ");
    ck_assert(lode_agent_time(hero) == 1);
}
END_TEST

static lode_answer note_dt_and_fail(const lode_call *call)
{
    say("#%d:%.2f ", (int)lode_agent_number(call->agent), call->dt);
    return LODE_ERROR;
}

START_TEST(an_exact_turn_goes_on_after_each_update_that_fails)
{
    START("a", .timing = LODE_TIMING_EXACT);
    STATE("a", .seconds = 0.4, .transit = "a", .update = FN(note_dt_and_fail));
    spawn_hero();
    lode_agent slow = SPAWN(0);
    OK(lode_agent_set_speed(slow, 0.45));
    ck_assert_int_eq(lode_world_tick(world, 1, NULL), LODE_FAILED);
    HEARD("#1:0.40 #1:0.40 #2:0.40 #1:0.20 #2:0.05 ");
}
END_TEST

/* Plays a seeded fight, and gives how many calls were refused for lack of memory. */
static int play_fight(uint32_t seed)
{
    lode_agent all[3] = {{0}};
    int refusals = 0;
    for (int step = 0; step < 120; step++) {
        lode_agent *who = &all[step % 3];
        uint32_t roll = next_roll(&seed);
        lode_status status;
        if (!lode_agent_machine(*who))
            status =
                lode_world_spawn(world, &(lode_spawn_def){fighter.outer, .data = 1}, who, NULL);
        else if (step % 5 == 0)
            status = lode_world_tick(world, (double)(roll % 8) / 16, NULL);
        else if (step % 49 == 0)
            status = lode_agent_remove(*who, true, NULL);
        else
            status = prod_fighter(*who, roll);
        MUST(status == LODE_OK || strcmp(lode_world_error(world), "not enough memory") == 0);
        refusals += status != LODE_OK;
        OK(lode_world_check(world));
    }
    return refusals;
}

static lode_answer accept_event(const lode_event *event)
{
    MUST(!event->agent.world || lode_agent_machine(event->agent) == fighter.outer);
    return LODE_NO;
}

START_TEST(whichever_allocation_fails_the_world_stays_whole_and_nothing_leaks)
{
    fighter = make_fighter((lode_timing)(_i % 2));
    int refusals = 0;
    for (size_t nth = 1, allocations = 1; nth <= allocations; nth++) {
        uint32_t all_kinds = (2U << LODE_EVENT_CLOCK_CHANGED) - 1;
        OK(lode_world_observe(world, accept_event, NULL, _i / 2 % 2 ? all_kinds : 0));
        size_t before = books.allocations;
        books.fail_from = before + nth;
        books.fail_to = _i / 4 ? SIZE_MAX : books.fail_from;
        refusals += play_fight((uint32_t)_i);
        allocations = books.allocations - before < 200 ? books.allocations - before : 200;
        set_memory(true);
        said[0] = '\0';
        close_world();
        world = world_on_the_books();
    }
    ck_assert_int_gt(refusals, 10);
    end_fighter();
}
END_TEST

START_TEST(each_value_of_an_enum_has_a_word_and_no_other_number_has)
{
    ck_assert_str_eq(lode_status_name(LODE_NO_MEMORY), "no memory");
    ck_assert_str_eq(lode_hook_name(LODE_CUE), "cue");
    ck_assert_str_eq(lode_verdict_name(LODE_PROTECTED), "protected");
    ck_assert_str_eq(lode_space_name(LODE_PARAMS), "parameter");
    ck_assert_ptr_null(lode_cause_name((lode_cause)(LODE_BY_RELOAD + 1)));
    ck_assert_ptr_null(lode_ending_name((lode_ending)-1));
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, one_long_tick_reports_each_event_at_its_own_moment);
    tcase_add_test(tests, a_mask_of_all_bits_asks_for_every_event);
    tcase_add_loop_test(tests, a_message_has_one_number_from_its_sending_to_its_delivery, 0, 2);
    tcase_add_test(tests, a_layers_handle_lasts_as_long_as_its_agent_and_cannot_drive_it);
    tcase_add_loop_test(tests, a_fighter_that_waits_sleeps_and_its_moves_need_no_memory, 0, 2);
    tcase_add_test(tests, a_cycle_that_needs_no_time_is_an_error_and_the_clock_goes_on);
    tcase_add_test(tests, an_exact_turn_goes_on_after_each_update_that_fails);
    tcase_add_loop_test(tests, whichever_allocation_fails_the_world_stays_whole_and_nothing_leaks,
                        0, 8);
    tcase_add_test(tests, each_value_of_an_enum_has_a_word_and_no_other_number_has);
    return run_case("characters", tests);
}
