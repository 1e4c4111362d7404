/* Paths as text: steps joined by `/`, with no `.` and no empty step. */
#include "gem.h"

#ifdef _WIN32
#define GEM_HOST_SEPARATORS "/\\"
#else
#define GEM_HOST_SEPARATORS "/"
#endif

/* Where the last step begins. */
static size_t gem_last_step(const char *path, size_t size)
{
    while (size > 0 && path[size - 1] != '/')
        size--;
    return size;
}

/* Drops the slash before a last step, unless it makes the path absolute. */
static size_t gem_without_slash(const char *path, size_t size)
{
    return size > 1 && path[size - 2] != '/' ? size - 1 : size;
}

static bool gem_step_back(text *path)
{
    size_t size = path->bytes.count;
    size_t last = gem_last_step(path->bytes.items, size);
    gem_span step = {text_string(path) + last, size - last};
    if (step.size == 0 || gem_equals_any_case(step, ".."))
        return false;
    path->bytes.count = gem_without_slash(path->bytes.items, last);
    return true;
}

static void gem_add_steps(text *path, gem_span steps, const char *separators, bool undoes)
{
    for (size_t at = 0; at < steps.size; at++) {
        gem_span step = {steps.bytes + at, 0};
        for (; at < steps.size && !strchr(separators, steps.bytes[at]); at++)
            step.size++;
        if (step.size == 0 || gem_equals_any_case(step, "."))
            continue;
        if (undoes && gem_equals_any_case(step, "..") && gem_step_back(path))
            continue;
        if (path->bytes.count > 0 && path->bytes.items[path->bytes.count - 1] != '/')
            text_add_bytes(path, "/", 1);
        text_add_bytes(path, step.bytes, step.size);
    }
}

/* The host's `..` stays, since after a link it does not undo the step before it. */
const char *gem_host_path(gem_loader *loader, const char *path)
{
    /* Exactly two slashes begin the name of a Windows server. */
    size_t slashes = strspn(path, GEM_HOST_SEPARATORS);
    text_add_bytes(&loader->scratch, "//", slashes > 2 ? 1 : slashes);
    gem_add_steps(&loader->scratch, gem_span_of(path), GEM_HOST_SEPARATORS, false);
    return text_keep(&loader->scratch, &loader->storage);
}

const char *gem_dot_if_empty(const char *path)
{
    return path && !*path ? "." : path;
}

const char *gem_directory_of(gem_loader *loader, const char *path)
{
    size_t size = gem_without_slash(path, gem_last_step(path, strlen(path)));
    text_add_bytes(&loader->scratch, path, size);
    return text_keep(&loader->scratch, &loader->storage);
}

const char *gem_join(gem_loader *loader, const char *directory, gem_span steps)
{
    text_add_bytes(&loader->scratch, directory, strlen(directory));
    gem_add_steps(&loader->scratch, steps, "/\\", true);
    return text_keep(&loader->scratch, &loader->storage);
}

size_t gem_common_directory(const char *path, const char *directory)
{
    size_t same = 0;
    while (directory[same] && directory[same] == path[same])
        same++;
    if (!directory[same] && (!path[same] || path[same] == '/'))
        return same;
    return gem_without_slash(directory, gem_last_step(directory, same));
}

bool gem_is_inside(const char *path, const char *directory)
{
    size_t size = strlen(directory);
    if (size == 0 && (path[0] == '/' || (path[0] && path[1] == ':')))
        return false;
    if (gem_common_directory(path, directory) != size)
        return false;
    for (const char *rest = path + size; *rest; rest += *rest == '/') {
        gem_span step = {rest, strcspn(rest, "/")};
        if (gem_equals_any_case(step, ".."))
            return false;
        rest += step.size;
    }
    return true;
}
