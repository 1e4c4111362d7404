/* W4 through the C interface alone, as workloads/soldiers.lua has it, with a world a thread.
 * It prints the wall seconds of a tick, and the checksum of the first world after warming up. */
#define _POSIX_C_SOURCE 200809L
#include "lodestate.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_THREADS = 8, MOST_ORDERS = 1024, TIMED_STEPS = 2000000 };

typedef struct drill {
    const lode_machine *machine;
    const char *names[MOST_ORDERS];
    lode_id orders[MOST_ORDERS], move;
    size_t order_count, count, ticks;
} drill;

/* Each has its own cache lines. */
typedef struct army {
    _Alignas(128) const drill *plan;
    lode_world *world;
    lode_agent *agents;
    lode_id *last;
    uint64_t seed;
} army;

static void expect(bool holds, const char *what)
{
    if (holds)
        return;
    (void)fprintf(stderr, "soldiers_bench: %s\n", what);
    exit(1);
}

static size_t random_below(army *men, size_t bound)
{
    men->seed = men->seed * 16807 % 2147483647;
    return (size_t)(men->seed % bound);
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

static lode_machine *load_drill(drill *plan, const char *path)
{
    lode_builder *builder = lode_builder_create(NULL);
    lode_define_gem(builder, &(lode_gem_def){.path = path, .reader = lode_file_reader()});
    lode_machine *machine = NULL;
    expect(lode_builder_finish(builder, &machine) == LODE_OK, "the Gem file does not load");
    lode_builder_destroy(builder);

    expect(lode_machine_count(machine, LODE_REQUESTS) <= MOST_ORDERS, "too many requests");
    for (lode_id id = 0; id < lode_machine_count(machine, LODE_REQUESTS); id++) {
        const char *name = lode_machine_name(machine, LODE_REQUESTS, id);
        if (strcmp(name, "board") != 0 && strcmp(name, "corpse") != 0 && strcmp(name, "dead") != 0)
            plan->names[plan->order_count++] = name;
    }
    qsort((void *)plan->names, plan->order_count, sizeof *plan->names, compare_names);
    for (size_t i = 0; i < plan->order_count; i++)
        plan->orders[i] = lode_machine_find(machine, LODE_REQUESTS, plan->names[i]);
    plan->move = lode_machine_find(machine, LODE_REQUESTS, "move");
    expect(plan->move != LODE_NONE && plan->order_count > 0, "there is no request `move`");
    plan->machine = machine;
    return machine;
}

static void raise_army(army *men, const drill *plan)
{
    *men = (army){plan, lode_world_create(NULL), calloc(plan->count, sizeof(lode_agent)),
                  calloc(plan->count, sizeof(lode_id)), 12345};
    expect(men->world && men->agents && men->last, "not enough memory");
    for (size_t i = 0; i < plan->count; i++) {
        lode_spawn_def def = {.machine = plan->machine};
        expect(lode_world_spawn(men->world, &def, &men->agents[i], NULL) == LODE_OK, "no spawn");
        men->last[i] = plan->orders[0];
    }
}

static void *march(void *user)
{
    army *men = user;
    const drill *plan = men->plan;
    for (size_t tick = 0; tick < plan->ticks; tick++) {
        for (size_t i = 0; i < plan->count; i++)
            lode_agent_request(men->agents[i], plan->move, 0, LODE_DECLARED, NULL);
        for (size_t given = 0; given < plan->count / 50; given++) {
            size_t i = random_below(men, plan->count);
            lode_id order = plan->orders[random_below(men, plan->order_count)];
            lode_agent_cancel(men->agents[i], men->last[i], NULL);
            lode_agent_request(men->agents[i], order, 0, LODE_DECLARED, NULL);
            men->last[i] = order;
        }
        expect(lode_world_tick(men->world, 1.0 / 64, NULL) == LODE_OK, "the tick failed");
    }
    return NULL;
}

static double march_all(army *armies, size_t count)
{
    pthread_t threads[MOST_THREADS];
    struct timespec start;
    struct timespec end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (size_t i = 0; i < count; i++)
        expect(pthread_create(&threads[i], NULL, march, &armies[i]) == 0, "no thread");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
}

static unsigned long checksum(const army *men)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < men->plan->count; i++) {
        lode_id state = lode_agent_state(men->agents[i]);
        for (const char *at = lode_machine_name(men->plan->machine, LODE_STATES, state); *at; at++)
            sum = (31 * sum + (unsigned char)*at) % 1000000007;
    }
    return (unsigned long)sum;
}

int main(int argc, char **argv)
{
    expect(argc == 5, "usage: soldiers_bench GEM_FILE AGENTS WARM_UP_TICKS THREADS");
    drill plan = {.count = strtoul(argv[2], NULL, 10), .ticks = strtoul(argv[3], NULL, 10)};
    size_t threads = strtoul(argv[4], NULL, 10);
    expect(plan.count > 0 && threads > 0 && threads <= MOST_THREADS, "a count is out of range");
    lode_machine *machine = load_drill(&plan, argv[1]);
    army armies[MOST_THREADS];
    for (size_t i = 0; i < threads; i++)
        raise_army(&armies[i], &plan);

    march_all(armies, threads);
    unsigned long sum = checksum(&armies[0]);
    plan.ticks = TIMED_STEPS / plan.count + 3;
    printf("%.9f %lu\n", march_all(armies, threads) / (double)plan.ticks, sum);

    for (size_t i = 0; i < threads; i++) {
        lode_world_destroy(armies[i].world);
        free(armies[i].agents);
        free(armies[i].last);
    }
    lode_machine_destroy(machine);
    return 0;
}
