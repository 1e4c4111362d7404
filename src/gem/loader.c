/* lode_define_gem: reads the host's file or directory, and chooses the machine in it. */
#include "gem.h"

#include <stdlib.h>

/* ---- Which files of a directory are loaded, and in what order ---- */

static bool gem_ends_with(gem_span name, const char *ending)
{
    size_t size = strlen(ending);
    gem_span end = {name.bytes + (size <= name.size ? name.size - size : 0), size};
    return size <= name.size && gem_equals_any_case(end, ending);
}

/* Hidden files, an editor's backups and locks, and a file manager's notes. */
static bool gem_is_ignored_name(const char *entry)
{
    static const char *const endings[] = {"~",     ".bak", ".old", ".orig", ".rej",
                                          ".save", ".swo", ".swp", ".tmp"};
    static const char *const names[] = {"Thumbs.db", "ehthumbs.db", "desktop.ini", "Icon\r"};
    gem_span name = gem_span_of(entry);
    bool is_ignored = entry[0] == '.' || (entry[0] == '~' && entry[1] == '$') ||
                      (entry[0] == '#' && gem_ends_with(name, "#"));
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        is_ignored |= gem_ends_with(name, endings[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        is_ignored |= gem_equals_any_case(name, names[i]);
    return is_ignored;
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
    int order = gem_compare_any_case(left->name, right->name);
    if (order == 0 && left->folder != right->folder)
        return left->folder > right->folder ? -1 : 1;
    return order != 0 ? order : strcmp(left->name, right->name);
}

static void gem_list_entries(gem_loader *loader, gem_listing *found, const gem_file *directory,
                             size_t folder)
{
    for (size_t i = 0; directory && i < directory->entry_count; i++) {
        gem_entry entry = {directory->entries[i], folder};
        if (!gem_is_ignored_name(entry.name) && !GEM_PUSH(loader, found->entries, entry))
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

/* Reads the directory's files, with those that the overlays add or replace. */
static void gem_read_directory(gem_loader *loader, gem_place whole, const char *directory)
{
    gem_listing found = ZEROED;
    gem_list_directory_files(loader, whole, &found, directory);
    const gem_entry *last_read = NULL;
    for (size_t i = 0; i < found.entries.count && !gem_halted(loader); i++) {
        const gem_entry *entry = &found.entries.items[i];
        bool is_replaced = last_read && last_read->folder != entry->folder &&
                           gem_compare_any_case(last_read->name, entry->name) == 0;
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

enum { GEM_LISTED_MACHINES = 8 };

/* ---- Reading ---- */

/* Seeks the host's path in the overlays too. `whole` then has that path as under the root. */
static gem_file *gem_overlay_top(gem_loader *loader, gem_place whole, gem_file *top)
{
    gem_file *named = whole.origin->file;
    const char *path = gem_path_under_root(loader, named->path);
    if (path)
        named->path = path;
    if (loader->def->text)
        return top;
    if (!path)
        gem_report(loader, GEM_ERROR, whole, "file", "",
                   "with overlays, the path must begin with the root \"%s\" or with an overlay",
                   gem_dot_if_empty(loader->root));
    return path ? gem_fetch_overlaid(loader, whole, path) : NULL;
}

/* The host's own path is read wherever it lies: the root binds what files ask for. */
static const gem_file *gem_read_top(gem_loader *loader, gem_place whole)
{
    const lode_gem_def *def = loader->def;
    gem_file *top = whole.origin->file;
    if (def->text) {
        top->found = LODE_FILE;
        top->content.bytes = def->text;
        top->content.size = def->text_size;
        gem_check_readable(loader, whole, top, def->text_size > GEM_MAX_FILE);
    } else if (def->path && *def->path) {
        top = gem_fetch(loader, whole, top->path, NULL);
    } else {
        gem_report(loader, GEM_ERROR, whole, "file", "", "neither a path nor a text was given");
        return NULL;
    }
    if (gem_halted(loader))
        return NULL;

    if (def->root)
        loader->root = gem_host_path(loader, def->root);
    else
        loader->root =
            top->found == LODE_DIRECTORY ? top->path : gem_directory_of(loader, top->path);
    gem_list_overlays(loader);
    if (loader->overlays.count > 0)
        top = gem_overlay_top(loader, whole, top);
    if (!top)
        return NULL;

    if (top->found == LODE_DIRECTORY)
        gem_read_directory(loader, whole, whole.origin->file->path);
    else
        gem_read_top_file(loader, whole, top);
    gem_report_unused_overlays(loader, whole);
    return top;
}

/* ---- Choosing ---- */

/* A directory may hold both a file and the one that includes it. Only that reading counts. */
static bool gem_is_read_twice(const gem_node *block)
{
    const gem_origin *origin = block->place.origin;
    while (origin->caller.origin)
        origin = origin->caller.origin;
    return origin->file->included;
}

/* An `fsm` without blocks only refers to a machine. */
static bool gem_is_machine(const gem_node *block)
{
    return block->keyword == GEM_FSM && block->blocks && !gem_is_read_twice(block);
}

static const char *gem_machine_name(const gem_node *block)
{
    return block->values ? block->values->string : "";
}

static void gem_report_choice(gem_loader *loader, gem_place whole, const name_table *names)
{
    text *list = &loader->scratch;
    for (size_t i = 0; i < names->names.count && i < GEM_LISTED_MACHINES; i++)
        text_add(list, "%s\"%.80s\"", i > 0 ? ", " : "", names->names.items[i]);
    if (names->names.count > GEM_LISTED_MACHINES)
        text_add(list, ", ...");
    if (loader->def->fsm)
        gem_report(loader, GEM_ERROR, whole, "fsm", "", "there is no fsm \"%.80s\", only %s",
                   loader->def->fsm, text_string(list));
    else
        gem_report(loader, GEM_ERROR, whole, "fsm", "",
                   "there are several machines (%s): choose one with the option fsm",
                   text_string(list));
}

/* Sets `*chosen` to the machine's first block, if there is one. False if the choice fails. */
static bool gem_choose_machine(gem_loader *loader, gem_place whole, const gem_node **chosen)
{
    const char *wanted = loader->def->fsm;
    name_table names = ZEROED;
    for (const gem_node *block = loader->outermost; block; block = block->next) {
        if (!gem_is_machine(block))
            continue;
        names_intern(&names, &loader->storage, gem_machine_name(block));
        if (!*chosen && (!wanted || strcmp(wanted, gem_machine_name(block)) == 0))
            *chosen = block;
    }
    bool is_clear = wanted ? *chosen || names.names.count == 0 : names.names.count <= 1;
    if (!is_clear)
        gem_report_choice(loader, whole, &names);
    names_free(&names, &loader->allocator);
    return is_clear;
}

/* Strings the machine's blocks together. In a directory, those outside any `fsm` count too. */
static gem_node *gem_gather_blocks(gem_loader *loader, const char *name, bool takes_outer_blocks)
{
    gem_node *first = NULL;
    gem_node **end = &first;
    for (gem_node *block = loader->outermost, *next; block; block = next) {
        next = block->next;
        block->next = NULL;
        if (gem_is_machine(block) && strcmp(gem_machine_name(block), name) == 0) {
            gem_values(loader, block, 0, 1, "one name");
            *end = block->blocks;
        } else if (block->keyword == GEM_FSM || gem_is_read_twice(block)) {
            continue;
        } else if (takes_outer_blocks) {
            *end = block;
        } else if (*name || first) {
            gem_report(loader, GEM_WARNING, block->place, "outside-fsm", block->string,
                       "'{%s' stands outside the fsm block, and is skipped", block->string);
        }
        while (*end)
            end = &(*end)->next;
    }
    return first;
}

static void gem_load(gem_loader *loader, gem_place whole)
{
    const gem_file *top = gem_read_top(loader, whole);
    const gem_node *chosen = NULL;
    if (!top || gem_halted(loader) || !gem_choose_machine(loader, whole, &chosen))
        return;
    const char *name = chosen ? gem_machine_name(chosen) : "";
    const gem_node *blocks = gem_gather_blocks(loader, name, top->found == LODE_DIRECTORY);
    if (!blocks) {
        if (loader->status == LODE_OK)
            gem_report(loader, GEM_ERROR, whole, "fsm", "",
                       "there is no '{fsm' block with a machine in it");
        return;
    }
    const char *slash = strrchr(top->name, '/');
    lode_machine_def def = ZEROED;
    def.name = *name ? name : slash && slash[1] ? slash + 1 : top->name;
    def.last_edge_first = true;
    if (gem_define_at(loader, chosen ? chosen->place : whole))
        lode_define_machine(loader->builder, &def);
    gem_define_blocks(loader, blocks);
}

/* ---- The call ---- */

static void gem_free_loader(gem_loader *loader)
{
    const lode_allocator *allocator = &loader->allocator;
    names_free(&loader->paths, allocator);
    names_free(&loader->macro_names, allocator);
    ARRAY_FREE(allocator, loader->overlays);
    ARRAY_FREE(allocator, loader->files);
    ARRAY_FREE(allocator, loader->macros);
    ARRAY_FREE(allocator, loader->marks);
    ARRAY_FREE(allocator, loader->list);
    text_free(&loader->scratch);
    text_free(&loader->message);
    text_free(&loader->via);
    arena_free(&loader->storage);
}

/* An error in the report keeps lode_builder_finish from making half a machine. */
static void gem_report_no_memory(lode_builder *builder, const char *file)
{
    lode_diagnostic finding = ZEROED;
    finding.is_error = true;
    finding.code = "memory";
    finding.subject = "";
    finding.message = "not enough memory";
    finding.place.file = file;
    lode_builder_diagnose(builder, &finding);
}

lode_status lode_define_gem(lode_builder *builder, const lode_gem_def *def)
{
    if (!builder)
        return LODE_NO_MEMORY;
    lode_gem_def nothing = ZEROED;
    gem_loader loader = ZEROED;
    loader.builder = builder;
    loader.def = def ? def : &nothing;
    loader.allocator = allocator_or_libc(lode_builder_allocator(builder));
    loader.storage = arena_make(&loader.allocator);
    loader.scratch = loader.message = loader.via = text_make(&loader.allocator);
    loader.outermost_end = &loader.outermost;

    gem_file named = ZEROED;
    named.name = loader.def->path ? loader.def->path : "(text)";
    named.path = gem_host_path(&loader, named.name);
    gem_origin origin = {&named, NULL, {NULL, 0, 0}};
    gem_place whole = {&origin, 0, 0};
    gem_load(&loader, whole);

    lode_status status = gem_lacks_memory(&loader) ? LODE_NO_MEMORY : loader.status;
    gem_free_loader(&loader);
    if (status == LODE_NO_MEMORY)
        gem_report_no_memory(builder, named.name);
    lode_place nowhere = ZEROED;
    lode_builder_at(builder, &nowhere);
    return status;
}
