/* Calling a Lua function as a handler of the engine. */
#ifndef LODE_BINDING_CALL_DISPATCH_H
#define LODE_BINDING_CALL_DISPATCH_H

#include "frame.h"

/* The `fn` of every handler that is a Lua function. */
BINDING lode_answer run_lua_handler(const lode_call *call);

/* Pops a handler's results, of which there is at least one, and asks for the change that they name.
 */
BINDING lode_answer take_change(session *s, const lode_call *call, int count);

#endif
