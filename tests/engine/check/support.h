/* More short ways to define a machine, for the checks of characters and layers. */
#ifndef CHECK_SUPPORT_H
#define CHECK_SUPPORT_H

#include "../builder/support.h"

#define ADD_ITEM(owner, ...) DEFINE(on_item, .state = owner, .message = __VA_ARGS__)
#define ADD_CUE(owner, time) DEFINE(cue, .state = owner, .seconds = time, .handler = HANDLER)
#define ADD_WINDOW(owner, ...) DEFINE(window, .state = owner, .tag = __VA_ARGS__)
#define ADD_LAYER(owner, inner, called)                                                            \
    DEFINE(layer, .state = owner, .machine = inner, .name = called)

/* Builds the machine in hand for use as a layer, and starts another. The caller destroys it. */
static inline lode_machine *take_as_layer(void)
{
    build();
    lode_machine *made = machine;
    machine = NULL;
    open_builder();
    return made;
}

#endif
