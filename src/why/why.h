/* Finding out why an agent does what it does, and saying it in words. */
#ifndef LODE_RUNTIME_WHY_H
#define LODE_RUNTIME_WHY_H

#include "../runtime/runtime.h"

/* One why in the making, for an agent or for one layer. */
typedef struct inquiry {
    decision d;
    lode_why *why;
    arena *storage;
    text words;
    bool marks_times;
    size_t pending_count; /* of messages, with those that are not shown */
} inquiry;

/* ---- why.c ---- */

/* With `marks_times`, the words do not change as the agent's clock runs. Each number of seconds
 * that does is then written as "\001+N\002" (the time since N) or "\001-N\002" (the time until N,
 * or 0), where N is in flicks after the entry to the leaf. Such a why has no `text` or
 * `layers`. */
INTERNAL lode_status make_why(lode_world *world, agent *a, bool marks_times,
                              const lode_why **result);

/* ---- explain.c ---- */

INTERNAL void add_seconds(text *out, flicks time);
INTERNAL void add_time_until(inquiry *q, flicks moment);
/* `winner` is the candidate that moves, if one has come before this one. */
INTERNAL void explain_candidate(inquiry *q, const candidate *c, const candidate *winner);
/* Whether both are weighted rules of one list. */
INTERNAL bool is_in_same_draw(const decision *d, const candidate *one, const candidate *other);
/* What cuts the route, without the verdict's own words. */
INTERNAL void explain_no_route(decision *d, const route_query *query, ruling why, text *out);
INTERNAL void explain_lost_item(inquiry *q, const lost_item *lost);
/* What keeps the leaf from finishing. */
INTERNAL void explain_waiting(inquiry *q);
/* The message that an unhandled one may have been meant to be, or NULL. */
INTERNAL const char *meant_message(const decision *d, const lost_item *lost);
/* The `on` entry of that state, or of the machine, for one of the world's messages; or NULL. */
INTERNAL const on_entry *on_entry_for(const decision *d, lode_id holder, lode_id message);
/* The table that did not take the lost message, or NULL if that is not why it was lost. */
INTERNAL const on_item *refusing_table(const decision *d, const lost_item *lost);
/* "request work", "the change to flee" or "rule 2 of patrol". */
INTERNAL void add_candidate_name(const decision *d, const candidate *c, text *out);
/* Names the winner, and says why it ranks before the loser. */
INTERNAL void explain_rank(const decision *d, const candidate *winner, const candidate *loser,
                           bool is_now, text *out);
/* The lost item and what beat it, as candidates. False if the winner was not noted. */
INTERNAL bool recall_contest(const decision *d, const lost_item *lost, candidate *winner,
                             candidate *loser);

/* ---- why_text.c ---- */

/* Sets the why's `text` from its other fields. Its layers must have theirs already. */
INTERNAL void write_why(inquiry *q);
/* The same for a layer that is not running. */
INTERNAL void write_stopped_why(inquiry *q);

static inline bool counts_rounds(const lode_machine *machine, const rule *r)
{
    const expression *test = r->when.test;
    return test && test->param_count > 0 && machine->param_is_private[test->params[0]];
}

/* Whether it is a rule that leads from step to step, and that no user wrote. */
static inline bool joins_steps(const inquiry *q, const lode_reason *reason)
{
    const lode_machine *machine = q->d.machine;
    const rule *r = reason->cause == LODE_BY_RULE ? &machine->rules[reason->rule] : NULL;
    if (!r || r->state == LODE_NONE || machine->states[r->state].step == LODE_NO_STEP)
        return false;
    return machine->states[r->state].step != LODE_STEP_WAIT || counts_rounds(machine, r);
}

#endif
