/* The calls of a C host: handles, bad arguments, reading an agent, and the keeper. */
#include "support.h"

#include <math.h>

static void define_npc(void)
{
    START("top");
    STATE("top", .start = "a");
    STATE("a", .parent = "top", .to = LIST("b"), .tags = LIST("home"));
    STATE("b", .tags = LIST("go"), .seconds = 2);
    STATE("island", .tags = LIST("far"));
    REQUEST("go", .kind = LODE_STATE, .priority = 3);
    REQUEST("far");
    NUMBER("speed");
    BOOLEAN("armed");
    SUBSET("shy", .disable = LIST("go"));
}

static void expect_no_agent(lode_agent none)
{
    const lode_route *route = (const lode_route *)&none;
    const lode_why *why = (const lode_why *)&none;
    const lode_save *save = (const lode_save *)&none;
    const lode_status statuses[] = {
        lode_agent_remove(none, true, NULL),
        lode_agent_change(none, 0, 1, 0),
        lode_agent_request(none, 0, 1, 0, NULL),
        lode_agent_cancel(none, 0, NULL),
        lode_agent_send(none, 0, 1, 0),
        lode_agent_call(none, 0, 1, NULL),
        lode_agent_set_number(none, 0, 1),
        lode_agent_set_boolean(none, 1, true),
        lode_agent_set_subset(none, 0),
        lode_agent_busy(none, 1),
        lode_agent_finish(none, LODE_NONE),
        lode_agent_wait(none, LODE_WAIT_TIME, 1),
        lode_agent_pause(none),
        lode_agent_resume(none),
        lode_agent_tick(none, 1, NULL),
        lode_agent_settle(none, NULL),
        lode_agent_route(none, 0, &route, NULL),
        lode_agent_why(none, &why),
        lode_agent_save(none, &save),
        lode_agent_restore(none, NULL, NULL),
    };
    for (int i = 0; i < LENGTH(statuses); i++)
        ck_assert_msg(statuses[i] == LODE_STALE, "call %d gave %d", i, statuses[i]);
    ck_assert(!route && !why && !save);
    ck_assert(!lode_agent_machine(none) && !lode_agent_owner(none) && !lode_agent_number(none));
    ck_assert_int_eq(lode_agent_state(none), LODE_NONE);
    ck_assert_int_eq(lode_agent_previous(none), LODE_NONE);
    ck_assert_int_eq(lode_agent_subset(none), LODE_NONE);
    ck_assert(!lode_agent_is(none, 0) && !lode_agent_has(none, 0) && !lode_agent_paused(none));
    ck_assert(lode_agent_time(none) == 0 && lode_agent_progress(none) == 0);
    ck_assert(lode_agent_get(none, 0) == 0 && lode_agent_requests(none, NULL, 0) == 0);
    ck_assert(!lode_agent_data(none, LODE_NONE) && !lode_agent_data(none, 0));
}

START_TEST(a_zeroed_handle_is_no_agent)
{
    define_npc();
    spawn_hero();
    expect_no_agent((lode_agent){0});
    expect_no_agent((lode_agent){world, 0, 0});
    expect_no_agent((lode_agent){world, UINT32_MAX, hero.generation});
}
END_TEST

static lode_answer ignore_event(const lode_event *event)
{
    (void)event;
    return LODE_NO;
}

START_TEST(null_is_a_closed_world)
{
    define_npc();
    spawn_hero();
    const lode_save *save, *decoded;
    const lode_saved_world *saved, *none;
    const lode_bytes *bytes, *no_bytes;
    lode_snapshot *snapshot = NULL;
    lode_id message;
    uint64_t hash;
    OK(lode_agent_save(hero, &save));
    OK(lode_world_save(world, &saved));
    OK(lode_save_encode(world, save, &bytes));
    const lode_status statuses[] = {
        lode_world_tick(NULL, 1, NULL),
        lode_world_message(NULL, "hi", &message),
        lode_world_broadcast(NULL, 0, 0, 0),
        lode_world_spawn(NULL, &(lode_spawn_def){machine}, NULL, NULL),
        lode_world_observe(NULL, ignore_event, NULL, 1),
        lode_world_record(NULL, NULL, NULL),
        lode_world_save(NULL, &none),
        lode_world_restore(NULL, saved, NULL, NULL, NULL),
        lode_world_hash(NULL, &hash),
        lode_save_encode(NULL, save, &no_bytes),
        lode_save_decode(NULL, bytes->bytes, bytes->size, &decoded),
        lode_saved_world_encode(NULL, saved, &no_bytes),
        lode_saved_world_decode(NULL, bytes->bytes, bytes->size, &none),
        lode_world_snapshot(NULL, &snapshot),
        lode_world_rewind(NULL, NULL, NULL, NULL),
        lode_world_reload(NULL, machine, machine, NULL, NULL),
    };
    for (int i = 0; i < LENGTH(statuses); i++)
        ck_assert_msg(statuses[i] == LODE_STALE, "call %d gave %d", i, statuses[i]);
    ck_assert(!lode_world_agent(NULL, 1).world);
    ck_assert(lode_world_memories(NULL, NULL, 0) == 0);
    ck_assert(lode_world_flush(NULL, NULL) == LODE_OK);
    ck_assert(lode_world_stop_recording(NULL, NULL, NULL) == LODE_OK);
    const lode_report *report;
    ck_assert(lode_machine_check(NULL, &report) == LODE_INVALID && !report);
    lode_world_note_error(NULL, hero, "lost");
    lode_free(save);
    lode_free(saved);
    lode_free(bytes);
}
END_TEST

/* The host's reference is the only one that is given up here. The books show what is freed. */
static lode_machine *machine_on_the_books(const char *name, lode_machine *layer)
{
    lode_machine *made;
    lode_builder *own = lode_builder_create(&(lode_allocator){resize_on_the_books, &books});
    lode_define_machine(own, &(lode_machine_def){.name = name, .start = "a"});
    lode_define_state(own, &(lode_state_def){.name = "a"});
    if (layer)
        lode_define_layer(own, &(lode_layer_def){.machine = layer});
    size_t bytes = books.bytes;
    lode_machine_destroy(layer);
    ck_assert_uint_eq(books.bytes, bytes);
    ck_assert_int_eq(lode_builder_finish(own, &made), LODE_OK);
    lode_builder_destroy(own);
    return made;
}

START_TEST(a_machine_lives_while_an_outer_machine_an_agent_or_a_snapshot_uses_it)
{
    lode_snapshot *snapshot = NULL;
    lode_machine *body =
        machine_on_the_books("body", machine_on_the_books("arm", machine_on_the_books("hand", 0)));
    OK(lode_world_spawn(world, &(lode_spawn_def){body}, &hero, NULL));
    OK(lode_world_snapshot(world, &snapshot));
    OK(lode_agent_remove(hero, true, NULL));
    size_t bytes = books.bytes;
    lode_machine_destroy(body);
    ck_assert_uint_eq(books.bytes, bytes);
    OK(lode_world_rewind(world, snapshot, NULL, NULL));
    lode_snapshot_destroy(snapshot);
    tick(1);
    IS_IN(lode_agent_layer(hero, "hand"), "a");

    lode_machine *next = machine_on_the_books("body", NULL);
    OK(lode_world_reload(world, lode_agent_machine(hero), next, NULL, NULL));
    lode_machine_destroy(next);
    tick(1);
    IS_IN(hero, "a");
}
END_TEST

START_TEST(a_handle_stays_stale_when_its_slot_is_used_again)
{
    define_npc();
    lode_agent first = SPAWN(.owner = &books);
    OK(lode_agent_remove(first, true, NULL));
    expect_no_agent(first);
    hero = SPAWN(.owner = &books, .data = 1);
    ck_assert_uint_eq(hero.slot, first.slot);
    expect_no_agent(first);
    ck_assert_str_eq(lode_world_error(world), "the agent has been removed");
    ck_assert_uint_eq(lode_agent_number(hero), 2);
}
END_TEST

START_TEST(an_id_out_of_range_is_refused_with_the_agent_and_the_kind)
{
    const lode_route *route;
    lode_id id = _i == 0 ? -2 : 99;
    char words[100];
#define NO_SUCH(call, format)                                                                      \
    (void)snprintf(words, sizeof words, format " with the id %d", (int)id);                        \
    REFUSED(call, LODE_INVALID, words)
    define_npc();
    spawn_hero();
    NO_SUCH(lode_agent_change(hero, id, 1, 0), "npc #1: there is no state");
    NO_SUCH(lode_agent_request(hero, id, 1, 0, NULL), "npc #1: there is no request");
    NO_SUCH(lode_agent_finish(hero, id), "npc #1: there is no state");
    NO_SUCH(lode_agent_cancel(hero, id, NULL), "npc #1: there is no request");
    NO_SUCH(lode_agent_set_number(hero, id, 0), "npc #1: there is no parameter");
    NO_SUCH(lode_agent_route(hero, id, &route, NULL), "npc #1: there is no request");
    NO_SUCH(lode_agent_set_boolean(hero, id, true), "npc #1: there is no parameter");
    NO_SUCH(lode_agent_send(hero, id, 1, 0), "there is no message");
    NO_SUCH(lode_agent_set_subset(hero, id), "npc #1: there is no subset");
    NO_SUCH(lode_agent_call(hero, id, 1, NULL), "there is no message");
    NO_SUCH(lode_world_broadcast(world, id, 1, 0), "there is no message");
    ck_assert(!lode_agent_is(hero, id) && !lode_agent_has(hero, id));
    ck_assert(lode_agent_get(hero, id) == 0 && lode_agent_data(hero, id) == 0);
    ck_assert_ptr_null(lode_world_message_name(world, id));
}
END_TEST

START_TEST(a_length_of_time_is_from_0_to_a_billion_seconds)
{
    const double bad[] = {-0.5, 1e9 + 1, INFINITY, NAN};
    define_npc();
    spawn_hero();
    lode_id ping = message_id("ping");
    OK(lode_agent_pause(hero));
    for (int i = 0; i < LENGTH(bad); i++) {
        ck_assert_int_eq(lode_world_tick(world, bad[i], NULL), LODE_INVALID);
        ck_assert_int_eq(lode_agent_tick(hero, bad[i], NULL), LODE_INVALID);
        ck_assert_int_eq(lode_agent_busy(hero, bad[i]), LODE_INVALID);
        ck_assert_int_eq(lode_agent_send(hero, ping, 1, bad[i]), LODE_INVALID);
        ck_assert_int_eq(lode_world_broadcast(world, ping, 1, bad[i]), LODE_INVALID);
    }
    REFUSED(lode_world_tick(world, -0.5, NULL), LODE_INVALID,
            "dt must be from 0 to 1000000000 seconds, not -0.5");
    ck_assert_uint_eq(lode_world_ticks(world), 0);
    tick(0);
    tick(1e9);
    ck_assert_double_eq(lode_world_time(world), 1e9);
    ck_assert_double_eq(lode_agent_time(hero), 0);
}
END_TEST

START_TEST(a_parameter_keeps_its_type)
{
    define_npc();
    spawn_hero();
    REFUSED(lode_agent_set_boolean(hero, 0, true), LODE_INVALID,
            "npc #1: parameter \"speed\" must be a number, not a boolean");
    REFUSED(lode_agent_set_number(hero, 1, 1), LODE_INVALID,
            "npc #1: parameter \"armed\" must be a boolean, not a number");
    REFUSED(lode_agent_set_number(hero, 0, NAN), LODE_INVALID,
            "npc #1: parameter \"speed\" must be a number, not NaN");
    OK(lode_agent_set_number(hero, 0, -INFINITY));
    OK(lode_agent_set_boolean(hero, 1, true));
    ck_assert(lode_agent_get(hero, 0) == -INFINITY && lode_agent_get(hero, 1) == 1);
}
END_TEST

START_TEST(a_bad_spawn_names_its_fault_and_leaves_nothing)
{
    static const lode_save save = {0};
    static const lode_param_value params[] = {
        {"sped", false, 1}, {"speed", true, 1}, {"armed", false, 1}, {"speed", false, NAN}, {0}};
    static const char both[] =
        "spawn: `saved` cannot go with `state`, `subset`, `params` or `data`";
    static const struct {
        lode_spawn_def def;
        const char *words;
    } cases[] = {
        {{.state = "iland", .data = 1},
         "spawn: unknown state \"iland\" (did you mean \"island\"?)"},
        {{.subset = "reckless"}, "spawn: unknown subset \"reckless\""},
        {{.params = params, .param_count = 1, .state = "a", .subset = "shy"},
         "spawn: unknown parameter \"sped\" (did you mean \"speed\"?)"},
        {{.params = params + 1, .param_count = 1}, "spawn: parameter \"speed\" must be a number"},
        {{.params = params + 2, .param_count = 1}, "spawn: parameter \"armed\" must be a boolean"},
        {{.params = params + 3, .param_count = 1}, "spawn: parameter \"speed\" must be a number"},
        {{.params = params + 4, .param_count = 1}, "spawn: a parameter has no name"},
        {{.saved = &save, .state = "a"}, both},
        {{.saved = &save, .subset = "shy"}, both},
        {{.saved = &save, .params = params, .param_count = 1}, both},
        {{.saved = &save, .data = 1}, both},
    };
    define_npc();
    build();
    for (int i = 0; i < LENGTH(cases); i++) {
        lode_spawn_def def = cases[i].def;
        def.machine = machine;
        hero.world = world;
        REFUSED(lode_world_spawn(world, &def, &hero, NULL), LODE_INVALID, cases[i].words);
        ck_assert(!hero.world && books.machines == 0);
    }
    REFUSED(lode_world_spawn(world, NULL, NULL, NULL), LODE_INVALID, "spawn: there is no machine");
    ck_assert_int_eq(lode_world_spawn(world, &(lode_spawn_def){0}, NULL, NULL), LODE_INVALID);
    OK(lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, NULL));
    ck_assert_uint_eq(lode_world_agents(world, &hero, 1), 1);
    ck_assert_uint_eq(lode_agent_number(hero), 1);
}
END_TEST

START_TEST(a_spawn_sets_the_state_the_subset_the_parameters_and_the_pause)
{
    const lode_param_value params[] = {{"speed", false, 2.5}, {"armed", true, 7}};
    define_npc();
    hero = SPAWN(.state = "b", .subset = "shy", .params = params, .param_count = 2, .paused = true);
    IS_IN(hero, "b");
    ck_assert_str_eq(name_in(hero, LODE_SUBSETS, lode_agent_subset(hero)), "shy");
    ck_assert(lode_agent_get(hero, 0) == 2.5 && lode_agent_get(hero, 1) == 1);
    ck_assert(lode_agent_paused(hero));
    OK(lode_agent_tick(hero, 0.5, NULL));
    OK(lode_agent_resume(hero));
    OK(lode_agent_resume(hero));
    ck_assert(!lode_agent_paused(hero));
    REFUSED(lode_agent_tick(hero, 1, NULL), LODE_INVALID,
            "npc #1: only a paused agent is ticked by hand");
    tick(0.25);
    ck_assert_double_eq(lode_agent_time(hero), 0.75);
}
END_TEST

START_TEST(an_agent_tells_where_it_is_and_what_it_has_been_asked)
{
    lode_active_request active[2] = {{0}, {.priority = 77}};
    define_npc();
    spawn_hero();
    ck_assert(lode_agent_is(hero, state_id("top")) && !lode_agent_is(hero, state_id("b")));
    ck_assert_int_eq(lode_agent_previous(hero), LODE_NONE);
    ask_with("far", 1, LODE_DECLARED);
    ask_with("go", 2, LODE_DECLARED);
    tick(1);
    ck_assert_int_eq(lode_agent_previous(hero), state_id("a"));
    ck_assert(lode_agent_has(hero, id_in(hero, LODE_TAGS, "go")));
    ck_assert(!lode_agent_has(hero, id_in(hero, LODE_TAGS, "home")));
    ck_assert_uint_eq(lode_agent_requests(hero, active, 1), 2);
    ck_assert(active[0].request == 0 && active[0].kind == LODE_STATE && active[0].reached);
    ck_assert(active[0].priority == 3 && active[0].data == 2 && active[1].priority == 77);
    ck_assert(lode_agent_data(hero, 1) == 1 && lode_agent_data(hero, LODE_NONE) == 2);
}
END_TEST

START_TEST(progress_is_measured_by_seconds_and_busyness)
{
    define_npc();
    spawn_hero();
    ck_assert_double_eq(lode_agent_progress(hero), 1);
    OK(lode_agent_busy(hero, LODE_FOREVER));
    ck_assert_double_eq(lode_agent_progress(hero), 0);
    change("b", 0, LODE_DECLARED);
    tick(1);
    ck_assert_double_eq(lode_agent_progress(hero), 0.5);
    OK(lode_agent_busy(hero, 3));
    OK(lode_agent_finish(hero, state_id("a")));
    ck_assert_double_eq(lode_agent_progress(hero), 0.25);
    OK(lode_agent_finish(hero, state_id("b")));
    ck_assert_double_eq(lode_agent_progress(hero), 0.5);
    OK(lode_agent_busy(hero, LODE_FOREVER));
    ck_assert_double_eq(lode_agent_progress(hero), 0.5);
}
END_TEST

START_TEST(the_keeper_holds_data_for_as_long_as_the_agent_does)
{
    define_npc();
    ON(NULL, "hit", .to = "island");
    hero = SPAWN(.data = 1);
    change("island", 2, 0);
    change("island", 3, 0);
    ask_with("go", 4, LODE_DECLARED);
    ask_with("go", 5, LODE_DECLARED);
    ask_with("go", 6, 0);
    post("hit", 7, 5);
    post("gossip", 8, 0);
    ck_assert_mem_eq(books.held, ((int[]){0, 1, 0, 1, 0, 1, 0, 1, 1}), 9 * sizeof(int));
    tick(1);
    ck_assert_mem_eq(books.held, ((int[]){0, 0, 0, 0, 0, 2, 0, 1, 0}), 9 * sizeof(int));
    cancel("go");
    tick(5);
    IS_IN(hero, "island");
    ck_assert_mem_eq(books.held, ((int[]){0, 0, 0, 0, 0, 0, 0, 1, 0}), 9 * sizeof(int));
}
END_TEST

START_TEST(the_keeper_holds_a_machine_while_it_has_agents)
{
    define_npc();
    lode_agent first = SPAWN(0), second = SPAWN(0);
    ck_assert_int_eq(books.machines, 1);
    OK(lode_agent_remove(first, true, NULL));
    ck_assert_int_eq(books.machines, 1);
    OK(lode_agent_remove(second, true, NULL));
    ck_assert(books.machines == 0 && books.released_agents == 2);
}
END_TEST

START_TEST(closing_a_world_releases_everything_and_runs_no_handler)
{
    define_npc();
    START("top", .ended = NOTED);
    STATE("a", .exit = NOTED);
    hero = SPAWN(.data = 1);
    ask_with("far", 2, LODE_DECLARED);
    change("b", 3, 0);
    post("later", 4, 9);
    close_world();
    ck_assert_int_eq(books.released_agents, 1);
    HEARD("");
}
END_TEST

START_TEST(a_world_needs_no_definition_and_no_world_is_harmless_to_close)
{
    lode_world *plain = lode_world_create(NULL);
    define_npc();
    build();
    OK(lode_world_spawn(plain, &(lode_spawn_def){machine, .data = 500}, &hero, NULL));
    ck_assert_str_eq(lode_world_error(plain), "");
    ck_assert_int_eq(lode_world_destroy(plain), LODE_OK);
    ck_assert_int_eq(lode_world_destroy(NULL), LODE_OK);
    ck_assert_str_eq(lode_world_error(NULL), "there is no world");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, an_id_out_of_range_is_refused_with_the_agent_and_the_kind, 0, 2);
    tcase_add_test(tests, a_zeroed_handle_is_no_agent);
    tcase_add_test(tests, null_is_a_closed_world);
    tcase_add_test(tests, a_machine_lives_while_an_outer_machine_an_agent_or_a_snapshot_uses_it);
    tcase_add_test(tests, a_handle_stays_stale_when_its_slot_is_used_again);
    tcase_add_test(tests, a_length_of_time_is_from_0_to_a_billion_seconds);
    tcase_add_test(tests, a_parameter_keeps_its_type);
    tcase_add_test(tests, a_bad_spawn_names_its_fault_and_leaves_nothing);
    tcase_add_test(tests, a_spawn_sets_the_state_the_subset_the_parameters_and_the_pause);
    tcase_add_test(tests, an_agent_tells_where_it_is_and_what_it_has_been_asked);
    tcase_add_test(tests, progress_is_measured_by_seconds_and_busyness);
    tcase_add_test(tests, the_keeper_holds_data_for_as_long_as_the_agent_does);
    tcase_add_test(tests, the_keeper_holds_a_machine_while_it_has_agents);
    tcase_add_test(tests, closing_a_world_releases_everything_and_runs_no_handler);
    tcase_add_test(tests, a_world_needs_no_definition_and_no_world_is_harmless_to_close);
    return run_case("calls", tests);
}
