/* What the blocks of a Gem file mean. */
#include "support.h"

static lode_state_info state_named(const char *name)
{
    lode_state_info info;
    ck_assert(lode_machine_state(machine, id_of(LODE_STATES, name), &info));
    return info;
}

static lode_request_info request_named(const char *name)
{
    lode_request_info info;
    ck_assert(lode_machine_request(machine, id_of(LODE_REQUESTS, name), &info));
    return info;
}

static const char *edges_of(const char *name)
{
    lode_edge_info edge;
    emptied(&answer);
    for (size_t i = 0; lode_machine_edge(machine, id_of(LODE_STATES, name), i, &edge); i++)
        answer_with(lode_machine_name(machine, LODE_STATES, edge.to));
    return answer.bytes;
}

static const char *split_of(const char *name)
{
    lode_state_info info = state_named(name);
    emptied(&answer);
    for (size_t i = 0; i < info.split_count; i++)
        answer_with(info.split[i]);
    return answer.bytes;
}

static const char *twins_of(const char *name)
{
    lode_request_info info = request_named(name);
    return names_of(LODE_STATES, info.twins, 2 * info.twin_count);
}

static const char *allowed_by(const char *name)
{
    lode_id subset = id_of(LODE_SUBSETS, name);
    emptied(&answer);
    for (lode_id id = 0; id < lode_machine_count(machine, LODE_STATES); id++)
        if (lode_machine_allows(machine, subset, id))
            answer_with(lode_machine_name(machine, LODE_STATES, id));
    return answer.bytes;
}

START_TEST(an_fsm_block_is_a_machine_with_forward_references)
{
    CLEAN(LOAD("{fsm `door` {Start `shut`}\n{State `open` {tag `x` `y`} {transit `shut`}}\n"
               "  {State `shut` {tag `x`}}}"));
    EQUAL(all_of(LODE_STATES), "open shut");
    EQUAL(all_of(LODE_TAGS), "x y");
    EQUAL(lode_machine_about(machine).name, "door");
    ck_assert_int_eq(lode_machine_about(machine).start, 1);
    ck_assert_int_eq(state_named("open").transit, 1);
    ck_assert_int_eq(state_named("shut").place.line, 3);
    ck_assert_int_eq(state_named("shut").place.column, 3);
}
END_TEST

START_TEST(keywords_ignore_case_and_names_do_not)
{
    CLEAN(LOAD("{FSM m{START A}{state A{TAG t}}{STATE a{Tag t}{FROMTAGGED t}}}"));
    EQUAL(edges_of("A"), "a");
}
END_TEST

START_TEST(the_edge_read_last_comes_first_whatever_its_kind)
{
    CLEAN(
        LOAD(FSM("{State b {tag t} {from x}} {State c {tag t}} {State d {tag t}}"
                 "{State x {tag u} {transit c} {to d} {to a}} {State e {tag t} {fromTagged u}}")));
    EQUAL(edges_of("x"), "e a d c b");
}
END_TEST

START_TEST(several_values_in_from_tagged_must_all_match)
{
    CLEAN(LOAD(FSM("{State b {tag t} {tag u}} {State c {tag v} {fromTagged t u}}")));
    EQUAL(edges_of("a"), "");
    EQUAL(edges_of("b"), "c");
}
END_TEST

START_TEST(several_conditions_are_alternatives)
{
    CLEAN(LOAD(FSM("{Request t} {Request u} {State b {tag u} {condition t} {condition u}}")));
    lode_state_info b = state_named("b");
    EQUAL(names_of(LODE_REQUESTS, b.conditions, b.condition_count), "t u");
}
END_TEST

START_TEST(only_a_request_with_a_duration_is_a_job)
{
    CLEAN(LOAD(FSM("{Request t} {Request d {duration 3} {priority -7} {interrupt}}"
                   "{Request e {exit t} {interrupt 0}} {Request f {interrupt 1} {priority 2.0}}")));
    ck_assert(request_named("t").kind == LODE_SWITCH && request_named("t").priority == 0);
    ck_assert(request_named("d").kind == LODE_JOB && request_named("d").duration == 3);
    ck_assert(request_named("d").priority == -7 && request_named("d").interrupt);
    ck_assert(request_named("e").kind == LODE_SWITCH && !request_named("e").interrupt);
    ck_assert(request_named("f").interrupt && request_named("f").priority == 2);
}
END_TEST

START_TEST(the_last_exit_counts_and_may_name_a_state)
{
    SAYS(LOAD(FSM("{Request r {duration 1} {exit t} {exit a}}")), "replaces the first");
    EQUAL(lode_machine_name(machine, LODE_REQUESTS, request_named("r").exit), "a");
}
END_TEST

START_TEST(subsets_inherit_and_apply_their_lines_in_order)
{
    CLEAN(LOAD(FSM("{State b {tag t u}} {State c {tag u}} {subset default {disable t u}}"
                   "{subset s FROM default {enable b} {disable u} {enable c}}")));
    EQUAL(allowed_by("default"), "a c");
    EQUAL(allowed_by("s"), "a c");
    CLEAN(LOAD(FSM("{State b {tag u}} {subset s {disable t} {disable u} {enable u}}")));
    EQUAL(allowed_by("s"), "b");
}
END_TEST

START_TEST(a_second_block_for_a_state_or_subset_adds_to_the_first)
{
    EQUAL(LOAD(FSM("{State b {tag u}}\n{State a {to b}}\n{subset s {disable a}}\n{subset s}")),
          "m.ext:3:1: warning: a second '{State' for `a` adds to the first\n"
          "m.ext:5:1: warning: a second '{subset' for `s` adds to the first\n");
    EQUAL(edges_of("a"), "b");
    EQUAL(allowed_by("s"), "b");
}
END_TEST

START_TEST(a_second_request_start_or_transit_replaces_the_first)
{
    EQUAL(LOAD(FSM("{Request t {interrupt} {switch s 1}}\n{Request t {priority 2}}\n{Start b}\n"
                   "{State b {tag u} {transit b} {transit a}} {switch s {link a b}}")),
          "m.ext:3:1: warning: a second '{Request' for `t` replaces the first\n"
          "m.ext:4:1: warning: a second '{Start' for `b` replaces the first\n"
          "m.ext:5:30: warning: a second '{transit' for `b` replaces the first\n");
    ck_assert(!request_named("t").interrupt && request_named("t").priority == 2);
    EQUAL(twins_of("t"), "");
    EQUAL(edges_of("b"), "a");
    ck_assert_int_eq(lode_machine_about(machine).start, 1);
}
END_TEST

START_TEST(parts_that_a_state_does_not_name_are_linked)
{
    EQUAL(LOAD(FSM("{Split 2} {State b {tag t} {split x y}}\n{State c {tag t} {split x}}")),
          "m.ext:3:18: warning: state `c` names 1 body parts, but the machine has 2\n");
    EQUAL(split_of("a"), "linked linked");
    EQUAL(split_of("b"), "x y");
    EQUAL(split_of("c"), "x linked");
}
END_TEST

START_TEST(without_a_split_block_the_longest_line_counts)
{
    CLEAN(LOAD(FSM("{State b {tag t} {split x y z}} {State c {tag t} {split z y x}}")));
    EQUAL(split_of("a"), "linked linked linked");
    CLEAN(LOAD(FSM("{switch s {split 0 x y}}")));
    EQUAL(split_of("a"), "");
}
END_TEST

START_TEST(a_switch_pairs_states_that_differ_in_one_part_and_the_first_pair_counts)
{
    CLEAN(LOAD(FSM("{Request go {switch legs 1}} {Request halt {switch legs 0}}"
                   "{switch legs {split 0 rest trot} {link b a} {link a c} {link a a}}"
                   "{State b {tag t} {split rest wave}} {State b2 {tag t} {split rest wave}}"
                   "{State c {tag t} {split trot wave}} {State c2 {tag t} {split trot wave}}"
                   "{State d {tag t} {split rest nod}} {State e {tag t} {split wave rest}}"
                   "{switch legs {split 1 rest none} {split 0 none rest}}")));
    EQUAL(twins_of("go"), "a c b c b2 c");
    EQUAL(twins_of("halt"), "a b c b");
}
END_TEST

START_TEST(what_shipped_files_contain_is_a_warning_at_most)
{
    const char *found = LOAD(FSM("{State b {fromTagged ghost} {condition whim}}\n"
                                 "{Request unserved {switch lost 1}} {subset s {enable nil}}"));
    ck_assert_ptr_nonnull(machine);
    SAYS(found, "m.ext:2:1: warning: state `b` has no tag");
    SAYS(found, "m.ext:2:10: warning: ");
    SAYS(found, "m.ext:2:29: warning: ");
    SAYS(found, "m.ext:3:27: warning: unknown switch `lost`");
    SAYS(found, "m.ext:3:46: warning: ");
}
END_TEST

START_TEST(an_unknown_keyword_is_skipped_with_a_warning)
{
    EQUAL(LOAD(FSM("{Sate b {State c {}}}\n{State d {tag t {x}} {priority 1}}\n"
                   "{Request t {zzz}} {subset s {zzz}} {switch s {lnik a a}}")),
          "m.ext:2:1: warning: '{Sate' means nothing in '{fsm', and is skipped"
          " (did you mean '{State'?)\n"
          "m.ext:3:17: warning: '{x' means nothing in '{tag', and is skipped\n"
          "m.ext:3:22: warning: '{priority' means nothing in '{State', and is skipped\n"
          "m.ext:4:29: warning: '{zzz' means nothing in '{subset', and is skipped\n"
          "m.ext:4:46: warning: '{lnik' means nothing in '{switch', and is skipped"
          " (did you mean '{link'?)\n"
          "m.ext:4:12: warning: '{zzz' means nothing in '{Request', and is skipped\n");
    EQUAL(all_of(LODE_STATES), "a d");
}
END_TEST

START_TEST(an_undefined_state_parent_subset_or_start_is_an_error)
{
    const char *found = LOAD("{fsm m\n{Start x}\n{State walk {tag t} {to y}}\n{subset s from z}\n"
                             "{switch s {link wlak walk} {link walk q}}}");
    ck_assert_ptr_null(machine);
    SAYS(found, "m.ext:2:1: error: ");
    SAYS(found, "m.ext:3:21: error: ");
    SAYS(found, "m.ext:4:1: error: ");
    SAYS(found, "m.ext:5:17: error: unknown state `wlak` (did you mean `walk`?)\n");
    SAYS(found, "m.ext:5:39: error: unknown state `q`\n");
}
END_TEST

START_TEST(a_block_with_too_few_or_too_many_values_is_an_error)
{
    static const char *const blocks[] = {"{State}",
                                         "{Request}",
                                         "{subset}",
                                         "{subset s from}",
                                         "{Start}",
                                         "{switch}",
                                         "{Split}",
                                         "{State b {tag}}",
                                         "{State b {tag t} {split}}",
                                         "{State b {tag t} {transit}}",
                                         "{subset s {enable}}",
                                         "{Request r {exit}}",
                                         "{Request r {switch s}}",
                                         "{switch s {link a}}",
                                         "{switch s {split 0 x}}"};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        say(emptied(&answer), FSM("%s"), blocks[i]);
        SAYS(LOAD(answer.bytes), "' needs ");
        ck_assert(status == LODE_INVALID && !machine);
    }
    EQUAL(LOAD(FSM("{State b tag {tag t}} {subset s form default}")),
          "m.ext:2:10: error: '{State' takes one name, and `tag` is one too many\n"
          "m.ext:2:33: error: '{subset' takes a name, or a name, from and its parent,"
          " and `form` is one too many\n");
}
END_TEST

START_TEST(numbers_are_whole_and_in_range)
{
    EQUAL(LOAD(FSM("{Split 2} {switch s {split 2 x y}}\n{Request t {priority high}\n"
                   "{duration -1}\n{duration 1.5}\n{switch s 2}}")),
          "m.ext:2:28: error: a part's number must be a whole number from 0 to 1, not `2`\n"
          "m.ext:3:22: error: priority must be a whole number from -2147483647 to 2147483647,"
          " not `high`\n"
          "m.ext:4:11: error: duration must be a whole number from 0 to 2147483647, not `-1`\n"
          "m.ext:5:11: error: duration must be a whole number from 0 to 2147483647, not `1.5`\n"
          "m.ext:6:11: error: a switch's direction must be a whole number from 0 to 1, not `2`\n");
}
END_TEST

START_TEST(other_blocks_are_skipped_and_an_fsm_may_stand_in_one)
{
    CLEAN(LOAD(
        "actor {gun {range 1.5 (* 0.8 %t)} {state x} {`y`} (odd) {fsm m}}\n{actor " FSM("") "}"));
    EQUAL(all_of(LODE_STATES), "a");
}
END_TEST

START_TEST(a_state_outside_the_fsm_block_is_a_warning)
{
    EQUAL(LOAD(FSM("") "\n{State b} {switch s {link a b}}"),
          "m.ext:3:1: warning: '{State' stands outside the fsm block, and is skipped\n"
          "m.ext:3:11: warning: '{switch' stands outside the fsm block, and is skipped\n");
    SAYS(LOAD("{fsm {Start a} {State a {tag t}}} {State b}"), "outside the fsm block");
}
END_TEST

START_TEST(a_file_without_a_machine_is_an_error)
{
    EQUAL(LOAD("{State a}"), "m.ext:0:0: error: there is no '{fsm' block with a machine in it\n");
    EQUAL(LOAD(""), "m.ext:0:0: error: there is no '{fsm' block with a machine in it\n");
}
END_TEST

START_TEST(a_machine_without_a_name_takes_its_files)
{
    CLEAN(LOAD_FILES("x/door.ext", "{fsm {Start a} {State a {tag t}}}"));
    EQUAL(lode_machine_about(machine).name, "door.ext");
}
END_TEST

START_TEST(fsm_blocks_of_one_name_add_up_and_the_host_chooses_among_names)
{
    const char *file = FSM("") "{fsm n {Start z} {State z {tag t}}} {fsm m {State b {tag t}}}";
    EQUAL(LOAD(file), "m.ext:0:0: error: there are several machines (`m`, `n`): "
                      "choose one with the option fsm\n");
    options.fsm = "m";
    CLEAN(LOAD(file));
    EQUAL(all_of(LODE_STATES), "a b");
    options.fsm = "n";
    CLEAN(LOAD(file));
    EQUAL(all_of(LODE_STATES), "z");
    options.fsm = "o";
    EQUAL(LOAD(file), "m.ext:0:0: error: there is no fsm `o`, only `m`, `n`\n");
    options.fsm = "o";
    SAYS(LOAD(""), "there is no '{fsm' block");
    SAYS(LOAD("(define `m` {fsm %0 {x}}) (define `3` (`m` args %0a) (`m` args %0b) (`m` args %0c))"
              "(`3` args a) (`3` args b) (`3` args c)"),
         "`ca`, `cb`, ...)");
}
END_TEST

START_TEST(the_host_can_add_to_what_a_file_defines)
{
    const char *file = FSM("{Request t {priority 5}}");
    lode_builder *builder = lode_builder_create(NULL);
    lode_gem_def def = {.text = file, .text_size = strlen(file)};
    ck_assert_int_eq(lode_define_gem(builder, &def), LODE_OK);
    lode_request_def request;
    ck_assert(lode_builder_request(builder, "t", &request));
    request.kind = LODE_ACTION;
    lode_define_request(builder, &request);
    lode_define_state(builder, &(lode_state_def){.name = "b"});
    ck_assert_int_eq(lode_builder_finish(builder, &machine), LODE_OK);
    lode_builder_destroy(builder);
    ck_assert(request_named("t").kind == LODE_ACTION && request_named("t").priority == 5);
    EQUAL(state_named("a").place.file, "(text)");
    ck_assert(!state_named("b").place.file && !state_named("b").place.lenient);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("blocks");
    tcase_add_test(tests, an_fsm_block_is_a_machine_with_forward_references);
    tcase_add_test(tests, keywords_ignore_case_and_names_do_not);
    tcase_add_test(tests, the_edge_read_last_comes_first_whatever_its_kind);
    tcase_add_test(tests, several_values_in_from_tagged_must_all_match);
    tcase_add_test(tests, several_conditions_are_alternatives);
    tcase_add_test(tests, only_a_request_with_a_duration_is_a_job);
    tcase_add_test(tests, the_last_exit_counts_and_may_name_a_state);
    tcase_add_test(tests, subsets_inherit_and_apply_their_lines_in_order);
    tcase_add_test(tests, a_second_block_for_a_state_or_subset_adds_to_the_first);
    tcase_add_test(tests, a_second_request_start_or_transit_replaces_the_first);
    tcase_add_test(tests, parts_that_a_state_does_not_name_are_linked);
    tcase_add_test(tests, without_a_split_block_the_longest_line_counts);
    tcase_add_test(tests, a_switch_pairs_states_that_differ_in_one_part_and_the_first_pair_counts);
    tcase_add_test(tests, what_shipped_files_contain_is_a_warning_at_most);
    tcase_add_test(tests, an_unknown_keyword_is_skipped_with_a_warning);
    tcase_add_test(tests, an_undefined_state_parent_subset_or_start_is_an_error);
    tcase_add_test(tests, a_block_with_too_few_or_too_many_values_is_an_error);
    tcase_add_test(tests, numbers_are_whole_and_in_range);
    tcase_add_test(tests, other_blocks_are_skipped_and_an_fsm_may_stand_in_one);
    tcase_add_test(tests, a_state_outside_the_fsm_block_is_a_warning);
    tcase_add_test(tests, a_file_without_a_machine_is_an_error);
    tcase_add_test(tests, a_machine_without_a_name_takes_its_files);
    tcase_add_test(tests, fsm_blocks_of_one_name_add_up_and_the_host_chooses_among_names);
    tcase_add_test(tests, the_host_can_add_to_what_a_file_defines);
    return run_gem_tests("gem", tests);
}
