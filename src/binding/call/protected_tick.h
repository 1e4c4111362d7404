/* A tick under one protected call. */
#ifndef LODE_BINDING_CALL_PROTECTED_TICK_H
#define LODE_BINDING_CALL_PROTECTED_TICK_H

#include "frame.h"

/* lode_world_tick, with one protected call for all the handlers that allow it. */
BINDING lode_status tick_protected(session *s, double dt, void *context);

#endif
