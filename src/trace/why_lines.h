/* An agent's why, as a trace holds it. */
#ifndef LODE_TRACE_WHY_LINES_H
#define LODE_TRACE_WHY_LINES_H

#include "recorder.h"

/* The number of the record's why, whose lines are written if they are new. `key` is its agent's
 * key_of_whys. */
INTERNAL uint64_t define_why(recorder *rec, agent *a, uint64_t key);
/* A loss stays in a why until the next of its kind, but is written once. */
INTERNAL void write_losses(recorder *rec, agent *a);

#endif
