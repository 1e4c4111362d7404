/* Any bytes as a save, with the checksum mended. What decodes must encode to the same bytes. A
 * refused restore must change nothing, and a restored agent must work and save again. */
#include "../engine/sentry.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define require(holds) ((holds) ? (void)0 : abort())

static void count_up(void *held, lode_data data)
{
    *(lode_data *)held += data;
}

static void count_down(void *held, lode_data data)
{
    *(lode_data *)held -= data;
}

static void require_same(const lode_bytes *freed, const void *bytes, size_t size)
{
    require(freed && freed->size == size && memcmp(freed->bytes, bytes, size) == 0);
    lode_free(freed);
}

static void require_a_true_copy(lode_agent who)
{
    const lode_bytes *bytes = bytes_of(who);
    const lode_save *save;
    lode_agent copy;
    require(lode_save_decode(who.world, bytes->bytes, bytes->size, &save) == LODE_OK);
    lode_spawn_def def = {.machine = lode_agent_machine(who), .saved = save};
    if (lode_world_spawn(who.world, &def, &copy, NULL) == LODE_OK)
        require_same(bytes_of(copy), bytes->bytes, bytes->size);
    else
        require(save->clock > (int64_t)1 << 61); /* it has outlived the century */
    lode_free(save);
    lode_free(bytes);
}

static void put_to_work(lode_agent who, uint32_t seed)
{
    for (int step = 0; step < 3; step++) {
        const lode_why *why;
        const lode_route *route;
        require(lode_world_check(who.world) == LODE_OK);
        require(lode_agent_why(who, &why) == LODE_OK);
        require(lode_agent_route(who, step, &route, NULL) == LODE_OK);
        lode_free(why);
        lode_free(route);
        require(lode_world_tick(who.world, 0.5, NULL) == LODE_OK);
        require(prod_sentry(who, next_roll(&seed)) == LODE_OK);
        require(lode_agent_resume(who) == LODE_OK);
    }
    require_a_true_copy(who);
}

static void try_to_restore(lode_world *world, const lode_save *save, uint32_t seed)
{
    static lode_machine *sentry;
    sentry = sentry ? sentry : make_sentry();
    lode_agent who;
    require(lode_world_spawn(world, &(lode_spawn_def){.machine = sentry}, &who, NULL) == LODE_OK);
    require(lode_agent_request(who, 0, 1, LODE_DECLARED, NULL) == LODE_OK);
    const lode_bytes *before = bytes_of(who);
    lode_status status = lode_agent_restore(who, save, NULL);
    if (status == LODE_OK) {
        put_to_work(who, seed);
    } else {
        require(status == LODE_INVALID);
        require_same(bytes_of(who), before->bytes, before->size);
    }
    lode_free(before);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    unsigned char *mended = malloc(size + 8);
    require(mended);
    memcpy(mended, bytes, size);
    mend_checksum(mended, size + 8);

    lode_data held = 0;
    lode_world *world = lode_world_create(&(lode_world_def){
        .keeper = {.retain_data = count_up, .release_data = count_down, .user = &held}});
    const lode_save *save;
    if (lode_save_decode(world, mended, size + 8, &save) == LODE_OK) {
        const lode_bytes *again;
        require(lode_save_encode(world, save, &again) == LODE_OK);
        require_same(again, mended, size + 8);
        try_to_restore(world, save, mended[size]);
        lode_free(save);
    }
    require(lode_world_destroy(world) == LODE_OK && held == 0);
    free(mended);
    return 0;
}
