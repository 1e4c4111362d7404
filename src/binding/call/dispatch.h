/* Calling a Lua function as a handler of the engine. */
#ifndef LODE_BINDING_CALL_DISPATCH_H
#define LODE_BINDING_CALL_DISPATCH_H

#include "../util/common.h"

BINDING lode_answer run_lua_handler(const lode_call *call);

#endif
