/* An agent's clock: its speed and its pauses. The clock is always worked out from its last change,
 * never summed, so that time passes without touching an agent that sleeps. */
#include "clock.h"

#include "deferred.h"
#include "errors.h"
#include "layers.h"
#include "observers.h"
#include "records.h"
#include "schedule.h"

/* It rounds in integers, so that a fused multiply-add cannot change the result. */
flicks scale_time(flicks time, double speed)
{
    double scaled = (double)time * speed;
    if (speed == 1 || scaled >= (double)LATEST_CLOCK)
        return speed == 1 ? time : LATEST_CLOCK;
    return ((flicks)(scaled * 2) + 1) / 2;
}

flicks unscale_time(flicks time, double speed)
{
    if (speed == 1 || time == 0)
        return time > LATEST_CLOCK ? LODE_NEVER : time;
    if (scale_time(LATEST_CLOCK, speed) < time)
        return LODE_NEVER;
    /* Division comes within a few parts in 2^52 of the answer, and halving finds it exactly. */
    flicks guess = (flicks)(((double)time - 0.5) / speed);
    flicks margin = (guess >> 48) + 2;
    flicks low = later(guess - margin, 0);
    flicks high = guess + margin;
    while (low < high) {
        flicks middle = low + (high - low) / 2;
        if (scale_time(middle, speed) >= time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

flicks time_of_clock(const agent *a, flicks clock)
{
    if (!(a->flags & EXTENDED))
        return clock + a->epoch;
    flicks needed = unscale_time(later(clock - a->epoch, 0), details_of(a)->speed);
    return needed == LODE_NEVER ? LODE_NEVER : details_of(a)->since + needed;
}

void plan_turn_by_hand(turn_state *turn, flicks length, double speed)
{
    turn->by_hand.clock = turn->clock;
    turn->by_hand.length = length;
    turn->by_hand.used = 0;
    turn->end = turn->clock + earlier(scale_time(length, speed), LATEST_CLOCK - turn->clock);
}

/* An exact agent's clock moves in its own turn, so until then it is at the start of the tick. */
FLATTEN NEVER_INLINE flicks clock_outside_turn(const lode_world *world, const agent *a)
{
    if (a->flags & PAUSED)
        return a->epoch;
    bool is_behind = is_exact(a) && is_ahead_in_tick(world, a);
    return clock_at(a, is_behind ? world->tick_start : world->now);
}

void set_clock(const lode_world *world, agent *a, flicks clock)
{
    ASSERT(!(a->flags & IS_LAYER));
    a->epoch = a->flags & (PAUSED | EXTENDED) ? clock : world->now - clock;
    if (a->flags & EXTENDED && a->flags & HAS_DETAILS)
        a->details->since = moment_of(world, a);
    else if (a->flags & EXTENDED && !(a->flags & PAUSED))
        a->epoch -= world->now;
}

/* Makes the present moment the clock's last change. A timed pause goes on. */
static void rebase_clock(const lode_world *world, agent *a)
{
    a->epoch = clock_of(world, a);
    a->details->since = later(a->details->since, moment_of(world, a));
}

/* In a turn by hand, the time that is left then counts from this moment. */
static void rebase_turn_by_hand(lode_world *world, const agent *a)
{
    turn_state *turn = &world->turn;
    if (is_in_exact_turn(world, a) && turn->end != LODE_NEVER)
        plan_turn_by_hand(turn, turn->by_hand.length - turn->by_hand.used, a->details->speed);
}

/* Its alarm may now come too late, so the agent must set another. */
static void note_clock_change(lode_world *world, agent *a)
{
    flag_all_dirty(a);
    wake(world, a);
    defer_event(world, a, LODE_EVENT_CLOCK_CHANGED, LODE_NONE);
}

static void apply_speed(lode_world *world, agent *a)
{
    if (a->details->next_speed == a->details->speed)
        return;
    rebase_clock(world, a);
    a->details->speed = a->details->next_speed;
    rebase_turn_by_hand(world, a);
    note_clock_change(world, a);
}

/* A pause that was still to begin counts from this moment too. */
static void begin_pause(lode_world *world, agent *a, flicks length)
{
    length = later(length, a->details->pause_due);
    a->details->pause_due = 0;
    rebase_clock(world, a);
    a->details->since = later(a->details->since, moment_of(world, a) + length);
    rebase_turn_by_hand(world, a);
    note_clock_change(world, a);
}

void begin_due_pause(lode_world *world, agent *a)
{
    if (a->details->pause_due > 0)
        begin_pause(world, a, 0);
}

/* An agent in a timed pause has no turn in which to take messages, so its pause just grows. */
static void pause_from_next_tick(lode_world *world, agent *a, flicks length)
{
    if (pause_left(world, a) > 0) {
        begin_pause(world, a, length);
        return;
    }
    a->details->pause_due = later(a->details->pause_due, length);
    wake(world, a);
}

void apply_asked_clock(lode_world *world, agent *a)
{
    flicks length = a->details->pause_asked;
    a->details->pause_asked = 0;
    apply_speed(world, a);
    if (length > 0)
        pause_from_next_tick(world, a, length);
}

static bool is_own_turn(const lode_world *world, const agent *a)
{
    return world->turn.a == a || (world->end > 0 && a->position == world->cursor);
}

/* What another agent asks for waits until the tick is over, so that the order of turns makes no
 * difference. It sets `waits` to that. */
static lode_status prepare_clock_change(lode_world *world, agent *a, bool *waits)
{
    *waits = world->end > 0 && !is_own_turn(world, a);
    if (!extend_agent(world, a))
        return refuse_memory(world);
    bool is_queued = a->details->pause_asked > 0 || a->details->next_speed != a->details->speed;
    if (!*waits || is_queued)
        return LODE_OK;
    void *node = pool_take(&world->nodes);
    if (!node)
        return refuse_memory(world);
    defer(world, node, DEFERRED_CLOCK, a);
    return LODE_OK;
}

lode_status lode_agent_set_speed(lode_agent handle, double speed)
{
    agent *a;
    bool waits;
    lode_status status = whole_agent_of(handle, "set the speed", &a);
    if (status != LODE_OK)
        return status;
    if (!(speed >= 0 && speed <= LODE_MAX_SPEED))
        return refuse(handle.world, LODE_INVALID, "a speed must be from 0 to %d, not %s",
                      LODE_MAX_SPEED, number_format(speed).digits);
    if (speed == 1 && !(a->flags & EXTENDED && a->flags & HAS_DETAILS))
        return LODE_OK;
    status = prepare_clock_change(handle.world, a, &waits);
    if (status != LODE_OK)
        return status;
    a->details->next_speed = speed == 0 ? 0 : speed; /* never -0 */
    if (!waits)
        apply_speed(handle.world, a);
    return LODE_OK;
}

lode_status lode_agent_pause_for(lode_agent handle, double seconds)
{
    agent *a = agent_of(lode_agent_outer(handle));
    bool waits;
    lode_world *world = handle.world;
    if (!a)
        return refuse_stale(handle);
    if (!is_valid_seconds(seconds))
        return refuse_seconds(world, "a pause", seconds);
    flicks length = flicks_from(seconds);
    if (length == 0 || a->flags & PAUSED)
        return LODE_OK;
    lode_status status = prepare_clock_change(world, a, &waits);
    if (status != LODE_OK)
        return status;
    if (waits)
        a->details->pause_asked = later(a->details->pause_asked, length);
    else if (is_own_turn(world, a))
        begin_pause(world, a, length);
    else
        pause_from_next_tick(world, a, length);
    return LODE_OK;
}

static lode_status set_paused(lode_agent handle, bool paused)
{
    agent *a;
    lode_world *world = handle.world;
    lode_status status = whole_agent_of(handle, paused ? "pause" : "resume", &a);
    if (status != LODE_OK)
        return status;
    if (a->flags & HAS_DETAILS)
        a->details->pause_asked = a->details->pause_due = 0;
    if (paused ? a->flags & PAUSED : !lode_agent_paused(handle))
        return LODE_OK;

    flicks clock = clock_of(world, a);
    a->flags = (uint16_t)(paused ? a->flags | PAUSED : a->flags & ~PAUSED);
    set_clock(world, a, clock);
    rebase_turn_by_hand(world, a);
    if (!paused && is_ahead_in_tick(world, a))
        a->flags |= JOINING;
    if (!paused) {
        flag_all_dirty(a);
        wake(world, a);
    }
    defer_event(world, a, LODE_EVENT_CLOCK_CHANGED, LODE_NONE);
    return LODE_OK;
}

lode_status lode_agent_pause(lode_agent handle)
{
    return set_paused(handle, true);
}

lode_status lode_agent_resume(lode_agent handle)
{
    return set_paused(handle, false);
}

bool lode_agent_paused(lode_agent handle)
{
    const agent *a = agent_of(handle);
    return a && (outer_of(a)->flags & PAUSED || pause_left(handle.world, outer_of(a)) > 0);
}

double lode_agent_speed(lode_agent handle)
{
    const agent *a = agent_of(handle);
    if (!a)
        return 0;
    return details_of(outer_of(a))->next_speed;
}
