/* Plays seeded inputs on a machine that uses every kind of move, and prints a digest of the moves,
 * which trace.txt pins. With an argument it prints every move, explanation and save instead.
 *
 * After a deliberate change of behaviour, pin it again:
 *   cc -Isrc tests/packaging/trace.c src/engine.c -lm -o build/trace
 *   build/trace > tests/packaging/trace.txt */
#include "lodestate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { AGENTS = 24, TICKS = 4000, DIGEST_EVERY = 500, SAVE_EVERY = 97 };

typedef struct trace {
    uint32_t random, digest, moves, causes[LODE_BY_RELOAD + 1];
    bool in_full;
} trace;

static void must(lode_status status)
{
    if (status != LODE_OK) {
        fprintf(stderr, "a call failed with status %d\n", (int)status);
        exit(1);
    }
}

static lode_id roll(trace *play, lode_id sides)
{
    play->random = play->random * 1664525U + 1013904223U;
    return (lode_id)((play->random >> 8) % (uint32_t)sides);
}

static lode_answer fidget(const lode_call *call)
{
    const lode_machine *machine = lode_agent_machine(call->agent);
    if (roll(call->context, 40) == 0)
        must(
            lode_agent_change(call->agent, lode_machine_find(machine, LODE_STATES, "fight"), 0, 0));
    return LODE_NO;
}

static void define_states(lode_builder *builder)
{
    const lode_state_def states[] = {
        {"stand", .tags = LODE_NAMES("up", "halt"), .update = {fidget}},
        {"walk", .tags = LODE_NAMES("up", "move"), .from = LODE_NAMES("stand"),
         .to = LODE_NAMES("stand")},
        {"stand_load", .tags = LODE_NAMES("load"), .from = LODE_NAMES("stand"), .seconds = 0.7,
         .transit = "stand"},
        {"walk_load", .tags = LODE_NAMES("load", "move"), .from = LODE_NAMES("walk"),
         .seconds = 0.7, .transit = "walk"},
        {"kneeling", .from_tagged = LODE_NAMES("up"), .seconds = 1.0 / 3, .transit = "prone"},
        {"prone", .tags = LODE_NAMES("down", "halt"), .to = LODE_NAMES("crawl", "rising")},
        {"crawl", .tags = LODE_NAMES("down", "move"), .to = LODE_NAMES("prone")},
        {"rising", .seconds = 0.45, .transit = "stand"},
        {"fight", .start = "aim", .history = true, .to = LODE_NAMES("stand")},
        {"aim", .parent = "fight", .seconds = 0.1, .transit = "fire"},
        {"fire", .parent = "fight", .seconds = 0.05, .transit = "aim"},
        {"stagger", .seconds = 0.2, .transit = "fight"},
        {"flee", .when = "fear > 0.1", .to = LODE_NAMES("stand")},
    };
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        lode_define_state(builder, &states[i]);
}

static lode_machine *build_machine(void)
{
    const lode_request_def requests[] = {
        {"move", LODE_JOB, 30, true, .duration = 20, .exit = "halt",
         .twins = LODE_NAMES("stand_load", "walk_load")},
        {"load", LODE_ACTION, .priority = 20},
        {"down", LODE_SWITCH, 40, .timeout = 0.3},
        {"up", LODE_STATE, 10, .resume = true},
    };
    const lode_rule_def rules[] = {
        {NULL, "flee", "fear >= 0.7", .steady = 0.25, .unless = LODE_NAMES("down")},
        {"flee", "stand", "fear < 0.3", .after = 0.6},
        {"fight", "stand", .after = 1.1, .finished = true},
    };
    lode_builder *builder = lode_builder_create(NULL);
    lode_define_machine(builder, &(lode_machine_def){.name = "rifleman", .start = "stand"});
    define_states(builder);
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++)
        lode_define_request(builder, &requests[i]);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        lode_define_rule(builder, &rules[i]);
    lode_define_param(builder, &(lode_param_def){.name = "fear"});
    lode_define_on(builder, &(lode_on_def){.message = "hit", .to = "stagger"});
    lode_define_subset(builder, &(lode_subset_def){"laden", .disable = LODE_NAMES("down")});

    lode_machine *machine = NULL;
    must(lode_builder_finish(builder, &machine));
    lode_builder_destroy(builder);
    return machine;
}

static lode_answer note_move(const lode_event *event)
{
    trace *play = event->user;
    const lode_machine *machine = lode_agent_machine(event->agent);
    char line[200];
    snprintf(line, sizeof line, "%" PRIu64 " #%" PRIu32 " %s -> %s by %d\n",
             lode_world_ticks(event->agent.world), lode_agent_number(event->agent),
             lode_machine_name(machine, LODE_STATES, event->from),
             lode_machine_name(machine, LODE_STATES, event->to), (int)event->cause);
    for (const char *at = line; *at; at++)
        play->digest = (play->digest ^ (unsigned char)*at) * 16777619U;
    play->moves++;
    play->causes[event->cause]++;
    if (play->in_full)
        fputs(line, stdout);
    return LODE_NO;
}

/* One roll to a statement: compilers differ in the order in which they evaluate arguments. */
static void disturb(trace *play, lode_agent agent, lode_id hit)
{
    static const char *const names[] = {"move", "load", "down", "up"};
    const lode_machine *machine = lode_agent_machine(agent);
    lode_id request = lode_machine_find(machine, LODE_REQUESTS, names[roll(play, 4)]);
    lode_id what = roll(play, 120);
    lode_id amount = roll(play, 1000);
    if (what < 5)
        must(lode_agent_request(agent, request, 0, LODE_DECLARED, play));
    else if (what < 12)
        must(lode_agent_cancel(agent, request, play));
    else if (what < 15)
        must(lode_agent_set_number(agent, 0, amount / 1000.0));
    else if (what == 15)
        must(lode_agent_send(agent, hit, 0, amount / 777.0));
    else if (what == 16)
        must(lode_agent_busy(agent, amount / 3000.0));
    else if (what == 17)
        must(lode_agent_set_subset(agent, amount % 2));
}

static void explain_and_save(const trace *play, lode_agent agent)
{
    const lode_why *why = NULL;
    const lode_save *save = NULL;
    const lode_bytes *bytes = NULL;
    must(lode_agent_why(agent, &why));
    must(lode_agent_save(agent, &save));
    must(lode_save_encode(agent.world, save, &bytes));
    if (play->in_full) {
        puts(why->text);
        for (size_t i = 0; i < bytes->size; i++)
            printf("%02x", (unsigned char)bytes->bytes[i]);
        puts("");
    }
    lode_free(bytes);
    lode_free(save);
    lode_free(why);
}

int main(int argc, char **argv)
{
    static const double frames[] = {1.0 / 60, 1.0 / 144, 0.0173, 1.0 / 30};
    trace play = {.random = 1, .digest = 2166136261U, .in_full = argc > 1 && argv[1][0]};
    lode_machine *machine = build_machine();
    lode_world *world = lode_world_create(NULL);
    lode_agent agents[AGENTS];
    lode_id hit = LODE_NONE;
    must(lode_world_message(world, "hit", &hit));
    for (int i = 0; i < AGENTS; i++)
        must(lode_world_spawn(world, &(lode_spawn_def){.machine = machine}, &agents[i], &play));
    must(lode_world_observe(world, note_move, &play, 1U << LODE_EVENT_MOVED));

    for (int tick = 1; tick <= TICKS; tick++) {
        for (int i = 0; i < AGENTS; i++)
            disturb(&play, agents[i], hit);
        must(lode_world_tick(world, frames[roll(&play, 4)], &play));
        if (tick % SAVE_EVERY == 0)
            explain_and_save(&play, agents[tick % AGENTS]);
        if (tick % DIGEST_EVERY == 0)
            printf("tick %d: %" PRIu32 " moves, digest %08" PRIx32 "\n", tick, play.moves,
                   play.digest);
    }
    static const char *const causes[] = {"request", "change", "rule", "transit", "message"};
    for (int cause = 0; cause <= LODE_BY_MESSAGE; cause++)
        printf("by %s: %" PRIu32 "\n", causes[cause], play.causes[cause]);
    must(lode_world_destroy(world));
    lode_machine_destroy(machine);
    return 0;
}
