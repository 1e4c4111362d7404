/* The traceback of an error in a handler. */
#ifndef LODE_BINDING_CALL_TRACEBACK_H
#define LODE_BINDING_CALL_TRACEBACK_H

#include "../util/common.h"

/* Pushes the thread's call stack from that level, as text. */
BINDING void push_traceback(lua_State *L, int self, lua_State *thread, int level);

/* The message handler of every protected call, with the world as its upvalue. It sets
 * ANCHOR_TRACEBACK, and leaves the error as it is, since `<close>` variables see it. */
BINDING int trace_error(lua_State *L);

/* Pushes ANCHOR_TRACEBACK, and clears it. */
BINDING void take_traceback(lua_State *L, int self);

#endif
