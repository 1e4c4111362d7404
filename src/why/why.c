/* lode_agent_why: the arbiter's own walk, made again with the answers that it had. */
#include "why.h"

enum { MESSAGES_SHOWN = 8, CAUSES_OF_LOSS = 3 };

static const char *keep_name(inquiry *q, lode_space space, lode_id id)
{
    return id == LODE_NONE ? NULL : arena_string(q->storage, name_of(q->d.machine, space, id));
}

static lode_reason reason_of(inquiry *q, lode_cause cause, lode_id id, int32_t priority, ruling why)
{
    lode_reason made = ZEROED;
    made.cause = cause;
    made.rule = cause == LODE_BY_RULE ? id : LODE_NONE;
    made.priority = priority;
    made.verdict = (lode_verdict)why.verdict;
    if (cause == LODE_BY_REQUEST)
        made.name = keep_name(q, LODE_REQUESTS, id);
    if (cause == LODE_BY_MESSAGE)
        made.name = arena_string(q->storage, lode_world_message_name(q->d.world, id));
    if (why.obstacle == OTHER_REQUEST)
        made.by = keep_name(q, LODE_REQUESTS, (lode_id)why.by);
    if (why.obstacle == PROTECTED_STATE)
        made.by = keep_name(q, LODE_STATES, (lode_id)why.by);
    if (cause == LODE_BY_RULE) {
        made.number = q->d.machine->rules[id].number;
        made.state = keep_name(q, LODE_STATES, q->d.machine->rules[id].state);
    }
    return made;
}

static const char *keep_winner(inquiry *q, const candidate *winner)
{
    add_candidate_name(&q->d, winner, &q->words);
    return text_keep(&q->words, q->storage);
}

static void add_cause_of_move(inquiry *q, const lode_reason *last)
{
    static const char *const causes[] = {"for request ", "by a change", "by ",      "by transit",
                                         "on message ",  "spawned",     "restored", "reloaded"};
    STATIC_ASSERT(COUNT_OF(causes) == CAUSE_COUNT, "each cause has its words");
    q->why->resumed = rare_data_of(q->d.a)->has_resumed && last->cause <= LODE_BY_SPAWN;
    if (joins_steps(q, last)) {
        text_add(&q->words, "as the next step");
        return;
    }
    bool has_started = last->cause == LODE_BY_SPAWN && q->why->layer;
    text_add(&q->words, "%s%s", has_started ? "started" : causes[last->cause],
             last->name ? last->name : "");
    if (last->cause == LODE_BY_RULE) {
        const expression *test = q->d.machine->rules[last->rule].when.test;
        candidate fired = ZEROED;
        fired.cause = LODE_BY_RULE;
        fired.id = last->rule;
        add_candidate_name(&q->d, &fired, &q->words);
        if (test)
            text_add(&q->words, " (%s)", test->source);
    }
    if (last->cause == LODE_BY_REQUEST || last->priority != 0)
        text_add(&q->words, " (priority %ld)", (long)last->priority);
    if (q->why->resumed)
        text_add(&q->words, ", resumed");
}

static void find_last_move(inquiry *q)
{
    const agent *a = q->d.a;
    lode_reason *last = &q->why->last_move;
    *last = reason_of(q, (lode_cause)a->moved_cause, a->moved_name, a->moved_priority,
                      ruled(LODE_MOVES, NO_OBSTACLE, 0));
    last->tick = q->d.world->ticks - (uint32_t)((uint32_t)q->d.world->ticks - a->moved_tick);
    last->to = q->why->state;
    if (last->cause < LODE_BY_SPAWN)
        last->from = keep_name(q, LODE_STATES, a->previous);
    add_cause_of_move(q, last);
    last->text = text_keep(&q->words, q->storage);
}

static lode_reason describe_candidate(inquiry *q, const candidate *c, const candidate *winner,
                                      double chance)
{
    lode_reason made = reason_of(q, c->cause, c->id, c->priority, c->ruling);
    made.from = q->why->state;
    made.to = c->target ? keep_name(q, LODE_STATES, c->target->id) : NULL;
    if (winner && c->ruling.verdict == LODE_OUTRANKED)
        made.winner = keep_winner(q, winner);
    explain_candidate(q, c, winner);
    made.chance = chance;
    if (chance > 0)
        text_add(&q->words, " (a chance of %s%%)",
                 number_format((double)(int64_t)(chance * 1000 + 0.5) / 10).digits);
    made.text = text_keep(&q->words, q->storage);
    return made;
}

/* An agent that has no turns shows what it would do if it had one. */
static void hold_back_in_why(const decision *d, candidate *c)
{
    wait_reason reason = d->a->changes || outer_of(d->a)->flags & PAUSED
                             ? NOT_WAITING
                             : holding_back(d->world, d->a, c);
    if (reason != NOT_WAITING)
        c->ruling = ruled(LODE_WAITS, MACHINE_WAITS, (lode_id)reason);
}

static void find_candidates(inquiry *q)
{
    decision *d = &q->d;
    size_t most = d->leaf->rule_count + 2U;
    for (const pending_request *r = d->a->requests; r; r = r->next)
        most++;
    lode_reason *reasons = ARENA_NEW(q->storage, lode_reason, most);
    q->why->candidates = reasons;
    candidate first;
    const candidate *winner = NULL;
    double weights = 0;
    for (candidate c; reasons && next_candidate(d, &c); d->has_assumed = false) {
        bool can_move = c.ruling.verdict == LODE_MOVES;
        if (can_move && !winner && !d->has_assumed) {
            decision walk = *d;
            first = c;
            winner = &first;
            weights = is_weighted(d->a, &c) ? draw_rule(&walk, &first) : 0;
        }
        bool is_drawn_among = can_move && weights > 0 && is_in_same_draw(d, &c, winner);
        bool wins = can_move && winner && c.cause == winner->cause && c.id == winner->id;
        if (can_move && !wins)
            c.ruling = ruled(winner ? LODE_OUTRANKED : LODE_UNASKED, NO_OBSTACLE, 0);
        else if (c.ruling.obstacle == UNSTEADY && d->has_assumed)
            c.ruling = ruled(LODE_UNASKED, NO_OBSTACLE, 0);
        if (wins)
            hold_back_in_why(d, &c);
        reasons[q->why->candidate_count++] = describe_candidate(
            q, &c, wins ? NULL : winner,
            is_drawn_among ? weight_of(d->a, &d->machine->rules[c.id]) / weights : 0);
    }
}

/* The item is the agent's, but its id is of the layer's machine. */
static lode_reason describe_dropped_by_layer(inquiry *q, const lost_item *lost)
{
    const layer_entry *layer = &machine_of(outer_of(q->d.a))->layers[lost->last.by];
    lode_reason made = ZEROED;
    made.cause = lost->cause;
    made.rule = LODE_NONE;
    made.priority = lost->priority;
    made.verdict = LODE_OFF;
    made.tick = lost->tick;
    made.layer = arena_string(q->storage, layer->name);
    if (lost->cause == LODE_BY_REQUEST)
        made.name = arena_string(q->storage, name_of(layer->machine, LODE_REQUESTS, lost->id));
    else
        made.to = arena_string(q->storage, name_of(layer->machine, LODE_STATES, lost->id));
    text_add(&q->words, "off: layer %s was not running", layer->name);
    made.text = text_keep(&q->words, q->storage);
    return made;
}

static lode_reason describe_lost(inquiry *q, const lost_item *lost)
{
    if (lost->last.obstacle == LAYER_STOPPED)
        return describe_dropped_by_layer(q, lost);
    lode_reason made = reason_of(q, lost->cause, lost->id, lost->priority, lost->last);
    const on_item *table = refusing_table(&q->d, lost);
    candidate winner, loser;
    made.tick = lost->tick;
    made.from = keep_name(q, LODE_STATES, lost->from);
    made.to = lost->cause == LODE_BY_CHANGE ? keep_name(q, LODE_STATES, lost->id) : NULL;
    made.suggestion = arena_string(q->storage, meant_message(&q->d, lost));
    if (table) {
        made.to = keep_name(q, LODE_STATES, table->to);
        made.number = (uint32_t)lost->other_id + 1;
        made.state =
            lost->other_state == NO_STATE ? NULL : keep_name(q, LODE_STATES, lost->other_state);
    } else if (recall_contest(&q->d, lost, &winner, &loser)) {
        made.winner = keep_winner(q, &winner);
    }
    explain_lost_item(q, lost);
    made.text = text_keep(&q->words, q->storage);
    return made;
}

/* A layer that is not running shows what its agent has noted about it. */
static void find_lost(inquiry *q)
{
    agent *a = q->d.a;
    bool is_stopped = (a->flags & STOPPED) != 0;
    lode_reason *reasons = ARENA_NEW(q->storage, lode_reason, CAUSES_OF_LOSS);
    q->why->lost = reasons;
    for (const lost_item *lost = *lost_of(is_stopped ? outer_of(a) : a); reasons && lost;
         lost = lost->next) {
        if (is_stopped &&
            (lost->last.obstacle != LAYER_STOPPED || (lode_id)lost->last.by != layer_index(a)))
            continue;
        ASSERT(q->why->lost_count < CAUSES_OF_LOSS);
        reasons[q->why->lost_count++] = describe_lost(q, lost);
    }
}

static void find_messages(inquiry *q)
{
    size_t count = 0;
    const pending_message **pending = list_messages(q->d.a, q->storage, &count);
    size_t shown = count < MESSAGES_SHOWN ? count : (size_t)MESSAGES_SHOWN;
    lode_reason *reasons = ARENA_NEW(q->storage, lode_reason, shown);
    q->why->messages = reasons;
    for (size_t i = 0; reasons && i < shown; i++) {
        reasons[i] =
            reason_of(q, LODE_BY_MESSAGE, pending[i]->id, 0, ruled(LODE_WAITS, NO_OBSTACLE, 0));
        if (pending[i]->due > q->d.clock) {
            text_add(&q->words, "due in ");
            add_time_until(q, pending[i]->due);
        }
        text_add(&q->words, "%s", pending[i]->due > q->d.clock ? " s" : "due in the next tick");
        reasons[i].text = text_keep(&q->words, q->storage);
        q->why->message_count++;
    }
    q->pending_count = count;
}

static void find_state(inquiry *q)
{
    const decision *d = &q->d;
    lode_why *why = q->why;
    flicks end = finished_at(d->world, d->a);
    why->state = keep_name(q, LODE_STATES, d->leaf->id);
    why->subset = keep_name(q, LODE_SUBSETS, d->a->subset);
    why->time = seconds_from(d->clock - d->a->entered);
    why->length = end == LODE_NEVER ? LODE_FOREVER : seconds_from(end - d->a->entered);
    why->finished = d->clock >= end;
    why->run_failed = (d->a->flags & RUN_FAILED) != 0;
    if (d->a->flags & RUN_WAITING && wait_of(d->a)->what >= 0)
        why->awaits =
            arena_string(q->storage, lode_world_message_name(d->world, wait_of(d->a)->what));
    if (!why->finished) {
        explain_waiting(q);
        why->waiting = text_keep(&q->words, q->storage);
    }
}

/* What a layer shares with its agent, and has even while it is not running. */
static void find_identity(inquiry *q)
{
    const agent *a = q->d.a, *outer = outer_of(a);
    lode_why *why = q->why;
    why->machine = arena_string(q->storage, machine_of(a)->name);
    why->number = outer->number;
    if (a != outer)
        why->layer = arena_string(q->storage, machine_of(outer)->layers[layer_index(a)].name);
    why->stopped = (a->flags & STOPPED) != 0;
    why->pause_left = outer->flags & PAUSED ? 0 : seconds_from(pause_left(q->d.world, outer));
    why->paused = outer->flags & PAUSED || why->pause_left > 0;
    const agent_rare_data *rare_data = rare_data_of(outer);
    why->speed = newest_speed(outer);
    why->pause_due = seconds_from(later(rare_data->pause_due, rare_data->pause_asked));
}

/* ---- Windows, cues and triggers ---- */

static lode_why_window describe_window(inquiry *q, const state *s, const tag_window *window)
{
    const agent *a = q->d.a;
    flicks position = position_of(a, s, q->d.clock);
    flicks from = time_value(window->from, window->live_from, params_of(a));
    flicks to = time_value(window->to, window->live_to, params_of(a));
    flicks next_edge = position < from ? from : to;
    flicks due = next_edge == LODE_NEVER || next_edge <= position
                     ? LODE_NEVER
                     : time_of_position(a, s, next_edge, NULL);
    lode_why_window made;
    made.tag = keep_name(q, LODE_TAGS, window->tag);
    made.state = keep_name(q, LODE_STATES, s->id);
    made.from = seconds_from(from);
    made.to = to == LODE_NEVER ? LODE_FOREVER : seconds_from(to);
    made.open = is_window_open(a, window, position);
    made.left = due == LODE_NEVER ? LODE_FOREVER : seconds_from(due - q->d.clock);
    return made;
}

static void find_windows(inquiry *q)
{
    const decision *d = &q->d;
    size_t count = 0;
    for (unsigned depth = 0; depth <= d->leaf->depth; depth++)
        count += level_of(d->a, d->leaf, depth)->window_count;
    lode_why_window *windows = count > 0 ? ARENA_NEW(q->storage, lode_why_window, count) : NULL;
    q->why->windows = windows;
    for (unsigned depth = 0; windows && depth <= d->leaf->depth; depth++) {
        const state *s = level_of(d->a, d->leaf, depth);
        for (uint32_t i = 0; i < s->window_count; i++)
            windows[q->why->window_count++] = describe_window(q, s, &s->windows[i]);
    }
}

static void find_next_cue(inquiry *q)
{
    unsigned depth;
    flicks due = next_cue(q->d.a, &depth);
    lode_why_cue *made = due == LODE_NEVER ? NULL : ARENA_NEW(q->storage, lode_why_cue, 1);
    if (!made)
        return;
    made->state = keep_name(q, LODE_STATES, q->d.leaf->path[depth]);
    const state *s = level_of(q->d.a, q->d.leaf, depth);
    made->seconds = seconds_from(time_of_cue(q->d.a, &s->cues[fired_cues_of(q->d.a)[depth]]));
    made->left = seconds_from(later(due - q->d.clock, 0));
    q->why->next_cue = made;
}

static void find_triggers(inquiry *q)
{
    const agent *a = q->d.a;
    lode_id count = q->d.machine->trigger_count;
    lode_why_trigger *set =
        count > 0 ? ARENA_NEW(q->storage, lode_why_trigger, (size_t)count) : NULL;
    q->why->triggers = set;
    for (lode_id slot = 0; set && slot < count; slot++) {
        if (!is_triggered(a, slot))
            continue;
        flicks expires = triggers_of(a)[slot].expires;
        lode_why_trigger *made = &set[q->why->trigger_count++];
        made->name = keep_name(q, LODE_PARAMS, q->d.machine->triggers[slot].param);
        made->is_cooldown = q->d.machine->triggers[slot].is_cooldown;
        made->left =
            expires == LODE_NEVER ? LODE_FOREVER : seconds_from(later(expires - q->d.clock, 0));
    }
}

/* ---- Playback ---- */

static void find_playhead_and_fade(inquiry *q)
{
    const decision *d = &q->d;
    playback_note head = playhead_of(d->a, d->leaf);
    lode_why_playhead *playhead = find_note(d->a, NOTE_PLAYHEAD, d->leaf->id)
                                      ? ARENA_NEW(q->storage, lode_why_playhead, 1)
                                      : NULL;
    if (playhead) {
        playhead->seconds = seconds_from(position_at(&head, d->clock));
        playhead->speed = head.rate;
    }
    q->why->playhead = playhead;
    lode_fade running;
    lode_why_fade *fade =
        read_fade(d->a, d->clock, &running) ? ARENA_NEW(q->storage, lode_why_fade, 1) : NULL;
    if (fade) {
        fade->from = keep_name(q, LODE_STATES, running.from);
        fade->weight = running.weight;
        fade->left = seconds_from(end_of_fade(d->a) - d->clock);
    }
    q->why->fade = fade;
}

enum { CUTS_SHOWN = 16 };

static void note_if_cut(inquiry *q, lode_why_cut *cuts, const amount *live)
{
    if (!live || q->why->cut_count == CUTS_SHOWN)
        return;
    lode_why_cut cut = {NULL, uncut_amount(live, params_of(q->d.a), 0),
                        amount_value(live, params_of(q->d.a), 0)};
    if (cut.result == cut.value)
        return;
    cut.expression = arena_string(q->storage, live->source);
    cuts[q->why->cut_count++] = cut;
}

static void find_cuts(inquiry *q)
{
    const state *leaf = q->d.leaf;
    lode_why_cut *cuts = ARENA_NEW(q->storage, lode_why_cut, CUTS_SHOWN);
    if (!cuts)
        return;
    q->why->cuts = cuts;
    note_if_cut(q, cuts, q->d.machine->speed);
    for (unsigned depth = 0; depth <= leaf->depth; depth++) {
        const state *s = level_of(q->d.a, leaf, depth);
        note_if_cut(q, cuts, s->speed);
        note_if_cut(q, cuts, s->live_seconds);
        for (uint32_t i = 0; i < s->cue_count; i++)
            note_if_cut(q, cuts, s->cues[i].live_time);
        for (uint32_t i = 0; i < s->window_count; i++) {
            note_if_cut(q, cuts, s->windows[i].live_from);
            note_if_cut(q, cuts, s->windows[i].live_to);
        }
    }
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        const amount *const amounts[] = {r->live_after, r->live_steady, r->at, r->weight};
        for (size_t k = 0; k < COUNT_OF(amounts); k++)
            note_if_cut(q, cuts, amounts[k]);
    }
}

static void find_kept(inquiry *q)
{
    size_t count = 0;
    for (const playback_note *n = playback_of(q->d.a); n; n = n->next)
        count += is_kept_message(n);
    const char **names = count > 0 ? ARENA_NEW(q->storage, const char *, count) : NULL;
    q->why->kept = names;
    for (const playback_note *n = playback_of(q->d.a); names && n; n = n->next)
        if (is_kept_message(n))
            names[q->why->kept_count++] =
                arena_string(q->storage, lode_world_message_name(q->d.world, n->id));
}

/* ---- The whole ---- */

static void inquire_stopped(inquiry *q)
{
    find_identity(q);
    find_lost(q);
    q->why->last_move.rule = LODE_NONE;
    q->why->last_move.text = "";
    if (!q->marks_times && !q->storage->failed)
        write_stopped_why(q);
}

static void inquire_running(inquiry *q)
{
    agent *a = q->d.a;
    q->d = begin_decision(q->d.world, a);
    find_identity(q);
    find_state(q);
    find_last_move(q);
    find_candidates(q);
    find_lost(q);
    find_messages(q);
    find_kept(q);
    if (uses_playback(a)) {
        find_playhead_and_fade(q);
        find_cuts(q);
    }
    find_windows(q);
    find_next_cue(q);
    if (!(a->flags & IS_LAYER))
        find_triggers(q);
    if (!q->marks_times && !q->storage->failed)
        write_why(q);
}

static void inquire(lode_world *world, agent *a, bool marks_times, lode_why *why, arena *storage)
{
    inquiry q = ZEROED;
    q.d.world = world;
    q.d.a = a;
    q.why = why;
    q.storage = storage;
    q.words = text_make(&world->allocator);
    q.marks_times = marks_times;
    if (a->flags & STOPPED)
        inquire_stopped(&q);
    else
        inquire_running(&q);
    text_free(&q.words);
}

static void inquire_layers(lode_world *world, const agent *outer, lode_why *why, arena *storage)
{
    size_t count = 0;
    for (const agent *layer = first_layer(outer); layer; layer = layer->next_layer)
        count++;
    lode_why *layers = count > 0 ? ARENA_NEW(storage, lode_why, count) : NULL;
    why->layers = layers;
    for (agent *layer = first_layer(outer); layers && layer; layer = layer->next_layer)
        inquire(world, layer, false, &layers[why->layer_count++], storage);
}

lode_status make_why(lode_world *world, agent *a, bool marks_times, const lode_why **result)
{
    *result = NULL;
    lode_why *why = (lode_why *)result_create(&world->allocator, sizeof *why);
    if (!why)
        return refuse_memory(world);
    if (!marks_times && !(a->flags & IS_LAYER))
        inquire_layers(world, a, why, result_arena(why));
    inquire(world, a, marks_times, why, result_arena(why));
    return return_result(world, why, (void *)result);
}

lode_status lode_agent_why(lode_agent handle, const lode_why **result)
{
    *result = NULL;
    agent *a = agent_of(handle);
    return a ? make_why(handle.world, a, false, result) : refuse_stale(handle);
}
