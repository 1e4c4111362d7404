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
