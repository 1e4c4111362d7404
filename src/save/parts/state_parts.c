/* The parts that say where an agent is: its state, its subset, its history, and what belongs to its
 * stay in the leaf. */
#include "parts.h"

/* ---- The state and the previous state ---- */

const state *successor_of(const lode_machine *machine, const char *leaf, bool *is_kept)
{
    lode_id id = find_renamed(machine, LODE_STATES, leaf);
    *is_kept = id != LODE_NONE && is_leaf(&machine->states[id]);
    return &machine->states[id == LODE_NONE ? machine->start : id];
}

static void give_state(lode_world *world, agent *a, lode_save *save)
{
    (void)world;
    save->state = saved_state_name(a, a->state);
    save->previous = saved_state_name(a, a->previous);
}

static bool require_leaf(transfer *t, bool is_a_leaf, const char *name)
{
    return require(t, is_a_leaf || t->mode != STRICT_RESTORE, "an agent cannot rest in the parent",
                   name);
}

static void take_state(transfer *t)
{
    transfer_record *r = &t->record;
    (void)find_saved(t, LODE_STATES, r->save->state);
    r->target = successor_of(machine_of(r->a), r->save->state, &r->keeps_state);
    if (require_leaf(t, r->keeps_state, r->save->state) && !r->keeps_state) {
        lose(t, LODE_LOST_STATE, r->save->state);
        bits_add(t->has_moved, (uint32_t)(layer_index(r->a) + 1));
    }
    lode_id previous =
        r->save->previous ? find_saved(t, LODE_STATES, r->save->previous) : LODE_NONE;
    r->a->previous = previous == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)previous;
    if (r->save->previous && previous == LODE_NONE)
        lose(t, LODE_LOST_PREVIOUS, r->save->previous);
}

const agent_part *state_part(void)
{
    static const agent_part part = {OWN_PART, NO_ROOM, NO_LIST, give_state, take_state, NULL, NULL};
    return &part;
}

/* ---- The subset ---- */

static void give_subset(lode_world *world, agent *a, lode_save *save)
{
    (void)world;
    save->subset = name_of(machine_of(a), LODE_SUBSETS, a->subset);
}

static void take_subset(transfer *t)
{
    lode_id id = find_saved(t, LODE_SUBSETS, t->record.save->subset);
    t->record.a->subset = id == LODE_NONE ? 0 : (uint16_t)id;
    if (id == LODE_NONE)
        lose(t, LODE_LOST_SUBSET, t->record.save->subset);
}

const agent_part *subset_part(void)
{
    static const agent_part part = {OWN_PART,    NO_ROOM, NO_LIST, give_subset,
                                    take_subset, NULL,    NULL};
    return &part;
}

/* ---- History ---- */

static size_t count_histories(const lode_machine *machine)
{
    return (size_t)machine->history_count;
}

static void reset_history(agent *a)
{
    for (lode_id slot = 0; slot < machine_of(a)->history_count; slot++)
        history_of(a)[slot] = NO_STATE;
}

static void give_history(item_sink *sink, agent *a)
{
    const lode_machine *machine = machine_of(a);
    for (lode_id id = 0; machine->history_count > 0 && id < machine->state_count; id++) {
        lode_id slot = machine->states[id].history_slot;
        if (slot == LODE_NONE || history_of(a)[slot] == NO_STATE)
            continue;
        lode_saved_history item = {saved_state_name(a, id),
                                   saved_state_name(a, history_of(a)[slot])};
        sink->put(sink, &item);
    }
}

static void take_history(transfer *t, const void *item)
{
    const lode_saved_history *saved = (const lode_saved_history *)item;
    agent *a = t->record.a;
    const state *states = a->population->states;
    lode_id parent = find_saved(t, LODE_STATES, saved->parent);
    lode_id leaf = find_saved(t, LODE_STATES, saved->leaf);
    bool is_a_leaf = leaf != LODE_NONE && is_leaf(&states[leaf]);
    if (require_leaf(t, is_a_leaf, saved->leaf) && is_a_leaf && parent != LODE_NONE &&
        states[parent].history_slot != LODE_NONE && encloses(&states[parent], &states[leaf]))
        remember_leaf(a, &states[parent], &states[leaf]);
    else
        lose(t, LODE_LOST_HISTORY, saved->parent);
}

const agent_part *history_part(void)
{
    static const agent_part part = {
        OWN_PART,
        ROOM(history_at, uint16_t, count_histories, reset_history),
        SAVED_LIST(history, history_count, lode_saved_history, 1, give_history, take_history),
        NULL,
        NULL,
        NULL,
        NULL};
    return &part;
}

/* ---- The stay in the leaf ---- */

/* A bit for the depth of each active state that is still to get its `enter`. */
static uint64_t enters_to_come(const lode_world *world, const agent *a)
{
    bool is_restored = a->moved_cause == LODE_BY_RESTORE || a->moved_cause == LODE_BY_RELOAD;
    for (const deferred_work *work = world->deferred.first; work; work = work->next) {
        if (work->a == a && work->kind == DEFERRED_ENTER && !is_restored)
            return depths_from(0, leaf_of(a));
        if (work->a == a && work->kind == DEFERRED_RESTORED_ENTRY)
            return enters_of(work);
    }
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a == a && f->call.hook == LODE_ENTER && !is_restored)
            return depths_from(a->population->states[f->call.state].depth + 1U, leaf_of(a));
    return 0;
}

static uint32_t count_unentered(const lode_world *world, const agent *a)
{
    const state *leaf = leaf_of(a);
    uint64_t enters = enters_to_come(world, a);
    for (unsigned depth = 0; enters >> leaf->depth & 1 && depth <= leaf->depth; depth++)
        if (enters >> depth & 1 && level_of(a, leaf, depth)->enter.fn)
            return leaf->depth + 1U - depth;
    return 0;
}

static void give_stay(lode_world *world, agent *a, lode_save *save)
{
    save->entered = a->entered;
    save->busy_until = a->busy_until;
    save->data = a->data;
    save->unentered = count_unentered(world, a);
    if (!(a->flags & HAS_DETAILS))
        return;
    save->memory = a->details->memory;
    save->token = a->details->token;
    save->tokens = a->flags & IS_LAYER ? 0 : a->details->tokens;
}

static void take_token_and_memory(transfer *t)
{
    const transfer_record *r = &t->record;
    uint32_t tokens = r->a->flags & IS_LAYER ? 0 : r->save->tokens;
    if (!(r->save->memory || r->save->token || tokens) ||
        !require_memory(t, need_details(t->world, r->a) != NULL))
        return;
    /* NOLINTNEXTLINE(*NullDereference): need_details has made them. */
    r->a->details->tokens = tokens;
    if (!r->keeps_state)
        return;
    r->a->details->token = r->save->token;
    replace_data(t->world, &r->a->details->memory, r->save->memory);
}

static void take_stay(transfer *t)
{
    transfer_record *r = &t->record;
    const lode_save *save = r->save;
    require(t, is_past(t, save->entered), "out of range:", "entered");
    if (!require(t, save->busy_until == LODE_NEVER || is_deadline(save->busy_until),
                 "out of range:", "busy_until"))
        return;
    const state *leaf = resolve_leaf(r->a, r->target);
    begin_state(r->a, leaf, 0, r->keeps_state ? save->entered : t->clock);
    note_cause(t->world, r->a, t->mode == RELOAD ? LODE_BY_RELOAD : LODE_BY_RESTORE, LODE_NONE, 0);
    r->a->flags |= NEEDS_DECISION;
    r->a->busy_until = r->keeps_state ? save->busy_until : 0;
    replace_data(t->world, &r->a->data, r->keeps_state ? save->data : 0);
    if (t->has_format_2)
        take_token_and_memory(t);

    uint32_t unentered = !r->keeps_state ? UINT32_MAX : t->has_format_2 ? save->unentered : 0;
    r->enters = depths_from(unentered > leaf->depth ? 0 : leaf->depth + 1U - unentered, leaf);
}

const agent_part *stay_part(void)
{
    static const agent_part part = {OWN_PART, NO_ROOM, NO_LIST, give_stay, take_stay, NULL, NULL};
    return &part;
}

/* ---- `run` ---- */

static size_t count_waits(const lode_machine *machine)
{
    for (lode_id id = 0; id < machine->state_count; id++)
        if (machine->states[id].run.fn)
            return 1;
    return 0;
}

static bool has_started_run(const lode_world *world, const agent *a)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->a == a && f->call.hook == LODE_RUN)
            return true;
    return (a->flags & (RUN_WAITING | RUN_RESTARTS)) != 0;
}

/* Format 1 cannot say whether a `run` waits. It nearly always does once time has passed in its
 * state, so only the exceptions need format 2. */
static void give_run(lode_world *world, agent *a, lode_save *save)
{
    save->run_over = (a->flags & RUN_OVER) != 0;
    save->run_failed = (a->flags & RUN_FAILED) != 0;
    if (!run_is_pending(a, leaf_of(a)))
        return;
    bool has_started = has_started_run(world, a);
    bool time_has_passed = clock_of(world, a) > a->entered;
    save->run_waiting = has_started && !time_has_passed;
    save->run_unstarted = !has_started && time_has_passed;
}

static void take_run(transfer *t)
{
    const transfer_record *r = &t->record;
    if (!r->keeps_state)
        return;
    bool has_failed = r->save->run_over && t->has_format_2 && r->save->run_failed;
    bool was_waiting = t->clock > r->save->entered ? !(t->has_format_2 && r->save->run_unstarted)
                                                   : t->has_format_2 && r->save->run_waiting;
    if (r->save->run_over && !(has_failed && t->mode == RELOAD))
        r->a->flags |= RUN_OVER | (has_failed ? RUN_FAILED : 0);
    else if (leaf_of(r->a)->run.fn && (was_waiting || has_failed))
        r->a->flags |= RUN_RESTARTS;
}

const agent_part *run_part(void)
{
    static const agent_part part = {
        OWN_PART, ROOM(wait_at, run_wait, count_waits, NULL), NO_LIST, give_run, take_run, NULL,
        NULL};
    return &part;
}

/* ---- The answers of `when` functions, which last for one decision ---- */

static size_t count_answers(const lode_machine *machine)
{
    return (size_t)machine->function_count;
}

static void carry_no_answers(transfer *t)
{
    t->record.a->flags &= (uint16_t)~ANSWERED;
}

const agent_part *answer_part(void)
{
    static const agent_part part = {
        OWN_PART,        ROOM(answers_at, uint8_t, count_answers, NULL), NO_LIST, NULL, NULL, NULL,
        carry_no_answers};
    return &part;
}
