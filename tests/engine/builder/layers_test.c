/* The table of layers, what an outer machine gains from them, and dotted names. */
#include "machine/machine.h"

#include "support.h"

static lode_machine *parts[32];
static int part_count;

/* Builds what has been defined, keeps it until the end of the test, and opens a new builder. */
static const lode_machine *finish_part(void)
{
    build();
    parts[part_count] = machine;
    machine = NULL;
    open_builder();
    return parts[part_count++];
}

static void destroy_parts(void)
{
    close_builder();
    while (part_count > 0)
        lode_machine_destroy(parts[--part_count]);
}

static void begin(const char *name)
{
    START("a", .name = name);
    STATE("a");
}

static const lode_machine *plain_part(const char *name)
{
    begin(name);
    return finish_part();
}

static const char *table_in_words(void)
{
    lode_layer_info layer;
    said[0] = '\0';
    for (lode_id id = 0; lode_machine_layer(machine, id, &layer); id++)
        say("%s=%s<%d ", layer.name, lode_machine_about(layer.machine).name, (int)layer.parent);
    return said;
}

START_TEST(each_layer_is_followed_by_those_below_it)
{
    const lode_machine *gun = plain_part("gun"), *legs = plain_part("legs");
    begin("torso");
    LAYER("a", gun, .name = "cannon");
    const lode_machine *torso = finish_part();
    begin("mech");
    STATE("b");
    LAYER("a", torso);
    LAYER(NULL, legs);
    LAYER("b", gun, .name = "cannon");
    LAYER("a", gun);
    LAYER("b", gun);
    build();
    ck_assert_str_eq(table_in_words(),
                     "torso=torso<-1 cannon=gun<0 legs=legs<-1 cannon=gun<-1 gun=gun<-1 ");
    ck_assert_int_eq(layer_below(0, torso->states[0].layers.items[0]), 1);
    lode_state_info b;
    ck_assert(lode_machine_state(machine, state_id("b"), &b));
    ck_assert(b.layer_count == 2 && b.layers[0] == 3 && b.layers[1] == 4);
    ck_assert_int_eq(machine->states[0].layers.items[1], 4);
    lode_machine_info about = lode_machine_about(machine);
    ck_assert(about.layer_count == 1 && about.layers[0] == 2 && about.all_layer_count == 5);

    ck_assert_int_eq(lode_machine_find_layer(machine, "cannon", LODE_NONE), 1);
    ck_assert_int_eq(lode_machine_find_layer(machine, "cannon", 1), 3);
    ck_assert_int_eq(lode_machine_find_layer(machine, "cannon", 2), 3);
    ck_assert_int_eq(lode_machine_find_layer(machine, "cannon", 3), LODE_NONE);
}
END_TEST

START_TEST(two_layers_that_can_run_together_need_different_names)
{
    const lode_machine *hand = plain_part("hand");
    begin("arm");
    LAYER("a", hand);
    const lode_machine *arm = finish_part();
    START("p");
    STATE("p", .start = "a");
    STATE("a", .parent = "p");
    static const char *const first_holders[] = {"a", "p", NULL, "a"};
    LAYER(first_holders[_i], _i == 3 ? arm : hand);
    LAYER("a", hand);
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "5: state \"a\", layers: two layers called \"hand\" could run at the same "
                     "time: give one of them another name\n");

    open_builder();
    begin("body");
    LAYER(NULL, arm, .name = "hand");
    ck_assert_ptr_nonnull(strstr(refusal(LODE_INVALID), "two layers called \"hand\""));
}
END_TEST

START_TEST(a_faulty_layer_is_named)
{
    START("a", .name = "fine", .timing = LODE_TIMING_EXACT);
    STATE("a");
    const lode_machine *exact = finish_part();
    begin("outer");
    LAYER("a", NULL);
    LAYER("a", exact, .name = "");
    LAYER("a", exact, .name = "left.arm");
    LAYER("a", exact, .name = "parent");
    LAYER("b", exact);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "3: a layer needs a machine\n"
        "4: layer \"\": a layer needs a name\n"
        "5: layer \"left.arm\": a layer's name cannot hold a dot: give it another name\n"
        "6: layer \"parent\": a layer cannot be called \"parent\": give it another name\n"
        "7: layer \"fine\": it has exact timing, so the machine that runs it needs exact timing "
        "too\n"
        "7: layers: unknown state \"b\"\n");
}
END_TEST

static const lode_machine *part_with_speed(const char *name, lode_param_def speed)
{
    begin(name);
    TRIGGER("fire", 0.5);
    speed.name = "speed";
    lode_define_param(builder, &speed);
    ON("a", name, .to = "a");
    return finish_part();
}

START_TEST(the_outer_machine_gains_parameters_and_messages)
{
    const lode_machine *slow = part_with_speed("slow", (lode_param_def){.value = 1});
    const lode_machine *fast = part_with_speed("fast", (lode_param_def){.value = 2});
    begin("outer");
    NUMBER("hp");
    DEFINE(param, .name = "speed", .value = 3);
    LAYER("a", slow);
    LAYER("a", fast);
    RULE("a", "a", .when = "fire");
    build();
    lode_param_def param;
    ck_assert_int_eq(lode_machine_count(machine, LODE_PARAMS), 3);
    ck_assert(lode_machine_param(machine, 1, &param) && param.value == 3);
    ck_assert(lode_machine_param(machine, 2, &param) && param.is_trigger && param.seconds == 0.5);
    const layer_entry *entry = &machine->layers[1];
    ck_assert(entry->outer_params[0] == 2 && entry->outer_params[1] == 1);
    ck_assert(entry->own_params[0] == LODE_NONE && entry->own_params[2] == 0);
    ck_assert_uint_eq(machine->messages.names.count, 2);
    ck_assert(machine->timed);
}
END_TEST

START_TEST(shared_parameters_must_agree)
{
    const lode_machine *slow = part_with_speed("slow", (lode_param_def){.value = 1});
    const lode_machine *fast = part_with_speed("fast", (lode_param_def){.value = 2});
    const lode_machine *flag = part_with_speed("flag", (lode_param_def){.is_boolean = true});
    begin("outer");
    LAYER("a", slow);
    LAYER("a", fast);
    LAYER("a", flag);
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "4: layer \"fast\": the parameter \"speed\" has another default in layer "
                     "\"slow\" (declare it in the outer machine to choose one)\n"
                     "5: layer \"flag\": the parameter \"speed\" is a boolean here, but a number "
                     "in layer \"slow\"\n");
    open_builder();
    begin("outer");
    BOOLEAN("fire");
    LAYER("a", slow);
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "4: layer \"slow\": the parameter \"fire\" is a trigger "
                     "here, but a boolean in the outer machine\n");
}
END_TEST

static const lode_machine *part_asking(const char *when)
{
    begin("gun");
    RULE("a", "a", .when = when);
    return finish_part();
}

static const lode_machine *legs_that_run(void)
{
    begin("legs");
    STATE("run", .tags = LIST("fast"));
    return finish_part();
}

static const char *targets_in_words(lode_id layer, lode_id dotted)
{
    dotted_targets targets = targets_of_dotted(machine, layer, dotted);
    const dotted_name *name = &layer_machine(machine, layer)->dotted[dotted];
    lode_target found;
    said[0] = '\0';
    for (size_t i = 0; i < targets.count; i++) {
        say("%d:%d ", (int)targets.items[i].layer, (int)targets.items[i].id);
        ck_assert(lode_machine_resolve(machine, layer, name->space, name->name, i, &found));
        ck_assert(found.layer == targets.items[i].layer && found.id == targets.items[i].id);
    }
    ck_assert(
        !lode_machine_resolve(machine, layer, name->space, name->name, targets.count, &found));
    return said;
}

START_TEST(dotted_names_are_resolved_in_the_outer_machine)
{
    const lode_machine *gun = part_asking("is('legs.run') and has('parent.calm') or is('legs.a')");
    const lode_machine *legs = legs_that_run(), *tracks = plain_part("legs");
    begin("torso");
    STATE("b", .tags = LIST("other", "calm"));
    LAYER("b", gun);
    const lode_machine *torso = finish_part();
    ck_assert_str_eq(lode_machine_about(torso).spawn_error,
                     "machine \"torso\" cannot run alone: layer \"gun\": state \"a\", rule 1: "
                     "\"legs.run\" needs a layer called \"legs\"");
    ck_assert(torso->open_names.count == 2 && torso->open_names.items[0].machine == gun);

    begin("mech");
    STATE("b", .tags = LIST("legs.own"));
    LAYER(NULL, torso);
    LAYER("a", tracks);
    LAYER("b", legs);
    RULE(NULL, "a", .unless = LIST("legs.fast", "legs.own"));
    build();
    ck_assert_ptr_null(lode_machine_about(machine).spawn_error);
    ck_assert_str_eq(targets_in_words(1, 0), "3:1 ");
    ck_assert_str_eq(targets_in_words(1, 1), "0:1 ");
    ck_assert_str_eq(targets_in_words(1, 2), "2:0 3:0 ");
    ck_assert_str_eq(targets_in_words(LODE_NONE, 0), "3:0 ");
    lode_rule_info info;
    ck_assert(lode_machine_rule(machine, 0, &info));
    ck_assert(info.unless_count == 1 && info.unless_dotted_count == 1);
    ck_assert_str_eq(lode_machine_name(machine, LODE_TAGS, info.unless[0]), "legs.own");
    ck_assert_str_eq(lode_machine_dotted(machine, info.unless_dotted[0]), "legs.fast");
    ck_assert(machine->asks && machine->states[0].asks);
}
END_TEST

START_TEST(a_wrong_dotted_name_is_refused_or_keeps_the_machine_from_spawning)
{
    const lode_machine *gun = part_asking("has('parent.calm') or is('legs.rnu')");
    const lode_machine *legs = legs_that_run();
    ck_assert_str_eq(lode_machine_about(gun).spawn_error,
                     "machine \"gun\" cannot run alone: state \"a\", rule 1: \"parent.calm\" needs "
                     "a machine that runs this one as a layer");
    begin("mech");
    LAYER(NULL, gun);
    LAYER(NULL, legs);
    ck_assert_str_eq(refusal(LODE_INVALID),
                     "3: layer \"gun\": state \"a\", rule 1: unknown tag \"parent.calm\"\n"
                     "3: layer \"gun\": state \"a\", rule 1: unknown state \"legs.rnu\" (did you "
                     "mean \"legs.run\"?)\n");
    ck_assert(lode_builder_report(builder).items[0].machine == gun);

    open_builder();
    begin("mech");
    LAYER(NULL, legs);
    RULE("a", "a", .when = "is('lgs.run')");
    build();
    ck_assert_ptr_nonnull(strstr(machine->spawn_error, "\"lgs\" (did you mean \"legs\"?)"));
}
END_TEST

START_TEST(layers_nest_16_deep)
{
    const lode_machine *inner = plain_part("level0");
    for (int level = 1; level <= LODE_MAX_LAYER_DEPTH; level++) {
        begin(numbered("level", level));
        LAYER(NULL, inner);
        inner = finish_part();
    }
    begin("top");
    LAYER(NULL, inner);
    ck_assert_str_eq(refusal(LODE_LIMIT),
                     "3: layer \"level16\": over the limit of 16 levels of layers\n");
}
END_TEST

START_TEST(a_machine_has_at_most_1024_layers_in_all)
{
    const lode_machine *leaf = plain_part("leaf");
    begin("half");
    for (int i = 0; i < LODE_MAX_LAYERS / 2 - 1; i++)
        LAYER("a", leaf, .name = numbered("n", i));
    const lode_machine *half = finish_part();
    for (int extra = 0; extra < 2; extra++) {
        open_builder();
        begin("whole");
        STATE("b");
        LAYER("a", half, .name = "left");
        LAYER("b", half, .name = "right");
        if (extra)
            LAYER(NULL, leaf);
        else
            build();
    }
    ck_assert_ptr_nonnull(strstr(refusal(LODE_LIMIT), "over the limit of 1024 layers"));
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_checked_fixture(tests, NULL, destroy_parts);
    tcase_add_test(tests, each_layer_is_followed_by_those_below_it);
    tcase_add_loop_test(tests, two_layers_that_can_run_together_need_different_names, 0, 4);
    tcase_add_test(tests, a_faulty_layer_is_named);
    tcase_add_test(tests, the_outer_machine_gains_parameters_and_messages);
    tcase_add_test(tests, shared_parameters_must_agree);
    tcase_add_test(tests, dotted_names_are_resolved_in_the_outer_machine);
    tcase_add_test(tests, a_wrong_dotted_name_is_refused_or_keeps_the_machine_from_spawning);
    tcase_add_test(tests, layers_nest_16_deep);
    tcase_add_test(tests, a_machine_has_at_most_1024_layers_in_all);
    return run_case("layers", tests);
}
