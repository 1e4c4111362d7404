/* `resume`: parking a state that is left, with all below it, and going on there later.
 *
 * Each parked state has a NOTE_PLACE. Each layer that it ran has a NOTE_LAYER, which is followed by
 * the notes that the layer will have when it starts again, one `level` down. */
#include "act.h"

/* ---- Parking ---- */

/* Whether it would be of no use to go on in that active state. */
static bool has_ended(const agent *a, const state *s, bool is_finished)
{
    const state *leaf = leaf_of(a);
    if (s->has_final_child)
        return is_finished && leaf->final && leaf->parent == s->id;
    return is_finished && s == leaf && !s->loop && (has_seconds(s) || s->transit != LODE_NONE);
}

uint64_t depths_to_park(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    if (!(leaf->path_has & PATH_HAS_RESUME))
        return 0;
    bool is_finished = clock_of(world, a) >= finished_at(world, a);
    uint64_t depths = 0;
    for (unsigned depth = world->shared_depth; depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        if (s->resume && !encloses(s, world->move.leaf) && !has_ended(a, s, is_finished))
            depths |= bit_of(depth);
    }
    return depths;
}

static bool is_parked_depth(uint64_t depths, unsigned depth)
{
    return (depths & UINT64_MAX >> (63 - depth)) != 0;
}

/* A loop whose pass is over is parked at the start of the next. */
static bool park_state(lode_world *world, agent *a, const state *s, bool can_resume)
{
    flicks clock = clock_of(world, a);
    if (is_leaf(s))
        (void)begin_next_pass(world, a);
    for (uint32_t i = s->cue_count; i-- > 0;) {
        if (!has_cue_fired(a, s->depth, i))
            continue;
        playback_note *cue = add_note(world, a, NOTE_FIRED_CUE, s->id);
        if (!cue)
            return false;
        cue->id = (lode_id)s->cues[i].number;
    }
    playback_note *place = add_note(world, a, NOTE_PLACE, s->id);
    if (!place)
        return false;
    place->id = a->state;
    place->flags =
        (can_resume ? CAN_RESUME : 0) | (is_leaf(s) && a->flags & RUN_OVER ? IS_RUN_OVER : 0);
    place->time = clock - entered_at(a, s->depth);
    place->position = position_of(a, s, clock);
    if (is_leaf(s)) {
        place->busy_until =
            a->busy_until == LODE_NEVER ? LODE_NEVER : later(a->busy_until - a->entered, 0);
        replace_data(world, &place->data, a->rare_data->memory);
    }
    return true;
}

/* A message goes with the innermost state with `resume` that holds the one which defers it. */
static void park_messages(agent *a, uint64_t depths)
{
    for (playback_note *n = playback_of(a); n; n = n->next) {
        const state *s =
            is_kept_message(n) && n->scope == NO_SCOPE ? deferring_state(a, n->id) : NULL;
        if (!s || !is_parked_depth(depths, s->depth))
            continue;
        while (!s->resume)
            s = &a->population->states[s->parent];
        n->state = (uint16_t)s->id;
        n->kind = NOTE_PARKED_MESSAGE;
    }
}

bool park_states(lode_world *world, agent *a, uint64_t depths)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = leaf->depth + 1U; depth-- > 0 && is_parked_depth(depths, depth);)
        if (!park_state(world, a, level_of(a, leaf, depth), depths >> depth & 1))
            return false;
    park_messages(a, depths);
    return true;
}

/* How many layers down it is from the machine that is parking it, or 0 if none is. */
static unsigned distance_to_parking(const lode_world *world, const agent *layer)
{
    unsigned distance = 1;
    for (; world->has_effects && layer->flags & IS_LAYER; layer = parent_of(layer), distance++) {
        uint16_t host = layer->place.listed_by;
        if (parent_of(layer) != world->departing)
            continue;
        bool is_parked =
            host != NO_STATE && is_parked_depth(world->effects.parked_depths,
                                                world->departing->population->states[host].depth);
        return is_parked ? distance : 0;
    }
    return 0;
}

static bool note_id(lode_world *world, agent *a, note_kind kind, lode_id of, lode_id id)
{
    playback_note *made = add_note(world, a, kind, of);
    if (made)
        made->id = id;
    return made != NULL;
}

static bool write_layer_notes(lode_world *world, agent *layer)
{
    const lode_machine *machine = machine_of(layer);
    const state *leaf = leaf_of(layer);
    bool is_whole = true;
    for (unsigned depth = leaf->depth + 1U; is_whole && depth-- > 0;)
        is_whole = park_state(world, layer, level_of(layer, leaf, depth), false);
    for (lode_id id = 0; is_whole && machine->history_count > 0 && id < machine->state_count;
         id++) {
        lode_id slot = machine->states[id].history_slot;
        if (slot != LODE_NONE && history_of(layer)[slot] != NO_STATE)
            is_whole = note_id(world, layer, NOTE_HISTORY, id, history_of(layer)[slot]);
    }
    return is_whole && note_id(world, layer, NOTE_SUBSET, LODE_NONE, layer->subset) &&
           note_id(world, layer, NOTE_LEAF, layer->state,
                   layer->previous == NO_STATE ? LODE_NONE : layer->previous);
}

/* The layers below it have stopped first, so their notes end up right behind its own. */
static bool hand_notes_over(lode_world *world, agent *layer, unsigned distance)
{
    agent *parking = (agent *)world->departing;
    uint16_t host = layer->place.listed_by;
    playback_note *header =
        add_note(world, parking, NOTE_LAYER, host == NO_STATE ? LODE_NONE : host);
    if (!header)
        return false;
    header->id = layer->place.index - layer_index(parent_of(layer)) - 1;
    header->level = (distance - 1) & 31U;
    playback_note *last = header, *rest = header->next;
    last->next = layer->rare_data->playback;
    layer->rare_data->playback = NULL;
    for (; last->next; last = last->next)
        last->next->level = (last->next->level + distance) & 31U;
    last->next = rest;
    return true;
}

void end_layer_playback(lode_world *world, agent *layer)
{
    const unsigned passing = 1U << NOTE_PLAYHEAD | 1U << NOTE_FADE | 1U << NOTE_FADING_PLAYHEAD |
                             1U << NOTE_CHANGE | 1U << NOTE_TABLE;
    unsigned distance = distance_to_parking(world, layer);
    drop_scoped_kept(world, layer);
    if (distance > 0) {
        bool is_whole = write_layer_notes(world, layer);
        drop_notes(world, layer, passing, LODE_NONE);
        drop_kept_of_any_scope(world, layer);
        if (!is_whole || !hand_notes_over(world, layer, distance))
            report_no_memory(world, layer);
    }
    drop_notes(world, layer, ALL_NOTES, LODE_NONE);
}

/* ---- Going on ---- */

const state *state_to_resume(const agent *a, const state *target, const state *leaf)
{
    for (unsigned depth = target->depth; leaf->path_has & PATH_HAS_RESUME && depth <= leaf->depth;
         depth++)
        if (parked_leaf(a, level_of(a, leaf, depth)) == leaf)
            return level_of(a, leaf, depth);
    return NULL;
}

/* A state further in that can resume keeps its own place. */
void forget_parked(lode_world *world, agent *a, const state *s)
{
    const unsigned kinds =
        1U << NOTE_PLACE | 1U << NOTE_FIRED_CUE | 1U << NOTE_LAYER | 1U << NOTE_PARKED_MESSAGE;
    const playback_note *place = find_note(a, NOTE_PLACE, s->id);
    const state *leaf = place ? &a->population->states[place->id] : s;
    for (unsigned depth = s->depth; depth <= leaf->depth; depth++) {
        const state *inner = level_of(a, leaf, depth);
        if (inner != s && parked_leaf(a, inner))
            return;
        drop_notes(world, a, kinds, inner->id);
    }
}

static void resume_cue(agent *a, const state *s, lode_id number)
{
    for (uint32_t i = 0; i < s->cue_count; i++) {
        uint32_t index = (i + (uint32_t)number - 1) % s->cue_count; /* Most are in written order. */
        if (s->cues[index].number != (uint32_t)number)
            continue;
        if (!has_cue_fired(a, s->depth, index))
            mark_cue_fired(a, s->depth, index);
        return;
    }
}

/* Nothing has crossed the playhead's position just now, so no `at` of a loop is true again. */
static bool resume_state(lode_world *world, agent *a, const state *s, const playback_note *place)
{
    flicks clock = clock_of(world, a);
    *(is_leaf(s) ? &a->entered : &entries_of(a)[s->depth]) = clock - place->time;
    if (is_leaf(s)) {
        a->busy_until =
            place->busy_until == LODE_NEVER ? LODE_NEVER : a->entered + place->busy_until;
        a->flags |= place->flags & IS_RUN_OVER ? RUN_OVER : 0;
        replace_data(world, &a->rare_data->memory, place->data);
    }
    for (const playback_note *n = playback_of(a); n && s->cue_count > 0; n = n->next)
        if (n->kind == NOTE_FIRED_CUE && n->level == 0 && n->state == s->id)
            resume_cue(a, s, n->id);
    if (place->position == place->time && !s->loop && !(s->path_has & PATH_HAS_SPEED))
        return true;
    playback_note *head = put_playhead(world, a, s, place->position, clock);
    if (head && place->position > 0)
        head->before = place->position;
    return head != NULL;
}

bool resume_states(lode_world *world, agent *a, unsigned depth)
{
    bool is_whole = true;
    for (const state *leaf = leaf_of(a); depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        const playback_note *place = find_note(a, NOTE_PLACE, s->id);
        if (place && place->id == leaf->id)
            is_whole &= resume_state(world, a, s, place);
        drop_notes(world, a, 1U << NOTE_PLACE | 1U << NOTE_FIRED_CUE, s->id);
        for (playback_note *n = playback_of(a); n; n = n->next) {
            if (n->kind == NOTE_PARKED_MESSAGE && n->level == 0 && n->state == s->id) {
                n->kind = NOTE_MESSAGE;
                n->state = NO_STATE;
            }
        }
    }
    a->rare_data->has_resumed = true;
    return is_whole;
}

/* Moves the notes behind the layer's NOTE_LAYER to the layer, if its parent has one for it. */
static void take_notes_back(lode_world *world, agent *layer)
{
    agent *parent = parent_of(layer);
    lode_id id = layer->place.index - layer_index(parent) - 1;
    playback_note **link = &parent->rare_data->playback;
    while (*link && !((*link)->kind == NOTE_LAYER && (*link)->level == 0 && (*link)->id == id &&
                      ((*link)->state == NO_STATE ||
                       encloses(&parent->population->states[(*link)->state], leaf_of(parent)))))
        link = &(*link)->next;
    if (!*link)
        return;
    if (!need_playback(world, layer)) {
        report_no_memory(world, layer);
        return;
    }
    drop_note(world, link);
    for (playback_note **end = &layer->rare_data->playback; *link && (*link)->level > 0;
         end = &(*end)->next) {
        *end = *link;
        *link = (*end)->next;
        (*end)->next = NULL;
        (*end)->level--;
    }
}

const state *take_parked_layer(lode_world *world, agent *layer)
{
    if (playback_of(parent_of(layer)))
        take_notes_back(world, layer);
    const state *leaf = NULL;
    for (const playback_note *n = playback_of(layer); n; n = n->next) {
        const state *states = layer->population->states;
        if (n->level > 0)
            continue;
        if (n->kind == NOTE_HISTORY)
            history_of(layer)[states[n->state].history_slot] = (uint16_t)n->id;
        if (n->kind == NOTE_SUBSET)
            layer->subset = (uint16_t)n->id;
        if (n->kind == NOTE_LEAF) {
            leaf = &states[n->state];
            layer->previous = n->id == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)n->id;
        }
    }
    drop_notes(world, layer,
               leaf ? 1U << NOTE_HISTORY | 1U << NOTE_SUBSET | 1U << NOTE_LEAF
                    : (unsigned)ALL_NOTES,
               LODE_NONE);
    return leaf;
}
