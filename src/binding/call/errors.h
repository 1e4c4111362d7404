/* Errors in handlers: caught with their traceback, kept during the call, reported after it. */
#ifndef LODE_BINDING_CALL_ERRORS_H
#define LODE_BINDING_CALL_ERRORS_H

#include "frame.h"

/* A kept error is a list of these. */
enum { KEPT_MESSAGE = 1, KEPT_AGENT, KEPT_DETAILS, KEPT_RAISED };

/* Where an error happened. */
typedef struct error_source {
    lode_agent agent;
    lode_id state;
    const char *handler; /* NULL for an error of the engine's own */
    lode_id message;
} error_source;

/* Pops an error, and keeps it until the call is over. Returns LODE_ERROR. */
BINDING lode_answer keep_error(session *s, const error_source *who);

/* The same where there is no room to keep it: the engine's own short text is then raised. */
BINDING lode_answer lose_error(session *s);

/* Pops an error that is no handler's. */
BINDING void drop_error(const session *s);

/* Pops the handler's failure, and keeps it. Returns LODE_ERROR. */
BINDING lode_answer fail_call(session *s, const lode_call *call);

/* Keeps an error that the engine found. Its message names the agent already. */
BINDING lode_answer keep_engine_error(session *s, lode_agent about, const char *message);

#endif
