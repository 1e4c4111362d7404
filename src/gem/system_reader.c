/* The reader of the system's files and directories, once for each kind of system. */
#include "reader_features.h"

#include "gem.h"

/* ---- POSIX ---- */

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

/* ---- Windows. Paths are UTF-8, or else in the system's code page. ---- */

#if defined(_WIN32) && !defined(LODE_NO_FILES)

#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <wchar.h>
#include <windows.h>

enum { GEM_SYSTEM_PATH = 4096 };

typedef struct gem_wide_path {
    wchar_t letters[GEM_SYSTEM_PATH + 2]; /* with room for a pattern */
} gem_wide_path;

static lode_found gem_system_failure(const char **refusal)
{
    DWORD code = GetLastError();
    if (code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND || code == ERROR_INVALID_NAME)
        return LODE_MISSING;
    *refusal = code == ERROR_ACCESS_DENIED ? "permission is denied" : "the system cannot open it";
    return LODE_UNREADABLE;
}

static bool gem_full_path(const char *path, gem_wide_path *full)
{
    wchar_t wide[GEM_SYSTEM_PATH];
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, GEM_SYSTEM_PATH) &&
        !MultiByteToWideChar(CP_ACP, 0, path, -1, wide, GEM_SYSTEM_PATH))
        return false;
    DWORD size = GetFullPathNameW(wide, GEM_SYSTEM_PATH, full->letters, NULL);
    return size > 0 && size < GEM_SYSTEM_PATH;
}

static HANDLE gem_open_handle(const gem_wide_path *path)
{
    return CreateFileW(path->letters, GENERIC_READ,
                       FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                       FILE_FLAG_BACKUP_SEMANTICS, NULL);
}

/* The length of the path with all links followed, without a last backslash. 0 on failure. */
static size_t gem_real_path(HANDLE handle, gem_wide_path *real)
{
    DWORD size = GetFinalPathNameByHandleW(handle, real->letters, GEM_SYSTEM_PATH, 0);
    if (size == 0 || size >= GEM_SYSTEM_PATH)
        return 0;
    return size - (real->letters[size - 1] == L'\\');
}

static bool gem_lies_within(HANDLE handle, const char *root)
{
    gem_wide_path outer, inner;
    HANDLE directory = gem_full_path(root, &outer) ? gem_open_handle(&outer) : INVALID_HANDLE_VALUE;
    if (directory == INVALID_HANDLE_VALUE)
        return false;
    size_t size = gem_real_path(directory, &outer);
    CloseHandle(directory);
    return size > 0 && gem_real_path(handle, &inner) >= size &&
           CompareStringOrdinal(outer.letters, (int)size, inner.letters, (int)size, TRUE) ==
               CSTR_EQUAL &&
           (inner.letters[size] == L'\\' || inner.letters[size] == L'\0');
}

static lode_found gem_list_directory(gem_wide_path *path, const lode_sink *sink,
                                     const char **refusal)
{
    WIN32_FIND_DATAW entry;
    memcpy(path->letters + wcslen(path->letters), L"\\*", 3 * sizeof(wchar_t));
    HANDLE search = FindFirstFileW(path->letters, &entry);
    if (search == INVALID_HANDLE_VALUE)
        return gem_system_failure(refusal);
    bool wanted = true;
    do {
        char name[3 * MAX_PATH];
        if (WideCharToMultiByte(CP_UTF8, 0, entry.cFileName, -1, name, sizeof name, NULL, NULL) &&
            strcmp(name, ".") != 0 && strcmp(name, "..") != 0)
            wanted = sink->write(sink->user, name, strlen(name));
    } while (wanted && FindNextFileW(search, &entry));
    FindClose(search);
    return LODE_DIRECTORY;
}

static lode_found gem_copy_file(HANDLE handle, const lode_sink *sink, const char **refusal)
{
    char buffer[4096];
    DWORD size;
    while (ReadFile(handle, buffer, sizeof buffer, &size, NULL))
        if (size == 0 || !sink->write(sink->user, buffer, size))
            return LODE_FILE;
    return gem_system_failure(refusal);
}

lode_found gem_read_system(const char *path, const char *root, const lode_sink *sink,
                           const char **refusal)
{
    gem_wide_path full;
    if (!gem_full_path(path, &full))
        return LODE_UNREADABLE;
    /* NUL, CON, COM1 and their like are devices in every directory. */
    if (wcsncmp(full.letters, L"\\\\.\\", 4) == 0) {
        *refusal = GEM_NOT_A_FILE;
        return LODE_UNREADABLE;
    }
    HANDLE handle = gem_open_handle(&full);
    if (handle == INVALID_HANDLE_VALUE)
        return gem_system_failure(refusal);

    lode_found found = LODE_UNREADABLE;
    BY_HANDLE_FILE_INFORMATION about;
    if (GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &about))
        *refusal = GEM_NOT_A_FILE;
    else if (root && !gem_lies_within(handle, root))
        *refusal = GEM_LEAVES_ROOT;
    else if (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY)
        found = gem_list_directory(&full, sink, refusal);
    else
        found = gem_copy_file(handle, sink, refusal);
    CloseHandle(handle);
    return found;
}

#endif

/* ---- A platform that has no files or no <dirent.h> ---- */

#ifdef LODE_NO_FILES

lode_found gem_read_system(const char *path, const char *root, const lode_sink *sink,
                           const char **refusal)
{
    (void)path;
    (void)root;
    (void)sink;
    *refusal = "this build reads no files (LODE_NO_FILES), so it needs a reader from the game";
    return LODE_UNREADABLE;
}

#endif
