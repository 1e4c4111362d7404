/* Files and directories on POSIX systems. */
#include "reader_features.h"

#include "gem.h"

#if !defined(_WIN32) && !defined(LODE_NO_FILES)

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef PATH_MAX
enum { GEM_SYSTEM_PATH = PATH_MAX };
#else
enum { GEM_SYSTEM_PATH = 4096 };
#endif

static lode_found gem_system_failure(const char **refusal)
{
    if (errno == ENOENT || errno == ENOTDIR)
        return LODE_MISSING;
    *refusal = errno == EACCES  ? "permission is denied"
               : errno == ELOOP ? "its links go round in a circle"
                                : "the system cannot open it";
    return LODE_UNREADABLE;
}

static lode_found gem_list_directory(const char *path, const lode_sink *sink, const char **refusal)
{
    DIR *directory = opendir(path);
    if (!directory)
        return gem_system_failure(refusal);
    bool wanted = true;
    for (const struct dirent *entry; wanted && (entry = readdir(directory)) != NULL;)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            wanted = sink->write(sink->user, entry->d_name, strlen(entry->d_name));
    closedir(directory);
    return LODE_DIRECTORY;
}

static lode_found gem_copy_file(const char *path, const lode_sink *sink, const char **refusal)
{
    /* Should the path have become a pipe or a link since it was examined, this does not hang. */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return gem_system_failure(refusal);
    char buffer[4096];
    ssize_t size;
    do
        size = read(file, buffer, sizeof buffer);
    while (size > 0 ? sink->write(sink->user, buffer, (size_t)size) : size < 0 && errno == EINTR);
    lode_found found = size < 0 ? gem_system_failure(refusal) : LODE_FILE;
    close(file);
    return found;
}

static bool gem_lies_within(const char *real_path, const char *root)
{
    char real_root[GEM_SYSTEM_PATH];
    return realpath(root, real_root) && gem_is_inside(real_path, real_root);
}

lode_found gem_read_system(const char *path, const char *root, const lode_sink *sink,
                           const char **refusal)
{
    char real_path[GEM_SYSTEM_PATH];
    struct stat about;
    if (stat(path, &about) != 0)
        return gem_system_failure(refusal);
    /* Merely opening a device can have effects. */
    if (!S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode)) {
        *refusal = GEM_NOT_A_FILE;
        return LODE_UNREADABLE;
    }
    if (!realpath(path, real_path))
        return gem_system_failure(refusal);
    if (root && !gem_lies_within(real_path, root)) {
        *refusal = GEM_LEAVES_ROOT;
        return LODE_UNREADABLE;
    }
    return S_ISDIR(about.st_mode) ? gem_list_directory(real_path, sink, refusal)
                                  : gem_copy_file(real_path, sink, refusal);
}

#endif
