/* The Lua module as one unit. */
#define LODE_ONE_UNIT

#include "util/module_state.c"
#include "util/sources.c"
#include "util/values.c"

#include "refs/agent_refs.c"
#include "refs/data_refs.c"
#include "refs/machine_refs.c"
#include "refs/names.c"
#include "refs/world_box.c"

#include "call/coroutines.c"
#include "call/dispatch.c"
#include "call/errors.c"
#include "call/lua_loop.c"
#include "call/session.c"
#include "call/tick.c"

#include "api/machine/agent_why.c"
#include "api/machine/describe.c"
#include "api/machine/machine.c"
#include "api/machine/plan.c"

#include "api/save/restore.c"
#include "api/save/rollback.c"
#include "api/save/save.c"
#include "api/save/table_reader.c"
#include "api/save/table_walk.c"
#include "api/save/table_writer.c"
#include "api/save/value_reader.c"
#include "api/save/value_writer.c"

#include "api/agent_control.c"
#include "api/agent_ffi.c"
#include "api/agent_read.c"
#include "api/observers.c"
#include "api/world.c"

#include "module.c"
