/* Handlers that leave a tick by longjmp, and lode_world_recover. */
#include "support.h"

#include <setjmp.h>

static jmp_buf landing;
static struct {
    bool jumps, removes;
    int calls, first, second; /* the two calls that fail */
    int landings;
} plan;

static lode_answer note_or_fail(const lode_call *call)
{
    note_call(call);
    ck_assert_ptr_eq(call->context, &plan);
    if (call->hook == LODE_EXIT)
        say("to:%s ", name_in(call->agent, LODE_STATES, call->to));
    if (call->hook == LODE_UPDATE)
        OK(lode_agent_change(call->agent, state_id("b"), 2, 0));
    plan.calls++;
    if (plan.calls != plan.first && plan.calls != plan.second)
        return LODE_NO;
    if (plan.removes)
        OK(lode_agent_remove(call->agent, true, NULL));
    if (plan.jumps && call->may_unwind)
        longjmp(landing, 1);
    return LODE_ERROR;
}

static lode_status protected_tick(void)
{
    if (setjmp(landing) == 0)
        return lode_world_tick(world, 1, &plan);
    plan.landings++;
    return lode_world_recover(world, &plan);
}

/* Says all that happens to two agents in two ticks. */
static void play(void)
{
    said[0] = '\0';
    plan.calls = -6; /* the spawns' */
    for (int i = 0; i < 2; i++)
        OK(lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, &plan));
    for (int i = 0; i < 2; i++)
        if (protected_tick() != LODE_OK)
            say("[%s] ", lode_world_error(world));
    close_world();
    world = world_on_the_books();
}

START_TEST(a_handler_that_unwinds_is_one_that_answers_with_an_error)
{
    static char expected[sizeof said];
    lode_handler each = FN(note_or_fail);
#define HANDLERS .enter = each, .update = each, .exit = each
    START("a", .update = each, .moved = each);
    STATE("top_a", .start = "mid_a", HANDLERS);
    STATE("mid_a", .parent = "top_a", .start = "a", HANDLERS);
    STATE("a", .parent = "mid_a", HANDLERS);
    STATE("top_b", .start = "mid_b", HANDLERS);
    STATE("mid_b", .parent = "top_b", .start = "b", HANDLERS);
    STATE("b", .parent = "mid_b", HANDLERS);
    build();
    plan.removes = _i == 1;
    plan.landings = 0;
    for (plan.first = 1; plan.first <= 36; plan.first++)
        for (plan.second = plan.first; plan.second <= plan.first + 4; plan.second++) {
            plan.jumps = false;
            play();
            memcpy(expected, said, sizeof said);
            plan.jumps = true;
            play();
            ck_assert_str_eq(said, expected);
        }
    ck_assert_int_gt(plan.landings, 100);
}
END_TEST

static lode_answer try_to_recover(const lode_call *call)
{
    ck_assert(!call->may_unwind);
    ck_assert_int_eq(lode_world_recover(world, NULL), LODE_INVALID);
    return note_call(call);
}

START_TEST(there_is_nothing_to_recover_outside_the_tick_of_a_world)
{
    START("a");
    STATE("a", .enter = FN(try_to_recover), .update = FN(try_to_recover));
    hero = SPAWN(.paused = true);
    tick(1);
    OK(lode_agent_tick(hero, 1, NULL));
    HEARD("enter:a update:a ");
    REFUSED(lode_world_recover(world, NULL), LODE_INVALID,
            "recover: no handler has unwound a tick");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, a_handler_that_unwinds_is_one_that_answers_with_an_error, 0, 2);
    tcase_add_test(tests, there_is_nothing_to_recover_outside_the_tick_of_a_world);
    return run_case("unwinding", tests);
}
