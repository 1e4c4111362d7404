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

#endif
