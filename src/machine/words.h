/* How many values each public enum has. words.c has a word for each. */
#ifndef LODE_WORDS_H
#define LODE_WORDS_H

#include "../base/base.h"

enum {
    CAUSE_COUNT = LODE_BY_RELOAD + 1,
    VERDICT_COUNT = LODE_REPLACED + 1,
    EVENT_KIND_COUNT = LODE_EVENT_CLOCK_CHANGED + 1
};

#endif
