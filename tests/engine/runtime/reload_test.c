/* Moving live agents to a new machine. */
#include "../sentry.h"
#include "support.h"

static lode_machine *old_machine;

static void begin_new_machine(void)
{
    old_machine = machine;
    machine = NULL;
    open_builder();
    DEFINE(machine, .name = "npc");
}

static void note_loss(void *user, const lode_loss *loss)
{
    ck_assert(user == &books && loss->agent.world == world);
    say("lost:%s:%s ", lode_loss_name(loss->kind), loss->name);
}

/* The old machine is destroyed at once, so that a sanitizer sees any later use of it. */
static void reload_with(const lode_loss_listener *listener)
{
    build();
    OK(lode_world_reload(world, old_machine, machine, listener, NULL));
    lode_machine_destroy(old_machine);
}

static void reload(void)
{
    reload_with(&(lode_loss_listener){note_loss, &books});
}

START_TEST(a_reload_to_an_equal_machine_changes_no_agent)
{
    lode_agent crowd[100];
    const lode_bytes *before[LENGTH(crowd)];
    uint32_t seed = 3;
    define_sentry(builder);
    for (int i = 0; i < LENGTH(crowd); i++)
        crowd[i] = SPAWN(0);
    for (int round = 0; round < 20; round++) {
        tick(0.25);
        for (int i = 0; i < LENGTH(crowd); i++) {
            OK(prod_sentry(crowd[i], next_roll(&seed)));
            before[i] = bytes_of(crowd[i]);
        }
        begin_new_machine();
        define_sentry(builder);
        reload();
        for (int i = 0; i < LENGTH(crowd); i++) {
            const lode_bytes *after = bytes_of(crowd[i]);
            MUST(lode_agent_machine(crowd[i]) == machine && after->size == before[i]->size);
            MUST(memcmp(after->bytes, before[i]->bytes, after->size) == 0);
            lode_free(after);
            lode_free(before[i]);
        }
    }
    HEARD("");
    ck_assert_int_eq(books.machines, 1);
}
END_TEST

START_TEST(the_listener_is_told_of_everything_that_is_lost)
{
    START("a");
    STATE("a", .exit = NOTED);
    STATE("b", .tags = LIST("go"));
    REQUEST("go");
    NUMBER("gone");
    NUMBER("retyped");
    SUBSET("shy");
    hero = SPAWN(.subset = "shy", .data = 1);
    set_number("gone", 1);
    set_number("retyped", 1);
    ask_with("go", 2, LODE_DECLARED);
    change("b", 3, 0);
    begin_new_machine();
    START("z", .ended = NOTED);
    STATE("z", .enter = NOTED);
    BOOLEAN("retyped");
    reload_with(_i == 0   ? &(lode_loss_listener){note_loss, &books}
                : _i == 1 ? &(lode_loss_listener){0}
                          : NULL);
    HEARD(_i > 0 ? "exit:a enter:z "
                 : "exit:a lost:state:a lost:param:gone lost:param:retyped lost:subset:shy "
                   "lost:request:go lost:change:b enter:z ");
    ck_assert(books.held[1] + books.held[2] + books.held[3] == 0);
    WHY_SAYS("tick 0: reloaded in z\n  no request");
}
END_TEST

START_TEST(history_and_timers_are_dropped_where_their_states_have_gone_or_moved)
{
    const lode_save *save;
    START("a");
    STATE("gone", .start = "moved", .history = true);
    STATE("moved", .parent = "gone", .start = "a");
    STATE("a", .parent = "moved");
    STATE("box", .start = "toy", .history = true);
    STATE("toy", .parent = "box");
    STATE("unseen", .start = "dust", .history = true);
    STATE("dust", .parent = "unseen");
    RULE("gone", "dust", .steady = 9);
    RULE("a", "dust", .steady = 9);
    hero = SPAWN(.state = "toy");
    change("a", 0, 0);
    tick(1);
    begin_new_machine();
    START("a");
    STATE("a");
    STATE("moved");
    STATE("box", .start = "dust", .history = true);
    STATE("dust", .parent = "box");
    RULE(NULL, "dust", .steady = 9);
    reload();
    OK(lode_agent_save(hero, &save));
    ck_assert(save->ancestor_count + save->history_count + save->steady_count == 0);
    ck_assert(lode_agent_time(hero) == 1 && !save->previous);
    lode_free(save);
}
END_TEST

static void define_worker(const char *exit, lode_kind kind)
{
    START("a", .ended = NOTED);
    STATE("a", .tags = LIST("work"), .to = LIST("b"), .seconds = 9);
    STATE("b", .tags = LIST("rest", "leave"));
    REQUEST("work", .kind = kind, .exit = exit);
}

START_TEST(a_queued_exit_lasts_while_its_job_has_it_or_it_is_declared)
{
    static const char *const expected[] = {"1 ", "lost:request:rest 0 ", "1 "};
    define_worker("rest", LODE_JOB);
    spawn_hero();
    ask("work");
    cancel("work");
    HEARD("cancelled:work ");
    begin_new_machine();
    define_worker(_i == 0 ? "rest" : "leave", LODE_JOB);
    if (_i == 2)
        REQUEST("rest", .kind = LODE_STATE);
    reload();
    lode_active_request active = {0};
    say("%d ", (int)lode_agent_requests(hero, &active, 1));
    HEARD(expected[_i]);
    ck_assert_int_eq(active.kind, _i == 2 ? LODE_STATE : LODE_SWITCH);
}
END_TEST

static lode_agent others[2];

static lode_answer remove_two(const lode_call *call)
{
    note_call(call);
    OK(lode_agent_remove(others[0], false, NULL));
    return remove_self(call);
}

START_TEST(agents_that_the_old_handlers_remove_are_not_carried_over)
{
    START("a");
    STATE("a", .exit = FN(remove_two));
    STATE("b");
    spawn_hero();
    others[0] = SPAWN(.state = "b");
    others[1] = SPAWN(.state = "b");
    begin_new_machine();
    START("b");
    STATE("b");
    NUMBER("x");
    reload();
    HEARD("exit:a ");
    ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 1);
    ck_assert_ptr_eq(lode_agent_machine(others[1]), machine);
}
END_TEST

static lode_answer leave_when_closed(const lode_call *call)
{
    return call->wake == LODE_WAKE_CLOSE ? remove_self(call) : LODE_YES;
}

START_TEST(an_agent_that_its_closing_run_removes_exits_once)
{
    START("a");
    STATE("a", .run = FN(leave_when_closed), .exit = NOTED);
    spawn_hero();
    tick(1);
    begin_new_machine();
    START("b");
    STATE("b", .enter = NOTED);
    reload();
    HEARD("exit:a ");
    ck_assert_int_eq(books.machines, 0);
}
END_TEST

START_TEST(agents_of_other_machines_are_left_alone)
{
    lode_machine *sentry = make_sentry();
    START("a");
    STATE("a");
    spawn_hero();
    lode_agent other = SPAWN(.machine = sentry);
    OK(lode_agent_remove(SPAWN(0), true, NULL));
    REFUSED(lode_world_reload(world, NULL, sentry, NULL, NULL), LODE_INVALID,
            "reload: there is no machine");
    ck_assert_int_eq(lode_world_reload(world, sentry, NULL, NULL, NULL), LODE_INVALID);
    begin_new_machine();
    START("a");
    STATE("a");
    reload();
    OK(lode_world_reload(world, machine, machine, NULL, NULL));
    ck_assert(lode_agent_machine(other) == sentry && lode_agent_machine(hero) == machine);
    close_world();
    lode_machine_destroy(sentry);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, the_listener_is_told_of_everything_that_is_lost, 0, 3);
    tcase_add_loop_test(tests, a_queued_exit_lasts_while_its_job_has_it_or_it_is_declared, 0, 3);
    tcase_add_test(tests, a_reload_to_an_equal_machine_changes_no_agent);
    tcase_add_test(tests, history_and_timers_are_dropped_where_their_states_have_gone_or_moved);
    tcase_add_test(tests, agents_that_the_old_handlers_remove_are_not_carried_over);
    tcase_add_test(tests, agents_of_other_machines_are_left_alone);
    tcase_add_test(tests, an_agent_that_its_closing_run_removes_exits_once);
    return run_case("reload", tests);
}
