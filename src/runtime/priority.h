/* What `final` and a state's `priority` do to the candidates that enter or leave it. */
#ifndef LODE_RUNTIME_PRIORITY_H
#define LODE_RUNTIME_PRIORITY_H

#include "world.h"

/* A priority that can also lie above every number, as that of a move to a final state does. */
typedef int64_t priority_level;

static inline priority_level level_from(int32_t priority, unsigned traits)
{
    return (priority_level)priority + (traits & CHANGE_TO_FINAL ? (priority_level)1 << 33 : 0);
}

/* Candidates are taken by falling rank. A table's change comes first within its level. */
static inline int64_t rank_from(int32_t priority, unsigned traits)
{
    return 2 * level_from(priority, traits) + (traits & CHANGE_BY_TABLE ? 1 : 0);
}

/* How many ancestors stay active in a move. A target that is active is entered again. */
static inline unsigned kept_levels(const state *from, const state *target)
{
    unsigned kept = 0;
    while (kept < target->depth && kept < from->depth && from->path[kept] == target->path[kept])
        kept++;
    return kept;
}

/* Raises the priority of a candidate by the states that it enters on its way from `leaf` to
 * `target`. It gives the traits that follow from that. */
INTERNAL uint8_t raise_priority(const lode_machine *machine, bool in_layer, const state *leaf,
                                const state *target, int32_t *priority);

/* A candidate, as the active states see it. */
typedef struct departure {
    const state *leaf, *target;
    priority_level level;
    lode_id own_state; /* whose rule, entry or handler it comes from, or LODE_NONE */
    bool has_finished; /* it is a request or a `finished` rule, and the leaf has finished */
} departure;

/* The outermost active state that forbids the candidate, or NULL. */
INTERNAL const state *protecting_state(const agent *a, const departure *leaving);

/* Fills the population's `ranked_rules`. False without memory. */
INTERNAL bool rank_rules(population *group);

#endif
