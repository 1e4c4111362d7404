/* Saves and rollback of whole worlds, in a Lua state whose Nth allocation fails, for every N. */
#include "sandbox.h"

/* It returns a function that sets a scene, one that checks it, and the acts. */
static const char script[] =
    "local Arm = lode.machine { name = 'arm', start = 'up', states = { up = {} } }\n"
    "local Man = lode.machine { name = 'man', start = 'a', layers = { Arm },\n"
    "  states = { a = { seconds = 1, transit = 'b' }, b = {} } }\n"
    "local world, empty, snapshot, saved, early, late\n"
    "local function set()\n"
    "  world, empty = lode.world(), lode.world()\n"
    "  for i = 1, 3 do world:spawn(Man, { i }, { data = {} }):memory().n = i end\n"
    "  local arm, inner = world:agent(2):layer('arm'), { 1, 2, x = 1 / 3 }\n"
    "  arm:memory().all = { arm, arm:owner(), inner, inner }\n"
    "  arm:send('later', { world:agent(3) }, 9)\n"
    "  snapshot, saved, early = world:snapshot(), world:save { owners = true }, world:hash()\n"
    "  inner.x, inner[1], inner[2], inner.y = nil, nil, nil, 1\n"
    "  world:agent(1):memory().n = nil\n"
    "  world:agent(1):remove()\n"
    "  for i = 1, 9 do world:spawn(Man):layer('arm'):memory().n = i end\n"
    "  world:tick(1)\n"
    "  late = world:hash()\n"
    "end\n"
    "local function restore()\n"
    "  empty:restore(saved, { machines = { Man }, owner = function(id) return { id } end })\n"
    "end\n"
    "local function check()\n"
    "  assert(world:hash() == early or world:hash() == late)\n"
    "  world:rewind(snapshot)\n"
    "  assert(world:hash() == late or world:hash() == early and world:agent(1):memory().n == 1)\n"
    "  if #empty:agents() == 0 then restore() end\n"
    "  assert(empty:hash() == early and empty:agent(3):owner()[1] == 3)\n"
    "  world:tick(1) empty:tick(1) world:close() empty:close()\n"
    "end\n"
    "return set, check, restore,\n"
    "  function() world:save { owners = true } world:hash { owners = true } end,\n"
    "  function() world:snapshot():close() world:snapshot(snapshot) end,\n"
    "  function() world:rewind(snapshot) end\n";

enum { SET_SCENE = 1, CHECK_SCENE, FIRST_ACT, ACT_COUNT = 4 };

static int call_function(int index)
{
    lua_pushvalue(L, index);
    return lua_pcall(L, 0, 0, 0);
}

START_TEST(any_allocation_may_fail_and_the_world_and_the_snapshot_stay_usable)
{
    ck_assert_msg(luaL_dostring(L, script) == 0, "%s", lua_tostring(L, -1));
    memory.recovers = _i % 2;
    long allowed = 0;
    do {
        ck_assert_msg(call_function(SET_SCENE) == 0, "%s", lua_tostring(L, -1));
        memory.failures = 0;
        memory.calls_left = allowed++;
        int status = call_function(FIRST_ACT + _i / 2);
        memory.calls_left = -1;
        ck_assert_msg(status == 0 || memory.failures > 0, "%s", lua_tostring(L, -1));
        lua_settop(L, FIRST_ACT + ACT_COUNT - 1);
        ck_assert_msg(call_function(CHECK_SCENE) == 0, "after %ld allocations: %s", allowed,
                      lua_tostring(L, -1));
    } while (memory.failures > 0);
    ck_assert_int_gt(allowed, 3);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("rollback");
    TCase *cases = tcase_create("running out of memory");
    tcase_add_checked_fixture(cases, open_sandbox, close_sandbox);
    tcase_add_loop_test(cases, any_allocation_may_fail_and_the_world_and_the_snapshot_stay_usable,
                        0, 2 * ACT_COUNT);
    suite_add_tcase(suite, cases);
    return run_suite(suite);
}
