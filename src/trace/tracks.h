/* Which agents and layers a trace follows, and their arrival in it. */
#ifndef LODE_TRACE_TRACKS_H
#define LODE_TRACE_TRACKS_H

#include "recorder.h"

/* NULL unless the trace follows that agent or layer. */
static inline track *track_of(const recorder *rec, const agent *a)
{
    track *t = a->slot < rec->tracks.count ? &rec->tracks.items[a->slot] : NULL;
    return t && t->is_followed && t->generation == a->generation ? t : NULL;
}

/* Follows an agent that is new to the trace, if the host wants it. `cause` says how it came. */
INTERNAL void consider_agent(recorder *rec, agent *outer, const char *cause);
/* Writes all of an agent or a layer, which replaces what the trace has said of it. */
INTERNAL void write_arrival(recorder *rec, agent *a, const char *cause);
/* Writes whatever is new about an agent that is followed, and about its layers. */
INTERNAL void sample_agent(recorder *rec, agent *outer);
INTERNAL void sample_all_agents(recorder *rec);
/* Writes every agent of the world anew, and the removal of those that it has not got. */
INTERNAL void write_all_agents(recorder *rec, const char *cause);
INTERNAL void free_tracks(recorder *rec);

/* These lines are written both on arrival and for an event. */
INTERNAL void write_request_line(recorder *rec, const agent *a, lode_id id, int32_t priority);
INTERNAL void write_param_line(recorder *rec, const agent *outer, lode_id id, double value);
/* `sent` has the fields of a LODE_EVENT_SENT. */
INTERNAL void write_sent_line(recorder *rec, const agent *outer, const lode_event *sent);

#endif
