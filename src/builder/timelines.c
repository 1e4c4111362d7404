/* What happens at set times in a state: its cues and its windows. */
#include "assembly.h"

#include <math.h>
#include <stdlib.h>

static int compare_cues(const void *a, const void *b)
{
    const timeline_cue *left = (const timeline_cue *)a, *right = (const timeline_cue *)b;
    if (left->time != right->time)
        return left->time < right->time ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

static void add_cue(assembly *work, state *s, const draft_cue *draft, timeline_cue *cues)
{
    timeline_cue *made = &cues[s->cue_count++];
    site at = assembly_site(work, s->id, draft->place, "cue");
    at.number = made->number = s->cue_count;
    made->time = assembly_time(work, at, "its time", draft->def.seconds);
    made->handler = draft->def.handler;
    made->place = assembly_place(work, draft->place);
    if (!made->handler.fn)
        problem_invalid(work->builder, at, "a cue needs a handler");
}

/* All cues lie in one block, each state's together. */
static bool assemble_cues(assembly *work)
{
    size_t count = work->builder->cues.count;
    const draft_cue *drafts = work->builder->cues.items;
    lode_id *owners = ARENA_NEW(&work->scratch, lode_id, count);
    timeline_cue *cues = ARENA_NEW(work->storage, timeline_cue, count);
    if (!owners || !cues)
        return false;
    for (size_t i = 0; i < count; i++)
        if (assembly_owner(work, drafts[i].place, "timeline", drafts[i].def.state, &owners[i]))
            work->states[owners[i]].cue_count++;
    state *end = work->states + work->machine->state_count;
    const timeline_cue *next = cues;
    for (state *s = work->states; s < end; s++) {
        s->cues = next;
        next += s->cue_count;
        s->cue_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        state *s = owners[i] == LODE_NONE ? NULL : &work->states[owners[i]];
        if (s)
            add_cue(work, s, &drafts[i], cues + (s->cues - cues));
    }
    for (state *s = work->states; s < end; s++)
        qsort(cues + (s->cues - cues), s->cue_count, sizeof *cues, compare_cues);
    return true;
}

static void add_window(assembly *work, state *s, const draft_window *draft, tag_window *windows)
{
    const lode_window_def *def = &draft->def;
    tag_window *made = &windows[s->window_count++];
    text field = text_make(&work->scratch.allocator);
    text_add(&field, "window ");
    text_add_name(&field, def->tag);
    site at = assembly_site(work, s->id, draft->place, text_string(&field));
    size_t errors = work->builder->error_count;
    bool stays_open = def->to == 0 || def->to == LODE_FOREVER || (isinf(def->to) && def->to > 0);
    made->tag = lode_machine_find(work->machine, LODE_TAGS, def->tag);
    made->from = assembly_time(work, at, "its start", def->from);
    made->to = stays_open ? LODE_NEVER : assembly_time(work, at, "its end", def->to);
    made->place = assembly_place(work, draft->place);
    if (made->to <= made->from && work->builder->error_count == errors)
        problem_invalid(work->builder, at, "it must end after it starts, but is from %s to %s",
                        number_format(def->from).digits, number_format(def->to).digits);
    work->scratch.failed |= field.failed;
    text_free(&field);
}

static bool assemble_windows(assembly *work)
{
    size_t count = work->builder->windows.count;
    const draft_window *drafts = work->builder->windows.items;
    lode_id *owners = ARENA_NEW(&work->scratch, lode_id, count);
    tag_window *windows = ARENA_NEW(work->storage, tag_window, count);
    if (!owners || !windows)
        return false;
    for (size_t i = 0; i < count; i++)
        if (assembly_owner(work, drafts[i].place, "windows", drafts[i].def.state, &owners[i]))
            work->states[owners[i]].window_count++;
    const tag_window *next = windows;
    for (state *s = work->states; s < work->states + work->machine->state_count; s++) {
        s->windows = next;
        next += s->window_count;
        s->window_count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        state *s = owners[i] == LODE_NONE ? NULL : &work->states[owners[i]];
        if (s)
            add_window(work, s, &drafts[i], windows + (s->windows - windows));
    }
    return true;
}

bool assemble_timelines(assembly *work)
{
    lode_machine *machine = work->machine;
    machine->has_cues = work->builder->cues.count > 0;
    machine->has_windows = work->builder->windows.count > 0;
    machine->timed |= machine->has_cues || machine->has_windows;
    return (!machine->has_cues || assemble_cues(work)) &&
           (!machine->has_windows || assemble_windows(work));
}
