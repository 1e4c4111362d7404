/* lode_world_record. What the lines mean is tested from Lua, in tests/lua/api/record*_spec.lua. */
#include "../fighter.h"
#include "../sentry.h"
#include "support.h"

/* Takes a trace into memory that is not on the world's books. */
typedef struct tape {
    char bytes[1 << 17];
    size_t size;
    int writes;
    int fails_at, stops_at; /* the write that answers LODE_ERROR, and the one that stops it */
    int asked;
    void *context; /* of the last write */
} tape;

static tape first, second;

static lode_answer write_on_tape(void *user, const char *bytes, size_t size, void *context)
{
    tape *own = user;
    MUST(size > 0 && bytes[size - 1] == '\n' && own->size + size < sizeof own->bytes);
    own->context = context;
    if (++own->writes == own->fails_at)
        return LODE_ERROR;
    memcpy(own->bytes + own->size, bytes, size);
    own->size += size;
    own->bytes[own->size] = '\0';
    if (own->stops_at > 0 && own->writes >= own->stops_at)
        OK(lode_world_stop_recording(world, own, context));
    return LODE_NO;
}

static lode_status record_on(tape *own)
{
    return lode_world_record(world, &(lode_record_def){write_on_tape, .user = own}, NULL);
}

static int count_on(const tape *own, const char *part)
{
    int count = 0;
    for (const char *at = strstr(own->bytes, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

#define TAPE_HAS(own, part) ck_assert_msg(strstr((own).bytes, part), "%s", (own).bytes)

static void wipe_tapes(void)
{
    memset(&first, 0, sizeof first);
    memset(&second, 0, sizeof second);
}

static void define_lamp(void)
{
    DEFINE(state, "off", .seconds = 1, .transit = "on");
    DEFINE(state, "on", .seconds = 1, .transit = "off");
    DEFINE(machine, .name = "lamp", .start = "off");
}

START_TEST(a_trace_has_its_header_the_agents_that_exist_each_move_and_an_end)
{
    int context;
    define_lamp();
    spawn_hero();
    OK(record_on(&first));
    MUST(strstr(first.bytes, "{\"lodestate\":\"trace\",\"format\":3}\n[\"tick\",0,0]\n") ==
         first.bytes);
    TAPE_HAS(first, "[\"agent\",1,1,\"off\",\"found\"]\n");
    OK(lode_world_tick(world, 1, &context));
    TAPE_HAS(first, "[\"move\",1,\"on\",");
    MUST(first.writes == 2 && first.context == &context);

    size_t size = first.size;
    OK(lode_world_stop_recording(world, &first, NULL));
    tick(1);
    OK(lode_world_stop_recording(world, &first, NULL));
    ck_assert_str_eq(first.bytes + size, "[\"end\"]\n");
}
END_TEST

START_TEST(a_recording_needs_a_write_function_and_a_user_of_its_own)
{
    const char *no_write = "record: a `write` function is required";
    REFUSED(lode_world_record(world, NULL, NULL), LODE_INVALID, no_write);
    REFUSED(lode_world_record(world, &(lode_record_def){.user = &first}, NULL), LODE_INVALID,
            no_write);
    OK(record_on(&first));
    REFUSED(record_on(&first), LODE_INVALID, "record: another recording has the same `user`");
    MUST(first.writes == 1);
}
END_TEST

START_TEST(two_recordings_get_the_same_bytes_and_destroying_the_world_frees_them)
{
    define_lamp();
    OK(record_on(&first));
    OK(record_on(&second));
    spawn_hero();
    tick(1);
    TAPE_HAS(first, "[\"move\"");
    ck_assert_str_eq(first.bytes, second.bytes);
}
END_TEST

START_TEST(a_write_that_fails_ends_that_recording_alone)
{
    define_lamp();
    spawn_hero();
    first.fails_at = 1;
    MUST(record_on(&first) == LODE_FAILED);
    first.fails_at = 3;
    OK(record_on(&first));
    OK(record_on(&second));
    MUST(lode_world_tick(world, 1, NULL) == LODE_FAILED);
    tick(1);
    IS_IN(hero, "off");
    MUST(first.writes == 3 && count_on(&second, "[\"move\"") == 2);
}
END_TEST

START_TEST(write_may_stop_its_own_recording)
{
    define_lamp();
    spawn_hero();
    first.stops_at = 1 + _i;
    OK(record_on(&first));
    tick(1);
    tick(1);
    MUST(count_on(&first, "[\"end\"]") == 1 && count_on(&first, "[\"move\"") == _i);
}
END_TEST

static lode_answer follow_the_even(void *user, lode_agent who, void *context)
{
    (void)context;
    ((tape *)user)->asked++;
    return lode_agent_number(who) % 2 == 0 ? LODE_YES : LODE_NO;
}

START_TEST(follows_is_asked_once_for_each_agent_and_errors_of_the_others_are_left_out)
{
    define_lamp();
    lode_agent odd = SPAWN(0), even = SPAWN(0);
    OK(lode_world_record(world, &(lode_record_def){write_on_tape, follow_the_even, .user = &first},
                         NULL));
    SPAWN(0);
    SPAWN(0);
    lode_world_note_error(world, odd, "unseen");
    lode_world_note_error(world, even, "a \"fuse\"\n");
    lode_world_note_error(world, (lode_agent){0}, "dark");
    tick(1);
    MUST(first.asked == 4 && count_on(&first, "[\"move\"") == 2 && !count_on(&first, "unseen"));
    TAPE_HAS(first, "[\"move\",2,");
    TAPE_HAS(first, "[\"move\",4,");
    TAPE_HAS(first, "[\"error\",2,\"a \\\"fuse\\\"\\u000a\"]\n[\"error\",null,\"dark\"]\n");
}
END_TEST

static lode_answer locate_in_one_file(void *user, const lode_machine *located, lode_place *place,
                                      void *context)
{
    (void)user, (void)located, (void)context;
    place->file = "lamp.c";
    place->line = 7;
    return LODE_NO;
}

START_TEST(locate_gives_the_file_and_line_of_a_state_that_has_a_key)
{
    here.key = 1;
    define_lamp();
    here.key = 0;
    spawn_hero();
    lode_record_def def = {write_on_tape, NULL, locate_in_one_file, &first, NULL};
    OK(lode_world_record(world, &def, NULL));
    MUST(count_on(&first, "\"file\":\"lamp.c\",\"line\":7") == 2);
}
END_TEST

START_TEST(a_steady_tick_of_a_recorded_world_allocates_nothing)
{
    define_lamp();
    spawn_hero();
    OK(record_on(&first));
    for (int i = 0; i < 8; i++)
        tick(0.5);
    size_t allocations = books.allocations;
    for (int i = 0; i < 100; i++)
        OK(lode_world_tick(world, 0.5, NULL));
    MUST(books.allocations == allocations && count_on(&first, "[\"move\"") == 54);
}
END_TEST

/* ---- Running out of memory ---- */

/* A call that is refused has changed nothing, so it is made again with memory. */
#define INSIST(call)                                                                               \
    while ((call) == LODE_NO_MEMORY)                                                               \
    set_memory(true)

/* Records a seeded fight with a rewind in it on `first`, and gives the world's hash at its end. */
static uint64_t record_fight(const lode_machine *fighter, uint32_t seed)
{
    lode_agent all[2];
    lode_snapshot *snapshot = NULL;
    uint64_t hash;
    INSIST(lode_world_spawn(world, &(lode_spawn_def){fighter}, &all[0], NULL));
    INSIST(lode_agent_send(all[0], 0, 0, 1));
    INSIST((memset(&first, 0, sizeof first), record_on(&first)));
    INSIST(lode_world_spawn(world, &(lode_spawn_def){fighter}, &all[1], NULL));
    for (int step = 0; step < 48; step++) {
        uint32_t roll = next_roll(&seed);
        if (step == 20)
            INSIST(lode_world_snapshot(world, &snapshot));
        else if (step == 32)
            INSIST(lode_world_rewind(world, snapshot, NULL, NULL));
        else if (step % 3 == 0)
            MUST(lode_world_tick(world, 0.125, NULL) == LODE_OK || said[0]);
        else
            INSIST(prod_fighter(all[step % 2], roll));
    }
    if (lode_world_stop_recording(world, &first, NULL) == LODE_NO_MEMORY)
        say("out of memory");
    lode_snapshot_destroy(snapshot);
    set_memory(true);
    OK(lode_world_hash(world, &hash));
    return hash;
}

/* In the odd rounds, every allocation after the Nth fails too, until a call is refused. */
START_TEST(whichever_allocation_fails_the_trace_is_whole_or_its_end_is_reported_once)
{
    fighter_machines fighter = make_fighter((lode_timing)(_i / 2));
    message_id("hit");
    size_t before = books.allocations, endings = 0;
    uint64_t hash = record_fight(fighter.outer, (uint32_t)_i);
    size_t allocations = books.allocations - before;
    second = first;
    for (size_t nth = 1; nth <= allocations; nth++) {
        close_world();
        world = world_on_the_books();
        said[0] = '\0';
        message_id("hit");
        books.fail_from = books.allocations + nth;
        books.fail_to = _i % 2 ? SIZE_MAX : books.fail_from;
        ck_assert_msg(record_fight(fighter.outer, (uint32_t)_i) == hash, "allocation %zu", nth);
        const char *report = strstr(said, "out of memory");
        ck_assert_msg(count_on(&first, "[\"end\"]") == !report, "allocation %zu: %s", nth, said);
        if (report)
            MUST(!strstr(report + 1, "out of memory"));
        else
            MUST(count_on(&first, "\n[\"move\"") == count_on(&second, "\n[\"move\""));
        if (report && _i % 2 == 0)
            MUST(memcmp(first.bytes, second.bytes, first.size) == 0);
        endings += report != NULL;
    }
    ck_assert_uint_gt(endings, 20);
    close_world();
    world = world_on_the_books();
    destroy_fighter(fighter);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_checked_fixture(tests, wipe_tapes, NULL);
    tcase_add_test(tests, a_trace_has_its_header_the_agents_that_exist_each_move_and_an_end);
    tcase_add_test(tests, a_recording_needs_a_write_function_and_a_user_of_its_own);
    tcase_add_test(tests, two_recordings_get_the_same_bytes_and_destroying_the_world_frees_them);
    tcase_add_test(tests, a_write_that_fails_ends_that_recording_alone);
    tcase_add_loop_test(tests, write_may_stop_its_own_recording, 0, 2);
    tcase_add_test(tests,
                   follows_is_asked_once_for_each_agent_and_errors_of_the_others_are_left_out);
    tcase_add_test(tests, locate_gives_the_file_and_line_of_a_state_that_has_a_key);
    tcase_add_test(tests, a_steady_tick_of_a_recorded_world_allocates_nothing);
    tcase_add_loop_test(
        tests, whichever_allocation_fails_the_trace_is_whole_or_its_end_is_reported_once, 0, 4);
    return run_case("traces", tests);
}
