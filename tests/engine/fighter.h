/* A machine with everything that a character can have, and a seeded storm of calls for it. Nothing
 * here is global, and no handler needs memory to do its part. */
#ifndef FIGHTER_H
#define FIGHTER_H

#include "lodestate.h"

/* The layers' machines must outlive the outer one. */
typedef struct fighter_machines {
    lode_machine *legs, *swing, *outer;
} fighter_machines;

static inline lode_id fighter_param(lode_agent who, const char *name)
{
    return lode_machine_find(lode_agent_machine(who), LODE_PARAMS, name);
}

static inline lode_answer fighter_strikes(const lode_call *call)
{
    lode_id stamina = fighter_param(call->agent, "stamina");
    lode_agent_set_number(call->agent, stamina, lode_agent_get(call->agent, stamina) - 1);
    return LODE_NO;
}

static inline lode_answer fighter_bleeds(const lode_call *call)
{
    lode_id hp = fighter_param(call->agent, "hp");
    lode_agent_set_number(call->agent, hp, lode_agent_get(call->agent, hp) - 1);
    return LODE_PASS;
}

static inline lode_answer fighter_is_hit_hard(const lode_call *call)
{
    return call->data % 2 ? LODE_YES : LODE_NO;
}

static inline lode_answer fighter_revives(const lode_call *call)
{
    lode_agent_set_number(call->agent, fighter_param(call->agent, "hp"), 10);
    return LODE_NO;
}

static inline lode_machine *finish_fighter_part(lode_builder *own)
{
    lode_machine *made;
    lode_builder_finish(own, &made);
    lode_builder_destroy(own);
    return made;
}

static inline lode_machine *make_fighter_legs(void)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "legs", .start = "stand"});
    lode_define_state(b, &(lode_state_def){.name = "stand", .to = LODE_NAMES("walk")});
    lode_define_state(b, &(lode_state_def){.name = "walk", .tags = LODE_NAMES("move")});
    lode_define_request(b, &(lode_request_def){.name = "move", .timeout = 0.5});
    lode_define_rule(b, &(lode_rule_def){"walk", "stand", "is('parent.hurt')"});
    lode_define_rule(b, &(lode_rule_def){"walk", "stand", .after = 0.7});
    return finish_fighter_part(b);
}

static inline lode_machine *make_fighter_swing(void)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "swing", .start = "out"});
    lode_define_param(b, &(lode_param_def){"stamina", false, 5});
    lode_define_state(b, &(lode_state_def){.name = "out", .seconds = 0.3, .transit = "done"});
    lode_define_state(b, &(lode_state_def){.name = "done", .final = true});
    lode_define_cue(b, &(lode_cue_def){"out", 0.2, {fighter_strikes}});
    return finish_fighter_part(b);
}

static inline fighter_machines make_fighter(lode_timing timing)
{
    fighter_machines made = {make_fighter_legs(), make_fighter_swing()};
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b,
                        &(lode_machine_def){.name = "fighter", .start = "idle", .timing = timing});
    lode_define_param(b, &(lode_param_def){"hp", false, 10});
    lode_define_param(b, &(lode_param_def){"attack", .is_trigger = true, .seconds = 0.15});
    lode_define_state(b, &(lode_state_def){.name = "idle"});
    lode_define_state(b, &(lode_state_def){.name = "jab", .transit = "idle"});
    lode_define_state(b,
                      &(lode_state_def){"hurt", .seconds = 0.3, .transit = "idle", .priority = 2});
    lode_define_state(b, &(lode_state_def){"dead", .final = true, .exit = {fighter_revives}});
    lode_define_window(b, &(lode_window_def){"jab", "armoured", 0.1, 0.2});
    lode_define_layer(b, &(lode_layer_def){NULL, made.legs});
    lode_define_layer(b, &(lode_layer_def){"jab", made.swing});
    lode_define_rule(b, &(lode_rule_def){NULL, "dead", "hp <= 0"});
    lode_define_rule(b, &(lode_rule_def){"idle", "jab", "attack and stamina * 2 > 1"});
    lode_define_on_item(b, &(lode_on_item_def){NULL, "hit", .handler = {fighter_bleeds}});
    lode_define_on_item(b,
                        &(lode_on_item_def){NULL, "hit", "hurt", .when_fn = {fighter_is_hit_hard},
                                            .unless = LODE_NAMES("armoured")});
    lode_define_on_item(b, &(lode_on_item_def){NULL, "respawn", "idle", .force = true});
    made.outer = finish_fighter_part(b);
    return made;
}

static inline void destroy_fighter(fighter_machines made)
{
    lode_machine_destroy(made.outer);
    lode_machine_destroy(made.swing);
    lode_machine_destroy(made.legs);
}

/* Makes the one call that the roll stands for. Its data is below 50. */
static inline lode_status prod_fighter(lode_agent who, uint32_t roll)
{
    uint32_t pick = roll / 16;
    lode_data data = pick / 16 % 50;
    lode_agent part = pick % 3 ? lode_agent_layer_at(who, (lode_id)(pick % 3) - 1) : who;
    lode_id message;
    uint32_t token;
    lode_status status = lode_world_message(who.world, pick % 5 ? "hit" : "respawn", &message);
    if (status != LODE_OK)
        return status;
    switch (roll % 16) {
    case 0:
    case 1:
        return lode_agent_send(part, message, data, (double)(pick % 4) / 8);
    case 2:
    case 3:
        return lode_agent_send_scoped(part, message, data, (double)(pick % 7) / 8);
    case 4:
    case 5:
        return lode_agent_request(lode_agent_layer(who, "legs"), 0, data, LODE_DECLARED, NULL);
    case 6:
        return lode_agent_change(part, (lode_id)(pick % 2), data, (int32_t)(pick % 4));
    case 7:
        return lode_agent_force(who, (lode_id)(pick % 4), data, 0);
    case 8:
        return lode_agent_set_speed(who, (double)(pick % 5 + 1) / 3);
    case 9:
        return lode_agent_pause_for(who, (double)(pick % 4) / 16);
    case 10:
        return lode_agent_token(part, &token);
    case 11:
        return lode_agent_set_memory(part, data);
    case 12:
        return lode_agent_set_number(who, fighter_param(who, "stamina"), (double)(pick % 5));
    default:
        return lode_agent_set_boolean(who, fighter_param(who, "attack"), pick % 4 > 0);
    }
}

#endif
