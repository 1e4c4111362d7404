/* Whether a table of an `on` entry takes a message: only if it could move the agent now. */
#include "arbiter.h"

#include "../params.h"

pending_change change_for_item(const on_item *item, lode_id holder, const pending_message *message)
{
    pending_change wanted = ZEROED;
    wanted.data = message->data;
    wanted.target = item->to;
    wanted.message = message->id;
    wanted.priority = item->priority;
    wanted.asked_in = (uint16_t)holder;
    wanted.traits =
        (uint8_t)((item->is_table ? CHANGE_BY_TABLE : 0) | (item->force ? CHANGE_FORCED : 0));
    return wanted;
}

typedef struct table_test {
    const on_item *item;
    lode_id holder;
    const pending_message *message;
    uint8_t answer; /* of the table's own function, which is called once at most */
} table_test;

static bool table_function_holds(decision *d, table_test *test)
{
    if (!test->item->when_fn.fn)
        return true;
    if (test->answer == UNANSWERED) {
        frame f;
        prepare_frame(&f, d->world, d->a, LODE_ON_WHEN, test->holder);
        f.call.name = test->message->id;
        f.call.data = test->message->data;
        bool holds = ask_guard(d, &f, d->machine->function_count, &test->item->when_fn);
        test->answer = holds ? ANSWERED_YES : ANSWERED_NO;
    }
    return test->answer == ANSWERED_YES;
}

/* The tests come in the order of a rule's. */
static ruling judge_table(decision *d, table_test *test, candidate *c)
{
    const on_item *item = test->item;
    ruling off = judge_unless(d, item->unless, item->unless_count, item->unless_dotted,
                              item->unless_dotted_count);
    if (off.verdict != LODE_MOVES)
        return off;
    if (item->test && !test_holds(d, item->test))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);
    if (item->to == LODE_NONE)
        return ruled(table_function_holds(d, test) ? LODE_MOVES : LODE_FALSE, NO_OBSTACLE, 0);

    pending_change wanted = change_for_item(item, test->holder, test->message);
    c->target = &d->machine->states[item->to];
    c->leaf = resolve_leaf(d->a, c->target);
    wanted.traits |= raise_priority(d->machine, (d->a->flags & IS_LAYER) != 0, d->leaf, c->target,
                                    &wanted.priority);
    c->priority = wanted.priority;
    c->traits = wanted.traits;
    const state *against = state_against(d->a, d->leaf, &wanted);
    if (against)
        return ruled(LODE_PROTECTED, PROTECTED_STATE, against->id);
    find_blocker(d, change_rank(&wanted));
    ruling direct = d->invalidated ? ruled(LODE_UNASKED, NO_OBSTACLE, 0) : judge_unguarded(d, c);
    if (direct.verdict != LODE_MOVES)
        return direct;
    if (!table_function_holds(d, test))
        return ruled(LODE_FALSE, NO_OBSTACLE, 0);
    return d->invalidated ? direct : judge_guards_of_target(d, c);
}

/* A parameter that only a table reads marks nothing dirty when a function sets it. */
static bool has_lost_guard(const decision *d, const on_item *item, const candidate *judged)
{
    return d->a->flags & ANSWERED && judged->ruling.verdict == LODE_MOVES && item->test &&
           !test_holds(d, item->test);
}

/* A function that alters the agent makes the tests begin again, as in a decision. */
bool table_takes(lode_world *world, agent *a, const on_item *item, lode_id holder,
                 const pending_message *message, candidate *judged)
{
    table_test test = {item, holder, message, UNANSWERED};
    if (a->flags & ANSWERED)
        forget_answers(a);
    for (bool is_invalidated = true; is_invalidated && !(a->flags & LEAVING);) {
        decision d = begin_decision(world, a);
        d.may_ask = true;
        judged->ruling = judge_table(&d, &test, judged);
        is_invalidated = d.invalidated || has_lost_guard(&d, item, judged);
    }
    if (a->flags & ANSWERED)
        a->flags |= NEEDS_DECISION; /* so that the answers are forgotten */
    return !(a->flags & LEAVING) && judged->ruling.verdict == LODE_MOVES;
}
