/* Worlds in a Lua state whose Nth allocation fails, for every N. The scripts are in hunger.lua. */
#include "sandbox.h"

enum { SET_SCENE = 1, CHECK_SCENE, GIVE_WORLD, ACTS, ACT_COUNT = 10 };

static void open_hunger(void)
{
    open_sandbox();
    ck_assert_int_eq(luaL_loadfile(L, "tests/binding/hunger.lua"), 0);
    lua_getglobal(L, "lode");
    ck_assert_msg(lua_pcall(L, 1, ACTS, 0) == 0, "%s", lua_tostring(L, -1));
    lua_rawgeti(L, ACTS, ACT_COUNT + 1);
    ck_assert(lua_isnil(L, -1));
    lua_pop(L, 1);
}

static void call_with_memory(int function, long allowed)
{
    lua_pushvalue(L, function);
    if (lua_pcall(L, 0, 0, 0) != 0)
        ck_abort_msg("after %ld allocations: %s", allowed, lua_tostring(L, -1));
}

/* It also shrinks the stack, so that growing it is among what fails. */
static void collect_all(void)
{
    for (int cycle = 0; cycle < 3; cycle++)
        lua_gc(L, LUA_GCCOLLECT, 0);
}

/* Lua has other words for a stack that cannot grow. The error at the top may hold NULs. */
static bool blames_memory(void)
{
    size_t size = 0;
    const char *error = lua_tolstring(L, -1, &size);
    for (size_t at = 0; at < size; at += strlen(error + at) + 1)
        if (strstr(error + at, "not enough memory") || strstr(error + at, "stack overflow") ||
            strstr(error + at, "too many results"))
            return true;
    return false;
}

/* Runs the function at the top, on a new scene for each N. */
static void starve(void)
{
    long allowed = 0;
    long blocks_at_rest = 0;
    do {
        call_with_memory(SET_SCENE, allowed);
        lua_pushvalue(L, -1);
        memory.failures = 0;
        memory.calls_left = allowed;
        int status = lua_pcall(L, 0, 0, 0);
        memory.calls_left = -1;
        if (status != 0) {
            ck_assert_msg(memory.failures > 0 && blames_memory(), "after %ld allocations: %s",
                          allowed, lua_tostring(L, -1));
            lua_pop(L, 1);
        }
        call_with_memory(CHECK_SCENE, allowed);
        collect_all();
        /* Lua keeps a few strings and call frames. */
        blocks_at_rest = allowed == 0 ? memory.blocks : blocks_at_rest;
        ck_assert_int_le(memory.blocks, blocks_at_rest + 20);
        allowed++;
    } while (memory.failures > 0);
    ck_assert_int_gt(allowed, 5);
}

START_TEST(any_allocation_may_fail_and_the_world_goes_on)
{
    memory.recovers = _i % 2;
    lua_rawgeti(L, ACTS, _i / 2 + 1);
    starve();
}
END_TEST

static int host_owner;

/* The stack is deep, so that handlers must grow it. */
static int drive_from_c(lua_State *state)
{
    lua_pushvalue(state, lua_upvalueindex(1));
    lua_call(state, 0, 2);
    lode_world *world = lode_lua_world(state, 1);
    lode_spawn_def def = {.machine = lode_lua_machine(state, 2), .owner = &host_owner};
    lua_newtable(state);
    def.data = lode_lua_data(state, world);
    luaL_checkstack(state, 500, NULL);
    lua_settop(state, 500);
    lode_agent agent;
    lode_status spawned = lode_world_spawn(world, &def, &agent, state);
    lode_status ticked = lode_world_tick(world, 1, state);
    if (!lode_lua_flush(state, world))
        return lua_error(state);
    if (spawned != LODE_OK || ticked != LODE_OK)
        return luaL_error(state, "not enough memory");
    lode_lua_push_agent(state, agent);
    ck_assert(lua_isuserdata(state, -1));
    return 0;
}

START_TEST(any_allocation_may_fail_while_a_host_drives_the_world)
{
    memory.recovers = _i;
    lua_pushvalue(L, GIVE_WORLD);
    lua_pushcclosure(L, drive_from_c, 1);
    starve();
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("memory");
    TCase *cases = tcase_create("running out");
    tcase_add_checked_fixture(cases, open_hunger, close_sandbox);
    tcase_add_loop_test(cases, any_allocation_may_fail_and_the_world_goes_on, 0, 2 * ACT_COUNT);
    tcase_add_loop_test(cases, any_allocation_may_fail_while_a_host_drives_the_world, 0, 2);
    suite_add_tcase(suite, cases);
    return run_suite(suite);
}
