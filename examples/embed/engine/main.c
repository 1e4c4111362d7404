/* The engine from C, with no Lua: a turret that wakes, fires, overheats and is switched off. */
#include <lodestate.h>

#include <stdio.h>

typedef struct turret {
    lode_id distance, heat; /* parameters, looked up once */
    int shots;
} turret;

static lode_answer fire(const lode_call *call)
{
    turret *gun = call->owner;
    gun->shots++;
    lode_agent_set_number(call->agent, gun->heat, lode_agent_get(call->agent, gun->heat) + 25);
    return LODE_NO;
}

static lode_answer cool(const lode_call *call)
{
    const turret *gun = call->owner;
    lode_agent_set_number(call->agent, gun->heat, 0);
    return LODE_NO;
}

static lode_answer announce(const lode_call *call)
{
    const lode_machine *machine = lode_agent_machine(call->agent);
    printf("%.2f s  %s -> %s\n", lode_world_moment(call->agent.world),
           lode_machine_name(machine, LODE_STATES, call->from),
           lode_machine_name(machine, LODE_STATES, call->to));
    return LODE_NO;
}

static void define_turret(lode_builder *builder)
{
    const lode_state_def states[] = {
        {.name = "asleep", .tags = LODE_NAMES("off")},
        {.name = "rising", .seconds = 0.5, .transit = "firing"},
        {.name = "firing", .update = {fire}},
        {.name = "cooling", .seconds = 1, .transit = "firing", .exit = {cool}},
        {.name = "folding",
         .from = LODE_NAMES("firing", "cooling"),
         .seconds = 0.5,
         .transit = "asleep"},
    };
    const lode_rule_def rules[] = {
        {.state = "asleep", .to = "rising", .when = "distance < 10"},
        {.state = "firing", .to = "cooling", .when = "heat >= 100"},
    };
    lode_define_machine(builder, &(lode_machine_def){"turret", "asleep", .moved = {announce}});
    lode_define_param(builder, &(lode_param_def){.name = "distance", .value = 100});
    lode_define_param(builder, &(lode_param_def){.name = "heat"});
    lode_define_request(builder, &(lode_request_def){"off", LODE_STATE, .priority = 10});
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        lode_define_state(builder, &states[i]);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        lode_define_rule(builder, &rules[i]);
}

static lode_machine *build_turret(void)
{
    lode_machine *machine = NULL;
    lode_builder *builder = lode_builder_create(NULL);
    define_turret(builder);
    if (lode_builder_finish(builder, &machine) != LODE_OK) {
        lode_report report = lode_builder_report(builder);
        for (size_t i = 0; i < report.count; i++)
            fprintf(stderr, "%s\n", report.items[i].message);
    }
    lode_builder_destroy(builder);
    return machine;
}

static bool play(lode_world *world, const lode_machine *machine)
{
    turret gun = {.distance = lode_machine_find(machine, LODE_PARAMS, "distance"),
                  .heat = lode_machine_find(machine, LODE_PARAMS, "heat")};
    lode_id off = lode_machine_find(machine, LODE_REQUESTS, "off");
    lode_agent agent;
    if (lode_world_spawn(world, &(lode_spawn_def){machine, .owner = &gun}, &agent, NULL) != LODE_OK)
        return false;

    for (int frame = 1; frame <= 24; frame++) {
        lode_agent_set_number(agent, gun.distance, 12 - frame);
        if (frame == 18)
            lode_agent_request(agent, off, 0, LODE_DECLARED, NULL);
        if (lode_world_tick(world, 0.25, NULL) != LODE_OK)
            return false;
    }

    const lode_why *why = NULL;
    if (lode_agent_why(agent, &why) != LODE_OK)
        return false;
    printf("%d shots\n", gun.shots);
    for (size_t i = 0; i < why->candidate_count; i++)
        if (why->candidates[i].verdict == LODE_HELD)
            printf("the move to %s is held by request %s\n", why->candidates[i].to,
                   why->candidates[i].by);
    lode_free(why);
    return true;
}

int main(void)
{
    lode_machine *machine = build_turret();
    if (!machine)
        return 1;
    lode_world *world = lode_world_create(NULL);
    bool played = world && play(world, machine);
    if (world && !played)
        fprintf(stderr, "%s\n", lode_world_error(world));
    lode_world_destroy(world);
    lode_machine_destroy(machine);
    return played ? 0 : 1;
}
