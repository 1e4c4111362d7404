/* Numbers to and from text. libc follows the locale's decimal point; machines must not. */
#include "base.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NUMERAL = 200 };

/* Unlike localeconv, this is safe on any thread. */
static number_text locale_point(void)
{
    number_text half = ZEROED;
    number_text point = ZEROED;
    (void)snprintf(half.digits, sizeof half.digits, "%.1f", 0.5);
    memcpy(point.digits, half.digits + 1, strlen(half.digits) - 2);
    return point;
}

NEVER_INLINE number_text number_format(double value)
{
    number_text out = ZEROED;
    for (int precision = 15; precision <= 17; precision++) {
        (void)snprintf(out.digits, sizeof out.digits, "%.*g", precision, value);
        if (strtod(out.digits, NULL) == value)
            break;
    }
    number_text point = locale_point();
    char *at = strstr(out.digits, point.digits);
    if (at) {
        const char *rest = at + strlen(point.digits);
        *at = '.';
        memmove(at + 1, rest, strlen(rest) + 1);
    }
    return out;
}

bool number_parse(const char *bytes, size_t size, double *value)
{
    number_text point = locale_point();
    char local[LONGEST_NUMERAL + sizeof point];
    size_t length = 0;
    bool has_point = false;
    if (size == 0 || size > LONGEST_NUMERAL)
        return false;

    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '.' && !has_point) {
            memcpy(local + length, point.digits, sizeof point.digits);
            length += strlen(point.digits);
            has_point = true;
        } else if (bytes[i] && strchr("0123456789abcdefABCDEFxXpP+-", bytes[i])) {
            local[length++] = bytes[i];
        } else {
            return false;
        }
    }
    local[length] = '\0';
    char *end;
    *value = strtod(local, &end);
    return end == local + length;
}
