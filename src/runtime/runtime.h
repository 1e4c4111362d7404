/* All that the runtime offers to the folders above it: why, save and trace. Each of its own folders
 * uses only those before it: core, state, decide, act and turn. */
#ifndef LODE_RUNTIME_RUNTIME_H
#define LODE_RUNTIME_RUNTIME_H

#include "turn/turn.h"

#endif
