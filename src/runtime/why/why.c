/* lode_agent_why: the arbiter's own walk, made again with the answers that it had. */
#include "../arbiter/arbiter.h"
#include "../runtime.h"

enum { MESSAGES_SHOWN = 8, WIDEST_LABEL = 32 };

typedef struct inquiry {
    decision d;
    lode_why *why;
    arena *storage;
    text words;
} inquiry;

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
    return made;
}

static void add_rule_words(inquiry *q, const rule *r)
{
    if (r->state == LODE_NONE)
        text_add(&q->words, "by any-state rule %lu", (unsigned long)r->number);
    else
        text_add(&q->words, "by rule %lu of %s", (unsigned long)r->number,
                 name_of(q->d.machine, LODE_STATES, r->state));
    if (r->when.test)
        text_add(&q->words, " (%s)", r->when.test->source);
}

static void find_last_move(inquiry *q)
{
    static const char *const causes[] = {"for request ", "by a change", "",         "by transit",
                                         "on message ",  "spawned",     "restored", "reloaded"};
    const agent *a = q->d.a;
    lode_reason *last = &q->why->last_move;
    *last = reason_of(q, (lode_cause)a->moved_cause, a->moved_name, a->moved_priority,
                      ruled(LODE_MOVES, NO_OBSTACLE, 0));
    last->tick = q->d.world->ticks - (uint32_t)((uint32_t)q->d.world->ticks - a->moved_tick);
    last->to = q->why->state;
    if (last->cause < LODE_BY_SPAWN)
        last->from = keep_name(q, LODE_STATES, a->previous);
    text_add(&q->words, "%s%s", causes[last->cause], last->name ? last->name : "");
    if (last->cause == LODE_BY_RULE)
        add_rule_words(q, &q->d.machine->rules[last->rule]);
    if (last->cause == LODE_BY_REQUEST || last->priority != 0)
        text_add(&q->words, " (priority %ld)", (long)last->priority);
    last->text = text_keep(&q->words, q->storage);
}

static lode_reason describe_candidate(inquiry *q, const candidate *c)
{
    lode_reason made = reason_of(q, c->cause, c->id, c->priority, c->ruling);
    made.from = q->why->state;
    made.to = c->target ? keep_name(q, LODE_STATES, c->target->id) : NULL;
    explain_ruling(&q->d, c, &q->words);
    made.text = text_keep(&q->words, q->storage);
    return made;
}

static void find_candidates(inquiry *q)
{
    decision *d = &q->d;
    size_t most = d->leaf->rule_count + 2U;
    for (const pending_request *r = d->a->requests; r; r = r->next)
        most++;
    lode_reason *reasons = ARENA_NEW(q->storage, lode_reason, most);
    q->why->candidates = reasons;
    bool has_winner = false;
    for (candidate c; reasons && next_candidate(d, &c); d->assumed_true = false) {
        if (c.ruling.verdict == LODE_MOVES && (has_winner || d->assumed_true))
            c.ruling = ruled(has_winner ? LODE_OUTRANKED : LODE_UNASKED, NO_OBSTACLE, 0);
        else if (c.ruling.obstacle == UNSTEADY && d->assumed_true)
            c.ruling = ruled(LODE_UNASKED, NO_OBSTACLE, 0);
        has_winner |= c.ruling.verdict == LODE_MOVES;
        reasons[q->why->candidate_count++] = describe_candidate(q, &c);
    }
}

static void find_lost(inquiry *q)
{
    enum { CAUSES_OF_LOSS = 3 };
    lode_reason *reasons = ARENA_NEW(q->storage, lode_reason, CAUSES_OF_LOSS);
    q->why->lost = reasons;
    for (const lost_item *lost = q->d.a->lost; reasons && lost; lost = lost->next) {
        lode_reason made = reason_of(q, lost->cause, lost->id, lost->priority, lost->last);
        made.tick = lost->tick;
        made.from = keep_name(q, LODE_STATES, lost->from);
        made.to = lost->cause == LODE_BY_CHANGE ? keep_name(q, LODE_STATES, lost->id) : NULL;
        explain_lost(&q->d, lost, &q->words);
        made.text = text_keep(&q->words, q->storage);
        reasons[q->why->lost_count++] = made;
    }
}

/* Returns how many are pending in all. */
static size_t find_messages(inquiry *q)
{
    size_t count;
    const pending_message **pending = list_messages(q->d.a, q->storage, &count);
    size_t shown = count < MESSAGES_SHOWN ? count : (size_t)MESSAGES_SHOWN;
    lode_reason *reasons = ARENA_NEW(q->storage, lode_reason, shown);
    q->why->messages = reasons;
    for (size_t i = 0; reasons && i < shown; i++) {
        reasons[i] =
            reason_of(q, LODE_BY_MESSAGE, pending[i]->id, 0, ruled(LODE_WAITS, NO_OBSTACLE, 0));
        if (pending[i]->due > q->d.clock) {
            text_add(&q->words, "due in ");
            add_seconds(&q->words, pending[i]->due - q->d.clock);
        }
        text_add(&q->words, "%s", pending[i]->due > q->d.clock ? " s" : "due in the next tick");
        reasons[i].text = text_keep(&q->words, q->storage);
        q->why->message_count++;
    }
    return count;
}

static void find_state(inquiry *q)
{
    const decision *d = &q->d;
    lode_why *why = q->why;
    flicks end = finish_time(d->a, d->leaf);
    why->machine = arena_string(q->storage, d->machine->name);
    why->state = keep_name(q, LODE_STATES, d->leaf->id);
    why->subset = keep_name(q, LODE_SUBSETS, d->a->subset);
    why->number = d->a->number;
    why->time = seconds_from(d->clock - d->a->entered);
    why->length = end == LODE_NEVER ? LODE_FOREVER : seconds_from(end - d->a->entered);
    why->finished = d->clock >= end;
    why->paused = (d->a->flags & PAUSED) != 0;
    if (!why->finished) {
        explain_unfinished(d, &q->words);
        why->waiting = text_keep(&q->words, q->storage);
    }
}

/* ---- The same for people ---- */

static void write_headline(inquiry *q)
{
    const lode_why *why = q->why;
    text *out = &q->words;
    text_add(out, "%s #%lu is in %s (", why->machine, (unsigned long)why->number, why->state);
    add_seconds(out, q->d.clock - q->d.a->entered);
    if (!why->finished && why->length != LODE_FOREVER) {
        text_add(out, " of ");
        add_seconds(out, finish_time(q->d.a, q->d.leaf) - q->d.a->entered);
    }
    text_add(out, " s");
    if (why->length == LODE_FOREVER)
        text_add(out, "; %s", why->waiting);
    text_add(out, ")");
    if (q->d.a->subset != 0)
        text_add(out, ", subset %s", why->subset);
    if (why->paused)
        text_add(out, ", paused");
}

static void write_label(text *out, const lode_reason *reason)
{
    static const char *const causes[] = {"", "change", "rule", "transit", "message "};
    text_add(out, "%s%s", causes[reason->cause], reason->name ? reason->name : "");
    if (reason->cause != LODE_BY_REQUEST && reason->to)
        text_add(out, " -> %s", reason->to);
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

static void write_rows(text *out, const lode_reason *reasons, size_t count)
{
    size_t start = out->bytes.count;
    size_t width = 0;
    for (size_t i = 0; i < count; i++) {
        size_t needed = write_row_head(out, &reasons[i], 0);
        width = needed > width && needed <= WIDEST_LABEL ? needed : width;
        out->bytes.count = start;
    }
    for (size_t i = 0; i < count; i++) {
        text_add(out, "\n  ");
        write_row_head(out, &reasons[i], width);
        text_add(out, "%s", reasons[i].text);
    }
}

static void write_tick(text *out, uint64_t tick)
{
    text_add(out, "\n  tick %s: ", number_format((double)tick).digits);
}

static void write_why(inquiry *q, size_t pending_count)
{
    const lode_why *why = q->why;
    const lode_reason *last = &why->last_move;
    text *out = &q->words;
    write_headline(q);
    write_tick(out, last->tick);
    if (last->from)
        text_add(out, "%s -> %s, %s", last->from, last->to, last->text);
    else
        text_add(out, "%s in %s", last->text, last->to);
    write_rows(out, why->candidates, why->candidate_count);
    if (why->candidate_count == 0)
        text_add(out, "\n  no request, change, rule or transit asks for a move");
    write_rows(out, why->messages, why->message_count);
    if (pending_count > why->message_count)
        text_add(out, "\n  and %lu more messages",
                 (unsigned long)(pending_count - why->message_count));
    for (size_t i = 0; i < why->lost_count; i++) {
        bool is_request = why->lost[i].cause == LODE_BY_REQUEST;
        write_tick(out, why->lost[i].tick);
        text_add(out, "%s", is_request ? "request " : "");
        write_label(out, &why->lost[i]);
        text_add(out, " %s, %s", is_request ? "expired" : "was dropped", why->lost[i].text);
    }
}

lode_status lode_agent_why(lode_agent handle, const lode_why **result)
{
    *result = NULL;
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    lode_why *why = (lode_why *)result_create(&world->allocator, sizeof *why);
    if (!why)
        return refuse_memory(world);

    inquiry q = {begin_decision(world, a), why, result_arena(why), text_make(&world->allocator)};
    find_state(&q);
    find_last_move(&q);
    find_candidates(&q);
    find_lost(&q);
    size_t pending_count = find_messages(&q);
    if (!q.storage->failed) {
        write_why(&q, pending_count);
        why->text = text_keep(&q.words, q.storage);
    }
    text_free(&q.words);
    return hand_over(world, why, (void *)result);
}
