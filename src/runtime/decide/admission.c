/* What can keep an agent out of a state: holds, its subset, conditions and `when`. */
#include "decide.h"

bool ask_guard(decision *d, frame *f, lode_id function, const lode_handler *handler)
{
    agent *a = d->a;
    uint16_t dirty = a->flags & NEEDS_DECISION;
    a->flags &= (uint16_t)~NEEDS_DECISION;
    if (UNLIKELY(machine_of(outer_of(a))->trigger_count > 0)) {
        forget_read_triggers(a, function);
        f->call.from = function;
    }
    bool holds = invoke(d->world, f, handler) == LODE_YES;
    d->invalidated |= (a->flags & NEEDS_DECISION) != 0;
    a->flags |= dirty;
    return holds;
}

static NEVER_INLINE bool ask_function(decision *d, lode_id function)
{
    frame f;
    prepare_frame(&f, d->world, d->a, LODE_WHEN, LODE_NONE);
    d->a->flags |= ANSWERED;
    bool holds = ask_guard(d, &f, function, &d->machine->functions[function]);
    d->answers[function] = holds ? ANSWERED_YES : ANSWERED_NO;
    return holds;
}

static double answer_question(const void *user, const operation *question)
{
    const decision *d = (const decision *)user;
    if (question->kind == PUSH_HAS)
        return has_tag_now(d->world, d->a, question->id);
    if (question->kind == PUSH_IS)
        return encloses(&d->machine->states[question->id], d->leaf);
    if (question->kind == PUSH_FADING)
        return d->clock < end_of_fade(d->a);
    return dotted_holds(d->world, d->a, question->id);
}

NEVER_INLINE bool extended_test_holds(const decision *d, const expression *test)
{
    return extended_holds(test->extended, params_of(d->a), answer_question, d);
}

NEVER_INLINE ruling judge_unless(const decision *d, const lode_id *tags, uint32_t count,
                                 const lode_id *dotted, uint32_t dotted_count)
{
    for (uint32_t i = 0; i < count; i++)
        if (has_tag_now(d->world, d->a, tags[i]))
            return ruled(LODE_OFF, UNLESS_TAG, tags[i]);
    for (uint32_t i = 0; i < dotted_count; i++)
        if (dotted_holds(d->world, d->a, dotted[i]))
            return ruled(LODE_OFF, UNLESS_DOTTED, dotted[i]);
    return ruled(LODE_MOVES, NO_OBSTACLE, 0);
}

bool when_holds(decision *d, const guard *when)
{
    if (when->test)
        return test_holds(d, when->test);
    if (when->function == LODE_NONE)
        return true;
    if (d->answers && d->answers[when->function] != UNANSWERED)
        return d->answers[when->function] == ANSWERED_YES;
    if (d->may_ask && d->answers && !d->invalidated)
        return ask_function(d, when->function);
    d->has_assumed = true;
    return d->assumes_true;
}

static bool meets_condition(const decision *d, const state *s)
{
    for (uint32_t i = 0; i < s->condition_count; i++)
        if (s->conditions[i] == d->assumed || find_request(d->a, s->conditions[i]))
            return true;
    return !s->conditional;
}

const state *unmet_condition(const decision *d, const state *leaf, unsigned kept)
{
    for (unsigned depth = kept; leaf->gated && depth <= leaf->depth; depth++)
        if (!meets_condition(d, level_of(d->a, leaf, depth)))
            return level_of(d->a, leaf, depth);
    return NULL;
}

const state *false_when(decision *d, const state *leaf, unsigned kept)
{
    for (unsigned depth = kept; leaf->gated && depth <= leaf->depth; depth++)
        if (!when_holds(d, &level_of(d->a, leaf, depth)->when))
            return level_of(d->a, leaf, depth);
    return NULL;
}

void summarise_requests(decision *d)
{
    request_summary *summary = &d->summary;
    memset(summary, 0, sizeof *summary);
    summary->is_known = summary->has_key = true;
    summary->end = d->a->requests;
    summary->level = INT64_MAX;
    for (const pending_request *r = d->a->requests; r; r = r->next) {
        const request *declared = &d->machine->requests[r->id];
        if (is_holding(d, r)) {
            summary->first_hold = summary->first_hold ? summary->first_hold : r;
            summary->last_hold = r;
        }
        if (declared->is_condition) {
            summary->conditions |= declared->route_bit;
            summary->has_key = summary->has_key && declared->route_bit;
        }
    }
}

/* Candidates come by falling level, so the walk goes on from where the last one ended. */
const pending_request *holds_end(decision *d, priority_level level)
{
    const request_summary *summary = summary_of(d);
    const pending_request *r = level <= summary->level ? summary->end : d->a->requests;
    while (r && r->priority >= level)
        r = r->next;
    d->summary.end = r;
    d->summary.level = level;
    return r;
}

const pending_request *broken_hold(decision *d, const state *leaf, const pending_request *end)
{
    const pending_request *hold = d->a->requests ? next_hold(d, NULL, end) : NULL;
    while (hold && serves(d->machine, leaf, hold->id))
        hold = next_hold(d, hold, end);
    return hold;
}

ruling judge_entry(decision *d, const state *leaf, unsigned kept, const pending_request *end)
{
    const pending_request *hold = broken_hold(d, leaf, end);
    if (hold)
        return ruled(LODE_HELD, OTHER_REQUEST, hold->id);
    if (!subset_allows(d, leaf))
        return ruled(LODE_INADMISSIBLE, FORBIDDEN, d->a->subset);
    const state *unmet = unmet_condition(d, leaf, kept);
    if (unmet)
        return ruled(LODE_INADMISSIBLE, NO_CONDITION, unmet->id);
    return ruled(LODE_MOVES, NO_OBSTACLE, 0);
}
