/* A why as text for people. */
#include "why.h"

enum { WIDEST_LABEL = 32 };

static void write_seconds(text *out, const char *before, double seconds, const char *after)
{
    text_add(out, "%s", before);
    add_seconds(out, flicks_from(seconds));
    text_add(out, " s%s", after);
}

/* "guard #1", or "mech #1, layer legs". */
static void write_subject(inquiry *q)
{
    const lode_why *why = q->why;
    text_add(&q->words, "%s #%lu", machine_of(outer_of(q->d.a))->name, (unsigned long)why->number);
    if (why->layer)
        text_add(&q->words, ", layer %s", why->layer);
}

static void write_clock(text *out, const lode_why *why)
{
    if (why->speed != 1)
        text_add(out, ", speed %s", number_format(why->speed).digits);
    if (why->pause_left > 0)
        write_seconds(out, ", paused for ", why->pause_left, " more");
    else if (why->paused)
        text_add(out, ", paused");
    if (why->pause_due > 0)
        write_seconds(out, ", about to pause for ", why->pause_due, "");
}

static void write_headline(inquiry *q)
{
    const lode_why *why = q->why;
    text *out = &q->words;
    write_subject(q);
    text_add(out, " is in %s (", why->state);
    add_seconds(out, q->d.clock - q->d.a->entered);
    if (!why->finished && why->length != LODE_FOREVER) {
        text_add(out, " of ");
        add_seconds(out, finished_at(q->d.world, q->d.a) - q->d.a->entered);
    }
    text_add(out, " s");
    if (why->length == LODE_FOREVER)
        text_add(out, "; %s", why->waiting);
    if (why->run_failed)
        text_add(out, "; its run has failed");
    text_add(out, ")");
    if (q->d.a->subset != 0)
        text_add(out, ", subset %s", why->subset);
    if (!why->layer)
        write_clock(out, why);
}

/* ---- Candidates and messages ---- */

static void write_label(text *out, const lode_reason *reason)
{
    const char *layer = reason->layer ? reason->layer : "", *dot = reason->layer ? "." : "";
    if (reason->cause == LODE_BY_REQUEST) {
        text_add(out, "%s%s%s", layer, dot, reason->name);
        return;
    }
    text_add(out, "%s", lode_cause_name(reason->cause));
    if (reason->name)
        text_add(out, " %s", reason->name);
    if (reason->to)
        text_add(out, " -> %s%s%s", layer, dot, reason->to);
}

/* Pads the label, and ends it with the priority if it has one. Returns the width that it needs. */
static size_t write_row_head(text *out, const lode_reason *reason, size_t width)
{
    size_t start = out->bytes.count;
    write_label(out, reason);
    size_t needed = 0;
    for (size_t i = start; i < out->bytes.count; i++)
        needed += (out->bytes.items[i] & 0xc0) != 0x80; /* letters, not bytes */
    number_text priority = number_format(reason->priority);
    bool has_priority = reason->cause == LODE_BY_REQUEST || reason->priority != 0;
    needed += has_priority ? 2 + strlen(priority.digits) : 0;
    text_add(out, "%*s%s%s  ", (int)(width > needed ? width - needed : 0), "",
             has_priority ? "  " : "", has_priority ? priority.digits : "");
    return needed;
}

static bool has_row(const inquiry *q, const lode_reason *reason)
{
    return !joins_steps(q, reason) || reason->verdict == LODE_BLOCKED;
}

static void write_rows(inquiry *q, const lode_reason *reasons, size_t count)
{
    text *out = &q->words;
    size_t start = out->bytes.count;
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        size_t needed = has_row(q, &reasons[i]) ? write_row_head(out, &reasons[i], 0) : 0;
        width = needed > width && needed <= WIDEST_LABEL ? needed : width;
        out->bytes.count = start;
    }
    for (size_t i = 0; i < count; i++) {
        if (!has_row(q, &reasons[i]))
            continue;
        text_add(out, "\n  ");
        write_row_head(out, &reasons[i], width);
        text_add(out, "%s", reasons[i].text);
    }
}

static void write_tick(text *out, uint64_t tick)
{
    text_add(out, "\n  tick %s: ", number_format((double)tick).digits);
}

static void write_lost(text *out, const lode_why *why)
{
    for (const lode_reason *lost = why->lost; lost < why->lost + why->lost_count; lost++) {
        bool is_request = lost->cause == LODE_BY_REQUEST;
        write_tick(out, lost->tick);
        text_add(out, "%s", is_request ? "request " : "");
        write_label(out, lost);
        text_add(out, " %s, %s", is_request && !lost->layer ? "expired" : "was dropped",
                 lost->text);
    }
}

/* ---- Windows, cues, triggers and layers ---- */

static void write_window(text *out, const lode_why *why, const lode_why_window *window)
{
    text_add(out, "\n  window %s", window->tag);
    if (strcmp(window->state, why->state) != 0)
        text_add(out, " of %s", window->state);
    if (window->left == LODE_FOREVER)
        text_add(out, window->open                                 ? " is open"
                      : why->playhead && why->playhead->speed == 0 ? " is closed"
                                                                   : " has closed");
    else if (window->open)
        write_seconds(out, " is open for ", window->left, " more");
    else
        write_seconds(out, " opens in ", window->left, "");
}

static void write_timed_parts(text *out, const lode_why *why)
{
    for (size_t i = 0; i < why->window_count; i++)
        write_window(out, why, &why->windows[i]);
    if (why->next_cue) {
        write_seconds(out, "\n  the next cue, at ", why->next_cue->seconds, " of ");
        text_add(out, "%s, is due", why->next_cue->state);
        if (why->next_cue->left > 0)
            write_seconds(out, " in ", why->next_cue->left, "");
    }
    for (size_t i = 0; i < why->trigger_count; i++) {
        text_add(out, "\n  %s %s is set", why->triggers[i].is_cooldown ? "cooldown" : "trigger",
                 why->triggers[i].name);
        if (why->triggers[i].left > 0)
            write_seconds(out, " for ", why->triggers[i].left, " more");
    }
}

static void write_playback(text *out, const lode_why *why)
{
    enum { KEPT_SHOWN = 8 };
    if (why->playhead) {
        write_seconds(out, "\n  the playhead is at ", why->playhead->seconds, "");
        text_add(out, ", with speed %s", number_format(why->playhead->speed).digits);
    }
    for (size_t i = 0; i < why->cut_count; i++)
        text_add(out, "\n  %s is %s, and counts as %s", why->cuts[i].expression,
                 number_format(why->cuts[i].result).digits,
                 number_format(why->cuts[i].value).digits);
    if (why->fade) {
        text_add(out, "\n  fading from %s", why->fade->from);
        write_seconds(out, " for ", why->fade->left, " more");
    }
    for (size_t i = 0; i < why->kept_count && i < KEPT_SHOWN; i++)
        text_add(out, "%s%s", i == 0 ? "\n  it keeps " : ", ", why->kept[i]);
    if (why->kept_count > KEPT_SHOWN)
        text_add(out, " and %lu more", (unsigned long)(why->kept_count - KEPT_SHOWN));
}

/* The guard that begins the next round, if the leaf is in a step that repeats. It reads
 * "counter + 1 <= times". */
static const expression *test_of_round(const lode_machine *machine, const state *leaf)
{
    for (const state *s = leaf; s < machine->states + machine->state_count; s++) {
        for (uint32_t i = 0; s->parent == leaf->parent && i < s->rule_count; i++) {
            const rule *r = s->rules[i];
            if (r->state == s->id && r->to <= leaf->id && counts_rounds(machine, r))
                return r->when.test;
        }
    }
    return NULL;
}

static void write_step(inquiry *q)
{
    const lode_machine *machine = q->d.machine;
    const state *leaf = q->d.leaf;
    text *out = &q->words;
    if (leaf->step == LODE_NO_STEP || leaf->final)
        return;
    text_add(out, "\n  %s",
             leaf->step == LODE_STEP_WAIT ? "this step waits" : "the next step is due");
    if (leaf->on.count > 0)
        text_add(out, " for the message %s",
                 machine->messages.names.items[leaf->on.entries->message]);
    const expression *test = test_of_round(machine, leaf);
    const char *limit = test ? strstr(test->source, "<= ") : NULL;
    if (limit)
        text_add(out, ", in round %s of %s",
                 number_format(params_of(q->d.a)[test->params[0]]).digits, limit + strlen("<= "));
}

/* Each layer's own text follows, indented and without the agent's name. */
static void write_layers(inquiry *q, size_t subject_size)
{
    text *out = &q->words;
    for (size_t i = 0; i < q->why->layer_count; i++) {
        const char *line = q->why->layers[i].text + subject_size + strlen(", ");
        while (*line) {
            size_t size = strcspn(line, "\n");
            text_add(out, "\n  ");
            text_add_bytes(out, line, size);
            line += size + (line[size] != '\0');
        }
    }
}

void write_why(inquiry *q)
{
    lode_why *why = q->why;
    const lode_reason *last = &why->last_move;
    text *out = &q->words;
    write_subject(q);
    size_t subject_size = out->bytes.count;
    out->bytes.count = 0;
    write_headline(q);
    write_tick(out, last->tick);
    if (last->from)
        text_add(out, "%s -> %s, %s", last->from, last->to, last->text);
    else
        text_add(out, "%s in %s", last->text, last->to);
    write_step(q);
    write_playback(out, why);
    write_timed_parts(out, why);
    write_rows(q, why->candidates, why->candidate_count);
    if (why->candidate_count == 0 && q->d.leaf->step == LODE_NO_STEP)
        text_add(out, "\n  no request, change, rule or transit asks for a move");
    write_rows(q, why->messages, why->message_count);
    if (q->pending_count > why->message_count)
        text_add(out, "\n  and %lu more messages",
                 (unsigned long)(q->pending_count - why->message_count));
    write_lost(out, why);
    write_layers(q, subject_size);
    why->text = text_keep(out, q->storage);
}

void write_stopped_why(inquiry *q)
{
    write_subject(q);
    text_add(&q->words, " is not running");
    write_lost(&q->words, q->why);
    q->why->text = text_keep(&q->words, q->storage);
}
