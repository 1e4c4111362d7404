/* The engine as one unit: the compiler inlines across files, and only lode_* has a symbol. */
#define LODE_ONE_UNIT

#include "gem/reader_features.h"

#include "base/unit.inc"

#include "machine/unit.inc"
#include "machine/words.c"

#include "builder/unit.inc"

#include "check/unit.inc"

#include "gem/unit.inc"

#include "runtime/agent.c"
#include "runtime/changes.c"
#include "runtime/errors.c"
#include "runtime/handlers.c"
#include "runtime/messages.c"
#include "runtime/moves.c"
#include "runtime/population.c"
#include "runtime/requests.c"
#include "runtime/runs.c"
#include "runtime/schedule.c"
#include "runtime/settle.c"
#include "runtime/spawn.c"
#include "runtime/tick.c"
#include "runtime/world.c"

#include "runtime/arbiter/admission.c"
#include "runtime/arbiter/arbiter.c"
#include "runtime/why/route_query.c"
#include "runtime/arbiter/routes.c"

#include "runtime/why/unit.inc"

#include "runtime/save/unit.inc"

#include "runtime/trace/unit.inc"
