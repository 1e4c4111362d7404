/* Warnings about states that look like an end, but are not final. */
#include "support.h"

/* Each such warning as "code:subject: message", one a line. */
static const char *weak_endings(void)
{
    const lode_report *report;
    if (!machine)
        build();
    ck_assert_int_eq(lode_machine_check(machine, &report), LODE_OK);
    said[0] = '\0';
    for (const lode_diagnostic *item = report->items; item < report->items + report->count; item++)
        if (strstr("early-exit not-final", item->code))
            say("%s:%s: %s\n", item->code, item->subject, item->message);
    lode_free(report);
    return said;
}

#define WARNS(expected) ck_assert_str_eq(weak_endings(), expected)

static void define_combo(bool has_final)
{
    open_builder();
    START("idle");
    STATE("idle", .to = LIST("combo"));
    STATE("combo", .start = "jab");
    STATE("jab", .parent = "combo", .seconds = 1, .transit = "hook");
    STATE("hook", .parent = "combo", .seconds = 1, .final = has_final);
    RULE("combo", "idle", .finished = true);
}

START_TEST(a_parents_finished_rule_that_cuts_off_a_child_gets_a_warning)
{
    define_combo(false);
    WARNS("early-exit:combo: state \"combo\", rule 1: it fires as soon as \"jab\" has finished, "
          "before \"hook\" can run (give the last child final = true)\n");
    define_combo(true);
    WARNS("");
    FINDS("");
}
END_TEST

static void define_jumper(lode_state_def dead)
{
    open_builder();
    START("idle");
    NUMBER("hp");
    STATE("idle", .to = LIST("air"));
    STATE("air", .tags = LIST("jump"), .seconds = 0.5, .transit = "idle");
    dead.name = "dead";
    lode_define_state(builder, &dead);
}

START_TEST(a_death_that_a_request_can_beat_gets_a_warning)
{
    define_jumper((lode_state_def){0});
    REQUEST("jump");
    ON(NULL, "die", .to = "dead");
    WARNS("not-final:dead: state \"dead\": the message \"die\" leads here, but the request "
          "\"jump\" can beat it (if this is the end, give it final = true)\n");
}
END_TEST

START_TEST(a_corpse_that_a_hit_can_revive_gets_a_warning_though_it_has_an_enter)
{
    define_jumper((lode_state_def){.enter = HANDLER});
    RULE(NULL, "dead", .when = "hp <= 0");
    ON(NULL, "hit", .to = "air");
    WARNS("not-final:dead: state \"dead\": the machine's rule 1 leads here, but the message "
          "\"hit\" can lead out again (if this is the end, give it final = true)\n");
}
END_TEST

START_TEST(a_death_that_holds_gets_no_warning)
{
    const lode_state_def deaths[] = {{.final = true}, {.priority = 1}};
    for (int i = 0; i < LENGTH(deaths); i++) {
        define_jumper(deaths[i]);
        REQUEST("jump");
        ON(NULL, "die", .to = "dead");
        ON(NULL, "hit", .to = "air");
        WARNS("");
    }

    define_jumper((lode_state_def){.tags = LIST("gone")});
    REQUEST("jump");
    RULE(NULL, "dead", .when = "hp <= 0", .priority = 1);
    RULE(NULL, "air", .when = "hp < 5", .unless = LIST("gone"));
    RULE(NULL, "idle", .when = "hp > 50");
    ADD_ITEM(NULL, "respawn", .to = "idle", .force = true);
    WARNS("");
}
END_TEST

START_TEST(a_machine_whose_own_entries_make_every_move_gets_no_warning)
{
    START("red");
    STATE("red");
    STATE("green");
    ON(NULL, "go", .to = "green");
    ON(NULL, "stop", .to = "red");
    WARNS("");
}
END_TEST

START_TEST(the_codes_are_listed_once_each_and_the_manual_explains_them)
{
    static char pages[1 << 16];
    size_t size = 0, count = 0;
    for (lode_names path = LIST("docs/checks.md", "docs/gem.md"); *path; path++) {
        FILE *file = fopen(*path, "rb");
        ck_assert_ptr_nonnull(file);
        size += fread(pages + size, 1, sizeof pages - size - 1, file);
        (void)fclose(file);
    }
    for (; lode_warning_code(count); count++) {
        said[0] = '\0';
        say("`%s`", lode_warning_code(count));
        ck_assert_msg(strstr(pages, said), "no page explains %s", said);
        for (size_t earlier = 0; earlier < count; earlier++)
            ck_assert_str_ne(lode_warning_code(earlier), lode_warning_code(count));
    }
    ck_assert_uint_gt(count, 20);
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_parents_finished_rule_that_cuts_off_a_child_gets_a_warning);
    tcase_add_test(tests, a_death_that_a_request_can_beat_gets_a_warning);
    tcase_add_test(tests, a_corpse_that_a_hit_can_revive_gets_a_warning_though_it_has_an_enter);
    tcase_add_test(tests, a_death_that_holds_gets_no_warning);
    tcase_add_test(tests, a_machine_whose_own_entries_make_every_move_gets_no_warning);
    tcase_add_test(tests, the_codes_are_listed_once_each_and_the_manual_explains_them);
    return run_case("endings", tests);
}
