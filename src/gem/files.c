/* Fetches files through the host's reader, and finds the one that an include means. */
#include "gem.h"

#include <stdlib.h>

/* What a name in a directory counts towards the limit on reading, besides its bytes. */
enum { GEM_ENTRY_COST = 32 };

static lode_found gem_read_file(void *user, const char *path, const char *root,
                                const lode_sink *sink)
{
    const char *refusal = NULL;
    (void)user;
    return gem_read_system(path, root, sink, &refusal);
}

lode_reader lode_file_reader(void)
{
    lode_reader reader = {gem_read_file, NULL};
    return reader;
}

/* ---- Fetching ---- */

/* Only the reader's answer tells whether its writes were a file's bytes or a directory's names. */
typedef struct gem_writes {
    gem_loader *loader;
    ARRAY(uint32_t) ends;
    bool too_large;
} gem_writes;

static bool gem_take_write(void *user, const char *bytes, size_t size)
{
    gem_writes *writes = (gem_writes *)user;
    gem_loader *loader = writes->loader;
    writes->too_large |= size > GEM_MAX_FILE - loader->scratch.bytes.count;
    if (writes->too_large)
        return false;
    text_add_bytes(&loader->scratch, bytes, size);
    if (gem_halted(loader))
        return false;
    return size == 0 || GEM_PUSH(loader, writes->ends, (uint32_t)loader->scratch.bytes.count);
}

static int gem_compare_entries(const void *a, const void *b)
{
    const char *left = *(const char *const *)a;
    const char *right = *(const char *const *)b;
    int order = gem_compare_any_case(left, right);
    return order != 0 ? order : strcmp(left, right);
}

static void gem_keep_entries(gem_loader *loader, gem_file *directory, const gem_writes *writes)
{
    const char **entries = ARENA_NEW(&loader->storage, const char *, writes->ends.count);
    uint32_t start = 0;
    for (size_t i = 0; entries && i < writes->ends.count; start = writes->ends.items[i++])
        entries[i] = arena_copy(&loader->storage, directory->content.bytes + start,
                                writes->ends.items[i] - start);
    if (gem_halted(loader))
        return;
    qsort((void *)entries, writes->ends.count, sizeof *entries, gem_compare_entries);
    directory->entries = entries;
    directory->entry_count = writes->ends.count;
}

/* Why a file's bytes are not text, or NULL. */
static const char *gem_encoding_problem(gem_span content)
{
    const char *bytes = content.bytes;
    if (content.size >= 2 && (memcmp(bytes, "\xFF\xFE", 2) == 0 ||
                              memcmp(bytes, "\xFE\xFF", 2) == 0 || !bytes[0] != !bytes[1]))
        return "it is saved as UTF-16 or UTF-32 (\"Unicode\"); save it as UTF-8";
    return memchr(bytes, '\0', content.size) ? "it holds a NUL byte, so it is not text" : NULL;
}

void gem_check_readable(gem_loader *loader, gem_place place, gem_file *file, bool is_too_large)
{
    if (is_too_large)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "\"%s\" is larger than the limit of %d MiB", file->name, GEM_MAX_FILE >> 20);
    else if (file->found == LODE_FILE)
        file->refusal = gem_encoding_problem(file->content);
    else if (file->found == LODE_MISSING)
        file->refusal = "there is no such file";
    else if (file->found == LODE_DIRECTORY)
        file->refusal = "it is a directory";
}

bool gem_is_text(gem_loader *loader, gem_place place, const gem_file *file)
{
    if (file->refusal)
        gem_report(loader, GEM_ERROR, place, "file", "", "cannot read \"%s\": %s", file->name,
                   file->refusal);
    return !file->refusal;
}

static void gem_ask_reader(gem_loader *loader, gem_place place, gem_file *file, const char *root)
{
    const lode_reader *reader = &loader->def->reader;
    gem_writes writes = ZEROED;
    lode_sink sink = {gem_take_write, &writes};
    writes.loader = loader;
    file->found = LODE_UNREADABLE;
    file->refusal = reader->read ? "the file reader refused it" : "the host gave no file reader";
    if (reader->read == gem_read_file)
        file->found = gem_read_system(file->name, gem_dot_if_empty(root), &sink, &file->refusal);
    else if (reader->read)
        file->found = reader->read(reader->user, file->name, gem_dot_if_empty(root), &sink);

    file->content = gem_keep_scratch(loader);
    gem_check_readable(loader, place, file, writes.too_large);
    loader->fetched += file->content.size;
    if (file->found == LODE_DIRECTORY)
        loader->fetched += writes.ends.count * GEM_ENTRY_COST;
    if (loader->fetched > GEM_MAX_EXPANDED)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "the files together are larger than the limit of %d MiB",
                   GEM_MAX_EXPANDED >> 20);
    if (file->found == LODE_DIRECTORY && !gem_halted(loader))
        gem_keep_entries(loader, file, &writes);
    ARRAY_FREE(&loader->allocator, writes.ends);
}

gem_file *gem_fetch(gem_loader *loader, gem_place place, const char *path, const char *root)
{
    size_t size = strlen(path);
    if (size > GEM_MAX_PATH)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "a path is longer than the limit of %d bytes", GEM_MAX_PATH);
    if (!gem_count_expansion(loader, place, size))
        return NULL;
    lode_id id = names_intern(&loader->paths, &loader->storage, path);
    if (id == LODE_NONE)
        return NULL;
    if ((size_t)id < loader->files.count)
        return loader->files.items[id];

    if (id == GEM_MAX_PATHS)
        gem_report(loader, GEM_LIMIT, place, "limit", "",
                   "more than the limit of %d paths are looked up", GEM_MAX_PATHS);
    gem_file *file = ARENA_NEW(&loader->storage, gem_file, 1);
    if (gem_halted(loader) || !GEM_PUSH(loader, loader->files, file))
        return NULL;
    file->path = loader->paths.names.items[id];
    file->name = gem_dot_if_empty(file->path);
    gem_ask_reader(loader, place, file, root);
    return gem_halted(loader) ? NULL : file;
}

/* ---- Letter case ---- */

/* The first of the directory's entries that does not sort before `name`. */
static size_t gem_entry_rank(const gem_file *directory, const char *name)
{
    size_t low = 0;
    for (size_t high = directory->entry_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (gem_compare_entries(&directory->entries[middle], &name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The entry spelt so, else the one that differs only in case. `rival` is set if two do. */
static const char *gem_find_entry(const gem_file *directory, const char *name, const char **rival)
{
    const char *found = NULL;
    size_t rank = gem_entry_rank(directory, name);
    if (rank < directory->entry_count && strcmp(directory->entries[rank], name) == 0)
        return name;
    for (size_t i = rank > 2 ? rank - 2 : 0; i < rank + 2 && i < directory->entry_count; i++)
        if (gem_equals_any_case(gem_span_of(name), directory->entries[i]))
            *(found ? rival : &found) = directory->entries[i];
    return found;
}

/* Corrects the case of each step after the first `known` bytes, in place. */
static bool gem_correct_case(gem_loader *loader, gem_place place, char *path, size_t known,
                             const char *root)
{
    while (path[known]) {
        char *step = path + known + (path[known] == '/');
        char *end = step + strcspn(step, "/");
        char kept = path[known];
        path[known] = '\0';
        const gem_file *directory = gem_fetch(loader, place, path, root);
        path[known] = kept;
        if (!directory)
            return false;

        const char *rival = NULL;
        kept = *end;
        *end = '\0';
        const char *entry = gem_find_entry(directory, step, &rival);
        if (rival) {
            gem_report(loader, GEM_ERROR, place, "file", "", "\"%s\" could mean \"%s\" or \"%s\"",
                       path, entry, rival);
            return false;
        }
        *end = kept;
        if (!entry)
            break;
        memmove(step, entry, (size_t)(end - step));
        known = (size_t)(end - path);
    }
    return true;
}

/* As gem_fetch, but the steps that follow `directory` may have any letter case. */
static gem_file *gem_fetch_any_case(gem_loader *loader, gem_place place, const char *path,
                                    const char *directory, const char *root)
{
    gem_file *file = gem_fetch(loader, place, path, root);
    if (!file || file->found != LODE_MISSING)
        return file;
    char *corrected = arena_copy(&loader->storage, path, strlen(path));
    size_t known = gem_common_directory(path, directory);
    if (!corrected || !gem_correct_case(loader, place, corrected, known, root))
        return NULL;
    return gem_fetch(loader, place, corrected, root);
}

/* ---- Includes ---- */

/* Where the host spelt its file and its root from different places, one absolute and one not,
 * only the system can compare them. Its reader does so for every file. That is not enough for
 * overlays, which need the steps from the root. */
static bool gem_may_read(const gem_loader *loader, const char *path, const char *directory)
{
    return gem_is_inside(path, loader->root) ||
           (loader->def->reader.read == gem_read_file && loader->overlays.count == 0 &&
            !gem_is_inside(directory, loader->root));
}

gem_file *gem_resolve(gem_loader *loader, gem_place place, gem_span spelling, gem_level if_missing)
{
    bool from_root = spelling.size > 0 && (spelling.bytes[0] == '/' || spelling.bytes[0] == '\\');
    const char *directory =
        from_root ? loader->root : gem_directory_of(loader, place.origin->file->path);
    const char *path = gem_join(loader, directory, spelling);
    if (!gem_count_expansion(loader, place, strlen(directory)))
        return NULL;
    /* A colon names a drive or a stream on Windows. */
    if (memchr(spelling.bytes, ':', spelling.size) || !gem_may_read(loader, path, directory)) {
        gem_report(loader, GEM_ERROR, place, "file", "",
                   "cannot read \"%.*s\": " GEM_LEAVES_ROOT " \"%s\"", GEM_SHOWN(spelling),
                   gem_dot_if_empty(loader->root));
        return NULL;
    }
    gem_file *file = loader->overlays.count > 0
                         ? gem_fetch_overlaid(loader, place, path)
                         : gem_fetch_any_case(loader, place, path, directory, loader->root);
    if (file && (file->found == LODE_MISSING || !loader->def->reader.read)) {
        gem_report(loader, if_missing, place, "file", "", "cannot read \"%s\": %s", file->name,
                   file->refusal);
        return NULL;
    }
    return file && gem_is_text(loader, place, file) ? file : NULL;
}

/* ---- Overlays: folders whose files replace those with the same paths under the root ---- */

void gem_list_overlays(gem_loader *loader)
{
    for (lode_names folder = loader->def->overlays; folder && *folder; folder++) {
        gem_overlay overlay = {gem_host_path(loader, *folder), false};
        if (!GEM_PUSH(loader, loader->overlays, overlay))
            return;
    }
}

/* The same steps as lead from `from` to `path`, taken from `to`. */
static const char *gem_move_path(gem_loader *loader, const char *path, const char *from,
                                 const char *to)
{
    return gem_join(loader, to, gem_span_of(path + strlen(from)));
}

const char *gem_path_under_root(gem_loader *loader, const char *path)
{
    const char *nearest = gem_is_inside(path, loader->root) ? loader->root : NULL;
    for (size_t i = 0; i < loader->overlays.count; i++) {
        const char *folder = loader->overlays.items[i].folder;
        if (gem_is_inside(path, folder) && (!nearest || strlen(folder) > strlen(nearest)))
            nearest = folder;
    }
    return nearest ? gem_move_path(loader, path, nearest, loader->root) : NULL;
}

gem_file *gem_fetch_from(gem_loader *loader, gem_place place, const char *path, const char *folder)
{
    const char *moved = gem_move_path(loader, path, loader->root, folder);
    return gem_fetch_any_case(loader, place, moved, folder, folder);
}

gem_file *gem_fetch_overlaid(gem_loader *loader, gem_place place, const char *path)
{
    gem_file *directory = NULL;
    for (size_t i = loader->overlays.count; i-- > 0;) {
        gem_file *file = gem_fetch_from(loader, place, path, loader->overlays.items[i].folder);
        if (!file)
            return NULL;
        if (file->found == LODE_DIRECTORY) {
            directory = file;
        } else if (file->found != LODE_MISSING) {
            loader->overlays.items[i].was_read = true;
            /* Its own includes are sought in every overlay and under the root, as all others are.
             */
            file->path = path;
            return file;
        }
    }
    gem_file *file = gem_fetch_from(loader, place, path, loader->root);
    return file && file->found == LODE_MISSING && directory ? directory : file;
}

void gem_report_unused_overlays(gem_loader *loader, gem_place whole)
{
    for (size_t i = 0; i < loader->overlays.count; i++) {
        const gem_overlay *overlay = &loader->overlays.items[i];
        const gem_file *folder =
            overlay->was_read ? NULL : gem_fetch(loader, whole, overlay->folder, NULL);
        if (!folder)
            continue;
        if (folder->found == LODE_DIRECTORY)
            gem_report(loader, GEM_WARNING, whole, "unused-overlay", folder->name,
                       "no file of the overlay \"%s\" was read: a file counts only where it has "
                       "the same path as under the root \"%s\"",
                       folder->name, gem_dot_if_empty(loader->root));
        else
            gem_report(loader, GEM_ERROR, whole, "file", "", "cannot read the overlay \"%s\": %s",
                       folder->name,
                       folder->found == LODE_MISSING ? "there is no such folder"
                       : folder->found == LODE_FILE  ? "it is a file, not a folder"
                                                     : folder->refusal);
    }
}
