/* Loads any bytes as Gem files. Form feeds cut the input into the files of a small directory that
 * lies in memory. Besides crashes and leaks, it looks for broken promises. */
#include "lodestate.h"

#include <stdlib.h>
#include <string.h>

enum { FILE_COUNT = 4 };

static const char *const paths[FILE_COUNT] = {"res/main.ext", "res/a.inc", "res/Sub/B.inc",
                                              "res/other.ext"};

typedef struct archive {
    const char *bytes[FILE_COUNT];
    size_t sizes[FILE_COUNT];
} archive;

static void require(bool promise)
{
    if (!promise)
        abort();
}

static lode_found list(const lode_sink *sink, lode_names names)
{
    for (; *names; names++)
        sink->write(sink->user, *names, strlen(*names));
    return LODE_DIRECTORY;
}

static lode_found read_archive(void *user, const char *path, const char *root,
                               const lode_sink *sink)
{
    const archive *files = user;
    (void)root;
    if (strcmp(path, "res") == 0)
        return list(sink, LODE_NAMES("other.ext", "Sub", "main.ext", "a.inc"));
    require(strncmp(path, "res/", 4) == 0 && !strstr(path, "/../"));
    if (strcmp(path, "res/Sub") == 0)
        return list(sink, LODE_NAMES("B.inc"));
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (strcmp(path, paths[i]) == 0) {
            sink->write(sink->user, files->bytes[i], files->sizes[i]);
            return LODE_FILE;
        }
    }
    return LODE_MISSING;
}

static void load(archive *files, const char *path, size_t size)
{
    lode_gem_def def = {.path = path, .mods = LODE_NAMES("mp"), .reader = {read_archive, files}};
    def.overlays = size % 3 == 0 ? LODE_NAMES("res/Sub") : NULL;
    lode_builder *builder = lode_builder_create(NULL);
    lode_status status = lode_define_gem(builder, &def);

    lode_report report = lode_builder_report(builder);
    bool has_error = false;
    for (const lode_diagnostic *item = report.items; item && item < report.items + report.count;
         item++) {
        require(item->place.file && *item->message && item->place.line <= size + 1);
        has_error |= item->is_error;
    }
    require(status == LODE_OK || has_error);

    lode_machine *machine = NULL;
    bool is_made = lode_builder_finish(builder, &machine) == LODE_OK;
    require(!(is_made && has_error));
    lode_builder_destroy(builder);
    if (!is_made)
        return;
    const lode_report *findings = NULL;
    require(lode_machine_check(machine, &findings) == LODE_OK);
    lode_free(findings);
    lode_machine_destroy(machine);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    archive files;
    const char *at = size > 0 ? (const char *)data : "";
    const char *end = at + size;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        const char *cut = memchr(at, '\f', (size_t)(end - at));
        files.bytes[i] = at;
        files.sizes[i] = (size_t)((cut ? cut : end) - at);
        at = cut ? cut + 1 : end;
    }
    load(&files, size % 4 == 0 ? "res" : paths[0], size);
    return 0;
}
