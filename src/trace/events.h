/* The lines that a trace has for each event of the world. */
#ifndef LODE_TRACE_EVENTS_H
#define LODE_TRACE_EVENTS_H

#include "recorder.h"

/* Brings the trace to the world's tick and moment. Call it before writing an event's line. */
INTERNAL void keep_up_with_world(recorder *rec);
INTERNAL void write_event(recorder *rec, const lode_event *event);

#endif
