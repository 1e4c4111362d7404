/* An agent's or a layer's playback notes, and the three kinds that are read all the time: its
 * playheads, its fade and its random numbers. */
#include "state.h"

/* ---- The list of notes ---- */

bool need_playback(lode_world *world, agent *a)
{
    if (!need_rare_data(world, a) || !need_rare_data(world, outer_of(a)))
        return false;
    a->rare_data->has_playback = outer_of(a)->rare_data->has_playback = true;
    return true;
}

playback_note *new_note(lode_world *world, agent *a, note_kind kind, lode_id of)
{
    playback_note *made =
        need_playback(world, a) ? (playback_note *)pool_alloc(&world->nodes) : NULL;
    if (!made)
        return NULL;
    memset(made, 0, sizeof *made);
    made->kind = kind & 15U;
    made->state = of == LODE_NONE ? (uint16_t)NO_STATE : (uint16_t)of;
    return made;
}

static playback_note **link_after_front(const agent *a)
{
    playback_note **link = &a->rare_data->playback;
    while (*link && is_front_note(*link))
        link = &(*link)->next;
    return link;
}

playback_note *add_note(lode_world *world, agent *a, note_kind kind, lode_id of)
{
    playback_note *made = new_note(world, a, kind, of);
    if (made)
        insert_note(is_front_note(made) ? &a->rare_data->playback : link_after_front(a), made);
    return made;
}

playback_note *find_note(const agent *a, note_kind kind, lode_id of)
{
    for (playback_note *n = playback_of(a); n && (kind > NOTE_GENERATOR || is_front_note(n));
         n = n->next)
        if (n->kind == kind && n->level == 0 && (of == LODE_NONE || n->state == of))
            return n;
    return NULL;
}

void drop_note(lode_world *world, playback_note **link)
{
    playback_note *dropped = *link;
    *link = dropped->next;
    release_data(world, data_of_note(dropped));
    pool_free(&world->nodes, dropped);
}

void drop_notes(lode_world *world, agent *a, unsigned kinds, lode_id of)
{
    if (!playback_of(a))
        return;
    bool drops = false;
    for (playback_note **link = &a->rare_data->playback; *link;) {
        const playback_note *n = *link;
        if (n->level == 0)
            drops = kinds >> n->kind & 1 && (of == LODE_NONE || n->state == of);
        if (drops)
            drop_note(world, link);
        else if (kinds < 2U << NOTE_GENERATOR && !is_front_note(n))
            return;
        else
            link = &(*link)->next;
    }
}

/* ---- Playheads ---- */

playback_note playhead_of(const agent *a, const state *s)
{
    const playback_note *found = find_note(a, NOTE_PLAYHEAD, s->id);
    if (found)
        return *found;
    playback_note plain = ZEROED;
    plain.rate = 1;
    plain.time = entered_at(a, s->depth);
    plain.before = -1;
    return plain;
}

flicks position_at(const playback_note *head, flicks clock)
{
    return earlier(head->position + scale_time(later(clock - head->time, 0), head->rate),
                   LATEST_CLOCK);
}

flicks position_before(const playback_note *head, flicks clock)
{
    return clock > head->time ? position_at(head, clock - 1) : head->before;
}

NEVER_INLINE flicks position_in_playback(const agent *a, const state *s, flicks clock)
{
    playback_note head = playhead_of(a, s);
    return position_at(&head, clock);
}

NEVER_INLINE flicks time_in_playback(const agent *a, const state *s, flicks constant,
                                     const amount *live)
{
    playback_note head = playhead_of(a, s);
    flicks position = time_value(constant, live, params_of(a));
    flicks needed = unscale_time(later(position - head.position, 0), head.rate);
    return needed == LODE_NEVER ? LODE_NEVER : head.time + needed;
}

static double speed_of_state(const agent *a, const state *s)
{
    const amount *own = machine_of(a)->speed;
    double rate = own ? amount_value(own, params_of(a), 0) : 1;
    for (unsigned depth = 0; s->path_has & PATH_HAS_SPEED && depth <= s->depth; depth++)
        if (level_of(a, s, depth)->speed)
            rate *= amount_value(level_of(a, s, depth)->speed, params_of(a), 0);
    return rate < LODE_MAX_SPEED ? rate : (double)LODE_MAX_SPEED;
}

playback_note *put_playhead(lode_world *world, agent *a, const state *s, flicks position,
                            flicks clock)
{
    playback_note *head = find_note(a, NOTE_PLAYHEAD, s->id);
    head = head ? head : add_note(world, a, NOTE_PLAYHEAD, s->id);
    if (head) {
        head->rate = speed_of_state(a, s);
        head->time = clock;
        head->position = position;
        head->before = position - 1;
    }
    return head;
}

bool make_playheads(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    for (unsigned depth = 0; depth <= leaf->depth; depth++) {
        const state *s = level_of(a, leaf, depth);
        if ((s->loop || s->path_has & PATH_HAS_SPEED) && !find_note(a, NOTE_PLAYHEAD, s->id) &&
            !put_playhead(world, a, s, 0, entered_at(a, depth)))
            return false;
    }
    return true;
}

/* A playhead is worked out from its last change of rate, so rounding does not add up. */
void update_speeds(agent *a, flicks clock)
{
    for (playback_note *n = playback_of(a); n && is_front_note(n); n = n->next) {
        double rate =
            n->kind == NOTE_PLAYHEAD ? speed_of_state(a, &a->population->states[n->state]) : 0;
        if (n->kind != NOTE_PLAYHEAD || rate == n->rate)
            continue;
        n->before = position_before(n, clock);
        n->position = position_at(n, clock);
        n->time = clock;
        n->rate = rate;
    }
}

flicks point_of_leaf(const agent *a, double fraction)
{
    return snap_to_cue(leaf_of(a), scale_time(length_of_leaf(a), fraction), params_of(a));
}

/* ---- Loops and `at` ---- */

bool is_looping(const agent *a)
{
    enum { SHORTEST_PASS = LODE_FLICKS_PER_SECOND / 1000 };
    flicks length = leaf_of(a)->loop ? length_of_leaf(a) : 0;
    return length > 0 && (double)length >= SHORTEST_PASS * playhead_of(a, leaf_of(a)).rate;
}

flicks point_of_rule(const agent *a, const rule *r)
{
    return point_of_leaf(a, amount_value(r->at, params_of(a), 0));
}

bool is_at_point(const agent *a, const rule *r, flicks clock)
{
    playback_note head = playhead_of(a, leaf_of(a));
    flicks point = point_of_rule(a, r);
    return position_at(&head, clock) >= point &&
           (!is_looping(a) || position_before(&head, clock) < point);
}

/* The playhead keeps what rounding has left over, unless `seconds` has shrunk below it. */
bool wrap_playhead(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    playback_note *head = leaf->loop ? find_note(a, NOTE_PLAYHEAD, leaf->id) : NULL;
    flicks clock = clock_of(world, a);
    flicks length = length_of_leaf(a);
    if (!head || position_at(head, clock) < length || !is_looping(a))
        return false;
    if (position_before(head, clock) < length) {
        head->position -= length;
        head->before -= length;
    } else {
        (void)put_playhead(world, a, leaf, 0, clock);
    }
    return true;
}

/* ---- The fade ---- */

/* A leaf that is left at the moment of its entry was never seen, so the earlier source stays. For
 * that, a move without a fade leaves one of no length. */
bool begin_fade(lode_world *world, agent *a, bool is_given, flicks length)
{
    flicks clock = clock_of(world, a);
    playback_note *fade = find_note(a, NOTE_FADE, LODE_NONE);
    if (fade && fade->time == clock) {
        fade->length = is_given ? length : fade->length;
        return true;
    }
    drop_notes(world, a, 1U << NOTE_FADE | 1U << NOTE_FADING_PLAYHEAD, LODE_NONE);
    bool was_never_seen = a->previous == NO_STATE && a->entered == clock;
    if (was_never_seen || !(is_given || machine_of(a)->has_playback))
        return true;
    if (!need_playback(world, a) || !pool_reserve(&world->nodes, 2))
        return false;
    playback_note head = playhead_of(a, leaf_of(a));
    playback_note *old = add_note(world, a, NOTE_FADING_PLAYHEAD, a->state);
    fade = add_note(world, a, NOTE_FADE, a->state);
    if (!old || !fade)
        return false;
    old->rate = head.rate;
    old->time = head.time;
    old->position = head.position;
    old->busy_until = a->busy_until;
    fade->seconds = seconds_from(length_of_leaf(a));
    fade->time = clock;
    fade->entered = a->entered;
    fade->length = length;
    fade->flags = is_looping(a) ? FADE_LOOPS : 0;
    return true;
}

flicks end_of_fade(const agent *a)
{
    const playback_note *fade = find_note(a, NOTE_FADE, LODE_NONE);
    return fade ? fade->time + fade->length : 0;
}

bool read_fade(const agent *a, flicks clock, lode_fade *result)
{
    const playback_note *fade = find_note(a, NOTE_FADE, LODE_NONE);
    const playback_note *old = find_note(a, NOTE_FADING_PLAYHEAD, LODE_NONE);
    if (!fade || !old || clock >= fade->time + fade->length)
        return false;
    leaf_times times = {position_at(old, clock), flicks_from(fade->seconds), clock - fade->entered,
                        old->busy_until == LODE_NEVER ? 0 : old->busy_until - fade->entered};
    if (fade->flags & FADE_LOOPS && times.length > 0) {
        times.position %= times.length;
        times.busy = 0;
    }
    result->from = fade->state;
    result->weight = (double)(fade->time + fade->length - clock) / (double)fade->length;
    result->progress = progress_from(times, old->busy_until != LODE_NEVER);
    result->time = seconds_from(times.time);
    return true;
}

bool lode_agent_fading(lode_agent handle, lode_fade *fade)
{
    const agent *a = agent_of(handle);
    lode_fade unused;
    return a && read_fade(a, clock_of(handle.world, a), fade ? fade : &unused);
}

/* ---- Random numbers, by splitmix64 ---- */

static const uint64_t generator_step = 0x9e3779b97f4a7c15U;

uint64_t generator_of(const agent *a)
{
    const playback_note *found = find_note(outer_of(a), NOTE_GENERATOR, LODE_NONE);
    return found ? found->generator : outer_of(a)->number;
}

bool set_generator(lode_world *world, agent *a, uint64_t value)
{
    playback_note *found = find_note(outer_of(a), NOTE_GENERATOR, LODE_NONE);
    found = found ? found : add_note(world, outer_of(a), NOTE_GENERATOR, LODE_NONE);
    if (found)
        found->generator = value;
    return found != NULL;
}

double next_random(const agent *a)
{
    uint64_t bits = generator_of(a) + generator_step;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return (double)((bits ^ bits >> 31) >> 11) / (double)((uint64_t)1 << 53);
}

bool advance_generator(lode_world *world, agent *a)
{
    return set_generator(world, a, generator_of(a) + generator_step);
}

lode_status lode_agent_random(lode_agent handle, double *number)
{
    *number = 0;
    agent *a = agent_of(handle);
    if (!a)
        return refuse_stale(handle);
    double next = next_random(a);
    if (!advance_generator(handle.world, a))
        return refuse_memory(handle.world);
    *number = next;
    return LODE_OK;
}
