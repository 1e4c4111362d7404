/* Overlays: folders whose files take the place of the files with the same paths under the root. */
#include "gem.h"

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
                       folder->name, gem_nonempty(loader->root));
        else
            gem_report(loader, GEM_ERROR, whole, "file", "", "cannot read the overlay \"%s\": %s",
                       folder->name,
                       folder->found == LODE_MISSING ? "there is no such folder"
                       : folder->found == LODE_FILE  ? "it is a file, not a folder"
                                                     : folder->refusal);
    }
}
