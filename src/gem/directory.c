/* Which files of a directory are loaded, and in what order. */
#include "gem.h"

#include <stdlib.h>

static bool gem_ends_with(gem_span name, const char *ending)
{
    size_t size = strlen(ending);
    gem_span end = {name.bytes + (size <= name.size ? name.size - size : 0), size};
    return size <= name.size && gem_spells(end, ending);
}

/* Hidden files, an editor's backups and locks, and a file manager's notes. */
static bool gem_is_litter(const char *entry)
{
    static const char *const endings[] = {"~",     ".bak", ".old", ".orig", ".rej",
                                          ".save", ".swo", ".swp", ".tmp"};
    static const char *const names[] = {"Thumbs.db", "ehthumbs.db", "desktop.ini", "Icon\r"};
    gem_span name = gem_span_of(entry);
    bool is_litter = entry[0] == '.' || (entry[0] == '~' && entry[1] == '$') ||
                     (entry[0] == '#' && gem_ends_with(name, "#"));
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_litter |= gem_ends_with(name, endings[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        is_litter |= gem_spells(name, names[i]);
    return is_litter;
}

/* A name in the directory, and the folder that holds it: 0 for the root, or an overlay's number. */
typedef struct gem_entry {
    const char *name;
    size_t folder;
} gem_entry;

typedef struct gem_listing {
    ARRAY(gem_entry) entries;
} gem_listing;

/* By name without letter case, and then with the last overlay first. */
static int gem_compare_listed(const void *a, const void *b)
{
    const gem_entry *left = (const gem_entry *)a, *right = (const gem_entry *)b;
    int order = gem_compare_letters(left->name, right->name);
    if (order == 0 && left->folder != right->folder)
        return left->folder > right->folder ? -1 : 1;
    return order != 0 ? order : strcmp(left->name, right->name);
}

static void gem_list_entries(gem_loader *loader, gem_listing *found, const gem_file *directory,
                             size_t folder)
{
    for (size_t i = 0; directory && i < directory->entry_count; i++) {
        gem_entry entry = {directory->entries[i], folder};
        if (!gem_is_litter(entry.name) && !GEM_PUSH(loader, found->entries, entry))
            return;
    }
}

static void gem_list_directory_files(gem_loader *loader, gem_place whole, gem_listing *found,
                                     const char *path)
{
    gem_list_entries(loader, found,
                     loader->overlays.count > 0 ? gem_fetch_from(loader, whole, path, loader->root)
                                                : gem_fetch(loader, whole, path, NULL),
                     0);
    for (size_t i = 0; i < loader->overlays.count; i++)
        gem_list_entries(loader, found,
                         gem_fetch_from(loader, whole, path, loader->overlays.items[i].folder),
                         i + 1);
    if (found->entries.count > 0)
        qsort(found->entries.items, found->entries.count, sizeof(gem_entry), gem_compare_listed);
}

void gem_read_directory(gem_loader *loader, gem_place whole, const char *directory)
{
    gem_listing found = ZEROED;
    gem_list_directory_files(loader, whole, &found, directory);
    const gem_entry *last_read = NULL;
    for (size_t i = 0; i < found.entries.count && !gem_halted(loader); i++) {
        const gem_entry *entry = &found.entries.items[i];
        bool is_replaced = last_read && last_read->folder != entry->folder &&
                           gem_compare_letters(last_read->name, entry->name) == 0;
        if (is_replaced)
            continue;
        last_read = entry;
        const char *path = gem_join(loader, directory, gem_span_of(entry->name));
        gem_file *file = loader->overlays.count > 0 ? gem_fetch_overlaid(loader, whole, path)
                                                    : gem_fetch(loader, whole, path, loader->root);
        if (file && file->found != LODE_DIRECTORY && !file->read_for)
            gem_read_top_file(loader, whole, file);
    }
    ARRAY_FREE(&loader->allocator, found.entries);
}
