/* Beginning and ending the lines of a trace. */
#ifndef LODE_TRACE_LINES_H
#define LODE_TRACE_LINES_H

#include "json.h"
#include "recorder.h"

/* Begins a line of that kind, and returns where the rest of it goes. */
INTERNAL text *begin_line(recorder *rec, const char *kind);
/* The same for a line about an agent or a layer, at the moment in hand. With NULL it is about
 * nobody. */
INTERNAL text *begin_event_line(recorder *rec, const char *kind, const agent *a);
INTERNAL void end_line(recorder *rec);

/* Writes the world's tick and time. `jump` says why they did not follow the last, or is NULL. */
INTERNAL void write_tick_line(recorder *rec, const char *jump);

/* Gives the number of the definition in `json`, and writes it if it is new. It empties `json`. */
INTERNAL uint64_t define_once(recorder *rec, definition_kind kind, text *json);

#endif
