/* The transitions that a definition declares: rules, `on` entries and deferred messages. */
#include "assembly.h"

#include <stdlib.h>

/* ---- Rules, and each leaf's share of them in rank order ---- */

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

static const move_effects *assemble_effects(assembly *work, site at, lode_amount offset,
                                            lode_amount fade, lode_handler action)
{
    bool has_any = is_given(offset) || is_given(fade) || action.fn;
    move_effects *made = has_any ? ARENA_NEW(work->storage, move_effects, 1) : NULL;
    if (!made)
        return NULL;
    made->offset = assemble_amount(work, at, "offset", AMOUNT_OFFSET, offset);
    made->fade = assemble_amount(work, at, "fade", AMOUNT_TIME, fade);
    made->action = action;
    work->machine->has_actions |= action.fn != NULL;
    work->machine->has_playback = true;
    return made;
}

static void fill_rule_amounts(assembly *work, site at, rule *made, const lode_rule_def *def)
{
    made->after =
        assemble_time(work, at, "after", def->after, def->after_expression, &made->live_after);
    made->steady =
        assemble_time(work, at, "steady", def->steady, def->steady_expression, &made->live_steady);
    made->at = assemble_amount(work, at, "at", AMOUNT_AT, def->at);
    made->weight = assemble_amount(work, at, "weight", AMOUNT_WEIGHT, def->weight);
    made->has_amounts = made->live_after || made->live_steady || made->at || made->weight;
    made->effects = assemble_effects(work, at, def->offset, def->fade, def->action);
    work->machine->has_weights |= made->weight != NULL;
}

static uint64_t rule_param_bits(const rule *r)
{
    return guard_param_bits(&r->when) | amount_param_bits(r->live_after) |
           amount_param_bits(r->live_steady) | amount_param_bits(r->at) |
           amount_param_bits(r->weight);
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
    fill_rule_amounts(work, at, made, def);
    bool is_steady = made->steady > 0 || made->live_steady;
    made->steady_slot = is_steady ? work->machine->steady_count++ : LODE_NONE;
    if (is_steady)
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
        group->param_bits |= rule_param_bits(made);
        group->has_steady |= made->steady_slot != LODE_NONE;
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
    leaf->param_bits |= work->when_param_bits;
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

/* ---- The `on` entries, sorted by message ---- */

typedef struct placed_on {
    lode_id owner, message;
    const draft_on *draft;
} placed_on;

static int compare_placed_ons(const void *a, const void *b)
{
    const placed_on *left = (const placed_on *)a, *right = (const placed_on *)b;
    if (left->owner != right->owner)
        return left->owner < right->owner ? -1 : 1;
    if (left->message != right->message)
        return left->message < right->message ? -1 : 1;
    return (left->draft > right->draft) - (left->draft < right->draft);
}

static bool place_on_entry(assembly *work, const draft_on *draft, placed_on *placed)
{
    const lode_on_item_def *def = &draft->def;
    site at = site_of(draft->place, NULL, NULL, "on");
    placed->draft = draft;
    placed->owner = def->state ? assembly_state(work, at, def->state) : LODE_NONE;
    if (def->state && placed->owner == LODE_NONE)
        return false;
    if (!def->message || !*def->message) {
        problem_invalid(work->builder, assembly_site(work, placed->owner, draft->place, "on"),
                        "a message needs a name");
        return false;
    }
    placed->message = names_intern(&work->machine->messages, work->storage, def->message);
    return true;
}

static void fill_on_guard(assembly *work, site at, const lode_on_item_def *def, on_item *item)
{
    if (def->handler.fn)
        problem_invalid(work->builder, at, "a table cannot have a handler");
    if (def->when && def->when_fn.fn)
        problem_invalid(work->builder, at, "give an expression or a function, not both");
    if (def->priority == LODE_DECLARED)
        problem_invalid(work->builder, at, "the priority must be above %ld", (long)LODE_DECLARED);
    if (!def->to && (def->priority != 0 || def->force))
        problem_invalid(work->builder, at, "priority and force need a state to go to");
    item->effects = assemble_effects(work, at, def->offset, def->fade, def->action);
    if (!def->to && item->effects)
        problem_invalid(work->builder, at, "offset, fade and action need a state to go to");
    unless_list unless = assemble_unless(work, at, def->unless);
    item->is_table = true;
    item->force = def->force;
    item->priority = def->priority;
    item->test = def->when ? assemble_expression(work, at, def->when) : NULL;
    item->when_fn = def->when_fn;
    item->unless = unless.tags;
    item->unless_count = unless.tag_count;
    item->unless_dotted = unless.dotted;
    item->unless_dotted_count = unless.dotted_count;
}

/* `number` is its place in a list, or 0 if it stands alone. */
static on_item make_on_item(assembly *work, const placed_on *placed, size_t number)
{
    const lode_on_item_def *def = &placed->draft->def;
    text field = text_make(&work->scratch.allocator);
    text_add(&field, "on ");
    text_add_name(&field, def->message);
    text_add(&field, "%s", number > 0 ? ", item" : "");
    site at = assembly_site(work, placed->owner, placed->draft->place, text_string(&field));
    at.number = (uint32_t)number;

    on_item item = ZEROED;
    lode_place *place = ARENA_NEW(work->storage, lode_place, 1);
    if (place)
        *place = assembly_place(work, placed->draft->place);
    item.place = place;
    item.handler = def->handler;
    item.to = LODE_NONE;
    if (!def->is_table && (def->to != NULL) == (def->handler.fn != NULL))
        problem_invalid(work->builder, at, "an entry needs either a state or a handler");
    else if (def->to)
        item.to = assembly_state(work, at, def->to);
    if (def->is_table)
        fill_on_guard(work, at, def, &item);
    work->machine->has_on_handlers |= def->handler.fn || def->when_fn.fn;
    work->scratch.failed |= field.failed;
    text_free(&field);
    return item;
}

static on_entry make_on_entry(assembly *work, const placed_on *placed, size_t count)
{
    on_entry entry = ZEROED;
    entry.message = placed->message;
    entry.to = LODE_NONE;
    on_item *items = ARENA_NEW(work->storage, on_item, count);
    if (!items)
        return entry;
    for (size_t i = 0; i < count; i++)
        items[i] = make_on_item(work, &placed[i], count > 1 ? i + 1 : 0);
    entry.items = items;
    entry.item_count = (uint32_t)count;
    if (count == 1 && !items->is_table) {
        entry.to = items->to;
        entry.handler = items->handler;
    }
    return entry;
}

bool assemble_on_tables(assembly *work)
{
    size_t count = 0;
    placed_on *placed = ARENA_NEW(&work->scratch, placed_on, work->builder->ons.count);
    on_entry *next = ARENA_NEW(work->storage, on_entry, work->builder->ons.count);
    if (!placed || !next)
        return false;
    for (size_t i = 0; i < work->builder->ons.count; i++)
        count += place_on_entry(work, &work->builder->ons.items[i], &placed[count]);
    qsort(placed, count, sizeof *placed, compare_placed_ons);

    for (size_t i = 0, first = 0; i < count; i++) {
        lode_id owner = placed[i].owner;
        if (placed[i].draft->replaces)
            first = i;
        if (i + 1 < count && placed[i + 1].owner == owner &&
            placed[i + 1].message == placed[i].message)
            continue;
        on_table *table = owner == LODE_NONE ? &work->machine->on : &work->states[owner].on;
        if (table->count++ == 0)
            table->entries = next;
        *next++ = make_on_entry(work, &placed[first], i + 1 - first);
        first = i + 1;
    }
    return !work->builder->over_limit;
}

/* ---- The messages that states keep for later ---- */

static void add_deferred(assembly *work, const listing *names, lode_id *ids)
{
    state *s = &work->states[names->owner];
    for (size_t i = 0; i < names->count; i++) {
        if (*names->names[i])
            ids[s->defer_count++] =
                names_intern(&work->machine->messages, work->storage, names->names[i]);
        else
            problem_invalid(work->builder, assembly_site(work, s->id, names->place, "defer"),
                            "a message needs a name");
    }
}

/* Sorts the ids, and leaves out repeats. */
static bool keep_deferred(assembly *work, state *s, lode_id *ids)
{
    size_t count = s->defer_count;
    const char **names = ARENA_NEW(work->storage, const char *, count);
    if (work->storage->failed)
        return false;
    qsort(ids, count, sizeof *ids, compare_lode_ids);
    s->defer_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && ids[i] == ids[i - 1])
            continue;
        names[s->defer_count] = work->machine->messages.names.items[ids[i]];
        ids[s->defer_count++] = ids[i];
    }
    s->deferred = ids;
    s->deferred_names = names;
    s->path_has |= PATH_HAS_DEFER;
    work->machine->has_playback = true;
    return true;
}

bool assemble_deferred(assembly *work)
{
    lode_id **lists = gather_listings(work, LISTED_DEFER, add_deferred);
    for (lode_id i = 0; lists && i < work->machine->state_count; i++) {
        state *s = &work->states[work->downwards[i]];
        if (s->parent != LODE_NONE)
            s->path_has |= work->states[s->parent].path_has & PATH_HAS_DEFER;
        if (lists[s->id] && !keep_deferred(work, s, lists[s->id]))
            return false;
    }
    return lists != NULL;
}
