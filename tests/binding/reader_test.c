/* lode.reader in a state whose host has its own say about files. */
#include "sandbox.h"

#define LOAD_THROUGH_SCRIPT                                                                        \
    "lode.reader(function() return '{fsm dog {Start a} {State a {tag t}}}' end) "                  \
    "return lode.load('dog.ext'):name()"

START_TEST(a_script_cannot_regain_a_reader_that_the_host_took_away)
{
    ck_assert_str_eq(run("=test", LOAD_THROUGH_SCRIPT), "dog");
    lode_lua_set_reader(L, NULL);
    ck_assert_ptr_nonnull(strstr(run("=test", "lode.load('dog.ext')"), "no file reader"));
    run("=test", "lode.reader(false)");
    ck_assert_str_eq(run("=test", LOAD_THROUGH_SCRIPT),
                     "test:1: lode.reader: the host lets scripts read no file");
    ck_assert_ptr_nonnull(strstr(run("=test", "lode.load('README.md')"), "no file reader"));
}
END_TEST

START_TEST(a_load_through_a_scripts_reader_survives_each_failed_allocation)
{
    for (long calls = 0;; calls++) {
        ck_assert_int_eq(luaL_loadstring(L, LOAD_THROUGH_SCRIPT), 0);
        memory.calls_left = calls;
        memory.failures = 0;
        (void)lua_pcall(L, 0, 0, 0);
        memory.calls_left = -1;
        ck_assert_str_eq(run("=test", LOAD_THROUGH_SCRIPT), "dog");
        if (memory.failures == 0)
            break;
    }
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("reader");
    TCase *tests = tcase_create("reader");
    tcase_add_checked_fixture(tests, open_sandbox, close_sandbox);
    tcase_add_test(tests, a_script_cannot_regain_a_reader_that_the_host_took_away);
    tcase_add_test(tests, a_load_through_a_scripts_reader_survives_each_failed_allocation);
    suite_add_tcase(suite, tests);
    return run_suite(suite);
}
