/* A machine with playheads, fades, a draw, kept messages and states that resume. The kept save of
 * format 3 depends on it, so do not change it. */
#ifndef JUGGLER_H
#define JUGGLER_H

#include "duellist.h"

static inline lode_machine *make_juggler_hands(void)
{
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "hands", .start = "open"});
    lode_define_state(b, &(lode_state_def){.name = "open", .seconds = 0.3, .transit = "shut"});
    lode_define_state(b, &(lode_state_def){.name = "shut", .seconds = 0.5, .loop = true});
    return finish_duellist_part(b);
}

static inline lode_machine *make_juggler(void)
{
    const lode_state_def states[] = {
        {.name = "show", .start = "toss", .resume = true, .speed = {.expression = "stamina / 8"}},
        {.name = "toss",
         .parent = "show",
         .seconds = 0.4,
         .loop = true,
         .defer = LODE_NAMES("tip")},
        {.name = "spin", .parent = "show", .seconds = 0.7, .transit = "toss"},
        {.name = "bow", .seconds = 0.5, .transit = "show", .fade = {0.3}},
        {.name = "gone", .final = true},
    };
    lode_machine *hands = make_juggler_hands();
    lode_builder *b = lode_builder_create(NULL);
    lode_define_machine(b, &(lode_machine_def){.name = "juggler", .start = "show"});
    lode_define_param(b, &(lode_param_def){.name = "stamina", .value = 10});
    for (size_t i = 0; i < sizeof states / sizeof *states; i++)
        lode_define_state(b, &states[i]);
    lode_define_rule(b, &(lode_rule_def){"toss", "spin", .after = 1, .weight = {2}, .fade = {0.2}});
    lode_define_rule(b, &(lode_rule_def){"toss", "bow", .after = 1, .weight = {1}});
    lode_define_cue(b, &(lode_cue_def){"show", 0.1, {duellist_tires, NULL}});
    lode_define_on_item(b, &(lode_on_item_def){"spin", "tip", .to = "bow", .offset = {0.25}});
    lode_define_on_item(b, &(lode_on_item_def){.message = "clap", .to = "bow"});
    lode_define_on_item(b, &(lode_on_item_def){.message = "boo", .to = "gone"});
    lode_define_layer(b, &(lode_layer_def){.state = "show", .machine = hands});
    lode_machine *juggler = finish_duellist_part(b);
    lode_machine_destroy(hands);
    return juggler;
}

#endif
