/* lodestate_lua.h: a C host that drives the worlds and agents of scripts. */
#include "sandbox.h"

static const char scene[] =
    "log = {} function note(...) for i = 1, select('#', ...) do"
    "  log[#log + 1] = tostring((select(i, ...))) end end "
    "function notes() local text = table.concat(log, ' ') log = {} return text end "
    "function wolf(name) local machine = lode.machine { name = name, start = 'idle',"
    "  requests = { down = {} },"
    "  ended = function(_, _, request, how, data) note(request, how, data) end,"
    "  on = { fail = function(_, _, value) error(value, 0) end,"
    "         echo = function(_, _, value) note('echo', value) return 'ignored' end,"
    "         act = function(owner, agent) act(owner, agent) end },"
    "  states = {"
    "    idle = { to = 'lying', enter = function(owner, agent) last_owner, last = owner, agent end "
    "},"
    "    lying = { tags = 'down', enter = function(_, _, force) note('lying', force) end,"
    "              run = function(_, agent) agent:wait(2) return 'idle' end } } }"
    "  return machine end "
    "Wolf, Dog = wolf('wolf'), wolf('dog') "
    "world = lode.world() agent = world:spawn(Wolf, 'Akela') "
    "weak = setmetatable({}, { __mode = 'v' }) "
    "function gone() for _ = 1, 3 do collectgarbage() end return tostring(not next(weak)) end "
    "return 'ready'";

static lode_world *world;
static lode_agent wolf;
static int den; /* an owner of the host's */

#define GIVES(script, expected) ck_assert_str_eq(run("=test", script), expected)
#define IS_OK(call) ck_assert_int_eq(call, LODE_OK)

static void open_scene(void)
{
    open_sandbox();
    GIVES(scene, "ready");
    lua_getglobal(L, "world");
    lua_getglobal(L, "agent");
    world = lode_lua_world(L, -2);
    wolf = lode_lua_agent(L, -1);
    lua_settop(L, 0);
}

static const lode_machine *machine_named(const char *name)
{
    lua_getglobal(L, name);
    const lode_machine *machine = lode_lua_machine(L, -1);
    lua_pop(L, 1);
    return machine;
}

static lode_id message_named(const char *name)
{
    lode_id id;
    IS_OK(lode_world_message(world, name, &id));
    return id;
}

static lode_data text_data(const char *text)
{
    lua_pushstring(L, text);
    return lode_lua_data(L, world);
}

static lode_status knock_down(lode_agent agent, lode_data force)
{
    lode_id down = lode_machine_find(lode_agent_machine(agent), LODE_REQUESTS, "down");
    return lode_agent_request(agent, down, force, LODE_DECLARED, L);
}

static lode_agent spawn_from_c(const lode_machine *machine, void *owner, lua_State *context)
{
    lode_spawn_def def = {.machine = machine, .owner = owner};
    lode_agent spawned;
    IS_OK(lode_world_spawn(world, &def, &spawned, context));
    return spawned;
}

static void tick_from_c(int count)
{
    int top = lua_gettop(L);
    while (count-- > 0) {
        IS_OK(lode_world_tick(world, 1, L));
        ck_assert(lode_lua_flush(L, world));
    }
    ck_assert_int_eq(lua_gettop(L), top);
}

static lode_machine *make_c_machine(void)
{
    lode_builder *builder = lode_builder_create(NULL);
    lode_define_machine(builder,
                        &(lode_machine_def){.name = "rock", .start = "idle", .user = &den});
    lode_define_state(builder, &(lode_state_def){.name = "idle"});
    lode_machine *machine = NULL;
    IS_OK(lode_builder_finish(builder, &machine));
    lode_builder_destroy(builder);
    return machine;
}

START_TEST(other_values_are_no_world_and_no_agent)
{
    run("=test", "return Wolf");
    lua_pushlightuserdata(L, &den);
    memset(lua_newuserdata(L, 24), 0, 24);
    lua_pushstring(L, "twenty-four bytes of it.");
    lua_newtable(L);
    for (int index = 1; index <= 6; index++) {
        ck_assert_ptr_null(lode_lua_world(L, index));
        ck_assert_ptr_null(lode_lua_agent(L, index).world);
    }
    run("=test", "world:close() return world");
    ck_assert_ptr_null(lode_lua_world(L, -1));
    run("=test", "return agent");
    ck_assert_int_eq(lode_agent_pause(lode_lua_agent(L, -1)), LODE_STALE);
}
END_TEST

START_TEST(an_agent_is_pushed_as_scripts_know_it)
{
    lode_lua_push_agent(L, wolf);
    lua_getglobal(L, "agent");
    ck_assert(lua_rawequal(L, 1, 2));
    IS_OK(lode_agent_remove(wolf, true, L));
    lode_lua_push_agent(L, wolf);
    lode_lua_push_agent(L, (lode_agent){NULL, 0, 0});
    ck_assert(lua_gettop(L) == 4 && lua_isnil(L, 3) && lua_isnil(L, 4));
}
END_TEST

START_TEST(a_hosts_tick_runs_handlers_and_coroutines_at_any_height_of_the_stack)
{
    ck_assert(lua_checkstack(L, _i * 7 + 1));
    lua_settop(L, _i * 7);
    IS_OK(knock_down(wolf, text_data("hard")));
    tick_from_c(4);
    GIVES("return notes() .. ', ' .. agent:state()", "lying hard down done hard, idle");
}
END_TEST

START_TEST(data_is_the_same_value_both_ways)
{
    lua_pushnil(L);
    ck_assert_uint_eq(lode_lua_data(L, world), 0);
    lode_lua_push_data(L, world, 0);
    ck_assert(lua_gettop(L) == 1 && lua_isnil(L, 1));

    run("=test", "local force = {} agent:request('down', force) return force");
    lode_lua_push_data(L, world, lode_agent_data(wolf, 0));
    ck_assert(lua_gettop(L) == 2 && lua_istable(L, 1) && lua_rawequal(L, 1, 2));
}
END_TEST

START_TEST(data_lasts_until_the_flush_or_as_long_as_the_engine_keeps_it)
{
    run("=test", "local made = {} weak[1] = made return made");
    lode_data unused = lode_lua_data(L, world);
    GIVES("return gone()", "false");
    lode_lua_push_data(L, world, unused);
    ck_assert(lua_istable(L, -1));
    ck_assert(lode_lua_flush(L, world));
    GIVES("return gone()", "true");

    run("=test", "local made = {} weak[1] = made return made");
    IS_OK(lode_agent_send(wolf, message_named("later"), lode_lua_data(L, world), 2));
    tick_from_c(1);
    GIVES("return gone()", "false");
    tick_from_c(1);
    GIVES("return gone()", "true");

    run("=test", "local made = {} weak[1] = made return made");
    lode_lua_data(L, world);
    GIVES("world:tick(1) return gone()", "true");
}
END_TEST

static int make_foreign_data(lua_State *state)
{
    lode_lua_data(state, lua_touserdata(state, 1));
    return 0;
}

START_TEST(a_world_that_no_script_made_has_no_data_and_nothing_to_flush)
{
    lode_world *own = lode_world_create(NULL);
    ck_assert(lode_lua_flush(L, own));
    lua_pushcfunction(L, make_foreign_data);
    lua_pushlightuserdata(L, own);
    ck_assert_int_ne(lua_pcall(L, 1, 0, 0), 0);
    ck_assert_str_eq(lua_tostring(L, 1), "the world is closed, or was not made in this Lua state");

    lode_spawn_def def = {.machine = machine_named("Wolf")};
    ck_assert_int_eq(lode_world_spawn(own, &def, NULL, L), LODE_FAILED);
    lode_world_destroy(own);
}
END_TEST

START_TEST(call_passes_data_and_drops_the_results)
{
    IS_OK(lode_agent_call(wolf, message_named("echo"), text_data("howl"), L));
    ck_assert_int_eq(lua_gettop(L), 0);
    ck_assert_int_eq(lode_agent_call(wolf, message_named("echo"), 0, NULL), LODE_FAILED);
    GIVES("return notes()", "echo howl");
}
END_TEST

START_TEST(flush_pushes_the_first_error)
{
    IS_OK(lode_world_broadcast(world, message_named("fail"), text_data("first"), 0));
    IS_OK(lode_world_broadcast(world, message_named("fail"), text_data("second"), 0));
    ck_assert_int_eq(lode_world_tick(world, 1, L), LODE_FAILED);
    ck_assert_int_eq(lua_gettop(L), 0);
    ck_assert(!lode_lua_flush(L, world));
    ck_assert_int_eq(lua_gettop(L), 1);
    ck_assert_ptr_nonnull(
        strstr(lua_tostring(L, 1), "wolf #1, state \"idle\", on.fail: first\nstack traceback:"));
    tick_from_c(1);
}
END_TEST

START_TEST(flush_hands_every_error_to_on_error)
{
    run("=test", "world = lode.world { on_error = function(_, who, e) note(who, e.value) end }"
                 "world:spawn(Wolf):send('fail', 1) world:spawn(Dog):send('fail', 2) return world");
    world = lode_lua_world(L, -1);
    ck_assert_int_eq(lode_world_tick(world, 1, L), LODE_FAILED);
    GIVES("return notes()", "");
    ck_assert(lode_lua_flush(L, world));
    GIVES("return notes()", "wolf #1 1 dog #2 2");
}
END_TEST

START_TEST(flush_lets_go_of_removed_agents)
{
    run("=test", "local owner = {} weak[1] = owner last = world:spawn(Wolf, owner) return last");
    IS_OK(lode_agent_remove(lode_lua_agent(L, -1), true, L));
    ck_assert(lode_lua_flush(L, world));
    GIVES("last_owner = nil return gone()", "true");
}
END_TEST

static lode_answer note_agent(const lode_event *event)
{
    lua_getglobal(L, "note");
    lode_lua_push_agent(L, event->agent);
    lua_pushvalue(L, -1);
    lua_setglobal(L, "seen");
    return lua_pcall(L, 1, 0, 0) == 0 ? LODE_NO : LODE_ERROR;
}

START_TEST(observers_in_c_and_in_lua_hear_whoever_drives)
{
    IS_OK(lode_world_observe(world, note_agent, NULL, 1U << LODE_EVENT_MOVED));
    run("=test", "world:observe { moved = function(e) note(e.to) end } agent:change('idle')");
    tick_from_c(1);
    GIVES("agent:change('idle') world:tick(1) return notes()", "wolf #1 idle wolf #1 idle");
}
END_TEST

START_TEST(an_observer_in_c_can_push_the_agent_that_a_script_is_spawning)
{
    IS_OK(lode_world_observe(world, note_agent, NULL, 1U << LODE_EVENT_SPAWNED));
    GIVES("return tostring(world:spawn(Wolf, 'Raksha') == seen) .. ' ' .. last_owner",
          "true Raksha");
}
END_TEST

static int meddle(lua_State *state)
{
    ck_assert_int_eq(lode_world_tick(world, 1, state), LODE_BUSY);
    ck_assert_int_eq(lode_agent_call(wolf, message_named("fail"), text_data("inner"), state),
                     LODE_FAILED);
    ck_assert(lode_lua_flush(state, world));
    return 0;
}

START_TEST(a_host_may_call_the_engine_from_inside_a_handler)
{
    lua_register(L, "act", meddle);
    ck_assert_ptr_nonnull(strstr(run("=test", "agent:call('act')"), "on.fail: inner"));
    tick_from_c(1);
}
END_TEST

START_TEST(an_agent_that_c_spawns_runs_the_scripts_handlers)
{
    lode_agent dog = spawn_from_c(machine_named("Dog"), &den, L);
    lua_getglobal(L, "last_owner");
    ck_assert_ptr_eq(lua_touserdata(L, -1), &den);
    lua_getglobal(L, "last");
    lode_lua_push_agent(L, dog);
    ck_assert(lua_rawequal(L, -1, -2));
    GIVES("last:request('down', 'soft') world:tick(1) return notes()", "lying soft down done soft");
    GIVES("weak[1], Dog = Dog, nil return gone() .. ' ' .. tostring(world:agents()[2])",
          "false dog #2");
    tick_from_c(3);
    GIVES("return last:state()", "idle");
    GIVES("last:remove() return gone()", "true");
}
END_TEST

START_TEST(scripts_meet_a_hosts_agent_that_has_run_no_handler)
{
    run("=test", "Stone = lode.machine { name = 'stone', start = 'a', states = { a = {} } }");
    spawn_from_c(machine_named("Stone"), NULL, L);
    GIVES("local stone = world:agents()[2] note(stone, stone:state(), stone:owner())"
          "note(stone == world:agents()[2]) return notes()",
          "stone #2 a nil true");
}
END_TEST

START_TEST(a_hosts_agent_inherits_nothing_from_the_last_in_its_slot)
{
    IS_OK(lode_agent_remove(wolf, true, L));
    ck_assert_uint_eq(spawn_from_c(machine_named("Wolf"), NULL, L).slot, wolf.slot);
    ck_assert(lode_lua_flush(L, world));
    GIVES("note(last, last_owner, last:owner(), agent:alive()) return notes()",
          "wolf #2 nil nil false");
}
END_TEST

static int spawn_cub(lua_State *state)
{
    world = lode_lua_world(state, 1);
    spawn_from_c(lode_lua_machine(state, 2), &den, state);
    return 0;
}

START_TEST(a_host_may_first_touch_a_world_by_spawning_in_mid_tick)
{
    lua_register(L, "spawn_cub", spawn_cub);
    GIVES("local pack = lode.world() function act() spawn_cub(pack, Wolf) end "
          "pack:spawn(Wolf):send('act') pack:tick(1) note(last, type(last_owner)) return notes()",
          "wolf #2 userdata");
}
END_TEST

START_TEST(a_machine_outlives_the_hosts_agents_for_those_of_a_script)
{
    run("=test", "Stone = lode.machine { start = 'a', states = { a = {} } }");
    lode_agent first = spawn_from_c(machine_named("Stone"), NULL, L);
    run("=test", "second = world:spawn(Stone) weak[1], Stone = Stone, nil");
    IS_OK(lode_agent_remove(first, true, L));
    tick_from_c(1);
    GIVES("return gone() .. ' ' .. second:state()", "false a");
}
END_TEST

START_TEST(scripts_do_not_see_an_agent_of_a_machine_built_in_c)
{
    lode_machine *rock = make_c_machine();
    run("=test", "world:observe { spawned = note, removed = note }");
    lode_agent agent = spawn_from_c(rock, &den, L);
    lode_lua_push_agent(L, agent);
    ck_assert(lua_isnil(L, -1));
    GIVES("world:broadcast('later') world:tick(1) return tostring(#world:agents())", "1");
    IS_OK(lode_agent_remove(agent, true, L));
    GIVES("return notes()", "");
    lode_machine_destroy(rock);
}
END_TEST

START_TEST(a_host_may_reload_a_scripts_agents)
{
    IS_OK(lode_world_reload(world, machine_named("Wolf"), machine_named("Dog"), NULL, L));
    GIVES("note(agent:state(), agent:machine() == Dog) agent:call('echo', 1) return notes()",
          "idle true echo 1");

    lode_machine *rock = make_c_machine();
    IS_OK(lode_world_reload(world, machine_named("Dog"), rock, NULL, L));
    GIVES("agent:state()", "test:1: the agent's machine was not made by a script");
    GIVES("world:tick(1) local name = tostring(agent) agent:remove() return name", "rock #1");
    lode_machine_destroy(rock);
}
END_TEST

int main(void)
{
    Suite *suite = suite_create("host");
    TCase *cases = tcase_create("driving a script's world");
    tcase_add_checked_fixture(cases, open_scene, close_sandbox);
    tcase_add_test(cases, other_values_are_no_world_and_no_agent);
    tcase_add_test(cases, an_agent_is_pushed_as_scripts_know_it);
    tcase_add_loop_test(cases, a_hosts_tick_runs_handlers_and_coroutines_at_any_height_of_the_stack,
                        0, 8);
    tcase_add_test(cases, data_is_the_same_value_both_ways);
    tcase_add_test(cases, data_lasts_until_the_flush_or_as_long_as_the_engine_keeps_it);
    tcase_add_test(cases, a_world_that_no_script_made_has_no_data_and_nothing_to_flush);
    tcase_add_test(cases, call_passes_data_and_drops_the_results);
    tcase_add_test(cases, flush_pushes_the_first_error);
    tcase_add_test(cases, flush_hands_every_error_to_on_error);
    tcase_add_test(cases, flush_lets_go_of_removed_agents);
    tcase_add_test(cases, observers_in_c_and_in_lua_hear_whoever_drives);
    tcase_add_test(cases, an_observer_in_c_can_push_the_agent_that_a_script_is_spawning);
    tcase_add_test(cases, a_host_may_call_the_engine_from_inside_a_handler);
    tcase_add_test(cases, an_agent_that_c_spawns_runs_the_scripts_handlers);
    tcase_add_test(cases, scripts_meet_a_hosts_agent_that_has_run_no_handler);
    tcase_add_test(cases, a_hosts_agent_inherits_nothing_from_the_last_in_its_slot);
    tcase_add_test(cases, a_host_may_first_touch_a_world_by_spawning_in_mid_tick);
    tcase_add_test(cases, a_machine_outlives_the_hosts_agents_for_those_of_a_script);
    tcase_add_test(cases, scripts_do_not_see_an_agent_of_a_machine_built_in_c);
    tcase_add_test(cases, a_host_may_reload_a_scripts_agents);
    suite_add_tcase(suite, cases);
    return run_suite(suite);
}
