/* The engine's recorder, for lua/lodestate/record.lua. */
#ifndef LODE_BINDING_API_RECORDING_H
#define LODE_BINDING_API_RECORDING_H

#include "../../util/common.h"

/* Puts `start_recording` in the table at the top. */
BINDING void put_recording_functions(lua_State *L);

#endif
