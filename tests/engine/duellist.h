/* A machine with exact timing, a timeline, triggers and layers, and a seeded storm of calls for it.
 * It has no `run`, so a rollback is exact. tests/lua/support/duellist.lua is the same in Lua. The
 * kept saves and the pinned hashes depend on it, so do not change it. */
#ifndef DUELLIST_H
#define DUELLIST_H

#include "lodestate.h"

#include <stddef.h>

enum { DUELLIST_LEGS, DUELLIST_BLADE, DUELLIST, DUELLIST_MACHINES };

static inline lode_id duellist_id(lode_agent who, lode_space space, const char *name)
{
    return lode_machine_find(lode_agent_machine(who), space, name);
}

static inline lode_status duellist_sends(lode_agent who, const char *name, bool is_scoped,
                                         lode_data data, double delay)
{
    lode_id message;
    lode_status status = lode_world_message(who.world, name, &message);
    if (status != LODE_OK)
        return status;
    return (is_scoped ? lode_agent_send_scoped : lode_agent_send)(who, message, data, delay);
}

static inline lode_answer duellist_tires(const lode_call *call)
{
    lode_id stamina = duellist_id(call->agent, LODE_PARAMS, "stamina");
    lode_agent_set_number(call->agent, stamina, lode_agent_get(call->agent, stamina) / 3);
    return LODE_NO;
}

static inline lode_answer duellist_bleeds(const lode_call *call)
{
    lode_id hp = duellist_id(call->agent, LODE_PARAMS, "hp");
    lode_agent_set_number(call->agent, hp, lode_agent_get(call->agent, hp) - 1);
    return LODE_NO;
}

static inline lode_machine *finish_duellist_part(lode_builder *own)
{
    lode_machine *made;
    lode_builder_finish(own, &made);
    lode_builder_destroy(own);
    return made;
}

static inline lode_machine *make_duellist_legs(void)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "legs", .start = "stand"});
    lode_define_param(b, &(lode_param_def){.name = "dash", .is_trigger = true, .seconds = 0.1});
    lode_define_state(
        b,
        &(lode_state_def){.name = "stand", .tags = LODE_NAMES("rest"), .to = LODE_NAMES("walk")});
    lode_define_state(
        b,
        &(lode_state_def){.name = "walk", .tags = LODE_NAMES("move"), .to = LODE_NAMES("stand")});
    lode_define_state(b, &(lode_state_def){.name = "dash", .seconds = 0.1, .transit = "stand"});
    lode_define_request(
        b, &(lode_request_def){.name = "move", .kind = LODE_JOB, .duration = 9, .exit = "rest"});
    lode_define_rule(b, &(lode_rule_def){.state = "stand", .to = "dash", .when = "dash"});
    return finish_duellist_part(b);
}

static inline lode_machine *make_duellist_blade(void)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "blade", .start = "swing"});
    lode_define_param(b, &(lode_param_def){.name = "stamina", .value = 10});
    lode_define_state(b, &(lode_state_def){.name = "swing", .seconds = 0.3, .transit = "done"});
    lode_define_state(b, &(lode_state_def){.name = "done", .final = true});
    lode_define_cue(b, &(lode_cue_def){"swing", 0.1, {duellist_tires, NULL}});
    lode_define_cue(b, &(lode_cue_def){"swing", 0.2, {duellist_tires, NULL}});
    return finish_duellist_part(b);
}

static inline void define_duellist(lode_builder *b, lode_machine *const *parts)
{
    const lode_state_def states[] = {
        {.name = "alive", .start = "guard", .history = true},
        {.name = "guard", .parent = "alive"},
        {.name = "lunge", .parent = "alive", .transit = "guard"},
        {.name = "pant", .parent = "alive", .seconds = 0.4, .transit = "guard"},
        {.name = "hurt",
         .seconds = 0.25,
         .transit = "alive",
         .priority = 2,
         .enter = {duellist_bleeds, NULL}},
        {.name = "dead", .final = true},
    };
    const lode_rule_def rules[] = {
        {.to = "dead", .when = "hp <= 0"},
        {.state = "guard", .to = "lunge", .when = "attack and not has('legs.move')"},
        {.state = "alive", .to = "pant", .when = "stamina * 0.7 + hp / 9 < 2", .steady = 0.5},
    };
    lode_define_machine(
        b, &(lode_machine_def){.name = "duellist", .start = "alive", .timing = LODE_TIMING_EXACT});
    lode_define_param(b, &(lode_param_def){.name = "hp", .value = 6});
    lode_define_param(b, &(lode_param_def){.name = "attack", .is_trigger = true, .seconds = 0.15});
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        lode_define_state(b, &states[i]);
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        lode_define_rule(b, &rules[i]);
    lode_define_window(b, &(lode_window_def){"lunge", "armoured", 0.05, 0.2});
    lode_define_cue(b, &(lode_cue_def){"alive", 1, {duellist_tires, NULL}});
    lode_define_on_item(
        b, &(lode_on_item_def){.message = "hit", .to = "hurt", .unless = LODE_NAMES("armoured")});
    lode_define_layer(b, &(lode_layer_def){.machine = parts[DUELLIST_LEGS]});
    lode_define_layer(b, &(lode_layer_def){.state = "lunge", .machine = parts[DUELLIST_BLADE]});
}

static inline void make_duellist(lode_machine *machines[DUELLIST_MACHINES])
{
    machines[DUELLIST_LEGS] = make_duellist_legs();
    machines[DUELLIST_BLADE] = make_duellist_blade();
    lode_builder *b = lode_builder_create(NULL);
    define_duellist(b, machines);
    machines[DUELLIST] = finish_duellist_part(b);
}

static inline void destroy_duellist(lode_machine *machines[DUELLIST_MACHINES])
{
    for (int i = DUELLIST_MACHINES; i-- > 0;)
        lode_machine_destroy(machines[i]);
}

/* Park and Miller's generator, which every Lua can follow exactly. */
static inline uint32_t duellist_roll(uint32_t *seed)
{
    *seed = (uint32_t)((uint64_t)*seed * 48271 % 2147483647);
    return *seed;
}

/* Makes the one call that the roll stands for. Its data is below 50. */
static inline lode_status prod_duellist(lode_agent who, uint32_t roll)
{
    uint32_t pick = roll / 16 % 49, token;
    lode_agent legs = lode_agent_layer(who, "legs");
    switch (roll % 16) {
    case 0:
    case 1:
    case 2:
        return lode_agent_set_boolean(who, duellist_id(who, LODE_PARAMS, "attack"), true);
    case 3:
        return lode_agent_set_boolean(who, duellist_id(who, LODE_PARAMS, "dash"), true);
    case 4:
    case 5:
        return lode_agent_request(legs, duellist_id(legs, LODE_REQUESTS, "move"), pick + 1,
                                  LODE_DECLARED, NULL);
    case 6:
    case 7:
        return duellist_sends(who, "hit", roll % 16 == 7, pick + 1, pick / 100.0);
    case 8:
        return duellist_sends(legs, "echo", true, 0, pick / 50.0);
    case 9:
        return lode_agent_set_speed(who, (pick % 4 + 1) / 3.0);
    case 10:
        return lode_agent_pause_for(who, pick / 400.0);
    case 11:
        return lode_agent_token(who, &token);
    case 12:
        return lode_agent_force(who, duellist_id(who, LODE_STATES, "pant"), pick + 1, 0);
    case 13:
        return lode_agent_set_memory(pick % 2 ? legs : who, pick + 1);
    default:
        return lode_agent_set_number(who, duellist_id(who, LODE_PARAMS, "stamina"), pick / 7.0);
    }
}

/* One frame of the pinned game: now and then an agent comes or goes, a few are prodded, and time
 * passes. It depends on nothing but the world. */
static inline lode_status play_duel_frame(lode_world *stage, const lode_machine *duellist)
{
    enum { MOST_DUELLISTS = 8 };
    uint32_t seed = (uint32_t)(lode_world_ticks(stage) + 1) * 7919;
    lode_agent all[MOST_DUELLISTS];
    lode_status status = LODE_OK;
    for (int i = 0; i < 3 && status == LODE_OK; i++) {
        size_t count = lode_world_agents(stage, all, MOST_DUELLISTS);
        uint32_t what = duellist_roll(&seed) / 7 % 100, which = duellist_roll(&seed) / 7;
        uint32_t roll = duellist_roll(&seed) / 7;
        if (count < 2 || (what < 3 && count < MOST_DUELLISTS))
            status = lode_world_spawn(stage, &(lode_spawn_def){.machine = duellist}, NULL, NULL);
        else if (what > 97)
            status = lode_agent_remove(all[which % count], true, NULL);
        else if (what < 60)
            status = prod_duellist(all[which % count], roll);
    }
    double rate = duellist_roll(&seed) / 7 % 3 ? 60 : 47;
    return status == LODE_OK ? lode_world_tick(stage, 1 / rate, NULL) : status;
}

#endif
