/* The Lua module as one unit. */
#define LODE_ONE_UNIT

#include "util/arguments.c"
#include "util/name_cache.c"
#include "util/values.c"

#include "refs/agent_refs.c"
#include "refs/data_refs.c"
#include "refs/machine_refs.c"
#include "refs/refs.c"
#include "refs/world_box.c"

#include "call/coroutines.c"
#include "call/dispatch.c"
#include "call/errors.c"
#include "call/protected_tick.c"
#include "call/session.c"

#include "api/agent_read.c"
#include "api/agent_request.c"
#include "api/world.c"
#include "api/world_observe.c"
#include "api/world_spawn.c"

#include "api/machine/agent_why.c"
#include "api/machine/build.c"
#include "api/machine/describe.c"
#include "api/machine/machine.c"

#include "api/save/agent_restore.c"
#include "api/save/agent_save.c"
#include "api/save/world_reload.c"

#include "api/source/sources.c"

#include "host.c"
#include "module.c"
