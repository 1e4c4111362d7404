/* Running out of memory. A story is played once for each allocation that it makes, with that one
 * failing. A call that is refused must have changed nothing, and is made again. */
#include "../sentry.h"
#include "support.h"

enum { MOST_AGENTS = 70, MOST_STEPS = 400 };

static lode_machine *sentries[2];
static struct story {
    bool is_reference;
    int step, refusals;
    uint64_t told; /* a hash of every result and every move */
} story;
static uint64_t agents_before[MOST_STEPS];

/* A hash of all the agents' saves, made with allocations that neither count nor fail. */
static uint64_t hash_agents(void)
{
    struct books before = books;
    lode_agent all[MOST_AGENTS];
    uint64_t hash = 0;
    set_memory(true);
    for (size_t i = lode_world_agents(world, all, MOST_AGENTS); i-- > 0;) {
        const lode_bytes *bytes = bytes_of(all[i]);
        hash = hash_onto(hash + lode_agent_number(all[i]), bytes->bytes, bytes->size);
        hash += lode_agent_machine(all[i]) == sentries[0];
        lode_free(bytes);
    }
    books = before;
    return hash;
}

static bool is_refused(lode_status status)
{
    if (status == LODE_OK)
        return false;
    MUST(status == LODE_NO_MEMORY && strcmp(lode_world_error(world), "not enough memory") == 0);
    MUST(hash_agents() == agents_before[story.step]);
    MUST(++story.refusals == 1);
    set_memory(true);
    return true;
}

#define STEP(call)                                                                                 \
    do {                                                                                           \
        MUST(++story.step < MOST_STEPS);                                                           \
        if (story.is_reference)                                                                    \
            agents_before[story.step] = hash_agents();                                             \
        while (is_refused(call))                                                                   \
            continue;                                                                              \
    } while (0)

static void tell(const void *bytes, size_t size)
{
    story.told = hash_onto(story.told + 1, bytes, size);
}

static lode_answer tell_move(const lode_event *event)
{
    uint32_t move[] = {lode_agent_number(event->agent), (uint32_t)event->to, event->kind};
    tell(move, sizeof move);
    return LODE_NO;
}

static void look_at(lode_agent who)
{
    const lode_why *why;
    STEP(lode_agent_why(who, &why));
    /* What was lost is noted only if there is memory, so it may differ. */
    for (size_t i = 0; i < why->candidate_count; i++)
        tell(why->candidates[i].text, strlen(why->candidates[i].text));
    tell(why->text, strcspn(why->text, "\n"));
    tell(&why->message_count, sizeof why->message_count);
    lode_free(why);
    for (lode_id request = 0; request < 3; request++) {
        const lode_route *route;
        STEP(lode_agent_route(who, request, &route, NULL));
        tell(route->states, route->count * sizeof *route->states);
        tell(route->obstacle, route->exists ? 0 : strlen(route->obstacle));
        lode_free(route);
    }
}

static void copy_by_bytes(lode_agent from, lode_agent to)
{
    const lode_save *save, *read;
    const lode_bytes *bytes;
    STEP(lode_agent_save(from, &save));
    STEP(lode_save_encode(world, save, &bytes));
    STEP(lode_save_decode(world, bytes->bytes, bytes->size, &read));
    STEP(lode_agent_restore(to, read, NULL));
    STEP(lode_world_spawn(world, &(lode_spawn_def){lode_agent_machine(to), .saved = read}, NULL,
                          NULL));
    lode_free(save);
    lode_free(bytes);
    lode_free(read);
}

/* With `crowd` agents at the start. Different crowds make different calls grow the pools. */
static void play_story(int crowd, uint32_t seed)
{
    lode_agent all[MOST_AGENTS];
    lode_id noise;
    if (!(world = world_on_the_books())) {
        set_memory(true);
        world = world_on_the_books();
    }
    STEP(lode_world_observe(world, tell_move, NULL,
                            1U << LODE_EVENT_MOVED | 1U << LODE_EVENT_REQUESTED));
    for (int i = 0; i < crowd; i++)
        STEP(lode_world_spawn(world, &(lode_spawn_def){sentries[0], .data = 1}, &all[i], NULL));
    STEP(lode_world_message(world, "noise", &noise));
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 24; i++) {
            uint32_t roll = next_roll(&seed);
            STEP(prod_sentry(all[i % 2], roll));
        }
        for (int i = 0; i < (crowd < 10 ? 4 : 1); i++)
            STEP(lode_world_broadcast(world, noise, 2, i * 5));
        look_at(all[0]);
        if (round % 2 == 0)
            copy_by_bytes(all[0], all[1]);
        OK(lode_world_tick(world, 0.25, NULL));
        OK(lode_agent_settle(all[1], NULL));
        if (round == 1)
            STEP(lode_world_reload(world, sentries[0], sentries[1], NULL, NULL));
        OK(lode_world_tick(world, 0.5, NULL));
    }
    STEP(lode_agent_remove(all[0], true, NULL));
    story.told += hash_agents();
    close_world();
}

/* The odd rounds go on failing, from the Nth allocation until a call is refused. */
START_TEST(whichever_allocation_fails_the_story_ends_the_same_and_nothing_leaks)
{
    static const int crowds[] = {2, 3, 7, 63};
    int crowd = crowds[_i / 2], refusals = 0;
    close_world();
    sentries[0] = make_sentry();
    sentries[1] = make_sentry();
    books.allocations = 0;
    story = (struct story){.is_reference = true};
    play_story(crowd, (uint32_t)_i);
    uint64_t expected = story.told;
    size_t allocations = books.allocations;
    for (size_t nth = 1; nth <= allocations; nth++) {
        books = (struct books){.fail_from = nth, .fail_to = _i % 2 ? SIZE_MAX : nth};
        story = (struct story){0};
        play_story(crowd, (uint32_t)_i);
        ck_assert_msg(story.told == expected, "allocation %d", (int)nth);
        refusals += story.refusals;
    }
    ck_assert_int_gt(refusals, 100);
    lode_machine_destroy(sentries[0]);
    lode_machine_destroy(sentries[1]);
}
END_TEST

static void use_up_memory(lode_agent who)
{
    lode_id later = message_id("later");
    set_memory(false);
    while (lode_agent_send(who, later, 0, 1000) == LODE_OK)
        continue;
}

START_TEST(with_no_memory_at_all_each_call_that_needs_some_is_refused)
{
    const lode_save *asked, *changed;
    define_sentry(builder);
    spawn_hero();
    lode_agent other = SPAWN(0);
    OK(lode_agent_change(other, 1, 1, 0));
    OK(lode_agent_save(other, &changed));
    OK(lode_agent_request(other, 0, 2, 0, NULL));
    OK(lode_agent_save(other, &asked));
    use_up_memory(other);
    uint64_t before = hash_agents();
    ck_assert_int_eq(lode_agent_change(hero, 1, 3, 0), LODE_NO_MEMORY);
    ck_assert_int_eq(lode_agent_request(hero, 0, 3, 0, NULL), LODE_NO_MEMORY);
    ck_assert_int_eq(lode_agent_remove(hero, true, NULL), LODE_NO_MEMORY);
    ck_assert_int_eq(lode_world_broadcast(world, 0, 3, 0), LODE_NO_MEMORY);
    ck_assert_int_eq(lode_agent_restore(hero, asked, NULL), LODE_NO_MEMORY);
    ck_assert_int_eq(lode_agent_restore(hero, changed, NULL), LODE_NO_MEMORY);
    ck_assert_int_eq(lode_world_spawn(world, &(lode_spawn_def){machine}, NULL, NULL),
                     LODE_NO_MEMORY);
    ck_assert(hash_agents() == before);
    lode_free(asked);
    lode_free(changed);
}
END_TEST

START_TEST(a_route_through_a_twin_is_whole_or_refused)
{
    START("a");
    STATE("a");
    STATE("twin", .to = LIST("s1"));
    for (int i = 1; i < 40; i++)
        STATE(numbered("s", i), .to = LIST(numbered("s", i + 1)));
    STATE("s40", .tags = LIST("go"));
    REQUEST("go", .twins = LIST("a", "twin"));
    spawn_hero();
    const lode_route *route = NULL;
    size_t nth = 0;
    while (!route) {
        books.fail_from = books.fail_to = books.allocations + ++nth;
        lode_status status = lode_agent_route(hero, 0, &route, NULL);
        ck_assert_int_eq(status, books.allocations < books.fail_to ? LODE_OK : LODE_NO_MEMORY);
    }
    ck_assert(nth > 5 && route->count == 41);
    lode_free(route);
}
END_TEST

START_TEST(a_tick_needs_no_memory_for_timers_messages_endings_or_exits)
{
    START("a", .moved = NOTED, .ended = NOTED);
    STATE("a", .tags = LIST("work"), .to = LIST("b"), .seconds = 3);
    STATE("b", .tags = LIST("rest"));
    STATE("c", .tags = LIST("far"));
    REQUEST("work", .kind = LODE_JOB, .exit = "rest");
    REQUEST("far", .kind = LODE_ACTION, .priority = 1);
    ON(NULL, "hit", .to = "c");
    spawn_hero();
    ask("work");
    ask("far");
    post("hit", 1, 5);
    for (int i = 0; i < 5; i++) {
        use_up_memory(hero);
        tick(1);
    }
    HEARD("expired:far expired:work moved:a>b done:rest moved:b>c ");
}
END_TEST

int main(void)
{
    TCase *tests = world_case();
    tcase_add_loop_test(tests, whichever_allocation_fails_the_story_ends_the_same_and_nothing_leaks,
                        0, 8);
    tcase_add_test(tests, with_no_memory_at_all_each_call_that_needs_some_is_refused);
    tcase_add_test(tests, a_tick_needs_no_memory_for_timers_messages_endings_or_exits);
    tcase_add_test(tests, a_route_through_a_twin_is_whole_or_refused);
    return run_case("memory", tests);
}
