/* Writing what has changed about an agent though no event tells of it. */
#ifndef LODE_TRACE_SAMPLES_H
#define LODE_TRACE_SAMPLES_H

#include "recorder.h"

/* Each takes an agent or a layer that is followed, and writes only what is new. */
INTERNAL void sample_clock(recorder *rec, const agent *a);
INTERNAL void sample_windows(recorder *rec, const agent *a);
/* This one takes only an agent. */
INTERNAL void sample_speed_and_pause(recorder *rec, const agent *outer);
/* All of it, with its losses and its why. `key` is its agent's key_of_whys. */
INTERNAL void sample_record(recorder *rec, agent *a, uint64_t key);

#endif
