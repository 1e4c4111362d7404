/* The tick: it goes from moment to moment, and at each moment it gives rounds of turns. */
#include "turn.h"

enum { MILLISECOND = LODE_FLICKS_PER_SECOND / 1000 };

/* ---- Moments and rounds ---- */

static void begin_moment(lode_world *world, tick_phase phase, flicks time)
{
    tick_state *tick = &world->tick;
    tick->phase = phase;
    tick->moment = time;
    tick->is_for_everyone = phase != INSIDE_TICK;
    tick->rounds_left = LODE_MAX_ROUNDS + world->agent_count;
    if (!tick->by_hand)
        world->moment = time;
    if (phase == TICK_START || time >= tick->millisecond_end) {
        tick->millisecond++;
        tick->millisecond_end = time + MILLISECOND - (time - tick->start) % MILLISECOND;
    }
    forget_causes(world);
}

static void begin_next_moment(lode_world *world, flicks alarm)
{
    flicks end = world->tick.end;
    begin_moment(world, alarm < end ? INSIDE_TICK : TICK_END, earlier(alarm, end));
}

static void swap_sets(agent_set *one, agent_set *other)
{
    agent_set was = *one;
    *one = *other;
    *other = was;
}

/* The first round of the end is for the agents that are awake, and any other for those that are
 * due.
 */
static void begin_round(lode_world *world)
{
    tick_state *tick = &world->tick;
    tick->next_position = 0;
    tick->everyone_until = tick->is_for_everyone ? world->order.count : 0;
    tick->round = tick->is_for_everyone && tick->phase == TICK_END ? &world->awake : &world->round;
    ring_alarms(world);
    if (tick->round == &world->round)
        swap_sets(&world->round, &world->due);
}

/* What agents have asked of each other takes effect. Observers of that may ask for more. */
static void apply_deferred_asks(lode_world *world, deferred_queue *queue)
{
    while (queue->first || world->deferred.first) {
        while (queue->first) {
            deferred_work work = take_deferred(world, queue);
            if (work.kind != DEFERRED_CLOCK)
                post_deferred_message(world, &work);
            else if (is_alive(work.a))
                apply_asked_clock(world, work.a);
        }
        if (world->deferred.first)
            run_deferred(world);
    }
}

/* No agent has reached its own limit, so agents must be spawning each other without end. */
static NEVER_INLINE void give_up_moment(lode_world *world)
{
    size_t position = next_in_set(world, &world->due, 0);
    agent *first = agent_at(world, world->order.items[position]);
    agent_label label;
    (void)set_error(
        world, LODE_LIMIT,
        "the world did not come to rest in %d rounds at one moment: agents such as %s keep "
        "spawning or waking each other",
        LODE_MAX_ROUNDS, label_agent(&label, first));
    for (; position != SIZE_MAX; position = next_in_set(world, &world->due, position + 1))
        agent_at(world, world->order.items[position])->flags |= STUCK;
    world->tick.rounds_left = LODE_MAX_ROUNDS;
    report_error(world, first);
}

/* False if the tick has no more rounds, or if only a handler could begin the next. */
static NEVER_INLINE bool begin_next_round(lode_world *world)
{
    tick_state *tick = &world->tick;
    if (tick->runs_no_handlers && (world->observed || world->deferred.first || !tick->rounds_left))
        return false;
    tick->is_for_everyone = false;
    tick->everyone_until = 0;
    tick->next_position = SIZE_MAX;
    apply_deferred_asks(world, &world->after_round);
    if (next_in_set(world, &world->due, 0) == SIZE_MAX) {
        if (tick->phase == TICK_END)
            return false;
        begin_next_moment(world, world->alarms.count > 0 ? world->alarms.items[0].at : LODE_NEVER);
    } else if (tick->rounds_left-- == 0) {
        give_up_moment(world);
    }
    begin_round(world);
    return true;
}

/* An agent that was stuck in the last tick goes on in the first round of this one. */
static NEVER_INLINE bool misses_round(lode_world *world, agent *a)
{
    if (world->tick.is_for_everyone && world->tick.phase == TICK_START)
        a->flags &= (uint16_t)~STUCK;
    if (!(a->flags & (PAUSED | STUCK)))
        return false;
    set_remove(&world->awake, a->position);
    if (a->flags & STUCK)
        set_add(&world->next_tick, a->position);
    return true;
}

/* False at the end of the round. An agent that is spawned in it has its turn in the next. */
ALWAYS_INLINE bool begin_next_turn(lode_world *world)
{
    tick_state *tick = &world->tick;
    for (size_t position;
         (position = next_in_set(world, tick->round, tick->next_position)) != SIZE_MAX;) {
        agent *a = agent_at(world, world->order.items[position]);
        tick->next_position = position + 1;
        prefetch_neighbour(a);
        if (a->flags & ONLY_UPDATE_IS_DUE && tick->round == &world->awake) {
            begin_only_updates(world, a);
            const state *leaf = leaf_of(a);
            if (leaf->sole_update.fn)
                hand_out(world, a, LODE_UPDATE, leaf->sole_update_of, &leaf->sole_update,
                         AFTER_UPDATE);
            return true;
        }
        set_remove(&world->round, position);
        set_remove(&world->due, position);
        if (!UNLIKELY(a->flags & (PAUSED | STUCK)) || !misses_round(world, a)) {
            begin_turns(world, a);
            return true;
        }
    }
    return false;
}

/* ---- From one call to the next ---- */

/* True if it has left a call in the world's `tick_frame`. */
static FLATTEN NEVER_INLINE bool advance_to_call(lode_world *world)
{
    for (;;) {
        if (world->turn.a && (continue_turn(world) || world->turn.a))
            return world->running != NULL;
        if (UNLIKELY(world->deferred.first)) {
            if (world->tick.runs_no_handlers)
                return false;
            run_deferred(world);
        }
        if (!begin_next_turn(world) && !begin_next_round(world))
            return false;
        if (world->running)
            return true;
    }
}

/* ---- The commonest way from one call to the next: an agent's or a layer's only `update` has
 * changed nothing, and the next machine has only one too. Then each step between them finds no
 * work. ---- */

static inline bool has_only_plain_updates(const agent *outer)
{
    return (outer->flags & (ONLY_UPDATE_IS_DUE | OWN_CLOCK)) == ONLY_UPDATE_IS_DUE;
}

static inline bool is_in_sole_update(const lode_world *world)
{
    return world->turn.a && has_only_plain_updates(world->turn.a) && !world->deferred.first &&
           world->turn.step == AFTER_UPDATE && leaf_of(world->tick_frame.a)->sole_update.fn;
}

/* The first record from that one on that has any `update`, or NULL. */
static inline agent *first_that_updates(agent *a)
{
    while (a && !leaf_of(a)->updates)
        a = next_running(a);
    return a;
}

/* NULL if something else comes after that record's sole `update`. */
ALWAYS_INLINE agent *next_sole_update(const lode_world *world, const agent *last)
{
    agent *next = first_that_updates(next_running(last));
    if (!next) {
        size_t position = last->position + 1U;
        if (position >= world->tick.everyone_until || !set_has(&world->awake, position))
            return NULL;
        next = agent_at(world, world->order.items[position]);
        prefetch_neighbour(next);
        if (!has_only_plain_updates(next))
            return NULL;
        if (leaf_of(next)->sole_update.fn)
            return next;
        next = first_that_updates(next);
    }
    return next && leaf_of(next)->sole_update.fn ? next : NULL;
}

ALWAYS_INLINE void hand_out_sole_update(lode_world *world, agent *a)
{
    const state *leaf = leaf_of(a);
    world->tick.next_position = a->position + 1U;
    world->turn.a = outer_of(a);
    hand_out(world, a, LODE_UPDATE, leaf->sole_update_of, &leaf->sole_update, AFTER_UPDATE);
}

static NEVER_INLINE uint32_t find_first_tags(const agent *a, flicks clock)
{
    uint32_t tags = 0;
    for (lode_id tag = 0; tag < 32 && tag < machine_of(a)->tag_count; tag++)
        if (has_tag(machine_of(a), leaf_of(a), tag) || is_in_window(a, tag, clock - 1))
            tags |= (uint32_t)1 << tag;
    return tags;
}

ALWAYS_INLINE void describe_update(const lode_world *world, const agent *a, lode_update *update)
{
    const state *leaf = leaf_of(a);
    flicks clock = clock_of(world, a);
    bool has_fixed_tags = machine_of(a)->few_tags && !(leaf->path_has & PATH_HAS_WINDOWS);
    update->of = a;
    update->slot = a->slot;
    update->tags = has_fixed_tags ? (uint32_t)leaf->tag_bits : find_first_tags(a, clock);
    update->time = seconds_from(clock - a->entered);
}

bool lode_world_can_peek(const lode_world *world)
{
    return is_in_sole_update(world);
}

void lode_world_last_update(const lode_world *world, lode_update *update)
{
    ASSERT(world->tick_frame.call.hook == LODE_UPDATE);
    describe_update(world, world->tick_frame.a, update);
    update->handler.fn = world->tick_frame.fn;
    update->handler.user = world->tick_frame.call.user;
}

bool lode_world_peek_update(const lode_world *world, lode_update *update)
{
    const agent *next = next_sole_update(world, (const agent *)update->of);
    if (!next)
        return false;
    describe_update(world, next, update);
    update->handler = leaf_of(next)->sole_update;
    return true;
}

void lode_world_skip_to_update(lode_world *world, const void *of)
{
    ASSERT(is_in_sole_update(world));
    hand_out_sole_update(world, (agent *)of);
}

uint64_t lode_world_lookahead_version(const lode_world *world)
{
    return world->tick.lookahead_version;
}

/* ---- The driver's calls ---- */

lode_due_call lode_world_next_call(lode_world *world, bool may_run_handlers)
{
    ASSERT(is_ticking(world) && !world->tick.by_hand);
    lode_due_call none = {NULL, NULL};
    agent *next = is_in_sole_update(world) ? next_sole_update(world, world->tick_frame.a) : NULL;
    if (next) {
        hand_out_sole_update(world, next);
    } else {
        world->running = NULL;
        world->tick.runs_no_handlers = !may_run_handlers;
        bool has_call = advance_to_call(world);
        world->tick.runs_no_handlers = false;
        if (!has_call)
            return none;
    }
    lode_due_call due = {&world->tick_frame.call, world->tick_frame.fn};
    return due;
}

/* The call is over, so nothing can take its change back. */
bool lode_world_take_result(lode_world *world, lode_id target)
{
    agent *a = world->tick_frame.a;
    ASSERT(world->running == &world->tick_frame && is_id(target, machine_of(a)->state_count));
    const state *named = &a->population->states[target];
    if (!(a == world->turn.a && is_in_sole_update(world) && takes_any_change(world, a) &&
          named->is_open))
        return lode_agent_change(world->tick_frame.call.agent, target, 0, 0) == LODE_OK;
    move_after_updates(world, a, named);
    return true;
}

void lode_world_fail_call(lode_world *world)
{
    ASSERT(world->running == &world->tick_frame);
    world->running = NULL;
    note_failure(world, &world->tick_frame);
}

void lode_world_set_driver(lode_world *world, lode_driver driver)
{
    world->driver = driver;
}

ALWAYS_INLINE void make_call(lode_world *world)
{
    if (UNLIKELY(world->tick_frame.fn(&world->tick_frame.call) == LODE_ERROR))
        lode_world_fail_call(world);
}

/* ---- The world's tick ---- */

static lode_status check_tick(lode_world *world, flicks clock, double dt)
{
    if (lode_world_closed(world))
        return refuse_closed(world);
    if (world->depth > 0)
        return refuse_in_handler(world, "tick");
    if (!is_valid_seconds(dt))
        return refuse_seconds(world, "dt", dt);
    if (clock + flicks_from(dt) > LATEST_CLOCK)
        return set_error(world, LODE_LIMIT, "the clock cannot run for more than 100 years");
    return LODE_OK;
}

static void begin_tick(lode_world *world, double dt)
{
    tick_state *tick = &world->tick;
    tick->number += tick->number == UINT32_MAX ? 2 : 1;
    tick->start = world->moment;
    tick->end = tick->start + flicks_from(dt);
    tick->dt = seconds_from(tick->end - tick->start);
    begin_moment(world, TICK_START, tick->start);
}

static void end_tick(lode_world *world)
{
    ASSERT(!world->turn.a && !world->running && !world->after_round.first);
    world->tick.phase = BETWEEN_TICKS;
    world->tick.is_for_everyone = false;
    apply_deferred_asks(world, &world->echoes);
}

FLATTEN lode_status lode_world_tick(lode_world *world, double dt, void *context)
{
    lode_status status = world ? check_tick(world, world->now, dt) : LODE_STALE;
    if (status != LODE_OK)
        return status;
    saved_call_state outer = begin_call(world, context);
    if (world->deferred.first)
        run_deferred(world); /* The events of the host's calls belong to the time before. */
    schedule_compact(world);
    begin_tick(world, dt);
    world->now = world->tick.end;
    world->ticks++;
    begin_round(world);

    if (world->driver.fn)
        world->driver.fn(world->driver.user, context);
    while (lode_world_next_call(world, true).call)
        make_call(world);

    swap_sets(&world->due, &world->next_tick);
    end_tick(world);
    lode_event event = event_of(LODE_EVENT_TICKED);
    emit_event(world, NULL, &event);
    return end_call(world, outer);
}

/* ---- One agent ---- */

static NEVER_INLINE void finish_turn(lode_world *world)
{
    while (continue_turn(world)) {
        make_call(world);
        world->running = NULL;
    }
}

static void play_moment_by_hand(lode_world *world, agent *a)
{
    do {
        set_remove(&world->due, a->position);
        begin_turns(world, a);
        finish_turn(world);
        world->tick.is_for_everyone = false;
        apply_deferred_asks(world, &world->after_round);
    } while (!(a->flags & (REMOVAL_PENDING | STUCK)) && set_has(&world->due, a->position));
}

/* Time passes on this agent's clock alone. A timed pause goes on afterwards. */
static void tick_by_hand(lode_world *world, agent *a, double dt)
{
    tick_state *tick = &world->tick;
    tick->hand_pause = pause_left(world, a);
    restart_clock(world, a);
    a->flags &= (uint16_t)~STUCK;
    tick->by_hand = a;
    begin_tick(world, dt);
    for (bool is_over = false; !is_over;) {
        mark_all_dirty(world, a);
        play_moment_by_hand(world, a);
        is_over = tick->phase == TICK_END || a->flags & (REMOVAL_PENDING | STUCK);
        if (!is_over)
            begin_next_moment(world, world->turn.alarm);
    }
    tick->moment = tick->end;
    flicks clock = a->flags & REMOVAL_PENDING ? 0 : clock_of(world, a);
    tick->by_hand = NULL;
    if (!(a->flags & REMOVAL_PENDING)) {
        a->epoch = clock;
        a->rare_data->since = a->rare_data->runs_from = world->moment + tick->hand_pause;
        a->rare_data->next_stop = LODE_NEVER;
        wake(world, a);
    }
    end_tick(world);
}

lode_status lode_agent_tick(lode_agent handle, double dt, void *context)
{
    agent *a;
    lode_world *world = handle.world;
    lode_status status = whole_agent_of(handle, "tick", &a);
    if (status == LODE_OK)
        status = check_tick(world, clock_of(world, a), dt);
    if (status != LODE_OK)
        return status;
    if (!lode_agent_paused(handle))
        return set_error(world, LODE_INVALID, "%s #%lu: only a paused agent is ticked by hand",
                         machine_of(a)->name, (unsigned long)a->number);
    if (!need_rare_data(world, a))
        return refuse_memory(world);
    saved_call_state outer = begin_call(world, context);
    if (flush_deferred(world, a))
        tick_by_hand(world, a, dt);
    return end_call(world, outer);
}

lode_status lode_agent_settle(lode_agent handle, void *context)
{
    agent *a;
    lode_status status = whole_agent_of(handle, "settle", &a);
    if (status != LODE_OK)
        return status;
    lode_world *world = handle.world;
    if (world->depth > 0)
        return refuse_in_handler(world, "settle");
    saved_call_state outer = begin_call(world, context);
    if (flush_deferred(world, a)) {
        a->flags &= (uint16_t)~STUCK;
        begin_settling(world, a);
        finish_turn(world);
        world->turn.is_settling = false;
        status = a->flags & STUCK ? LODE_LIMIT : LODE_OK;
        if (!(a->flags & REMOVAL_PENDING))
            wake(world, a);
    }
    world->failed &= status == LODE_OK; /* The error text is that of the status returned. */
    lode_status handlers = end_call(world, outer);
    return status != LODE_OK ? status : handlers;
}
