/* Loads Gem files from memory and puts the outcome into words. To spare the tests their
 * backslashes, a backquote stands for a double quote, in files and in findings alike. */
#ifndef GEM_SUPPORT_H
#define GEM_SUPPORT_H

#include "lodestate.h"

#include <check.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Strings ---- */

typedef struct words {
    char *bytes;
    size_t size, capacity;
} words;

static inline void say(words *out, const char *format, ...)
{
    enum { LONGEST = 1 << 14 };
    if (out->size + LONGEST > out->capacity) {
        out->capacity = 2 * out->size + LONGEST;
        char *grown = realloc(out->bytes, out->capacity);
        if (!grown)
            abort();
        out->bytes = grown;
    }
    va_list arguments;
    va_start(arguments, format);
    out->size += (size_t)vsnprintf(out->bytes + out->size, LONGEST, format, arguments);
    va_end(arguments);
}

static inline words *emptied(words *out)
{
    out->size = 0;
    say(out, "%s", "");
    return out;
}

static inline void swap_letter(char *string, char from, char to)
{
    while ((string = strchr(string, from)) != NULL)
        *string = to;
}

/* ---- A heap that counts, and fails on demand ---- */

static struct {
    size_t calls, fail_at, live, peak;
    bool stays_full;
} heap;

static inline void *heap_resize(void *user, void *block, size_t old_size, size_t new_size)
{
    (void)user;
    if (new_size == 0) {
        heap.live -= old_size;
        free(block);
        return NULL;
    }
    heap.calls++;
    if (heap.fail_at && (heap.stays_full ? heap.calls >= heap.fail_at : heap.calls == heap.fail_at))
        return NULL;
    heap.live += new_size - old_size;
    heap.peak = heap.live > heap.peak ? heap.live : heap.peak;
    return realloc(block, new_size);
}

/* ---- Files ---- */

/* `user` is a path, its text, a path, its text... A text of "!" cannot be read. */
static inline lode_found read_listed(void *user, const char *path, const char *root,
                                     const lode_sink *sink)
{
    lode_found found = LODE_MISSING;
    size_t prefix = strcmp(path, ".") == 0 ? 0 : strlen(path) + (strcmp(path, "/") != 0);
    const char *previous = "";
    (void)root;
    for (lode_names file = user; *file; file += 2) {
        if (strcmp(file[0], path) == 0) {
            for (const char *rest = file[1]; *rest; rest += *rest == '`') {
                size_t size = strcspn(rest, "`");
                sink->write(sink->user, rest, size);
                rest += size;
                sink->write(sink->user, "\"", *rest == '`');
            }
            return strcmp(file[1], "!") == 0 ? LODE_UNREADABLE : LODE_FILE;
        }
        if (prefix > 0 && (strncmp(file[0], path, strlen(path)) != 0 || file[0][prefix - 1] != '/'))
            continue;
        const char *entry = file[0] + prefix;
        size_t size = strcspn(entry, "/");
        if (strncmp(entry, previous, size + 1) != 0)
            sink->write(sink->user, entry, size);
        previous = entry;
        found = LODE_DIRECTORY;
    }
    return found;
}

/* ---- Loading ---- */

static lode_gem_def options; /* for the next load only */
static lode_machine *machine;
static lode_status status, finish_status;
static words findings;

static inline void unload(void)
{
    if (machine)
        lode_machine_destroy(machine);
    machine = NULL;
    if (heap.live != 0)
        ck_abort_msg("memory leaked");
}

static inline void note_findings(lode_report report)
{
    emptied(&findings);
    for (size_t i = 0; i < report.count; i++) {
        const lode_diagnostic *item = &report.items[i];
        say(&findings, "%s:%u:%u: %s: %s\n", item->place.file ? item->place.file : "",
            (unsigned)item->place.line, (unsigned)item->place.column,
            item->is_error ? "error" : "warning", item->message);
        if (item->place.via)
            say(&findings, "%s\n", item->place.via);
    }
    swap_letter(findings.bytes, '"', '`');
}

static inline void load_once(const lode_gem_def *def)
{
    lode_allocator allocator = {heap_resize, NULL};
    unload();
    heap.calls = heap.peak = 0;
    lode_builder *builder = lode_builder_create(&allocator);
    status = lode_define_gem(builder, def);
    finish_status = lode_builder_finish(builder, &machine);
    note_findings(lode_builder_report(builder));
    lode_builder_destroy(builder);
}

/* Whichever allocation fails, alone or with all after it, the load says so and leaks nothing. */
static inline void load_without_memory(const lode_gem_def *def, size_t call_count)
{
    for (heap.fail_at = 1; heap.fail_at <= call_count; heap.fail_at++) {
        load_once(def);
        if (machine || (status != LODE_NO_MEMORY && finish_status != LODE_NO_MEMORY) ||
            !strstr(findings.bytes, "not enough memory"))
            ck_abort_msg("failed allocation %u went unreported", (unsigned)heap.fail_at);
    }
    heap.fail_at = 0;
}

/* Returns the findings. Every small load is also tried without memory. */
static inline const char *load_path(const char *path)
{
    lode_gem_def def = options;
    def.path = path;
    options = (lode_gem_def){0};
    load_once(&def);
    if (heap.peak < 100000) {
        size_t call_count = heap.calls;
        for (int stays_full = 0; stays_full < 2; stays_full++) {
            heap.stays_full = stays_full;
            load_without_memory(&def, call_count);
        }
        load_once(&def);
    }
    return findings.bytes;
}

static inline const char *load_listed(const char *path, lode_names files)
{
    options.reader = (lode_reader){read_listed, (void *)files};
    return load_path(path);
}

#define LOAD_FROM(path, ...) load_listed(path, LODE_NAMES(__VA_ARGS__))
#define LOAD_FILES(path, ...) LOAD_FROM(path, path, __VA_ARGS__)
#define LOAD(text) LOAD_FILES("m.ext", text)
/* A sound machine on line 1, with more blocks from line 2 on. */
#define FSM(blocks) "{fsm m {Start a} {State a {tag t}}\n" blocks "}"

#define EQUAL(actual, expected) ck_assert_str_eq(actual, expected)
#define CLEAN(found) EQUAL(found, "")
#define SAYS(found, part)                                                                          \
    ck_assert_msg(strstr(found, part), "no '%s' in:\n%.900s", part, findings.bytes)

/* ---- Reading the machine ---- */

static words answer;

static inline lode_id id_of(lode_space space, const char *name)
{
    ck_assert_msg(machine, "no machine:\n%.900s", findings.bytes);
    lode_id id = lode_machine_find(machine, space, name);
    ck_assert_msg(id != LODE_NONE, "no %s", name);
    return id;
}

static inline void answer_with(const char *name)
{
    say(&answer, "%s%s", answer.size > 0 ? " " : "", name);
}

static inline const char *names_of(lode_space space, const lode_id *ids, size_t count)
{
    emptied(&answer);
    for (size_t i = 0; i < count; i++)
        answer_with(lode_machine_name(machine, space, ids ? ids[i] : (lode_id)i));
    return answer.bytes;
}

static inline const char *all_of(lode_space space)
{
    ck_assert_msg(machine, "no machine:\n%.900s", findings.bytes);
    return names_of(space, NULL, (size_t)lode_machine_count(machine, space));
}

static inline int run_gem_tests(const char *name, TCase *tests)
{
    Suite *suite = suite_create(name);
    tcase_add_checked_fixture(tests, NULL, unload);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_NORMAL);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
