/* A save as bytes: a mark, the fields of its layout, and an FNV-1a hash of all that. Numbers take 8
 * bytes, lowest first. A name is its size with the NUL, or 0 for none, and then those bytes. A list
 * is its length and then its items. */
#include "save.h"

enum { WORD_SIZE = 8, MARK_SIZE = 4 };

#define AGENT_MARK "LODE"
#define WORLD_MARK "LODW"

/* ---- Writing ---- */

static void write_word(text *out, uint64_t value)
{
    unsigned char bytes[WORD_SIZE];
    for (int i = 0; i < WORD_SIZE; i++)
        bytes[i] = (unsigned char)(value >> 8 * i);
    text_add_bytes(out, (const char *)bytes, WORD_SIZE);
}

static void write_fields(text *out, const lode_layout *layout, const void *item, uint32_t format)
{
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        if (f->format > 1 && f->format > format)
            continue;
        uint64_t word = field_word(f, item);
        write_word(out, word);
        if (f->kind == LODE_FIELD_FORMAT)
            format = (uint32_t)word;
        else if (is_name_field(f))
            text_add_bytes(out, *(const char *const *)field_in(f, item), (size_t)word);
        else if (f->kind == LODE_FIELD_VALUE)
            write_word(out, bits_of_number(((const lode_param_value *)item)->value));
        for (size_t i = 0; f->items && i < word; i++)
            write_fields(out, f->items, item_in(f, item, i), format);
    }
}

static lode_status encode(lode_world *world, const char *mark, const lode_layout *layout,
                          const void *save, const lode_bytes **result)
{
    *result = NULL;
    if (!world)
        return LODE_STALE;
    if (!save)
        return set_error(world, LODE_INVALID, "encode: there is no save");
    lode_bytes *bytes = (lode_bytes *)result_create(&world->allocator, sizeof *bytes);
    if (!bytes)
        return refuse_memory(world);
    text out = text_make(&world->allocator);
    text_add_bytes(&out, mark, MARK_SIZE);
    write_fields(&out, layout, save, 1);
    write_word(&out, hash_bytes((const unsigned char *)text_string(&out), out.bytes.count));
    bytes->size = out.bytes.count;
    bytes->bytes = text_keep(&out, result_arena(bytes));
    text_free(&out);
    return return_result(world, bytes, (void *)result);
}

lode_status lode_save_encode(lode_world *world, const lode_save *save, const lode_bytes **bytes)
{
    return encode(world, AGENT_MARK, lode_save_layout(), save, bytes);
}

lode_status lode_saved_world_encode(lode_world *world, const lode_saved_world *save,
                                    const lode_bytes **bytes)
{
    return encode(world, WORLD_MARK, lode_saved_world_layout(), save, bytes);
}

/* ---- Reading ---- */

typedef struct byte_reader {
    const unsigned char *next;
    size_t left;
    arena *storage;
    uint32_t format; /* the last one read */
    bool is_damaged;
} byte_reader;

/* After any damage, it reads only zeros. */
static uint64_t read_word(byte_reader *in, uint64_t most)
{
    in->is_damaged |= in->left < WORD_SIZE;
    if (in->is_damaged)
        return 0;
    uint64_t value = 0;
    for (int i = 0; i < WORD_SIZE; i++)
        /* NOLINTNEXTLINE(*NullDereference): Without bytes, none are left. */
        value |= (uint64_t)*in->next++ << 8 * i;
    in->left -= WORD_SIZE;
    in->is_damaged = value > most;
    return in->is_damaged ? 0 : value;
}

static const char *read_name_bytes(byte_reader *in)
{
    size_t size = (size_t)read_word(in, LODE_MAX_NAME + 1);
    in->is_damaged |=
        size > in->left || (size > 0 && memchr(in->next, 0, size) != in->next + size - 1);
    if (in->is_damaged || size == 0)
        return NULL;
    const char *name = arena_string(in->storage, (const char *)in->next);
    in->next += size;
    in->left -= size;
    return name;
}

static void read_fields(byte_reader *in, const lode_layout *layout, char *item);

/* A length is believed only if that many items can fit in the bytes that are left. */
static void read_items(byte_reader *in, const lode_field *list, char *item)
{
    size_t least_words = 0;
    for (size_t i = 0; i < list->items->field_count; i++)
        least_words += list->items->fields[i].format == 1;
    size_t count = (size_t)read_word(in, in->left / WORD_SIZE / (least_words + !least_words));
    char *items = count > 0 ? (char *)arena_take(in->storage, count, list->items->size) : NULL;
    set_items(list, item, items, items ? count : 0);
    for (size_t i = 0; items && i < count && !in->is_damaged; i++)
        read_fields(in, list->items, items + i * list->items->size);
}

static void read_64_bits(byte_reader *in, uint64_t most, void *at)
{
    uint64_t bits = read_word(in, most);
    memcpy(at, &bits, sizeof bits);
}

static void read_field_bytes(byte_reader *in, const lode_field *field, char *item)
{
    void *at = item + field->offset;
    switch (field->kind) {
    case LODE_FIELD_FORMAT:
        in->format = *(uint32_t *)at = (uint32_t)read_word(in, UINT32_MAX);
        break;
    case LODE_FIELD_NAME:
    case LODE_FIELD_OPTIONAL_NAME:
        *(const char **)at = read_name_bytes(in);
        break;
    case LODE_FIELD_TIME:
    case LODE_FIELD_DEADLINE:
        read_64_bits(in, INT64_MAX, at);
        break;
    case LODE_FIELD_FLAG:
        *(bool *)at = read_word(in, 1) != 0;
        break;
    case LODE_FIELD_COUNT:
        *(uint32_t *)at = (uint32_t)read_word(in, UINT32_MAX);
        break;
    case LODE_FIELD_PRIORITY:
        *(int32_t *)at = (int32_t)((int64_t)read_word(in, UINT32_MAX) + INT32_MIN);
        break;
    case LODE_FIELD_VALUE:
        ((lode_param_value *)at)->is_boolean = read_word(in, 1) != 0;
        read_64_bits(in, UINT64_MAX, &((lode_param_value *)at)->value);
        break;
    case LODE_FIELD_DATA:
    case LODE_FIELD_MEMORY:
        *(lode_data *)at = (lode_data)read_word(in, UINTPTR_MAX);
        break;
    case LODE_FIELD_LIST:
    case LODE_FIELD_SET:
    case LODE_FIELD_MAP:
        read_items(in, field, item);
        break;
    default:
        read_64_bits(in, UINT64_MAX, at);
    }
}

/* It stops at an unknown format, whose fields may differ. */
static void read_fields(byte_reader *in, const lode_layout *layout, char *item)
{
    for (size_t i = 0; i < layout->field_count && is_known_format(in->format); i++)
        if (layout->fields[i].format <= in->format && !in->is_damaged)
            read_field_bytes(in, &layout->fields[i], item);
}

static lode_status check_envelope(lode_world *world, const char *mark, const unsigned char *all,
                                  size_t size)
{
    bool is_whole = all && size >= MARK_SIZE + 2 * WORD_SIZE;
    bool is_agent = is_whole && memcmp(all, AGENT_MARK, MARK_SIZE) == 0;
    if (!is_agent && !(is_whole && memcmp(all, WORLD_MARK, MARK_SIZE) == 0))
        return set_error(world, LODE_INVALID, "these bytes are not a Lodestate save");
    if (memcmp(all, mark, MARK_SIZE) != 0)
        return set_error(world, LODE_INVALID, "these bytes are the save of %s",
                         is_agent ? "one agent, not of a world" : "a world, not of one agent");
    byte_reader tail = {all + size - WORD_SIZE, WORD_SIZE, NULL, 1, false};
    if (read_word(&tail, UINT64_MAX) != hash_bytes(all, size - WORD_SIZE))
        return set_error(world, LODE_INVALID, "the save is damaged: its checksum does not match");
    return LODE_OK;
}

static lode_status decode(lode_world *world, const char *mark, const lode_layout *layout,
                          const unsigned char *all, size_t size, void *result)
{
    lode_status status = world ? check_envelope(world, mark, all, size) : LODE_STALE;
    if (status != LODE_OK)
        return status;
    char *save = (char *)result_create(&world->allocator, layout->size);
    if (!save)
        return refuse_memory(world);

    byte_reader in = {all + MARK_SIZE, size - MARK_SIZE - WORD_SIZE, result_arena(save), 1, false};
    read_fields(&in, layout, save);
    /* Without memory a list is skipped, so what follows it only looks damaged. */
    if (!in.storage->failed)
        status = check_format(world, in.format);
    if (status == LODE_OK && !in.storage->failed && (in.is_damaged || in.left > 0))
        status = set_error(world, LODE_INVALID, "the save is damaged near byte %lu",
                           (unsigned long)(in.next - all));
    if (status == LODE_OK)
        return return_result(world, save, result);
    lode_free(save);
    return status;
}

lode_status lode_save_decode(lode_world *world, const void *bytes, size_t size,
                             const lode_save **save)
{
    *save = NULL;
    return decode(world, AGENT_MARK, lode_save_layout(), (const unsigned char *)bytes, size,
                  (void *)save);
}

lode_status lode_saved_world_decode(lode_world *world, const void *bytes, size_t size,
                                    const lode_saved_world **save)
{
    *save = NULL;
    return decode(world, WORLD_MARK, lode_saved_world_layout(), (const unsigned char *)bytes, size,
                  (void *)save);
}
