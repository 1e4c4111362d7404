/* Routes: the words for each obstacle, and machines too wide for the cache's keys. */
#include "support.h"

static void define_corridor(void)
{
    START("a");
    STATE("a", .to = LIST("b"));
    STATE("b", .to = LIST("c"));
    STATE("c", .tags = LIST("go"));
    REQUEST("go");
}

START_TEST(a_route_lists_the_states_to_cross_and_is_empty_at_its_end)
{
    define_corridor();
    spawn_hero();
    ROUTE_IS("go", "b c ");
    hero = SPAWN(.state = "c");
    ROUTE_IS("go", "");
}
END_TEST

START_TEST(a_missing_tag_or_edge_is_named)
{
    define_corridor();
    STATE("island", .tags = LIST("far"));
    REQUEST("far");
    here.lenient = true;
    REQUEST("nowhere");
    spawn_hero();
    ROUTE_IS("far", "no edges lead from a to a state with the tag far");
    ROUTE_IS("nowhere", "no state has the tag nowhere");
    ask("far");
    WHY_SAYS("far  0  no route: no edges lead from a to a state with the tag far");
}
END_TEST

START_TEST(a_subset_is_blamed_with_the_state_that_it_bars)
{
    define_corridor();
    SUBSET("no_middle", .disable = LIST("b"));
    SUBSET("no_end", .disable = LIST("go"));
    SUBSET("only_end", .from = "no_middle", .disable = LIST("a"));
    SUBSET("nothing", .from = "only_end", .disable = LIST("c"));
    hero = SPAWN(.subset = "no_middle");
    ROUTE_IS("go", "subset no_middle disables state b, and the way leads through b");
    set_subset("no_end");
    ROUTE_IS("go", "subset no_end disables tag go");
    set_subset("nothing");
    ROUTE_IS("go", "subset nothing disables state c");
    set_subset("only_end");
    ROUTE_IS("go", "b c ");
}
END_TEST

START_TEST(a_condition_or_a_when_is_blamed)
{
    define_corridor();
    STATE("b", .condition = LIST("key"), .tags = LIST("pass"));
    STATE("c", .when = "x > 0", .to = LIST("d"));
    STATE("island", .tags = LIST("key"));
    REQUEST("key");
    REQUEST("on");
    NUMBER("x");
    here.lenient = true;
    STATE("d", .tags = LIST("on"), .condition = LIST("unheard_of"));
    spawn_hero();
    ROUTE_IS("go", "b needs request key");
    ask("key");
    ROUTE_IS("go", "c needs x > 0 (x = 0)");
    set_number("x", 1);
    ROUTE_IS("go", "b c ");
    ROUTE_IS("on", "d needs a request that is not declared");
}
END_TEST

START_TEST(a_route_counts_its_own_request_as_active_and_at_its_raised_priority)
{
    define_corridor();
    STATE("a", .tags = LIST("stay"));
    STATE("b", .condition = LIST("go"));
    REQUEST("stay", .kind = LODE_STATE, .priority = 1);
    spawn_hero();
    ROUTE_IS("go", "b c ");
    ask("stay");
    ROUTE_IS("go", "request stay holds its tag, and every route leaves it");
    ask_with("go", 0, 2);
    ROUTE_IS("go", "b c ");
}
END_TEST

START_TEST(a_route_takes_a_twin_on_the_way)
{
    define_corridor();
    STATE("c", .to = LIST("d"));
    STATE("d", .to = LIST("end"));
    STATE("twin", .to = LIST("end"));
    STATE("end", .tags = LIST("far"));
    REQUEST("far", .twins = LIST("b", "twin"));
    spawn_hero();
    ROUTE_IS("far", "b twin end ");
    ask("far");
    tick(1);
    OK(lode_agent_pause(hero));
    WHY_SAYS("moves: to the twin twin");
}
END_TEST

static lode_answer turn_shy(const lode_call *call)
{
    set_subset("shy");
    note_call(call);
    return LODE_YES;
}

START_TEST(a_function_that_alters_the_agent_has_the_route_planned_again)
{
    define_corridor();
    STATE("a", .to = LIST("long"));
    STATE("b", .when_fn = FN(turn_shy));
    STATE("long", .to = LIST("longer"));
    STATE("longer", .to = LIST("c"));
    SUBSET("shy", .disable = LIST("b"));
    spawn_hero();
    ROUTE_IS("go", "long longer c ");
    set_subset("default");
    ask("go");
    tick(1);
    IS_IN(hero, "long");
    HEARD("when:- when:- ");
}
END_TEST

static lode_answer search_elsewhere(const lode_call *call)
{
    ck_assert_ptr_nonnull(strstr(why_text(*(lode_agent *)call->user), "moves: to y"));
    note_call(call);
    return LODE_YES;
}

START_TEST(a_function_may_search_for_another_agent_in_the_middle_of_a_search)
{
    static lode_agent other;
    define_corridor();
    STATE("b", .when_fn = {search_elsewhere, &other});
    STATE("x", .to = LIST("y"));
    STATE("y", .to = LIST("c"), .when = "true");
    other = hero = SPAWN(.state = "x", .paused = true);
    ask("go");
    spawn_hero();
    ask("go");
    tick(1);
    IS_IN(hero, "b");
    HEARD("when:- ");
}
END_TEST

/* The hub has all the tags. Way n has tag n alone, and door n needs request n. */
enum { WIDTH = 150 };

static void define_wide_machine(void)
{
    START("hub");
    STATE("hub");
    REQUEST("go", .priority = -1);
    REQUEST("enter", .priority = 1);
    for (int n = 0; n < WIDTH; n++) {
        char tag[16], key[16];
        (void)snprintf(tag, sizeof tag, "t%d", n);
        (void)snprintf(key, sizeof key, "k%d", n);
        REQUEST(tag, .kind = LODE_STATE);
        REQUEST(key, .priority = -2);
        STATE("hub", .tags = LIST(tag), .to = LIST(numbered("way", n), numbered("door", n)));
        STATE(numbered("way", n), .tags = LIST(tag, "go"));
        STATE(numbered("door", n), .tags = LIST("enter"), .condition = LIST(key));
        STATE(numbered("vault", n), .tags = LIST(key));
    }
}

START_TEST(each_of_150_holds_and_conditions_gives_its_own_route)
{
    define_wide_machine();
    SPAWN(0); /* keeps the cache from one agent to the next */
    for (int round = 0; round < 2 * WIDTH; round++) {
        int n = round % WIDTH;
        spawn_hero();
        ask(numbered("t", n));
        ask("go");
        tick(1);
        IS_IN(hero, numbered("way", n));
        for (int m = 0; m < WIDTH; m++)
            MUST(lode_agent_has(hero, id_in(hero, LODE_TAGS, numbered("t", m))) == (m == n));
        spawn_hero();
        ask(numbered("k", n));
        ask("enter");
        tick(1);
        IS_IN(hero, numbered("door", n));
    }
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, a_route_lists_the_states_to_cross_and_is_empty_at_its_end);
    tcase_add_test(tests, a_missing_tag_or_edge_is_named);
    tcase_add_test(tests, a_subset_is_blamed_with_the_state_that_it_bars);
    tcase_add_test(tests, a_condition_or_a_when_is_blamed);
    tcase_add_test(tests, a_route_counts_its_own_request_as_active_and_at_its_raised_priority);
    tcase_add_test(tests, a_route_takes_a_twin_on_the_way);
    tcase_add_test(tests, a_function_that_alters_the_agent_has_the_route_planned_again);
    tcase_add_test(tests, a_function_may_search_for_another_agent_in_the_middle_of_a_search);
    tcase_add_test(tests, each_of_150_holds_and_conditions_gives_its_own_route);
    return run_case("routes", tests);
}
