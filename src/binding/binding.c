/* The Lua module as one unit. */
#define LODE_ONE_UNIT

#include "util/addresses.c"
#include "util/arguments.c"
#include "util/held.c"
#include "util/name_cache.c"
#include "util/values.c"

#include "refs/agent_refs.c"
#include "refs/data_refs.c"
#include "refs/machine_refs.c"
#include "refs/names.c"
#include "refs/refs.c"
#include "refs/script_machine.c"
#include "refs/status.c"
#include "refs/world_box.c"

#include "call/coroutines.c"
#include "call/dispatch.c"
#include "call/errors.c"
#include "call/protected_call.c"
#include "call/protected_tick.c"
#include "call/results.c"
#include "call/session.c"
#include "call/stack.c"

#include "api/agent_params.c"
#include "api/agent_read.c"
#include "api/agent_request.c"
#include "api/agent_send.c"
#include "api/agent_tick.c"
#include "api/agent_wait.c"
#include "api/world.c"
#include "api/world_new.c"
#include "api/world_observe.c"
#include "api/world_spawn.c"

#include "api/machine/unit.inc"
#include "api/save/unit.inc"
#include "api/source/unit.inc"

#include "host.c"
#include "module.c"
