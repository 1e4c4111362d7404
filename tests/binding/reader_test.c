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

#define READ_A_FILE                                                                                \
    "local _, message = pcall(lode.parse, '{fsm a {Start s} (include \"LICENSE\")}', "             \
    "{ root = '.' }) return message"
#define OPEN_MODULE "lode = open_lodestate() "
#define FORGE_IO "io = { open = print, stdin = {} } "

static const struct {
    const char *script;
    bool has_reader;
} hosts[] = {{OPEN_MODULE, true},
             {"io = nil " OPEN_MODULE, false},
             {"io.open = nil " OPEN_MODULE, false},
             {OPEN_MODULE "io = nil", false},
             {OPEN_MODULE "io.open = nil", false},
             {OPEN_MODULE "io.open = print", false},
             {"io = nil " OPEN_MODULE FORGE_IO, false},
             {FORGE_IO OPEN_MODULE, false}};

START_TEST(scripts_read_the_systems_files_only_where_they_have_io)
{
    L = luaL_newstate();
    luaL_openlibs(L);
    lua_register(L, "open_lodestate", luaopen_lodestate);
    ck_assert_str_eq(run("=test", hosts[_i].script), "");
    ck_assert_int_eq(!strstr(run("=test", READ_A_FILE), "no file reader"), hosts[_i].has_reader);
    ck_assert_int_eq(!!strstr(run("=test", READ_A_FILE), "LICENSE:"), hosts[_i].has_reader);

    lode_reader files = lode_file_reader();
    lode_lua_set_reader(L, &files);
    ck_assert_ptr_nonnull(strstr(run("=test", READ_A_FILE), "LICENSE:"));
    lua_close(L);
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
    TCase *own_states = tcase_create("own states");
    tcase_add_loop_test(own_states, scripts_read_the_systems_files_only_where_they_have_io, 0,
                        sizeof hosts / sizeof *hosts);
    suite_add_tcase(suite, own_states);
    return run_suite(suite);
}
