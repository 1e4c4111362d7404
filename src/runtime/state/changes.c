/* The changes that handlers and the host ask for, and the notes of what was lost. */
#include "state.h"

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
        *link = (lost_item *)pool_alloc(&world->nodes);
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
        pool_free(&world->nodes, forgotten);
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
    pool_free(&world->nodes, dropped);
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

INLINED_IN_TURN void add_change(lode_world *world, agent *a, void *node,
                                const pending_change *wanted)
{
    pending_change **link = &a->changes;
    if (*link)
        fold_changes(world, a);
    while (*link)
        link = &(*link)->next;
    *link = (pending_change *)node;
    **link = *wanted;
    (*link)->next = NULL;
    retain_data(world, wanted->data);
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

/* ---- The offset, fade and action of a change ---- */

static bool is_effects_note(const playback_note *n)
{
    return n->kind == NOTE_CHANGE || n->kind == NOTE_TABLE;
}

/* The notes of changes that are gone are dropped here, or else by the next move. */
playback_note *note_effects(lode_world *world, agent *a, note_kind kind, uint64_t source)
{
    playback_note *made = add_note(world, a, kind, LODE_NONE);
    if (!made)
        return NULL;
    made->source = source;
    for (playback_note **link = &made->next; *link;) {
        if (is_effects_note(*link) &&
            ((*link)->source == source || !*find_change(a, (*link)->source)))
            drop_note(world, link);
        else
            link = &(*link)->next;
    }
    return made;
}

const playback_note *effects_of_change(const agent *a, uint64_t source)
{
    const playback_note *n = playback_of(a);
    while (n && !(is_effects_note(n) && n->source == source))
        n = n->next;
    return n;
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

/* The state of the agent that the running handler belongs to. A layer's handlers belong to the
 * state that lists the layer. */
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

ALWAYS_INLINE bool add_new_change(lode_world *world, agent *a, const pending_change *wanted)
{
    void *node = pool_alloc(&world->nodes);
    if (!node)
        return false;
    add_change(world, a, node, wanted);
    mark_dirty(world, a);
    return true;
}

/* During a move, a change is tested against the states that will be active after it. */
static NEVER_INLINE bool ask_contested_change(lode_world *world, agent *a, pending_change wanted)
{
    if (machine_of(a)->has_priority) {
        const state *leaf = world->departing == a ? world->move.leaf : leaf_of(a);
        wanted.traits |= raise_priority(machine_of(a), (a->flags & IS_LAYER) != 0, leaf,
                                        &a->population->states[wanted.target], &wanted.priority);
        const state *against = state_against(a, leaf, &wanted);
        if (against) {
            note_lost_change(world, a, &wanted, ruled(LODE_PROTECTED, PROTECTED_STATE, against->id),
                             NULL);
            return true;
        }
    }
    pending_change *own = *find_change(a, wanted.source);
    if (!own)
        return add_new_change(world, a, &wanted);
    if (own->traits & CHANGE_RAISED && change_rank(&wanted) < change_rank(own)) {
        note_beaten_change(world, a, &wanted, LODE_OUTRANKED, own);
    } else {
        note_beaten_change(world, a, own, LODE_REPLACED, &wanted);
        replace_data(world, &own->data, wanted.data);
        wanted.next = own->next;
        *own = wanted;
    }
    mark_dirty(world, a);
    return true;
}

INLINED_IN_TURN bool ask_change(lode_world *world, agent *a, const pending_change *wanted)
{
    return UNLIKELY(a->changes || machine_of(a)->has_priority)
               ? ask_contested_change(world, a, *wanted)
               : add_new_change(world, a, wanted);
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
    pending_change wanted = change_to(target, data, priority == LODE_DECLARED ? 0 : priority);
    if (UNLIKELY(a->flags & STOPPED)) {
        note_stopped(world, a, LODE_BY_CHANGE, target, wanted.priority);
        return LODE_OK;
    }
    frame *f = world->running;
    if (f && !f->source)
        f->source = ++world->serial;
    wanted.source = f ? f->source : (uint64_t)HOST;
    wanted.traits = traits;
    if (f && f->call.hook == LODE_ON && f->a == a)
        wanted.message = f->call.name;
    if (UNLIKELY(machine_of(a)->has_priority))
        wanted.asked_in = asking_state(f, a);
    return ask_change(world, a, &wanted) ? LODE_OK : refuse_memory(world);
}

lode_status lode_agent_change(lode_agent handle, lode_id target, lode_data data, int32_t priority)
{
    return change_agent(handle, target, data, priority, 0);
}

lode_status lode_agent_force(lode_agent handle, lode_id target, lode_data data, int32_t priority)
{
    return change_agent(handle, target, data, priority, CHANGE_FORCED);
}

static lode_status check_change_option(lode_world *world, const char *name, lode_amount given,
                                       long most)
{
    if (given.expression)
        return set_error(world, LODE_INVALID, "change: %s must be a number, not an expression",
                         name);
    if (!(given.value >= 0 && given.value <= (double)most))
        return set_error(world, LODE_INVALID, "change: %s must be from 0 to %ld, not %s", name,
                         most, number_format(given.value).digits);
    return LODE_OK;
}

/* A change that is refused or outranked must leave an earlier one its effects. So it is asked for
 * with a mark that tells it from that one. */
lode_status lode_agent_change_with(lode_agent handle, const lode_change_def *def)
{
    enum { IS_NEW = 128 };
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    lode_world *world = handle.world;
    if (check_change_option(world, "offset", def->offset, 1) != LODE_OK ||
        check_change_option(world, "fade", def->fade, LODE_MAX_SECONDS) != LODE_OK)
        return LODE_INVALID;
    unsigned given =
        (is_given(def->offset) ? HAS_OFFSET : 0) | (is_given(def->fade) ? HAS_FADE : 0);
    if (given && !(need_playback(world, a) && pool_reserve(&world->nodes, 3)))
        return refuse_memory(world);
    lode_status status =
        change_agent(handle, def->state, def->data, def->priority,
                     (uint8_t)((def->force ? CHANGE_FORCED : 0) | (given ? IS_NEW : 0)));
    pending_change *asked = a->changes;
    while (asked && !(asked->traits & IS_NEW))
        asked = asked->next;
    playback_note *effects = asked ? note_effects(world, a, NOTE_CHANGE, asked->source) : NULL;
    if (effects) {
        asked->traits = (uint8_t)((asked->traits & ~IS_NEW) | CHANGE_HAS_EFFECTS);
        effects->flags = given & 3U;
        effects->offset = def->offset.value;
        effects->length = flicks_from(def->fade.value);
    }
    return status;
}
