/* Reporting the kept errors, once the call into the engine is over. */
#ifndef LODE_BINDING_CALL_ON_ERROR_H
#define LODE_BINDING_CALL_ON_ERROR_H

#include "../refs/world_box.h"

BINDING bool has_on_error(lua_State *L, int self);

/* The outermost call hands the kept errors to on_error. If the world has none, any call takes the
 * errors from `first` on. False if that pushed an error to raise: the first of them, or the first
 * that on_error raised. */
BINDING bool report_errors(lua_State *L, int self, world_box *box, int first, bool is_outermost);

#endif
