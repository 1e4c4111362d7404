/* An action character in C: an input buffer, a timed strike, armour, a layer for the legs and a
 * final state. The fight is played once, rewound, and played again with other input. */
#include <lodestate.h>

#include <stdio.h>

typedef struct knight {
    lode_id hp, attack, walking; /* parameters, looked up once */
    lode_id hit;                 /* a message */
} knight;

static lode_answer strike(const lode_call *call)
{
    printf("%.2f s  the blade lands\n", lode_world_moment(call->agent.world));
    return LODE_NO;
}

/* The message's data is the damage. */
static lode_answer take_damage(const lode_call *call)
{
    const knight *ids = call->owner;
    double hp = lode_agent_get(call->agent, ids->hp);
    lode_agent_set_number(call->agent, ids->hp, hp - (double)call->data);
    return LODE_PASS; /* the next item decides whether he flinches */
}

static lode_answer log_move(const lode_event *event)
{
    lode_agent mover = event->layer.world ? event->layer : event->agent;
    const lode_machine *machine = lode_agent_machine(mover);
    printf("%.2f s  %s: %s, by %s\n", lode_world_moment(mover.world),
           lode_machine_about(machine).name, lode_machine_name(machine, LODE_STATES, event->to),
           lode_cause_name(event->cause));
    return LODE_NO;
}

static lode_machine *finish(lode_builder *builder)
{
    lode_machine *machine = NULL;
    if (lode_builder_finish(builder, &machine) != LODE_OK) {
        lode_report report = lode_builder_report(builder);
        for (size_t i = 0; i < report.count; i++)
            (void)fprintf(stderr, "%s\n", report.items[i].message);
    }
    lode_builder_destroy(builder);
    return machine;
}

static lode_machine *build_legs(void)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "legs", .start = "still"});
    lode_define_param(b, &(lode_param_def){.name = "walking", .is_boolean = true});
    lode_define_state(b, &(lode_state_def){.name = "still"});
    lode_define_state(b, &(lode_state_def){.name = "walk"});
    lode_define_rule(b, &(lode_rule_def){.state = "still", .to = "walk", .when = "walking"});
    lode_define_rule(b, &(lode_rule_def){.state = "walk", .to = "still", .when = "not walking"});
    return finish(b);
}

static void define_swing(lode_builder *b)
{
    lode_define_param(b, &(lode_param_def){.name = "attack", .is_trigger = true, .seconds = 0.15});
    lode_define_rule(b, &(lode_rule_def){.state = "idle", .to = "swing", .when = "attack"});
    lode_define_state(b, &(lode_state_def){.name = "swing", .seconds = 0.6, .transit = "idle"});
    lode_define_cue(b, &(lode_cue_def){.state = "swing", .seconds = 0.35, .handler = {strike}});
    lode_define_window(b, &(lode_window_def){"swing", "armoured", .from = 0.1, .to = 0.4});
}

static void define_damage(lode_builder *b)
{
    lode_define_param(b, &(lode_param_def){.name = "hp", .value = 10});
    lode_define_on_item(b, &(lode_on_item_def){.message = "hit", .handler = {take_damage}});
    lode_define_on_item(
        b, &(lode_on_item_def){.message = "hit", .to = "hurt", .unless = LODE_NAMES("armoured")});
    lode_define_state(b,
                      &(lode_state_def){"hurt", .priority = 1, .seconds = 0.3, .transit = "idle"});
    lode_define_rule(b, &(lode_rule_def){.to = "dead", .when = "hp <= 0"});
    lode_define_state(b, &(lode_state_def){"dead", .final = true});
}

static lode_machine *build_knight(const lode_machine *legs)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "knight", .start = "idle"});
    lode_define_state(b, &(lode_state_def){.name = "idle"});
    lode_define_layer(b, &(lode_layer_def){.machine = legs});
    define_swing(b);
    define_damage(b);
    return finish(b);
}

/* The knight walks and swings. A hit comes after 0.25 s, all in one long frame. */
static bool fight(lode_agent agent, lode_data damage)
{
    const knight *ids = lode_agent_owner(agent);
    lode_agent_set_boolean(agent, ids->walking, true);
    lode_agent_set_boolean(agent, ids->attack, true);
    if (lode_agent_send(agent, ids->hit, damage, 0.25) != LODE_OK ||
        lode_world_tick(agent.world, 1, NULL) != LODE_OK)
        return false;
    lode_agent legs = lode_agent_layer(agent, "legs");
    printf("hp %g, and the legs %s\n", lode_agent_get(agent, ids->hp),
           lode_agent_running(legs) ? "go on" : "have stopped");
    return true;
}

static bool fight_twice(lode_world *world, lode_agent agent)
{
    lode_snapshot *snapshot = NULL;
    bool ok = lode_world_snapshot(world, &snapshot) == LODE_OK && fight(agent, 4) &&
              lode_world_rewind(world, snapshot, NULL, NULL) == LODE_OK && fight(agent, 10);
    lode_snapshot_destroy(snapshot);
    return ok;
}

static bool play(lode_world *world, const lode_machine *machine)
{
    knight ids = {.hp = lode_machine_find(machine, LODE_PARAMS, "hp"),
                  .attack = lode_machine_find(machine, LODE_PARAMS, "attack"),
                  .walking = lode_machine_find(machine, LODE_PARAMS, "walking")};
    lode_spawn_def def = {machine, .owner = &ids};
    lode_agent agent;
    return lode_world_message(world, "hit", &ids.hit) == LODE_OK &&
           lode_world_observe(world, log_move, NULL, 1U << LODE_EVENT_MOVED) == LODE_OK &&
           lode_world_spawn(world, &def, &agent, NULL) == LODE_OK && fight_twice(world, agent);
}

int main(void)
{
    lode_machine *legs = build_legs();
    lode_machine *machine = legs ? build_knight(legs) : NULL;
    lode_world *world = machine ? lode_world_create(NULL) : NULL;
    bool played = world && play(world, machine);
    if (world && !played)
        (void)fprintf(stderr, "%s\n", lode_world_error(world));
    lode_world_destroy(world);
    lode_machine_destroy(machine);
    lode_machine_destroy(legs); /* a layer's machine must outlive the machine that runs it */
    return played ? 0 : 1;
}
