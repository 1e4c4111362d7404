/* The checks look into layers. */
#include "support.h"

static lode_machine *inner;

static void destroy_machines(void)
{
    close_builder();
    lode_machine_destroy(inner);
}

START_TEST(a_finding_in_a_layer_names_the_layer_and_its_machine_once)
{
    START("walk");
    STATE("walk", .seconds = 1, .transit = "walk");
    STATE("lost", .final = true);
    inner = take_as_layer();
    START("on");
    STATE("on");
    ADD_LAYER("on", inner, "left");
    ADD_LAYER("on", inner, "right");
    SAYS("2: layer \"left\": state \"walk\": nothing leads out of here\n"
         "3: layer \"left\": state \"lost\": nothing leads here from the start\n");

    const lode_report *report;
    ck_assert_int_eq(lode_machine_check(machine, &report), LODE_OK);
    ck_assert_ptr_eq(report->items[0].machine, inner);
    lode_free(report);
    destroy_machines();
}
END_TEST

START_TEST(a_state_with_layers_is_no_dead_end_and_their_handlers_may_name_any_state)
{
    for (int has_handler = 0; has_handler < 2; has_handler++) {
        open_builder();
        START("idle", .update = has_handler ? HANDLER : (lode_handler){0});
        STATE("idle");
        inner = take_as_layer();
        START("off");
        STATE("off", .to = LIST("on"));
        STATE("on");
        STATE("broken", .final = true);
        ADD_LAYER("on", inner, "legs");
        FINDS(has_handler ? "" : "unreachable:broken ");
        destroy_machines();
    }
}
END_TEST

START_TEST(the_messages_of_all_layers_are_compared)
{
    START("a");
    STATE("a");
    ON("a", "damaged", .handler = HANDLER);
    ON("a", "relaod", .handler = HANDLER);
    inner = take_as_layer();
    START("a");
    STATE("a");
    ON(NULL, "Damaged", .handler = HANDLER);
    ON(NULL, "reload", .handler = HANDLER);
    ON("a", "reload", .handler = HANDLER);
    ADD_LAYER(NULL, inner, "gun");
    ck_assert_ptr_nonnull(strstr(
        checked(true), "layer \"gun\": message \"relaod\": nearly the same as message \"reload\""));
    ck_assert_ptr_nonnull(strstr(checked(true), "amaged\": nearly the same as message"));
    destroy_machines();
}
END_TEST

START_TEST(a_dotted_name_is_reported_until_a_machine_settles_it)
{
    START("aim");
    STATE("aim");
    STATE("fire", .final = true);
    RULE("aim", "fire", .when = "is('parent.on') and not is('parent.off')");
    FINDS("open-name:parent.on open-name:parent.off ");
    inner = machine;
    machine = NULL;
    open_builder();
    START("on");
    STATE("on");
    STATE("off");
    ADD_LAYER(NULL, inner, "gun");
    FINDS("");
    destroy_machines();
}
END_TEST

START_TEST(a_final_state_of_a_layer_raises_no_priority)
{
    START("a");
    NUMBER("x");
    STATE("a");
    STATE("b", .final = true);
    STATE("c", .seconds = 1, .transit = "a");
    RULE("a", "c", .when = "x < 30");
    RULE("a", "b", .when = "x <= 0");
    FINDS("");
    inner = machine;
    machine = NULL;
    open_builder();
    START("on");
    STATE("on");
    ADD_LAYER(NULL, inner, "arm");
    FINDS("shadowed:a ");
    destroy_machines();
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, a_finding_in_a_layer_names_the_layer_and_its_machine_once);
    tcase_add_test(tests, a_state_with_layers_is_no_dead_end_and_their_handlers_may_name_any_state);
    tcase_add_test(tests, the_messages_of_all_layers_are_compared);
    tcase_add_test(tests, a_dotted_name_is_reported_until_a_machine_settles_it);
    tcase_add_test(tests, a_final_state_of_a_layer_raises_no_priority);
    return run_case("layers", tests);
}
