/* The Lua module as one unit. */
#define LODE_ONE_UNIT

/* shared */
#include "module.c"
#include "name_cache.c"
#include "values.c"

/* machines */
#include "build.c"
#include "describe.c"
#include "machine.c"
#include "sources.c"

/* worlds */
#include "anchors.c"
#include "arguments.c"
#include "asking.c"
#include "coroutines.c"
#include "data.c"
#include "dispatch.c"
#include "failures.c"
#include "guarded_tick.c"
#include "host.c"
#include "objects.c"
#include "observers.c"
#include "reloading.c"
#include "restoring.c"
#include "roster.c"
#include "saving.c"
#include "session.c"
#include "spawning.c"
#include "telling.c"
#include "uses.c"
#include "why_table.c"
#include "world_methods.c"
