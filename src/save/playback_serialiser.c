/* Saving and loading a record's playback notes: playheads, the fade, the generator, kept messages
 * and parked states. It also finds the place in a list of steps that a patch has changed. */
#include "save.h"

/* ---- Steps ---- */

void visit_passed_steps(const lode_machine *machine, const state *leaf, passed_visitor visit,
                        void *user)
{
    if (leaf->step == LODE_NO_STEP)
        return;
    lode_saved_step passed = {NULL, 0};
    for (lode_id id = machine->states[leaf->parent].start; id <= leaf->id; id++) {
        const state *s = &machine->states[id];
        if (s->parent != leaf->parent)
            continue;
        passed.calls += s->step == LODE_STEP_CALL;
        if (passed.name && (s->step != LODE_STEP_WAIT || s == leaf))
            continue;
        if (passed.name)
            visit(user, &passed);
        passed.name = name_of(machine, LODE_STATES, id);
        passed.calls = 0;
    }
    if (passed.name)
        visit(user, &passed);
}

/* A wait that is gone gives its calls to the one before. */
void add_passed_step(void *user, const lode_saved_step *passed)
{
    step_search *search = (step_search *)user;
    const state *s = state_called(search->machine, passed->name);
    if (s && s->step != LODE_NO_STEP && (!search->last || s > search->last)) {
        search->last = s;
        search->calls = 0;
    }
    search->calls += passed->calls;
}

/* Functions have no names. So it passes over as many as had run, lest a new wait in front of one
 * makes that run again. */
const state *step_to_go_on_at(step_search search)
{
    const state *end = search.machine->states + search.machine->state_count, *found = search.last;
    for (const state *s = found; found && ++s < end;) {
        if (s->parent != found->parent)
            continue;
        found = s;
        if (s->step == LODE_STEP_WAIT && search.calls == 0)
            break;
        search.calls -= s->step == LODE_STEP_CALL && search.calls > 0;
    }
    return found;
}

static void put_passed_step(void *sink, const lode_saved_step *passed)
{
    ((item_sink *)sink)->put((item_sink *)sink, passed);
}

static void save_steps(item_sink *sink, agent *a)
{
    visit_passed_steps(machine_of(a), leaf_of(a), put_passed_step, sink);
}

/* The successor of the state has read them already. */
const serialiser *step_serialiser(void)
{
    static const serialiser it = {OWN_IN_EACH_LAYER,
                                  SAVED_LIST(steps, step_count, lode_saved_step, save_steps, NULL),
                                  NULL,
                                  NULL,
                                  NULL,
                                  leave_unchanged};
    return &it;
}

/* ---- Saving notes ---- */

/* A saved note of the last kind is a step that the next note's leaf had passed. */
static const char *const note_words[] = {
    "playhead", "fade",  "fading", "generator", "change", "table",   "message", "parked_message",
    "place",    "fired", "layer",  "leaf",      "subset", "history", "passed"};
STATIC_ASSERT(COUNT_OF(note_words) == NOTE_KIND_COUNT + 1, "each kind of note has a word");

typedef struct note_writer {
    item_sink *sink;
    const agent *a;
    flicks clock;
    const lode_machine *outer;
    const lode_machine *machines[LODE_MAX_LAYER_DEPTH + 1]; /* by level */
    uint32_t level;
} note_writer;

static const char *name_or_null(const lode_machine *machine, lode_id id)
{
    return id == LODE_NONE || id == NO_STATE ? NULL : name_of(machine, LODE_STATES, id);
}

static void put_passed_note(void *user, const lode_saved_step *passed)
{
    const note_writer *out = (const note_writer *)user;
    lode_saved_note item = ZEROED;
    item.kind = note_words[NOTE_KIND_COUNT];
    item.level = out->level;
    item.name = passed->name;
    item.index = passed->calls;
    out->sink->put(out->sink, &item);
}

/* Its place among the pending changes from 1, or 0 if its change is gone. */
static uint32_t place_of_change(const agent *a, const playback_note *n)
{
    uint32_t place = 1;
    for (const pending_change *c = a->changes; c; c = c->next, place++)
        if (c->source == n->source)
            return c->traits & CHANGE_HAS_EFFECTS ? place : 0;
    return 0;
}

/* A playhead is saved as it is now, so that no number is negative. False if the note is of no more
 * use. */
static bool describe_live_note(const note_writer *out, const playback_note *n,
                               lode_saved_note *item)
{
    if (n->kind == NOTE_CHANGE || n->kind == NOTE_TABLE) {
        item->index = place_of_change(out->a, n);
        item->other = n->kind == NOTE_CHANGE ? n->length : n->item;
        item->number = n->kind == NOTE_CHANGE ? n->offset : 0;
        item->name =
            n->kind == NOTE_TABLE ? lode_world_message_name(out->sink->world, n->id) : NULL;
        return item->index > 0;
    }
    item->time = n->time;
    item->number = n->kind == NOTE_FADE ? n->seconds : n->rate;
    item->position = n->kind == NOTE_FADE ? n->entered : position_at(n, out->clock);
    item->other =
        n->kind == NOTE_PLAYHEAD ? item->position - position_before(n, out->clock) : n->length;
    return true;
}

static void describe_parked_note(note_writer *out, const playback_note *n, lode_saved_note *item)
{
    const lode_machine *machine = out->machines[n->level];
    if (n->kind == NOTE_LAYER) {
        item->name = machine->layers[n->id].name;
        out->machines[n->level + 1] = machine->layers[n->id].machine;
    } else if (n->kind == NOTE_SUBSET) {
        item->name = name_of(machine, LODE_SUBSETS, n->id);
    } else if (n->kind == NOTE_FIRED_CUE) {
        const state *s = &machine->states[n->state];
        item->index = (uint32_t)n->id;
        item->other = s->cue_count;
        for (uint32_t i = 0; i < s->cue_count; i++)
            item->position = s->cues[i].number == item->index ? s->cues[i].time : item->position;
    } else {
        item->name = name_or_null(machine, n->id);
    }
    if (n->kind == NOTE_PLACE) {
        item->time = n->time;
        item->position = n->position;
        item->other = n->busy_until;
        item->memory = n->data;
    }
    out->level = n->level;
    if (n->kind == NOTE_PLACE || n->kind == NOTE_LEAF)
        visit_passed_steps(machine, &machine->states[n->kind == NOTE_LEAF ? n->state : n->id],
                           put_passed_note, out);
}

static void write_note(note_writer *out, const playback_note *n)
{
    lode_saved_note item = ZEROED;
    item.kind = note_words[n->kind];
    item.level = n->level;
    item.state = name_or_null(out->machines[n->level], n->state);
    item.flags = n->flags;
    if (n->kind == NOTE_MESSAGE || n->kind == NOTE_PARKED_MESSAGE) {
        item.name = lode_world_message_name(out->sink->world, n->id);
        item.data = n->data;
        item.flags = n->scope != NO_SCOPE;
        item.layer = n->scope >= 0 ? out->outer->layers[n->scope].name : NULL;
    } else if (n->kind >= NOTE_PLACE) {
        describe_parked_note(out, n, &item);
    } else if (n->kind == NOTE_GENERATOR || !describe_live_note(out, n, &item)) {
        return;
    }
    item.is_endless = item.other == LODE_NEVER;
    item.other = item.is_endless ? 0 : item.other;
    out->sink->put(out->sink, &item);
}

static note_writer begin_note_writer(item_sink *sink, const agent *a, flicks clock)
{
    note_writer out = {sink, a, clock, machine_of(outer_of(a)), {machine_of(a)}, 0};
    return out;
}

/* A fade that is over still gives its source to a move at the moment when it began. */
static bool is_spent_fade(const playback_note *n, const playback_note *fade, flicks clock)
{
    return (n->kind == NOTE_FADE || n->kind == NOTE_FADING_PLAYHEAD) &&
           (!fade || (fade->time < clock && fade->time + fade->length <= clock));
}

static void save_notes(item_sink *sink, agent *a)
{
    if (!playback_of(a))
        return;
    note_writer out = begin_note_writer(sink, a, clock_of(sink->world, a));
    const playback_note *fade = find_note(a, NOTE_FADE, LODE_NONE);
    for (const playback_note *n = playback_of(a); n; n = n->next)
        if (!is_spent_fade(n, fade, out.clock))
            write_note(&out, n);
}

/* An agent that can draw keeps its numbers even if it is restored under another id. */
static void save_generator(lode_world *world, agent *a, lode_save *save)
{
    (void)world;
    save->has_generator = !(a->flags & IS_LAYER) &&
                          (machine_of(a)->has_weights || find_note(a, NOTE_GENERATOR, LODE_NONE));
    save->generator = save->has_generator ? generator_of(a) : 0;
}

/* ---- Loading notes ---- */

static bool is_span(flicks time)
{
    return time >= 0 && time <= LATEST_CLOCK;
}

static const state *saved_state(transfer *t, const lode_machine *machine, const char *name)
{
    lode_id id;
    const state *found = state_called(machine, name);
    if (!found && t->status == LODE_OK && (t->mode == STRICT_RESTORE || !name))
        t->status = look_up(t->world, machine, LODE_STATES, name, "the save", &id);
    return found;
}

static bool stays_active(const transfer *t, const state *s)
{
    return s && encloses(s, leaf_of(t->record.a)) && s->depth < t->record.next.kept_levels;
}

static bool read_front_note(transfer *t, const lode_saved_note *saved, playback_note *n)
{
    const state *s = state_called(machine_of(t->record.a), saved->state);
    bool is_fade = n->kind == NOTE_FADE;
    if (!require(t,
                 is_past(t, saved->time) && saved->number >= 0 &&
                     saved->number <=
                         (is_fade ? (double)LODE_MAX_SECONDS : (double)LODE_MAX_SPEED) &&
                     (!is_fade || is_past(t, saved->position)) &&
                     (n->kind == NOTE_FADING_PLAYHEAD || is_span(saved->other)),
                 "a bad time in the note of", saved->state) ||
        !s || (n->kind == NOTE_PLAYHEAD && !stays_active(t, s)))
        return false;
    n->state = (uint16_t)s->id;
    n->time = saved->time;
    n->rate = saved->number;
    n->position = saved->position - (is_fade ? 0 : scale_time(t->clock - n->time, n->rate));
    n->length = n->kind == NOTE_PLAYHEAD ? n->position - saved->other : saved->other;
    if (n->kind == NOTE_FADING_PLAYHEAD && saved->is_endless)
        n->busy_until = LODE_NEVER;
    return require(t, !find_note(t->record.a, (note_kind)n->kind, is_fade ? LODE_NONE : s->id),
                   "it has twice the note of", saved->state);
}

static bool read_message_id(transfer *t, const char *name, playback_note *n)
{
    if (require(t, name != NULL, "a note has no message", NULL))
        t->status = lode_world_message(t->world, present_message_name(t->record.a, name), &n->id);
    return t->status == LODE_OK;
}

/* In a restore the changes come later, and each then claims the note that has its place. */
static bool read_change_note(transfer *t, const lode_saved_note *saved, playback_note *n)
{
    const pending_change *change = t->record.a->changes;
    for (uint32_t place = 1; change && place < saved->index; place++)
        change = change->next;
    n->source = change ? change->source : unclaimed_source(saved->index);
    n->length = saved->other;
    if (n->kind == NOTE_CHANGE) {
        n->offset = saved->number;
        return require(t, is_span(n->length) && n->offset >= 0 && n->offset <= 1,
                       "a bad offset or fade in a change", NULL);
    }
    const state *holder =
        saved->state ? saved_state(t, machine_of(t->record.a), saved->state) : NULL;
    n->state = holder ? (uint16_t)holder->id : (uint16_t)NO_STATE;
    return (holder || !saved->state) && read_message_id(t, saved->name, n);
}

static bool read_message_note(transfer *t, const lode_machine *machine,
                              const lode_saved_note *saved, playback_note *n)
{
    n->scope = NO_SCOPE;
    n->flags = 0;
    if (saved->flags) {
        const lode_machine *outer = machine_of(outer_of(t->record.a));
        n->scope = saved->layer ? first_layer_called(outer, saved->layer) : LODE_NONE;
        if (saved->layer && n->scope == LODE_NONE)
            return false;
    }
    n->data = saved->data;
    if (n->kind == NOTE_PARKED_MESSAGE) {
        const state *s = saved_state(t, machine, saved->state);
        if (!s || (n->level == 0 && encloses(s, leaf_of(t->record.a))))
            return false;
        n->state = (uint16_t)s->id;
    }
    return read_message_id(t, saved->name, n);
}

/* The parked leaf of that name. If it was a step and is gone, another step stands in for it. */
static const state *parked_leaf_called(transfer *t, const lode_machine *machine, const char *name)
{
    const state *leaf = saved_state(t, machine, name);
    step_search search = t->record.steps;
    t->record.steps.last = NULL;
    t->record.steps.calls = 0;
    if (!leaf && search.last && search.machine == machine)
        return step_to_go_on_at(search);
    return leaf && is_leaf(leaf) ? leaf : NULL;
}

static bool read_place_note(transfer *t, const lode_machine *machine, const lode_saved_note *saved,
                            playback_note *n)
{
    const state *s = saved_state(t, machine, saved->state);
    const state *leaf = parked_leaf_called(t, machine, saved->name);
    if (!require(t, is_past(t, saved->time), "a bad time in the note of", saved->state))
        return false;
    bool fits =
        s && leaf && encloses(s, leaf) && !(n->level == 0 && encloses(s, leaf_of(t->record.a)));
    if (n->flags & CAN_RESUME && !(fits && s->resume && leaf == state_called(machine, saved->name)))
        lose(t, LODE_LOST_HISTORY, saved->state);
    if (!fits)
        return false;
    n->flags &= s->resume ? CAN_RESUME | IS_RUN_OVER : IS_RUN_OVER;
    n->state = (uint16_t)s->id;
    n->id = leaf->id;
    n->time = saved->time;
    n->position = saved->position;
    n->busy_until = saved->is_endless ? LODE_NEVER : saved->other;
    n->data = saved->memory;
    return true;
}

static bool read_layer_note(transfer *t, const lode_machine *machine, const lode_saved_note *saved,
                            playback_note *n)
{
    const state *host = saved->state ? saved_state(t, machine, saved->state) : NULL;
    const layer_list *list = host ? &host->layers : &machine->own_layers;
    lode_id first = saved->name ? first_layer_called(machine, saved->name) : LODE_NONE;
    for (uint32_t i = 0; first != LODE_NONE && (host || !saved->state) && i < list->count; i++) {
        if (machine->layers[list->items[i]].name != machine->layers[first].name)
            continue;
        n->state = host ? (uint16_t)host->id : (uint16_t)NO_STATE;
        n->id = list->items[i];
        t->record.parked_machines[n->level] = machine->layers[n->id].machine;
        t->record.parked_levels = n->level + 1U;
        return true;
    }
    lose(t, LODE_LOST_HISTORY, saved->name ? saved->name : "");
    return false;
}

/* What a parked layer has besides its states. */
static bool read_layer_part(transfer *t, const lode_machine *machine, const lode_saved_note *saved,
                            playback_note *n)
{
    if (!require(t, n->level > 0, "only a layer has a note of the kind", saved->kind))
        return false;
    if (n->kind == NOTE_SUBSET) {
        n->id = find_renamed(machine, LODE_SUBSETS, saved->name);
        return n->id != LODE_NONE;
    }
    const state *s = n->kind == NOTE_LEAF ? parked_leaf_called(t, machine, saved->state)
                                          : saved_state(t, machine, saved->state);
    const state *other = state_called(machine, saved->name);
    bool fits = s && (n->kind == NOTE_LEAF || (other && is_leaf(other) && encloses(s, other) &&
                                               s->history_slot != LODE_NONE));
    if (!fits || s != state_called(machine, saved->state))
        lose(t, LODE_LOST_HISTORY, saved->state);
    n->state = fits ? (uint16_t)s->id : (uint16_t)NO_STATE;
    n->id = other ? other->id : LODE_NONE;
    return fits;
}

/* Whether the record has that note of a fired cue already. */
static bool has_cue_note(const transfer *t, const playback_note *cue)
{
    for (const playback_note *n = playback_of(t->record.a); n; n = n->next)
        if (n->kind == cue->kind && n->level == cue->level && n->state == cue->state &&
            n->id == cue->id)
            return true;
    return false;
}

/* As in an active state, a cue is known by its place, or by its time if the number of cues differs.
 * `other` is that number. */
static bool read_fired_cue(transfer *t, const lode_machine *machine, const lode_saved_note *saved,
                           playback_note *n)
{
    const state *s = state_called(machine, saved->state);
    if (!s || (n->level == 0 && encloses(s, leaf_of(t->record.a))))
        return false;
    n->state = (uint16_t)s->id;
    n->id = (lode_id)saved->index;
    if (saved->other == s->cue_count)
        return saved->index - 1 < s->cue_count;
    if (t->record.recounted != s)
        lose(t, LODE_LOST_TIMELINE, saved->state);
    t->record.recounted = s;
    for (uint32_t i = 0; i < s->cue_count; i++) {
        n->id = (lode_id)s->cues[i].number;
        if (s->cues[i].time == saved->position && !has_cue_note(t, n))
            return true;
    }
    return false;
}

/* False if the note is to be left out. */
static bool read_note(transfer *t, const lode_machine *machine, const lode_saved_note *saved,
                      playback_note *n)
{
    if (n->kind < NOTE_MESSAGE &&
        !require(t, n->level == 0, "a parked layer has a note of the kind", saved->kind))
        return false;
    if (is_front_note(n))
        return require(t, !t->record.last_note || is_front_note(t->record.last_note),
                       "its notes are out of order", NULL) &&
               read_front_note(t, saved, n);
    if (n->kind < NOTE_MESSAGE)
        return read_change_note(t, saved, n);
    if (n->kind < NOTE_PLACE)
        return read_message_note(t, machine, saved, n);
    if (n->kind == NOTE_PLACE)
        return read_place_note(t, machine, saved, n);
    if (n->kind == NOTE_LAYER)
        return read_layer_note(t, machine, saved, n);
    if (n->kind != NOTE_FIRED_CUE)
        return read_layer_part(t, machine, saved, n);
    return read_fired_cue(t, machine, saved, n);
}

static void load_note(transfer *t, const void *item)
{
    const lode_saved_note *saved = (const lode_saved_note *)item;
    transfer_record *r = &t->record;
    unsigned kind = 0;
    while (kind <= NOTE_KIND_COUNT && !(saved->kind && strcmp(saved->kind, note_words[kind]) == 0))
        kind++;
    bool is_sound = kind <= NOTE_KIND_COUNT && kind != NOTE_GENERATOR && is_span(saved->position) &&
                    is_deadline(saved->other);
    if (!require(t, is_sound, "a bad note of the kind", saved->kind) ||
        saved->level > r->parked_levels)
        return; /* Its layer is lost. */
    r->parked_levels = saved->level;
    const lode_machine *machine =
        saved->level == 0 ? machine_of(r->a) : r->parked_machines[saved->level - 1];
    if (kind == NOTE_KIND_COUNT) {
        lode_saved_step passed = {saved->name, saved->index};
        r->steps.last = r->steps.machine == machine ? r->steps.last : NULL;
        r->steps.machine = machine;
        add_passed_step(&r->steps, &passed);
        return;
    }
    playback_note read = ZEROED;
    read.kind = kind & 15U;
    read.level = saved->level & 31U;
    read.state = NO_STATE;
    read.flags = saved->flags & 3U;
    if (!read_note(t, machine, saved, &read))
        return;
    playback_note *n = new_note(t->world, r->a, (note_kind)kind, LODE_NONE);
    if (!require_memory(t, n != NULL) || !n)
        return;
    *n = read;
    retain_data(t->world, data_of_note(n));
    insert_note(r->last_note ? &r->last_note->next : &r->a->rare_data->playback, n);
    r->last_note = n;
}

/* A state that had no playhead of its own has come as far as its time. One that is still to be
 * entered is at 0. Then the new definition's speeds apply. */
static bool fit_playheads(transfer *t)
{
    agent *a = t->record.a;
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; machine_of(a)->has_playback && depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        if ((s->loop || s->path_has & PATH_HAS_SPEED) && !find_note(a, NOTE_PLAYHEAD, s->id) &&
            !put_playhead(t->world, a, s, t->clock - entered_at(a, depth), t->clock))
            return false;
    }
    update_speeds(a, t->clock);
    return true;
}

static void finish_notes(transfer *t)
{
    const transfer_record *r = &t->record;
    if (t->status == LODE_OK)
        require_memory(t, fit_playheads(t) && (!r->save->has_generator ||
                                               set_generator(t->world, r->a, r->save->generator)));
}

typedef struct note_migration {
    item_sink sink;
    transfer *t;
} note_migration;

static void put_migrating_note(item_sink *sink, const void *item)
{
    load_note(((note_migration *)sink)->t, item);
}

/* Each node is given back before its note is loaded, so this needs no more than the reload has
 * reserved. */
static void migrate_notes(transfer *t)
{
    agent *a = t->record.a;
    if (!uses_playback(a))
        return;
    note_migration migrating = {{t->world, NULL, put_migrating_note}, t};
    note_writer out = begin_note_writer(&migrating.sink, t->record.was, t->clock);
    out.outer = t->old_outer;
    playback_note *rest = playback_of(a);
    a->rare_data->playback = NULL;
    while (rest) {
        playback_note n = *rest;
        pool_free(&t->world->nodes, rest);
        rest = n.next;
        if (n.kind == NOTE_GENERATOR && set_generator(t->world, a, n.generator) &&
            !t->record.last_note)
            t->record.last_note = playback_of(a);
        write_note(&out, &n);
        release_data(t->world, data_of_note(&n));
    }
    if (!fit_playheads(t))
        report_no_memory(t->world, a);
}

const serialiser *playback_serialiser(void)
{
    static const serialiser it = {
        OWN_IN_EACH_LAYER, SAVED_LIST(notes, note_count, lode_saved_note, save_notes, load_note),
        save_generator,    NULL,
        finish_notes,      migrate_notes};
    return &it;
}
