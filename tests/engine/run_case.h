/* Runs a program's one case of tests, and gives its exit status. */
#ifndef LODE_TESTS_RUN_CASE_H
#define LODE_TESTS_RUN_CASE_H

#include <check.h>

static inline int run_case(const char *name, TCase *tests)
{
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed > 0;
}

#endif
