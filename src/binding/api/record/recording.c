/* The engine's recorder, for lua/lodestate/record.lua. */
#include "recording.h"

void put_recording_functions(lua_State *L)
{
    (void)L;
}
