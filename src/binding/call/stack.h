/* What a session keeps on the Lua stack for its handlers. */
#ifndef LODE_BINDING_CALL_STACK_H
#define LODE_BINDING_CALL_STACK_H

#include "../refs/world_box.h"
#include "frame.h"

/* Puts the SESSION_ values on the stack, and enrols the pending spawn. False without memory. */
BINDING bool prepare_stack(session *s);

/* That, and whatever else a handler needs when its machine is not the session's. */
BINDING bool prepare_stack_for(session *s, const lode_call *call);
BINDING void note_c_host(world_box *box);

/* Keeps a handler of the session's machine on the stack, if the session is such a tick. */
BINDING bool keep_handler(session *s, const lode_call *call);
BINDING void forget_kept_handlers(session *s);

#endif
