/* The engine as one unit: the compiler inlines across files, and only lode_* has a symbol. */
#define LODE_ONE_UNIT

/* For the file reader, which needs POSIX even under -std=c11. */
#if !defined(_WIN32) && !defined(_XOPEN_SOURCE)
#define _XOPEN_SOURCE 700
#endif
#if !defined(_WIN32) && !defined(_FILE_OFFSET_BITS)
#define _FILE_OFFSET_BITS 64
#endif

#include "base/unit.inc"

#include "machine/unit.inc"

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
#include "runtime/arbiter/route_query.c"
#include "runtime/arbiter/routes.c"

#include "runtime/why/unit.inc"

#include "runtime/save/unit.inc"
