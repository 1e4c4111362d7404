/* Reporting what is wrong with a definition. */
#ifndef LODE_PROBLEMS_H
#define LODE_PROBLEMS_H

#include "../machine/wording.h"

/* An error with the code "invalid". */
INTERNAL void problem_invalid(lode_builder *builder, site at, const char *format, ...)
    FORMATS(3, 4);
/* An error whose text is `before`, a name in quotes and `after`. */
INTERNAL void problem_naming(lode_builder *builder, site at, const char *before, const char *name,
                             const char *after);
/* Stops the builder with an error such as "over the limit of 65000 states". */
INTERNAL void problem_limit(lode_builder *builder, site at, long limit, const char *what);

typedef enum wanted_name {
    WANTED_STATE,
    WANTED_SUBSET,
    WANTED_REQUEST,
    WANTED_TAG, /* from here on, a lenient place makes it a warning */
    WANTED_CONDITION,
    WANTED_ENTRY,
    WANTED_EXIT,
    WANTED_DISABLED /* always a warning, since disabling nothing does no harm */
} wanted_name;

INTERNAL void problem_unknown(lode_builder *builder, site at, wanted_name wanted, const char *name);
/* Adds ` (did you mean "chase"?)` if a name in the space is near. */
INTERNAL bool problem_suggest(lode_builder *builder, text *out, lode_space space, const char *name);
INTERNAL bool problem_suggest_among(lode_builder *builder, text *out, const name_table *known,
                                    const char *name);
/* problem_begin starts a message with its site. problem_end records the message and frees it. */
INTERNAL text problem_begin(lode_builder *builder, site at);
INTERNAL void problem_end(lode_builder *builder, site at, text *message, bool is_error,
                          const char *code, const char *subject);

#endif
