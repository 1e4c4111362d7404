/* Says in a change, and the notes of what came to nothing. */
#include "runtime.h"

/* Whether the speaker could still name another state. */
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

/* Of the says that are final only the best can matter, so the list stays short. */
static NEVER_INLINE void fold_changes(lode_world *world, agent *a)
{
    const pending_change *best = NULL;
    for (const pending_change *s = a->changes; s; s = s->next)
        if (!can_still_ask(world, s->source) && (!best || s->priority > best->priority))
            best = s;
    for (pending_change **link = &a->changes; *link;)
        if (*link == best || can_still_ask(world, (*link)->source))
            link = &(*link)->next;
        else
            drop_change(world, link);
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

lode_status lode_agent_change(lode_agent handle, lode_id target, lode_data data, int32_t priority)
{
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (!is_id(target, machine_of(a)->state_count))
        return refuse_id(world, a, LODE_STATES, target);

    frame *f = world->running;
    if (f && !f->source)
        f->source = ++world->serial;
    uint64_t source = f ? f->source : (uint64_t)HOST;
    pending_change *own = *find_change(a, source);
    if (!own) {
        void *node = pool_take(&world->nodes);
        if (!node)
            return refuse_memory(world);
        own = add_change(world, a, node, source, 0);
    }
    replace_data(world, &own->data, data);
    own->target = target;
    own->priority = priority == LODE_DECLARED ? 0 : priority;
    if (f && f->a == a && f->call.hook == LODE_ON)
        own->message = f->call.name;
    mark_dirty(world, a);
    return LODE_OK;
}

NEVER_INLINE void spend_changes(lode_world *world, agent *a, const pending_change *taken)
{
    lode_id reached = taken ? taken->target : LODE_NONE;
    pending_change lost = ZEROED;
    lost.target = LODE_NONE;
    for (; a->changes; drop_change(world, &a->changes)) {
        const pending_change *s = a->changes;
        if (s->target != reached && (lost.target == LODE_NONE || s->priority > lost.priority))
            lost = *s;
    }
    if (lost.target != LODE_NONE)
        note_lost(world, a, LODE_BY_CHANGE, lost.target, lost.priority, lost.last);
}

NEVER_INLINE void note_lost(lode_world *world, agent *a, lode_cause cause, lode_id id,
                            int32_t priority, ruling last)
{
    lost_item **link = &a->lost;
    while (*link && (*link)->cause != cause)
        link = &(*link)->next;
    lode_id leaf =
        cause == LODE_BY_CHANGE ? resolve_leaf(a, &a->population->states[id])->id : LODE_NONE;
    lost_item *next = *link ? (*link)->next : NULL;
    /* A job that was reached and let lapse is routine, and hides no request that went unserved. */
    if (*link && last.verdict == LODE_REACHED && (*link)->last.verdict != LODE_REACHED)
        return;
    lost_item noted = {next, world->ticks, cause, id, a->state, priority, last, leaf};
    if (!*link)
        *link = (lost_item *)pool_take(&world->nodes);
    if (*link)
        **link = noted;
}
