/* When a machine waits for a frame, how a cycle makes up for that, and when `update` comes early.
 * docs/semantics.md gives the rules. */
#include "decide.h"

bool is_held_back(const lode_world *world, const agent *a)
{
    const frame_timing *timing = timing_of(a);
    return ((timing && timing->waits != NOT_WAITING) || stands_still(world, outer_of(a))) &&
           !world->turn.is_settling;
}

/* A trigger could expire during a wait, and the next message could undo a death. */
static bool never_waits(const agent *a, const candidate *winner)
{
    return is_death(a, winner) ||
           (outer_of(a)->population->has_triggers && uses_trigger(a, winner));
}

wait_reason holding_back(const lode_world *world, const agent *a, const candidate *winner)
{
    if (!is_held_back(world, a) || is_death(a, winner))
        return NOT_WAITING;
    if (stands_still(world, outer_of(a)))
        return WAITS_IN_PAUSE;
    return never_waits(a, winner) ? NOT_WAITING : (wait_reason)timing_of(a)->waits;
}

/* ---- Loops ---- */

static bool closes_loop(const lode_world *world, const agent *a, const candidate *winner)
{
    const turn_scratch *scratch = scratch_of(a);
    const state *to = winner->leaf;
    if (winner->cause == LODE_BY_REQUEST)
        return false;
    for (unsigned depth = kept_levels(leaf_of(a), winner->target); depth <= to->depth; depth++) {
        uint64_t left_at = scratch->left_at[to->path[depth]];
        if (left_at > world->turn.rest_began_at && left_at > scratch->started_at)
            return true;
    }
    return false;
}

/* A state that has used up some time is no part of an endless loop. */
static bool has_run_out(const agent *a, const candidate *move, flicks clock)
{
    const rule *r = move->cause == LODE_BY_RULE ? &machine_of(a)->rules[move->id] : NULL;
    return (r && time_value(r->after, r->live_after, params_of(a)) > 0) ||
           ((!r || r->finished || r->at) && clock > a->entered && !timing_of(a)->has_waited);
}

NEVER_INLINE void note_departure(lode_world *world, agent *a)
{
    const candidate *move = &world->move;
    const state *leaf = leaf_of(a);
    frame_timing *timing = timing_of(a);
    timing->moved_in = world->tick.number;
    if (move->cause != LODE_BY_RULE && move->cause != LODE_BY_TRANSIT)
        return;
    flicks clock = clock_of(world, a);
    if (timing->catches_up_to == move->leaf->id)
        world->caught_up = clock - timing->moved_at;
    if (has_run_out(a, move, clock))
        return;
    for (unsigned depth = world->shared_depth; depth <= leaf->depth; depth++)
        scratch_of(a)->left_at[leaf->path[depth]] = ++world->turn.stamp;
}

/* ---- Cycles ---- */

typedef struct cycle_answer {
    uint16_t from; /* plus 1, so that a zeroed answer is none */
    bool leads_back;
} cycle_answer;

typedef struct cycle_finder {
    cycle_answer *answers; /* the last one for each leaf */
    uint16_t *queue;
    bool *is_queued;
    size_t queued;
} cycle_finder;

bool cycle_finder_create(population *group)
{
    size_t count = (size_t)group->machine->state_count;
    cycle_finder *finder = group->cycles = ARENA_NEW(&group->storage, cycle_finder, 1);
    if (!finder)
        return false;
    finder->answers = ARENA_NEW(&group->storage, cycle_answer, count);
    finder->queue = ARENA_NEW(&group->storage, uint16_t, count);
    finder->is_queued = ARENA_NEW(&group->storage, bool, count);
    return !group->storage.failed;
}

static void queue_leaf(cycle_finder *finder, lode_id leaf)
{
    if (!finder->is_queued[leaf])
        finder->queue[finder->queued++] = (uint16_t)leaf;
    finder->is_queued[leaf] = true;
}

static bool time_leads_to(const population *group, const state *from, const state *to)
{
    cycle_finder *finder = group->cycles;
    queue_leaf(finder, from->id);
    for (size_t next = 0; next < finder->queued && !finder->is_queued[to->id]; next++) {
        const state *leaf = &group->states[finder->queue[next]];
        if (leaf->transit != LODE_NONE)
            queue_leaf(finder, group->states[leaf->transit].start_leaf);
        for (uint32_t i = 0; i < leaf->rule_count; i++) {
            const rule *r = leaf->rules[i];
            if (!guard_exists(&r->when) && (has_after(r) || r->at || r->finished))
                queue_leaf(finder, group->states[r->to].start_leaf);
        }
    }
    bool is_reached = finder->is_queued[to->id];
    while (finder->queued > 0)
        finder->is_queued[finder->queue[--finder->queued]] = false;
    return is_reached;
}

static bool is_part_of_cycle(const agent *a, const candidate *winner)
{
    if (winner->cause == LODE_BY_REQUEST)
        return false;
    cycle_answer *known = &a->population->cycles->answers[a->state];
    if (known->from != winner->leaf->id + 1) {
        known->from = (uint16_t)(winner->leaf->id + 1);
        known->leads_back = time_leads_to(a->population, winner->leaf, leaf_of(a));
    }
    return known->leads_back;
}

/* ---- New states ---- */

static bool only_chooses(const state *leaf)
{
    for (uint32_t i = 0; !leaf->update.fn && i < leaf->rule_count; i++) {
        const rule *r = leaf->rules[i];
        if (r->state == leaf->id && !guard_exists(&r->when) && !r->finished && !has_after(r) &&
            !r->at && r->steady_slot == LODE_NONE && r->unless_count == 0 &&
            r->unless_dotted_count == 0)
            return true;
    }
    return false;
}

static wait_reason reason_to_wait(const lode_world *world, const agent *a, const candidate *winner)
{
    const frame_timing *timing = timing_of(a);
    if (leaf_of(a)->step != LODE_NO_STEP)
        return NOT_WAITING;
    if (closes_loop(world, a, winner))
        return WAITS_IN_LOOP;
    if (is_exact(a) || timing->moved_at < clock_of(world, a))
        return NOT_WAITING;
    if (a->previous == NO_STATE) {
        bool has_updated = timing->has_updated || timing->updated_in == world->tick.number;
        return leaf_of(a)->updates && !has_updated ? WAITS_FOR_FIRST_UPDATE : NOT_WAITING;
    }
    return timing->moved_in == world->tick.number && !only_chooses(leaf_of(a)) ? WAITS_IN_NEW_STATE
                                                                               : NOT_WAITING;
}

bool begin_waiting(lode_world *world, agent *a, const candidate *winner)
{
    wait_reason reason = world->turn.is_settling ? NOT_WAITING : reason_to_wait(world, a, winner);
    if (reason == NOT_WAITING || never_waits(a, winner))
        return false;
    frame_timing *timing = timing_of(a);
    timing->waits = (uint8_t)reason;
    timing->has_waited = true;
    if (reason == WAITS_IN_NEW_STATE)
        timing->catches_up_to =
            is_part_of_cycle(a, winner) ? (uint16_t)winner->leaf->id : (uint16_t)NO_STATE;
    return true;
}

/* A start state has made no move, so it may go on in the same tick. */
void release_wait(const lode_world *world, agent *a)
{
    frame_timing *timing = timing_of(a);
    if (timing->waits != NOT_WAITING && timing->moved_in != world->tick.number) {
        timing->waits = NOT_WAITING;
        a->flags |= NEEDS_DECISION;
    }
}

/* ---- `update` ---- */

bool needs_early_update(const lode_world *world, const agent *a)
{
    const frame_timing *timing = timing_of(a);
    if (!leaf_of(a)->update.fn || world->tick.phase <= TICK_START || is_exact(a) ||
        stands_still(world, outer_of(a)))
        return false;
    return !(timing->has_updated && timing->updated_in == world->tick.number &&
             timing->updated_at == clock_of(world, a));
}

/* It counts even if there is no handler to run. */
void note_update(const lode_world *world, const agent *a)
{
    frame_timing *timing = timing_of(a);
    timing->has_updated = true;
    timing->updated_in = world->tick.number;
    timing->updated_at = clock_of(world, a);
}

NEVER_INLINE void note_all_updates(const lode_world *world, agent *outer)
{
    bool is_default = !outer->population->is_exact;
    for (agent *a = outer; a; a = next_running(a)) {
        frame_timing *timing = timing_of(a);
        if (!timing)
            continue;
        release_wait(world, a);
        if (!is_default || timing->updated_in != world->tick.number)
            note_update(world, a);
        if (is_default && machine_of(a)->function_count > 0) {
            timing->asks_functions = true;
            a->flags |= NEEDS_DECISION;
        }
    }
}

NEVER_INLINE void note_skipped_end(const lode_world *world, agent *outer)
{
    frame_timing *timing = timing_of(outer);
    if (!timing || world->tick.phase != TICK_END || world->tick.by_hand ||
        timing->ended_in == world->tick.number || is_ahead_in_round(world, outer))
        return;
    timing->ended_in = world->tick.number;
    if (outer->flags & (PAUSED | STUCK) || !has_run_in_tick(world, outer))
        return;
    for (agent *a = outer; a; a = next_running(a))
        if (timing_of(a))
            note_update(world, a);
}
