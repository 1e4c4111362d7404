/* The file reader under LODE_NO_FILES, for a platform that has no files or no <dirent.h>. */
#include "gem.h"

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
