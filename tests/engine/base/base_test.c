/* src/base by itself, at the edges that the engine's callers do not reach. */
#include "base/memory.c"
#include "base/text.c"

#include "../run_case.h"

#include <check.h>
#include <float.h>

START_TEST(a_size_that_would_overflow_is_refused_before_the_allocator_sees_it)
{
    lode_allocator libc = allocator_or_libc(NULL);
    ARRAY(double) numbers = {0};
    ck_assert(!ARRAY_RESERVE(&libc, numbers, SIZE_MAX / 8 + 2));
    ck_assert_uint_eq(numbers.capacity, 0);
    arena storage = arena_make(NULL);
    ck_assert(!ARENA_NEW(&storage, double, SIZE_MAX / 8 + 2) && storage.failed);
    pool blocks = pool_make(NULL, 16);
    ck_assert(!pool_reserve(&blocks, SIZE_MAX / 16 + 2) && blocks.total == 0);
}
END_TEST

START_TEST(a_block_of_no_bytes_is_still_a_block)
{
    lode_allocator libc = allocator_or_libc(NULL);
    void *block = allocate(&libc, 0);
    ck_assert_ptr_nonnull(block);
    deallocate(&libc, block, 0);
}
END_TEST

START_TEST(a_pool_gives_distinct_blocks_and_reuses_them)
{
    enum { COUNT = 50000 };
    static size_t *taken[COUNT];
    pool blocks = pool_make(NULL, sizeof(size_t));
    for (size_t i = 0; i < COUNT; i++)
        *(taken[i] = pool_alloc(&blocks)) = i;
    size_t total = blocks.total, intact = 0;
    for (size_t i = 0; i < COUNT; i++) {
        intact += *taken[i] == i;
        pool_free(&blocks, taken[i]);
    }
    ck_assert_uint_eq(intact, COUNT);
    ck_assert_uint_le(total, COUNT + LARGEST_PAGE);
    ck_assert(pool_reserve(&blocks, COUNT) && blocks.total == total);
    arena_free(&blocks.pages);
}
END_TEST

START_TEST(a_number_is_written_shortly_and_reads_back_exactly)
{
    const double numbers[] = {0, -2.5, 0.1, 0.1 + 0.2, 1.0 / 3, 1e300, DBL_MAX, DBL_MIN};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        number_text written = number_format(numbers[i]);
        double read;
        ck_assert(number_parse(written.digits, strlen(written.digits), &read));
        ck_assert_double_eq(read, numbers[i]);
    }
    number_text tenth = number_format(0.1);
    ck_assert_str_eq(tenth.digits, "0.1");
}
END_TEST

START_TEST(only_a_whole_numeral_of_up_to_200_bytes_is_a_number)
{
    const char *const others[] = {"", "1.2.3", "1,5", "1e", "inf", "nan", " 1"};
    char zeros[LONGEST_NUMERAL + 1];
    double read;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!number_parse(others[i], strlen(others[i]), &read), "%s", others[i]);
    ck_assert(!number_parse("1", 2, &read));
    memset(zeros, '0', sizeof zeros);
    ck_assert(number_parse(zeros, LONGEST_NUMERAL, &read));
    ck_assert(!number_parse(zeros, LONGEST_NUMERAL + 1, &read));
}
END_TEST

START_TEST(the_nearest_name_forgives_case_separators_and_a_few_slips)
{
    char longest[LONGEST_COMPARED + 2] = {0};
    memset(longest, 'x', LONGEST_COMPARED + 1);
    const char *const known[] = {longest, "walk_fire", "walk", "idle"};
    const char *const pairs[][2] = {{"Walk-Fire", "walk_fire"},
                                    {"walk fire", "walk_fire"},
                                    {"wlak", "walk"},
                                    {"idl", "idle"},
                                    {"swim", NULL},
                                    {"", NULL},
                                    {NULL, NULL},
                                    {longest, NULL},
                                    {longest + 1, NULL}};
    arena storage = arena_make(NULL);
    name_table table = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        ck_assert_int_eq(names_intern(&table, &storage, known[i]), (lode_id)i);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        ck_assert_pstr_eq(names_nearest(&table, COUNT_OF(known), pairs[i][0]), pairs[i][1]);
    names_free(&table, &storage.allocator);
    arena_free(&storage);
}
END_TEST

START_TEST(a_frame_at_each_common_rate_is_a_whole_number_of_flicks)
{
    const int rates[] = {24, 25, 30, 48, 50, 60, 90, 100, 120, 144, 240};
    for (size_t i = 0; i < COUNT_OF(rates); i++)
        ck_assert_int_eq(flicks_from(1.0 / rates[i]) * rates[i], LODE_FLICKS_PER_SECOND);
}
END_TEST

int main(void)
{
    TCase *tests = tcase_create("base");
    tcase_add_test(tests, a_size_that_would_overflow_is_refused_before_the_allocator_sees_it);
    tcase_add_test(tests, a_block_of_no_bytes_is_still_a_block);
    tcase_add_test(tests, a_pool_gives_distinct_blocks_and_reuses_them);
    tcase_add_test(tests, a_number_is_written_shortly_and_reads_back_exactly);
    tcase_add_test(tests, only_a_whole_numeral_of_up_to_200_bytes_is_a_number);
    tcase_add_test(tests, the_nearest_name_forgives_case_separators_and_a_few_slips);
    tcase_add_test(tests, a_frame_at_each_common_rate_is_a_whole_number_of_flicks);
    return run_case("base", tests);
}
