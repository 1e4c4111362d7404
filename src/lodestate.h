/* Lodestate: a state machine runtime for games. This header gives the whole C interface, in
 * three parts: running, inspecting and saving.
 *
 * A builder makes a machine. A world ticks agents, each an instance of a machine.
 * A zeroed description struct is the default. Names are C strings, and are copied.
 * docs/semantics.md defines the behaviour; docs/c.md is the guide to this header. */
#ifndef LODESTATE_H
#define LODESTATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Define LODE_BUILD_DLL while you compile Lodestate into a DLL. */
#if !defined(LODE_API) && defined(_WIN32) && defined(LODE_BUILD_DLL)
#define LODE_API __declspec(dllexport)
#elif !defined(LODE_API)
#define LODE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define LODE_VERSION "0.1.0"

#include "public/running.h"

#include "public/inspecting.h"
#include "public/saving.h"

#ifdef __cplusplus
}
#endif

#endif
