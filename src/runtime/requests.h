/* An agent's requests, from the call to the ending. */
#ifndef LODE_RUNTIME_REQUESTS_H
#define LODE_RUNTIME_REQUESTS_H

#include "request_list.h"

/* Sets what follows from the request's id and `exit_of`: its kind, and whether it interrupts. */
INTERNAL void classify_request(const lode_machine *machine, pending_request *r);
INTERNAL void renew_request(const lode_world *world, const agent *a, pending_request *r);
/* Makes the node the agent's latest arrival, as if just called. */
INTERNAL void init_request(lode_world *world, agent *a, pending_request *r, lode_id id,
                           int32_t priority, lode_id exit_of);
INTERNAL void end_request(lode_world *world, agent *a, pending_request **link, lode_ending ending);
/* Step 3 of the tick. */
INTERNAL void age_requests(lode_world *world, agent *a);
/* With exact timing, jobs and actions age at the start of a turn, and timeouts fire at stops. */
INTERNAL void age_jobs_and_actions(lode_world *world, agent *a);
INTERNAL void end_timed_out_requests(lode_world *world, agent *a);
/* True if any ended. */
INTERNAL bool end_reached_requests(lode_world *world, agent *a);
/* Before a move to that leaf. `mover` is the request that makes it, or LODE_NONE. */
INTERNAL void end_displaced_requests(lode_world *world, agent *a, const state *to, lode_id mover);
INTERNAL void emit_requested(lode_world *world, agent *a, lode_id id, int32_t priority);
/* For a layer that stops. It may run again before the endings of its jobs are reported. */
INTERNAL void drop_exits_to_queue(lode_world *world, const agent *layer);
INTERNAL void report_ending(lode_world *world, const deferred_work *ended);
/* When ageing next has work to do. */
INTERNAL flicks next_ageing(const agent *a);

/* Whether the state has the request's tag. */
static inline bool serves(const lode_machine *machine, const state *s, lode_id request_id)
{
    return has_tag(machine, s, machine->requests[request_id].tag);
}

/* Jobs and state requests stay once reached, and hold their tag. */
static inline bool is_lasting(const pending_request *r)
{
    return r->kind >= LODE_JOB;
}

#endif
