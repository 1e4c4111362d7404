/* What can keep an agent out of a state: holds, its subset, conditions and `when`. */
#include "arbiter.h"

static NEVER_INLINE bool ask_function(decision *d, lode_id function)
{
    agent *a = d->a;
    uint16_t dirty = a->flags & NEEDS_DECISION;
    a->flags = (uint16_t)((a->flags & ~NEEDS_DECISION) | ANSWERED);
    frame f;
    prepare_frame(&f, d->world, a, LODE_WHEN, LODE_NONE);
    bool holds = invoke(d->world, &f, &d->machine->functions[function]) == LODE_YES;
    d->answers[function] = holds ? ANSWERED_YES : ANSWERED_NO;
    d->invalidated |= (a->flags & NEEDS_DECISION) != 0;
    a->flags |= dirty;
    return holds;
}

bool when_holds(decision *d, const guard *when)
{
    if (when->test)
        return expression_holds(when->test, params_of(d->a));
    if (when->function == LODE_NONE)
        return true;
    if (d->answers[when->function] != UNANSWERED)
        return d->answers[when->function] == ANSWERED_YES;
    if (d->may_ask && !d->invalidated)
        return ask_function(d, when->function);
    d->assumed_true = true;
    return true;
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

const pending_request *holds_end(const decision *d, int32_t priority)
{
    const pending_request *r = d->a->requests;
    while (r && r->priority >= priority)
        r = r->next;
    return r;
}

const pending_request *broken_hold(const decision *d, const state *leaf, const pending_request *end)
{
    for (const pending_request *r = d->a->requests; r != end; r = r->next)
        if (is_holding(d, r) && !serves(d->machine, leaf, r->id))
            return r;
    return NULL;
}

ruling judge_entry(const decision *d, const state *leaf, unsigned kept, const pending_request *end)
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
