/* A tick whose calls a driver makes does what any other does. The crowd has plain, exact and
 * layered agents, of many shapes. */
#include "driver.h"
#include "support.h"

enum { TICKS = 12, KINDS = 4, LAYERS = 3, SEEDS = 600 };

/* What a machine can have or lack. Each decides which way a turn may take. */
enum { NO_UPDATE = 1, OWN_UPDATE = 2, CUES = 4, RUNS = 8, TRIGGERS = 16, SHAPE_BITS = 5 };

static struct {
    uint32_t random;
    bool is_in_next_call;
    int handed_out, handed_out_alone, failures;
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
    else if (choice == 5 && has_trigger)
        OK(lode_agent_set_boolean(outer, 0, true));
    else if (choice == 6 && roll(4) == 0)
        OK(lode_agent_pause_for(outer, 0.15));
    return choice == 4 ? LODE_ERROR : LODE_NO;
}

/* The change is refused, and then the next cue is due. */
static lode_answer ask_in_vain(const lode_call *call)
{
    MUST(!play.is_in_next_call);
    lode_id locked = lode_machine_find(lode_agent_machine(call->agent), LODE_STATES, "locked");
    OK(lode_agent_change(call->agent, locked, 0, 0));
    return note_call(call);
}

static lode_answer run_in_each_tick(const lode_call *call)
{
    MUST(!play.is_in_next_call);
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

static lode_due_call next_call(void)
{
    play.is_in_next_call = true;
    lode_due_call due = lode_world_next_call(world, false);
    play.is_in_next_call = false;
    play.handed_out_alone += due.call != NULL;
    return due.call ? due : lode_world_next_call(world, true);
}

/* It makes at most `*user` calls of each tick, and leaves the rest to the engine. */
static void drive(void *user, void *context)
{
    MUST(context == &play);
    lode_due_call due;
    for (int left = *(const int *)user; left > 0 && (due = next_call()).call; left--) {
        play.handed_out++;
        if (due.fn(due.call) == LODE_ERROR) {
            play.failures++;
            lode_world_fail_call(world);
        }
    }
}

static void play_with(int calls_by_driver, lode_machine *const *kinds, uint32_t seed)
{
    said[0] = '\0';
    play.random = seed;
    if (calls_by_driver > 0)
        lode_world_set_driver(world, (lode_driver){drive, &calls_by_driver});
    for (int i = 0; i < 2 * KINDS; i++)
        (void)lode_world_spawn(world, &(lode_spawn_def){kinds[i / 2]}, NULL, NULL);
    for (int i = 0; i < TICKS; i++) {
        if (lode_world_tick(world, 0.1, &play) != LODE_OK)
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
    play_with(0, kinds, seed);
    MUST(strlen(said) < sizeof said - 1);
    memcpy(expected, said, sizeof said);
    play_with(INT32_MAX, kinds, seed);
    MUST(strcmp(said, expected) == 0);
    play_with(5, kinds, seed);
    MUST(strcmp(said, expected) == 0);
    for (int i = 0; i < KINDS; i++)
        lode_machine_destroy(kinds[i]);
    for (int i = 0; i < LAYERS; i++)
        lode_machine_destroy(layers[i]);
}

START_TEST(each_way_to_tick_makes_the_same_calls)
{
    play.handed_out = play.handed_out_alone = play.failures = 0;
    for (uint32_t seed = 1; seed <= SEEDS; seed++)
        compare_ways(seed);
    ck_assert_int_gt(play.handed_out, 50 * SEEDS);
    ck_assert_int_gt(play.handed_out_alone, play.handed_out / 4);
    ck_assert_int_gt(play.failures, SEEDS);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, each_way_to_tick_makes_the_same_calls);
    return run_case("driver", tests);
}
