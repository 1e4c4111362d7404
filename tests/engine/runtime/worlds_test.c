/* Whole worlds from C: saves, their bytes, lenient restores, snapshots and the hash. */
#include "../juggler.h"
#include "../sentry.h"
#include "support.h"

static lode_machine *duellists[DUELLIST_MACHINES], *sentry;
static const lode_machine *known[2];

static void open_machines(void)
{
    make_duellist(duellists);
    known[0] = duellists[DUELLIST];
    known[1] = sentry = make_sentry();
}

static void close_machines(void)
{
    close_world();
    destroy_duellist(duellists);
    lode_machine_destroy(sentry);
}

static lode_agent spawn_as(lode_spawn_def def)
{
    lode_agent spawned;
    OK(lode_world_spawn(world, &def, &spawned, NULL));
    return spawned;
}

#define SPAWN_OF(...) spawn_as((lode_spawn_def){.machine = __VA_ARGS__})

static void play(int frames)
{
    for (int i = 0; i < frames; i++)
        OK(play_duel_frame(world, known[0]));
}

/* It neither counts nor fails any allocation. */
static uint64_t hash_now(void)
{
    struct books before = books;
    uint64_t hash;
    set_memory(true);
    OK(lode_world_check(world));
    OK(lode_world_hash(world, &hash));
    books = before;
    return hash;
}

static const lode_bytes *world_bytes(void)
{
    const lode_saved_world *save;
    const lode_bytes *bytes;
    OK(lode_world_save(world, &save));
    OK(lode_saved_world_encode(world, save, &bytes));
    lode_free(save);
    return bytes;
}

static void start_again(void)
{
    OK(lode_world_destroy(world));
    world = world_on_the_books();
}

static lode_status restore_bytes(const void *bytes, size_t size)
{
    const lode_saved_world *save;
    const lode_losses *lost = NULL;
    lode_status status = lode_saved_world_decode(world, bytes, size, &save);
    if (status == LODE_OK)
        status = lode_world_restore(world, save, &(lode_restore_def){known, 2}, &lost, NULL);
    MUST((status == LODE_OK) == (lost != NULL));
    lode_free(lost);
    lode_free(save);
    return status;
}

static void expect_same_bytes(const lode_bytes *freed, const void *bytes, size_t size)
{
    MUST(freed->size == size && memcmp(freed->bytes, bytes, size) == 0);
    lode_free(freed);
}

static size_t read_fixture(const char *path, char *bytes, size_t room)
{
    FILE *file = fopen(path, "rb");
    ck_assert_ptr_nonnull(file);
    size_t size = fread(bytes, 1, room, file);
    (void)fclose(file);
    return size;
}

START_TEST(a_save_in_format_2_opens_whole)
{
    static char kept[1 << 15];
    size_t size = read_fixture("tests/engine/fixtures/save_format_2.bin", kept, sizeof kept);
    OK(restore_bytes(kept, size));
    const lode_saved_world *save;
    const lode_bytes *bytes;
    OK(lode_world_save(world, &save));
    lode_saved_world old = *save;
    old.format = 2;
    for (size_t i = 0; i < old.agent_count; i++)
        ((lode_saved_agent *)old.agents)[i].save.format = 2;
    OK(lode_saved_world_encode(world, &old, &bytes));
    expect_same_bytes(bytes, kept, size);
    lode_free(save);
    play(100);
}
END_TEST

START_TEST(a_save_in_format_3_opens_whole_and_is_written_the_same_on_every_platform)
{
    static char kept[1 << 15];
    size_t size = read_fixture("tests/engine/fixtures/save_format_3.bin", kept, sizeof kept);
    lode_machine *juggler = make_juggler();
    const lode_machine *machines[] = {known[0], known[1], juggler};
    const lode_saved_world *save;
    const lode_losses *lost;
    OK(lode_saved_world_decode(world, kept, size, &save));
    OK(lode_world_restore(world, save, &(lode_restore_def){machines, 3}, &lost, NULL));
    ck_assert(save->format == 3 && lost->count == 0);
    expect_same_bytes(world_bytes(), kept, size);

    /* The first juggler takes a bow, and then goes on with the show that it had left. */
    hero = lode_world_agent(world, save->next_id - 3);
    ck_assert_str_eq(lode_machine_name(juggler, LODE_STATES, lode_agent_state(hero)), "bow");
    OK(lode_world_tick(world, 0.5, NULL));
    ck_assert(lode_agent_memory(hero) == 7 && lode_agent_get(hero, 0) == 10.0 / 3);
    lode_free(save), lode_free(lost);
    lode_machine_destroy(juggler);
}
END_TEST

START_TEST(a_field_that_the_format_of_a_save_lacks_is_not_read)
{
    const lode_save *save;
    hero = SPAWN_OF(sentry);
    OK(lode_agent_set_speed(hero, 2));
    OK(lode_agent_save(hero, &save));
    ck_assert_uint_eq(save->format, LODE_SAVE_FORMAT);
    lode_save old = *save;
    old.format = 1;
    OK(lode_agent_restore(hero, &old, NULL));
    ck_assert(lode_agent_speed(hero) == 1);
    lode_free(save);
}
END_TEST

START_TEST(the_bytes_of_an_agent_and_of_a_world_are_told_apart)
{
    const lode_save *save;
    hero = SPAWN_OF(sentry);
    const lode_bytes *of_one = bytes_of(hero), *of_all = world_bytes();
    REFUSED(lode_save_decode(world, of_all->bytes, of_all->size, &save), LODE_INVALID,
            "these bytes are the save of a world, not of one agent");
    REFUSED(restore_bytes(of_one->bytes, of_one->size), LODE_INVALID,
            "these bytes are the save of one agent, not of a world");
    REFUSED(lode_world_restore(world, NULL, NULL, NULL, NULL), LODE_INVALID,
            "restore: there is no save");
    lode_free(of_one), lode_free(of_all);
}
END_TEST

START_TEST(damage_behind_a_good_checksum_is_refused_or_gives_a_world_that_works)
{
    static unsigned char good[1 << 15], bytes[sizeof good];
    size_t size =
        read_fixture("tests/engine/fixtures/save_format_2.bin", (char *)good, sizeof good);
    int accepted = 0, refused = 0;
    lode_world *booked = world;
    for (size_t bit = 0; bit < (size - 8) * 8; bit += 37) {
        world = lode_world_create(NULL); /* damaged data is too large for the books */
        uint64_t empty = hash_now();
        memcpy(bytes, good, size);
        bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        mend_checksum(bytes, size);
        lode_status status = restore_bytes(bytes, size);
        MUST(status == LODE_OK || (status == LODE_INVALID && hash_now() == empty));
        *(status == LODE_OK ? &accepted : &refused) += 1;
        (void)lode_world_tick(world, 0.5, NULL);
        hash_now();
        lode_world_destroy(world);
    }
    world = booked;
    ck_assert(accepted > 0 && refused > 0);
}
END_TEST

static int owners[8];

static bool find_owner_below(void *limit, lode_agent who, void **owner)
{
    *owner = &owners[lode_agent_number(who)];
    return lode_agent_number(who) < *(uint32_t *)limit;
}

START_TEST(a_restore_that_is_undone_gives_back_each_owner_that_it_took)
{
    const lode_saved_world *save;
    for (int i = 0; i < 3; i++)
        SPAWN_OF(known[i % 2], .data = 1);
    tick(1);
    OK(lode_world_save(world, &save));
    start_again();
    uint64_t empty = hash_now();
    uint32_t limit = 3;
    lode_restore_def def = {known, 2, find_owner_below, &limit};
    books.released_agents = 0;
    REFUSED(lode_world_restore(world, save, &def, NULL, NULL), LODE_INVALID,
            "restore: agent 3 got no owner");
    ck_assert(books.released_agents == 2 && hash_now() == empty && books.machines == 0);
    limit = 4;
    def.check_only = true;
    OK(lode_world_restore(world, save, &def, NULL, NULL));
    ck_assert(books.released_agents == 5 && hash_now() == empty && books.held[1] == 0);
    def.check_only = false;
    OK(lode_world_restore(world, save, &def, NULL, NULL));
    ck_assert_ptr_eq(lode_agent_owner(lode_world_agent(world, 2)), &owners[2]);
    ck_assert_ptr_null(lode_world_agent(world, 4).world);
    lode_free(save);
}
END_TEST

static bool try_to_spawn(void *status, lode_agent who, void **owner)
{
    lode_spawn_def def = {known[0]};
    lode_agent spawned;
    *owner = NULL;
    *(lode_status *)status = lode_world_spawn(who.world, &def, &spawned, NULL);
    return true;
}

START_TEST(nothing_is_spawned_while_a_restore_can_still_be_undone)
{
    const lode_saved_world *save;
    SPAWN_OF(known[0], .data = 1);
    OK(lode_world_save(world, &save));
    start_again();
    lode_status of_spawn = LODE_OK;
    lode_restore_def def = {known, 2, try_to_spawn, &of_spawn};
    OK(lode_world_restore(world, save, &def, NULL, NULL));
    ck_assert(of_spawn == LODE_BUSY && lode_world_agents(world, NULL, 0) == 1);
    SPAWN_OF(known[0], .data = 1);
    lode_free(save);
}
END_TEST

START_TEST(a_lenient_restore_lists_what_was_lost)
{
    const lode_save *save;
    const lode_losses *lost;
    hero = SPAWN_OF(sentry, .subset = "tame");
    OK(lode_agent_save(hero, &save));
    DEFINE(machine, .name = "sentry", .start = "a");
    STATE("a", .enter = NOTED);
    NUMBER("fear");
    hero = SPAWN(.saved = save, .lenient = true);
    HEARD("enter:a ");
    OK(lode_agent_restore_lenient(hero, save, &lost, NULL));
    for (size_t i = 0; i < lost->count; i++)
        say("%s:%s ", lode_loss_name(lost->items[i].kind), lost->items[i].name);
    HEARD("enter:a state:idle subset:tame history:on_duty parent:on_duty ");
    ck_assert(lost->items[0].agent.slot == hero.slot && !lode_loss_name((lode_loss_kind)99));
    lode_free(save), lode_free(lost);
}
END_TEST

START_TEST(a_snapshot_holds_the_slots_the_data_and_the_machines_of_its_agents)
{
    lode_snapshot *first = NULL, *second = NULL;
    lode_rewound report;
    hero = SPAWN_OF(sentry, .data = 7, .owner = owners);
    OK(lode_world_snapshot(world, &first));
    OK(lode_world_snapshot(world, &second));
    OK(lode_agent_remove(hero, true, NULL));
    lode_agent other = SPAWN_OF(sentry);
    ck_assert(other.slot != hero.slot && books.released_agents == 0 && books.held[7] == 2);

    OK(lode_world_rewind(world, first, &report, NULL));
    ck_assert(report.revived_count == 1 && report.revived[0].generation == hero.generation);
    ck_assert(report.vanished_count == 1 && report.vanished[0].generation == other.generation);
    ck_assert(lode_agent_owner(hero) == owners && lode_agent_data(hero, LODE_NONE) == 7);
    ck_assert(!lode_agent_machine(other) && books.released_agents == 1);

    OK(lode_agent_remove(hero, true, NULL));
    lode_snapshot_destroy(first);
    ck_assert(books.released_agents == 1 && books.machines == 1);
    OK(lode_world_snapshot(world, &second));
    ck_assert(books.released_agents == 2 && books.machines == 0 && books.held[7] == 0);
    lode_snapshot_destroy(NULL);
    start_again();
    lode_snapshot_destroy(second);
}
END_TEST

START_TEST(a_reload_ends_every_snapshot_so_that_the_old_machine_can_go)
{
    lode_snapshot *snapshot = NULL;
    lode_machine *old = make_sentry();
    hero = SPAWN_OF(old);
    SPAWN_OF(old);
    OK(lode_world_snapshot(world, &snapshot));
    OK(lode_agent_remove(hero, true, NULL));
    OK(lode_world_reload(world, old, sentry, NULL, NULL));
    lode_machine_destroy(old);
    ck_assert(books.machines == 1 && books.released_agents == 1);
    REFUSED(lode_world_rewind(world, snapshot, NULL, NULL), LODE_INVALID,
            "rewind: the snapshot is from before a reload");
    REFUSED(lode_world_rewind(world, NULL, NULL, NULL), LODE_INVALID,
            "rewind: there is no snapshot");
    lode_world *other = lode_world_create(NULL);
    ck_assert_int_eq(lode_world_rewind(other, snapshot, NULL, NULL), LODE_INVALID);
    ck_assert_int_eq(lode_world_snapshot(other, &snapshot), LODE_INVALID);
    lode_world_destroy(other);
    lode_snapshot_destroy(snapshot);
}
END_TEST

static lode_snapshot *doomed;

static lode_answer meddle_when_closed(const lode_call *call)
{
    if (call->wake != LODE_WAKE_CLOSE)
        return LODE_YES;
    say("closed ");
    lode_snapshot_destroy(doomed);
    doomed = NULL;
    SPAWN(.state = "b");
    return remove_self(call);
}

START_TEST(a_rewind_undoes_whatever_the_runs_that_it_closes_do)
{
    START("a");
    STATE("a", .run = FN(meddle_when_closed));
    STATE("b");
    spawn_hero();
    OK(lode_world_snapshot(world, &doomed));
    uint64_t hash = hash_now();
    tick(1);
    OK(lode_world_rewind(world, doomed, NULL, NULL));
    HEARD("closed ");
    ck_assert(hash_now() == hash && lode_agent_machine(hero));
}
END_TEST

START_TEST(a_reused_snapshot_and_a_rewind_allocate_nothing)
{
    lode_snapshot *snapshot = NULL;
    play(200);
    OK(lode_world_snapshot(world, &snapshot));
    OK(lode_world_rewind(world, snapshot, NULL, NULL));
    set_memory(false);
    OK(lode_world_snapshot(world, &snapshot));
    OK(lode_world_rewind(world, snapshot, NULL, NULL));
    lode_snapshot_destroy(snapshot);
}
END_TEST

/* ---- Failing each allocation in turn ---- */

static void fail_allocation(size_t nth)
{
    books.fail_from = books.fail_to = books.allocations + nth;
}

/* Makes the call with its first allocation failing, then its second, until it succeeds. */
#define STARVE(call, after_a_failure)                                                              \
    for (size_t nth = 1;; nth++) {                                                                 \
        uint64_t before = hash_now();                                                              \
        fail_allocation(nth);                                                                      \
        lode_status status = (call);                                                               \
        set_memory(true);                                                                          \
        if (status == LODE_OK)                                                                     \
            break;                                                                                 \
        MUST(status == LODE_NO_MEMORY && hash_now() == before);                                    \
        failures++;                                                                                \
        after_a_failure;                                                                           \
    }

static int failures;

static void expect_to_rewind(const lode_snapshot *snapshot, uint64_t hash)
{
    lode_snapshot *present = NULL;
    OK(lode_world_snapshot(world, &present));
    OK(lode_world_rewind(world, snapshot, NULL, NULL));
    MUST(hash_now() == hash);
    OK(lode_world_rewind(world, present, NULL, NULL));
    lode_snapshot_destroy(present);
}

START_TEST(a_snapshot_or_rewind_without_memory_leaves_the_world_and_the_snapshot_usable)
{
    lode_snapshot *snapshot = NULL;
    failures = 0;
    play(5);
    uint64_t early = hash_now();
    STARVE(lode_world_snapshot(world, &snapshot), MUST(!snapshot));
    play(200);
    STARVE(lode_world_rewind(world, snapshot, NULL, NULL), (void)0);
    MUST(hash_now() == early);
    play(200);
    for (int i = 0; i < 100; i++)
        SPAWN_OF(sentry, .data = 1);
    uint64_t late = hash_now();
    STARVE(lode_world_snapshot(world, &snapshot), expect_to_rewind(snapshot, early));
    tick(1);
    expect_to_rewind(snapshot, late);
    lode_snapshot_destroy(snapshot);
    ck_assert_int_gt(failures, 5);
}
END_TEST

START_TEST(a_save_restore_reload_or_hash_without_memory_changes_nothing)
{
    const lode_saved_world *save, *read;
    const lode_save *one;
    const lode_losses *lost;
    const lode_bytes *bytes;
    uint64_t hash;
    failures = 0;
    play(200);
    SPAWN_OF(sentry, .data = 1);
    STARVE(lode_world_hash(world, &hash), (void)0);
    STARVE(lode_world_save(world, &save), MUST(!save));
    STARVE(lode_saved_world_encode(world, save, &bytes), MUST(!bytes));
    start_again();
    STARVE(lode_saved_world_decode(world, bytes->bytes, bytes->size, &read), MUST(!read));
    STARVE(lode_world_restore(world, read, &(lode_restore_def){known, 2}, &lost, NULL),
           MUST(!lost && books.machines == 0));
    MUST(hash_now() == hash && lost->count == 0);
    lode_free(save), lode_free(read), lode_free(bytes), lode_free(lost);

    lode_machine *again[DUELLIST_MACHINES];
    make_duellist(again);
    lode_world_agents(world, &hero, 1);
    STARVE(lode_agent_save(hero, &one), MUST(!one));
    STARVE(lode_agent_restore_lenient(hero, one, &lost, NULL), MUST(!lost));
    STARVE(lode_world_reload(world, known[0], again[DUELLIST], NULL, NULL), (void)0);
    MUST(hash_now() == hash);
    lode_free(one), lode_free(lost);
    start_again();
    destroy_duellist(again);
    ck_assert_int_gt(failures, 20);
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_checked_fixture(tests, open_machines, close_machines);
    tcase_add_test(tests, a_save_in_format_2_opens_whole);
    tcase_add_test(tests, a_save_in_format_3_opens_whole_and_is_written_the_same_on_every_platform);
    tcase_add_test(tests, a_field_that_the_format_of_a_save_lacks_is_not_read);
    tcase_add_test(tests, the_bytes_of_an_agent_and_of_a_world_are_told_apart);
    tcase_add_test(tests, damage_behind_a_good_checksum_is_refused_or_gives_a_world_that_works);
    tcase_add_test(tests, a_restore_that_is_undone_gives_back_each_owner_that_it_took);
    tcase_add_test(tests, nothing_is_spawned_while_a_restore_can_still_be_undone);
    tcase_add_test(tests, a_lenient_restore_lists_what_was_lost);
    tcase_add_test(tests, a_snapshot_holds_the_slots_the_data_and_the_machines_of_its_agents);
    tcase_add_test(tests, a_reload_ends_every_snapshot_so_that_the_old_machine_can_go);
    tcase_add_test(tests, a_rewind_undoes_whatever_the_runs_that_it_closes_do);
    tcase_add_test(tests, a_reused_snapshot_and_a_rewind_allocate_nothing);
    tcase_add_test(tests,
                   a_snapshot_or_rewind_without_memory_leaves_the_world_and_the_snapshot_usable);
    tcase_add_test(tests, a_save_restore_reload_or_hash_without_memory_changes_nothing);
    return run_case("worlds", tests);
}
