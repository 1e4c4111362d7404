/* ---- Gem files ------------------------------------------------------------------------- */

/* Takes what a reader has read. */
typedef struct lode_sink {
    bool (*write)(void *user, const char *bytes, size_t size); /* false: stop */
    void *user;
} lode_sink;

typedef enum lode_found { LODE_MISSING, LODE_FILE, LODE_DIRECTORY, LODE_UNREADABLE } lode_found;

/* Writes a file's bytes to the sink, or a directory's names with one write each.
 * `root` is the directory that a reader which follows links must stay inside, or NULL. */
typedef struct lode_reader {
    lode_found (*read)(void *user, const char *path, const char *root, const lode_sink *sink);
    void *user;
} lode_reader;

/* The reader of the operating system's files. */
LODE_API lode_reader lode_file_reader(void);

typedef struct lode_gem_def {
    const char *path; /* a file or directory; with `text`, the name to report */
    const char *text; /* the file's bytes, if the host has them */
    size_t text_size;
    const char *root;   /* the resource root; by default the directory of `path` */
    const char *fsm;    /* which `fsm` block, where there are several */
    lode_names mods;    /* for (mod ...) */
    lode_reader reader; /* zeroed: no file can be read */
    /* Folders that lie over the root, as a mod's files lie over a game's. Each path under the root
     * is sought in these first, from the last to the first, in any letter case. */
    lode_names overlays;
} lode_gem_def;

/* Defines what the file holds. Its problems go to the builder's report. */
LODE_API lode_status lode_define_gem(lode_builder *builder, const lode_gem_def *def);
