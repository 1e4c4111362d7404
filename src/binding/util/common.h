/* What every file of the Lua module needs. It sees the engine through lodestate.h alone.
 *
 * Any Lua call that allocates may raise, and may run a finaliser that closes a world. So C memory
 * that is live across one belongs to a userdata, and an agent is looked up again after it. */
#ifndef LODE_BINDING_COMMON_H
#define LODE_BINDING_COMMON_H

#include "../../lodestate.h"
#include "../compat.h"

#include <string.h>

#ifdef LODE_ONE_UNIT
#define BINDING static
#else
#define BINDING
#endif

/* These are the engine's own macros, which are there already when the two are one unit. A FLATTEN
 * function has all that it calls inlined, the engine too, but for what is NEVER_INLINE. */
#if !defined(FLATTEN) && defined(__GNUC__)
#define FLATTEN __attribute__((flatten))
#define NEVER_INLINE __attribute__((noinline))
#elif !defined(FLATTEN)
#define FLATTEN
#define NEVER_INLINE
#endif

#if !defined(ASSERT) && defined(LODE_DEBUG)
#include <assert.h>
#define ASSERT(condition) assert(condition)
#elif !defined(ASSERT)
#define ASSERT(condition) ((void)(0 && (condition)))
#endif

#if !defined(STATIC_ASSERT) && defined(__cplusplus)
#define STATIC_ASSERT(condition, text) static_assert(condition, text)
#elif !defined(STATIC_ASSERT)
#define STATIC_ASSERT(condition, text) _Static_assert(condition, text)
#endif

#endif
