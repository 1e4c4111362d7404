/* The changes that handlers and the host ask for, and the notes of what was lost. */
#include "changes.h"

#include "errors.h"
#include "layers.h"
#include "moves.h"
#include "schedule.h"

/* ---- What was lost ---- */

NEVER_INLINE lost_item *note_lost(lode_world *world, agent *a, lode_cause cause, lode_id id,
                                  int32_t priority, ruling last)
{
    lost_item **link = lost_of(a);
    while (*link && (*link)->cause != cause)
        link = &(*link)->next;
    /* A job that was reached and let lapse is routine, and hides no request that went unserved. */
    if (*link && last.verdict == LODE_REACHED && (*link)->last.verdict != LODE_REACHED)
        return NULL;
    lost_item noted = ZEROED;
    noted.next = *link ? (*link)->next : NULL;
    noted.tick = world->ticks;
    noted.cause = cause;
    noted.id = id;
    noted.from = a->state;
    noted.priority = priority;
    noted.last = last;
    noted.leaf = noted.other_id = LODE_NONE;
    noted.other_state = NO_STATE;
    if (cause == LODE_BY_CHANGE && last.obstacle != LAYER_STOPPED)
        noted.leaf = resolve_leaf(a, &a->population->states[id])->id;
    if (!*link)
        *link = (lost_item *)pool_take(&world->nodes);
    if (*link)
        **link = noted;
    return *link;
}

NEVER_INLINE void note_stopped(lode_world *world, agent *layer, lode_cause cause, lode_id id,
                               int32_t priority)
{
    note_lost(world, layer->outer, cause, id, priority,
              ruled(LODE_OFF, LAYER_STOPPED, layer->place.index));
}

void forget_lost(lode_world *world, agent *a)
{
    for (lost_item **first = lost_of(a); *first;) {
        lost_item *forgotten = *first;
        *first = forgotten->next;
        pool_give(&world->nodes, forgotten);
    }
}

/* `winner` may be NULL. */
static void note_lost_change(lode_world *world, agent *a, const pending_change *lost, ruling last,
                             const candidate *winner)
{
    lost_item *noted = note_lost(world, a, LODE_BY_CHANGE, lost->target, lost->priority, last);
    if (noted && last.verdict == LODE_PROTECTED)
        noted->other_id = lost->message;
    if (!noted || !winner)
        return;
    noted->other_cause = winner->cause;
    noted->other_id = winner->id;
    noted->other_priority = winner->priority;
    noted->other_state = (uint16_t)winner->target->id;
}

/* Nothing is lost if both name the same state. */
static void note_beaten_change(lode_world *world, agent *a, const pending_change *lost,
                               lode_verdict verdict, const pending_change *better)
{
    if (lost->target == better->target)
        return;
    candidate winner = ZEROED;
    winner.cause = better->message == LODE_NONE ? LODE_BY_CHANGE : LODE_BY_MESSAGE;
    winner.id = better->message;
    winner.priority = better->priority;
    winner.target = &a->population->states[better->target];
    note_lost_change(world, a, lost, ruled(verdict, NO_OBSTACLE, 0), &winner);
}

/* ---- The list of changes ---- */

/* Whether the host, or that call of a handler, could still name another state. */
static bool can_still_ask(const lode_world *world, uint64_t source)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->source == source)
            return true;
    return source == HOST;
}

static void drop_change(lode_world *world, pending_change **link)
{
    pending_change *dropped = *link;
    *link = dropped->next;
    release_data(world, dropped->data);
    pool_give(&world->nodes, dropped);
}

/* Of the changes that can no longer be replaced only the best matters, so the list stays short. */
static NEVER_INLINE void fold_changes(lode_world *world, agent *a)
{
    const pending_change *best = NULL;
    for (const pending_change *c = a->changes; c; c = c->next)
        if (!can_still_ask(world, c->source) && (!best || change_rank(c) > change_rank(best)))
            best = c;
    for (pending_change **link = &a->changes; best && *link;) {
        if (*link == best || can_still_ask(world, (*link)->source)) {
            link = &(*link)->next;
        } else {
            pending_change lost = **link;
            drop_change(world, link);
            note_beaten_change(world, a, &lost, LODE_OUTRANKED, best);
        }
    }
}

pending_change *add_change(lode_world *world, agent *a, void *node, uint64_t source, lode_data data)
{
    pending_change *added = (pending_change *)node;
    added->next = NULL;
    added->data = data;
    added->source = source;
    added->message = LODE_NONE;
    added->priority = 0;
    added->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);
    added->asked_in = NO_STATE;
    added->traits = 0;

    pending_change **link = &a->changes;
    if (*link)
        fold_changes(world, a);
    while (*link)
        link = &(*link)->next;
    *link = added;
    return added;
}

static pending_change **find_change(agent *a, uint64_t source)
{
    pending_change **link = &a->changes;
    while (*link && (*link)->source != source)
        link = &(*link)->next;
    return link;
}

void withdraw_change(lode_world *world, agent *a, uint64_t source)
{
    pending_change **link = find_change(a, source);
    if (*link)
        drop_change(world, link);
}

NEVER_INLINE void spend_changes(lode_world *world, agent *a, const candidate *winner)
{
    bool is_change =
        winner && (winner->cause == LODE_BY_CHANGE || winner->cause == LODE_BY_MESSAGE);
    lode_id reached = is_change ? winner->target->id : LODE_NONE;
    pending_change lost = ZEROED;
    lost.target = LODE_NONE;
    world->turn.spent_change = true;
    for (; a->changes; drop_change(world, &a->changes)) {
        const pending_change *c = a->changes;
        if (c->target != reached &&
            (lost.target == LODE_NONE || change_rank(c) > change_rank(&lost)))
            lost = *c;
    }
    if (lost.target != LODE_NONE)
        note_lost_change(world, a, &lost, lost.last,
                         lost.last.verdict == LODE_OUTRANKED ? winner : NULL);
}

/* ---- Asking for one ---- */

const state *state_against(const agent *a, const state *leaf, const pending_change *change)
{
    if (!(leaf->path_has & PATH_HAS_PRIORITY) || change->traits & CHANGE_FORCED)
        return NULL;
    departure leaving = {leaf, &a->population->states[change->target],
                         level_from(change->priority, change->traits),
                         change->asked_in == NO_STATE ? LODE_NONE : change->asked_in, false};
    return protecting_state(a, &leaving);
}

/* The leaf that is active once any move in progress is over. */
static const state *coming_leaf(const lode_world *world, const agent *a)
{
    if (world->departing == a)
        return world->move.leaf;
    const frame *first = world->running;
    while (first && first->outer)
        first = first->outer;
    bool is_exiting =
        first && first->a == a && first->call.hook == LODE_EXIT && first->call.to != LODE_NONE;
    return is_exiting ? &a->population->states[first->call.to] : leaf_of(a);
}

/* The agent's state that the running handler belongs to. A layer belongs to the one that lists it.
 */
static uint16_t asking_state(const frame *f, const agent *a)
{
    if (!f || !f->a || f->call.hook == LODE_WHEN || f->call.hook == LODE_ON_WHEN)
        return NO_STATE;
    if (f->a == a)
        return f->call.state == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)f->call.state;
    for (const agent *layer = f->a; layer->flags & IS_LAYER; layer = parent_of(layer))
        if (parent_of(layer) == a)
            return layer->flags & STOPPED ? (uint16_t)NO_STATE : layer->place.listed_by;
    return NO_STATE;
}

NEVER_INLINE bool ask_change(lode_world *world, agent *a, pending_change wanted)
{
    if (machine_of(a)->has_priority) {
        const state *leaf = coming_leaf(world, a);
        wanted.traits |= raise_priority(machine_of(a), (a->flags & IS_LAYER) != 0, leaf,
                                        &a->population->states[wanted.target], &wanted.priority);
        const state *against = state_against(a, leaf, &wanted);
        if (against) {
            note_lost_change(world, a, &wanted, ruled(LODE_PROTECTED, PROTECTED_STATE, against->id),
                             NULL);
            return true;
        }
    } else {
        wanted.asked_in = NO_STATE;
    }

    pending_change *own = *find_change(a, wanted.source);
    if (own && own->traits & CHANGE_RAISED && change_rank(&wanted) < change_rank(own)) {
        note_beaten_change(world, a, &wanted, LODE_OUTRANKED, own);
        return true;
    }
    if (own) {
        note_beaten_change(world, a, own, LODE_REPLACED, &wanted);
    } else {
        void *node = pool_take(&world->nodes);
        if (!node)
            return false;
        own = add_change(world, a, node, wanted.source, 0);
    }
    replace_data(world, &own->data, wanted.data);
    wanted.next = own->next;
    wanted.last = own->last;
    *own = wanted;
    mark_dirty(world, a);
    return true;
}

static inline lode_id asking_message(const frame *f, const agent *a)
{
    return f && f->a == a && f->call.hook == LODE_ON ? f->call.name : LODE_NONE;
}

static NEVER_INLINE lode_status change_in_full(lode_world *world, agent *a, lode_id target,
                                               lode_data data, int32_t priority, uint8_t traits)
{
    const frame *f = world->running;
    if (a->flags & STOPPED) {
        note_stopped(world, a, LODE_BY_CHANGE, target, priority);
        return LODE_OK;
    }
    pending_change wanted = ZEROED;
    wanted.data = data;
    wanted.source = f ? f->source : (uint64_t)HOST;
    wanted.target = target;
    wanted.message = asking_message(f, a);
    wanted.priority = priority;
    wanted.asked_in = asking_state(f, a);
    wanted.traits = traits;
    return ask_change(world, a, wanted) ? LODE_OK : refuse_memory(world);
}

ALWAYS_INLINE lode_status change_agent(lode_agent handle, lode_id target, lode_data data,
                                       int32_t priority, uint8_t traits)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (!is_id(target, machine_of(a)->state_count))
        return refuse_id(world, a, LODE_STATES, target);
    if (priority == LODE_DECLARED)
        priority = 0;
    frame *f = world->running;
    if (f && !f->source)
        f->source = ++world->serial;
    if (UNLIKELY(a->changes || machine_of(a)->has_priority || a->flags & STOPPED || traits))
        return change_in_full(world, a, target, data, priority, traits);

    /* The commonest case: the only change, in a machine where no state has a priority. */
    void *node = pool_take(&world->nodes);
    if (!node)
        return refuse_memory(world);
    retain_data(world, data);
    pending_change *only = add_change(world, a, node, f ? f->source : (uint64_t)HOST, data);
    only->target = target;
    only->priority = priority;
    only->message = asking_message(f, a);
    mark_dirty(world, a);
    return LODE_OK;
}

lode_status lode_agent_change(lode_agent handle, lode_id target, lode_data data, int32_t priority)
{
    return change_agent(handle, target, data, priority, 0);
}

lode_status lode_agent_force(lode_agent handle, lode_id target, lode_data data, int32_t priority)
{
    return change_agent(handle, target, data, priority, CHANGE_FORCED);
}
