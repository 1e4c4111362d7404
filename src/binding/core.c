/* The loadable module `lodestate.core`: the engine and the binding as one unit, so that calls
 * between them inline. The engine is hidden, so it cannot clash with a copy in the host. */
#if defined(_WIN32)
#define LODE_LUA_API __declspec(dllexport)
#elif defined(__GNUC__)
#define LODE_API __attribute__((visibility("hidden")))
#define LODE_LUA_API __attribute__((visibility("default")))
#endif

#include "../engine.c"

#include "binding.c"
