/* A tick that hands out its calls, and one that its handlers leave by longjmp, do what
 * lode_world_tick does. The crowd has plain, exact and layered agents. */
#include "support.h"

#include <setjmp.h>

enum { TICKS = 12, KINDS = 4, SEEDS = 150 };

static jmp_buf landing;
static struct {
    uint32_t random;
    bool jumps, is_in_next_call;
    int handed_out, landings;
} play;

static uint32_t roll(uint32_t sides)
{
    play.random = play.random * 1664525U + 1013904223U;
    return (play.random >> 16) % sides;
}

/* Now and then it disturbs its own machine or its agent, or fails. */
static lode_answer act(const lode_call *call)
{
    MUST(!play.is_in_next_call);
    lode_agent outer = lode_agent_outer(call->agent);
    say("%u.%d %.2f ", (unsigned)lode_agent_number(outer), (int)lode_agent_layer_index(call->agent),
        lode_agent_time(call->agent));
    note_call(call);
    uint32_t choice = call->hook == LODE_UPDATE ? roll(40) : 3 + roll(40);
    if (choice == 0)
        OK(lode_agent_change(call->agent, (lode_id)roll(2), 0, 0));
    else if (choice == 1)
        OK(lode_agent_change(outer, (lode_id)roll(2), 0, 0));
    else if (choice == 2)
        OK(lode_agent_send(outer, message_id("flip"), 0, 0));
    else if (choice == 3 && roll(4) == 0)
        OK(lode_agent_remove(outer, true, NULL));
    else if (choice == 4 && play.jumps && call->may_unwind)
        longjmp(landing, 1);
    return choice == 4 ? LODE_ERROR : LODE_NO;
}

static lode_machine *make(const char *name, lode_timing timing, lode_machine *const *layers)
{
    lode_machine *made = NULL;
    lode_builder *outer = builder;
    builder = lode_builder_create(NULL);
    DEFINE(machine, .name = name, .start = "a", .timing = timing);
    STATE("a", .enter = FN(act), .update = FN(act), .exit = FN(act));
    STATE("b", .enter = FN(act), .update = FN(act), .seconds = 0.35, .transit = "a");
    ON("a", "flip", .to = "b");
    for (; layers && *layers; layers++)
        LAYER(layers[1] ? NULL : "b", *layers); /* the last starts and stops in moves */
    ck_assert_int_eq(lode_builder_finish(builder, &made), LODE_OK);
    lode_builder_destroy(builder);
    builder = outer;
    return made;
}

static lode_status plain_tick(void)
{
    return lode_world_tick(world, 0.1, NULL);
}

static lode_status unwinding_tick(void)
{
    play.jumps = true;
    if (setjmp(landing) == 0)
        return plain_tick();
    play.landings++;
    return lode_world_recover(world, NULL);
}

static const lode_call *next_call(void)
{
    play.is_in_next_call = true;
    const lode_call *call = lode_world_next_call(world, false);
    play.is_in_next_call = false;
    return call ? call : lode_world_next_call(world, true);
}

static lode_status pulled_tick(void)
{
    OK(lode_world_begin_tick(world, 0.1, NULL));
    for (const lode_call *call; (call = next_call()) != NULL;) {
        play.handed_out++;
        if (act(call) == LODE_ERROR)
            return lode_world_end_tick(world, LODE_ERROR);
    }
    return lode_world_end_tick(world, LODE_NO);
}

static void play_with(lode_status (*one_tick)(void), lode_machine *const *kinds, uint32_t seed)
{
    said[0] = '\0';
    play.random = seed;
    play.jumps = false;
    for (int i = 0; i < 2 * KINDS; i++)
        (void)lode_world_spawn(world, &(lode_spawn_def){kinds[i / 2]}, NULL, NULL);
    for (int i = 0; i < TICKS; i++) {
        if (one_tick() != LODE_OK)
            say("[%s] ", lode_world_error(world));
        OK(lode_world_check(world));
    }
    close_world();
    world = world_on_the_books();
}

START_TEST(each_way_to_tick_makes_the_same_calls)
{
    static char expected[sizeof said];
    lode_machine *layers[] = {make("legs", LODE_TIMING_TICK, NULL),
                              make("arms", LODE_TIMING_TICK, NULL),
                              make("shield", LODE_TIMING_TICK, NULL), NULL};
    lode_machine *kinds[KINDS] = {
        make("plain", LODE_TIMING_TICK, NULL), make("exact", LODE_TIMING_EXACT, NULL),
        make("layered", LODE_TIMING_TICK, layers), make("both", LODE_TIMING_EXACT, layers)};
    play.handed_out = play.landings = 0;
    for (uint32_t seed = 1; seed <= SEEDS; seed++) {
        play_with(plain_tick, kinds, seed);
        memcpy(expected, said, sizeof said);
        play_with(pulled_tick, kinds, seed);
        MUST(strcmp(said, expected) == 0);
        play_with(unwinding_tick, kinds, seed);
        MUST(strcmp(said, expected) == 0);
    }
    ck_assert_int_gt(play.handed_out, 50 * SEEDS);
    ck_assert_int_gt(play.landings, SEEDS);
    for (int i = 0; i < KINDS; i++)
        lode_machine_destroy(kinds[i]);
    for (int i = 0; layers[i]; i++)
        lode_machine_destroy(layers[i]);
}
END_TEST

START_TEST(a_tick_that_has_not_begun_has_no_calls_and_no_end)
{
    ck_assert_ptr_null(lode_world_next_call(world, true));
    REFUSED(lode_world_end_tick(world, LODE_NO), LODE_INVALID,
            "end_tick: lode_world_begin_tick has not begun a tick");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, each_way_to_tick_makes_the_same_calls);
    tcase_add_test(tests, a_tick_that_has_not_begun_has_no_calls_and_no_end);
    return run_case("pull", tests);
}
