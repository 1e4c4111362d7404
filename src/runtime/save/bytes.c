/* A save as bytes: "LODE", its fields as below, and an FNV-1a hash of all that. Numbers take 8
 * bytes, lowest first. A name is its size with the NUL, or 0 for none, and then those bytes.
 * One walk serves both ways, so that they cannot differ. */
#include "../runtime.h"

enum { WORD_SIZE = 8, MARK_SIZE = 4 };

typedef struct codec {
    text *out; /* NULL when reading */
    const unsigned char *next;
    size_t left;
    arena *storage;
    bool is_damaged;
} codec;

/* Each of these writes its value and returns it, or returns what it reads instead. */
static uint64_t code_word(codec *c, uint64_t value, uint64_t most)
{
    if (c->out) {
        unsigned char bytes[WORD_SIZE];
        for (int i = 0; i < WORD_SIZE; i++)
            bytes[i] = (unsigned char)(value >> 8 * i);
        text_add_bytes(c->out, (const char *)bytes, WORD_SIZE);
        return value;
    }
    c->is_damaged |= c->left < WORD_SIZE;
    if (c->is_damaged)
        return 0;
    value = 0;
    for (int i = 0; i < WORD_SIZE; i++)
        value |= (uint64_t)*c->next++ << 8 * i;
    c->left -= WORD_SIZE;
    c->is_damaged = value > most;
    return c->is_damaged ? 0 : value;
}

static int64_t code_time(codec *c, int64_t time)
{
    return (int64_t)code_word(c, (uint64_t)time, INT64_MAX);
}

static int32_t code_priority(codec *c, int32_t priority)
{
    const int64_t bias = -(int64_t)INT32_MIN;
    return (int32_t)((int64_t)code_word(c, (uint64_t)(priority + bias), UINT32_MAX) - bias);
}

static bool code_flag(codec *c, bool flag)
{
    return code_word(c, flag, 1) != 0;
}

static lode_data code_data(codec *c, lode_data data)
{
    return (lode_data)code_word(c, data, UINTPTR_MAX);
}

static const char *code_name(codec *c, const char *name)
{
    size_t size = (size_t)code_word(c, name ? strlen(name) + 1 : 0, LODE_MAX_NAME + 1);
    if (c->out) {
        text_add_bytes(c->out, name, size);
        return name;
    }
    c->is_damaged |= size > c->left || (size > 0 && memchr(c->next, 0, size) != c->next + size - 1);
    if (c->is_damaged || size == 0)
        return NULL;
    name = arena_string(c->storage, (const char *)c->next);
    c->next += size;
    c->left -= size;
    return name;
}

static void code_ancestor(codec *c, void *item)
{
    lode_saved_state *saved = (lode_saved_state *)item;
    saved->name = code_name(c, saved->name);
    saved->entered = code_time(c, saved->entered);
}

static void code_history(codec *c, void *item)
{
    lode_saved_history *saved = (lode_saved_history *)item;
    saved->parent = code_name(c, saved->parent);
    saved->leaf = code_name(c, saved->leaf);
}

static void code_steady(codec *c, void *item)
{
    lode_saved_steady *saved = (lode_saved_steady *)item;
    saved->state = code_name(c, saved->state);
    saved->to = code_name(c, saved->to);
    saved->nth = (uint32_t)code_word(c, saved->nth, UINT32_MAX);
    saved->since = code_time(c, saved->since);
}

static void code_param(codec *c, void *item)
{
    lode_param_value *saved = (lode_param_value *)item;
    saved->name = code_name(c, saved->name);
    saved->is_boolean = code_flag(c, saved->is_boolean);
    uint64_t bits;
    memcpy(&bits, &saved->value, sizeof bits);
    bits = code_word(c, bits, UINT64_MAX);
    memcpy(&saved->value, &bits, sizeof bits);
}

static void code_request(codec *c, void *item)
{
    lode_saved_request *saved = (lode_saved_request *)item;
    saved->name = code_name(c, saved->name);
    saved->priority = code_priority(c, saved->priority);
    saved->data = code_data(c, saved->data);
    saved->expires = code_time(c, saved->expires);
    saved->missed = (uint32_t)code_word(c, saved->missed, UINT32_MAX);
    saved->called = code_flag(c, saved->called);
    saved->brought = code_flag(c, saved->brought);
    saved->exit_of = code_name(c, saved->exit_of);
}

static void code_change(codec *c, void *item)
{
    lode_saved_change *saved = (lode_saved_change *)item;
    saved->state = code_name(c, saved->state);
    saved->priority = code_priority(c, saved->priority);
    saved->data = code_data(c, saved->data);
    saved->by_host = code_flag(c, saved->by_host);
}

static void code_message(codec *c, void *item)
{
    lode_saved_message *saved = (lode_saved_message *)item;
    saved->name = code_name(c, saved->name);
    saved->data = code_data(c, saved->data);
    saved->due = code_time(c, saved->due);
}

/* The items are copied either way, since the walk writes to them. Each takes two words or more. */
static void *code_list(codec *c, const void *items, size_t *count, size_t item_size,
                       void (*code_item)(codec *c, void *item))
{
    *count = (size_t)code_word(c, *count, c->left / WORD_SIZE / 2);
    char *copy = (char *)arena_take(c->storage, *count, item_size);
    if (copy && c->out && *count > 0)
        memcpy(copy, items, *count * item_size);
    for (size_t i = 0; copy && i < *count; i++)
        code_item(c, copy + i * item_size);
    return copy;
}

#define CODE_LIST(c, type, items, count, code_item)                                                \
    ((items) = (const type *)code_list(c, items, &(count), sizeof(type), code_item))

static void code_save(codec *c, lode_save *save)
{
    save->format = (uint32_t)code_word(c, save->format, UINT32_MAX);
    if (!c->out && save->format != LODE_SAVE_FORMAT)
        return;
    save->machine = code_name(c, save->machine);
    save->state = code_name(c, save->state);
    save->previous = code_name(c, save->previous);
    save->subset = code_name(c, save->subset);
    save->clock = code_time(c, save->clock);
    save->entered = code_time(c, save->entered);
    save->busy_until = code_time(c, save->busy_until);
    save->paused = code_flag(c, save->paused);
    save->run_over = code_flag(c, save->run_over);
    save->data = code_data(c, save->data);
    CODE_LIST(c, lode_saved_state, save->ancestors, save->ancestor_count, code_ancestor);
    CODE_LIST(c, lode_saved_history, save->history, save->history_count, code_history);
    CODE_LIST(c, lode_saved_steady, save->steady, save->steady_count, code_steady);
    CODE_LIST(c, lode_param_value, save->params, save->param_count, code_param);
    CODE_LIST(c, lode_saved_request, save->requests, save->request_count, code_request);
    CODE_LIST(c, lode_saved_change, save->changes, save->change_count, code_change);
    CODE_LIST(c, lode_saved_message, save->messages, save->message_count, code_message);
}

lode_status lode_save_encode(lode_world *world, const lode_save *save, const lode_bytes **result)
{
    *result = NULL;
    if (!save)
        return refuse(world, LODE_INVALID, "encode: there is no save");
    lode_bytes *bytes = (lode_bytes *)result_create(&world->allocator, sizeof *bytes);
    if (!bytes)
        return refuse_memory(world);
    text out = text_make(&world->allocator);
    codec c = {&out, NULL, 0, result_arena(bytes), false};
    lode_save copy = *save;
    text_add_bytes(&out, "LODE", MARK_SIZE);
    code_save(&c, &copy);
    code_word(&c, hash_bytes((const unsigned char *)text_string(&out), out.bytes.count), 0);
    bytes->size = out.bytes.count;
    bytes->bytes = text_keep(&out, c.storage);
    text_free(&out);
    return hand_over(world, bytes, (void *)result);
}

lode_status lode_save_decode(lode_world *world, const void *bytes, size_t size,
                             const lode_save **result)
{
    *result = NULL;
    const unsigned char *all = (const unsigned char *)bytes;
    if (size < MARK_SIZE + 2 * WORD_SIZE || memcmp(all, "LODE", MARK_SIZE) != 0)
        return refuse(world, LODE_INVALID, "these bytes are not a Lodestate save");
    codec tail = {NULL, all + size - WORD_SIZE, WORD_SIZE, NULL, false};
    if (code_word(&tail, 0, UINT64_MAX) != hash_bytes(all, size - WORD_SIZE))
        return refuse(world, LODE_INVALID, "the save is damaged: its checksum does not match");
    lode_save *save = (lode_save *)result_create(&world->allocator, sizeof *save);
    if (!save)
        return refuse_memory(world);

    codec c = {NULL, all + MARK_SIZE, size - MARK_SIZE - WORD_SIZE, result_arena(save), false};
    code_save(&c, save);
    lode_status status = check_format(world, save);
    if (status == LODE_OK && !c.storage->failed && (c.is_damaged || c.left > 0))
        status = refuse(world, LODE_INVALID, "the save is damaged near byte %lu",
                        (unsigned long)(c.next - all));
    if (status == LODE_OK)
        return hand_over(world, save, (void *)result);
    lode_free(save);
    return status;
}
