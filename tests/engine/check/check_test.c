/* The checks of names, requests and the flow between states. */
#include "../builder/support.h"

START_TEST(names_that_differ_in_case_or_separator_are_near_misses)
{
    START("a", .update = HANDLER);
    STATE("a", .tags = LIST("idle_prepare", "idle-prepare"));
    STATE("A");
    REQUEST("idle-prepare");
    ON(NULL, "took hit", .to = "a");
    ON("a", "took_hit", .to = "a");
    ON("A", "took_hit", .to = "a");
    SAYS("3: state \"A\": nearly the same as state \"a\"\n"
         "1: message \"took hit\": nearly the same as message \"took_hit\"\n"
         "2: tag \"idle_prepare\": nearly the same as request \"idle-prepare\"\n");
}
END_TEST

START_TEST(a_lone_tag_one_slip_from_a_shared_one_is_a_near_miss)
{
    START("a");
    STATE("a", .tags = LIST("grounded", "phase1", "team_a", "a_team", "jump"));
    STATE("b", .tags = LIST("grounded", "phase1", "team_a", "a_team", "jump"));
    STATE("c", .start = "d",
          .tags = LIST("groundd", "groundedd", "gruonded", "graunded", "grounde"));
    STATE("d", .parent = "c", .tags = LIST("phase2", "phase", "team_b", "b_team", "bump"));
    STATE("e", .tags = LIST("ground", "groundedly", "gronuder", "grtonded"));
    FINDS("near-miss:groundd near-miss:groundedd near-miss:gruonded near-miss:graunded "
          "near-miss:grounde ");
}
END_TEST

START_TEST(a_lone_message_one_slip_from_a_shared_one_is_a_near_miss)
{
    START("a");
    STATE("a");
    ON(NULL, "pill", .handler = HANDLER);
    for (lode_names name = LIST("pill", "pil", "kill", "go"); *name; name++)
        ON("a", *name, .handler = HANDLER);
    FINDS("near-miss:pil ");
}
END_TEST

START_TEST(numbered_names_and_names_two_slips_apart_are_no_near_misses)
{
    static const char *const pairs[][2] = {
        {"phase1", "phase2"},   {"phase", "phase2"},  {"phase2", "phase"},
        {"team_a", "team_b"},   {"a_team", "b_team"}, {"ground", "grounded"},
        {"grounded", "ground"}, {"abcdef", "abdxef"}, {"abcdef", "abdcex"}};
    for (int i = 0; i < LENGTH(pairs); i++) {
        open_builder();
        START("a");
        STATE("a", .tags = LIST(pairs[i][0], pairs[i][1]));
        REQUEST(pairs[i][0]);
        FINDS("");
    }
}
END_TEST

START_TEST(a_request_needs_a_state_with_its_tag_unless_it_is_a_condition)
{
    START("fire");
    STATE("fire", .tags = LIST("reload"), .condition = LIST("permit"));
    REQUEST("relaod");
    REQUEST("fire");
    REQUEST("permit");
    SAYS("2: tag \"reload\": nearly the same as request \"relaod\"\n"
         "3: request \"relaod\": no state has its tag (did you mean \"reload\"?)\n"
         "4: request \"fire\": no state has its tag (a state's name is not a tag)\n");
}
END_TEST

START_TEST(each_subset_lists_the_requests_that_it_cannot_serve)
{
    START("a");
    STATE("a", .tags = LIST("r0", "r1", "r2", "r3", "r4"));
    STATE("p", .start = "b", .tags = LIST("r0", "r5"));
    STATE("b", .parent = "p");
    for (int i = 0; i < 6; i++)
        REQUEST(numbered("r", i), .kind = LODE_JOB, .exit = "b");
    SUBSET("no_a", .disable = LIST("a"));
    SUBSET("no_b", .disable = LIST("b"));
    SAYS("11: subset \"no_a\": no state serves requests \"r1\", \"r2\", \"r3\" and 1 more\n"
         "12: subset \"no_b\": no state serves request \"r5\"\n");
    FINDS("unserved-in-subset:no_a unserved-in-subset:no_b ");
}
END_TEST

START_TEST(a_transit_from_an_allowed_state_into_a_forbidden_one_is_found)
{
    START("fall", .update = HANDLER);
    STATE("fall", .transit = "lie");
    STATE("trip", .transit = "low");
    STATE("low", .start = "lie", .history = true);
    STATE("lie", .parent = "low");
    STATE("sit", .parent = "low");
    SUBSET("carrying", .disable = LIST("lie"));
    SUBSET("riding", .disable = LIST("low"));
    SUBSET("steady", .from = "carrying", .disable = LIST("fall"));
    SAYS("2: state \"fall\", transit: \"lie\" is forbidden in subsets \"carrying\" and \"riding\"\n"
         "3: state \"trip\", transit: \"low\" is forbidden in subset \"riding\"\n");
}
END_TEST

START_TEST(edges_rules_messages_and_twins_all_reach_and_leave_states)
{
    START("a");
    STATE("a", .to = LIST("p"));
    STATE("p", .start = "b");
    STATE("b", .parent = "p");
    STATE("c");
    STATE("d");
    STATE("e");
    ON("p", "hit", .to = "c");
    RULE("c", "d", .after = 1);
    REQUEST("go", .twins = LIST("d", "e"));
    STATE("e", .transit = "f", .tags = LIST("go"));
    STATE("f", .parent = "p");
    FINDS("");
}
END_TEST

static void define_an_island_and_a_pit(void)
{
    open_builder();
    START("a");
    STATE("a", .parent = "p", .to = LIST("pit"));
    STATE("p", .start = "a");
    STATE("pit", .to = LIST("pit"), .tags = LIST("deep"));
    STATE("island", .start = "beach", .to = LIST("a"));
    STATE("beach", .parent = "island", .update = HANDLER);
    RULE(NULL, "a", .after = 1, .unless = LIST("deep"));
    RULE("pit", "pit", .after = 1);
    ON("pit", "hit", .to = "pit");
}

START_TEST(states_that_nothing_reaches_or_leaves_are_found)
{
    define_an_island_and_a_pit();
    SAYS("4: state \"pit\": nothing leads out of here\n"
         "5: state \"island\": nothing leads here from the start\n");
}
END_TEST

START_TEST(a_handler_that_can_run_may_lead_anywhere)
{
    for (int kind = 0; kind < 9; kind++) {
        lode_handler given[9] = {{0}};
        given[kind] = HANDLER;
        define_an_island_and_a_pit();
        DEFINE(machine, .update = given[0], .moved = given[1], .ended = given[2]);
        STATE("pit", .enter = given[3], .update = given[4], .run = given[5]);
        STATE("p", .exit = given[8]);
        if (kind == 6 || kind == 7)
            ON(kind == 6 ? "pit" : NULL, "poke", .handler = HANDLER);
        FINDS(kind == 8 ? "dead-end:pit " : "");
    }
}
END_TEST

START_TEST(a_machine_that_declares_no_move_is_left_to_its_host)
{
    START("a");
    STATE("a");
    STATE("b");
    ON("b", "draw", .handler = HANDLER);
    FINDS("");
}
END_TEST

static void define_a_cycle(void)
{
    open_builder();
    START("in");
    STATE("in", .transit = "a");
    STATE("a", .transit = "b");
    STATE("b");
    STATE("c");
    RULE("b", "c", .finished = true);
    RULE("c", "a", .when = "true");
}

START_TEST(a_cycle_that_needs_no_time_or_condition_is_found_once)
{
    define_a_cycle();
    SAYS("3: state \"a\": a cycle through \"b\" and \"c\" needs no time or condition, so the agent "
         "moves in every tick\n");
    define_a_cycle();
    STATE("a", .transit = "a");
    ck_assert(strstr(checked(true), "3: state \"a\": a cycle back to itself needs no time"));
}
END_TEST

START_TEST(time_a_handler_an_animation_a_gate_or_history_excuses_a_cycle)
{
    for (int kind = 0; kind < 5; kind++) {
        define_a_cycle();
        STATE("b", .seconds = kind == 0, .enter = {kind == 1 ? do_nothing : NULL},
              .split = kind == 2 ? LIST("walk") : NULL);
        STATE("c", .when_fn = {kind == 3 ? do_nothing : NULL});
        if (kind == 4) {
            STATE("p", .start = "a", .history = true);
            STATE("a", .parent = "p");
            RULE("c", "p", .priority = 1);
        }
        FINDS("");
    }
}
END_TEST

START_TEST(the_real_soldiers_findings_fit_one_screen)
{
    const char *path = "../shared/gem/as2/human_fsm.ext";
    FILE *file = fopen(path, "rb");
    if (!file) {
        printf("skipped: there is no %s\n", path);
        return;
    }
    (void)fclose(file);
    lode_define_gem(builder, &(lode_gem_def){.path = path, .reader = lode_file_reader()});
    for (lode_names name = LIST(":boarding ", ":cover ", ":rush-ahead ", ":idle_prepare "); *name;
         name++)
        ck_assert_msg(strstr(checked(false), *name), "%s", *name);
    int lines = 0;
    for (const char *byte = checked(true); *byte; byte++)
        lines += *byte == '\n';
    ck_assert_int_le(lines, 23);
    ck_assert_uint_eq(lode_machine_about(machine).edge_count, 1019);
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, names_that_differ_in_case_or_separator_are_near_misses);
    tcase_add_test(tests, a_lone_tag_one_slip_from_a_shared_one_is_a_near_miss);
    tcase_add_test(tests, a_lone_message_one_slip_from_a_shared_one_is_a_near_miss);
    tcase_add_test(tests, numbered_names_and_names_two_slips_apart_are_no_near_misses);
    tcase_add_test(tests, a_request_needs_a_state_with_its_tag_unless_it_is_a_condition);
    tcase_add_test(tests, each_subset_lists_the_requests_that_it_cannot_serve);
    tcase_add_test(tests, a_transit_from_an_allowed_state_into_a_forbidden_one_is_found);
    tcase_add_test(tests, edges_rules_messages_and_twins_all_reach_and_leave_states);
    tcase_add_test(tests, states_that_nothing_reaches_or_leaves_are_found);
    tcase_add_test(tests, a_handler_that_can_run_may_lead_anywhere);
    tcase_add_test(tests, a_machine_that_declares_no_move_is_left_to_its_host);
    tcase_add_test(tests, a_cycle_that_needs_no_time_or_condition_is_found_once);
    tcase_add_test(tests, time_a_handler_an_animation_a_gate_or_history_excuses_a_cycle);
    tcase_add_test(tests, the_real_soldiers_findings_fit_one_screen);
    return run_case("graph_check", tests);
}
