/* The loader of Gem's text format. Text flows one way:
 * files -> tokens, with includes and macros expanded -> a tree of blocks -> the builder. */
#ifndef LODE_GEM_H
#define LODE_GEM_H

#include "../base/base.h"

/* docs/limits.md states each of these. */
enum {
    GEM_MAX_FILE = 16 << 20,     /* bytes */
    GEM_MAX_EXPANDED = 32 << 20, /* bytes after expansion, and also bytes read */
    GEM_MAX_EXPANSIONS = 1 << 20,
    GEM_MAX_ITEMS = 1 << 21, /* blocks and values inside machines */
    GEM_MAX_PATHS = 10000,   /* looked up, found or not */
    GEM_MAX_PATH = 4000,     /* bytes */
    GEM_MAX_DEPTH = 64,      /* of includes, macros and mods together; and of blocks */
    GEM_MAX_MACROS = 65000,
    GEM_MAX_ARGUMENTS = 64,
    GEM_MAX_PARTS = 16,
    GEM_MAX_ERRORS = 100,
    GEM_MAX_WARNINGS = 1000
};

/* ---- Text and places ---- */

typedef struct gem_span {
    const char *bytes;
    size_t size;
} gem_span;

/* For "%.*s": enough of the text to recognise it. */
#define GEM_SHOWN(span) (int)((span).size < 80 ? (span).size : 80), (span).bytes

/* An argument is not as long as the `%0` that it replaces. A mark gives the column in the file of
 * the byte at `offset` in the expanded text. */
typedef struct gem_column_mark {
    uint32_t offset, column;
} gem_column_mark;

/* A stretch of text being read, which knows where in its file each byte was written. */
typedef struct gem_cursor {
    const char *bytes;
    uint32_t at, end;
    uint32_t line, column;
    uint32_t mark_count;
    const gem_column_mark *marks; /* the marks after `at` */
} gem_cursor;

typedef struct gem_file {
    const char *path; /* where its includes start from; for an overlay's file, under the root */
    const char *name; /* what was really read, which diagnostics name */
    lode_found found;
    const char *refusal; /* why it cannot be read as text, or NULL */
    gem_span content;
    const char *const *entries; /* a directory's names, sorted */
    size_t entry_count;
    bool included;                   /* by another file */
    const struct gem_file *read_for; /* the host's file that last led to it, or NULL */
} gem_file;

typedef struct gem_place {
    const struct gem_origin *origin;
    uint32_t line, column;
} gem_place;

/* One reading of a file or of a macro's body, and the include or call that caused it. */
typedef struct gem_origin {
    gem_file *file;    /* where it is written */
    const char *macro; /* or NULL, if it is the file itself */
    gem_place caller;  /* without an origin, if the host named the file */
} gem_origin;

typedef enum gem_token_kind {
    GEM_END,
    GEM_OPEN,
    GEM_CLOSE,
    GEM_OPEN_FORM,
    GEM_CLOSE_FORM,
    GEM_WORD,
    GEM_STRING,
    GEM_BROKEN_STRING /* its closing quote is missing */
} gem_token_kind;

typedef struct gem_token {
    gem_token_kind kind;
    gem_span span; /* a string's is between its quotes */
    gem_place place;
} gem_token;

/* One level of the stack of includes, macro calls and mods. */
typedef struct gem_frame {
    gem_cursor cursor;
    const gem_origin *origin;
} gem_frame;

/* ---- Blocks ---- */

typedef enum gem_keyword {
    GEM_FSM,
    GEM_EXTENSION,
    GEM_STATE,
    GEM_REQUEST,
    GEM_SUBSET,
    GEM_START,
    GEM_SPLIT,
    GEM_SWITCH,
    GEM_TO,
    GEM_FROM,
    GEM_FROM_TAGGED,
    GEM_TRANSIT,
    GEM_TAG,
    GEM_CONDITION,
    GEM_PRIORITY,
    GEM_INTERRUPT,
    GEM_DURATION,
    GEM_EXIT,
    GEM_ENABLE,
    GEM_DISABLE,
    GEM_LINK,
    GEM_UNKNOWN,
    GEM_BARE_VALUE, /* not blocks, but the words and strings in one */
    GEM_QUOTED_VALUE
} gem_keyword;

/* A block, with lists of its values and its inner blocks, or else one value. */
typedef struct gem_node {
    gem_keyword keyword;
    const char *string; /* the value, or the keyword as written */
    gem_place place;
    struct gem_node *values, *blocks, *next;
} gem_node;

/* ---- The loader ---- */

typedef struct gem_macro {
    gem_cursor body;
    gem_file *file;
} gem_macro;

typedef struct gem_overlay {
    const char *folder;
    bool was_read; /* some file of it */
} gem_overlay;

typedef struct gem_loader {
    lode_builder *builder;
    const lode_gem_def *def;
    lode_allocator allocator;
    arena storage;
    text scratch, message, via;
    const gem_origin *via_origin; /* the one that `via` describes */

    lode_status status;
    bool stopped; /* by a limit: what has been read is not the machine */
    /* These count towards the limits. */
    size_t fetched, expanded, expansions, item_count, compared, error_count, warning_count;
    size_t looked_ahead; /* bytes that were read early, to find a `}` too many */

    const char *root;
    ARRAY(gem_overlay) overlays;
    name_table paths;
    ARRAY(gem_file *) files; /* by id in `paths` */

    gem_frame frames[GEM_MAX_DEPTH + 1];
    size_t frame_count;
    bool skipping; /* the parser is in a block that is not part of a machine */
    name_table macro_names;
    ARRAY(gem_macro) macros;
    ARRAY(gem_column_mark) marks;

    /* The `fsm` blocks, and the parts of a machine that stand outside any, as they were read. */
    gem_node *outermost, **outermost_end;
    ARRAY(const char *) list; /* the values of the current block, ending with NULL */
} gem_loader;

#define GEM_PUSH(loader, array, item)                                                              \
    (ARRAY_PUSH(&(loader)->allocator, array, item) || gem_no_memory(loader))

static inline bool gem_no_memory(gem_loader *loader)
{
    loader->storage.failed = true;
    return false;
}

static inline bool gem_lacks_memory(const gem_loader *loader)
{
    return loader->storage.failed || loader->scratch.failed || loader->message.failed ||
           loader->via.failed;
}

/* Once this is true it stays so, and nothing more is read, reported or defined. */
static inline bool gem_halted(const gem_loader *loader)
{
    return loader->stopped || gem_lacks_memory(loader);
}

/* Moves `scratch` into lasting storage. Without memory the span is empty. */
static inline gem_span gem_keep_scratch(gem_loader *loader)
{
    size_t size = loader->scratch.bytes.count;
    const char *bytes = text_keep(&loader->scratch, &loader->storage);
    gem_span kept = {bytes, loader->storage.failed ? 0 : size};
    return kept;
}

/* ---- findings.c ---- */

typedef enum gem_level { GEM_WARNING, GEM_ERROR, GEM_LIMIT } gem_level;

/* A GEM_LIMIT is an error that stops the load. */
INTERNAL void gem_report(gem_loader *loader, gem_level level, gem_place place, const char *code,
                         const char *subject, const char *format, ...) FORMATS(6, 7);
/* The name that a misspelt one most likely means, or NULL. */
INTERNAL const char *gem_suggest(gem_loader *loader, const name_table *known, const char *name);
/* Counts bytes towards GEM_MAX_EXPANDED. False if the load has halted. */
INTERNAL bool gem_count_expansion(gem_loader *loader, gem_place place, size_t size);
/* Tells the builder where the next definition was written. False if the load has halted. */
INTERNAL bool gem_define_at(gem_loader *loader, gem_place place);
/* Whether the word begins as a comment does in C. */
INTERNAL bool gem_looks_like_comment(gem_span word);
INTERNAL void gem_warn_of_comment(gem_loader *loader, const gem_token *word);
INTERNAL void gem_warn_of_comma(gem_loader *loader, const gem_node *value);
INTERNAL void gem_warn_of_late_tags(gem_loader *loader, const name_table *state_names,
                                    const gem_node *blocks);

/* ---- lexer.c ---- */

INTERNAL char gem_lower(char letter);
INTERNAL gem_span gem_span_of(const char *string);
/* Compares without regard to letter case. */
INTERNAL bool gem_equals_any_case(gem_span span, const char *word);
/* Orders two names as strcmp does, but without regard to letter case. */
INTERNAL int gem_compare_any_case(const char *left, const char *right);
INTERNAL gem_cursor gem_cursor_over(gem_span content);
INTERNAL void gem_advance(gem_cursor *cursor);
INTERNAL void gem_skip_blanks(gem_cursor *cursor);
INTERNAL gem_token gem_lex(gem_frame *frame);
/* After a `(`: moves past its `)` and gives what lies between. False if there is none. */
INTERNAL bool gem_read_form(gem_frame *frame, gem_frame *inside);
/* A token's text with its escapes undone, or NULL if out of memory. */
INTERNAL const char *gem_token_string(gem_loader *loader, const gem_token *token);

/* ---- paths.c ---- */

/* Each returns "" if out of memory. The current directory is "" too. */
INTERNAL const char *gem_host_path(gem_loader *loader, const char *path);
INTERNAL const char *gem_directory_of(gem_loader *loader, const char *path);
/* Follows `steps` from a directory. A `..` undoes the step before it. */
INTERNAL const char *gem_join(gem_loader *loader, const char *directory, gem_span steps);
/* Spells the current directory as ".". */
INTERNAL const char *gem_dot_if_empty(const char *path);
INTERNAL bool gem_is_inside(const char *path, const char *directory);
/* The length of the deepest directory that both paths are spelt from. */
INTERNAL size_t gem_common_directory(const char *path, const char *directory);

/* ---- files.c ---- */

/* Asks the reader once for each path. NULL if the load has halted. */
INTERNAL gem_file *gem_fetch(gem_loader *loader, gem_place place, const char *path,
                             const char *root);
/* Finds the file that an include means, or reports why not and returns NULL. A missing file is
 * reported at the level `if_missing`. */
INTERNAL gem_file *gem_resolve(gem_loader *loader, gem_place place, gem_span spelling,
                               gem_level if_missing);
/* Whether the file can be read as text. If not, it says why. */
INTERNAL bool gem_is_text(gem_loader *loader, gem_place place, const gem_file *file);
/* Sets `refusal` by what was found. A file past the limit stops the load. */
INTERNAL void gem_check_readable(gem_loader *loader, gem_place place, gem_file *file,
                                 bool is_too_large);
INTERNAL void gem_list_overlays(gem_loader *loader);
/* The path under the root that a path of the host's stands for. NULL if it lies neither under the
 * root nor in an overlay. */
INTERNAL const char *gem_path_under_root(gem_loader *loader, const char *path);
/* Seeks a path under the root in one folder, which is the root or an overlay. */
INTERNAL gem_file *gem_fetch_from(gem_loader *loader, gem_place place, const char *path,
                                  const char *folder);
/* Seeks a path under the root in each overlay, from the last, and then under the root itself. */
INTERNAL gem_file *gem_fetch_overlaid(gem_loader *loader, gem_place place, const char *path);
INTERNAL void gem_report_unused_overlays(gem_loader *loader, gem_place whole);

/* ---- macros.c ---- */

/* Starts on a file that has passed gem_is_text. */
INTERNAL void gem_enter_file(gem_loader *loader, gem_place caller, gem_file *file,
                             gem_cursor cursor);
/* The next brace, word or string, with every `(...)` expanded. */
INTERNAL gem_token gem_next_token(gem_loader *loader);

/* ---- blocks.c ---- */

/* Whether the format gives `inner` a meaning directly inside `outer`. */
INTERNAL bool gem_belongs_in(gem_keyword inner, gem_keyword outer);
INTERNAL void gem_warn_of_block(gem_loader *loader, const gem_node *block, gem_keyword outer);
/* Reads a file that the host named, or one of its directory, and adds to `outermost`. */
INTERNAL void gem_read_top_file(gem_loader *loader, gem_place whole, gem_file *file);
/* Returns a block's values, which last until the next call. If they are wrong, it reports what the
 * block `takes`, and may return NULL. */
INTERNAL lode_names gem_values(gem_loader *loader, const gem_node *block, size_t fewest,
                               size_t most, const char *takes);
/* The same for a block that holds no blocks. */
INTERNAL lode_names gem_line_values(gem_loader *loader, const gem_node *block, size_t fewest,
                                    size_t most, const char *takes);
INTERNAL bool gem_whole_number(gem_loader *loader, const gem_node *value, const char *what,
                               int32_t lowest, int32_t highest, int32_t *number);

/* ---- definitions.c ---- */

/* `blocks` are the contents of one machine, in the order in which they were read. */
INTERNAL void gem_define_blocks(gem_loader *loader, const gem_node *blocks);

/* ---- system_reader.c ---- */

/* Implements lode_file_reader. For LODE_UNREADABLE, it sets `refusal` if it knows the reason. */
INTERNAL lode_found gem_read_system(const char *path, const char *root, const lode_sink *sink,
                                    const char **refusal);

#define GEM_LEAVES_ROOT "it lies outside the resource root"
#define GEM_NOT_A_FILE "it is a device, pipe or socket, not a file"

#endif
