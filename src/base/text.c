/* Growing strings, for diagnostics and explanations. */
#include "base.h"

#include <stdio.h>

text text_make(const lode_allocator *allocator)
{
    text made = ZEROED;
    made.allocator = allocator_or_libc(allocator);
    return made;
}

/* Lengthens the text, and returns where the new bytes go. */
static char *text_extend(text *out, size_t size)
{
    if (out->failed || !ARRAY_RESERVE(&out->allocator, out->bytes, out->bytes.count + size + 1)) {
        out->failed = true;
        return NULL;
    }
    char *added = out->bytes.items + out->bytes.count;
    added[size] = '\0';
    out->bytes.count += size;
    return added;
}

void text_add_bytes(text *out, const char *bytes, size_t size)
{
    char *added = text_extend(out, size);
    if (added && bytes)
        memcpy(added, bytes, size);
}

void text_add_list(text *out, const char *format, va_list arguments)
{
    va_list measured;
    va_copy(measured, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measured);
    va_end(measured);

    char *added = text_extend(out, size);
    if (added)
        (void)vsnprintf(added, size + 1, format, arguments);
}

void text_add(text *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(out, format, arguments);
    va_end(arguments);
}

const char *text_string(const text *out)
{
    return out->bytes.count > 0 ? out->bytes.items : "";
}

const char *text_keep(text *out, arena *storage)
{
    const char *kept = arena_copy(storage, text_string(out), out->bytes.count);
    storage->failed |= out->failed;
    out->bytes.count = 0;
    return kept ? kept : "";
}

void text_free(text *out)
{
    ARRAY_FREE(&out->allocator, out->bytes);
    *out = text_make(&out->allocator);
}
