/* The part of Check's interface that the engine's tests use, for Windows, where Debian has no
 * build of Check. Tests run in one process, and a failed assertion ends its test. */
#ifndef WINDOWS_CHECK_H
#define WINDOWS_CHECK_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct TTest {
    const char *name;
    void (*fn)(int);
} TTest;

typedef struct TCase {
    void (*setups[8])(void), (*teardowns[8])(void);
    int fixture_count;
} TCase;

typedef struct ck_entry {
    const TTest *test;
    const TCase *within;
    int from, to;
} ck_entry;

/* A program has one list of tests, whatever its suites. */
typedef struct ck_program {
    ck_entry entries[2048];
    TCase cases[256];
    int entry_count, case_count, passed, failed;
    const char *running;
    jmp_buf abandon;
} Suite, SRunner;

enum { CK_SILENT, CK_MINIMAL, CK_NORMAL, CK_VERBOSE, CK_ENV, CK_FORK, CK_NOFORK };

static Suite ck_all;

#define START_TEST(test)                                                                           \
    static void test##_fn(int);                                                                    \
    static const TTest test##_ttest = {#test, test##_fn};                                          \
    static const TTest *const test = &test##_ttest;                                                \
    static void test##_fn(int _i __attribute__((unused)))
#define END_TEST

__attribute__((noreturn)) static inline void ck_fail(const char *file, int line, const char *format,
                                                     ...)
{
    va_list values;
    va_start(values, format);
    printf("%s:%d: %s: ", file, line, ck_all.running);
    vprintf(format, values);
    puts("");
    va_end(values);
    longjmp(ck_all.abandon, 1);
}

#define ck_abort_msg(...) ck_fail(__FILE__, __LINE__, __VA_ARGS__)
#define ck_abort() ck_abort_msg("aborted")
#define ck_assert_msg(holds, ...) ((holds) ? (void)0 : ck_abort_msg(__VA_ARGS__))
#define ck_assert(holds) ck_assert_msg(holds, "%s", #holds)

#define CK_COMPARE(type, format, a, op, b)                                                         \
    do {                                                                                           \
        type ck_a = (a);                                                                           \
        type ck_b = (b);                                                                           \
        ck_assert_msg(ck_a op ck_b, "%s: " format " and " format, #a " " #op " " #b, ck_a, ck_b);  \
    } while (0)
#define CK_STRINGS(a, b, holds)                                                                    \
    do {                                                                                           \
        const char *ck_a = (a), *ck_b = (b);                                                       \
        ck_assert_msg(holds, "%s is \"%s\", and %s is \"%s\"", #a, ck_a, #b, ck_b);                \
    } while (0)

#define ck_assert_int_eq(a, b) CK_COMPARE(long long, "%lld", a, ==, b)
#define ck_assert_int_ne(a, b) CK_COMPARE(long long, "%lld", a, !=, b)
#define ck_assert_int_lt(a, b) CK_COMPARE(long long, "%lld", a, <, b)
#define ck_assert_int_le(a, b) CK_COMPARE(long long, "%lld", a, <=, b)
#define ck_assert_int_gt(a, b) CK_COMPARE(long long, "%lld", a, >, b)
#define ck_assert_int_ge(a, b) CK_COMPARE(long long, "%lld", a, >=, b)
#define ck_assert_uint_eq(a, b) CK_COMPARE(unsigned long long, "%llu", a, ==, b)
#define ck_assert_uint_ne(a, b) CK_COMPARE(unsigned long long, "%llu", a, !=, b)
#define ck_assert_uint_lt(a, b) CK_COMPARE(unsigned long long, "%llu", a, <, b)
#define ck_assert_uint_le(a, b) CK_COMPARE(unsigned long long, "%llu", a, <=, b)
#define ck_assert_uint_gt(a, b) CK_COMPARE(unsigned long long, "%llu", a, >, b)
#define ck_assert_uint_ge(a, b) CK_COMPARE(unsigned long long, "%llu", a, >=, b)
#define ck_assert_double_eq(a, b) CK_COMPARE(double, "%.17g", a, ==, b)
#define ck_assert_double_ne(a, b) CK_COMPARE(double, "%.17g", a, !=, b)
#define ck_assert_double_lt(a, b) CK_COMPARE(double, "%.17g", a, <, b)
#define ck_assert_double_le(a, b) CK_COMPARE(double, "%.17g", a, <=, b)
#define ck_assert_double_gt(a, b) CK_COMPARE(double, "%.17g", a, >, b)
#define ck_assert_double_ge(a, b) CK_COMPARE(double, "%.17g", a, >=, b)
#define ck_assert_double_eq_tol(a, b, tolerance) ck_assert_double_lt(fabs((a) - (b)), tolerance)
#define ck_assert_ptr_eq(a, b) CK_COMPARE(const void *, "%p", a, ==, b)
#define ck_assert_ptr_ne(a, b) CK_COMPARE(const void *, "%p", a, !=, b)
#define ck_assert_ptr_null(a) ck_assert_ptr_eq(a, NULL)
#define ck_assert_ptr_nonnull(a) ck_assert_ptr_ne(a, NULL)
#define ck_assert_mem_eq(a, b, size) ck_assert_int_eq(memcmp(a, b, size), 0)
#define ck_assert_str_eq(a, b) CK_STRINGS(a, b, (ck_a) && ck_b && strcmp(ck_a, ck_b) == 0)
#define ck_assert_str_ne(a, b) CK_STRINGS(a, b, (ck_a) && ck_b && strcmp(ck_a, ck_b) != 0)
#define ck_assert_pstr_eq(a, b)                                                                    \
    CK_STRINGS(a, b, (ck_a) && ck_b ? strcmp(ck_a, ck_b) == 0 : ck_a == ck_b)

#define suite_create(name) ((void)(name), &ck_all)
#define suite_add_tcase(suite, tcase) ((void)(suite), (void)(tcase))
#define srunner_create(suite) (suite)
#define srunner_set_fork_status(runner, status) ((void)(runner))
#define srunner_ntests_failed(runner) ((runner)->failed)
#define srunner_free(runner) ((void)(runner))
#define tcase_set_timeout(tcase, seconds) ((void)(tcase))
#define tcase_add_test(tcase, test) tcase_add_loop_test(tcase, test, 0, 1)

static inline TCase *tcase_create(const char *name)
{
    (void)name;
    if (ck_all.case_count == sizeof ck_all.cases / sizeof *ck_all.cases)
        abort();
    return &ck_all.cases[ck_all.case_count++];
}

static inline void tcase_add_checked_fixture(TCase *tcase, void (*setup)(void),
                                             void (*teardown)(void))
{
    if (tcase->fixture_count == sizeof tcase->setups / sizeof *tcase->setups)
        abort();
    tcase->setups[tcase->fixture_count] = setup;
    tcase->teardowns[tcase->fixture_count++] = teardown;
}

static inline void tcase_add_loop_test(const TCase *tcase, const TTest *test, int from, int to)
{
    if (ck_all.entry_count == sizeof ck_all.entries / sizeof *ck_all.entries)
        abort();
    ck_all.entries[ck_all.entry_count++] = (ck_entry){test, tcase, from, to};
}

__attribute__((noinline, unused)) static void ck_run(const ck_entry *entry, int round)
{
    ck_all.running = entry->test->name;
    if (setjmp(ck_all.abandon)) {
        ck_all.failed++;
        return;
    }
    const TCase *within = entry->within;
    for (int i = 0; i < within->fixture_count; i++)
        if (within->setups[i])
            within->setups[i]();
    entry->test->fn(round);
    for (int i = within->fixture_count - 1; i >= 0; i--)
        if (within->teardowns[i])
            within->teardowns[i]();
    ck_all.passed++;
}

static inline void srunner_run_all(SRunner *runner, int verbosity)
{
    (void)verbosity;
    for (const ck_entry *each = runner->entries; each < runner->entries + runner->entry_count;
         each++)
        for (int round = each->from; round < each->to; round++)
            ck_run(each, round);
    printf("%d passed, %d failed\n", runner->passed, runner->failed);
}

#endif
