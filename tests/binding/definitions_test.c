/* Definitions in a host's own Lua state: its reader, its sandbox and its allocator. */
#include "sandbox.h"

#define DOG "{fsm \"dog\" {Start \"sit\"} (include \"states.inc\")}"
#define DOG_STATES "{State \"sit\" {tag \"idle\"} {to \"sit\"}} {State \"stray\" {tag \"lost\"}}"
#define TYPO "local m = lode.machine { start = 'a', states = {\n\n a = { to = 'b' } } }"

static lode_found read_archive(void *user, const char *path, const char *root,
                               const lode_sink *sink)
{
    static const char *const files[][2] = {
        {"pak/dog.ext", DOG}, {"pak/states.inc", DOG_STATES}, {"pak/typo.lua", TYPO}};
    (void)root;
    ++*(int *)user;
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (strcmp(path, files[i][0]) == 0) {
            sink->write(sink->user, files[i][1], strlen(files[i][1]));
            return LODE_FILE;
        }
    return LODE_MISSING;
}

static int reads;

static void open_with_archive(void)
{
    lode_reader archive = {read_archive, &reads};
    reads = 0;
    open_sandbox();
    lode_lua_set_reader(L, &archive);
}

START_TEST(load_reads_through_the_hosts_reader)
{
    ck_assert_str_eq(run("=test", "return lode.load('pak/dog.ext'):describe().states.sit.file"),
                     "pak/states.inc");
}
END_TEST

START_TEST(the_reader_gives_the_lines_of_a_script)
{
    ck_assert_str_eq(run("@pak/typo.lua", TYPO),
                     "pak/typo.lua:3: state \"a\", to: unknown state \"b\"");
}
END_TEST

START_TEST(a_script_is_read_only_when_a_line_is_needed)
{
    run("@pak/typo.lua", "m = lode.machine { start = 'a', states = { a = {} } } m:name()");
    ck_assert_int_eq(reads, 0);
    run("=test", "m:describe()");
    int after_first = reads;
    ck_assert_int_gt(after_first, 0);
    run("=test", "m:describe() m:check()");
    ck_assert_int_eq(reads, after_first);
}
END_TEST

START_TEST(without_a_reader_no_file_is_read)
{
    lode_lua_set_reader(L, NULL);
    ck_assert_ptr_nonnull(strstr(run("=test", "lode.load('pak/dog.ext')"), "pak/dog.ext"));
    ck_assert_str_eq(run("@pak/typo.lua", TYPO),
                     "pak/typo.lua:1: state \"a\", to: unknown state \"b\"");
    ck_assert_str_eq(
        run("=test", "return lode.parse('{fsm \"a\" {Start \"sit\"}" DOG_STATES "}'):name()"), "a");
    ck_assert_int_eq(reads, 0);
}
END_TEST

START_TEST(the_host_reaches_a_scripts_machine)
{
    run("=test", "return lode.load('pak/dog.ext')");
    ck_assert_str_eq(lode_machine_about(lode_lua_machine(L, -1)).name, "dog");
    ck_assert_int_eq(lua_gettop(L), 1);
    run("=test", "return lode.world()");
    lua_pushlightuserdata(L, &reads);
    lua_newuserdata(L, 8);
    lua_newtable(L);
    for (int index = 1; index <= 5; index++)
        ck_assert_ptr_null(lode_lua_machine(L, index));
}
END_TEST

static const char *const hungry_scripts[] = {
    "local m = lode.machine { start = 'a', params = { p = 1 }, allow = 'split',"
    " requests = { t = { kind = 'job', exit = 'a', twins = { a = 'b\\0' } } },"
    " subsets = { s = { { disable = 't' } } }, on = { x = print }, states = {"
    " a = { enter = print, rules = { { to = 'b\\0', when = 'p > 1' } } }, c = {},"
    " ['b\\0'] = { tags = 't', from_tagged = 't', exit = type } } }"
    " return m:check()[1] and m:describe().states.c and 'done'",
    "local m = lode.load('pak/dog.ext', { states = { sit = { enter = print } } })"
    " return m:check()[1] and m:describe() and tostring(m) and 'done'",
    "local arm = lode.machine { name = 'arm', start = 'a', params = { go = lode.trigger() },"
    " states = { a = { rules = { { to = 'a', when = 'is(\"parent.a\")' } } }, stray = {} } }"
    " local m = lode.machine { start = 'a', renamed = { machine = 'old' }, states = { a = {"
    " layers = { arm }, meta = {}, timeline = { { 1, print } }, windows = { w = { 1 } },"
    " on = { hit = { { to = 'a', unless = 'w' }, print } } } } }"
    " return m:check() and m:describe().states.a.layers and 'done'",
    "lode.machine { start = 'a', states = { a = { to = 'done', entr = 1 } } }",
};

START_TEST(any_allocation_may_fail_without_a_leak)
{
    const char *script = hungry_scripts[_i / 2];
    ck_assert_int_eq(luaL_loadstring(L, script), 0);
    memory.recovers = _i % 2;
    long allowed = 0;
    do {
        lua_settop(L, 1);
        lua_gc(L, LUA_GCCOLLECT, 0);
        lua_pushvalue(L, 1);
        memory.failures = 0;
        memory.calls_left = allowed++;
        lua_pcall(L, 0, 1, 0);
        memory.calls_left = -1;
        const char *result = lua_tostring(L, -1);
        ck_assert_msg(result && (strstr(result, "done") ||
                                 (memory.failures > 0 && strstr(result, "not enough memory"))),
                      "after %ld allocations: %s", allowed, result ? result : "no result");
    } while (memory.failures > 0);
    ck_assert_int_gt(allowed, 50);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("definitions");
    TCase *cases = tcase_create("in a host");
    tcase_add_checked_fixture(cases, open_with_archive, close_sandbox);
    tcase_add_test(cases, load_reads_through_the_hosts_reader);
    tcase_add_test(cases, the_reader_gives_the_lines_of_a_script);
    tcase_add_test(cases, a_script_is_read_only_when_a_line_is_needed);
    tcase_add_test(cases, without_a_reader_no_file_is_read);
    tcase_add_test(cases, the_host_reaches_a_scripts_machine);
    tcase_add_loop_test(cases, any_allocation_may_fail_without_a_leak, 0, 8);
    suite_add_tcase(suite, cases);
    return run_suite(suite);
}
