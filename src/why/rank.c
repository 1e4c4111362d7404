/* Says which candidate came before another, and why. */
#include "why.h"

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
    loser->target = lost->cause == LODE_BY_CHANGE ? &states[lost->id] : NULL;
    recall_traits(d, &states[lost->from], loser);
    return true;
}
