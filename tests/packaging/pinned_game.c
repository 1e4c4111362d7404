/* Plays one game and prints its hashes, which pinned_game.txt holds for every compiler and
 * platform. On the way it rewinds, and moves to a new world through a save's bytes. */
#include "../engine/duellist.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 1200, PRINTED_EVERY = 100, PREDICTED = 8 };

static lode_machine *machines[DUELLIST_MACHINES];

static void require(lode_world *world, lode_status status)
{
    if (status == LODE_OK)
        return;
    printf("%s\n", lode_world_error(world));
    exit(1);
}

static void predict_and_rewind(lode_world *world)
{
    lode_snapshot *snapshot = NULL;
    require(world, lode_world_snapshot(world, &snapshot));
    for (int i = 0; i < PREDICTED; i++)
        require(world, play_duel_frame(world, machines[DUELLIST]));
    require(world, lode_world_rewind(world, snapshot, NULL, NULL));
    lode_snapshot_destroy(snapshot);
}

static lode_world *move_to_a_new_world(lode_world *old)
{
    lode_world *world = lode_world_create(NULL);
    const lode_saved_world *saved, *read;
    const lode_bytes *bytes;
    const lode_machine *known = machines[DUELLIST];
    lode_restore_def def = {.machines = &known, .machine_count = 1};
    require(old, lode_world_save(old, &saved));
    require(old, lode_saved_world_encode(old, saved, &bytes));
    require(world, lode_saved_world_decode(world, bytes->bytes, bytes->size, &read));
    require(world, lode_world_restore(world, read, &def, NULL, NULL));
    lode_free(saved);
    lode_free(bytes);
    lode_free(read);
    lode_world_destroy(old);
    return world;
}

int main(void)
{
    make_duellist(machines);
    lode_world *world = lode_world_create(NULL);
    for (int frame = 1; frame <= FRAMES; frame++) {
        require(world, play_duel_frame(world, machines[DUELLIST]));
        if (frame % 7 == 0)
            predict_and_rewind(world);
        if (frame % 31 == 0)
            world = move_to_a_new_world(world);
        if (frame % PRINTED_EVERY != 0)
            continue;
        uint64_t hash;
        require(world, lode_world_hash(world, &hash));
        printf("%d %08lx%08lx\n", frame, (unsigned long)(hash >> 32),
               (unsigned long)(hash & 0xffffffffU));
    }
    lode_world_destroy(world);
    destroy_duellist(machines);
    return 0;
}
