/* What can keep an agent out of a state: holds, its subset, conditions and `when`. */
#include "arbiter.h"

static NEVER_INLINE bool ask_function(hearing *h, lode_id function)
{
    agent *a = h->a;
    uint16_t stirred = a->flags & STIRRED;
    a->flags = (uint16_t)((a->flags & ~STIRRED) | ANSWERED);
    frame f;
    prepare_frame(&f, h->world, a, LODE_WHEN, LODE_NONE);
    bool holds = invoke(h->world, &f, &h->machine->functions[function]) == LODE_YES;
    h->answers[function] = holds ? ANSWERED_YES : ANSWERED_NO;
    h->spoilt |= (a->flags & STIRRED) != 0;
    a->flags |= stirred;
    return holds;
}

bool when_holds(hearing *h, const guard *when)
{
    if (when->test)
        return expression_holds(when->test, params_of(h->a));
    if (when->function == LODE_NONE)
        return true;
    if (h->answers[when->function] != UNANSWERED)
        return h->answers[when->function] == ANSWERED_YES;
    if (h->may_ask && !h->spoilt)
        return ask_function(h, when->function);
    h->assumed_true = true;
    return true;
}

static bool meets_condition(const hearing *h, const state *s)
{
    for (uint32_t i = 0; i < s->condition_count; i++)
        if (s->conditions[i] == h->assumed || find_request(h->a, s->conditions[i]))
            return true;
    return !s->conditional;
}

const state *unmet_condition(const hearing *h, const state *leaf, unsigned kept)
{
    for (unsigned depth = kept; leaf->gated && depth <= leaf->depth; depth++)
        if (!meets_condition(h, level_of(h->a, leaf, depth)))
            return level_of(h->a, leaf, depth);
    return NULL;
}

const state *false_when(hearing *h, const state *leaf, unsigned kept)
{
    for (unsigned depth = kept; leaf->gated && depth <= leaf->depth; depth++)
        if (!when_holds(h, &level_of(h->a, leaf, depth)->when))
            return level_of(h->a, leaf, depth);
    return NULL;
}

const pending_request *holds_end(const hearing *h, int32_t priority)
{
    const pending_request *r = h->a->requests;
    while (r && r->priority >= priority)
        r = r->next;
    return r;
}

const pending_request *broken_hold(const hearing *h, const state *leaf, const pending_request *end)
{
    for (const pending_request *r = h->a->requests; r != end; r = r->next)
        if (is_holding(h, r) && !serves(h->machine, leaf, r->id))
            return r;
    return NULL;
}

ruling judge_entry(const hearing *h, const state *leaf, unsigned kept, const pending_request *end)
{
    const pending_request *hold = broken_hold(h, leaf, end);
    if (hold)
        return ruled(LODE_HELD, OTHER_REQUEST, hold->id);
    if (!subset_allows(h, leaf))
        return ruled(LODE_INADMISSIBLE, FORBIDDEN, h->a->subset);
    const state *unmet = unmet_condition(h, leaf, kept);
    if (unmet)
        return ruled(LODE_INADMISSIBLE, NO_CONDITION, unmet->id);
    return ruled(LODE_MOVES, NO_OBSTACLE, 0);
}
