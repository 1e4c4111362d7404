/* Saves, as structs and as bytes. */
#include "../sentry.h"
#include "support.h"

#include <math.h>

#define FLICKS(seconds) ((int64_t)(1.0 * LODE_FLICKS_PER_SECOND * (seconds)))

/* A save with one of everything, whose parts a test can spoil. */
typedef struct sample {
    lode_save save;
    lode_saved_state ancestor;
    lode_saved_history history;
    lode_saved_steady steady[2];
    lode_param_value params[2];
    lode_saved_request requests[3];
    lode_saved_change changes[2];
    lode_saved_message messages[2];
} sample;

static sample s;

static void fill_sample(void)
{
    s = (sample){
        {.format = 1,
         .machine = "sentry",
         .state = "idle",
         .previous = "walk",
         .subset = "tame",
         .clock = FLICKS(10),
         .entered = FLICKS(9.75),
         .busy_until = FLICKS(10.5),
         .paused = true,
         .data = 1,
         .ancestors = &s.ancestor,
         .ancestor_count = 1,
         .history = &s.history,
         .history_count = 1,
         .steady = s.steady,
         .steady_count = 2,
         .params = s.params,
         .param_count = 2,
         .requests = s.requests,
         .request_count = 3,
         .changes = s.changes,
         .change_count = 2,
         .messages = s.messages,
         .message_count = 2},
        {"on_duty", FLICKS(8)},
        {"on_duty", "idle"},
        {{NULL, "flee", 1, FLICKS(10)}, {"on_duty", "flee", 1, FLICKS(9.75)}},
        {{"fear", false, 7.125}, {"armed", true, 0}},
        {{"repair", -4, 2, FLICKS(11), 0, true, false, NULL},
         {"move", 1, 3, LODE_NEVER, 2, false, true, NULL},
         {"rest", 1, 0, LODE_NEVER, 0, false, false, "move"}},
        {{"kneel", 3, 4, false}, {"walk", -1, 5, true}},
        {{"noise", 6, FLICKS(10)}, {"gossip", 7, FLICKS(12)}},
    };
}

static void open_sentry(void)
{
    define_sentry(builder);
    spawn_hero();
    fill_sample();
}

static const lode_bytes *encoded_sample(void)
{
    const lode_bytes *bytes;
    OK(lode_save_encode(world, &s.save, &bytes));
    return bytes;
}

static void expect_bytes(lode_agent who, const lode_bytes *expected)
{
    const lode_bytes *bytes = bytes_of(who);
    MUST(bytes->size == expected->size && memcmp(bytes->bytes, expected->bytes, bytes->size) == 0);
    lode_free(bytes);
}

static void expect_fields_of_format_1(lode_agent who, const lode_bytes *expected)
{
    const lode_save *save;
    const lode_bytes *bytes;
    OK(lode_agent_save(who, &save));
    lode_save old = *save;
    old.format = 1;
    OK(lode_save_encode(world, &old, &bytes));
    MUST(bytes->size == expected->size && memcmp(bytes->bytes, expected->bytes, bytes->size) == 0);
    lode_free(save), lode_free(bytes);
}

START_TEST(a_save_in_format_1_opens_whole)
{
    char kept[2048];
    FILE *file = fopen("tests/engine/fixtures/save_format_1.bin", "rb");
    ck_assert_ptr_nonnull(file);
    lode_bytes read = {kept, fread(kept, 1, sizeof kept, file)};
    (void)fclose(file);
    const lode_save *save;
    OK(lode_save_decode(world, read.bytes, read.size, &save));
    OK(lode_agent_restore(hero, save, NULL));
    lode_free(save);
    expect_fields_of_format_1(hero, &read);
    expect_fields_of_format_1(SPAWN(.saved = &s.save), &read);

    IS_IN(hero, "idle");
    ck_assert(lode_agent_time(hero) == 0.25 && lode_agent_get(hero, SENTRY_FEAR) == 7.125);
    WHY_SAYS("sentry #1 is in idle (0.25 of 0.75 s), subset tame, paused\n"
             "  tick 0: restored in idle\n");
}
END_TEST

START_TEST(an_agent_restored_from_bytes_at_any_moment_goes_on_as_the_original_does)
{
    uint32_t seed = 7;
    for (int round = 0; round < 300; round++) {
        const lode_bytes *bytes = bytes_of(hero);
        const lode_save *save;
        OK(lode_save_decode(world, bytes->bytes, bytes->size, &save));
        lode_agent copy = SPAWN(.saved = save);
        expect_bytes(copy, bytes);
        /* A waiting `run` starts over, so the original's must too. */
        if (strcmp(save->state, "listen") == 0)
            OK(lode_agent_restore(hero, save, NULL));
        lode_free(save);
        lode_free(bytes);
        for (int step = 0; step < 9; step++) {
            uint32_t roll = next_roll(&seed);
            if (step % 2 == 1)
                tick(0.25);
            OK(prod_sentry(hero, roll));
            OK(prod_sentry(copy, roll));
        }
        bytes = bytes_of(hero);
        expect_bytes(copy, bytes);
        lode_free(bytes);
        OK(lode_agent_remove(copy, true, NULL));
    }
}
END_TEST

static void expect_refusal(const char *words)
{
    const lode_bytes *before = bytes_of(hero);
    REFUSED(lode_agent_restore(hero, &s.save, NULL), LODE_INVALID, words);
    REFUSED(lode_world_spawn(world, &(lode_spawn_def){machine, .saved = &s.save}, NULL, NULL),
            LODE_INVALID, words);
    expect_bytes(hero, before);
    lode_free(before);
    fill_sample();
}

#define SPOILT(how, words) (s.how, expect_refusal(words))
#define DAMAGED(how, words) SPOILT(how, "the save is damaged: " words)

START_TEST(a_save_that_names_what_the_machine_lacks_is_refused_and_changes_nothing)
{
    SPOILT(save.format = 4, "the save has format 4, and this version reads formats 1 to 3");
    SPOILT(save.machine = "cook", "the save is of machine \"cook\", not \"sentry\"");
    SPOILT(save.machine = NULL, "the save is of machine \"\", not \"sentry\"");
    SPOILT(save.state = NULL, "the save: a state has no name");
    SPOILT(save.state = "idel", "the save: unknown state \"idel\" (did you mean \"idle\"?)");
    SPOILT(save.previous = "?", "the save: unknown state \"?\"");
    SPOILT(save.subset = "?", "the save: unknown subset \"?\"");
    SPOILT(ancestor.name = "?", "the save: unknown state \"?\"");
    SPOILT(history.parent = "?", "the save: unknown state \"?\"");
    SPOILT(history.leaf = "?", "the save: unknown state \"?\"");
    SPOILT(steady[1].state = "?", "the save: unknown state \"?\"");
    SPOILT(steady[1].to = "?", "the save: unknown state \"?\"");
    SPOILT(params[1].name = "?", "the save: unknown parameter \"?\"");
    SPOILT(params[0].value = NAN, "the save: parameter \"fear\" must be a number");
    SPOILT(requests[1].name = "?", "the save: unknown request \"?\"");
    SPOILT(requests[2].exit_of = "?", "the save: unknown request \"?\"");
    SPOILT(changes[1].state = "?", "the save: unknown state \"?\"");
    SPOILT(messages[1].name = "", "a message's name must have from 1 to 1024 bytes");
    REFUSED(lode_agent_restore(hero, NULL, NULL), LODE_INVALID, "restore: there is no save");
}
END_TEST

START_TEST(a_save_that_no_agent_could_have_made_is_refused_and_changes_nothing)
{
    DAMAGED(save.state = "on_duty", "an agent cannot rest in the parent \"on_duty\"");
    DAMAGED(history.leaf = "on_duty", "an agent cannot rest in the parent \"on_duty\"");
    DAMAGED(save.clock = -1, "out of range: \"clock\"");
    DAMAGED(save.clock = LODE_NEVER, "out of range: \"clock\"");
    DAMAGED(save.entered = -1, "out of range: \"entered\"");
    DAMAGED(save.entered = FLICKS(11), "out of range: \"entered\"");
    DAMAGED(save.busy_until = -1, "out of range: \"busy_until\"");
    DAMAGED(save.busy_until = LODE_NEVER - 1, "out of range: \"busy_until\"");
    DAMAGED(ancestor.entered = FLICKS(11), "a bad time of entering \"on_duty\"");
    DAMAGED(steady[0].since = FLICKS(11), "a bad time in the rule to \"flee\"");
    DAMAGED(requests[2].exit_of = NULL, "no such job has the exit \"rest\"");
    DAMAGED(requests[2].exit_of = "fire", "no such job has the exit \"rest\"");
    DAMAGED(requests[1].name = "repair", "it has twice the request \"repair\"");
    DAMAGED(requests[0].expires = -1, "a bad time in the request \"repair\"");
    DAMAGED(messages[1].due = LODE_NEVER, "a bad time in the message \"gossip\"");
}
END_TEST

START_TEST(timers_and_history_that_fit_nothing_in_the_machine_are_left_out)
{
    const lode_save *save;
    s.ancestor.name = _i == 0 ? "walk" : "idle";
    s.history = (lode_saved_history){_i == 0 ? "on_duty" : "idle", "walk"};
    s.steady[0].nth = 2;
    s.steady[1].to = "walk";
    s.save.busy_until = LODE_NEVER;
    s.changes[0].by_host = true;
    OK(lode_agent_restore(hero, &s.save, NULL));
    OK(lode_agent_save(hero, &save));
    ck_assert(save->steady_count == 0 && save->ancestors[0].entered == save->entered);
    ck_assert_str_eq(save->history[0].leaf, "idle");
    ck_assert(save->change_count == 1 && save->changes[0].data == 5);
    lode_free(save);
}
END_TEST

static lode_status decode_and_restore(const unsigned char *bytes, size_t size)
{
    const lode_save *save;
    /* A block of its own, so that a sanitizer sees any read past the end. */
    void *alone = memcpy(malloc(size + 1), bytes, size);
    lode_status status = lode_save_decode(world, alone, size, &save);
    free(alone);
    MUST((status == LODE_OK) == (save != NULL));
    status = status ? status : lode_agent_restore(hero, save, NULL);
    lode_free(save);
    return status;
}

static size_t copy_sample_bytes(unsigned char *to)
{
    const lode_bytes *bytes = encoded_sample();
    size_t size = bytes->size;
    memcpy(to, bytes->bytes, size);
    lode_free(bytes);
    return size;
}

START_TEST(any_changed_bit_or_lost_ending_is_noticed)
{
    unsigned char bytes[2048];
    size_t size = copy_sample_bytes(bytes);
    for (size_t bit = 0; bit < size * 8; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        MUST(decode_and_restore(bytes, size) == LODE_INVALID);
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    for (size_t cut = 0; cut < size; cut++)
        MUST(decode_and_restore(bytes, cut) == LODE_INVALID);
    ck_assert_str_eq(lode_world_error(world), "the save is damaged: its checksum does not match");
    REFUSED(decode_and_restore(bytes + 1, size - 1), LODE_INVALID,
            "these bytes are not a Lodestate save");
    OK(decode_and_restore(bytes, size));
}
END_TEST

START_TEST(damage_behind_a_good_checksum_is_refused_or_gives_an_agent_that_works)
{
    unsigned char bytes[2048] = {0};
    size_t size = copy_sample_bytes(bytes);
    for (size_t other = 20; other < size + 20; other++) {
        copy_sample_bytes(bytes);
        mend_checksum(bytes, other);
        MUST(decode_and_restore(bytes, other) == (other == size ? LODE_OK : LODE_INVALID));
    }
    ck_assert_ptr_nonnull(strstr(lode_world_error(world), "the save is damaged near byte "));

    lode_world *booked = world;
    world = lode_world_create(NULL); /* damaged data is too large for the books */
    spawn_hero();
    for (size_t bit = 0; bit < (size - 8) * 8; bit += 3) {
        copy_sample_bytes(bytes);
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        mend_checksum(bytes, size);
        lode_status status = decode_and_restore(bytes, size);
        MUST(status == LODE_OK || status == LODE_INVALID);
        OK(lode_agent_resume(hero));
        tick(1);
        why_text(hero);
    }
    lode_world_destroy(world);
    world = booked;
}
END_TEST

START_TEST(bytes_of_a_later_format_are_refused_as_such)
{
    unsigned char bytes[2048];
    const lode_bytes *none;
    s.save.format = 4;
    REFUSED(decode_and_restore(bytes, copy_sample_bytes(bytes)), LODE_INVALID,
            "the save has format 4, and this version reads formats 1 to 3");
    REFUSED(lode_save_encode(world, NULL, &none), LODE_INVALID, "encode: there is no save");
}
END_TEST

static lode_answer leave_when_closed(const lode_call *call)
{
    return call->wake == LODE_WAKE_CLOSE ? remove_self(call) : LODE_YES;
}

START_TEST(a_restore_gives_way_to_a_run_that_removes_its_agent_on_closing)
{
    OK(lode_agent_remove(hero, true, NULL));
    open_builder();
    define_sentry(builder);
    STATE("idle", .run = FN(leave_when_closed));
    spawn_hero();
    tick(0);
    OK(lode_agent_restore(hero, &s.save, NULL));
    ck_assert_uint_eq(lode_world_agents(world, NULL, 0), 0);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_checked_fixture(tests, open_sentry, NULL);
    tcase_add_loop_test(tests, timers_and_history_that_fit_nothing_in_the_machine_are_left_out, 0,
                        2);
    tcase_add_test(tests, a_save_in_format_1_opens_whole);
    tcase_add_test(tests, an_agent_restored_from_bytes_at_any_moment_goes_on_as_the_original_does);
    tcase_add_test(tests, a_save_that_names_what_the_machine_lacks_is_refused_and_changes_nothing);
    tcase_add_test(tests, a_save_that_no_agent_could_have_made_is_refused_and_changes_nothing);
    tcase_add_test(tests, any_changed_bit_or_lost_ending_is_noticed);
    tcase_add_test(tests, damage_behind_a_good_checksum_is_refused_or_gives_an_agent_that_works);
    tcase_add_test(tests, bytes_of_a_later_format_are_refused_as_such);
    tcase_add_test(tests, a_restore_gives_way_to_a_run_that_removes_its_agent_on_closing);
    return run_case("saves", tests);
}
