/* What `final` and a state's `priority` do to the candidates that enter or leave it. */
#include "state.h"

#include <stdlib.h>

/* In a layer, a final state only marks the end. */
static bool ends_machine(const state *s, bool in_layer)
{
    return s->final && s->depth == 0 && !in_layer;
}

NEVER_INLINE uint8_t raise_priority(const lode_machine *machine, bool in_layer, const state *leaf,
                                    const state *target, int32_t *priority)
{
    unsigned traits = 0;
    /* NOLINTNEXTLINE(*NullDereference): Only a lost request is recalled with no target. */
    for (unsigned depth = kept_levels(leaf, target); depth <= target->depth; depth++) {
        const state *entered = &machine->states[target->path[depth]];
        if (entered->priority > 0) {
            traits |= CHANGE_RAISED;
            *priority = entered->priority > *priority ? entered->priority : *priority;
        }
        if (ends_machine(entered, in_layer))
            traits |= CHANGE_RAISED | CHANGE_TO_FINAL;
    }
    return (uint8_t)traits;
}

static bool priority_allows(const state *s, const departure *leaving)
{
    const state *leaf = leaving->leaf;
    if (leaving->has_finished && (!s->has_final_child || (leaf->final && leaf->parent == s->id)))
        return true;
    return leaving->level > s->priority ||
           (leaving->level == s->priority && encloses(s, leaving->target));
}

NEVER_INLINE const state *protecting_state(const agent *a, const departure *leaving)
{
    for (unsigned depth = 0; depth <= leaving->leaf->depth; depth++) {
        const state *s = level_of(a, leaving->leaf, depth);
        if (leaving->own_state != LODE_NONE &&
            encloses(s, &a->population->states[leaving->own_state]))
            continue;
        if (ends_machine(s, (a->flags & IS_LAYER) != 0) ||
            (s->priority > 0 && !priority_allows(s, leaving)))
            return s;
    }
    return NULL;
}

/* ---- The order of rules ---- */

typedef struct ranked_rule {
    priority_level level;
    uint32_t depth; /* of its state plus 1, or 0 for an any-state rule */
    const rule *of;
} ranked_rule;

/* Equals come as the manual lists them, not in the order of their own priorities. */
static int compare_ranked_rules(const void *one, const void *other)
{
    const ranked_rule *a = (const ranked_rule *)one;
    const ranked_rule *b = (const ranked_rule *)other;
    if (a->level != b->level)
        return a->level > b->level ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return (a->of->number > b->of->number) - (a->of->number < b->of->number);
}

/* A leaf whose order does not change shares the machine's list. */
static const rule *const *rules_by_raised_priority(population *group, const state *leaf,
                                                   bool in_layer, ranked_rule *scratch)
{
    bool is_sorted = true;
    for (uint32_t i = 0; i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        int32_t priority = r->priority;
        uint8_t traits =
            raise_priority(group->machine, in_layer, leaf, &group->states[r->to], &priority);
        scratch[i].level = level_from(priority, traits);
        scratch[i].depth = r->state == LODE_NONE ? 0 : group->states[r->state].depth + 1U;
        scratch[i].of = r;
        is_sorted = is_sorted && (i == 0 || compare_ranked_rules(&scratch[i - 1], &scratch[i]) < 0);
    }
    if (is_sorted)
        return leaf->rules;
    qsort(scratch, leaf->rule_count, sizeof *scratch, compare_ranked_rules);
    const rule **sorted = ARENA_NEW(&group->storage, const rule *, leaf->rule_count);
    for (uint32_t i = 0; sorted && i < leaf->rule_count; i++)
        sorted[i] = scratch[i].of;
    return sorted;
}

bool rank_rules(population *group)
{
    const lode_machine *machine = group->machine;
    if (!machine->has_priority)
        return true;
    size_t size = ((size_t)machine->rule_count + 1) * sizeof(ranked_rule);
    ranked_rule *scratch = (ranked_rule *)allocate(&group->storage.allocator, size);
    if (!scratch)
        return false;
    for (int in_layer = 0; in_layer < 2; in_layer++) {
        const rule *const **lists =
            ARENA_NEW(&group->storage, const rule *const *, (size_t)machine->state_count);
        for (lode_id id = 0; lists && id < machine->state_count; id++)
            lists[id] = rules_by_raised_priority(group, &machine->states[id], in_layer, scratch);
        group->ranked_rules[in_layer] = lists;
    }
    deallocate(&group->storage.allocator, scratch, size);
    return !group->storage.failed;
}
