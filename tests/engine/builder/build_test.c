/* What the builder makes of sound definitions. */
#include "machine/machine.h"

#include "support.h"

static lode_state_info about_state(const char *name)
{
    lode_state_info info;
    ck_assert(lode_machine_state(machine, state_id(name), &info));
    return info;
}

static lode_request_info about_request(const char *name)
{
    lode_request_info info;
    ck_assert(
        lode_machine_request(machine, lode_machine_find(machine, LODE_REQUESTS, name), &info));
    return info;
}

static const char *edges_of(const char *name)
{
    static const char *const kinds[] = {"to", "transit", "from", "tagged"};
    lode_edge_info info;
    said[0] = '\0';
    for (size_t i = 0; lode_machine_edge(machine, state_id(name), i, &info); i++)
        say("%s:%s ", kinds[info.kind], lode_machine_name(machine, LODE_STATES, info.to));
    return said;
}

static const char *allowed_in(const char *name)
{
    said[0] = '\0';
    for (lode_id id = 0; id < lode_machine_count(machine, LODE_STATES); id++)
        if (lode_machine_allows(machine, lode_machine_find(machine, LODE_SUBSETS, name), id))
            say("%s ", lode_machine_name(machine, LODE_STATES, id));
    return said;
}

START_TEST(a_machine_does_not_depend_on_its_builder_or_the_hosts_strings)
{
    char name[] = "guard", file[] = "guard.lua";
    here = (lode_place){.file = file, .via = "included from main.lua:1", .key = 7};
    START("a", .name = name, .user = name);
    STATE("a", .split = LIST(name, "linked"));
    name[0] = file[0] = '?';
    build();
    lode_builder_destroy(builder);
    builder = NULL;
    lode_machine_info info = lode_machine_about(machine);
    ck_assert_str_eq(info.name, "guard");
    ck_assert_ptr_eq(info.user, name);
    ck_assert_str_eq(info.place.file, "guard.lua");
    ck_assert_str_eq(info.place.via, "included from main.lua:1");
    ck_assert_uint_eq(info.place.key, 7);
    ck_assert_str_eq(about_state("a").split[0], "guard");
}
END_TEST

static void define_every_kind_of_edge(bool last_edge_first)
{
    START("a", .last_edge_first = last_edge_first);
    STATE("early", .from_tagged = LIST("up"));
    STATE("a", .parent = "inner", .transit = "t", .to = LIST("x", "y"), .tags = LIST("up"));
    STATE("outer", .start = "inner", .to = LIST("o"));
    STATE("inner", .parent = "outer", .start = "a", .to = LIST("i"));
    STATE("late", .from = LIST("outer"));
    for (lode_names name = LIST("x", "y", "t", "i", "o"); *name; name++)
        STATE(*name);
    build();
}

START_TEST(edges_run_own_to_then_transit_then_ancestors_then_other_states)
{
    define_every_kind_of_edge(false);
    ck_assert_str_eq(edges_of("a"), "to:x to:y transit:t to:i to:o tagged:early from:late ");
    ck_assert_str_eq(edges_of("outer"), "");
    ck_assert_uint_eq(lode_machine_about(machine).edge_count, 7);
}
END_TEST

START_TEST(with_last_edge_first_the_edge_declared_last_comes_first)
{
    define_every_kind_of_edge(true);
    ck_assert_str_eq(edges_of("a"), "from:late to:i to:o transit:t to:y to:x tagged:early ");
}
END_TEST

START_TEST(only_the_earliest_edge_to_each_leaf_counts)
{
    START("a");
    STATE("a", .to = LIST("p", "b"), .transit = "b");
    STATE("p", .start = "b");
    STATE("b", .parent = "p", .from = LIST("a"));
    build();
    ck_assert_str_eq(edges_of("a"), "to:b ");
}
END_TEST

START_TEST(from_tagged_takes_the_other_states_that_have_all_its_tags)
{
    START("both");
    STATE("both", .tags = LIST("up", "armed"));
    STATE("up", .tags = LIST("up"));
    STATE("armed", .tags = LIST("armed"));
    STATE("aim", .start = "low", .tags = LIST("up", "armed"), .from_tagged = LIST("armed", "up"));
    STATE("low", .parent = "aim");
    STATE("high", .parent = "aim");
    STATE("crouch", .tags = LIST("up"));
    build();
    lode_edge_info info;
    ck_assert_uint_eq(lode_machine_about(machine).edge_count, 1);
    ck_assert(lode_machine_edge(machine, state_id("both"), 0, &info));
    ck_assert_int_eq(info.to, state_id("low"));
    ck_assert_str_eq(lode_machine_name(machine, LODE_TAGS, info.tag), "armed");
}
END_TEST

START_TEST(naming_a_state_again_grows_its_lists_and_replaces_its_fields)
{
    START("b");
    START("a", .update = HANDLER);
    STATE("a", .tags = LIST("x"), .to = LIST("b"), .transit = "gone", .seconds = 1,
          .split = LIST("one", "two"), .when = "true");
    STATE("a", .tags = LIST("y", "x"), .transit = "c", .split = LIST("three"), .when_fn = HANDLER,
          .amends = true);
    STATE("b", .when = "false");
    STATE("c");
    build();
    lode_state_info info = about_state("a");
    ck_assert_int_eq(lode_machine_about(machine).start, state_id("a"));
    ck_assert_str_eq(edges_of("a"), "to:b transit:c ");
    ck_assert_uint_eq(info.tag_count, 2);
    ck_assert_uint_eq(info.split_count, 1);
    ck_assert_double_eq(info.seconds, 1);
    ck_assert(info.when_is_fn && !info.when);
    ck_assert_uint_eq(info.place.line, 3);
    ck_assert_str_eq(about_state("b").when, "false");
}
END_TEST

START_TEST(a_parents_tags_gates_and_update_apply_to_its_descendants)
{
    START("top");
    REQUEST("go");
    STATE("leaf", .parent = "middle", .tags = LIST("own", "shared"));
    STATE("middle", .parent = "top", .start = "leaf", .history = true, .update = HANDLER);
    STATE("top", .start = "middle", .tags = LIST("shared", "outer"), .condition = LIST("go"));
    STATE("top", .condition = LIST("go"));
    STATE("apart");
    build();
    const state *leaf = &machine->states[state_id("leaf")];
    ck_assert_uint_eq(about_state("leaf").tag_count, 3);
    ck_assert(about_state("middle").history && !about_state("top").history);
    ck_assert(leaf->gated && !leaf->conditional && leaf->updates && leaf->depth == 2);
    ck_assert(!machine->states[state_id("apart")].gated);
    ck_assert(!machine->states[state_id("top")].updates);
    ck_assert_int_eq(machine->states[machine->start].start_leaf, leaf->id);
    ck_assert(machine->requests[0].is_condition && machine->requests[0].route_bit == 1);
}
END_TEST

START_TEST(rules_rank_by_priority_then_from_the_outside_in_then_as_written)
{
    START("a");
    STATE("a", .parent = "p");
    STATE("p", .start = "a");
    RULE("a", "a", .after = 5, .steady = 1, .when_fn = HANDLER);
    RULE("a", "a", .after = 1, .priority = 9, .when_fn = HANDLER);
    RULE("a", "a", .after = 6, .when_fn = (lode_handler){do_nothing, said});
    RULE("p", "a", .after = 4, .restart = true);
    RULE(NULL, "a", .after = 7, .priority = -1);
    RULE(NULL, "a", .after = 3);
    RULE("p", "a", .after = 2, .priority = 1);
    build();
    const state *leaf = &machine->states[state_id("a")];
    ck_assert_uint_eq(leaf->rule_count, 7);
    for (int i = 0; i < 7; i++) {
        ck_assert_double_eq(seconds_from(leaf->rules[i]->after), i + 1);
        ck_assert(leaf->rules[i]->skips_active == (i == 1 || i == 2 || i == 6));
    }
    ck_assert_int_eq(machine->function_count, 2);
    ck_assert(leaf->has_steady && machine->steady_count == 1 && machine->timed);
}
END_TEST

START_TEST(a_rule_reads_back_as_it_was_written)
{
    START("a");
    STATE("a", .tags = LIST("calm"));
    DEFINE(param, .name = "ready", .is_boolean = true, .value = 5);
    RULE("a", "a", .when_fn = HANDLER);
    RULE(NULL, "a", .when = "ready", .priority = 3, .after = 0.5, .steady = 2, .finished = true,
         .unless = LIST("calm"));
    build();
    lode_rule_info info;
    lode_param_def param;
    ck_assert(lode_machine_rule(machine, 0, &info));
    ck_assert(info.state == LODE_NONE && info.number == 1 && info.priority == 3 && info.finished);
    ck_assert(info.after == 0.5 && info.steady == 2 && info.unless_count == 1);
    ck_assert_str_eq(info.when, "ready");
    ck_assert(lode_machine_rule(machine, 1, &info) && info.when_is_fn && !info.when);
    ck_assert(lode_machine_param(machine, 0, &param) && param.is_boolean && param.value == 1);
}
END_TEST

START_TEST(an_exit_names_a_request_or_a_tag_or_else_a_state)
{
    START("stand");
    STATE("stand", .tags = LIST("halt"));
    REQUEST("stop");
    REQUEST("walk", .kind = LODE_JOB, .exit = "stop", .duration = 2);
    REQUEST("run", .kind = LODE_JOB, .exit = "halt");
    REQUEST("swim", .kind = LODE_JOB, .exit = "stand");
    REQUEST("dive", .kind = LODE_JOB, .exit = "stand");
    build();
    ck_assert_int_eq(lode_machine_count(machine, LODE_REQUESTS), 5);
    ck_assert(about_request("walk").exit == 0 && about_request("walk").duration == 2);
    ck_assert_str_eq(lode_machine_name(machine, LODE_REQUESTS, about_request("run").exit), "halt");
    ck_assert_int_eq(about_request("dive").exit, about_request("swim").exit);
    ck_assert_int_eq(about_request("stand").kind, LODE_SWITCH);
    ck_assert(has_tag(machine, machine->states, machine->requests[about_request("swim").exit].tag));
    ck_assert_uint_eq(about_state("stand").tag_count, 1);
}
END_TEST

START_TEST(a_request_can_be_copied_out_changed_and_defined_again)
{
    lode_request_def def;
    START("a");
    STATE("a", .tags = LIST("only_a_tag"));
    STATE("b");
    REQUEST("go", .kind = LODE_JOB, .priority = 4, .exit = "a", .twins = LIST("b", "a"));
    ck_assert(!lode_builder_request(builder, "stay", &def));
    ck_assert(lode_builder_request(builder, "go", &def));
    def.kind = LODE_STATE;
    def.resume = def.amends = true;
    def.twins = LIST("a", "b", "b", "b");
    lode_define_request(builder, &def);
    REQUEST("only_a_tag", .amends = true, .timeout = 2);
    build();
    lode_request_info info = about_request("go");
    ck_assert(info.kind == LODE_STATE && info.resume && info.priority == 4);
    ck_assert_int_eq(info.exit, LODE_NONE);
    ck_assert_uint_eq(info.twin_count, 2);
    ck_assert_mem_eq(info.twins, ((lode_id[]){0, 1, 1, 0}), 4 * sizeof(lode_id));
    ck_assert_double_eq(about_request("only_a_tag").timeout, 2);
}
END_TEST

START_TEST(naming_an_on_entry_again_replaces_it)
{
    lode_on_info info;
    START("a");
    STATE("a");
    STATE("b");
    ON("b", "hit", .to = "a");
    ON(NULL, "ping", .handler = HANDLER);
    ON("a", "ping", .to = "a");
    ON("a", "hit", .to = "gone");
    ON("a", "hit", .to = "b");
    build();
    ck_assert(lode_machine_on(machine, 0, 0, &info) && info.to == 1);
    ck_assert_str_eq(info.message, "hit");
    ck_assert(lode_machine_on(machine, 0, 1, &info) && !lode_machine_on(machine, 0, 2, &info));
    ck_assert(lode_machine_on(machine, LODE_NONE, 0, &info) && info.to == LODE_NONE);
}
END_TEST

START_TEST(a_subset_applies_its_entries_in_order_to_its_parents_states)
{
    START("stand");
    STATE("stand", .tags = LIST("up"));
    STATE("low", .start = "lie", .tags = LIST("down"));
    STATE("lie", .parent = "low");
    STATE("crawl", .parent = "low", .tags = LIST("move"));
    STATE("up", .tags = LIST("move"));
    SUBSET("child", .from = "upright", .enable = LIST("move", "low"));
    SUBSET("upright", .from = "default", .disable = LIST("down"));
    SUBSET("default", .disable = LIST("up"));
    SUBSET("fresh", .disable = LIST("low"), .enable = LIST("lie"));
    SUBSET("same", .from = "fresh");
    build();
    ck_assert_str_eq(allowed_in("default"), "low lie crawl up ");
    ck_assert_str_eq(allowed_in("upright"), "up ");
    ck_assert_str_eq(allowed_in("child"), "low crawl up ");
    ck_assert_str_eq(allowed_in("same"), "stand low lie up ");
}
END_TEST

static const char *obstacle_in(const char *subset_name)
{
    lode_world *world = lode_world_create(NULL);
    lode_spawn_def def = {.machine = machine, .subset = subset_name};
    lode_agent agent;
    const lode_route *route;
    ck_assert_int_eq(lode_world_spawn(world, &def, &agent, NULL), LODE_OK);
    ck_assert_int_eq(lode_agent_route(agent, 0, &route, NULL), LODE_OK);
    said[0] = '\0';
    say("%s", route->obstacle);
    lode_free(route);
    lode_world_destroy(world);
    return said;
}

START_TEST(a_subset_says_which_entry_forbids_a_state)
{
    START("stand");
    STATE("stand", .to = LIST("kneel"));
    STATE("kneel", .tags = LIST("repair"));
    REQUEST("repair");
    SUBSET("with_item", .disable = LIST("repair"), .enable = LIST("stand"));
    SUBSET("with_more", .from = "with_item");
    SUBSET("hurt", .disable = LIST("kneel", "repair"));
    build();
    ck_assert_str_eq(obstacle_in("with_item"), "subset with_item disables tag repair");
    ck_assert_str_eq(obstacle_in("with_more"),
                     "subset with_more disables tag repair (inherited from with_item)");
    ck_assert_str_eq(obstacle_in("hurt"), "subset hurt disables state kneel with tag repair");
}
END_TEST

START_TEST(tags_are_not_limited_to_64)
{
    START("s0");
    for (int i = 0; i < 128; i++)
        STATE(numbered("s", i), .tags = LIST(numbered("t", i), "all"));
    STATE("s1", .from_tagged = LIST("all", "t66"));
    build();
    ck_assert_str_eq(edges_of("s66"), "tagged:s1 ");
    ck_assert_uint_eq(lode_machine_about(machine).edge_count, 1);
    ck_assert(lode_machine_allows(machine, 0, 127));
}
END_TEST

START_TEST(reading_what_is_not_there_gives_none_null_or_false)
{
    START("chase");
    STATE("chase");
    build();
    for (lode_id id = -2; id <= 1; id += 3) {
        ck_assert(!lode_machine_state(machine, id, &(lode_state_info){0}));
        ck_assert(!lode_machine_edge(machine, id, 0, &(lode_edge_info){0}));
        ck_assert(!lode_machine_request(machine, id, &(lode_request_info){0}));
        ck_assert(!lode_machine_rule(machine, id, &(lode_rule_info){0}));
        ck_assert(!lode_machine_on(machine, id, 0, &(lode_on_info){0}));
        ck_assert(!lode_machine_param(machine, id, &(lode_param_def){0}));
        ck_assert(!lode_machine_allows(machine, id, 0) && !lode_machine_allows(machine, 0, id));
        ck_assert_ptr_null(lode_machine_name(machine, LODE_STATES, id));
    }
    ck_assert_int_eq(lode_machine_count(machine, (lode_space)6), 0);
    ck_assert_int_eq(lode_machine_find(machine, LODE_RULES, "chase"), LODE_NONE);
    ck_assert_ptr_null(lode_machine_name(machine, LODE_RULES, 0));
    ck_assert_ptr_null(lode_machine_suggest(machine, LODE_RULES, "chace"));
    ck_assert_str_eq(lode_machine_suggest(machine, LODE_STATES, "chace"), "chase");
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_machine_does_not_depend_on_its_builder_or_the_hosts_strings);
    tcase_add_test(tests, edges_run_own_to_then_transit_then_ancestors_then_other_states);
    tcase_add_test(tests, with_last_edge_first_the_edge_declared_last_comes_first);
    tcase_add_test(tests, only_the_earliest_edge_to_each_leaf_counts);
    tcase_add_test(tests, from_tagged_takes_the_other_states_that_have_all_its_tags);
    tcase_add_test(tests, naming_a_state_again_grows_its_lists_and_replaces_its_fields);
    tcase_add_test(tests, a_parents_tags_gates_and_update_apply_to_its_descendants);
    tcase_add_test(tests, rules_rank_by_priority_then_from_the_outside_in_then_as_written);
    tcase_add_test(tests, a_rule_reads_back_as_it_was_written);
    tcase_add_test(tests, an_exit_names_a_request_or_a_tag_or_else_a_state);
    tcase_add_test(tests, a_request_can_be_copied_out_changed_and_defined_again);
    tcase_add_test(tests, naming_an_on_entry_again_replaces_it);
    tcase_add_test(tests, a_subset_applies_its_entries_in_order_to_its_parents_states);
    tcase_add_test(tests, a_subset_says_which_entry_forbids_a_state);
    tcase_add_test(tests, tags_are_not_limited_to_64);
    tcase_add_test(tests, reading_what_is_not_there_gives_none_null_or_false);
    return run_case("graph_build", tests);
}
