/* A recording in progress. It is an observer of its world, and docs/inspector.md has its format.
 *
 * Putting a why into words costs as much as hundreds of turns. So the recorder hashes what a why
 * depends on (why_key.h), and asks for the words only when that hash is new. */
#ifndef LODE_TRACE_RECORDER_H
#define LODE_TRACE_RECORDER_H

#include "../runtime/world.h"
#include "memo.h"

/* The kinds of line that give a number to something, so that later lines can refer to it. */
typedef enum definition_kind {
    DEFINES_MACHINE,
    DEFINES_REASON,
    DEFINES_WHY,
    DEFINITION_KINDS
} definition_kind;

enum { LOST_KINDS = 3 }; /* a change, a request and a message */

/* What the trace has said of one agent or layer. */
typedef struct track {
    uint64_t why_key, lost_key;
    uint64_t why;      /* the last one written since its last move, or 0 */
    uint64_t decision; /* the why of the move in progress, or 0 */
    uint64_t losses[LOST_KINDS];
    uint64_t population;   /* its number */
    uint64_t listed_until; /* the world's serial when its requests were listed */
    /* A reader takes its time in the state to be `spent` at the world's time `since`, and to run
     * on at `rate`. */
    flicks spent, since;
    double rate;
    double speed;
    flicks pause_end; /* LODE_NEVER for a pause without an end, and 0 for none */
    ARRAY(lode_id) open_windows;
    uint32_t generation, number;
    bool is_wanted;   /* what the host's `follows` answered */
    bool is_followed; /* it has arrived in the trace, and has not left */
    bool is_listed;   /* in the recorder's `followed` */
} track;

typedef struct recorder {
    lode_world *world;
    lode_record_def def;
    text out;     /* the lines that the host has not been given yet */
    text scratch; /* a definition that may prove to be a repeat */
    memo known;
    uint64_t defined[DEFINITION_KINDS];
    ARRAY(track) tracks;      /* by slot */
    ARRAY(uint32_t) followed; /* the slots of agents, in order of arrival */
    uint64_t tick;            /* the last one written */
    flicks tick_time;
    flicks moment, written_moment; /* of the event in hand, and of the last line */
    bool in_tick;
    bool needs_host_line;
    bool has_failed; /* a function of the host's has, during this event */
    bool is_ending;  /* its last line is being handed over */
    bool is_stopped;
    unsigned busy; /* how many calls are using it, so that a stop must not free it */
} recorder;

#endif
