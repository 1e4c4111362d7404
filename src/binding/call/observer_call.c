/* Running Lua from an observer of the engine. */
#include "observer_call.h"
#include "../refs/world_box.h"
#include "errors.h"
#include "frame.h"
#include "protected_call.h"
#include "session.h"
#include "stack.h"

typedef struct observer_call {
    lode_agent about;
    protected_job job;
    const void *subject;
} observer_call;

static lode_answer run_observer_call(session *s, const void *subject)
{
    const observer_call *call = (const observer_call *)subject;
    error_source who = {call->about, LODE_NONE, "observer", LODE_NONE};
    if (!prepare_stack(s))
        return LODE_ERROR;
    return call_protected(s, call->job, call->subject, 0) == LODE_ERROR ? keep_error(s, &who)
                                                                        : LODE_NO;
}

lode_answer call_as_observer(void *context, const lode_world *world, lode_agent about,
                             protected_job job, const void *subject)
{
    observer_call call = {about, job, subject};
    return work_in_session(context, world, run_observer_call, &call);
}

typedef struct engine_report {
    lode_agent about;
    const char *message;
} engine_report;

static lode_answer keep_engine_report(session *s, const void *subject)
{
    const engine_report *report = (const engine_report *)subject;
    return prepare_stack(s) ? keep_engine_error(s, report->about, report->message) : LODE_ERROR;
}

void on_engine_error(void *user, lode_agent about, const char *message, void *context)
{
    engine_report report = {about, message};
    (void)work_in_session(context, ((const world_box *)user)->world, keep_engine_report, &report);
}
