/* The engine as one unit: the compiler inlines across files, and only lode_* has a symbol. */
#define LODE_ONE_UNIT

#include "base/memory.c"
#include "base/names.c"
#include "base/number.c"
#include "base/pool.c"
#include "base/text.c"

/* graph */

/* gem */

/* runtime */
