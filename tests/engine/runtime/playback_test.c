/* Playheads, fades, draws, kept messages and parked states, through the C interface. */
#include "../sentry.h"
#include "support.h"

#include <math.h>

#define AMOUNT(number) ((lode_amount){.value = (number), .is_zero = (number) == 0})
#define FORMULA(text) ((lode_amount){.expression = (text)})

static lode_answer double_the_data(const lode_call *call)
{
    say("action(%d) ", (int)call->data);
    MUST(call->hook == LODE_MOVE_ACTION);
    (void)lode_agent_set_move_data(call->agent, call->data * 2);
    return LODE_NO;
}

static lode_answer remember_nine(const lode_call *call)
{
    (void)lode_agent_set_memory(call->agent, 9);
    return LODE_NO;
}

START_TEST(an_amount_is_left_out_or_zero_or_a_number_or_an_expression)
{
    static const double progress[] = {0.25, 0, 0.5, 0.75};
    const lode_amount speeds[] = {{0}, AMOUNT(0), AMOUNT(2), FORMULA("haste + 1")};
    START("cast");
    DEFINE(param, .name = "haste", .value = 2);
    STATE("cast", .seconds_expression = "haste * 2", .speed = speeds[_i]);
    spawn_hero();
    tick(1);
    ck_assert(lode_agent_progress(hero) == progress[_i] && lode_agent_time(hero) == 1);
    lode_state_info info;
    ck_assert(lode_machine_state(machine, state_id("cast"), &info));
    ck_assert_str_eq(info.seconds_expression, "haste * 2");
    ck_assert(info.speed.value == speeds[_i].value && info.speed.is_zero == (_i == 1));
    ck_assert((info.speed.expression != NULL) == (_i == 3));
}
END_TEST

START_TEST(a_change_may_have_an_offset_and_a_fade)
{
    START("walk");
    STATE("walk", .seconds = 2, .loop = true);
    STATE("run", .seconds = 4);
    spawn_hero();
    tick(0.5);
    lode_change_def def = {.state = state_id("run"), .offset = AMOUNT(0.25), .fade = AMOUNT(1)};
    OK(lode_agent_change_with(hero, &def));
    OK(lode_agent_settle(hero, NULL));
    tick(0.5);
    lode_fade fade;
    ck_assert(lode_agent_fading(hero, &fade) && lode_agent_progress(hero) == 0.375);
    ck_assert(fade.from == state_id("walk") && fade.weight == 0.5);
    ck_assert(fade.progress == 0.5 && fade.time == 1);
    tick(0.5);
    ck_assert(!lode_agent_fading(hero, NULL));

    const lode_amount bad[] = {AMOUNT(-1), AMOUNT(INFINITY), AMOUNT(NAN), FORMULA("1")};
    for (int i = 0; i < 2 * LENGTH(bad); i++) {
        def = (lode_change_def){.state = state_id("walk")};
        *(i % 2 ? &def.offset : &def.fade) = bad[i / 2];
        ck_assert_int_eq(lode_agent_change_with(hero, &def), LODE_INVALID);
    }
}
END_TEST

START_TEST(only_an_action_can_replace_the_data_of_its_move)
{
    START("a");
    STATE("a", .exit = NOTED);
    STATE("b", .enter = NOTED);
    ITEM("a", "hit", .to = "b", .action = FN(double_the_data));
    spawn_hero();
    post("hit", 3, 0);
    tick(1);
    HEARD("exit:a action(3) enter:b(6) ");
    ck_assert(books.held[3] == 0 && books.held[6] > 0);
    ck_assert_int_ne(lode_agent_set_move_data(hero, 1), LODE_OK);
}
END_TEST

START_TEST(a_seed_gives_the_numbers_of_splitmix64)
{
    START("a");
    STATE("a");
    hero = SPAWN(.has_seed = true, .seed = 0);
    double number;
    OK(lode_agent_random(hero, &number));
    ck_assert(number == (double)(0xe220a8397b1dcdafU >> 11) / 0x1p53);
    OK(lode_agent_random(hero, &number));
    ck_assert(number == (double)(0x6e789e6aa1b965f4U >> 11) / 0x1p53);
}
END_TEST

/* ---- An agent with a note of every kind ---- */

static lode_machine *finish_machine(void)
{
    build();
    lode_machine *made = machine;
    machine = NULL;
    open_builder();
    return made;
}

static lode_machine *make_hands(void)
{
    open_builder();
    START("up", .name = "hands");
    STATE("weave", .start = "up", .history = true);
    STATE("up", .parent = "weave", .seconds = 0.5, .transit = "down");
    STATE("down", .parent = "weave", .enter = FN(remember_nine), .defer = LIST("ring"));
    return finish_machine();
}

static lode_machine *make_mage(void)
{
    lode_machine *hands = make_hands();
    START("idle", .name = "mage");
    DEFINE(param, .name = "haste", .value = 0.5);
    DEFINE(param, .name = "cooling", .is_trigger = true, .is_cooldown = true,
           .seconds_expression = "haste * 40");
    STATE("idle", .seconds = 1, .loop = true);
    STATE("cast", .seconds = 4, .transit = "idle", .speed = FORMULA("haste"), .resume = true,
          .defer = LIST("letter"), .enter = FN(remember_nine));
    STATE("stun", .seconds = 2, .loop = true, .fade = AMOUNT(1), .defer = LIST("parcel"));
    RULE("idle", "cast", .weight = AMOUNT(1));
    RULE("idle", "cast", .weight = FORMULA("haste"), .offset = AMOUNT(0.0625));
    RULE("stun", "cast", .at = AMOUNT(1));
    ITEM(NULL, "hit", .to = "stun", .offset = AMOUNT(0.25), .action = FN(double_the_data));
    ON(NULL, "letter", .handler = NOTED);
    ON(NULL, "parcel", .handler = NOTED);
    CUE("cast", 0.375);
    LAYER("cast", hands);
    lode_machine *mage = finish_machine();
    lode_machine_destroy(hands);
    return mage;
}

/* It leaves the hero stunned in a cast. Some calls may fail for want of memory. */
static void stun_the_hero(void)
{
    static const char *const messages[] = {"letter", "ring", "hit", "parcel"};
    (void)lode_agent_set_boolean(hero, id_in(hero, LODE_PARAMS, "cooling"), true);
    for (int i = 0; i < LENGTH(messages); i++) {
        lode_id id;
        (void)lode_world_tick(world, i == 0 ? 1 : 0.125, NULL);
        (void)lode_world_tick(world, 0.125, NULL);
        if (lode_world_message(world, messages[i], &id) == LODE_OK)
            (void)lode_agent_send(hero, id, (lode_data)i + 1, 0);
    }
    (void)lode_world_tick(world, 0.125, NULL);
}

static void open_mage(void)
{
    machine = make_mage();
    spawn_hero();
    stun_the_hero();
    IS_IN(hero, "stun");
    HEARD("action(3) ");
}

static void expect_the_cast_to_go_on(void)
{
    for (int i = 0; i < 12; i++)
        tick(0.125);
    IS_IN(hero, "cast");
    HEARD("on:parcel(4) ");
    ck_assert(lode_agent_time(hero) > 1 && lode_agent_memory(hero) == 9);
    WHY_SAYS("letter");
    WHY_SAYS("ring");
    ck_assert(lode_agent_left(hero, id_in(hero, LODE_PARAMS, "cooling")) == 16.5);
}

START_TEST(kept_messages_and_parked_memory_hold_their_data)
{
    open_mage();
    ck_assert(books.held[1] == 1 && books.held[2] == 1 && books.held[4] == 1);
    ck_assert_int_eq(books.held[9], 2);
    expect_the_cast_to_go_on();
    ck_assert(books.held[4] == 0 && books.held[9] == 2);
    OK(lode_agent_remove(hero, true, NULL));
    for (int data = 0; data < MOST_DATA; data++)
        ck_assert_int_eq(books.held[data], 0);
}
END_TEST

START_TEST(a_snapshot_holds_them_too)
{
    open_mage();
    lode_snapshot *snapshot = NULL;
    uint64_t before, after;
    OK(lode_world_hash(world, &before));
    for (int round = 0; round < 3; round++) {
        OK(lode_world_snapshot(world, &snapshot));
        expect_the_cast_to_go_on();
        if (round == 1)
            OK(lode_agent_remove(hero, true, NULL));
        ck_assert(!lode_world_replaying(world) && books.held[4] == 1);
        OK(lode_world_rewind(world, snapshot, NULL, NULL));
        OK(lode_world_hash(world, &after));
        ck_assert(after == before && lode_world_replaying(world));
    }
    lode_snapshot_destroy(snapshot);
    ck_assert(books.held[4] == 1 && books.held[9] == 2);
}
END_TEST

START_TEST(bytes_and_reloads_lose_none_of_it)
{
    open_mage();
    const lode_bytes *before = bytes_of(hero);
    const lode_save *save;
    OK(lode_save_decode(world, before->bytes, before->size, &save));
    if (_i == 0) {
        OK(lode_agent_remove(hero, true, NULL));
        hero = SPAWN(.saved = save);
    } else {
        lode_machine *old = machine;
        machine = NULL;
        machine = make_mage();
        OK(lode_world_reload(world, old, machine, NULL, NULL));
        lode_machine_destroy(old);
    }
    const lode_bytes *after = bytes_of(hero);
    ck_assert(after->size == before->size && !memcmp(after->bytes, before->bytes, after->size));
    lode_free(save), lode_free(before), lode_free(after);
    said[0] = '\0';
    expect_the_cast_to_go_on();
}
END_TEST

enum { MOST_NOTES = 32, WAYS_TO_SPOIL = 32, PLENTY_OF_NODES = 24 };

static void spoil(lode_saved_note *note, const lode_saved_note *other, int way)
{
    static const int64_t times[] = {-1, 0, INT64_MAX / 2, INT64_MAX};
    const char **names[] = {&note->kind, &note->state, &note->name, &note->layer};
    const char *others[] = {other->kind, other->state, other->name, other->name};
    int64_t *spans[] = {&note->time, &note->position, &note->other};
    uint32_t *counts[] = {&note->level, &note->index, &note->flags};
    if (way < 8)
        *names[way / 2] = way % 2 ? others[way / 2] : NULL;
    else if (way < 20)
        *spans[way / 4 - 2] = times[way % 4];
    else if (way < 29)
        *counts[way % 3] = (uint32_t)((way - 20) / 3 - 1);
    else if (way < 31)
        note->number = way % 2 ? (double)NAN : 1000;
    else
        *note = *other;
}

START_TEST(a_spoilt_note_is_refused_or_gives_an_agent_that_works)
{
    open_mage();
    const lode_save *good;
    OK(lode_agent_save(hero, &good));
    size_t count = good->note_count;
    ck_assert(count > 10 && count <= MOST_NOTES);
    for (size_t trial = 0; trial < count * count * WAYS_TO_SPOIL; trial++) {
        int way = (int)(trial / count / count);
        if (way >= 8 && way < WAYS_TO_SPOIL - 1 && trial / count % count > 0)
            continue; /* These ways do not use the other note. */
        lode_saved_note notes[MOST_NOTES];
        lode_save save = *good;
        save.notes = memcpy(notes, good->notes, count * sizeof *notes);
        spoil(&notes[trial % count], &good->notes[trial / count % count], way);
        lode_status status = lode_agent_restore(hero, &save, NULL);
        MUST(status == LODE_OK || status == LODE_INVALID);
        for (int i = 0; status == LODE_OK && i < 3; i++) {
            lode_free(bytes_of(hero));
            why_text(hero);
            tick(1);
        }
        said[0] = '\0';
    }
    lode_free(good);
}
END_TEST

/* Notes and messages share a pool. A hoarder uses it up, and then gives `_i` nodes back. */
START_TEST(a_move_without_memory_for_its_notes_is_reported_and_leaks_nothing)
{
    START("a");
    STATE("a");
    ON(NULL, "later", .handler = HANDLER);
    lode_machine *plain = finish_machine();
    machine = make_mage();
    lode_agent hoarder = SPAWN(.machine = plain);
    lode_machine_destroy(plain);
    spawn_hero();
    stun_the_hero(); /* so that only nodes are lacking below */
    OK(lode_agent_remove(hero, true, NULL));
    spawn_hero();
    lode_id later = message_id("later");
    for (int i = 0; i < _i; i++)
        OK(lode_agent_send(hoarder, later, 0, 0));
    set_memory(false);
    while (lode_agent_send(hoarder, later, 0, 1000) == LODE_OK)
        continue;
    stun_the_hero();
    for (int i = 0; i < 8; i++)
        (void)lode_world_tick(world, 0.5, NULL);
    set_memory(true);
    if (_i == 6 || _i == PLENTY_OF_NODES)
        ck_assert_int_eq(strstr(said, "not enough memory") != NULL, _i == 6);
    tick(1);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, an_amount_is_left_out_or_zero_or_a_number_or_an_expression, 0, 4);
    tcase_add_test(tests, a_change_may_have_an_offset_and_a_fade);
    tcase_add_test(tests, only_an_action_can_replace_the_data_of_its_move);
    tcase_add_test(tests, a_seed_gives_the_numbers_of_splitmix64);
    tcase_add_test(tests, kept_messages_and_parked_memory_hold_their_data);
    tcase_add_test(tests, a_snapshot_holds_them_too);
    tcase_add_loop_test(tests, bytes_and_reloads_lose_none_of_it, 0, 2);
    tcase_add_test(tests, a_spoilt_note_is_refused_or_gives_an_agent_that_works);
    tcase_add_loop_test(tests, a_move_without_memory_for_its_notes_is_reported_and_leaks_nothing, 0,
                        PLENTY_OF_NODES + 1);
    return run_case("playback", tests);
}
