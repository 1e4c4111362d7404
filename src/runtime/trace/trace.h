/* What the rest of the runtime needs from the recorder. */
#ifndef LODE_TRACE_H
#define LODE_TRACE_H

#include "../runtime.h"

/* Frees the world's recorders, and writes nothing more. */
INTERNAL void free_recorders(lode_world *world);

#endif
