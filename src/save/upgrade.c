/* Turning a save of an older format into the newest. No other part of the engine knows the old
 * formats, except that layout.c says since when each field exists. */
#include "save.h"

static size_t field_size(const lode_field *field)
{
    switch (field->kind) {
    case LODE_FIELD_NAME:
    case LODE_FIELD_OPTIONAL_NAME:
        return sizeof(const char *);
    case LODE_FIELD_FLAG:
        return sizeof(bool);
    case LODE_FIELD_FORMAT:
    case LODE_FIELD_COUNT:
    case LODE_FIELD_PRIORITY:
        return sizeof(uint32_t);
    case LODE_FIELD_VALUE:
        return sizeof(lode_param_value);
    case LODE_FIELD_DATA:
    case LODE_FIELD_MEMORY:
        return sizeof(lode_data);
    default:
        return sizeof(uint64_t);
    }
}

/* Copies only the fields of the save's format, because its maker may never have set the others. */
static void copy_old_fields(transfer *t, const lode_layout *layout, const void *from, char *to)
{
    for (const lode_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        if (f->format > t->format)
            continue;
        if (!f->items) {
            memcpy(to + f->offset, field_in(f, from), field_size(f));
            continue;
        }
        size_t count = (size_t)field_word(f, from);
        char *items = count > 0 ? (char *)arena_take(&t->upgraded, count, f->items->size) : NULL;
        set_items(f, to, items, items ? count : 0);
        for (size_t i = 0; items && i < count; i++)
            copy_old_fields(t, f->items, item_in(f, from, i), items + i * f->items->size);
    }
}

/* In formats 1 and 2, a state's cues have fired up to the time spent in it, but for the last few
 * that `due_cues` counts. */
static void list_fired_cues(transfer *t, const lode_machine *machine, lode_save *save, flicks clock)
{
    lode_saved_timeline *timelines =
        ARENA_NEW(&t->upgraded, lode_saved_timeline, save->ancestor_count + 1);
    save->timelines = timelines;
    for (size_t at = 0; timelines && at <= save->ancestor_count; at++) {
        lode_saved_state leaf = {save->state, save->entered};
        const lode_saved_state *active = at < save->ancestor_count ? &save->ancestors[at] : &leaf;
        const state *s = state_called(machine, active->name);
        bool has_cues = s && s->cue_count > 0 && active->entered >= 0 && active->entered <= clock;
        lode_saved_cue *cues =
            has_cues ? ARENA_NEW(&t->upgraded, lode_saved_cue, s->cue_count) : NULL;
        if (!cues)
            continue;
        uint32_t fired = 0;
        while (fired < s->cue_count && s->cues[fired].time <= clock - active->entered)
            fired++;
        for (size_t i = 0; i < save->due_cue_count; i++)
            if (state_called(machine, save->due_cues[i].state) == s)
                fired -= save->due_cues[i].due < fired ? save->due_cues[i].due : fired;
        for (uint32_t i = 0; i < s->cue_count; i++) {
            lode_saved_cue cue = {s->cues[i].time, i < fired};
            cues[s->cues[i].number - 1] = cue;
        }
        lode_saved_timeline timeline = {active->name, cues, s->cue_count};
        timelines[save->timeline_count++] = timeline;
    }
}

/* In formats 1 and 2, a `run` that is not over waits once time has passed in its state. The flags
 * `run_waiting` and `run_unstarted` mark the exceptions. */
static void note_waiting_run(const lode_machine *machine, lode_save *save, flicks clock)
{
    const state *leaf = state_called(machine, save->state);
    if (clock > save->entered)
        save->run_waiting = leaf && leaf->run.fn && !save->run_over && !save->run_unstarted;
}

/* In format 2, a trigger has lasted to the end of a tick once it has had a decision. */
static void note_new_triggers(lode_save *save)
{
    for (size_t i = 0; i < save->trigger_count; i++)
        ((lode_saved_trigger *)save->triggers)[i].is_new = !save->triggers[i].seen;
}

const lode_save *upgrade_save(transfer *t, const lode_machine *machine, const lode_save *save)
{
    if (t->status != LODE_OK || t->format == LODE_SAVE_FORMAT)
        return t->status == LODE_OK ? save : NULL;
    lode_save *copy = ARENA_NEW(&t->upgraded, lode_save, 1);
    if (copy) {
        copy_old_fields(t, lode_save_layout(), save, (char *)copy);
        flicks clock = save->machine ? save->clock : t->clock; /* a layer has its agent's */
        list_fired_cues(t, machine, copy, clock);
        note_waiting_run(machine, copy, clock);
        note_new_triggers(copy);
    }
    return require_memory(t, !t->upgraded.failed) ? copy : NULL;
}
