/* Definitions in a host's own Lua state: its reader, its sandbox and its allocator. */
#include "lodestate_lua.h"

#include <check.h>
#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

#define DOG "{fsm \"dog\" {Start \"sit\"} (include \"states.inc\")}"
#define DOG_STATES "{State \"sit\" {tag \"idle\"} {to \"sit\"}} {State \"stray\" {tag \"lost\"}}"
#define TYPO "local m = lode.machine { start = 'a', states = {\n\n a = { to = 'b' } } }"

typedef struct heap {
    size_t bytes;
    long blocks;
    long calls_left; /* negative for no failure */
    bool recovers;   /* after two failures: Lua collects and tries each allocation again */
    long failures;
} heap;

static void *resize(void *user, void *block, size_t old_size, size_t new_size)
{
    heap *memory = user;
    old_size = block ? old_size : 0;
    if (new_size > old_size && memory->calls_left > 0)
        memory->calls_left--;
    else if (new_size > old_size && memory->calls_left == 0) {
        if (++memory->failures == 2 && memory->recovers)
            memory->calls_left = -1;
        return NULL;
    }
    memory->bytes += new_size - old_size;
    memory->blocks += (new_size > 0) - (block != NULL);
    if (new_size > 0)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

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

static heap memory;
static int reads;
static bool is_luajit;
static lua_State *L;

static void open_sandbox(void)
{
    static const char *const withheld[] = {"io",      "os",     "debug",    "load",      "package",
                                           "require", "dofile", "loadfile", "loadstring"};
    lode_reader archive = {read_archive, &reads};
    memory = (heap){0, 0, -1, false, 0};
    reads = 0;
#if LUA_VERSION_NUM >= 505
    L = lua_newstate(resize, &memory, 0);
#else
    L = lua_newstate(resize, &memory);
#endif
    ck_assert_ptr_nonnull(L);
    luaL_openlibs(L);
    /* LuaJIT can crash when an allocation fails while its compiler is on. */
    ck_assert_int_eq(luaL_dostring(L, "if jit then jit.off() end return jit"), 0);
    is_luajit = lua_toboolean(L, -1);
    lua_settop(L, 0);
    for (size_t i = 0; i < sizeof withheld / sizeof *withheld; i++) {
        lua_pushnil(L);
        lua_setglobal(L, withheld[i]);
    }
    lua_pushcfunction(L, luaopen_lodestate);
    lua_call(L, 0, 1);
    lua_setglobal(L, "lode");
    lode_lua_set_reader(L, &archive);
}

static void close_sandbox(void)
{
    lua_close(L);
    ck_assert_int_eq(memory.blocks, 0);
    /* After a failure, LuaJIT frees some blocks with a smaller size than they have. */
    ck_assert(is_luajit || memory.bytes == 0);
}

/* The script's result or its error, left on the stack. */
static const char *run(const char *name, const char *script)
{
    lua_settop(L, 0);
    ck_assert_int_eq(luaL_loadbuffer(L, script, strlen(script), name), 0);
    lua_pcall(L, 0, 1, 0);
    return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "";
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
    "local m = lode.machine { start = 'a', params = { p = 1 }, allow = 'x',"
    " requests = { t = { kind = 'job', exit = 'a', twins = { a = 'b\\0' } } },"
    " subsets = { s = { { disable = 't' } } }, on = { x = print }, states = {"
    " a = { enter = print, rules = { { to = 'b\\0', when = 'p > 1' } } }, c = {},"
    " ['b\\0'] = { tags = 't', from_tagged = 't', exit = type } } }"
    " return m:check()[1] and m:describe().states.c and 'done'",
    "local m = lode.load('pak/dog.ext', { states = { sit = { enter = print } } })"
    " return m:check()[1] and m:describe() and tostring(m) and 'done'",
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
    tcase_add_checked_fixture(cases, open_sandbox, close_sandbox);
    tcase_add_test(cases, load_reads_through_the_hosts_reader);
    tcase_add_test(cases, the_reader_gives_the_lines_of_a_script);
    tcase_add_test(cases, a_script_is_read_only_when_a_line_is_needed);
    tcase_add_test(cases, without_a_reader_no_file_is_read);
    tcase_add_test(cases, the_host_reaches_a_scripts_machine);
    tcase_add_loop_test(cases, any_allocation_may_fail_without_a_leak, 0, 6);
    suite_add_tcase(suite, cases);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
