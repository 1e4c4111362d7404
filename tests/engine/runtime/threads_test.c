/* Worlds on several threads share one machine. `./dev sanitize threads` runs this under TSan. */
#include "../builder/support.h"
#include "../sentry.h"

#include <pthread.h>

enum { THREADS = 4, AGENTS = 40, TICKS = 200 };

typedef struct play {
    uint32_t seed;
    uint64_t told; /* a hash of every move, explanation and save */
    int moves, refusals;
} play;

static lode_answer tell_move(const lode_event *event)
{
    play *own = event->user;
    uint32_t move[] = {lode_agent_number(event->agent), (uint32_t)event->to, event->cause};
    own->told = hash_onto(own->told + 1, move, sizeof move);
    own->moves++;
    return LODE_NO;
}

static void look_at(play *own, lode_agent who)
{
    const lode_why *why;
    const lode_route *route;
    const lode_bytes *bytes = bytes_of(who);
    lode_agent_why(who, &why);
    lode_agent_route(who, 1, &route, NULL);
    own->told = hash_onto(own->told, bytes->bytes, bytes->size);
    own->told = hash_onto(own->told, why->text, strlen(why->text));
    own->told = hash_onto(own->told, route->states, route->count * sizeof *route->states);
    lode_free(why);
    lode_free(route);
    lode_free(bytes);
}

/* Check's assertions are not for threads, so it only counts. */
static void *play_world(void *argument)
{
    play *own = argument;
    lode_agent crowd[AGENTS];
    const lode_report *report;
    lode_world *world = lode_world_create(NULL);
    own->refusals += lode_machine_check(machine, &report) != LODE_OK;
    lode_free(report);
    own->refusals += lode_world_observe(world, tell_move, own, 1U << LODE_EVENT_MOVED) != LODE_OK;
    for (int i = 0; i < AGENTS; i++)
        own->refusals += lode_world_spawn(world, &(lode_spawn_def){machine}, &crowd[i], NULL) != 0;
    for (int tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < AGENTS; i++)
            own->refusals += prod_sentry(crowd[i], next_roll(&own->seed)) != LODE_OK;
        own->refusals += lode_world_tick(world, 0.125, NULL) != LODE_OK;
        look_at(own, crowd[tick % AGENTS]);
    }
    own->refusals += lode_world_reload(world, machine, machine, NULL, NULL) != LODE_OK;
    lode_world_destroy(world);
    return NULL;
}

START_TEST(worlds_on_several_threads_over_one_machine_move_as_they_do_on_one)
{
    pthread_t threads[THREADS];
    play together[THREADS];
    define_sentry(builder);
    build();
    for (uint32_t i = 0; i < THREADS; i++) {
        together[i] = (play){.seed = i};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, play_world, &together[i]), 0);
    }
    for (uint32_t i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
    for (uint32_t i = 0; i < THREADS; i++) {
        play alone = {.seed = i};
        play_world(&alone);
        ck_assert_int_gt(alone.moves, 1000);
        ck_assert_int_eq(together[i].refusals, 0);
        ck_assert_int_eq(together[i].moves, alone.moves);
        ck_assert_uint_eq(together[i].told, alone.told);
    }
}
END_TEST

static void *finish_world(void *world)
{
    for (int tick = 0; tick < TICKS; tick++)
        (void)lode_world_tick(world, 0.125, NULL);
    lode_world_destroy(world);
    return NULL;
}

/* A sanitizer sees a machine that is freed too early, twice or never. */
START_TEST(the_last_thread_to_use_a_machine_frees_it)
{
    pthread_t threads[THREADS];
    define_sentry(builder);
    build();
    for (int i = 0; i < THREADS; i++) {
        lode_world *world = lode_world_create(NULL);
        ck_assert_int_eq(lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, NULL), LODE_OK);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, finish_world, world), 0);
    }
    close_builder();
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
}
END_TEST

int main(void)
{
    TCase *tests = builder_case();
    tcase_add_test(tests, worlds_on_several_threads_over_one_machine_move_as_they_do_on_one);
    tcase_add_test(tests, the_last_thread_to_use_a_machine_frees_it);
    return run_case("threads", tests);
}
