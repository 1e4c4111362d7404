/* Telling observers of events. */
#ifndef LODE_RUNTIME_OBSERVERS_H
#define LODE_RUNTIME_OBSERVERS_H

#include "world.h"

INTERNAL lode_event event_of(lode_event_kind kind);
/* `a` may be a layer, or NULL. */
INTERNAL void emit_event(lode_world *world, agent *a, lode_event *event);
/* For a call that has no context, or a moment at which no observer may run. It gives the work to
 * fill in, or NULL if nobody observes that kind. Without memory the event is left out. */
INTERNAL deferred_work *defer_event(lode_world *world, agent *a, lode_event_kind kind,
                                    lode_id name);
INTERNAL void emit_deferred_event(lode_world *world, const deferred_work *work);

static inline bool is_observed(const lode_world *world, lode_event_kind kind)
{
    return (world->observed >> kind & 1) != 0;
}

#endif
