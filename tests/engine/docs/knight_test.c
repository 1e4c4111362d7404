/* The C example that docs/c.md quotes prints what the page shows. */
#include "../run_case.h"

#include <check.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char printed[4096];

static void capture(const char *format, ...)
{
    size_t used = strlen(printed);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(printed + used, sizeof printed - used, format, arguments);
    va_end(arguments);
}

#undef printf
#define printf capture
#define main play_the_example
#include "../../../examples/c/knight.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

START_TEST(the_knight_prints_what_it_always_has)
{
    char expected[sizeof printed] = "";
    FILE *file = fopen("tests/lua/expected/knight.txt", "r");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_gt(fread(expected, 1, sizeof expected - 1, file), 0);
    ck_assert_int_eq(fclose(file), 0);

    ck_assert_int_eq(play_the_example(), 0);
    ck_assert_str_eq(printed, expected);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("knight");
    tcase_add_test(cases, the_knight_prints_what_it_always_has);
    return run_case("knight", cases);
}
