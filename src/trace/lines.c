/* Beginning and ending the lines of a trace, and writing each definition once. */
#include "trace.h"

/* ---- The memo: a hash table of bounded size ---- */

/* Reasons that quote a parameter's value rarely repeat, so the table must not grow for ever. */
enum { FIRST_MEMO_CAPACITY = 256, MOST_MEMO_CAPACITY = 1 << 17 };

static memo_entry *memo_slot(const memo *known, uint64_t key)
{
    size_t index = (size_t)(key ^ key >> 32) & (known->capacity - 1);
    while (known->entries[index].number != 0 && known->entries[index].key != key)
        index = (index + 1) & (known->capacity - 1);
    return &known->entries[index];
}

uint64_t memo_find(const memo *known, uint64_t key)
{
    return known->capacity > 0 ? memo_slot(known, key)->number : 0;
}

static bool memo_grow(memo *known, const lode_allocator *allocator)
{
    memo larger = {NULL, known->count,
                   known->capacity > 0 ? 2 * known->capacity : (size_t)FIRST_MEMO_CAPACITY};
    if (larger.capacity > MOST_MEMO_CAPACITY)
        return false;
    larger.entries = (memo_entry *)allocate_zeroed(allocator, larger.capacity * sizeof(memo_entry));
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < known->capacity; i++)
        if (known->entries[i].number != 0)
            *memo_slot(&larger, known->entries[i].key) = known->entries[i];
    memo_free(known, allocator);
    *known = larger;
    return true;
}

void memo_keep(memo *known, const lode_allocator *allocator, memo_entry entry)
{
    ASSERT(entry.number != 0);
    if (2 * known->count >= known->capacity && !memo_grow(known, allocator)) {
        if (known->capacity == 0)
            return;
        memset(known->entries, 0, known->capacity * sizeof(memo_entry));
        known->count = 0;
    }
    *memo_slot(known, entry.key) = entry;
    known->count++;
}

void memo_free(memo *known, const lode_allocator *allocator)
{
    deallocate(allocator, known->entries, known->capacity * sizeof(memo_entry));
}

/* ---- Lines ---- */

text *begin_line(recorder *rec, const char *kind)
{
    JSON_LITERAL(&rec->out, "[\"");
    text_add_bytes(&rec->out, kind, strlen(kind));
    JSON_LITERAL(&rec->out, "\"");
    return &rec->out;
}

void end_line(recorder *rec)
{
    JSON_LITERAL(&rec->out, "]\n");
}

/* An agent is its id, and a layer is a string such as "3.legs". */
static void write_who(text *out, const agent *a)
{
    if (!a) {
        json_string(out, NULL);
    } else if (a->flags & IS_LAYER) {
        const char *name = machine_of(a->outer)->layers[layer_index(a)].name;
        text_add(out, ",\"%lu.", (unsigned long)a->outer->number);
        json_characters(out, name, strlen(name));
        JSON_LITERAL(out, "\"");
    } else {
        json_integer(out, a->number);
    }
}

text *begin_event_line(recorder *rec, const char *kind, const agent *a)
{
    if (rec->needs_host_line) {
        rec->needs_host_line = false;
        rec->written_moment = rec->tick_time;
        begin_line(rec, "host");
        end_line(rec);
    }
    if (rec->moment != rec->written_moment) {
        rec->written_moment = rec->moment;
        json_seconds(begin_line(rec, "at"), rec->moment);
        end_line(rec);
    }
    write_who(begin_line(rec, kind), a);
    return &rec->out;
}

void write_tick_line(recorder *rec, const char *jump)
{
    rec->tick = rec->world->ticks;
    rec->tick_time = rec->written_moment = rec->world->now;
    rec->needs_host_line = false;
    text *out = begin_line(rec, jump ? "jump" : "tick");
    json_integer(out, (int64_t)rec->tick);
    json_seconds(out, rec->tick_time);
    if (jump)
        json_string(out, jump);
    end_line(rec);
}

uint64_t define_once(recorder *rec, definition_kind kind, text *json)
{
    static const char *const words[] = {"machine", "reason", "why"};
    STATIC_ASSERT(COUNT_OF(words) == DEFINITION_KINDS, "each kind of definition has a word");
    const char *bytes = text_string(json);
    memo_entry entry = {hash_add(hash_bytes((const unsigned char *)bytes, json->bytes.count), kind),
                        0};
    entry.number = memo_find(&rec->known, entry.key);
    if (entry.number == 0) {
        entry.number = ++rec->defined[kind];
        memo_keep(&rec->known, &rec->world->allocator, entry);
        text *out = begin_line(rec, words[kind]);
        json_integer(out, (int64_t)entry.number);
        JSON_LITERAL(out, ",");
        text_add_bytes(out, bytes, json->bytes.count);
        end_line(rec);
    }
    rec->out.failed |= json->failed;
    json->bytes.count = 0;
    return entry.number;
}

static bool is_separator(char letter)
{
    return letter == '/' || letter == '\\';
}

static bool is_letter_or_digit(char letter)
{
    return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

/* The length of the game's folder and its separator, if the path begins with them, or else 0. The
 * root of a disk does not count, since the user's home is in it. */
static size_t game_folder_length(const recorder *rec, const char *path)
{
    const char *folder = rec->def.folder;
    size_t length = folder ? strlen(folder) : 0;
    while (length > 0 && is_separator(folder[length - 1]))
        length--;
    bool is_inside = length > 0 && folder[length - 1] != ':' &&
                     strncmp(path, folder, length) == 0 && is_separator(path[length]);
    return is_inside ? length + 1 : 0;
}

/* Whether the path is absolute, or climbs out. Lua writes "..." for the start of a long one. */
static bool leads_outside(const char *path)
{
    if (path[0] == '.' && path[1] == '.')
        return path[2] == '.' || is_separator(path[2]);
    bool has_drive = is_letter_or_digit(path[0]) && path[1] == ':';
    const char *root = path + (has_drive ? 2 : path[0] == '~');
    return is_separator(root[0]) && root[1] != ' ' && root[1] != '\0';
}

const char *shorten_path(const recorder *rec, const char *path, size_t size)
{
    const char *inside = path + game_folder_length(rec, path);
    if (!leads_outside(inside))
        return inside;
    const char *name = path + size;
    while (name > inside && !is_separator(name[-1]))
        name--;
    return name;
}

/* A path in an error may hold spaces. It ends before its line number, or where its phrase does. */
static size_t path_length_in_text(const char *path)
{
    size_t length = path[1] == ':' ? 2 : 1;
    for (; !strchr(":\t\r\n", path[length]); length++)
        if (strchr("\"',", path[length]) && !is_letter_or_digit(path[length + 1]))
            break;
    return length;
}

void write_error_text(const recorder *rec, text *out, const char *message)
{
    const char *unwritten = message;
    json_open(out, '"');
    for (const char *at = message; *at; at++) {
        bool begins_word = at == message || strchr(" \t\n\"'`(<[=@", at[-1]);
        if (!begins_word || !(leads_outside(at) || game_folder_length(rec, at) > 0))
            continue;
        size_t length = path_length_in_text(at);
        const char *shown = shorten_path(rec, at, length);
        if (shown > at) {
            json_characters(out, unwritten, (size_t)(at - unwritten));
            unwritten = shown;
        }
        at = (shown > at + length ? shown : at + length) - 1;
    }
    json_characters(out, unwritten, strlen(unwritten));
    JSON_LITERAL(out, "\"");
}
