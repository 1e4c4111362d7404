/* The code of every warning, whichever part of the engine reports it. */
#include "check.h"

/* docs/checks.md and docs/gem.md explain each one. */
static const char *const warning_codes[] = {
    /* The checks. */
    "after-end", "dead-end", "early-exit", "forbidden-transit", "incomplete", "instant-cycle",
    "near-miss", "never-true", "not-final", "open-name", "oscillation", "shadowed", "unreachable",
    "unserved", "unserved-in-subset",
    /* The builder. */
    "too-many", "unknown-request", "unknown-tag",
    /* The Gem loader. */
    "comma", "comment", "duplicate", "file", "late-tag", "limit", "missing-argument",
    "one-tick-job", "outside-fsm", "split", "syntax", "unknown-keyword", "unknown-macro",
    "unknown-switch", "untagged", "unused-overlay"};

const char *lode_warning_code(size_t index)
{
    return index < COUNT_OF(warning_codes) ? warning_codes[index] : NULL;
}

bool is_warning_code(const char *code)
{
    for (size_t i = 0; i < COUNT_OF(warning_codes); i++)
        if (strcmp(warning_codes[i], code) == 0)
            return true;
    return false;
}
