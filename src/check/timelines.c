/* Finds cues and windows that begin after their state has been left. */
#include "check.h"

/* When the leaf has finished, or LODE_NEVER if its definition does not tell. A leaf with `seconds`
 * is taken at its word. In one without, a handler may well set the length with `busy`. */
static flicks finishing_time(const lode_machine *machine, const state *leaf)
{
    bool may_be_busy = leaf->updates || machine->moved.fn || leaf_runs_layers(machine, leaf);
    for (size_t level = 0; level <= leaf->depth; level++) {
        const state *s = &machine->states[leaf->path[level]];
        may_be_busy |= s->enter.fn || (s->cue_count > 0 && s->cues[0].time == 0);
    }
    bool is_unknown = finishes_by_other_means(leaf) || (leaf->seconds == 0 && may_be_busy);
    return is_unknown ? LODE_NEVER : leaf->seconds;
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
        if (!guard_is_always_true(&each->when) || each->steady > 0 || !check->open[each->to] ||
            !rule_always_applies_in(check, each, leaf))
            continue;
        flicks due = each->finished && finished > each->after ? finished : each->after;
        earliest = due < earliest ? due : earliest;
    }
    return earliest;
}

/* The message so far names the cue or the window. */
static void end_late_finding(checker *check, site at, flicks time, flicks end)
{
    text_add(&check->message, " %s s, but the state is left ",
             number_format(seconds_from(time)).digits);
    if (end > 0)
        text_add(&check->message, "at %s s", number_format(seconds_from(end)).digits);
    else
        text_add(&check->message, "at once (give it seconds)");
    finding_end(check, at, "after-end", at.name);
}

static void check_timeline(checker *check, const state *leaf)
{
    flicks end = leaving_time(check, leaf);
    site at = finding_at_state(check, leaf->id, NULL);
    for (size_t i = 0; i < leaf->cue_count; i++) {
        const timeline_cue *cue = &leaf->cues[i];
        if (cue->time <= end)
            continue;
        at.place = &cue->place;
        text_add(finding_begin(check, at), "cue %lu is due at", (unsigned long)cue->number);
        end_late_finding(check, at, cue->time, end);
    }
    for (size_t i = 0; i < leaf->window_count; i++) {
        const tag_window *window = &leaf->windows[i];
        if (window->from <= end)
            continue;
        at.place = &window->place;
        text_add(finding_begin(check, at), "the window ");
        text_add_name(&check->message, name_of(check->machine, LODE_TAGS, window->tag));
        text_add(&check->message, " opens at");
        end_late_finding(check, at, window->from, end);
    }
}

void check_timelines(checker *check)
{
    const lode_machine *machine = check->machine;
    for (const state *s = machine->states; s < machine->states + machine->state_count; s++)
        if (is_leaf(s) && (s->cue_count > 0 || s->window_count > 0))
            check_timeline(check, s);
}
