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
#include "runtime/clock.c"
#include "runtime/deferred.c"
#include "runtime/deliver.c"
#include "runtime/errors.c"
#include "runtime/exact_turn.c"
#include "runtime/extended_turn.c"
#include "runtime/handlers.c"
#include "runtime/invariants.c"
#include "runtime/layer_handles.c"
#include "runtime/layers.c"
#include "runtime/message_queue.c"
#include "runtime/moves.c"
#include "runtime/observers.c"
#include "runtime/params.c"
#include "runtime/population.c"
#include "runtime/priority.c"
#include "runtime/records.c"
#include "runtime/request_list.c"
#include "runtime/requests.c"
#include "runtime/runs.c"
#include "runtime/schedule.c"
#include "runtime/send.c"
#include "runtime/settle.c"
#include "runtime/spawn.c"
#include "runtime/stops.c"
#include "runtime/tick.c"
#include "runtime/timeline.c"
#include "runtime/world.c"

#include "runtime/arbiter/admission.c"
#include "runtime/arbiter/arbiter.c"
#include "runtime/arbiter/on_tables.c"
#include "runtime/arbiter/routes.c"

#include "runtime/why/route_query.c"
#include "runtime/why/unit.inc"

#include "runtime/parts/unit.inc"

#include "runtime/save/unit.inc"

#include "runtime/trace/unit.inc"
