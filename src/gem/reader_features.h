/* What the file reader asks of the C library. It must come before any system header. */
#ifndef LODE_READER_FEATURES_H
#define LODE_READER_FEATURES_H

#if !defined(_WIN32) && !defined(LODE_NO_FILES)

/* The reader needs POSIX, even under -std=c11. */
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif

/* Without this, _XOPEN_SOURCE hides O_NOFOLLOW on Apple's systems. */
#if defined(__APPLE__) && !defined(_DARWIN_C_SOURCE)
#define _DARWIN_C_SOURCE
#endif

#endif

#endif
