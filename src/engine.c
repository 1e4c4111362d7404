/* The engine as one unit: the compiler inlines across files, and only lode_* has a symbol. */
#define LODE_ONE_UNIT

/* For the file reader, which needs POSIX even under -std=c11. */
#if !defined(_WIN32) && !defined(_XOPEN_SOURCE)
#define _XOPEN_SOURCE 700
#endif
#if !defined(_WIN32) && !defined(_FILE_OFFSET_BITS)
#define _FILE_OFFSET_BITS 64
#endif

#include "base/memory.c"
#include "base/names.c"
#include "base/number.c"
#include "base/pool.c"
#include "base/text.c"

#include "machine/reading.c"
#include "machine/wording.c"

#include "builder/assembly.c"
#include "builder/builder.c"
#include "builder/edges.c"
#include "builder/expression_compiler.c"
#include "builder/expression_parser.c"
#include "builder/guards.c"
#include "builder/hierarchy.c"
#include "builder/on_tables.c"
#include "builder/problems.c"
#include "builder/requests.c"
#include "builder/rules.c"
#include "builder/states.c"
#include "builder/subsets.c"
#include "builder/tags.c"

#include "check/check.c"
#include "check/flow.c"
#include "check/names.c"
#include "check/requests.c"
#include "check/rules.c"
#include "check/solver.c"

#include "gem/arguments.c"
#include "gem/blocks.c"
#include "gem/definitions.c"
#include "gem/files.c"
#include "gem/findings.c"
#include "gem/keywords.c"
#include "gem/lexer.c"
#include "gem/loader.c"
#include "gem/paths.c"
#include "gem/reader_posix.c"
#include "gem/reader_windows.c"
#include "gem/splicer.c"
#include "gem/twins.c"
#include "gem/values.c"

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

#include "runtime/why/explain.c"
#include "runtime/why/why.c"

#include "runtime/save/bytes.c"
#include "runtime/save/reload.c"
#include "runtime/save/restore.c"
#include "runtime/save/save.c"
