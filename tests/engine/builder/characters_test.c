/* Priorities, final states, timelines, windows, triggers and guarded `on` entries. */
#include "machine/machine.h"

#include "support.h"

#include <math.h>

static const state *state_called(const char *name)
{
    return &machine->states[state_id(name)];
}

static lode_id tag_id(const char *name)
{
    return lode_machine_find(machine, LODE_TAGS, name);
}

START_TEST(a_state_knows_what_it_and_its_ancestors_have)
{
    START("plain");
    STATE("plain");
    STATE("stun", .start = "reel", .priority = 5, .meta = 7);
    STATE("reel", .parent = "stun");
    STATE("quest", .start = "work");
    STATE("work", .parent = "quest");
    STATE("won", .parent = "quest", .final = true, .meta = 9);
    CUE("stun", 1);
    WINDOW("work", "busy", 0, 1);
    build();
    ck_assert(machine->has_priority && machine->has_cues && machine->has_windows && machine->timed);
    ck_assert(!machine->has_top_final && !machine->exact);
    ck_assert(state_called("plain")->is_open && state_called("plain")->path_has == 0);
    ck_assert(!state_called("reel")->is_open);
    ck_assert_int_eq(state_called("reel")->path_has, PATH_HAS_PRIORITY | PATH_HAS_CUES);
    ck_assert_int_eq(state_called("work")->path_has, PATH_HAS_WINDOWS | PATH_HAS_FINAL_CHILD);
    ck_assert(state_called("quest")->has_final_child);
    ck_assert(state_called("reel")->meta == 0 && state_called("reel")->nearest_meta == 7);
    ck_assert(state_called("won")->nearest_meta == 9 && state_called("work")->nearest_meta == 0);

    lode_state_info info;
    ck_assert(lode_machine_state(machine, state_id("stun"), &info));
    ck_assert(info.priority == 5 && !info.final && info.meta == 7 && info.cue_count == 1);
}
END_TEST

START_TEST(only_a_top_level_parent_can_be_final)
{
    START("dead", .timing = (lode_timing)2);
    STATE("dead", .start = "inner", .final = true);
    STATE("inner", .parent = "dead", .start = "leaf", .final = true);
    STATE("leaf", .parent = "inner", .priority = -1);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "1: there is no timing 2\n"
        "3: state \"inner\": a state that holds states can be final only at the top level\n"
        "4: state \"leaf\": a state's priority must be 1 or more, not -1\n");
}
END_TEST

START_TEST(cues_are_sorted_by_time_and_then_as_written)
{
    START("a");
    STATE("a");
    STATE("b");
    CUE("b", 0.5);
    CUE("a", 9);
    CUE("b", 0.25);
    CUE("b", 0.5);
    build();
    lode_cue_info cue;
    said[0] = '\0';
    for (size_t i = 0; lode_machine_cue(machine, state_id("b"), i, &cue); i++)
        say("%g@%u ", cue.seconds, (unsigned)cue.place.line);
    ck_assert_str_eq(said, "0.25@6 0.5@4 0.5@7 ");
    ck_assert_uint_eq(state_called("a")->cue_count, 1);
}
END_TEST

START_TEST(a_window_is_not_among_the_fixed_tags)
{
    START("a", .known_tags = LIST("wet", "cancel"));
    STATE("a");
    STATE("b", .tags = LIST("armour"));
    WINDOW("a", "armour", 0.25, 0.5);
    WINDOW("a", "cancel", 0.5, 0);
    build();
    ck_assert(!has_tag(machine, state_called("a"), tag_id("armour")));
    lode_window_info window;
    ck_assert(lode_machine_window(machine, state_id("a"), 0, &window));
    ck_assert(window.tag == tag_id("armour") && window.from == 0.25 && window.to == 0.5);
    ck_assert(lode_machine_window(machine, state_id("a"), 1, &window) && window.to == LODE_FOREVER);
    ck_assert_int_eq(machine->tag_sources[tag_id("armour")], TAG_IS_FIXED | TAG_IS_WINDOWED);
    ck_assert_int_eq(machine->tag_sources[tag_id("cancel")], TAG_IS_KNOWN | TAG_IS_WINDOWED);
    ck_assert_int_eq(machine->tag_sources[tag_id("wet")], TAG_IS_KNOWN);
}
END_TEST

START_TEST(a_faulty_cue_or_window_is_named)
{
    START("a");
    STATE("a");
    CUE("a", -1);
    DEFINE(cue, .state = "a");
    CUE(NULL, 1);
    WINDOW("a", "t", 0.5, 0.5);
    WINDOW("a", "t", NAN, 1);
    WINDOW("b", "t", 0, 1);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "5: timeline: the state that it belongs to is missing\n"
        "3: state \"a\", cue 1: its time must be from 0 to 1000000000 seconds, not -1\n"
        "4: state \"a\", cue 2: a cue needs a handler\n"
        "8: windows: unknown state \"b\"\n"
        "6: state \"a\", window \"t\": it must end after it starts, but is from 0.5 to 0.5\n"
        "7: state \"a\", window \"t\": its start must be from 0 to 1000000000 seconds, not nan\n");
}
END_TEST

START_TEST(routes_and_subsets_refuse_a_windowed_tag)
{
    START("a");
    STATE("a", .tags = LIST("job"));
    WINDOW("a", "open", 0, 1);
    if (_i == 0)
        REQUEST("open");
    else if (_i == 1)
        REQUEST("job", .kind = LODE_JOB, .exit = "open");
    else if (_i == 2)
        SUBSET("few", .disable = LIST("open"));
    else
        STATE("b", .from_tagged = LIST("open"));
    ck_assert_ptr_nonnull(strstr(refusal(LODE_INVALID), "the tag \"open\" is in a window"));
    ck_assert_uint_eq(lode_builder_report(builder).count, 1);
    ck_assert_uint_eq(lode_builder_report(builder).items[0].place.line, 4);
}
END_TEST

START_TEST(a_known_tag_may_be_named_and_matches_no_state)
{
    START("a", .known_tags = LIST("wet", "b"));
    STATE("a", .from_tagged = LIST("wet"));
    STATE("b");
    REQUEST("wet");
    SUBSET("dry", .disable = LIST("wet"), .enable = LIST("wet"));
    SUBSET("dry", .disable = LIST("b"));
    RULE(NULL, "b", .when = "has('wet')", .unless = LIST("wet"));
    build();
    ck_assert_uint_eq(machine->warnings.count, 0);
    ck_assert_int_eq(machine->requests[0].tag, LODE_NONE);
    ck_assert(lode_machine_allows(machine, 1, state_id("a")));
    ck_assert(!lode_machine_allows(machine, 1, state_id("b")));
}
END_TEST

static const char *triggers_of(const char *source)
{
    open_builder();
    START("a");
    STATE("a");
    TRIGGER("jump", 0);
    BOOLEAN("ready");
    TRIGGER("fire", 0);
    RULE("a", "a", .when = source);
    build();
    const expression *test = machine->rules[0].when.test;
    said[0] = '\0';
    for (size_t i = test->trigger_count; i-- > 0;)
        say("%s ", lode_machine_name(machine, LODE_PARAMS, test->triggers[i]));
    return said;
}

START_TEST(an_expression_lists_the_triggers_outside_not)
{
    ck_assert_str_eq(triggers_of("jump and ready or jump"), "jump ");
    ck_assert_str_eq(triggers_of("jump or fire"), "jump fire ");
    ck_assert_str_eq(triggers_of("not jump and fire"), "fire ");
    ck_assert_str_eq(triggers_of("fire and not (ready or not jump)"), "fire ");
    ck_assert_str_eq(triggers_of("not (jump and is('a')) or jump"), "jump ");
    ck_assert_str_eq(triggers_of("not fire"), "");
}
END_TEST

START_TEST(a_trigger_is_a_boolean_with_a_length)
{
    START("a");
    STATE("a");
    NUMBER("hp");
    TRIGGER("buffered", 0.25);
    TRIGGER("lasting", LODE_FOREVER);
    TRIGGER("huge", HUGE_VAL);
    build();
    ck_assert(machine->trigger_count == 3 && machine->trigger_slots[0] == LODE_NONE);
    ck_assert_int_eq(machine->triggers[machine->trigger_slots[1]].length, 176400000);
    lode_param_def param;
    ck_assert(lode_machine_param(machine, 0, &param) && !param.is_trigger);
    ck_assert(lode_machine_param(machine, 1, &param) && param.is_trigger && param.is_boolean);
    ck_assert(lode_machine_param(machine, 2, &param) && param.seconds == LODE_FOREVER);
    ck_assert(lode_machine_param(machine, 3, &param) && param.seconds == LODE_FOREVER);
}
END_TEST

START_TEST(a_trigger_is_refused_where_it_could_not_be_cleared)
{
    START("a");
    STATE("a", .when = "not jump");
    TRIGGER("jump", -2);
    DEFINE(param, .name = "set", .is_trigger = true, .value = 1);
    DEFINE(param, .name = "hp", .seconds = 1);
    RULE("a", "a", .when = "jump", .steady = 1);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "4: parameter \"set\": a trigger cannot be set to begin with\n"
        "5: parameter \"hp\": only a trigger has seconds\n"
        "3: parameter \"jump\": a trigger's length must be from 0 to 1000000000 seconds, not -2\n"
        "2: state \"a\", when: \"jump\" is a trigger, and cannot be used in a state's when\n"
        "6: state \"a\", rule 1: \"jump\" is a trigger, and cannot be used under steady\n");
}
END_TEST

static const char *items_of(size_t entry)
{
    lode_on_info on;
    lode_on_item_info item;
    ck_assert(lode_machine_on(machine, state_id("a"), entry, &on));
    said[0] = '\0';
    say("%s/%u:", on.message, (unsigned)on.item_count);
    for (size_t i = 0; lode_machine_on_item(machine, state_id("a"), entry, i, &item); i++)
        say(" %s%s%s", item.is_table ? "table " : "",
            item.to == LODE_NONE ? "-" : lode_machine_name(machine, LODE_STATES, item.to),
            item.force ? "!" : "");
    return said;
}

START_TEST(items_add_up_and_a_plain_entry_replaces_them)
{
    START("a");
    STATE("a", .tags = LIST("t"));
    STATE("b");
    ITEM("a", "list", .to = "b", .unless = LIST("t"), .force = true);
    ITEM("a", "replaced", .to = "b", .priority = 1);
    ITEM("a", "list", .handler = HANDLER);
    ON("a", "replaced", .to = "a");
    ITEM("a", "list", .to = "a");
    ON("a", "extended", .handler = HANDLER);
    ITEM("a", "extended", .is_table = true);
    ITEM("a", "single", .to = "b");
    build();
    ck_assert_str_eq(items_of(0), "list/3: table b! - a");
    ck_assert_str_eq(items_of(1), "replaced/0: a");
    ck_assert_str_eq(items_of(2), "extended/2: - table -");
    ck_assert_str_eq(items_of(3), "single/0: b");
    ck_assert(machine->function_count == 0);
}
END_TEST

START_TEST(a_faulty_item_is_named_with_its_number)
{
    START("a");
    STATE("a", .tags = LIST("armour"));
    ITEM("a", "hit", .to = "a", .unless = LIST("armor"));
    ITEM("a", "hit", .force = true);
    ITEM("a", "hit", .handler = HANDLER, .when = "true", .when_fn = HANDLER);
    ITEM(NULL, "tap", .to = "a", .when = "is('b')", .priority = LODE_DECLARED);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "6: on \"tap\": the priority must be above -2147483648\n"
        "6: on \"tap\": unknown state \"b\"\n"
        "3: state \"a\", on \"hit\", item 1: unknown tag \"armor\" (did you mean \"armour\"?)\n"
        "4: state \"a\", on \"hit\", item 2: priority and force need a state to go to\n"
        "5: state \"a\", on \"hit\", item 3: a table cannot have a handler\n"
        "5: state \"a\", on \"hit\", item 3: give an expression or a function, not both\n");
}
END_TEST

/* What the readers find in the machine for one id, as a count. */
static int count_answers(const lode_machine *m, lode_id id)
{
    size_t index = (size_t)id;
    lode_space space = (lode_space)(id < 0 ? 0 : id % 7);
    const char *name = lode_machine_name(m, space, id);
    return (name != NULL) + (lode_machine_find(m, space, name) != LODE_NONE) +
           (lode_machine_suggest(m, space, name) != NULL) +
           lode_machine_state(m, id, &(lode_state_info){0}) +
           lode_machine_edge(m, id, index, &(lode_edge_info){0}) +
           lode_machine_cue(m, id, index, &(lode_cue_info){0}) +
           lode_machine_window(m, id, index, &(lode_window_info){0}) +
           lode_machine_tag(m, id, &(lode_tag_info){0}) +
           lode_machine_request(m, id, &(lode_request_info){0}) +
           lode_machine_rule(m, id, &(lode_rule_info){0}) +
           lode_machine_on(m, id, 0, &(lode_on_info){0}) +
           lode_machine_on_item(m, id, 0, index, &(lode_on_item_info){0}) +
           lode_machine_param(m, id, &(lode_param_def){0}) + lode_machine_allows(m, id, id) +
           lode_machine_layer(m, id, &(lode_layer_info){0}) +
           (lode_machine_find_layer(m, name, id) != LODE_NONE) +
           (lode_machine_dotted(m, id) != NULL) +
           lode_machine_resolve(m, id, space, name, 0, &(lode_target){0}) +
           lode_machine_resolve(m, id, space, "parent.a", 0, &(lode_target){0}) +
           (lode_machine_renamed(m, (lode_renamed_kind)space, name) != NULL) +
           lode_machine_rename(m, (lode_renamed_kind)space, index, &(lode_renamed_def){0});
}

START_TEST(every_reader_takes_a_null_machine_and_any_id)
{
    START("a");
    STATE("a");
    build();
    static const lode_id ids[] = {LODE_NONE, 1, 5, 6, INT32_MAX, INT32_MIN};
    for (int i = 0; i < LENGTH(ids); i++)
        ck_assert_int_eq(count_answers(machine, ids[i]) + count_answers(NULL, ids[i]), 0);
    ck_assert_int_eq(count_answers(NULL, 0), 0);
    ck_assert_int_eq(count_answers(machine, 0), 5);
    ck_assert_int_eq(lode_machine_count(NULL, LODE_STATES), 0);
    ck_assert(!lode_machine_about(NULL).name && lode_machine_about(NULL).start == LODE_NONE);
}
END_TEST

START_TEST(suggest_finds_the_nearest_name_or_none)
{
    ck_assert_str_eq(lode_suggest("chace", LIST("patrol", "chase")), "chase");
    ck_assert_ptr_null(lode_suggest("flee", LIST("patrol", "chase")));
    ck_assert_ptr_null(lode_suggest("flee", NULL));
    ck_assert_ptr_null(lode_suggest(NULL, LIST("patrol")));
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_state_knows_what_it_and_its_ancestors_have);
    tcase_add_test(tests, only_a_top_level_parent_can_be_final);
    tcase_add_test(tests, cues_are_sorted_by_time_and_then_as_written);
    tcase_add_test(tests, a_window_is_not_among_the_fixed_tags);
    tcase_add_test(tests, a_faulty_cue_or_window_is_named);
    tcase_add_loop_test(tests, routes_and_subsets_refuse_a_windowed_tag, 0, 4);
    tcase_add_test(tests, a_known_tag_may_be_named_and_matches_no_state);
    tcase_add_test(tests, an_expression_lists_the_triggers_outside_not);
    tcase_add_test(tests, a_trigger_is_a_boolean_with_a_length);
    tcase_add_test(tests, a_trigger_is_refused_where_it_could_not_be_cleared);
    tcase_add_test(tests, items_add_up_and_a_plain_entry_replaces_them);
    tcase_add_test(tests, a_faulty_item_is_named_with_its_number);
    tcase_add_test(tests, every_reader_takes_a_null_machine_and_any_id);
    tcase_add_test(tests, suggest_finds_the_nearest_name_or_none);
    return run_case("characters", tests);
}
