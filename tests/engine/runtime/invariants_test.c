/* lode_world_check must be able to fail, so these damage a world from the inside. */
#include "runtime/core/world.h"

/* The engine's private types have the names of parameters in support.h. */
#pragma GCC diagnostic ignored "-Wshadow"
#include "support.h"

static agent *spawn_sleeper(void)
{
    START("a");
    STATE("a");
    spawn_hero();
    post("later", 0, 5);
    tick(1);
    return agent_of(hero);
}

#define FINDS_DAMAGE(field, value, words)                                                          \
    do {                                                                                           \
        unsigned char kept[sizeof(field)];                                                         \
        memcpy(kept, &(field), sizeof kept);                                                       \
        (field) = (value);                                                                         \
        ck_assert_int_eq(lode_world_check(world), LODE_INVALID);                                   \
        ck_assert_msg(strstr(lode_world_error(world), words), "%s", lode_world_error(world));      \
        memcpy(&(field), kept, sizeof kept);                                                       \
    } while (0)

START_TEST(the_check_names_the_invariant_that_is_broken)
{
    agent *a = spawn_sleeper();
    FINDS_DAMAGE(a->state, 7, "it is in a leaf (agent #1)");
    FINDS_DAMAGE(a->flags, NEEDS_DECISION, "an agent with work to do is due");
    FINDS_DAMAGE(world->alarms.items[0].at, LODE_NEVER, "has an alarm for its next stop");
    FINDS_DAMAGE(world->message_count, 2, "the count of messages is right");
    FINDS_DAMAGE(world->nodes.spare, 0, "each node that is taken is in use");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_test(tests, the_check_names_the_invariant_that_is_broken);
    return run_case("invariants", tests);
}
