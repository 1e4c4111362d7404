/* All that the runtime offers to the folders above it: why, save and trace. */
#ifndef LODE_RUNTIME_RUNTIME_H
#define LODE_RUNTIME_RUNTIME_H

#include "changes.h"
#include "clock.h"
#include "deferred.h"
#include "errors.h"
#include "handlers.h"
#include "layers.h"
#include "messages.h"
#include "moves.h"
#include "observers.h"
#include "params.h"
#include "population.h"
#include "requests.h"
#include "runs.h"
#include "schedule.h"
#include "spawn.h"
#include "stops.h"
#include "tick.h"
#include "timeline.h"

/* ---- save/ ---- */

INTERNAL lode_status check_format(lode_world *world, const lode_save *save);
INTERNAL const rule *find_steady_rule(const agent *a, const lode_saved_steady *named);
INTERNAL lode_saved_steady name_steady_rule(const lode_machine *machine, const rule *of);
INTERNAL lode_status read_save(lode_world *world, agent *staged, const lode_save *save);
INTERNAL void emit_restored(lode_world *world, agent *a, lode_id from);

#endif
