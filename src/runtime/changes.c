/* Says in a change, and the notes of what came to nothing. */
#include "runtime.h"

/* Whether the speaker could still name another state. */
static bool is_speaking(const lode_world *world, uint64_t speaker)
{
    for (const frame *f = world->running; f; f = f->outer)
        if (f->speaker == speaker)
            return true;
    return speaker == HOST;
}

static void drop_say(lode_world *world, say **link)
{
    say *dropped = *link;
    *link = dropped->next;
    release_data(world, dropped->data);
    pool_give(&world->nodes, dropped);
}

/* Of the says that are final only the best can matter, so the list stays short. */
static NEVER_INLINE void fold_says(lode_world *world, agent *a)
{
    const say *best = NULL;
    for (const say *s = a->says; s; s = s->next)
        if (!is_speaking(world, s->speaker) && (!best || s->priority > best->priority))
            best = s;
    for (say **link = &a->says; *link;)
        if (*link == best || is_speaking(world, (*link)->speaker))
            link = &(*link)->next;
        else
            drop_say(world, link);
}

say *add_say(lode_world *world, agent *a, void *node, uint64_t speaker, lode_data data)
{
    say *added = (say *)node;
    added->next = NULL;
    added->data = data;
    added->speaker = speaker;
    added->message = LODE_NONE;
    added->priority = 0;
    added->last = ruled(LODE_OUTRANKED, NO_OBSTACLE, 0);

    say **link = &a->says;
    if (*link)
        fold_says(world, a);
    while (*link)
        link = &(*link)->next;
    *link = added;
    return added;
}

static say **find_say(agent *a, uint64_t speaker)
{
    say **link = &a->says;
    while (*link && (*link)->speaker != speaker)
        link = &(*link)->next;
    return link;
}

void withdraw_say(lode_world *world, agent *a, uint64_t speaker)
{
    say **link = find_say(a, speaker);
    if (*link)
        drop_say(world, link);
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
    if (f && !f->speaker)
        f->speaker = ++world->serial;
    uint64_t speaker = f ? f->speaker : (uint64_t)HOST;
    say *own = *find_say(a, speaker);
    if (!own) {
        void *node = pool_take(&world->nodes);
        if (!node)
            return refuse_memory(world);
        own = add_say(world, a, node, speaker, 0);
    }
    replace_data(world, &own->data, data);
    own->target = target;
    own->priority = priority == LODE_DECLARED ? 0 : priority;
    if (f && f->a == a && f->call.hook == LODE_ON)
        own->message = f->call.name;
    stir(world, a);
    return LODE_OK;
}

NEVER_INLINE void spend_says(lode_world *world, agent *a, const say *taken)
{
    lode_id reached = taken ? taken->target : LODE_NONE;
    say lost = ZEROED;
    lost.target = LODE_NONE;
    for (; a->says; drop_say(world, &a->says)) {
        const say *s = a->says;
        if (s->target != reached && (lost.target == LODE_NONE || s->priority > lost.priority))
            lost = *s;
    }
    if (lost.target != LODE_NONE)
        note_miss(world, a, LODE_BY_CHANGE, lost.target, lost.priority, lost.last);
}

NEVER_INLINE void note_miss(lode_world *world, agent *a, lode_cause cause, lode_id id,
                            int32_t priority, ruling last)
{
    miss **link = &a->misses;
    while (*link && (*link)->cause != cause)
        link = &(*link)->next;
    lode_id leaf = cause == LODE_BY_CHANGE ? resolve_leaf(a, &a->kin->states[id])->id : LODE_NONE;
    miss *next = *link ? (*link)->next : NULL;
    /* A job that was reached and let lapse is routine, and hides no request that went unserved. */
    if (*link && last.verdict == LODE_REACHED && (*link)->last.verdict != LODE_REACHED)
        return;
    miss noted = {next, world->ticks, cause, id, a->state, priority, last, leaf};
    if (!*link)
        *link = (miss *)pool_take(&world->nodes);
    if (*link)
        **link = noted;
}
