/* What a session keeps on the Lua stack for its handlers. */
#ifndef LODE_BINDING_CALL_STACK_H
#define LODE_BINDING_CALL_STACK_H

#include "frame.h"

/* Puts the SESSION_ values on the stack, and registers the pending spawn. False without memory,
 * or if calls nest too deep. */
BINDING bool prepare_stack(session *s);

/* Does that too, registers the call's agent, and puts the handler's machine on the stack. */
BINDING bool prepare_stack_for(session *s, const lode_call *call);

/* Keeps a handler of the session's machine on the stack, if the session is such a tick. */
BINDING bool keep_handler(session *s, const lode_call *call);
BINDING void forget_kept_handlers(session *s);

#endif
