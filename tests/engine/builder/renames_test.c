/* What lets a save outlive a patch: old names, and the fingerprints of `steady` rules. */
#include "machine/machine.h"

#include "support.h"

START_TEST(an_old_name_leads_to_the_present_one)
{
    START("idle", .name = "guard");
    STATE("idle", .tags = LIST("go"));
    NUMBER("health");
    REQUEST("go");
    SUBSET("armed");
    RENAMED(MACHINE, "sentry", NULL);
    RENAMED(STATE, "wait", "idle");
    RENAMED(STATE, "rest", "idle");
    RENAMED(PARAM, "hp", "health");
    RENAMED(REQUEST, "move", "go");
    RENAMED(SUBSET, "gun", "armed");
    build();
    ck_assert_str_eq(lode_machine_renamed(machine, LODE_RENAMED_MACHINE, "sentry"), "guard");
    ck_assert_ptr_null(lode_machine_renamed(machine, LODE_RENAMED_STATE, "idle"));
    ck_assert_int_eq(find_renamed(machine, LODE_STATES, "rest"), 0);
    ck_assert_int_eq(find_renamed(machine, LODE_STATES, "idle"), 0);
    ck_assert_int_eq(find_renamed(machine, LODE_STATES, "hp"), LODE_NONE);
    ck_assert_int_eq(find_renamed(machine, LODE_PARAMS, "hp"), 0);
    ck_assert_int_eq(find_renamed(machine, LODE_REQUESTS, "move"), 0);
    ck_assert_int_eq(find_renamed(machine, LODE_SUBSETS, "gun"), 1);
}
END_TEST

START_TEST(the_old_name_must_be_gone_and_the_new_one_must_exist)
{
    START("idle", .name = "guard");
    STATE("idle");
    STATE("chase");
    RENAMED(MACHINE, "guard", NULL);
    RENAMED(STATE, "idle", "chase");
    RENAMED(STATE, "hunt", "chace");
    RENAMED(STATE, "wait", "idle");
    RENAMED(STATE, "wait", "chase");
    RENAMED(LAYER, "feet", "legs");
    RENAMED(PARAM, "hp", NULL);
    ck_assert_str_eq(
        refusal(LODE_INVALID),
        "4: renamed machine \"guard\": the old name is still in use\n"
        "5: renamed state \"idle\": the old name is still in use\n"
        "6: renamed state \"hunt\": there is no state \"chace\" (did you mean \"chase\"?)\n"
        "8: renamed state \"wait\": it is already renamed to \"idle\"\n"
        "9: renamed layer \"feet\": there is no layer \"legs\"\n"
        "10: renamed: it needs an old name and a new one\n");
}
END_TEST

START_TEST(an_outer_machine_gains_the_old_names_of_parameters)
{
    START("a", .name = "legs");
    STATE("a");
    NUMBER("speed");
    RENAMED(PARAM, "pace", "speed");
    RENAMED(PARAM, "rate", "speed");
    RENAMED(STATE, "b", "a");
    build();
    lode_machine *legs = machine;
    machine = NULL;
    open_builder();
    START("a");
    STATE("a");
    NUMBER("rate");
    LAYER(NULL, legs);
    RENAMED(LAYER, "feet", "legs");
    build();
    ck_assert_str_eq(lode_machine_renamed(machine, LODE_RENAMED_PARAM, "pace"), "speed");
    ck_assert_str_eq(lode_machine_renamed(machine, LODE_RENAMED_LAYER, "feet"), "legs");
    ck_assert_ptr_null(lode_machine_renamed(machine, LODE_RENAMED_PARAM, "rate"));
    ck_assert_ptr_null(lode_machine_renamed(machine, LODE_RENAMED_STATE, "b"));
    close_builder();
    lode_machine_destroy(legs);
}
END_TEST

static uint64_t fingerprint(lode_rule_def def)
{
    open_builder();
    START("a");
    STATE("a", .tags = LIST("t", "u"));
    NUMBER("x");
    NUMBER("y");
    def.to = "a";
    def.steady = def.steady > 0 ? def.steady : 1;
    lode_define_rule(builder, &def);
    build();
    return machine->rules[0].fingerprint;
}

#define FINGERPRINT(...) fingerprint((lode_rule_def){__VA_ARGS__})

START_TEST(a_fingerprint_follows_what_the_count_means)
{
    uint64_t base = FINGERPRINT(.when = "x > 1");
    ck_assert(base == FINGERPRINT(.when = "(x>1.0) -- near", .steady = 2, .priority = 3));
    ck_assert(FINGERPRINT(.unless = LIST("t", "u")) == FINGERPRINT(.unless = LIST("u", "t")));
    uint64_t all[] = {base,
                      FINGERPRINT(.when = "x > 2"),
                      FINGERPRINT(.when = "y > 1"),
                      FINGERPRINT(.when = "x >= 1"),
                      FINGERPRINT(.when = "x + y > 1"),
                      FINGERPRINT(.when = "x * y > 1"),
                      FINGERPRINT(.when = "x > 1", .unless = LIST("t")),
                      FINGERPRINT(.when = "has('t')"),
                      FINGERPRINT(.when = "has('u')"),
                      FINGERPRINT(.when_fn = HANDLER),
                      FINGERPRINT(.when_fn = HANDLER, .steady = 2)};
    for (int i = 0; i < LENGTH(all); i++)
        for (int j = 0; j < i; j++)
            ck_assert_msg(all[i] != all[j], "rules %d and %d are alike", i, j);
}
END_TEST

/* Saves hold these numbers. Each is the FNV-1a hash of the text beside it. */
START_TEST(fingerprints_never_change)
{
    /* "x" 3ff0000000000000 compare4 is"a" and, and a space */
    ck_assert_uint_eq(FINGERPRINT(.when = "x > 1 and is('a')"), 0x4f429064cf7dde51U);
    /* function 705600000 0 0 */
    ck_assert_uint_eq(FINGERPRINT(.when_fn = HANDLER), 0x217acd06d77b0f25U);
}
END_TEST

START_TEST(a_rule_keeps_its_fingerprint_through_renames_and_new_rules)
{
    uint64_t old = FINGERPRINT(.when = "x > 1 and is('a')");
    open_builder();
    START("b");
    STATE("b");
    STATE("c");
    NUMBER("z");
    RENAMED(PARAM, "x", "z");
    RENAMED(STATE, "a", "b");
    RULE(NULL, "b", .when = "z > 5", .steady = 1);
    RULE(NULL, "b");
    RULE(NULL, "c", .steady = 1);
    RULE(NULL, "b", .when = "z > 1 and is('b')", .steady = 1);
    RULE("c", "b", .steady = 1);
    build();
    said[0] = '\0';
    for (lode_id slot = 0; slot < machine->steady_count; slot++)
        say("%u%s ", (unsigned)machine->steady_rules[slot]->steady_nth,
            rule_has_fingerprint(machine->steady_rules[slot], old) ? "*" : "");
    ck_assert_str_eq(said, "1 1 2* 1 ");
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, an_old_name_leads_to_the_present_one);
    tcase_add_test(tests, the_old_name_must_be_gone_and_the_new_one_must_exist);
    tcase_add_test(tests, an_outer_machine_gains_the_old_names_of_parameters);
    tcase_add_test(tests, a_fingerprint_follows_what_the_count_means);
    tcase_add_test(tests, fingerprints_never_change);
    tcase_add_test(tests, a_rule_keeps_its_fingerprint_through_renames_and_new_rules);
    return run_case("renames", tests);
}
