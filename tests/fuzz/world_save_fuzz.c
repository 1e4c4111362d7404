/* Any bytes as the save of a world, with the checksum mended. What decodes must encode to the same
 * bytes. A refused restore must change nothing, and a restored world must play, rewind and save. */
#include "../engine/juggler.h"
#include "../engine/sentry.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define require(holds) ((holds) ? (void)0 : abort())

static const lode_machine *known[3];

static void add_to_sum(void *sum, lode_data data)
{
    *(lode_data *)sum += data;
}

static void take_from_sum(void *sum, lode_data data)
{
    *(lode_data *)sum -= data;
}

static uint64_t checked_hash(lode_world *world)
{
    uint64_t hash;
    require(lode_world_check(world) == LODE_OK && lode_world_hash(world, &hash) == LODE_OK);
    return hash;
}

static lode_status restore(lode_world *world, const lode_saved_world *save)
{
    return lode_world_restore(world, save, &(lode_restore_def){known, 3}, NULL, NULL);
}

static void require_that_a_copy_has_the_same_hash(lode_world *world)
{
    const lode_saved_world *save;
    lode_world *copy = lode_world_create(NULL);
    require(lode_world_save(world, &save) == LODE_OK && restore(copy, save) == LODE_OK);
    require(checked_hash(copy) == checked_hash(world));
    lode_free(save);
    lode_world_destroy(copy);
}

/* A tick may be refused, since the saved clock may be near its end. */
static void play_and_rewind(lode_world *world)
{
    lode_snapshot *snapshot = NULL;
    uint64_t before = checked_hash(world);
    require(lode_world_snapshot(world, &snapshot) == LODE_OK);
    for (int step = 0; step < 3; step++) {
        lode_agent first = {0};
        const lode_why *why;
        (void)lode_world_tick(world, 0.2, NULL);
        lode_world_agents(world, &first, 1);
        if (lode_agent_why(first, &why) == LODE_OK)
            lode_free(why);
        (void)lode_agent_resume(first);
        (void)checked_hash(world);
        if (step == 1)
            (void)lode_agent_remove(first, true, NULL);
    }
    require(lode_world_rewind(world, snapshot, NULL, NULL) == LODE_OK);
    require(checked_hash(world) == before);
    lode_snapshot_destroy(snapshot);
}

static void try_to_restore(lode_world *world, const lode_saved_world *save)
{
    uint64_t empty = checked_hash(world);
    lode_status status = restore(world, save);
    if (status != LODE_OK) {
        require(status == LODE_INVALID && checked_hash(world) == empty);
        return;
    }
    require_that_a_copy_has_the_same_hash(world);
    play_and_rewind(world);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static lode_machine *duellists[DUELLIST_MACHINES];
    if (!known[0]) {
        make_duellist(duellists);
        known[0] = duellists[DUELLIST];
        known[1] = make_sentry();
        known[2] = make_juggler();
    }
    size_t whole = size + 8;
    unsigned char *mended = calloc(1, whole);
    require(mended);
    mend_checksum(memcpy(mended, bytes, size), whole);

    lode_data sum = 0;
    lode_world_def def = {.keeper = {add_to_sum, take_from_sum, .user = &sum}};
    lode_world *world = lode_world_create(&def);
    const lode_saved_world *save;
    if (lode_saved_world_decode(world, mended, whole, &save) == LODE_OK) {
        const lode_bytes *again;
        require(lode_saved_world_encode(world, save, &again) == LODE_OK);
        require(again->size == whole && memcmp(again->bytes, mended, whole) == 0);
        try_to_restore(world, save);
        lode_free(again);
        lode_free(save);
    }
    require(lode_world_destroy(world) == LODE_OK && sum == 0);
    free(mended);
    return 0;
}
