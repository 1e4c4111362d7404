/* A tick that hands out its calls, and one that its handlers leave by longjmp, do what
 * lode_world_tick does. The crowd has plain, exact and layered agents, of many shapes. */
#include "support.h"

#include <setjmp.h>

enum { TICKS = 12, KINDS = 4, LAYERS = 3, SEEDS = 600 };

/* What a machine can have or lack. Each decides which way a turn may take. */
enum { NO_UPDATE = 1, OWN_UPDATE = 2, CUES = 4, RUNS = 8, TRIGGERS = 16, SHAPE_BITS = 5 };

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
    bool has_trigger = lode_machine_find(lode_agent_machine(outer), LODE_PARAMS, "go") == 0;
    if (has_trigger && lode_agent_get(outer, 0) != 0)
        say("go ");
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
    else if (choice == 5 && has_trigger)
        OK(lode_agent_set_boolean(outer, 0, true));
    else if (choice == 6 && roll(4) == 0)
        OK(lode_agent_pause_for(outer, 0.15));
    return choice == 4 ? LODE_ERROR : LODE_NO;
}

/* The change is refused, so the next cue is due in a turn that has nothing to decide. */
static lode_answer ask_in_vain(const lode_call *call)
{
    lode_id locked = lode_machine_find(lode_agent_machine(call->agent), LODE_STATES, "locked");
    OK(lode_agent_change(call->agent, locked, 0, 0));
    return note_call(call);
}

static lode_answer run_in_each_tick(const lode_call *call)
{
    note_call(call);
    return LODE_YES;
}

/* Most machines have none of these, so that a whole agent often has just one. */
static unsigned roll_shape(void)
{
    unsigned shape = 0;
    for (unsigned bit = 0; bit < SHAPE_BITS; bit++)
        shape |= roll(7) == 0 ? 1U << bit : 0;
    return shape;
}

static lode_machine *make(const char *name, lode_timing timing, lode_machine *const *layers)
{
    const lode_handler none = {NULL, NULL};
    unsigned shape = roll_shape();
    lode_handler update = shape & NO_UPDATE ? none : FN(act);
    lode_machine *made = NULL;
    lode_builder *outer = builder;
    builder = lode_builder_create(NULL);
    DEFINE(machine, .name = name, .start = "a", .timing = timing,
           .update = shape & OWN_UPDATE ? FN(act) : none);
    STATE("a", .enter = FN(act), .update = update, .exit = FN(act),
          .run = shape & RUNS ? FN(run_in_each_tick) : none);
    STATE("b", .enter = FN(act), .update = update, .seconds = 0.35, .transit = "a");
    if (shape & TRIGGERS && layers) {
        TRIGGER("go", 0);
        RULE("b", "a", .when = "go");
    }
    if (shape & CUES) {
        BOOLEAN("is_open");
        STATE("locked", .when = "is_open");
        DEFINE(cue, .state = "a", .seconds = 0, .handler = FN(ask_in_vain));
        DEFINE(cue, .state = "a", .seconds = 0, .handler = FN(note_call));
    }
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

static void compare_ways(uint32_t seed)
{
    static const char *const layer_names[LAYERS] = {"legs", "arms", "shield"};
    static char expected[sizeof said];
    play.random = seed;
    lode_machine *layers[LAYERS + 1] = {NULL};
    for (int i = 0; i < LAYERS; i++)
        layers[i] = make(layer_names[i], LODE_TIMING_TICK, NULL);
    lode_machine *kinds[KINDS];
    for (int i = 0; i < KINDS; i++)
        kinds[i] =
            make("kind", i % 2 ? LODE_TIMING_EXACT : LODE_TIMING_TICK, i < 2 ? NULL : layers);
    play_with(plain_tick, kinds, seed);
    MUST(strlen(said) < sizeof said - 1);
    memcpy(expected, said, sizeof said);
    play_with(pulled_tick, kinds, seed);
    MUST(strcmp(said, expected) == 0);
    play_with(unwinding_tick, kinds, seed);
    MUST(strcmp(said, expected) == 0);
    for (int i = 0; i < KINDS; i++)
        lode_machine_destroy(kinds[i]);
    for (int i = 0; i < LAYERS; i++)
        lode_machine_destroy(layers[i]);
}

START_TEST(each_way_to_tick_makes_the_same_calls)
{
    play.handed_out = play.landings = 0;
    for (uint32_t seed = 1; seed <= SEEDS; seed++)
        compare_ways(seed);
    ck_assert_int_gt(play.handed_out, 50 * SEEDS);
    ck_assert_int_gt(play.landings, SEEDS);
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
