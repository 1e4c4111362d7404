/* Errors in handlers: caught with their traceback, kept during the call, reported after it. */
#ifndef LODE_BINDING_CALL_ERRORS_H
#define LODE_BINDING_CALL_ERRORS_H

#include "../refs/world_box.h"
#include "frame.h"

typedef struct error_source {
    lode_agent agent;
    lode_id state;
    const char *handler;
    lode_id message;
} error_source;

/* The message handler of every protected call, with the world as its upvalue. It sets
 * ANCHOR_TRACEBACK, which take_traceback pushes and clears. */
BINDING int trace_error(lua_State *L);
BINDING void take_traceback(lua_State *L, int self);

/* Pops an error, and keeps it until the call is over. Returns LODE_ERROR. */
BINDING lode_answer keep_error(session *s, const error_source *who);

/* The same where there is no room to keep it: the engine's own short text is then raised. */
BINDING lode_answer lose_error(session *s);

/* Pops an error that is no handler's. */
BINDING void drop_error(const session *s);

/* Hands the kept errors to on_error. Without one, it pushes the first from `first` on, and
 * returns false; likewise an error of on_error's own. */
BINDING bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost);

/* Pops the handler's failure, and keeps it. Returns LODE_ERROR. */
BINDING lode_answer fail_call(session *s, const lode_call *call);

#endif
