/* What a C host and scripts must not do to each other when they share a world. */
#include "sandbox.h"

static const char scene[] =
    "log = {} function note(_, _, data) log[#log + 1] = tostring(data) end "
    "function notes() local text = table.concat(log, ' ') log = {} return text end "
    "Wolf = lode.machine { name = 'wolf', start = 'idle',"
    "  on = { hi = note, fail = function() error('boom', 0) end },"
    "  states = { idle = { update = function(owner) last_owner = owner end } } }"
    "world = lode.world() agent = world:spawn(Wolf, 'Akela') return 'ready'";

static lode_world *world;
static lode_agent wolf;
static lode_id hi;

#define GIVES(script, expected) ck_assert_str_eq(run("=test", script), expected)
#define IS_OK(call) ck_assert_int_eq(call, LODE_OK)

static void open_scene(void)
{
    open_sandbox();
    GIVES(scene, "ready");
    run("=test", "return agent");
    wolf = lode_lua_agent(L, -1);
    world = wolf.world;
    IS_OK(lode_world_message(world, "hi", &hi));
    lua_settop(L, 0);
}

static lode_spawn_def wolf_def(void)
{
    run("=test", "return Wolf");
    return (lode_spawn_def){.machine = lode_lua_machine(L, -1), .owner = &hi};
}

START_TEST(a_world_that_a_script_closes_stays_safe_to_call)
{
    lode_spawn_def def = wolf_def();
    GIVES("world:close() world:close() collectgarbage() return tostring(world)", "closed world");
    ck_assert(lode_world_closed(world));
    ck_assert_int_eq(lode_world_tick(world, 1, L), LODE_STALE);
    ck_assert_int_eq(lode_world_spawn(world, &def, NULL, L), LODE_STALE);
    ck_assert_int_eq(lode_agent_send(wolf, hi, 0, 0), LODE_STALE);
    ck_assert_ptr_null(lode_agent_machine(wolf));
    ck_assert(lode_lua_flush(L, world));
    ck_assert(!lode_lua_tick(L, world, 1));
    ck_assert_ptr_nonnull(strstr(lua_tostring(L, -1), "the world is closed"));
}
END_TEST

START_TEST(a_hosts_plain_numbers_arrive_as_numbers_and_leave_the_scripts_data_alone)
{
    GIVES("agent:send('hi', 'early', 2) return ''", "");
    for (int number = -1; number <= 3; number++)
        IS_OK(lode_agent_send(wolf, hi, (lode_data)number, 0));
    GIVES("return tostring(agent:save().messages[3].data)", "1");
    GIVES("world:tick(1) agent:send('hi', 'late', 1) world:tick(0) world:tick(1) return notes()",
          "-1 nil 1 2 3 early late");
}
END_TEST

START_TEST(data_that_is_used_after_the_flush_is_nil_and_harms_no_other)
{
    lua_pushliteral(L, "old");
    lode_data stale = lode_lua_data(L, world);
    ck_assert(lode_lua_flush(L, world));
    GIVES("agent:send('hi', 'new', 2) return ''", "");
    IS_OK(lode_agent_send(wolf, hi, stale, 0));
    GIVES("world:tick(1) world:tick(1) return notes()", "nil new");
}
END_TEST

START_TEST(lode_lua_tick_ticks_and_reports_as_a_script_would)
{
    lode_spawn_def def = wolf_def();
    ck_assert(lode_lua_tick(L, world, 1));
    IS_OK(lode_world_spawn(world, &def, NULL, L));
    lua_settop(L, 0);
    ck_assert(lode_lua_tick(L, world, 1));
    ck_assert_int_eq(lua_gettop(L), 0);
    GIVES("agent:send('fail') return type(last_owner) .. world:ticks()", "userdata2");
    lua_settop(L, 0);
    ck_assert(!lode_lua_tick(L, world, 1));
    ck_assert_int_eq(lua_gettop(L), 1);
    ck_assert_ptr_nonnull(strstr(lua_tostring(L, 1), "on.fail: boom"));
    ck_assert(!lode_lua_tick(L, world, -1));
}
END_TEST

START_TEST(the_layers_of_a_hosts_agent_share_its_owner)
{
    run("=test", "Pack = lode.machine { start = 'a', layers = { Wolf }, states = { a = {} } }"
                 "return Pack");
    lode_spawn_def def = {.machine = lode_lua_machine(L, -1), .owner = &hi};
    lode_agent pack;
    IS_OK(lode_world_spawn(world, &def, &pack, L));
    IS_OK(lode_world_tick(world, 1, L));
    lua_getglobal(L, "last_owner");
    ck_assert_ptr_eq(lua_touserdata(L, -1), &hi);
    run("=test", "return world:agents()[2]:layer('wolf')");
    lode_lua_push_agent(L, lode_agent_layer(pack, "wolf"));
    ck_assert(lua_isuserdata(L, -1) && lua_rawequal(L, -1, -2));
}
END_TEST

/* Opens the module in a Lua state of its own, after the set-up, and then runs the check. */
static void check_opening(const char *set_up, const char *check)
{
    lua_State *own = luaL_newstate();
    luaL_openlibs(own);
    ck_assert_int_eq(luaL_dostring(own, set_up), 0);
    lua_pushcfunction(own, luaopen_lodestate);
    lua_call(own, 0, 1);
    lua_setglobal(own, "lode");
    ck_assert_msg(luaL_dostring(own, check) == 0, "%s", lua_tostring(own, -1));
    lua_close(own);
}

START_TEST(a_sandbox_gains_no_ffi_and_a_host_without_one_works)
{
    check_opening("", "local core = package.loaded['lodestate.core']"
                      "assert(core.uses_ffi == (jit ~= nil) and not package.loaded.ffi and not ffi)"
                      "if not jit then return end "
                      "assert(next(getfenv(core.agent_methods.has)) == nil)"
                      "assert(require('ffi').sizeof('int32_t') == 4)"
                      "local machine = lode.machine { start = 'a', states = { a = {} } }"
                      "assert(lode.world():spawn(machine):is('a'))");
    check_opening("package.preload.ffi = nil",
                  "assert(not package.loaded['lodestate.core'].uses_ffi)");
    check_opening("if jit then jit.off() end",
                  "assert(not package.loaded['lodestate.core'].uses_ffi)");
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("sharing");
    TCase *cases = tcase_create("one world for a host and scripts");
    tcase_add_checked_fixture(cases, open_scene, close_sandbox);
    tcase_add_test(cases, a_world_that_a_script_closes_stays_safe_to_call);
    tcase_add_test(cases, a_hosts_plain_numbers_arrive_as_numbers_and_leave_the_scripts_data_alone);
    tcase_add_test(cases, data_that_is_used_after_the_flush_is_nil_and_harms_no_other);
    tcase_add_test(cases, lode_lua_tick_ticks_and_reports_as_a_script_would);
    tcase_add_test(cases, the_layers_of_a_hosts_agent_share_its_owner);
    tcase_add_test(cases, a_sandbox_gains_no_ffi_and_a_host_without_one_works);
    suite_add_tcase(suite, cases);
    return run_suite(suite);
}
