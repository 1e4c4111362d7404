/* A steady tick allocates nothing, in C or in Lua, in any workload of the benchmark. */
#include "../bench/metered_lua.h"
#include "../engine/run_case.h"

static const char *const script =
    "local name, rate = ...\n"
    "local workload = require('bench.workloads.' .. name)\n"
    "if jit then jit.off() end\n"
    "if workload.is_available and not workload.is_available() then\n"
    "  workload.path = 'examples/soldier.ext'\n"
    "  print('the real soldier is absent, so this runs on ' .. workload.path)\n"
    "end\n"
    "local tick = require('bench.inputs').prepare(workload, 'with_lodestate', 200, rate)\n"
    "collectgarbage('stop')\n"
    "local _, at_first = allocated()\n"
    "for _ = 1, 2000 do tick() end\n"
    "local _, when_warm = allocated()\n"
    "for _ = 1, 1000 do tick() end\n"
    "local _, at_last = allocated()\n"
    "return at_first, at_last - when_warm\n";

static const struct {
    const char *name;
    double rate;
} workloads[] = {{"miners", 0}, {"guards", 0.01}, {"guards", 1}, {"players", 0}, {"soldiers", 0}};

START_TEST(a_steady_tick_allocates_nothing)
{
    meter counts = {0, 0};
    lua_State *L = open_metered_lua(&counts);
    ck_assert_int_eq(luaL_loadstring(L, script), 0);
    lua_pushstring(L, workloads[_i].name);
    lua_pushnumber(L, workloads[_i].rate);
    ck_assert_msg(lua_pcall(L, 2, 2, 0) == 0, "%s", lua_tostring(L, -1));
    ck_assert_int_gt((int)lua_tonumber(L, -2), 0);
    ck_assert_int_eq((int)lua_tonumber(L, -1), 0);
    lua_close(L);
    ck_assert_uint_eq(counts.bytes, 0);
}
END_TEST

static const char *const fighters_script =
    "local tick = assert(loadfile('tests/binding/steady_fighters.lua'))(...)\n"
    "if jit then jit.off() end\n"
    "collectgarbage('stop')\n"
    "for _ = 1, 3000 do tick() end\n"
    "local starts = tick()\n"
    "local _, when_warm = allocated()\n"
    "for _ = 1, 1000 do tick() end\n"
    "local _, at_last = allocated()\n"
    "return tick() - starts, at_last - when_warm\n";

START_TEST(timelines_triggers_and_layers_allocate_nothing_either)
{
    meter counts = {0, 0};
    lua_State *L = open_metered_lua(&counts);
    ck_assert_int_eq(luaL_loadstring(L, fighters_script), 0);
    lua_pushstring(L, _i ? "exact" : "tick");
    ck_assert_msg(lua_pcall(L, 1, 2, 0) == 0, "%s", lua_tostring(L, -1));
    ck_assert_int_gt((int)lua_tonumber(L, -2), 100);
    ck_assert_int_eq((int)lua_tonumber(L, -1), 0);
    lua_close(L);
}
END_TEST

int main(void)
{
    TCase *cases = tcase_create("steady");
    tcase_add_loop_test(cases, a_steady_tick_allocates_nothing, 0,
                        sizeof workloads / sizeof *workloads);
    tcase_add_loop_test(cases, timelines_triggers_and_layers_allocate_nothing_either, 0, 2);
    return run_case("steady", cases);
}
