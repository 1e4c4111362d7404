/* The transition table, and each leaf's share of it in rank order. */
#include "assembly.h"

#include <stdlib.h>

/* The rules written on one state, or on the machine. */
typedef struct rule_group {
    size_t first;
    uint32_t count;
    const rule **ranked;
    uint64_t param_bits;
    bool has_steady, asks;
} rule_group;

/* A state's group is at its id + 1, which puts the any-state rules first. */
static rule_group *rule_group_of(rule_group *groups, lode_id owner)
{
    return &groups[owner + 1];
}

static void resolve_unless(assembly *work, site at, rule *made, lode_names names)
{
    unless_list list = assemble_unless(work, at, names);
    made->unless = list.tags;
    made->unless_count = list.tag_count;
    made->unless_dotted = list.dotted;
    made->unless_dotted_count = list.dotted_count;
}

static void fill_rule(assembly *work, rule *made, const draft_rule *draft)
{
    const lode_rule_def *def = &draft->def;
    site at = assembly_site(work, made->state, draft->place, "rule");
    at.number = made->number;
    if (def->to)
        made->to = assembly_state(work, at, def->to);
    else
        problem_invalid(work->builder, at, "a rule needs a state to go to");
    if (def->priority == LODE_DECLARED)
        problem_invalid(work->builder, at, "the priority must be above %ld", (long)LODE_DECLARED);
    made->when = assemble_guard(work, at, def->when, def->when_fn);
    made->priority = def->priority;
    made->after = assembly_time(work, at, "after", def->after);
    made->steady = assembly_time(work, at, "steady", def->steady);
    made->steady_slot = made->steady > 0 ? work->machine->steady_count++ : LODE_NONE;
    if (made->steady > 0)
        refuse_triggers(work, at, made->when.test, "under steady");
    made->finished = def->finished;
    made->restart = def->restart;
    made->skips_active =
        !def->restart && (made->state == LODE_NONE || !is_leaf(&work->states[made->state]));
    made->place = assembly_place(work, draft->place);
    resolve_unless(work, at, made, def->unless);
    work->machine->timed |= made->after > 0 || made->steady > 0;
}

/* Sizes the groups, and returns each draft's. The rules of an unknown state have none. */
static rule_group **group_rules(assembly *work, rule_group *groups)
{
    rule_group **homes = ARENA_NEW(&work->scratch, rule_group *, work->builder->rules.count);
    for (size_t i = 0; homes && i < work->builder->rules.count; i++) {
        const draft_rule *draft = &work->builder->rules.items[i];
        site at = site_of(draft->place, NULL, NULL, "rule");
        lode_id owner = draft->def.state ? assembly_state(work, at, draft->def.state) : LODE_NONE;
        if (draft->def.state && owner == LODE_NONE)
            continue;
        homes[i] = rule_group_of(groups, owner);
        homes[i]->count++;
    }
    return homes;
}

static bool fill_rules(assembly *work, rule_group *groups)
{
    size_t count = work->builder->rules.count;
    rule_group **homes = group_rules(work, groups);
    rule *rules = ARENA_NEW(work->storage, rule, count);
    const rule **ranked = ARENA_NEW(work->storage, const rule *, count);
    if (!homes || !rules || !ranked)
        return false;
    work->machine->rules = work->rules = rules;
    for (rule_group *group = groups; group <= groups + work->machine->state_count; group++) {
        group->first = (size_t)work->machine->rule_count;
        group->ranked = ranked + group->first;
        work->machine->rule_count += (lode_id)group->count;
        group->count = 0;
    }
    for (size_t i = 0; i < count; i++) {
        rule_group *group = homes[i];
        if (!group)
            continue;
        rule *made = &rules[group->first + group->count];
        group->ranked[group->count++] = made;
        made->state = (lode_id)(group - groups) - 1;
        made->number = group->count;
        fill_rule(work, made, &work->builder->rules.items[i]);
        group->param_bits |= guard_param_bits(&made->when);
        group->has_steady |= made->steady > 0;
        group->asks |= made->unless_dotted_count > 0 || (made->when.test && made->when.test->asks);
    }
    return true;
}

static int compare_rule_ranks(const void *a, const void *b)
{
    const rule *left = *(const rule *const *)a, *right = *(const rule *const *)b;
    if (left->priority != right->priority)
        return left->priority > right->priority ? -1 : 1;
    return (left->number > right->number) - (left->number < right->number);
}

/* Merges from the back. At equal priority the outer rules, which are there already, stay ahead. */
static void merge_inner_rules(const rule **rules, size_t count, const rule_group *inner)
{
    for (size_t left = inner->count; left > 0;) {
        const rule **last = &rules[count + left - 1];
        bool outer_is_last =
            count > 0 && rules[count - 1]->priority < inner->ranked[left - 1]->priority;
        *last = outer_is_last ? rules[--count] : inner->ranked[--left];
    }
}

static const rule_group *rule_group_at(rule_group *groups, const state *leaf, size_t level)
{
    return rule_group_of(groups, level == 0 ? LODE_NONE : leaf->path[level - 1]);
}

static bool count_leaf_rules(assembly *work, state *leaf, rule_group *groups)
{
    leaf->param_bits = work->when_param_bits;
    leaf->asks = work->when_asks;
    for (size_t level = 0; level <= leaf->depth + 1U; level++) {
        const rule_group *group = rule_group_at(groups, leaf, level);
        leaf->rule_count += group->count;
        leaf->param_bits |= group->param_bits;
        leaf->has_steady |= group->has_steady;
        leaf->asks |= group->asks;
    }
    site at = assembly_site(work, leaf->id, work->builder->states.items[leaf->id].place, "rules");
    return assembly_inherit(work, at, leaf->rule_count);
}

static bool rank_leaf_rules(assembly *work, state *leaf, rule_group *groups)
{
    /* If one group holds all of the leaf's rules, the leaf shares that group's list. */
    for (size_t level = 0; level <= leaf->depth + 1U; level++) {
        leaf->rules = rule_group_at(groups, leaf, level)->ranked;
        if (rule_group_at(groups, leaf, level)->count == leaf->rule_count)
            return true;
    }
    const rule **rules = ARENA_NEW(work->storage, const rule *, leaf->rule_count);
    for (size_t level = 0, count = 0; rules && level <= leaf->depth + 1U; level++) {
        merge_inner_rules(rules, count, rule_group_at(groups, leaf, level));
        count += rule_group_at(groups, leaf, level)->count;
    }
    leaf->rules = rules;
    return rules != NULL;
}

bool assemble_rules(assembly *work)
{
    size_t count = (size_t)work->machine->state_count;
    rule_group *groups = ARENA_NEW(&work->scratch, rule_group, count + 1);
    if (!groups || !fill_rules(work, groups) || work->builder->over_limit)
        return false;
    for (size_t i = 0; i <= count; i++)
        qsort((void *)groups[i].ranked, groups[i].count, sizeof(const rule *), compare_rule_ranks);
    for (state *s = work->states; s < work->states + count; s++)
        if (is_leaf(s) && !count_leaf_rules(work, s, groups))
            return false;
    for (state *s = work->states; s < work->states + count; s++)
        if (is_leaf(s) && !rank_leaf_rules(work, s, groups))
            return false;
    return true;
}
