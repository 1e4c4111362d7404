/* The arbiter's rulings in words. */
#include "why.h"

#include "../machine/words.h"
void add_seconds(text *out, flicks time)
{
    const flicks hundredth = LODE_FLICKS_PER_SECOND / 100;
    flicks hundredths = (time + hundredth / 2) / hundredth;
    text_add(out, "%s.%02d", number_format((double)(int64_t)(hundredths / 100)).digits,
             (int)(hundredths % 100));
}

static void add_time_since(inquiry *q, flicks moment)
{
    if (q->marks_times)
        text_add(&q->words, "\001+%lld\002", (long long)(moment - q->d.a->entered));
    else
        add_seconds(&q->words, q->d.clock - moment);
}

void add_time_until(inquiry *q, flicks moment)
{
    if (q->marks_times)
        text_add(&q->words, "\001-%lld\002", (long long)(moment - q->d.a->entered));
    else
        add_seconds(&q->words, later(moment - q->d.clock, 0));
}

/* "0.35 of 2.00 s". A `since` of LODE_NEVER means that the count has not begun. */
static void add_part_of(inquiry *q, flicks since, flicks whole)
{
    if (since == LODE_NEVER)
        add_seconds(&q->words, 0);
    else
        add_time_since(q, since);
    text_add(&q->words, " of ");
    add_seconds(&q->words, whole);
    text_add(&q->words, " s");
}

static const char *state_name(const decision *d, lode_id id)
{
    return name_of(d->machine, LODE_STATES, id);
}

static const char *request_name(const decision *d, lode_id id)
{
    return name_of(d->machine, LODE_REQUESTS, id);
}

/* ---- Guards ---- */

static void add_question(const decision *d, const operation *question, text *out)
{
    bool holds;
    if (question->kind == PUSH_DOTTED) {
        const dotted_name *dotted = &d->machine->dotted[question->id];
        text_add(out, "%s('%s')", dotted->space == LODE_TAGS ? "has" : "is", dotted->name);
        holds = dotted_holds(d->world, d->a, question->id);
    } else if (question->kind == PUSH_FADING) {
        text_add(out, "fading()");
        holds = d->clock < end_of_fade(d->a);
    } else if (question->kind == PUSH_HAS) {
        text_add(out, "has('%s')", name_of(d->machine, LODE_TAGS, question->id));
        holds = has_tag_now(d->world, d->a, question->id);
    } else {
        text_add(out, "is('%s')", state_name(d, question->id));
        holds = encloses(&d->machine->states[question->id], d->leaf);
    }
    text_add(out, " = %s", holds ? "true" : "false");
}

/* Adds the answer to each `has` and `is`, once, after `count` other values. Returns the new count.
 */
static size_t add_questions(const decision *d, const extended_expression *test, size_t count,
                            text *out)
{
    enum { MOST_SHOWN = 16 };
    const operation *shown[MOST_SHOWN];
    size_t shown_count = 0;
    for (int32_t i = 0; i < test->comparison_count && shown_count < MOST_SHOWN; i++) {
        const operation *question = test->comparisons[i].left.operations;
        bool is_new = question->kind != PUSH_CONSTANT && question->kind != PUSH_PARAM;
        for (size_t j = 0; is_new && j < shown_count; j++)
            is_new = shown[j]->kind != question->kind || shown[j]->id != question->id;
        if (!is_new)
            continue;
        shown[shown_count++] = question;
        text_add(out, "%s", count++ == 0 ? " (" : ", ");
        add_question(d, question, out);
    }
    return count;
}

static void add_values(const decision *d, const expression *test, text *out)
{
    size_t count = 0;
    for (; count < test->param_count; count++) {
        lode_id id = test->params[count];
        double value = params_of(d->a)[id];
        text_add(out, "%s%s = %s", count == 0 ? " (" : ", ", name_of(d->machine, LODE_PARAMS, id),
                 d->machine->param_is_boolean[id] ? (value != 0 ? "true" : "false")
                                                  : number_format(value).digits);
    }
    if (test->extended)
        count = add_questions(d, test->extended, count, out);
    text_add(out, "%s", count > 0 ? ")" : "");
}

/* "speed > 5 (speed = 3.2)" */
static void explain_guard(const decision *d, const guard *when, bool with_values, text *out)
{
    if (!when->test) {
        text_add(out, "%s", when->function == LODE_NONE ? "true" : "its `when` function");
        return;
    }
    text_add(out, "%s", when->test->source);
    if (with_values)
        add_values(d, when->test, out);
}

static void explain_condition(const decision *d, const state *s, text *out)
{
    text_add(out, "%s needs %s", state_name(d, s->id),
             s->condition_count > 0 ? "request " : "a request that is not declared");
    for (uint32_t i = 0; i < s->condition_count; i++)
        text_add(out, "%s%s", i > 0 ? " or " : "", request_name(d, s->conditions[i]));
}

/* Values are left out of what is past, since they may have changed. */
static void explain_gate(const decision *d, ruling why, lode_id leaf, bool is_now, text *out)
{
    if (why.obstacle == FORBIDDEN) {
        subset_explain(d->machine, (lode_id)why.by, leaf, out);
    } else if (why.obstacle == NO_CONDITION) {
        explain_condition(d, &d->machine->states[why.by], out);
    } else {
        text_add(out, "%s needs ", state_name(d, (lode_id)why.by));
        explain_guard(d, &d->machine->states[why.by].when, is_now, out);
    }
}

/* ---- Finishing ---- */

static void explain_run(inquiry *q)
{
    const run_wait *wait = wait_of(q->d.a);
    text *out = &q->words;
    if (!(q->d.a->flags & RUN_WAITING)) {
        text_add(out, "its run has not returned");
    } else if (wait->what >= 0) {
        text_add(out, "its run waits for message %s",
                 lode_world_message_name(q->d.world, wait->what));
    } else if (wait->what == LODE_WAIT_TIME && wait->deadline != LODE_NEVER) {
        text_add(out, "its run waits ");
        add_time_until(q, wait->deadline);
        text_add(out, " s more");
    } else {
        text_add(out, "its run waits%s",
                 wait->what == LODE_WAIT_POLL ? " until a function is true" : "");
    }
}

static void explain_unfinished_layers(const decision *d, text *out)
{
    const agent *outer = outer_of(d->a);
    for (uint32_t i = 0; i < d->leaf->layers.count; i++) {
        lode_id index = layer_below(layer_index(d->a), d->leaf->layers.items[i]);
        const agent *layer = layer_at(outer, index);
        bool is_in_final = !(layer->flags & STOPPED) && level_of(layer, leaf_of(layer), 0)->final;
        if (machine_of(layer)->has_top_final &&
            (!is_in_final || finished_at(d->world, layer) == LODE_NEVER)) {
            text_add(out, "layer %s has not %s", machine_of(outer)->layers[index].name,
                     is_in_final ? "finished" : "reached a final state");
            return;
        }
    }
    text_add(out, "a layer has a cue that is due");
}

void explain_waiting(inquiry *q)
{
    const decision *d = &q->d;
    flicks end = finished_at(d->world, d->a);
    if (d->a->busy_until == LODE_NEVER && d->leaf->step != LODE_NO_STEP) {
        text_add(&q->words, "it is a step, which only its own transition ends");
    } else if (d->a->busy_until == LODE_NEVER) {
        text_add(&q->words, "busy until finish() is called");
    } else if (end_of_seconds(d->a, d->leaf) == LODE_NEVER) {
        text_add(&q->words, "its playhead stands still");
    } else if (end != LODE_NEVER || d->clock < timed_end(d->a, d->leaf)) {
        add_time_until(q, end != LODE_NEVER ? end : timed_end(d->a, d->leaf));
        text_add(&q->words, " s left");
    } else if (run_is_pending(d->a, d->leaf)) {
        explain_run(q);
    } else if (has_due_cue(d->a, d->clock)) {
        text_add(&q->words, "a cue is due");
    } else {
        explain_unfinished_layers(d, &q->words);
    }
}

/* ---- Which candidate came before another ---- */

void add_candidate_name(const decision *d, const candidate *c, text *out)
{
    const lode_machine *machine = d->machine;
    if (c->cause == LODE_BY_REQUEST) {
        text_add(out, "request %s", name_of(machine, LODE_REQUESTS, c->id));
    } else if (c->cause == LODE_BY_RULE && machine->rules[c->id].state == LODE_NONE) {
        text_add(out, "any-state rule %lu", (unsigned long)machine->rules[c->id].number);
    } else if (c->cause == LODE_BY_RULE) {
        text_add(out, "rule %lu of %s", (unsigned long)machine->rules[c->id].number,
                 name_of(machine, LODE_STATES, machine->rules[c->id].state));
    } else {
        text_add(out, "the change to %s", name_of(machine, LODE_STATES, c->target->id));
        if (c->cause == LODE_BY_MESSAGE)
            text_add(out, " on message %s", lode_world_message_name(d->world, c->id));
    }
}

static const char *order_of_rules(const rule *winner, const rule *loser)
{
    if (winner->state == loser->state)
        return "it is written first";
    return winner->state == LODE_NONE ? "any-state rules come first"
                                      : "an outer state's rules come first";
}

static const char *order_of_equals(const decision *d, const candidate *winner,
                                   const candidate *loser)
{
    if (winner->traits & CHANGE_BY_TABLE && !(loser->traits & CHANGE_BY_TABLE))
        return "a table in `on` comes first";
    if (winner->cause == LODE_BY_REQUEST)
        return loser->cause == LODE_BY_REQUEST ? "it is the older request" : "requests come first";
    if (winner->cause == LODE_BY_RULE)
        return order_of_rules(&d->machine->rules[winner->id], &d->machine->rules[loser->id]);
    return loser->cause == LODE_BY_RULE ? "a change comes before rules" : "it was asked for first";
}

void explain_rank(const decision *d, const candidate *winner, const candidate *loser, bool is_now,
                  text *out)
{
    if (loser->cause != LODE_BY_TRANSIT && level_from(winner->priority, winner->traits) ==
                                               level_from(loser->priority, loser->traits)) {
        add_candidate_name(d, winner, out);
        text_add(out, " %s the same priority, and %s", is_now ? "has" : "had",
                 order_of_equals(d, winner, loser));
        return;
    }
    text_add(out, "a higher candidate %s: ", is_now ? "moves" : "came first");
    add_candidate_name(d, winner, out);
    if (winner->traits & CHANGE_TO_FINAL && !(loser->traits & CHANGE_TO_FINAL))
        text_add(out, " (%s is final)", name_of(d->machine, LODE_STATES, winner->target->path[0]));
    else
        text_add(out, " (priority %ld)", (long)winner->priority);
}

/* Whether a table that was offered the message in that leaf goes to the candidate's target. */
static bool comes_from_table(const decision *d, const state *leaf, const candidate *c)
{
    for (unsigned level = 0; c->cause == LODE_BY_MESSAGE && level <= leaf->depth + 1U; level++) {
        const on_entry *entry =
            on_entry_for(d, level == 0 ? LODE_NONE : leaf->path[level - 1], c->id);
        for (uint32_t i = 0; entry && i < entry->item_count; i++)
            if (entry->items[i].is_table && entry->items[i].to == c->target->id)
                return true;
    }
    return false;
}

/* A lost item has no room for traits, so they are worked out again from the machine. */
static void recall_traits(const decision *d, const state *leaf, candidate *c)
{
    int32_t priority = c->priority;
    if (c->cause != LODE_BY_REQUEST)
        c->traits =
            raise_priority(d->machine, (d->a->flags & IS_LAYER) != 0, leaf, c->target, &priority);
    if (comes_from_table(d, leaf, c))
        c->traits |= CHANGE_BY_TABLE;
}

bool recall_contest(const decision *d, const lost_item *lost, candidate *winner, candidate *loser)
{
    if (lost->cause == LODE_BY_MESSAGE || lost->other_state == NO_STATE)
        return false;
    const state *states = d->machine->states;
    memset(winner, 0, sizeof *winner);
    winner->cause = lost->other_cause;
    winner->id = lost->other_id;
    winner->priority = lost->other_priority;
    winner->target = &states[lost->other_state];
    recall_traits(d, &states[lost->from], winner);

    memset(loser, 0, sizeof *loser);
    loser->cause = lost->cause;
    loser->id = lost->id;
    loser->priority = lost->priority;
    if (lost->cause == LODE_BY_CHANGE) {
        loser->target = &states[lost->id];
        recall_traits(d, &states[lost->from], loser);
    }
    return true;
}

/* ---- Candidates ---- */

/* Follows the route that there would be without the subset, or else by the edges alone, to the
 * first state that bars it. A shortcut behind a condition is seldom the way that was meant. */
void explain_no_route(decision *d, const route_query *query, ruling why, text *out)
{
    if (why.verdict == LODE_HELD) {
        text_add(out, "request %s holds its tag, and every route leaves it",
                 request_name(d, (lode_id)why.by));
        return;
    }
    decision quiet = *d;
    quiet.may_ask = false;
    route_query freer = {query->from, query->request, d->a->requests, FILTER_CONDITIONS};
    size_t length = 0;
    const uint16_t *route = search_route(&quiet, &freer, &length);
    if (!route) {
        freer.filter = FILTER_NONE;
        route = search_route(&quiet, &freer, &length);
    }
    const state *from = query->from;
    for (size_t i = 0; route && i < length; from = &d->machine->states[route[i++]]) {
        const state *to = &d->machine->states[route[i]];
        unsigned kept = kept_levels(from, to);
        const state *unmet = unmet_condition(&quiet, to, kept);
        const state *closed = false_when(&quiet, to, kept);
        if (!subset_allows(d, to) && (subset_allows(d, from) || i + 1 == length))
            why = ruled(LODE_NO_ROUTE, FORBIDDEN, d->a->subset);
        else if (unmet || closed)
            why = ruled(LODE_NO_ROUTE, unmet ? NO_CONDITION : WHEN_FALSE,
                        (unmet ? unmet : closed)->id);
        else
            continue;
        explain_gate(d, why, to->id, true, out);
        if (i + 1 < length && why.obstacle == FORBIDDEN)
            text_add(out, ", and the way leads through %s", state_name(d, to->id));
        return;
    }
    const char *tag = request_name(d, query->request);
    if (d->machine->requests[query->request].tag == LODE_NONE)
        text_add(out, "no state has the tag %s", tag);
    else
        text_add(out, "no edges lead from %s to a state with the tag %s",
                 state_name(d, query->from->id), tag);
}

/* "at 0.5 of walk, in 0.20 s" */
static void explain_point(inquiry *q, const rule *r)
{
    const decision *d = &q->d;
    flicks due = time_in_playback(d->a, d->leaf, point_of_rule(d->a, r), NULL);
    text_add(&q->words, "at %s of %s",
             number_format(amount_value(r->at, params_of(d->a), 0)).digits,
             state_name(d, d->leaf->id));
    if (due == LODE_NEVER) {
        text_add(&q->words, ", whose playhead stands still");
    } else if (due <= d->clock) {
        text_add(&q->words, ", in its next pass");
    } else {
        text_add(&q->words, ", in ");
        add_time_until(q, due);
        text_add(&q->words, " s");
    }
}

static void explain_wait(inquiry *q, const candidate *c)
{
    const decision *d = &q->d;
    text *out = &q->words;
    if (c->ruling.obstacle == UNFINISHED) {
        text_add(out, "%s has not finished", state_name(d, d->leaf->id));
    } else if (c->ruling.obstacle == NO_FINAL_CHILD) {
        text_add(out, "%s is not in one of its final states", state_name(d, (lode_id)c->ruling.by));
    } else if (c->ruling.obstacle == MACHINE_WAITS) {
        static const char *const reasons[] = {
            "", "the state is new, so the machine waits for the next tick",
            "the machine waits for its first update in this tick or the next",
            "it would close a loop, so the machine waits for the next tick",
            "the agent is in a timed pause"};
        STATIC_ASSERT(COUNT_OF(reasons) == WAITS_IN_PAUSE + 1, "each reason has its words");
        text_add(out, "%s", reasons[c->ruling.by]);
    } else if (c->ruling.obstacle == TOO_EARLY && c->ruling.by) {
        explain_point(q, &d->machine->rules[c->id]);
    } else if (c->ruling.obstacle == TOO_EARLY) {
        const rule *r = &d->machine->rules[c->id];
        text_add(out, "after ");
        add_part_of(q, rule_entered(d->a, r), time_value(r->after, r->live_after, params_of(d->a)));
    } else {
        const rule *r = &d->machine->rules[c->id];
        text_add(out, "steady for ");
        add_part_of(q, steady_of(d->a)[r->steady_slot], steady_time(d->a, r));
        text_add(out, ": ");
        explain_guard(d, &r->when, true, out);
    }
}

static const char *verdict_words(ruling why)
{
    if (why.verdict == LODE_NO_ROUTE)
        return "no route";
    return why.verdict == LODE_UNASKED ? "not asked" : lode_verdict_name((lode_verdict)why.verdict);
}

/* `lapses` means that the protection ends for this candidate once the state has finished. */
static void explain_protection(const decision *d, const state *s, bool lapses, text *out)
{
    if (s->final && s->depth == 0 && !(d->a->flags & IS_LAYER))
        text_add(out, "%s is final, so only its own transitions or `force` can leave it",
                 state_name(d, s->id));
    else
        text_add(out, "%s has priority %ld, so only a higher priority or `force` can leave it%s",
                 state_name(d, s->id), (long)s->priority, lapses ? " before it finishes" : "");
}

/* The verdicts that read the same for a candidate and for a lost item. */
static void explain_hindrance(const decision *d, ruling why, lode_id leaf, bool is_now, text *out)
{
    if (why.verdict == LODE_BLOCKED)
        text_add(out, "request %s waits ahead of it", request_name(d, (lode_id)why.by));
    else if (why.verdict == LODE_HELD)
        text_add(out, "request %s holds its tag", request_name(d, (lode_id)why.by));
    else if (why.verdict == LODE_INADMISSIBLE)
        explain_gate(d, why, leaf, is_now, out);
    else if (why.obstacle == UNLESS_TAG)
        text_add(out, "unless %s", name_of(d->machine, LODE_TAGS, (lode_id)why.by));
    else if (why.obstacle == UNLESS_DOTTED)
        text_add(out, "unless %s", d->machine->dotted[why.by].name);
    else
        text_add(out, "another candidate came first");
}

static void explain_reached(const decision *d, lode_id request_id, text *out)
{
    const pending_request *r = find_request(d->a, request_id);
    text_add(out, "%s has its tag%s", state_name(d, d->leaf->id),
             is_lasting(r) ? ", which it holds" : "");
}

static void explain_move(inquiry *q, const candidate *c)
{
    text_add(&q->words, "to %s%s", c->is_twin ? "the twin " : "", state_name(&q->d, c->leaf->id));
}

bool is_in_same_draw(const decision *d, const candidate *one, const candidate *other)
{
    return is_weighted(d->a, one) && is_weighted(d->a, other) &&
           d->machine->rules[one->id].state == d->machine->rules[other->id].state;
}

void explain_candidate(inquiry *q, const candidate *c, const candidate *winner)
{
    decision *d = &q->d;
    text *out = &q->words;
    ruling why = c->ruling;
    text_add(out, "%s: ", verdict_words(why));
    if (c->cause == LODE_BY_REQUEST && (why.verdict == LODE_NO_ROUTE || why.verdict == LODE_HELD)) {
        route_query query = {d->leaf, c->id, NULL, FILTER_ALL};
        explain_no_route(d, &query, why, out);
    } else if (why.verdict == LODE_MOVES) {
        explain_move(q, c);
    } else if (why.verdict == LODE_OUTRANKED && winner && is_in_same_draw(d, c, winner)) {
        text_add(out, "the draw picks ");
        add_candidate_name(d, winner, out);
    } else if (why.verdict == LODE_OUTRANKED && winner) {
        explain_rank(d, winner, c, true, out);
    } else if (why.verdict == LODE_REACHED) {
        explain_reached(d, c->id, out);
    } else if (why.verdict == LODE_WAITS) {
        explain_wait(q, c);
    } else if (why.verdict == LODE_FALSE) {
        explain_guard(d, &d->machine->rules[c->id].when, true, out);
    } else if (why.verdict == LODE_UNASKED) {
        text_add(out, "it depends on a `when` function that no decision here has called");
    } else if (why.verdict == LODE_PROTECTED) {
        bool lapses = c->cause == LODE_BY_REQUEST ||
                      (c->cause == LODE_BY_RULE && d->machine->rules[c->id].finished);
        explain_protection(d, &d->machine->states[why.by], lapses, out);
    } else if (why.verdict == LODE_OFF && why.obstacle == NO_OBSTACLE) {
        text_add(out, "its weight is 0");
    } else if (why.obstacle == ALREADY_ACTIVE) {
        /* NOLINTNEXTLINE(*NullDereference): Only a named target can be active already. */
        text_add(out, "%s is active already", state_name(d, c->target->id));
    } else {
        explain_hindrance(d, why, c->leaf ? c->leaf->id : LODE_NONE, true, out);
    }
}

/* ---- What was lost ---- */

const on_entry *on_entry_for(const decision *d, lode_id holder, lode_id message)
{
    const on_table *table = holder == LODE_NONE ? &d->machine->on : &d->machine->states[holder].on;
    lode_id own_id = names_find(&d->machine->messages, lode_world_message_name(d->world, message));
    for (uint32_t i = 0; i < table->count; i++)
        if (table->entries[i].message == own_id)
            return &table->entries[i];
    return NULL;
}

const on_item *refusing_table(const decision *d, const lost_item *lost)
{
    if (lost->cause != LODE_BY_MESSAGE || lost->other_id == LODE_NONE)
        return NULL;
    const on_entry *entry =
        on_entry_for(d, lost->other_state == NO_STATE ? LODE_NONE : lost->other_state, lost->id);
    return entry && (uint32_t)lost->other_id < entry->item_count ? &entry->items[lost->other_id]
                                                                 : NULL;
}

const char *meant_message(const decision *d, const lost_item *lost)
{
    const name_table *known = &d->machine->messages;
    const char *name =
        lost->last.verdict == LODE_UNHANDLED ? lode_world_message_name(d->world, lost->id) : NULL;
    if (!name || names_find(known, name) != LODE_NONE)
        return NULL;
    return names_nearest(known, known->names.count, name);
}

/* What follows the verdict and its colon. */
static void explain_loss(const decision *d, const lost_item *lost, text *out)
{
    ruling why = lost->last;
    const on_item *table = refusing_table(d, lost);
    candidate winner, loser;
    bool has_winner = recall_contest(d, lost, &winner, &loser);
    if (why.verdict == LODE_WAITS) {
        text_add(out, "%s had not finished", state_name(d, lost->from));
    } else if (why.verdict == LODE_PROTECTED) {
        explain_protection(d, &d->machine->states[why.by], lost->cause == LODE_BY_REQUEST, out);
    } else if (why.verdict == LODE_FALSE && table) {
        text_add(out, "%s", table->test ? table->test->source : "its `when` function");
    } else if (why.verdict == LODE_REPLACED && has_winner) {
        text_add(out, "the same caller then asked for %s", state_name(d, winner.target->id));
    } else if (why.verdict == LODE_OUTRANKED && has_winner) {
        explain_rank(d, &winner, &loser, false, out);
    } else {
        explain_hindrance(d, why, lost->leaf, false, out);
    }
    if (table)
        text_add(out, " (item %ld of the entry in %s)", (long)lost->other_id + 1,
                 lost->other_state == NO_STATE ? "the machine" : state_name(d, lost->other_state));
}

void explain_lost_item(inquiry *q, const lost_item *lost)
{
    const decision *d = &q->d;
    text *out = &q->words;
    ruling why = lost->last;
    const char *from = state_name(d, lost->from);
    if (why.verdict == LODE_MOVES) {
        text_add(out, "it was on its way, in %s", from);
    } else if (why.verdict == LODE_REACHED) {
        text_add(out, "it was reached in %s, but not called again", from);
    } else if (why.obstacle == TOO_MANY_KEPT) {
        text_add(out, "%s defers it, but %d messages are kept already", from, LODE_MAX_KEPT);
    } else if (why.verdict == LODE_UNHANDLED) {
        text_add(out, "%s in %s", verdict_words(why), from);
        text_add_suggestion(out, meant_message(d, lost));
    } else if (why.verdict == LODE_NO_ROUTE) {
        text_add(out, "%s from %s", verdict_words(why), from);
    } else {
        text_add(out, "%s: ", verdict_words(why));
        explain_loss(d, lost, out);
    }
    if (lost->cause == LODE_BY_CHANGE && why.verdict == LODE_PROTECTED &&
        lost->other_id != LODE_NONE)
        text_add(out, " (on message %s)", lode_world_message_name(d->world, lost->other_id));
}
