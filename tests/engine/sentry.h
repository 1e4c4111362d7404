/* A machine with one of everything, and a seeded storm of calls for it. Nothing here is global,
 * and no handler needs memory. The kept saves name its states, so add to it but do not rename. */
#ifndef SENTRY_H
#define SENTRY_H

#include "lodestate.h"

enum { SENTRY_FEAR, SENTRY_ARMED };

static inline lode_answer sentry_is_calm(const lode_call *call)
{
    return lode_agent_get(call->agent, SENTRY_FEAR) < 3 ? LODE_YES : LODE_NO;
}

static inline lode_answer sentry_panics(const lode_call *call)
{
    return lode_agent_get(call->agent, SENTRY_FEAR) > 7 ? LODE_YES : LODE_NO;
}

static inline lode_answer sentry_takes_fright(const lode_call *call)
{
    lode_agent_set_number(call->agent, SENTRY_FEAR, (double)(call->data % 10));
    return LODE_NO;
}

static inline lode_answer sentry_kneels(const lode_call *call)
{
    lode_agent_busy(call->agent, 0.5);
    return LODE_NO;
}

static inline lode_answer sentry_listens(const lode_call *call)
{
    lode_id noise;
    if (call->wake != LODE_WAKE_START)
        return LODE_NO;
    lode_world_message(call->agent.world, "noise", &noise);
    lode_agent_wait(call->agent, noise, 1);
    return LODE_YES;
}

static inline void define_sentry_states(lode_builder *into)
{
    const lode_state_def states[] = {
        {.name = "on_duty", .start = "idle", .history = true},
        {.name = "idle",
         .parent = "on_duty",
         .tags = LODE_NAMES("rest"),
         .to = LODE_NAMES("walk", "raise", "kneel")},
        {.name = "listen",
         .parent = "on_duty",
         .transit = "idle",
         .run = {sentry_listens},
         .restartable = true},
        {.name = "walk", .tags = LODE_NAMES("move"), .to = LODE_NAMES("idle", "walk_fire")},
        {.name = "raise", .seconds = 0.25, .transit = "stand_fire", .when = "armed"},
        {.name = "stand_fire", .tags = LODE_NAMES("fire"), .to = LODE_NAMES("idle"), .seconds = 1},
        {.name = "walk_fire",
         .tags = LODE_NAMES("move", "fire"),
         .to = LODE_NAMES("walk", "stand_fire"),
         .condition = LODE_NAMES("fire")},
        {.name = "kneel",
         .tags = LODE_NAMES("repair"),
         .transit = "idle",
         .when_fn = {sentry_is_calm},
         .enter = {sentry_kneels}},
        {.name = "flee", .seconds = 1, .transit = "on_duty"},
    };
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        lode_define_state(into, &states[i]);
}

static inline void define_sentry(lode_builder *into)
{
    const lode_request_def requests[] = {
        {.name = "move",
         .kind = LODE_JOB,
         .priority = 1,
         .duration = 3,
         .exit = "rest",
         .twins = LODE_NAMES("stand_fire", "walk_fire")},
        {.name = "fire", .kind = LODE_STATE, .priority = 2, .resume = true},
        {.name = "repair", .timeout = 2},
    };
    const lode_rule_def rules[] = {
        {.to = "flee", .when_fn = {sentry_panics}, .steady = 0.25, .priority = 5},
        {.state = "on_duty", .to = "flee", .when = "fear > 5", .steady = 0.5},
        {.state = "idle", .to = "listen", .after = 0.5},
    };
    lode_define_machine(into, &(lode_machine_def){.name = "sentry", .start = "on_duty"});
    lode_define_param(into, &(lode_param_def){"fear", false, 0});
    lode_define_param(into, &(lode_param_def){"armed", true, 1});
    lode_define_subset(into, &(lode_subset_def){.name = "tame", .disable = LODE_NAMES("fire")});
    lode_define_on(into, &(lode_on_def){.message = "hit", .to = "flee"});
    lode_define_on(into, &(lode_on_def){.message = "noise", .handler = {sentry_takes_fright}});
    define_sentry_states(into);
    for (size_t i = 0; i < 3; i++) {
        lode_define_request(into, &requests[i]);
        lode_define_rule(into, &rules[i]);
    }
}

static inline lode_machine *make_sentry(void)
{
    lode_builder *own = lode_builder_create(NULL);
    lode_machine *made;
    define_sentry(own);
    lode_builder_finish(own, &made);
    lode_builder_destroy(own);
    return made;
}

static inline uint32_t next_roll(uint32_t *seed)
{
    *seed = *seed * 1664525U + 1013904223U;
    return *seed >> 8;
}

/* Makes the one call that the roll stands for. Its data is below 50. */
static inline lode_status prod_sentry(lode_agent who, uint32_t roll)
{
    static const char *const messages[] = {"hit", "noise", "noise", "gossip"};
    uint32_t pick = roll / 16;
    lode_data data = pick / 16 % 50;
    lode_id message;
    lode_status status;
    switch (roll % 16) {
    case 0:
    case 1:
    case 2:
    case 3:
    case 4:
        return lode_agent_request(who, (lode_id)(pick % 3), data, LODE_DECLARED, NULL);
    case 5:
    case 6:
    case 7:
        return lode_agent_cancel(who, (lode_id)(pick % 3), NULL);
    case 8:
        return lode_agent_change(who, (lode_id)(pick % 9), data, (int32_t)(pick % 4));
    case 9:
    case 10:
        status = lode_world_message(who.world, messages[pick % 4], &message);
        return status ? status : lode_agent_send(who, message, data, (double)(pick % 7) / 4);
    case 11:
        return lode_agent_set_boolean(who, SENTRY_ARMED, pick % 4 > 0);
    case 12:
        return lode_agent_set_subset(who, pick % 4 == 0);
    default:
        return lode_agent_set_number(who, SENTRY_FEAR, (double)(pick % 10));
    }
}

static inline uint64_t hash_onto(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

/* Writes the checksum that ends a save, so that a changed one is read all the same. */
static inline void mend_checksum(unsigned char *bytes, size_t size)
{
    uint64_t hash = hash_onto(0xcbf29ce484222325U, bytes, size - 8);
    for (size_t i = 0; i < 8; i++)
        bytes[size - 8 + i] = (unsigned char)(hash >> 8 * i);
}

/* The agent's save as bytes, or NULL. */
static inline const lode_bytes *bytes_of(lode_agent who)
{
    const lode_save *save;
    const lode_bytes *bytes = NULL;
    if (lode_agent_save(who, &save) == LODE_OK)
        lode_save_encode(who.world, save, &bytes);
    lode_free(save);
    return bytes;
}

#endif
