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

/* graph */
#include "graph/assembly.c"
#include "graph/builder.c"
#include "graph/check.c"
#include "graph/check_flow.c"
#include "graph/check_names.c"
#include "graph/check_requests.c"
#include "graph/check_rules.c"
#include "graph/edges.c"
#include "graph/expression_compiler.c"
#include "graph/expression_parser.c"
#include "graph/guards.c"
#include "graph/hierarchy.c"
#include "graph/on_tables.c"
#include "graph/problems.c"
#include "graph/reading.c"
#include "graph/requests.c"
#include "graph/rules.c"
#include "graph/solver.c"
#include "graph/states.c"
#include "graph/subsets.c"
#include "graph/tags.c"
#include "graph/wording.c"

/* gem */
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

/* runtime */
#include "runtime/agent.c"
#include "runtime/arbiter.c"
#include "runtime/changes.c"
#include "runtime/errors.c"
#include "runtime/explain.c"
#include "runtime/gates.c"
#include "runtime/handlers.c"
#include "runtime/lifetime.c"
#include "runtime/messages.c"
#include "runtime/moves.c"
#include "runtime/plan.c"
#include "runtime/population.c"
#include "runtime/reload.c"
#include "runtime/requests.c"
#include "runtime/restore.c"
#include "runtime/routes.c"
#include "runtime/runs.c"
#include "runtime/save.c"
#include "runtime/save_bytes.c"
#include "runtime/schedule.c"
#include "runtime/settle.c"
#include "runtime/tick.c"
#include "runtime/why.c"
#include "runtime/world.c"
