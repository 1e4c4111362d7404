/* Finds times that a state never reaches or does not have, and what it keeps in vain. */
#include "check.h"

/* ---- Cues and windows that begin after their state has been left ---- */

/* When the leaf has finished, or LODE_NEVER if its definition does not tell. A leaf with `seconds`
 * is taken at its word. In one without, a handler may well set the length with `busy`. */
static flicks finishing_time(const lode_machine *machine, const state *leaf)
{
    bool may_be_busy = leaf->updates || machine->moved.fn || leaf_runs_layers(machine, leaf);
    for (size_t level = 0; level <= leaf->depth; level++) {
        const state *s = &machine->states[leaf->path[level]];
        may_be_busy |= s->enter.fn || (s->cue_count > 0 && s->cues[0].time == 0);
    }
    bool is_unknown =
        leaf->live_seconds || finishes_by_other_means(leaf) || (leaf->seconds == 0 && may_be_busy);
    return is_unknown ? LODE_NEVER : leaf->seconds;
}

/* The place on the leaf's playhead at which the rule's times are over, or LODE_NEVER. */
static flicks rule_due_time(const lode_machine *machine, const rule *each, const state *leaf,
                            flicks finished)
{
    bool is_unknown = each->live_after || each->steady_slot != LODE_NONE ||
                      (each->after > 0 && leaf->path_has & PATH_HAS_SPEED) ||
                      (each->at && (each->at->source || leaf->live_seconds)) ||
                      (leaf->loop && (each->at || each->finished) && each->after > 0);
    if (is_unknown)
        return LODE_NEVER;
    flicks due = each->finished && finished > each->after ? finished : each->after;
    flicks point = each->at ? flicks_from(each->at->constant * seconds_from(leaf->seconds)) : 0;
    return point > due ? snap_to_cue(leaf, point, machine->param_defaults) : due;
}

/* The time by which the leaf is always left, or LODE_NEVER. A hold can keep an agent for ever. */
static flicks leaving_time(const checker *check, const state *leaf)
{
    for (size_t i = 0; i < leaf->tag_count; i++)
        if (check->held[leaf->tags[i]])
            return LODE_NEVER;
    flicks finished = finishing_time(check->machine, leaf);
    flicks earliest = leaf->transit != LODE_NONE ? finished : LODE_NEVER;
    for (size_t i = 0; i < leaf->rule_count; i++) {
        const rule *each = leaf->rules[i];
        if (!guard_is_always_true(&each->when) || !check->open[each->to] ||
            !rule_always_applies_in(check, each, leaf))
            continue;
        flicks due = rule_due_time(check->machine, each, leaf, finished);
        earliest = due < earliest ? due : earliest;
    }
    return earliest;
}

/* The message so far names the cue or the window. */
static void end_late_finding(checker *check, site at, flicks time, flicks end, bool loops)
{
    text_add(&check->message, " %s s, but the %s ", number_format(seconds_from(time)).digits,
             loops ? "loop begins again" : "state is left");
    if (end > 0)
        text_add(&check->message, "at %s s", number_format(seconds_from(end)).digits);
    else
        text_add(&check->message, "at once (give it seconds)");
    finding_end(check, at, "after-end", at.name);
}

static void check_timeline(checker *check, const state *leaf)
{
    flicks end = leaving_time(check, leaf);
    bool loops = leaf->loop && leaf->seconds > 0 && leaf->seconds < end;
    end = loops ? leaf->seconds : end;
    site at = finding_at_state(check, leaf->id, NULL);
    for (size_t i = 0; i < leaf->cue_count; i++) {
        const timeline_cue *cue = &leaf->cues[i];
        if (cue->time <= end)
            continue;
        at.place = &cue->place;
        text_add(finding_begin(check, at), "cue %lu is due at", (unsigned long)cue->number);
        end_late_finding(check, at, cue->time, end, loops);
    }
    for (size_t i = 0; i < leaf->window_count; i++) {
        const tag_window *window = &leaf->windows[i];
        if (window->from <= end)
            continue;
        at.place = &window->place;
        text_add(finding_begin(check, at), "the window ");
        text_add_name(&check->message, name_of(check->machine, LODE_TAGS, window->tag));
        text_add(&check->message, " opens at");
        end_late_finding(check, at, window->from, end, loops);
    }
}

void check_timelines(checker *check)
{
    const lode_machine *machine = check->machine;
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
        if (is_leaf(s) && (s->cue_count > 0 || s->window_count > 0))
            check_timeline(check, s);
}

/* ---- Fractions of a length that is not there ---- */

static void add_missing_length(checker *check, const char *field, lode_id leaf)
{
    text_add(&check->message, "%s is a fraction of the seconds of ", field);
    text_add_name(&check->message, name_of(check->machine, LODE_STATES, leaf));
    text_add(&check->message, ", which has none");
}

/* The leaf that the move's `offset` is lost on, or LODE_NONE. */
static lode_id leaf_ignoring_offset(const lode_machine *machine, const move_effects *effects,
                                    lode_id to)
{
    lode_id leaf = effects && effects->offset ? certain_leaf(machine, to) : LODE_NONE;
    return leaf != LODE_NONE && !has_seconds(&machine->states[leaf]) ? leaf : LODE_NONE;
}

static void check_offsets_of_tables(checker *check, on_table table, lode_id owner)
{
    const lode_machine *machine = check->machine;
    for (const on_entry *entry = table.entries; table.count-- > 0; entry++) {
        for (size_t i = 0; i < entry->item_count; i++) {
            const on_item *item = &entry->items[i];
            lode_id leaf = leaf_ignoring_offset(machine, item->effects, item->to);
            if (leaf == LODE_NONE)
                continue;
            site at = begin_item_finding(check, owner, entry, i);
            add_missing_length(check, "offset", leaf);
            finding_end(check, at, "no-length", machine->messages.names.items[entry->message]);
        }
    }
}

static void report_rule_without_length(checker *check, const rule *each, const char *field,
                                       lode_id leaf)
{
    finding_begin(check, finding_at_rule(check, each));
    add_missing_length(check, field, leaf);
    end_rule_finding(check, each, "no-length");
}

void check_lengths(checker *check)
{
    const lode_machine *machine = check->machine;
    bool *told = ARENA_NEW(&check->scratch, bool, (size_t)machine->rule_count);
    if (!told || !machine->has_playback)
        return;
    for (lode_id id = 0; id < machine->rule_count; id++) {
        const rule *each = &machine->rules[id];
        lode_id leaf = leaf_ignoring_offset(machine, each->effects, each->to);
        if (leaf != LODE_NONE)
            report_rule_without_length(check, each, "offset", leaf);
    }
    check_offsets_of_tables(check, machine->on, LODE_NONE);
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        check_offsets_of_tables(check, s->on, s->id);
        for (size_t i = 0; i < s->rule_count && !has_seconds(s) && s->step == LODE_NO_STEP; i++) {
            const rule *each = s->rules[i];
            if (!each->at || told[each - machine->rules] || !rule_may_apply_in(check, each, s))
                continue;
            report_rule_without_length(check, each, "at", s->id);
            told[each - machine->rules] = true;
        }
    }
}

/* ---- What `resume` and `defer` cannot keep, or keep in vain ---- */

static bool machine_has_run(checker *check, const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->state_count && check_affords(check, 1); id++)
        if (machine->states[id].run.fn)
            return true;
    return false;
}

/* The name of a layer below the state that has a `run`, or NULL. */
static const char *layer_with_run(checker *check, const state *s)
{
    for (size_t i = 0; i < s->layers.count; i++) {
        const layer_entry *first = &check->machine->layers[s->layers.items[i]];
        for (const layer_entry *at = first; at <= first + first->machine->layer_count; at++)
            if (machine_has_run(check, at->machine))
                return at->name;
    }
    return NULL;
}

void check_resumed_runs(checker *check)
{
    const lode_machine *machine = check->machine;
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++) {
        const char *layer = s->path_has & PATH_HAS_RESUME ? layer_with_run(check, s) : NULL;
        if (!(s->path_has & PATH_HAS_RESUME) || !(s->run.fn || layer))
            continue;
        site at = finding_at_state(check, s->id, NULL);
        text *message = finding_begin(check, at);
        text_add(message, "resume cannot keep a waiting run, so %s",
                 s->run.fn ? "its run" : "a run in the layer ");
        if (!s->run.fn)
            text_add_name(message, layer);
        text_add(message, " starts again from the top (write it as steps)");
        finding_end(check, at, "run-restarts", at.name);
    }
}

static void mark_taken_messages(bool *taken, on_table table)
{
    for (size_t i = 0; i < table.count; i++)
        taken[table.entries[i].message] = true;
}

/* Each layer keeps its own messages, so only this machine's entries count. A `run` may wait for
 * any message. */
void check_deferred_messages(checker *check)
{
    const lode_machine *machine = check->machine;
    const state *end = machine->states + machine->state_count;
    bool *taken = ARENA_NEW(&check->scratch, bool, machine->messages.names.count);
    if (!taken || !machine->has_playback || machine_has_run(check, machine))
        return;
    mark_taken_messages(taken, machine->on);
    for (const state *s = machine->states; s < end; s++)
        mark_taken_messages(taken, s->on);
    for (const state *s = machine->states; s < end; s++) {
        for (size_t i = 0; i < s->defer_count; i++) {
            if (taken[s->deferred[i]])
                continue;
            site at = finding_at_state(check, s->id, "defer");
            text *message = finding_begin(check, at);
            text_add(message, "no on entry of this machine takes ");
            text_add_name(message, s->deferred_names[i]);
            finding_end(check, at, "never-taken", s->deferred_names[i]);
        }
    }
}
