/* What the files that save and restore share. */
#ifndef LODE_RUNTIME_SAVE_SAVE_H
#define LODE_RUNTIME_SAVE_SAVE_H

#include "parts/parts.h"

/* ---- layout.c ---- */

/* The 64 bits that stand for a field in bytes: for a name its size, and for a list its length. */
INTERNAL uint64_t field_word(const lode_field *field, const void *item);
/* The earliest format that can hold all but its hints. */
INTERNAL uint32_t least_format(const lode_layout *layout, const void *item);
/* Replaces each name by a copy in the arena. */
INTERNAL void copy_saved_names(arena *storage, const lode_layout *layout, void *item);
INTERNAL lode_status check_format(lode_world *world, uint32_t format);

static inline bool is_known_format(uint32_t format)
{
    return format >= 1 && format <= LODE_SAVE_FORMAT;
}

static inline bool is_name_field(const lode_field *field)
{
    return field->kind == LODE_FIELD_NAME || field->kind == LODE_FIELD_OPTIONAL_NAME;
}

static inline const void *field_in(const lode_field *field, const void *item)
{
    return (const char *)item + field->offset;
}

static inline const void *item_in(const lode_field *list, const void *holder, size_t index)
{
    const char *items;
    memcpy((void *)&items, field_in(list, holder), sizeof items);
    return items + index * list->items->size;
}

static inline void set_items(const lode_field *list, char *holder, const void *items, size_t count)
{
    memcpy(holder + list->offset, (const void *)&items, sizeof items);
    memcpy(holder + list->count_offset, &count, sizeof count);
}

static inline uint64_t bits_of_number(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* ---- save.c ---- */

/* Refuses a call on a whole world that is closed, or that is running a handler. */
INTERNAL lode_status check_idle(lode_world *world, const char *call);
/* The world's save, without its agents. */
INTERNAL lode_saved_world save_world_clocks(const lode_world *world);
/* Refuses the second of two different machines that have one name. */
INTERNAL lode_status refuse_namesake(lode_world *world, const char *call, const char *name);

/* ---- restore.c ---- */

/* A restore that lists its losses. */
typedef struct restoring {
    transfer t;
    lode_agent agent;  /* that the losses are of */
    lode_losses *lost; /* a result, or NULL if none is wanted */
    size_t loss_capacity;
} restoring;

/* `wanted` is where the caller wants the losses, and may be NULL. */
INTERNAL lode_status begin_restoring(restoring *r, lode_world *world, transfer_mode mode,
                                     const lode_losses **wanted);
/* Makes an agent in the saved condition, but not yet in the world's order. NULL on failure. */
INTERNAL agent *create_restored(restoring *r, const lode_machine *machine, const lode_save *save);
/* Hands over the losses and the owed work, or after a failure drops them. */
INTERNAL void end_restoring(restoring *r, const lode_losses **wanted);
INTERNAL void emit_restored(lode_world *world, agent *a, lode_id from);

/* ---- snapshot.c ---- */

/* Empties every snapshot of the world, so that a rewind to it is refused. */
INTERNAL void outdate_snapshots(lode_world *world);

#endif
