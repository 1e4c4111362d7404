/* The arbiter's rulings in words. */
#include "../arbiter/arbiter.h"
#include "../runtime.h"

void add_seconds(text *out, flicks time)
{
    const flicks hundredth = LODE_FLICKS_PER_SECOND / 100;
    flicks hundredths = (time + hundredth / 2) / hundredth;
    text_add(out, "%s.%02d", number_format((double)(int64_t)(hundredths / 100)).digits,
             (int)(hundredths % 100));
}

static void add_part_of(text *out, flicks part, flicks whole)
{
    add_seconds(out, part);
    text_add(out, " of ");
    add_seconds(out, whole);
    text_add(out, " s");
}

static const char *state_name(const decision *d, lode_id id)
{
    return name_of(d->machine, LODE_STATES, id);
}

static const char *request_name(const decision *d, lode_id id)
{
    return name_of(d->machine, LODE_REQUESTS, id);
}

/* "speed > 5 (speed = 3.2)" */
static void explain_guard(const decision *d, const guard *when, bool with_values, text *out)
{
    if (!when->test) {
        text_add(out, "%s", when->function == LODE_NONE ? "true" : "its `when` function");
        return;
    }
    text_add(out, "%s", when->test->source);
    for (uint32_t i = 0; with_values && i < when->test->param_count; i++) {
        lode_id id = when->test->params[i];
        double value = params_of(d->a)[id];
        text_add(out, "%s%s = %s%s", i == 0 ? " (" : ", ", name_of(d->machine, LODE_PARAMS, id),
                 d->machine->param_is_boolean[id] ? (value != 0 ? "true" : "false")
                                                  : number_format(value).digits,
                 i + 1 == when->test->param_count ? ")" : "");
    }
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

void explain_unfinished(const decision *d, text *out)
{
    const agent *a = d->a;
    if (a->busy_until == LODE_NEVER) {
        text_add(out, "busy until finish() is called");
    } else if (d->clock < timed_end(a, d->leaf)) {
        add_seconds(out, timed_end(a, d->leaf) - d->clock);
        text_add(out, " s left");
    } else if (!(a->flags & RUN_WAITING)) {
        text_add(out, "its run has not returned");
    } else if (wait_of(a)->what >= 0) {
        text_add(out, "its run waits for message %s",
                 lode_world_message_name(d->world, wait_of(a)->what));
    } else if (wait_of(a)->what == LODE_WAIT_TIME && wait_of(a)->deadline != LODE_NEVER) {
        text_add(out, "its run waits ");
        add_seconds(out, wait_of(a)->deadline - earlier(wait_of(a)->deadline, d->clock));
        text_add(out, " s more");
    } else {
        text_add(out, "its run waits%s",
                 wait_of(a)->what == LODE_WAIT_POLL ? " until a function is true" : "");
    }
}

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

static void explain_wait(const decision *d, const candidate *c, text *out)
{
    if (c->ruling.obstacle == UNFINISHED) {
        text_add(out, "%s has not finished", state_name(d, d->leaf->id));
        return;
    }
    const rule *r = &d->machine->rules[c->id];
    if (c->ruling.obstacle == TOO_EARLY) {
        text_add(out, "after ");
        add_part_of(out, d->clock - rule_entered(d, r), r->after);
        return;
    }
    text_add(out, "steady for ");
    add_part_of(out, d->clock - earlier(steady_of(d->a)[r->steady_slot], d->clock), r->steady);
    text_add(out, ": ");
    explain_guard(d, &r->when, true, out);
}

static const char *verdict_words(ruling why)
{
    static const char *const words[] = {"moves",   "outranked", "reached",  "waits",
                                        "blocked", "held",      "no route", "inadmissible",
                                        "false",   "not asked", "off",      "unhandled"};
    return words[why.verdict];
}

/* The verdicts that read the same for a candidate and for a miss. */
static void explain_hindrance(const decision *d, ruling why, lode_id leaf, bool is_now, text *out)
{
    if (why.verdict == LODE_BLOCKED)
        text_add(out, "request %s waits ahead of it", request_name(d, (lode_id)why.by));
    else if (why.verdict == LODE_HELD)
        text_add(out, "request %s holds its tag", request_name(d, (lode_id)why.by));
    else if (why.verdict == LODE_INADMISSIBLE)
        explain_gate(d, why, leaf, is_now, out);
    else
        text_add(out, "a higher candidate %s", is_now ? "moves" : "came first");
}

static void explain_reached(const decision *d, lode_id request_id, text *out)
{
    const pending_request *r = find_request(d->a, request_id);
    text_add(out, "%s has its tag%s", state_name(d, d->leaf->id),
             is_lasting(r) ? ", which it holds" : "");
}

void explain_ruling(decision *d, const candidate *c, text *out)
{
    ruling why = c->ruling;
    text_add(out, "%s: ", verdict_words(why));
    if (c->cause == LODE_BY_REQUEST && (why.verdict == LODE_NO_ROUTE || why.verdict == LODE_HELD)) {
        route_query query = {d->leaf, c->id, NULL, FILTER_ALL};
        explain_no_route(d, &query, why, out);
    } else if (why.verdict == LODE_MOVES) {
        text_add(out, "to %s%s", c->is_twin ? "the twin " : "", state_name(d, c->leaf->id));
    } else if (why.verdict == LODE_REACHED) {
        explain_reached(d, c->id, out);
    } else if (why.verdict == LODE_WAITS) {
        explain_wait(d, c, out);
    } else if (why.verdict == LODE_FALSE) {
        explain_guard(d, &d->machine->rules[c->id].when, true, out);
    } else if (why.verdict == LODE_UNASKED) {
        text_add(out, "it depends on a `when` function that no decision here has called");
    } else if (why.obstacle == UNLESS_TAG) {
        text_add(out, "unless %s", name_of(d->machine, LODE_TAGS, (lode_id)why.by));
    } else if (why.obstacle == ALREADY_ACTIVE) {
        text_add(out, "%s is active already", state_name(d, c->target->id));
    } else {
        explain_hindrance(d, why, c->leaf ? c->leaf->id : LODE_NONE, true, out);
    }
}

void explain_lost(const decision *d, const lost_item *lost, text *out)
{
    ruling why = lost->last;
    const char *from = state_name(d, lost->from);
    if (why.verdict == LODE_MOVES) {
        text_add(out, "it was on its way, in %s", from);
        return;
    }
    if (why.verdict == LODE_REACHED) {
        text_add(out, "it was reached in %s, but not called again", from);
        return;
    }
    text_add(out, "%s", verdict_words(why));
    if (why.verdict == LODE_UNHANDLED) {
        const char *meant = names_nearest(&d->machine->messages, d->machine->messages.names.count,
                                          lode_world_message_name(d->world, lost->id));
        text_add(out, " in %s", from);
        if (meant && strcmp(meant, lode_world_message_name(d->world, lost->id)) != 0)
            text_add(out, " (did you mean \"%s\"?)", meant);
    } else if (why.verdict == LODE_WAITS) {
        text_add(out, ": %s had not finished", from);
    } else if (why.verdict == LODE_NO_ROUTE) {
        text_add(out, " from %s", from);
    } else {
        text_add(out, ": ");
        explain_hindrance(d, why, lost->leaf, false, out);
    }
}
